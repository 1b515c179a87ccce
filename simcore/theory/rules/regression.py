"""What the text says of a least-squares fit, given its design: the mean of y, and the noise about that mean."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.estimators.problem import Problem
from simcore.lazy import lazy
from simcore.model.expressions import Call, Expr, call, substituted, walk
from simcore.theory.rules import probing, shocks
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.moments import Moments
from simcore.theory.rules.polynomials import (
    ONE,
    Atom,
    Linear,
    NoRule,
    Polynomial,
    Shock,
    Streams,
    all_atoms,
    digest,
    is_normal_shock,
    number,
    of_atom,
    total,
)
from simcore.theory.rules.reading import design_of, is_fixed
from simcore.theory.rules.spans import Span

_NEVER = 1e-9  # a chance that no run could tell from 0


def as_powers(expr: Expr) -> Expr:
    """With the orthogonal polynomials of a random variable as its powers, which give the same predictions."""

    def power(part: Expr) -> Expr | None:
        is_random = isinstance(part, Call) and part.name == "polynomial" and not is_fixed(part.args[0])
        return call("^", part.args[2], part.args[1]) if is_random and isinstance(part, Call) else None

    return substituted(expr, power)


def plain_normals(polynomial: Polynomial) -> dict[Atom, float]:
    """The normal shocks that stand in it by themselves, each with the same factor in every row."""
    return {monomial[0]: float(value) for monomial, value in polynomial if is_normal_shock(monomial) and not value.ndim}


def other_atoms(polynomial: Polynomial) -> set[Atom]:
    """Those of all its other terms."""
    plain = plain_normals(polynomial)
    return {
        atom for monomial in polynomial.terms if len(monomial) > 1 or not plain.keys() & monomial for atom in monomial
    }


def split_by(response: Polynomial, design: Sequence[Polynomial]) -> Polynomial:
    """The response, with the part of its normal shocks that the design does not see as a shock of its own.

    The design sees some combinations of the shocks. What is at right angles to all of those is independent of it.
    """
    seen = [*design, *(arg for atom in all_atoms(*design) for arg in atom.args)]
    unseen = other_atoms(response) - all_atoms(*design)
    whole = all_atoms(*map(of_atom, unseen)).union(*map(other_atoms, (response, *seen)))
    loads = {atom: load for atom, load in plain_normals(response).items() if atom not in whole}
    combinations = list(map(plain_normals, seen))
    parts = [response.only(monomial for monomial in response.terms if not (monomial and monomial[0] in loads))]
    for level in dict.fromkeys(atom.varies for atom in loads):
        atoms = {atom for own in (loads, *combinations) for atom in own if atom.varies == level and atom not in whole}
        ordered = sorted(atoms, key=lambda atom: atom.key)
        target = np.array([loads.get(atom, 0.0) for atom in ordered])
        table = np.array([[own.get(atom, 0.0) for own in combinations] for atom in ordered]).reshape(len(ordered), -1)
        table = table[:, table.any(axis=0)] / np.linalg.norm(table[:, table.any(axis=0)], axis=0)
        inside = table @ np.linalg.lstsq(table, target, rcond=1e-12)[0]
        inside = np.where(np.abs(inside - target) <= 1e-13 * np.abs(target).max(), target, inside)
        parts += [of_atom(atom).times(load) for atom, load in zip(ordered, inside, strict=True)]
        stream = digest(level, *(atom.key for atom in ordered), target - inside)
        parts.append(shocks.standard_shock("normal", stream, level).times(float(np.linalg.norm(target - inside))))
    return total(parts)


def _is_made_of(noise: Polynomial, given: Streams, laws: Sequence[str]) -> bool:
    """Whether it is a sum of shocks of these laws, with factors that follow from what is `given`."""
    for monomial in noise.terms:
        match [atom for atom in monomial if not atom.streams <= given]:
            case []:
                continue
            case [Shock(law=law, args=())] if law in laws:
                continue
            case [Linear() as atom] if all(_is_made_of(arg, given, laws) for arg in atom.args):
                continue
        return False
    return True


def is_normal(noise: Polynomial, given: Streams) -> bool:
    return _is_made_of(noise, given, ["normal"])


def is_symmetric(noise: Polynomial, given: Streams) -> bool:
    return _is_made_of(noise, given, shocks.SYMMETRIC)


class Regression:
    """Raises NoRule unless its rows are the same in all samples, or are chosen by its design."""

    def __init__(self, problem: Problem, expansion: Expansion) -> None:
        self.problem, self.expansion, self.reading = problem, expansion, expansion.reading
        if not self.reading.has_steady_rows(problem):
            raise NoRule
        self.regressors = [expansion(as_powers(column)) for column in problem.regressors]
        self.columns = [ONE] * problem.intercept + self.regressors
        self.design = [expansion(as_powers(expr)) for expr in design_of(problem)]
        self.given: Streams = frozenset().union(*(polynomial.streams for polynomial in self.design))
        self.moments = Moments(expansion, self.given)

    @lazy
    def used(self) -> NDArray[np.bool_]:
        """The rows that it can use in some sample."""
        problem, expansion = self.problem, self.expansion
        used = np.ones(self.reading.n, bool)
        for expr in problem.inputs:
            used &= np.isfinite(self.reading.example(expr))
        for values in (expansion(expr).fixed for expr in (problem.where, problem.weights) if expr):
            used &= True if values is None else values != 0
        if not used.any():
            raise NoRule
        return used

    def span_of(self, columns: Sequence[Polynomial]) -> Span:
        return Span(columns, self.used, self.problem.absorb, self.expansion)

    @lazy
    def span(self) -> Span:
        return self.span_of(self.columns)

    @lazy
    def response(self) -> Polynomial:
        """Without any terms that the absorbed effects take out."""
        response = self.expansion(self.problem.response)
        return split_by(response.only(self.span.without_effects(response).terms), self.design)

    @lazy
    def mean(self) -> Polynomial:
        return self.moments.mean(self.response)

    @lazy
    def noise(self) -> Polynomial:
        return self.response - self.mean

    @lazy
    def coefficients(self) -> Floats | None:
        """With which its columns give the mean of y, if any do. NaN for one that is not known."""
        with suppress(NoRule):
            return self.span.coordinates(self.mean)
        return None

    @lazy
    def has_orthogonal_polynomials(self) -> bool:
        return any(as_powers(column) != column for column in self.problem.regressors)

    @lazy
    def variance(self) -> Polynomial:
        """Of the noise in each row, times any weight."""
        variance = self.moments.variance(self.response)
        if not self.problem.weights:
            return variance
        weighted = probing.simplified(variance * self.expansion(self.problem.weights))
        return weighted if isinstance(weighted, Polynomial) else number(weighted)

    @lazy
    def is_independent(self) -> bool:
        return self.moments.is_independent_between_rows(self.response)

    @property
    def _is_pinned(self) -> NDArray[np.bool_]:
        """In a row that the fit must pass through, as the limit of a row whose noise shrinks and whose weight grows."""
        weights = self.expansion(self.problem.weights).fixed if self.problem.weights else None
        is_heavy = np.array(False) if weights is None else weights > 1e40 * np.median(weights)
        return is_heavy & (is_heavy.sum() == 1)

    @lazy
    def common_variance(self) -> float | None:
        """σ², if the noise is independent and has that variance in every row."""
        with suppress(NoRule):
            if self.is_independent and (variance := self.variance.fixed) is not None:
                values = np.broadcast_to(variance, self.used.shape)[self.used & ~self._is_pinned]
                size = np.abs(np.nan_to_num(self.mean.constant)).max()
                if (
                    values.size
                    and np.ptp(values) <= 1e-12 * values[0]
                    and values[0] > (1e-13 * size) ** 2 * len(values)
                ):
                    return float(values[0])
        return None

    @lazy
    def is_classical(self) -> bool:
        """Whether all five assumptions hold."""
        return self.coefficients is not None and bool(self.common_variance) and is_normal(self.response, self.given)

    @property
    def has_fixed_rows(self) -> bool:
        """Whether it uses the same ones in every sample."""
        problem = self.problem
        is_weighed = not problem.weights or is_fixed(problem.weights) or self.reading.gaps.is_positive(problem.weights)
        is_chosen = problem.where is not None and self.expansion(problem.where).fixed is None
        return is_weighed and not is_chosen and is_fixed(*problem.absorb)

    def _may_be_constant(self, column: Expr) -> bool:
        """In some sample, or at least within the rows that matter."""
        if is_fixed(column) or not self.reading.tails.is_discrete(column):
            return False
        if any(isinstance(part, Call) and part.name == "outside" for part in walk(column)):
            return False  # it is 0 but for a level that a pilot never met
        choice = self.expansion(column).as_chosen()
        if choice and not choice[0].is_replaced and len(choice[1]) == self.used.sum():
            return False
        typical = self.reading.process.typical(column, self.reading.seed)
        share = np.unique(typical, return_counts=True)[1].max() / typical.size
        levels = {level for atom in self.expansion(column).atoms for level in atom.levels}
        units = self.used.sum() if levels == {self.reading.row} else min(self.expansion.by_group(self.used).shape)
        return bool(share**units > _NEVER)

    @lazy
    def df(self) -> int | None:
        """Of the residuals, if they are the same in every sample."""
        if not self.has_fixed_rows or any(map(self._may_be_constant, self.problem.regressors)):
            return None
        df = float(np.ravel(self.reading.fitted(self.problem).df)[0])
        return int(df) if df > 0 else None


class Regressions:
    """Those of one model, each of which is read once."""

    def __init__(self, expansion: Expansion) -> None:
        self.expansion, self.reading = expansion, expansion.reading
        self._read: dict[Problem, Regression] = {}

    def of(self, problem: Problem) -> Regression:
        """Raises NoRule."""
        if problem not in self._read:
            self._read[problem] = Regression(problem, self.expansion)
        return self._read[problem]
