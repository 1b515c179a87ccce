"""Which moments a watched number is sure to have. It errs towards doubt, which only withholds an error."""

import math
from functools import reduce
from typing import NamedTuple

from simcore.estimators.estimator import Estimator
from simcore.estimators.measurement import BoundModel
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Varies
from simcore.model.functions import FUNCTIONS, varies

INFINITE = math.inf
_ENOUGH_FOR_HUBER = 30  # spare rows, with which it takes five wild values to break it


class _Reach(NamedTuple):
    low: float = -INFINITE
    high: float = INFINITE
    order: float = INFINITE  # it has moments below this order
    growth: float = INFINITE  # its tail is no longer than that of a normal to this power
    inverse: float = 1.0  # the same for 1 over it, if it comes near 0

    @property
    def inverse_order(self) -> float:
        return INFINITE if self.low > 0 or self.high < 0 else self.inverse


_SHARE = _Reach(0, 1, growth=0)


def _of_product(a: float, b: float) -> float:
    """By Hölder's inequality."""
    return min(a, b) if min(a, b) == 0 or max(a, b) == INFINITE else a * b / (a + b)


def _sum(a: _Reach, b: _Reach) -> _Reach:
    inverse = max(a.inverse_order, b.inverse_order) if min(a.low, b.low) >= 0 else 1
    return _Reach(a.low + b.low, a.high + b.high, min(a.order, b.order), max(a.growth, b.growth), inverse)


def _either(a: _Reach, b: _Reach) -> _Reach:
    inverse = min(a.inverse_order, b.inverse_order)
    return _Reach(min(a.low, b.low), max(a.high, b.high), min(a.order, b.order), max(a.growth, b.growth), inverse)


def _product(a: _Reach, b: _Reach) -> _Reach:
    ends = [x * y if x and y else 0.0 for x in a[:2] for y in b[:2]]
    inverse = _of_product(a.inverse_order, b.inverse_order)
    return _Reach(min(ends), max(ends), _of_product(a.order, b.order), a.growth + b.growth, inverse)


def _negative(a: _Reach) -> _Reach:
    return a._replace(low=-a.high, high=-a.low)


def _power(a: _Reach, power: float) -> _Reach:
    if power < 0:
        bounded = a.low > 0 or a.high < 0 or (a.growth == 0 and a.inverse == INFINITE)
        a = _Reach(0 if a.low >= 0 else -INFINITE, INFINITE, a.inverse_order, 0 if bounded else INFINITE, a.order)
    size, signed = abs(power) or 1e-9, power % 2 == 1 and a.low < 0
    return _Reach(-INFINITE if signed else 0, INFINITE, a.order / size, a.growth * size, a.inverse_order / size)


def _exponential(a: _Reach) -> _Reach:
    light = a.growth < 2
    growth = 0 if a.high < INFINITE or not a.growth else INFINITE
    return _Reach(0, INFINITE, INFINITE if light or not growth else 0, growth, INFINITE if light else 0)


def _drawn(law: str, args: list[_Reach]) -> _Reach:
    match law:
        case "normal" | "laplace" | "cauchy":
            unit = {"normal": _Reach(growth=1), "laplace": _Reach(growth=2), "cauchy": _Reach(order=1)}[law]
            scaled = _product(args[1], unit)._replace(order=min(args[1].order, unit.order))  # they are independent
            return _sum(args[0], scaled)
        case "lognormal":
            return _exponential(_drawn("normal", args))
        case "uniform":
            either = _either(*args)
            return either._replace(inverse=1)
        case "exponential":
            return _product(_power(args[0], -1), _Reach(0, growth=2))
        case "t":
            return _Reach(order=max(args[0].low, 0))
        case "chisq" | "poisson":
            return _Reach(0, INFINITE, args[0].order, 2 + args[0].growth, max(args[0].low, 0) / 2)
    return _Reach(growth=0) if law == "resample" else _SHARE


