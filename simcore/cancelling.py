"""Lets one thread call off a computation on another, between two passes over an array.

At the largest n a single block or report takes a third of a second, which is too long to wait for.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Stop = Callable[[], bool]


class Cancelled(Exception):
    pass


def never() -> bool:
    return False


_stop: ContextVar[Stop] = ContextVar("stop", default=never)


def unless(stop: Stop, work: Callable[[], T]) -> T:
    """Raises Cancelled at the first `give_way` of `work` at which `stop` says so."""
    token = _stop.set(stop)
    try:
        return work()
    finally:
        _stop.reset(token)


def give_way() -> None:
    """Call it only where nothing is half changed."""
    if _stop.get()():
        raise Cancelled
