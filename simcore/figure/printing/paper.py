"""A figure at the size at which it will be printed, so that its type is 9 pt there."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from simcore.figure.destinations import FigureChoice
from simcore.figure.printing.panels import FONT
from simcore.figure.printing.sheet import Sheet, styled
from simcore.figure.report import Panel, Report, grid_size, in_rows
from simcore.figure.theme import LIGHT

_COLUMN, _PAGE = 3.4, 6.5  # inches


def two_abreast(panels: Sequence[Panel]) -> Sequence[Panel]:
    """A page is too narrow for more."""
    _, columns = grid_size(panels)
    if len(panels) > 4 or any(3 * panel.span[1] <= columns for panel in panels):
        return in_rows(*(panels[start : start + 2] for start in range(0, len(panels), 2)))
    return panels


def height_on_a_page(panels: Sequence[Panel]) -> float:
    height, _ = grid_size(panels)
    rows = max(round(height / panel.span[0]) for panel in panels)
    return 3.4 if rows == 1 else min(2.25 * rows, 6.4)


@styled()
def draw_for_paper(choice: FigureChoice, question: str, report: Report, caption: str) -> Figure:
    is_column = choice.destination == "column"
    sheet, numbers = Sheet(_COLUMN if is_column else _PAGE, margin=0.04), report.numbers if choice.numbers else ()
    if choice.title:
        sheet.words(question, FONT + (1 if is_column else 3), bold=True)
    if is_column:
        for panel in report.panels:
            sheet.panels(in_rows([panel]), max(1.9, 0.6 + 0.42 * len(panel.rows)))
        for start in range(0, len(numbers), 2):
            sheet.numbers(numbers[start : start + 2])
    else:
        sheet.panels(panels := two_abreast(report.panels), height_on_a_page(panels))
        sheet.numbers(numbers)
        sheet.tables(report.tables if choice.numbers else ())
    if choice.caption:
        sheet.text(" ".join([f"{caption}.", *report.words.notes]), FONT - 1.5, colour=LIGHT.muted)
    return sheet.finished()
