"""The foot of a slide: the process, one setting to move, and how far the run and the lecture are."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from betahat.running.player import Player
from betahat.widgets.controls import control, label, row
from betahat.widgets.style import Style
from simcore.errors import InputError
from simcore.experiments.settings import Number, Param
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.teaching.outcome import Outcome
from simcore.teaching.story import renamer
from simcore.teaching.what_if import key_setting, stops

_LEAST_WIDTH = 36  # ems


class Strip(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__(autoFillBackground=True)
        self._player = player
        self.place = ""  # where in a lecture
        self.param: Number | None = None
        self._among: Mapping[str, Param] = {}
        self._stops: list[float] = []
        self.gist, self.setting, self.counter = label(wrap=True), label(), label()
        self.gist.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.hint = label("↑↓")
        self.hint.setToolTip("↑ and ↓ move it. S shows the other settings.")
        self.slider = control(QSlider(Qt.Orientation.Horizontal), "The scene’s setting")
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderReleased.connect(self._slid)
        self.setBackgroundRole(self.palette().ColorRole.Window)
        self.setLayout(row(self.gist, self.setting, self.slider, self.hint, self.counter, grow=self.gist))
        player.changed.connect(self._follow)

    def forget(self) -> None:
        """Before another scene, which may offer another setting."""
        self.param = None

    def _follow(self) -> None:
        """It keeps to one setting, and keeps among its stops every value that this has had."""
        if self.isHidden():
            return
        setup = self._player.setup
        if self.param is None or self._among != setup.params:  # an edit of a model changes them
            self._among = setup.params
            self.param, self._stops = key_setting(setup, self._player.staging), []
        for part in (self.setting, self.slider, self.hint):
            part.setVisible(self.param is not None)
        if self.param:
            value = setup[self.param.key]
            self._stops = stops(self.param, value, *self._stops)
            self.slider.blockSignals(True)
            self.slider.setMaximum(len(self._stops) - 1)
            self.slider.setValue(self._stops.index(value))
            self.slider.blockSignals(False)
            self.setting.setText(self._text(self.param, value))
            self.setting.setFixedWidth(
                max(self.fontMetrics().horizontalAdvance(self._text(self.param, v)) for v in self._stops) + 4
            )

    def _name(self, param: Param) -> str:
        return renamer(self._player.staging.names)(param.name)

    def _text(self, param: Number, value: float) -> str:
        return f"{self._name(param)} = {readable(value, 4)}"

    def _slid(self) -> None:
        if self.param:
            try:
                self._player.change({self.param.key: self._stops[self.slider.value()]}, self.slider.isSliderDown())
            except InputError as error:
                self._player.failed.emit(error)
                self._follow()

    def move_setting(self, by: int) -> None:
        self.slider.setValue(self.slider.value() + by)

    def show_outcome(self, outcome: Outcome) -> None:
        self._follow()
        param = self.param and outcome.setup.params.get(self.param.key)  # the outcome may be of another model
        offered = param and f"{self._name(param)} = {param.show(outcome.setup[param.key])}"
        first, *others = outcome.report.words.gist
        self.gist.setText(
            ",  ".join(filter(None, [first, *(part.replace(" ", "\xa0") for part in others if part != offered)]))
        )
        self.counter.setText(f"{outcome.count()}    {self.place}".rstrip())
        longest = f"{outcome.setup.experiment.counter.symbol} = {outcome.setup.goal:,}    {self.place}"
        self.counter.setFixedWidth(self.fontMetrics().horizontalAdvance(longest) + 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Beside the settings there is no room for the process, and they state it."""
        self.gist.setVisible(self.width() > _LEAST_WIDTH * self.font().pixelSize())

    def set_style(self, style: Style) -> None:
        em, theme = style.em, style.theme
        self.setFont(style.font())
        self.setVisible(style.presenting)
        self.slider.setFixedSize(6 * em, em)
        self.slider.setStyleSheet(
            f"QSlider::groove {{height: {em // 4}px; background: {theme.colour(Role.PIN1)}}}"
            f"QSlider::handle {{width: {em // 4 * 3}px; margin: -{em // 4}px 0; border-radius: {em // 4}px;"
            f" background: {theme.colour(Role.SIMULATED)}}}"
        )
        self.counter.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = self.layout()
        assert layout is not None
        layout.setContentsMargins(12, em // 4, 12, em // 4)
        layout.setSpacing(em // 2)
