"""Full screen, driven from a clicker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QWidget

from betahat.lecture.document import LectureDocument
from betahat.lecture.panel import LecturePanel
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry, shortcut
from simcore.teaching.lecture import Scene

_RUN_SECONDS = 6.0


class Presenter(QObject):
    toggled = Signal(bool)  # whether it now presents

    def __init__(self, window: QWidget, document: LectureDocument, panel: LecturePanel, tabs: Tabs) -> None:
        """`window` is what goes full screen."""
        super().__init__(window)
        self._window = window
        self._document = document
        self._panel = panel
        self._tabs = tabs
        self.active = False
        self.scenes: Sequence[Scene] = ()
        self.scene = self.step = 0
        self._from_lecture = False
        self._state_before = window.windowState()
        self.blank = QWidget(window, autoFillBackground=True)
        self.blank.setCursor(Qt.CursorShape.BlankCursor)
        self.blank.setPalette(QPalette(Qt.GlobalColor.black, Qt.GlobalColor.black))
        self.blank.hide()
        self._shortcuts = [shortcut(window, command) for command in self._clicker_commands()]
        self._enable_clicker(False)
        panel.present_wanted.connect(self.start)

    def commands(self) -> list[Entry]:
        return [
            Command("Pre&sent", self.start, ["F5"]),
            Command("Present this &tab only", partial(self.start, lecture=False), ["Shift+F5"]),
        ]

    def _clicker_commands(self) -> list[Command]:
        """Clickers differ in which keys they send."""
        return [
            Command("Forward", partial(self.move, 1), ["PgDown", "Right"]),
            Command("Back", partial(self.move, -1), ["PgUp", "Left"]),
            Command("Blank the screen", self.toggle_blank, ["B", "."]),
            Command("Stop presenting", self.stop, ["Esc"]),
        ]

    def _enable_clicker(self, enabled: bool) -> None:
        for keys in self._shortcuts:
            keys.setEnabled(enabled)

    def start(self, lecture: bool = True) -> None:
        """Presents the open lecture from its chosen scene or, failing that, what is on screen."""
        if self.active:
            return
        self._from_lecture = lecture and bool(self._document.lecture.scenes)
        self._state_before = self._window.windowState()
        self._set_active(True)
        self._window.showFullScreen()
        if self._from_lecture:
            self.scenes = self._document.lecture.scenes
            self._enter(max(self._panel.index, 0), 0)
        else:
            self.follow_tab()

    def follow_tab(self) -> None:
        """Makes a single scene of the current tab, and leaves its picture alone."""
        player = self._tabs.current.player
        self._from_lecture = False
        m = player.position
        self.scenes = [Scene("", player.setup, m or player.setup.goal, player.staging)]
        self.scene = self.step = 0
        if m:
            last = len(self.scenes[0].steps()) - 1
            self.step = last - 1 if player.staging.hidden else last

    def stop(self) -> None:
        if self.active:
            self._set_active(False)
            self._window.setWindowState(self._state_before)
            if self._from_lecture:
                self._tabs.current.player.stage(predicting=False, hidden=False, guess=None)

    def _set_active(self, active: bool) -> None:
        self.active = active
        self.blank.hide()
        self._enable_clicker(active)
        self.toggled.emit(active)

    def toggle_blank(self) -> None:
        self.blank.setGeometry(self._window.rect())
        self.blank.setVisible(not self.blank.isVisible())
        self.blank.raise_()

    def move(self, by: int) -> None:
        step = self.step + by
        if self.blank.isVisible():
            self.blank.hide()
        elif 0 <= step < len(self.scenes[self.scene].steps()):
            self._show_step(step, forward=by > 0)
        elif 0 <= self.scene + by < len(self.scenes):
            self._enter(self.scene + by, 0 if by > 0 else len(self.scenes[self.scene + by].steps()) - 1)

    def _enter(self, index: int, step: int) -> None:
        self.scene, self.step = index, step
        scene = self.scenes[index]
        m, hidden = scene.steps()[step]
        self._panel.select(index)
        shown = replace(scene, staging=replace(scene.staging, predicting=True, hidden=hidden))
        self._panel.show_scene(shown, m, place=f"{index + 1}/{len(self.scenes)}")

    def _show_step(self, step: int, forward: bool) -> None:
        self.step = step
        scene = self.scenes[self.scene]
        player = self._tabs.current.player
        m, hidden = scene.steps()[step]
        player.stage(predicting=player.staging.predicting or self._from_lecture, hidden=hidden)
        if forward and hidden and m > 10:
            player.run_to(m, _RUN_SECONDS)
        else:
            player.go_to(m)
