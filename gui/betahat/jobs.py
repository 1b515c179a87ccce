"""Slow work on files, done off the GUI thread, one job after another."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

T = TypeVar("T")


class Jobs(QObject):
    failed = Signal(object)
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="betahat-files")
        self._then: dict[Future[Any], tuple[Callable[[Any], object], Callable[[BaseException], object]]] = {}
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._then

    def start(
        self,
        work: Callable[[], T],
        then: Callable[[T], object],
        otherwise: Callable[[BaseException], object] | None = None,
    ) -> None:
        """`work` must not touch Qt. `then` gets its result on the GUI thread."""
        future = self._executor.submit(work)
        self._then[future] = (then, otherwise or self.failed.emit)
        future.add_done_callback(self._ended.emit)

    def _finish(self, future: Future[Any]) -> None:
        if handlers := self._then.pop(future, None):
            error = future.exception()
            handlers[1](error) if error else handlers[0](future.result())

    def finish_all(self) -> None:
        """A file that was asked for is still written when the window closes."""
        self._executor.shutdown()
        self._then.clear()
