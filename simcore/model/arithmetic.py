"""The language's functions in numpy. NaN is a missing value, and spreads as R's NA does.

An array has the shape (replications, rows), with 1 for an axis along which it does not vary. One that is writeable
belongs to nobody else, so a result may be written over it.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot, frozen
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


def _finite(x: Floats) -> Floats:
    """With NaN for what is infinite. It is x itself if all is finite."""
    return x if np.isfinite(np.einsum("rn->", x)) else np.where(np.isfinite(x), x, np.nan)


def _in_order(x: Floats) -> tuple[Floats, Floats]:
    """Each sample sorted, with what is undefined last, and how many of its values are defined."""
    raise_if_cancelled()
    ordered = np.sort(finite := _finite(x))
    count = np.full((len(x), 1), x.shape[1]) if finite is x else np.isfinite(ordered).sum(axis=1, keepdims=True)
    return ordered, count


def quantile(x: Floats, p: Floats) -> Floats:
    """As R's default."""
    ordered, count = _in_order(x)
    place = within(p, 0, 1) * np.maximum(count - 1, 0)
    if place.size and (place == place.flat[0]).all() and len(place) == len(x):
        low, high = (ordered[:, [side(place.flat[0])]] for side in (math.floor, math.ceil))
    else:
        ordered, known = np.broadcast_to(ordered, (len(place), x.shape[1])), np.nan_to_num(place)
        low, high = (np.take_along_axis(ordered, side(known).astype(np.intp), 1) for side in (np.floor, np.ceil))
    return low + (place - np.floor(place)) * (high - low)


def trimmed_mean(x: Floats, trim: Floats) -> Floats:
    """Without that share of the values at each end, rounded down as in R."""
    ordered, count = _in_order(x)
    cut, places = np.floor(count * trim), np.arange(x.shape[1])
    return average(np.where((places >= cut) & (places < count - cut), ordered, np.nan))


def extreme(operation: np.ufunc) -> Callable[[Floats], Floats]:
    return lambda x: operation.reduce(_finite(x), axis=1, keepdims=True)


def last(x: Floats) -> Floats:
    return x[:, -1:].copy()


def orthogonal_polynomials(x: Floats, at: Floats | None = None) -> Iterator[Floats]:
    """The columns of R's poly(x, …) in turn, in the rows of x or else `at` other values.

    A column is 0 if x has too few different values.
    """
    total, count = _total_and_count(x)
    z = np.subtract(x, total / count, order="C")
    other = None if at is None else at - total / count
    here = np.ones(x.shape[1]) / np.sqrt(count)
    undefined = frozen(0 * z) if count.ndim else np.zeros(())
    if count.ndim:
        z, here = np.where(np.isfinite(x), z, 0), np.isfinite(x) * here
    there, reach = 1 / np.sqrt(count), np.sqrt(dot(z, z)[:, None] / (count - 1))
    back = here_before = there_before = np.zeros(())
    while True:  # the three-term recurrence
        raised = z * here
        middle = dot(raised, here)[:, None]
        raised -= middle * here
        raised -= back * here_before
        length = np.sqrt(dot(raised, raised))[:, None]
        shrink = np.where(length > 1e-9 * reach, 1 / length, 0)
        raised *= shrink
        if other is not None:
            there, there_before = ((other - middle) * there - back * there_before) * shrink, there
        here, here_before, back = frozen(raised), here, length
        yield add(here, undefined) if other is None else frozen(there)


def orthogonal_polynomial(x: Floats, degree: Floats, at: Floats) -> Floats:
    return next(islice(orthogonal_polynomials(x, at), int(degree) - 1, None))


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


def dummy_at(share: Floats, place: Floats) -> Floats:
    """Spreading the ones evenly makes a smaller design a prefix of a larger one."""
    return np.floor(place * share + 0.5) - np.floor((place - 1) * share + 0.5)


def dummy(n: int, share: Floats) -> Floats:
    return dummy_at(share, np.arange(1.0, n + 1))
