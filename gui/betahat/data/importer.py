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
from simcore.estimators.data.formulas import Formulas
from simcore.experiments.setup import Setup
from simcore.model.datasets import Dataset
from simcore.teaching.staging import Staging

if TYPE_CHECKING:
    from simcore.tables.open_table import OpenTable
    from simcore.tables.sources import Source

DATA_FILES = "*.csv *.tsv *.txt *.dat *.gz *.xlsx *.xlsm *.xls *.ods *.dta *.sav *.zsav *.RData *.rda *.rds"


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
        self._table: OpenTable | None = None  # the last that was opened

    def commands(self) -> list[Entry]:
        return [Command("&Paste data", self.paste, ["Ctrl+V"])]

    def attach(self, tab: Tab) -> None:
        """Serves a new tab, if it takes data."""
        for field in tab.form.findChildren(DataField):
            from betahat.data.modelling import Modelling

            Modelling(tab, self._jobs, self.table_of)
            field.open.clicked.connect(lambda: self.choose())
            field.paste.clicked.connect(lambda: self.paste())
            QTimer.singleShot(0, self, partial(self.reopen, tab))  # by then a scene has brought its own

    def choose(self) -> None:
        self.open(self._dialogs.to_open("Open data", f"Tables ({DATA_FILES});;All files (*)"))

    def open(self, path: Path | None) -> None:
        from simcore.tables.sources import open_source

        if path:
            self._preview(partial(open_source, path), path)

    def paste(self) -> None:
        from simcore.tables.sources import TextSource

        if text := QGuiApplication.clipboard().text():
            self._preview(lambda encoding: TextSource("Pasted data", text))
        else:
            self._toast.say("The clipboard holds no text. Copy some cells in a spreadsheet first.")

    def _preview(self, load: Callable[[str | None], "Source"], path: Path | None = None) -> None:
        from betahat.data.preview import DataPreview

        dialog = DataPreview(self._parent, self._jobs, load, path)
        dialog.chosen.connect(self.show)
        dialog.open()

    def open_table(self) -> "OpenTable | None":
        return self._table

    def table_of(self, data: Dataset) -> "OpenTable | None":
        return self._table if self._table and self._table.gave(data) else None

    def show(self, table: "OpenTable", formulas: Formulas) -> None:
        """The preview has read these columns, so it takes no time."""
        self.about_to_show.emit()
        self._table, player = table, self._tabs.open("data").player
        plain = {"degree": 1, "intercept": True, "term": "", "method": "ols"}
        fresh = {"data": table.read(formulas).data, **formulas._asdict(), **plain}
        player.load(player.setup.changed(fresh), m=0, staging=Staging())

    def reopen(self, tab: Tab) -> None:
        """Reads last time's file again, unless the tab is given other data first."""
        from betahat.data.modelling import fitted
        from simcore.tables.origin import open_again

        origin, before = self._last_origin, tab.player.setup

        def work(origin: Mapping[str, Any]) -> tuple["OpenTable", Setup]:
            table, formulas = open_again(origin)
            return table, fitted(before, table, formulas._asdict())

        def failed(error: BaseException) -> None:
            if not isinstance(error, Cancelled):
                self._toast.say(f"Your data from last time are not loaded. {error}")

        def adopt(found: tuple["OpenTable", Setup]) -> None:
            if tab.player.setup["data"] is before["data"]:
                self._table = found[0]
                tab.player.load(found[1], m=0)

        if origin and not self._reopened and before["data"].example and tab.own_setup is before:
            self._reopened = True
            self._jobs.start(partial(work, origin), adopt, failed, "Reading your data again", "table")

    def origin(self, setups: Iterable[Setup]) -> Mapping[str, Any] | None:
        """What to remember of the data in the last of these that has any."""
        own = [setup for setup in setups if setup.experiment.chapter == "Your data" and not setup["data"].example]
        if not own:
            return None if self._reopened else self._last_origin
        from simcore.tables.origin import origin_of

        table = self.table_of(data := own[-1]["data"])
        return origin_of(table, Formulas(*(own[-1][key] for key in Formulas._fields)), data) if table else None
