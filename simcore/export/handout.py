"""A lecture on paper: a page for each scene, with the questions for students and the answers for the teacher."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from simcore.disk.atomic import explained, writing
from simcore.disk.endings import ending_of
from simcore.engine.budget import Budget
from simcore.engine.cancellation import part_of_progress
from simcore.engine.runs import Pool
from simcore.errors import InputError, Meaningless
from simcore.export.recipe import recipe
from simcore.export.runs import teacher_path
from simcore.figure.destinations import PAPERS, Paper
from simcore.figure.marks import Segments
from simcore.figure.mathematics import Outline, parts
from simcore.figure.printing.fonts import about_missing
from simcore.figure.printing.panels import FONT
from simcore.figure.printing.paper import height_on_a_page, two_abreast
from simcore.figure.printing.sheet import Sheet, styled, text_of
from simcore.figure.report import Panel, in_rows
from simcore.figure.theme import LIGHT, Role
from simcore.teaching.first_step import is_of_the_sample
from simcore.teaching.frames import Filming
from simcore.teaching.hide_theory import OF_THE_TRUTH
from simcore.teaching.lecture import OTHER_DRAWS, Lecture, Scene
from simcore.teaching.outcome import Outcome
from simcore.teaching.staging import run_labels
from simcore.teaching.story import about_names

_INDENT = 0.3  # inches, of an equation
_LINE = 0.35  # inches, for handwriting


def _heading(lecture: Lecture, number: int, student: bool, paper: Paper) -> Sheet:
    scene, sheet = lecture.scenes[number - 1], Sheet(paper.width, margin=0.65, height=paper.height)
    version = "" if student else "  ·  Teacher’s version"
    sheet.text(f"{lecture.title}  ·  {number} of {len(lecture.scenes)}{version}", colour=LIGHT.muted)
    sheet.text(f"{number}. {scene.title}", FONT + 6, bold=True)
    sheet.words(scene.question, FONT + 3)
    sheet.top += 0.1
    return sheet


def _emptied(panel: Panel, keeps_data: bool) -> Panel:
    """The true line is one of the settings, and so are observed points, or a sample that comes with the question."""
    data = [mark for mark in panel.marks if keeps_data and is_of_the_sample(mark)]
    marks = [*data, *(mark for mark in panel.marks if mark.role == Role.TRUTH and not isinstance(mark, Segments))]
    title = "One sample" if panel.title in ("No sample yet", *OF_THE_TRUTH) else panel.title
    return replace(panel, marks=marks, title=title, note="")


def _process(sheet: Sheet, scene: Scene, outcome: Outcome) -> None:
    setup = outcome.setup
    sheet.text("The data" if setup.experiment.is_observed else "The process", FONT + 2, bold=True)
    if scene.staging.process_last:
        sheet.text(f"It comes with the answer. {outcome.caption(scene.m)}.")
        return
    steps = recipe(setup)
    for number, step in enumerate(steps, start=1):
        sheet.make_room(0.45 if step.plain else 0)
        sheet.text(f"{number}. {step.words}")
        if step.plain:
            is_typeset = any(isinstance(part, Outline) for part in parts(f"${step.tex}$"))
            with sheet.indented(_INDENT):
                sheet.words(f"${step.tex}$", FONT + 1) if is_typeset else sheet.text(step.plain, FONT + 1)
    settings = outcome.caption(scene.m, with_process=not steps)
    sheet.text(" ".join(filter(None, [about_names(scene.staging.names), f"{'With ' * bool(steps)}{settings}."])))


def _worksheet(sheet: Sheet, scene: Scene, outcome: Outcome, paper: Paper, scale: float) -> None:
    """`outcome` is that before any sample."""
    setup, first = outcome.setup, outcome.report.all_panels[0].key
    _process(sheet, scene, outcome)
    if scene.staging.pins:
        *pinned, own = run_labels(setup, scene.staging.pins)
        sheet.text(f"Compare {own} with {' and with '.join(pinned)}.")
    sheet.top += 0.1
    sheet.text("Sketch what you expect", FONT + 2, bold=True)
    shown = in_rows([outcome.detail, *outcome.report.panels]) if outcome.detail else outcome.report.panels
    keys = [first] if setup.experiment.is_observed else [panel.key for panel in shown if scene.staging.sample_first]
    panels = two_abreast([_emptied(panel, keeps_data=panel.key in keys) for panel in shown])
    sheet.panels(panels, scale * height_on_a_page(panels))
    sheet.top += 0.15
    sheet.make_room(4 * _LINE)
    sheet.text("Your answer", FONT + 2, bold=True)
    sheet.ruled_lines(min(6, int((paper.height - sheet.top - 0.7) / _LINE)), _LINE)


def _solution(sheet: Sheet, scene: Scene, outcome: Outcome, paper: Paper, scale: float) -> None:
    report = outcome.report
    sheet.panels(panels := two_abreast(report.panels), scale * height_on_a_page(panels), report.numbers)
    sheet.tables(report.tables)
    notes = [*report.words.notes, OTHER_DRAWS] if scene.draws_differ() else report.words.notes
    sheet.text(
        " ".join([f"Settings: {outcome.caption()}.", *filter(None, [about_names(scene.staging.names)]), *notes]),
        FONT - 1,
        colour=LIGHT.muted,
    )
    sheet.top += 0.15
    if scene.staging.answer:
        sheet.make_room(0.5)
        sheet.text("Answer", FONT + 2, bold=True)
        sheet.words(scene.staging.answer, FONT + 2, colour=LIGHT.colour(Role.SIMULATED))
    sheet.top += 0.1
    sheet.make_room(0.5)
    sheet.text("Background", FONT + 2, bold=True)
    for part in report.words.lesson:
        sheet.text(part) if isinstance(part, str) else sheet.formula(part)


def _pages(lecture: Lecture, number: int, student: bool, paper: Paper, filming: Filming) -> list[Figure]:
    """One, if smaller plots make that possible."""
    scene, sheets = lecture.scenes[number - 1], list[Sheet]()
    try:
        if student:
            outcome = filming.outcome(scene.setup.slid(0), 0, replace(scene.asking().staging, pins=()))
        else:
            outcome = filming.outcome(scene.setup, scene.m, scene.staging)
    except Meaningless as error:
        (sheet := _heading(lecture, number, student, paper)).text(
            f"This scene cannot be run. {error}", colour=LIGHT.alert
        )
        return [*sheet.earlier_pages, sheet.finished()]
    for scale in (1, 0.8):
        sheets.append(sheet := _heading(lecture, number, student, paper))
        (_worksheet if student else _solution)(sheet, scene, outcome, paper, scale)
        if not sheet.earlier_pages:
            return [sheet.finished()]
    return [*sheets[0].earlier_pages, sheets[0].finished()]


def _mark_in(path: Path) -> str:
    """The keyword of a handout that is just as Betahat wrote it; otherwise nothing."""
    with explained("read", path):
        content = path.read_bytes() if path.is_file() else b""
    found = re.search(rb"/Keywords\s*\((betahat-handout-\w+)\)", content)
    return found[1].decode() if found and content.count(b"%%EOF") == 1 and b"(Matplotlib pdf" in content else ""


def write_handouts(
    lecture: Lecture,
    path: Path,
    on_scene: Callable[[int], None] = lambda number: None,
    confirmed: bool = False,
    budget: Budget | None = None,
    paper: Paper = PAPERS["a4"],
) -> str:
    """The students' version goes to `path`, and the teacher's beside it. Returns a message if a character is lacking.

    Nobody named the teacher's file. Unless `confirmed`, it replaces only this lecture's, or the twin of `path`.
    """
    ending_of(path, "a handout", [".pdf"])
    if not lecture.scenes:
        raise InputError("This lecture has no scenes yet.")
    mark, twin = "betahat-handout-" + hashlib.sha256(lecture.title.encode()).hexdigest()[:16], teacher_path(path)
    if not confirmed and twin.is_file() and _mark_in(twin) not in (mark, _mark_in(path) or mark):
        raise InputError(f"The teacher's version would replace {twin}. Choose another name, or delete that file.")
    about, texts = {"Title": lecture.title, "Keywords": mark}, []
    with (
        Pool() as pool,
        writing(path, binary=True) as student_file,
        writing(twin, binary=True) as teacher_file,
        styled(lecture.own_words()),
        PdfPages(student_file, metadata=about) as student,
        PdfPages(teacher_file, metadata=about) as teacher,
    ):
        filming = Filming(pool, budget)
        for number in range(1, len(lecture.scenes) + 1):
            for half, pages in enumerate((student, teacher), start=2 * number - 2):
                with part_of_progress(half / (2 * len(lecture.scenes)), (half + 1) / (2 * len(lecture.scenes))):
                    figures = _pages(lecture, number, pages is student, paper, filming)
                for figure in figures:
                    pages.savefig(figure)
                    texts.append(text_of(figure))
            on_scene(number)
        return about_missing("".join(texts))
