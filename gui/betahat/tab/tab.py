"""The one tab class. It knows no experiment: all it shows comes from parameters and reports."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from betahat.running.player import Player
from betahat.running.worker import Worker
from betahat.tab.bar import Bar
from betahat.tab.form import Form
from betahat.tab.sliding import Sliding
from betahat.tab.stage import Stage
from betahat.tab.teaching_bar import TeachingBar
from betahat.tab.transport import Transport
from betahat.widgets.controls import column, row
from betahat.widgets.style import Style
from simcore.errors import InputError
from simcore.experiments.setup import Setup
from simcore.teaching.outcome import Outcome

_SIDE = 23  # the width of the form, in ems


class Tab(QWidget):
    restyled = Signal(object)
    resized = Signal()
    scene_coming = Signal()  # its settings are about to be loaded

    def __init__(self, setup: Setup, worker: Worker) -> None:
        super().__init__()
        self.player = Player(setup, worker, self)
        self._own = setup
        self._scene_setup: Setup | None = None
        self.shows_scene = False  # or did, and may still have its words
        self.form = Form(self.player)
        self.stage = Stage(self.player)
        self.transport = Transport(self.player)
        self.teaching = TeachingBar(self.player)
        self.teaching.setContentsMargins(8, 0, 8, 0)
        self._side = QWidget()
        self._side_rows = column(self.form, self.teaching, grow=self.form, gap=0)
        self._side.setLayout(self._side_rows)
        self.bar = Bar(self.player)
        self.sliding = Sliding(self.player, self._load_slid)
        self.form.slide_wanted.connect(lambda: self.sliding.step(1))
        self._style: Style | None = None
        self.stand_in: QWidget | None = None  # for the stage, while that is on another screen
        middle = column(self.bar, self.stage, grow=self.stage, gap=0)
        self._top = row(self._side, middle, grow=middle, gap=0)
        self.setLayout(column(self._top, self.transport, grow=self._top, gap=0))
        self.form.entered.connect(self.take_keys)
        self.player.shown.connect(self._show)
        self.stage.canvas.interaction.edited.connect(self._edit)
        self.stage.canvas.interaction.inspected.connect(lambda cell, row: self.player.inspect((cell, row)))
        self.stage.canvas.interaction.guessed.connect(lambda guess: self.player.stage(guess=guess))
        self.stage.detail_close.clicked.connect(lambda: self.player.inspect(None))

    def _edit(self, key: str, value: object, dragging: bool) -> None:
        try:
            self.player.change({key: value}, dragging)
        except InputError as error:
            self.player.failed.emit(error)

    def _load_slid(self, setup: Setup, moving: bool) -> None:
        """A scene whose points have moved is still that scene."""
        if self.player.setup is self._scene_setup:
            self._scene_setup = setup
        self.player.load(setup, keep_axes=True, dragging=moving)

    def _show(self) -> None:
        assert self.player.outcome is not None
        self.stage.show_outcome(self.player.outcome)
        if not self.player.setup.is_typed:
            self.form.equation.set_items(self.player.outcome.report.words.equation)

    def set_style(self, style: Style) -> None:
        if style == self._style:
            return
        self._style = style
        self.show_settings(not style.presenting)
        self.transport.setVisible(not style.presenting)
        self.teaching.setVisible(not style.presenting)
        self.form.set_style(style)
        self.set_side_width(_SIDE * self.form.font().pixelSize())
        self.transport.set_style(style)
        if not self.stand_in:
            self.stage.set_style(style)
        self.restyled.emit(style)

    def set_side_width(self, pixels: int) -> None:
        self._side.setFixedWidth(pixels)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def replace_form(self, holder: QWidget) -> None:
        """With a widget that has taken the form in."""
        self._side_rows.insertWidget(0, holder, 1)

    @property
    def shows_settings(self) -> bool:
        return not self._side.isHidden()

    def show_settings(self, shown: bool) -> None:
        self._side.setVisible(shown)
        self.bar.setVisible(shown and self.bar.has_choices)

    def take_keys(self) -> None:
        """From any control, so that the single keys are commands again."""
        (self.stand_in or self.stage).setFocus()

    def lend_stage(self, stand_in: QWidget) -> Stage:
        self._top.replaceWidget(self.stage, stand_in)
        self.stand_in = stand_in
        stand_in.show()
        return self.stage

    def take_stage_back(self) -> None:
        if self.stand_in and self._style:
            self._top.replaceWidget(self.stand_in, self.stage)
            self.stand_in.hide()
            self.stand_in = None
            self.stage.set_style(self._style)
            self.stage.show()

    @property
    def own_setup(self) -> Setup:
        """The user's settings, as opposed to those of a scene that is merely on show."""
        return self._own if self.player.setup is self._scene_setup else self.player.setup

    def mark_as_scene(self, setup: Setup) -> None:
        self._own, self._scene_setup, self.shows_scene = self.own_setup, setup, True
        self.sliding.stop()
        self.scene_coming.emit()

    def show_only(self, *keys: str) -> None:
        """With no keys, all panels."""
        self.player.stage(panels=keys)

    def next_panel(self) -> None:
        """Fills the stage with each panel in turn, and then shows all again."""
        if self.player.outcome:
            keys, shown = [panel.key for panel in self.player.outcome.report.all_panels], self.player.staging.panels
            place = keys.index(shown[0]) + 1 if len(shown) == 1 and shown[0] in keys else 0
            self.show_only(*keys[place : place + 1])

    def type_guess(self) -> None:
        """On the panel that has the focus, or else on the last that takes one."""
        views = sorted(self.stage.canvas.views, key=lambda view: (view.hasFocus(), view.seen().takes_guess))
        if views:
            self.teaching.type_guess(views[-1].seen(), self.stage.numbers.numbers, self.stage.notes.font())

    def reset_view(self) -> None:
        self.stage.canvas.reset_views()
        self.player.refresh(keep_axes=False)

    def as_seen(self) -> Outcome | None:
        """The outcome on screen, zoomed as it is."""
        outcome = self.player.outcome
        seen = self.stage.canvas.as_seen()
        return replace(outcome, report=replace(outcome.report, panels=seen)) if outcome and seen else None
