"""The rules for the test and the interval of one watched number."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.inference import normal_critical, t_critical
from simcore.lazy import lazy
from simcore.model.evaluation import constant
from simcore.model.expressions import FromFit, Number, call
from simcore.program.bound import Watched
from simcore.theory.predictions import Theory, exactly
from simcore.theory.rules.exact import ExactRules
from simcore.theory.rules.instruments import Instrumented
from simcore.theory.rules.large_samples import LargeSampleRules
from simcore.theory.rules.moments import Moments, known
from simcore.theory.rules.polynomials import NoRule, trying
from simcore.theory.rules.rates import Nearness, Testing
from simcore.theory.rules.regression import Regression, is_normal

_MOST_INFLATION = 1.3  # of a variance by a random design, up to which the power at a typical design is near
_MOST_KURTOSIS = 0.6  # of the noise, over n
_FEWEST_RESAMPLED = 20  # units, below which a percentile interval is too short


def _factor_in_the_population(regression: Regression, term: int) -> float:
    """The variance factor of a slope, if a sample had just the covariances of its random regressors."""
    moments, columns = Moments(regression.expansion), regression.regressors
    if not (regression.problem.intercept and term and len(columns) < 5 and all(x.is_alike for x in columns)):
        raise NoRule
    sums: Floats = np.array([[float(known(moments.variance(x + z))) for x in columns] for z in columns])
    covariances = (sums - np.add.outer(np.diag(sums), np.diag(sums)) / 4) / 2
    return float(np.linalg.inv(covariances)[term - 1, term - 1]) / ((regression.df or 0) + 1)


class Inference:
    """Its methods raise NoRule."""

    def __init__(self, exact: ExactRules, large: LargeSampleRules, watched: Watched) -> None:
        self._exact, self._large, self._reading = exact, large, exact.reading
        self._watched, self._value = watched, watched.value
        self._kind = self._reading.model.inference_of(watched)
        self._estimator = self._reading.model.estimator(watched.fit) if watched.fit else None
        self._known = exact.of(watched.value)

    @lazy
    def _coefficient(self) -> FromFit:
        if not (self._estimator and isinstance(self._value, FromFit)):
            raise NoRule
        return self._value

    @lazy
    def _classical(self) -> Regression:
        """For least squares with its usual errors."""
        scale = self._exact.laws.sums.of(replace(self._coefficient, what="se")).scale
        assert scale is not None
        return self._exact.regressions.of(scale.problem)

    def exact_rejection(self, null: float, level: float, uses_normal: bool) -> Theory:
        error, df = self._watched.se, self._watched.df and constant(self._watched.df)
        if self._estimator:
            term, error = self._coefficient.term, replace(self._coefficient, what="se")
            with trying():
                self._exact.laws.classical.uniform_p(self._classical.problem, term, null)
                if not uses_normal:
                    return exactly(1 - level, "All five assumptions hold, so its t ratio has the law that it assumes.")
            df = self._exact.laws.classical.df(self._classical, is_of_slope=term == 1)
        if not error or (self._watched.df and not df):
            raise NoRule
        critical = t_critical(level, df) if df and not uses_normal else normal_critical(level)  # type: ignore[arg-type]
        misses = call(">", call("abs", call("-", self._value, Number(null))), call("*", Number(critical), error))
        return self._exact.by_its_law(misses).mean

    def _with_one_size_of_noise(self) -> Testing:
        """Its usual errors are then right on average, whatever the law of the noise."""
        regression, variance = self._classical, self._known.variance.value
        if not (variance and regression.df and (noise := regression.common_variance)):
            raise NoRule
        typical = (
            noise * _factor_in_the_population(regression, self._coefficient.term) if regression.given else variance
        )
        kurtosis = np.max(regression.moments.cumulant(regression.response, 4)) / noise**2
        if variance > _MOST_INFLATION * typical or kurtosis > _MOST_KURTOSIS * regression.used.sum():
            raise NoRule
        between = math.sqrt(variance * typical)
        return Testing(0, between, between, Nearness(0), is_robust=False)

    def _in_a_fixed_design(self) -> Testing:
        """With noise of any covariance, and usual errors whose mean is known."""
        regression, variance = self._classical, self._known.variance.value
        claimed = self._exact.as_squares(call("^", replace(self._coefficient, what="se"), Number(2))).mean.value
        is_near_normal = is_normal(regression.response, regression.given) or self._known.shape
        if regression.given or not (is_near_normal and variance and claimed):
            raise NoRule
        weights = self._reading.weights(regression.problem, self._coefficient.term) ** 2
        leverages = self._reading.example(FromFit("hatvalues", self._coefficient.fit))
        leverage = float(np.nansum(weights * leverages) / weights.sum()) * min(max(math.sqrt(variance / claimed), 1), 2)
        return Testing(0, variance, claimed, Nearness(leverage), is_robust=False, has_a_limit=False)

    def _with_instruments(self) -> Testing:
        return Instrumented(self._exact.regressions, self._reading.model.estimator(self._coefficient.fit)).testing(
            self._coefficient.term
        )

    def _in_a_series(self) -> Testing:
        series, contrast, _ = self._large.in_a_series(self._coefficient)
        return series.testing(contrast, self._estimator.errors if self._estimator else None)

    def _in_the_population(self) -> Testing:
        error = replace(self._coefficient, what="se") if self._estimator else self._watched.se
        if self._watched.bootstrap and self._watched.bootstrap.by_group != (self._reading.process.groups > 1):
            raise NoRule
        errors, limit = self._estimator and self._estimator.errors, self._large.limit(self._value)
        found = limit.testing(self._large.limit(error) if error else None, not (errors and errors.kind == "classical"))
        if self._kind != "percentiles":
            return found
        near = found.nearness._replace(skewness=2 * found.nearness.skewness)
        return found._replace(nearness=near if limit.units >= _FEWEST_RESAMPLED else near._replace(leverage=math.inf))

    def testing(self) -> Testing:
        """By the first large-sample rule that applies, about the exact mean if that is known."""
        mean = self._known.mean.value
        of_designs = [self._with_one_size_of_noise, self._in_a_fixed_design] if mean is not None else []
        for rule in (*of_designs, self._with_instruments, self._in_a_series, self._in_the_population):
            with trying():
                found = rule()
                if mean is None:
                    return found
                return found._replace(
                    centre=mean, tolerance=self._known.tolerance, nearness=found.nearness._replace(bias=0)
                )
        raise NoRule

    def df(self) -> float:
        """In a typical sample, and infinite for a z test."""
        has_t = self._estimator and not self._estimator.uses_normal and self._kind == "error"
        df = replace(self._coefficient, what="df") if has_t else self._watched.df
        if not (value := float(self._reading.example(df)[0]) if df else math.inf) > 0:
            raise NoRule
        return value
