"""Slow work on files, done off the GUI thread. Jobs in one lane take turns, and no lane waits for another."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from betahat.running.job import Job
from simcore.engine.cancellation import Cancelled

T = TypeVar("T")


class _Started(NamedTuple):
    job: Job
    then: Callable[[Any], object]
    otherwise: Callable[[BaseException], object]


class Jobs(QObject):
    failed = Signal(object)
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        self._started: dict[Future[Any], _Started] = {}
        self._closed = False
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._started

    @property
    def unfinished(self) -> list[Job]:
        return [started.job for started in self._started.values()]

    def start(
        self,
        work: Callable[[], T],
        then: Callable[[T], object],
        otherwise: Callable[[BaseException], object] | None = None,
        title: str = "",
        lane: str = "",
    ) -> Job:
        """`work` must not touch Qt. `then` gets its result on the GUI thread, or `otherwise` its error or Cancelled."""
        job = Job(title)
        if self._closed:
            return job
        if lane not in self._lanes:
            self._lanes[lane] = ThreadPoolExecutor(1, thread_name_prefix="betahat-files")
        future = self._lanes[lane].submit(job.run, work)
        self._started[future] = _Started(job, then, otherwise or self._report)
        future.add_done_callback(self._ended.emit)
        return job

    def _report(self, error: BaseException) -> None:
        if not isinstance(error, Cancelled):
            self.failed.emit(error)

    def _finish(self, future: Future[Any]) -> None:
        if started := self._started.pop(future, None):
            if error := future.exception():
                started.otherwise(error)
            else:
                started.then(future.result())

    def stop_all(self) -> None:
        """For good. A file that was being written stays as it was."""
        self._closed = True
        for job in self.unfinished:
            job.cancel()
        for lane in self._lanes.values():
            lane.shutdown()
        self._started.clear()
