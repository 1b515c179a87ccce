"""Moves the points of a sliding panel smoothly from one resting place to the next."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation

from betahat.running.player import Player
from simcore.experiments.setup import Setup

MILLISECONDS = 1400


class Sliding(QObject):
    def __init__(self, player: Player, load: Callable[[Setup, bool], None]) -> None:
        """`load` takes the new setup, and whether it is still on its way."""
        super().__init__(player)
        self._player, self._load = player, load
        self._last = 0.0  # where it has put them
        self._motion = QVariantAnimation(self)
        self._motion.setEasingCurve(QEasingCurve.Type.InOutQuad)
        self._motion.valueChanged.connect(self._move)

    @property
    def moving(self) -> bool:
        return self._motion.state() == QVariantAnimation.State.Running

    @property
    def place(self) -> float:
        """Where the points are, or are going."""
        setup = self._player.setup
        return self._motion.endValue() if self.moving else setup[setup.slide.key] if setup.slide else 0

    def step(self, by: int) -> None:
        """From the end it goes back to the start."""
        setup = self._player.setup
        if slide := setup.slide:
            goal = math.floor(self.place) + 1 if by > 0 else math.ceil(self.place) - 1
            self._motion.stop()
            self._last = float(setup[slide.key])
            self._motion.setDuration(MILLISECONDS)
            self._motion.setStartValue(self._last)
            self._motion.setEndValue(float(goal if 0 <= goal <= slide.range.high else 0))
            self._motion.start()

    def _move(self, value: float) -> None:
        setup = self._player.setup
        if not (self.moving and setup.slide):
            return
        if setup[setup.slide.key] != self._last:  # something else has put them elsewhere
            self.stop()
            return
        self._last = value
        self._load(setup.changed({setup.slide.key: value}), value != self._motion.endValue())

    def stop(self) -> None:
        self._motion.stop()
