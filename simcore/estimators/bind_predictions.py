"""Checks predict(fit, …): at given values, in each row, or from the other folds."""

from simcore.errors import quoted
from simcore.estimators.estimator import Estimator
from simcore.model.datasets import Values
from simcore.model.expressions import (
    Call,
    Expr,
    Labelled,
    Listed,
    Name,
    Number,
    Varies,
    call,
    children,
    key_of,
    names_in,
    substituted,
)
from simcore.model.functions import FUNCTIONS
from simcore.model.levels import code_of, codes_of, recoded
from simcore.model.mistakes import MAX_N, MAX_RESAMPLED, ModelError, refuse_above
from simcore.model.names import Place
from simcore.model.r.translation import NEW_DATA
from simcore.model.variables import Variables
from simcore.model.vocabulary.shuffles import random_key


def _value_for(key: Name, typed: Expr, variables: Variables) -> Expr:
    """In the codes of that regressor, if it holds text."""
    names = variables.names
    regressor = names.resolve_any(key, Place())
    if not isinstance(regressor, Labelled):
        return names.resolve(typed, Place(observed=True))
    if isinstance(typed, Name) and typed.quoted:
        return Number(code_of(regressor.levels, typed.name, key.name, typed.at))
    value = names.resolve_any(typed, Place(observed=True))
    if isinstance(value, Labelled):
        return recoded(
            value.codes, {old: code_of(regressor.levels, text, key.name, typed.at) for old, text in value.levels}
        )
    if regressor.is_number:
        return value
    return Number(code_of(regressor.levels, f"{names.number(typed, 'A level'):.15g}", key.name, typed.at))


def given_values(estimator: Estimator, asked: Call, variables: Variables) -> dict[str, Expr]:
    """By the name of each regressor that is named, its value."""
    used, given = names_in(*estimator.problem.regressors), dict[str, Expr]()
    for arg in asked.args[1:]:
        is_new_data = isinstance(arg, Call) and arg.name == NEW_DATA
        for one in children(arg) if is_new_data else [arg]:
            if not (key := key_of(one)):
                raise ModelError("predict takes a value for a regressor, as in predict(fit, x = 0.9).", one.at)
            if is_new_data and key not in used:
                continue
            name = Name(key, at=children(one)[0].at)
            variable = codes_of(variables.names.resolve_any(name, Place()))
            if not isinstance(variable, Name) or variable.name not in used:
                raise ModelError(f"{quoted(key)} is no regressor of {quoted(estimator.name)}.", one.at)
            given[variable.name] = _value_for(name, children(one)[1], variables)
        if is_new_data and (lacking := [name for name in used if name not in given and name[0] != "`"]):
            raise ModelError(f"The new data lack {quoted(lacking[0])}.", asked.at)
    return given


def columns_at(estimator: Estimator, given: dict[str, Expr], asked: Call, variables: Variables) -> tuple[Expr, ...]:
    """The value for each coefficient. A mean or a polynomial stays that of the sample."""
    problem = estimator.problem

    def at_point(part: Expr) -> Expr | None:
        match part:
            case Name(name):
                return given.get(name)
            case Call("polynomial", (x, degree, at)):
                return Call("polynomial", (x, degree, substituted(at, at_point)))
            case Call(name) if FUNCTIONS[name].over not in ("row", "sample") and given.keys() & names_in(part):
                raise ModelError(f"predict cannot set {name}(…). Give that a line of its own.", asked.at)
        return part if isinstance(part, Call) and FUNCTIONS[part.name].over == "sample" else None

    if problem.absorb:
        raise ModelError("A fit that absorbs effects cannot predict. It has fitted() and resid().", asked.at)
    columns = tuple(substituted(regressor, at_point) for regressor in problem.regressors)
    for column in columns:
        variables.names.repeat(column, asked.at)
    return (Number(1), *columns) if problem.intercept else columns


def folds_of(estimator: Estimator, typed: Expr, variables: Variables) -> tuple[Expr, int]:
    """The fold of each row, which all fits share, and how many there are."""
    names, sizes = variables.names, variables.sizes
    n = sizes.n(typed.at)
    count = names.whole(typed, "The number of folds", 2, MAX_N)
    if count > n:
        raise ModelError(
            f"A sample of {n:,} rows cannot make {count:,} folds. To leave one out, write folds = n.", typed.at
        )
    if count < n or estimator.problem.method != "ols" or estimator.problem.where or estimator.problem.weights:
        refuse_above(
            MAX_RESAMPLED, count * n * len(estimator.terms), "for folds times rows times coefficients", typed.at
        )
    if count == n:
        return sizes.row_number, count
    key = random_key(f"`{count} folds", sizes.row | Varies.SAMPLE)
    in_turn = call("recycle", Listed(Values(range(1, count + 1))))
    return names.step("fold", variables.shuffles.shuffled(in_turn, key)), count
