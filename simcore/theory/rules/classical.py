"""The t, F and χ² laws of a fit for which all five assumptions hold, and of the tests that are such fits."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.problem import Problem
from simcore.model.expressions import Expr, Number, call, replaced
from simcore.theory.rules import designs
from simcore.theory.rules.moments import NOTHING, known
from simcore.theory.rules.pivots import PIVOT, Pivot
from simcore.theory.rules.polynomials import NoRule, Streams, total
from simcore.theory.rules.reading import is_fixed
from simcore.theory.rules.regression import Regression, Regressions
from simcore.theory.rules.sums import Scale, mean_as_fit

UNIFORM = call("pf", PIVOT, Number(2), Number(2))


class Pivoted(NamedTuple):
    """A function of one random number whose law is known."""

    pivot: Pivot
    identity: object  # which number that is
    function: Expr  # of PIVOT
    streams: Streams  # the draws that it depends on
    given: Streams = NOTHING  # further ones, whose values do not change its law

    def then(self, function: Expr) -> "Pivoted":
        """With a further function of PIVOT applied."""
        return self._replace(function=replaced(function, {PIVOT: self.function}))

    def times(self, factor: float) -> "Pivoted":
        return self.then(call("*", Number(factor), PIVOT))


def _rounded(values: Floats | float) -> tuple[float, ...]:
    return tuple(float(f"{value:.11g}") + 0.0 for value in np.ravel(values))


def _pivoted(regression: Regression, pivot: Pivot, identity: object) -> Pivoted:
    streams = regression.expansion(regression.problem.response).streams
    if pivot.shifts[1:] or not regression.noise.streams <= streams:  # a split shock may belong to any of them
        is_apart = streams.isdisjoint(regression.given) and not pivot.shifts[1:]
        given = regression.given if is_apart else NOTHING
        return Pivoted(pivot, identity, PIVOT, streams | (regression.given - given), given)
    return Pivoted(pivot, identity, PIVOT, streams - regression.given, regression.given)


class Classical:
    """Its methods raise NoRule."""

    def __init__(self, regressions: Regressions) -> None:
        self._regressions, self._reading = regressions, regressions.reading

    def _read(self, problem: Problem) -> tuple[Regression, Floats, float]:
        """With its true coefficients and its σ."""
        regression = self._regressions.of(problem)
        if not regression.is_classical or regression.coefficients is None:
            raise NoRule
        return regression, regression.coefficients, math.sqrt(regression.common_variance or 0)

    def df(self, regression: Regression, is_of_slope: bool = False) -> int:
        if is_of_slope and len(regression.columns) == 2 and regression.has_fixed_rows and regression.used.sum() > 2:
            return regression.df or int(regression.used.sum()) - 2  # a sample with more has no slope
        if not regression.df:
            raise NoRule
        return regression.df

    def root_of_factor(self, regression: Regression, contrast: Floats) -> float:
        """√(c′(X′X)⁻¹c), for a fixed design."""
        if regression.given:
            raise NoRule
        fit = self._reading.fitted(regression.problem)
        weights = sum(contrast[term] * fit.solution.weights(term)[0] for term in np.nonzero(contrast)[0].tolist())
        return float(np.linalg.norm(weights))

    def _factor_of(self, regression: Regression, scale: Scale) -> float:
        return (
            1.0 if scale.term is None else self.root_of_factor(regression, np.eye(len(regression.columns))[scale.term])
        )

    def scale(self, scale: Scale) -> Pivoted:
        regression, _, sigma = self._read(scale.problem)
        df, size = self.df(regression), sigma * self._factor_of(regression, scale)
        chi_square = _pivoted(regression, Pivot("chisq", df), ("s", scale.problem))
        return chi_square.then(call("*", Number(size), call("sqrt", call("/", PIVOT, Number(df)))))

    def distance(self, problem: Problem, contrast: Floats, offset: float) -> float:
        """The mean of the offset plus that combination of the coefficients."""
        terms = (contrast * self._read(problem)[1])[contrast != 0]
        if not math.isfinite(distance := offset + float(terms.sum())):
            raise NoRule
        return distance if abs(distance) > 1e-11 * (abs(offset) + np.abs(terms).sum()) else 0.0

    def ratio(self, contrast: Floats, offset: float, scale: Scale) -> Pivoted:
        """Of the offset plus a combination of the coefficients, to a scale of the same fit."""
        regression, _, sigma = self._read(scale.problem)
        places = np.nonzero(contrast)[0].tolist()
        size = float(contrast[places[0]])
        contrast, offset = contrast / size, offset / size
        distance, is_own = self.distance(scale.problem, contrast, offset) / sigma, places == [scale.term]
        if not is_own:
            size *= self.root_of_factor(regression, contrast) / self._factor_of(regression, scale)
        pivot = Pivot("t", self.df(regression, is_of_slope=places == [1] and scale.problem.intercept))
        if distance and not regression.given:
            pivot = replace(pivot, shifts=_rounded(np.array(distance / self.root_of_factor(regression, contrast))))
        elif distance:
            others = [place for place in range(len(contrast)) if place != places[0]]
            spread = designs.spread_left(regression, regression.columns[places[0]], others)
            pivot = replace(pivot, shifts=_rounded(distance * np.sqrt(spread.values)), masses=_rounded(spread.masses))
        return _pivoted(regression, pivot, ("t", scale.problem, _rounded(np.append(contrast, offset)))).times(size)

    def uniform_p(self, problem: Problem, term: int, null: float = 0.0) -> Pivoted:
        """The p of a true value, whatever the degrees of freedom."""
        if self.distance(problem, np.eye(len(self._regressions.of(problem).columns))[term], -null):
            raise NoRule
        return _pivoted(self._regressions.of(problem), Pivot("F", 2, 2), ("p", problem, term, null)).then(UNIFORM)

    def f_ratio(self, small: Problem, large: Problem) -> Pivoted:
        """That the larger fit adds nothing."""
        (regression, coefficients, sigma), inner = self._read(large), self._regressions.of(small)
        fit, df = self._reading.fitted(small), self.df(regression)
        if not inner.df or inner.df <= df or not np.array_equal(inner.used, regression.used):
            raise NoRule
        pivot = Pivot("F", df, inner.df - df)
        if inner.span.coordinates(regression.mean) is not None:
            pass
        elif not regression.given and not small.absorb:
            basis, root = (self._reading.in_all_rows(small, own[0]) for own in (fit.solution.basis, fit.rows.ones))
            mean = np.where(root == 0, 0, root * known(regression.mean))
            pivot = replace(pivot, shifts=_rounded(np.sum((mean - basis @ mean @ basis) ** 2) / sigma**2))
        else:
            keys = [column.key for column in inner.columns]
            others = [place for place, column in enumerate(regression.columns) if column.key in keys]
            added = [place for place in range(len(coefficients)) if place not in others]
            if len(others) < len(keys) or np.isnan(coefficients[added]).any():
                raise NoRule
            signal = total(regression.columns[place].times(coefficients[place]) for place in added)
            spread = designs.spread_left(regression, signal, others)
            pivot = replace(pivot, shifts=_rounded(spread.values / sigma**2), masses=_rounded(spread.masses))
        return _pivoted(regression, pivot, ("F", small.regressors, large))

    def squared_residual(self, problem: Problem, row: int) -> Pivoted:
        """As rstandard scales it. Over the df, it has a beta law."""
        regression = self._read(problem)[0]
        if (df := self.df(regression)) < 2:
            raise NoRule
        share = call("/", PIVOT, call("+", PIVOT, Number(df - 1)))
        return _pivoted(regression, Pivot("F", df - 1, 1), ("residual", problem, row)).then(share).times(df)

    def _two_samples(self, test: Problem) -> Pivoted:
        problems = [replace(mean_as_fit(values), where=test.where) for values in (test.response, *test.regressors)]
        if any(mean_as_fit(values).where for values in (test.response, *test.regressors)) and not test.where:
            problems = list(map(mean_as_fit, (test.response, *test.regressors)))
        elif any(mean_as_fit(values).where for values in (test.response, *test.regressors)):
            raise NoRule
        (first, (mean1,), sd1), (second, (mean2,), sd2) = map(self._read, problems)
        streams = [own.expansion(own.problem.response).streams for own in (first, second)]
        is_apart = streams[0].isdisjoint(streams[1]) or not (first.used & second.used).any()
        if not (is_apart and math.isclose(sd1, sd2, rel_tol=1e-12)) or first.given or second.given:
            raise NoRule
        n1, n2 = self.df(first) + 1, self.df(second) + 1
        shift = round((mean1 - mean2 - test.number("mu")) / sd1 / math.sqrt(1 / n1 + 1 / n2), 11)
        if not math.isfinite(shift):
            raise NoRule
        return Pivoted(Pivot("t", n1 + n2 - 2, shifts=(shift,)), ("t", test), PIVOT, streams[0] | streams[1])

    def test_statistic(self, test: Problem) -> Pivoted:
        if test.method == "f_test":
            return self.f_ratio(*test.parts)
        line = Problem(method="ols", response=test.response, where=test.where)
        if test.method == "t.test" and not (test.groups or test.regressors):
            return self.ratio(np.ones(1), -test.number("mu"), Scale(line, 0))
        if not test.number("var.equal") or test.method not in ("t.test", "oneway.test"):
            raise NoRule
        if not test.groups:
            return self._two_samples(test)
        levels = self._reading.example(test.groups)[self._regressions.of(replace(line, groups=test.groups)).used]
        levels = np.unique(levels).tolist()
        is_known = is_fixed(test.groups) or self._regressions.expansion.is_binary(
            self._regressions.expansion(test.groups)
        )
        if not is_known or not 1 < len(levels) <= (2 if test.method == "t.test" else 50):
            raise NoRule
        by_level = replace(line, regressors=tuple(call("==", test.groups, Number(level)) for level in levels[1:]))
        if test.method == "oneway.test":
            return self.f_ratio(line, by_level)
        return self.ratio(np.array([0.0, -1.0]), -test.number("mu"), Scale(by_level, 1))


def p_of(statistic: Pivoted, side: float = 0) -> Pivoted:
    """For a t or an F. `side` is 1 or −1 for a one-sided t test."""
    df = Number(statistic.pivot.df)
    if statistic.pivot.name == "F":  # as the lower tail of its inverse, which keeps the digits of a small p
        return statistic.then(call("pf", call("/", Number(1), PIVOT), df, Number(statistic.pivot.df1)))
    if side:
        return statistic.then(call("pt", call("*", Number(-side), PIVOT), df))
    return statistic.then(call("*", Number(2), call("pt", call("negative", call("abs", PIVOT)), df)))
