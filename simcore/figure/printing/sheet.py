"""Lays out a report as a matplotlib Figure fit for a paper."""

import re
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from simcore.engine.cancellation import raise_if_cancelled
from simcore.figure.headline import set_numbers
from simcore.figure.lettering import BASELINE, Letters
from simcore.figure.mathematics import Step, flowed
from simcore.figure.naming import Spots
from simcore.figure.placing import place
from simcore.figure.printing.fonts import about_missing, families, pdf_font_type
from simcore.figure.printing.panels import FONT, draw_panel, measure
from simcore.figure.report import BigNumber, Formula, Panel, Report, Table, grid_size, only_panel
from simcore.figure.theme import LIGHT

_EM = FONT / 72  # inches
_ROW = 1.55 * _EM
_FOR_NUMBERS = 12  # ems
_STYLE: Any = {
    # All of matplotlib's own defaults, so that no matplotlibrc has a say
    **{key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key not in ("backend", "interactive")},
    **{"text.parse_math": False, "svg.hashsalt": "betahat"},
}
_STYLE_LOCK = threading.RLock()  # matplotlib's settings are global


@contextmanager
def styled(text: str = "") -> Iterator[None]:
    """`text` holds the characters of a PDF to be written."""
    while not _STYLE_LOCK.acquire(timeout=0.05):
        raise_if_cancelled()
    try:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # `about_missing` says it once, in plain words
            matplotlib.rcParams["pdf.fonttype"] = pdf_font_type(text)
            yield
    finally:
        _STYLE_LOCK.release()


def text_of(figure: Figure) -> str:
    return "".join(text.get_text() for text in figure.findobj(Text))


def save(figure: Figure, file: IO[bytes], kind: str) -> str:
    """Returns a message if a character could not be printed."""
    with styled():  # asking for the ticks' labels makes them
        text = text_of(figure)
    with styled(text):
        figure.savefig(file, format=kind, dpi=300 if kind == "png" else 200)
        return about_missing(text)


def wrapped(text: str, inches: float, size: float = FONT, bold: bool = False) -> str:
    """A wide character counts as two, by way of a filler that is taken out again. A value stays with its name."""
    width = max(8, int(inches * 72 / (size * (0.62 if bold else 0.55))))
    filled = "".join(c + "\0" if unicodedata.east_asian_width(c) in "WF" else c for c in text)
    tied = re.sub(r"\b(seed|[kmn] =) (?=\d)", lambda found: found[0].replace(" ", "\1"), filled)
    lines = "\n".join(textwrap.fill(paragraph, width) for paragraph in tied.splitlines())
    return lines.replace("\0", "").replace("\1", " ")


def _measure_with_spaces(text: str, bold: bool) -> float:
    """matplotlib measures ink, which a space at either end has none of."""
    return measure(f"|{text}|", bold) - measure("||", bold)


def _path(shape: Sequence[Step]) -> Path:
    codes = {"M": Path.MOVETO, "L": Path.LINETO, "Q": Path.CURVE3, "C": Path.CURVE4, "Z": Path.CLOSEPOLY}
    points = [(codes[letter], point) for letter, numbers in shape for point in np.reshape(numbers or (0, 0), (-1, 2))]
    return Path([point for _, point in points], [code for code, _ in points])


