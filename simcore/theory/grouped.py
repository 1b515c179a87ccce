"""Rows in groups: shared noise, and effects that are taken out."""

import math
from dataclasses import replace

import scipy

from simcore.estimators.inference import normal_critical
from simcore.theory import distributions
from simcore.theory.predictions import Prediction, Theory, unbiased

# From so many groups on, these limits are near: the classical coverage, a mean, and the clustered coverage
_SOME, _MANY, _VERY_MANY = 10, 50, 100


def _in_groups(limit: float) -> Theory:
    return Theory(limit, "asymptotic", limit="many groups")


def design_effect(size: int, rho: float) -> float:
    """The slope's variance over the classical one, if the share rho of x and of the noise is a group's (Moulton)."""
    return 1 + (size - 1) * rho**2


def classical_misses(groups: int, size: int, rho: float, level: float) -> Theory:
    misses = 2 * float(scipy.special.ndtr(-normal_critical(level) / math.sqrt(design_effect(size, rho))))
    return _in_groups(misses) if groups >= _SOME else Theory()


def clustered_misses(groups: int, level: float) -> Theory:
    return _in_groups(1 - level) if groups >= _VERY_MANY else Theory()


def within(truth: float, ratio: float, groups: int, size: int) -> Prediction:
    """Inside a group x is normal, and the noise is `ratio` times as large."""
    df = groups * (size - 1)
    variance = Theory(ratio**2 / (df - 2), "exact") if df > 2 else Theory(why="No variance exists with so few rows.")
    return replace(unbiased(truth), variance=variance, shape=distributions.student(df).placed(truth, ratio / df**0.5))


def for_many_groups(limit: float, groups: int) -> Prediction:
    return Prediction(_in_groups(limit) if groups >= _MANY else Theory())


def nickell_limit(rho: float, size: int) -> float:
    """Of the within slope on y's own past, from a stationary start (Nickell 1981)."""
    share = 1 - (1 - rho**size) / (size * (1 - rho))
    return rho - (1 + rho) * share / (size - 1 - 2 * rho * share / (1 - rho))
