"""Brings data in: from a file, from the clipboard, or from last time’s file."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from betahat.running.jobs import Jobs
from betahat.tab.fields import DataField
from betahat.tab.tab import Tab
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.model.datasets import Dataset
from simcore.study.experiment import Setup
from simcore.teaching.staging import Staging

if TYPE_CHECKING:
    from simcore.files.tables.sources import Source

DATA_FILES = "*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods"


class DataImporter(QObject):
    about_to_show = Signal()  # new data, in their tab

    def __init__(
        self,
        parent: QWidget,
        tabs: Tabs,
        jobs: Jobs,
        toast: Toast,
        dialogs: FileDialogs,
        last_origin: Mapping[str, Any] | None,
    ) -> None:
        """`last_origin` says where the data of last time came from."""
        super().__init__(parent)
        self._parent = parent
        self._tabs = tabs
        self._jobs = jobs
        self._toast = toast
        self._dialogs = dialogs
        self._last_origin = last_origin
        self._reopened = False

    def commands(self) -> list[Entry]:
        return [Command("&Paste data", self.paste, ["Ctrl+V"])]

    def attach(self, tab: Tab) -> None:
        """Serves a new tab, if it takes data."""
        for field in tab.form.findChildren(DataField):
            field.open.clicked.connect(lambda: self.choose())
            field.paste.clicked.connect(lambda: self.paste())
            QTimer.singleShot(0, self, partial(self.reopen, tab))  # by then a scene has brought its own

    def choose(self) -> None:
        self.open(self._dialogs.to_open("Open data", f"Tables ({DATA_FILES});;All files (*)"))

    def open(self, path: Path | None) -> None:
        from simcore.files.tables.sources import open_source

        if path:
            self._preview(partial(open_source, path), path)

    def paste(self) -> None:
        from simcore.files.tables.sources import TextSource

        if text := QGuiApplication.clipboard().text():
            self._preview(lambda encoding: TextSource("Pasted data", text))
        else:
            self._toast.say("The clipboard holds no text. Copy some cells in a spreadsheet first.")

    def _preview(self, load: Callable[[str | None], "Source"], path: Path | None = None) -> None:
        from betahat.data.preview import DataPreview

        dialog = DataPreview(self._parent, self._jobs, load, path)
        dialog.chosen.connect(self.show)
        dialog.open()

    def show(self, data: Dataset) -> None:
        self.about_to_show.emit()
        player = self._tabs.open("data").player
        fresh = {"data": data, "degree": 1, "intercept": True, "term": ""}
        player.load(player.setup.changed(fresh), m=0, staging=Staging())

    def reopen(self, tab: Tab) -> None:
        """Reads last time's file again, unless the tab is given other data first."""
        from simcore.files.tables.origin import read_again

        origin, before = self._last_origin, tab.player.setup["data"]

        def failed(error: BaseException) -> None:
            if not isinstance(error, Cancelled):
                self._toast.say(f"Your data from last time are not loaded. {error}")

        def adopt(data: Dataset) -> None:
            try:
                if tab.player.setup["data"] is before:
                    tab.player.load(tab.player.setup.changed({"data": data, "term": ""}), m=0)
            except InputError as error:
                failed(error)

        if origin and not self._reopened and before.example and tab.own_setup is tab.player.setup:
            self._reopened = True
            self._jobs.start(partial(read_again, origin), adopt, failed, "Reading your data again", "table")

    def origin(self, setups: Iterable[Setup]) -> Mapping[str, Any] | None:
        """What to remember of the data in the last of these that has any."""
        tables = [setup["data"] for setup in setups if "data" in setup.values and not setup["data"].example]
        if tables:
            return tables[-1].origin
        return None if self._reopened else self._last_origin