class Sheet:
    """Stacks text, panels and tables from the top of a figure down. Sizes are in inches.

    Placing things by hand is ten times as fast as matplotlib's layout engine.
    """

    def __init__(
        self, width: float, margin: float = 0.12, height: float | None = None, turns_pages: bool = True
    ) -> None:
        """With a `height` it is paper, and what does not fit goes on another page. Otherwise it grows."""
        self.left, self.width, self._height = margin, width - 2 * margin, height
        self._turns_pages = turns_pages
        self.earlier_pages: list[Figure] = []
        self.spots: dict[str, Spots] = {}  # where the names in each panel stand, for a next frame to keep
        self._start_page()

    def _start_page(self) -> None:
        self.figure, self.top = Figure((self.width + 2 * self.left, 1), facecolor="white"), self.left
        self._boxes: list[Bbox] = []
        # Inches from the top left corner, which stays put when the height is settled at the end.
        self._corner = self.figure.dpi_scale_trans + ScaledTranslation(0, 1, self.figure.transFigure)  # type: ignore[arg-type]

    def make_room(self, inches: float) -> None:
        if self._height and self._turns_pages and self.top + inches > self._height - self.left:
            self.earlier_pages.append(self.finished())
            self._start_page()

    def _write(self, left: float, top: float, text: str, size: float, bold: bool, colour: str) -> None:
        look: dict[str, Any] = {"fontsize": size, "fontweight": "bold" if bold else "normal", "color": colour}
        self.figure.text(left, -top, text, transform=self._corner, **look)

    @contextmanager
    def indented(self, inches: float) -> Iterator[None]:
        self.left, self.width = self.left + inches, self.width - inches
        try:
            yield
        finally:
            self.left, self.width = self.left - inches, self.width + inches

    def text(self, text: str, size: float = FONT, bold: bool = False, colour: str = LIGHT.text) -> None:
        for line in wrapped(text, self.width, size, bold).splitlines():
            self.make_room(1.35 * size / 72)
            self.top += 1.35 * size / 72
            self._write(self.left, self.top - 0.3 * size / 72, line, size, bold, colour)
        self.top += 0.05

    def formula(self, formula: Formula) -> None:
        """One of Betahat's own."""
        tex, height = formula.tex.replace(r"\frac", r"\dfrac"), 0.55 if r"\frac" in formula.tex else 0.32
        self.make_room(height)
        look: dict[str, Any] = {"parse_math": True, "math_fontfamily": "stix", "fontsize": FONT + 2, "va": "center"}
        self.figure.text(self.left + 0.4, -self.top - height / 2, f"${tex}$", transform=self._corner, **look)
        self.top += height

    def ruled_lines(self, count: int, gap: float) -> None:
        for _ in range(count):
            self.top += gap
            ends = ([self.left, self.left + self.width], [-self.top] * 2)
            self.figure.add_artist(Line2D(*ends, transform=self._corner, color="#BBBBBB", linewidth=0.5))

    def words(self, text: str, size: float, bold: bool = False, colour: str = LIGHT.text) -> None:
        """A lecturer's question or answer, with its mathematics."""
        em = size / 72
        pieces, height = flowed(text, self.width / em, _measure_with_spaces, bold)
        self.make_room(height * em)
        for content, left, baseline, scale in pieces:
            x, y = self.left + left * em, self.top + baseline * em
            if isinstance(content, str):
                self._write(x, y, content, size, bold, colour)
            else:
                where = Affine2D().scale(scale * em, -scale * em).translate(x, -y) + self._corner
                for shape in content.shapes:
                    self.figure.add_artist(PathPatch(_path(shape), transform=where, facecolor=colour, linewidth=0))
        self.top += height * em + 0.07

    def panels(self, panels: Sequence[Panel], height: float, numbers: Sequence[BigNumber] = ()) -> None:
        """The numbers stand at their right."""
        self.make_room(height)
        width = self.width / _EM - (_FOR_NUMBERS if numbers else 0)
        for placed in place(panels, width, height / _EM, measure, self.spots):
            self.spots[placed.panel.key] = placed.spots
            cell, box = placed.cell, placed.box
            corner = self.left + (cell.left + box.left) * _EM, -self.top - (cell.top + box.bottom) * _EM
            self._boxes.append(Bbox.from_bounds(*corner, box.width * _EM, box.height * _EM))
            draw_panel(self.figure.add_axes((0, 0, 1, 1)), placed)
        if numbers:
            self._letters(set_numbers(numbers, _FOR_NUMBERS - 0.5, height / _EM, measure), width + 0.5)
        self.top += height + 0.05

    def _letters(self, letters: Sequence[Letters], left: float) -> None:
        for one in letters:
            at = self.left + (left + one.box.left) * _EM, self.top + (one.box.top + BASELINE * one.size) * _EM
            self._write(*at, one.text, FONT * one.size, one.bold, one.colour(LIGHT))

    def numbers(self, numbers: Sequence[BigNumber]) -> None:
        """Side by side."""
        self._letters(letters := set_numbers(numbers, self.width / _EM, None, measure), 0)
        self.top += _EM * max((one.box.bottom for one in letters), default=0) + 0.05

    def height_of_words(self, text: str, size: float, bold: bool = False) -> float:
        return flowed(text, self.width * 72 / size, _measure_with_spaces, bold)[1] * size / 72 + 0.07 if text else 0

    def height_of_text(self, text: str, size: float) -> float:
        return len(wrapped(text, self.width, size).splitlines()) * 1.35 * size / 72 + 0.05 if text else 0

    def tables(self, tables: Sequence[Table], places: int = 0) -> None:
        """As many side by side as fit, or in so many `places`."""
        size = FONT - 1.5
        widths = [
            [max(size / 72 * measure(text, not row) for row, text in enumerate(cells)) + 0.16 for cells in columns]
            for columns in (zip(table.header, *table.rows, strict=True) for table in tables)
        ]
        if len(tables) > 1 and not places and max(map(sum, widths)) > self.width / len(tables):
            across = max(1, int(self.width // max(map(sum, widths))))
            for start in range(0, len(tables), across):
                self.tables(tables[start : start + across], across)
            return
        height = max((len(table.rows) + 1.5 for table in tables), default=0) * 0.9 * _ROW
        self.make_room(height)
        for index, (table, columns) in enumerate(zip(tables, widths, strict=True)):
            shrink = min(1, self.width / sum(columns))
            for row, cells in enumerate([table.header, *table.rows]):
                left = self.left + index * self.width / (places or len(tables))
                colour = LIGHT.alert if row - 1 in table.alerts else LIGHT.text
                for text, width in zip(cells, columns, strict=True):
                    self._write(left, self.top + (row + 0.8) * 0.9 * _ROW, text, size * shrink, not row, colour)
                    left += width * shrink
        self.top += height

    def finished(self) -> Figure:
        self.figure.set_figheight(self._height or self.top + self.left)
        for text in self.figure.findobj(Text):
            text.set_fontfamily(families(text.get_text()))
        for axes, box in zip(self.figure.axes, self._boxes, strict=True):
            axes.set_position(box.transformed(self._corner).transformed(self.figure.transFigure.inverted()))
        return self.figure


@styled()
def draw_panels(title: str, panels: Sequence[Panel], caption: str) -> Figure:
    sheet = Sheet(9.0 if len(panels) > 1 else 6.5)
    sheet.text(title, FONT + 3, bold=True)
    sheet.panels(panels, 3.8 if len(panels) < 3 else 5.2)
    sheet.text(caption, FONT - 1.5, colour=LIGHT.muted)
    return sheet.finished()


@styled()
def draw_report(question: str, report: Report, caption: str, key: str | None = None) -> Figure:
    if key is None:
        rows, columns = grid_size(report.panels)
        sheet = Sheet(10.0 if columns < 4 else 11.0)
        sheet.words(question, FONT + 3, bold=True)
        sheet.panels(report.panels, 3.8 if rows == 1 else 2.4 * rows, report.numbers)
        sheet.tables(report.tables)
    else:
        sheet = Sheet(5.5)
        sheet.panels([only_panel(report, key)], 3.6)
    sheet.text(" ".join([f"{caption}.", *report.words.notes]), FONT - 1.5, colour=LIGHT.muted)
    return sheet.finished()
