"""The main window: one worker, and a tab for each experiment, built when first opened."""

from functools import partial

from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from betahat import menus
from betahat.controls import button, column
from betahat.exporting import Exporter
from betahat.file_dialogs import FileDialogs
from betahat.jobs import Jobs
from betahat.look import Look
from betahat.messages import Toast
from betahat.navigator import Navigator
from betahat.tab import Tab
from betahat.worker import Worker
from simcore.experiments import experiments


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Betahat")
        self.look = Look()
        self.look.apply()
        self.tabs: dict[str, Tab] = {}
        self.worker = Worker()
        self.navigator, self._stack = Navigator(), QStackedWidget()
        body = QWidget()
        body.setLayout(column(self.navigator, self._stack, grow=self._stack, gap=0))
        self.setCentralWidget(body)
        self.toast, self.jobs, self.dialogs = Toast(self), Jobs(self), FileDialogs(self)
        self.jobs.failed.connect(self.toast.show_error)
        self.exporter = Exporter(self)
        self.export_menu = menus.export_menu(self)
        menus.build_menus(self)
        self.navigator.chosen.connect(self.open_tab)
        self.navigator.set_look(self.look)
        self.setMinimumSize(800, 500)
        self.resize(1280, 720)
        self.open_tab(next(iter(experiments())))
        self.worker.start()

    @property
    def tab(self) -> Tab:
        current = self._stack.currentWidget()
        assert isinstance(current, Tab)
        return current

    def open_tab(self, name: str) -> Tab:
        if self.tabs:
            self.tab.player.suspend()
        if name not in self.tabs:
            self.tabs[name] = self._new_tab(name)
        tab = self.tabs[name]
        tab.set_look(self.look)
        self._stack.setCurrentWidget(tab)
        self.navigator.show_current(name)
        if not self.navigator.isAncestorOf(self.focusWidget()):
            tab.stage.setFocus()
        tab.player.refresh()
        return tab

    def _new_tab(self, name: str) -> Tab:
        tab = Tab(experiments()[name].setup(), self.worker)
        tab.player.failed.connect(self.toast.show_error)
        tab.stage.canvas.menu_wanted.connect(partial(menus.panel_menu, self))
        tab.stage.tables.customContextMenuRequested.connect(partial(menus.table_menu, self))
        export = button("Export")
        export.setMenu(self.export_menu)
        tab.transport.extras.addWidget(export)
        self._stack.addWidget(tab)
        return tab

    def turn(self, by: int) -> None:
        names = list(experiments())
        self.open_tab(names[(names.index(self.tab.player.setup.experiment.name) + by) % len(names)])

    def restyle(self) -> None:
        """Text grows with the window, since a large window is usually a projector."""
        growth = min(max(min(self.width() / 1280, self.height() / 720), 1), 2.5)
        look = Look(self.look.theme, round(14 * growth), round(13 * growth**0.6))
        if look != self.look:
            self.look = look
            look.apply()
            self.navigator.set_look(look)
            self.tab.set_look(look)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()
        self.toast.place()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()
        self.tab.player.suspend()
        self.worker.stop()
        self.jobs.finish_all()
