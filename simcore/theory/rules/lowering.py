"""Rewrites a number of one sample as arithmetic on the solutions of estimating equations."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.estimator import Estimator
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Errors, Problem
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Draw,
    Expr,
    FromFit,
    Name,
    Number,
    Varies,
    call,
    names_in,
    replaced,
    substituted,
    summed,
    walk,
)
from simcore.model.functions import FUNCTIONS, GROUP, MISSING, TIME, varies
from simcore.theory.rules.equations import Equation, System
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.population import Population, Recipe
from simcore.theory.rules.reading import Reading, is_fixed
from simcore.theory.rules.regression import as_powers

UNITS = Name("`units")  # the number of rows, or of groups
ERRORS = Name("`errors")  # 1, by which every standard error is multiplied, so that its part can be told
SMALL = Name("`small")  # 0, by which the terms that vanish as the sample grows are multiplied, such as that of n − 1
_MOST_NUMBERS = 24
_LARGEST = 3000  # parts of an expression
_ROBUST = ("HC0", "HC1", "HC2", "HC3", "bootstrap", "wild")
_POWERS = {"var": 2, "sd": 2, "cov": 2, "cor": 2, "skewness": 3}  # to which each raises its values
_ONE = Number(1)


class Fit(NamedTuple):
    """A fit in the terms of the equations."""

    equation: Equation
    response: Expr  # undefined in the rows that it does not use
    coefficients: Sequence[Name]  # of its own terms, without any effects

    @property
    def residuals(self) -> Expr:
        family, index = self.equation.family, _combined(self.equation.names, self.equation.regressors)
        return call("-", self.response, call(family.mean_function, index) if family else index)


def _combined(first: Sequence[Expr], second: Sequence[Expr]) -> Expr:
    return summed([call("*", a, b) for a, b in zip(first, second, strict=True)])


def _squared(expr: Expr) -> Expr:
    return call("^", expr, Number(2))


def _where_defined(expr: Expr, *others: Expr) -> Expr:
    return call("+", expr, call("*", Number(0), summed(others))) if others else expr


def _quadratic(matrix: Floats, values: Sequence[Expr]) -> Expr:
    roots = np.linalg.cholesky(matrix).T
    return summed([_squared(_combined(list(map(Number, row.tolist())), values)) for row in roots])


def _is_of_the_sample(part: Expr) -> bool:
    is_summary = isinstance(part, Call) and (FUNCTIONS[part.name].over == "sample" or part.name == "polynomial")
    return (is_summary or isinstance(part, FromFit)) and not is_fixed(part)


def recipe_for(reading: Reading, exprs: Sequence[Expr]) -> Recipe:
    """With all the draws and fixed values that these numbers need."""
    recipe, late = Recipe(reading), set[str]()
    everything = [*exprs, *reading.inputs_behind(*exprs)]
    for variable in reading.process.needed_for(*everything).variables:
        if Varies.SAMPLE not in variable.varies:
            continue
        if any(map(_is_of_the_sample, walk(variable.expr))) or not late.isdisjoint(variable.uses):
            late.add(variable.name)
            everything.append(variable.expr)
            if variable.start:
                raise NoRule
        else:
            recipe.add(variable)
    for expr in everything:
        if expr not in (GROUP, TIME) or not recipe.is_grouped:
            substituted(as_powers(expr), recipe.part)
    return recipe


def order_of_scores(reading: Reading, expr: Expr) -> float:
    """The scores of all the equations behind this number have moments below this order."""
    inputs, orders = reading.inputs_behind(expr), [math.inf]
    lines = [variable.expr for variable in reading.process.needed_for(expr, *inputs).variables]
    for part in (part for own in (expr, *inputs, *lines) for part in walk(own) if _is_of_the_sample(part)):
        if isinstance(part, Call) and part.name not in ("median", "quantile", "polynomial"):
            orders.append(min(map(reading.tails, part.args)) / _POWERS.get(part.name, 1))
        elif isinstance(part, FromFit):
            problem = reading.model.estimator(part.fit).problem
            power = 2 if part.what in ("rss", "sigma", "r2", "adj_r2") else 1
            orders += [reading.tails(problem.response) / power] * (problem.method != "huber")
            orders += [reading.tails(column) / 2 for column in (*problem.regressors, *problem.instruments)]
    return min(orders)


class Lowering:
    """Each equation is solved, as it is met, on three lattices. Its methods raise NoRule."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._reading = recipe, recipe.reading
        self.systems = [
            System(Population(recipe, size), recipe.units, not place) for place, size in enumerate(recipe.sizes())
        ]
        self._designs = len(recipe.design)
        self.equations: dict[Equation, Equation] = {}
        self._lowered: dict[Expr, Expr] = {}
        self._fits: dict[Problem, Fit] = {}

    def _solved(self, equation: Equation) -> Equation:
        if equation not in self.equations:
            count = sum(len(own.names) for own in self.equations.values())
            if len(self.recipe.design) > self._designs:  # the populations lack a fixed value that it needs
                raise NoRule
            has_draws = any(isinstance(part, Draw) for expr in equation.exprs for part in walk(expr))
            if count + len(equation.regressors) > _MOST_NUMBERS * 3 or len(equation.regressors) > _MOST_NUMBERS:
                raise NoRule
            if has_draws and any(self.systems[0].used_by(*equation.exprs)):
                raise NoRule
            names = tuple(Name(f"`θ{count + place}", Varies.SAMPLE) for place in range(len(equation.regressors)))
            named = replace(equation, names=names)
            for system in self.systems:
                system.solve(named)
            self.equations[equation] = named
        return self.equations[equation]

    def __call__(self, expr: Expr) -> Expr:
        if expr not in self._lowered:
            self._lowered[expr] = substituted(expr, self._part)
        if len(list(islice(walk(self._lowered[expr]), _LARGEST))) == _LARGEST:
            raise NoRule
        return self._lowered[expr]

    def _part(self, part: Expr) -> Expr | None:
        match part:
            case Number(name=name) if name in ("n", "groups"):
                return call("*", UNITS, Number(part.value / self.recipe.units))
            case Name(name) if name in self._reading.variables and not is_fixed(part):
                return part if name in self.recipe.variables else self(self._reading.variables[name].expr)
            case FromFit() if not is_fixed(part):
                return self._of_fit(part)
            case Call() if _is_of_the_sample(part):
                return self._summary(part)
        return None if constant(part) is not None else self.recipe.part(part)

    def _in_rows(self, expr: Expr) -> Expr:
        """For an equation, in which the size of the sample is what it is now."""
        lowered = self(as_powers(expr))
        if ERRORS in walk(lowered):
            raise NoRule
        self.recipe.has_a_limit &= UNITS not in walk(lowered)
        return replaced(lowered, {UNITS: Number(self.recipe.units), SMALL: Number(0)})

    def _mean(self, values: Expr, weights: Expr = _ONE) -> Expr:
        return self._solved(Equation(response=values, weights=weights)).names[0]

    def _count(self, values: Expr) -> Expr:
        """Of the rows in which it is defined."""
        return self._sum(call("not", call("is.na", values)))

    def _sum(self, values: Expr) -> Expr:
        return call("*", call("*", UNITS, Number(self.recipe.times)), self._mean(call("or_else", values, Number(0))))

    def _covariance(self, x: Expr, y: Expr) -> Expr:
        return self._mean(call("*", *(call("-", own, self._mean(own)) for own in (x, y))))

    def _unbiased(self, mean_square: Expr, lost: int) -> Expr:
        """Divided by so many rows fewer."""
        gain = lost / max(self._reading.n - lost, 1)
        return call("*", mean_square, call("+", _ONE, call("*", SMALL, Number(gain))))

    def _summary(self, summary: Call) -> Expr:
        x, *others = map(self._in_rows, summary.args)
        if not varies(summary.args[0]) & Varies.ROW:
            raise NoRule
        match summary.name, others:
            case "mean", _:
                return self._mean(x)
            case "sum", _:
                return self._sum(x)
            case "var" | "sd", _:
                variance = self._unbiased(self._covariance(x, x), 1)
                return call("sqrt", variance) if summary.name == "sd" else variance
            case "cov" | "cor", [y]:
                x, y = _where_defined(x, y), _where_defined(y, x)
                if summary.name == "cov":
                    return self._unbiased(self._covariance(x, y), 1)
                standard = [
                    call("/", call("-", v, self._mean(v)), call("sqrt", self._covariance(v, v))) for v in (x, y)
                ]
                return self._mean(call("*", *standard))
            case "skewness", _:
                standard = [call("/", call("-", x, self._mean(x)), call("sqrt", self._covariance(x, x)))]
                return self._mean(call("^", standard[0], Number(3)))
            case "median" | "quantile", _ if (share := constant(others[0]) if others else 0.5) is not None:
                return self._quantile(x, share)
        raise NoRule

    def _quantile(self, values: Expr, share: float) -> Expr:
        if share in (0, 1):  # no row lies beyond it, which is all that a filter asks
            return Number(math.inf if share else -math.inf)
        return self._solved(Equation(response=values, share=share)).names[0]

    def _weights(self, problem: Problem) -> Expr:
        weights = self._in_rows(problem.weights) if problem.weights else _ONE
        if problem.where:
            weights = call("*", weights, call("!=", self._in_rows(problem.where), Number(0)))
        return _where_defined(weights, *map(self._in_rows, problem.also_defined))

    def fit(self, problem: Problem) -> Fit:
        if problem not in self._fits:
            self._fits[problem] = self._fitted(problem)
        return self._fits[problem]

    def _fitted(self, problem: Problem) -> Fit:
        family, weights = METHODS[problem.method].family, self._weights(problem)
        can_absorb = set(problem.absorb) <= {GROUP, TIME} and self.recipe.is_grouped
        if not (family or problem.method in ("ols", "iv", "huber")) or (problem.absorb and not can_absorb):
            raise NoRule
        if any(isinstance(part, Call) and part.name == "outside" for x in problem.regressors[-1:] for part in walk(x)):
            problem = replace(problem, regressors=problem.regressors[:-1])  # the levels that a pilot never met
        first = [_ONE] * problem.intercept
        times = [call("==", TIME, Number(time)) for time in range(1 + problem.missing, self.recipe.times + 1)]
        effects = times[GROUP in problem.absorb :] if TIME in problem.absorb else []
        y, x = self._in_rows(problem.response), [*first, *map(self._in_rows, problem.regressors), *effects]
        z = [*first, *map(self._in_rows, problem.instruments), *effects] if problem.instruments else []
        weights = _where_defined(weights, y, *x, *z)
        if GROUP in problem.absorb:
            weight = call("or_else", weights, Number(0))

            def within(values: Expr) -> Expr:
                total = call("group_mean", call("or_else", call("*", weight, values), Number(0)))
                return call("-", values, call("/", total, call("group_mean", weight)))

            y, x, z = within(y), list(map(within, x)), list(map(within, z))
        stages = [None if own in z else Equation(response=own, regressors=tuple(z), weights=weights) for own in x if z]
        fitted = (
            _combined(self._solved(stage).names, z) if stage else own for stage, own in zip(stages, x, strict=False)
        )
        equation = Equation(
            response=y,
            regressors=tuple(x),
            instruments=tuple(fitted),
            weights=weights,
            family=family,
            is_huber=problem.method == "huber",
        )
        equation = self._solved(equation)
        return Fit(equation, call("ifelse", weights, y, MISSING), equation.names[: len(x) - len(effects)])

    def claimed(self, problem: Problem, errors: Errors | None) -> Floats:
        """The covariance that these errors tend to, times the number of units."""
        equation, system = self.fit(problem).equation, self.systems[-1]
        solution, masses = system.solved[equation], system.population.masses
        if errors and errors.kind == "classical":
            if equation.family and equation.family.newton:  # its errors rest on the expected information
                x = solution.rows.x[0]
                root = equation.family.working(x @ solution.values, solution.rows.y[0])[0]
                return np.linalg.inv(
                    np.einsum("pt,ptj,ptk->jk", masses[:, None] * solution.rows.weights[0] * root**2, x, x)
                )
            times = self.recipe.times - problem.missing
            return solution.bread * solution.dispersion * (times / (times - 1) if GROUP in problem.absorb else 1)
        is_by_unit = errors and errors.cluster == GROUP
        is_by_row = errors and not errors.cluster and errors.kind in _ROBUST and GROUP not in problem.absorb
        is_by_row = is_by_row or (
            errors and errors.kind == "newey_west" and not self.recipe.is_grouped and not self.recipe.design
        )
        if not (is_by_unit or is_by_row):
            raise NoRule
        scores = (solution.scores.sum(axis=1, keepdims=True) if is_by_unit else solution.scores) @ solution.bread.T
        return np.einsum("p,ptj,ptk->jk", masses, scores, scores)

    def _error(self, variance: float) -> Expr:
        return call("*", ERRORS, call("sqrt", call("/", Number(variance), UNITS)))

    def _of_squares(self, what: str, problem: Problem) -> Expr:
        fit = self.fit(problem)
        if fit.equation.family or problem.absorb or problem.method != "ols":
            raise NoRule
        squares = call("*", fit.equation.weights, _squared(fit.residuals))
        if what != "r2":
            return (
                self._sum(squares)
                if what == "rss"
                else call("sqrt", self._unbiased(self._mean(squares), len(fit.coefficients)))
            )
        # What the slopes explain is written as a square, so that it keeps its law where they are 0.
        slopes, weights = fit.coefficients[problem.intercept :], fit.equation.weights
        if not slopes:
            raise NoRule
        solution = self.systems[-1].solved[fit.equation]
        share = float(self.systems[-1].population.masses @ solution.rows.weights[0].sum(axis=1))
        spread = np.linalg.inv(solution.bread[problem.intercept :, problem.intercept :]) / share
        truths = solution.values[problem.intercept :]
        signal = _combined(list(map(Number, truths.tolist())), fit.equation.regressors[problem.intercept :])
        centred = call("-", signal, self._mean(signal, weights)) if problem.intercept else signal
        explained, at_truth = _quadratic(spread, slopes), float(truths @ spread @ truths)
        left = self._mean(_squared(fit.residuals), weights)
        if at_truth < 1e-4 * solution.dispersion:  # how all else varies then counts for nothing
            return call("/", explained, Number(float(self.systems[-1].values(names_in(left))[0])))
        explained = call("+", explained, call("-", self._mean(_squared(centred), weights), Number(at_truth)))
        return call("/", explained, call("+", explained, left))

    def _t_test(self, test: Problem) -> tuple[Expr, Expr]:
        """Its estimate less what it tests, and its error."""
        y, weights = self._in_rows(test.response), self._weights(test)
        samples = [call("ifelse", weights, own, MISSING) for own in (y, *map(self._in_rows, test.regressors))]
        if test.groups:
            groups = self._in_rows(test.groups)
            if self.systems[0].used_by(groups):
                raise NoRule
            values = self.systems[0].population.at({}, [groups])[0]
            if len(levels := np.unique(values[np.isfinite(values)]).tolist()) != 2:
                raise NoRule
            samples = [call("ifelse", call("==", groups, Number(level)), samples[0], MISSING) for level in levels]
        means = list(map(self._mean, samples))
        solutions = [self.systems[-1].solved[self.equations[Equation(response=own)]] for own in samples]
        inverse_shares, variances = np.array([(own.bread[0, 0], own.dispersion) for own in solutions]).T
        if test.number("var.equal"):
            variances = np.full(len(samples), np.average(variances, weights=1 / inverse_shares))
        difference = call("-", means[0], call("+", means[1] if means[1:] else Number(0), Number(test.number("mu"))))
        return difference, self._error(float(variances @ inverse_shares))

    def _wald(self, smaller: Problem, large: Problem, errors: Errors | None) -> tuple[Expr, int]:
        """Its χ², and its number of restrictions."""
        if not set(smaller.regressors) <= set(large.regressors) or smaller.intercept != large.intercept:
            raise NoRule
        fit = self.fit(large)
        places = [place for place, x in enumerate(large.regressors, large.intercept) if x not in smaller.regressors]
        places = [place for place in places if place < len(fit.coefficients)]
        if not places:
            raise NoRule
        precision = np.linalg.inv(self.claimed(large, errors)[np.ix_(places, places)])
        form = _quadratic((precision + precision.T) / 2, [fit.coefficients[place] for place in places])
        return call("/", call("*", UNITS, form), _squared(ERRORS)), len(places)

    def _of_test(self, what: str, test: Estimator) -> Expr:
        problem = test.problem
        if problem.method == "t.test":
            estimate, error = self._t_test(problem)
            t, side = call("/", estimate, error), problem.number("alternative")
            p = call("pnorm", call("*", Number(-side), t)) if side else _two_sided(t)
            if what in ("statistic", "p", "se"):
                return {"statistic": t, "p": p, "se": error}[what]
        if problem.method not in ("f_test", "anova") or what not in ("statistic", "p"):
            raise NoRule
        wald, count = self._wald(problem, problem.parts[-1], problem.errors)
        if what == "p":
            return call("-", _ONE, call("pchisq", wald, Number(count)))
        return call("/", wald, Number(count)) if test.reference_law == "F" else wald

    def _of_term(self, asked: FromFit, estimator: Estimator) -> Expr:
        problem, fit = estimator.problem, self.fit(estimator.problem)
        if asked.term >= len(fit.coefficients) or any(as_powers(x) != x for x in problem.regressors):
            raise NoRule
        estimate = fit.coefficients[asked.term]
        if asked.what == "coef":
            return estimate
        error = self._error(float(self.claimed(problem, estimator.errors)[asked.term, asked.term]))
        if asked.what == "confint":
            return call("+", estimate, call("*", call("qnorm", asked.args[0]), error))
        return error if asked.what == "se" else _two_sided(call("/", estimate, error))

    def _of_fit(self, asked: FromFit) -> Expr:
        estimator = self._reading.model.estimator(asked.fit)
        problem = estimator.problem
        if estimator.method.is_test:
            return self._of_test(asked.what, estimator)
        match asked.what:
            case "coef" | "se" | "p" | "confint":
                return self._of_term(asked, estimator)
            case "resid":
                return self.fit(problem).residuals
            case "predict":
                fit = self.fit(problem)
                index = _combined(fit.coefficients, list(map(self._in_rows, asked.args))[: len(fit.coefficients)])
                return call(fit.equation.family.mean_function, index) if fit.equation.family else index
            case "rss" | "sigma" | "r2" | "adj_r2":
                return (
                    self._of_squares(asked.what.removeprefix("adj_"), problem)
                    if asked.what != "adj_r2"
                    else self._adjusted(problem)
                )
            case "f":
                wald, count = self._wald(replace(problem, regressors=()), problem, Errors())
                return call("/", wald, Number(count))
        raise NoRule

    def _adjusted(self, problem: Problem) -> Expr:
        rows = self._count(self.fit(problem).response)
        ratio = call(
            "/",
            call("-", rows, Number(problem.intercept)),
            call("-", rows, Number(len(self.fit(problem).coefficients))),
        )
        return call("-", _ONE, call("*", ratio, call("-", _ONE, self._of_squares("r2", problem))))


def _two_sided(z: Expr) -> Expr:
    return call("*", Number(2), call("pnorm", call("negative", call("abs", z))))
