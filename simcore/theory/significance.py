"""The t test of two normal groups, and what its significant estimates are like."""

import math
from typing import NamedTuple

import scipy

from simcore.engine.arrays import dot
from simcore.estimators.inference import t_critical
from simcore.model.arithmetic import normal_density
from simcore.theory.distributions import scale_mixture


class Significant(NamedTuple):
    share: float
    wrong_sign: float  # among them
    exaggeration: float  # their mean size, over that of the effect


def significant(shift: float, df: int, level: float) -> Significant:
    """`shift` is the effect in standard errors."""
    s, weights = scale_mixture(df)
    shift, bound = abs(shift), t_critical(level, df) * s
    right, wrong = (float(dot(scipy.special.ndtr(side * shift - bound), weights)) for side in (1, -1))
    size = shift * (right - wrong) + float(dot(normal_density(bound - shift) + normal_density(bound + shift), weights))
    return Significant(right + wrong, wrong / (right + wrong), size / (right + wrong) / shift if shift else math.inf)
