"""The ways in which a process can depart from the classical assumptions. Any of them can be combined."""

import math
from dataclasses import dataclass

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled


@dataclass(frozen=True)
class UnequalNoise:
    """The noise is multiplied by |x + shift|^gamma."""

    gamma: float
    shift: float

    def factor(self, x: Floats) -> Floats:
        return np.abs(x + self.shift) ** self.gamma


@dataclass(frozen=True)
class Outliers:
    """Each noise value is `size` times as large with probability `share`."""

    share: float
    size: float

    @property
    def variance_factor(self) -> float:
        return 1 + self.share * (self.size**2 - 1)


@dataclass(frozen=True)
class SecondRegressor:
    """z has mean 0, the spread of x and correlation rho with it, and adds beta2·z to y."""

    rho: float
    beta2: float


@dataclass(frozen=True)
class Endogeneity:
    """The standardised x is strength·z + √(1 − strength²)·v for an instrument z.

    The noise has correlation rho with v, and x is observed with normal error of sd `x_error`.
    """

    rho: float
    strength: float
    x_error: float


@dataclass(frozen=True)
class Persistence:
    """x and the noise are AR(1) series, whose innovations are the draws from their laws."""

    rho_x: float
    rho_noise: float


def mixed(rho: float, shared: Floats, own: Floats) -> Floats:
    """Has correlation rho with `shared`, if both are independent with equal variance."""
    raise_if_cancelled()
    mix = math.sqrt(1 - rho**2) * own
    mix += rho * shared
    return mix


def _start(rho: float) -> float:
    """A stationary series starts with its long-run variance, and a random walk with one step."""
    return 1.0 if abs(rho) == 1 else 1 / math.sqrt(1 - rho**2)


def wander(rho: float, n: int) -> float:
    """About how many innovations wide a series of n values ranges."""
    return math.sqrt(n / 2) if abs(rho) == 1 else _start(rho)


def _accumulate(values: Floats, rho: float) -> Floats:
    """In place, vₜ += rho·vₜ₋₁, in log₂ n passes that each double the reach."""
    lag = 1
    while lag < values.shape[-1] and abs(rho**lag) > 1e-18:
        raise_if_cancelled()
        values[..., lag:] += rho**lag * values[..., :-lag]
        lag *= 2
    return values


def autoregressive(innovations: Floats, rho: float) -> Floats:
    values = innovations.copy(order="K")
    values[..., 0] *= _start(rho)
    return _accumulate(values, rho)


def on_innovations(weights: Floats, rho: float) -> Floats:
    """The u for which Σ weightsₜ·seriesₜ is Σ uₜ·innovationₜ."""
    moved = _accumulate(weights[..., ::-1].copy(), rho)[..., ::-1]
    moved[..., 0] *= _start(rho)
    return moved
