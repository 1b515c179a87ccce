"""A report's panels in their grid."""

from collections.abc import Sequence
from time import monotonic

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from betahat.canvas.interaction import Interaction
from betahat.canvas.panel_view import PanelView
from betahat.widgets.style import Style
from simcore.figure.marks import Points
from simcore.figure.placing import place
from simcore.figure.report import Panel

_ARRIVAL_SECONDS = 0.4
_ANIMATION_MS = 22


class Canvas(QWidget):
    menu_wanted = Signal(str, QPoint)  # a panel's key, and where on the screen

    def __init__(self) -> None:
        super().__init__()
        self.views: list[PanelView] = []  # those in use
        self._all: list[PanelView] = []  # views are reused, never destroyed
        self.interaction = Interaction(self)
        self._style = Style()
        self._arrived = 0.0
        self._timer = QTimer(self, interval=_ANIMATION_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._animate)
        self.setMinimumSize(200, 120)

    @property
    def panels(self) -> list[Panel]:
        return [view.panel for view in self.views if view.panel]

    def show_panels(self, panels: Sequence[Panel], announce: bool = False) -> None:
        """`announce` starts the little animation that points out a new replication."""
        while len(self._all) < len(panels):
            self._all.append(self._new_view())
        self.views = self._all[: len(panels)]
        for view, panel in zip(self.views, panels, strict=True):
            view.set_panel(panel)
        self._arrange()
        if announce:
            # Once replications outrun the eye, restarting would keep each marker at the top for ever.
            if monotonic() - self._arrived > _ARRIVAL_SECONDS / 2:
                self._arrived = monotonic()
            self._timer.start()
            self._animate()

    def _new_view(self) -> PanelView:
        view = PanelView(self.interaction)
        view.setParent(self)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(
            lambda at: self.menu_wanted.emit(view.panel and view.panel.key, view.mapToGlobal(at))
        )
        view.zoomed.connect(self._arrange)
        return view

    def _animate(self) -> None:
        arrival = min(1.0, (monotonic() - self._arrived) / _ARRIVAL_SECONDS)
        for view in self.views:
            view.plot.marks.arrival = arrival
            if view.panel and any(isinstance(mark, Points) and mark.arrive for mark in view.panel.marks):
                view.viewport().update()
        if arrival == 1:
            self._timer.stop()

    def set_style(self, style: Style) -> None:
        self._style = style
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        for view in self._all:
            view.setVisible(view in self.views)
        if self.views:
            style, before = (
                self._style,
                {view.placed.panel.key: view.placed.spots for view in self.views if view.placed},
            )
            placed = place(self.as_seen(), self.width() / style.em, self.height() / style.em, style.measure, before)
            for view, own in zip(self.views, placed, strict=True):
                view.show_placed(own, style)

    def reset_views(self) -> None:
        for view in self._all:
            view.reset_view()

    def as_seen(self) -> list[Panel]:
        """The panels with the limits that zooming and panning have given them."""
        return [view.seen() for view in self.views]
