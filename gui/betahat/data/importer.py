"""The commands that bring data in, and that carry a fit to the other chapters."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QGuiApplication

from betahat.tab.tab import Tab
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.model.datasets import Dataset
from simcore.study.experiment import Setup
from simcore.teaching.staging import Staging
from simcore.truth import setups_from

if TYPE_CHECKING:
    from betahat.shell.window import Window
    from simcore.files.tables.sources import Source

DATA_FILES = "*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods"


class DataImporter:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._reopened = False  # for the table of last time

    def choose(self) -> None:
        self.open(self._window.dialogs.to_open("Open data", f"Tables ({DATA_FILES});;All files (*)"))

    def open(self, path: Path | None) -> None:
        from simcore.files.tables.sources import open_source

        if path:
            self._preview(partial(open_source, path), path)

    def paste(self) -> None:
        from simcore.files.tables.sources import TextSource

        if text := QGuiApplication.clipboard().text():
            self._preview(lambda encoding: TextSource("Pasted data", text))
        else:
            self._window.toast.say("The clipboard holds no text. Copy some cells in a spreadsheet first.")

    def _preview(self, load: Callable[[str | None], "Source"], path: Path | None = None) -> None:
        from betahat.data.preview import DataPreview

        dialog = DataPreview(self._window, self._window.jobs, load, path)
        dialog.chosen.connect(self.show)
        dialog.open()

    def show(self, data: Dataset) -> None:
        self._window.presenter.stop()
        player = self._window.open_tab("data").player
        fresh = {"data": data, "degree": 1, "intercept": True, "term": ""}
        player.load(player.setup.changed(fresh), m=0, staging=Staging())

    def reopen(self, tab: Tab) -> None:
        """Reads last time's file again, unless the tab is given other data first."""
        from simcore.files.tables.origin import read_again

        window, origin, before = self._window, self._window.preferences.table, tab.player.setup["data"]

        def failed(error: BaseException) -> None:
            if not isinstance(error, Cancelled):
                window.toast.say(f"Your data from last time are not loaded. {error}")

        def adopt(data: Dataset) -> None:
            try:
                if tab.player.setup["data"] is before:
                    tab.player.load(tab.player.setup.changed({"data": data, "term": ""}), m=0)
            except InputError as error:
                failed(error)

        if origin and not self._reopened and before.example and tab.own_setup is tab.player.setup:
            self._reopened = True
            window.jobs.start(partial(read_again, origin), adopt, failed, "Reading your data again", "table")

    def origin(self, setups: Iterable[Setup]) -> Mapping[str, Any] | None:
        """What to remember of the data in the last of these that has any."""
        tables = [setup["data"] for setup in setups if "data" in setup.values and not setup["data"].example]
        return tables[-1].origin if tables else None if self._reopened else self._window.preferences.table

    def use_as_truth(self, own_residuals: bool) -> None:
        def adopt(setups: list[Setup]) -> None:
            for setup in setups:
                self._window.set_up(setup)
            self._window.open_tab(setups[0].experiment.name)
            self._window.toast.say("Your fit is now the truth in every tab of Estimates and Inference.")

        fitted = self._window.tab.player.setup
        if "data" in fitted.values:
            self._window.jobs.start(
                partial(setups_from, fitted, own_residuals), adopt, title="Fitting your data", lane="table"
            )
        else:
            self._window.toast.show_error(InputError("Fit a line under “Your data” first."))
