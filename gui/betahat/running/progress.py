"""Shows how far long jobs have come, each with a button that cancels it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QFrame, QProgressBar, QWidget

from betahat.running.job import Job
from betahat.widgets.controls import button, column, label, row, with_plot_background

T = TypeVar("T")
_SHOWN_AFTER = 0.7  # seconds
_UNSEEN_WAIT = 0.25  # seconds


class JobRow(QWidget):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job, self.bar = job, QProgressBar(textVisible=False)
        self.bar.setAccessibleName(job.title)
        self.bar.setFixedWidth(140)
        self.cancel = button("Cancel", job.cancel, f"Cancel: {job.title}")
        self.setLayout(row(text := label(job.title[:70]), self.bar, self.cancel, grow=text, gap=10))

    def follow(self) -> None:
        self.bar.setMaximum(100 if self.job.share else 0)  # with no maximum it only shows that work goes on
        self.bar.setValue(round(100 * self.job.share))


class JobList(QFrame):
    """Floats over the run’s own progress bar, so that no plot moves and no number is covered."""

    def __init__(self, parent: QWidget, unfinished: Callable[[], Sequence[Job]]) -> None:
        super().__init__(parent)
        self._unfinished = unfinished
        self.rows: dict[Job, JobRow] = {}
        self._column = column(margin=3)
        self.setLayout(self._column)
        self.setFrameShape(QFrame.Shape.Box)
        self.setLineWidth(2)
        with_plot_background(self).hide()
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._follow)
        self._timer.start()

    def _follow(self) -> None:
        due = monotonic() - _SHOWN_AFTER
        jobs = [job for job in self._unfinished() if job.title and job.started < due and not job.cancelled]
        if not (jobs or self.rows):
            return
        for job in self.rows.keys() - set(jobs):
            self.rows[job].hide()
            self.rows.pop(job).deleteLater()
        for job in jobs:
            if job not in self.rows:
                self.rows[job] = JobRow(job)
                self._column.addWidget(self.rows[job])
                self.rows[job].show()
            self.rows[job].follow()
        window = self.parentWidget()
        assert window is not None
        self.adjustSize()
        self.move(min(round(0.44 * window.width()), window.width() - self.width()), window.height() - self.height())
        self.setVisible(bool(jobs))
        self.raise_()


def wait_for(parent: QWidget, title: str, work: Callable[[], T]) -> T:
    """On a thread of its own, while the user can do nothing else but cancel it. Raises Cancelled, or its error."""
    job = Job(title)
    with ThreadPoolExecutor(1, thread_name_prefix="betahat-files") as thread:
        future = thread.submit(job.run, work)
        if not wait([future], _UNSEEN_WAIT).done:
            dialog, shown = QDialog(parent), JobRow(job)
            dialog.setWindowTitle("Betahat")
            dialog.setLayout(column(shown, margin=14))
            timer = QTimer(dialog, interval=50)
            timer.timeout.connect(lambda: dialog.accept() if future.done() else shown.follow())
            timer.start()
            dialog.exec()
            job.cancel()  # in case the dialog was closed
            timer.stop()
            dialog.deleteLater()
            parent.activateWindow()  # or a clicker’s keys may go nowhere
        return future.result()
