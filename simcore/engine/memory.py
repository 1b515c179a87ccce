"""Keeps the arrays that are asked for again and again, up to a total size."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from simcore.engine.arrays import Floats, frozen

_MOST_NOTED = 2000  # keys


class Memory:
    """Any thread may use it. An array that is asked for only once is not kept, since fresh memory is slow."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._kept: OrderedDict[Hashable, Floats] = OrderedDict()
        self._noted: set[Hashable] = set()
        self.bytes = 0

    def get(self, key: Hashable, make: Callable[[], Floats]) -> Floats:
        """The array of that key, which is made if it is not kept. One that is kept is read-only."""
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
            is_new = key not in self._noted
            if len(self._noted) >= _MOST_NOTED:
                self._noted.clear()
            self._noted.add(key)
        if is_new:
            return make()
        values = frozen(make())
        with self._lock:
            self.bytes += 0 if key in self._kept else values.nbytes
            self._kept[key] = values
            while self.bytes > self._most_bytes:
                self.bytes -= self._kept.popitem(last=False)[1].nbytes
        return values

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._noted.clear()
            self.bytes = 0
