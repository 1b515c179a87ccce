"""One row for each law: how it is drawn, its moments, and how R, Python and TeX spell it.

Most shift and scale standard draws, so that changing their arguments replays the same random numbers.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.random import Generator

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.streams import Sampler, uniform
from simcore.model.arithmetic import add, comparison, in_place, multiply, within

_TINY, _HUGE = 1e-300, 1e300


class Parameter(NamedTuple):
    name: str
    default: float | None = None
    low: float = -math.inf
    high: float = math.inf
    legal: str = ""  # in words


@dataclass(frozen=True)
class Law:
    """In the spellings for R and Python, {n} is the number of values."""

    parameters: tuple[Parameter, ...]
    sampler: Sampler
    place: Callable[..., Floats]  # (what the sampler drew, *arguments) → values
    moments: Callable[..., tuple[Any, Any]]  # (*arguments) → mean and standard deviation
    r: str
    python: str
    title: str
    shaped: bool = False  # its sampler takes the arguments; if those vary, `place` is given uniform draws


def _normal(rng: Generator, shape: tuple[int, ...]) -> Floats:
    return rng.standard_normal(shape)


def _shifted(standard: Floats, centre: Floats, scale: Floats) -> Floats:
    return add(multiply(standard, scale), centre)


def _poisson(u: Floats, mean: Floats) -> Floats:
    """By inversion: from a near guess, steps until the distribution function has just passed u."""
    z = scipy.special.ndtri(np.maximum(u, 1e-18))
    guess = np.maximum(np.floor(mean + np.sqrt(mean) * z + np.minimum((z * z - 1) / 6, 3 * mean) + 0.5), 0)
    counts, u, mean = guess.flatten(), *(np.broadcast_to(v, guess.shape).ravel() for v in (u, mean))
    for step in (1, -1):
        active = np.arange(len(counts))
        while len(active):
            raise_if_cancelled()
            below = scipy.special.pdtr(counts[active] + min(step, 0), mean[active])
            active = active[below < u[active] if step > 0 else below >= u[active]]
            counts[active] += step
    return counts.reshape(guess.shape)


def _beta_moments(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)


def _lognormal_moments(mu: Floats, sd: Floats) -> tuple[Floats, Floats]:
    mean = np.exp(mu + sd**2 / 2)
    return mean, mean * np.sqrt(np.expm1(sd**2))


def _size(name: str) -> Parameter:
    return Parameter(name, 1, 0, legal="0 or more")


def _positive(name: str, default: float | None = None) -> Parameter:
    return Parameter(name, default, _TINY, _HUGE, "above 0")


LAWS: Mapping[str, Law] = {
    "normal": Law(
        (Parameter("mean", 0), _size("sd")),
        _normal,
        _shifted,
        lambda mean, sd: (mean, sd),
        "rnorm({n}, {0}, {1})",
        "rng.normal({0}, {1}, {n})",
        "N",
    ),
    "uniform": Law(
        (Parameter("low", 0), Parameter("high", 1)),
        uniform,
        lambda u, low, high: _shifted(u, low, within(high - low, 0, math.inf)),
        lambda low, high: ((low + high) / 2, (high - low) / math.sqrt(12)),
        "runif({n}, {0}, {1})",
        "uniform({0}, {1}, {n})",
        "Uniform",
    ),
    "exponential": Law(
        (_positive("rate", 1),),
        lambda rng, shape: rng.standard_exponential(shape),
        lambda standard, rate: multiply(standard, 1 / rate),
        lambda rate: (1 / rate, 1 / rate),
        "rexp({n}, {0})",
        "rng.exponential(1 / ({0}), {n})",
        "Exponential",
    ),
    "lognormal": Law(
        (Parameter("mu", 0), _size("sd")),
        _normal,
        lambda z, mu, sd: in_place(np.exp, _shifted(z, mu, sd)),
        _lognormal_moments,
        "rlnorm({n}, {0}, {1})",
        "rng.lognormal({0}, {1}, {n})",
        "Lognormal",
    ),
    "beta": Law(
        (_positive("a"), _positive("b")),
        lambda rng, shape, a, b: rng.beta(a, b, shape),
        lambda u, a, b: scipy.special.betaincinv(a, b, u),
        _beta_moments,
        "rbeta({n}, {0}, {1})",
        "rng.beta({0}, {1}, {n})",
        "Beta",
        shaped=True,
    ),
    "t": Law(
        (_positive("df"),),
        lambda rng, shape, df: rng.standard_t(df, shape),
        lambda u, df: scipy.special.stdtrit(df, u),
        lambda df: (np.where(df > 1, 0, np.nan), np.where(df > 2, np.sqrt(df / (df - 2)), np.nan)),
        "rt({n}, {0})",
        "rng.standard_t({0}, {n})",
        "Student t",
        shaped=True,
    ),
    "chisq": Law(
        (_positive("df"),),
        lambda rng, shape, df: rng.chisquare(df, shape),
        lambda u, df: 2 * scipy.special.gammaincinv(df / 2, u),
        lambda df: (df, np.sqrt(2 * df)),
        "rchisq({n}, {0})",
        "rng.chisquare({0}, {n})",
        "Chi-square",
        shaped=True,
    ),
    "cauchy": Law(
        (Parameter("centre", 0), _size("scale")),
        lambda rng, shape: rng.standard_cauchy(shape),
        _shifted,
        lambda centre, scale: (np.nan, np.nan),
        "rcauchy({n}, {0}, {1})",
        "cauchy({0}, {1}, {n})",
        "Cauchy",
    ),
    "laplace": Law(
        (Parameter("centre", 0), _size("scale")),
        lambda rng, shape: rng.laplace(0, 1, shape),
        _shifted,
        lambda centre, scale: (centre, math.sqrt(2) * scale),
        "rlaplace({n}, {0}, {1})",
        "rng.laplace({0}, {1}, {n})",
        "Laplace",
    ),
    "bernoulli": Law(
        (Parameter("p", 0.5, 0, 1, "from 0 to 1"),),
        uniform,
        comparison(np.less),
        lambda p: (p, np.sqrt(p * (1 - p))),
        "rbinom({n}, 1, {0})",
        'compare(rng.random({n}), "<", {0})',
        "Bernoulli",
    ),
    "poisson": Law(
        (Parameter("mean", None, 0, 1e9, "from 0 to 1,000,000,000"),),
        uniform,
        _poisson,
        lambda mean: (mean, np.sqrt(mean)),
        "as.numeric(rpois({n}, {0}))",
        "poisson({0}, {n})",
        "Poisson",
    ),
    "resample": Law(
        (Parameter("values"),),
        uniform,
        lambda u, values: values[(u * len(values)).astype(np.intp)],
        lambda values: (values.mean(), values.std()),
        "{0}[sample.int(length({0}), {n}, replace = TRUE)]",
        "rng.choice({0}, {n})",
        "Drawn from",
    ),
}
