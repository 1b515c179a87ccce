"""What a random design does to an estimate.

Given the design, a contrast c of the coefficients has the variance σ²·c′(X′X)⁻¹c. These are the designs for which the
mean of that factor, or its whole law, is known.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from simcore.engine.arrays import Floats
from simcore.theory import distributions
from simcore.theory.random_design import RandomDesign, random_design
from simcore.theory.rules.polynomials import ONE, Atom, NoRule, Polynomial, Shock, all_atoms, of_atom
from simcore.theory.rules.regression import Regression, other_atoms, plain_normals
from simcore.theory.standard_x import StandardExponential, StandardLognormal, StandardNormal, StandardUniform, StandardX

_STANDARD = {"normal": StandardNormal(), "uniform": StandardUniform(), "exponential": StandardExponential()}


class Spread(NamedTuple):
    """The law of the sum of squares that some columns leave of another."""

    values: Floats
    masses: Floats
    df: int = 0  # if it is a multiple of a χ²


class Line(NamedTuple):
    """One regressor, which is mean + sd·z for a standard z. Its sd is negative if z enters so."""

    design: RandomDesign
    mean: float
    sd: float

    def parts(self, contrast: Floats) -> tuple[float, float, int, float]:
        """Given x, the factor is base + size·z̄^power/Szz, where z has the mean `centre`. In that order."""
        level, slope = contrast.tolist()
        if not level:
            return 0.0, (slope / self.sd) ** 2, 0, 0.0
        return level**2 / self.design.n, level**2, 2, (self.mean - slope / level) / self.sd

    def factor(self, contrast: Floats) -> float:
        base, size, power, centre = self.parts(contrast)
        return base + size * self.design.expect(centre, power, 1)

    def squared_factor(self, contrast: Floats) -> float:
        base, size, power, centre = self.parts(contrast)
        return 2 * base * self.factor(contrast) - base**2 + size**2 * self.design.expect(centre, 2 * power, 2)

    def weight_sum(self, contrast: Floats, power: int) -> float:
        """E Σwᵢ^power, for the weights that make the estimate Σwᵢyᵢ."""
        design, n, (level, slope) = self.design, self.design.n, contrast.tolist()
        if not level:
            is_zero = design.law.symmetric and power % 2
            return 0.0 if is_zero else design.expect_weights(0, 0, power) * (slope / self.sd) ** power
        # A height has the weights 1/n − z̄wᵢ. Those of the slope sum to 0, and their squares to 1/Szz.
        centre = self.parts(contrast)[3]
        sums = [n, 0, design.expect(centre, 2, 1), *(design.expect_weights(centre, k, k) for k in range(3, power + 1))]
        return level**power * sum(math.comb(power, k) * (-1) ** k * s / n ** (power - k) for k, s in enumerate(sums))


def _single_atom(regression: Regression, columns: Sequence[Polynomial]) -> tuple[Atom, float, float] | None:
    """If the columns are the intercept and a + b·atom, for an atom that is drawn anew for each row: atom, a and b."""
    is_plain = regression.has_fixed_rows and not (regression.problem.weights or regression.problem.absorb)
    if not is_plain or len(columns) != 2 or columns[0].key != ONE.key or not columns[1].is_alike:
        return None
    match list(columns[1].random):
        case [((atom,), slope)] if atom.is_local and atom.levels == {regression.reading.row}:
            return atom, float(columns[1].constant), float(slope)
    return None


def line_of(regression: Regression, columns: Sequence[Polynomial]) -> Line | None:
    """If the columns are the intercept and one regressor of a law for which there are integrals."""
    atom, mean, sd = _single_atom(regression, columns) or (None, 0, 0)
    if not isinstance(atom, Shock) or atom.args or regression.used.sum() < 3:
        return None
    law: StandardX | None = _STANDARD.get(atom.law)
    if atom.law == "lognormal" and 0.001 <= atom.numbers[1] <= 3:
        law = StandardLognormal(float(atom.numbers[1]))
    return Line(random_design(law, int(regression.used.sum())), mean, sd) if law else None


def _counts_of_ones(regression: Regression, atom: Atom) -> tuple[Floats, Floats] | None:
    """Among the samples that have both values of a binary regressor: the numbers of ones, and their chances."""
    if atom.chance is None or not 0 < atom.chance < 1:
        return None
    n, chance = int(regression.used.sum()), float(atom.chance)
    reach = 8 * math.sqrt(n * chance * (1 - chance)) + 12
    ones = np.arange(max(1, math.floor(n * chance - reach)), min(n - 1, math.ceil(n * chance + reach)) + 1.0)
    logs = ones * math.log(chance / (1 - chance)) - scipy.special.betaln(ones + 1, n - ones + 1)
    masses = np.exp(logs - logs.max())
    return ones, masses / masses.sum()


def _free_normals(regression: Regression) -> list[dict[Atom, float]]:
    """For each column, its loads on the normal shocks of its own row that the design holds in no other way."""
    inside = all_atoms(*(of_atom(atom) for column in regression.design for atom in other_atoms(column)))
    row = regression.reading.row
    return [
        {atom: load for atom, load in plain_normals(column).items() if atom not in inside and atom.varies == row}
        for column in regression.columns
    ]


def _without(polynomial: Polynomial, atoms: set[Atom]) -> Polynomial:
    return polynomial.only(monomial for monomial in polynomial.terms if atoms.isdisjoint(monomial))


def _fixed_factor(regression: Regression, columns: Sequence[Polynomial], contrast: Floats) -> float:
    if regression.problem.absorb or any(column.fixed is None for column in columns):
        raise NoRule
    table = np.column_stack([np.broadcast_to(column.constant, regression.used.shape) for column in columns])
    return float(np.sum((contrast @ np.linalg.pinv(table[regression.used])) ** 2))


def _factor_of_others(regression: Regression, columns: Sequence[Polynomial], contrast: Floats) -> float:
    if not contrast.any():
        return 0.0
    if (line := line_of(regression, columns)) and line.design.n > 3:
        return line.factor(contrast)
    atom, mean, size = _single_atom(regression, columns) or (None, 0, 0)
    if atom and (counts := _counts_of_ones(regression, atom)):
        (ones, masses), n = counts, regression.used.sum()
        on_ones = (contrast[1] - contrast[0] * mean) / size
        return float(masses @ (on_ones**2 / ones + (contrast[0] - on_ones) ** 2 / (n - ones)))
    return _fixed_factor(regression, columns, contrast)


def mean_factor(regression: Regression, contrast: Floats) -> float:
    """E c′(X′X)⁻¹c. Regressors that are normal, given the others, are taken out by the mean of an inverse Wishart."""
    if not regression.has_fixed_rows or regression.problem.weights:
        raise NoRule
    loads, columns = _free_normals(regression), regression.columns
    is_normal = np.array(list(map(bool, loads)))
    others = [column for column, own in zip(columns, loads, strict=True) if not own]
    rest = _factor_of_others(regression, others, contrast[~is_normal])
    if not is_normal.any():
        return rest
    atoms, span = sorted({atom for own in loads for atom in own}, key=lambda atom: atom.key), regression.span_of(others)
    table = np.array([[own.get(atom, 0.0) for atom in atoms] for own in loads if own])
    means = [span.coordinates(_without(column, set(own))) for column, own in zip(columns, loads, strict=True) if own]
    is_regular = len(atoms) >= len(table) and np.linalg.cond(table) < 1e10
    if any(mean is None for mean in means) or not is_regular or not regression.df or regression.df < 2:
        raise NoRule
    wanted = contrast[~is_normal] != 0
    offsets = contrast[is_normal] - np.array(means).reshape(len(table), -1)[:, wanted] @ contrast[~is_normal][wanted]
    distance = float(np.sum(np.linalg.lstsq(table, offsets, rcond=None)[0] ** 2))
    return rest + (distance + len(table) * rest) / (regression.df - 1)


def spread_left(regression: Regression, signal: Polynomial, others: Sequence[int]) -> Spread:
    """Of what the columns at the places `others` leave of this combination of the remaining ones."""
    columns = [regression.columns[place] for place in others]
    atom, _, size = _single_atom(regression, [*columns, signal]) or (None, 0, 0)
    if atom and (counts := _counts_of_ones(regression, atom)):
        return Spread(size**2 * counts[0] * (1 - counts[0] / regression.used.sum()), counts[1])
    loads = _free_normals(regression)
    atoms = sorted({atom for own in loads for atom in own}, key=lambda atom: atom.key)
    if not atoms or regression.problem.weights or not regression.df:
        raise NoRule
    table = np.array([[loads[place].get(atom, 0.0) for place in others] for atom in atoms]).reshape(len(atoms), -1)
    target = np.array([plain_normals(signal).get(atom, 0.0) for atom in atoms])
    left = target - table @ np.linalg.lstsq(table, target, rcond=None)[0]
    shock = Polynomial({(atom,): np.asarray(load) for atom, load in zip(atoms, left, strict=True) if abs(load) > 0})
    explained = _without(signal, set(atoms)) + Polynomial(
        {(atom,): np.asarray(load) for atom, load in zip(atoms, target - left, strict=True) if abs(load) > 1e-14}
    )
    if (
        not shock
        or left @ left < 1e-20 * (target @ target)
        or regression.span_of(columns).coordinates(explained) is None
    ):
        raise NoRule
    df = regression.df + len(regression.columns) - len(others)
    scales, masses = distributions.scale_mixture(df, coarse=df > 10)
    return Spread(float(left @ left) * df * scales**2, masses, df)
