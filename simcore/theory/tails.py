"""Which moments a watched number is sure to have. It errs towards doubt, which only withholds an error."""

import math
from collections import Counter
from functools import lru_cache, reduce
from typing import NamedTuple

from simcore.estimators.bind_fit import count_of_groups
from simcore.estimators.estimator import Estimator
from simcore.estimators.problem import Problem
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Number, Past, Varies, call, children, walk
from simcore.model.functions import FUNCTIONS, SHUFFLES, TIME, filters_around, is_test, varies
from simcore.model.laws import LAWS
from simcore.model.process import Process
from simcore.program.bound import BoundModel

INFINITE = math.inf
_COUNTING = (
    "var",
    "cov",
    "sd",
    "mean",
    "sum",
    "median",
    "quantile",
    "trimmed_mean",
)  # whose tails depend on the number of rows
_ENOUGH_TO_RESIST = 30  # spare rows, with which a robust method withstands as many wild values as its row says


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
        case "f":
            return _Reach(0, order=max(args[1].low, 0) / 2, inverse=max(args[0].low, 0) / 2)
        case "gamma":
            return _product(
                _Reach(0, INFINITE, args[0].order, 2 + args[0].growth, max(args[0].low, 0)), _power(args[1], -1)
            )
        case "geometric":
            return _product(_power(args[0], -1), _Reach(0, growth=2))
        case "binomial":
            return args[0]._replace(low=0, inverse=INFINITE)
        case "chisq" | "poisson":
            return _Reach(0, INFINITE, args[0].order, 2 + args[0].growth, max(args[0].low, 0) / 2)
    return _Reach(growth=0) if LAWS[law].takes_lists else _SHARE


@lru_cache(maxsize=64)
def _fewest_rows(process: Process, tests: tuple[Expr, ...], seed: int) -> int:
    """That pass all these tests in a pilot of samples."""
    passes: Expr = TIME
    for test in tests:
        passes = call("&", passes, test)
    return int((process.typical(passes, seed) == 1).sum(axis=1).min())


