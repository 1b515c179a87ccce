"""Exact theory for random x, by quadrature of the Laplace transform of Sxx.

With φ(t,u) = E exp(−t(X − u)²), the identity Σ(x − u)² = Sxx + n(x̄ − u)² gives
E[g(x̄)·exp(−t·Sxx)] = √(nt/π) ∫ G(u) φ(t,u)ⁿ du, where G blurred by N(0, 1/(2nt)) is g.
All of it is for x scaled to variance 1, so it depends on the shape of the law and on n alone.
"""

import math
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.lazy import lazy
from simcore.theory.distributions import Shape
from simcore.theory.standard_x import StandardX, gauss_legendre

_NEGLIGIBLE = 42.0  # in the log of an integrand
_HIGHEST = 4  # power of x̄, or of a deviation from it


def _unblurred(values: Floats, variance: Floats) -> list[Floats]:
    """Hermite polynomials: blurred by N(0, variance), they are the powers of `values` from 0 on."""
    powers = [np.ones_like(values), values]
    for order in range(1, _HIGHEST):
        powers.append(values * powers[-1] - order * variance * powers[-2])
    return powers


class RandomDesign:
    """Expectations over samples of n standardised x. One that is infinite must not be asked for."""

    def __init__(self, law: StandardX, n: int) -> None:
        self.law, self.n = law, n
        # Past these ends L(t) is 1, or has fallen to nothing or into its power-law tail.
        last = (20.0 if n < 12 else 10.0 if n < 100 else 6.0) + law.depth
        self._step = 0.25 if law.depth else 0.125
        self._log_t = np.arange(-10, last, self._step) - math.log(n)
        self._t = t = np.exp(self._log_t)[:, None]
        self._blur = 1 / np.sqrt(2 * n * t)
        low, high = self._support()
        nodes, weights = gauss_legendre(72)
        self._u, stretch = law.place(low + (high - low) * nodes, self._blur)
        logs = n * law.log_phi(t, self._u)
        peak = logs.max(axis=1, keepdims=True)
        mass = np.exp(logs - peak) * weights * stretch * (high - low) * np.sqrt(n * t / math.pi)
        total = mass.sum(axis=1)
        self._log_laplace = peak[:, 0] + np.log(total)
        self._mass = mass / total[:, None]
        # The moments of x̄ − middle, tilted by exp(−t·Sxx).
        self._tilted = np.array([dot(self._mass, power) for power in _unblurred(self._u - law.middle, self._blur**2)])
        if law.symmetric:
            self._tilted[1::2] = 0

    def _support(self) -> tuple[Floats, Floats]:
        """For each t, the ends of what matters. φ has one peak, so zooming in cannot lose it."""

        def logs_at(v: Floats) -> Floats:
            return self.n * self.law.log_phi(self._t, self.law.place(v, self._blur)[0])

        lowest, low, high, highest = self.law.reach(self._blur)
        for _ in range(5):
            v = low + (high - low) * np.linspace(0, 1, 13)
            logs = logs_at(v)
            peak = np.take_along_axis(v, logs.argmax(axis=1, keepdims=True), axis=1)
            low, high = peak - (high - low) / 12, peak + (high - low) / 12
        # Bisection puts the ends, where the nodes crowd, close to any sharp edge of the law.
        floor = logs.max(axis=1, keepdims=True) - _NEGLIGIBLE
        inside, outside = np.hstack([peak, peak]), np.hstack([lowest, highest])
        for _ in range(22):
            middle = (inside + outside) / 2
            matters = logs_at(middle) > floor
            inside, outside = np.where(matters, middle, inside), np.where(matters, outside, middle)
        return outside[:, :1], outside[:, 1:]

    def _over_t(self, tilted: Floats, inverse_power: int, size: float) -> float:
        """E[g/Sxx^inverse_power] from the tilted means of a g that is as large as Sxx^size."""
        terms = tilted * np.exp(self._log_laplace + inverse_power * self._log_t) / math.factorial(inverse_power - 1)
        # Both tails are geometric series: L is flat at the left and falls as t^((1 − n)/2) at the right.
        left = terms[0] / math.expm1(self._step * inverse_power)
        right = terms[-1] / math.expm1(min(50, self._step * ((self.n - 1) / 2 + size - inverse_power)))
        return float(self._step * (left + terms.sum() + right))

    def expect(self, centre: float, mean_power: int, inverse_power: int) -> float:
        """E[x̄^mean_power / Sxx^inverse_power], for x of mean `centre`."""
        middle = centre + (self.law.middle - self.law.mean)
        tilted = sum(
            math.comb(mean_power, k) * middle ** (mean_power - k) * self._tilted[k] for k in range(mean_power + 1)
        )
        return self._over_t(np.asarray(tilted), inverse_power, 0)

    @lazy
    def _offsets(self) -> list[Floats]:
        """The unblurred powers of X − u, averaged under the kernel."""
        offset, mass, _ = self.law.near(self._t, self._u)
        mass *= np.exp(-self._t[..., None] * offset**2)
        total = mass.sum(axis=-1) + 1e-300
        return [dot(mass, power) / total for power in _unblurred(offset, self._blur[..., None] ** 2)]

    def expect_weights(self, centre: float, mean_power: int, power: int) -> float:
        """E[x̄^mean_power · Σwᵢ^power], for the weights w = (x − x̄)/Sxx of the slope."""
        variance = self._blur**2
        means = _unblurred(self._u - self.law.mean + centre, variance)
        # Undoing the blur of a product takes these cross terms, since x̄ and xᵢ − x̄ share it with opposite signs.
        product = sum(
            math.comb(power, k)
            * math.perm(mean_power, k)
            * variance**k
            * means[mean_power - k]
            * self._offsets[power - k]
            for k in range(min(power, mean_power) + 1)
        )
        return self.n * self._over_t(dot(self._mass, np.asarray(product)), power, power / 2)

    @lazy
    def typical_sxx(self) -> float:
        """The Sxx that has the same L where that is 1/e."""
        return math.exp(-np.interp(1, -self._log_laplace, self._log_t))

    def laplace(self, t: Floats) -> tuple[Floats, Floats]:
        """L(t) = E exp(−t·Sxx), and −L′(t)."""
        # log(−log L) is almost straight in log t, so it interpolates well.
        bent = np.log(-self._log_laplace)
        at = np.log(t)
        beyond = np.maximum(at - self._log_t[-1], 0)
        depth = np.exp(np.interp(at, self._log_t, bent) + np.minimum(at - self._log_t[0], 0))
        rate = depth * np.interp(at, self._log_t, np.gradient(bent, self._step, edge_order=2))
        value = np.exp(-depth - beyond * rate)
        return value, value * rate / t

    @lazy
    def slope_shape(self) -> Shape:
        """The law of the slope's error under standard normal noise."""
        unit = self.typical_sxx**-0.5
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


@lru_cache(maxsize=64)
def random_design(law: StandardX, n: int) -> RandomDesign:
    return RandomDesign(law, n)
