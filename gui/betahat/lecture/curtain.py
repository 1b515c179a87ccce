"""What hangs before the stage: a slide of words, or the last slide until the next one is ready."""

from collections.abc import Callable

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from betahat.widgets.controls import column, with_plot_background
from betahat.widgets.prose import Prose
from betahat.widgets.style import Style
from simcore.figure.theme import Role
from simcore.teaching.lecture import MAX_POINTS, Card


class Curtain(QWidget):
    def __init__(self, parent: QWidget, style_for: Callable[[QSize], Style]) -> None:
        super().__init__(parent)
        self._style_for = style_for
        self.card: Card | None = None
        self._still = QPixmap()
        self.heading = Prose("The heading", bold=True)
        self.points = [Prose("A point") for _ in range(MAX_POINTS)]
        self._column = column(None, self.heading, *self.points, None)
        self._column.setSizeConstraint(self._column.SizeConstraint.SetNoConstraint)
        self.setLayout(self._column)
        with_plot_background(self).hide()

    def show_card(self, card: Card) -> None:
        self.card, self._still = card, QPixmap()
        self._hang()

    def freeze(self) -> None:
        """On what its parent shows now."""
        screen = self.parentWidget()
        if self.isHidden() and screen:
            self.card, self._still = None, screen.grab()
            self._hang()

    def lift(self) -> None:
        self.card, self._still = None, QPixmap()
        self.hide()

    def move_to(self, screen: QWidget) -> None:
        """A card goes along. A picture of the other screen would not fit."""
        self.setParent(screen)
        self.show_card(self.card) if self.card else self.lift()

    def _hang(self) -> None:
        self.fit()
        self.show()
        self.raise_()

    def fit(self) -> None:
        """To its parent, and to the theme."""
        if screen := self.parentWidget():
            self.setGeometry(screen.rect())
        style, card = self._style_for(self.size()), self.card or Card("", ())
        em, theme, room = style.em, style.theme, 0.7 * self.height()
        self._column.setContentsMargins(self.width() // 12, 0, self.width() // 12, 0)
        self._column.setSpacing(em)
        self.heading.set_look((2.8 if card.is_title else 2) * em, theme.colour(Role.SIMULATED))
        self.heading.show_text(card.heading, most=round(room / 2 if card.is_title else room / 4))
        self.heading.setVisible(self.card is not None)
        for place, point in enumerate(self.points):
            point.setVisible(place < len(card.points))
            if place < len(card.points):
                point.set_look((1.5 if card.is_title else 1.3) * em, theme.text)
                point.show_text(card.lines[place], most=round(room / max(len(card.points), 2)) - em)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._still)
