"""A lecture for a computer that has no Betahat: a deck, or a PDF with a page for each click."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from matplotlib.figure import Figure

from simcore.disk.atomic import writing
from simcore.disk.endings import ending_of
from simcore.engine.budget import Budget
from simcore.engine.cancellation import progress_to, report_progress
from simcore.engine.runs import Pool
from simcore.errors import InputError, Meaningless
from simcore.export.animation import pdf_pages
from simcore.export.scenes import content_of, each_scene
from simcore.figure.printing.fonts import about_missing
from simcore.figure.printing.slide import SlideContent, SlideDrawer, draw_words
from simcore.teaching.frames import Filming
from simcore.teaching.lecture import Card, Lecture, Scene


def _pages(scene: Scene, filming: Filming) -> Iterator[Figure]:
    """Without a last one, if there is nothing to reveal."""
    draw, clicks, reveals = SlideDrawer(), scene.clicks(), True
    try:
        for index, (setup, (m, hidden)) in enumerate(clicks):
            report_progress(index / len(clicks))
            with progress_to(lambda share: None):
                outcome = filming.outcome(setup, m, scene.asking(hidden).staging, stepped=m == 1)
            if hidden or reveals:
                yield draw(content_of(outcome))
            reveals = outcome.report.hides or bool(scene.staging.answer)
    except Meaningless as error:
        yield draw(SlideContent((), question=scene.question, answer=f"This scene cannot be run. {error}"))


def _save_pdf(lecture: Lecture, file: IO[bytes], filming: Filming) -> str:
    """Returns the text in it."""
    with pdf_pages(file, lecture.title, lecture.own_words()) as add:

        def add_card(card: Card | None) -> str:
            return add(draw_words(card.heading, card.lines, card.is_title)) if card else ""

        opening = add_card(lecture.title_slide)
        scenes = each_scene(lecture, lambda scene: "".join(map(add, _pages(scene, filming))))
        return opening + scenes + add_card(lecture.closing_slide)


def write_slides(lecture: Lecture, path: Path, budget: Budget | None = None) -> str:
    """Returns a message if a character could not be printed."""
    kind = ending_of(path, "slides", (".pptx", ".pdf"))
    if not lecture.scenes:
        raise InputError("This lecture has no scenes yet.")
    from simcore.export.deck import save_deck

    with Pool() as pool, writing(path, binary=True) as file:
        return about_missing((save_deck if kind == ".pptx" else _save_pdf)(lecture, file, Filming(pool, budget)))
