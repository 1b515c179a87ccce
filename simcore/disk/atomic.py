"""A file is written whole or not at all, and every failure names its cause."""

import os
import secrets
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from simcore.engine.cancellation import raise_if_cancelled
from simcore.errors import InputError

_REPLACING = threading.Lock()
_IN_USE = 32  # Windows’ code for a sharing violation


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    """Turns a failure of the file system into a message that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {action} {path}: {error.strerror or error}.") from error


def _draft_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(6)}.part"


def _rename(source: Path, target: Path) -> None:
    """On Windows a virus scanner or a sync client holds a new file for a moment, so it tries for a second."""
    deadline = time.monotonic() + 1
    while time.monotonic() < deadline:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(0.05)
    source.replace(target)


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        return
    if not path.stat().st_mode & 0o222:
        raise InputError(f"Cannot replace {path}: it is read-only. Choose another name.")
    if sys.platform == "win32":
        try:
            _rename(path, path)  # which changes nothing, but fails while a program holds it
        except PermissionError as error:
            if error.winerror != _IN_USE:
                raise
            raise InputError(
                f"Cannot replace {path}: it is open in another program, such as Excel. Close it there, or choose "
                "another name."
            ) from error


@contextmanager
def writing(path: Path, binary: bool = False, check: Callable[[], None] = lambda: None) -> Iterator[IO[Any]]:
    """`check` comes at the last moment, and may raise to leave the old file."""
    with explained("write", path):
        target = path.resolve()  # through a link, to the file it names
        draft = _draft_in(target.parent)
        _check_replaceable(target)
        try:
            with draft.open("xb") if binary else draft.open("x", encoding="utf-8", newline="") as file:
                if target.is_file():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            raise_if_cancelled()
            with _REPLACING:
                check()
                _check_replaceable(target)
                _rename(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def writing_together(folder: Path) -> Iterator[Path]:
    """Gives a folder for drafts, whose files move into `folder` once all are whole."""
    with explained("write in", folder):
        (drafts := _draft_in(folder)).mkdir()
        try:
            yield drafts
            targets = {draft: folder / draft.relative_to(drafts) for draft in sorted(drafts.rglob("*"))}
            for target in targets.values():  # or the folder would be left half old and half new
                _check_replaceable(target)
            for draft, target in targets.items():
                target.mkdir(exist_ok=True) if draft.is_dir() else _rename(draft, target)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def read_bytes(path: Path, limit: int | None) -> bytes:
    with explained("read", path), path.open("rb") as file:
        if limit is None:
            return file.read()
        if path.stat().st_size > limit or len(content := file.read(limit + 1)) > limit:
            raise InputError(f"{path.name} is larger than the limit of {limit // 10**6:,} MB.")
        return content


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def make_folder(path: Path) -> None:
    """Also tries it out, so that a long run does not end at a folder that refuses its results."""
    with explained("make the folder", path):
        path.mkdir(parents=True, exist_ok=True)
    with explained("write in", path):
        (trial := _draft_in(path)).touch()
        trial.unlink()
