"""The choices that stand above the plots: a view, and what goes on the axes."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QButtonGroup, QComboBox, QSizePolicy, QToolButton, QWidget

from betahat.running.player import Player
from betahat.widgets.controls import combo, control, label, row
from simcore.errors import InputError
from simcore.study.settings import Choice

_ONE_ROW = 80  # ems


class Bar(QWidget):
    """The first choice is a row of buttons, so that each of its options is one click away."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._choices: list[Choice] = []
        self.buttons: dict[str, QToolButton] = {}
        self.boxes: dict[str, QComboBox] = {}
        self.has_choices = bool(self._offered())
        if self.has_choices:
            self._lay_out(*self._offered())
            player.changed.connect(self._follow)
            self._follow()
        else:
            self.hide()

    def _offered(self) -> list[Choice]:
        return [param for param in self._player.setup.own_params if param.in_bar and isinstance(param, Choice)]

    def _lay_out(self, views: Choice, *others: Choice) -> None:
        group, parts, boxes = QButtonGroup(self), row(gap=3), row(gap=3)
        for value, text in views.options.items():
            self.buttons[value] = made = control(QToolButton(), text)
            made.setText(text)
            made.setCheckable(True)
            made.clicked.connect(partial(self._choose, views.key, value))
            group.addButton(made)
            parts.addWidget(made)
        for param in others:
            self.boxes[param.key] = box = combo(param.label, [])
            box.setMinimumContentsLength(2)
            box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            box.activated.connect(lambda _, key=param.key, box=box: self._choose(key, box.currentData()))
            line = parts if param is others[0] else boxes
            line.addWidget(label(f" {param.label}"))
            line.addWidget(box, 1)
        if not others:
            parts.addStretch(1)
        self._both = row(gap=3)
        self._both.addLayout(parts, 1)
        self._both.addLayout(boxes, 1)
        self._both.setContentsMargins(10, 3, 10, 3)
        self.setLayout(self._both)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.has_choices:
            ways, wide = QBoxLayout.Direction, self.width() > _ONE_ROW * self.fontInfo().pixelSize()
            self._both.setDirection(ways.LeftToRight if wide else ways.TopToBottom)

    def _choose(self, key: str, value: str, *_: object) -> None:
        try:
            self._player.load(self._player.setup.changed({key: value}))
        except InputError as error:
            self._player.failed.emit(error)
            self._follow()

    def next_view(self) -> None:
        if self.has_choices:
            key, views = self._choices[0].key, list(self.buttons)
            self._choose(key, views[(views.index(self._player.setup[key]) + 1) % len(views)])

    def _follow(self) -> None:
        setup, offered = self._player.setup, self._offered()
        self.buttons[setup[offered[0].key]].setChecked(True)
        for param in offered[1:]:
            box = self.boxes[param.key]
            if param not in self._choices:
                box.clear()
                for value, text in param.options.items():
                    box.addItem(text, value)
                box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 30)
            box.setCurrentIndex(box.findData(setup[param.key]))
        self._choices = offered
