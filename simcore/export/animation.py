"""Frames as a GIF, or as a PDF with a page for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image, ImageColor

from simcore.disk.atomic import writing
from simcore.disk.endings import ending_of
from simcore.engine.budget import Budget
from simcore.engine.cancellation import progress_to, report_progress
from simcore.engine.runs import Pool
from simcore.experiments.setup import own_words
from simcore.figure.printing.fonts import about_missing
from simcore.figure.printing.sheet import styled, text_of
from simcore.figure.printing.slide import WIDTH, SlideContent, SlideDrawer
from simcore.figure.theme import LIGHT, PENS
from simcore.teaching.frames import Filming, Shot
from simcore.teaching.outcome import Outcome
from simcore.teaching.staging import Staging

PIXELS = 1280  # across


def picture_of(figure: Figure, pixels: int = PIXELS) -> Image.Image:
    figure.set_dpi(pixels / WIDTH)
    with styled():
        (canvas := FigureCanvasAgg(figure)).draw()
    return Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")


def _palette() -> Image.Image:
    """Each of our colours, fading to white. One for all frames, so that nothing flickers."""
    inks = [
        ImageColor.getrgb(colour)
        for colour in dict.fromkeys(("#000000", LIGHT.muted, *(p.light for p in PENS.values())))
    ]
    count = 255 // len(inks)
    tints = (round(part + (255 - part) * step / count) for ink in inks for step in range(count) for part in ink)
    (palette := Image.new("P", (1, 1))).putpalette([255, 255, 255, *tints])
    return palette


def save_gif(figures: Iterable[Figure], shots: Sequence[Shot], file: IO[bytes]) -> None:
    """It plays once, and so rests on its last frame."""
    palette = _palette()
    frames = (picture_of(figure).quantize(palette=palette, dither=Image.Dither.NONE) for figure in figures)
    durations = [10 * round(100 * shot.seconds) for shot in shots]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, optimize=False)


@contextmanager
def pdf_pages(file: IO[bytes], title: str, words: str) -> Iterator[Callable[[Figure], str]]:
    """Gives a function that adds a page and returns its text. `words` hold every character that is not our own."""
    with styled(words), PdfPages(file, metadata={"Title": title}) as pages:

        def add(figure: Figure) -> str:
            pages.savefig(figure)
            return text_of(figure)

        yield add


def drawn(
    filming: Filming, shots: Sequence[Shot], staging: Staging, draw: Callable[[Outcome], Figure]
) -> Iterator[Figure]:
    with progress_to(lambda share: None):
        outcomes = filming.outcomes(shots, staging)
    for index in range(len(shots)):
        report_progress(index / len(shots))
        with progress_to(lambda share: None):
            figure = draw(next(outcomes))
        yield figure


def write_animation(
    shots: Sequence[Shot],
    staging: Staging,
    path: Path,
    key: str = "",
    workers: int | None = None,
    budget: Budget | None = None,
) -> str:
    """`key` is the setting that travels, if any. Returns a message if a character could not be printed."""
    kind = ending_of(path, "an animation", (".gif", ".pdf"))
    drawer, texts = SlideDrawer(), list[str]()
    # A scene's question may not hold along the way.
    staging = replace(staging, guess=None, question="" if key else staging.question)

    def draw(outcome: Outcome) -> Figure:
        setup, foot = outcome.setup, outcome.gist()
        if key and (value := f"{setup.params[key].name} = {setup.params[key].show(setup[key])}") not in foot:
            foot = f"{foot},  {value}"
        figure = drawer(SlideContent(outcome.for_a_slide(), outcome.report.numbers, outcome.question, foot=foot))
        texts.append(text_of(figure))
        return figure

    with Pool(workers) as pool, writing(path, binary=True) as file:
        figures = drawn(Filming(pool, budget), shots, staging, draw)
        if kind == ".gif":
            save_gif(figures, shots, file)
        else:
            setup = shots[-1].setup
            with pdf_pages(
                file, setup.question, staging.question + own_words(setup, *(pin.setup for pin in staging.pins))
            ) as add:
                for figure in figures:
                    add(figure)
    return about_missing("".join(texts))
