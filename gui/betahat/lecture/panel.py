"""The list of scenes, and the commands that change it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QWidget

from betahat.lecture.cards_dialog import CardsDialog
from betahat.lecture.document import LectureDocument
from betahat.lecture.scene_dialog import SceneDialog
from betahat.lecture.words_dialog import entry
from betahat.running.jobs import Jobs
from betahat.running.progress import wait_for
from betahat.system.keys import with_own_keys
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry
from betahat.widgets.controls import button, column, row
from betahat.widgets.messages import Toast
from betahat.widgets.style import Style
from simcore.engine.cancellation import Cancelled
from simcore.figure.report import Report
from simcore.teaching.lecture import MAX_SCENES, MAX_TITLE, OTHER_DRAWS, Scene


class LecturePanel(QWidget):
    present_wanted = Signal()
    scene_chosen = Signal(int)

    def __init__(self, document: LectureDocument, tabs: Tabs, jobs: Jobs, toast: Toast) -> None:
        super().__init__()
        self._document = document
        self._tabs = tabs
        self._jobs = jobs
        self._toast = toast
        self.title = entry("Lecture title", "", MAX_TITLE)
        self.title.editingFinished.connect(self.commit_title)
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setSpacing(2)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setAccessibleName("Scenes")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show)
        self.list.itemClicked.connect(self._show)
        self.list.itemActivated.connect(self.rename)
        self.need_scene = [
            button("Edit…", self.rename, "Rename the scene, or edit its question and answer"),
            button("Update", self.update_scene, "Replace the scene with what is on screen"),
            button("Up", lambda: self.move_scene(-1), "Move the scene up"),
            button("Down", lambda: self.move_scene(1), "Move the scene down"),
            button("Delete", self.delete, "Delete the scene"),
            button(with_own_keys("▶ Present (F5)"), self.present_wanted.emit),
        ]
        self.undo = button("Undo", self._document.undo, "Undo the last change to the lecture")
        edit, update, up, down, delete, present = self.need_scene
        for named in self.need_scene[:5]:
            named.setToolTip(named.accessibleName())
        rows = (
            button("Add this as a scene…", self.add),
            row(edit, update),
            row(up, down),
            row(delete, self.undo),
            present,
        )
        self.setLayout(column(self.title, self.list, *rows, grow=self.list, gap=4, margin=6))
        self._document.changed.connect(self._follow)
        self._document.opened.connect(self._opened)
        self._document.commit_requested.connect(self.commit_title)
        self._follow()
        self.hide()

    def commands(self) -> list[Entry]:
        return [
            Command("&Add this as a scene…", self.add, ["Ctrl+L"]),
            Command("&Title and closing slides…", self.edit_cards),
            Command("Show or hide the s&cenes", lambda: self.setVisible(not self.isVisible()), ["Ctrl+Shift+L"]),
        ]

    @property
    def index(self) -> int:
        return self.list.currentRow()

    def select(self, index: int) -> None:
        """Without showing it."""
        self.list.blockSignals(True)
        self.list.setCurrentRow(min(index, self.list.count() - 1))
        self.list.blockSignals(False)

    def _follow(self) -> None:
        lecture, index = self._document.lecture, self.index
        self.title.setText(lecture.title)
        self.title.setCursorPosition(0)
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems([f"{number}. {scene.title}" for number, scene in enumerate(lecture.scenes, start=1)])
        self.select(max(index, 0))
        for control in self.need_scene:
            control.setEnabled(bool(lecture.scenes))
        self.undo.setEnabled(bool(self._document.history.past))

    def _opened(self, at_once: bool) -> None:
        """Its first question comes up, and no answer: the room may be watching."""
        self._tabs.forget_lecture()
        self.show()
        self.select(0)
        if at_once and self._document.lecture.scenes:
            self.show_scene(self._document.lecture.scenes[0].asking(), m=0)

    def _show(self) -> None:
        if self.index >= 0:
            scene = self._document.lecture.scenes[self.index]
            self.show_scene(scene.asking(), m=0) if self._document.lecture.for_students else self.show_scene(scene)
            self.scene_chosen.emit(self.index)

    def show_scene(self, scene: Scene, m: int | None = None, place: str = "") -> None:
        tab = self._tabs.open(scene.setup.experiment.name)
        tab.stage.clear()
        tab.stage.strip.place = place
        tab.mark_as_scene(setup := scene.setup.slid(0) if m == 0 else scene.setup)
        tab.player.load(setup, m=scene.m if m is None else m, staging=scene.staging)
        self._jobs.start(scene.draws_differ, lambda differ: self._toast.say(OTHER_DRAWS) if differ else None)

    def commit_title(self) -> None:
        if self.title.isModified():
            self._document.edit(replace(self._document.lecture, title=self.title.text()))

    def edit_cards(self) -> None:
        self.commit_title()
        if lecture := CardsDialog(self._document.lecture, self).ask():
            self._document.edit(lecture)

    def _on_screen(self, title: str, words_of: Scene | None = None) -> Scene | None:
        """None if the user cancels. Recording draws two samples, which takes a slow model some time."""
        tab = self._tabs.current
        tab.reset_view()  # a scene replays on the axes that theory gives, so show those now
        staging = tab.player.staging
        if words_of:
            staging = replace(words_of.staging, pins=staging.pins, panels=staging.panels)
        m = 0 if tab.player.running else tab.player.position
        try:
            return wait_for(
                self.window(), "Recording the scene", partial(Scene.record, title, tab.player.setup, m, staging)
            )
        except Cancelled:
            return None

    def _report_of(self, scene: Scene) -> Report | None:
        outcome = self._tabs.current.player.outcome
        return outcome.report if outcome and outcome.setup.experiment is scene.setup.experiment else None

    def add(self) -> None:
        if len(self._document.lecture.scenes) >= MAX_SCENES:
            self._toast.say(f"A lecture holds at most {MAX_SCENES} scenes.")
            return
        setup = self._tabs.current.player.setup
        shown = self._on_screen(setup.question[:MAX_TITLE] if setup.is_typed else setup.experiment.title)
        if shown and (scene := SceneDialog(shown, self._report_of(shown), self, is_new=True).ask()):
            place = self.index + 1
            self._document.edit(self._document.lecture.spliced(place, place, scene))
            self.select(place)
            self.show()

    def _replace(self, *scenes: Scene) -> None:
        self._document.edit(self._document.lecture.spliced(self.index, self.index + 1, *scenes))

    def rename(self) -> None:
        if self.index < 0:
            return
        old = self._document.lecture.scenes[self.index]
        if scene := SceneDialog(old, self._report_of(old), self).ask():
            self._replace(scene)
            self._show()

    def update_scene(self) -> None:
        old = self._document.lecture.scenes[self.index]
        if shown := self._on_screen(old.title, words_of=old):
            self._replace(replace(shown, unknown=old.unknown, notes=old.notes))

    def delete(self) -> None:
        self._replace()

    def move_scene(self, by: int) -> None:
        lecture, place = self._document.lecture, self.index + by
        if 0 <= place < len(lecture.scenes):
            self._document.edit(
                lecture.spliced(self.index, self.index + 1).spliced(place, place, lecture.scenes[self.index])
            )
            self.select(place)

    def set_style(self, style: Style) -> None:
        self.setFixedWidth(16 * style.controls)
