"""What can be written down about resampling observed data."""

import math
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import dot
from simcore.estimators.resampling import Resampler
from simcore.theory.predictions import Theory


@lru_cache(maxsize=8)
def resampling_limit(resampler: Resampler, value: float) -> Theory:
    """It is far off if the estimate rests on a few points."""
    fit = resampler.model.fit
    squares, leverage = fit.design.weights(fit.contrasts[resampler.term]) ** 2, fit.design.leverage
    near = leverage.max() < 0.5 and dot(squares, leverage) < 0.25 * squares.sum()
    return Theory(value, "asymptotic") if near and math.isfinite(value) else Theory()


@lru_cache(maxsize=4)
def bootstrap_theory(resampler: Resampler) -> Theory:
    """The residual and the wild bootstrap have a standard error that can be written down."""
    fit = resampler.model.fit
    squares, noise = fit.design.weights(fit.contrasts[resampler.term]) ** 2, resampler.noise() ** 2
    return {
        "pairs": resampling_limit(resampler, float(np.sqrt(dot(squares, fit.residuals**2)))),
        "residual": Theory(float(np.sqrt(squares.sum() * noise.mean())), "exact"),
        "wild": Theory(float(np.sqrt(dot(squares, noise))), "exact"),
    }[resampler.method]
