"""The frames of a run, of a slider’s travel, or of a scene, on axes that hold still."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from simcore.engine.budget import Budget
from simcore.engine.pace import Pace
from simcore.engine.runs import Pool
from simcore.errors import InputError
from simcore.experiments.setup import Setup
from simcore.figure.layout import Held
from simcore.teaching.outcome import Outcome
from simcore.teaching.session import Session
from simcore.teaching.staging import Staging

MOST_VALUES = 200  # of a slider
_RATE = 8  # frames a second
_FIRST, _REST = 1.0, 2.0  # seconds on the first frame, and on the last


class Shot(NamedTuple):
    setup: Setup
    m: int
    seconds: float


def _resting(shots: Sequence[Shot]) -> list[Shot]:
    held = [shots[0]._replace(seconds=max(_FIRST, shots[0].seconds)), *shots[1:]]
    return [*held[:-1], held[-1]._replace(seconds=_REST)]


def of_run(setup: Setup, m: int, seconds: float = 10) -> list[Shot]:
    """From one sample to m."""
    pace, count = Pace(m, seconds - _FIRST - _REST), round((seconds - _FIRST - _REST) * _RATE)
    counts = [1, *(min(max(pace.count_at(step / _RATE), 2), m) for step in range(1, count + 1)), m]
    return _resting([Shot(setup, each, len(list(same)) / _RATE) for each, same in groupby(counts)])


def of_travel(setup: Setup, m: int, key: str, values: Sequence[object], seconds: float = 10) -> list[Shot]:
    """Raises InputError."""
    if not 2 <= len(values) <= MOST_VALUES:
        raise InputError(f"A setting travels through 2 to {MOST_VALUES} values.")
    each = (seconds - _FIRST - _REST) / max(len(values) - 2, 1)
    return _resting([Shot(setup.changed({key: value}), m, min(each, 2)) for value in values])


def of_scene(setup: Setup, m: int, slides: bool, seconds: float = 7) -> list[Shot]:
    """The points of the first sample slide first, if the scene shows that."""
    run, slide = of_run(setup, m, seconds), setup.slide
    if not (slides and slide and setup[slide.key]):
        return run
    places = np.linspace(0, setup[slide.key], round(_RATE * setup[slide.key]) + 1)[:-1]
    moving = [Shot(setup.changed({slide.key: far}), 1, 1 / _RATE if far % 1 else _FIRST) for far in places.tolist()]
    return [*moving, *run]


class Filming:
    """Gives outcomes, and reuses what it has simulated for those before."""

    def __init__(self, pool: Pool, budget: Budget | None = None) -> None:
        self._pool, self._budget = pool, budget
        self._earlier: list[Session] = []

    def outcome(
        self, setup: Setup, m: int, staging: Staging, held: Held | None = None, stepped: bool = False
    ) -> Outcome:
        session = Session(setup, staging, self._earlier, self._budget)
        self._earlier = [session]
        session.reach(m, self._pool)
        return session.outcome(m, held, stepped=stepped)

    def _axes(self, shots: Sequence[Shot], staging: Staging) -> Held:
        """Those of the last frame, widened to hold every setting."""
        last = shots[-1]
        axes = dict(Held.of(self.outcome(last.setup, last.m, staging).report).axes)
        for shot in shots:
            for name, axis in (
                Held.of(self.outcome(shot.setup, 0, staging).report).axes.items() if shot.setup != last.setup else ()
            ):
                if name in axes:
                    ends = (*axis.limits, *axes[name].limits)
                    axes[name] = replace(axes[name], limits=(min(ends), max(ends)))
        return Held(axes, dragging=True)

    def outcomes(self, shots: Sequence[Shot], staging: Staging) -> Iterator[Outcome]:
        held = self._axes(shots, staging)
        return (self.outcome(shot.setup, shot.m, staging, held) for shot in shots)
