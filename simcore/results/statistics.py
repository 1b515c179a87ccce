"""Statistics of a cell's replications, as named results. None carries a Monte Carlo error that does not exist."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.draws import Column, Draws
from simcore.engine.summaries import Estimate
from simcore.figure.results import Result, ResultKey, Statistic
from simcore.figure.theme import Role
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr, Name, Number, call, substituted
from simcore.model.parser import parse_expression
from simcore.numbers import percent
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Prediction, Tails, Theory, tex

Parts = tuple[str, str] | tuple[str, str, str]  # of a result's key, after its cell


def _evaluated(columns: Columns, expr: Expr) -> Floats:
    return Scope(columns).value(expr)


@lru_cache(maxsize=256)
def _filled_in(text: str, given: tuple[tuple[str, float | str | Expr], ...]) -> Expr:
    meanings: dict[Expr, Expr] = {
        Name(name): Name(value) if isinstance(value, str) else value if isinstance(value, Expr) else Number(value, name)
        for name, value in given
    }
    return substituted(parse_expression(text), meanings.get)


def derived(draws: Draws, expr: Expr) -> Column:
    """A bound expression in the cell's columns."""
    return draws[expr.name] if isinstance(expr, Name) else draws.derive(_evaluated, expr)


def filled_in(text: str, **given: float | str | Expr) -> Expr:
    """An expression in which a name may be given a number, an expression, or the name of a column."""
    return _filled_in(text, tuple(given.items()))


def column(draws: Draws, text: str, **given: float | str | Expr) -> Column:
    """An expression in the cell's columns, which is filled in first."""
    return derived(draws, filled_in(text, **given))


def critical(level: float, df: Expr | None = None) -> Expr:
    """Of t, or else of the normal law. As an expression, so that in a script it follows the settings."""
    upper = call("/", call("+", Number(1), Number(level, "level")), Number(2))
    return call("qt", upper, df) if df else call("qnorm", upper)


def expression_of(values: Column) -> Expr | None:
    (source, *_) = values.args
    return Name(values.name) if values.name else source if isinstance(source, Expr) else None


def statistic(function: str, *columns: Column, p: float | None = None) -> Statistic | None:
    exprs = list(filter(None, map(expression_of, columns)))
    value = call(function, *exprs, *([] if p is None else [Number(p)]))
    return Statistic(columns[0].cell.name, value) if len(exprs) == len(columns) else None


def result(
    values: Column,
    parts: Parts,
    label: str,
    estimate: Estimate,
    theory: Theory,
    tail: float = math.inf,
    how: Statistic | None = None,
    count: int | None = None,
) -> Result:
    """What is averaged to give it has moments below the order `tail`.

    An error needs the second, and the error is itself reliable only with the fourth.
    `count` is that of the defined values, if it is known without their moments.
    """
    error = estimate.error if tail > 2 else math.nan
    skewness = estimate.skewness if tail > 4 else math.nan
    key, count = ResultKey(values.cell.name, *parts), values.moments.count if count is None else count
    return Result(key, label, estimate.value, error, theory, count, skewness, how, left_out=len(values) - count)


def average(values: Column, parts: Parts, label: str, theory: Theory, tail: float = math.inf) -> Result:
    return result(values, parts, label, values.moments.mean(), theory, tail, statistic("mean", values))


def rate(values: Column, parts: Parts, label: str, theory: Theory) -> Result:
    tally, how = values.tally, statistic("mean", values)
    return replace(result(values, parts, label, tally.rate(), theory, how=how, count=tally.defined), is_share=True)


def variance(values: Column, quantity: str, prediction: Prediction, tails: Tails) -> Result:
    estimate, theory = values.moments.variance(), prediction.variance
    kurtosis = prediction.higher_moments()[1].value if theory.value and not tails.has(8) else None
    if theory.value and kurtosis is not None and len(values) > 1:
        # Most runs have not yet met the rare values that make up the fourth moment.
        estimate = estimate._replace(error=max(estimate.error, theory.value * math.sqrt((2 + kurtosis) / len(values))))
    return result(
        values, (quantity, "variance"), "variance", estimate, theory, tails.index / 2, statistic("var", values)
    )


def root_of(variance: Result, label: str) -> Result:
    """The standard deviation, with its error by the delta method."""
    value, theory, how = math.sqrt(variance.value), variance.theory, variance.statistic
    return replace(
        variance,
        key=variance.key._replace(statistic="sd"),
        label=label,
        value=value,
        mc_se=variance.mc_se / (2 * value) if value else variance.mc_se,
        theory=theory.changed(math.sqrt, "" if theory.value is None else tex(r"\sqrt{@}", theory.value)),
        statistic=how and how._replace(value=call("sqrt", how.value)),
    )


def quantile(values: Column, parts: Parts, label: str, p: float, theory: Theory) -> Result:
    """Its error is read off the order statistics around it."""
    step = math.sqrt(p * (1 - p) / max(values.moments.count, 1))
    lowest, below, value, above, highest = values.quantiles(np.clip(p + np.array([-3.2, -2, 0, 2, 3.2]) * step, 0, 1))
    error = (above - below) / 4 if 2 * step < min(p, 1 - p) else math.nan
    # That error is rough, so a gap counts only if the ranks bear it out.
    by_rank = theory.value is not None and 3.2 * step < min(p, 1 - p) and not lowest <= theory.value <= highest
    estimate = Estimate(value, error, 0 if by_rank else math.nan)
    return result(values, parts, label, estimate, theory, how=statistic("quantile", values, p=p))


def quantiles(values: Column, quantity: str, shape: Shape | None, at: Mapping[str, float], label: str) -> list[Result]:
    """`at` maps names to probabilities."""
    found = []
    for name, p in at.items():
        words = "median" if p == 0.5 else f"{percent(p)} quantile"
        theory = Theory(shape.at(p), shape.kind) if shape else Theory()
        found.append(quantile(values, (quantity, name), f"{label} {words}".strip(), p, theory))
    return found


def captioned(result: Result, caption: str, role: Role = Role.SIMULATED) -> Result:
    return replace(result, caption=caption, role=role)


def keys(*results: Result) -> tuple[ResultKey, ...]:
    return tuple(one.key for one in results)


def latest_value(draws: Draws, name: str) -> float:
    """NaN before the first replication."""
    return float(draws[name].latest()[0]) if draws.count else math.nan
