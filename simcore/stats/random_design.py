"""Exact theory for random x, by quadrature of the Laplace transform of Sxx.

With φ(t,u) = E exp(−t(X − u)²), the identity Σ(x − u)² = Sxx + n(x̄ − u)² gives
E[g(x̄)·exp(−t·Sxx)] = √(nt/π) ∫ G(u) φ(t,u)ⁿ du, where G blurred by N(0, 1/(2nt)) is g.
All of it is for x standardised to mean 0 and variance 1, so it depends on the family and n alone.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import scipy

from simcore.lazy import lazy
from simcore.stats.arrays import Floats
from simcore.stats.shapes import Shape

_STEP = 0.125  # of the grid in log t
_NEGLIGIBLE = 42.0  # in the log of an integrand


def _log_phi_normal(t: Floats, u: Floats) -> Floats:
    return -0.5 * np.log1p(2 * t) - t * u * u / (1 + 2 * t)


def _log_phi_uniform(t: Floats, u: Floats) -> Floats:
    half = math.sqrt(3)
    near, far = np.sqrt(t) * (np.abs(u) - half), np.sqrt(t) * (np.abs(u) + half)
    erf, erfc = scipy.special.erf, scipy.special.erfc
    mass = np.where(near > 0.5, erfc(near) - erfc(far), erf(far) - erf(near))
    return np.log(np.maximum(mass * np.sqrt(math.pi / t) / (4 * half), 1e-300))


def _log_phi_exponential(t: Floats, u: Floats) -> Floats:
    u = u + 1
    z = 0.5 / np.sqrt(t) - u * np.sqrt(t)
    scaled = scipy.special.erfcx(np.abs(z))
    tail = np.where(z > 0, np.log(scaled) - t * u * u, np.log(2 - scaled * np.exp(-z * z)) + 0.25 / t - u)
    return 0.5 * np.log(math.pi / (4 * t)) + tail


_LOG_PHI: dict[str, Callable[[Floats, Floats], Floats]] = {
    "normal": _log_phi_normal,
    "uniform": _log_phi_uniform,
    "exponential": _log_phi_exponential,
}


@cache
def _gauss_legendre() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(72)
    return (nodes + 1) / 2, weights / 2


class RandomDesign:
    """Expectations over samples of n standardised x. One that is infinite must not be asked for."""

    def __init__(self, family: str, n: int) -> None:
        self.n = n
        # Past these ends L(t) is 1, or has fallen to nothing or into its power-law tail.
        last = 20.0 if n < 12 else 10.0 if n < 100 else 6.0
        self._log_t = np.arange(-10, last, _STEP) - math.log(n)
        t = np.exp(self._log_t)[:, None]
        low, high = self._support(_LOG_PHI[family], t)
        nodes, weights = _gauss_legendre()
        u = low + (high - low) * nodes
        logs = n * _LOG_PHI[family](t, u)
        peak = logs.max(axis=1, keepdims=True)
        mass = np.exp(logs - peak) * weights * (high - low) * np.sqrt(n * t / math.pi)
        total = mass.sum(axis=1)
        self._log_laplace = peak[:, 0] + np.log(total)
        # Hermite polynomials in u undo the blur, leaving the moments of x̄ tilted by exp(−t·Sxx).
        blur = 1 / (2 * n * t)
        hermite = [np.ones_like(u), u]
        for order in range(1, 4):
            hermite.append(u * hermite[-1] - order * blur * hermite[-2])
        self._tilted = np.array([(mass * polynomial).sum(axis=1) / total for polynomial in hermite])

    def _support(self, log_phi: Callable[[Floats, Floats], Floats], t: Floats) -> tuple[Floats, Floats]:
        """For each t, the u that matter. φ is log-concave, so zooming in cannot lose its peak."""
        reach = 14 / np.sqrt(2 * self.n * t) + 16
        low, high = -reach, reach
        for _ in range(5):
            u = low + (high - low) * np.linspace(0, 1, 13)
            logs = self.n * log_phi(t, u)
            peak = np.take_along_axis(u, logs.argmax(axis=1, keepdims=True), axis=1)
            low, high = peak - (high - low) / 12, peak + (high - low) / 12
        # Bisection puts the ends, where the nodes crowd, close to any sharp edge of the law.
        floor = logs.max(axis=1, keepdims=True) - _NEGLIGIBLE
        inside, outside = np.hstack([peak, peak]), np.hstack([-reach, reach])
        for _ in range(22):
            middle = (inside + outside) / 2
            matters = self.n * log_phi(t, middle) > floor
            inside, outside = np.where(matters, middle, inside), np.where(matters, outside, middle)
        return outside[:, :1], outside[:, 1:]

    def expect(self, centre: float, mean_power: int, inverse_power: int) -> float:
        """E[(centre + x̄)^mean_power / Sxx^inverse_power], for inverse_power 1 or 2."""
        tilted = sum(
            math.comb(mean_power, k) * centre ** (mean_power - k) * self._tilted[k] for k in range(mean_power + 1)
        )
        terms = tilted * np.exp(self._log_laplace + inverse_power * self._log_t)
        # Both tails are geometric series: L is flat at the left and falls as t^((1 − n)/2) at the right.
        left = terms[0] / math.expm1(_STEP * inverse_power)
        right = terms[-1] / math.expm1(min(50, _STEP * ((self.n - 1) / 2 - inverse_power)))
        return float(_STEP * (left + terms.sum() + right))

    def laplace(self, t: Floats) -> tuple[Floats, Floats]:
        """L(t) = E exp(−t·Sxx), and −L′(t)."""
        # log(−log L) is almost straight in log t, so it interpolates well.
        bent = np.log(-self._log_laplace)
        at = np.log(t)
        beyond = np.maximum(at - self._log_t[-1], 0)
        depth = np.exp(np.interp(at, self._log_t, bent) + np.minimum(at - self._log_t[0], 0))
        rate = depth * np.interp(at, self._log_t, np.gradient(bent, _STEP, edge_order=2))
        value = np.exp(-depth - beyond * rate)
        return value, value * rate / t

    @lazy
    def slope_shape(self) -> Shape:
        """The law of the slope's error under standard normal noise."""
        unit = 1 / math.sqrt(self.n)
        z = unit * np.sinh(np.linspace(0, 9, 900))
        half_square = z[:, None] ** 2 / 2
        # f(z) = (√2/π) ∫ −L′(z²/2 + r²) dr and P(error > z) = (1/π) ∫ L(z²/2 + r²)·a/(a² + r²) dr, a = z/√2.
        step = 0.25
        r = np.sqrt(half_square + unit**2) * np.exp(np.arange(-14, 7, step))
        value, fall = self.laplace(half_square + r * r)
        density = math.sqrt(2) / math.pi * step * (fall * r).sum(axis=1)
        tail = step / math.pi * (value * r * np.sqrt(half_square) / (half_square + r * r)).sum(axis=1)
        tail[0] = 0.5
        log_density, depth = np.log(np.maximum(density, 1e-300)), -np.log(np.maximum(tail, 1e-300))
        return Shape(
            lambda v: np.exp(np.interp(np.abs(v), z, log_density, right=-np.inf)),
            lambda p: np.sign(p - 0.5) * np.interp(-np.log(np.minimum(p, 1 - p)), depth, z),
            "exact",
        )


@lru_cache(maxsize=256)
def random_design(family: str, n: int) -> RandomDesign | None:
    """None for a family of x with no closed-form φ."""
    return RandomDesign(family, n) if family in _LOG_PHI else None
