"""An editor for each kind of parameter. Editors only report what was entered; simcore judges it."""

import math
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QSizePolicy, QSlider, QWidget

from betahat.widgets.controls import button, column, combo, control, label, row, tick_box
from simcore.errors import InputError
from simcore.estimators.data.ticking import formula_of
from simcore.experiments.settings import (
    Choice,
    DataParam,
    Flag,
    FormulaParam,
    LawParam,
    NameChoice,
    Number,
    Param,
    RowParam,
)
from simcore.experiments.setup import Setup
from simcore.model.datasets import Dataset
from simcore.numbers import Range, typed
from simcore.theory.laws import ChosenLaw

_POSITIONS = 400
_MOST_LINES = 6
_CHARACTERS = 8  # that a box shows


def _fitting(value: float) -> str:
    """Rounded, since cutting off an exponent or a whole digit would show another number."""
    texts = [typed(value), *(f"{value:.{digits}g}" for digits in range(_CHARACTERS, 0, -1))]
    return next(text for text in texts if len(text) <= _CHARACTERS)


class Field(QWidget):
    edited = Signal(object, bool)  # the raw value, and whether a slider is still held
    refused = Signal(str)

    def __init__(self, text: str) -> None:
        super().__init__()
        self.caption: QLabel = label(text)

    def show_value(self, value: Any) -> None:
        raise NotImplementedError

    def follow(self, setup: Setup, key: str) -> None:
        self.show_value(setup[key])

    def fit_font(self) -> None:
        self.caption.setMinimumWidth(self.fontMetrics().horizontalAdvance("Replications m  "))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.Polish):
            self.fit_font()
        return super().event(event)


class NumberField(Field):
    """A slider over the typical values, and a box for any legal one."""

    def __init__(self, text: str, limits: Range, name: str = "") -> None:
        super().__init__(text)
        self._range = limits
        self._value, self._shown = 0.0, ""
        self.slider = control(QSlider(Qt.Orientation.Horizontal), f"{name or text} slider")
        low, high = limits.typical
        steps = int(high - low) if limits.whole and not limits.log else _POSITIONS
        self.slider.setRange(0, steps)
        self.slider.setSingleStep(max(1, steps // 100))
        self.slider.setPageStep(max(1, steps // 10))
        self.entry = QLineEdit()
        self.entry.setAccessibleName(name or text)
        self.entry.setAlignment(Qt.AlignmentFlag.AlignRight)
        kind = "whole number" if limits.whole else "number"
        self.entry.setToolTip(f"Any {kind} {limits}")
        self.setLayout(row(self.caption, self.slider, self.entry, grow=self.slider, gap=4))
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self._released)
        self.entry.editingFinished.connect(self._typed)

    def fit_font(self) -> None:
        super().fit_font()
        self.entry.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _CHARACTERS) + 6)

    def _scale(self, value: float) -> float:
        return math.log(value) if self._range.log else value

    def _slid(self) -> None:
        low, high = map(self._scale, self._range.typical)
        value = low + (high - low) * self.slider.value() / self.slider.maximum()
        if self._range.log:
            value = float(f"{math.exp(value):.2g}")
        value = round(
            value, 0 if self._range.whole else 4 if self._range.log else 2 - math.floor(math.log10(high - low))
        )
        self.edited.emit(typed(value), self.slider.isSliderDown())

    def _released(self) -> None:
        self.edited.emit(typed(self._value), False)

    def _typed(self) -> None:
        if self.entry.isModified() or self.entry.text() != self._shown:
            self.entry.setModified(False)
            self.edited.emit(self.entry.text(), False)

    def show_value(self, value: float) -> None:
        self._value, self._shown = value, typed(value) if self._range.whole else _fitting(value)
        if self.entry.text() != self._shown:  # or a drag would repaint every box
            self.entry.setText(self._shown)
            self.entry.setCursorPosition(0)
        if not (self.slider.isSliderDown() or self.slider.hasFocus()):
            low, high = map(self._scale, self._range.typical)
            share = min((self._scale(max(value, self._range.typical[0])) - low) / (high - low), 1)
            self.slider.blockSignals(True)
            self.slider.setValue(round(share * self.slider.maximum()))
            self.slider.blockSignals(False)


class ChoiceField(Field):
    def __init__(self, text: str, options: dict[str, str]) -> None:
        super().__init__(text)
        self.box = combo(text, options.items())
        self.box.activated.connect(lambda: self.edited.emit(self.box.currentData(), False))
        self.setLayout(row(self.caption, self.box, grow=self.box, gap=4))

    def show_value(self, value: str) -> None:
        self.box.setCurrentIndex(self.box.findData(value))


class NameField(ChoiceField):
    def __init__(self, param: NameChoice) -> None:
        super().__init__(param.label, {})
        self._names = param.names

    def follow(self, setup: Setup, key: str) -> None:
        self.box.clear()
        for place, name in enumerate(self._names(setup.values)):
            self.box.addItem(name, name if place else "")
        self.box.setCurrentIndex(max(self.box.findData(setup[key]), 0))


class DataField(Field):
    """Says which data these are. Its buttons are wired from outside the tab."""

    def __init__(self) -> None:
        super().__init__("")
        self.caption.setWordWrap(True)
        self.open = button("Open…", name="Open data")
        self.paste = button("Paste", name="Paste data")
        self.truth = button("Use as the truth")
        for narrow in (self.open, self.paste):
            narrow.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            narrow.setMinimumWidth(10)
        self.setLayout(column(self.caption, row(self.open, self.paste, self.truth, grow=self.truth, gap=3), gap=4))

    def show_value(self, value: Dataset) -> None:
        self.caption.setText(f"{value.title[:60]}: {len(value.y):,} rows")


class _Lines(QPlainTextEdit):
    """One line of text, wrapped so that all of it is seen."""

    finished = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)
        self.document().setDocumentMargin(2)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.document().documentLayout().documentSizeChanged.connect(lambda: self.updateGeometry())

    def sizeHint(self) -> QSize:
        lines = min(max(round(self.document().size().height()), 1), _MOST_LINES)
        return QSize(0, lines * self.fontMetrics().lineSpacing() + 9)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finished.emit()
            event.ignore()  # the form takes the focus away
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.finished.emit()


