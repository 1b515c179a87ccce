"""The exact law of the error of an IV slope, with one instrument and normal variables."""

import math

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot
from simcore.model.arithmetic import normal_density
from simcore.theory import distributions
from simcore.theory.distributions import Shape


def ratio_of_normals(n: int, relevance: float, left: float, shared: float, determinant: float) -> Shape:
    """Given the instrument, the error is a ratio N/D of correlated normals.

    One sd of the instrument moves x by `relevance`. What it leaves of x has the variance `left`, and the covariance
    `shared` with the noise. `determinant` is that of the covariances of those two.
    """
    s, mass = distributions.scale_mixture(n - 1, coarse=True)
    pull = relevance * math.sqrt(n - 1) * s

    def density(b: Floats) -> Floats:
        """That of N − bD at 0, times the mean of |D| there."""
        link = (shared - b * left)[..., None]
        variance, offset = (determinant + link**2) / left, b[..., None] * pull
        mean, sd = pull + link / variance * offset, np.sqrt(determinant / variance)
        size = 2 * sd * normal_density(mean / sd) + mean * scipy.special.erf(mean / sd / math.sqrt(2))
        return dot(normal_density(offset / np.sqrt(variance)) / np.sqrt(variance) * size, mass)

    # On b = centre + scale·tan(angle), Cauchy-like tails become a smooth, finite integral. Centre and scale
    # make N and D uncorrelated and equally large, which spreads the mass over all angles.
    signal, noise = relevance**2 * (n - 1), (determinant + shared**2) / left
    centre, scale = shared / (left + signal), math.sqrt(determinant + noise * signal) / (left + signal)
    angles = np.linspace(-math.pi / 2, math.pi / 2, 1201)
    middles = (angles[1:] + angles[:-1]) / 2
    below = np.append(0, np.cumsum(density(centre + scale * np.tan(middles)) / np.cos(middles) ** 2))
    return Shape(density, lambda p: centre + scale * np.tan(np.interp(p, below / below[-1], angles)), "exact")
