"""The lasso, by following its solution while the threshold t falls (Osborne, Presnell and Turlach 2000).

Between two events, `values − t·rates` is the slope of each regressor that is in, and the gradient of each other one.
At an event one comes in or goes out. Throughout, `matrix` is X′X and `pull` is X′y, for columns of length 1. So the
`bounds` on the gradients, for t = 1, differ between regressors. The first axis runs over the samples.
"""

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.estimators.matrices import along, combined, diagonal, inverse_root, solved

_COLLINEAR = 1e-13  # the share of a column's sum of squares that the others must leave
_ROUNDING = 1e-11
_MOST_EVENTS = 3  # for each regressor, on the quick path


class _Path:
    """It solves afresh at every event."""

    def __init__(self, matrix: Floats, pull: Floats, bounds: Floats) -> None:
        self._matrix, self._pull, self._bounds = matrix, pull, bounds
        self._signs = np.zeros(pull.shape)  # 0 for those that are out
        self._values = pull.copy()
        self._rates = np.zeros(pull.shape)
        self._unexplained = diagonal(matrix).copy()  # by those that are in

    def _events(self) -> Floats:
        """The threshold at which each regressor would come in or go out, or 0 if it never would."""
        values, rates = self._values, self._rates
        slack = self._bounds + np.sign(values) * rates
        coming = np.abs(values) / slack * ((self._unexplained > _COLLINEAR) & (slack > _ROUNDING * self._bounds))
        going = values / rates * ((self._signs * values < 0) & (self._signs * rates < 0))
        return np.nan_to_num(np.where(self._signs == 0, coming, going), copy=False, posinf=0)

    def _root(self) -> Floats:
        return inverse_root(self._matrix, least=np.where(self._signs != 0, _COLLINEAR / 10, np.inf))

    def _solved(self, root: Floats, right: Floats) -> Floats:
        """For those that are in, and refined once."""
        rough = solved(root, right)
        return rough + solved(root, right - along(self._matrix, rough))

    def _change_signs(self, j: NDArray[np.intp], before: Floats, after: Floats) -> None:
        """The sign of regressor j of each sample has changed so."""
        root, is_in = self._root(), self._signs != 0
        slopes, rates = (self._solved(root, right) for right in (self._pull, self._signs * self._bounds))
        self._values = np.where(is_in, slopes, self._pull - along(self._matrix, slopes))
        self._rates = np.where(is_in, rates, -along(self._matrix, rates))
        loads = self._matrix @ root
        self._unexplained = diagonal(self._matrix) - dot(loads, loads)

    def slopes_at(self, threshold: float, most_events: int) -> Floats:
        """NaN for a sample whose slopes fail the conditions for the minimum."""
        samples = np.arange(len(self._pull))
        for _ in range(most_events):
            events = self._events()
            j = events.argmax(axis=1)
            is_due = events[samples, j] > threshold
            if not is_due.any():
                break
            before = self._signs[samples, j]
            after = np.where(is_due, np.sign(self._values[samples, j]) * (before == 0), before)
            self._signs[samples, j] = after
            self._change_signs(j, before, after)

        bounds = threshold * self._bounds
        slopes = self._solved(self._root(), self._pull - self._signs * bounds)
        size = np.abs(slopes).sum(axis=1, keepdims=True)
        slopes[self._signs * slopes < 1e-14 * size] = 0  # as ties leave them
        gradient = self._pull - along(self._matrix, slopes)
        excess = np.where(slopes != 0, np.abs(gradient - self._signs * bounds), np.abs(gradient) - bounds)
        return np.where(np.all(excess <= _ROUNDING * (bounds + size), axis=1, keepdims=True), slopes, np.nan)


class _QuickPath(_Path):
    """It updates by Goodnight's sweep, kept as a sum of changes of rank one. Near collinearity it can go astray."""

    def __init__(self, matrix: Floats, pull: Floats, bounds: Floats) -> None:
        super().__init__(matrix, pull, bounds)
        self._changes = np.empty((len(pull), 16, pull.shape[1]))
        self._pivots = np.empty((len(pull), 0))

    def _change_signs(self, j: NDArray[np.intp], before: Floats, after: Floats) -> None:
        samples, done = np.arange(len(j)), self._pivots.shape[1]
        way = np.abs(after) - np.abs(before)  # 1 for in, −1 for out, and 0 in a sample that has finished
        change = self._matrix[samples, j]
        change -= combined(self._changes[:, :done], self._changes[samples, :done, j] / self._pivots)
        pivots = np.where(way != 0, change[samples, j] - 2 * np.abs(before), np.inf)
        change[samples, j] -= 2 * np.abs(before) + way

        self._rates[samples, j] += self._bounds[samples, j] * after * np.abs(way)
        for column in (self._values, self._rates):
            column -= change * (column[samples, j] / pivots)[:, None]
        self._rates[samples, j] -= self._bounds[samples, j] * before * np.abs(way)
        self._unexplained -= change**2 / pivots[:, None]
        self._unexplained[samples, j] -= 2 * way

        if done == self._changes.shape[1]:
            self._changes = np.concatenate([self._changes, np.empty(self._changes.shape)], axis=1)
        self._changes[:, done] = change
        self._pivots = np.column_stack([self._pivots, pivots])


def lasso_slopes(matrix: Floats, pull: Floats, threshold: float) -> Floats:
    """Those that minimise RSS/2 + threshold·Σ|slope|, given X′X and X′y for columns of any length."""
    squares = diagonal(matrix)
    scale = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
    matrix, pull = matrix * scale[:, None] * scale[..., None], pull * scale
    most_events = _MOST_EVENTS * pull.shape[1]
    slopes = _QuickPath(matrix, pull, scale).slopes_at(threshold, most_events)
    is_astray = np.isnan(slopes).any(axis=1) & np.isfinite(pull).all(axis=1)
    if is_astray.any():
        path = _Path(matrix[is_astray], pull[is_astray], scale[is_astray])
        slopes[is_astray] = path.slopes_at(threshold, 10 * most_events)
    return slopes * scale
