"""Saves and copies. Each export takes the outcome on screen at once, so a file matches it even in mid-run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from betahat.export.figure_dialog import FigureDialog, png_of
from betahat.running.jobs import Jobs
from betahat.tab.tabs import Tabs
from betahat.widgets.controls import ask, choose
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.engine.cancellation import Cancelled
from simcore.experiments.setup import about_data
from simcore.export import runs as export
from simcore.export.table_text import TABLE_FORMATS
from simcore.figure.destinations import FigureChoice
from simcore.teaching.outcome import Outcome

_FIGURES = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document"}
_Button = QMessageBox.StandardButton
FINISH, QUIT_NOW, STAY = "Finish, then quit", "Quit now", "Do not quit"
Write = Callable[[Path], str | None]  # may return something that the user should know


def _about_data(outcome: Outcome) -> str:
    return about_data([outcome.setup, *(pin.setup for pin in outcome.staging.pins)])


class Exporter:
    def __init__(self, window: QWidget, tabs: Tabs, jobs: Jobs, toast: Toast, dialogs: FileDialogs) -> None:
        """`window` is closed after the last file, if the user chose to quit then."""
        self._window = window
        self._tabs = tabs
        self._jobs = jobs
        self._toast = toast
        self._dialogs = dialogs
        self._writing: list[Path] = []
        self._then_close = False
        self._choice = FigureChoice()

    def write(self, path: Path | None, write: Write, also: str = "", note: str = "", lane: str = "figures") -> None:
        """Figures share a lane, since matplotlib draws one at a time."""

        def ended(outcome: BaseException | str | None) -> None:
            assert path is not None
            self._writing.remove(path)
            if isinstance(outcome, Cancelled):
                self._toast.say(f"Cancelled. {path.name} was not written.")
            elif isinstance(outcome, BaseException):
                self._toast.show_error(outcome)
            else:
                self._toast.saved(f"{path}{also}", note, outcome)
            # It stays open to say what went wrong, and for a question that has come up since.
            self._then_close &= (not outcome or isinstance(outcome, Cancelled)) and not QApplication.activeModalWidget()
            if self._then_close and not self._writing:
                self._then_close = False
                self._window.close()

        if path:
            self._writing.append(path)
            self._jobs.start(partial(write, path), ended, ended, f"Writing {path.name}", lane)

    def may_hand_out(self, about_data: str) -> bool:
        """Asks before real rows go into a file for students. `about_data` says which, if there are any."""
        question = f"This is for students. {about_data} May they have these rows?"
        return not about_data or ask(self._window, question, _Button.Yes | _Button.No) == _Button.Yes

    def delays_closing(self) -> bool:
        """If a file is being written, the user chooses between it and quitting at once."""
        self._then_close = False
        if not self._writing:
            return False
        answer = choose(self._window, f"{self._writing[0].name} is still being written.", FINISH, QUIT_NOW, STAY)
        self._then_close = answer == FINISH and bool(self._writing)  # it may have ended meanwhile
        if self._then_close:
            self._toast.say("Betahat closes as soon as the file is written.", stay=True)
        return self._then_close or answer == STAY

    def _save(self, title: str, part: str, kinds: dict[str, str], write: Callable[[Outcome, Path], str | None]) -> None:
        if outcome := self._tabs.current.as_seen():
            stem = f"{outcome.setup.experiment.name}-{part}"
            note = _about_data(outcome) if part == "series" else ""
            self.write(self._dialogs.to_save(title, stem, kinds), partial(write, outcome), note=note, lane=part)

    def figure(self, panel: str | None = None) -> None:
        def save(outcome: Outcome) -> None:
            self._choice = dialog.choice
            stem = "-".join(filter(None, [outcome.setup.experiment.name, panel])).replace(".", "-")
            path = self._dialogs.to_save("Save figure", stem, _FIGURES)
            self.write(path, partial(export.write_figure, outcome, panel=panel, choice=self._choice))

        if outcome := self._tabs.current.as_seen():
            dialog = FigureDialog(self._window, self._jobs, outcome, panel, self._choice)
            dialog.accepted.connect(partial(save, outcome))
            dialog.open()

    def draws(self) -> None:
        self._save("Save draws", "draws", {".csv": "CSV"}, export.write_draws)

    def series(self) -> None:
        self._save("Save plotted series", "series", {".csv": "CSV"}, export.write_series)

    def tables(self) -> None:
        kinds = {ending: name for ending, (name, _) in TABLE_FORMATS.items()}
        self._save("Save tables", "tables", kinds, export.write_tables)

    def copy_tables(self, ending: str, only: int | None = None) -> None:
        name, render = TABLE_FORMATS[ending]
        if outcome := (tab := self._tabs.current).player.outcome:
            tables = outcome.report.tables if only is None else tab.stage.tables.tables[only : only + 1]
            QGuiApplication.clipboard().setText(render(tables))
            self._toast.say(f"Copied as {name}.")

    def everything(self) -> None:
        if outcome := self._tabs.current.as_seen():
            stem = f"betahat-{outcome.setup.experiment.name}"
            folder = self._dialogs.new_folder("Export all into a new folder inside…", stem)
            self.write(folder, partial(export.write_all, outcome), note=_about_data(outcome), lane="all")

    def copy(self, panel: str | None = None) -> None:
        def paste(drawn: tuple[bytes, str]) -> None:
            png, missing = drawn
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self._toast.say(f"Copied the figure. {missing}".strip(), stay=bool(missing))

        if outcome := self._tabs.current.as_seen():
            self._jobs.start(partial(png_of, outcome, panel), paste, title="Copying the figure", lane="figures")
