"""Lets one thread follow a computation on another, and call it off between two passes over an array.

At the largest n a single block or report takes a third of a second, which is too long to wait for.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Stop = Callable[[], bool]
Listener = Callable[[float], None]  # takes the share of the work that is done


class Cancelled(Exception):
    pass


def never() -> bool:
    return False


_stop: ContextVar[Stop] = ContextVar("stop", default=never)
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda share: None)


def unless(stop: Stop, work: Callable[[], T]) -> T:
    """Raises Cancelled at the first `raise_if_cancelled` of `work` at which `stop` says so."""
    token = _stop.set(stop)
    try:
        return work()
    finally:
        _stop.reset(token)


def raise_if_cancelled() -> None:
    """Call it only where nothing is half changed."""
    if _stop.get()():
        raise Cancelled


def cancellable(items: Iterable[T]) -> Iterator[T]:
    """Raises Cancelled now and then, if it should."""
    for count, item in enumerate(items):
        if not count % 10_000:
            raise_if_cancelled()
        yield item


def report_progress(share: float) -> None:
    """Raises Cancelled, if it should."""
    raise_if_cancelled()
    _listener.get()(share)


@contextmanager
def progress_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def part_of_progress(start: float, end: float) -> Iterator[None]:
    """The work inside makes up this stretch of the whole."""
    whole = _listener.get()
    report_progress(start)
    with progress_to(lambda share: whole(start + (end - start) * share)):
        yield
