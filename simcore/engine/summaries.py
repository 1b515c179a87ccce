"""Statistics of simulated values, with their Monte Carlo errors."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.lazy import lazy

ORDERS = 7  # the count, and powers up to the sixth, which the error of a skewness needs


class Estimate(NamedTuple):
    value: float = math.nan
    error: float = math.nan
    skewness: float = 0.0  # of the value from run to run; NaN if it is not known


def power_sums(deviations: Floats) -> Floats:
    """Σd⁰ … Σd⁶ over the defined values. Sums of several chunks add up."""
    with np.errstate(over="ignore", invalid="ignore"):
        d, total = deviations, deviations.sum()
        if not math.isfinite(total):
            total = (d := deviations[np.isfinite(deviations)]).sum()
        square = d * d
        cube = square * d
        return np.array(
            [len(d), total, dot(d, d), dot(square, d), dot(square, square), dot(square, cube), dot(cube, cube)]
        )


@dataclass(frozen=True)
class Moments:
    """Power sums about `shift`. Any one of the values will do as shift to prevent cancellation."""

    shift: float
    sums: Floats

    @lazy
    def count(self) -> int:
        return int(self.sums[0])

    @lazy
    def central(self) -> list[float]:
        """The central moments, by order."""
        found = (self.sums / self.count).tolist()
        mean = found[1]
        for done in range(ORDERS - 1):  # the binomial theorem, a row of Pascal's triangle at a time
            for order in range(ORDERS - 1, done, -1):
                found[order] -= mean * found[order - 1]
        return found

    def mean(self) -> Estimate:
        if not self.count:
            return Estimate()
        error = math.sqrt(self.variance().value / self.count)
        return Estimate(self.shift + self.sums[1] / self.count, error, self._skewness(*self.central[2:4]))

    def _skewness(self, second: float, third: float) -> float:
        """Of a mean of values that have these central moments."""
        return third / second / math.sqrt(second * self.count) if second > 0 else math.nan

    def variance(self) -> Estimate:
        m = self.count
        if m < 2:
            return Estimate()
        value = max(self.central[2], 0) * m / (m - 1)
        error = math.sqrt(max(self.central[4] - value * value * (m - 3) / (m - 1), 0) / m)
        second, fourth, sixth = self.central[2::2]
        square = second * second
        return Estimate(value, error, self._skewness(fourth - square, sixth - (3 * fourth - 2 * square) * second))

    def skewness(self) -> Estimate:
        """Its error is by the delta method, which assumes no normality."""
        if self.count < 3 or not self.central[2] > 0:
            return Estimate()
        with np.errstate(over="ignore", invalid="ignore"):
            g3, g4, g5, g6 = self.central[3:] / self.central[2] ** (np.arange(3, 7) / 2)
            variance = g6 - 3 * g3 * g5 - 6 * g4 + 9 + g3 * g3 * (9 * g4 + 35) / 4
        return Estimate(float(g3), math.sqrt(max(variance, 0) / self.count))


class Tally(NamedTuple):
    """Of values that are 0 or 1."""

    ones: int = 0
    defined: int = 0

    def rate(self) -> Estimate:
        """Near 0 or 1 its error is Wilson's, never zero."""
        ones, m = self
        if not m:
            return Estimate()
        p = ones / m
        if min(ones, m - ones) >= 10:
            return Estimate(p, math.sqrt(p * (1 - p) / m), (1 - 2 * p) / math.sqrt(m * p * (1 - p)))
        # A third of the way to the far end of the Wilson interval at z = 3, the distance a gap is judged by.
        centre, half = (ones + 4.5) / (m + 9), 3 * math.sqrt(m * p * (1 - p) + 2.25) / (m + 9)
        return Estimate(p, (abs(centre - p) + half) / 3)
