"""Ridge and the lasso. The intercept is free, and the columns are not standardised."""

import math

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.estimators.kernels.least_squares import MultipleFit, least_squares
from simcore.estimators.kernels.line import values_of
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.kernels.stacked import centre, design_of, stacked
from simcore.estimators.matrices import along, combined, cross, diagonal, inverse_root, solved
from simcore.estimators.rows import Rows

_SWEEPS, _ROUNDS = 8, 1000


class RidgeFit(MultipleFit):
    """Least squares with one more row for each slope, which pulls it towards 0."""

    def __init__(self, rows: Rows, penalty: float) -> None:
        problem = rows.problem
        count = len(problem.regressors)

        def longer(values: Floats, extra: Floats) -> Floats:
            return np.concatenate([values, np.broadcast_to(extra, (len(values), count))], axis=1)

        self._n = rows.n
        pulls = math.sqrt(penalty) * np.eye(count)
        columns = [longer(values_of(rows.prepared(x)), pull) for x, pull in zip(problem.regressors, pulls, strict=True)]
        design = design_of(columns, problem.intercept, ones=longer(rows.ones, np.zeros(count)))
        super().__init__(design, longer(values_of(rows.prepared(problem.response)), np.zeros(count)))

    def weights(self, term: int) -> Floats:
        return super().weights(term)[..., : self._n]

    def raw_residuals(self) -> Floats:
        return super().raw_residuals()[..., : self._n]


# Below, `matrix` is X′X and `pull` is X′y, for each sample along the first axis. `threshold` is half the penalty.


def _exact(matrix: Floats, pull: Floats, signs: Floats, threshold: float) -> tuple[Floats, NDArray[np.bool_]]:
    """The solution with these signs, and whether it meets the conditions for the minimum."""
    squares = diagonal(matrix)
    root = inverse_root(matrix, least=np.where(signs != 0, 1e-12 * squares, np.inf))
    slopes = solved(root, pull - threshold * signs)
    slopes += solved(root, pull - threshold * signs - along(matrix, slopes))
    gradient = pull - along(matrix, slopes)
    lengths = np.sqrt(squares)
    tolerance = 1e-11 * (threshold + lengths * dot(lengths, np.abs(slopes))[:, None])
    excess = np.where(slopes != 0, np.abs(gradient - threshold * np.sign(slopes)), np.abs(gradient) - threshold)
    return slopes, np.all(excess <= tolerance, axis=1)


def _towards(slopes: Floats, target: Floats) -> Floats:
    """As far as no sign changes. Correlated columns would take coordinate descent very long to get there."""
    crossing = np.where(slopes * target < 0, slopes / (slopes - target), np.inf)
    share = np.minimum(crossing.min(axis=1, keepdims=True), 1)
    return np.where(crossing == share, 0, slopes + share * (target - slopes))


def _loss(matrix: Floats, pull: Floats, slopes: Floats, threshold: float) -> Floats:
    return dot(slopes, along(matrix, slopes) / 2 - pull) + threshold * np.abs(slopes).sum(axis=1)


def _descended(matrix: Floats, pull: Floats, slopes: Floats, threshold: float) -> Floats:
    """After a few sweeps of coordinate descent, which run with the samples on the last axis."""
    squares = diagonal(matrix).T
    scale = 1 / np.where(squares > 0, squares, np.inf)
    others = np.multiply(matrix.transpose(1, 2, 0), scale[:, None], order="C")
    np.einsum("jjr->jr", others)[...] = 0
    alone, bounds = np.multiply(pull.T, scale, order="C"), np.multiply(threshold, scale, order="C")
    slopes = slopes.T.copy()
    for _ in range(_SWEEPS):
        raise_if_cancelled()
        for j, bound in enumerate(bounds):
            free = alone[j] - np.einsum("ir,ir->r", others[j], slopes)
            np.subtract(free, np.maximum(np.minimum(free, bound), -bound), out=slopes[j])
    return slopes.T.copy()


def _lasso(matrix: Floats, pull: Floats, threshold: float) -> Floats:
    """Coordinate descent finds which slopes are 0, and the others are then solved for exactly."""
    estimates = np.full(pull.shape, np.nan)
    active = np.arange(len(pull))
    slopes = np.zeros(pull.shape)
    for _ in range(_ROUNDS):
        slopes = _descended(matrix, pull, slopes, threshold)
        exact, is_done = _exact(matrix, pull, np.sign(slopes), threshold)
        estimates[active[is_done]] = exact[is_done]
        is_going = ~is_done & np.isfinite(pull).all(axis=1)
        if not is_going.any():
            break
        active = active[is_going]
        matrix, pull, slopes, exact = (values[is_going] for values in (matrix, pull, slopes, exact))
        nearer = _towards(slopes, exact)
        is_better = _loss(matrix, pull, nearer, threshold) < _loss(matrix, pull, slopes, threshold)
        slopes[is_better] = nearer[is_better]
    return estimates


class LassoFit(Solution):
    def __init__(self, rows: Rows, penalty: float) -> None:
        problem = rows.problem
        columns = [rows.prepared(expr) for expr in (*problem.regressors, problem.response)]
        stack = stacked(columns, rows.ones if problem.intercept else None)
        means = centre(stack, is_scaled=rows.root is not None) if problem.intercept else None
        self._stack = stack[:, problem.intercept :]
        products = cross(self._stack, self._stack)
        self._slopes = _lasso(products[:, :-1, :-1], products[:, -1, :-1], penalty / 2)
        self._coefficients = list(self._slopes.T)
        if means is not None:
            self._coefficients.insert(0, means[:, -1] - dot(means[:, 1:-1], self._slopes) + 0 / np.asarray(rows.count))
        self.rank = len(self._coefficients)

    def coefficient(self, term: int) -> Floats:
        return self._coefficients[term]

    def raw_residuals(self) -> Floats:
        return self._stack[:, -1] - combined(self._stack[:, :-1], self._slopes)


def penalised(kernel: type[RidgeFit | LassoFit], rows: Rows) -> Solution:
    """With no penalty, or no slope to put it on, it is least squares."""
    penalty = rows.problem.number("lambda")
    return kernel(rows, penalty) if penalty and rows.problem.regressors else least_squares(rows)
