"""One panel on screen, and what the pointer and the keys do there."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QSizePolicy

from betahat.canvas.interaction import Interaction, Spot
from betahat.canvas.picking import readout
from betahat.canvas.plot import Plot
from betahat.widgets.controls import button
from betahat.widgets.style import Style
from simcore.figure.marks import Points
from simcore.figure.placing import Placed
from simcore.figure.report import Limits, Panel
from simcore.figure.scales import Plane


class PanelView(pg.GraphicsView):
    zoomed = Signal()

    def __init__(self, interaction: Interaction) -> None:
        self.panel: Panel | None = None
        super().__init__(background=None)
        self.placed: Placed | None = None
        self._style = Style()
        self._interaction = interaction
        self._pressed = QPointF()
        self._moved = self._guessing = False
        self._zoom: list[Limits] | None = None
        self.plot = Plot()
        self.setCentralItem(self.plot)
        self.plot.vb.sigRangeChangedManually.connect(self._follow_zoom)
        self._readout = pg.TextItem()
        self._readout.setParentItem(self.plot)
        self._readout.setZValue(20)
        self._readout.hide()
        self._pointer: QPointF | None = None  # where the readout is of
        self.reset_button = button("Reset view", self.reset_view, tip="0, or double-click")
        self.reset_button.setParent(self)
        self.reset_button.hide()
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)  # or each frame would be painted twice
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def set_panel(self, panel: Panel) -> None:
        def kind(one: Panel) -> tuple[object, ...]:
            return one.key, one.x.label, one.x.log, one.y.label, one.y.log

        if self.panel and kind(self.panel) != kind(panel):
            self._zoom = None
        self.panel = panel

    def seen(self) -> Panel:
        """With the limits that zooming and panning have given it."""
        assert self.panel is not None
        if self._zoom is None:
            return self.panel
        x, y = replace(self.panel.x, limits=self._zoom[0]), replace(self.panel.y, limits=self._zoom[1])
        return replace(self.panel, x=x, y=self.panel.y if self.panel.rows else y)

    def show_placed(self, placed: Placed, style: Style) -> None:
        left, top, right, bottom = (round(edge * style.em) for edge in placed.cell)
        self.setGeometry(left, top, right - left, bottom - top)
        if style != self._style or not self.placed:
            self.setBackground(style.theme.background)
        self.placed, self._style = placed, style
        self.plot.show_placed(placed, (right - left, bottom - top), style, zoomed=bool(self._zoom))
        self.setAccessibleName(f"Plot: {placed.panel.title}")
        self.setAccessibleDescription(", ".join(letters.text for letters in placed.letters))
        self.reset_button.setVisible(bool(self._zoom))
        if self._zoom:
            self.reset_button.setFont(style.font())
            self.reset_button.adjustSize()
            self.reset_button.move(round(self.plane().x.end) - self.reset_button.width(), round(self.plane().y.end))
        self._ring_selected()
        if self._pointer and self._readout.isVisible():  # a click changes what it should say
            self._show_readout(self._pointer)

    def reset_view(self) -> None:
        if self._zoom:
            self._zoom = None
            self.zoomed.emit()

    def _follow_zoom(self) -> None:
        if self.panel and not self.panel.diagram:
            ranges = zip((self.plane().x, self.plane().y), self.plot.vb.viewRange(), strict=True)
            zoom = [(scale.unflat(low), scale.unflat(high)) for scale, (low, high) in ranges]
            if all(high - low > 1e-14 * abs(high) for low, high in zoom):
                self._zoom = zoom
                self.zoomed.emit()

    def plane(self) -> Plane:
        return self.plot.marks.plane

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if self.hasFocus():
            painter.setPen(self._style.theme.muted)
            painter.drawRect(self.rect().adjusted(1, 1, -1, -1))

    def readout(self, at: QPointF) -> str:
        assert self.placed is not None
        return readout(self.placed.panel, self.plane(), at, self._spot(at).reach)

    def _show_readout(self, at: QPointF | None) -> None:
        text, style = self.readout(at) if at and self.plane().contains(at.x(), at.y()) else "", self._style
        self._pointer = at
        self._readout.setVisible(bool(text))
        self.viewport().update()
        if at and text:
            self._readout.fill, self._readout.border = pg.mkBrush(style.theme.background), pg.mkPen(style.theme.muted)
            self._readout.setFont(style.font())
            self._readout.setText(text, style.theme.text)
            size = self._readout.boundingRect().size()
            above = at.y() - style.em - size.height()
            left = max(min(at.x() + style.em, self.width() - size.width() - 2), 0)
            self._readout.setPos(left, above if above > 0 else at.y() + style.em)

    def _ring_selected(self) -> None:
        ring = None
        if self.placed and self.hasFocus() and (points := self._spot(QPointF()).editable()):
            index = self._interaction.chosen(points)
            ring = None if index is None else (points.x[index], points.y[index])
        self.plot.marks.ring = ring
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._ring_selected()

    def _spot(self, at: QPointF) -> Spot:
        assert self.placed is not None
        return Spot(self.placed.panel, self.plane(), at, 0.7 * self._style.em)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._moved = event.position(), False
        left = event.button() == Qt.MouseButton.LeftButton
        spot = self._spot(event.position())
        if spot.editable():  # so that the keys act on its points
            self.setFocus()
        self._guessing = left and self._interaction.guessing and spot.panel.takes_guess
        self._interaction.held = spot.handle() if left and not self._guessing else None
        if (held := self._interaction.held) and isinstance(held.mark, Points):
            self._interaction.selected = held.element
            self._ring_selected()
        if self._guessing:
            self._interaction.guess(spot, spot)
        elif left and not self._interaction.held:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self._spot(event.position())
        self._show_readout(None if event.buttons() else spot.at)
        self._moved = self._moved or (spot.at - self._pressed).manhattanLength() > 3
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

    def event(self, event: QEvent) -> bool:
        """Backspace is the delete key of a Mac. While a point is ringed it does not go back a sample."""
        is_backspace = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Backspace
        if is_backspace and event.type() == QEvent.Type.ShortcutOverride and self.plot.marks.ring:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._interaction.key(self._spot(QPointF()), event.key()))
        self._ring_selected()

    def leaveEvent(self, event: QEvent) -> None:
        self._show_readout(None)
        super().leaveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._moved = True  # so that the release is no click
        if not self._interaction.add_or_delete(self._spot(event.position())):
            self.reset_view()
