"""Varies one or two settings of an experiment, and plots any result against them as it comes in."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QProgressBar, QWidget

from betahat.canvas.grid import Canvas
from betahat.running.jobs import Jobs
from betahat.system.paths import unused_path
from betahat.widgets.controls import button, choose, column, combo, label, row, tick_box, with_plot_background
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from betahat.widgets.style import Style
from simcore.errors import InputError
from simcore.experiments.setup import Setup, about_data
from simcore.files.sweeps import DEFINITION, SweepFolder, find_sweep, read_sweep
from simcore.sweeps.grid import Point, Sweep, can_vary, suggestion
from simcore.sweeps.plot import sweep_caption, sweep_panels
from simcore.sweeps.running import locally

T = TypeVar("T")
KEEP, DISCARD, STAY = "Keep in a folder…", "Discard it", "Stay"
_WORTH_A_QUESTION = 10.0  # seconds of work


class SweepDialog(QDialog):
    _found = Signal(object)  # from the job: a sweep, and some of its points

    def __init__(
        self,
        parent: QWidget,
        toast: Toast,
        dialogs: FileDialogs,
        style: Style,
        setup: Setup,
        last_varied: dict[str, dict[str, str]],
        with_theory: bool,
    ) -> None:
        """`last_varied` outlives the dialog, which notes in it what each experiment’s sweep varied."""
        super().__init__(parent)
        self._toast = toast
        self._dialogs = dialogs
        self._style = style
        self._setup = setup
        self._last_varied = last_varied
        self.jobs, self._stop = Jobs(self), threading.Event()
        self.sweep: Sweep | None = None
        self.points: dict[int, Point] = {}
        self.folder: Path | None = None
        self._seconds = 0.0  # that its points took
        self.varied = [(combo(f"{which} setting", []), QLineEdit()) for which in ("First", "Second")]
        self.result_box = combo("Result to plot", [])
        self.theory = tick_box("Theory")
        self.theory.setChecked(with_theory)
        self.m = QLineEdit()
        self.m.setAccessibleName("Replications for each combination")
        self.m.setMaximumWidth(8 * style.controls)
        self.start_button = button("▶ Run", self.toggle, "Run or stop the sweep")
        self.start_button.setDefault(True)
        self.canvas = Canvas()
        self.caption = label(wrap=True)
        self.status = label(wrap=True)
        self.problem = label(wrap=True, alert=True)
        self.progress = QProgressBar()
        self.progress.setAccessibleName("Progress")
        self._lay_out()
        self._redraw = QTimer(self, singleShot=True, interval=100)
        self._redraw.timeout.connect(self._draw)
        self.result_box.activated.connect(self._draw)
        self.theory.toggled.connect(self._draw)
        self._found.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._finish)
        self.resize(parent.size() * 0.9)
        last = last_varied.get(setup.experiment.name, {})
        self._offer(setup, last if last.keys() <= setup.params.keys() else {})  # a typed model may have lost them
        self.toggle()

    def _lay_out(self) -> None:
        settings = row()
        for text, (key, values) in zip(("Vary", "and"), self.varied, strict=True):
            values.setAccessibleName(f"Values of the {key.accessibleName().lower()}")
            values.setToolTip("A list such as 5, 10, 20, or LOW:HIGH:COUNT")
            key.setMinimumContentsLength(12)
            key.activated.connect(partial(self._suggest, key, values))
            settings.addLayout(row(label(text), key, values, grow=values), 1)
        plot = with_plot_background(QWidget())
        plot.setLayout(column(self.canvas, self.caption, grow=self.canvas, margin=8))
        keep = button(KEEP, self._choose_where_to_keep)
        resume = button("Open a kept sweep…", partial(self._choose, "Open the sweep in…", self.resume_from))
        choices = row(label("Plot"), self.result_box, self.theory, label("m"), self.m, grow=self.result_box)
        foot = row(self.start_button, self.progress, keep, resume, button("Close", self.reject), grow=self.progress)
        self.setLayout(column(settings, self.problem, choices, plot, self.status, foot, grow=plot, margin=8))
        self.canvas.set_style(self._style)

    def _offer(self, setup: Setup, texts: Mapping[str, str]) -> None:
        """`texts` are the settings to vary, with their values as typed."""
        self._setup = setup
        self.setWindowTitle(f"Sweep: {setup.experiment.title}")
        self.m.setText(str(setup.goal))
        for index, (key, values) in enumerate(self.varied):
            key.clear()
            if index > 0:
                key.addItem("nothing else")
            for param in filter(can_vary, setup.in_order):
                key.addItem(param.label, param.key)
            self._suggest(key, values)
        for (key, values), (name, text) in zip(self.varied, texts.items(), strict=False):
            key.setCurrentIndex(key.findData(name))
            values.setText(text)

    def _suggest(self, key: QComboBox, values: QLineEdit, *_: object) -> None:
        param = self._setup.params.get(key.currentData())
        values.setText(suggestion(param, 9 if key is self.varied[0][0] else 3) if param else "")

    def _say(self, status: str = "", problem: str = "") -> None:
        for place, text in ((self.status, status), (self.problem, problem)):
            place.setText(text)
            place.setVisible(bool(text))

    def toggle(self) -> None:
        if not self.jobs.idle:
            self._stop.set()
            return
        typed = [(key.currentData(), values.text()) for key, values in self.varied if key.currentData()]
        if len(texts := dict(typed)) < len(typed):
            self._say(problem="Choose two different settings.")
            return
        self._last_varied[self._setup.experiment.name] = texts
        self._stop.clear()
        self._say()
        self.start_button.setText("■ Stop")
        work = partial(self._work, texts, self.m.text(), self.result_box.currentData())
        self.jobs.start(work, partial(self._ended, None), self._ended)

    def _work(self, texts: dict[str, str], m: str, shown: str | None) -> str:
        """Off the GUI thread. What is known of the same sweep, here or in the folder, is not run again."""
        sweep = Sweep.of(self._setup.changed({"m": m}), texts)
        points = dict(self.points) if sweep.is_like(self.sweep) else {}
        names = sweep.results_called([shown] if shown and shown in sweep.titles else [])
        if self.folder and (self.folder / DEFINITION).exists() and not sweep.is_like(read_sweep(self.folder)):
            self.folder = self._new_folder(self.folder.parent)
        folder = SweepFolder(self.folder, sweep) if self.folder else None
        if folder:
            saved = folder.open()
            for index in points.keys() - saved.keys():
                folder.keep(index, points[index])
            points |= saved
        self._found.emit((sweep, dict(points)))
        if not points:
            self._seconds = 0.0
        began = monotonic() - self._seconds
        for index, point in locally(sweep, [i for i in range(len(sweep)) if i not in points], stop=self._stop.is_set):
            points[index], self._seconds = point, monotonic() - began
            self._found.emit((sweep, {index: point}))
            if folder:
                folder.keep(index, point)
        return folder.finish(points, names) if folder and len(points) == len(sweep) else ""

    def _take(self, found: tuple[Sweep, dict[int, Point]]) -> None:
        sweep, points = found
        if sweep is not self.sweep:
            self.sweep, self.points = sweep, {}
            shown = self.result_box.currentData()
            self.result_box.clear()
            for name, title in {"": "The main results", **sweep.titles}.items():
                self.result_box.addItem(title, name)
            self.result_box.setCurrentIndex(max(self.result_box.findData(shown), 0))
            self.caption.setText(sweep_caption(sweep))
        self.points |= points
        self.progress.setMaximum(len(sweep))
        self.progress.setValue(len(self.points))
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        if self.sweep:
            names = self.sweep.results_called(list(filter(None, [self.result_box.currentData()])))
            panels = sweep_panels(self.sweep, self.points, names, self.theory.isChecked())
            self.canvas.show_panels(panels)

    def _ended(self, error: BaseException | None, note: str = "") -> None:
        self.start_button.setText("▶ Run")
        if error:
            self._say(problem=str(error))
            if not isinstance(error, InputError):
                self._toast.show_error(error)
        elif self.folder and self.sweep and len(self.points) == len(self.sweep):
            self._say(f"The results and figures are in {self.folder}. {about_data([self._setup])} {note}".strip())
        elif self.folder and self.sweep:
            kept = f"{len(self.points):,} of {len(self.sweep):,} combinations are kept in {self.folder}."
            self._say(
                f"{kept} Its results and figures are written once all are done. {about_data([self._setup])}".strip()
            )

    def _choose(self, title: str, use: Callable[[Path], None]) -> None:
        if folder := self._dialogs.existing_folder(title, self):
            use(folder)

    def _choose_where_to_keep(self) -> None:
        self._choose("Keep the sweep in…", self.keep_in)

    def may_close(self, on_purpose: bool = True) -> bool:
        """Asks before points are lost. If closing is `on_purpose`, a few seconds' work is not worth a question."""
        if self.folder or not self.points or (on_purpose and self._seconds < _WORTH_A_QUESTION):
            return True
        answer = choose(self, "This sweep is not saved.", KEEP, DISCARD, STAY)
        if answer == KEEP:
            self._choose_where_to_keep()
        return answer == DISCARD

    def reject(self) -> None:
        if self.may_close():
            super().reject()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc is pressed for many reasons, as to leave a slide."""
        if event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif self.may_close(on_purpose=False):
            super().reject()

    def _new_folder(self, inside: Path) -> Path:
        return unused_path(inside, f"sweep-{self._setup.experiment.name}")

    def _after_stopping(self, work: Callable[[], T], adopt: Callable[[T], None]) -> None:
        def carry_on(result: T) -> None:
            adopt(result)
            self.toggle()

        self._stop.set()
        self.jobs.start(work, carry_on, self._ended)

    def keep_in(self, folder: Path) -> None:
        """In a new folder inside it."""
        self._after_stopping(partial(self._new_folder, folder), partial(setattr, self, "folder"))

    def resume_from(self, folder: Path) -> None:
        def adopt(found: tuple[Path, Sweep]) -> None:
            self.folder, saved = found
            params = saved.setup.params
            texts = {key: ", ".join(str(params[key].dump(v)) for v in own) for key, own in saved.varied.items()}
            self._offer(saved.setup, texts)

        self._after_stopping(lambda: (path := find_sweep(folder), read_sweep(path)), adopt)

    def _finish(self) -> None:
        self._stop.set()
        self.jobs.stop_all()
        self.deleteLater()
