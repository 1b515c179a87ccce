"""The true curve of a model, where its text states one."""

from functools import lru_cache

from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Number, Varies, call
from simcore.model.functions import FUNCTIONS
from simcore.program.bound import BoundModel
from simcore.results.plottable import calculated

_CENTRED_ON_FIRST = ("normal", "laplace", "cauchy", "bernoulli", "poisson")  # of their arguments
_BY_LEVEL = ("==", "!=", "outside", "element", "recoded")  # which mean nothing between the values of x


def _follows_from(expr: Expr, x: Expr, formulas: dict[str, Expr]) -> bool:
    """Whether it is a function of x and of numbers alone."""
    if expr == x or constant(expr) is not None:
        return True
    if isinstance(expr, Name):
        return expr.name in formulas and _follows_from(formulas[expr.name], x, formulas)
    is_plain = isinstance(expr, Call) and FUNCTIONS[expr.name].over == "row" and expr.name not in _BY_LEVEL
    return is_plain and isinstance(expr, Call) and all(_follows_from(arg, x, formulas) for arg in expr.args)


def _without_noise(expr: Expr) -> Expr:
    """With each draw that is added on, or that is all of it, replaced by its centre."""
    match expr:
        case Draw(law, (centre, *_), level=level) if law in _CENTRED_ON_FIRST and Varies.SAMPLE in level:
            return centre
        case Draw("t", level=level) if Varies.SAMPLE in level:
            return Number(0)
        case Call("+" | "-" as sign, (a, b)):
            return call(sign, _without_noise(a), _without_noise(b))
        case Call("*", (size, Draw() as noise)) if constant(size) is not None:
            return call("*", size, _without_noise(noise))
    return expr


def _from_watches(model: BoundModel, x: Expr, y: Expr) -> Expr | None:
    """The line of a fit on x alone, both of whose coefficients are watched with a truth."""
    truths = {one.value: one.truth for one in model.watched if one.truth and constant(one.truth) is not None}
    for fit in (fit for fit in model.fits if fit.problem.response == y and fit.problem.regressors == (x,)):
        intercept, slope = (truths.get(FromFit("coef", fit.name, term)) for term in (0, 1))
        if intercept and slope and not fit.method.family:
            return call("+", intercept, call("*", slope, x))
    return None


@lru_cache(maxsize=16)
def true_mean(model: BoundModel, x: Expr, y: Expr) -> Expr | None:
    """Of y, as an expression in x. That needs its line to name no other variable, or else the truths of a fit."""
    lines = (one for one in model.process.variables if isinstance(y, Name) and one.name == y.name and not one.start)
    mean = next((_without_noise(variable.expr) for variable in lines), None)
    if mean and _follows_from(mean, x, calculated(model)):
        return mean
    return _from_watches(model, x, y)
