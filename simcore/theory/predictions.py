"""The forms that a prediction takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from simcore import numbers
from simcore.theory.distributions import Kind, Shape

_MOMENTS = {1: "mean", 2: "variance", 3: "skewness", 4: "fourth moment", 6: "sixth moment"}


@dataclass(frozen=True)
class Theory:
    """A predicted value, or with `value` None the reason that there is none."""

    value: float | None = None
    kind: Kind | None = None
    why: str = ""
    limit: str = "large n"  # for which an asymptotic value holds
    tends_to: float | None = None  # in place of a value: a limit that may be far off, and so is no prediction
    digits: int | None = field(default=None, compare=False)  # that are sure, if it comes from a rough integral
    rule: str = field(default="", compare=False)  # why it holds, as a sentence
    formula: str = field(default="", compare=False)  # what it equals, in LaTeX and with the current numbers

    @property
    def says_nothing(self) -> bool:
        return self.value is None and self.tends_to is None and not self.why

    def changed(self, change: Callable[[float], float], formula: str = "") -> "Theory":
        """For a function of what it is about."""
        value, limit = (None if own is None else change(own) for own in (self.value, self.tends_to))
        return replace(self, value=value, tends_to=limit, formula=formula)


def exactly(value: float, rule: str = "", formula: str = "") -> Theory:
    return Theory(float(value) + 0.0, "exact", rule=rule, formula=formula) if math.isfinite(value) else Theory()


def tex(template: str, *values: float) -> str:
    """LaTeX in which each @ stands for the next value."""
    text, *rest = template.split("@")
    return text + "".join(f"{{{numbers.tex(value, 4)}}}{after}" for value, after in zip(values, rest, strict=True))


# For what a large-sample value holds → what must grow for a number to tend to it
GROWING = {"large n": "as n grows", "many groups": "as groups are added", "many periods": "as periods are added"}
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


ROUNDING = 3e-14  # of the largest number that went into a sum


def _better(first: Theory, second: Theory) -> Theory:
    return second if first.value is None and not first.why and not second.says_nothing else first


@dataclass(frozen=True)
class Prediction:
    """What the rules say of one number of a sample."""

    mean: Theory = Theory()
    median: Theory = Theory()
    variance: Theory = Theory()
    shape: Shape | None = None
    tolerance: float = 0.0  # a smaller distance from its centre is rounding
    limit_shape: Shape | None = None  # which its law comes to resemble, and which may be far off
    is_near_normal: bool = False  # so that the limit shape is near
    is_discrete: bool = False  # it is known to have no density
    higher_moments: Callable[[], tuple[Theory, Theory]] = lambda: (Theory(), Theory())  # skewness, excess kurtosis

    @property
    def is_whole(self) -> bool:
        """Whether no further rule could add to it."""
        moments = (self.mean, self.median, self.variance)
        is_known = all(theory.value is not None or theory.why for theory in moments)
        return self.is_discrete or (is_known and self.shape is not None)

    @property
    def sd(self) -> float | None:
        return None if self.variance.value is None else math.sqrt(self.variance.value)

    @property
    def is_normal(self) -> bool:
        """Exactly."""
        return self.shape is not None and self.shape.kind == "exact" and self.higher_moments()[1] == Theory(0, "exact")

    def completed_by(self, other: "Prediction") -> "Prediction":
        """With what only the other has. Exact values go before large-sample ones."""
        shape = self.shape if self.shape and self.shape.kind == "exact" else other.shape or self.shape
        if other.is_near_normal and self.limit_shape and not (shape and shape.kind == "exact"):
            shape = self.limit_shape
        mean, median = _better(self.mean, other.mean), _better(self.median, other.median)
        if median.value is None and shape and mean.value is not None and shape.kind == "asymptotic":
            median = replace(mean, kind="asymptotic", formula="")
        knows_more = self.variance.value is None or (
            self.variance.kind == other.variance.kind == "exact" and other.shape
        )
        return Prediction(
            mean=mean,
            median=median,
            variance=_better(self.variance, other.variance),
            shape=None if other.is_discrete else shape,
            is_discrete=other.is_discrete,
            tolerance=other.tolerance if self.mean.value is None and self.median.value is None else self.tolerance,
            limit_shape=self.limit_shape or other.limit_shape,
            higher_moments=other.higher_moments if knows_more else self.higher_moments,
        )

    def with_moments_below(self, order: float) -> "Prediction":
        """Without the values of moments that may not exist."""
        mean, variance = (
            theory if order > k or theory.why else Theory() for k, theory in ((1, self.mean), (2, self.variance))
        )
        return replace(self, mean=mean, variance=variance)

    def times(self, factor: float, offset: float = 0.0) -> "Prediction":
        """For the offset plus that multiple of the number."""
        if (factor, offset) == (1, 0):
            return self
        if not math.isfinite(factor + offset):
            return Prediction()

        def moved(value: float) -> float:
            return offset + factor * value if abs(offset + factor * value) > abs(factor) * self.tolerance else 0.0

        def higher_moments() -> tuple[Theory, Theory]:
            skewness, kurtosis = self.higher_moments()
            return skewness.changed(lambda value: value * math.copysign(1, factor)), kurtosis

        return replace(
            self,
            mean=self.mean.changed(moved),
            median=self.median.changed(moved),
            variance=self.variance.changed(lambda value: factor * factor * value),
            shape=self.shape and self.shape.placed(offset, factor),
            limit_shape=self.limit_shape and self.limit_shape.placed(offset, factor),
            tolerance=abs(factor) * self.tolerance,
            higher_moments=higher_moments,
        )

    def bias(self, truth: float) -> Theory:
        centre = self.mean.tends_to if self.mean.value is None else self.mean.value
        formula = "" if centre is None else tex("@ - @" if truth >= 0 else "@ - (@)", centre, truth)
        return self.mean.changed(lambda mean: mean - truth if abs(mean - truth) > self.tolerance else 0.0, formula)

    def mse(self, truth: float) -> Theory:
        if (bias := self.bias(truth).value) is None or self.variance.value is None:
            return Theory(why=self.variance.why)
        formula = tex(r"\text{variance} + \text{bias}^2 = @ + @", self.variance.value, bias * bias)
        weaker = self.variance if self.mean.kind == "exact" else self.mean
        return replace(weaker, value=self.variance.value + bias * bias, formula=formula)


def complement(share: Theory) -> Theory:
    formula = share.formula and f"1 - {share.formula}"
    return share.changed(lambda value: 1 - value if value < 1 - 1e-12 else 0.0, formula)
