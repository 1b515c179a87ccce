"""The settings of one experiment, built from its parameters."""

from functools import partial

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
from simcore.study.experiment import Preset, Setup
from simcore.study.settings import DataParam
from simcore.teaching.staging import Staging


class Form(QScrollArea):
    entered = Signal()  # a box is done with

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._showing: Setup | None = None
        self.fields: dict[str, Field] = {}
        self.errors: dict[str, QLabel] = {}
        self.equation = Passage(gap=0)
        self._rows = column(gap=2, margin=6)
        self._add_presets()
        self._rows.addWidget(self.equation)
        params = list(player.setup.params.values())
        for group in ([p for p in params if not p.display], [p for p in params if p.display]):
            self._rows.addSpacing(5)
            for param in group:
                if field := field_for(param):
                    self._add_field(param.key, field)
        self._rows.addStretch(1)
        body = QWidget()
        body.setLayout(self._rows)
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        player.changed.connect(self._follow)
        self._follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter comes here from any box, and leaves it."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
        else:
            super().keyPressEvent(event)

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

    def _add_field(self, key: str, field: Field) -> None:
        self.fields[key], self.errors[key] = field, label(wrap=True, alert=True)
        self.errors[key].hide()
        field.edited.connect(partial(self.edit, key))
        field.refused.connect(partial(self._refuse, key))
        if key == "seed" and isinstance(field, NumberField):
            field.slider.hide()
            self._rows.addLayout(row(field, button("New seed", self.new_seed, tip="N"), grow=field, gap=4))
        else:
            self._rows.addWidget(field)
        self._rows.addWidget(self.errors[key])

    def edit(self, key: str, raw: object, dragging: bool = False) -> None:
        try:
            self._player.change({key: raw}, dragging)
        except InputError as error:
            self._refuse(key, str(error))

    def _refuse(self, key: str, message: str) -> None:
        self.fields[key].follow(self._player.setup, key)
        self.errors[key].setText(message)
        self.errors[key].show()
        self.ensureWidgetVisible(self.errors[key])

    def focus_slider(self) -> None:
        sliders = [field.slider for field in self.fields.values() if isinstance(field, NumberField)]
        sliders[0].setFocus()

    def new_seed(self) -> None:
        self._player.load(self._player.setup.changed({"seed": new_seed()}))

    def apply_preset(self, preset: Preset) -> None:
        try:
            self._player.load(self._player.setup.with_preset(preset))
        except InputError as error:
            self._player.failed.emit(error)

    def restore_defaults(self) -> None:
        setup = self._player.setup
        data = {param.key: setup[param.key] for param in setup.own_params if isinstance(param, DataParam)}
        self._player.load(setup.experiment.setup(data), staging=Staging(self._player.staging.pins))

    def _follow(self) -> None:
        if self._player.setup is not self._showing:
            self._show_values()

    def _show_values(self) -> None:
        self._showing = self._player.setup
        for key, field in self.fields.items():
            field.follow(self._showing, key)
            self.errors[key].hide()

    def set_style(self, style: Style) -> None:
        """On a slide its type is large, and the equation is at the foot."""
        self.setFont(style.font(0.8 if style.presenting else style.controls / style.em))
        self.equation.setVisible(not style.presenting)
        self.equation.set_theme(style.theme, style.controls * 1.25)
