"""Every text that was typed in the Lab is kept in Betahat’s own folder, so that none is lost unsaved."""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from betahat.running.jobs import Jobs
from betahat.system.paths import home
from simcore.disk.atomic import make_folder, write_text
from simcore.editing.rewriting import without_data
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.files.models import ENDING, read_model
from simcore.model.statements import OWN_DATA

MOST_KEPT = 300
_DRAFTS = f"draft-*{ENDING}"


class Drafts:
    """A draft is one text through all its edits. Each has a file that no other window writes."""

    def __init__(self, jobs: Jobs, warn: Callable[[str], None]) -> None:
        self._jobs, self._warn = jobs, warn
        self._folder = home() / "lab"
        self._last_open = self._folder / f"last-open{ENDING}"
        self._last_run = self._folder / f"last-run{ENDING}"
        self._waiting: dict[Path, str] = {}
        self._written: dict[Path, str] = {}
        self._warned = False
        self._writing = threading.Lock()

    def new(self) -> Path:
        return self._folder / f"draft-{secrets.token_hex(6)}{ENDING}"

    def last_open(self) -> str | None:
        with suppress(InputError):
            return read_model(self._last_open)
        return None

    def last_run(self) -> str | None:
        """Which differs from the one that was open if that has a mistake."""
        with suppress(InputError):
            return read_model(self._last_run)
        return None

    def ran(self, text: str) -> None:
        if OWN_DATA not in text:
            self._write_soon({self._last_run: text})

    def _paths(self) -> list[Path]:
        """The newest first."""
        with suppress(OSError):
            return sorted(self._folder.glob(_DRAFTS), key=lambda path: -path.stat().st_mtime_ns)
        return []

    def earlier(self) -> dict[str, float]:
        """Each text, with the time of its last change."""
        found: dict[str, float] = {}
        for path in self._paths():
            with suppress(InputError, OSError):
                found.setdefault(read_model(path), path.stat().st_mtime)
        return {text: time for text, time in found.items() if text.strip()}

    def keep(self, text: str, draft: Path | None, is_open: bool) -> None:
        """`is_open` makes it the first text of next time. No draft keeps data."""
        text, is_open = without_data(text), is_open and OWN_DATA not in text
        paths = [draft, self._last_open if is_open else None]
        self._write_soon(dict.fromkeys(filter(None, paths), text))

    def _write_soon(self, texts: dict[Path, str]) -> None:
        self._waiting = self._waiting | texts
        self._jobs.start(self.write, lambda _: None, self._failed, lane="drafts")

    def write(self) -> None:
        """Whatever is newest when its turn comes. Raises InputError."""
        with self._writing:
            for path, text in self._waiting.items():
                if self._written.get(path) != text:
                    if path not in self._written:
                        make_folder(self._folder)
                        self._forget_oldest()
                    write_text(path, text)
                    self._written[path] = text

    def unwritten(self) -> list[str]:
        """The typed texts that are on no disk, the newest first."""
        lacking = [
            text for path, text in self._waiting.items() if path.match(_DRAFTS) and self._written.get(path) != text
        ]
        return [text for text in lacking[::-1] if text.strip()]

    def _forget_oldest(self) -> None:
        for path in self._paths()[MOST_KEPT:]:
            with suppress(OSError):
                path.unlink()

    def _failed(self, error: BaseException) -> None:
        if not (self._warned or isinstance(error, Cancelled)):
            self._warned = True
            self._warn(f"The text of the Lab would not survive a crash, so save it. {error}")

    def close(self) -> None:
        """Once the jobs have stopped."""
        with suppress(InputError):
            self.write()
