"""The open lecture: its edits and their undo, and its file.

Opening and saving are over before the next command starts, so no save can land on another lecture.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from betahat.lecture.crash_copy import CrashCopy, abandoned, with_origin, without_origin
from betahat.lecture.welcome import course_commands
from betahat.running.history import History
from betahat.running.jobs import Jobs
from betahat.running.progress import wait_for
from betahat.system.keys import with_own_keys
from betahat.system.paths import set_aside, unused_path
from betahat.widgets.commands import Command, Entry, Submenu, literal
from betahat.widgets.controls import ask, choose
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from betahat_resources import FOLDER
from simcore.disk.atomic import explained
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.files.lectures import ChangedOnDisk, digest_of, read_with_digest, write_lecture
from simcore.teaching.lecture import MAX_TITLE, Lecture

KINDS = {".json": "Betahat lecture"}
KEEP_BOTH, REPLACE, CANCEL = "Keep both", "Replace theirs", "Cancel"
_MOST_RECENT = 8
_Button = QMessageBox.StandardButton


class LectureDocument(QObject):
    changed = Signal()
    opened = Signal(bool)  # whether to show its first question at once
    commit_requested = Signal()  # an edit that is still being typed must come in now

    def __init__(self, parent: QWidget, jobs: Jobs, toast: Toast, dialogs: FileDialogs, recent: Sequence[Path]) -> None:
        super().__init__(parent)
        self._parent = parent
        self._toast = toast
        self._dialogs = dialogs
        self.lecture = self._saved = Lecture()
        self.path: Path | None = None
        self.source: Path | None = None  # the same, but also if it is one that comes with Betahat
        self.recent = list(recent)
        self._digest = ""  # of the file as this window last read or wrote it
        self.history: History[Lecture] = History()
        self._copy = CrashCopy(jobs, partial(toast.say, stay=True))

    def commands(self) -> list[Entry]:
        return [
            Command("&New lecture", self.new, ["Ctrl+N"]),
            Command("&Open lecture…", lambda: self.open(self._dialogs.to_open("Open lecture", "Lectures (*.json)"))),
            Submenu("Open &recent", self._recent_commands),
            Command("&Save lecture", self.save, ["Ctrl+S"]),
            Command("Save lecture as…", partial(self.save, choose=True), ["Ctrl+Shift+S"]),
        ]

    def _recent_commands(self) -> list[Entry]:
        return [Command(literal(f"{path.name}  –  {path.parent}"), partial(self.open, path)) for path in self.recent]

    def _came_from(self, path: Path | None) -> None:
        self.source = path and path.absolute()
        if self.source and self.path:
            self.recent = list(dict.fromkeys([self.source, *self.recent]))[:_MOST_RECENT]

    def shipped_commands(self) -> list[Entry]:
        return list(course_commands(self.open))

    @property
    def unsaved(self) -> bool:
        return self.lecture != self._saved

    def edit(self, lecture: Lecture) -> None:
        if lecture != self.lecture:
            self.history.record(self.lecture)
            self._set_lecture(lecture)

    def undo(self, redo: bool = False) -> None:
        if lecture := self.history.step(self.lecture, forward=redo):
            self._set_lecture(lecture)

    def _to_recover(self) -> Lecture | None:
        return with_origin(self.lecture, self.path, self._digest) if self.unsaved else None

    def _set_lecture(self, lecture: Lecture) -> None:
        self.lecture = lecture
        self._copy.keep(self._to_recover())
        self.changed.emit()

    def _start(self, lecture: Lecture, path: Path | None, digest: str, at_once: bool = True) -> None:
        # A shipped lecture is saved under a new name, since an upgrade would replace it.
        self.path = None if path is None or path.resolve().is_relative_to(FOLDER.resolve()) else path
        self._saved, self._digest = lecture, digest
        self.history = History()
        self._came_from(path)
        self._set_lecture(lecture)
        self.opened.emit(at_once)

    def _show_error(self, error: BaseException) -> None:
        if not isinstance(error, Cancelled):
            self._toast.show_error(error)

    def new(self) -> None:
        if self.may_discard():
            self._start(Lecture(), None, "")

    def open(self, path: Path | None, at_once: bool = True) -> None:
        if path is None:
            return
        read = partial(wait_for, self._parent, f"Opening {path.name}", partial(read_with_digest, path))
        try:
            lecture, digest = read()  # first, so that a damaged file costs no question
            if self.may_discard():
                with explained("read", path):
                    if digest_of(path) != digest:  # the answer may have been to save into this very file
                        lecture, digest = read()
                self._start(lecture, path, digest, at_once)
        except (InputError, Cancelled) as error:
            self._show_error(error)

    def recover(self) -> None:
        """At the start, before anything else is open."""
        if not (found := list(abandoned())):
            return
        (path, lock), *others = found
        for _, other in others:
            other.unlock()
        try:
            lecture, _ = wait_for(self._parent, "Recovering a lecture", partial(read_with_digest, path, limited=False))
        except Cancelled:  # it is offered again at the next start
            lock.unlock()
        except InputError as error:
            with suppress(OSError):
                self._toast.say(f"{error} It is kept in {set_aside(path)}.", stay=True)
            lock.unlock()
        else:
            self._copy.adopt(path, lock, lecture)
            lecture, self.path, self._digest = without_origin(lecture)
            self._set_lecture(lecture)
            self._came_from(self.path)
            self.opened.emit(True)
            what = f"unsaved changes to {self.path.name}" if self.path else "a lecture that was not saved"
            more = " Another unsaved lecture is kept, and opens when you next start Betahat." if others else ""
            self._toast.say(f"Betahat has recovered {what}. Save with {with_own_keys('Ctrl+S')}.{more}", stay=True)

    def save(self, choose: bool = False) -> bool:
        """Returns whether it is saved."""
        self.commit_requested.emit()
        title = "Save lecture, with your data in it" if self.lecture.about_data() else "Save lecture"
        path = self.path if self.path and not choose else self._dialogs.to_save(title, "lecture", KINDS)
        if path is None:
            return False
        if self.lecture.title == Lecture.title:
            self.edit(replace(self.lecture, title=path.stem[:MAX_TITLE]))
        own = self.path is not None and path.resolve() == self.path.resolve()
        try:
            return self._write(path, self._digest if own else None)  # the dialog has asked about any other file
        except (InputError, Cancelled) as error:
            self._show_error(error)
            return False

    def _write(self, path: Path, replacing: str | None) -> bool:
        lecture = self.lecture
        try:
            digest = wait_for(self._parent, f"Saving {path.name}", partial(write_lecture, lecture, path, replacing))
        except ChangedOnDisk as error:
            beside = unused_path(path.parent, path.stem, path.suffix)
            answer = choose(
                self._parent, f"{error} To keep both, this one is saved as {beside.name}.", KEEP_BOTH, REPLACE, CANCEL
            )
            return answer != CANCEL and (self._write(beside, "") if answer == KEEP_BOTH else self._write(path, None))
        self.path = path
        self._came_from(path)
        self._saved, self._digest = lecture, digest
        self._set_lecture(self.lecture)
        self._toast.saved(str(path), lecture.about_data())
        return True

    def may_discard(self) -> bool:
        self.commit_requested.emit()
        if not self.unsaved:
            return True
        question = f"Save the changes to “{self.lecture.title}”? {self.lecture.about_data()}".strip()
        answer = ask(self._parent, question, _Button.Save | _Button.Discard | _Button.Cancel)
        return self.save() if answer == _Button.Save else answer == _Button.Discard

    def close(self, keep_unsaved: bool) -> None:
        """Once the jobs have stopped."""
        self.commit_requested.emit()
        self._copy.close(self._to_recover() if keep_unsaved else None)
