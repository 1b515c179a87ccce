"""The commands that span two features."""

from functools import partial
from pathlib import Path

from betahat.data.importer import DATA_FILES, DataImporter
from betahat.lab.lab import Lab
from betahat.lecture.document import LectureDocument
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry
from betahat.widgets.file_dialogs import FileDialogs
from simcore.files.models import ENDING, is_model_file


class ShellCommands:
    def __init__(
        self, tabs: Tabs, dialogs: FileDialogs, document: LectureDocument, importer: DataImporter, lab: Lab
    ) -> None:
        self._tabs = tabs
        self._dialogs = dialogs
        self._document = document
        self._importer = importer
        self._lab = lab

    def open_commands(self) -> list[Entry]:
        kinds = f"Lectures, models and tables (*.json *{ENDING} {DATA_FILES});;All files (*)"
        return [Command("&Open…", lambda: self.open_file(self._dialogs.to_open("Open", kinds)), ["Ctrl+O"])]

    def undo_commands(self) -> list[Entry]:
        return [
            Command("&Undo", self.undo, ["Ctrl+Z"]),
            Command("&Redo", partial(self.undo, redo=True), ["Ctrl+Shift+Z", "Ctrl+Y"]),
        ]

    def tab_commands(self) -> list[Entry]:
        return [
            Command("&Next tab", partial(self._tabs.open_neighbour, 1), ["Ctrl+Tab"]),
            Command("&Previous tab", partial(self._tabs.open_neighbour, -1), ["Ctrl+Shift+Tab", "Ctrl+Shift+Backtab"]),
        ]

    def open_file(self, path: Path | None) -> None:
        if path and path.suffix.lower() == ".json":
            self._document.open(path)
        elif path and is_model_file(path):
            self._lab.open_file(path)
        else:
            self._importer.open(path)

    def undo(self, redo: bool = False) -> None:
        """Whichever was changed last: the lecture or the settings."""
        player = self._tabs.current.player
        if self._document.history.recency(redo) > player.history.recency(redo):
            self._document.undo(redo)
        else:
            player.undo(redo)
