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
    below: Callable[..., Floats] | None = None  # (x, *arguments) → the probability of a value of at most x
    shaped: bool = False  # its sampler takes the arguments; if those vary, `place` is given uniform draws
    is_count: bool = False  # its values are whole numbers
    takes_lists: bool = False


def _normal(rng: Generator, shape: tuple[int, ...]) -> Floats:
    return rng.standard_normal(shape)


def _shifted(standard: Floats, centre: Floats, scale: Floats) -> Floats:
    return add(multiply(standard, scale), centre)


def _by_inversion(u: Floats, guess: Floats, below: Callable[..., Floats], *args: Floats) -> Floats:
    """Of a count: from a near guess, steps until the distribution function has just passed u."""
    counts, u, *flat = guess.flatten(), *(np.broadcast_to(v, guess.shape).ravel() for v in (u, *args))
    for step in (1, -1):
        active = np.arange(len(counts))
        while len(active):
            raise_if_cancelled()
            share = below(counts[active] + min(step, 0), *(arg[active] for arg in flat))
            active = active[share < u[active] if step > 0 else share >= u[active]]
            counts[active] += step
    return counts.reshape(guess.shape)


def _poisson(u: Floats, mean: Floats) -> Floats:
    z = scipy.special.ndtri(np.maximum(u, 1e-18))
    guess = np.maximum(np.floor(mean + np.sqrt(mean) * z + np.minimum((z * z - 1) / 6, 3 * mean) + 0.5), 0)
    return _by_inversion(u, guess, scipy.special.pdtr, mean)


def _binomial_below(x: Floats, size: Floats, p: Floats) -> Floats:
    count = np.floor(x)
    return np.where(count < 0, 0, np.where(count < size, scipy.special.betainc(size - count, count + 1, 1 - p), 1))


def _binomial(u: Floats, size: Floats, p: Floats) -> Floats:
    """Undefined where the size is no whole number."""
    u, size = np.maximum(u, 1e-18), np.where(size == np.floor(size), size, np.nan)
    z, variance = scipy.special.ndtri(u), size * p * (1 - p)
    lean = (1 - 2 * p) * np.minimum((z * z - 1) / 6, 3 * variance)
    guess = np.clip(np.floor(size * p + np.sqrt(variance) * z + lean + 0.5), 0, size)
    return _by_inversion(u, guess, lambda x, size, p: _binomial_below(x, size, p) + 0 * x, size, p)


def _f_moments(df1: Floats, df2: Floats) -> tuple[Floats, Floats]:
    mean = np.where(df2 > 2, df2 / (df2 - 2), np.nan)
    return mean, np.where(df2 > 4, mean * np.sqrt(2 * (df1 + df2 - 2) / (df1 * (df2 - 4))), np.nan)


def _weighted_moments(values: Floats, prob: Floats) -> tuple[Floats, Floats]:
    mean = values @ prob
    return mean, np.sqrt((values - mean) ** 2 @ prob)


def _weighted_choice(u: Floats, values: Floats, prob: Floats) -> Floats:
    bounds = np.cumsum(prob)
    return values[np.searchsorted(bounds, u * bounds[-1], side="right")]


def _above_0(x: Floats) -> Floats:
    return np.maximum(x, 0)


def _beta_moments(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    return a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)


def _lognormal_moments(mu: Floats, sd: Floats) -> tuple[Floats, Floats]:
    mean = np.exp(mu + sd**2 / 2)
    return mean, mean * np.sqrt(np.expm1(sd**2))


def _size(name: str) -> Parameter:
    return Parameter(name, 1, 0, legal="0 or more")


def _positive(name: str, default: float | None = None) -> Parameter:
    return Parameter(name, default, _TINY, _HUGE, "above 0")


