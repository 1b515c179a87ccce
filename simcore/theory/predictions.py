"""The forms that a prediction takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from simcore.theory.distributions import Kind, Shape

_MOMENTS = {1: "mean", 2: "variance", 3: "skewness", 4: "fourth moment", 6: "sixth moment"}


@dataclass(frozen=True)
class Theory:
    """A predicted value, or with `value` None the reason that there is none."""

    value: float | None = None
    kind: Kind | None = None
    why: str = ""
    limit: str = "large n"  # for which an asymptotic value holds


HIDDEN = Theory(why="The theory is hidden.")


@dataclass(frozen=True)
class Tails:
    """Moments exist below the order `index`, for the reason `cause`."""

    index: float = math.inf
    cause: str = ""

    def has(self, order: int) -> bool:
        return order < self.index

    def lacks(self, order: int) -> str:
        lowest = next((k for k in (1, 2) if k <= order and not self.has(k)), order)
        return f"No {_MOMENTS.get(lowest, 'such moment')} exists {self.cause}."

    def theory(self, order: int, value: float, kind: Kind) -> Theory:
        return Theory(value, kind) if self.has(order) else Theory(why=self.lacks(order))


@dataclass(frozen=True)
class SamplingLaw:
    """The distribution of one estimate over repeated samples."""

    truth: float
    tails: Tails
    mean: Theory
    variance: Theory
    spread: float  # a typical error, which exists even where the variance does not
    shape: Shape | None
    skewness: Theory = Theory()
    excess_kurtosis: Theory = Theory()
    textbook_variance: float | None = None  # the large-sample formula, where an exact one replaces it
    bias: float = 0.0  # of its centre, which exists even where the mean does not

    @property
    def centre(self) -> float:
        return self.truth + self.bias if self.mean.value is None else self.mean.value

    @property
    def sd(self) -> float | None:
        return None if self.variance.value is None else math.sqrt(self.variance.value)

    @property
    def is_normal(self) -> bool:
        return self.shape is not None and self.shape.kind == "exact" and self.excess_kurtosis == Theory(0, "exact")


ROUNDING = 3e-14  # of the largest number that went into a sum


@dataclass(frozen=True)
class Prediction:
    """What a rule says of a typed model's coefficient."""

    mean: Theory = Theory()
    median: Theory = Theory()
    variance: Theory = Theory()
    shape: Shape | None = None
    tolerance: float = 0.0  # a smaller distance from its centre is rounding
    rejects: Callable[[float, float], Theory] = lambda distance, level: Theory()  # a value so far from its centre

    def _from(self, centre: float, value: float) -> float:
        return centre - value if abs(centre - value) > self.tolerance else 0.0

    def bias(self, truth: float) -> Theory:
        return self.mean if self.mean.value is None else replace(self.mean, value=self._from(self.mean.value, truth))

    def mse(self, truth: float) -> Theory:
        if (bias := self.bias(truth).value) is None or self.variance.value is None:
            return Theory(why=self.variance.why)
        return replace(self.variance, value=self.variance.value + bias * bias)

    def rejection(self, null: float, level: float) -> Theory:
        return Theory() if self.median.value is None else self.rejects(self._from(self.median.value, null), level)

    def coverage(self, truth: float, level: float) -> Theory:
        misses = self.rejection(truth, level)
        return (
            misses
            if misses.value is None
            else replace(misses, value=1 - misses.value if misses.value < 1 - 1e-12 else 0.0)
        )


def unbiased(truth: float, exact_tests: bool = True) -> Prediction:
    """For least squares under normal noise that is independent of the regressors."""

    def rejects(distance: float, level: float) -> Theory:
        return Theory(1 - level, "exact") if exact_tests and not distance else Theory()

    return Prediction(Theory(truth, "exact"), Theory(truth, "exact"), rejects=rejects)
