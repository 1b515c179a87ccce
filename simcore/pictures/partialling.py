"""Holding the other regressors fixed: the points slide, in x and then in y, into what those leave of each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.estimator import Estimator
from simcore.figure.marks import Mark
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.model.expressions import Expr
from simcore.pictures.parts import straight
from simcore.pictures.samples import residuals_of
from simcore.pictures.scatter import Scatter
from simcore.results.plottable import name_of
from simcore.results.replication import Replication
from simcore.results.simulation import Simulation


def _left_of(scatter: Scatter, fit: Estimator, variable: Expr) -> Floats:
    """Its residuals on the fit's other regressors and effects, in the fit's rows."""
    problem = fit.problem
    others = tuple(column for column in problem.regressors if column != scatter.across)
    if not (others or problem.intercept or problem.absorb):
        return scatter[variable]
    also = (*problem.also_defined, scatter.across, scatter.up)
    partial = replace(fit, problem=replace(problem, response=variable, regressors=others, also_defined=also))
    with np.errstate(all="ignore"):
        return Replication(scatter.model._replace(estimators=(partial,)), scatter.sample.drawn).values(
            residuals_of(fit.name)
        )


def _keeps_mean(fit: Estimator, axis: Axis) -> bool:
    """Points far from 0 keep their mean, since on axes that held 0 as well they would be a blob."""
    return bool(fit.problem.intercept or fit.problem.absorb) and not axis.limits[0] < 0 < axis.limits[1]


def _level(fit: Estimator, axis: Axis, values: Floats) -> float:
    """What is added to their residuals."""
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) and _keeps_mean(fit, axis) else 0.0


def slid(scatter: Scatter, fit: Estimator, far: float) -> tuple[Floats, Floats]:
    """Where the points are. From 0 to 1 they move in x, and from 1 to 2 in y."""
    x, y = (
        values + share * (_left_of(scatter, fit, variable) + _level(fit, axis, values) - values) if share else values
        for variable, axis, values, share in (
            (scatter.across, scatter.x_axis, scatter.x, min(far, 1)),
            (scatter.up, scatter.y_axis, scatter.y, max(far - 1, 0)),
        )
    )
    return x, y


def _axis(fit: Estimator, axis: Axis, has_moved: bool, held: str) -> Axis:
    """It holds the points before and after, and so stays still while they move."""
    (low, high), half = axis.limits, (axis.limits[1] - axis.limits[0]) / 2
    label = f"{axis.label}, without {held}" if has_moved else axis.label
    return Axis(label, axis.limits if _keeps_mean(fit, axis) else (min(low, -half), max(high, half)), holds=False)


def _line(scatter: Scatter, fit: Estimator, x: Floats, y: Floats, far: float) -> Mark:
    """Through the points where they are. Once x has moved, it has the fit's own slope."""
    weights = scatter[fit.problem.weights] if fit.problem.weights else np.ones(len(x))
    used = np.isfinite(x + y + weights) & scatter.sample.wanted_by(fit.problem)
    x, y, weights = x[used], y[used], weights[used]
    with np.errstate(all="ignore"):
        middle = [
            weights @ values / weights.sum() * bool(fit.problem.intercept or fit.problem.absorb) for values in (x, y)
        ]
        slope = float(weights * (x - middle[0]) @ y / (weights @ (x - middle[0]) ** 2))
    role = scatter.role_of(fit) if far >= 1 else Role.DATA if far else Role.SIMULATED
    label = f"Slope {slope:z.2f}".replace("-", "−")
    return replace(straight(middle[1] - slope * middle[0], slope, role, label, 1.5), named="tip")


def partialling(
    simulation: Simulation,
    name: str,
    term: str,
    far: float,
    row: int | None = None,
    held: tuple[str, str] | None = None,
    under: Sequence[Mark] = (),
) -> Panel:
    """Of that term of that fit. `held` is a variable to shade by, and the words for what is taken out."""
    fit = simulation.model.estimator(name)
    column = fit.problem.regressors[fit.term_names.index(term) - fit.problem.intercept]
    scatter = Scatter(simulation, column, fit.problem.response, row)
    others = [other for other in (*fit.problem.regressors, *fit.problem.absorb) if other != column]
    shade, words = held or (others[0] if others else None, name_of(others[0]) if len(others) == 1 else "the rest")
    at = slid(scatter, fit, far)
    marks = [*scatter.points(by=shade, at=at), *scatter.if_drawn(*under, _line(scatter, fit, *at, far))]
    moved = f"{words} taken out of {scatter.x_axis.label}{f' and {scatter.y_axis.label}' if far > 1 else ''}"
    title = f"{moved[0].upper() if words[1:] else moved[0]}{moved[1:]}" if far else ""
    panel = scatter.panel(marks, "slide", title)
    return replace(panel, x=_axis(fit, panel.x, far > 0, words), y=_axis(fit, panel.y, far > 1, words))
