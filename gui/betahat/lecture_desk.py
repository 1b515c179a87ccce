"""The open lecture: its edits and their undo, its file, and the copy that survives a crash."""

import secrets
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtWidgets import QMessageBox

from betahat.controls import ask
from betahat.history import History
from betahat.memory import set_aside
from betahat.messages import home
from betahat_resources import FOLDER
from simcore.errors import InputError
from simcore.files.atomic import make_folder
from simcore.files.lectures import read_lecture, write_lecture
from simcore.lecture import MAX_TITLE, Lecture

if TYPE_CHECKING:
    from betahat.window import Window

KINDS = {".json": "Betahat lecture"}
_Button = QMessageBox.StandardButton


class Recovery:
    """A copy of unsaved work. Its lock tells a later Betahat whether this one is still running."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = QLockFile(str(path.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)

    @classmethod
    def abandoned(cls) -> "Recovery | None":
        with suppress(OSError):
            for path in sorted(home().glob("unsaved-????????.json"), key=lambda p: -p.stat().st_mtime):
                if (recovery := cls(path)).lock.tryLock(0):
                    return recovery
        return None

    def claim(self) -> None:
        with suppress(InputError):
            make_folder(self.path.parent)
            if not self.lock.isLocked():
                self.lock.tryLock(0)

    def keep(self, lecture: Lecture | None) -> None:
        with suppress(InputError, OSError):  # an unwritable home must not interrupt a lecture
            write_lecture(lecture, self.path) if lecture else self.path.unlink()


class LectureDesk(QObject):
    changed = Signal()
    opened = Signal()

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self.lecture = self._saved = Lecture()
        self.path: Path | None = None
        self.history: History[Lecture] = History()
        self._recovery = Recovery(home() / f"unsaved-{secrets.token_hex(4)}.json")

    @property
    def unsaved(self) -> bool:
        return self.lecture != self._saved

    def edit(self, lecture: Lecture) -> None:
        if lecture != self.lecture:
            self.history.record(self.lecture)
            self._become(lecture)

    def undo(self, redo: bool = False) -> None:
        if lecture := self.history.travel(self.lecture, forward=redo):
            self._become(lecture)

    def _become(self, lecture: Lecture) -> None:
        self.lecture = lecture
        if self.unsaved:
            self._recovery.claim()
        self._window.jobs.start(partial(self._recovery.keep, lecture if self.unsaved else None), lambda _: None)
        self.changed.emit()

    def _start(self, lecture: Lecture, path: Path | None) -> None:
        # A shipped lecture is saved under a new name, since an upgrade would replace it.
        self.path = None if path is None or path.resolve().is_relative_to(FOLDER.resolve()) else path
        self._saved, self.history = lecture, History()
        self._become(lecture)
        self.opened.emit()

    def new(self) -> None:
        if self.may_discard():
            self._start(Lecture(), None)

    def open(self, path: Path | None) -> None:
        def loaded(lecture: Lecture) -> None:
            if self.may_discard():
                self._start(lecture, path)

        if path:
            self._window.jobs.start(partial(read_lecture, path), loaded)

    def recover(self) -> None:
        if (recovery := Recovery.abandoned()) is None:
            return

        def loaded(lecture: Lecture) -> None:
            self._recovery = recovery
            self._become(lecture)
            self.opened.emit()
            self._window.toast.say(
                "Betahat has recovered a lecture that was not saved. Save it with Ctrl+S.", stay=True
            )

        def failed(error: BaseException) -> None:
            with suppress(OSError):
                self._window.toast.say(f"{error} It is kept in {set_aside(recovery.path)}.", stay=True)
            recovery.lock.unlock()

        self._window.jobs.start(partial(read_lecture, recovery.path), loaded, failed)

    def _target(self, choose: bool) -> Path | None:
        return self.path if self.path and not choose else self._window.dialogs.to_save("Save lecture", "lecture", KINDS)

    def save(self, choose: bool = False) -> None:
        if (path := self._target(choose)) is None:
            return
        if self.lecture.title == Lecture.title:
            self.edit(replace(self.lecture, title=path.stem[:MAX_TITLE]))
        lecture = self.lecture

        def saved(_: None) -> None:
            self.path, self._saved = path, lecture
            self._become(self.lecture)
            self._window.toast.say(f"Saved {path}")

        self._window.jobs.start(partial(write_lecture, lecture, path), saved)

    def may_discard(self) -> bool:
        if not self.unsaved:
            return True
        question = f"Save the changes to “{self.lecture.title}”?"
        answer = ask(self._window, question, _Button.Save | _Button.Discard | _Button.Cancel)
        if answer != _Button.Save or (path := self._target(choose=False)) is None:
            return answer == _Button.Discard
        try:
            write_lecture(self.lecture, path)
        except InputError as error:
            self._window.toast.show_error(error)
            return False
        return True

    def close(self, keep_unsaved: bool) -> None:
        """Once the jobs have ended."""
        if not (keep_unsaved and self.unsaved):
            self._recovery.keep(None)
        self._recovery.lock.unlock()
