"""Estimators and standard errors for when an assumption fails. All take arrays of shape (..., n)."""

import numpy as np

from simcore.stats.arrays import Columns, Floats, centred, dot
from simcore.stats.least_squares import LineFit

QUIETEST = 1e-8  # noise below this share of the largest counts as none


def precisions(factor: Floats) -> Floats:
    """Weights for noise of this relative size. A point with no noise at all gets a huge, finite one."""
    return np.maximum(factor, QUIETEST * factor.max(axis=-1, keepdims=True)) ** -2.0


def _weighted_centre(values: Floats, w: Floats) -> Floats:
    return values - (dot(w, values) / w.sum(axis=-1))[..., None]


class WeightedFit:
    def __init__(self, x: Floats, y: Floats, w: Floats) -> None:
        self._dx, self._dy, self._w = _weighted_centre(x, w), _weighted_centre(y, w), w
        self.pull = w * self._dx
        self.sxx = dot(self.pull, self._dx)
        self.slope = dot(self.pull, self._dy) / self.sxx

    def slope_error(self) -> Floats:
        residuals = self._dy - self.slope[..., None] * self._dx
        return np.sqrt(dot(self._w, residuals**2) / (self._dy.shape[-1] - 2) / self.sxx)


def newey_west_error(fit: LineFit, lags: int) -> Floats:
    """Of the slope, with Bartlett weights and the factor n/(n − 2)."""
    scores = fit.residuals * fit.dx
    total = dot(scores, scores)
    for lag in range(1, min(lags, fit.n - 1) + 1):
        total += 2 * (1 - lag / (lags + 1)) * dot(scores[..., lag:], scores[..., :-lag])
    return np.sqrt(total * fit.n / (fit.n - 2)) / fit.sxx


def instrumental(x: Floats, y: Floats, z: Floats) -> Columns:
    """The IV slope, its classical standard error, and the F of the first stage."""
    first, dy = LineFit(z, x), centred(y)
    slope = dot(first.dx, dy) / first.sxy
    residuals = dy - slope[..., None] * first.dy
    se = np.sqrt(dot(residuals, residuals) / (first.n - 2) * first.sxx) / np.abs(first.sxy)
    return {"iv": slope, "iv_se": se, "first_stage_f": first.slope * first.sxy / first.s2}


def contrast_weights(x: Floats) -> Columns:
    """For a design of shape (n,): slopes between the means of two groups, as weights on y."""

    def between(low: Floats, high: Floats) -> Floats:
        difference = high / high.sum() - low / low.sum()
        return difference / dot(difference, centred(x))

    above = 1.0 * (x > x.mean())
    return {"two_group": between(1 - above, above), "end_point": between(1.0 * (x == x.min()), 1.0 * (x == x.max()))}
