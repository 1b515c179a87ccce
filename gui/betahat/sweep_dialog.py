"""Varies one or two settings of an experiment, and plots any result against them as it comes in."""

import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QLineEdit, QProgressBar, QWidget

from betahat.canvas import Canvas, Legend
from betahat.controls import button, column, combo, label, paper, row
from betahat.file_dialogs import unused_path
from betahat.jobs import Jobs
from simcore.errors import InputError
from simcore.experiment import Setup
from simcore.figure.report import legend
from simcore.files.sweeps import DEFINITION, SweepFolder, read_sweep
from simcore.numbers import typed
from simcore.params import Choice, Flag, LawParam, Number, Param
from simcore.sweeps.grid import Point, Sweep, can_vary
from simcore.sweeps.plot import sweep_caption, sweep_panels
from simcore.sweeps.running import locally

if TYPE_CHECKING:
    from betahat.window import Window


def _suggestion(param: Param, count: int) -> str:
    match param:
        case Number(key="n"):
            return "5, 10, 20, 50, 100, 200" if count > 3 else "10, 30, 100"
        case Number():
            return ":".join([*map(typed, param.range.typical), str(count)])
        case Choice():
            return ", ".join(param.options)
        case Flag():
            return "false, true"
        case LawParam():
            return ", ".join(list(param.families)[: min(count, 4)])
    return ""


