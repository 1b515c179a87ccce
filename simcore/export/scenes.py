"""What the exports of a lecture share."""

from collections.abc import Callable

from simcore.engine.cancellation import part_of_progress
from simcore.figure.printing.slide import SlideContent
from simcore.figure.tables import shortened_table
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.outcome import Outcome


def each_scene(lecture: Lecture, work: Callable[[Scene], str]) -> str:
    """The work on each is its share of the progress. Returns all that it returns."""
    texts = []
    for index, scene in enumerate(lecture.scenes):
        with part_of_progress(index / len(lecture.scenes), (index + 1) / len(lecture.scenes)):
            texts.append(work(scene))
    return "".join(texts)


def content_of(outcome: Outcome) -> SlideContent:
    """As when it is presented."""
    report, staging = outcome.report, outcome.staging
    tables = [shortened_table(table, "not shown") for table in report.brief if len(table.rows) > 2]
    foot = "  ".join([f"{outcome.gist()}.", *report.words.notes]) if report.words.notes else outcome.gist()
    return SlideContent(
        outcome.for_a_slide(), report.numbers, outcome.question, staging.answer, not staging.hidden, foot, tables
    )
