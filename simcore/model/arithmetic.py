"""The language's functions in numpy. NaN is a missing value, and spreads as R's NA does.

An array has the shape (replications, rows), with 1 for an axis along which it does not vary. One that is writeable
belongs to nobody else, so a result may be written over it.
"""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot, mean
from simcore.engine.cancellation import raise_if_cancelled

_SHORTEST_DOUBLED = 17  # times; a shorter series is quicker in a plain loop


def _holds(whole: Floats, part: Floats) -> bool:
    """Whether a result of the two may be written over the first."""
    if not (whole.ndim and whole.flags.writeable):
        return False
    return not part.ndim or whole.shape == part.shape or whole.shape == np.broadcast(whole, part).shape


def in_place(operation: np.ufunc, *args: Floats) -> Floats:
    first, last = args[0], args[-1]
    return operation(*args, out=first if _holds(first, last) else last if _holds(last, first) else None)


def _is(value: Floats, number: float) -> bool:
    return not value.ndim and value == number


def add(a: Floats, b: Floats) -> Floats:
    return a if _is(b, 0) else b if _is(a, 0) else in_place(np.add, a, b)


def subtract(a: Floats, b: Floats) -> Floats:
    return a if _is(b, 0) else in_place(np.subtract, a, b)


def multiply(a: Floats, b: Floats) -> Floats:
    return a if _is(b, 1) else b if _is(a, 1) else in_place(np.multiply, a, b)


def divide(a: Floats, b: Floats) -> Floats:
    return a if _is(b, 1) else in_place(np.divide, a, b)


def power(a: Floats, b: Floats) -> Floats:
    if _is(b, 2):
        return in_place(np.square, a)
    return a if _is(b, 1) else a ** float(b) if not b.ndim else a**b


def _unless_missing(values: Floats, *sources: Floats) -> Floats:
    for source in sources:
        if (missing := np.isnan(source)).any():
            values = np.where(missing, np.nan, values)
    return values


def comparison(operation: np.ufunc) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: _unless_missing(operation(a, b).astype(float), a, b)


def negation(a: Floats) -> Floats:
    return _unless_missing((a == 0).astype(float), a)


def both(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, _unless_missing(np.array(1.0), a, b))


def either(a: Floats, b: Floats) -> Floats:
    return negation(both(negation(a), negation(b)))


def if_else(test: Floats, yes: Floats, no: Floats) -> Floats:
    return _unless_missing(np.where(test != 0, yes, no), test)


def of_several(operation: np.ufunc) -> Callable[..., Floats]:
    return lambda *args: reduce(operation, args)


def rounded(a: Floats, digits: Floats) -> Floats:
    return np.rint(a * 10.0**digits) / 10.0**digits


def logistic(a: Floats) -> Floats:
    return 1 / (1 + np.exp(-a))


def normal_density(z: Floats) -> Floats:
    return np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)


def t_probability(q: Floats, df: Floats) -> Floats:
    """For a few whole df a finite series (Abramowitz and Stegun 26.7.3–4) is ten times as quick as scipy."""
    if not q.ndim or df.ndim or df not in range(2, 101):
        return scipy.special.stdtr(df, q)
    odd, root = int(df) % 2, np.sqrt(df + q * q)
    squared_cosine, series = df / root**2, np.ones_like(q)
    for k in range(int(df) - 2, 1, -2):
        series *= squared_cosine
        series *= (k - 1) / k
        series += 1
    series *= q / root
    found = 0.5 + ((np.arctan(q / df**0.5) + series * df**0.5 / root) / math.pi if odd else series / 2)
    far = ~((found > 1e-3) & (np.abs(q) < 1e3))  # where it cancels
    found[far] = scipy.special.stdtr(df, q[far])
    return found


def t_quantile(p: Floats, df: Floats) -> Floats:
    """It is slow, and few replications differ in their degrees of freedom."""
    if p.ndim or not df.ndim:
        return scipy.special.stdtrit(df, p)
    if df.size and (df == df.flat[0]).all():
        return np.full(df.shape, scipy.special.stdtrit(df.flat[0], p))
    distinct, places = np.unique(df, return_inverse=True)
    return scipy.special.stdtrit(distinct, p)[places].reshape(df.shape)


def within(values: Floats, low: float, high: float) -> Floats:
    """Missing where it is outside."""
    if values.min() >= low and values.max() <= high:
        return values
    return np.where((values >= low) & (values <= high), values, np.nan)


# Over the rows of each sample. Those that are missing or infinite are left out.


def _total_and_count(x: Floats) -> tuple[Floats, Floats]:
    total = np.einsum("rn->r", x)[:, None]
    if np.isfinite(total).all():
        return total, np.array(float(x.shape[1]))
    defined = np.isfinite(x)
    return np.where(defined, x, 0).sum(axis=1, keepdims=True), defined.sum(axis=1, keepdims=True).astype(float)


def total(x: Floats) -> Floats:
    return _total_and_count(x)[0]


def average(x: Floats) -> Floats:
    return np.divide(*_total_and_count(x))


