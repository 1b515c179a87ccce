"""A number of one sample as a constant, plus multiples of some estimates, plus a multiple of a standard error."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.inference import t_critical
from simcore.estimators.problem import Problem
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Expr, FromFit, Number, Varies, call, summed
from simcore.model.functions import filters_around, varies
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.regression import Regressions, as_powers


class Scale(NamedTuple):
    """The residual sd of a fit, or else the classical error of one of its coefficients."""

    problem: Problem
    term: int | None = None


class Sum(NamedTuple):
    offset: float = 0.0
    estimates: Mapping[Expr, float] = {}  # with the factor of each
    scale: Scale | None = None
    scales: float = 0.0  # the factor of that

    def times(self, factor: float) -> "Sum":
        estimates = {estimate: factor * own for estimate, own in self.estimates.items()}
        return Sum(factor * self.offset, estimates, self.scale, factor * self.scales)

    def plus(self, other: "Sum") -> "Sum":
        if self.scale and other.scale and self.scale != other.scale:
            raise NoRule
        both = {**self.estimates, **other.estimates}
        estimates = {key: self.estimates.get(key, 0) + other.estimates.get(key, 0) for key in both}
        scales = self.scales + other.scales
        return Sum(
            offset=self.offset + other.offset,
            estimates={key: factor for key, factor in estimates.items() if factor},
            scale=(self.scale or other.scale) if scales else None,
            scales=scales,
        )

    @property
    def of_estimates(self) -> Expr:
        """Without its offset and its scale."""
        return summed([call("*", Number(factor), estimate) for estimate, factor in self.estimates.items()])


def mean_as_fit(values: Expr) -> Problem:
    """The fit whose intercept is the mean of these values, and whose s is their sd."""
    tests, response = filters_around(values)
    where = None
    for test in tests:
        where = call("&", where, test) if where else test
    return Problem(method="ols", response=response, where=where)


class Sums:
    """Takes expressions apart. Its methods raise NoRule."""

    def __init__(self, regressions: Regressions) -> None:
        self._regressions, self._model = regressions, regressions.reading.model

    def _df(self, problem: Problem) -> int:
        if not (df := self._regressions.of(problem).df):
            raise NoRule
        return df

    def _problem(self, asked: FromFit) -> Problem:
        estimator = self._model.estimator(asked.fit)
        if estimator.problem.method != "ols":
            raise NoRule
        if asked.what in ("se", "confint") and (not estimator.errors or estimator.errors.kind != "classical"):
            raise NoRule
        return estimator.problem

    def root_of(self, square: Expr) -> Sum:
        """For a multiple of a squared scale, such as rss(fit)/n."""
        match square:
            case Call("var", (values,)):
                return Sum(scale=Scale(mean_as_fit(values)), scales=1)
            case Call("sum" | "mean" as how, (Call("^", (Call("-", (values, centre)), Number(2))),)) if centre == call(
                "mean", values
            ):
                df = self._df(mean_as_fit(values))
                return Sum(scale=Scale(mean_as_fit(values)), scales=math.sqrt(df if how == "sum" else df / (df + 1)))
            case FromFit("rss"):
                return Sum(scale=Scale(self._problem(square)), scales=math.sqrt(self._df(self._problem(square))))
            case Call("^", (root, Number(2))) if (found := self.of(root)).scale and not (
                found.estimates or found.offset
            ):
                return found._replace(scales=abs(found.scales))
            case Call("*" | "/" as sign, (rest, factor)) if (value := constant(factor) or 0) > 0:
                return self.root_of(rest).times(value ** (0.5 if sign == "*" else -0.5))
            case Call("*", (factor, rest)) if (constant(factor) or 0) > 0:
                return self.root_of(call("*", rest, factor))
        raise NoRule

    def _of_fit(self, asked: FromFit) -> Sum:
        match asked.what:
            case "coef" | "predict":
                return Sum(estimates={asked: 1})
            case "se" | "sigma":
                return Sum(scale=Scale(self._problem(asked), asked.term if asked.what == "se" else None), scales=1)
            case "confint" if (share := constant(asked.args[0])) is not None:
                problem = self._problem(asked)
                critical = math.copysign(t_critical(abs(2 * share - 1), self._df(problem)), share - 0.5)
                return Sum(0, {FromFit("coef", asked.fit, asked.term): 1}, Scale(problem, asked.term), critical)
        raise NoRule

    def of(self, expr: Expr) -> Sum:
        if (value := constant(expr)) is not None:
            return Sum(value)
        match expr:
            case Call("+" | "-" as sign, (a, b)):
                return self.of(a).plus(self.of(b).times(1 if sign == "+" else -1))
            case Call("negative", (a,)):
                return self.of(a).times(-1)
            case Call("*", (a, b)) if (factor := constant(a)) is not None or (factor := constant(b)) is not None:
                return self.of(a if constant(a) is None else b).times(factor)
            case Call("/", (a, b)) if divisor := constant(b):
                return self.of(a).times(1 / divisor)
            case Call("sqrt", (square,)):
                return self.root_of(square)
            case Call("sd", args):
                return self.root_of(Call("var", args))
            case Call("sum", (values,)) if self._regressions.of(mean_as_fit(values)).df:
                return Sum(estimates={call("mean", values): self._df(mean_as_fit(values)) + 1})
            case Call("mean" | "sum" | "last"):
                return Sum(estimates={expr: 1})
            case FromFit():
                return self._of_fit(expr)
        raise NoRule

    def _as_contrast(self, estimate: Expr) -> tuple[Problem, Floats]:
        match estimate:
            case Call("mean", (values,)):
                return mean_as_fit(values), np.ones(1)
            case FromFit("predict"):
                point = list(map(as_powers, estimate.args))
                if all(varies(column) == Varies.NEVER for column in point):
                    return self._problem(estimate), np.array(list(map(self._regressions.reading.fixed, point)))
            case FromFit("coef"):
                regression = self._regressions.of(self._problem(estimate))
                if not regression.has_orthogonal_polynomials:
                    return regression.problem, np.eye(len(regression.columns))[estimate.term]
        raise NoRule

    def contrast(self, value: Sum) -> tuple[Problem, Floats]:
        """Its estimates, if all are of one fit: that fit, and the factor of each of its coefficients."""
        parts = [(*self._as_contrast(estimate), factor) for estimate, factor in value.estimates.items()]
        if len({problem for problem, _, _ in parts}) != 1:
            raise NoRule
        return parts[0][0], np.sum([factor * contrast for _, contrast, factor in parts], axis=0)