_PROBABILITY = Parameter("p", None, 0, 1, "from 0 to 1")
WEIGHTED = "`weighted"  # the law of resample(values, prob = …)
LAWS: Mapping[str, Law] = {
    "normal": Law(
        (Parameter("mean", 0), _size("sd")),
        _normal,
        _shifted,
        lambda mean, sd: (mean, sd),
        "rnorm({n}, {0}, {1})",
        "rng.normal({0}, {1}, {n})",
        "N",
        below=lambda x, mean, sd: scipy.special.ndtr((x - mean) / sd),
    ),
    "uniform": Law(
        (Parameter("low", 0), Parameter("high", 1)),
        uniform,
        lambda u, low, high: _shifted(u, low, within(high - low, 0, math.inf)),
        lambda low, high: ((low + high) / 2, (high - low) / math.sqrt(12)),
        "runif({n}, {0}, {1})",
        "uniform({0}, {1}, {n})",
        "Uniform",
        below=lambda x, low, high: np.clip((x - low) / (high - low), 0, 1),
    ),
    "exponential": Law(
        (_positive("rate", 1),),
        lambda rng, shape: rng.standard_exponential(shape),
        lambda standard, rate: multiply(standard, 1 / rate),
        lambda rate: (1 / rate, 1 / rate),
        "rexp({n}, {0})",
        "rng.exponential(1 / ({0}), {n})",
        "Exponential",
        below=lambda x, rate: -np.expm1(-rate * _above_0(x)),
    ),
    "lognormal": Law(
        (Parameter("mu", 0), _size("sd")),
        _normal,
        lambda z, mu, sd: in_place(np.exp, _shifted(z, mu, sd)),
        _lognormal_moments,
        "rlnorm({n}, {0}, {1})",
        "rng.lognormal({0}, {1}, {n})",
        "Lognormal",
        below=lambda x, mu, sd: scipy.special.ndtr((np.log(_above_0(x)) - mu) / sd),
    ),
    "beta": Law(
        (_positive("a"), _positive("b")),
        lambda rng, shape, a, b: rng.beta(a, b, shape),
        lambda u, a, b: scipy.special.betaincinv(a, b, u),
        _beta_moments,
        "rbeta({n}, {0}, {1})",
        "rng.beta({0}, {1}, {n})",
        "Beta",
        below=lambda x, a, b: scipy.special.betainc(a, b, np.clip(x, 0, 1)),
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
        below=lambda x, df: scipy.special.stdtr(df, x),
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
        below=lambda x, df: scipy.special.chdtr(df, _above_0(x)),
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
        below=lambda x, centre, scale: 0.5 + np.arctan((x - centre) / scale) / math.pi,
    ),
    "laplace": Law(
        (Parameter("centre", 0), _size("scale")),
        lambda rng, shape: rng.laplace(0, 1, shape),
        _shifted,
        lambda centre, scale: (centre, math.sqrt(2) * scale),
        "rlaplace({n}, {0}, {1})",
        "rng.laplace({0}, {1}, {n})",
        "Laplace",
        below=lambda x, centre, scale: 0.5 - np.sign(x - centre) * np.expm1(-np.abs(x - centre) / scale) / 2,
    ),
    "bernoulli": Law(
        (Parameter("p", 0.5, 0, 1, "from 0 to 1"),),
        uniform,
        comparison(np.less),
        lambda p: (p, np.sqrt(p * (1 - p))),
        "rbinom({n}, 1, {0})",
        'compare(rng.random({n}), "<", {0})',
        "Bernoulli",
        below=lambda x, p: _binomial_below(x, np.ones(()), p),
        is_count=True,
    ),
    "poisson": Law(
        (Parameter("mean", None, 0, 1e9, "from 0 to 1,000,000,000"),),
        uniform,
        _poisson,
        lambda mean: (mean, np.sqrt(mean)),
        "as.numeric(rpois({n}, {0}))",
        "poisson({0}, {n})",
        "Poisson",
        below=lambda x, mean: np.where(x < 0, 0, scipy.special.pdtr(np.floor(_above_0(x)), mean)),
        is_count=True,
    ),
    "binomial": Law(
        parameters=(Parameter("size", None, 0, 1e9, "a whole number from 0 to 1,000,000,000"), _PROBABILITY),
        sampler=lambda rng, shape, size, p: rng.binomial(int(size), p, shape).astype(float),
        place=_binomial,
        moments=lambda size, p: (size * p, np.sqrt(size * p * (1 - p))),
        r="as.numeric(rbinom({n}, {0}, {1}))",
        python="binomial({0}, {1}, {n})",
        title="Binomial",
        below=_binomial_below,
        shaped=True,
        is_count=True,
    ),
    "geometric": Law(
        parameters=(Parameter("p", None, _TINY, 1, "above 0 and at most 1"),),
        sampler=lambda rng, shape: rng.standard_exponential(shape),
        place=lambda standard, p: np.floor(standard / -np.log1p(-p)),
        moments=lambda p: ((1 - p) / p, np.sqrt(1 - p) / p),
        r="as.numeric(rgeom({n}, {0}))",
        python="np.floor(rng.exponential(1, {n}) / -np.log1p(-({0})))",
        title="Geometric",
        below=lambda x, p: 1 - (1 - p) ** _above_0(np.floor(x) + 1),
        is_count=True,
    ),
    "gamma": Law(
        parameters=(_positive("shape"), _positive("rate", 1)),
        sampler=lambda rng, size, shape, rate: rng.standard_gamma(shape, size) / rate,
        place=lambda u, shape, rate: scipy.special.gammaincinv(shape, u) / rate,
        moments=lambda shape, rate: (shape / rate, np.sqrt(shape) / rate),
        r="rgamma({n}, {0}, {1})",
        python="rng.gamma({0}, 1 / ({1}), {n})",
        title="Gamma",
        below=lambda x, shape, rate: scipy.special.gammainc(shape, rate * _above_0(x)),
        shaped=True,
    ),
    "f": Law(
        parameters=(_positive("df1"), _positive("df2")),
        sampler=lambda rng, shape, df1, df2: rng.f(df1, df2, shape),
        place=lambda u, df1, df2: scipy.special.fdtri(df1, df2, u),
        moments=_f_moments,
        r="rf({n}, {0}, {1})",
        python="rng.f({0}, {1}, {n})",
        title="F",
        below=lambda x, df1, df2: scipy.special.fdtr(df1, df2, _above_0(x)),
        shaped=True,
    ),
    "resample": Law(
        (Parameter("values"),),
        uniform,
        lambda u, values: values[(u * len(values)).astype(np.intp)],
        lambda values: (values.mean(), values.std()),
        "{0}[sample.int(length({0}), {n}, replace = TRUE)]",
        "rng.choice({0}, {n})",
        "Drawn from",
        takes_lists=True,
    ),
    WEIGHTED: Law(
        parameters=(Parameter("values"), Parameter("prob")),
        sampler=uniform,
        place=_weighted_choice,
        moments=_weighted_moments,
        r="{0}[sample.int(length({0}), {n}, replace = TRUE, prob = {1})]",
        python="rng.choice({0}, {n}, p={1})",
        title="Drawn from",
        takes_lists=True,
    ),
}
TYPED_LAWS = tuple(name for name in LAWS if name != WEIGHTED)
