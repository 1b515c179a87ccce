"""Runs Python's cycle collector on the GUI thread. Left to itself it frees Qt objects on a worker, and crashes."""

import gc
import sys
from time import process_time

from PySide6.QtCore import QObject, QTimer

# A full collection takes a tenth of a second, so it waits for a run to end.
_TICKS_AT_REST, _TICKS_AT_WORK = 10, 40
_AT_REST = 0.1  # seconds of the processor in a tick


class Collector(QObject):
    """What has lived long is frozen, so that a collection in mid-run passes over it. One at rest looks at all."""

    def __init__(self) -> None:
        super().__init__()
        gc.disable()
        self._modules = self._ticks = 0
        self._used = self._used_at_full = process_time()
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        before, self._used = self._used, process_time()
        is_at_rest, has_worked = self._used - before < _AT_REST, self._used - self._used_at_full > 5 * _AT_REST
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            gc.freeze()
        elif is_at_rest and has_worked and self._ticks >= _TICKS_AT_REST:
            gc.unfreeze()  # a window that was open when it was frozen may be closed by now
            gc.collect()
            gc.freeze()
            self._ticks, self._used_at_full = 0, process_time()
        elif self._ticks % _TICKS_AT_WORK == 0:
            gc.collect()
        else:
            gc.collect(0)
