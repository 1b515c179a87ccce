"""macOS passes a double-clicked file as an event, where other systems pass an argument."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    opener: Callable[[Path], None] | None = None
    _wanted: Path | None = None

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._wanted = Path(event.file())
            QTimer.singleShot(0, self, self._open)
            return True
        return super().event(event)

    def _open(self) -> None:
        """It waits for the window to exist, and for any question to be answered."""
        if self.opener is None or self.activeModalWidget():
            QTimer.singleShot(100, self, self._open)
        elif path := self._wanted:
            self._wanted = None
            self.opener(path)
