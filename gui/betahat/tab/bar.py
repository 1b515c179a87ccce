"""The choice that stands above the plots."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from betahat.running.player import Player
from betahat.widgets.controls import control, row
from simcore.errors import InputError
from simcore.experiments.settings import Choice


def tool_button(text: str) -> QToolButton:
    made = control(QToolButton(), text)
    made.setText(text)
    return made


class Bar(QWidget):
    """A row of buttons, so that each option is one click away. A typed model brings its own."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.buttons: dict[str, QToolButton] = {}
        self.row = row(gap=3)
        self.row.setContentsMargins(10, 3, 10, 3)
        self.setLayout(self.row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()
        own = (param for param in player.setup.own_params if param.in_bar and isinstance(param, Choice))
        if not player.setup.is_typed and (choice := next(own, None)):
            self.offer(choice.options, partial(self._choose, choice.key))
            player.changed.connect(lambda: self.check(player.setup[choice.key]))
            self.check(player.setup[choice.key])

    @property
    def has_choices(self) -> bool:
        return bool(self.buttons)

    def offer(self, options: Mapping[str, str], choose: Callable[[str], None]) -> None:
        """Each has a value and a label."""
        for value, text in options.items():
            self.buttons[value] = made = tool_button(text)
            made.setCheckable(True)
            made.clicked.connect(lambda _, value=value: choose(value))
            self.row.addWidget(made)
        self.row.addStretch(1)
        if self.parent():  # without one it would open as a window, and take the keys. Its tab shows it later.
            self.show()

    def check(self, *values: str) -> None:
        for value, made in self.buttons.items():
            made.setChecked(value in values)

    def _choose(self, key: str, value: str) -> None:
        try:
            self._player.load(self._player.setup.changed({key: value}))
        except InputError as error:
            self._player.failed.emit(error)
        self.check(self._player.setup[key])

    def next_view(self) -> None:
        """It passes over any that is of no use."""
        buttons = list(self.buttons.values())
        last = max((place for place, made in enumerate(buttons) if made.isChecked()), default=-1)
        if following := [made for made in buttons[last + 1 :] + buttons[: last + 1] if made.isEnabled()]:
            following[0].click()
