"""The large numbers beside or below the plots."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from betahat.widgets.style import Style
from simcore.figure.headline import set_numbers
from simcore.figure.lettering import BASELINE, Letters
from simcore.figure.report import BigNumber


class Headline(QWidget):
    def __init__(self, beside: bool) -> None:
        super().__init__()
        self.numbers: Sequence[BigNumber] = ()
        self.letters: list[Letters] = []
        self.style_used = Style()
        self._beside = beside
        self.setAccessibleName("Headline numbers")

    def set_style(self, style: Style) -> None:
        self.style_used = style
        self._arrange(afresh=True)

    def show_numbers(self, numbers: Sequence[BigNumber], afresh: bool) -> None:
        """Unless it is shown `afresh` it only grows, so that the plots hold still."""
        if numbers != self.numbers or afresh:
            self.numbers = numbers
            self.setAccessibleDescription("\n".join(" ".join(number[:4]) for number in numbers))
            self._arrange(afresh)

    def _arrange(self, afresh: bool) -> None:
        style = self.style_used
        height = self.height() / style.em if self._beside else None
        self.letters = set_numbers(self.numbers, (self.width() - 2) / style.em, height, style.measure)
        if not self._beside:
            needed = round(max([5.75, *(letters.box.bottom for letters in self.letters)]) * style.em)
            self.setFixedHeight(needed if afresh else max(needed, self.height()))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(afresh=event.size().width() != event.oldSize().width())

    def paintEvent(self, event: QPaintEvent) -> None:
        style = self.style_used
        with QPainter(self) as painter:
            for letters in self.letters:
                painter.setFont(style.font_of(letters))
                painter.setPen(letters.colour(style.theme))
                painter.drawText(
                    QPointF(letters.box.left, letters.box.top + BASELINE * letters.size) * style.em, letters.text
                )
