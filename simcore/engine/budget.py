"""One limit on the memory of many runs. Rows are a pure function of their cell, so any can be let go."""

import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Protocol


class Holder(Protocol):
    @property
    def size(self) -> int:
        """In bytes."""

    def spare(self) -> Iterator[tuple[int, int, Callable[[], object]]]:
        """For each piece that it can do without: when that was last used, its bytes, and how to drop it."""


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit = limit  # in bytes
        self._holders: weakref.WeakSet[Holder] = weakref.WeakSet()
        self._lock = threading.Lock()

    def add(self, holder: Holder) -> None:
        with self._lock:
            self._holders.add(holder)

    @property
    def used(self) -> int:
        with self._lock:
            return sum(holder.size for holder in self._holders)

    def enforce(self) -> None:
        """Drops what was used longest ago, and a little more so that it is seldom needed."""
        if (used := self.used) <= self.limit:
            return
        with self._lock:
            for _, size, drop in sorted((p for holder in self._holders for p in holder.spare()), key=lambda p: p[0]):
                if used <= 0.95 * self.limit:
                    break
                drop()
                used -= size
