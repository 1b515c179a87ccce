"""What can go on the axes of a model’s sample, and what goes there unless the user chooses."""

from collections.abc import Collection, Mapping
from functools import lru_cache

from simcore.estimators.estimator import Estimator
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Number,
    Varies,
    asked_of_fits,
    children,
    has_draws,
    names_in,
    walk,
    with_children,
)
from simcore.model.functions import FUNCTIONS, GROUP, STEP, TIME, first_missing, is_hidden, is_test, shown_name
from simcore.model.text import text_of
from simcore.program.bound import BoundModel

_ROUNDING = ("floor", "ceiling", "round", "sign")


def _as_typed(expr: Expr) -> Expr:
    match expr:
        case Name(name):
            return Name(shown_name(name))
        case Call("lag", (x, steps, _)):
            return Call("lag", (_as_typed(x),) if steps == Number(1) else (_as_typed(x), steps))
        case Call("ifelse", (Name(test), x, Call("NA"))) if is_hidden(test):
            return _as_typed(x)
        case Call("-", (x, Call("lag", (earlier, Number(1), _)))) if _as_typed(x) == _as_typed(earlier):
            return Call("diff", (_as_typed(x),))
    return with_children(expr, _as_typed)


def typed_name(expr: Expr) -> str:
    """As a `show` line would have it."""
    return text_of(_as_typed(expr))


def name_of(expr: Expr) -> str:
    return shown_name(expr.name) if isinstance(expr, Name) else text_of(_as_typed(expr))


def looks_back(expr: Expr) -> bool:
    return any(isinstance(part, Call) and FUNCTIONS[part.name].over == "time" for part in walk(expr))


def calculated(model: BoundModel) -> dict[str, Expr]:
    """The variables that draw nothing, and follow from other variables in the same row."""
    formulas = {}
    for name, expr, _, start in model.process.variables:
        is_plain = not (start or looks_back(expr) or has_draws(expr) or asked_of_fits(expr))
        if is_plain and names_in(expr) and not any(one.startswith(STEP) for one in names_in(expr)):
            formulas[name] = expr
    return formulas


@lru_cache(maxsize=16)
def plottable(model: BoundModel) -> dict[str, Expr]:
    """By name: its variables, whatever else its fits explain, their lags, and the time and the group."""
    process = model.process
    found: list[Expr] = []
    for name, expr, varies, _ in process.variables:
        if not is_hidden(name) and varies & Varies.ROW:
            found.append(Name(name, varies, first_missing(expr)))
    for estimator in model.estimators:
        found += [estimator.problem.response, *(one for one in estimator.problem.regressors if _is_a_lag(one))]
    found += [TIME, GROUP] if process.groups > 1 else [TIME]
    named: dict[str, Expr] = {}
    for expr in found:
        named.setdefault(name_of(expr), expr)
    return named


def _is_a_lag(column: Expr) -> bool:
    typed = _as_typed(column)
    return isinstance(typed, Call) and typed.name in ("lag", "diff")


def main_terms(model: BoundModel) -> dict[str, Expr]:
    """By the name of each fit, its regressor that is watched first, or else its first."""
    asked = [part for one in model.watched for part in walk(one.value) if isinstance(part, FromFit)]

    def main(fit: Estimator) -> Expr:
        own = (one.term - fit.problem.intercept for one in asked if one.fit == fit.name and one.what == "coef")
        return fit.problem.regressors[next((place for place in own if place >= 0), 0)]

    return {fit.name: main(fit) for fit in model.fits if fit.problem.regressors}


def sources(column: Expr, formulas: Mapping[str, Expr]) -> list[str]:
    """The names of what a regressor is made from. A variable that follows from just one other stands for that."""
    if _is_a_lag(column):
        return [name_of(column)]
    if isinstance(column, Name):
        inputs = names_in(formulas[column.name]) if column.name in formulas else []
        return sources(Name(inputs[0]), formulas) if len(inputs) == 1 else [name_of(column)]
    parts = column.args[2:] if isinstance(column, Call) and column.name == "polynomial" else children(column)
    return list(dict.fromkeys(name for part in parts for name in sources(part, formulas)))


def _stands_for_its_input(formula: Expr, in_fit: Collection[str]) -> bool:
    """Whether a regressor that follows from one variable is better drawn against that.

    A square is. A step, such as coin = u > median(u), is only if it steps over time or groups, or the fit has its u.
    """
    steps = any(is_test(part) or (isinstance(part, Call) and part.name in _ROUNDING) for part in walk(formula))
    source = names_in(formula)[0]
    is_counter = source in (TIME.name, GROUP.name)
    return source in in_fit or steps == is_counter


def axes_of(model: BoundModel, fit: Estimator | None = None) -> tuple[Expr, ...]:
    """y, x and any colour for a sample of that fit, or else of the one that is watched first.

    The colour is for a variable that some fit holds fixed. Without any fit, they are what the watches use.
    """
    variables, formulas = plottable(model), calculated(model)
    asked = [part.fit for one in model.watched for part in walk(one.value) if isinstance(part, FromFit)]
    compared = [test for test in model.estimators if test.method.is_test and not test.problem.parts]
    fits = sorted(model.fits or compared, key=lambda own: (own != fit, [*asked, own.name].index(own.name)))
    if fits:
        problem = fits[0].problem
        y, main = name_of(problem.response), main_terms(model).get(fits[0].name) or problem.groups
        terms, texts = names_in(*problem.regressors), dict(model.process.levels)
        seen_through = {
            name: expr
            for name, expr in formulas.items()
            if model.fits and name not in texts and _stands_for_its_input(expr, terms)
        }
        across = sources(main, seen_through) if (main := main or next(iter(problem.regressors), None)) else []
    else:
        used = [name for one in model.watched for name in names_in(one.value) if name in variables]
        *across, y = list(dict.fromkeys(used or variables))[:2]
    across.sort(key=lambda name: name == name_of(GROUP))  # the number of a group means nothing
    x = next((name for name in across if name in variables and name != y), name_of(TIME))
    alike = [own for own in fits if own.problem.response == fits[0].problem.response]
    held = [name for own in alike for one in own.problem.regressors for name in sources(one, {})]
    others = [
        name for name in held if name in variables and name not in (x, y) and sources(Name(name), formulas) != [x]
    ]
    return tuple(variables[name] for name in (y, x, *others[:1]))