class TailIndex:
    def __init__(self, model: BoundModel, seed: int) -> None:
        self._process, self._seed = model.process, seed
        self._estimators = {one.name: one for one in model.estimators}
        self._variables: dict[str, _Reach] = {}
        self._wholes: dict[Expr, _Reach] = {}  # those that were asked about
        self._discrete: set[str] = set()
        self._streams: dict[str, frozenset[str]] = {}  # the continuous draws behind each variable
        for name, expr, _, start in model.process.variables:
            reach = self._reach(expr)
            self._variables[name] = _Reach(order=min(reach.order, self._reach(start).order)) if start else reach
            self._streams[name] = self._behind(expr)
            if not start and self.is_discrete(expr):
                self._discrete.add(name)

    def is_discrete(self, expr: Expr) -> bool:
        """Whether it has finitely many values. Dividing by it is then undefined or harmless, and never huge."""
        match expr:
            case Name(name):
                return name in self._discrete or Varies.SAMPLE not in expr.varies
            case Draw(law):
                return law == "bernoulli" or LAWS[law].takes_lists or Varies.SAMPLE not in varies(expr)
            case Call("ifelse", (_, yes, no)):
                return self.is_discrete(yes) and self.is_discrete(no)
            case Call(
                "is.na"
                | "sign"
                | "outside"
                | "in_row"
                | "element"
                | "rank"
                | "duplicated"
                | "distinct_rows"
                | "position"
            ):
                return True
            case Call(name, (moved, *_)) if name in SHUFFLES:
                return self.is_discrete(moved)
        return not isinstance(expr, FromFit | Past) and (is_test(expr) or all(map(self.is_discrete, children(expr))))

    def _behind(self, expr: Expr) -> frozenset[str]:
        """The streams that move it within its own row. Each lag counts as another."""
        match expr:
            case _ if self.is_discrete(expr):
                return frozenset()
            case Name(name):
                return self._streams[name]
            case Call("lag", (series, Number(steps), _)):
                return frozenset(f"{stream} {steps}" for stream in self._behind(series))
        own = [expr.stream] if isinstance(expr, Draw) else []
        return frozenset(own).union(*map(self._behind, children(expr)))

    def _rows(self, *tests: Expr | None) -> int:
        """How many rows can be counted on to pass these tests of `keep`, `where` or a weight."""
        given = tuple(
            test for test in tests if test and not any(isinstance(p, Draw | FromFit | Past) for p in walk(test))
        )
        return _fewest_rows(self._process.needed_for(*given), given, self._seed) if given else self._process.n

    def __call__(self, expr: Expr) -> float:
        """It has moments below this order."""
        return self._of_whole(expr).order

    def bounds(self, expr: Expr) -> tuple[float, float]:
        return self._of_whole(expr)[:2]

    def _of_whole(self, expr: Expr) -> _Reach:
        if expr not in self._wholes:
            self._wholes[expr] = self._reach(expr)
        return self._wholes[expr]

    def _reach(self, expr: Expr) -> _Reach:
        if (value := constant(expr)) is not None:
            value = value if math.isfinite(value) else 0.0
            return _Reach(value, value, growth=0, inverse=INFINITE)
        match expr:
            case Name(name) if name in self._variables:
                reach = self._variables[name]
            case Draw(law, args):
                reach = _drawn(law, list(map(self._reach, args)))
            case Call("row_number"):
                reach = _Reach(1)
            case Call(name, args):
                rows = self._rows(*filters_around(args[0])[0]) if name in _COUNTING else self._process.n
                reach = self._of_call(name, list(map(self._reach, args)), constant(args[-1]), rows)
            case FromFit(what, fit):
                reach = self._of_fit(what, self._estimators[fit])
                if varies(expr) & Varies.ROW and what in (
                    "predict",
                    "from_other_folds",
                ):  # a prediction has the tails of its columns too
                    of_columns = min(self._reach(column).order for column in expr.args)
                    reach = reach._replace(order=_of_product(reach.order, of_columns))
            case Name():
                reach = _Reach(1)
            case _:  # the past of a recursion, which is taken to be stable
                return _Reach(growth=1)
        return reach._replace(order=INFINITE, growth=0, inverse=INFINITE) if self.is_discrete(expr) else reach

    def _of_call(self, name: str, args: list[_Reach], last: float | None, rows: int) -> _Reach:
        a, b = args[0], args[-1]
        match name:
            case "+" | "-":
                return _sum(a, b if name == "+" else _negative(b))
            case "/" if last:
                return _product(a, _Reach(1 / last, 1 / last, growth=0, inverse=INFINITE))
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
            case "log" | "log10" | "log2" | "qnorm" | "atanh" | "qchisq":
                return _Reach(order=INFINITE if a.order else 0, growth=2)
            case "abs":
                return a._replace(low=0, high=max(-a.low, a.high), inverse=a.inverse_order)
            case "max":
                return reduce(_either, args)._replace(low=max(arg.low for arg in args))
            case "min" | "ifelse" | "or_else":
                return reduce(_either, args[name == "ifelse" :])
            case "sin" | "cos" | "sign" | "cor" | "skewness" | "polynomial" | "%%" | "tanh":
                return _Reach(growth=0)
            case "in_row" | "element" | "recoded" | "recycle_at":
                return _Reach(growth=0)
            case "logistic" | "pt":
                return _SHARE._replace(inverse=_exponential(_negative(a)).order)
            case "minimum" | "maximum" | "shuffled" | "redrawn" | "shuffled_within" | "redrawn_within":
                return a
            case "trimmed_mean":
                return a._replace(order=a.order * (1 + int(rows * (last or 0))))
            case "qf":
                return _Reach(0, order=max(b.low, 0) / 2)
            case "qt":
                return _Reach(order=max(b.low, 0))
            case "var" | "cov":
                return _product(a, b)._replace(low=0 if name == "var" else -INFINITE, inverse=max(rows - 1, 1) / 2)
            case "sd" | "mean" | "sum":
                positive = name == "sd" or a.low >= 0
                return _Reach(
                    0 if positive else -INFINITE, INFINITE, a.order, a.growth, max(rows - 1, 1) / 2 if positive else 1
                )
            case "median" | "quantile":
                share = 0.5 if name == "median" else last or 0.0
                return a._replace(order=a.order * max(int(rows * min(share, 1 - share)), 1))
        if FUNCTIONS[name].over != "row" or name in ("floor", "ceiling", "round"):
            return _Reach(order=min(arg.order for arg in args), growth=max(arg.growth for arg in args))
        return _SHARE

    def _fit_rows(self, problem: Problem) -> int:
        """Those that it uses, less one for each effect that it absorbs."""
        effects = sum(count_of_groups(self._process, one, self._seed) for one in problem.absorb)
        return self._rows(problem.where, problem.weights) - self._process.groups * problem.missing - effects

    def _of_design(self, problem: Problem, rows: int, spare: int) -> float:
        """The order from which a random design leaves the coefficients no moments."""
        columns = [self._behind(column) for column in (*problem.regressors, *problem.instruments)]
        if not any(columns):
            return INFINITE
        # If all rows fall within ε, which has the chance ε^(rows − 1), a polynomial of degree d is out by ε^−d.
        degree = max(Counter(filter(None, columns[: len(problem.regressors)])).values(), default=1)
        return max(min(spare + 1, (rows - problem.intercept) / degree), 0)

    def _of_test(self, test: Estimator) -> _Reach:
        """As its reference law, with the degrees of freedom of the worst case."""
        problem, errors = test.problem.parts[-1] if test.problem.parts else test.problem, test.problem.errors
        spare = self._fit_rows(problem) - len(problem.regressors) - 1
        if errors and errors.cluster:
            spare = count_of_groups(self._process, errors.cluster, self._seed) - len(problem.regressors)
        if problem.groups and not test.problem.parts:
            spare -= count_of_groups(self._process, problem.groups, self._seed) - 1
        law = test.reference_law
        return _Reach(
            -INFINITE if law == "t" else 0, order=INFINITE if law == "χ²" else max(spare, 0) / (1 + (law == "F"))
        )

    def _of_fit(self, what: str, estimator: Estimator) -> _Reach:
        problem, method = estimator.problem, estimator.method
        if what == "se" and method.is_test:
            return _Reach(0, order=self._reach(problem.response).order, inverse=self._fit_rows(problem) - 1)
        if what in ("p", "icc", "hatvalues") or (what == "r2" and "f" in method.accessors):
            return _SHARE
        if what == "statistic":
            return self._of_test(estimator)
        if what in ("df", "df1", "dropped") or method.family or (what[-2:] == "r2" and not problem.instruments):
            return _Reach(growth=0)
        rows = self._fit_rows(problem)
        spare = max(rows - len(estimator.terms), 0)
        index = self._reach(problem.response).order
        if spare >= _ENOUGH_TO_RESIST and what != "rss":
            index *= method.outliers_to_break
        is_random = any(Varies.SAMPLE in varies(x) for x in (*problem.regressors, *problem.instruments))
        if is_random and not problem.number("lambda"):
            index = min(index, self._of_design(problem, rows, spare) if what != "rss" else spare + 1)
            if problem.instruments and not set(problem.regressors) <= set(problem.instruments):
                surplus = len(problem.instruments) - len(problem.regressors)
                index = min(index, (surplus + 1) / (2 if what in ("se", "confint") else 1))
        if what in ("rstandard", "rstudent"):  # the first is bounded, and the second a t
            return _Reach(order=INFINITE if what == "rstandard" else spare - 1, growth=1)
        if what == "cooks.distance":  # that bounded one squared, times the odds of the leverage
            of_rows = min((self._reach(x).order for x in problem.regressors), default=INFINITE)
            return _Reach(0, order=min(spare, of_rows) / 2 if is_random else INFINITE)
        if what in ("f", "vif"):
            return _Reach(0, order=min(index if what == "f" else INFINITE, spare) / 2)
        if what == "resid" and method.errors and not problem.instruments:  # it is no larger than all of y
            return _Reach(order=self._reach(problem.response).order, growth=self._reach(problem.response).growth)
        if what in ("coef", "predict", "confint", "resid", "from_other_folds"):
            return _Reach(order=index, growth=1 if index > _ENOUGH_TO_RESIST else INFINITE)
        power = 1 if what in ("se", "sigma") else 2
        return _Reach(0, order=index / power, inverse=spare / power)
