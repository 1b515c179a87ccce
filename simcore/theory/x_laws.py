"""The laws of the regressor."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from betahat_resources import FOLDER
from simcore.engine.arrays import Floats, frozen
from simcore.errors import InputError
from simcore.model.datasets import Values
from simcore.model.expressions import Expr, Listed, Number, call
from simcore.numbers import Range
from simcore.theory.laws import Argument, ChosenLaw, drawn
from simcore.theory.standard_x import StandardExponential, StandardLognormal, StandardNormal, StandardUniform, StandardX

_PLACE = Range(-1e10, 1e10, (-10, 20))
_ENDS = (Argument("low", 0, _PLACE), Argument("high", 10, _PLACE))


class XLaw(ChosenLaw):
    def expression(self, stream: str) -> Expr:
        return call(self.name, *map(Number, self.args))

    def span(self) -> tuple[float, float]:
        """An interval that holds nearly every value."""
        raise NotImplementedError

    def natural_size(self) -> int | None:
        """The sample size that choosing this law implies, if any."""
        return None

    def check(self, n: int) -> None:
        low, high = self.span()
        if high - low < max(1e-6, 1e-10 * abs(high)):
            raise InputError(f"x does not vary under {self}: high must be clearly above low.", "x")


class RandomX(XLaw):
    def expression(self, stream: str) -> Expr:
        return drawn(self.name, self.args, stream)

    def moments(self) -> tuple[float, float]:
        """Mean and standard deviation."""
        raise NotImplementedError

    def standard(self) -> StandardX:
        raise NotImplementedError

    def nodes(self) -> tuple[Floats, Floats]:
        """Points and masses for an expectation."""
        z, (mean, sd), standard = np.linspace(-9, 30, 3000), self.moments(), self.standard()
        mass = np.exp(-z * z / 2)
        return mean + sd * (standard.from_normal(z) - standard.mean), mass / mass.sum()


class ExponentialX(RandomX):
    name, title = "exponential", "Exponential"
    arguments = (Argument("rate", 2, Range(1e-6, 1e6, (0.1, 10), log=True)),)

    def moments(self) -> tuple[float, float]:
        return 1 / self.args[0], 1 / self.args[0]

    def standard(self) -> StandardX:
        return StandardExponential()

    def span(self) -> tuple[float, float]:
        return 0, 5 / self.args[0]


class UniformX(RandomX):
    name, title, arguments = "uniform", "Uniform", _ENDS

    def moments(self) -> tuple[float, float]:
        low, high = self.args
        return (low + high) / 2, (high - low) / math.sqrt(12)

    def standard(self) -> StandardX:
        return StandardUniform()

    def span(self) -> tuple[float, float]:
        return self.args[0], self.args[1]


class NormalX(RandomX):
    name, title = "normal", "Normal"
    arguments = (Argument("mean", 0, _PLACE), Argument("sd", 1, Range(1e-6, 1e9, (0.1, 10), log=True)))

    def moments(self) -> tuple[float, float]:
        return self.args[0], self.args[1]

    def span(self) -> tuple[float, float]:
        return self.args[0] - 3 * self.args[1], self.args[0] + 3 * self.args[1]

    def standard(self) -> StandardX:
        return StandardNormal()


class LognormalX(RandomX):
    name, title = "lognormal", "Lognormal"
    arguments = (Argument("mu", 0, Range(-10, 15, (-2, 3))), Argument("sd", 1, Range(0.001, 3, (0.1, 2))))

    def moments(self) -> tuple[float, float]:
        mu, sd = self.args
        mean = math.exp(mu + sd**2 / 2)
        return mean, mean * math.sqrt(math.expm1(sd**2))

    def standard(self) -> StandardX:
        return StandardLognormal(self.args[1])

    def span(self) -> tuple[float, float]:
        logs = NormalDist(*self.args)
        return math.exp(logs.inv_cdf(0.001)), math.exp(logs.inv_cdf(0.99))


class GridX(XLaw):
    name, title, arguments = "grid", "Grid", _ENDS

    def span(self) -> tuple[float, float]:
        return self.args[0], self.args[1]


class DummyX(XLaw):
    name, title = "dummy", "Dummy"
    arguments = (Argument("share", 0.5, Range(1e-6, 0.999999, (0.05, 0.95))),)

    def span(self) -> tuple[float, float]:
        return 0, 1

    def check(self, n: int) -> None:
        ones = math.floor(n * self.args[0] + 0.5)
        if ones in (0, n):
            raise InputError(f"x does not vary: {self} gives {ones} ones among n = {n} values.", "x")


@cache
def class_sample() -> tuple[Floats, Floats]:
    """The x and y of the class sample."""
    x, y = np.loadtxt(FOLDER / "class30.csv", delimiter=",", skiprows=1).T.copy()
    return frozen(x), frozen(y)


class ListedX(XLaw):
    """Given values. A smaller n takes the first of them and a larger n repeats them."""

    def expression(self, stream: str) -> Expr:
        return call("recycle", Listed(self.data or Values(self.listed()), self.title.lower()))

    def span(self) -> tuple[float, float]:
        return float(self.listed().min()), float(self.listed().max())

    def natural_size(self) -> int:
        return len(self.listed())

    def check(self, n: int) -> None:
        if np.ptp(self.listed()[:n]) == 0:
            raise InputError(f"x does not vary among its first n = {n} values.", "n")


class ClassX(ListedX):
    name, title = "class30", "Class sample"

    def listed(self) -> Floats:
        return class_sample()[0]


class ObservedX(ListedX):
    name, title, observed = "observed", "Your data", True


X_LAWS: dict[str, type[XLaw]] = {
    law.name: law for law in (ExponentialX, UniformX, NormalX, LognormalX, GridX, DummyX, ClassX, ObservedX)
}
