"""The estimating equations behind a sample's numbers, solved in a population.

A mean, a quantile and a fit each make the mean of some scores 0. The solution is their limit, and each unit's score
gives its influence on them, also through the earlier numbers that they use.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.estimators.kernels.glm import Family
from simcore.estimators.kernels.huber import BOUND_IN_MEDIANS
from simcore.model.expressions import Expr, Name, Number, names_in
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.population import Population

_STEP = 0.04  # for derivatives, in the sds of one unit's influence
_WIDE_STEP = 0.15  # for second derivatives
_MOST_ROUNDS = 40
_ONE = Number(1)
_LEAST_SHARE = 0.002  # of the population, for an equation to have enough points


@dataclass(frozen=True, kw_only=True)
class Equation:
    response: Expr
    regressors: tuple[Expr, ...] = (_ONE,)
    instruments: tuple[Expr, ...] = ()  # one for each regressor, if they are not the regressors
    weights: Expr = _ONE
    family: Family | None = None
    share: float | None = None  # below it, for a quantile
    is_huber: bool = False
    names: tuple[Name, ...] = field(default=(), compare=False)  # of its solutions

    @property
    def exprs(self) -> list[Expr]:
        return [self.response, self.weights, *self.regressors, *self.instruments]


class Rows(NamedTuple):
    """In the shape (trials or 1, points, times), with one axis more for the columns. An unused row is all 0."""

    y: Floats
    weights: Floats
    x: Floats
    z: Floats


class Solution(NamedTuple):
    values: Floats
    direct: Floats  # each unit's influence, in the shape (points, values), if the earlier numbers were known
    influence: Floats
    bread: Floats  # the inverse of minus the derivative of the mean score
    scores: Floats  # of each row
    leverage: Floats  # of each unit, in a sample of one
    rows: Rows
    bias: Floats  # times the number of units
    dispersion: float  # by which classical errors scale the bread


def _weighted_quantile(values: Floats, masses: Floats, shares: Sequence[float]) -> Floats:
    order = np.argsort(values, axis=None)
    ordered, masses = values.ravel()[order], masses.ravel()[order]
    below = (np.cumsum(masses) - masses / 2) / masses.sum()
    return np.interp(shares, below[masses > 0], ordered[masses > 0])


class System:
    """The equations so far, in one population. Its methods raise NoRule."""

    def __init__(self, population: Population, units: int, with_bias: bool) -> None:
        """A sample has so many `units`."""
        self.population, self._units, self._with_bias = population, units, with_bias
        self._of_ranks = 0.0  # the bias of the last quantile, times the units
        self.solved: dict[Equation, Solution] = {}
        self._places: dict[str, tuple[Solution, int]] = {}
        self._bound = 0.0  # of Huber's scores

    def values(self, names: Sequence[str]) -> Floats:
        return np.array([solution.values[place] for solution, place in map(self._places.__getitem__, names)])

    def biases(self, names: Sequence[str]) -> Floats:
        return np.array([solution.bias[place] for solution, place in map(self._places.__getitem__, names)])

    def influences(self, names: Sequence[str]) -> Floats:
        """In the shape (points, names)."""
        columns = [solution.influence[:, place] for solution, place in map(self._places.__getitem__, names)]
        return np.array(columns).reshape(len(names), self.population.count).T

    def used_by(self, *exprs: Expr) -> list[str]:
        return [name for name in names_in(*exprs) if name in self._places]

    def covariance(self, influence: Floats) -> Floats:
        return influence.T * self.population.masses @ influence

    def _rows(self, equation: Equation, numbers: Columns) -> Rows:
        y, weights, *columns = np.broadcast_arrays(*self.population.at(numbers, equation.exprs))
        is_used = np.isfinite(y + weights + sum(columns)) & (weights != 0)
        table = np.stack([np.where(is_used, column, 0) for column in columns], axis=-1)
        x, z = np.split(table, [len(equation.regressors)], axis=-1)
        return Rows(np.where(is_used, y, 0), np.where(is_used, weights, 0), x, z if equation.instruments else x)

    def _residuals(self, equation: Equation, rows: Rows, values: Floats) -> tuple[Floats, Floats]:
        """What multiplies the instruments in the scores, and minus its derivative. Each row of `values` is a trial."""
        index = (rows.x @ values[:, None, :, None])[..., 0]
        if equation.share is not None:
            return rows.weights * (equation.share - (rows.y <= index)), rows.weights
        if equation.family:
            root, residuals = (equation.family.newton or equation.family.working)(index, rows.y)
            return rows.weights * root * residuals, rows.weights * root * root
        if equation.is_huber:
            errors = rows.y - index
            return rows.weights * np.clip(errors, -self._bound, self._bound), rows.weights * (
                np.abs(errors) < self._bound
            )
        return rows.weights * (rows.y - index), rows.weights

    def _scores(self, equation: Equation, rows: Rows, values: Floats) -> Floats:
        """In the shape (trials, points, values)."""
        return (rows.z * self._residuals(equation, rows, values)[0][..., None]).sum(axis=2)

    def _inverse(self, rows: Rows, slopes: Floats) -> Floats:
        weights = (self.population.masses[:, None] * slopes[0]).reshape(-1, 1)
        x, z = (table[0].reshape(len(weights), -1) for table in (rows.x, rows.z))
        matrix = (z * weights).T @ x
        sizes = np.outer(*(np.sqrt(np.abs(weights[:, 0]) @ table**2) for table in (z, x)))
        if not (np.isfinite(matrix).all() and sizes.all() and np.linalg.cond(matrix / sizes) < 1e9):
            raise NoRule
        return np.linalg.inv(matrix / sizes) / sizes.T

    def _quantile(self, equation: Equation, rows: Rows) -> tuple[Floats, Floats]:
        share, masses = equation.share or 0.0, self.population.masses[:, None] * rows.weights[0]
        room, rows_in_a_sample = min(share, 1 - share), self._units * masses.sum()
        step = min(max(room / 8, math.sqrt(share * (1 - share) / rows_in_a_sample)), 0.8 * room)
        low, value, high = _weighted_quantile(rows.y[0], masses, [share - step, share, share + step])
        is_near = (rows.y[0] >= low) & (rows.y[0] <= high)
        ties = (
            np.bincount(np.unique(rows.y[0][is_near], return_inverse=True)[1], masses[is_near], 1).max() / masses.sum()
        )
        if not (step > 0.001 and high > low and ties < room / 8):  # it has no density there
            raise NoRule
        slope = (high - low) / (2 * step)
        bending = (low + high - 2 * value) / (2 * step**2) * share * (1 - share)
        self._of_ranks = (bending + (1 - 2 * share) * slope) / masses.sum()
        return np.array([value]), np.array([[slope / masses.sum()]])

    def _fitted(self, equation: Equation, rows: Rows) -> tuple[Floats, Floats]:
        masses, values = self.population.masses, np.zeros((1, len(equation.regressors)))
        if equation.family:
            if not equation.family.is_legal(rows.y).all():
                raise NoRule
            values[0] = self._inverse(rows, rows.weights) @ (
                masses @ (rows.x * (rows.weights * equation.family.start(rows.y))[..., None]).sum(axis=2)[0]
            )
        self._bound, is_linear = np.inf, not (equation.family or equation.is_huber)
        for done in range(_MOST_ROUNDS):
            raise_if_cancelled()
            residuals, slopes = self._residuals(equation, rows, values)
            bread = self._inverse(rows, slopes)
            step = bread @ (masses @ (rows.z * residuals[..., None]).sum(axis=2)[0])
            values = values + step
            moved = np.sqrt(masses @ ((rows.x[0] @ step) ** 2).mean(axis=1))
            if equation.is_huber:
                errors = np.abs(rows.y[0] - rows.x[0] @ values[0])
                median = _weighted_quantile(errors, masses[:, None] * rows.weights[0], [0.5])[0]
                self._bound, moved = BOUND_IN_MEDIANS * median, moved / median
            if done and (is_linear or moved < 1e-6):
                return values[0], bread
        raise NoRule

    def _trials(self, equation: Equation, earlier: Sequence[str], values: Floats) -> Floats:
        """The scores at each row of `values`, which has the earlier numbers and then its own."""
        numbers = {name: values[:, place, None] for place, name in enumerate(earlier)}
        return self._scores(equation, self._rows(equation, numbers), values[:, len(earlier) :])

    def _bias(self, equation: Equation, earlier: Sequence[str], found: Solution, through: Floats) -> Floats:
        """To second order, as in Rilstone, Srivastava and Ullah (1996)."""
        masses, influence = self.population.masses, np.hstack([self.influences(earlier), found.influence])
        directions, standard = whitened(influence, masses)
        centre = np.concatenate([self.values(earlier), found.values])
        trials = self._trials(equation, earlier, centre + _WIDE_STEP * np.vstack([0 * centre, directions, -directions]))
        middle, (above, below) = trials[0], np.split(trials[1:], 2)
        linked = np.einsum("p,rpk,pr->k", masses, above - below, standard) / (2 * _WIDE_STEP)
        bent = masses @ (above + below - 2 * middle).sum(axis=0) / (2 * _WIDE_STEP**2)
        if equation.share is not None:
            return self._of_ranks + found.bread @ through @ self.biases(earlier)
        return found.bread @ (linked + bent + through @ self.biases(earlier))

    def _dispersion(self, equation: Equation, rows: Rows, residuals: Floats, slopes: Floats) -> float:
        masses, is_used = self.population.masses, rows.weights[0] != 0
        if equation.family:
            return 1.0
        squares = masses @ np.where(is_used, residuals[0] ** 2 / rows.weights[0], 0).sum(axis=1)
        return float(squares / (masses @ (slopes[0] != 0).sum(axis=1)))

    def _unsteadiness_of_bound(self, rows: Rows, values: Floats) -> float:
        """Huber's bound follows the median residual, which leaps in a sample that has more outliers than usual."""
        errors, masses = np.abs(rows.y[0] - rows.x[0] @ values), self.population.masses[:, None] * rows.weights[0]
        usual, unlucky = _weighted_quantile(errors, masses, [0.5, min(0.5 + 1.5 / math.sqrt(self._units), 0.98)])
        return max(float(unlucky / usual) / 2, 1) ** 2

    def solve(self, equation: Equation) -> None:
        population, earlier = self.population, self.used_by(*equation.exprs)
        centre = self.values(earlier)
        rows = self._rows(equation, {name: value.reshape(1, 1) for name, value in zip(earlier, centre, strict=True)})
        if population.masses @ (rows.weights[0] != 0).any(axis=1) < _LEAST_SHARE or (rows.weights < 0).any():
            raise NoRule
        values, bread = (self._fitted if equation.share is None else self._quantile)(equation, rows)
        residuals, slopes = self._residuals(equation, rows, values[None])
        scores = (rows.z * residuals[..., None])[0]
        direct = population.within_strata(scores.sum(axis=1) @ bread.T)
        through = np.zeros((len(values), len(earlier)))
        if earlier:
            steps = _STEP * np.sqrt(np.diag(self.covariance(self.influences(earlier)))) + 1e-9 * (np.abs(centre) + 1e-9)
            moved = centre + np.vstack([np.diag(steps), -np.diag(steps)])
            trials = self._trials(equation, earlier, np.hstack([moved, np.tile(values, (len(moved), 1))]))
            above, below = np.split(population.masses @ trials, 2)
            through = (above - below).T / (2 * steps)
        leverage = (slopes[0] * np.abs((rows.x[0] @ bread * rows.x[0]).sum(axis=-1))).sum(axis=1)
        if equation.is_huber:
            leverage = leverage * self._unsteadiness_of_bound(rows, values)
        if equation.share is not None:
            used = rows.weights[0].sum(axis=1)
            leverage = used / (population.masses @ used) / min(equation.share, 1 - equation.share)
        found = Solution(
            values=values,
            direct=direct,
            influence=direct + self.influences(earlier) @ (bread @ through).T,
            bread=bread,
            scores=scores,
            leverage=leverage,
            rows=rows,
            bias=0 * values,
            dispersion=self._dispersion(equation, rows, residuals, slopes),
        )
        if not np.isfinite(found.influence).all():
            raise NoRule
        found = found._replace(bias=self._bias(equation, earlier, found, through)) if self._with_bias else found
        self.solved[equation] = found
        self._places |= {name.name: (found, place) for place, name in enumerate(equation.names)}


def whitened(influence: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Directions, one a row, and each unit's uncorrelated standard values along them, whose product it is."""
    sds = np.sqrt(masses @ influence**2)
    scaled = influence / np.where(sds > 0, sds, 1)
    variances, vectors = np.linalg.eigh(scaled.T * masses @ scaled)
    kept = variances > 1e-10
    return (vectors[:, kept] * np.sqrt(variances[kept])).T * sds, scaled @ vectors[:, kept] / np.sqrt(variances[kept])
