"""The copy of an unsaved lecture that outlives a crash."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QLockFile

from betahat.running.jobs import Jobs
from betahat.system.paths import home
from simcore.disk.atomic import explained, make_folder
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.files import lectures
from simcore.teaching.lecture import Lecture

_ORIGIN = "unsaved_changes_to"


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock


def with_origin(lecture: Lecture, path: Path | None, digest: str) -> Lecture:
    """The copy names the file that it is a change to."""
    return replace(lecture, unknown={**lecture.unknown, _ORIGIN: [str(path), digest]}) if path else lecture


def without_origin(copy: Lecture) -> tuple[Lecture, Path | None, str]:
    unknown = dict(copy.unknown)
    match unknown.pop(_ORIGIN, None):
        case [str(path), str(digest)]:
            return replace(copy, unknown=unknown), Path(path), digest
    return copy, None, ""


def abandoned() -> Iterator[tuple[Path, QLockFile]]:
    """The copies whose Betahat no longer runs, the newest first, each with its lock taken."""
    with suppress(OSError):
        for path in sorted(home().glob("unsaved-????????.json"), key=lambda p: -p.stat().st_mtime):
            lock = _lock_of(path)
            # Qt respects an empty lock file, or another computer's, for ever. Removing one fails while it is held.
            if lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0)):
                yield path, lock


class CrashCopy:
    """Its lock tells a later Betahat whether this one is still running."""

    def __init__(self, jobs: Jobs, warn: Callable[[str], None]) -> None:
        self._jobs, self._warn = jobs, warn
        self._problem = ""
        self.path = home() / f"unsaved-{secrets.token_hex(4)}.json"
        self._lock = _lock_of(self.path)
        self._wanted: Lecture | None = None
        self._written: Lecture | None = None

    def adopt(self, path: Path, lock: QLockFile, lecture: Lecture) -> None:
        self.path, self._lock = path, lock
        self._wanted = self._written = lecture

    def keep(self, lecture: Lecture | None) -> None:
        """None when nothing is unsaved."""
        self._wanted = lecture
        if lecture and not self._lock.isLocked():
            with suppress(InputError):  # the write will say why
                make_folder(self.path.parent)
                self._lock.tryLock(0)
        self._jobs.start(self._write, self._report, self._failed, lane="crash copy")

    def _write(self) -> str:
        """Whatever is newest when its turn comes. Returns what the user should know."""
        if (lecture := self._wanted) is self._written:
            return self._problem
        with explained("write", self.path):
            if lecture:
                lectures.write_lecture(lecture, self.path, limited=False)
            else:
                self.path.unlink(missing_ok=True)
            self._written = lecture
            return str(lectures.TooLarge()) if lecture and self.path.stat().st_size > lectures.MAX_BYTES else ""

    def _failed(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self._report(f"Unsaved changes would not survive a crash, so save often. {error}")
        elif not isinstance(error, Cancelled):
            self._jobs.failed.emit(error)

    def _report(self, problem: str) -> None:
        if problem and problem != self._problem:
            self._warn(problem)
        self._problem = problem

    def close(self, lecture: Lecture | None) -> None:
        """Once the jobs have stopped."""
        self._wanted = lecture
        with suppress(InputError):
            self._write()
        self._lock.unlock()
