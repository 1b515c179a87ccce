"""Evenly spread points for integrals over many standard normal draws."""

import math
from functools import lru_cache

import numpy as np
import scipy

from simcore.engine.arrays import Floats, frozen

# Each size is a prime, beside a number whose powers run through all the remainders
_ROOTS = {251: 6, 509: 2, 1021: 10, 2039: 7, 4093: 2, 8191: 17, 16381: 2}
SIZES = tuple(_ROOTS)
_FARTHEST = 8.2  # beyond which a share rounds to 0 or 1


@lru_cache(maxsize=32)
def _steps(size: int, count: int) -> tuple[int, ...]:
    """Of a lattice rule. Each is the best given those before it, found as Nuyens and Cools (2006) do."""
    powers = np.array([pow(_ROOTS[size], exponent, size) for exponent in range(size - 1)])
    shares = powers / size
    kernel = 2 * math.pi**2 * (shares * shares - shares + 1 / 6)
    spectrum, product, steps = np.fft.rfft(kernel), np.ones(size - 1), []
    for place in range(count):
        errors = np.fft.irfft(spectrum * np.conj(np.fft.rfft(product)), size - 1)
        best = int(np.argmin(np.round(errors[: size // 2], 7)))
        steps.append(int(powers[best]))
        product = product * (1 + (0.3 / (1 + place) ** 2 + 0.3 / count) * np.roll(kernel, -best))
    return tuple(steps)


def shares(size: int, count: int) -> Floats:
    """So many points in the unit cube, in the shape (count, size). Each coordinate is evenly spaced."""
    steps = np.array(_steps(size, count), int).reshape(count, 1)
    shifts = np.random.default_rng(size).integers(size, size=(count, 1))
    return ((steps * np.arange(size) + shifts) % size + 0.5) / size


@lru_cache(maxsize=24)
def normal_points(size: int, count: int, even: int = 0, is_smooth: bool = False) -> tuple[Floats, Floats, Floats]:
    """Standard normal values in the shape (count, size), so many further `even` shares, and the mass of each point.

    In few dimensions the points reach farther into the tails than their masses do, which makes a smooth integral all
    but exact. Their means and covariances are always exact. The first dimensions are covered best.
    """
    cube = shares(size, count + even)
    width = 1 + (2.4 if is_smooth else 0.7) / max(count, 2) if count <= 6 else 1.0
    z = np.clip(width * scipy.special.ndtri(cube[even:]), -_FARTHEST * width, _FARTHEST * width)
    masses = np.exp((z * z).sum(axis=0) * (width**-2 - 1) / 2)
    masses /= masses.sum()
    z -= (z @ masses)[:, None]
    if count:
        z = np.linalg.solve(np.linalg.cholesky(z * masses @ z.T), z)  # which moves the first ones least
    return frozen(z), frozen(cube[:even]), frozen(masses)
