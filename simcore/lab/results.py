"""The statistics of one watched number."""

from dataclasses import replace

from simcore.engine.draws import Draws
from simcore.estimators.inference import normal_critical
from simcore.estimators.measurement import BoundModel, Watched
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab.expectations import Expected
from simcore.lab.settings import column_of
from simcore.model.expressions import Call, Expr, Name, Number, call
from simcore.model.functions import MISSING, PRECEDENCE
from simcore.study import statistics
from simcore.theory.predictions import Theory


def role_of(model: BoundModel, watched: Watched) -> Role:
    """Each fit has a colour, for as long as there are any."""
    fits = list(dict.fromkeys(one.fit for one in model.watched))
    return ESTIMATORS[fits.index(watched.fit)] if len(fits) <= len(ESTIMATORS) else Role.SIMULATED


def _is_indicator(expr: Expr) -> bool:
    return isinstance(expr, Call) and PRECEDENCE.get(expr.name, 99) <= PRECEDENCE["<"]


def _tests(draws: Draws, expected: Expected, truth: float | Expr | None, level: float) -> list[Result]:
    watched, prediction, name = expected.watched, expected.prediction, expected.watched.name
    estimator = next((one for one in draws.cell.process.estimators if one.name == watched.fit), None)
    if not (estimator and estimator.errors):
        return []
    se, critical = Name(column_of(watched, "se")), normal_critical(level)
    error = call("ifelse", call(">", se, Number(0)), se, MISSING)  # a perfect fit tests nothing
    quantile = call("qt", Number((1 + level) / 2, "upper"), Name(f"{watched.fit}.df"))
    given: dict[str, float | str | Expr] = {
        "estimate": column_of(watched),
        "error": error,
        "critical": critical if estimator.uses_normal else quantile,
    }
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


def results_of(draws: Draws, expected: Expected, level: float) -> list[Result]:
    """The first is the one to lead with."""
    watched, law, name = expected.watched, expected.law, expected.watched.name
    values = draws[column_of(watched)]
    mean = statistics.mean(values, name, law, "mean")
    if _is_indicator(watched.value):
        mean = statistics.rate(values, (name, "mean"), "share", Theory())
    median = statistics.quantile(values, (name, "median"), "median", 0.5, expected.prediction.median)
    found = [mean, median] if law.tails.has(2) else [median, mean]
    found.append(statistics.variance(values, name, law, "variance"))
    truth = Name(column_of(watched, "truth")) if watched.truth and expected.truth is None else expected.truth
    if truth is not None:
        found += _errors(draws, expected, truth, min(law.tails.index, expected.truth_tail))
    found += _tests(draws, expected, truth, level)
    source, role = watched.fit or "watch", role_of(draws.cell.process, watched)
    return [
        replace(result, key=result.key._replace(source=source), caption=f"{expected.title}: {result.label}", role=role)
        for result in found
    ]
