"""The commands that bring data in, and that carry a fit to the other chapters."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication

from simcore.errors import InputError
from simcore.experiment import Setup
from simcore.staging import Staging
from simcore.stats.datasets import Dataset
from simcore.truth import setups_from

if TYPE_CHECKING:
    from betahat.window import Window
    from simcore.files.tables.sources import Source

DATA_FILES = "*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods"


class DataDesk:
    def __init__(self, window: "Window") -> None:
        self._window = window

    def choose(self) -> None:
        self.open(self._window.dialogs.to_open("Open data", f"Tables ({DATA_FILES});;All files (*)"))

    def open(self, path: Path | None) -> None:
        from simcore.files.tables.sources import open_source

        if path:
            self._preview(partial(open_source, path))

    def paste(self) -> None:
        from simcore.files.tables.sources import TextSource

        if text := QGuiApplication.clipboard().text():
            self._preview(partial(TextSource, "Pasted data", text))
        else:
            self._window.toast.say("The clipboard holds no text. Copy some cells in a spreadsheet first.")

    def _preview(self, load: Callable[[], "Source"]) -> None:
        from betahat.data_preview import DataPreview

        dialog = DataPreview(self._window, self._window.jobs, load)
        dialog.chosen.connect(self.show)
        dialog.open()

    def show(self, data: Dataset) -> None:
        self._window.presenter.stop()
        player = self._window.open_tab("data").player
        fresh = {"data": data, "degree": 1, "intercept": True, "term": ""}
        player.load(player.setup.changed(fresh), m=0, staging=Staging())

    def use_as_truth(self, own_residuals: bool) -> None:
        def adopt(setups: list[Setup]) -> None:
            for setup in setups:
                self._window.set_up(setup)
            self._window.open_tab(setups[0].experiment.name)
            self._window.toast.say("Your fit is now the truth in every tab of Estimates and Inference.")

        fitted = self._window.tab.player.setup
        if "data" in fitted.values:
            self._window.jobs.start(partial(setups_from, fitted, own_residuals), adopt)
        else:
            self._window.toast.show_error(InputError("Fit a line under “Your data” first."))
