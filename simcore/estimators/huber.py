"""Huber's M-estimator of a line, with the median absolute residual as its scale.

Its equations can have several solutions, and the one meant is where reweighting from least squares leads.
Newton's method and extrapolation need fewer rounds, but now and then end at another.
"""

import math

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.line import LineFit

# 1.345 robust standard deviations, which is 95% as efficient as least squares under normal noise
BOUND_IN_MEDIANS = 1.345 / 0.6744897501960817
_TOLERANCE, _ROUNDS = 1e-6, 200


def _bound(sizes: Floats) -> Floats:
    """Never zero, though half the points, or all, may lie exactly on the line."""
    ordered, n = np.sort(sizes), sizes.shape[-1]
    median = (ordered[:, (n - 1) // 2] + ordered[:, n // 2]) / 2
    return np.maximum(BOUND_IN_MEDIANS * median, 1e-12 * ordered[:, -1] + 1e-300)


def huber(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Intercept and slope, for x of shape (n,) and y of shape (samples, n)."""
    start = LineFit(x, y)
    sd = np.sqrt(start.sxx / start.n)
    powers = np.array([np.ones(start.n), start.dx / sd, (start.dx / sd) ** 2])
    residuals, active, moved = np.ascontiguousarray(start.residuals), np.arange(len(y)), np.zeros((2, len(y)))
    for _ in range(_ROUNDS):  # each fits a weighted line to the residuals of the samples that still move
        weights = np.abs(residuals)
        bound = _bound(weights)
        np.divide(bound[:, None], np.maximum(weights, bound[:, None], out=weights), out=weights)
        total, first, second = dot(weights, powers[:, None])
        level, tilt = dot(np.multiply(weights, residuals, out=weights), powers[:2, None])
        step = np.array([second * level - first * tilt, total * tilt - first * level]) / (total * second - first**2)
        moved[:, active] += step
        (moving,) = np.nonzero(np.einsum("kr,kr->r", step, step) > (_TOLERANCE * bound) ** 2)
        if not len(moving):
            break
        if len(moving) < len(active):
            active, residuals, step = active[moving], residuals.take(moving, 0), step.take(moving, 1)
        residuals -= np.einsum("kr,kn->rn", step, powers[:2])
    return start.intercept + moved[0] - moved[1] * start.x_mean / sd, start.slope + moved[1] / sd


def outliers_to_break(x: Floats, most: int) -> float:
    """The fewest huge values of y that carry the slope with them, or infinity if `most` do not.

    They are tried where they pull hardest: at either end of x, or at both.
    """
    dx = x - x.mean()
    if np.sort(np.abs(dx))[-most:].sum() < 0.05 * np.abs(dx).sum():
        return math.inf
    ranks = np.argsort(np.argsort([dx, -dx, -np.abs(dx)], kind="stable"))
    for count in range(1, min(most, len(x)) + 1):
        y = (ranks < count) * np.sign(dx) * (1 + 0.01 * ranks)
        if np.any(np.abs(huber(x, y)[1]) > 1e-3 * np.abs(LineFit(x, y).slope)):
            return count
    return math.inf
