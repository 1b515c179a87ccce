"""The exact moments of a number that is a sum over rows, as a mean is, or an estimate from a fixed design.

Its weights are carried back through the model, until it is a sum of independent terms. Their cumulants add up.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from simcore.engine.arrays import Floats
from simcore.lazy import lazy
from simcore.model.expressions import Varies
from simcore.numbers import readable
from simcore.theory import distributions
from simcore.theory.predictions import ROUNDING, Prediction, Tails, Theory, exactly
from simcore.theory.rules import across_rows
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.moments import Moments, independent_parts, known
from simcore.theory.rules.polynomials import (
    Chosen,
    Linear,
    NoRule,
    Polynomial,
    Shock,
    all_atoms,
    is_normal_shock,
    total,
)
from simcore.theory.rules.shocks import SYMMETRIC

_MOST_SKEWNESS, _MOST_KURTOSIS = 0.4, 0.8  # of a sum whose law is called near the normal one
_SUM = "It is a sum of independent terms, whose means and variances add up."
_SHUFFLE = "It is a sum over rows that are drawn without replacement."


def _is_cauchy(shock: Shock) -> bool:
    return shock.law == "cauchy" or (shock.law == "t" and bool((shock.numbers[0] == 1).all()))


class Total:
    """The sum of a polynomial over all rows. Its methods raise NoRule."""

    def __init__(self, polynomial: Polynomial, expansion: Expansion) -> None:
        self._expansion, self._moments = expansion, Moments(expansion)
        self._n = expansion.reading.n
        self._size = 0.0  # of the fixed terms that were added up before
        self.polynomial = self._carried_back(polynomial)

    @classmethod
    def of_number(cls, polynomial: Polynomial, expansion: Expansion) -> "Total":
        """For a polynomial that is one number in each sample."""
        return cls(polynomial.times(1 / expansion.reading.n), expansion)

    def _carried_back(self, polynomial: Polynomial) -> Polynomial:
        by_group = self._expansion.by_group
        while linear := [m[0] for m in polynomial.terms if len(m) == 1 and isinstance(m[0], Linear)]:
            atom = max(linear, key=lambda atom: atom.order)
            self._size += atom.size * abs(self._summed(polynomial.terms[atom,]))
            factors = [(back, by_group(factor) if factor.ndim else factor) for back, factor in atom.factors]
            weights = across_rows.carried_back(atom.operation, factors, by_group(polynomial.terms[atom,]))
            others = polynomial.only(monomial for monomial in polynomial.terms if monomial != (atom,))
            polynomial = total([others, *(arg.times(w.ravel()) for arg, w in zip(atom.args, weights, strict=False))])
        return polynomial

    def _summed(self, values: Floats) -> float:
        return float(values.sum() if values.ndim else self._n * values)

    @lazy
    def _means(self) -> Floats:
        return known(self._moments.mean(self.polynomial))

    @property
    def tolerance(self) -> float:
        return ROUNDING * (self._size + self._summed(np.abs(self.polynomial.constant)))

    @property
    def mean(self) -> float:
        mean = self._summed(self._means)
        return 0.0 if abs(mean) <= self.tolerance + ROUNDING * self._summed(np.abs(self._means)) else mean

    def _by_unit(self, part: Polynomial) -> tuple[Polynomial, int]:
        """With the weights of all rows that share its draws added up, and how many such rows there are."""
        levels = {level for atom in part.atoms for level in atom.levels}
        if len(levels) != 1:
            raise NoRule
        level, row = levels.pop(), self._expansion.reading.row
        if not all(atom.varies in level and (atom.is_local or isinstance(atom, Chosen)) for atom in part.atoms):
            raise NoRule
        if level == row:
            return part, 1
        shared = tuple(axis for axis, kind in enumerate((Varies.GROUP, Varies.TIME)) if kind not in level)
        tables = {monomial: self._expansion.by_group(value) for monomial, value in part}
        shape = next(iter(tables.values())).shape
        sums = {m: np.broadcast_to(table.sum(axis=shared, keepdims=True), shape).ravel() for m, table in tables.items()}
        return Polynomial(sums), math.prod(shape[axis] for axis in shared)

    @lazy
    def parts(self) -> list[tuple[Polynomial, int]]:
        """Which are independent, each with the number of rows that hold the same value of it."""
        return list(map(self._by_unit, independent_parts(self.polynomial)))

    @lazy
    def _shuffles(self) -> set[str]:
        return {a.stream for a in all_atoms(self.polynomial) if isinstance(a, Chosen) and not a.is_replaced}

    def _shuffled_variance(self, part: Polynomial, stream: str) -> float:
        """That of its mean given the shuffle, as Hoeffding (1951) has it, plus its mean variance given the shuffle."""
        given = Moments(self._expansion, frozenset([stream]))
        mean, inside = given.mean(part).random, self._summed(known(self._moments.mean(given.variance(part))))
        atoms = [monomial[0] for monomial in mean.terms if len(monomial) == 1 and isinstance(monomial[0], Chosen)]
        if len(atoms) < len(mean.terms):
            raise NoRule
        if not atoms:
            return inside
        weights = np.array([np.broadcast_to(mean.terms[atom,], self._n) for atom in atoms])
        count, sums = len(atoms[0].values), weights.sum(axis=1)
        spreads = np.atleast_2d(np.cov([atom.values for atom in atoms]))
        between = float(((weights @ weights.T - np.outer(sums, sums) / count) * spreads).sum())
        return inside + (between if between > 1e-12 * float(np.trace(weights @ weights.T * spreads)) else 0.0)

    @lazy
    def variance(self) -> float:
        variance = 0.0
        for part, repeats in self.parts:
            match list(self._shuffles & part.streams):
                case []:
                    variance += self._summed(known(self._moments.central(part, 2))) / repeats
                case [stream]:
                    variance += self._shuffled_variance(part, stream)
                case _:
                    raise NoRule
        return variance

    def standard_cumulant(self, order: int) -> float:
        """Its skewness, or its excess kurtosis."""
        if self._shuffles:
            raise NoRule
        cumulant = sum(self._summed(self._moments.cumulant(part, order)) / repeats for part, repeats in self.parts)
        standard = cumulant / self.variance ** (order / 2)
        return standard if abs(standard) > 1e-13 else 0.0

    @property
    def is_normal(self) -> bool:
        return all(map(is_normal_shock, self.polynomial.random.terms))

    def cauchy_scale(self) -> float | None:
        """A weighted sum of Cauchy values is Cauchy."""
        atoms = [atom for monomial in self.polynomial.terms for atom in monomial]
        is_cauchy = all(isinstance(a, Shock) and _is_cauchy(a) for a in atoms)
        if not is_cauchy or len(atoms) != len(self.polynomial.random.terms):
            return None
        return sum(self._summed(np.abs(value)) / repeats for part, repeats in self.parts for _, value in part)

    def centre(self) -> float:
        """Of a sum whose shocks are symmetric, and may have no mean."""
        centre = self._summed(self.polynomial.constant)
        return centre if abs(centre) > self.tolerance else 0.0

    @property
    def is_of_plain_draws(self) -> bool:
        """Then it has just the moments that they have."""
        atoms = [atom for monomial in self.polynomial.terms for atom in monomial if isinstance(atom, Shock | Chosen)]
        return len(atoms) == sum(map(len, self.polynomial.terms)) == len(self.polynomial.random.terms) and not any(
            atom.args for atom in atoms
        )

    @property
    def is_symmetric(self) -> bool:
        shocks = [m[0] for m in self.polynomial.terms if len(m) == 1 and isinstance(m[0], Shock) and not m[0].args]
        return len(shocks) == len(self.polynomial.random.terms) and all(shock.law in SYMMETRIC for shock in shocks)


def _attempt(compute: Callable[[], float], rule: str = "", formula: str = "") -> Theory:
    with suppress(NoRule):
        return exactly(compute(), rule, formula)
    return Theory()


def lacking(polynomial: Polynomial, order: int) -> Theory:
    """Why that moment does not exist, if a shock that lacks it stands in the polynomial by itself."""
    for shock in (monomial[0] for monomial in polynomial.terms if len(monomial) == 1):
        if isinstance(shock, Shock) and shock.law in ("t", "cauchy") and shock.is_alike and not shock.args:
            index = float(shock.numbers[0]) if shock.law == "t" else 1.0
            cause = f"with {'Cauchy' if shock.law == 'cauchy' else f'Student t({readable(index)})'} noise"
            if index <= order:
                return Theory(why=Tails(index, cause).lacks(order))
    return Theory()


def prediction(summed: Total) -> Prediction:
    if not summed.polynomial.random or not all(np.isfinite(value).all() for _, value in summed.polynomial):
        raise NoRule
    median = Theory(summed.centre(), "exact", rule="Its law is symmetric.") if summed.is_symmetric else Theory()
    no_mean, no_variance = lacking(summed.polynomial, 1), lacking(summed.polynomial, 2)
    if (scale := summed.cauchy_scale()) and median.value is not None:
        return Prediction(no_mean, median, no_variance, shape=distributions.student(1).placed(median.value, scale))
    rule = _SHUFFLE if any(isinstance(a, Chosen) and not a.is_replaced for a in summed.polynomial.atoms) else _SUM
    mean = _attempt(lambda: summed.mean, rule, r"\sum w_i\,E(y_i)")
    if mean.value is None:
        return Prediction(no_mean, median, no_variance)
    tolerance = summed.tolerance + 30 * ROUNDING * abs(mean.value)
    variance = _attempt(lambda: summed.variance, rule, r"\sum\sum w_i w_j\,\text{Cov}(y_i, y_j)")
    if variance.value is None:
        return Prediction(mean, median, no_variance, tolerance=tolerance)
    if variance.value <= summed.tolerance**2 + 1e-200:  # rounding would decide what a run shows
        raise NoRule
    skewness, kurtosis = (_attempt(partial(summed.standard_cumulant, order)) for order in (3, 4))
    normal = distributions.normal("exact" if summed.is_normal else "asymptotic").placed(mean.value, variance.value**0.5)
    is_near = kurtosis.value is not None and abs(kurtosis.value) <= _MOST_KURTOSIS
    is_near = is_near and abs(skewness.value or 0) <= _MOST_SKEWNESS
    is_lumpy = all(atom.is_binary or isinstance(atom, Chosen) for atom in summed.polynomial.atoms)
    return Prediction(
        mean=mean,
        median=median,
        variance=variance,
        shape=normal if is_near and not is_lumpy else None,
        limit_shape=normal,
        tolerance=tolerance,
        higher_moments=lambda: (skewness, kurtosis),
    )
