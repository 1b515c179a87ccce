"""Asks the rules in turn about a number of a model, the exact ones first."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from time import monotonic

import numpy as np

from simcore.errors import InputError
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.problem import Problem
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Number,
    Varies,
    asked_of_fits,
    call,
    has_draws,
    substituted,
)
from simcore.model.functions import varies
from simcore.program.bound import BoundModel, Watched
from simcore.theory.predictions import Prediction, Theory, exactly
from simcore.theory.rules import designs, estimates, instruments, pivots, totals
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.laws import Laws
from simcore.theory.rules.limits import Limit
from simcore.theory.rules.lowering import Lowering, order_of_scores, recipe_for
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.rates import Nearness, Testing
from simcore.theory.rules.reading import Reading, is_fixed
from simcore.theory.rules.regression import Regressions, is_normal
from simcore.theory.rules.series import Series
from simcore.theory.rules.symmetry import without_shuffle

_MOST_PARTS = 30  # of a sum whose mean is taken part by part


@contextmanager
def trying() -> Iterator[None]:
    """For a rule, which may not apply. Extreme settings can also take its arithmetic out of range."""
    with suppress(NoRule, np.linalg.LinAlgError, ArithmeticError, InputError), np.errstate(all="ignore"):
        yield


class Stopwatch:
    """Adds up the time that is spent inside it."""

    seconds = 0.0

    def __enter__(self) -> None:
        self._start = monotonic()

    def __exit__(self, *error: object) -> None:
        self.seconds += monotonic() - self._start


integrating = Stopwatch()  # over populations, so that a window can tell whose theory is slow


class Theorist:
    """It holds large arrays, so keep what it gives and not itself."""

    def __init__(self, model: BoundModel, seed: int, has_time: bool = True) -> None:
        """Unless it `has_time`, it leaves out the rule that integrates over a population."""
        self._has_time = has_time
        self.reading = Reading(model, seed)
        self._in_place: Callable[[Expr], Expr] = lambda expr: expr
        with trying():
            unshuffled, self._in_place = without_shuffle(self.reading)
            self.reading = Reading(unshuffled, seed)
        self._expansion = Expansion(self.reading)
        self.regressions = Regressions(self._expansion)
        self._laws = Laws(self.regressions)
        self._exact: dict[Expr, Prediction] = {}
        self._lowerings: dict[frozenset[str], Lowering] = {}
        self._limits: dict[Expr, Limit | None] = {}
        self._series: dict[Problem, Series] = {}

    def _written_out(self, expr: Expr) -> Expr:
        """With the formula of each variable that is one number and draws nothing."""

        def formula(part: Expr) -> Expr | None:
            variable = self.reading.variables.get(part.name) if isinstance(part, Name) else None
            if variable and not (variable.varies & Varies.ROW or has_draws(variable.expr)):
                return substituted(variable.expr, formula)
            is_number = not varies(part) and isinstance(part, Call | FromFit) and constant(part) is None
            return self.reading.as_number(part) if is_number else None

        return substituted(self._in_place(expr), formula)

    def is_always_defined(self, expr: Expr) -> bool:
        with trying():
            return self.reading.is_always_defined(self._written_out(expr))
        return False

    # The exact rules

    def _as_total(self, expr: Expr) -> Prediction:
        is_linear = all(asked.what in ("coef", "predict", "resid") for asked in asked_of_fits(expr))
        if not is_linear or self.reading.gaps_but_for_fits(expr).is_random:
            raise NoRule
        summed = totals.Total.of_number(self._expansion(expr), self._expansion)
        found = totals.prediction(summed)
        return found if summed.is_of_plain_draws else found.with_moments_below(self.reading.tails(expr))

    def _as_contrast(self, expr: Expr) -> Prediction:
        value = self._laws.sums.of(expr)
        problem, contrast = self._laws.sums.contrast(value)
        regression = self.regressions.of(problem)
        if value.scale or not (regression.given and contrast.any()):
            raise NoRule
        return estimates.contrast_of(regression, contrast, value.offset, self.reading.tails(expr))

    def _by_its_law(self, expr: Expr) -> Prediction:
        found = self._laws.of(expr)
        return pivots.prediction(found.pivot, found.function)

    def _as_squares(self, expr: Expr) -> Prediction:
        root = self._laws.sums.root_of(expr)
        if not root.scale:
            raise NoRule
        regression = self.regressions.of(root.scale.problem)
        found = estimates.residual_squares(regression).times(root.scales**2 / (regression.df or 1))
        if root.scale.term is None:
            return found
        term = np.eye(len(regression.columns))[root.scale.term]
        if not regression.given:
            return found.times(self._laws.classical.root_of_factor(regression, term) ** 2)
        if not self.reading.tails(expr) > 1:
            raise NoRule
        return Prediction(found.mean).times(designs.mean_factor(regression, term))

    def _through_arithmetic(self, expr: Expr) -> Prediction:
        match expr:
            case Call("+" | "-" as sign, (a, b)) if (value := constant(b)) is not None:
                return self._exactly(a).times(1, value if sign == "+" else -value)
            case Call("+" | "-" as sign, (a, b)) if (value := constant(a)) is not None:
                return self._exactly(b).times(1 if sign == "+" else -1, value)
            case Call("*", (a, b)) if (value := constant(a)) or (value := constant(b)):
                return self._exactly(a if constant(a) is None else b).times(value)
            case Call("/", (a, b)) if value := constant(b):
                return self._exactly(a).times(1 / value)
            case Call("+" | "-" as sign, (a, b)) if self.reading.is_always_defined(expr):
                first, second = self._exactly(a).mean, self._exactly(b).times(1 if sign == "+" else -1).mean
                if first.value is not None and second.value is not None:
                    both = first.value + second.value
                    both = both if abs(both) > 1e-11 * abs(first.value) else 0.0
                    return Prediction(exactly(both, "The mean of a sum is the sum of the means."))
            case Call("^", (a, Number(2))):
                return Prediction(self._exactly(a).mse(0))
        raise NoRule

    def _exactly(self, expr: Expr) -> Prediction:
        if expr not in self._exact:
            found = Prediction()
            for rule in (
                self._as_total,
                self._as_contrast,
                self._by_its_law,
                self._as_squares,
                self._through_arithmetic,
            ):
                if found.is_whole:
                    break
                with trying():
                    found = found.completed_by(rule(expr))
            self._exact[expr] = found
        return self._exact[expr]

    # The large-sample rules

    def _limit(self, expr: Expr) -> Limit:
        if expr not in self._limits and self._has_time:
            found = None
            with integrating, trying():
                recipe = recipe_for(self.reading, [expr])
                key = frozenset(
                    [*recipe.variables, *recipe.draws, *(own.tobytes().hex() for own in recipe.design.values())]
                )
                if key not in self._lowerings:
                    self._lowerings = dict(list(self._lowerings.items())[-2:]) | {key: Lowering(recipe)}
                found = Limit(self._lowerings[key], self._lowerings[key](expr), order_of_scores(self.reading, expr))
            self._limits[expr] = found
        if not (limit := self._limits.get(expr)):
            raise NoRule
        return limit

    def _in_a_series(self, expr: Expr) -> tuple[Series, np.ndarray, float]:
        value = self._laws.sums.of(expr)
        problem, contrast = self._laws.sums.contrast(value)
        if value.scale or (problem.intercept and contrast[0]) or not self.reading.has_memory(*problem.inputs):
            raise NoRule
        if problem not in self._series:
            self._series[problem] = Series(self.reading, problem)
        return self._series[problem], contrast[1:], value.offset

    def _of_series(self, expr: Expr) -> Prediction:
        series, contrast, offset = self._in_a_series(expr)
        return series.prediction(contrast).times(1, offset)

    def _of_instruments(self, expr: Expr) -> Prediction:
        if not isinstance(expr, FromFit) or expr.what != "coef":
            raise NoRule
        return instruments.Instrumented(self.regressions, self.reading.model.estimator(expr.fit)).prediction(expr.term)

    def _of_population(self, expr: Expr) -> Prediction:
        return self._limit(expr).prediction()

    def _in_large_samples(self, expr: Expr) -> Prediction:
        rules: list[Callable[[Expr], Prediction]] = [self._of_instruments, self._of_series, self._of_population]
        for rule in rules:
            with trying():
                return rule(expr).with_moments_below(self.reading.tails(expr))
        return Prediction()

    def of(self, expr: Expr) -> Prediction:
        """For one number of a sample."""
        with trying():
            expr = self._written_out(expr)
            if self.reading.mixes_streams or is_fixed(expr):
                raise NoRule
            found = self._exactly(expr)
            return found if found.is_whole else found.completed_by(self._in_large_samples(expr))
        return Prediction()

    # Tests and intervals

    def _exact_rejection(self, watched: Watched, null: float, level: float, uses_normal: bool) -> Theory:
        value, error, df = watched.value, watched.se, watched.df and constant(watched.df)
        if watched.fit and isinstance(value, FromFit):
            problem, error = self.reading.model.estimator(watched.fit).problem, replace(value, what="se")
            self._laws.sums.of(error)
            if not uses_normal:
                with trying():
                    self._laws.classical.uniform_p(problem, value.term, null)
                    return exactly(1 - level, "All five assumptions hold, so its t ratio has the law that it assumes.")
            df = self._laws.classical.df(self.regressions.of(problem), is_of_slope=value.term == 1)
        if not error or (watched.df and not df):
            raise NoRule
        critical = t_critical(level, df) if df and not uses_normal else normal_critical(level)  # type: ignore[arg-type]
        misses = call(">", call("abs", call("-", value, Number(null))), call("*", Number(critical), error))
        return self._by_its_law(self._written_out(misses)).mean

    def _testing_in_a_design(self, value: FromFit, known: Prediction) -> Testing:
        """For classical errors from a fixed design, under normal noise of any covariance."""
        problem = self.reading.model.estimator(value.fit).problem
        regression, claimed = (
            self.regressions.of(problem),
            self._as_squares(call("^", replace(value, what="se"), Number(2))),
        )
        if regression.given or not is_normal(regression.response, regression.given) or not known.variance.value:
            raise NoRule
        weights = self.reading.weights(problem, value.term) ** 2
        leverage = float(np.nansum(weights * self.reading.example(FromFit("hatvalues", value.fit))) / weights.sum())
        ratio = known.variance.value / (claimed.mean.value or math.inf)
        nearness = Nearness(leverage * max(1, min(math.sqrt(ratio), 2) if ratio else math.inf))
        return Testing(0, 0, claimed.mean.value or 0, nearness, is_robust=False, has_a_limit=False)

    def _testing(self, watched: Watched, known: Prediction) -> Testing:
        value, error = self._written_out(watched.value), watched.se and self._written_out(watched.se)
        errors = self.reading.model.estimator(watched.fit).errors if watched.fit else None
        if errors and isinstance(value, FromFit):
            error = replace(value, what="se")
            with trying():
                return instruments.Instrumented(self.regressions, self.reading.model.estimator(value.fit)).testing(
                    value.term
                )
            with trying():
                series, contrast, _ = self._in_a_series(value)
                return series.testing(contrast, errors)
            with trying():
                return self._testing_in_a_design(value, known)
        is_grouped = self.reading.process.groups > 1
        if watched.bootstrap and watched.bootstrap.by_group != is_grouped:
            raise NoRule
        is_robust = not (errors and errors.kind == "classical")
        found = self._limit(value).testing(self._limit(error) if error else None, is_robust)
        if self.reading.model.inference_of(watched) != "percentiles":
            return found
        near, units = found.nearness, self._limit(value).units  # such an interval is too short in a small sample
        return found._replace(
            nearness=near._replace(leverage=max(near.leverage, 2.4 / units), skewness=2 * near.skewness)
        )

    def rejection(self, watched: Watched, null: float, level: float, uses_normal: bool = False) -> Theory:
        """Of this value, by its interval or its test. With `uses_normal`, that law stands in for t."""
        if watched.is_test and isinstance(watched.value, FromFit):
            return self.of(call("<=", replace(watched.value, what="p"), Number(1 - level))).mean
        if self.reading.mixes_streams or is_fixed(self._written_out(watched.value)):
            return Theory()
        with trying():
            return self._exact_rejection(watched, null, level, uses_normal)
        with trying():
            known = self.of(watched.value)
            testing = self._testing(watched, known)
            if known.mean.kind == "exact" and known.mean.value is not None:
                centred = testing.nearness._replace(bias=0)
                testing = testing._replace(centre=known.mean.value, tolerance=known.tolerance, nearness=centred)
            if known.variance.kind == "exact" and known.variance.value and not testing.variance:
                testing = testing._replace(variance=known.variance.value)
            return testing.rejection(null, level, self._df_of(watched), uses_normal)
        return Theory()

    def _df_of(self, watched: Watched) -> float:
        """In a typical sample, and infinite for a z test."""
        estimator = self.reading.model.estimator(watched.fit) if watched.fit else None
        has_t = estimator and not estimator.uses_normal and self.reading.model.inference_of(watched) == "error"
        df = replace(watched.value, what="df") if has_t and isinstance(watched.value, FromFit) else watched.df
        if not (value := float(self.reading.example(self._in_place(df))[0]) if df else math.inf) > 0:
            raise NoRule
        return value


@lru_cache(maxsize=2)
def theorist_of(model: BoundModel, seed: int, has_time: bool) -> Theorist:
    return Theorist(model, seed, has_time)
