"""Undo and redo for any immutable state."""

from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")


class History(Generic[T]):
    def __init__(self) -> None:
        self.past: deque[T] = deque(maxlen=200)
        self.future: deque[T] = deque(maxlen=200)

    def record(self, before: T) -> None:
        self.past.append(before)
        self.future.clear()

    def travel(self, now: T, forward: bool) -> T | None:
        """The state to go to, or None if there is none that way."""
        source, store = (self.future, self.past) if forward else (self.past, self.future)
        if not source:
            return None
        store.append(now)
        return source.pop()
