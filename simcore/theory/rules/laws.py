"""Follows the arithmetic of a watched number down to one random number whose law is known."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import scipy

from simcore.estimators.problem import Problem
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Expr, FromFit, Name, Number, call, replaced, walk
from simcore.model.functions import FUNCTIONS, MISSING
from simcore.theory.rules import pivots, shocks
from simcore.theory.rules.classical import UNIFORM, Classical, Pivoted, p_of
from simcore.theory.rules.pivots import PIVOT, Pivot
from simcore.theory.rules.polynomials import NoRule, Shock
from simcore.theory.rules.reading import design_of, is_fixed
from simcore.theory.rules.regression import Regressions
from simcore.theory.rules.sums import Scale, Sum, Sums, mean_as_fit
from simcore.theory.rules.totals import Total

_COMPARISONS = ("<", "<=", ">", ">=")
_LARGEST_COUNT = 100_000
# The law → its quantile at the share PIVOT, from the arguments that its shock was standardised from
_QUANTILES: Mapping[str, Callable[..., Expr]] = {
    "normal": lambda mean, sd: call("qnorm", PIVOT),
    "uniform": lambda low, high: PIVOT,
    "exponential": lambda rate: call("negative", call("log", call("-", Number(1), PIVOT))),
    "lognormal": lambda mu, sd: call("exp", call("+", mu, call("*", sd, call("qnorm", PIVOT)))),
    "t": lambda df: call("qt", PIVOT, df),
    "cauchy": lambda centre, scale: call("qt", PIVOT, Number(1)),
    "chisq": lambda df: call("qchisq", PIVOT, df),
    "gamma": lambda shape, rate: call("/", call("qchisq", PIVOT, call("+", shape, shape)), call("+", rate, rate)),
}


def _line(offset: float, slope: float) -> Expr:
    return call("+", Number(offset), call("*", Number(slope), PIVOT))


def _uniform_in_order(rank: int, count: int) -> tuple[Pivot, Expr]:
    """The value of this rank among so many uniform ones. It has a beta law, and so is a function of an F."""
    odds = call("*", Number(rank / (count + 1 - rank)), PIVOT)
    return Pivot("F", 2 * (count + 1 - rank), 2 * rank), call("/", odds, call("+", Number(1), odds))


def _are_independent(parts: Sequence[Pivoted]) -> bool:
    streams = [stream for part in parts for stream in part.streams]
    return len(set(streams)) == len(streams) and all(part.given.isdisjoint(streams) for part in parts)


def _joined(parts: Sequence[Pivoted], pivot: Pivot, function: Expr) -> Pivoted:
    streams = frozenset(stream for part in parts for stream in part.streams)
    given = frozenset(stream for part in parts for stream in part.given)
    return Pivoted(pivot, tuple((part.identity, part.function) for part in parts), function, streams, given)


def _as_count(part: Pivoted) -> tuple[list[float], list[float]]:
    """Its values and their chances."""
    if part.pivot.name == "count":
        return pivots.values_of(part.function, np.array(part.pivot.shifts)).tolist(), list(part.pivot.masses)
    if not np.isin(pivots.values_of(part.function, part.pivot.grid[0][::40]), (0, 1)).all():
        raise NoRule
    found = pivots.prediction(part.pivot, part.function)
    if found.mean.value is None or found.shape:
        raise NoRule
    return [0.0, 1.0], [1 - found.mean.value, found.mean.value]


class Laws:
    """Its methods raise NoRule."""

    def __init__(self, regressions: Regressions) -> None:
        self._regressions, self._reading = regressions, regressions.reading
        self.sums, self.classical = Sums(regressions), Classical(regressions)
        self._known: dict[Expr, Pivoted | None] = {}

    def of(self, expr: Expr) -> Pivoted:
        if expr not in self._known:
            found = None
            with suppress(NoRule):
                found = self._found(expr)
            self._known[expr] = found
        if not (found := self._known[expr]):
            raise NoRule
        return found

    def _found(self, expr: Expr) -> Pivoted:
        with suppress(NoRule):
            return self._of_sum(self.sums.of(expr))
        match expr:
            case FromFit():
                return self._of_fit(expr)
            case Call("var"):
                return self._of_sum(self.sums.root_of(expr)).then(call("^", PIVOT, Number(2)))
            case Call("cor", (x, y)):
                line = Problem(method="ols", response=y, regressors=(x,))
                t = self.classical.ratio(np.array([0.0, 1.0]), 0, Scale(line, 1))
                return t.then(call("/", PIVOT, call("sqrt", call("+", call("*", PIVOT, PIVOT), Number(t.pivot.df)))))
            case Call("median" | "quantile" | "minimum" | "maximum"):
                return self._in_order(expr)
            case Call("last", (Name(name),)) if name in self._reading.variables:
                return self._of_last_row(self._reading.variables[name].expr)
            case Call(name) if FUNCTIONS[name].over == "row":
                return self._of_call(expr)
        raise NoRule

    def _of_sum(self, value: Sum) -> Pivoted:
        if value.scale and not value.estimates:
            return self.classical.scale(value.scale).then(_line(value.offset, value.scales))
        if value.scale or not value.estimates:
            raise NoRule
        size = next(iter(value.estimates.values()))
        return self._of_total(value.times(1 / size).of_estimates).then(_line(value.offset, size))

    def _of_total(self, expr: Expr) -> Pivoted:
        """For a sum of normal shocks, or a sum of like shocks whose law is closed under adding."""
        expansion = self._regressions.expansion
        summed = Total.of_number(expansion(expr), expansion)
        streams = summed.polynomial.streams
        if summed.is_normal and streams and summed.variance > summed.tolerance**2 + 1e-200:
            return Pivoted(Pivot("normal"), expr, _line(summed.mean, math.sqrt(summed.variance)), streams)
        match summed.parts:
            case [(part, repeats)] if len(part.terms) == 1 and len(monomial := next(iter(part.terms))) == 1:
                atom, weights = monomial[0], np.broadcast_to(part.terms[monomial], self._reading.n)
            case _:
                raise NoRule
        weights = weights[weights != 0]
        if not (atom.is_local and atom.is_alike) or not len(weights) or np.ptp(weights) > 1e-12 * abs(weights[0]):
            raise NoRule
        count, weight = len(weights) // repeats, float(weights[0])
        if atom.chance is not None and count <= _LARGEST_COUNT:
            ones = np.arange(count + 1.0)
            logs = scipy.special.xlogy(ones, atom.chance) + scipy.special.xlog1py(count - ones, -atom.chance)
            pivot = pivots.counted(ones, np.exp(logs - scipy.special.betaln(ones + 1, count - ones + 1)) / (count + 1))
            return Pivoted(pivot, expr, self._counting(summed.centre(), weight), streams)
        if not isinstance(atom, Shock) or atom.args:
            raise NoRule
        mean, sd = map(float, shocks.centre_and_scale(atom.law, atom.numbers))
        offset = summed.centre() - count * weight * mean / sd
        offset = offset if abs(offset) > 1e-12 * abs(summed.centre()) else 0.0
        if atom.law in ("exponential", "gamma", "chisq"):
            pivot = Pivot("chisq", round(2 * count * (mean / sd) ** 2, 9))
            return Pivoted(pivot, expr, _line(offset, weight * sd / (2 * mean)), streams)
        if atom.law != "poisson" or count * mean > _LARGEST_COUNT:
            raise NoRule
        events = np.arange(math.ceil(count * mean + 10 * math.sqrt(count * mean) + 30.0), dtype=float)
        chances = np.exp(events * math.log(count * mean) - count * mean - scipy.special.gammaln(events + 1))
        return Pivoted(pivots.counted(events, chances), expr, self._counting(offset, weight / sd), streams)

    @staticmethod
    def _counting(offset: float, step: float) -> Expr:
        """By a division where a sample has one, so that a comparison with 0.3 comes out as it does there."""
        if math.isclose(1 / step, round(1 / step), rel_tol=1e-12):
            return call("+", Number(offset), call("/", PIVOT, Number(round(1 / step))))
        return _line(offset, step)

    def _in_order(self, summary: Call) -> Pivoted:
        """For a median, an extreme or a quantile that falls on one of the rows."""
        share = {"median": 0.5, "minimum": 0.0, "maximum": 1.0}.get(summary.name, constant(summary.args[-1]))
        regression = self._regressions.of(mean_as_fit(summary.args[0]))
        values, count = regression.response, int(regression.used.sum())
        if share is None or regression.given or not (values.is_alike and regression.is_independent and count):
            raise NoRule
        place = share * (count - 1)
        match list(values.random):
            case [((Shock(args=()) as shock,), slope)] if shock.law in _QUANTILES and abs(place - round(place)) < 1e-9:
                centre, scale = map(float, shocks.centre_and_scale(shock.law, shock.numbers))
                pivot, uniform = _uniform_in_order(round(place) + 1 if slope > 0 else count - round(place), count)
                quantile = _QUANTILES[shock.law](*(Number(float(value)) for value in shock.numbers))
                line = _line(float(values.constant - slope * centre / scale), float(slope / scale))
                streams = regression.expansion(regression.problem.response).streams
                return Pivoted(pivot, summary, uniform, streams).then(quantile).then(line)
        raise NoRule

    def _of_last_row(self, value: Expr) -> Pivoted:
        """For Cook's distance and the scaled residuals."""
        if not isinstance(value, FromFit) or value.what not in ("cooks.distance", "rstudent"):
            raise NoRule
        problem = self._reading.model.estimator(value.fit).problem
        if problem.method != "ols" or not math.isfinite(self._reading.example(value)[-1]):
            raise NoRule
        square = self.classical.squared_residual(problem, self._reading.n)
        if value.what == "rstudent":
            return square._replace(pivot=Pivot("t", square.pivot.df), identity=value, function=PIVOT)
        if not is_fixed(*design_of(problem)):
            raise NoRule
        leverages = self._reading.example(FromFit("hatvalues", value.fit))
        return square.times(leverages[-1] / (1 - leverages[-1]) / np.nansum(leverages))

    def _of_fit(self, asked: FromFit) -> Pivoted:
        estimator = self._reading.model.estimator(asked.fit)
        problem = estimator.problem
        if estimator.method.is_test and asked.what in ("statistic", "p"):
            statistic = self.classical.test_statistic(problem)
            return p_of(statistic, problem.number("alternative")) if asked.what == "p" else statistic
        if asked.what == "rss":
            return self._of_sum(self.sums.root_of(asked)).then(call("^", PIVOT, Number(2)))
        if asked.what == "p":
            error = replace(asked, what="se")
            with suppress(NoRule):
                return p_of(self.of(call("/", replace(asked, what="coef"), error)))
            self.sums.of(error)
            return self.classical.uniform_p(problem, asked.term)
        if problem.method != "ols" or asked.what not in ("f", "r2", "adj_r2") or problem.absorb:
            raise NoRule
        inputs = (*problem.also_defined, *problem.regressors)
        f = self.classical.f_ratio(replace(problem, regressors=(), terms=(), also_defined=inputs), problem)
        df, df1 = f.pivot.df, f.pivot.df1
        left = call("/", Number(df if asked.what == "r2" else df + df1), _line(df, df1))
        return f if asked.what == "f" else f.then(call("-", Number(1), left))

    def _over_scale(self, expr: Expr, scale: Scale) -> Expr | Pivoted:
        """Divided by that scale, for an expression that grows in proportion to it and to the estimate's distance."""
        with suppress(NoRule):
            value = self.sums.of(expr)
            if value.scale in (None, scale) and not (value.estimates or value.offset):
                return Number(value.scales)
            problem, contrast = self.sums.contrast(value)
            if value.scale in (None, scale) and problem == scale.problem and contrast.any():
                return self.classical.ratio(contrast, value.offset, scale).then(_line(value.scales, 1))
        match expr:
            case Call("abs" | "negative" | "+" | "-" | "min" | "max", args):
                return self._applied(expr.name, [self._over_scale(arg, scale) for arg in args])
        raise NoRule

    def _scale_in(self, expr: Expr) -> Scale:
        for part in walk(expr):
            with suppress(NoRule):
                if scale := self.sums.of(part).scale:
                    return scale
        raise NoRule

    def _applied(self, name: str, args: Sequence[Expr | Pivoted]) -> Pivoted:
        """For a function that goes row by row. Each argument is a constant, or has a known law."""
        parts = [arg for arg in args if isinstance(arg, Pivoted)]
        if not parts:
            raise NoRule
        if all(part.identity == parts[0].identity for part in parts):
            return parts[0]._replace(function=Call(name, tuple(getattr(arg, "function", arg) for arg in args)))
        if len(parts) < len(args) or not _are_independent(parts):
            raise NoRule
        if name in ("min", "max") and all(map(self._is_uniform, parts)):
            return _joined(parts, *_uniform_in_order(1 if name == "min" else len(parts), len(parts)))
        if len(parts) != 2:
            raise NoRule
        (first, chances1), (second, chances2) = map(_as_count, parts)
        if len(first) * len(second) > _LARGEST_COUNT:
            raise NoRule
        grids = np.meshgrid(first, second, indexing="ij")
        values, places = np.unique(FUNCTIONS[name].numpy(*grids).ravel(), return_inverse=True)
        return _joined(
            parts,
            pivots.counted(values, np.bincount(places, np.outer(chances1, chances2).ravel()).astype(float)),
            PIVOT,
        )

    @staticmethod
    def _is_uniform(part: Pivoted) -> bool:
        """Whether it is the p of a test of what is true."""
        if any(part.pivot.shifts) or part.pivot.name == "count":
            return False
        if part.function == UNIFORM:
            return True
        plain = part._replace(function=PIVOT)
        tidied = replaced(part.function, {call("*", Number(1), PIVOT): PIVOT})
        return part.pivot.name in ("t", "F") and tidied == p_of(plain).function

    def _of_call(self, expr: Call) -> Pivoted:
        match expr:
            case Call("/", (numerator, denominator)):
                with suppress(NoRule):
                    scale = self._scale_in(denominator)
                    return self._applied("/", [self._over_scale(side, scale) for side in (numerator, denominator)])
            case Call(name, (Call("min" | "max" as extreme, parts), bound)) if name in _COMPARISONS:
                with suppress(NoRule):
                    return self._applied(name, [self.of(expr.args[0]), self._constant(bound)])
                joining, events = (
                    "|" if (extreme == "min") == (name[0] == "<") else "&",
                    [call(name, p, bound) for p in parts],
                )
                found = self.of(events[0])
                for event in events[1:]:
                    found = self._applied(joining, [found, self.of(event)])
                return found
            case Call(name, (left, right)) if name in _COMPARISONS:
                with suppress(NoRule):
                    margin = call("-", left, right)
                    return self._applied(name, [self._over_scale(margin, self._scale_in(margin)), Number(0)])
        return self._applied(expr.name, [arg if constant(arg) is not None else self.of(arg) for arg in expr.args])

    @staticmethod
    def _constant(expr: Expr) -> Expr:
        if constant(expr) is None or expr == MISSING:
            raise NoRule
        return expr
