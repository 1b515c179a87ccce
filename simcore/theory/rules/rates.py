"""How often a test rejects, and an interval covers, where an estimate is near normal and its error near its limit."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from simcore.estimators.inference import normal_critical
from simcore.theory.predictions import Theory, tex

MOST_LEVERAGE = 0.12
MOST_BIAS = 0.2  # in sds
_RATE = "The estimate is near normal, and its standard error near a limit that need not be its true sd."


class Nearness(NamedTuple):
    """How far a sample is from a large one. Each measure falls to 0 as it grows."""

    leverage: float  # of the units that carry the estimate's variance
    rare: float = 0.0  # the share of that variance which comes from values too rare for a sample to hold
    skewness: float = 0.0  # of the estimate, without its sign
    bias: float = 0.0  # of the estimate, in sds

    @property
    def has_its_variance(self) -> bool:
        return self.leverage <= MOST_LEVERAGE

    @property
    def is_normal(self) -> bool:
        return self.has_its_variance and self.rare <= 0.08 and self.skewness <= 0.4

    @property
    def has_its_rates(self) -> bool:
        return self.has_its_variance and self.rare <= 0.2 and self.skewness <= 0.7 and self.bias <= MOST_BIAS


class Testing(NamedTuple):
    """An estimate and its standard error."""

    centre: float
    variance: float
    claimed: float  # the variance that its error tends to give
    nearness: Nearness
    is_robust: bool  # its error rests on the residual of each unit, and so needs a larger sample
    grows: str = "large n"
    has_a_limit: bool = True  # the process stays the same as the sample grows
    tolerance: float = 0.0  # a smaller distance from its centre is none

    def _rate(self, shift: float, critical: float, df: float) -> float:
        ratio = self.claimed / self.variance
        bound = critical * math.sqrt(1 if abs(ratio - 1) < 0.02 else ratio)  # so near that the integrals cannot tell
        if not shift or math.isinf(df):
            tails = scipy.special.stdtr(df, np.array([shift, -shift]) - bound)
        else:
            tails = np.nan_to_num(scipy.special.nctdtr(df, np.array([shift, -shift]), -bound))
        return min(float(tails.sum()), 1.0) if abs(shift) < bound + 30 else 1.0

    def typical_claim(self) -> Theory:
        """The mean of its squared error."""
        is_near = (
            self.nearness.leverage <= MOST_LEVERAGE * (0.5 if self.is_robust else 1) and self.nearness.rare <= 0.15
        )
        return (
            Theory(self.claimed, "asymptotic", limit=self.grows, digits=3) if is_near and self.claimed > 0 else Theory()
        )

    def rejection(self, null: float, level: float, df: float, uses_normal: bool = False) -> Theory:
        """`df` are those of its error. With `uses_normal` its critical value ignores them."""
        if not self.claimed > 0:
            return Theory()
        near, distance = self.nearness, self.centre - null
        shift = distance / math.sqrt(self.variance) if abs(distance) > self.tolerance else 0.0
        critical = normal_critical(level) if uses_normal else float(scipy.special.stdtrit(df, (1 + level) / 2))
        is_level = not shift and abs(self.claimed / self.variance - 1) < 0.02
        is_near = (
            near.leverage <= MOST_LEVERAGE * (1 if self.is_robust or shift else 2.7) and near.bias <= 1.5 * MOST_BIAS
        )
        if is_level:  # a level depends less on the noise than a power does, since the estimate and s are small together
            is_near = is_near and near.rare <= 0.4 and near.skewness <= (1.0 if self.is_robust else 1.5)
        else:
            is_near = (
                is_near
                and near.rare <= (0.15 if shift else 0.3)
                and near.skewness <= 0.7
                and (not shift or near.bias <= MOST_BIAS / 2)
            )
        formula = tex(r"P(|@ + Z| > @ \cdot @)", shift, critical, math.sqrt(self.claimed / self.variance))
        if is_near:
            rate = float(f"{self._rate(shift, critical, df):.4f}")
            return Theory(rate, "asymptotic", limit=self.grows, digits=3, rule=_RATE, formula=formula)
        if shift or not self.has_a_limit:
            return Theory()
        rate = float(f"{self._rate(0, normal_critical(level), math.inf):.4f}")
        return Theory(tends_to=rate, limit=self.grows, digits=3, rule=_RATE)
