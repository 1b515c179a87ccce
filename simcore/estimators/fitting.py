"""Solves the fits of one block of samples, and gives what a watch asks of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot, frozen
from simcore.engine.sample import Sample
from simcore.estimators.errors import newey_west_sum, prewhitened_error
from simcore.estimators.estimator import Errors, Estimator, Problem
from simcore.estimators.huber import HuberFit
from simcore.estimators.iv import InstrumentedFit, InstrumentedLine
from simcore.estimators.line import Centred, LineFit, values_of
from simcore.estimators.linear import Design, MultipleFit
from simcore.estimators.logit import LogitFit
from simcore.estimators.penalised import LassoFit, RidgeFit
from simcore.estimators.rows import Rows
from simcore.estimators.solution import Solution
from simcore.lazy import lazy
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr, FromFit
from simcore.model.mistakes import ModelError

Prepared = Floats | Centred


def _positive(count: Floats | int) -> Floats:
    if isinstance(count, int):
        return np.array(count if count > 0 else np.nan, float)
    return np.where(count > 0, count, np.nan)


class Fitted:
    """One problem, solved."""

    def __init__(self, problem: Problem, rows: Rows, lines: dict[tuple[Prepared, Prepared], LineFit]) -> None:
        """`lines` are those fitted so far, so that a first stage that is also a fit is done once."""
        self._problem, self.rows, self._lines = problem, rows, lines
        self.solution = self._solve()
        self._scores: dict[int, Floats] = {}

    def _design(self, columns: Sequence[Prepared]) -> Design:
        ones = self.rows.root if columns else self.rows.ones
        return Design(columns, self._problem.intercept, ones=ones, lenient=True)

    def _least_squares(self, columns: Sequence[Prepared], y: Prepared) -> Solution:
        problem = self._problem
        if len(columns) == 1 and problem.intercept and isinstance(y, Centred):
            if not isinstance(columns[0], Centred):
                return LineFit(columns[0], y)
            if (key := (columns[0], y)) not in self._lines:
                self._lines[key] = LineFit(*key)
            return self._lines[key]
        origins = [self.rows.origin(expr) for expr in (problem.response, *problem.regressors)]
        return MultipleFit(self._design(columns), y, [origin for origin in origins if origin is not None])

    def _instrumented(self, y: Prepared) -> Solution:
        problem, rows = self._problem, self.rows
        instruments = {expr: rows.prepared(expr) for expr in problem.instruments}
        design = self._design(list(instruments.values())) if len(instruments) > 1 else None
        columns, unexplained = [], {}
        for term, expr in enumerate(problem.regressors, start=problem.intercept):
            if expr in instruments:
                columns.append(instruments[expr])
                continue
            x = rows.prepared(expr)
            first = MultipleFit(design, x) if design else self._least_squares(list(instruments.values()), x)
            if isinstance(first, LineFit) and isinstance(y, Centred):
                return InstrumentedLine(first, y)
            unexplained[term] = first.residuals
            columns.append(values_of(x) - first.residuals)
        return InstrumentedFit(self._least_squares(columns, y), unexplained)

    def _solve(self) -> Solution:
        problem, rows = self._problem, self.rows
        if problem.method == "logit":
            y = rows.values(problem.response)
            if np.any((y != 0) & (y != 1) & (rows.ones > 0)):
                raise ModelError("logit needs a response that is 0 or 1.", problem.response.at)
            return LogitFit(
                list(map(rows.values, problem.regressors)), np.where(y == 1, 1.0, 0.0), rows.ones, problem.intercept
            )
        response = rows.prepared(problem.response)
        if problem.method == "iv":
            return self._instrumented(response)
        columns = list(map(rows.prepared, problem.regressors))
        if problem.method == "huber":
            return HuberFit(self._design(columns), response, rows.count)
        if problem.penalty and columns:
            kernel = RidgeFit if problem.method == "ridge" else LassoFit
            return kernel(
                list(map(values_of, columns)), values_of(response), rows.ones, problem.intercept, problem.penalty
            )
        return self._screened(columns, response) if problem.screen else self._least_squares(columns, response)

    def _screened(self, columns: Sequence[Prepared], y: Prepared) -> Solution:
        """A regressor that fails the classical t test becomes a column of zeros, which has no coefficient."""
        problem, first = self._problem, MultipleFit(self._design(columns), y)
        df = _positive(self.rows.count - first.rank)
        least = -scipy.special.stdtrit(df, (problem.screen or 1) / 2) * np.sqrt(first.rss / df)
        kept = (
            values_of(x) * (np.abs(first.coefficient(term)) > least * np.sqrt(first.variance_factor(term)))[..., None]
            for term, x in enumerate(columns, start=problem.intercept)
        )
        return MultipleFit(self._design(list(kept)), y)

    def is_screened_out(self, term: int) -> NDArray[np.bool_]:
        """Whether the first fit of a screen had an estimate of it, and the second has none."""
        columns, y = list(map(self.rows.prepared, self._problem.regressors)), self.rows.prepared(self._problem.response)
        had_one = np.isfinite(MultipleFit(self._design(columns), y).coefficient(term))
        return had_one & np.isnan(self.solution.coefficient(term))

    @lazy
    def df(self) -> Floats:
        effects = self.rows.effects
        return _positive(self.rows.count - self.solution.rank - (effects.rank if effects else 0))

    @lazy
    def _dispersion(self) -> Floats | float:
        return self.solution.rss / self.df if self.solution.dispersion is None else self.solution.dispersion

    def test_df(self, errors: Errors) -> Floats:
        return _positive(self.rows.clusters(errors.cluster) - 1) if errors.cluster else self.df

    @lazy
    def _slack(self) -> Floats:
        """1 − leverage, or NaN for a point that the fit must pass through."""
        slack = 1 - self.solution.leverages()
        if self.rows.effects:
            slack = slack - self.rows.effects.leverages()
        return np.where(slack < 1e-12, np.nan, slack)

    def _clustered(self, scores: Floats, errors: Errors) -> Floats:
        """As fixest and Stata's xtreg, which do not count effects that are nested in the clusters."""
        sums, clusters = self.rows.cluster_sums(scores, errors.cluster), self.rows.clusters(errors.cluster)
        df = self.df + (clusters - 1 if errors.cluster in self._problem.absorb else 0)
        return dot(sums, sums) * clusters / _positive(clusters - 1) * (self.rows.count - 1) / df

    def _variance(self, term: int, errors: Errors) -> Floats:
        solution, count = self.solution, self.rows.count
        if errors.kind == "classical":
            return self._dispersion * solution.variance_factor(term)
        if errors.kind == "prewhitened":
            return prewhitened_error(solution, term) ** 2 if isinstance(solution, LineFit) else np.array(np.nan)
        if term not in self._scores:
            self._scores[term] = solution.residuals * solution.weights(term)
        scores = self._scores[term]
        match errors.kind:
            case "HC0" | "HC1":
                return dot(scores, scores) * (count if errors.kind == "HC1" else self.df) / self.df
            case "HC2" | "HC3":
                enlarged = scores / self._slack
                return dot(enlarged, enlarged if errors.kind == "HC3" else scores)
            case "newey_west":
                return newey_west_sum(self.rows.by_group(scores), errors.lags) * count / self.df
        return self._clustered(scores, errors)

    def standard_error(self, term: int, errors: Errors) -> Floats:
        error = np.sqrt(self._variance(term, errors))
        # A line's Sxx is NaN wherever its estimates are.
        return error if isinstance(self.solution, LineFit) else error + 0 * self.solution.coefficient(term)

    def r_squared(self, adjusted: bool) -> Floats:
        """About the mean, or about zero without an intercept."""
        centred = self._problem.intercept or bool(self._problem.absorb)
        left = self.solution.rss / _positive(self.rows.total_squares(self._problem.response, centred))
        return 1 - left * ((self.rows.count - centred) / self.df if adjusted else 1)

    def f(self) -> Floats:
        """The classical test that all slopes are zero."""
        slopes = _positive(self.solution.rank - self._problem.intercept)
        return self.solution.explained() / slopes * self.df / _positive(self.solution.rss)


