"""The laws of the noise, each with mean 0 and variance 1 where those exist, and scale 1 where not."""

import math

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError
from simcore.lazy import lazy
from simcore.model.arithmetic import normal_density
from simcore.model.datasets import Values
from simcore.model.expressions import Expr, Listed, Number, call
from simcore.numbers import Range
from simcore.theory.laws import Argument, ChosenLaw, drawn

_ROOT2, _ROOT3 = math.sqrt(2), math.sqrt(3)


def t_density(z: Floats, df: float) -> Floats:
    constant = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2
    return np.exp(constant - (df + 1) / 2 * np.log1p(z * z / df))


class NoiseLaw(ChosenLaw):
    def density(self, z: Floats) -> Floats:
        raise NotImplementedError

    def tail_index(self) -> float:
        """Moments exist below this order."""
        return math.inf

    def skewness(self) -> float:
        return 0.0

    def variance_beyond(self, size: float) -> float:
        """About what share of the variance, if there is one, comes from values larger than this."""
        edges = np.sinh(np.linspace(-1, 1, 2001) * math.asinh(size))
        z = (edges[1:] + edges[:-1]) / 2
        return 1 - float(np.sum(z * z * self.density(z) * np.diff(edges)))


class NormalNoise(NoiseLaw):
    name, title = "normal", "Normal"

    def density(self, z: Floats) -> Floats:
        return normal_density(z)


class BetaNoise(NoiseLaw):
    name, title = "beta", "Beta"
    _SHAPE = Range(0.05, 1000, (0.5, 20), log=True)
    arguments = (Argument("a", 1.1, _SHAPE), Argument("b", 9, _SHAPE))

    def raw_moments(self) -> tuple[float, float]:
        """Mean and standard deviation before standardising."""
        a, b = self.args
        return a / (a + b), math.sqrt(a * b / (a + b + 1)) / (a + b)

    def expression(self, stream: str) -> Expr:
        mean, sd = map(Number, self.raw_moments())
        return call("/", call("-", super().expression(stream), mean), sd)

    def density(self, z: Floats) -> Floats:
        (a, b), (mean, sd) = self.args, self.raw_moments()
        inside = np.abs(mean + sd * z - 0.5) < 0.5
        u = np.where(inside, mean + sd * z, 0.5)
        constant = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        return inside * sd * np.exp(constant + (a - 1) * np.log(u) + (b - 1) * np.log1p(-u))

    def skewness(self) -> float:
        a, b = self.args
        return 2 * (b - a) * math.sqrt(a + b + 1) / ((a + b + 2) * math.sqrt(a * b))


class UniformNoise(NoiseLaw):
    name, title = "uniform", "Uniform"

    def expression(self, stream: str) -> Expr:
        return drawn("uniform", (-_ROOT3, _ROOT3), stream)

    def density(self, z: Floats) -> Floats:
        return np.where(np.abs(z) <= _ROOT3, 0.5 / _ROOT3, 0.0)


class ExponentialNoise(NoiseLaw):
    name, title = "exponential", "Exponential"

    def expression(self, stream: str) -> Expr:
        return call("-", drawn("exponential", (1,), stream), Number(1))

    def density(self, z: Floats) -> Floats:
        return np.where(z >= -1, np.exp(-np.abs(z + 1)), 0.0)

    def skewness(self) -> float:
        return 2.0


class LaplaceNoise(NoiseLaw):
    name, title = "laplace", "Laplace"

    def expression(self, stream: str) -> Expr:
        return drawn("laplace", (0, 1 / _ROOT2), stream)

    def density(self, z: Floats) -> Floats:
        return np.exp(-_ROOT2 * np.abs(z)) / _ROOT2


class StudentNoise(NoiseLaw):
    name, title = "t", "Student t"
    arguments = (Argument("df", 5, Range(0.5, 1e6, (1, 30), log=True)),)

    def scale(self) -> float:
        df = self.args[0]
        return math.sqrt((df - 2) / df) if df > 2 else 1.0

    def expression(self, stream: str) -> Expr:
        return call("*", super().expression(stream), Number(self.scale()))

    def density(self, z: Floats) -> Floats:
        return t_density(z / self.scale(), self.args[0]) / self.scale()

    def tail_index(self) -> float:
        return self.args[0]


class CauchyNoise(NoiseLaw):
    name, title = "cauchy", "Cauchy"

    def density(self, z: Floats) -> Floats:
        return t_density(z, 1)

    def tail_index(self) -> float:
        return 1.0


class ResidualNoise(NoiseLaw):
    """Draws from the residuals of a fit."""

    name, title, observed = "residuals", "Your residuals", True

    @lazy
    def standard(self) -> Floats:
        deviations = self.listed() - self.listed().mean()
        if not deviations.std() > 0:
            raise InputError("These residuals do not vary.")
        return deviations / deviations.std()

    @lazy
    def _listed(self) -> Listed:
        return Listed(Values(self.standard), "your residuals")

    @lazy
    def _shape(self) -> tuple[float, Floats, Floats]:
        heights, edges = np.histogram(self.standard, min(60, 3 + int(len(self.standard) ** 0.5)), density=True)
        return float((self.standard**3).mean()), np.pad(heights, 1), edges

    def expression(self, stream: str) -> Expr:
        return drawn("resample", [self._listed], stream)

    def density(self, z: Floats) -> Floats:
        """Their histogram."""
        *_, heights, edges = self._shape
        return heights[np.searchsorted(edges, z)]

    def skewness(self) -> float:
        return self._shape[0]


NOISE_LAWS: dict[str, type[NoiseLaw]] = {
    law.name: law
    for law in (
        NormalNoise,
        BetaNoise,
        UniformNoise,
        ExponentialNoise,
        LaplaceNoise,
        StudentNoise,
        CauchyNoise,
        ResidualNoise,
    )
}
