"""What a player is doing, and which frames it still wants. There is no Qt here."""

from enum import Enum, auto
from itertools import count

_numbers = count(1)


class Phase(Enum):
    HIDDEN = auto()  # the worker serves another tab
    QUEUED = auto()  # hidden, and to run once it is shown
    IDLE = auto()  # the last request is fully on screen
    WAITING = auto()  # for the first frame of the last request
    CATCHING_UP = auto()  # its frames are coming in, short of the position
    RUNNING = auto()


class Event(Enum):
    SHOW = auto()
    HIDE = auto()
    RUN = auto()
    STOP = auto()  # the next request is for a fixed position
    HALT = auto()  # the picture stays as it is
    REQUEST = auto()
    FRAME = auto()
    LAST_FRAME = auto()


_ON_SCREEN = (Phase.IDLE, Phase.WAITING, Phase.CATCHING_UP, Phase.RUNNING)
# An event leaves a phase that it does not list as it is.
_TRANSITIONS: dict[Event, dict[Phase, Phase]] = {
    Event.SHOW: {Phase.HIDDEN: Phase.IDLE, Phase.QUEUED: Phase.RUNNING},
    Event.HIDE: dict.fromkeys(Phase, Phase.HIDDEN),
    Event.RUN: {Phase.HIDDEN: Phase.QUEUED, **dict.fromkeys(_ON_SCREEN, Phase.RUNNING)},
    Event.STOP: {Phase.QUEUED: Phase.HIDDEN, Phase.RUNNING: Phase.WAITING},
    Event.HALT: {Phase.QUEUED: Phase.HIDDEN, **dict.fromkeys(_ON_SCREEN, Phase.IDLE)},
    Event.REQUEST: {Phase.IDLE: Phase.WAITING, Phase.CATCHING_UP: Phase.WAITING},
    Event.FRAME: {Phase.WAITING: Phase.CATCHING_UP},
    Event.LAST_FRAME: dict.fromkeys(_ON_SCREEN, Phase.IDLE),
}


class PlayerState:
    def __init__(self) -> None:
        self.phase = Phase.HIDDEN
        # Until a picture on fresh axes has been shown, later requests must not bring the old ones back.
        self.axes_stale = False
        self._target: tuple[int, float] | None = None
        self._in_drag = False  # that has changed a setting
        self._latest = self._oldest_wanted = self._shown = 0  # numbers of requests

    @property
    def on_screen(self) -> bool:
        return self.phase in _ON_SCREEN

    @property
    def running(self) -> bool:
        return self.phase in (Phase.RUNNING, Phase.QUEUED)

    @property
    def busy(self) -> bool:
        """The last request is not yet fully on screen."""
        return self.on_screen and self.phase is not Phase.IDLE

    @property
    def can_pause(self) -> bool:
        return self.running or self.phase is Phase.CATCHING_UP

    @property
    def shows_latest(self) -> bool:
        return self._shown == self._latest

    @property
    def target(self) -> tuple[int, float] | None:
        """The m and the seconds of this run, if they are not the goal and the usual pace."""
        return self._target if self.running else None

    def _on(self, event: Event) -> None:
        self.phase = _TRANSITIONS[event].get(self.phase, self.phase)

    def show(self) -> None:
        self._on(Event.SHOW)

    def hide(self) -> None:
        self._on(Event.HIDE)
        self._oldest_wanted = next(_numbers)

    def run(self, target: tuple[int, float] | None = None) -> None:
        self._on(Event.RUN)
        self._target = target

    def stop(self) -> None:
        self._on(Event.STOP)

    def halt(self) -> None:
        self._on(Event.HALT)
        self._oldest_wanted = next(_numbers)

    def request(self, keep_axes: bool = True, dragging: bool = False) -> int:
        """Returns the number of the new request."""
        self._on(Event.REQUEST)
        self._latest = next(_numbers)
        if not dragging:  # while a slider moves, a picture just behind it is better than none
            self._oldest_wanted = self._latest
        if not keep_axes:
            self.axes_stale = True
        return self._latest

    def begins_undo_step(self, changes: bool, dragging: bool) -> bool:
        """Told of every edit, since a whole drag is one step to undo."""
        begins = changes and not self._in_drag
        self._in_drag = dragging and (self._in_drag or changes)
        return begins

    def wants(self, number: int) -> bool:
        return number >= self._oldest_wanted

    def received(self, number: int, done: bool) -> None:
        """A wanted frame, with a picture or an error."""
        if number == self._latest:
            self._on(Event.LAST_FRAME if done else Event.FRAME)

    def shown(self, number: int) -> None:
        self._shown = number
        self.axes_stale = False
