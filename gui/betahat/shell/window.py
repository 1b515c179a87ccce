"""The main window: one worker, and a tab for each experiment, built when first opened."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget, QWidget

from betahat.data.importer import DataImporter
from betahat.export.exporter import Exporter
from betahat.lecture.document import LectureDocument
from betahat.lecture.panel import LecturePanel
from betahat.lecture.presenter import Presenter
from betahat.lecture.welcome import Welcome
from betahat.running.jobs import Jobs
from betahat.running.progress import JobList
from betahat.running.worker import Worker
from betahat.shell import menus
from betahat.shell.navigator import Navigator
from betahat.shell.preferences import Preferences
from betahat.system.paths import home
from betahat.tab.fields import DataField
from betahat.tab.tab import Tab
from betahat.widgets.controls import button, column, row
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from betahat.widgets.style import Style
from simcore.experiments import experiments
from simcore.study.experiment import Setup
from simcore.teaching.lecture import OTHER_DRAWS, Scene
from simcore.teaching.staging import Staging

_TITLE_BAR = 40  # pixels, about


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences(home() / "settings.json")
        room = self.screen().availableSize()
        size = QSize(*self.preferences.size).boundedTo(room.expandedTo(QSize(1280, 720)))
        self.current_style = Style.fitting(size, self.preferences.dark, self.preferences.zoom, presenting=False)
        self.current_style.apply()
        self.tabs: dict[str, Tab] = {}
        self._carried: dict[str, object] = {}
        self.swept: dict[str, dict[str, str]] = {}  # what each tab's sweep varied last
        self.worker = Worker()
        self._ask_before_closing, self._lecture_was_shown = True, False
        self.toast, self.jobs, self.dialogs = Toast(self), Jobs(self), FileDialogs(self)
        self.job_list = JobList(self, lambda: [*self.jobs.unfinished, *filter(None, [self.worker.job])])
        self.document = LectureDocument(self, self.jobs, self.toast, self.dialogs)
        self.exporter, self.presenter = Exporter(self), Presenter(self)
        self.importer = DataImporter(self)
        self.navigator, self._stack, self.lecture_panel = Navigator(), QStackedWidget(), LecturePanel(self)
        self.welcome = Welcome(self.document.open)
        body, middle = QWidget(), row(self._stack, self.lecture_panel, grow=self._stack, gap=0)
        body.setLayout(column(self.navigator, self.welcome, middle, grow=middle, gap=0))
        self.setCentralWidget(body)
        self.welcome.setVisible(self.preferences.first_start)
        self.export_menu = menus.export_menu(self)
        self.truth_menu = menus.truth_menu(self)
        menus.build_menus(self)
        self.jobs.failed.connect(self.toast.show_error)
        self.navigator.chosen.connect(self.open_tab)
        self.document.changed.connect(self._show_title)
        self.document.opened.connect(self.welcome.hide)
        self.setMinimumSize(800, 500)
        self.setAcceptDrops(True)
        self._show_title()
        self.open_tab(self.preferences.tab if self.preferences.tab in experiments() else next(iter(experiments())))
        self.worker.start()
        self._apply_style()
        self.resize(size)
        too_large = size.width() > room.width() or size.height() + _TITLE_BAR > room.height()
        if self.preferences.maximized or (too_large and QGuiApplication.platformName() != "offscreen"):
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.document.recover()

    @property
    def tab(self) -> Tab:
        current = self._stack.currentWidget()
        assert isinstance(current, Tab)
        return current

    def open_tab(self, name: str) -> Tab:
        if self.tabs:
            self.tab.player.suspend()
            left = self.tab.player.setup
            self._carried |= {param.key: left[param.key] for param in left.experiment.params if param.carried}
        if name not in self.tabs:
            self.tabs[name] = self._new_tab(name)
        tab = self.tabs[name]
        tab.set_style(self.current_style)
        self._stack.setCurrentWidget(tab)
        self.navigator.show_current(name)
        if not self.navigator.isAncestorOf(self.focusWidget()) and not self.lecture_panel.list.hasFocus():
            tab.stage.setFocus()
        carried = {key: value for key, value in self._carried.items() if key in tab.player.setup.values}
        if any(value != tab.player.setup[key] for key, value in carried.items()):
            tab.stage.clear()
            tab.player.load(tab.player.setup.changed(carried), m=0, staging=Staging())
        tab.player.resume()
        return tab

    def set_up(self, setup: Setup) -> None:
        """Gives a tab new settings, without opening it."""
        if tab := self.tabs.get(setup.experiment.name):
            tab.stage.clear()
            tab.player.load(setup, m=setup.experiment.start, staging=Staging())
        else:
            self.preferences.remember(setup)

    def _new_tab(self, name: str) -> Tab:
        tab = Tab(self.preferences.setup(experiments()[name]), self.worker)
        if self.preferences.problem:
            self.toast.say(self.preferences.problem, stay=True)
            self.preferences.problem = ""
        tab.player.failed.connect(self.toast.show_error)
        tab.stage.canvas.menu_wanted.connect(partial(menus.panel_menu, self))
        tab.stage.tables.customContextMenuRequested.connect(partial(menus.table_menu, self))
        for field in tab.form.findChildren(DataField):
            field.open.clicked.connect(lambda: self.importer.choose())
            field.paste.clicked.connect(lambda: self.importer.paste())
            field.truth.setMenu(self.truth_menu)
            QTimer.singleShot(0, self, partial(self.importer.reopen, tab))  # by then a scene has brought its own
        export = button("Export")
        export.setMenu(self.export_menu)
        tab.transport.extras.addWidget(export)
        self._stack.addWidget(tab)
        return tab

    def turn(self, by: int) -> None:
        names = list(experiments())
        self.open_tab(names[(names.index(self.tab.player.setup.experiment.name) + by) % len(names)])
        if self.presenter.active:
            self.presenter.follow_tab()

    def show_scene(self, scene: Scene, m: int | None = None, place: str = "") -> None:
        tab = self.open_tab(scene.setup.experiment.name)
        tab.stage.clear()
        tab.stage.place = place
        tab.mark_as_scene(scene.setup)
        tab.player.load(scene.setup, m=scene.m if m is None else m, staging=scene.staging)
        self.jobs.start(scene.draws_differ, lambda differ: self.toast.say(OTHER_DRAWS) if differ else None)

    def open_file(self, path: Path | None) -> None:
        (self.document.open if path and path.suffix.lower() == ".json" else self.importer.open)(path)

    def open_sweep(self) -> None:
        from betahat.sweep.dialog import SweepDialog

        SweepDialog(self, self.tab.player.setup, with_theory=not self.tab.player.staging.hidden).show()

    def undo(self, redo: bool = False) -> None:
        """Whichever was changed last: the lecture or the settings."""
        lecture_last = self.document.history.recency(redo) > self.tab.player.history.recency(redo)
        (self.document.undo if lecture_last else self.tab.player.undo)(redo)

    def _show_title(self) -> None:
        lecture = self.document.lecture
        name = (
            f"{lecture.title}{' (not saved)' * self.document.unsaved} – "
            if lecture.scenes or self.document.unsaved
            else ""
        )
        self.setWindowTitle(f"{name}Betahat".replace("[*]", "[*][*]"))

    def set_presenting(self, presenting: bool) -> None:
        if presenting:
            self._lecture_was_shown = self.lecture_panel.isVisible()
        self.lecture_panel.setVisible(self._lecture_was_shown and not presenting)
        self.menuBar().setVisible(not presenting)
        self.navigator.setVisible(not presenting)
        self.welcome.hide()
        self.toast.hide()
        self.restyle()
        self.tab.stage.place = ""
        self.tab.stage.setFocus()

    def restyle(self, dark: bool | None = None, zoom: float | None = None) -> None:
        preferences = self.preferences
        preferences.dark = preferences.dark if dark is None else dark
        preferences.zoom = round(min(max(zoom or preferences.zoom, 0.7), 2.0), 2)
        style = Style.fitting(self.size(), preferences.dark, preferences.zoom, self.presenter.active)
        if style != self.current_style:
            self.current_style = style
            style.apply()
            self._apply_style()

    def _apply_style(self) -> None:
        for part in (self.navigator, self.lecture_panel, self.tab):
            part.set_style(self.current_style)
        self.toast.setFont(self.current_style.font())
        self.job_list.setFont(self.current_style.font())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()
        self.toast.place()
        self.presenter.blank.setGeometry(self.rect())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        QTimer.singleShot(0, self, partial(self.open_file, path))  # after the drop has ended, as it may ask questions

    def _remember(self) -> None:
        size = self.normalGeometry().size() if self.isMaximized() or self.isFullScreen() else self.size()
        self.preferences.size = self.preferences.size if size.isEmpty() else (size.width(), size.height())
        self.preferences.maximized, self.preferences.tab = self.isMaximized(), self.tab.player.setup.experiment.name
        for tab in self.tabs.values():
            self.preferences.remember(tab.own_setup)
        self.preferences.table = self.importer.origin(tab.own_setup for tab in [*self.tabs.values(), self.tab])
        self.preferences.save()

    def close_without_asking(self) -> None:
        """An unsaved lecture comes back at the next start."""
        self._ask_before_closing = False
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.worker.isFinished():
            return
        if self._ask_before_closing and (self.exporter.delays_closing() or not self.document.may_discard()):
            event.ignore()
            return
        for dialog in self.findChildren(QDialog):  # each stops its own work
            dialog.reject()
        self._remember()
        self.tab.player.suspend()
        self.worker.stop()
        self.jobs.stop_all()
        self.document.close(keep_unsaved=not self._ask_before_closing)
