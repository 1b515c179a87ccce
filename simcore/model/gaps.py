"""Whether an expression can be undefined in some row, as far as its text tells. It errs towards yes."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum

from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Listed, Name, Number, Past, Varies, children, uses_past
from simcore.model.functions import FUNCTIONS, MISSING, PRECEDENCE, SHUFFLES, varies
from simcore.model.laws import LAWS, Parameter
from simcore.model.process import Process

# These are defined wherever their arguments are, and so are the comparisons.
_TOTAL = """+ - * negative not abs sin cos floor ceiling sign round logistic min max pnorm dnorm mean sum var sd median
any all ar1 recursion group_mean grid dummy recycle & | ifelse tanh minimum maximum trimmed_mean cumsum rank duplicated
listed row_number recoded outside distinct_rows shuffled redrawn shuffled_within redrawn_within position in_row dummy_at
recycle_at""".split()  # noqa: SIM905
_CHOOSING = ("ifelse", "&", "|", *SHUFFLES)  # whether a gap in one argument spreads depends on another
_CENTRED_LAWS = ("normal", "laplace", "cauchy", "lognormal")  # any first argument is legal
_POSITIVE_LAWS = ("exponential", "lognormal", "chisq", "gamma", "f")
_HEAVY_LAWS = ("cauchy", "t", "lognormal", "f")  # their exp may overflow


class Gaps(IntEnum):
    NONE = 0
    FIXED = 1  # in the same rows of every sample
    RANDOM = 2

    @property
    def is_random(self) -> bool:
        return self is Gaps.RANDOM


class GapFinder:
    """Gives the Gaps of an expression in the variables of one process."""

    def __init__(
        self,
        process: Process,
        bounds: Callable[[Expr], tuple[float, float]] = lambda expr: (-math.inf, math.inf),
        inputs_of: Callable[[FromFit], Sequence[Expr] | None] = lambda asked: None,
    ) -> None:
        """An expression never passes its `bounds`. `inputs_of` has those of a fit that fails only where they do."""
        self._bounds, self._inputs_of = bounds, inputs_of
        self._gaps: dict[str, Gaps] = {}
        self._positive: set[str] = set()
        self._shares: set[str] = set()
        self._heavy: set[str] = set()
        for name, expr, _, start in process.variables:
            self._gaps[name] = max(self(expr), self(start or expr))
            if self.is_positive(expr):
                self._positive.add(name)
            if self._is_share(expr):
                self._shares.add(name)
            if start or self._is_heavy(expr):
                self._heavy.add(name)

    def is_positive(self, expr: Expr) -> bool:
        if (value := constant(expr)) is not None:
            return value > 0
        match expr:
            case Name(name):
                return name in self._positive or name not in self._gaps  # time and group count from 1
            case Draw("uniform", (low, high)):
                return (constant(low) == 0 or self.is_positive(low)) and self.is_positive(high)
            case Draw(law):
                return law in _POSITIVE_LAWS
            case Call("+" | "*" | "/" | "sqrt" | "grid", args):
                return all(map(self.is_positive, args))
            case Call("-", (Number(1), share)):
                return self._is_share(share)
            case Call("ifelse", (_, yes, no)):
                return self.is_positive(yes) and self.is_positive(no)
            case Call("max", args) if any(map(self.is_positive, args)):
                return True
            case Call("^", (base, _)) if self.is_positive(base):
                return True
            case Call("exp" | "logistic" | "pnorm", (x,)):
                return expr.name == "exp" or not self._is_heavy(x)
        return self._bounds(expr)[0] > 0

    def _is_share(self, expr: Expr) -> bool:
        """Whether it lies between 0 and 1, and is neither."""
        if isinstance(expr, Name):
            return expr.name in self._shares
        return isinstance(expr, Call) and expr.name in ("logistic", "pnorm") and self.is_positive(expr)

    def _is_legal(self, arg: Expr, parameter: Parameter) -> bool:
        if constant(arg) is not None or isinstance(arg, Listed) or not parameter.legal:
            return bool(parameter.legal) or constant(arg) is not None or isinstance(arg, Listed)
        low, high = self._bounds(arg)
        is_above = low >= parameter.low or self.is_positive(arg)
        is_below = high <= parameter.high or (parameter.high > 1 and not self._is_heavy(arg))
        return is_above and is_below and "whole" not in parameter.legal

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
                pairs = list(zip(args, LAWS[law].parameters, strict=True))[law in _CENTRED_LAWS :]
                return [arg for arg, parameter in pairs if not self._is_legal(arg, parameter)]
            case Call("lag", (_, steps, before)):
                return [steps] if before == MISSING or constant(steps) != 1 else []
            case Call("sqrt" | "^", (x, *powers)) if self._bounds(x)[0] >= 0 and all(
                (constant(own) or 0) > 0 for own in powers
            ):
                return []
            case Call("polynomial" | "last"):
                return []
            case Call("quantile", (_, share)) if constant(share) is not None:
                return []
            case Call("log" | "log10" | "log2" | "sqrt", (x,)):
                return [] if self.is_positive(x) else [x]
            case Call("/", (_, divisor)):
                return [] if constant(divisor) or self.is_positive(divisor) else [divisor]
            case Call("^", (base, exponent)) if (power := constant(exponent)) is not None:
                return [] if (power >= 0 and power % 1 == 0) or self.is_positive(base) else [base]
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
            case FromFit() if (inputs := self._inputs_of(expr)) is not None:
                return max(Gaps.FIXED, *map(self, (*inputs, *expr.args)))
            case Call("ifelse", (test, yes, no)) if constant(test) is not None:
                return max(self(test), self(yes if constant(test) else no))
        inner = max(map(self, children(expr)), default=Gaps.NONE)
        deciding = self._risky_arguments(expr)
        if inner and isinstance(expr, Call) and expr.name in _CHOOSING:
            deciding = list(expr.args[:1] if expr.name == "ifelse" else expr.args)
        if inner.is_random and isinstance(expr, Call) and FUNCTIONS[expr.name].over == "sample":
            deciding = [expr]
        own = Gaps.RANDOM if any(Varies.SAMPLE in varies(arg) or uses_past(arg) for arg in deciding) else Gaps.FIXED
        return max(inner, own) if deciding else inner
