"""Distributions that theory predicts, as curves to draw and quantiles to mark."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import scipy

from simcore.stats.arrays import Floats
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
