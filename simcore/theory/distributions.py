"""Distributions that theory predicts, as curves to draw and quantiles to mark."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Literal

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot
from simcore.estimators.inference import t_critical
from simcore.model.arithmetic import normal_density
from simcore.theory.noise_laws import t_density

Kind = Literal["exact", "asymptotic"]


@dataclass(frozen=True)
class Shape:
    density: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]
    kind: Kind

    def placed(self, location: float, scale: float) -> "Shape":
        """A negative scale also mirrors it."""
        return Shape(
            lambda v: self.density((v - location) / scale) / abs(scale),
            lambda p: location + scale * self.quantile(p if scale >= 0 else 1 - p),
            self.kind,
        )

    def at(self, p: float) -> float:
        """One quantile, which is 0 if it is only what rounding leaves."""
        low, value, high = self.quantile(np.array([0.25, p, 0.75]))
        return float(value) if abs(value) > 1e-12 * (high - low) else 0.0

    def central(self, level: float) -> tuple[float, float]:
        low, high = self.quantile(np.array([1 - level, 1 + level]) / 2)
        return float(low), float(high)


def normal(kind: Kind = "exact") -> Shape:
    # The standard library's quantile lets the opening tab appear before scipy has loaded.
    return Shape(normal_density, np.vectorize(NormalDist().inv_cdf, otypes=[float]), kind)


def normal_mixture(sds: Floats, masses: Floats) -> Shape:
    """About 0."""
    sds, masses = sds[masses > 1e-12], masses[masses > 1e-12]
    points = sds.min() * np.sinh(np.linspace(0, math.asinh(7 * sds.max() / sds.min()), 400))
    scores = -scipy.special.ndtri(dot(scipy.special.ndtr(-points[:, None] / sds), masses / masses.sum()))
    return Shape(
        lambda v: dot(normal_density(v[..., None] / sds), masses / sds),
        lambda p: np.sign(p - 0.5) * np.interp(np.abs(scipy.special.ndtri(p)), scores, points),
        "exact",
    )


def student(df: float, kind: Kind = "exact") -> Shape:
    return Shape(lambda z: t_density(z, df), lambda p: scipy.special.stdtrit(df, p), kind)


def chi_square_quantile(df: Floats | float, p: Floats | float) -> Floats:
    return 2 * scipy.special.gammaincinv(df / 2, p)


def chi_square(df: float, kind: Kind = "exact") -> Shape:
    def density(v: Floats) -> Floats:
        half = np.maximum(v, 1e-300) / 2
        return np.where(v > 0, np.exp((df / 2 - 1) * np.log(half) - half - math.lgamma(df / 2)) / 2, 0.0)

    return Shape(density, lambda p: chi_square_quantile(df, p), kind)


def f_ratio(df1: float, df2: float) -> Shape:
    def density(v: Floats) -> Floats:
        ratio = np.maximum(v, 1e-300) * df1 / df2
        logs = (
            (df1 / 2 - 1) * np.log(ratio) - (df1 + df2) / 2 * np.log1p(ratio) - scipy.special.betaln(df1 / 2, df2 / 2)
        )
        return np.where(v > 0, np.exp(logs) * df1 / df2, 0.0)

    return Shape(density, lambda p: scipy.special.fdtri(df1, df2, p), "exact")


@lru_cache(maxsize=16)
def scale_mixture(df: int, coarse: bool = False) -> tuple[Floats, Floats]:
    """Nodes and weights for an expectation over s/σ = √(χ²/df)."""
    ends = np.log(chi_square_quantile(df, np.array([1e-13, 1 - 1e-13])) / df) / 2
    logs = np.linspace(ends[0], ends[1], (600 if df < 4 else 150) // (4 if coarse else 1))
    weights = np.exp(df * (logs - np.expm1(2 * logs) / 2))
    return np.exp(logs), weights / weights.sum()


def _log_step(df: int) -> float:
    s, _ = scale_mixture(df)
    return math.log(s[1] / s[0])


def normal_nodes(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights for an expectation over a standard normal."""
    z = np.linspace(-8.5, 8.5, count)
    return z, normal_density(z) / normal_density(z).sum()


def noncentral_t_density(t: Floats, df: int, shift: float) -> Floats:
    """Of (Z + shift)/√(χ²/df). The sum runs over whichever of the two the integrand is smoother in."""
    if abs(shift) * _log_step(df) < 0.9 or abs(shift) < 9:
        s, weights = scale_mixture(df)
        return dot(normal_density(t[..., None] * s - shift), s * weights)
    z, weights = normal_nodes(61)
    size = np.maximum(t * math.copysign(1, shift), 1e-9)[..., None]
    squares = df * ((z + abs(shift)) / size) ** 2
    return dot(chi_square(df).density(squares) * 2 * squares / size, weights)


def t_test_power(shifts: Floats, df: int, level: float) -> Floats:
    critical = t_critical(level, df)
    s, weights = scale_mixture(df)
    bound = critical * s
    power = dot(scipy.special.ndtr(shifts[..., None] - bound) + scipy.special.ndtr(-shifts[..., None] - bound), weights)
    # A large shift meets a large critical value as a step between two nodes, so there the sum runs over Z.
    steep = (np.abs(shifts) * _log_step(df) > 0.9) & (np.abs(shifts) > 9) & (np.abs(shifts) < bound[-1] + 9)
    if np.any(steep):
        z, weights = normal_nodes(61)
        return np.where(
            steep, dot(scipy.special.chdtr(df, df * ((shifts[..., None] + z) / critical) ** 2), weights), power
        )
    return power
