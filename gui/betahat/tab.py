"""The one tab class. It knows no experiment: all it shows comes from parameters and reports."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from betahat.controls import column, row
from betahat.form import Form
from betahat.look import Look
from betahat.player import Player
from betahat.stage import Stage
from betahat.transport import Transport
from betahat.worker import Worker
from simcore.errors import InputError
from simcore.experiment import Setup
from simcore.outcome import Outcome


class Tab(QWidget):
    def __init__(self, setup: Setup, worker: Worker) -> None:
        super().__init__()
        self.player = Player(setup, worker, self)
        self.form = Form(self.player)
        self.stage = Stage(setup.experiment.question)
        self.transport = Transport(self.player)
        top = row(self.form, self.stage, grow=self.stage, gap=0)
        self.setLayout(column(top, self.transport, grow=top, gap=0))
        self.player.shown.connect(self._show)
        self.stage.canvas.handling.edited.connect(self._edit)
        self.stage.canvas.handling.inspected.connect(lambda cell, row: self.player.inspect((cell, row)))
        self.stage.detail_close.clicked.connect(lambda: self.player.inspect(None))

    def _edit(self, key: str, value: object, dragging: bool) -> None:
        try:
            self.player.change({key: value}, dragging)
        except InputError as error:
            self.player.failed.emit(error)

    def _show(self) -> None:
        assert self.player.outcome is not None
        self.stage.show_outcome(self.player.outcome)
        self.form.equation.set_items(self.player.outcome.report.words.equation)

    def set_look(self, look: Look) -> None:
        for part in (self.form, self.stage, self.transport):
            part.set_look(look)

    def reset_view(self) -> None:
        self.stage.canvas.reset_views()
        self.player.refresh(keep_axes=False)

    def as_seen(self) -> Outcome | None:
        """The outcome on screen, zoomed as it is."""
        outcome = self.player.outcome
        return outcome and replace(outcome, report=replace(outcome.report, panels=self.stage.canvas.as_seen()))
