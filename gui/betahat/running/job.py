"""A piece of slow work as the user sees it: a title, how far it has come, and a way to cancel it."""

from collections.abc import Callable
from time import monotonic
from typing import TypeVar

from simcore.engine.cancellation import Stop, never, progress_to, raise_if_cancelled, unless

T = TypeVar("T")


class Job:
    def __init__(self, title: str = "") -> None:
        self.title = title  # without one it is not shown
        self.share = 0.0
        self.cancelled = False
        self.started = monotonic()

    def cancel(self) -> None:
        self.cancelled = True

    def run(self, work: Callable[[], T], stop: Stop = never) -> T:
        """On the calling thread. Raises Cancelled once it is cancelled, or `stop` says so."""

        def followed() -> T:
            raise_if_cancelled()
            with progress_to(self._note):
                return work()

        return unless(lambda: self.cancelled or stop(), followed)

    def _note(self, share: float) -> None:
        self.share = share