def covariance(x: Floats, y: Floats) -> Floats:
    x, y = (x, x) if x is y else (x + 0 * y, y + 0 * x)  # missing where either is
    summed, count = _total_and_count(x)
    dx = x - summed / count
    products = dx * (dx if x is y else y - average(y))
    return total(products) / np.where(count > 1, count - 1, np.nan)


def variance(x: Floats) -> Floats:
    return covariance(x, x)


def correlation(x: Floats, y: Floats) -> Floats:
    return covariance(x, y) / np.sqrt(variance(x + 0 * y) * variance(y + 0 * x))


def skewness(x: Floats) -> Floats:
    deviations = x - average(x)
    return average(deviations**3) / average(deviations**2) ** 1.5


def quantile(x: Floats, p: Floats) -> Floats:
    """As R's default."""
    raise_if_cancelled()
    ordered = np.sort(x if np.isfinite(mean(x)).all() else np.where(np.isfinite(x), x, np.nan))
    place = within(p, 0, 1) * np.maximum(np.isfinite(ordered).sum(axis=1, keepdims=True) - 1, 0)
    ordered, known = np.broadcast_to(ordered, (len(place), x.shape[1])), np.nan_to_num(place)
    low, high = (np.take_along_axis(ordered, side(known).astype(np.intp), 1) for side in (np.floor, np.ceil))
    return low + (place - np.floor(place)) * (high - low)


def last(x: Floats) -> Floats:
    return x[:, -1:].copy()


def orthogonal_polynomial(x: Floats, degree: Floats, at: Floats) -> Floats:
    """A column of R's poly(x, …), evaluated `at` some values. It is 0 if x has too few different ones."""
    centre, used = average(x), np.isfinite(x)
    z, at = np.where(used, x - centre, 0), at - centre
    norm, reach = np.sqrt(used.sum(axis=1, keepdims=True)), np.sqrt(variance(x))
    here, there, back = used / norm, 1 / norm + 0 * at, np.zeros(())
    here_before = there_before = np.zeros(())
    for _ in range(int(degree)):  # the three-term recurrence
        middle = dot(z * here, here)[:, None]
        here, here_before = (z - middle) * here - back * here_before, here
        there, there_before = (at - middle) * there - back * there_before, there
        back = np.sqrt(dot(here, here))[:, None]
        shrink = np.where(back > 1e-9 * reach, 1 / back, 0)
        here, there = here * shrink, there * shrink
    return there


# Over time. These take and give arrays of the shape (replications, groups, times).


def group_mean(x: Floats) -> Floats:
    means = x.sum(axis=-1, keepdims=True) / x.shape[-1]
    if not np.isfinite(means).all():
        known = np.isfinite(x)
        means = np.where(known, x, 0).sum(axis=-1, keepdims=True) / known.sum(axis=-1, keepdims=True)
    return np.repeat(means, x.shape[-1], axis=-1)


def lagged(x: Floats, steps: Floats, before: Floats) -> Floats:
    """`before` is the value just before the first time."""
    moved, count, times = np.empty_like(x), int(steps), x.shape[-1]
    moved[..., count:] = x[..., : max(times - count, 0)]
    moved[..., :count] = np.nan
    if count <= times:
        moved[..., count - 1] = before[..., 0] if before.ndim else before
    return moved


def accumulate(values: Floats, rho: float) -> Floats:
    """In place, vₜ += rho·vₜ₋₁. A long series takes log₂ n passes that each double the reach."""
    lag, times = 1, values.shape[-1]
    if times < _SHORTEST_DOUBLED:
        for time in range(1, times):
            values[..., time] += rho * values[..., time - 1]
        return values
    while lag < times and abs(factor := np.float64(rho) ** lag) > 1e-18:
        raise_if_cancelled()
        values[..., lag:] += factor * values[..., :-lag]
        lag *= 2
    if np.isnan(values.sum()):  # a missing value never fades
        values[np.logical_or.accumulate(np.isnan(values), axis=-1)] = np.nan
    return values


def stationary_start(rho: float) -> float:
    """A stationary series starts with its long-run variance, and any other with one step."""
    return 1.0 if abs(rho) >= 1 else 1 / math.sqrt(1 - rho**2)


def _own(values: Floats) -> Floats:
    return values if values.flags.writeable else values.copy(order="K")


def autoregressive(innovations: Floats, rho: Floats) -> Floats:
    values = _own(innovations)
    values[..., 0] *= stationary_start(float(rho))
    return accumulate(values, float(rho))


def linear_recursion(innovations: Floats, rho: Floats, before: Floats) -> Floats:
    values = _own(innovations)
    values[..., 0] += rho * (before[..., 0] if before.ndim else before)
    return accumulate(values, float(rho))


# Designs. Their first argument is the number of rows.


def dummy(n: int, share: Floats) -> Floats:
    # Spreading the ones evenly makes a smaller design a prefix of a larger one.
    return np.diff(np.floor(np.arange(n + 1.0) * share + 0.5))
