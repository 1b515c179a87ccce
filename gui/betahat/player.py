"""The state of one tab's run. Every action becomes a numbered Request; only the newest Frame is shown."""

from collections.abc import Mapping
from itertools import count

from PySide6.QtCore import QObject, QTimer, Signal

from betahat.history import History
from betahat.worker import Frame, Request, Worker
from simcore.errors import InputError
from simcore.experiment import MAX_M, Setup
from simcore.figure.layout import Held
from simcore.outcome import Outcome
from simcore.params import PointsParam

DEFAULT_SECONDS = 10.0
_numbers = count(1)


class Player(QObject):
    changed = Signal()  # the setup or the state of the run
    shown = Signal()  # a new outcome
    failed = Signal(object)

    def __init__(self, setup: Setup, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.setup = setup
        self.outcome: Outcome | None = None
        self.seconds: float | None = DEFAULT_SECONDS
        self.running = False  # heading for the goal
        self.busy = False  # the last request is not yet fully on screen
        self._worker = worker
        self.inspecting: tuple[str, int] | None = None
        self.history: History[tuple[Setup, int]] = History()
        self._dragging = False
        self._position = setup.experiment.start  # the m that a change of settings replays to
        self._latest = self._oldest_wanted = 0
        self._arrived: Frame | None = None
        self._catching_up = False
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._show_newest)
        worker.frame_ready.connect(self._receive)

    @property
    def m(self) -> int:
        return self.outcome.m if self.outcome else 0

    @property
    def can_pause(self) -> bool:
        return self.running or (self.busy and self._catching_up)

    def run(self) -> None:
        """From a finished run, this extends it."""
        self._make_room(self._position + 1)
        self.running = self._position < self.setup.goal
        self.refresh()

    def pause(self) -> None:
        self.go_to(self.m)

    def toggle(self) -> None:
        self.pause() if self.can_pause else self.run()

    def step(self, replications: int) -> None:
        self.go_to(self._position + replications)

    def go_to(self, m: int) -> None:
        self._make_room(m)
        self._position, self.running = max(0, min(m, self.setup.goal)), False
        self.refresh()

    def reset(self) -> None:
        self.inspecting = None
        self.go_to(self.setup.experiment.start)

    def inspect(self, replication: tuple[str, int] | None) -> None:
        self.inspecting = replication
        self.refresh()

    def set_pace(self, seconds: float | None) -> None:
        self.seconds = seconds
        self.refresh()

    def change(self, values: Mapping[str, object], dragging: bool = False) -> None:
        """Raises InputError, and then nothing has changed."""
        setup = self.setup.changed(values)
        # Points edited by hand become the first sample, whichever sample they were taken from.
        by_hand = any(isinstance(setup.experiment.all_params[key], PointsParam) for key in values)
        self.load(setup, keep_axes=True, dragging=dragging, m=1 if by_hand else None)

    def load(self, setup: Setup, keep_axes: bool = False, dragging: bool = False, m: int | None = None) -> None:
        """Stays at the current m, unless given another."""
        if setup != self.setup and not self._dragging:  # a whole drag is one step to undo
            self.history.record((self.setup, self._position))
        self._dragging = dragging and (self._dragging or setup != self.setup)
        self.setup = setup
        if m is not None:
            self._position, self.running = m, False
        self.refresh(keep_axes, dragging)

    def undo(self, redo: bool = False) -> None:
        if state := self.history.travel((self.setup, self._position), forward=redo):
            (self.setup, self._position), self.running = state, False
            self.refresh()

    def suspend(self) -> None:
        """The tab is leaving the screen, and the worker is about to serve another."""
        self.running = self.busy = False
        self._oldest_wanted, self._arrived = next(_numbers), None

    def refresh(self, keep_axes: bool = True, dragging: bool = False) -> None:
        self._latest = next(_numbers)
        if not dragging:  # while a slider moves, a picture just behind it is better than none
            self._oldest_wanted = self._latest
        floor = min(self._position, self.setup.goal)
        if not dragging:
            self._position = floor
        held = Held.of(self.outcome.report, dragging) if self.outcome and keep_axes else None
        target, seconds = (self.setup.goal, self.seconds) if self.running else (floor, None)
        self.busy, self._catching_up = True, False
        self._worker.submit(Request(self._latest, self.setup, floor, target, seconds, held, self.inspecting))
        self.changed.emit()

    def _make_room(self, m: int) -> None:
        goal = self.setup.goal
        while goal < min(m, MAX_M):
            goal = min(max(2 * goal, 20), MAX_M)
        if goal != self.setup.goal:
            self.setup = self.setup.changed({"m": goal})
        elif m > MAX_M and self._position == MAX_M:
            self.failed.emit(InputError(f"A run stops at {MAX_M:,} replications."))

    def _receive(self, frame: Frame) -> None:
        if frame.request.setup.experiment is self.setup.experiment:
            self._arrived = frame
            self._timer.start()

    def _show_newest(self) -> None:
        frame, self._arrived = self._arrived, None
        if frame is None or frame.request.number < self._oldest_wanted:
            return
        if frame.request.number == self._latest:
            self.busy = self._catching_up = not frame.done
            self.running = self.running and not frame.done
        if frame.outcome is None:
            if self.outcome:  # back to the last good run
                self.setup, self._position = self.outcome.setup, self.m
            self.failed.emit(frame.error)
        else:
            self.outcome = frame.outcome
            if frame.request.target > frame.request.floor:
                self._position = max(self._position, self.m)
            self.shown.emit()
        self.changed.emit()
