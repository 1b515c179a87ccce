"""The settings of one experiment, built from its parameters."""

from collections.abc import Callable
from functools import partial
from html import escape
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

from betahat.running.player import Player
from betahat.tab.fields import Field, NumberField, field_for
from betahat.widgets.controls import button, column, combo, label, row
from betahat.widgets.formulas import Passage
from betahat.widgets.style import Style
from simcore.engine.streams import new_seed
from simcore.errors import InputError
from simcore.experiments.settings import DataParam, FormulaParam, ModelParam, Param, Slide, TableParam
from simcore.experiments.setup import Preset, Setup
from simcore.teaching.staging import Staging

_LONGEST_NAME = 14  # characters


class Form(QScrollArea):
    entered = Signal()  # a box is done with
    slide_wanted = Signal()
    reshaped = Signal()  # it has more or fewer fields on show

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._showing: Setup | None = None
        self.fields: dict[str, Field] = {}
        self.errors: dict[str, QLabel] = {}
        self.equation = Passage(gap=0)
        self.extras = column()
        self.editors: dict[str, Callable[[str], None]] = {}  # for the settings that take more than the player to change
        self._params: dict[str, Param] = {}  # those that have a field
        self._listed: list[Param] = []
        self._holders: dict[str, QWidget] = {}
        self._rows, self._list = column(gap=2, margin=6), column(gap=2)
        self._is_typed = player.setup.is_typed
        if not self._is_typed:
            self._add_presets()
        self._rows.addWidget(self.equation)
        self._rows.addLayout(self.extras)
        self._rows.addLayout(self._list)
        self._run_list, self._of_run = column(gap=2), QWidget()
        self._of_run.setLayout(self._run_list)
        self.more = button("▸ Level, bins, m and seed", lambda: self.unfold(self._of_run.isHidden()))
        self.more.setFlat(True)
        self._rows.addLayout(row(self.more, None))
        self._rows.addWidget(self._of_run)
        self._rows.addStretch(1)
        body = QWidget()
        body.setLayout(self._rows)
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.more.setVisible(self._is_typed)
        self._of_run.hide()
        player.changed.connect(self._follow)
        self._follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter comes here from any box, and leaves it."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def unfold(self, is_open: bool = True) -> None:
        """The settings of a typed model's run, which otherwise leave the room to its own sliders."""
        self._of_run.setVisible(is_open)
        self.more.setText(f"{'▾' if is_open else '▸'}{self.more.text()[1:]}")
        self.reshaped.emit()

    def wanted_height(self) -> int:
        return self._rows.sizeHint().height() + 2

    def _is_folded(self, param: Param) -> bool:
        is_of_run = param.display or param in self._player.setup.experiment.run_params
        return self._is_typed and is_of_run and not isinstance(param, Slide)

    def _add_presets(self) -> None:
        presets = self._player.setup.experiment.presets
        switches = [button(p.name, partial(self.apply_preset, p)) for p in presets if p.keeps_others]
        if switches:
            self._rows.addLayout(row(*switches, gap=4))
        restore = button("Defaults", self.restore_defaults, "Restore defaults", "Ctrl+D: restore the defaults")
        if listed := [(index, p.name) for index, p in enumerate(presets) if not p.keeps_others]:
            box = combo("Presets", listed)
            box.setPlaceholderText("Presets")
            box.setCurrentIndex(-1)
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 30)

            def chosen() -> None:
                self.apply_preset(presets[box.currentData()])
                box.setCurrentIndex(-1)  # the settings can move on, so its name does not stay up

            box.activated.connect(chosen)
            self._rows.addLayout(row(box, restore, grow=box, gap=4))
        else:
            self._rows.addLayout(row(None, restore))

    def _add_field(self, param: Param, field: Field) -> None:
        key = param.key
        self.fields[key], self.errors[key] = field, label(wrap=True, alert=True)
        self.errors[key].hide()
        field.edited.connect(partial(self.edit, key))
        field.refused.connect(partial(self._refuse, key))
        first = row(field, grow=field, gap=4)
        if key == "seed" and isinstance(field, NumberField):
            field.slider.hide()
            first.addWidget(button("New seed", self.new_seed, tip="N"))
        if isinstance(param, Slide) and isinstance(field, NumberField):
            field.entry.hide()
            first.addWidget(button("Slide ▸", self.slide_wanted.emit, "Slide the points on", "M"))
        if self._is_typed and not (param.display or param in self._player.setup.experiment.run_params):
            field.caption.setText(param.name if len(param.name) <= _LONGEST_NAME else f"{param.name[:_LONGEST_NAME]}…")
            field.caption.setToolTip(f"<qt>{escape(param.label)}</qt>")
        self._params[key], self._holders[key] = param, QWidget(self.widget())
        self._holders[key].setLayout(column(first, self.errors[key], gap=2))

    def _remove_field(self, key: str) -> None:
        del self._params[key], self.errors[key]
        self.fields.pop(key).blockSignals(True)
        self._holders[key].hide()
        self._holders.pop(key).deleteLater()

    def _follow_params(self, setup: Setup) -> None:
        """A typed model brings its own. A field whose setting is as it was stays, with any drag or focus."""
        ordered = sorted(setup.params.values(), key=lambda param: param.display and param is not setup.slide)
        params = {param.key: param for param in ordered}
        if list(params.values()) == self._listed:
            return
        self._listed = list(params.values())
        for key in [key for key, param in self._params.items() if params.get(key) != param]:
            self._remove_field(key)
        while self._list.takeAt(0) or self._run_list.takeAt(0):
            pass
        shown = list[QWidget]()
        for key, param in params.items():
            if key not in self.fields and (field := field_for(param)):
                self._add_field(param, field)
            if key in self.fields:
                (self._run_list if self._is_folded(param) else self._list).addWidget(self._holders[key])
                self._holders[key].show()
                shown += self._holders[key].findChildren(QWidget)
        shown = [one for one in shown if one.focusPolicy() & Qt.FocusPolicy.TabFocus and one.window() is self.window()]
        for before, after in pairwise(shown):
            QWidget.setTabOrder(before, after)
        self.reshaped.emit()

    def edit(self, key: str, raw: object, dragging: bool = False) -> None:
        if key in self.editors:
            self.editors[key](str(raw))
            return
        try:
            self._player.change({key: raw}, dragging)
        except InputError as error:
            self._refuse(key, str(error))

    def _refuse(self, key: str, message: str) -> None:
        self.fields[key].follow(self._player.setup, key)
        self.show_error(key, message)

    def show_error(self, key: str, message: str) -> None:
        for other in self.errors.values():
            other.hide()
        self.errors[key].setText(message)
        self.errors[key].show()
        self.unfold() if self._is_folded(self._params[key]) else self.reshaped.emit()
        self.ensureWidgetVisible(self.errors[key])

    def focus_slider(self) -> None:
        fields = (self.fields.get(param.key) for param in self._listed)
        sliders = [field.slider for field in fields if isinstance(field, NumberField)]
        sliders[0].setFocus()

    def new_seed(self) -> None:
        try:
            self._player.load(self._player.setup.changed({"seed": new_seed()}))
        except InputError as error:  # a saved scene that cannot run
            self._player.failed.emit(error)

    def apply_preset(self, preset: Preset) -> None:
        try:
            self._player.load(self._player.setup.with_preset(preset))
        except InputError as error:
            self._player.failed.emit(error)

    def restore_defaults(self) -> None:
        setup = self._player.setup
        data = {
            param.key: setup[param.key]
            for param in setup.own_params
            if isinstance(param, DataParam | FormulaParam | ModelParam | TableParam) or param.opens_on
        }
        self._player.load(setup.experiment.setup(data), staging=Staging(self._player.staging.pins))

    def _follow(self) -> None:
        if self._player.setup is not self._showing:
            self._show_values()

    def _show_values(self) -> None:
        self._showing = self._player.setup
        self._follow_params(self._showing)
        for key, field in self.fields.items():
            field.follow(self._showing, key)
            self.errors[key].hide()

    def set_style(self, style: Style) -> None:
        """On a slide its type is large, and the equation is at the foot."""
        self.setFont(style.font(0.8 if style.presenting else style.controls / style.em))
        self.equation.setVisible(not (style.presenting or self._is_typed))
        self.equation.set_theme(style.theme, style.controls * 1.25)
