"""The statistics of one watched number."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.engine.draws import Column, Draws
from simcore.estimators.estimator import Estimator
from simcore.estimators.measurement import BoundModel, Watched
from simcore.figure.report import Table
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab.expectations import Expected
from simcore.lab.settings import column_of
from simcore.model.expressions import Call, Expr, FromFit, Name, Number, call, walk
from simcore.model.functions import MISSING, PRECEDENCE
from simcore.numbers import with_error
from simcore.study import statistics
from simcore.theory.predictions import Theory


def fit_role(place: int) -> Role:
    """Each fit has a colour, for as long as there are any."""
    return ESTIMATORS[place] if place < len(ESTIMATORS) else Role.DATA


def role_of(model: BoundModel, watched: Watched) -> Role:
    """A number that comes from one fit has its colour, and any other one that no fit has."""
    fits = [estimator.name for estimator in model.estimators]
    used = {part.fit for part in walk(watched.value) if isinstance(part, FromFit)}
    return fit_role(fits.index(used.pop()) if len(used) == 1 else len(fits))


def estimator_of(draws: Draws, expected: Expected) -> Estimator | None:
    return next((one for one in draws.cell.process.estimators if one.name == expected.watched.fit), None)


def _is_indicator(expr: Expr) -> bool:
    return isinstance(expr, Call) and PRECEDENCE.get(expr.name, 99) <= PRECEDENCE["<"]


def _interval(estimator: Estimator, expected: Expected, level: float) -> dict[str, float | str | Expr]:
    watched = expected.watched
    se = Name(column_of(watched, "se"))
    error = call("ifelse", call(">", se, Number(0)), se, MISSING)  # a perfect fit tests nothing
    df = None if estimator.uses_normal or expected.uses_normal else Name(f"{watched.fit}.df")
    critical = statistics.critical(level, df)
    return {"estimate": column_of(watched), "error": error, "critical": critical}


def half_widths(draws: Draws, expected: Expected, level: float) -> Column:
    estimator = estimator_of(draws, expected)
    assert estimator is not None
    return statistics.column(draws, "critical*error", **_interval(estimator, expected, level))


def _tests(draws: Draws, expected: Expected, truth: float | Expr | None, level: float) -> list[Result]:
    prediction, name, estimator = expected.prediction, expected.watched.name, estimator_of(draws, expected)
    if not (estimator and estimator.errors):
        return []
    given = _interval(estimator, expected, level)
    rejected = statistics.column(draws, "abs(estimate) > critical*error", **given)
    found = [statistics.rate(rejected, (name, "rejection"), "rejects 0", prediction.rejection(0, level))]
    if truth is not None:
        covered = statistics.column(draws, "abs(estimate - truth) <= critical*error", truth=truth, **given)
        theory = Theory() if expected.truth is None else prediction.coverage(expected.truth, level)
        found.append(statistics.rate(covered, (name, "coverage"), "covers the truth", theory))
    return found


def _errors(draws: Draws, expected: Expected, truth: float | Expr, tail: float) -> list[Result]:
    watched, known = expected.watched, expected.truth
    errors, squares = (
        statistics.column(draws, text, estimate=column_of(watched), truth=truth)
        for text in ("estimate - truth", "(estimate - truth)^2")
    )
    bias, mse = (Theory(),) * 2 if known is None else (expected.prediction.bias(known), expected.prediction.mse(known))
    return [
        statistics.average(errors, (watched.name, "bias"), "bias", bias, tail),
        statistics.average(squares, (watched.name, "mse"), "mean squared error", mse, tail / 2),
    ]


def results_of(draws: Draws, expected: Expected, level: float, wanted: Sequence[str] = ()) -> list[Result]:
    """The `wanted` statistics in that order, or else all, of which the first is the one to lead with."""
    watched, law, name = expected.watched, expected.law, expected.watched.name
    values = draws[column_of(watched)]
    mean = statistics.mean(values, name, law, "mean")
    if _is_indicator(watched.value):
        mean = statistics.rate(values, (name, "mean"), "share", expected.prediction.mean)
    found = [mean]
    if not wanted:
        median = statistics.quantile(values, (name, "median"), "median", 0.5, expected.prediction.median)
        found.insert(law.tails.has(2), median)
    found = [replace(result, truth=expected.truth) for result in found]
    found.append(statistics.variance(values, name, law, "variance"))
    truth = Name(column_of(watched, "truth")) if watched.truth and expected.truth is None else watched.truth
    if truth is not None and (not wanted or {"bias", "mse"} & {*wanted}):
        found += _errors(draws, expected, truth, min(law.tails.index, expected.truth_tail))
    if not wanted or {"rejection", "coverage"} & {*wanted}:
        found += _tests(draws, expected, truth, level)
    found = [result for one in wanted for result in found if result.key.statistic == one] or found
    source, role = watched.fit or "watch", role_of(draws.cell.process, watched)
    terms = {one.name for one in draws.cell.process.watched if one.fit}
    title = f"{watched.fit}, {name}" if watched.fit and len(terms) > 1 else watched.fit or name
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
