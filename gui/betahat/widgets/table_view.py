"""A report's tables, side by side. They are painted, because their numbers change in every frame."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from betahat.widgets.style import Style
from simcore.figure.report import Table

_SCALES = (1.0, 0.93, 0.86)
_VALUE_WIDTH = 9.0  # ems


class TableView(QWidget):
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tables: Sequence[Table] = ()
        self._style = Style()
        self._widths: list[list[float]] = []  # in ems; they only grow, so that columns do not jitter
        self.scale = 1.0
        self._bands: list[list[int]] = []
        self.setAccessibleName("Results")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_style(self, style: Style) -> None:
        self._style = style
        self.show_tables(self.tables, afresh=True)

    def show_tables(self, tables: Sequence[Table], afresh: bool) -> None:
        plain, bold = self._style.metrics(), self._style.metrics(bold=True)
        widths = [
            [
                max([bold.horizontalAdvance(head), *map(plain.horizontalAdvance, cells)]) / self._style.em + 0.9
                for head, *cells in zip(table.header, *table.rows, strict=True)
            ]
            for table in tables
        ]
        for own, table in zip(widths, tables, strict=True):
            if table.results:  # room for the values to come, or the first one would move the plots
                own[1] = max(own[1], _VALUE_WIDTH)
        if not afresh and list(map(len, widths)) == list(map(len, self._widths)):
            widths = [list(map(max, new, old)) for new, old in zip(widths, self._widths, strict=True)]
        self.tables, self._widths = tables, widths
        self.setAccessibleDescription("\n".join(", ".join(row) for t in tables for row in (t.header, *t.rows)))
        self._arrange()

    def _pack(self, scale: float) -> list[list[int]]:
        """The tables in each horizontal band, as many in each as fit."""
        bands: list[list[int]] = []
        room, used = self.width() / (self._style.em * scale), math.inf
        for index, widths in enumerate(self._widths):
            if used + sum(widths) > room:
                bands.append([])
                used = 0
            bands[-1].append(index)
            used += sum(widths)
        return bands

    def _rows(self, bands: list[list[int]]) -> float:
        return sum(1.2 + max(len(self.tables[index].rows) for index in band) for band in bands)

    def _arrange(self) -> None:
        """Type is made a little smaller if that saves rows, and as small as it must be to fit."""
        widest = max(map(sum, self._widths), default=1) * self._style.em
        scales = _SCALES[:1] if self._style.presenting else _SCALES
        self.scale = min(min(scales, key=lambda s: self._rows(self._pack(s))), max(self.width() / widest, 0.5))
        self._bands = self._pack(self.scale)
        self.setFixedHeight(round(self._rows(self._bands) * self._row_height))
        self.resized.emit()
        self.update()

    @property
    def _row_height(self) -> float:
        return 1.38 * self._style.em

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        em, top = self._style.em * self.scale, 0.0
        with QPainter(self) as painter:
            for band in self._bands:
                needs = [em * sum(self._widths[index]) for index in band]
                even = max(needs) <= self.width() / len(band)
                spare, left = max(0, self.width() - sum(needs)) / len(band), 0.0
                for index, need in zip(band, needs, strict=True):
                    width = self.width() / len(band) if even else need + spare
                    self._paint_table(painter, index, QPointF(left, top), em * min(width / need, 1.15))
                    left += width
                top += self._rows([band]) * self._row_height

    def _paint_table(self, painter: QPainter, index: int, corner: QPointF, unit: float) -> None:
        table, widths = self.tables[index], self._widths[index]
        theme = self._style.theme
        rule = corner.y() + self._row_height
        painter.setPen(theme.muted)
        painter.drawLine(QLineF(corner.x(), rule, corner.x() + unit * (sum(widths) - 0.9), rule))
        for row, cells in enumerate([table.header, *table.rows]):
            painter.setFont(self._style.font(self.scale, bold=row == 0))
            painter.setPen(theme.alert if row - 1 in table.alerts else theme.text)
            left = corner.x()
            for text, width in zip(cells, widths, strict=True):
                painter.drawText(QPointF(left, corner.y() + (row + 0.8) * self._row_height), text)
                left += width * unit
