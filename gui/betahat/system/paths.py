"""Betahat’s own folder, and names that replace no file."""

import os
from itertools import count
from pathlib import Path

from PySide6.QtCore import QStandardPaths


def home() -> Path:
    """Where the log and the settings live."""
    location = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("BETAHAT_HOME") or Path(location) / "betahat")


def unused_path(folder: Path, stem: str, ending: str = "") -> Path:
    names = (folder / (stem + ending if number == 1 else f"{stem}-{number}{ending}") for number in count(1))
    return next(name for name in names if not name.exists())


def set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}.damaged-{number}{path.suffix}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))
