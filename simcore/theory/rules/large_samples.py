"""The large-sample rules, in the order in which they are asked."""

from collections.abc import Callable
from time import monotonic

import numpy as np

from simcore.estimators.problem import Problem
from simcore.model.expressions import (
    Expr,
    FromFit,
)
from simcore.theory.predictions import Prediction
from simcore.theory.rules import instruments
from simcore.theory.rules.exact import ExactRules
from simcore.theory.rules.limits import Limit
from simcore.theory.rules.lowering import Lowering, order_of_scores, recipe_for
from simcore.theory.rules.polynomials import NoRule, digest, trying
from simcore.theory.rules.series import Series


class Stopwatch:
    """Adds up the time that is spent inside it."""

    seconds = 0.0

    def __enter__(self) -> None:
        self._start = monotonic()

    def __exit__(self, *error: object) -> None:
        self.seconds += monotonic() - self._start


integrating = Stopwatch()  # over populations, so that a window can tell whose theory is slow


class LargeSampleRules:
    def __init__(self, exact: ExactRules, has_time: bool) -> None:
        """Unless it `has_time`, it leaves out the rule that integrates over a population."""
        self.reading, self._exact, self._has_time = exact.reading, exact, has_time
        self._lowerings: dict[frozenset[str], Lowering] = {}
        self._limits: dict[Expr, Limit | None] = {}
        self._series: dict[Problem, Series] = {}

    def limit(self, expr: Expr) -> Limit:
        if expr not in self._limits and self._has_time:
            found = None
            with integrating, trying():
                recipe = recipe_for(self.reading, [expr])
                key = frozenset([*recipe.variables, *recipe.draws, *(digest(own) for own in recipe.design.values())])
                if key not in self._lowerings:
                    self._lowerings = dict(list(self._lowerings.items())[-2:]) | {key: Lowering(recipe)}
                found = Limit(self._lowerings[key], self._lowerings[key](expr), order_of_scores(self.reading, expr))
            self._limits[expr] = found
        if not (limit := self._limits.get(expr)):
            raise NoRule
        return limit

    def in_a_series(self, expr: Expr) -> tuple[Series, np.ndarray, float]:
        value = self._exact.laws.sums.of(expr)
        problem, contrast = self._exact.laws.sums.contrast(value)
        if value.scale or (problem.intercept and contrast[0]) or not self.reading.has_memory(*problem.inputs):
            raise NoRule
        if problem not in self._series:
            self._series[problem] = Series(self.reading, problem)
        return self._series[problem], contrast[1:], value.offset

    def _of_series(self, expr: Expr) -> Prediction:
        series, contrast, offset = self.in_a_series(expr)
        return series.prediction(contrast).times(1, offset)

    def _of_instruments(self, expr: Expr) -> Prediction:
        if not isinstance(expr, FromFit) or expr.what != "coef":
            raise NoRule
        return instruments.Instrumented(self._exact.regressions, self.reading.model.estimator(expr.fit)).prediction(
            expr.term
        )

    def _of_population(self, expr: Expr) -> Prediction:
        return self.limit(expr).prediction()

    def of(self, expr: Expr) -> Prediction:
        rules: list[Callable[[Expr], Prediction]] = [self._of_instruments, self._of_series, self._of_population]
        for rule in rules:
            with trying():
                return rule(expr).with_moments_below(self.reading.tails(expr))
        return Prediction()
