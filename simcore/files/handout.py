"""A lecture on paper: a page for each scene, with the questions for students and the answers for the teacher."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from simcore.engine.runs import Pool
from simcore.errors import InputError
from simcore.figure.report import grid_size
from simcore.figure.theme import LIGHT, Role
from simcore.files.atomic import writing
from simcore.files.export import teacher_path
from simcore.files.figures import Sheet, styled
from simcore.files.panels import FONT
from simcore.lecture import OTHER_DRAWS, Lecture
from simcore.outcome import Outcome
from simcore.session import Session

_A4 = (8.27, 11.69)


@styled()
def _page(lecture: Lecture, number: int, outcome: Outcome) -> Figure:
    scene, report, student = lecture.scenes[number - 1], outcome.report, outcome.staging.hidden
    sheet = Sheet(_A4[0], margin=0.65)
    version = "" if student else "  ·  Teacher’s version"
    sheet.text(f"{lecture.title}  ·  {number} of {len(lecture.scenes)}{version}", colour=LIGHT.muted)
    sheet.text(f"{number}. {scene.title}", FONT + 6, bold=True)
    sheet.text(scene.question, FONT + 3)
    sheet.top += 0.1
    sheet.panels(report.panels, 3.4 if grid_size(report.panels)[0] == 1 else 4.5)
    sheet.tables(report.brief if scene.staging.panels and report.brief else report.tables)
    notes = [*report.words.notes, *[OTHER_DRAWS] * scene.draws_differ()]
    sheet.text(" ".join([f"Settings: {outcome.caption()}.", *notes]), FONT - 1, colour=LIGHT.muted)
    sheet.top += 0.15
    if student:
        sheet.text("Your answer", FONT + 2, bold=True)
        sheet.ruled_lines(min(6, int((_A4[1] - sheet.top - 0.7) / 0.35)), 0.35)
    else:
        if scene.staging.answer:
            sheet.text("Answer", FONT + 2, bold=True)
            sheet.text(scene.staging.answer, FONT + 2, colour=LIGHT.colour(Role.SIMULATED))
        sheet.top += 0.1
        sheet.text("Background", FONT + 2, bold=True)
        for part in report.words.lesson:
            sheet.text(part) if isinstance(part, str) else sheet.formula(part)
    return sheet.finished(_A4[1])


def write_handouts(lecture: Lecture, path: Path, on_scene: Callable[[int], None] = lambda number: None) -> list[Path]:
    """The students' version goes to `path`, and the teacher's beside it."""
    if path.suffix.lower() != ".pdf":
        raise InputError(f"Cannot write {path}: a handout's name must end in .pdf.")
    if not lecture.scenes:
        raise InputError("This lecture has no scenes yet.")
    about = {"Title": lecture.title}
    with (
        Pool() as pool,
        writing(path, binary=True) as student_file,
        writing(teacher_path(path), binary=True) as teacher_file,
        styled(),
        PdfPages(student_file, metadata=about) as student,
        PdfPages(teacher_file, metadata=about) as teacher,
    ):
        session = None
        for number, scene in enumerate(lecture.scenes, start=1):
            for pages in (student, teacher):
                session = Session(scene.setup, replace(scene.staging, hidden=pages is student), session)
                pages.savefig(_page(lecture, number, session.play(scene.m, pool)))
            on_scene(number)
    return [path, teacher_path(path)]
