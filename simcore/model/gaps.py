"""Whether an expression can be undefined in some row, as far as its text tells. It errs towards yes."""

import math
from enum import IntEnum

from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, Listed, Name, Past, Varies, children, uses_past
from simcore.model.functions import FUNCTIONS, MISSING, PRECEDENCE, SHUFFLES, varies
from simcore.model.process import Process

# These are defined wherever their arguments are, and so are the comparisons.
_TOTAL = """+ - * negative not abs sin cos floor ceiling sign round logistic min max pnorm dnorm mean sum var sd median
any all ar1 recursion group_mean grid dummy recycle & | ifelse tanh minimum maximum trimmed_mean cumsum rank duplicated
listed row_number recoded outside distinct_rows shuffled redrawn shuffled_within redrawn_within position in_row dummy_at
recycle_at""".split()  # noqa: SIM905
_CHOOSING = ("ifelse", "&", "|", *SHUFFLES)  # whether a gap in one argument spreads depends on another
_CENTRED_LAWS = ("normal", "laplace", "cauchy")  # any first argument is legal
_POSITIVE_LAWS = ("exponential", "lognormal", "chisq", "gamma", "f")
_HEAVY_LAWS = ("cauchy", "t", "lognormal", "f")  # their exp may overflow


class Gaps(IntEnum):
    NONE = 0
    FIXED = 1  # in the same rows of every sample
    RANDOM = 2


class GapFinder:
    """Gives the Gaps of an expression in the variables of one process."""

    def __init__(self, process: Process) -> None:
        self._gaps: dict[str, Gaps] = {}
        self._positive: set[str] = set()
        self._heavy: set[str] = set()
        for name, expr, _, start in process.variables:
            self._gaps[name] = max(self(expr), self(start or expr))
            if self._is_positive(expr):
                self._positive.add(name)
            if start or self._is_heavy(expr):
                self._heavy.add(name)

    def _is_positive(self, expr: Expr) -> bool:
        if (value := constant(expr)) is not None:
            return value > 0
        match expr:
            case Name(name):
                return name in self._positive or name not in self._gaps  # time and group count from 1
            case Draw("uniform", (low, high)):
                return (constant(low) == 0 or self._is_positive(low)) and self._is_positive(high)
            case Draw(law):
                return law in _POSITIVE_LAWS
            case Call("+" | "*" | "/" | "sqrt" | "grid", args):
                return all(map(self._is_positive, args))
        return isinstance(expr, Call) and expr.name == "exp"

    def _is_heavy(self, expr: Expr) -> bool:
        match expr:
            case Name(name):
                return name in self._heavy
            case Draw(law) if law in _HEAVY_LAWS:
                return True
            case Call("/", (_, divisor)) if constant(divisor) is None:
                return True
        return isinstance(expr, Past) or any(map(self._is_heavy, children(expr)))

    def _risky_arguments(self, expr: Expr) -> list[Expr]:
        """Those that may take a value for which it is undefined."""
        match expr:
            case Draw(law, args):
                uncertain = (arg for arg in args[law in _CENTRED_LAWS :] if constant(arg) is None)
                return [arg for arg in uncertain if not isinstance(arg, Listed)]
            case Call("lag", (_, steps, before)):
                return [steps] if before == MISSING or constant(steps) != 1 else []
            case Call("log" | "log10" | "log2" | "sqrt", (x,)):
                return [] if self._is_positive(x) else [x]
            case Call("/", (_, divisor)):
                return [] if constant(divisor) or self._is_positive(divisor) else [divisor]
            case Call("^", (base, exponent)) if (power := constant(exponent)) is not None:
                return [] if (power >= 0 and power % 1 == 0) or self._is_positive(base) else [base]
            case Call("exp", (x,)):
                return [x] if self._is_heavy(x) else []
            case Call(name) if name in _TOTAL or PRECEDENCE.get(name) == PRECEDENCE["<"]:
                return []
        return [expr]

    def __call__(self, expr: Expr) -> Gaps:
        if (value := constant(expr)) is not None:
            return Gaps.NONE if math.isfinite(value) else Gaps.FIXED
        match expr:
            case Name(name):
                return self._gaps.get(name, Gaps.NONE)
            case Listed() | Past() | Call("is.na"):
                return Gaps.NONE
            case Call("ifelse", (test, yes, no)) if constant(test) is not None:
                return max(self(test), self(yes if constant(test) else no))
        inner = max(map(self, children(expr)), default=Gaps.NONE)
        deciding = self._risky_arguments(expr)
        if inner and isinstance(expr, Call) and expr.name in _CHOOSING:
            deciding = list(expr.args[:1] if expr.name == "ifelse" else expr.args)
        if inner and isinstance(expr, Call) and FUNCTIONS[expr.name].over == "sample":
            deciding = [expr]
        own = Gaps.RANDOM if any(Varies.SAMPLE in varies(arg) or uses_past(arg) for arg in deciding) else Gaps.FIXED
        return max(inner, own) if deciding else inner