class TailIndex:
    def __init__(self, model: BoundModel) -> None:
        self._n, self._estimators = model.process.n, {one.name: one for one in model.estimators}
        self._variables: dict[str, _Reach] = {}
        for name, expr, _, start in model.process.variables:
            reach = self._reach(expr)
            self._variables[name] = _Reach(order=min(reach.order, self._reach(start).order)) if start else reach

    def __call__(self, expr: Expr) -> float:
        """It has moments below this order."""
        return self._reach(expr).order

    def bounds(self, expr: Expr) -> tuple[float, float]:
        return self._reach(expr)[:2]

    def _reach(self, expr: Expr) -> _Reach:
        if (value := constant(expr)) is not None:
            value = value if math.isfinite(value) else 0.0
            return _Reach(value, value, growth=0, inverse=INFINITE)
        match expr:
            case Name(name) if name in self._variables:
                reach = self._variables[name]
            case Draw(law, args):
                reach = _drawn(law, list(map(self._reach, args)))
            case Call(name, args):
                reach = self._of_call(name, list(map(self._reach, args)), constant(args[-1]))
            case FromFit(what, fit):
                reach = self._of_fit(what, self._estimators[fit])
            case Name():
                reach = _Reach(1)
            case _:  # the past of a recursion, which is taken to be stable
                return _Reach(growth=1)
        return reach if Varies.SAMPLE in varies(expr) else reach._replace(order=INFINITE, growth=0, inverse=INFINITE)

    def _of_call(self, name: str, args: list[_Reach], last: float | None) -> _Reach:
        a, b = args[0], args[-1]
        match name:
            case "+" | "-":
                return _sum(a, b if name == "+" else _negative(b))
            case "*" | "/":
                return _product(a, b if name == "*" else _power(b, -1))
            case "negative":
                return _negative(a)
            case "^" | "sqrt" if last is not None or name == "sqrt":
                return _power(a, 0.5 if last is None else last)
            case "^":
                return _exponential(_product(b, _Reach(growth=a.growth and 1)))
            case "exp":
                return _exponential(a)
            case "log" | "log10" | "log2" | "qnorm":
                return _Reach(order=INFINITE if a.order else 0, growth=2)
            case "abs":
                return a._replace(low=0, high=max(-a.low, a.high), inverse=a.inverse_order)
            case "max":
                return reduce(_either, args)._replace(low=max(arg.low for arg in args))
            case "min" | "ifelse":
                return reduce(_either, args[name == "ifelse" :])
            case "sin" | "cos" | "sign" | "cor" | "skewness" | "polynomial" | "%%":
                return _Reach(growth=0)
            case "logistic" | "pt":
                return _SHARE._replace(inverse=_exponential(_negative(a)).order)
            case "qt":
                return _Reach(order=max(b.low, 0))
            case "var" | "cov":
                return _product(a, b)._replace(low=0 if name == "var" else -INFINITE, inverse=(self._n - 1) / 2)
            case "sd" | "mean" | "sum":
                positive = name == "sd" or a.low >= 0
                return _Reach(
                    0 if positive else -INFINITE, INFINITE, a.order, a.growth, (self._n - 1) / 2 if positive else 1
                )
            case "median" | "quantile":
                share = 0.5 if name == "median" else last or 0.0
                return a._replace(order=a.order * max(int(self._n * min(share, 1 - share)), 1))
        if FUNCTIONS[name].over != "row" or name in ("floor", "ceiling", "round"):
            return _Reach(order=min(arg.order for arg in args), growth=max(arg.growth for arg in args))
        return _SHARE

    def _of_fit(self, what: str, estimator: Estimator) -> _Reach:
        problem, spare = estimator.problem, self._n - len(estimator.terms)
        if what == "p" or (what == "r2" and problem.method == "ols"):
            return _SHARE
        if what in ("df", "dropped") or problem.method == "logit" or (what[-2:] == "r2" and problem.method != "iv"):
            return _Reach(growth=0)
        index = self._reach(problem.response).order
        if problem.method == "huber" and spare >= _ENOUGH_FOR_HUBER and what != "rss":
            index *= 5
        if any(Varies.SAMPLE in varies(x) for x in (*problem.regressors, *problem.instruments)) and not problem.penalty:
            index = min(index, spare + 1)
            if problem.method == "iv" and not set(problem.regressors) <= set(problem.instruments):
                index = min(
                    index, (len(problem.instruments) - len(problem.regressors) + 1) / (2 if what == "se" else 1)
                )
        if what in ("f", "vif"):
            return _Reach(0, order=min(index / 2, spare / 2))
        if what in ("coef", "predict"):
            return _Reach(order=index, growth=1 if index > _ENOUGH_FOR_HUBER else INFINITE)
        power = 1 if what in ("se", "sigma") else 2
        return _Reach(0, order=index / power, inverse=spare / power)
