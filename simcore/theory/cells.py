"""Asks the rules about the numbers of a tab's cell."""

from functools import lru_cache
from typing import Any

from simcore.engine.cells import Cell
from simcore.model.expressions import Expr, FromFit
from simcore.model.process import Process
from simcore.program.bound import BoundModel, Watched
from simcore.program.measurement import Measurement
from simcore.theory.predictions import Prediction, Theory
from simcore.theory.rules import reports
from simcore.theory.rules.theorist import Theorist, theorist_of


def _theorist(cell: Cell[Any], has_time: bool) -> Theorist:
    assert isinstance(cell.source, Process) and isinstance(cell.measure, Measurement)
    model = BoundModel(cell.source, cell.measure.estimators, watched=(), counts=frozenset())
    return theorist_of(model, cell.seed, has_time)


def watched_in(cell: Cell[Any], column: str) -> Expr:
    assert isinstance(cell.measure, Measurement)
    return dict(cell.measure.columns)[column]


@lru_cache(maxsize=128)
def predicted(cell: Cell[Any], value: Expr, has_time: bool = False) -> Prediction:
    return _theorist(cell, has_time).of(value)


@lru_cache(maxsize=256)
def rejection(
    cell: Cell[Any], fit: str, term: int, null: float, level: float, has_time: bool, uses_normal: bool = False
) -> Theory:
    """How often that fit's test rejects this value of a coefficient."""
    watched = Watched(fit, "", FromFit("coef", fit, term), None)
    return _theorist(cell, has_time).rejection(watched, null, level, uses_normal)


@lru_cache(maxsize=32)
def covariance(cell: Cell[Any], first: str, second: str) -> Theory:
    """Of two of its columns."""
    return reports.covariance(_theorist(cell, False), watched_in(cell, first), watched_in(cell, second))
