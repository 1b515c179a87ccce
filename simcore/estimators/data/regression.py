"""One data set fitted to full precision, with all that a regression table needs.

Columns are centred and scaled, the solution is refined with 32-digit residuals, and the way back to
the original units is exact. So neither a column's offset nor a high degree costs digits.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy

from simcore.engine.arrays import EPSILON, Floats, dot
from simcore.engine.cancellation import raise_if_cancelled, report_progress
from simcore.errors import InputError, quoted
from simcore.estimators import doubled
from simcore.estimators.data.basis import Basis
from simcore.estimators.doubled import Doubled
from simcore.estimators.effects import Effects
from simcore.estimators.errors.kinds import ERROR_KINDS, ERRORS, ErrorKind
from simcore.estimators.errors.sandwich import Sandwich, unexplained_shares
from simcore.estimators.groups import Groups
from simcore.estimators.inference import normal_critical, positive, t_critical, two_sided_p, wald_statistic
from simcore.estimators.kernels.glm import Family
from simcore.lazy import lazy

MAX_TERMS = 200
MAX_NUMBERS = 80_000_000  # rows times coefficients
CLUSTERED = "clustered"
DATA_ERRORS = (*ERROR_KINDS, "CR2")  # that can be chosen
_MOST_REFINED = 4_000_000  # numbers
_REFINEMENTS = 8
_DEPENDENT = 1e-11  # what may be left of a column, relative to its length, for it to count as collinear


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

    def at(self, x: Floats) -> Floats:
        return ((x - self.centre) / self.scale) ** self.power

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
    df: Floats | None = None  # of each t; None if they are z


@dataclass(frozen=True)
class Anova:
    df: tuple[int, int, int]  # model, residual, total
    ss: tuple[float, float, float]
    f: float
    p: float
    r_squared: float


@dataclass(frozen=True)
class Wald:
    """The test that some coefficients are all zero."""

    kind: str
    df: tuple[float, ...]  # two for an F, and one for a χ²
    statistic: float
    p: float

    @property
    def law(self) -> str:
        return "F" if len(self.df) == 2 else "χ²"


def f_test(kind: str, f: float, df1: int, df2: float) -> Wald:
    return Wald(kind, (df1, df2), f, float(scipy.special.fdtrc(df1, df2, f)))


def chi_square_test(kind: str, statistic: float, df: int) -> Wald:
    return Wald(kind, (df,), max(statistic, 0), float(scipy.special.chdtrc(df, max(statistic, 0))))


def _rounding(values: Floats) -> Floats:
    """How far reading them from decimals may have moved these values. Whole numbers are exact."""
    return EPSILON * np.abs(values) * (values != np.round(values))


class Regression:
    """`degree` applies to every regressor that is not `linear`. Raises InputError if a coefficient is not determined.

    Without `careful`, or with absorbed effects or very many numbers, it stays in double precision.
    """

    family: Family | None = None  # of a generalised one

    def __init__(
        self,
        regressors: Mapping[str, Floats],
        y: Floats,
        degree: int = 1,
        intercept: bool = True,
        careful: bool = True,
        *,
        linear: Collection[str] = (),
        weights: Floats | None = None,
        absorbed: Sequence[Groups] = (),
        clusters: Groups | None = None,
    ) -> None:
        self.regressors, self.y, self.n = regressors, y, len(y)
        self.intercept, self.clusters, self.is_weighted = intercept, clusters, weights is not None
        self.weights = np.ones(self.n) if weights is None else weights
        self.root = np.sqrt(self.weights)
        self.effects = Effects(absorbed, self.weights) if absorbed else None
        self._centred = intercept or bool(absorbed)
        degrees = {name: 1 if name in linear else degree for name in regressors}
        count = sum(degrees.values()) + intercept
        self.df = self.n - count - (int(self.effects.rank) if self.effects else 0)
        self._check_size(count)
        self.basis, self._terms = Basis(count, self.n), list[_Term]()
        self._fill_basis(degrees)
        self.terms = (["intercept"] if intercept else []) + [term.title for term in self._terms]
        self._level = float(y[0]) * self._centred  # taken off first, so that a constant y gives slopes of exactly 0
        rest, self._loads = self.basis.project(self.prepared(y - self._level))
        self._solution, self.residuals = list(map(Fraction, self.basis.inverse @ self._loads)), rest / self.root
        if refined := careful and not absorbed and count * self.n <= _MOST_REFINED:
            self._refine()
        self.is_perfect = careful and self.rss <= self._rounding_residue(refined)
        if self.is_perfect:
            self.residuals = np.zeros(self.n)
        self._solution[0] += Fraction(self._level * intercept)
        transform = self._to_original_units()
        self.contrasts = np.array([[float(row.get(j, 0)) for j in range(count)] for row in transform])
        self.estimates = np.array([float(sum(row[j] * self._solution[j] for j in row)) for row in transform])
        self._covariances: dict[str, Floats] = {}

    def _check_size(self, count: int) -> None:
        if count > MAX_TERMS:
            raise InputError(f"This model has {count} coefficients, and the limit is {MAX_TERMS}.")
        if count * self.n > MAX_NUMBERS:
            raise InputError(f"{self.n:,} rows times {count} coefficients is past the limit of {MAX_NUMBERS:,}.")
        if self.df < 0:
            what = f"{count} coefficients" + (f" and {self.effects.rank:,} effects" if self.effects else "")
            raise InputError(f"{what} need at least {self.n - self.df:,} complete rows, and there are {self.n:,}.")
        if self.clusters and self.clusters.size < 2:
            raise InputError(
                f"All rows are in one cluster of {self.clusters.name}, and it takes at least two.", "cluster"
            )

    def prepared(self, values: Floats) -> Floats:
        """Without any absorbed effects, and scaled by the root of the weights."""
        for effects in [self.effects] * 2 if self.effects else ():  # the second time takes out the first's rounding
            values = effects.removed_from(values)
        return values * self.root

    def _terms_of(self, name: str, x: Floats, degree: int) -> list[_Term]:
        centre = float(np.average(x, weights=self.weights) if self.is_weighted else x.mean()) if self._centred else 0.0
        reach = float(np.abs(x - centre).max())
        if reach == 0 or (self._centred and np.ptp(x) <= 4 * EPSILON * abs(centre)):
            raise InputError(f"{quoted(name)} does not vary, so it has no slope.")
        return [_Term(name, power, centre, 2.0 ** round(math.log2(reach))) for power in range(1, degree + 1)]

    def _fill_basis(self, degrees: Mapping[str, int]) -> None:
        if self.intercept:
            self.basis.add(self.root)
        lengths, blurs = list[float](), list[float]()
        for place, (name, x) in enumerate(self.regressors.items()):
            if self.n > 100_000:
                report_progress(place / len(degrees))
            blur = float(np.linalg.norm(_rounding(x) * self.root))
            for term in self._terms_of(name, x, degrees[name]):
                lengths.append(float(np.linalg.norm((column := term.at(x)) * self.root)))
                blurs.append(blur / term.scale)
                left, shares = self.basis.add(self.prepared(column))
                shares = np.abs(shares[self.intercept :])
                if not left > max(_DEPENDENT * lengths[-1], float(np.append(shares, 1) @ blurs)):
                    raise self._collinear(term, shares * lengths[:-1] > 1e-6 * lengths[-1])
                self._terms.append(term)

    def _collinear(self, term: _Term, matters: Iterable[object]) -> InputError:
        others = [quoted(one.title) for one, used in zip(self._terms, matters, strict=True) if used]
        others = [*others[:5], f"{len(others) - 5} more"] if len(others) > 6 else others
        if self.effects:
            others.append("the absorbed effects")
        cause = f"is collinear with {' and '.join(others) or 'the intercept'}"
        cure = "Lower the degree." if term.power > 1 else "Leave one of them out."
        return InputError(f"{quoted(term.title)} {cause}, so their effects cannot be told apart. {cure}")

    def _refine(self) -> None:
        weights, inverse = (self.weights, np.zeros(self.n)), self.basis.inverse
        columns = [(np.ones(self.n), np.zeros(self.n))] if self.intercept else []
        columns += [term.column(self.regressors[term.name]) for term in self._terms]
        residuals, steps = doubled.exact_sum(self.y, np.array(-self._level)), self._solution
        for _ in range(_REFINEMENTS):
            for column, step in zip(columns, steps, strict=True):
                residuals = doubled.plus(residuals, doubled.times(column, doubled.from_fraction(-step)))
            if max(map(abs, steps)) <= 1e-14 * max(map(abs, self._solution[self.intercept :])):
                break
            raise_if_cancelled()
            weighted = doubled.times(residuals, weights) if self.is_weighted else residuals
            gradient = np.array([doubled.total(doubled.times(column, weighted)) for column in columns])
            steps = list(map(Fraction, inverse @ (gradient @ inverse)))
            self._solution = [value + step for value, step in zip(self._solution, steps, strict=True)]
        self.residuals = residuals[0]

    def _rounding_residue(self, refined: bool) -> float:
        """The RSS that rounding could leave of an exact relation."""
        blur = _rounding(self.y) + (1e-28 * np.abs(self.y).max() if refined else 32 * EPSILON * np.ptp(self.y))
        if self.rss > 1e-6 * float(self._loads @ self._loads) + 1e6 * float(self.weights @ blur**2):
            return 0.0
        for name, x in self.regressors.items():
            own = [
                (t, float(b))
                for t, b in zip(self._terms, self._solution[self.intercept :], strict=True)
                if t.name == name
            ]
            slope = sum(b * t.power * ((x - t.centre) / t.scale) ** (t.power - 1) / t.scale for t, b in own)
            blur += np.abs(slope) * _rounding(x)
        return 4 * float(self.weights @ blur**2)

    def _to_original_units(self) -> list[dict[int, Fraction]]:
        """Row i gives coefficient i from those of the centred and scaled columns."""
        first = int(self.intercept)
        transform = [{0: Fraction(1)} if first and not row else {} for row in range(len(self.terms))]
        for column, term in enumerate(self._terms, start=first):
            for power in range(1 - first, term.power + 1):
                share = math.comb(term.power, power) * Fraction(-term.centre) ** (term.power - power)
                transform[column - term.power + power if power else 0][column] = (
                    share / Fraction(term.scale) ** term.power
                )
        return transform

    @property
    def rss(self) -> float:
        return float(dot(self.residuals * self.weights, self.residuals))

    @property
    def fitted(self) -> Floats:
        return self.y - self.residuals

    @lazy
    def linear_predictor(self) -> Floats:
        """The fitted values before any link. Summed from the columns, so that rows with the same x tie exactly."""
        if self.effects:
            return self.fitted
        total = np.full(self.n, self.solution[0] * self.intercept)
        for term, coefficient in zip(self._terms, self.solution[self.intercept :], strict=True):
            raise_if_cancelled()
            total += coefficient * term.at(self.regressors[term.name])
        return total

    @property
    def dispersion(self) -> float:
        """The variance of the noise in a row of weight 1."""
        return self.rss / self.df if self.df else math.nan

    @property
    def uses_normal(self) -> bool:
        """For its tests and intervals, in place of t."""
        return False

    def critical(self, level: float) -> float:
        return normal_critical(level) if self.uses_normal else t_critical(level, self.test_df)

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def test_df(self) -> int:
        return self.clusters.size - 1 if self.clusters and self.df else self.df

    @lazy
    def leverage(self) -> Floats:
        own = np.einsum("kn,kn->n", self.basis.vectors, self.basis.vectors)
        return own + self.effects.leverages() if self.effects else own

    @lazy
    def slack(self) -> Floats:
        """1 − leverage, or NaN for a point that the fit must pass through."""
        return unexplained_shares(self.leverage)

    def direction(self, term: int) -> Floats:
        """The coefficient in terms of the loads on the basis."""
        return self.contrasts[term] @ self.basis.inverse

    def influence(self, term: int) -> Floats:
        """The w for which the coefficient is Σwᵢyᵢ, where y is scaled by the root of its weight."""
        return self.direction(term) @ self.basis.vectors

    @lazy
    def sandwich(self) -> Sandwich:
        residuals, leverage, vectors, dispersion = (
            self.residuals * self.root,
            self.leverage,
            self.basis.vectors,
            self.dispersion,
        )
        return Sandwich(
            residuals=lambda: residuals,
            leverages=lambda: leverage,
            basis=lambda: vectors,
            dispersion=lambda: dispersion,
            ones=self.root,
            count=self.n,
            df=positive(self.df),
            is_weighted=self.is_weighted and not self.family,
            effects=self.effects,
            clusters=self.clusters,
        )

    @property
    def cluster_factor(self) -> float:
        return float(self.sandwich.cluster_factor)

    def kind_used(self, kind: str) -> str:
        """Clusters take the place of any kind but CR2, which without them is HC2."""
        if self.clusters:
            return kind if kind == "CR2" else CLUSTERED
        return "HC2" if kind == "CR2" else kind

    def _error_kind(self, kind: str) -> ErrorKind:
        return ERRORS["cluster" if self.kind_used(kind) == CLUSTERED else self.kind_used(kind)]

    def covariance(self, kind: str) -> Floats:
        """Of the loads on the basis."""
        if (used := self.kind_used(kind)) == "classical":
            return np.eye(len(self.terms)) * self.dispersion
        if used not in self._covariances:
            self._covariances[used] = self._error_kind(kind).covariance(self.sandwich, self.basis.vectors)
        return self._covariances[used]

    def about_quantiles(self, kind: str) -> str:
        """Those of its intervals, in words."""
        if self.kind_used(kind) == "CR2":
            return "t quantiles on Bell and McCaffrey’s degrees of freedom"
        return "normal quantiles" if self.uses_normal else f"t quantiles on {self.test_df:,} degrees of freedom"

    def _degrees(self, kind: str) -> Floats:
        """Of freedom, for the t of each coefficient."""
        if of_each := self._error_kind(kind).df:
            return of_each(self.sandwich, self.contrasts @ self.basis.inverse @ self.basis.vectors)
        return np.full(len(self.terms), float(self.test_df))

    def _errors(self, contrasts: Floats, kind: str) -> Floats:
        directions = contrasts @ self.basis.inverse
        return np.sqrt(np.maximum(np.einsum("ik,ik->i", directions @ self.covariance(kind), directions), 0))

    def coefficients(self, level: float, kind: str = "classical") -> Coefficients:
        se = self._errors(self.contrasts, kind)
        t = self.estimates / np.where(se > 0, se, np.nan)
        df = None if self.uses_normal else self._degrees(kind)
        if df is None:
            p, half = 2 * scipy.special.ndtr(-np.abs(t)), normal_critical(level) * se
        else:
            p, half = two_sided_p(t, df), -scipy.special.stdtrit(df, (1 - level) / 2) * se
        return Coefficients(self.estimates, se, t, p, self.estimates - half, self.estimates + half, df)

    @lazy
    def anova(self) -> Anova:
        """About the mean or the absorbed effects, or else about zero."""
        slopes = self._loads[self.intercept :]
        model, residual, df = float(slopes @ slopes), self.rss, (len(slopes), self.df, len(slopes) + self.df)
        f = model / df[0] / (residual / df[1]) if residual and df[1] else math.nan
        r_squared = model / (model + residual) if model + residual else math.nan
        return Anova(df, (model, residual, model + residual), f, float(scipy.special.fdtrc(*df[:2], f)), r_squared)

    @lazy
    def r_squared(self) -> float:
        """It counts what absorbed effects explain."""
        if not self.effects:
            return self.anova.r_squared
        deviations = self.y - self._level - np.average(self.y - self._level, weights=self.weights)
        return 1 - self.rss / total if (total := float(self.weights @ deviations**2)) else math.nan

    @property
    def adj_r_squared(self) -> float:
        return 1 - (1 - self.r_squared) * (self.n - self._centred) / self.df if self.df else math.nan

    def test_of(self, directions: Floats, kind: str) -> Wald:
        """That the fit has no part along these, which are orthonormal combinations of the basis."""
        covariance, count = directions @ self.covariance(kind) @ directions.T, len(directions)
        loads = self._loads + np.eye(len(self.terms))[0] * self._level * self.intercept / self.basis.inverse[0, 0]
        statistic = float(wald_statistic(directions @ loads, covariance, count))
        if self.uses_normal:
            return chi_square_test(self.kind_used(kind), statistic, count)
        if self._error_kind(kind).joint_df:
            influence = directions @ self.basis.vectors
            f, df = self._error_kind(kind).as_f(np.array(statistic), count, self.sandwich, influence)
            return f_test(self.kind_used(kind), float(f), count, float(df))
        return f_test(self.kind_used(kind), statistic / count, count, self.test_df)

    def wald(self, kind: str) -> Wald | None:
        """Of all slopes. None for classical errors, under which it is the F of the ANOVA."""
        return (
            None
            if self.kind_used(kind) == "classical"
            else self.test_of(np.eye(len(self.terms))[self.intercept :], kind)
        )

    @property
    def solution(self) -> Floats:
        """The coefficients of the centred and scaled columns."""
        return np.array(self._solution, float)

    def rows_at(self, at: Mapping[str, Floats]) -> Floats:
        """Those columns at new points, with the intercept's row first if there is one."""
        columns = np.broadcast_arrays(*(term.at(at[term.name]) for term in self._terms))
        return np.array([np.ones_like(columns[0]), *columns] if self.intercept else columns)

    @lazy
    def _mean_effect(self) -> float:
        means = [np.average(term.at(self.regressors[term.name]), weights=self.weights) for term in self._terms]
        return float(np.average(self.y, weights=self.weights) - self.solution @ means)

    def predict(self, at: Mapping[str, Floats], kind: str = "classical") -> tuple[Floats, Floats]:
        """The fitted values at new points, with any absorbed effects at their mean, and their standard errors."""
        rows = self.rows_at(at)
        return self.solution @ rows + (self._mean_effect if self.effects else 0), self._errors(rows.T, kind)

    def notes(self, kind: str = "classical") -> list[str]:
        """Why anything is undefined, or means something other than usual."""
        notes = []
        if not self._centred:
            notes.append("Without an intercept, R² and the sums of squares are uncentred: taken about zero.")
        if not self.df:
            notes.append("There are as many coefficients as points, so standard errors, intervals and p are undefined.")
        elif not self.anova.ss[2]:
            notes.append(
                f"y does not vary{' within the groups' if self.effects else ''}, so R², t and p are undefined."
            )
        elif self.is_perfect:
            notes.append("The fit is perfect up to rounding, so t, F and p are undefined.")
        return notes + self.notes_on_errors(kind)

    def notes_on_errors(self, kind: str) -> list[str]:
        notes, used = [], self.kind_used(kind)
        if kind not in ("classical", used):
            notes.append(
                f"The errors are {used}, in place of {kind}{'' if self.clusters else ', which needs clusters'}."
            )
        if self.df and used in ("HC2", "HC3") and np.isnan(self.slack).any():
            notes.append(f"{used} errors are undefined: a point has leverage 1, and {used} divides by 1 − leverage.")
        return notes
