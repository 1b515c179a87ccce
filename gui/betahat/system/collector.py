"""Runs Python's cycle collector on the GUI thread. Left to itself it frees Qt objects on a worker, and crashes."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer


class Collector(QObject):
    def __init__(self) -> None:
        super().__init__()
        gc.disable()
        self._modules = self._ticks = 0
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        if len(sys.modules) != self._modules:
            # What imports made lives for ever, and scanning it in each full collection would drop frames.
            self._modules = len(sys.modules)
            gc.freeze()
        else:
            gc.collect(0 if self._ticks % 10 else 2)
