"""The export commands. Each takes the outcome on screen at once, so a file matches it even in mid-run."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication, QImage

from simcore.files import export
from simcore.files.table_text import TABLE_FORMATS
from simcore.lecture import Lecture
from simcore.outcome import Outcome

if TYPE_CHECKING:
    from betahat.window import Window

_FIGURES = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document"}


def _png(outcome: Outcome, panel: str | None) -> bytes:
    from simcore.files.figures import save

    save(outcome.figure(panel), buffer := io.BytesIO(), "png")
    return buffer.getvalue()


def _handouts(lecture: Lecture, path: Path) -> list[Path]:
    from simcore.files.handout import write_handouts

    return write_handouts(lecture, path)


class Exporter:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self._writing, self._then_close = 0, False

    def write(self, path: Path | None, write: Callable[[Path], object], also: str = "") -> None:
        def ended(error: BaseException | None) -> None:
            self._writing -= 1
            self._then_close = self._then_close and not error
            self._window.toast.show_error(error) if error else self._window.toast.say(f"Saved {path}{also}")
            if self._then_close and not self._writing:
                self._then_close = False
                self._window.close()

        if path:
            self._writing += 1
            self._window.toast.say(f"Writing {path}…", stay=True)
            self._window.jobs.start(partial(write, path), lambda _: ended(None), ended)

    def delays_closing(self) -> bool:
        """If a file is being written, the window closes after that, or stays open to say why it failed."""
        self._then_close = bool(self._writing)
        if self._writing:
            self._window.toast.say("Betahat closes as soon as the file is written.", stay=True)
        return self._then_close

    def _save(
        self, title: str, part: str | None, kinds: dict[str, str], write: Callable[[Outcome, Path], None]
    ) -> None:
        if outcome := self._window.tab.as_seen():
            stem = "-".join(filter(None, [outcome.setup.experiment.name, part])).replace(".", "-")
            self.write(self._window.dialogs.to_save(title, stem, kinds), partial(write, outcome))

    def figure(self, panel: str | None = None) -> None:
        self._save("Save figure", panel, _FIGURES, partial(export.write_figure, panel=panel))

    def draws(self) -> None:
        self._save("Save draws", "draws", {".csv": "CSV"}, export.write_draws)

    def series(self) -> None:
        self._save("Save plotted series", "series", {".csv": "CSV"}, export.write_series)

    def tables(self) -> None:
        kinds = {ending: name for ending, (name, _) in TABLE_FORMATS.items()}
        self._save("Save tables", "tables", kinds, export.write_tables)

    def copy_tables(self, ending: str, only: int | None = None) -> None:
        name, render = TABLE_FORMATS[ending]
        tables = self._window.tab.stage.tables.tables
        QGuiApplication.clipboard().setText(render(tables if only is None else tables[only : only + 1]))
        self._window.toast.say(f"Copied as {name}.")

    def everything(self) -> None:
        if outcome := self._window.tab.as_seen():
            stem = f"betahat-{outcome.setup.experiment.name}"
            folder = self._window.dialogs.new_folder("Export all into a new folder inside…", stem)
            self.write(folder, partial(export.write_all, outcome))

    def handout(self) -> None:
        lecture, window = self._window.desk.lecture, self._window
        if not lecture.scenes:
            window.toast.say("A handout is made of a lecture’s scenes. Open a lecture, or add a scene first.")
            return
        path = window.dialogs.to_save("Save handout", "handout", {".pdf": "PDF document"})
        if path and window.dialogs.may_replace(export.teacher_path(path)):
            self.write(path, partial(_handouts, lecture), also=f" and {export.teacher_path(path).name}")

    def copy(self, panel: str | None = None) -> None:
        def paste(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self._window.toast.say("Copied the figure.")

        if outcome := self._window.tab.as_seen():
            self._window.jobs.start(partial(_png, outcome, panel), paste)
