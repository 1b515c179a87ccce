"""Runs Python's cycle collector on the GUI thread. Left to itself it frees Qt objects on a worker, and crashes."""

import gc
import sys
from time import process_time

from PySide6.QtCore import QObject, QTimer

# With every tab open a full collection takes a tenth of a second, so it waits for a run to end.
_TICKS_AT_REST, _TICKS_AT_WORK = 10, 40
_AT_REST = 0.1  # seconds of the processor in a tick


class Collector(QObject):
    def __init__(self) -> None:
        super().__init__()
        gc.disable()
        self._modules = self._ticks = 0
        self._used = process_time()
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        before, self._used = self._used, process_time()
        if len(sys.modules) != self._modules:
            # What imports made lives for ever, and scanning it in each full collection would drop frames.
            self._modules = len(sys.modules)
            gc.freeze()
        elif self._ticks >= (_TICKS_AT_REST if self._used - before < _AT_REST else _TICKS_AT_WORK):
            self._ticks = 0
            gc.collect()
        else:
            gc.collect(0)
