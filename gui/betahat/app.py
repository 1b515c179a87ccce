"""Starts the window."""

import signal
import sys
from functools import cache

from PySide6.QtWidgets import QApplication

from betahat.canvas import GarbageCollector
from betahat.window import Window


@cache
def prepare() -> GarbageCollector:
    """Once the QApplication exists, and before any window does."""
    QApplication.setApplicationName("Betahat")
    QApplication.setStyle("Fusion")
    sys.setswitchinterval(0.001)  # a busy thread hands the interpreter back to the GUI sooner
    return GarbageCollector(interval=1.0)  # collecting Qt objects on a worker thread would crash


def main() -> int:
    application = QApplication(sys.argv)
    prepare()
    window = Window()
    sys.excepthook = lambda kind, error, traceback: window.toast.raised.emit(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    return application.exec()
