"""The bar that runs, steps and paces an experiment."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSlider, QWidget

from betahat.running.player import DEFAULT_SECONDS, Player
from betahat.widgets.controls import button, control, label, row, tick_box
from betahat.widgets.style import Style

STEPS = (1, 10, 1000)
_SECONDS = (60.0, 30.0, 20.0, DEFAULT_SECONDS, 5.0, 3.0, 1.5)


class Transport(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.run = button("Run", player.toggle, "Run or pause", "Space")
        self.steps = {
            step: button(f"+{step}", partial(player.step, step), f"Add {step}", f"Key {key}")
            for key, step in enumerate(STEPS, start=1)
        }
        self.steps[1].setText(player.setup.experiment.step_name)
        self.reset = button("Reset", player.reset, tip="R")
        self.pace = control(QSlider(Qt.Orientation.Horizontal), "Pace")
        self.pace.setRange(0, len(_SECONDS) - 1)
        self.pace.setPageStep(1)
        self.pace.setValue(_SECONDS.index(DEFAULT_SECONDS))
        self.full_speed = tick_box("Full speed")
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress")
        self.progress.setMinimumWidth(20)
        self.count = label()
        self.extras = row()
        buttons = (self.run, *self.steps.values(), self.reset)
        pace = row(label(" Pace"), self.pace, self.full_speed)
        self.setLayout(row(*buttons, pace, self.progress, self.count, self.extras, grow=self.progress, margin=6))
        self.pace.valueChanged.connect(self._set_pace)
        self.full_speed.toggled.connect(self._set_pace)
        player.changed.connect(self._follow)

    def _set_pace(self) -> None:
        seconds = _SECONDS[self.pace.value()]
        self.pace.setEnabled(not self.full_speed.isChecked())
        self.pace.setToolTip(f"A whole run in about {seconds:g} seconds")
        self._player.set_pace(None if self.full_speed.isChecked() else seconds)

    def _follow(self) -> None:
        player, goal = self._player, self._player.setup.goal
        self.run.setText("❚❚ Pause" if player.can_pause else "▶ Extend" if player.m >= goal else "▶ Run")
        self.progress.setUpdatesEnabled(False)  # or it paints at once, and all the plots with it
        self.progress.setValue(min(1000, 1000 * player.m // goal))
        self.progress.setUpdatesEnabled(True)
        symbol = player.setup.experiment.counter.symbol
        self.count.setText(f"{symbol} = {player.m:,} / {goal:,}")
        self.count.setFixedWidth(self.count.fontMetrics().horizontalAdvance(f"{symbol} = {goal:,} / {goal:,} "))

    def set_style(self, style: Style) -> None:
        bold = style.font(style.controls * 1.1 / style.em, bold=True)
        self.run.setFont(bold)
        self.count.setFont(bold)
        self.run.setFixedWidth(8 * style.controls)
        self.pace.setMaximumWidth(6 * style.controls)
        self.full_speed.setMinimumWidth(self.full_speed.sizeHint().width())
        for small in (*self.steps.values(), self.reset):
            small.setFixedWidth(round(max(4.6, 0.66 * len(small.text())) * style.controls))
        self._follow()
