"""Asks where a figure is going, and shows it as it will be."""

import io
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QSizePolicy, QWidget

from betahat.running.job import Job
from betahat.running.jobs import Jobs
from betahat.widgets.controls import button, column, combo, label, row, tick_box
from simcore.figure.destinations import DESTINATIONS, FigureChoice
from simcore.teaching.outcome import Outcome


def png_of(outcome: Outcome, panel: str | None, choice: FigureChoice | None = None) -> tuple[bytes, str]:
    """Also a message, if a character could not be printed."""
    from simcore.figure.printing.sheet import save

    missing = save(outcome.figure(panel, choice), buffer := io.BytesIO(), "png")
    return buffer.getvalue(), missing


class FigureDialog(QDialog):
    def __init__(self, parent: QWidget, jobs: Jobs, outcome: Outcome, panel: str | None, choice: FigureChoice) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save figure")
        self._jobs, self._job, self._draw = jobs, Job(), partial(png_of, outcome, panel)
        self.picture = QPixmap()
        self.destination = combo("For", DESTINATIONS.items())
        self.destination.setMinimumContentsLength(18)
        self.destination.setCurrentIndex(list(DESTINATIONS).index(choice.destination))
        self.destination.currentIndexChanged.connect(lambda: self._redraw())
        self.ticks = [tick_box(text) for text in ("Title", "Numbers", "Caption")]
        for tick, wanted in zip(self.ticks, choice[1:], strict=True):
            tick.setChecked(bool(wanted))
            tick.toggled.connect(lambda: self._redraw())
        self.preview = label()
        self.preview.setAccessibleName("Preview")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.size_note, save = label(), button("Save…", self.accept)
        save.setDefault(True)
        top = row(label("For"), self.destination, *self.ticks, None, gap=12)
        foot = row(self.size_note, None, button("Cancel", self.reject), save)
        self.setLayout(column(top, self.preview, foot, grow=self.preview, margin=10))
        self.resize(parent.size() * 0.8)
        self.finished.connect(lambda: self._job.cancel())
        self.finished.connect(self.deleteLater)
        self._redraw()

    @property
    def choice(self) -> FigureChoice:
        return FigureChoice(self.destination.currentData(), *(tick.isChecked() for tick in self.ticks))

    def _redraw(self) -> None:
        self._job.cancel()
        self.size_note.setText("Drawing…")
        job = self._job = self._jobs.start(
            partial(self._draw, self.choice),
            lambda drawn: None if job.cancelled else self._show(*drawn),
            lane="figures",
        )

    def _show(self, png: bytes, missing: str) -> None:
        self.picture.loadFromData(png)
        width, height = self.picture.width(), self.picture.height()
        inches = f"{width / 300:.1f} × {height / 300:.1f} inches, with 9 pt type"
        self.size_note.setText(f"{width} × {height} pixels" if self.choice.destination == "slide" else inches)
        self.resizeEvent(None)

    def resizeEvent(self, event: object) -> None:
        if not self.picture.isNull():
            ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
            shown = self.picture.scaled(self.preview.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
            shown.setDevicePixelRatio(ratio)
            self.preview.setPixmap(shown)
