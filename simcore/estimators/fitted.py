"""One problem, solved for a batch of samples: its errors, tests and intervals of any kind."""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy

from simcore.engine.arrays import Floats
from simcore.estimators.errors.bootstrap import INFINITE, Pairs, percentile_p, wild_p
from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.errors.prewhitened import prewhitened_error
from simcore.estimators.errors.sandwich import Sandwich
from simcore.estimators.inference import positive
from simcore.estimators.kernels.least_squares import least_squares
from simcore.estimators.kernels.line import LineFit
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.problem import Errors
from simcore.estimators.rows import Rows
from simcore.lazy import lazy
from simcore.model import arithmetic


class Fitted:
    """Its numbers have a value for each replication, or one for all."""

    def __init__(self, rows: Rows, kernel: Callable[[Rows], Solution]) -> None:
        self.rows = rows
        self.solution = kernel(rows)
        self._kernel = kernel
        self._sandwiches: dict[Errors, Sandwich] = {}
        self._influences: dict[int, Floats] = {}
        self._resampled: dict[Errors, Floats] = {}
        self._p: dict[tuple[int, Errors], Floats] = {}

    @lazy
    def df(self) -> Floats:
        """Of the residuals."""
        effects = self.rows.effects
        return positive(self.rows.count - self.solution.rank - (effects.rank if effects else 0))

    @lazy
    def dispersion(self) -> Floats | float:
        return self.solution.rss / self.df if self.solution.dispersion is None else self.solution.dispersion

    @lazy
    def leverages(self) -> Callable[[], Floats]:
        solution, effects = self.solution, self.rows.effects
        return cache(lambda: solution.leverages() + effects.leverages() if effects else solution.leverages())

    def sandwich(self, errors: Errors) -> Sandwich:
        # Nothing in it refers back to this object, since only the GUI thread frees cycles.
        rows, solution, df = self.rows, self.solution, self.df
        if errors not in self._sandwiches:
            self._sandwiches[errors] = Sandwich(
                residuals=lambda: solution.residuals,
                leverages=self.leverages,
                basis=lambda: solution.basis,
                dispersion=lambda: solution.rss / df if solution.dispersion is None else solution.dispersion,
                ones=rows.ones,
                count=rows.count,
                df=df,
                is_weighted=bool(rows.problem.weights) and solution.dispersion is None,
                effects=rows.effects,
                clusters=rows.groups(errors.cluster) if errors.cluster else None,
                lags=errors.number,
                series=rows.batch.sample.groups,
            )
        return self._sandwiches[errors]

    def _influence(self, term: int) -> Floats:
        """As a stack of one column."""
        if term not in self._influences:
            self._influences[term] = self.solution.weights(term)[:, None]
        return self._influences[term]

    def resampled(self, term: int, errors: Errors) -> Floats:
        """Its estimates by the pairs bootstrap, in the shape (replications, resamples)."""
        if errors not in self._resampled:
            pairs = Pairs(self.rows, self.solution, self.sandwich(errors), self._kernel)
            resample = pairs.by_updating if self._kernel is least_squares else pairs.by_refitting
            self._resampled[errors] = resample(errors.number)
        return self._resampled[errors][..., term] + 0 * self.solution.coefficient(term)[:, None]

    def _variance(self, term: int, errors: Errors) -> Floats:
        solution, kind = self.solution, ERRORS[errors.kind]
        if errors.kind == "classical":  # which needs no pass over the rows
            return self.dispersion * solution.variance_factor(term)
        if errors.kind == "prewhitened":
            return prewhitened_error(solution, term) ** 2 if isinstance(solution, LineFit) else np.array(np.nan)
        if kind.inference == "percentiles":
            estimates = self.resampled(term, errors)
            return arithmetic.variance(np.where(np.abs(estimates) < INFINITE, estimates, np.nan))[:, 0]
        return kind.covariance(self.sandwich(errors), self._influence(term))[:, 0, 0]

    def standard_error(self, term: int, errors: Errors) -> Floats:
        error = np.sqrt(self._variance(term, errors))
        if isinstance(self.solution, LineFit):  # whose Sxx is NaN wherever its estimates are
            return error
        return np.where(self.solution.is_dropped(term), np.nan, error + 0 * self.solution.coefficient(term))

    def test_df(self, term: int, errors: Errors) -> Floats:
        if (own := self.solution.own_df(term)) is not None:
            return positive(own)
        if of_each := ERRORS[errors.kind].df:
            return of_each(self.sandwich(errors), self._influence(term))[:, 0]
        return self.sandwich(errors).test_df if errors.cluster else self.df

    def p(self, term: int, errors: Errors) -> Floats:
        """Two-sided, against 0."""
        if (term, errors) not in self._p:
            self._p[term, errors] = self._tested(term, errors)
        return self._p[term, errors]

    def _tested(self, term: int, errors: Errors) -> Floats:
        estimate, inference = self.solution.coefficient(term), ERRORS[errors.kind].inference
        if inference == "percentiles":
            return percentile_p(self.resampled(term, errors))
        size = np.abs(estimate) / positive(self.standard_error(term, errors))  # a perfect fit tests nothing
        if inference == "test":
            influence = self._influence(term)[:, 0]
            return wild_p(self.rows.batch, self.sandwich(errors), influence, estimate, errors.number) + 0 * size
        if errors.uses_normal:
            return 2 * scipy.special.ndtr(-size)
        return 2 * scipy.special.stdtr(self.test_df(term, errors), -size)

    def bound(self, term: int, errors: Errors, share: Floats) -> Floats:
        """The end of an interval that has this `share` of the confidence below it."""
        inference = ERRORS[errors.kind].inference
        if inference == "test":
            return np.array(np.nan)
        if inference == "percentiles":
            return arithmetic.quantile(self.resampled(term, errors), share)[:, 0]
        if errors.uses_normal:
            critical = scipy.special.ndtri(share)
        else:
            critical = arithmetic.t_quantile(share, self.test_df(term, errors))
        return self.solution.coefficient(term) + critical * self.standard_error(term, errors)

    def r_squared(self, adjusted: bool) -> Floats:
        """About the mean, or about zero without an intercept."""
        problem = self.rows.problem
        centred = problem.intercept or bool(problem.absorb)
        left = self.solution.rss / positive(self.rows.total_squares(problem.response, centred))
        return 1 - left * ((self.rows.count - centred) / self.df if adjusted else 1)

    def f(self) -> Floats:
        """The classical test that all slopes are zero."""
        slopes = positive(self.solution.rank - self.rows.problem.intercept)
        return self.solution.explained() / slopes * self.df / positive(self.solution.rss)
