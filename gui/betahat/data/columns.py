"""The columns of a table as things to click. The formula says what is ticked, and a click gives another formula."""

from collections.abc import Sequence
from functools import partial
from html import escape

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from betahat.widgets.commands import Command, literal, pop_up
from betahat.widgets.controls import with_clear_boxes
from simcore.estimators.data.ticking import Ticking
from simcore.model.datasets import Dataset
from simcore.tables.open_table import Heading

NAME, Y, LOG, SQUARE = range(4)
_SHOWN_ROWS, _MOST_LEVELS = 6, 200
_TICKS = {False: Qt.CheckState.Unchecked, True: Qt.CheckState.Checked}


class ColumnList(QTableWidget):
    edited = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(0, 4, parent)
        self._headings: Sequence[Heading] = ()
        self._levels: dict[str, list[str]] = {}
        self._ticking: Ticking | None = None
        self.setAccessibleName("Columns")
        self.setHorizontalHeaderLabels(["Regressor", "is y", "log", "square"])
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.setMinimumSectionSize(10)
        header.setSectionsClickable(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.cellClicked.connect(self.act)
        self.cellActivated.connect(self._activated)
        with_clear_boxes(self)

    def _activated(self, place: int, column: int) -> None:
        """By Enter. A double click has been two clicks already."""
        if self.hasFocus():
            self.act(place, column)

    def _item(self, place: int, column: int, ticked: bool | None, text: str = "", tip: str = "") -> None:
        item = QTableWidgetItem(text)
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)  # a tick changes only when the formula has
        item.setToolTip(f"<qt>{escape(tip)}</qt>" if tip else "")
        if ticked is not None:
            item.setCheckState(_TICKS[ticked])
        self.setItem(place, column, item)

    def show_formula(self, formula: str, headings: Sequence[Heading], data: Dataset) -> None:
        self._headings, self._ticking = headings, (ticking := Ticking(formula, [one.name for one in headings]))
        self._levels = {name: [level for _, level in data.coding(name).levels] for name in data.names}
        self.setRowCount(len(headings))
        self.clearSpans()
        for place, (name, is_number, description) in enumerate(headings):
            levels = self._levels.get(name) if ticking.has(name) else None
            self._item(place, NAME, ticking.has(name), name, f"{name}: {description}" if description else name)
            self._item(place, Y, ticking.is_response(name) if is_number or ticking.is_response(name) else None)
            self._item(place, LOG, ticking.has_log(name) if is_number and not levels else None)
            can_square = is_number and not (levels or ticking.is_response(name))
            self._item(place, SQUARE, ticking.has_square(name) if can_square else None)
            if levels:
                self._item(
                    place,
                    Y,
                    None,
                    f"base: {ticking.base(name) or levels[0]} ▾",
                    "The level that the others are set against",
                )
                self.setSpan(place, Y, 1, 3)
        self._fit_height()

    def _fit_height(self) -> None:
        row = self.fontMetrics().height() + 5
        self.verticalHeader().setDefaultSectionSize(row)
        rows = min(self.rowCount(), _SHOWN_ROWS)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows * row + 2 * self.frameWidth())

    def sizeHintForColumn(self, column: int) -> int:
        """Its heading is wide enough, and a base level must not widen it."""
        return 0

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_height()

    def act(self, place: int, column: int) -> None:
        item, name, ticking = self.item(place, column), self._headings[place].name, self._ticking
        if item is None or ticking is None:
            return
        if column != NAME and self.columnSpan(place, Y) > 1:
            levels = self._levels[name][:_MOST_LEVELS]
            commands = [
                Command(literal(level), partial(self.edited.emit, ticking.with_base(name, level if index else None)))
                for index, level in enumerate(levels)
            ]
            pop_up(self, commands, self.viewport().mapToGlobal(self.visualItemRect(item).bottomLeft()))
        elif item.data(Qt.ItemDataRole.CheckStateRole) is not None:
            wanted = item.checkState() != Qt.CheckState.Checked
            changes = {NAME: ticking.ticked, LOG: ticking.with_log, SQUARE: ticking.with_square}
            if column != Y or wanted:
                self.edited.emit(ticking.explaining(name) if column == Y else changes[column](name, wanted))