class Leftovers(NamedTuple):
    fit: str
    inputs: Sequence[Expr]  # those that no other fit still needs


class Fits:
    """Each is solved when it is first asked about. Use it where numpy's warnings are off."""

    def __init__(self, sample: Sample, estimators: Sequence[Estimator]) -> None:
        self._estimators = {estimator.name: estimator for estimator in estimators}
        self._scope = Scope(sample.columns, sample.n, sample.groups)
        self._columns: dict[tuple[Expr, int], Centred] = {}
        self._lines: dict[tuple[Prepared, Prepared], LineFit] = {}
        self._fitted: dict[int, Fitted] = {}  # by identity, since a problem is slow to hash

    def _column(self, expr: Expr, skipped: int) -> Centred:
        if (found := self._columns.get(key := (expr, skipped))) is None:
            values = self._scope.rows(self._scope.value(expr))
            if skipped:
                values = self._scope.by_group(values)[..., skipped:].reshape(len(values), -1)
            found = self._columns[key] = Centred(frozen(values))
        return found

    def fitted(self, problem: Problem) -> Fitted:
        if (found := self._fitted.get(id(problem))) is None:
            rows = Rows(problem, self._scope.groups, self._column)
            found = self._fitted[id(problem)] = Fitted(problem, rows, self._lines)
        return found

    def release(self, leftovers: Leftovers) -> None:
        """The next fit then reuses this one's memory, which is still in the processor's cache."""
        problem = self._estimators[leftovers.fit].problem
        self._fitted.pop(id(problem), None)
        gone = [self._columns.pop((expr, problem.skipped), None) for expr in leftovers.inputs]
        for pair in [pair for pair in self._lines if not set(gone).isdisjoint(pair)]:
            del self._lines[pair]

    def value(self, asked: FromFit) -> Floats:
        estimator, term = self._estimators[asked.fit], asked.term
        fit, errors = self.fitted(estimator.problem), estimator.errors or Errors("")
        match asked.what:
            case "coef":
                return fit.solution.coefficient(term)
            case "infinite":
                return fit.solution.infinite(term)
            case "se":
                return fit.standard_error(term, errors)
            case "p":
                size = np.abs(fit.solution.coefficient(term)) / _positive(fit.standard_error(term, errors))
                tail = (
                    scipy.special.ndtr(-size)
                    if estimator.uses_normal
                    else scipy.special.stdtr(fit.test_df(errors), -size)
                )
                return 2 * tail
            case "r2" | "adj_r2":
                return fit.r_squared(adjusted=asked.what == "adj_r2")
            case "predict":
                return fit.solution.at([np.ravel(self._scope.value(arg)) for arg in asked.args])
            case "rss":
                return fit.solution.rss
            case "sigma":
                return np.sqrt(fit.solution.rss / fit.df)
            case "f":
                return fit.f()
            case "vif":
                return fit.solution.inflation(term) + 0 * fit.solution.coefficient(term)
            case "df":
                return fit.test_df(errors)
        return fit.rows.dropped
