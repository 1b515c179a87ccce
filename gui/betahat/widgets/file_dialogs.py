"""Asks for files and folders, starting where the user last was."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from betahat.system.paths import unused_path
from betahat.widgets.controls import ask, choose

_ENDING = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}")  # unlike the end of “Week 3.1”
_AGAIN = "Choose another name"


class FileDialogs:
    def __init__(self, parent: QWidget, folder: Path | None = None) -> None:
        self._parent = parent
        documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        found = (one for one in (folder, documents) if one and os.path.isdir(one))  # noqa: PTH112 (never raises)
        self.folder = next(found, Path.home())

    def to_save(self, title: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
        """`kinds` maps endings to their names. A file typed without one gets that of the chosen kind."""
        filters = {f"{name} (*{ending})": ending for ending, name in kinds.items()}
        start = self.folder / (stem + (next(iter(kinds)) if len(kinds) == 1 else ""))
        while True:
            name, chosen = QFileDialog.getSaveFileName(self._parent, title, str(start), ";;".join(filters))
            if not name:
                return None
            self.folder = (start := Path(name)).parent
            if name.lower().endswith(tuple(map(str.lower, kinds))):
                return start
            if not _ENDING.fullmatch(start.suffix):
                path = Path(name + filters.get(chosen, next(iter(kinds))))
                return path if self.may_replace(path) else None
            said = f"This cannot be saved as {start.suffix}. Its name must end in {' or '.join(kinds)}."
            if choose(self._parent, said, _AGAIN, "Cancel") != _AGAIN:
                return None

    def may_replace(self, path: Path) -> bool:
        """For a name that the dialog itself did not see."""
        yes, no = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
        return not path.exists() or ask(self._parent, f"{path.name} exists. Replace it?", yes | no) == yes

    def to_open(self, title: str, filters: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self._parent, title, str(self.folder), filters)
        if name:
            self.folder = Path(name).parent
        return Path(name) if name else None

    def existing_folder(self, title: str, over: QWidget | None = None) -> Path | None:
        if not (name := QFileDialog.getExistingDirectory(over or self._parent, title, str(self.folder))):
            return None
        self.folder = Path(name)
        return self.folder

    def new_folder(self, title: str, stem: str) -> Path | None:
        """A name not yet taken, inside a folder that the user chooses."""
        inside = self.existing_folder(title)
        return inside and unused_path(inside, stem)
