"""The data-generating process: y = β₀ + β₁x + ε."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.random import Generator

from simcore.engine.arrays import Columns, Floats, net
from simcore.errors import InputError, LostInRounding
from simcore.model.parts import (
    Endogeneity,
    Outliers,
    Persistence,
    SecondRegressor,
    UnequalNoise,
    autoregressive,
    mixed,
    wander,
)
from simcore.theory.noise_laws import NoiseLaw, NormalNoise
from simcore.theory.x_laws import RandomX, XLaw

Draw = Callable[[Generator, tuple[int, ...]], Floats]


def uniform(rng: Generator, shape: tuple[int, ...]) -> Floats:
    return rng.random(shape)


class Randomness(Protocol):
    """The random numbers of one block of replications."""

    def fresh(self, purpose: str, draw: Draw, n: int) -> Floats:
        """New values for each replication, shape (replications, n)."""

    def fixed(self, purpose: str, law: XLaw, n: int) -> Floats:
        """The read-only values that all replications share, shape (1, n)."""


@dataclass(frozen=True)
class Sample:
    """Arrays of shape (replications, n), or (1, n) for one that is held fixed."""

    x: Floats
    y: Floats
    others: Columns = field(default_factory=dict)  # further variables, by name
    new_noise: Floats | None = None  # shape (replications, 1)

    def row(self, index: int) -> "Sample":
        """One replication, as arrays of shape (n,)."""

        def pick(values: Floats) -> Floats:
            return values[index if len(values) > 1 else 0]

        return Sample(pick(self.x), pick(self.y), {name: pick(v) for name, v in self.others.items()})


@dataclass(frozen=True)
class Process:
    n: int
    beta0: float
    beta1: float
    sigma: float
    x: XLaw
    noise: NoiseLaw
    fixed: bool
    x_offset: float = 0.0  # added to every x
    forecast: bool = False  # also draws the noise of one further observation
    unequal: UnequalNoise | None = None
    outliers: Outliers | None = None
    persistence: Persistence | None = None
    second: SecondRegressor | None = None
    endogeneity: Endogeneity | None = None

    @property
    def cost(self) -> int:
        return self.n

    @property
    def truth(self) -> dict[str, float]:
        return {"intercept": self.beta0, "slope": self.beta1}

    @property
    def normal(self) -> bool:
        return isinstance(self.noise, NormalNoise)

    def line(self, x: Floats) -> Floats:
        return self.beta0 + self.beta1 * x

    def x_span(self) -> tuple[float, float]:
        low, high = self.x.span()
        return low + self.x_offset, high + self.x_offset

    def x_moments(self) -> tuple[float, float]:
        assert isinstance(self.x, RandomX)
        mean, sd = self.x.moments()
        return net([mean, self.x_offset]), sd

    def check(self) -> None:
        if not (self.fixed or isinstance(self.x, RandomX)):
            raise InputError(f"x = {self.x} is not random, so a random design needs another law of x.", "design")
        self.x.check(self.n)
        self.check_rounding()

    def check_rounding(self, also: float = 0.0) -> None:
        """`also` is the size of any further number that is added to y, or taken from it."""
        reach = max(map(abs, self.x_span()))
        if self.persistence:
            reach += 3 * self.x_moments()[1] * (wander(self.persistence.rho_x, self.n) - 1)
        largest = abs(self.beta0) + abs(self.beta1) * reach + also
        if self.second:
            largest += abs(self.second.beta2) * 4 * self.x_moments()[1]
        size = float(self.unequal.factor(np.array(self.x_span())).max()) if self.unequal else 1.0
        if self.sigma * size < 1e-13 * largest * self.n**0.5:
            raise LostInRounding(f"σ is so small beside y (about {largest:.0e}) that rounding would hide it.", "sigma")

    def draw_x(self, random: Randomness) -> Floats:
        if self.fixed:
            x = random.fixed("x", self.x, self.n)
        else:
            assert isinstance(self.x, RandomX)
            x = random.fresh("x", self.x.draw, self.n)
        if self.persistence:
            mean = self.x_moments()[0] - self.x_offset
            x = mean + autoregressive(x - mean, self.persistence.rho_x)
        return x + self.x_offset if self.x_offset else x

    def _shaped_noise(self, noise: Floats, x: Floats, random: Randomness) -> Floats:
        if self.outliers:
            noise *= np.where(random.fresh("outliers", uniform, self.n) < self.outliers.share, self.outliers.size, 1.0)
        if self.persistence:
            noise = autoregressive(noise, self.persistence.rho_noise)
        if self.unequal:
            noise *= self.unequal.factor(x)
        return noise

    def draw(self, random: Randomness) -> Sample:
        x, y, others = self.draw_x(random), random.fresh("noise", self.noise.draw, self.n), {}

        def normal(purpose: str) -> Floats:
            return random.fresh(purpose, NormalNoise().draw, self.n)

        if self.endogeneity:
            (mean, sd), others["z"] = self.x_moments(), normal("instrument")
            own = (x - mean) / sd
            x, y = mean + sd * mixed(self.endogeneity.strength, others["z"], own), mixed(self.endogeneity.rho, own, y)
        y = self._shaped_noise(y, x, random)
        y *= self.sigma
        line = self.beta1 * x
        line += self.beta0
        y += line
        if self.second:
            mean, sd = self.x_moments()
            others["z2" if others else "z"] = z = mixed(self.second.rho, x - mean, sd * normal("second"))
            y += self.second.beta2 * z
        if self.endogeneity and self.endogeneity.x_error:
            x = x + self.endogeneity.x_error * normal("measurement")
        return Sample(x, y, others, self.sigma * random.fresh("new", self.noise.draw, 1) if self.forecast else None)