class SweepDialog(QDialog):
    _found = Signal(object)  # from the job: a sweep, and some of its points

    def __init__(self, window: "Window", setup: Setup) -> None:
        super().__init__(window)
        self._window, self._setup = window, setup
        self.jobs, self._stop = Jobs(self), threading.Event()
        self.sweep: Sweep | None = None
        self.points: dict[int, Point] = {}
        self.folder: Path | None = None
        self.varied = [(combo(f"{which} setting", []), QLineEdit()) for which in ("First", "Second")]
        self.result_box, self.m = combo("Result to plot", []), QLineEdit()
        self.m.setAccessibleName("Replications for each combination")
        self.m.setMaximumWidth(8 * window.look.controls)
        self.start_button = button("▶ Run", self.toggle, "Run or stop the sweep")
        self.start_button.setDefault(True)
        self.legend, self.canvas, self.status = Legend(), Canvas(), label(wrap=True)
        self.progress = QProgressBar()
        self.progress.setAccessibleName("Progress")
        settings = row()
        for text, (key, values) in zip(("Vary", "and"), self.varied, strict=True):
            values.setAccessibleName(f"Values of the {key.accessibleName().lower()}")
            values.setToolTip("A list such as 5, 10, 20, or LOW:HIGH:COUNT")
            key.setMinimumContentsLength(12)
            key.activated.connect(partial(self._suggest, key, values))
            settings.addLayout(row(label(text), key, values, grow=values), 1)
        plot = paper(QWidget())
        plot.setLayout(column(self.legend, self.canvas, grow=self.canvas, margin=8))
        keep = button(
            "Keep in a folder…",
            self._choose_folder,
            tip="Saves results and figures there, or resumes the sweep it holds",
        )
        choices = row(label("Plot"), self.result_box, label("m"), self.m, grow=self.result_box)
        foot = row(self.start_button, self.progress, keep, button("Close", self.reject), grow=self.progress)
        self.setLayout(column(settings, choices, plot, self.status, foot, grow=plot, margin=8))
        for part in (self.legend, self.canvas):
            part.set_look(window.look)
        self._redraw = QTimer(self, singleShot=True, interval=100)
        self._redraw.timeout.connect(self._draw)
        self.result_box.activated.connect(self._draw)
        self._found.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._finish)
        self.resize(window.size() * 0.9)
        self._offer(setup)
        self._suggest(*self.varied[0])
        self.toggle()

    def _offer(self, setup: Setup) -> None:
        self._setup = setup
        self.setWindowTitle(f"Sweep: {setup.experiment.title}")
        self.m.setText(str(setup.goal))
        for index, (key, _) in enumerate(self.varied):
            key.clear()
            key.addItems(["nothing else"] * index)
            for param in filter(can_vary, setup.experiment.all_params.values()):
                key.addItem(param.label, param.key)

    def _suggest(self, key: QComboBox, values: QLineEdit, *_: object) -> None:
        param = self._setup.experiment.all_params.get(key.currentData())
        values.setText(_suggestion(param, 9 if key is self.varied[0][0] else 3) if param else "")

    def toggle(self) -> None:
        if not self.jobs.idle:
            self._stop.set()
            return
        texts = {key.currentData(): values.text() for key, values in self.varied if key.currentData()}
        self._stop.clear()
        self.start_button.setText("■ Stop")
        self.jobs.start(
            partial(self._work, texts, self.m.text(), self.result_box.currentText()), self._ended, self._ended
        )

    def _work(self, texts: dict[str, str], m: str, shown: str) -> None:
        """Off the GUI thread. What is known of the same sweep, here or in the folder, is not run again."""
        sweep = Sweep.of(self._setup.changed({"m": m}), texts)
        points = dict(self.points) if self.sweep == sweep and list(self.sweep.varied) == list(sweep.varied) else {}
        names, folder = sweep.result_names(), SweepFolder(self.folder, sweep) if self.folder else None
        if folder:
            saved = folder.open()
            for index in points.keys() - saved.keys():
                folder.keep(index, points[index])
            points |= saved
        self._found.emit((sweep, dict(points)))
        for index, point in locally(sweep, [i for i in range(len(sweep)) if i not in points], stop=self._stop.is_set):
            points[index] = point
            self._found.emit((sweep, {index: point}))
            if folder:
                folder.keep(index, point)
        if folder and len(points) == len(sweep):
            folder.finish(points, [shown if shown in names else names[0]])

    def _take(self, found: tuple[Sweep, dict[int, Point]]) -> None:
        sweep, points = found
        if sweep is not self.sweep:
            self.sweep, self.points, shown = sweep, {}, self.result_box.currentText()
            self.result_box.clear()
            self.result_box.addItems(sweep.result_names())
            self.result_box.setCurrentIndex(max(self.result_box.findText(shown), 0))
            self.status.setText(sweep_caption(sweep))
        self.points |= points
        self.progress.setMaximum(len(sweep))
        self.progress.setValue(len(self.points))
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        if self.sweep:
            panels = sweep_panels(self.sweep, self.points, [self.result_box.currentText()])
            self.legend.show_entries(legend(panels))
            self.canvas.show_panels(panels)

    def _ended(self, error: BaseException | None) -> None:
        self.start_button.setText("▶ Run")
        if error:
            self.status.setText(str(error))
            if not isinstance(error, InputError):
                self._window.toast.show_error(error)
        elif self.folder and self.sweep:
            self.status.setText(f"{len(self.points):,} of {len(self.sweep):,} combinations are kept in {self.folder}.")

    def _choose_folder(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Keep the sweep in…", str(self._window.dialogs.folder))
        if name:
            self.use_folder(Path(name))

    def use_folder(self, folder: Path) -> None:
        """A folder that holds a sweep is resumed. Any other gets a new folder inside it."""

        def adopt(saved: Sweep | None) -> None:
            self.folder = folder if saved else unused_path(folder, f"sweep-{self._setup.experiment.name}")
            if saved:
                self._offer(saved.setup)
                params = saved.setup.experiment.all_params
                for (key, values), (name, own) in zip(self.varied, saved.varied.items(), strict=False):
                    key.setCurrentIndex(key.findData(name))
                    values.setText(", ".join(str(params[name].dump(value)) for value in own))
            self.toggle()

        self._stop.set()
        self.jobs.start(lambda: read_sweep(folder) if (folder / DEFINITION).exists() else None, adopt, self._ended)

    def _finish(self) -> None:
        self._stop.set()
        self.jobs.finish_all()
        self.deleteLater()
