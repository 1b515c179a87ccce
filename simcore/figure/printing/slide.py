"""A 16:9 slide. It is as large as one of Beamer’s, so its type is nearly 19 pt on one of PowerPoint’s."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from simcore.figure.naming import Spots
from simcore.figure.printing.panels import FONT
from simcore.figure.printing.sheet import Sheet, styled
from simcore.figure.report import BigNumber, Panel, Table
from simcore.figure.theme import LIGHT, Role

WIDTH, HEIGHT = 6.4, 3.6  # inches
_MARGIN, _LEAST_FOR_PLOTS, _TABLE_ROW = 0.1, 1.7, 0.175
_FOOT = FONT - 1.5


@dataclass(frozen=True)
class SlideContent:
    panels: Sequence[Panel]
    numbers: Sequence[BigNumber] = ()
    question: str = ""
    answer: str = ""
    answer_is_shown: bool = True  # its room is kept either way, so that the plots stay where they are
    foot: str = ""
    tables: Sequence[Table] = ()


@styled()
def draw_words(heading: str, lines: Sequence[str], is_title: bool) -> Figure:
    """A slide of words alone, which stand in the middle of its height."""
    sheet = Sheet(WIDTH, 4 * _MARGIN, HEIGHT, turns_pages=False)
    for scale in (1, 0.85, 0.7, 0.5, 0.35):
        large, small = scale * (FONT + (12 if is_title else 7)), scale * (FONT + 2)
        height = sheet.height_of_words(heading, large, bold=True) + sum(
            sheet.height_of_words(one, small) for one in lines
        )
        if height < HEIGHT - 4 * _MARGIN:
            break
    sheet.top = max((HEIGHT - height) / 2, _MARGIN)
    sheet.words(heading, large, bold=True, colour=LIGHT.colour(Role.SIMULATED))
    for line in lines:
        sheet.words(line, small)
    return sheet.finished()


@dataclass
class SlideDrawer:
    """Names stay where they were on the slide that it drew before."""

    height: float = HEIGHT
    _spots: dict[str, Spots] = field(default_factory=dict)

    @styled()
    def __call__(self, content: SlideContent) -> Figure:
        sheet = Sheet(WIDTH, _MARGIN, self.height, turns_pages=False)
        sheet.spots = self._spots
        below = sheet.height_of_text(content.foot, _FOOT)
        below += _TABLE_ROW * max((len(table.rows) + 1.5 for table in content.tables), default=0)
        for size in (FONT + 1, FONT, FONT - 1.5, FONT - 3, FONT - 4.5):  # a long question must leave room for the plots
            answer = sheet.height_of_words(content.answer, size)
            left = self.height - 2 * _MARGIN - below - answer - sheet.height_of_words(content.question, size, bold=True)
            if left > _LEAST_FOR_PLOTS:
                break
        if content.question:
            sheet.words(content.question, size, bold=True)
        if content.answer and content.answer_is_shown:
            sheet.words(content.answer, size, colour=LIGHT.colour(Role.SIMULATED))
        else:
            sheet.top += answer
        if content.panels:
            sheet.panels(content.panels, max(left, 0.8), content.numbers)
        sheet.tables(content.tables)
        sheet.text(content.foot, _FOOT, colour=LIGHT.muted)
        return sheet.finished()
