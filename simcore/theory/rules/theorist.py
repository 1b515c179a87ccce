"""Asks the rules in turn about a number of a model, the exact ones first."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Number,
    Varies,
    call,
    has_draws,
    substituted,
)
from simcore.model.functions import varies
from simcore.program.bound import BoundModel, Watched
from simcore.theory.predictions import Prediction, Theory
from simcore.theory.rules.exact import ExactRules
from simcore.theory.rules.inference import Inference
from simcore.theory.rules.large_samples import LargeSampleRules
from simcore.theory.rules.polynomials import NoRule, trying
from simcore.theory.rules.reading import Reading, is_fixed
from simcore.theory.rules.symmetry import without_shuffle


class Theorist:
    """It holds large arrays, so keep what it gives and not itself."""

    def __init__(self, model: BoundModel, seed: int, has_time: bool = True) -> None:
        """Unless it `has_time`, it leaves out the rule that integrates over a population."""
        self.reading = Reading(model, seed)
        self._in_place: Callable[[Expr], Expr] = lambda expr: expr
        with trying():
            unshuffled, self._in_place = without_shuffle(self.reading)
            self.reading = Reading(unshuffled, seed)
        self._exact = ExactRules(self.reading)
        self._large = LargeSampleRules(self._exact, has_time)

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

    def _of_error(self, expr: Expr) -> Prediction:
        """The mean of a standard error, or of its square."""
        error, power = (
            (expr.args[0], 1)
            if isinstance(expr, Call) and expr.args[1:] == (Number(2),) and expr.name == "^"
            else (expr, 0.5)
        )
        with trying():
            if (
                isinstance(error, FromFit)
                and error.what == "se"
                and not self.reading.model.estimator(error.fit).method.is_test
            ):
                watched = Watched(error.fit, "", replace(error, what="coef"), None)
                return Prediction(
                    Inference(self._exact, self._large, watched)
                    .testing()
                    .typical_claim()
                    .changed(lambda variance: variance**power)
                )
        return Prediction()

    def of(self, expr: Expr) -> Prediction:
        """For one number of a sample."""
        with trying():
            expr = self._written_out(expr)
            if is_fixed(expr):
                raise NoRule
            found = self._exact.of(expr)
            if not found.is_whole:
                found = found.completed_by(self._large.of(expr))
            return found.completed_by(self._of_error(expr)) if found.mean.says_nothing else found
        return Prediction()

    def rejection(self, watched: Watched, null: float, level: float, uses_normal: bool = False) -> Theory:
        """Of this value, by its interval or its test. With `uses_normal`, that law stands in for t."""
        if watched.is_test and isinstance(watched.value, FromFit):
            return self.of(call("<=", replace(watched.value, what="p"), Number(1 - level))).mean
        with trying():
            value, error, df = (expr and self._written_out(expr) for expr in (watched.value, watched.se, watched.df))
            if not value or is_fixed(value):
                raise NoRule
            inference = Inference(self._exact, self._large, watched._replace(value=value, se=error, df=df))
            with trying():
                return inference.exact_rejection(null, level, uses_normal)
            return inference.testing().rejection(null, level, inference.df(), uses_normal)
        return Theory()


@lru_cache(maxsize=2)
def theorist_of(model: BoundModel, seed: int, has_time: bool) -> Theorist:
    return Theorist(model, seed, has_time)
