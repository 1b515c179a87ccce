"""The value of a `report`, and its Monte Carlo error, at a cost that does not grow with the run.

The error is by the delta method. Each replication has an influence on each summary, and so on the arithmetic that
joins them, and the error is that of the mean of those influences.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.engine.store import HEAD
from simcore.figure.results import Result, ResultKey, Statistic
from simcore.figure.theme import Role
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Expr, Name, Number, Varies, call, substituted, summed, walk
from simcore.model.functions import is_test, summarised_by
from simcore.program.bound import BoundModel, Reported
from simcore.program.reports import summaries_in
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.theory.predictions import Theory
from simcore.theory.rules.reports import of_report
from simcore.theory.rules.theorist import theorist_of
from simcore.theory.tails import TailIndex

_FEWEST_FOR_AN_ERROR = 10  # replications
# The order of the moments that the error of each summary needs
_NEEDS = {"mean": 2, "sd": 4, "var": 4, "skewness": 6, "cov": 4, "cor": 4}


class _Summary(NamedTuple):
    value: float
    influence: Expr  # of a replication, undefined where it does not count
    counted: int  # how many replications do


def _less(x: Expr, number: float) -> Expr:
    return call("-", x, Number(number))


def _times(x: Expr, number: float) -> Expr:
    return call("*", x, Number(number))


def _finite(x: Expr) -> Expr:
    """Undefined where it is infinite."""
    return call("+", x, _times(x, 0))


def _of_one(draws: Draws, name: str, x: Expr) -> _Summary:
    """The mean, the variance, the sd or the skewness."""
    moments = statistics.derived(draws, x).moments
    mean, variance = moments.mean().value, moments.variance().value
    if name == "mean":
        return _Summary(mean, _less(x, mean), moments.count)
    squares = _less(call("^", _less(x, mean), Number(2)), variance)
    if name == "skewness":
        skewness, z = moments.skewness().value, _times(_less(x, mean), 1 / (math.sqrt(variance) or math.nan))
        cubes = call("-", _less(call("^", z, Number(3)), skewness), _times(z, 3))
        return _Summary(skewness, call("-", cubes, _times(_less(call("*", z, z), 1), 1.5 * skewness)), moments.count)
    if name == "var":
        return _Summary(variance, squares, moments.count)
    return _Summary(math.sqrt(variance), _times(squares, 0.5 / math.sqrt(variance) if variance else 0), moments.count)


def _of_two(draws: Draws, name: str, x: Expr, y: Expr) -> _Summary:
    """The covariance or the correlation, over the replications that have both."""
    x, y = call("+", x, _times(y, 0)), call("+", y, _times(x, 0))
    of_x, of_y = (statistics.derived(draws, one).moments for one in (x, y))
    if (count := of_x.count) < 2:
        return _Summary(math.nan, Number(math.nan), count)
    products = statistics.derived(draws, call("*", _less(x, of_x.shift), _less(y, of_y.shift))).moments
    mean_x, mean_y = of_x.mean().value, of_y.mean().value
    covariance = (products.mean().value - (mean_x - of_x.shift) * (mean_y - of_y.shift)) * count / (count - 1)
    if name == "cov":
        return _Summary(covariance, _less(call("*", _less(x, mean_x), _less(y, mean_y)), covariance), count)
    per_sd_x, per_sd_y = (1 / (math.sqrt(one.variance().value) or math.nan) for one in (of_x, of_y))
    r = covariance * per_sd_x * per_sd_y
    zx, zy = _times(_less(x, mean_x), per_sd_x), _times(_less(y, mean_y), per_sd_y)
    squares = call("+", call("^", zx, Number(2)), call("^", zy, Number(2)))
    return _Summary(r, call("-", call("*", zx, zy), _times(squares, r / 2)), count)


def _quantile(draws: Draws, x: Expr, p: float) -> _Summary:
    values = statistics.derived(draws, x)
    own, count = statistics.quantile(values, ("", ""), "", p, Theory()), values.moments.count
    per_share = own.mc_se * math.sqrt(count / (p * (1 - p))) if 0 < p < 1 else math.nan
    return _Summary(own.value, _times(_less(call("<=", _finite(x), Number(own.value)), p), -per_share), count)


def _summary(draws: Draws, summary: Call) -> _Summary:
    if summary.name in ("median", "quantile"):
        return _quantile(draws, summary.args[0], 0.5 if summary.name == "median" else constant(summary.args[1]) or 0.0)
    columns = list(map(_finite, summary.args))
    return _of_two(draws, summary.name, *columns) if columns[1:] else _of_one(draws, summary.name, columns[0])


def _worked_out(value: Expr, summaries: Mapping[Expr, float]) -> float:
    number = constant(substituted(value, lambda part: Number(summaries[part]) if part in summaries else None))
    return math.nan if number is None else number


def _error(draws: Draws, value: Expr, whole: Mapping[Expr, _Summary]) -> float:
    # A long run takes its influences at the values of its first rows, so that they stay the same and can be summed up.
    first = Draws(draws.store, HEAD) if draws.count > HEAD else draws
    summaries = {one: _summary(first, one) if first is not draws else whole[one] for one in summaries_in(value)}
    values: dict[Expr, float] = {one: summary.value for one, summary in summaries.items()}
    influences = []
    for one, summary in summaries.items():
        step = 1e-6 * abs(summary.value) or 1e-12
        above, below = (_worked_out(value, {**values, one: summary.value + side * step}) for side in (1, -1))
        weight = (above - below) / (2 * step) * first.count / max(summary.counted, 1)
        influences.append(_times(call("or_else", summary.influence, Number(0)), weight))
    if not all(math.isfinite(part.value) for part in walk(summed(influences)) if isinstance(part, Number)):
        return math.nan
    total = statistics.derived(draws, summed(influences))
    variance = total.moments.variance().value if draws.count > HEAD else float(np.var(total.values(), ddof=1))
    return math.sqrt(variance / draws.count) or math.nan


@lru_cache(maxsize=256)
def _has_error(cell: Cell[BoundModel], report: Reported) -> bool:
    """Whether the moments that its error needs are sure to exist."""
    watches: dict[Expr, Expr] = {Name(one.name, Varies.TIME): one.value for one in cell.model.watched if not one.fit}
    tail_index = TailIndex(cell.model, cell.seed)
    return not is_test(report.value) and all(
        tail_index(substituted(x, watches.get)) > _NEEDS[summary.name]
        for summary in summaries_in(report.value)
        if summary.name in _NEEDS
        for x in summarised_by(summary)
    )


@lru_cache(maxsize=256)
def _theory(cell: Cell[BoundModel], report: Reported, has_time: bool) -> Theory:
    return of_report(theorist_of(cell.model, cell.seed, has_time), cell.model, report)


def _in_columns(report: Reported, columns: Mapping[str, Column]) -> Expr:
    return substituted(
        report.value, lambda part: statistics.expression_of(columns[part.name]) if isinstance(part, Name) else None
    )


def summed_up(draws: Draws, value: Expr, key: ResultKey, label: str, theory: Theory, has_error: bool) -> Result:
    """`value` is arithmetic on summaries of the columns. It `has_error` if the moments exist that an error needs."""
    summaries: dict[Expr, _Summary] = {one: _summary(draws, one) for one in summaries_in(value)}
    count = min(summary.counted for summary in summaries.values())
    with np.errstate(all="ignore"):
        estimate = _worked_out(value, {one: summary.value for one, summary in summaries.items()})
        has_error = has_error and math.isfinite(estimate) and count >= _FEWEST_FOR_AN_ERROR
        error = _error(draws, value, summaries) if has_error else math.nan
    return Result(
        key=key,
        label=label,
        value=estimate,
        mc_se=error,
        theory=theory,
        count=count,
        skewness=math.nan,
        statistic=Statistic(draws.cell.name, value),
        left_out=draws.count - count,
        cause="it has no value",
    )


def _is_share(cell: ModelCell, report: Reported) -> bool:
    """Whether it is just the mean of a watched comparison."""
    match report.value:
        case Call("mean", (Name(name),)):
            return any(one.name == name and not one.fit and is_test(one.value) for one in cell.model.watched)
    return False


def reported(draws: Draws, report: Reported, columns: Mapping[str, Column], label: str, has_time: bool) -> Result:
    """`columns` are the values of the named watches."""
    key, theory = ResultKey("report", report.name, ""), _theory(draws.cell, report, has_time)
    found = summed_up(draws, _in_columns(report, columns), key, label, theory, _has_error(draws.cell, report))
    return replace(found, caption=label, role=Role.DATA, is_share=_is_share(draws.cell, report))


def running_value(draws: Draws, value: Expr, checkpoints: Floats) -> tuple[Floats, Floats]:
    """The checkpoints reached and the current m, with the value that arithmetic on summaries had at each."""
    known = draws.store.memo((value, checkpoints.tobytes()))
    reached = checkpoints[checkpoints < draws.count]

    def value_at(m: float) -> float:
        first = Draws(draws.store, int(m))
        return _worked_out(value, {one: _summary(first, one).value for one in summaries_in(value)})

    with np.errstate(all="ignore"):
        known += map(value_at, reached[len(known) :])
        m, values = np.append(reached, draws.count), np.array([*known[: len(reached)], value_at(draws.count)])
    return m[m > 0], values[m > 0]
