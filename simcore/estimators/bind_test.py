"""Checks a line such as test = t.test(y ~ g) or test = anova(small, large), and turns it into an Estimator."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.streams import BlockStreams
from simcore.errors import quoted
from simcore.estimators.batch import Batch
from simcore.estimators.bind_fit import Arguments, title_of
from simcore.estimators.estimator import Estimator
from simcore.estimators.kernels.least_squares import least_squares
from simcore.estimators.problem import Problem
from simcore.estimators.rows import Rows
from simcore.model.expressions import Call, Expr, Name, Number, Varies, call
from simcore.model.functions import varies
from simcore.model.mistakes import MAX_COEFFICIENTS, ModelError, Position
from simcore.model.names import Place
from simcore.model.process import Process
from simcore.model.text import text_of
from simcore.model.variables import Variables

_PILOT_NUMBERS, _MOST_PILOTS = 200_000, 64


def _variable(expr: Expr, given: Arguments) -> Expr:
    value = given.variables.names.resolve(expr, Place(observed=True))
    if not varies(value) & Varies.ROW:
        raise ModelError(f"{quoted(text_of(expr))} is the same in every row, so there is nothing to test.", expr.at)
    return value


def _of_means(typed: Call, samples: Sequence[Expr], given: Arguments) -> Problem:
    numbers = given.numbers()
    is_paired, is_t = dict(numbers).get("paired"), typed.name == "t.test"
    problem = Problem(method=typed.name, response=Number(0), where=given.where, numbers=numbers)
    match samples:
        case [Call("~", (y, g))] if not is_paired:
            groups = given.grouping(g, typed.name)
            count = given.count_groups(groups)
            if not 2 <= count <= (2 if is_t else MAX_COEFFICIENTS):
                advice = " For more than two, use oneway.test." if is_t and count > 2 else ""
                wanted = "two groups" if is_t else f"2 to {MAX_COEFFICIENTS} groups"
                raise ModelError(f"{typed.name} compares {wanted}, and this makes {count:,}.{advice}", g.at)
            return replace(problem, response=_variable(y, given), groups=groups)
        case [x] if is_t and not is_paired:
            return replace(problem, response=_variable(x, given))
        case [x, y] if is_t and is_paired:
            return replace(problem, response=call("-", _variable(x, given), _variable(y, given)))
        case [x, y] if is_t:
            return replace(problem, response=_variable(x, given), regressors=(_variable(y, given),))
    forms = "t.test(y ~ g), t.test(x, mu = 1), t.test(x, y) or t.test(x, y, paired = TRUE)"
    raise ModelError(f"Write {forms if is_t else 'oneway.test(y ~ g)'}.", typed.at)


def _lies_within(small: Problem, large: Problem, process: Process, seed: int) -> bool:
    """Whether the larger can give every fit that the smaller can. Unless their terms tell, a pilot's numbers do."""
    columns = [x for x in small.regressors if x not in large.regressors]
    columns += [Number(1)] * (small.intercept and not (large.intercept or large.absorb))
    columns += [call("sin", call("*", Number(97), g)) for g in small.absorb if g not in large.absorb]
    if not columns:
        return True
    count = min(max(_PILOT_NUMBERS // (process.n * len(large.inputs) * len(columns)), 1), _MOST_PILOTS)
    batch = Batch(process.needed_for(*small.inputs, *large.inputs).draw(BlockStreams(seed, "pilot", 0, count)))
    for column in columns:
        explaining = Problem(
            method="ols",
            response=column,
            regressors=large.regressors,
            intercept=large.intercept,
            where=large.where,
            absorb=large.absorb,
        )
        with np.errstate(all="ignore"):
            rows = Rows(explaining, batch)
            if not np.all(least_squares(rows).rss <= 1e-16 * rows.total_squares(column, centred=False)):
                return False
    return True


def _nested(fits: Sequence[Estimator], given: Arguments, seed: int, at: Position) -> tuple[Problem, Estimator]:
    """The smaller problem and the larger fit, in whichever order they were typed."""
    if len(fits) == 1:
        (large,) = fits
        if not large.problem.regressors:
            raise ModelError(f"{quoted(large.name)} has no slope to test.", at)
        return replace(large.problem, regressors=()), large
    names = " and ".join(quoted(fit.name) for fit in fits)
    one, other = (fit.problem for fit in fits)
    for what, field in (("method", "method"), ("response", "response"), ("weights", "weights"), ("rows", "where")):
        if getattr(one, field) != getattr(other, field):
            raise ModelError(f"{names} differ in their {what}, so anova cannot compare them.", at)
    process = given.variables.process(at)
    is_first, is_second = _lies_within(one, other, process, seed), _lies_within(other, one, process, seed)
    if is_first == is_second:
        cause = "are the same model" if is_first else "are not nested: each has a term that the other lacks"
        raise ModelError(f"{names} {cause}.", at)
    return (one, fits[1]) if is_first else (other, fits[0])


def _anova(fits: Sequence[Estimator], given: Arguments, seed: int, at: Position) -> Problem:
    for fit in fits:
        if not fit.method.anova:
            raise ModelError(f"anova cannot test a fit by {title_of(fit.problem.method)}.", at)
    small, larger = _nested(fits, given, seed, at)
    large, errors, kind = larger.problem, larger.errors, larger.error_kind
    assert errors and kind
    if not kind.tests_jointly:
        raise ModelError(f"anova cannot use {kind.title} errors. Give {quoted(larger.name)} others.", at)
    has_columns = small.regressors or small.intercept or not larger.method.family
    method = larger.method.anova if errors.kind == "classical" and has_columns else "anova"
    if method == "anova" and set(small.absorb) != set(large.absorb):
        raise ModelError("Absorbed effects can be tested only with classical errors, and by least squares.", at)

    def on_the_rows_of(problem: Problem, other: Problem) -> Problem:
        further = given.may_be_undefined([expr for expr in other.inputs if expr not in problem.inputs])
        return replace(problem, also_defined=(*problem.also_defined, *further))

    small, large = on_the_rows_of(small, large), on_the_rows_of(large, small)
    return replace(
        small, method=method, absorb=(), errors=errors, parts=(large,) if method == "anova" else (small, large)
    )


def bind_test(
    name: str, typed: Call, fit_called: Callable[[Expr], Estimator], variables: Variables, seed: int
) -> Estimator:
    """`fit_called` gives the earlier fit that an argument names."""
    unnamed, named = list[Expr](), dict[str, Expr]()
    for arg in typed.args:
        match arg:
            case Call("=", (Name(key), value)):
                if key in named:
                    raise ModelError(f"{quoted(key)} is given twice.", arg.at)
                named[key] = value
            case _:
                unnamed.append(arg)
    given = Arguments(typed.name, named, variables, seed, typed.at)
    further_numbers = 0
    if typed.name != "anova":
        problem = _of_means(typed, unnamed, given)
    elif len(unnamed) in (1, 2):
        fits = list(map(fit_called, unnamed))
        problem = _anova(fits, given, seed, typed.at)
        further_numbers = max(fit.further_numbers for fit in fits)
        if problem.errors and problem.errors.kind == "CR2":
            further_numbers += max(len(fit.terms) for fit in fits) ** 4
    else:
        raise ModelError("Write anova(fit) to test all its slopes, or anova(small, large).", typed.at)
    return Estimator(name=name, problem=problem, further_numbers=further_numbers, at=typed.at)
