"""One legend above all panels, so that none covers data."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from betahat.canvas.painting import draw_symbols, fill_for, pen_for
from betahat.widgets.style import Style
from simcore.figure.marks import Band, Bars, Mark, Points

_SWATCH, _LINE = 2.0, 1.4  # in ems


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Mark] = ()
        self._style = Style()
        self._places: list[QPointF] = []
        self.setAccessibleName("Legend")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_entries(self, entries: Sequence[Mark]) -> None:
        def appearance(marks: Sequence[Mark]) -> list[object]:
            return [(type(mark), mark.label, mark.role, mark.weight) for mark in marks]

        if appearance(entries) != appearance(self.entries):
            self.entries = entries
            self.setAccessibleDescription(", ".join(mark.label for mark in entries))
            self._arrange()

    def set_style(self, style: Style) -> None:
        self._style = style
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _swatch(self, mark: Mark) -> float:
        return self._style.em * (1.0 if isinstance(mark, Points | Band | Bars) else _SWATCH)

    def _arrange(self) -> None:
        em = self._style.em
        left, top = 0.0, 0.0
        self._places = []
        for mark in self.entries:
            width = self._swatch(mark) + 0.35 * em + self._style.metrics().horizontalAdvance(mark.label)
            if left and left + width > self.width():
                left, top = 0.0, top + _LINE * em
            self._places.append(QPointF(left, top + _LINE * em / 2))
            left += width + 1.1 * em
        self.setFixedHeight(round(top + _LINE * em))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        style, em = self._style, self._style.em
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(style.font())
            for mark, place in zip(self.entries, self._places, strict=True):
                x, y = place.x(), place.y()
                width = self._swatch(mark)
                if isinstance(mark, Points):
                    draw_symbols(painter, mark, style, np.array([x + width / 2]), np.array([y]))
                elif isinstance(mark, Band) or (isinstance(mark, Bars) and not mark.outline):
                    painter.fillRect(QRectF(x, y - 0.45 * em, width, 0.9 * em), fill_for(mark, style))
                else:
                    painter.setPen(pen_for(mark, style))
                    painter.drawLine(QLineF(x, y, x + width, y))
                painter.setPen(style.theme.text)
                text = style.metrics().elidedText(mark.label, Qt.TextElideMode.ElideRight, self.width() - x - width)
                painter.drawText(QPointF(x + width + 0.35 * em, y + 0.35 * em), text)
