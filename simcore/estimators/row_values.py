"""What a fit gives in each row: residuals, leverages and predictions, in the shape (replications or 1, n)."""

from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.batch import Batch
from simcore.estimators.errors.bootstrap import shifts_of
from simcore.estimators.fitted import Fitted
from simcore.estimators.kernels.least_squares import least_squares
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Problem
from simcore.estimators.rows import Rows
from simcore.model.expressions import Expr

_LEAST_SLACK = 1e-6  # 1 less a row's leverage, below which leaving it out takes a fit of its own


def _in_all_rows(values: Floats, rows: Rows) -> Floats:
    """Undefined in those that the fit does not use."""
    if rows.weights is not None:
        values = np.where(rows.weights > 0, values, np.nan)
    if not rows.problem.skipped:
        return values
    by_group = values.reshape(len(values), rows.batch.sample.groups, -1)
    return np.pad(by_group, ((0, 0), (0, 0), (rows.problem.skipped, 0)), constant_values=np.nan).reshape(
        len(values), -1
    )


def residuals(fit: Fitted) -> Floats:
    return _in_all_rows(fit.solution.plain_residuals(fit.rows.ones), fit.rows)


def leverages(fit: Fitted) -> Floats:
    return _in_all_rows(np.atleast_2d(fit.leverages()), fit.rows)


def predictions(solution: Solution, batch: Batch, columns: Sequence[Expr]) -> Floats:
    """At these values for its coefficients, which may differ between rows or not."""
    # With the replications on the last axis, a coefficient meets each row of its own sample.
    return solution.at([np.atleast_2d(batch.scope.value(column)).T for column in columns]).T


def _refitted(problem: Problem, batch: Batch, is_used: Floats) -> Fitted:
    parts, kernel = [_refitted(part, batch, is_used) for part in problem.parts], METHODS[problem.method].kernel
    return Fitted(Rows(problem, batch, is_used), lambda rows: kernel(rows, *parts))


def _by_refitting(fit: Fitted, folds: Expr, count: int, columns: Sequence[Expr]) -> Floats:
    problem, batch = fit.rows.problem, fit.rows.batch
    own, in_all_rows = batch.column(folds, problem.skipped).values, batch.column(folds, 0).values
    predicted = np.array(np.nan)
    for fold in range(1, count + 1):
        without = _refitted(problem, batch, 1.0 * (own != fold)).solution
        predicted = np.where(in_all_rows == fold, predictions(without, batch, columns), predicted)
    return predicted


def _errors_by_updating(fit: Fitted, folds: Floats, count: int) -> Floats:
    """y less its prediction from the other folds, by taking each fold out of the normal equations.

    They are undefined in a sample for which that cannot be trusted.
    """
    basis, left = fit.solution.basis, fit.solution.residuals
    samples, width, n = max(len(left), len(folds)), basis.shape[-2], fit.rows.n
    own = np.broadcast_to(folds, (samples, n)).astype(np.int16) - 1

    # Each fold's rows side by side, with a row of zeros for each that a smaller fold lacks
    groups = own + count * np.arange(samples)[:, None]
    sizes = np.bincount(groups.ravel(), minlength=samples * count)
    order = (np.argsort(own, axis=1, kind="stable") + n * np.arange(samples)[:, None]).ravel()
    places = np.full((samples * count, sizes.max()), samples * n)
    places[np.arange(sizes.max()) < sizes[:, None]] = order
    table = np.empty((samples * n + 1, width + 1))
    table[-1] = 0
    by_sample = table[:-1].reshape(samples, n, -1)
    by_sample[..., :-1], by_sample[..., -1] = basis.mT, left
    stacks = table.take(places, axis=0)

    shifts, is_sound = shifts_of(np.eye(width, width + 1) - stacks[..., :-1].mT @ stacks)
    factors = np.column_stack([-shifts, np.where(is_sound, 1, np.nan)])
    errors = np.empty(samples * n + 1)
    errors[places] = (stacks @ factors[..., None])[..., 0]
    return errors[:-1].reshape(samples, n)


def from_other_folds(fit: Fitted, folds: Expr, count: int, columns: Sequence[Expr]) -> Floats:
    """Each row's prediction by a fit to the rows outside its fold. The `folds` count from 1 to `count`."""
    rows, problem = fit.rows, fit.rows.problem
    labels = rows.batch.column(folds, 0)
    is_plain = METHODS[problem.method].kernel is least_squares and rows.weights is None and not problem.skipped
    is_own = tuple(columns[problem.intercept :]) == problem.regressors and labels.complete
    if is_plain and is_own and count == rows.n and not np.diff(labels.values[0] - np.arange(count)).any():
        slack = 1 - fit.leverages()
        errors = fit.solution.residuals / np.where(slack > _LEAST_SLACK, slack, np.nan)
    elif is_plain and is_own and count * len(columns) <= 2 * rows.n and count < 2**15:
        errors = _errors_by_updating(fit, labels.values, count)
    else:
        return _by_refitting(fit, folds, count, columns)
    predicted = rows.values(problem.response) - errors
    if np.isfinite(dot(errors, errors)).all():
        return predicted
    return np.where(np.isfinite(predicted), predicted, _by_refitting(fit, folds, count, columns))
