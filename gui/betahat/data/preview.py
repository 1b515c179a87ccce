"""Shows what was understood of a file, lets the user correct it, and asks where the file leaves it open."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from betahat.running.job import Job
from betahat.running.jobs import Jobs
from betahat.widgets.controls import button, column, combo, label, row, with_clear_boxes
from simcore.errors import InputError
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.specification import Specification
from simcore.estimators.data.ticking import formula_of
from simcore.numbers import listed
from simcore.tables.cells import Entry, as_text
from simcore.tables.columns import Reading
from simcore.tables.layout import Layout, find_layout
from simcore.tables.open_table import OpenTable
from simcore.tables.options import CHOICES, DECIMALS, SEPARATORS, Ambiguous, Answer, Options, answered
from simcore.tables.sources import Source
from simcore.tables.stored import StoredSource

T = TypeVar("T")
_SHOWN_ROWS, _SHOWN_COLUMNS = 60, 60
_ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Old Mac",
}
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def _shown(cell: Entry) -> str:
    """Stata keeps 3.1 in single precision, as 3.0999999."""
    return f"{cell:.7g}" if isinstance(cell, float) and cell % 1 and abs(cell) < 1e6 else as_text(cell)[:60]


def _tried(table: OpenTable, formulas: Formulas) -> tuple[Reading, str]:
    """With what to say of it. It refuses here what cannot be fitted."""
    reading = table.read(formulas)
    model, data, ranges = Specification(reading.data, formulas=formulas), reading.data, []
    for name, values in list(zip(data.names, data.columns, strict=True))[:4]:
        coding, used = data.coding(name), values.array[model.frame.used]
        low, high = (coding.text_of(end) if coding.kind == "date" else f"{end:.6g}" for end in (used.min(), used.max()))
        ranges.append(f"{name} with {len(coding.levels)} levels" if coding.levels else f"{name} from {low} to {high}")
    said = f"{model.fit.n:,} rows: {', '.join(ranges)}."
    if dropped := model.frame.dropped:
        said += f" {len(dropped):,} dropped for a missing value: {listed(dropped, 40)}."
    return reading, said


class DataPreview(QDialog):
    chosen = Signal(object, object)  # an OpenTable, and the Formulas to begin with

    def __init__(self, parent: QWidget, jobs: Jobs, load: Callable[[str | None], Source], path: Path | None) -> None:
        """`load` takes an encoding. Pasted data have no `path`."""
        super().__init__(parent)
        self.setWindowTitle("Open data")
        self._jobs, self._job = jobs, Job()
        self._load, self._path = load, path
        self.options = Options()
        self.source: Source | None = None
        self.found: Layout | None = None
        self.reading: Reading | None = None
        self.part, self.y_box = combo("Sheet or separator", []), combo("Response y", [])
        self.decimal = combo("Decimal mark", [(None, "As the numbers show"), *((name, name) for name in DECIMALS)])
        self.encoding = combo(
            "Encoding",
            [(None, "As the file shows"), *((code, f"{name} ({code})") for code, name in _ENCODINGS.items())],
        )
        self.header_row = QSpinBox(maximum=100_000)
        self.header_row.setSpecialValueText("none")
        self.header_row.setKeyboardTracking(False)
        self.missing = QLineEdit(placeholderText="such as -9999; age=99")
        self.x_list, self.grid = with_clear_boxes(QListWidget()), QTableWidget()
        self.grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.grid.setTabKeyNavigation(False)
        self.grid.setAccessibleName("The first rows")
        self.status = label(wrap=True)
        self.answers = row()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.fit_button = button("Fit", self.accept)
        self.fit_button.setDefault(True)
        self._form = QFormLayout()
        for name, field in {
            "Encoding": self.encoding,
            "Separator": self.part,
            "Header row": self.header_row,
            "Decimal mark": self.decimal,
            "Missing codes": self.missing,
            "Response y": self.y_box,
            "Regressors x": self.x_list,
        }.items():
            field.setAccessibleName(name)
            field.setFixedWidth(self.fontMetrics().averageCharWidth() * 30)
            self._form.addRow(label(name), field)
        top = row(self._form, self.grid, grow=self.grid, gap=12)
        self._form.setRowVisible(self.encoding, path is not None)
        self.forget = button("Ask me again", self._forget_answers)
        foot = row(self.answers, self.progress, None, self.forget, button("Cancel", self.reject), self.fit_button)
        self.setLayout(column(top, self.status, foot, grow=top, margin=10))
        self.resize(parent.size() * 0.8)
        self.encoding.activated.connect(lambda: self._load_in(self.encoding.currentData()))
        self.part.activated.connect(self._part_chosen)
        self.header_row.valueChanged.connect(lambda number: self.change(header_row=number))
        self.decimal.activated.connect(lambda: self.change(decimal=self.decimal.currentData()))
        self.missing.editingFinished.connect(self._codes_typed)
        self.y_box.activated.connect(self._read)
        self.x_list.itemChanged.connect(self._read)
        self.finished.connect(self._finish)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(lambda: self.progress.setValue(round(100 * self._job.share)))
        self._timer.start()
        self._load_in(None)

    def _start(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Cancels the job before it."""
        self._job.cancel()
        self.reading = None
        self._say("Reading…", busy=True)
        job = self._job = self._jobs.start(
            work,
            lambda result: None if job.cancelled else then(result),
            lambda error: None if job.cancelled else self._failed(error),
            lane="table",
        )

    def _load_in(self, encoding: str | None) -> None:
        self.options, self.source = replace(self.options, encoding=encoding), None
        self._start(partial(self._load, encoding), self._loaded)

    def _say(self, text: str, busy: bool = False, answers: tuple[Answer, ...] = ()) -> None:
        self.status.setText(text)
        self.progress.setVisible(busy)
        self.forget.setVisible(any(getattr(self.options, key) for key in CHOICES))
        self.fit_button.setEnabled(self.reading is not None)
        while (item := self.answers.takeAt(0)) and (old := item.widget()):
            old.deleteLater()
        for answer in answers:
            self.answers.addWidget(button(answer.text.replace("&", "&&"), partial(self._answered, answer)))

    def _failed(self, error: BaseException) -> None:
        if isinstance(error, Ambiguous):
            self._say(error.question, answers=tuple(error.answers))
            return
        self._say(str(error))
        if not isinstance(error, InputError):
            self._jobs.failed.emit(error)

    def _answered(self, answer: Answer) -> None:
        self.options = answered(self.options, answer)
        self.change()

    def _forget_answers(self) -> None:
        self.change(**dict.fromkeys(CHOICES))

    def _part_chosen(self) -> None:
        self.change(
            **{
                "sheet" if self.source and self.source.sheets else "separator": self.part.currentData(),
                "header_row": None,
            }
        )

    def _codes_typed(self) -> None:
        if self.missing.text() != "; ".join(self.options.missing):
            self.change(missing=tuple(filter(None, map(str.strip, self.missing.text().split(";")))))

    def _loaded(self, source: Source) -> None:
        self.source = source
        self.setWindowTitle(f"Open {source.name}")
        self.part.clear()
        for part in source.sheets or SEPARATORS:
            self.part.addItem(part, part)
        if source.sheets and (caption := self._form.labelForField(self.part)):
            caption.setProperty("text", "Sheet")
            self.part.setAccessibleName("Sheet")
            is_stored = isinstance(source, StoredSource)
            self._form.setRowVisible(self.encoding, is_stored)
            self._form.setRowVisible(self.part, len(source.sheets) > 1 or not is_stored)
            for needless in (self.header_row, self.decimal) if is_stored else ():
                self._form.setRowVisible(needless, False)
        self.change()

    def change(self, **changes: Any) -> None:
        self.options = options = replace(self.options, **changes)
        self.decimal.setCurrentIndex(self.decimal.findData(options.decimal) if options.decimal else 0)
        self.missing.setText("; ".join(options.missing))
        if source := self.source:
            self._start(lambda: (found := find_layout(source, options), found.numeric()), self._show_layout)

    def _show_layout(self, result: tuple[Layout, list[int]]) -> None:
        layout, numeric = result
        before, self.found = self.found, layout
        labels = layout.labels
        controls = (self.header_row, self.x_list)
        for quiet in controls:
            quiet.blockSignals(True)
        self.part.setCurrentIndex(self.part.findData(layout.part))
        self.header_row.setValue(layout.header_row)
        if before is None or before.labels != labels:
            self._offer_columns(labels, numeric)
        for quiet in controls:
            quiet.blockSignals(False)
        rows = layout.body[:_SHOWN_ROWS]
        self.grid.clear()
        self.grid.setRowCount(len(rows))
        self.grid.setColumnCount(min(len(labels), _SHOWN_COLUMNS))
        self.grid.setHorizontalHeaderLabels(labels[:_SHOWN_COLUMNS])
        self.grid.setVerticalHeaderLabels([str(number) for number, _ in rows])
        for down, (_, cells) in enumerate(rows):
            for across, cell in enumerate(cells[: self.grid.columnCount()]):
                self.grid.setItem(down, across, QTableWidgetItem(_shown(cell)))
        self.grid.resizeColumnsToContents()
        self._read()

    def _offer_columns(self, labels: list[str], numeric: list[int]) -> None:
        """Starts with columns called y and x, or else with two that hold numbers: the last, or a data set’s first."""
        numeric = numeric[::-1] if isinstance(self.source, StoredSource) else numeric
        named = {name.lower(): place for place, name in enumerate(labels)}
        y = named.get("y", numeric[-1] if numeric else 0)
        x = named.get("x", next((place for place in [*reversed(numeric), *range(len(labels))] if place != y), -1))
        self.y_box.clear()
        self.y_box.addItems(labels)
        self.y_box.setCurrentIndex(y)
        self.x_list.clear()
        for place, name in enumerate(labels):
            QListWidgetItem(name, self.x_list).setCheckState(_TICKED if place == x else _UNTICKED)
        self.x_list.scrollToItem(self.x_list.item(max(x, 0)))

    def _read(self) -> None:
        layout, options = self.found, self.options
        y = self.y_box.currentIndex()
        xs = [
            place
            for place in range(self.x_list.count())
            if place != y and self.x_list.item(place).checkState() == _TICKED
        ]

        if layout and not xs:
            self._job.cancel()
            self.reading = None
            self._say("Tick at least one regressor other than y.")
            return

        if layout and self.source:
            table = OpenTable(layout, options, self._path)
            formulas = Formulas(formula_of(layout.labels[y], [layout.labels[place] for place in xs]))
            self._start(partial(_tried, table, formulas), partial(self._ready, table, formulas))

    def _ready(self, table: OpenTable, formulas: Formulas, result: tuple[Reading, str]) -> None:
        self.reading, self._choice = result[0], (table, formulas)
        self._say(f"{result[1]} {result[0].about_skipped()}".strip())

    def _finish(self, accepted: int) -> None:
        self._job.cancel()
        if accepted and self.reading:
            self.chosen.emit(*self._choice)
        self.deleteLater()
