"""One panel on screen. A pyqtgraph ViewBox zooms and pans it."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from betahat.canvas import axes
from betahat.canvas.interaction import Interaction, Spot
from betahat.canvas.painting import draw_mark
from betahat.canvas.picking import readout
from betahat.canvas.scales import Plane, Scale
from betahat.widgets.controls import button
from betahat.widgets.style import Style
from simcore.figure.report import Axis, Panel

_WHOLE = [[0, 1], [0, 1]]


class PanelView(pg.GraphicsView):
    def __init__(self, interaction: Interaction) -> None:
        self.panel: Panel | None = None
        super().__init__(background=None)
        self._style = Style()
        self.left = 0.0  # the margin, which the canvas makes equal down a column
        self.arrival = 1.0
        self._interaction = interaction
        self._pressed = QPointF()
        self._moved = self._guessing = False
        self._pointer: QPointF | None = None
        self._axes_cache: tuple[object, QPixmap] = (None, QPixmap())
        # The box works in shares of the panel's own limits, so that log axes need no special case.
        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.setRange(xRange=(0, 1), yRange=(0, 1))
        self.box.setLimits(xMin=-5, xMax=6, yMin=-5, yMax=6, minXRange=0.005, minYRange=0.005)
        self.addItem(self.box)
        self.box.sigRangeChanged.connect(self._zoomed)
        self.reset_button = button("Reset view", self.reset_view, tip="0, or double-click")
        self.reset_button.setParent(self)
        self.reset_button.hide()
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)  # the scene has nothing to show
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_panel(self, panel: Panel) -> None:
        if self.panel and any(
            a.label != b.label or a.log != b.log for a, b in ((self.panel.x, panel.x), (self.panel.y, panel.y))
        ):
            self.reset_view()
        self.panel = panel
        self.setAccessibleName(f"Plot: {panel.title}")
        self.viewport().update()

    def set_style(self, style: Style) -> None:
        self._style = style

    @property
    def is_zoomed(self) -> bool:
        return self.box.viewRange() != _WHOLE

    def reset_view(self) -> None:
        self.box.setRange(xRange=(0, 1), yRange=(0, 1))

    def _zoomed(self) -> None:
        self.reset_button.setVisible(self.is_zoomed)
        self.viewport().update()

    def visible_axes(self) -> tuple[Axis, Axis]:
        assert self.panel is not None
        if not self.is_zoomed:
            return self.panel.x, self.panel.y
        x, y = (
            replace(axis, limits=tuple(map(Scale(axis.limits, axis.log, 0, 1).value, shares)))  # type: ignore[arg-type]
            for axis, shares in zip((self.panel.x, self.panel.y), self.box.viewRange(), strict=True)
        )
        return x, y

    def plane(self) -> Plane:
        (x, y), em = self.visible_axes(), self._style.em
        left, top = round(self.left), round(axes.ABOVE * em)
        right, bottom = round(self.width() - axes.RIGHT * em), round(self.height() - axes.BELOW * em)
        return Plane(
            Scale(x.limits, x.log, left, max(right, left + 9)), Scale(y.limits, y.log, max(bottom, top + 9), top)
        )

    def place(self, left: float) -> None:
        self.left = left
        box = self.plane().box
        self.box.setGeometry(box)
        self.reset_button.setFont(self._style.font())
        self.reset_button.adjustSize()
        self.reset_button.move(round(box.right()) - self.reset_button.width(), round(box.top()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.panel:
            self.place(self.left)

    def _axes_picture(self, panel: Panel, plane: Plane) -> QPixmap:
        ratio = self.devicePixelRatioF()
        key = (panel.x, panel.y, plane, self._style, self.size(), ratio)
        if key != self._axes_cache[0]:
            picture = QPixmap(self.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(self._style.theme.background)
            with QPainter(picture) as painter:
                axes.draw_axes(painter, panel, plane, self._style, QRectF(self.rect()))
            self._axes_cache = (key, picture)
        return self._axes_cache[1]

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if (panel := self.panel) is None:
            return
        plane, style = self.plane(), self._style
        painter.save()
        painter.resetTransform()
        painter.drawPixmap(0, 0, self._axes_picture(panel, plane))
        note = axes.draw_title(painter, panel, plane.box, style, self.width())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(plane.box.toRect())
        for mark in panel.marks:
            draw_mark(painter, mark, plane, style, self.arrival)
        if self.hasFocus():
            self._ring_selected(painter, plane)
        painter.setClipping(False)
        if note:
            axes.draw_note(painter, note, plane.box, style)
        if self._pointer and plane.box.contains(self._pointer) and (text := self.readout(self._pointer)):
            axes.draw_note(painter, text, QRectF(self.rect()), style, self._pointer)
        if self.hasFocus():
            painter.setPen(style.theme.muted)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.rect().adjusted(1, 1, -1, -1))
        painter.restore()

    def readout(self, at: QPointF) -> str:
        assert self.panel is not None
        return readout(self.panel, self.plane(), at, 0.8 * self._style.em)

    def _ring_selected(self, painter: QPainter, plane: Plane) -> None:
        index, points = self._interaction.selected, self._spot(QPointF()).editable()
        if points and index is not None and index < len(points.x):
            painter.setPen(QPen(self._style.colour(points.role), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            centre = QPointF(float(plane.x.pixels(points.x[index])), float(plane.y.pixels(points.y[index])))
            painter.drawEllipse(centre, 0.7 * self._style.em, 0.7 * self._style.em)

    def _spot(self, at: QPointF) -> Spot:
        assert self.panel is not None
        return Spot(self.panel, self.plane(), at, 0.7 * self._style.em)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._moved = event.position(), False
        left = event.button() == Qt.MouseButton.LeftButton
        spot = self._spot(event.position())
        if spot.editable():  # so that the keys act on its points
            self.setFocus()
        self._guessing = left and self._interaction.guessing
        self._interaction.held = spot.handle() if left and not self._guessing else None
        if self._guessing:
            self._interaction.guess(spot, spot)
        elif left and not self._interaction.held:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self._spot(event.position())
        self._pointer = None if event.buttons() else spot.at
        self._moved = self._moved or (spot.at - self._pressed).manhattanLength() > 3
        self.viewport().update()
        if not event.buttons():
            shapes = Qt.CursorShape
            shape = (
                shapes.SizeAllCursor
                if spot.handle()
                else shapes.PointingHandCursor
                if spot.linked()
                else shapes.ArrowCursor
            )
            self.viewport().setCursor(shape)
        if self._guessing:
            self._interaction.guess(self._spot(self._pressed), spot if self._moved else self._spot(self._pressed))
        elif not self._interaction.held:
            super().mouseMoveEvent(event)
        elif self._moved:
            self._interaction.move(spot, dragging=True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._guessing:
            self._guessing = False
        elif self._interaction.held:
            if self._moved:
                self._interaction.move(self._spot(event.position()), dragging=False)
            self._interaction.held = None
        elif event.button() == Qt.MouseButton.LeftButton:
            super().mouseReleaseEvent(event)
            if not self._moved:
                self._interaction.click(self._spot(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._interaction.key(self._spot(QPointF()), event.key()))
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.viewport().update()
        super().leaveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._moved = True  # so that the release is no click
        if not self._interaction.add_or_delete(self._spot(event.position())):
            self.reset_view()
