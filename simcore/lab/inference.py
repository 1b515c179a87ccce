"""The interval of a watched number and the verdict of a test, as expressions in the columns of the draws."""

from typing import NamedTuple

from simcore.lab.columns import column_of, df_column
from simcore.model.expressions import Expr, Name, Number, call
from simcore.model.functions import MISSING
from simcore.program.bound import BoundModel, Watched
from simcore.study import statistics

_ROUNDING = 1e-12  # so that a p of just 0.1 rejects at the level 0.9


class Interval(NamedTuple):
    low: Expr
    high: Expr

    def holds(self, value: Expr) -> Expr:
        """Undefined where the interval is."""
        return call("*", call("<=", self.low, value), call("<=", value, self.high))


def interval_of(model: BoundModel, watched: Watched, level: float, uses_normal: bool = False) -> Interval | None:
    """None if it has no errors that give one. With `uses_normal`, that law stands in for t."""
    inference = model.inference_of(watched)
    if inference == "percentiles":
        return Interval(Name(column_of(watched, "low")), Name(column_of(watched, "high")))
    if inference != "error":
        return None
    estimate, se = Name(column_of(watched)), Name(column_of(watched, "se"))
    # A perfect fit tests nothing, but a share of 0 does have Wald's interval from 0 to 0, which misses.
    error = call("ifelse", call(">" if watched.fit else ">=", se, Number(0)), se, MISSING)
    df = "" if uses_normal else df_column(model, watched)
    half = call("*", statistics.critical(level, Name(df) if df else None), error)
    return Interval(call("-", estimate, half), call("+", estimate, half))


def rejection_of(model: BoundModel, watched: Watched, level: float, uses_normal: bool = False) -> Expr | None:
    """Whether it rejects 0, or a test what it tests. None if it has no test."""
    if interval := interval_of(model, watched, level, uses_normal):
        return call("not", interval.holds(Number(0)))
    if not model.inference_of(watched):
        return None
    size = call("-", Number(1), Number(level, "level"))
    return call("<=", Name(column_of(watched, "p")), call("+", size, Number(_ROUNDING)))
