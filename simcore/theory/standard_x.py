"""The laws of x at variance 1, and φ(t,u) = E exp(−t(X − u)²) for each. `random_design` integrates it."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.model.arithmetic import normal_density

_ROOT3 = math.sqrt(3)
_KERNEL_REACH = 6.5  # exp(−t(x − u)²) is nothing beyond this many 1/√t
_NORMAL_REACH = 8.5


@cache
def gauss_legendre(count: int) -> tuple[Floats, Floats]:
    """On the interval from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


@dataclass(frozen=True)
class StandardX:
    """X is a rising function of a standard normal z. Arrays t and u have the shape (values of t, values of u)."""

    @property
    def symmetric(self) -> bool:
        return True

    @property
    def mean(self) -> float:
        return 0.0

    @property
    def middle(self) -> float:
        """Where the mean of a sample usually is."""
        return self.mean

    @property
    def depth(self) -> float:
        """How much further in log t the law has detail than a normal one."""
        return 0.0

    def from_normal(self, z: Floats) -> Floats:
        raise NotImplementedError

    def to_normal(self, x: Floats) -> Floats:
        raise NotImplementedError

    def log_phi(self, t: Floats, u: Floats) -> Floats:
        raise NotImplementedError

    def place(self, v: Floats, blur: Floats) -> tuple[Floats, Floats]:
        """u and du/dv, for a coordinate v in which φⁿ is easy to integrate. Its finest detail has the width `blur`."""
        return v, np.ones_like(v)

    def reach(self, blur: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """In v: the ends of all that matters, and between them two points that enclose the peak of φ."""
        far = 14 * blur + 16
        return -far, -far, far, far

    def near(self, t: Floats, u: Floats) -> tuple[Floats, Floats, Floats]:
        """X − u and its masses, along a new last axis, where the kernel reaches; and the mass that lies elsewhere."""
        raise_if_cancelled()
        with np.errstate(divide="ignore"):
            ends = [self.to_normal(u + side * _KERNEL_REACH / np.sqrt(t)) for side in (-1, 1)]
        low, high = np.clip(ends, -_NORMAL_REACH, _NORMAL_REACH + math.sqrt(self.depth))
        nodes, weights = gauss_legendre(48)
        z = low[..., None] + (high - low)[..., None] * nodes
        mass = normal_density(z) * weights * (high - low)[..., None]
        return self.from_normal(z) - u[..., None], mass, scipy.special.ndtr(low) + scipy.special.ndtr(-high)


class StandardNormal(StandardX):
    def from_normal(self, z: Floats) -> Floats:
        return z

    def to_normal(self, x: Floats) -> Floats:
        return x

    def log_phi(self, t: Floats, u: Floats) -> Floats:
        return -0.5 * np.log1p(2 * t) - t * u * u / (1 + 2 * t)


class StandardUniform(StandardX):
    def from_normal(self, z: Floats) -> Floats:
        return _ROOT3 * (2 * scipy.special.ndtr(z) - 1)

    def to_normal(self, x: Floats) -> Floats:
        return scipy.special.ndtri(np.clip((x / _ROOT3 + 1) / 2, 0, 1))

    def log_phi(self, t: Floats, u: Floats) -> Floats:
        near, far = np.sqrt(t) * (np.abs(u) - _ROOT3), np.sqrt(t) * (np.abs(u) + _ROOT3)
        erf, erfc = scipy.special.erf, scipy.special.erfc
        mass = np.where(near > 0.5, erfc(near) - erfc(far), erf(far) - erf(near))
        return np.log(np.maximum(mass * np.sqrt(math.pi / t) / (4 * _ROOT3), 1e-300))


class StandardExponential(StandardX):
    @property
    def symmetric(self) -> bool:
        return False

    def from_normal(self, z: Floats) -> Floats:
        return -scipy.special.log_ndtr(-z) - 1

    def to_normal(self, x: Floats) -> Floats:
        return -scipy.special.ndtri_exp(np.minimum(-x - 1, 0))

    def log_phi(self, t: Floats, u: Floats) -> Floats:
        u = u + 1
        z = 0.5 / np.sqrt(t) - u * np.sqrt(t)
        scaled = scipy.special.erfcx(np.abs(z))
        tail = np.where(z > 0, np.log(scaled) - t * u * u, np.log(2 - scaled * np.exp(-z * z)) + 0.25 / t - u)
        return 0.5 * np.log(math.pi / (4 * t)) + tail


@dataclass(frozen=True)
class StandardLognormal(StandardX):
    """It is not centred, since its finest detail lies next to 0."""

    sd: float  # of its logarithm

    @property
    def symmetric(self) -> bool:
        return False

    @property
    def mean(self) -> float:
        return math.expm1(self.sd**2) ** -0.5

    @property
    def middle(self) -> float:
        return self.mean * math.exp(-(self.sd**2) / 2)

    @property
    def depth(self) -> float:
        return 4 * self.sd**2

    def from_normal(self, z: Floats) -> Floats:
        return self.middle * np.exp(self.sd * z)

    def to_normal(self, x: Floats) -> Floats:
        return np.log(np.maximum(x, 0) / self.middle) / self.sd

    def log_phi(self, t: Floats, u: Floats) -> Floats:
        offset, mass, elsewhere = self.near(t, u)
        lost = -np.expm1(-t[..., None] * offset**2)
        short = dot(mass, lost) + elsewhere  # 1 − φ, whose digits count when φ is raised to a large n
        return np.where(short < 0.5, np.log1p(-np.minimum(short, 0.5)), np.log(dot(mass, 1 - lost) + 1e-300))

    def place(self, v: Floats, blur: Floats) -> tuple[Floats, Floats]:
        return blur * np.sinh(v), blur * np.cosh(v)

    def reach(self, blur: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        mode, top = (self.middle * math.exp(self.sd * z) for z in (-self.sd, _NORMAL_REACH))
        low, first, last, high = (np.arcsinh(u / blur) for u in (-14 * blur, mode, self.mean, top + 14 * blur))
        return low, first, last, high
