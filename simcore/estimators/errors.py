"""Estimators and standard errors for when an assumption fails. All take arrays of shape (..., n)."""

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import EPSILON, Columns, Floats, centred, dot
from simcore.estimators.line import LineFit
from simcore.estimators.linear import Design, MultipleFit
from simcore.model.process import Process


def drowned(process: Process, x: Floats, factor: Floats, beside: float = 0.0) -> NDArray[np.bool_]:
    """Where noise of size σ·factor is lost when y is rounded, or when it is added to a number as large as `beside`."""
    return process.sigma * factor <= 10 * EPSILON * (abs(process.beta0) + beside + np.abs(process.beta1 * x))


class WeightedFit:
    """For noise whose size is proportional to `factor`. The line passes through a point that has none."""

    def __init__(self, x: Floats, y: Floats, factor: Floats) -> None:
        self._w = np.maximum(factor, 1e-60 * factor.max(axis=-1, keepdims=True)) ** -2.0
        self._quietest = factor.argmin(axis=-1, keepdims=True)
        self._dx, self._dy = self._centred(x), self._centred(y)
        self.pull = self._w * self._dx
        self.sxx = dot(self.pull, self._dx)
        self.slope = dot(self.pull, self._dy) / self.sxx

    def from_quietest(self, values: Floats) -> Floats:
        return values - np.take_along_axis(values, self._quietest, axis=-1)

    def _centred(self, values: Floats) -> Floats:
        """By way of the heaviest point, whose tiny distance from the centre would otherwise be lost."""
        moved = self.from_quietest(values)
        moved -= (dot(self._w, moved) / self._w.sum(axis=-1))[..., None]
        return moved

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


def prewhitened_error(fit: LineFit) -> Floats:
    """Newey–West as in R's sandwich package by default: after a VAR(1), with automatic lags and no factor.

    The steps are those of Andrews and Monahan (1992), and the lags those of Newey and West (1994).
    """
    n, scores = fit.n, [fit.residuals, fit.residuals * fit.dx]
    past = Design([score[..., :-1] for score in scores], intercept=False)
    level, tilt = (MultipleFit(past, score[..., 1:]) for score in scores)
    # The lags are chosen from the slope's score with x as it is, not centred.
    pilot = tilt.residuals + fit.x_mean[..., None] * level.residuals
    products = [dot(pilot[..., lag:], pilot[..., : n - 1 - lag]) for lag in range(int(3 * (n / 100) ** (2 / 9)) + 1)]
    ratio = sum(2 * lag * product for lag, product in enumerate(products)) / (2 * sum(products) - products[0])
    lags = np.floor(1.1447 * np.cbrt(ratio**2 * n))
    (a, b), (c, d) = level.coefficients, tilt.coefficients
    coloured = (c[..., None] * level.residuals + (1 - a)[..., None] * tilt.residuals) / ((1 - a) * (1 - d) - b * c)[
        ..., None
    ]
    return np.sqrt(_bartlett_sum(coloured, np.nan_to_num(lags, posinf=0))) / fit.sxx


def _bartlett_sum(scores: Floats, lags: Floats) -> Floats:
    """With each sample's own lags. It is the mean square of the sums in a window that slides over the scores."""
    n, running = scores.shape[-1], np.cumsum(scores, axis=-1)
    width = np.minimum(lags + 1, n).astype(np.intp)[..., None]
    before = np.arange(n) - width
    windows = running - np.where(before >= 0, np.take_along_axis(running, np.maximum(before, 0), axis=-1), 0)
    leaving = np.where(np.arange(n) >= n - width, running[..., -1:] - running, 0)
    whole = (lags + 1 - width[..., 0]) * running[..., -1] ** 2  # of the windows that hold every score
    return (dot(windows, windows) + dot(leaving, leaving) + whole) / (lags + 1)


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
