"""The mean of the shocks of an ar1 series, from which the series gets the level that it starts at."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, Listed, Name, Number, Varies, call, walk
from simcore.model.functions import TIME, varies
from simcore.model.laws import LAWS
from simcore.model.process import Process, Variable

_ZERO = Number(0)
_ROUNDING = 1e-9  # of the terms of a mean, below which they cancel
_MOST_PARTS = 50  # of a mean that is no plain number
_CENTRED_ON_FIRST = ("normal", "laplace", "cauchy", "bernoulli", "poisson", "chisq")


def _combined(sign: str, a: Expr | None, b: Expr | None) -> Expr | None:
    """Worked out if both are numbers."""
    if a is None or b is None:
        return None
    first, second, value = constant(a), constant(b), constant(both := call(sign, a, b))
    if first is None or second is None or value is None:
        return _ZERO if sign in "*/" and 0 in (first, second) else both if len([*walk(both)]) < _MOST_PARTS else None
    cancels = sign in "+-" and abs(value) <= _ROUNDING * abs(first)
    return _ZERO if cancels else Number(value) if math.isfinite(value) else None


def _of_law(draw: Draw) -> Expr | None:
    args = [arg.values.array if isinstance(arg, Listed) else constant(arg) for arg in draw.args]
    if any(arg is None for arg in args):
        return None
    with np.errstate(all="ignore"):
        mean, sd = map(float, LAWS[draw.law].moments(*map(np.asarray, args)))
    is_rounding = LAWS[draw.law].takes_lists and abs(mean) <= _ROUNDING * sd
    return Number(mean) if math.isfinite(mean) and not is_rounding else _ZERO


def _by_rule(expr: Expr, known: Mapping[str, Expr | None]) -> Expr | None:
    """Its mean over time, given all that stays the same over time. A trend counts as 0. None if no rule gives it."""

    def mean(part: Expr) -> Expr | None:
        return _by_rule(part, known)

    def is_steady(part: Expr) -> bool:
        return Varies.TIME not in varies(part) and not any(isinstance(one, Draw) for one in walk(part))

    match expr:
        case _ if is_steady(expr):
            return expr
        case Name(name):
            return _ZERO if expr == TIME else known.get(name)
        case Draw(law, (first, *_)) if law in _CENTRED_ON_FIRST:
            return mean(first)
        case Draw("uniform", (low, high)):
            return _combined("/", _combined("+", mean(low), mean(high)), Number(2))
        case Draw():
            return _of_law(expr)
        case Call("+" | "-" as sign, (a, b)):
            return _combined(sign, mean(a), mean(b))
        case Call("*" | "/" as sign, (a, b)) if is_steady(b) or (sign == "*" and is_steady(a)):
            return _combined(sign, mean(a), mean(b))
        case Call("negative", (a,)):
            return _combined("-", _ZERO, mean(a))
        case Call("lag" | "shuffled" | "redrawn", (series, *_)):
            return mean(series)
        case Call("recursion", (shocks, rho, _)) if abs(constant(rho) or 0) < 1:
            return _combined("/", mean(shocks), call("-", Number(1), rho))
        case Call("ar1" | "recursion" | "grid"):  # the first has been centred, and the others wander or trend
            return _ZERO
    return None


def _by_pilot(shocks: Expr, process: Process) -> Expr:
    """From a stream that no run uses. It is 0 unless it is clearly not."""
    pilot = Variable("`shocks", shocks, varies(shocks))
    values = replace(process, variables=(*process.variables, pilot)).typical(Name(pilot.name, pilot.varies), seed=0)
    with np.errstate(all="ignore"):
        known = np.ma.masked_invalid(values)
        if known.count() < 2:
            return _ZERO
        error = max(known.std() / math.sqrt(known.count()), known.mean(axis=1).std() / math.sqrt(len(known)))
        return Number(float(f"{known.mean():.6g}")) if abs(known.mean()) > 5 * error else _ZERO


def mean_of_shocks(shocks: Expr, process: Process) -> Expr:
    """A number, or an expression that is the same at all times. `process` has the variables above."""
    known: dict[str, Expr | None] = {}
    for variable in process.needed_for(shocks).variables:
        known[variable.name] = None if variable.start else _by_rule(variable.expr, known)
    return _by_rule(shocks, known) or _by_pilot(shocks, process)
