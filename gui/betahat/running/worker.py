"""The one QThread. It serves the newest Request and sends back Frames."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import TypeVar

from PySide6.QtCore import QThread, Signal

from betahat.running.job import Job
from betahat.system.linux import lower_priority, release_free_memory
from simcore.engine.budget import Budget
from simcore.engine.cancellation import Cancelled, unless
from simcore.engine.pace import Pace
from simcore.engine.runs import Pool
from simcore.experiments.setup import Setup
from simcore.figure.layout import Held
from simcore.figure.mathematics import parts
from simcore.teaching.lecture import Scene
from simcore.teaching.outcome import Outcome
from simcore.teaching.session import Session
from simcore.teaching.staging import Staging
from simcore.theory.rules.large_samples import integrating

_TICK = 1 / 45  # seconds between frames
_SLOW_THEORY = 0.04  # seconds, beyond which it comes after the picture
IDLE_SECONDS = 2.0  # without a request, after which free memory goes back to the system
_REPLAY_SECONDS = 0.5  # how long a replay may keep the old picture up before it shows its progress
BUDGET = 1_000_000_000  # bytes of rows, for all tabs and pins together
T = TypeVar("T")


class CancelledByUser(Exception):
    """While a picture kept them waiting."""


class PinsCancelledByUser(CancelledByUser):
    pass


@dataclass(frozen=True)
class Request:
    number: int
    setup: Setup
    floor: int  # replay up to here before showing anything
    target: int
    seconds: float | None = None  # that a whole run should take; None is full speed
    held: Held | None = None
    staging: Staging | None = None
    inspect: tuple[str, int] | None = None  # a cell and a row

    @property
    def dragging(self) -> bool:
        return self.held is not None and self.held.dragging


@dataclass(frozen=True)
class Frame:
    request: Request
    outcome: Outcome | None = None
    error: Exception | None = None

    @property
    def done(self) -> bool:
        if self.outcome is None:
            return True
        return self.outcome.m >= self.request.target and (self.outcome.progress.has_time or self.request.dragging)


class Worker(QThread):
    frame_ready = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._changed = threading.Condition()
        self._waiting: Request | None = None
        self._halted = self._stopping = False
        self.budget = Budget(BUDGET)
        self.job: Job | None = None  # what keeps the next frame waiting
        self._sessions: dict[str, Session] = {}  # the latest of each experiment
        self._slow: set[tuple[str, str]] = set()  # the experiments, each with any typed model, whose theory is slow
        self._ahead: Scene | None = None  # to be prepared while there is no request
        self._prepared: Session | None = None  # the latest such scene, as far as it has come
        self._known: Setup | None = None  # for which theory was last worked out in full

    def submit(self, request: Request) -> None:
        """Replaces any request that is still waiting."""
        with self._changed:
            self._waiting = request
            self._changed.notify()

    def prepare(self, scene: Scene | None) -> None:
        """Works on it unseen whenever there is nothing else to do, so that it comes at once when it is asked for."""
        with self._changed:
            self._ahead = scene
            self._changed.notify()

    def halt(self) -> None:
        """Ends the work in hand, and asks for nothing new."""
        with self._changed:
            self._waiting, self._halted = None, True
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self.wait()

    def run(self) -> None:
        with Pool(on_start=lower_priority) as pool:
            while request := self._next(pool):
                try:
                    self._serve(request, pool)
                except Cancelled:
                    pass
                except CancelledByUser as error:
                    self.frame_ready.emit(Frame(request, error=error.with_traceback(None)))
                except Exception as error:
                    self._sessions.pop(request.setup.experiment.name, None)
                    self.frame_ready.emit(Frame(request, error=error))

    def _interrupted(self) -> bool:
        return self._waiting is not None or self._halted or self._stopping

    def _cancelled(self) -> bool:
        """A drag lets the picture in hand be finished, or dragging would never show one."""
        waiting = self._waiting
        return self._interrupted() and not (waiting and waiting.dragging and not self._stopping)

    def _must_stop(self, deadline: float) -> bool:
        return self._interrupted() or monotonic() > deadline

    def _is_wanted(self) -> bool:
        return self._waiting is not None or self._stopping

    def _wait(self) -> None:
        """Until there is a request, or a scene to prepare."""

        def has_work() -> bool:
            return self._is_wanted() or self._ahead is not None

        with self._changed:
            idle = not self._changed.wait_for(has_work, IDLE_SECONDS)
        if idle:
            release_free_memory()
        with self._changed:
            self._changed.wait_for(has_work)

    def _next(self, pool: Pool) -> Request | None:
        while True:
            self._wait()
            with self._changed:
                if self._is_wanted():
                    request, self._waiting, self._halted = self._waiting, None, False
                    return None if self._stopping else request
            if scene := self._ahead:
                self._prepare(scene, pool)

    def _session_for(self, setup: Setup, staging: Staging | None) -> Session:
        earlier = (self._prepared, self._sessions.get(setup.experiment.name))
        alike = [one for one in earlier if one and one.setup.experiment is setup.experiment]
        return Session(setup, staging, alike, self.budget)

    def _prepare(self, scene: Scene, pool: Pool) -> None:
        """A request interrupts it, and it goes on afterwards."""
        try:
            session = self._prepared = self._session_for(scene.setup, scene.staging)
            try:
                unless(self._is_wanted, partial(session.play, scene.m, pool))
            finally:
                session.run.rest()
        except Cancelled:
            return
        except Exception:  # it comes up again, and is reported, when the scene is shown
            self._prepared = None
        with self._changed:
            if self._ahead is scene:
                self._ahead = None

    def _as_job(self, title: str, work: Callable[[], T], if_cancelled: type[CancelledByUser]) -> T:
        job = self.job = Job(title)
        try:
            return job.run(work, self._cancelled)
        except Cancelled:
            raise if_cancelled if job.cancelled else Cancelled from None
        finally:
            self.job = None

    def _serve(self, request: Request, pool: Pool) -> None:
        name = request.setup.experiment.name
        session = self._sessions[name] = self._session_for(request.setup, request.staging)
        for text in (session.staging.question, session.staging.answer):
            unless(self._cancelled, partial(parts, text))  # typeset here, so that the window finds it done
        try:
            self._replay(request, session, pool)
            self._play(request, session, pool)
        finally:
            session.run.rest()

    def _replay(self, request: Request, session: Session, pool: Pool) -> None:
        """Catches up unseen."""
        self._as_job("Replaying the pinned runs", partial(session.finish_pins, pool), PinsCancelledByUser)
        deadline = monotonic() + _REPLAY_SECONDS
        session.run.advance(request.floor, pool, lambda: self._cancelled() or monotonic() > deadline)
        if session.staging.asks_with_sample:
            self._as_job("Drawing the first sample", partial(session.reach, 0, pool), CancelledByUser)
        if self._cancelled():
            raise Cancelled

    def _show(self, request: Request, session: Session, m: int, held: Held | None) -> Held:
        """Slow theory comes in a frame of its own after the picture, and not at all while a slider is held."""
        setup = request.setup
        kind = (setup.experiment.name, setup["model"] if setup.is_typed else "")
        is_new = setup is not self._known
        stages = [False, True][: 2 - request.dragging] if is_new and kind in self._slow else [True]
        for has_time in stages:
            report = partial(session.outcome, m, held, request.inspect, request.target == 1, has_time)
            before = integrating.seconds
            outcome = self._as_job("Working out the picture", report, CancelledByUser)
            if integrating.seconds - before > _SLOW_THEORY:
                self._slow.add(kind)
            self._known = setup if has_time else self._known
            held = Held.of(outcome.report, request.dragging)
            self.frame_ready.emit(Frame(request, outcome))
        assert held is not None
        return held

    def _play(self, request: Request, session: Session, pool: Pool) -> None:
        run = session.run
        pace = Pace(request.target, request.seconds) if request.seconds else None
        origin = monotonic() - (pace.time_of(request.floor + 1) if pace else 0)
        m, shown = min(run.reached, request.floor), -1
        held = request.held
        while True:
            due = monotonic() + _TICK
            if m != shown:
                held, shown = self._show(request, session, m, held), m
            if m >= request.target or self._interrupted():
                return
            wanted = max(m, min(pace.count_at(due - origin), request.target)) if pace else request.target
            # However long that report took, the simulation gets its share of time.
            m = run.advance(wanted, pool, partial(self._must_stop, max(due, monotonic() + _TICK / 2)))
            if m < request.target or pace:
                with self._changed:
                    self._changed.wait_for(self._interrupted, max(0, due - monotonic()))
