"""One data set fitted to full precision, with all that a regression table needs.

Columns are centred and scaled, the solution is refined with 32-digit residuals, and the way back to
the original units is exact. So neither a column's offset nor a high degree costs digits.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy

from simcore.engine.arrays import EPSILON, Floats, dot
from simcore.errors import InputError, quoted
from simcore.estimators import doubled
from simcore.estimators.doubled import Doubled
from simcore.estimators.inference import t_critical, two_sided_p
from simcore.estimators.linear import Design
from simcore.lazy import lazy

MAX_TERMS = 40
_REFINEMENTS = 8


def term_title(name: str, power: int) -> str:
    return name if power == 1 else f"{name}^{power}"


@dataclass(frozen=True)
class _Term:
    """The column ((x − centre)/scale)^power. Scale is a power of two, so dividing by it is exact."""

    name: str
    power: int
    centre: float
    scale: float

    def column(self, x: Floats) -> Doubled:
        high, low = doubled.exact_sum(x, np.array(-self.centre))
        result = base = (high / self.scale, low / self.scale)
        for _ in range(1, self.power):
            result = doubled.times(result, base)
        return result

    @property
    def title(self) -> str:
        return term_title(self.name, self.power)


@dataclass(frozen=True)
class Coefficients:
    estimate: Floats
    se: Floats
    t: Floats
    p: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Anova:
    df: tuple[int, int, int]  # model, residual, total
    ss: tuple[float, float, float]
    f: float
    p: float
    r_squared: float


@dataclass(frozen=True)
class Wald:
    """The test that all slopes are zero, under robust errors."""

    kind: str
    df: tuple[int, int]
    f: float
    p: float


class Regression:
    """`degree` applies to every regressor. Raises InputError if the coefficients are not determined.

    Without `careful` it is a plain fit in double precision, for a large sample that is known to be well behaved.
    """

    def __init__(
        self, regressors: Mapping[str, Floats], y: Floats, degree: int = 1, intercept: bool = True, careful: bool = True
    ) -> None:
        self.regressors = regressors
        self.y = y
        self.n = len(y)
        self.intercept = intercept
        count = len(regressors) * degree + intercept
        if count > MAX_TERMS:
            raise InputError(f"This model has {count} coefficients, and the limit is {MAX_TERMS}.")
        if self.n < count:
            raise InputError(f"{count} coefficients need at least {count} complete rows, and there are {self.n}.")
        self._terms = [term for name, x in regressors.items() for term in self._terms_of(name, x, degree)]
        self.terms = (["intercept"] if intercept else []) + [term.title for term in self._terms]
        self.columns = self.basis_at(regressors)
        self.design = Design(self.columns, intercept, passes=1 + careful)
        if careful:
            self._refuse_collinear()
        self._solution, self.residuals = self._solve(careful)
        self.is_perfect = careful and float(dot(self.residuals, self.residuals)) <= self._rounding_residue()
        if self.is_perfect:
            self.residuals = np.zeros(self.n)
        transform = self._to_original_units()
        self.contrasts = [[float(entry) for entry in row] for row in transform]
        exact = [sum(entry * value for entry, value in zip(row, self._solution, strict=True)) for row in transform]
        self.estimates = np.array([float(value) for value in exact])

    def _terms_of(self, name: str, x: Floats, degree: int) -> list[_Term]:
        centre = float(x.mean()) if self.intercept else 0.0
        reach = float(np.abs(x - centre).max())
        if reach == 0 or (self.intercept and np.ptp(x) <= 4 * EPSILON * abs(centre)):
            raise InputError(f"{quoted(name)} does not vary, so it has no slope.")
        return [_Term(name, power, centre, 2.0 ** round(math.log2(reach))) for power in range(1, degree + 1)]

    def _rounding(self, values: Floats) -> Floats:
        """How far reading them from decimals may have moved these values. Whole numbers are exact."""
        return EPSILON * np.abs(values) * (values != np.round(values))

    def _refuse_collinear(self) -> None:
        first = int(self.intercept)
        lengths = np.sqrt([dot(column, column) for column in self.columns])
        rounding = {name: math.sqrt(dot(*[self._rounding(x)] * 2)) for name, x in self.regressors.items()}
        blur = np.array([rounding[term.name] / term.scale for term in self._terms])
        for index, term in enumerate(self._terms):
            combination = np.abs(np.array(self.design.combinations[first + index][first:], float))
            if self.design.squares[first + index] > (combination @ blur[: index + 1]) ** 2:
                continue
            matters = combination[:-1] * lengths[:index] > 1e-6 * lengths[index]
            others = [quoted(t.title) for t, used in zip(self._terms, matters, strict=False) if used]
            cause = f"is collinear with {' and '.join(others) or 'the intercept'}"
            cure = "Lower the degree." if term.power > 1 else "Leave one of them out."
            raise InputError(f"{quoted(term.title)} {cause}, so their effects cannot be told apart. {cure}")

    def _solve(self, careful: bool) -> tuple[list[Fraction], Floats]:
        design, terms = self.design, range(len(self.terms))
        level = float(self.y[0]) * self.intercept  # taken off first, so that a constant y gives slopes of exactly 0
        solution = [Fraction(level if term == 0 else 0) for term in terms]
        rest, loads = design.project(self.y - level, passes=1 + careful)
        if not careful:
            return [value + Fraction(float(design.combine(loads, term))) for term, value in enumerate(solution)], rest
        residuals = doubled.exact_sum(self.y, np.array(-level))
        columns = [(np.ones(self.n), np.zeros(self.n))] if self.intercept else []
        columns += [term.column(self.regressors[term.name]) for term in self._terms]
        for _ in range(_REFINEMENTS):
            steps = [Fraction(float(design.combine(loads, term))) for term in terms]
            solution = [value + step for value, step in zip(solution, steps, strict=True)]
            for column, step in zip(columns, steps, strict=True):
                residuals = doubled.plus(residuals, doubled.times(column, doubled.from_fraction(-step)))
            if max(map(abs, steps)) <= 1e-14 * max(map(abs, solution[self.intercept :])):
                break
            gradient = np.array([doubled.total(doubled.times(column, residuals)) for column in columns])
            loads = [
                np.array(r, float) @ gradient[: len(r)] / s
                for r, s in zip(design.combinations, design.squares, strict=True)
            ]
        return solution, residuals[0]

    def _rounding_residue(self) -> float:
        """The RSS that rounding the data to binary could leave of an exact relation."""
        blur = self._rounding(self.y) + 1e-28 * np.abs(self.y).max()
        for name, x in self.regressors.items():
            own = [
                (t, float(b))
                for t, b in zip(self._terms, self._solution[self.intercept :], strict=True)
                if t.name == name
            ]
            slope = sum(b * t.power * ((x - t.centre) / t.scale) ** (t.power - 1) / t.scale for t, b in own)
            blur += np.abs(slope) * self._rounding(x)
        return 4 * float(dot(blur, blur))

    def _to_original_units(self) -> list[list[Fraction]]:
        """Row i gives coefficient i from those of the centred and scaled columns."""
        size, first = len(self.terms), int(self.intercept)
        transform = [[Fraction(first and row == column == 0) for column in range(size)] for row in range(size)]
        for column, term in enumerate(self._terms, start=first):
            for power in range(1 - first, term.power + 1):
                share = math.comb(term.power, power) * Fraction(-term.centre) ** (term.power - power)
                transform[column - term.power + power if power else 0][column] = (
                    share / Fraction(term.scale) ** term.power
                )
        return transform

    @property
    def df(self) -> int:
        return self.design.df

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.anova.ss[1] / self.df) if self.df else math.nan

    def standard_errors(self, contrasts: Sequence[Sequence[float]], kind: str) -> Floats:
        return np.array([self.design.standard_errors(c, self.residuals, [kind])[0] for c in contrasts])

    def coefficients(self, level: float, kind: str = "classical") -> Coefficients:
        se = self.standard_errors(self.contrasts, kind)
        t = self.estimates / np.where(se > 0, se, np.nan)
        half = t_critical(level, self.df) * se
        return Coefficients(
            self.estimates, se, t, two_sided_p(t, self.df), self.estimates - half, self.estimates + half
        )

    @lazy
    def anova(self) -> Anova:
        """About the mean, or about zero without an intercept."""
        first = int(self.intercept)
        fitted = sum(float(b) * column for b, column in zip(self._solution[first:], self.columns, strict=True))
        fitted = fitted - np.mean(fitted) * first
        model, residual = float(np.sum(fitted * fitted)), float(dot(self.residuals, self.residuals))
        df = (len(self.terms) - first, self.df, self.n - first)
        f = model / df[0] / (residual / df[1]) if residual and df[1] else math.nan
        r_squared = model / (model + residual) if model + residual else math.nan
        return Anova(df, (model, residual, model + residual), f, float(scipy.special.fdtrc(*df[:2], f)), r_squared)

    def wald(self, kind: str) -> Wald | None:
        """None for classical errors, under which it is the F of the ANOVA."""
        if kind == "classical":
            return None
        first, df, f = int(self.intercept), self.anova.df[:2], math.nan
        # The slopes are all zero just when their loads on the orthogonal basis are, and those lose no digits.
        basis = np.array(
            [v / np.sqrt(square) for v, square in zip(self.design.basis, self.design.squares, strict=True)]
        )[first:]
        covariance = (basis * self.design.error_weights(self.residuals, kind)) @ basis.T
        if np.isfinite(covariance).all():
            sizes, directions = np.linalg.eigh(covariance)
            if sizes[0] > 1e-13 * sizes[-1]:
                loads = directions.T @ (basis @ (self.y - self.y.mean() * first))
                f = float(np.sum(loads**2 / sizes)) / df[0]
        return Wald(kind, df, f, float(scipy.special.fdtrc(*df, f)))

    def basis_at(self, at: Mapping[str, Floats]) -> list[Floats]:
        """The centred and scaled columns, for other values of the regressors."""
        return [((at[term.name] - term.centre) / term.scale) ** term.power for term in self._terms]

    def rows_at(self, at: Mapping[str, Floats]) -> Floats:
        """The basis at new points, with the intercept's row first if there is one."""
        columns = self.basis_at(at)
        return np.array([np.ones_like(columns[0]), *columns] if self.intercept else columns)

    def predict(self, at: Mapping[str, Floats], kind: str = "classical") -> tuple[Floats, Floats]:
        """The fitted values at new points, and their standard errors."""
        rows = self.rows_at(at)
        weights = np.array([self.design.weights(self.design.unit(term)) for term in range(len(rows))])
        factor = self.design.error_weights(self.residuals, kind)
        covariance = (weights * factor) @ weights.T
        variance = np.einsum("im,ij,jm->m", rows, covariance, rows)
        return np.array(self._solution, float) @ rows, np.sqrt(np.maximum(variance, 0))

    def notes(self, kind: str = "classical") -> list[str]:
        """Why anything is undefined, or means something other than usual."""
        notes = []
        if not self.intercept:
            notes.append("Without an intercept, R² and the sums of squares are uncentred: taken about zero.")
        if not self.df:
            notes.append("There are as many coefficients as points, so standard errors, intervals and p are undefined.")
        elif not self.anova.ss[2]:
            notes.append("y does not vary, so R², t and p are undefined.")
        elif self.is_perfect:
            notes.append("The fit is perfect up to rounding, so t, F and p are undefined.")
        if self.df and kind in ("HC2", "HC3") and np.isnan(self.design.slack).any():
            notes.append(f"{kind} errors are undefined: a point has leverage 1, and {kind} divides by 1 − leverage.")
        return notes