class FormulaField(Field):
    def __init__(self, param: FormulaParam) -> None:
        super().__init__(param.label)
        self._shown = ""
        self.entry = _Lines()
        self.entry.setAccessibleName(param.label)
        self.entry.setPlaceholderText(param.legal())
        self.entry.finished.connect(self._typed)
        line = row(self.caption, self.entry, grow=self.entry, gap=4)
        if param.key == "formula":  # it needs the whole width
            self.caption.hide()
        self._rows = column(line, gap=3)
        self.setLayout(self._rows)

    def add_below(self, widget: QWidget) -> None:
        self._rows.addWidget(widget)

    def _typed(self) -> None:
        if (text := self.entry.toPlainText()) != self._shown:
            self._shown = text
            self.edited.emit(text, False)

    def show_value(self, value: str) -> None:
        self._shown = value
        if value != self.entry.toPlainText():
            self.entry.setPlainText(value)

    def follow(self, setup: Setup, key: str) -> None:
        """Where the settings only imply a formula, it shows that."""
        names = setup["data"].names
        self.show_value(setup[key] or (formula_of(names[0], names[1:]) if key == "formula" else ""))


class RowField(Field):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.entry = QLineEdit(placeholderText="click a point")
        self.entry.setAccessibleName(text)
        self.entry.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.entry.editingFinished.connect(self._typed)
        self.put_back = button("Put back", lambda: self.edited.emit(None, False), "Put the row back")
        self.setLayout(row(self.caption, self.entry, self.put_back, grow=self.entry, gap=4))

    def _typed(self) -> None:
        if self.entry.isModified():
            self.entry.setModified(False)
            self.edited.emit(self.entry.text(), False)

    def show_value(self, value: int | None) -> None:
        self.entry.setText(str(value or ""))
        self.put_back.setVisible(value is not None)


class FlagField(Field):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.box = tick_box(text)
        self.box.clicked.connect(lambda checked: self.edited.emit(checked, False))
        self.setLayout(row(self.box))

    def show_value(self, value: bool) -> None:
        self.box.setChecked(value)


class LawField(Field):
    """A family to choose, and below it a slider for each of its arguments."""

    def __init__(self, param: LawParam) -> None:
        super().__init__(param.label)
        self._law: ChosenLaw | None = None
        self.family = ChoiceField(
            param.label, {name: law.title for name, law in param.families.items() if not law.observed}
        )
        self.family.edited.connect(self._chosen)
        self.arguments: list[NumberField] = []
        self._rows = column(self.family, gap=3)
        self.setLayout(self._rows)

    def _chosen(self, name: str) -> None:
        assert self._law is not None
        self.edited.emit(self._law if name == self._law.name else name, False)

    def _argument_edited(self, index: int, raw: object, dragging: bool) -> None:
        assert self._law is not None
        args, argument = list(self._law.args), self._law.arguments[index]
        try:
            args[index] = argument.range.parse(raw, f"The {argument.name}")
        except InputError as error:
            self.refused.emit(str(error))
        else:
            self.edited.emit(type(self._law)(tuple(args)), dragging)

    def show_value(self, value: ChosenLaw) -> None:
        if type(value) is not type(self._law):
            while self.arguments:
                gone = self.arguments.pop()
                gone.blockSignals(True)
                gone.hide()
                gone.deleteLater()
            previous: QWidget = self.family.box
            for index, argument in enumerate(value.arguments):
                field = NumberField(f"    {argument.name}", argument.range, f"{self.caption.text()}: {argument.name}")
                field.edited.connect(lambda raw, dragging, index=index: self._argument_edited(index, raw, dragging))
                self.arguments.append(field)
                self._rows.addWidget(field)
                QWidget.setTabOrder(previous, field.slider)
                QWidget.setTabOrder(field.slider, previous := field.entry)
        self._law = value
        self.family.box.setPlaceholderText(value.title)  # an observed law is not in the list
        self.family.show_value(value.name)
        for field, number in zip(self.arguments, value.args, strict=True):
            field.show_value(number)


def field_for(param: Param) -> Field | None:
    """None for a parameter that is edited elsewhere than in the form."""
    match param:
        case Param(in_bar=True):
            return None
        case Number():
            return NumberField(param.label, param.range)
        case Choice() if len(param.options) > 1:
            return ChoiceField(param.label, dict(param.options))
        case NameChoice():
            return NameField(param)
        case FormulaParam():
            return FormulaField(param)
        case RowParam():
            return RowField(param.label)
        case DataParam():
            return DataField()
        case Flag():
            return FlagField(param.label)
        case LawParam():
            return LawField(param)
    return None
