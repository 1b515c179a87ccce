"""The exact law of any function of one random number whose own law is known, such as a t ratio or a count."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, frozen
from simcore.lazy import lazy
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Call, Expr, Name, Varies, walk
from simcore.theory import distributions
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Prediction, Theory, exactly, tex
from simcore.theory.rules.polynomials import NoRule

PIVOT = Name("`pivot", Varies.SAMPLE)
_STEPS = np.linspace(-4.5, 4.5, 1201)
_MOST_TURNS = 2  # of a function whose law gets a density
_LARGEST_NONCENTRALITY = 600  # of an F that gets a density
_STEADY_NONCENTRALITY = 1e7  # from which the numerator of an F, or of a squared t, is as good as constant


@dataclass(frozen=True)
class Pivot:
    """A law. A noncentral one may be a mixture, with a mass for each of its `shifts`."""

    name: Literal["normal", "t", "chisq", "F", "count"]
    df: float = 0
    df1: float = 0  # of the numerator of F
    shifts: tuple[float, ...] = (0.0,)  # noncentralities; for a count, its values
    masses: tuple[float, ...] = (1.0,)

    @property
    def title(self) -> str:
        """In words."""
        named = {"t": f"t({self.df:g})", "chisq": f"χ²({self.df:g})", "F": f"F({self.df1:g}, {self.df:g})"}
        law = f"{'noncentral ' * any(self.shifts)}{named[self.name]}" if self.name in named else self.name
        return f"a {law} whose noncentrality varies with the design" if self.name in named and self.shifts[1:] else law

    @property
    def symbol(self) -> str:
        """In LaTeX, with any one noncentrality after a semicolon."""
        shift = tex("; @", self.shifts[0]) if self.shifts[0] and not self.shifts[1:] else ""
        named = {
            "t": f"t({self.df:g}{shift})",
            "chisq": rf"\chi^2({self.df:g})",
            "F": f"F({self.df1:g}, {self.df:g}{shift})",
        }
        return named.get(self.name, "Z")

    def below(self, u: Floats) -> Floats:
        shifts, at = np.array(self.shifts), u[..., None]
        match self.name, any(self.shifts):
            case "normal", _:
                return scipy.special.ndtr(u)
            case "chisq", _:
                return scipy.special.chdtr(self.df, u)
            case "t", False:
                return scipy.special.stdtr(self.df, u)
            case "F", False:
                return scipy.special.fdtr(self.df1, self.df, u)
            case "t", _:
                is_nearer = np.where(at * shifts > 0, scipy.special.chdtrc(self.df, self.df * (shifts / at) ** 2), 0)
                if_steady = np.where(shifts > 0, is_nearer, 1 - is_nearer)
                shares = scipy.special.nctdtr(self.df, np.where(shifts**2 < _STEADY_NONCENTRALITY, shifts, 0), at)
                shares, is_above = np.where(shifts**2 < _STEADY_NONCENTRALITY, shares, if_steady), at > shifts
            case _:
                middle = 1 + shifts / self.df1
                shares = scipy.special.ncfdtr(self.df1, self.df, np.minimum(shifts, _STEADY_NONCENTRALITY), at)
                if_steady = scipy.special.chdtrc(self.df, self.df * middle / at)
                shares, is_above = np.where(shifts < _STEADY_NONCENTRALITY, shares, if_steady), at > middle
        return np.where(np.isnan(shares), is_above, shares) @ np.array(self.masses)  # NaN only far out in a tail

    def _density(self, u: Floats) -> Floats:
        shift = self.shifts[0]
        if self.shifts[1:] or shift > _LARGEST_NONCENTRALITY:
            raise NoRule
        match self.name:
            case "normal":
                return distributions.normal().density(u)
            case "chisq":
                return distributions.chi_square(self.df).density(u)
            case "t" if shift:
                return distributions.noncentral_t_density(u, int(self.df), shift)
            case "t":
                return distributions.student(self.df).density(u)
        reach = 8 * math.sqrt(shift / 2) + 8 * bool(shift)  # a noncentral F is a Poisson mixture of central ones
        density = np.zeros_like(u)
        for count in range(max(math.floor(shift / 2 - reach), 0), math.ceil(shift / 2 + reach) + 1):
            chance = math.exp(scipy.special.xlogy(count, shift / 2) - shift / 2 - math.lgamma(count + 1))
            ratio = self.df1 / (self.df1 + 2 * count)
            density += chance * ratio * distributions.f_ratio(self.df1 + 2 * count, self.df).density(u * ratio)
        return density

    @lazy
    def grid(self) -> tuple[Floats, Floats]:
        """Points that reach far into both tails, and the width that each stands for, up to a common factor."""
        shift = float(np.dot(self.shifts, self.masses))
        match self.name:
            case "normal":
                return 3 * _STEPS, np.ones_like(_STEPS)
            case "t":
                spread = math.sqrt(1 + shift**2 / (2 * self.df))
                return shift + spread * np.sinh(np.sinh(_STEPS)), np.cosh(np.sinh(_STEPS)) * np.cosh(_STEPS)
            case "chisq":
                middle, spread = self.df, math.sqrt(2 / self.df)
            case _:
                middle = 1 + shift / self.df1
                spread = math.sqrt(2 * (self.df1 + 2 * shift) / (self.df1 + shift) ** 2 + 2 / self.df)
        points = middle * np.exp(spread * np.sinh(_STEPS))
        return points, points * np.cosh(_STEPS)

    @lazy
    def densities(self) -> Floats:
        """At the points of its grid."""
        return self._density(self.grid[0])


def counted(values: Floats, masses: Floats) -> Pivot:
    is_possible = masses > 1e-18
    return Pivot("count", shifts=tuple(values[is_possible].tolist()), masses=tuple(masses[is_possible].tolist()))


def values_of(function: Expr, u: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.broadcast_to(Scope({PIVOT.name: frozen(u.reshape(-1, 1))}).value(function), (u.size, 1)).reshape(
            u.shape
        )


def _crossings(is_past: Callable[[Floats], NDArray[np.bool_]], low: Floats, high: Floats) -> Floats:
    """Between each low and high, the first point of which the test holds."""
    for _ in range(8):
        points = low[:, None] + (high - low)[:, None] * np.linspace(0, 1, 17)
        first = np.clip(np.argmax(np.column_stack([is_past(points)[:, :-1], np.ones(len(low))]), axis=1), 1, 16)
        low, high = (points[np.arange(len(low)), first - back] for back in (1, 0))
    return (low + high) / 2


def _event(symbol: str, switches: Sequence[float], holds_at_first: bool) -> str:
    """Its chance in LaTeX, if that is short."""
    match switches, holds_at_first:
        case [bound], _:
            return tex(f"P({symbol} {'<' if holds_at_first else '>'} @)", bound)
        case [low, high], _ if math.isclose(low, -high, rel_tol=1e-6):
            return tex(f"P(|{symbol}| {'>' if holds_at_first else '<'} @)", high)
        case [low, high], _:
            return tex(f"{'1 - ' * holds_at_first}P(@ < {symbol} < @)", low, high)
    return ""


def _chance(pivot: Pivot, function: Expr) -> tuple[float, str]:
    """That a function which is 0 or 1 is 1, and the formula for it."""
    central = replace(pivot, shifts=(0.0,), masses=(1.0,))  # near which critical values lie
    u = np.unique(np.append(pivot.grid[0], central.grid[0]))
    values = values_of(function, u)
    (places,) = np.nonzero(np.diff(values))
    if not 0 < len(places) < 10:
        raise NoRule
    switches = _crossings(lambda at: values_of(function, at) != values[places, None], u[places], u[places + 1])
    chance = float(values[-1] - np.diff(values)[places] @ pivot.below(switches))
    chance = min(float(f"{chance:.10g}"), 1.0) if chance > 1e-13 else 0.0
    return chance, _event(pivot.symbol, switches.tolist(), bool(values[0]))


def _of_share(chance: float, formula: str, rule: str) -> Prediction:
    median = Theory() if abs(chance - 0.5) < 0.05 else exactly(float(chance > 0.5))
    variance = exactly(chance * (1 - chance), rule, r"p\,(1 - p)")
    return Prediction(exactly(chance, rule, formula), median, variance, is_discrete=True)


def _has_pole(function: Expr, u: Floats) -> bool:
    for part in walk(function):
        is_division = isinstance(part, Call) and part.name == "/"
        is_inverse = isinstance(part, Call) and part.name == "^" and not (constant(part.args[1]) or -1) > 0
        if isinstance(part, Call) and (is_division or is_inverse):
            divisor = values_of(part.args[is_division], u)
            if (divisor < 0).any() and (divisor > 0).any():
                return True
    return False


def _moments(values: Floats, masses: Floats) -> list[float]:
    """The mean, the variance, the skewness and the excess kurtosis, as far as the sums for them settle."""
    mean = float(masses @ values)
    spread, found = float(masses @ np.abs(values - mean)), list[float]()
    for order in (1, 2, 3, 4):
        terms = masses * ((values - mean) / spread) ** order
        size, ends = np.abs(terms).sum(), np.abs(terms[masses > 0][[0, -1]]).max()
        if not (ends < 1e-10 * size and abs(terms[::2].sum() - terms[1::2].sum()) < 2e-4 * size):
            break
        found.append(float(terms.sum()) * spread**order)
    mean = mean if abs(mean) > 1e-11 * spread else 0.0
    standard = [found[k] / found[1] ** ((k + 1) / 2) - 3 * (k == 3) for k in range(2, len(found))]
    return [float(f"{value:.11g}") for value in [mean, *found[1:2], *np.round(standard, 9)][: len(found)]]


def _shape(pivot: Pivot, function: Expr, values: Floats, masses: Floats) -> Shape | None:
    """For a function that rises or falls, with few turns."""
    matters = np.minimum(np.cumsum(masses), np.cumsum(masses[::-1])[::-1]) > 1e-10
    u, values, densities = pivot.grid[0][matters], values[matters], pivot.densities[matters]
    signs = np.sign(np.diff(values))
    if masses[matters][1:][signs == 0].sum() > 1e-6 or not signs.any():
        return None
    turns = np.nonzero(signs)[0][1:][np.diff(signs[signs != 0]) != 0]
    if len(turns) > _MOST_TURNS:
        return None
    middles = (u[1:] + u[:-1]) / 2
    heights = np.sqrt(densities[1:] * densities[:-1]) * np.diff(u) / np.maximum(np.abs(np.diff(values)), 1e-300)
    at, runs = values_of(function, middles), [slice(*ends) for ends in pairwise([0, *turns.tolist(), len(middles)])]

    def density(v: Floats) -> Floats:
        ordered = ((at[run], heights[run], np.argsort(at[run])) for run in runs)
        return sum((np.interp(v, x[order], y[order], left=0, right=0) for x, y, order in ordered), np.zeros(v.shape))

    def quantile(p: Floats) -> Floats:
        if len(turns):
            fine = np.interp(np.linspace(0, len(u) - 1, 40 * len(u)), np.arange(len(u)), u)
            weights, outcomes = np.interp(fine, u, densities) * np.gradient(fine), values_of(function, fine)
            return np.quantile(outcomes, p, weights=weights, method="inverted_cdf")
        shares = np.ravel(p if signs.sum() > 0 else 1 - p)
        places = np.clip(np.searchsorted(np.cumsum(masses[matters]), shares), 2, len(u) - 3)
        points = _crossings(lambda x: pivot.below(x) >= shares[:, None], u[places - 2], u[places + 2])
        return values_of(function, points).reshape(np.shape(p))

    return Shape(density, quantile, "exact")


def _of_count(pivot: Pivot, function: Expr, rule: str) -> Prediction:
    """Samples in which it is undefined are left out, as a run leaves them out."""
    values, masses = values_of(function, np.array(pivot.shifts)), np.array(pivot.masses)
    values, masses = values[np.isfinite(values)], masses[np.isfinite(values)]
    if masses.sum() < 1e-6:
        raise NoRule
    masses = masses / masses.sum()
    mean = float(masses @ values)
    middles = np.quantile(values, [0.45, 0.55], weights=masses, method="inverted_cdf")
    median = exactly(float(middles[0]), rule) if middles[0] == middles[1] else Theory()
    return Prediction(
        exactly(mean, rule), median, exactly(float(masses @ (values - mean) ** 2), rule), is_discrete=True
    )


@lru_cache(maxsize=256)
def prediction(pivot: Pivot, function: Expr) -> Prediction:
    """Of a function of PIVOT. Raises NoRule."""
    rule = f"It is a function g of one number, whose law is {pivot.title}."
    if pivot.name == "count":
        return _of_count(pivot, function, "It is a function of a count, whose chances are known.")
    u, widths = pivot.grid
    values = values_of(function, u)
    if np.isin(values, (0, 1)).all():
        return _of_share(*_chance(pivot, function), rule)
    masses = pivot.densities * widths / (pivot.densities @ widths)
    if masses[~np.isfinite(values)].sum() > 1e-12 or np.ptp(values[masses > 1e-9]) == 0:
        raise NoRule
    if _has_pole(function, u):
        raise NoRule
    is_counted = np.isfinite(values) & (masses > 1e-300)
    moments = _moments(np.where(is_counted, values, 0), masses * is_counted)
    formulas = [rf"{name}\,g({pivot.symbol})" for name in ("E", r"\text{Var}")] + ["", ""]
    found = [exactly(value, rule, formula) for value, formula in zip(moments, formulas, strict=False)]
    mean, variance, skewness, kurtosis = [*found, *[Theory()] * 4][:4]
    shape, median = _shape(pivot, function, values, masses), Theory()
    if shape:
        low, middle, high = shape.quantile(np.array([0.25, 0.5, 0.75])).tolist()
        median = exactly(round(middle, 8 - math.floor(math.log10(high - low))) if high > low else middle, rule)
    tolerance = 1e-10 * (abs(mean.value or 0) + math.sqrt(variance.value or 0))
    return Prediction(mean, median, variance, shape, tolerance, higher_moments=lambda: (skewness, kurtosis))
