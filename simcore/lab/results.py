"""The statistics of one watched number."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simcore.engine.draws import Column, Draws
from simcore.estimators.estimator import Estimator
from simcore.figure.headline import share_of_samples
from simcore.figure.report import Table
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab.columns import column_of
from simcore.lab.counting import HUGE, infinite_coefficient, verdict_of_all_samples
from simcore.lab.expectations import Expected, rates_of
from simcore.lab.inference import interval_of, rejection_of
from simcore.lab.undefined import SEPARATED, why_undefined
from simcore.model.evaluation import constant
from simcore.model.expressions import Expr, FromFit, Name, Number, asked_of_fits, call
from simcore.model.functions import is_test
from simcore.numbers import with_error
from simcore.program.bound import BoundModel, Watched
from simcore.study import statistics


def fit_role(place: int) -> Role:
    """Each fit has a colour, for as long as there are any."""
    return ESTIMATORS[place] if place < len(ESTIMATORS) else Role.DATA


def role_of(model: BoundModel, watched: Watched) -> Role:
    """A number that comes from one fit has its colour, and any other one that no fit has."""
    lines = {estimator.name: estimator.copy_of or estimator.name for estimator in model.estimators}
    fits = list(dict.fromkeys(lines.values()))
    steps = [one.expr for one in model.process.needed_for(watched.value).variables] if model.process.solver else []
    used = {lines[part.fit] for part in asked_of_fits(watched.value) or asked_of_fits(*steps)}
    return fit_role(fits.index(used.pop()) if len(used) == 1 else len(fits))


def estimator_of(draws: Draws, expected: Expected) -> Estimator | None:
    return next((one for one in draws.cell.process.estimators if one.name == expected.watched.fit), None)


def values_of(draws: Draws, watched: Watched) -> Column:
    """The watched number in each replication, as its statistics count it."""
    is_counted = verdict_of_all_samples(draws.cell.process, watched)
    return draws[column_of(watched, "counted" if is_counted else "estimate")]


def with_infinite(draws: Draws, watched: Watched) -> Column:
    """Its values, with a huge number for each that is infinite, so that a median counts those too."""
    if not (coefficient := infinite_coefficient(draws.cell.process, watched)):
        return values_of(draws, watched)
    side = Name(column_of(watched, "infinite"))
    limit = call("*", side, Number(HUGE)) if watched.value == coefficient else Name(column_of(watched, "limit"))
    return statistics.column(
        draws, "ifelse(side == 0, estimate, limit)", estimate=column_of(watched), side=side, limit=limit
    )


def _median(draws: Draws, expected: Expected) -> Result:
    watched, values = expected.watched, with_infinite(draws, expected.watched)
    median = statistics.quantile(values, (watched.name, "median"), "median", 0.5, expected.prediction.median)
    if not (infinite := values.moments.count - values_of(draws, watched).moments.count):
        return median
    return replace(
        median,
        value=median.value if abs(median.value) < HUGE**0.5 else math.copysign(math.inf, median.value),
        mc_se=median.mc_se if median.mc_se < HUGE**0.5 and abs(median.value) < HUGE**0.5 else math.nan,
        basis=f"counting as infinite {share_of_samples(infinite, draws.count)} in which {SEPARATED}",
    )


def _about_dropped(draws: Draws, watched: Watched, values: Column) -> str:
    """The basis of a share that counts as not significant the samples in which these `values` are undefined."""
    if not (dropped := draws.count - values.moments.count):
        return ""
    return f"of all, with {share_of_samples(dropped, draws.count)} in which {_cause(draws, watched, values)}"


def _cause(draws: Draws, watched: Watched, values: Column) -> str:
    """Why that column of it is undefined, which is its value or its error."""
    if values.name == column_of(watched, "se") and watched.fit and isinstance(watched.value, FromFit):
        return why_undefined(values, replace(watched.value, what="se"))
    if values.name == column_of(watched, "se") and not watched.fit:
        return why_undefined(values, watched.se) if watched.se else "its resamples give no error"
    return why_undefined(values, watched.value)


def _with_cause(draws: Draws, watched: Watched, result: Result) -> Result:
    """A result that some replications lack says why, if it is for want of the watched number or of its error."""
    for name in (column_of(watched), column_of(watched, "se")) if result.left_out else ():
        if name in draws.names and result.left_out <= draws.count - draws[name].moments.count:
            return replace(result, cause=_cause(draws, watched, draws[name]))
    return result


def _tests(draws: Draws, expected: Expected, truth: Expr | None, level: float) -> list[Result]:
    watched, estimator = expected.watched, estimator_of(draws, expected)
    if not (rejects := rejection_of(draws.cell.process, watched, level, expected.uses_normal)):
        return []
    basis, rates = "", rates_of(draws.cell, expected, level)
    if estimator and estimator.method.dropped_by:  # a term that is dropped is not significant
        # Where such a term is 0, an undefined one means that the whole fit has failed.
        dropped = call("*", Number(0), Name(column_of(watched))) if estimator.method.passes_over_dropped else Number(0)
        rejects = call("or_else", rejects, dropped)
        basis = _about_dropped(draws, watched, draws[column_of(watched, "se")])
    parts, label = (("", "rejection"), "rejects") if watched.is_test else ((watched.name, "rejection"), "rejects 0")
    rejection = statistics.rate(statistics.derived(draws, rejects), parts, label, rates.rejection)
    results = [replace(rejection, basis=basis)]
    if truth is not None and (interval := interval_of(draws.cell.process, watched, level, expected.uses_normal)):
        covered = statistics.derived(draws, interval.holds(truth))
        results.append(statistics.rate(covered, (watched.name, "coverage"), "covers the truth", rates.coverage))
    return results


def _errors(draws: Draws, expected: Expected, truth: float | Expr, tail: float) -> list[Result]:
    watched, known = expected.watched, expected.truth
    estimate = statistics.expression_of(values_of(draws, watched))
    assert estimate is not None
    errors, squares = (
        statistics.column(draws, text, estimate=estimate, truth=truth)
        for text in ("estimate - truth", "(estimate - truth)^2")
    )
    prediction = expected.of_error if known is None else expected.prediction
    bias, mse = prediction.bias(known or 0), prediction.mse(known or 0)
    return [
        statistics.average(errors, (watched.name, "bias"), "bias", bias, tail),
        statistics.average(squares, (watched.name, "mse"), "mean squared error", mse, tail / 2),
    ]


def results_of(draws: Draws, expected: Expected, level: float, wanted: Sequence[str] = ()) -> list[Result]:
    """The `wanted` statistics in that order, or else all, of which the first is the one to lead with."""
    watched, law, name = expected.watched, expected.law, expected.watched.name
    values = values_of(draws, watched)
    mean = statistics.mean(values, name, law, "mean")
    if is_test(watched.value):
        mean = statistics.rate(values, (name, "mean"), "share", expected.prediction.mean)
    if verdict_of_all_samples(draws.cell.process, watched):
        mean = replace(mean, basis=_about_dropped(draws, watched, draws[column_of(watched)]))
    found = [mean]
    if not wanted or "median" in wanted:
        found.insert(law.tails.has(2), _median(draws, expected))
    found = [replace(result, truth=expected.truth) for result in found]
    found.append(variance := statistics.variance(values, name, law, "variance"))
    found.append(statistics.root_of(variance, "sd"))
    truth = Name(column_of(watched, "truth")) if watched.truth and constant(watched.truth) is None else watched.truth
    if truth is not None and (not wanted or {"bias", "mse"} & {*wanted}):
        found += _errors(draws, expected, truth, min(law.tails.index, expected.truth_tail))
    if not wanted or {"rejection", "coverage"} & {*wanted}:
        found += _tests(draws, expected, truth, level)
    found = [result for one in wanted for result in found if result.key.statistic == one] or found
    found = [_with_cause(draws, watched, result) for result in found]
    source, role = watched.fit or "watch", role_of(draws.cell.process, watched)
    terms = {one.name for one in draws.cell.process.watched if one.fit and not one.is_test}
    title = (
        f"{expected.source}, {expected.term}"
        if watched.fit and not watched.is_test and len(terms) > 1
        else expected.source
    )
    return [
        replace(result, key=result.key._replace(source=source), caption=f"{title}: {result.label}", role=role)
        for result in found
    ]


def overview(expected: Sequence[Expected], results: Sequence[Sequence[Result]]) -> Table:
    """A row for each watched number, with those of these statistics that any has."""
    cells = [{result.key.statistic: with_error(result.value, result.mc_se) for result in own} for own in results]
    columns = [name for name in ("bias", "variance", "coverage", "rejection") if any(name in own for own in cells)]
    rows = [(one.title, *(own.get(name, "") for name in columns)) for one, own in zip(expected, cells, strict=True)]
    return Table(("Simulated", *(name.capitalize() for name in columns)), rows)
