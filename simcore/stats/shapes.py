"""Distributions that theory predicts, as curves to draw and quantiles to mark."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Literal

import numpy as np
import scipy

from simcore.stats.arrays import Floats, dot
from simcore.stats.noise_laws import normal_density, t_density

Kind = Literal["exact", "asymptotic"]


@dataclass(frozen=True)
class Shape:
    density: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]
    kind: Kind

    def placed(self, location: float, scale: float) -> "Shape":
        return Shape(
            lambda v: self.density((v - location) / scale) / scale,
            lambda p: location + scale * self.quantile(p),
            self.kind,
        )

    def central(self, level: float) -> tuple[float, float]:
        low, high = self.quantile(np.array([1 - level, 1 + level]) / 2)
        return float(low), float(high)


def normal(kind: Kind = "exact") -> Shape:
    # The standard library's quantile lets the opening tab appear before scipy has loaded.
    return Shape(normal_density, np.vectorize(NormalDist().inv_cdf, otypes=[float]), kind)


def student(df: float, kind: Kind = "exact") -> Shape:
    return Shape(lambda z: t_density(z, df), lambda p: scipy.special.stdtrit(df, p), kind)


def chi_square_quantile(df: Floats | float, p: Floats | float) -> Floats:
    return 2 * scipy.special.gammaincinv(df / 2, p)


def normal_critical(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def t_critical(level: float, df: int) -> float:
    return -float(scipy.special.stdtrit(df, (1 - level) / 2))


def f_critical(level: float, df_model: int, df: int) -> float:
    return float(scipy.special.fdtri(df_model, df, level))


def two_sided_p(t: Floats, df: int) -> Floats:
    return 2 * scipy.special.stdtr(df, -np.abs(t))


def chi_square(df: int, kind: Kind = "exact") -> Shape:
    def density(v: Floats) -> Floats:
        half = np.maximum(v, 1e-300) / 2
        return np.where(v > 0, np.exp((df / 2 - 1) * np.log(half) - half - math.lgamma(df / 2)) / 2, 0.0)

    return Shape(density, lambda p: chi_square_quantile(df, p), kind)


@lru_cache(maxsize=16)
def scale_mixture(df: int, coarse: bool = False) -> tuple[Floats, Floats]:
    """Nodes and weights for an expectation over s/σ = √(χ²/df)."""
    ends = np.log(chi_square_quantile(df, np.array([1e-13, 1 - 1e-13])) / df) / 2
    logs = np.linspace(ends[0], ends[1], (600 if df < 4 else 150) // (4 if coarse else 1))
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights / weights.sum()


def noncentral_t_density(t: Floats, df: int, shift: float) -> Floats:
    """Of (Z + shift)/√(χ²/df)."""
    s, weights = scale_mixture(df)
    return dot(normal_density(t[..., None] * s - shift), s * weights)


def t_test_power(shifts: Floats, df: int, level: float) -> Floats:
    s, weights = scale_mixture(df)
    bound = t_critical(level, df) * s
    return dot(scipy.special.ndtr(shifts[..., None] - bound) + scipy.special.ndtr(-shifts[..., None] - bound), weights)
