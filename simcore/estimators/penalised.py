"""Ridge and the lasso. The intercept is free, and the columns are not standardised."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.estimators.linear import Design, MultipleFit
from simcore.estimators.solution import Solution
from simcore.estimators.symmetric import gram, solve

_SWEEPS, _ROUNDS = 4, 2000


class RidgeFit(MultipleFit):
    """Least squares with one more row for each slope, which pulls it towards 0."""

    def __init__(self, columns: Sequence[Floats], y: Floats, ones: Floats, intercept: bool, penalty: float) -> None:
        def longer(values: Floats, extra: Floats) -> Floats:
            return np.concatenate([values, np.broadcast_to(extra, (len(values), len(columns)))], axis=1)

        self._n, none = y.shape[1], np.zeros(len(columns))
        pulled = [longer(*pair) for pair in zip(columns, math.sqrt(penalty) * np.eye(len(columns)), strict=True)]
        super().__init__(Design(pulled, intercept, ones=longer(ones, none), lenient=True), longer(y, none))

    def weights(self, term: int) -> Floats:
        return super().weights(term)[..., : self._n]

    def raw_residuals(self) -> Floats:
        return super().raw_residuals()[..., : self._n]


def _exact(matrix: Floats, pull: Floats, signs: Floats, threshold: float) -> tuple[Floats, NDArray[np.bool_]]:
    """The solution with these signs, and whether it meets the conditions for the minimum."""
    used = signs != 0
    slopes = solve(matrix * used * used[:, None], ((pull - threshold * signs) * used)[:, None])[0][:, 0]
    gradient = pull - np.einsum("ijr,jr->ir", matrix, slopes)
    slack = 1e-11 * (threshold + np.einsum("ijr,jr->ir", np.abs(matrix), np.abs(slopes)))
    fits = np.where(slopes != 0, np.abs(gradient - threshold * np.sign(slopes)), np.abs(gradient) - threshold) <= slack
    return slopes, fits.all(axis=0)


def _towards(slopes: Floats, target: Floats) -> Floats:
    """As far as no sign changes. Correlated columns would take coordinate descent very long to get there."""
    crossing = np.where(slopes * target < 0, slopes / (slopes - target), np.inf)
    share = np.minimum(crossing.min(axis=0), 1)
    return np.where(crossing == share, 0, slopes + share * (target - slopes))


def _loss(matrix: Floats, pull: Floats, slopes: Floats, threshold: float) -> Floats:
    return np.sum(slopes * (np.einsum("ijr,jr->ir", matrix, slopes) / 2 - pull) + threshold * np.abs(slopes), axis=0)


def _lasso(matrix: Floats, pull: Floats, threshold: float) -> Floats:
    """Coordinate descent finds which slopes are 0, and the others are then solved for exactly."""
    found = np.full(pull.shape, np.nan)
    active = np.arange(pull.shape[1])
    slopes = np.zeros(pull.shape)
    for _ in range(_ROUNDS):
        for j in list(range(len(pull))) * _SWEEPS:
            raise_if_cancelled()
            own = pull[j] - np.einsum("ir,ir->r", matrix[j], slopes) + matrix[j, j] * slopes[j]
            excess = np.abs(own) - threshold
            slopes[j] = np.where(excess > 0, np.sign(own) * excess / matrix[j, j], 0)
        exact, done = _exact(matrix, pull, np.sign(slopes), threshold)
        found[:, active[done]] = exact[:, done]
        nearer = _towards(slopes, exact)
        slopes = np.where(
            _loss(matrix, pull, nearer, threshold) < _loss(matrix, pull, slopes, threshold), nearer, slopes
        )
        going = ~done & np.isfinite(pull).all(axis=0)
        active = active[going]
        matrix = matrix[..., going]
        pull = pull[:, going]
        slopes = slopes[:, going]
        if not len(active):
            break
    return found


class LassoFit(Solution):
    def __init__(self, columns: Sequence[Floats], y: Floats, ones: Floats, intercept: bool, penalty: float) -> None:
        means = [dot(ones, v) / dot(ones, ones) if intercept else np.zeros(1) for v in (y, *columns)]
        self._y, *self._columns = (v - mean[:, None] * ones for v, mean in zip((y, *columns), means, strict=True))
        matrix = gram(both := [*self._columns, self._y], both)
        self._slopes = list(_lasso(matrix[:-1, :-1], matrix[:-1, -1], penalty / 2))
        level = means[0] - sum(slope * mean for slope, mean in zip(self._slopes, means[1:], strict=True))
        self._coefficients = [level, *self._slopes] if intercept else self._slopes
        self.rank = len(self._coefficients)

    def coefficient(self, term: int) -> Floats:
        return self._coefficients[term]

    def raw_residuals(self) -> Floats:
        return self._y - sum(slope[:, None] * x for slope, x in zip(self._slopes, self._columns, strict=True))
