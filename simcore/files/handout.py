"""A lecture on paper: a page for each scene, with the questions for students and the answers for the teacher."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from simcore.engine.budget import Budget
from simcore.engine.cancellation import part_of_progress
from simcore.engine.runs import Pool
from simcore.errors import InputError, LostInRounding
from simcore.figure.printing.fonts import about_missing
from simcore.figure.printing.panels import FONT
from simcore.figure.printing.sheet import Sheet, styled, text_of
from simcore.figure.report import grid_size, in_rows
from simcore.figure.theme import LIGHT, Role
from simcore.files.atomic import explained, writing
from simcore.files.export import teacher_path
from simcore.model.datasets import Dataset
from simcore.outcome import Outcome
from simcore.session import Session
from simcore.teaching.lecture import OTHER_DRAWS, Lecture

_A4 = (8.27, 11.69)
_LINE = 0.35  # inches, for handwriting


def _heading(lecture: Lecture, number: int, student: bool) -> Sheet:
    scene, sheet = lecture.scenes[number - 1], Sheet(_A4[0], margin=0.65, height=_A4[1])
    version = "" if student else "  ·  Teacher’s version"
    sheet.text(f"{lecture.title}  ·  {number} of {len(lecture.scenes)}{version}", colour=LIGHT.muted)
    sheet.text(f"{number}. {scene.title}", FONT + 6, bold=True)
    sheet.words(scene.question, FONT + 3)
    sheet.top += 0.1
    return sheet


def _sheet(lecture: Lecture, number: int, outcome: Outcome, scale: float) -> Sheet:
    scene, report, student = lecture.scenes[number - 1], outcome.report, outcome.staging.hidden
    sheet = _heading(lecture, number, student)
    panels = report.panels
    if len(panels) > 4 or grid_size(panels) == (1, 3):  # a page is too narrow for more than two abreast
        panels = in_rows(*(panels[start : start + 2] for start in range(0, len(panels), 2)))
    rows = grid_size(panels)[0]
    sheet.panels(panels, scale * (3.4 if rows == 1 else min(2.25 * rows, 6.4)), () if student else report.numbers)
    sheet.tables(report.tables)
    notes = [*report.words.notes, OTHER_DRAWS] if scene.draws_differ() else report.words.notes
    sheet.text(" ".join([f"Settings: {outcome.caption()}.", *notes]), FONT - 1, colour=LIGHT.muted)
    sheet.top += 0.15
    if student:
        sheet.make_room(4 * _LINE)
        sheet.text("Your answer", FONT + 2, bold=True)
        sheet.ruled_lines(min(6, int((_A4[1] - sheet.top - 0.7) / _LINE)), _LINE)
        return sheet
    if scene.staging.answer:
        sheet.make_room(0.5)
        sheet.text("Answer", FONT + 2, bold=True)
        sheet.words(scene.staging.answer, FONT + 2, colour=LIGHT.colour(Role.SIMULATED))
    sheet.top += 0.1
    sheet.make_room(0.5)
    sheet.text("Background", FONT + 2, bold=True)
    for part in report.words.lesson:
        sheet.text(part) if isinstance(part, str) else sheet.formula(part)
    return sheet


def _pages(lecture: Lecture, number: int, outcome: Outcome) -> list[Figure]:
    """One, if smaller plots make that possible."""
    sheet = _sheet(lecture, number, outcome, 1)
    if sheet.earlier_pages and not (smaller := _sheet(lecture, number, outcome, 0.8)).earlier_pages:
        sheet = smaller
    return [*sheet.earlier_pages, sheet.finished()]


def _pages_of_refusal(lecture: Lecture, number: int, student: bool, error: InputError) -> list[Figure]:
    sheet = _heading(lecture, number, student)
    sheet.text(f"This scene cannot be run. {error}", colour=LIGHT.alert)
    return [*sheet.earlier_pages, sheet.finished()]


def _own_words(lecture: Lecture) -> str:
    words = [lecture.title]
    for scene in lecture.scenes:
        words += [scene.title, scene.question, scene.staging.answer]
        for setup in (scene.setup, *(pin.setup for pin in scene.staging.pins)):
            words += [
                text
                for v in setup.values.values()
                if isinstance(v, Dataset)
                for text in (v.title, v.note, *v.names, *(name for one in v.codings for _, name in one.levels))
            ]
            words += [value for value in setup.values.values() if isinstance(value, str)]
    return "".join(words)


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
) -> str:
    """The students' version goes to `path`, and the teacher's beside it. Returns a message if a character is lacking.

    Nobody named the teacher's file. Unless `confirmed`, it replaces only this lecture's, or the twin of `path`.
    """
    if path.suffix.lower() != ".pdf":
        raise InputError(f"Cannot write {path}: a handout's name must end in .pdf.")
    if not lecture.scenes:
        raise InputError("This lecture has no scenes yet.")
    mark, twin = "betahat-handout-" + hashlib.sha256(lecture.title.encode()).hexdigest()[:16], teacher_path(path)
    if not confirmed and twin.is_file() and _mark_in(twin) not in (mark, _mark_in(path) or mark):
        raise InputError(f"The teacher's version would replace {twin}. Choose another name, or delete that file.")
    about, texts, session = {"Title": lecture.title, "Keywords": mark}, [], None
    with (
        Pool() as pool,
        writing(path, binary=True) as student_file,
        writing(twin, binary=True) as teacher_file,
        styled(_own_words(lecture)),
        PdfPages(student_file, metadata=about) as student,
        PdfPages(teacher_file, metadata=about) as teacher,
    ):
        for number, scene in enumerate(lecture.scenes, start=1):
            for half, pages in enumerate((student, teacher), start=2 * number - 2):
                try:
                    session = Session(scene.setup, replace(scene.staging, hidden=pages is student), session, budget)
                except LostInRounding as error:
                    figures = _pages_of_refusal(lecture, number, pages is student, error)
                else:
                    with part_of_progress(half / (2 * len(lecture.scenes)), (half + 1) / (2 * len(lecture.scenes))):
                        figures = _pages(lecture, number, session.play(scene.m, pool))
                for figure in figures:
                    pages.savefig(figure)
                    texts.append(text_of(figure))
            on_scene(number)
        return about_missing("".join(texts))
