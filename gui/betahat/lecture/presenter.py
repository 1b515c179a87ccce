"""Full screen, driven from a clicker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence, QPalette, QShortcut
from PySide6.QtWidgets import QWidget

from simcore.teaching.lecture import Scene

if TYPE_CHECKING:
    from betahat.shell.window import Window

_RUN_SECONDS = 6.0


class Presenter(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self.active = False
        self.scenes: Sequence[Scene] = ()
        self.scene = self.step = 0
        self._from_lecture = False
        self._state_before = window.windowState()
        self.blank = QWidget(window, autoFillBackground=True)
        self.blank.setCursor(Qt.CursorShape.BlankCursor)
        self.blank.setPalette(QPalette(Qt.GlobalColor.black, Qt.GlobalColor.black))
        self.blank.hide()
        # Clickers differ in which keys they send.
        keys = {
            ("PgDown", "Right"): partial(self.move, 1),
            ("PgUp", "Left"): partial(self.move, -1),
            ("B", "."): self.toggle_blank,
            ("Esc",): self.stop,
        }
        self._shortcuts = []
        for names, act in keys.items():
            shortcut = QShortcut(window)
            shortcut.setKeys([QKeySequence(name) for name in names])
            shortcut.setEnabled(False)
            shortcut.activated.connect(act)
            self._shortcuts.append(shortcut)

    def start(self, lecture: bool = True) -> None:
        """Presents the open lecture from its chosen scene or, failing that, what is on screen."""
        window = self._window
        if self.active:
            return
        self._from_lecture = lecture and bool(window.document.lecture.scenes)
        self._state_before = window.windowState()
        self._set_active(True)
        window.showFullScreen()
        if self._from_lecture:
            self.scenes = window.document.lecture.scenes
            self._enter(max(window.lecture_panel.index, 0), 0)
        else:
            self.follow_tab()

    def follow_tab(self) -> None:
        """Makes a single scene of the current tab, and leaves its picture alone."""
        player = self._window.tab.player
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
                self._window.tab.player.stage(predicting=False, hidden=False, guess=None)

    def _set_active(self, active: bool) -> None:
        self.active = active
        self.blank.hide()
        for shortcut in self._shortcuts:
            shortcut.setEnabled(active)
        self._window.set_presenting(active)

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
        self._window.lecture_panel.select(index)
        shown = replace(scene, staging=replace(scene.staging, predicting=True, hidden=hidden))
        self._window.show_scene(shown, m, place=f"{index + 1}/{len(self.scenes)}")

    def _show_step(self, step: int, forward: bool) -> None:
        self.step = step
        scene = self.scenes[self.scene]
        player = self._window.tab.player
        m, hidden = scene.steps()[step]
        player.stage(predicting=player.staging.predicting or self._from_lecture, hidden=hidden)
        if forward and hidden and m > 10:
            player.run_to(m, _RUN_SECONDS)
        else:
            player.go_to(m)
