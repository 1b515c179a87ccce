"""Pin and compare; predict, then reveal."""

import re
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QInputDialog, QLabel, QWidget

from betahat.running.player import Player
from betahat.widgets.controls import button, row
from simcore.errors import InputError
from simcore.figure.report import BigNumber, Panel
from simcore.numbers import Range
from simcore.teaching.hide_theory import Guess
from simcore.teaching.staging import MAX_PINS, Pin

_ANY = Range(-1e30, 1e30, (0, 1))


def parse_guess(panel: str, text: str) -> Guess:
    unit = 100 if "%" in text else 1
    ends = [
        _ANY.parse(end, "A guess") / unit for end in re.split(r"\s+to\s+", text.replace("%", "").strip(), maxsplit=1)
    ]
    return Guess(panel, min(ends), max(ends))


class TeachingBar(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.pin = button("Pin", self.add_pin, "Pin this run", "P: keep this run in grey, then change one thing")
        self.unpin = button("Unpin", lambda: player.stage(pins=()), "Remove the pins", "Shift+P")
        self.predict = button("Predict", self.advance, "Predict, then reveal", "H: hide the theory and ask the class")
        self.setLayout(row(self.pin, self.unpin, self.predict, gap=4))
        player.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        staging = self._player.staging
        self.unpin.setEnabled(bool(staging.pins))
        self.predict.setText("Reveal" if staging.hidden else "Clear guess" if staging.predicting else "Predict")

    def add_pin(self) -> None:
        player = self._player
        if player.outcome is None or not (player.m or player.setup.experiment.is_observed):
            player.failed.emit(InputError("There is nothing to pin yet. Run first."))
        elif (pin := Pin(player.outcome.setup, player.m or 1)) not in player.staging.pins:
            player.stage(pins=(*player.staging.pins, pin)[-MAX_PINS:])

    def advance(self) -> None:
        staging = self._player.staging
        if staging.hidden:
            self._player.stage(hidden=False)
        elif staging.predicting:
            self._player.stage(predicting=False, guess=None)
        else:
            self._player.stage(predicting=True, hidden=True, m=0)

    def type_guess(self, panel: Panel, numbers: Sequence[BigNumber], font: QFont | None = None) -> None:
        """If the panel has no axis for a guess, it is one at the first headline number."""
        key, prompt = panel.key, f"The {getattr(panel, panel.answer).label or 'value'}, such as 2 or 1.5 to 3:"
        if not panel.takes_guess and numbers:
            key, prompt = "", f"{numbers[0].label}\nA number, a percentage, or a range such as 5 to 20%:"
        dialog = QInputDialog(self)
        dialog.setWindowTitle("The class’s guess")
        dialog.setLabelText(prompt)
        dialog.setFont(font or self.font())
        for text in dialog.findChildren(QLabel):  # it may quote a column's name
            text.setTextFormat(Qt.TextFormat.PlainText)
        accepted = dialog.exec()
        dialog.deleteLater()
        try:
            if accepted:
                self._player.stage(predicting=True, guess=parse_guess(key, dialog.textValue()))
        except InputError as error:
            self._player.failed.emit(error)
