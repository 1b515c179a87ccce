"""The set of tabs: one for each experiment, built when first opened."""

from typing import Protocol

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from betahat.running.worker import Worker
from betahat.tab.tab import Tab
from betahat.widgets.style import Style
from simcore.experiments import experiments
from simcore.experiments.setup import Experiment, Setup
from simcore.teaching.staging import Staging


class SetupStore(Protocol):
    """Holds the settings of tabs that are not built yet."""

    def setup(self, experiment: Experiment) -> Setup: ...

    def remember(self, setup: Setup) -> None: ...


class Tabs(QStackedWidget):
    created = Signal(object)  # a Tab, before it is shown
    switched = Signal(str)  # to this experiment

    def __init__(self, worker: Worker, store: SetupStore, style: Style) -> None:
        super().__init__()
        self._worker = worker
        self._store = store
        self._style = style
        self.built: dict[str, Tab] = {}
        self._carried: dict[str, object] = {}  # the settings that follow the user from tab to tab

    @property
    def current(self) -> Tab:
        current = self.currentWidget()
        assert isinstance(current, Tab)
        return current

    def open(self, name: str) -> Tab:
        if self.built:
            self.current.player.suspend()
            left = self.current.player.setup
            self._carried |= {param.key: left[param.key] for param in left.own_params if param.carried}
        if name not in self.built:
            self.built[name] = self._build(name)
        tab = self.built[name]
        tab.set_style(self._style)
        self.setCurrentWidget(tab)
        self.switched.emit(name)
        carried = {
            p.key: self._carried[p.key] for p in tab.player.setup.own_params if p.carried and p.key in self._carried
        }
        if any(value != tab.player.setup[key] for key, value in carried.items()):
            tab.stage.clear()
            tab.player.load(tab.player.setup.changed(carried), m=0, staging=Staging())
        tab.player.resume()
        return tab

    def open_neighbour(self, by: int) -> None:
        names = list(experiments())
        self.open(names[(names.index(self.current.player.setup.experiment.name) + by) % len(names)])

    def set_up(self, setup: Setup) -> None:
        """Gives a tab new settings, without opening it."""
        if tab := self.built.get(setup.experiment.name):
            tab.stage.clear()
            tab.player.load(setup, m=setup.experiment.start, staging=Staging())
        else:
            self._store.remember(setup)

    def forget_lecture(self) -> None:
        """Its questions, answers and chosen panels. The settings stay."""
        for tab in self.built.values():
            if tab.shows_scene:
                tab.stage.clear()
                tab.shows_scene = False
                tab.player.load(tab.player.setup, staging=Staging())

    def set_style(self, style: Style) -> None:
        """The other tabs get it when they are opened."""
        self._style = style
        self.current.set_style(style)

    def _build(self, name: str) -> Tab:
        tab = Tab(self._store.setup(experiments()[name]), self._worker)
        self.created.emit(tab)
        self.addWidget(tab)
        return tab
