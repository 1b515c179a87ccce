"""The students' copy of a lecture: without answers, notes and comments, and with no more data than its scenes need."""

import re
from dataclasses import replace
from pathlib import Path

from simcore.disk.atomic import explained
from simcore.disk.endings import ending_of
from simcore.engine.cancellation import report_progress
from simcore.errors import InputError
from simcore.estimators.data.specification import Specification
from simcore.estimators.data.used_rows import used_rows_only
from simcore.experiments.lab.settings import COLOUR, TABLE, X, Y, numbers_of
from simcore.experiments.setup import Setup
from simcore.files.lectures import read_lecture, write_lecture
from simcore.files.students_table import students_table
from simcore.model.datasets import Values
from simcore.model.expressions import Call, call, names_in
from simcore.model.lines import statements_in
from simcore.model.mistakes import Position
from simcore.model.parser import parse, statement_of
from simcore.model.r.translation import in_own_words
from simcore.model.statements import OWN_DATA, Data, Definition, Setting, Statement
from simcore.model.table import usable_rows
from simcore.model.text import statement_text
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.staging import Pin
from simcore.theory.x_laws import ObservedX


def _unused(setup: Setup) -> set[Position]:
    """Where a model with data defines a variable that nothing fits, watches or plots."""
    if not setup.own_data():
        return set()
    process = setup.cells[0].model.process
    wanted = {*process.observed[:2], *(setup[key] for key in (X, Y, COLOUR))}  # a fingerprint takes the first two
    variables = {variable.name for variable in process.variables}
    unused = set()
    for statement in reversed(parse(setup["model"]).statements):
        if isinstance(statement, Definition) and statement.name in variables - wanted:
            unused.add(statement.at)
        else:
            wanted.update(names_in(*statement.expressions))
    return unused


def _shortened(statement: Statement, n: int) -> Statement:
    """A list that is longer than the sample loses the rows that are never reached."""
    match statement:
        case Definition(expr=Call("recycle", (Call("c", values),))):
            return replace(statement, expr=call("recycle", call("c", *values[:n])))
    return statement


def _model_for_students(setup: Setup) -> Setup:
    """Of its comments only the question, the labels of settings and the marks of data stay."""
    text, unused = re.sub(r"\r\n?", "\n", setup["model"]), _unused(setup)
    model, typed = parse(text), text.split("\n")
    table, in_filter = setup.trimmed()[TABLE.key], names_in(*model.data.expressions) if model.data else []
    is_filtered = table and not (model.vary and model.vary.setting.name in in_filter)  # once and for all
    lines = [f"# {model.question}"] if model.question else []
    for found in statements_in(text):
        first, end = found[0].at, found[-1].at
        if len(found) == 1:
            lines += [""] * (not typed[first.line - 1].strip())
            continue
        if (statement := statement_of(found)).at in unused:
            continue
        own = (
            typed[first.line - 1][first.column - 1 : end.column - 1]
            if first.line == end.line
            else statement_text(statement)
        )
        if isinstance(statement, Data) and is_filtered:
            own = statement_text(replace(statement, options=()))
        if statement.lists_data:
            own = f"{statement_text(_shortened(statement, setup.cells[0].source.cost))}  {OWN_DATA}"
        lines.append(f"{own}  # {statement.comment}" if isinstance(statement, Setting) and statement.comment else own)
    plain = {"model": "\n".join(lines), **numbers_of(setup)}
    if not table:
        return setup.changed({**plain, TABLE.key: None}, saved=True)
    if is_filtered:
        table = usable_rows(in_own_words(model).model, table, numbers_of(setup)).table
    setup = setup.changed({**plain, TABLE.key: table})
    return setup.changed({TABLE.key: students_table(setup), **numbers_of(setup)})


def _for_students(setup: Setup) -> Setup:
    """It gives the same draws."""
    if setup.is_typed:
        return _model_for_students(setup)
    if setup.experiment.is_observed and setup.own_data():
        model = used_rows_only(Specification.of(setup.trimmed().values))
        return setup.changed({"data": model.data, **model.formulas._asdict()})
    if isinstance(x := setup.values.get("x"), ObservedX):
        rows = max(max(cell.sizes or [cell.source.cost]) for cell in setup.cells)
        return setup.changed({"x": ObservedX(data=Values(x.listed()[:rows])), "n": setup["n"]}, saved=True)
    return setup


def _asked(scene: Scene) -> Scene:
    pins = tuple(Pin(_for_students(pin.setup), pin.m) for pin in scene.staging.pins)
    staging = replace(scene.staging, answer="", pins=pins)
    copy = replace(scene, setup=_for_students(scene.setup), staging=staging, notes="", unknown={})
    may_differ = any(run.setup.values.get(TABLE.key) for run in (Pin(copy.setup, 0), *pins))  # in made-up rows
    return replace(copy, fingerprint=copy.draws_here()) if may_differ and not scene.draws_differ() else copy


def students_copy(lecture: Lecture) -> Lecture:
    """The keys that we do not know go too, since those could hold an answer or a note. Raises InputError."""
    scenes = []
    for number, scene in enumerate(lecture.scenes, start=1):
        report_progress((number - 1) / len(lecture.scenes))
        try:
            scenes.append(_asked(scene))
        except InputError as error:
            raise InputError(f"Scene {number} cannot go to students. {error}") from None
    return Lecture(lecture.title, tuple(scenes), for_students=True, opening=lecture.opening)


def _is_earlier_copy(path: Path, title: str) -> bool:
    """Of the lecture with this title, and with nothing added that its teacher's file lacks."""
    try:
        old = read_lecture(path)
    except InputError:
        return False
    is_added_to = old.learnt or any(one.notes or one.staging.answer for one in old.scenes)
    return old.for_students and old.title == title and not is_added_to


def write_students_copy(copy: Lecture, source: Path | None, path: Path, may_replace: bool = False) -> None:
    """`source` is the file of the teacher's lecture. Unless it `may_replace`, only an earlier copy gives way."""
    ending_of(path, "a lecture", [".json"])
    with explained("write", path):
        if source and source.exists() and path.exists() and path.samefile(source):
            raise InputError(f"The students’ copy would replace {source}, and its answers. Choose another name.")
        if path.is_file() and not (may_replace or _is_earlier_copy(path, copy.title)):
            raise InputError(f"{path} is no earlier students’ copy of this lecture. Choose another name.")
    write_lecture(copy, path)
