"""The interval of a watched coefficient and the verdict of a test, as expressions in the columns of the draws."""

from typing import NamedTuple

from simcore.estimators.estimator import Estimator
from simcore.estimators.measurement import Watched
from simcore.lab.settings import column_of, df_column
from simcore.model.expressions import Expr, Name, Number, call
from simcore.model.functions import MISSING
from simcore.study import statistics

_ROUNDING = 1e-12  # so that a p of just 0.1 rejects at the level 0.9


class Interval(NamedTuple):
    low: Expr
    high: Expr

    def holds(self, value: Expr) -> Expr:
        """Undefined where the interval is."""
        return call("*", call("<=", self.low, value), call("<=", value, self.high))


def interval_of(estimator: Estimator, watched: Watched, level: float, uses_normal: bool = False) -> Interval | None:
    """None if its errors give none. With `uses_normal`, that law stands in for t."""
    kind = estimator.error_kind
    if not kind or kind.inference == "test":
        return None
    if kind.inference == "percentiles":
        return Interval(Name(column_of(watched, "low")), Name(column_of(watched, "high")))
    estimate, se = Name(column_of(watched)), Name(column_of(watched, "se"))
    error = call("ifelse", call(">", se, Number(0)), se, MISSING)  # a perfect fit tests nothing
    df = None if estimator.uses_normal or uses_normal else Name(df_column(estimator, watched))
    half = call("*", statistics.critical(level, df), error)
    return Interval(call("-", estimate, half), call("+", estimate, half))


def rejection_of(estimator: Estimator, watched: Watched, level: float, uses_normal: bool = False) -> Expr | None:
    """Whether it rejects 0, or a test what it tests. None if it has no test."""
    if interval := interval_of(estimator, watched, level, uses_normal):
        return call("not", interval.holds(Number(0)))
    if not (watched.is_test or estimator.errors):
        return None
    size = call("-", Number(1), Number(level, "level"))
    return call("<=", Name(column_of(watched, "p")), call("+", size, Number(_ROUNDING)))
