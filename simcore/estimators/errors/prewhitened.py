"""Newey–West errors after prewhitening, for a straight line. All arrays have the shape (..., n)."""

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.kernels.least_squares import MultipleFit
from simcore.estimators.kernels.line import LineFit
from simcore.estimators.kernels.linear import Design


def prewhitened_error(fit: LineFit, term: int) -> Floats:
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
    scale = 1 / ((1 - a) * (1 - d) - b * c)
    on_level, on_tilt = c * scale / fit.sxx, (1 - a) * scale / fit.sxx
    if not term:
        on_level, on_tilt = (1 - d) * scale / n - fit.x_mean * on_level, b * scale / n - fit.x_mean * on_tilt
    coloured = on_level[..., None] * level.residuals + on_tilt[..., None] * tilt.residuals
    return np.sqrt(_bartlett_sum(coloured, np.nan_to_num(lags, posinf=0)))


def _bartlett_sum(scores: Floats, lags: Floats) -> Floats:
    """With each sample's own lags. It is the mean square of the sums in a window that slides over the scores."""
    n, running = scores.shape[-1], np.cumsum(scores, axis=-1)
    width = np.minimum(lags + 1, n).astype(np.intp)[..., None]
    before = np.arange(n) - width
    windows = running - np.where(before >= 0, np.take_along_axis(running, np.maximum(before, 0), axis=-1), 0)
    leaving = np.where(np.arange(n) >= n - width, running[..., -1:] - running, 0)
    whole = (lags + 1 - width[..., 0]) * running[..., -1] ** 2  # of the windows that hold every score
    return (dot(windows, windows) + dot(leaving, leaving) + whole) / (lags + 1)
