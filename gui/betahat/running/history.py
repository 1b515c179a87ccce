"""Undo and redo for any immutable state."""

from collections import deque
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T")
_clock = count(1)


class History(Generic[T]):
    def __init__(self) -> None:
        self.past: deque[tuple[int, T]] = deque(maxlen=100)
        self.future: deque[tuple[int, T]] = deque(maxlen=100)

    def record(self, before: T) -> None:
        self.past.append((next(_clock), before))
        self.future.clear()

    def recency(self, forward: bool) -> int:
        """Of several histories, the one with the greatest has the next step to undo or redo."""
        source = self.future if forward else self.past
        return source[-1][0] if source else 0

    def step(self, now: T, forward: bool) -> T | None:
        """The state to go to, or None if there is none that way."""
        source, store = (self.future, self.past) if forward else (self.past, self.future)
        if not source:
            return None
        store.append((next(_clock), now))
        return source.pop()[1]
