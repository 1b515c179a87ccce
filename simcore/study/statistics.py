"""Named results that experiments share. None carries a Monte Carlo error that does not exist."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.draws import Column, Draws
from simcore.engine.summaries import Estimate
from simcore.estimators.line import COEFFICIENTS
from simcore.figure.report import Result, Table
from simcore.figure.tables import result_table
from simcore.numbers import percent
from simcore.study.experiment import Progress
from simcore.study.line import design_title, laws_of
from simcore.theory.distributions import Shape
from simcore.theory.line import SamplingLaw, Theory


def squared(columns: Columns, name: str) -> Floats:
    return columns[name] ** 2


def beyond(columns: Columns, name: str, critical: float) -> Floats:
    """1 where a test statistic is larger in size than `critical`, and 0 elsewhere."""
    return np.heaviside(np.abs(columns[name]) - critical, 0)


def result(column: Column, name: str, label: str, estimate: Estimate, theory: Theory, tail: float = math.inf) -> Result:
    """`name` is QUANTITY.STATISTIC. What is averaged to give it has moments below the order `tail`.

    An error needs the second, and the error is itself reliable only with the fourth.
    """
    error, skewness = estimate.error if tail > 2 else math.nan, estimate.skewness if tail > 4 else math.nan
    return Result(f"{column.cell.name}.{name}", label, estimate.value, error, theory, column.moments.count, skewness)


def mean_result(column: Column, quantity: str, law: SamplingLaw, label: str = "") -> Result:
    estimate = column.moments.mean()
    return result(column, f"{quantity}.mean", label or f"{quantity} mean", estimate, law.mean, law.tails.index)


def variance_result(column: Column, quantity: str, law: SamplingLaw, label: str = "") -> Result:
    estimate, label = column.moments.variance(), label or f"{quantity} variance"
    if not law.tails.has(8) and law.variance.value and law.excess_kurtosis.value is not None and len(column) > 1:
        # Most runs have not yet met the rare values that make up the fourth moment.
        least = law.variance.value * math.sqrt((2 + law.excess_kurtosis.value) / len(column))
        estimate = estimate._replace(error=max(estimate.error, least))
    return result(column, f"{quantity}.variance", label, estimate, law.variance, law.tails.index / 2)


def rate_result(column: Column, name: str, label: str, theory: Theory) -> Result:
    return result(column, name, label, column.moments.rate(), theory)


def quantile_results(
    column: Column, quantity: str, shape: Shape | None, at: Mapping[str, float], label: str
) -> list[Result]:
    """`at` maps names to probabilities. The error of a quantile is read off the order statistics around it."""
    p = np.array(list(at.values()))
    step = np.sqrt(p * (1 - p) / max(len(column), 1))
    places = np.clip(p + np.array([-3.2, -2, 0, 2, 3.2])[:, None] * step, 0, 1)
    lowest, below, value, above, highest = column.quantiles(places.ravel()).reshape(places.shape)
    errors = np.where(2 * step < np.minimum(p, 1 - p), (above - below) / 4, np.nan)
    results = []
    for i, (name, share) in enumerate(at.items()):
        theory = Theory(shape.at(share), shape.kind) if shape else Theory()
        # That error is rough, so a gap counts only if the ranks bear it out.
        by_rank = (
            theory.value is not None
            and 3.2 * step[i] < min(share, 1 - share)
            and not lowest[i] <= theory.value <= highest[i]
        )
        named = f"{label} {'median' if share == 0.5 else f'{percent(share)} quantile'}".strip()
        results.append(
            result(
                column, f"{quantity}.{name}", named, Estimate(value[i], errors[i], 0 if by_rank else math.nan), theory
            )
        )
    return results


def latest_result(draws: Draws, name: str, truth: float) -> Result:
    """The newest estimate of a ladder, whose Monte Carlo error is its own standard error."""
    value = error = math.nan
    label = name
    if draws.count:
        value, error, n = (float(draws[key].latest()[0]) for key in (name, f"{name}_se", "n"))
        label = f"{name} at n = {n:,.0f}"
    tails = laws_of(draws.cell)[name].tails
    theory = tails.theory(1, truth, "exact")
    return result(draws[name], f"{name}.estimate", label, Estimate(value, error), theory, tails.index)


def moment_results(draws: Draws) -> list[Result]:
    laws, columns = laws_of(draws.cell), {name: draws[name] for name in COEFFICIENTS}
    return [make(columns[name], name, laws[name]) for name in COEFFICIENTS for make in (mean_result, variance_result)]


def designs(progress: Progress) -> list[Draws]:
    return [draws for name, draws in progress.draws.items() if name in ("fixed", "random")]


def tabulate(
    progress: Progress, results_of: Callable[[Draws], Sequence[Result]], only: str | tuple[str, ...] = ""
) -> tuple[list[Result], list[Table]]:
    """All results, and a table for each design of those whose names end in `only`."""
    results, tables = list[Result](), []
    for draws in designs(progress):
        own = results_of(draws)
        results += own
        listed = [r for r in own if r.name.endswith(only)]
        # Two short tables leave the plots more height than one long one.
        half = len(listed) // 2 if len(designs(progress)) == 1 and len(listed) > 1 else 0
        tables += [result_table(design_title(draws.cell), part) for part in (listed[:half], listed[half:]) if part]
    return results, tables
