"""One panel as a pyqtgraph PlotItem: its axes, view box and text items, and our own painter for the marks."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem

from betahat.canvas.painting import draw_mark
from betahat.widgets.style import Style
from simcore.figure.lettering import Box, Letters
from simcore.figure.marks import Mark
from simcore.figure.placing import TICK, TICK_GAP, Placed
from simcore.figure.scales import Plane, Scale
from simcore.figure.ticks import Ticks


class MarksItem(pg.GraphicsObject):
    """Paints in pixels, since stock items ignore log axes and are several times slower."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: Sequence[Mark] = ()
        self.plane = Plane(Scale((0, 1), False, 0, 1), Scale((0, 1), False, 1, 0))
        self.style = Style()
        self.arrival = 1.0
        self.ring: tuple[float, float] | None = None  # around the point that the keys act on
        self._bounds = QRectF()

    def set_bounds(self, bounds: QRectF) -> None:
        if bounds != self._bounds:
            self.prepareGeometryChange()
            self._bounds = bounds

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.translate(-self.plane.x.start, -self.plane.y.end)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for mark in self.marks:
            draw_mark(painter, mark, self.plane, self.style, self.arrival)
        if self.ring:
            painter.setPen(QPen(QColor(self.style.theme.text), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            centre = QPointF(self.plane.x.pixel(self.ring[0]), self.plane.y.pixel(self.ring[1]))
            painter.drawEllipse(centre, 0.7 * self.style.em, 0.7 * self.style.em)


class LettersItem(pg.TextItem):
    """It stands in pixels, so it need not follow the view's scale before each frame as a stock one does."""

    def __init__(self, parent: QGraphicsItem) -> None:
        self._rectangle, self._backing = QRectF(), QColor()
        super().__init__()
        self.textItem.document().setDocumentMargin(0)
        self.setParentItem(parent)
        self.setZValue(10)
        self._shown: tuple[Letters, Style] | None = None

    def show_letters(self, letters: Letters, style: Style) -> None:
        if (letters, style) == self._shown:
            return
        old = self._shown
        self._shown = (letters, style)
        self.show()
        self.textItem.setCacheMode(QGraphicsItem.CacheMode.NoCache)  # as for an axis
        if not old or old[1] != style or old[0][2:] != letters[2:]:
            self._backing = QColor(style.theme.background)
            self._backing.setAlphaF(0.85)
            self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents, not letters.backed)
            self.setFont(style.font_of(letters))
            self.setColor(letters.colour(style.theme))
            self.setAngle(90 if letters.upright else 0)
        self.setText(letters.text)
        self.prepareGeometryChange()
        self._rectangle, box = self.textItem.boundingRect(), letters.box
        self.setPos(round(box.left * style.em), round((box.bottom if letters.upright else box.top) * style.em))
        self.textItem.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def boundingRect(self) -> QRectF:
        return self._rectangle

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.fillRect(self._rectangle, self._backing)

    def clear(self) -> None:
        self._shown = None
        self.hide()


class Axis(pg.AxisItem):
    """It remembers its bounds, which Qt asks for several times in a frame."""

    bounds: QRectF | None = None

    def boundingRect(self) -> QRectF:
        return self.bounds or super().boundingRect()

    def show_ticks(self, ticks: Ticks) -> None:
        """Its picture is kept between frames. Only dropping the cache is sure to renew that."""
        self.setCacheMode(QGraphicsItem.CacheMode.NoCache)
        self.setTicks([ticks])
        self.prepareGeometryChange()
        self.bounds = super().boundingRect()
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)


class Plot(pg.PlotItem):
    def __init__(self) -> None:
        axes = {side: Axis(side) for side in ("left", "bottom")}
        super().__init__(viewBox=pg.ViewBox(enableMenu=False, defaultPadding=0), axisItems=axes, enableMenu=False)
        self.hideButtons()
        self.vb.disableAutoRange()
        self.marks = MarksItem()
        self.marks.setParentItem(self.vb)
        self.vb.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
        self.texts: list[LettersItem] = []
        self._set: dict[str, Any] = {}
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)

    def _is_new(self, what: str, value: object) -> bool:
        """Most frames change the marks alone."""
        is_new, self._set[what] = self._set.get(what) != value, value
        return is_new

    def _set_style(self, style: Style) -> None:
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(pg.mkPen(style.theme.muted, cosmetic=False))
            axis.setTextPen(style.theme.text)
            axis.setStyle(
                tickFont=style.font(),
                tickLength=round(TICK * style.em),
                tickTextOffset=round(TICK_GAP * style.em * (1 if side == "left" else 0.7)),
                autoExpandTextSpace=False,
                autoReduceTextSpace=False,
                hideOverlappingLabels=6 * style.em,  # how far a label may reach past the end of its axis
            )

    def _set_margins(self, box: Box, size: tuple[int, int]) -> None:
        self.layout.setContentsMargins(0, box.top, size[0] - box.right, 0)
        self.getAxis("left").setWidth(box.left)
        self.getAxis("bottom").setHeight(max(size[1] - box.bottom, 0))
        self.layout.activate()
        self.marks.set_bounds(QRectF(0, 0, box.width, box.height))

    def _set_range(self, plane: Plane) -> None:
        """It is a log axis's exponents that the view box holds."""
        (left, right), (low, high) = ([scale.flat(end) for end in scale.limits] for scale in (plane.x, plane.y))
        across, up = right - left, high - low
        self.vb.setLimits(xMin=left - 5 * across, xMax=right + 5 * across, minXRange=across / 200)
        self.vb.setLimits(yMin=low - 5 * up, yMax=high + 5 * up, minYRange=up / 200)
        self.vb.setRange(xRange=(left, right), yRange=(low, high), padding=0)

    def show_placed(self, placed: Placed, size: tuple[int, int], style: Style, zoomed: bool) -> None:
        panel, box = placed.panel, Box(*(round(edge * style.em) for edge in placed.box))
        plane = Plane.of(panel, box._replace(right=max(box.right, box.left + 1), bottom=max(box.bottom, box.top + 1)))
        if self._is_new("style", style):
            self._set_style(style)
        if self._is_new("bare", bool(panel.diagram)):
            for side in ("left", "bottom"):
                self.getAxis(side).setOpacity(0 if panel.diagram else 1)
        if self._is_new("margins", (box, size)):
            self._set_margins(box, size)
        if self._is_new("range", (panel.x, panel.y, zoomed)) and not zoomed:
            self._set_range(plane)
            self.vb.setMouseEnabled(x=not panel.diagram, y=not (panel.rows or panel.diagram))
        for side, scale, ticks in zip(("bottom", "left"), (plane.x, plane.y), placed.ticks, strict=True):
            if self._is_new(side, (ticks, scale.log, scale.limits, box, size, style)):
                low, high = map(scale.flat, scale.limits)
                inset = 1e-6 * (high - low)  # or rounding could drop a tick at the very end
                inside = [(min(max(scale.flat(value), low + inset), high - inset), text) for value, text in ticks]
                self.getAxis(side).show_ticks(inside)
        self.marks.marks, self.marks.plane, self.marks.style = panel.marks, plane, style
        self.texts += [LettersItem(self) for _ in placed.letters[len(self.texts) :]]
        for item, letters in zip(self.texts, placed.letters, strict=False):
            item.show_letters(letters, style)
        for item in self.texts[len(placed.letters) :]:
            item.clear()
