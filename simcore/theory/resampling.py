"""What can be written down about resampling observed data."""

import math
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import dot
from simcore.estimators.data.resampling import Resampler, noise_of
from simcore.theory.predictions import Theory


@lru_cache(maxsize=8)
def resampling_limit(resampler: Resampler, value: float) -> Theory:
    """It is far off if the estimate rests on a few points."""
    fit = resampler.model.fit
    squares, leverage = fit.influence(resampler.term) ** 2, fit.leverage
    near = leverage.max() < 0.5 and dot(squares, leverage) < 0.25 * squares.sum()
    if fit.family:  # its estimates are far from linear in y unless each coefficient has much information
        scores, information = squares * (fit.residuals * fit.root) ** 2, dot(fit.root, fit.root) / fit.weights.mean()
        near = near and scores.max() < 0.15 * scores.sum() and information > 20 * len(fit.terms)
    if fit.clusters:
        near = near and fit.clusters.sums(squares).max() < 0.05 * squares.sum()
    elif fit.effects and resampler.method == "pairs":  # a resample has fewer different rows for each effect
        near = near and fit.effects.rank < 0.02 * fit.n
    return Theory(value, "asymptotic") if near and math.isfinite(value) else Theory()


@lru_cache(maxsize=4)
def bootstrap_theory(resampler: Resampler) -> Theory:
    """The residual and the wild bootstrap have a standard error that can be written down."""
    fit = resampler.model.fit
    w = fit.influence(resampler.term)
    if resampler.method == "residual":
        return Theory(float(np.sqrt(dot(w, w) * np.mean(noise_of(resampler) ** 2))), "exact")
    scores = w * (noise_of(resampler) if resampler.method == "wild" else fit.residuals * fit.root)
    error = float(np.linalg.norm(fit.clusters.sums(scores) if fit.clusters else scores))
    return Theory(error, "exact") if resampler.method == "wild" else resampling_limit(resampler, error)
