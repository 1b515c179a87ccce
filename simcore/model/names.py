"""What the names of a model stand for, and the checked form of an expression that uses them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from simcore.errors import quoted
from simcore.model.datasets import Values
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Draw,
    Expr,
    FromFit,
    Listed,
    Name,
    Number,
    Past,
    Varies,
    call,
    depth,
    uses_past,
    walk,
)
from simcore.model.functions import FUNCTIONS, MISSING, TIME, filters_around, varies
from simcore.model.laws import LAWS
from simcore.model.mistakes import (
    MAX_DEPTH,
    MAX_N,
    MAX_OPERATIONS,
    MeaninglessModel,
    ModelError,
    Position,
    refuse_above,
    suggestion,
)
from simcore.model.tokens import ROUND_BRACKETS
from simcore.numbers import readable

_BUILT_IN: Mapping[str, Expr] = {"pi": Number(math.pi), "TRUE": Number(1), "FALSE": Number(0), "NA": MISSING}
_MISPLACED = {
    "~": "A formula belongs in a fit, as in line = ols(y ~ x). To draw a variable, write x = normal(0, 1).",
    ":": "A colon belongs in a formula. To multiply, write *.",
    "c": "A list of values belongs in resample() or recycle().",
    **{name: f"{name}() belongs on the right of a formula, as a term of its own." for name in ("factor", "poly")},
    "cumsum": "For a running sum, write walk = lag(walk) + normal(0, 1) start 0.",
    "column": "A column of a formula can be named only in coef(), se() or p(), or after watch.",
    "[": f"Only confint(…) takes [1] or [2]. {ROUND_BRACKETS}",
}


class Copies(NamedTuple):
    names: tuple[str, ...]


@dataclass
class Place:
    """Where in a model an expression stands."""

    name: str = ""  # of the variable that it defines
    level: Varies | None = None  # of its draws, if it may have any
    copy: tuple[int, int] | None = None  # its index, and how many there are
    own: tuple[str, ...] = ()  # what it calls itself in a lag
    observed: bool = False  # it sees only the rows that are kept
    from_fit: Callable[[Call, "Place"], Expr | None] | None = None  # binds a call, if that asks a fit for something
    watched: Mapping[str, Expr] = field(default_factory=dict)  # the earlier watches, if it is one
    draws: "count[int]" = field(default_factory=lambda: count(1))


def arguments(expr: Call, parameters: Sequence[str], defaults: Mapping[str, float | None]) -> list[Expr]:
    """In the order of the parameters, whether they were given by place or by name."""
    if len(expr.args) == len(parameters) and not any(isinstance(arg, Call) and arg.name == "=" for arg in expr.args):
        return list(expr.args)
    usage = f"Write {expr.name}({', '.join(parameters)})."
    given: dict[str, Expr] = {}
    unnamed = []
    for arg in expr.args:
        match arg:
            case Call("=", (Name(key), value)) if key in parameters and key not in given:
                given[key] = value
            case Call("=", (Name(key), _)):
                raise ModelError(f"{expr.name} takes no further argument {quoted(key)}. {usage}", arg.at)
            case _:
                unnamed.append(arg)
    free = [name for name in parameters if name not in given]
    if len(unnamed) > len(free):
        raise ModelError(f"{expr.name} has too many arguments. {usage}", unnamed[len(free)].at)
    given |= dict(zip(free, unnamed, strict=False))
    if lacking := [name for name in parameters if name not in given and defaults.get(name) is None]:
        raise ModelError(f"{expr.name} needs its {lacking[0]}. {usage}", expr.at)
    return [given.get(name) or Number(defaults[name] or 0) for name in parameters]


def _with_where(expr: Call) -> Call:
    """mean(y, where = x > 0) passes over the other rows."""
    for arg in expr.args[1:]:
        if isinstance(arg, Call) and arg.name == "=" and arg.args[0] == Name("where"):
            first, *others = (other for other in expr.args if other is not arg)
            return replace(expr, args=(Call("ifelse", (arg.args[1], first, Name("NA")), at=arg.at), *others))
    return expr


class Names:
    def __init__(self, given: Mapping[str, Expr], later: Mapping[str, int]) -> None:
        """`given` stand for expressions that are yet to be checked. `later` has the line that defines each name."""
        self._given, self._later = given, later
        self.known: dict[str, Expr | Copies | str] = {}  # a text says why the name cannot be used as a value
        self.misplaced = dict(_MISPLACED)  # what to say of a function that means something only elsewhere
        self.starts: dict[str, Expr] = {}
        self.kept: Expr | None = None
        self.counts: set[str] = set()  # the settings that must be whole numbers
        self.objections: list[MeaninglessModel] = []  # which stop a run, and not the binding
        self.mean_of_shocks: Callable[[Expr], Expr] = lambda shocks: Number(0)
        self._streams: set[str] = set()
        self._operations = 0

    def define(self, name: str, meaning: Expr | Copies | str, at: Position) -> None:
        if name in self.known:
            raise ModelError(f"{quoted(name)} already has a meaning. Choose another name.", at)
        self.known[name] = meaning

    def number(self, expr: Expr, what: str) -> float:
        if (value := constant(self.resolve(expr, Place()))) is None:
            raise ModelError(f"{what} must be a number or a setting, not something that varies.", expr.at)
        if not math.isfinite(value):
            raise ModelError(f"{what} is undefined with these settings.", expr.at)
        return value

    def whole(self, expr: Expr, what: str, low: int, high: int) -> int:
        value = self.number(expr, what)
        if value != int(value) or not low <= value <= high:
            raise ModelError(
                f"{what} must be a whole number from {low} to {high:,}, not {readable(value, 9)}.", expr.at
            )
        if isinstance(expr, Name):
            self.counts.add(expr.name)
        return int(value)

    def resolve(self, expr: Expr, place: Place) -> Expr:
        self._operations += 1
        refuse_above(MAX_OPERATIONS, self._operations, "operations in a model", expr.at)
        match expr:
            case Name():
                return self._meaning(expr, place)
            case Call(name) if name in LAWS:
                return self._draw(expr, place)
            case Call() if place.from_fit and (asked := place.from_fit(expr, place)):
                return asked
            case Call("I"):
                return self.resolve(arguments(expr, ["x"], {})[0], place)
            case Call(name) if name in FUNCTIONS and FUNCTIONS[name].typed:
                return self._function(expr, place)
            case Call(name):
                known = [
                    *LAWS,
                    *(key for key in self.misplaced if key not in _MISPLACED),
                    *(key for key, row in FUNCTIONS.items() if row.typed),
                ]
                advice = " Is a * missing after it?" if name in self.known else suggestion(name, known)
                raise ModelError(self.misplaced.get(name, f"There is no function {quoted(name)}.{advice}"), expr.at)
        return expr

    def _meaning(self, expr: Name, place: Place) -> Expr:
        name = expr.name
        if name in place.own and name in self.known:
            raise ModelError(f"{quoted(name)} already has a meaning. Give the new variable another name.", expr.at)
        if name in place.own:
            raise ModelError(f"{quoted(name)} can use only its own past, as in lag({name}) or lag({name}, 2).", expr.at)
        if name in place.watched:
            self.repeat(place.watched[name], expr.at)
            what = "operations inside one another, with those of the watches that it uses"
            refuse_above(MAX_DEPTH, depth(place.watched[name]), what, expr.at)
            return place.watched[name]
        if name in self._given:
            return self.resolve(self._given[name], place)
        match self.known.get(name) or (None if name in self._later else _BUILT_IN.get(name)):
            case Copies(names) if place.copy and place.copy[1] == len(names):
                return self._meaning(replace(expr, name=names[place.copy[0]]), place)
            case Copies(names):
                raise ModelError(f"{quoted(name)} is {len(names)} variables. Name one, such as {name}1.", expr.at)
            case str(reason):
                raise ModelError(reason, expr.at)
            case Expr() as meaning:
                return replace(meaning, at=expr.at)
        if name in self._later:
            raise ModelError(f"{quoted(name)} is used before line {self._later[name]} defines it.", expr.at)
        advice = suggestion(name, [*self.known, *self._later])
        if name in LAWS or name in FUNCTIONS:
            advice = advice or f" The function takes brackets: {name}(…)."
        if name == "group":
            advice = " For groups, write groups = 10 and size = 30 in place of n."
        raise ModelError(f"Nothing is called {quoted(name)}.{advice}", expr.at)

    def repeat(self, expr: Expr, at: Position) -> None:
        """Counts an expression that is written out again, so that none can grow past the limits."""
        self._operations += sum(1 for _ in walk(expr))
        refuse_above(MAX_OPERATIONS, self._operations, "operations in a model", at)

    def _listed(self, expr: Expr) -> Listed:
        match expr:
            case Listed():
                return expr
            case Call("c", args) if args:
                return Listed(Values([self.number(arg, "Each value") for arg in args]))
        raise ModelError("This takes a list of values, as in c(1, 2, 5).", expr.at)

    def _stream(self, named: Sequence[Call], place: Place, at: Position) -> str:
        number = next(place.draws)
        stream = place.name if number == 1 else f"{place.name}`{number}"
        if named:
            if not isinstance(chosen := named[0].args[1], Name):
                raise ModelError("A stream is a name.", named[0].at)
            stream = chosen.name
        if stream in self._streams:
            raise ModelError(f"Two draws cannot share the stream {quoted(stream)}.", at)
        self._streams.add(stream)
        return stream

    def _draw(self, expr: Call, place: Place) -> Draw:
        if place.level is None:
            raise ModelError(f"A draw cannot stand here. Give it a line of its own: u = {expr.name}(…).", expr.at)
        law = LAWS[expr.name]
        named = [
            arg for arg in expr.args if isinstance(arg, Call) and arg.name == "=" and arg.args[0] == Name("stream")
        ]
        stream, plain = self._stream(named, place, expr.at), tuple(arg for arg in expr.args if arg not in named[:1])
        given = arguments(
            replace(expr, args=plain), [p.name for p in law.parameters], {p.name: p.default for p in law.parameters}
        )
        args = [self._listed(arg) if expr.name == "resample" else self.resolve(arg, place) for arg in given]
        values = list(map(constant, args))
        for parameter, value, arg in zip(law.parameters, values, given, strict=True):
            if value is not None and not (parameter.low <= value <= parameter.high and math.isfinite(value)):
                shown = readable(value) if math.isfinite(value) else "undefined"
                problem = (
                    f"The {parameter.name} of {expr.name} must be {parameter.legal or 'a number'}, and is {shown}."
                )
                raise ModelError(problem, arg.at)
        if expr.name == "uniform" and values[0] is not None and values[1] is not None and values[0] > values[1]:
            raise ModelError("The low of uniform must not be above its high.", expr.at)
        return Draw(expr.name, tuple(args), stream, place.level, at=expr.at)

    def _function(self, expr: Call, place: Place) -> Expr:
        function = FUNCTIONS[expr.name]
        parameters = function.parameters.split()
        if function.over == "sample":
            expr = _with_where(expr)
        if expr.name == "group_mean" and "group" not in self.known:
            raise ModelError("There are no groups. Write groups = 10 and size = 30 in place of n.", expr.at)
        if parameters == ["..."]:
            if len(expr.args) < 2:
                extreme = f"quantile(x, {int(expr.name == 'max')})"
                raise ModelError(
                    f"{expr.name} compares several values row by row. Over a sample, use {extreme}.", expr.at
                )
            parameters = [f"x{i + 1}" for i in range(len(expr.args))]
        given = arguments(expr, parameters, function.defaults)
        if expr.name in ("lag", "diff"):
            return self._lag(expr, given[0], given[1], place)
        args = []
        for parameter, arg in zip(parameters, given, strict=True):
            if parameter in function.constants.split():
                self.number(arg, f"The {parameter} of {expr.name}")
            value = self._listed(arg) if parameter == "values" else self.resolve(arg, place)
            if function.over != "row" and uses_past(value):
                raise ModelError(f"{expr.name} cannot take the variable that is being defined.", arg.at)
            args.append(value)
        if function.over == "sample":
            return self._summary(expr, args, place)
        if expr.name == "group_mean" and self.kept:
            args = list(map(self.seen, args))
        if expr.name == "ar1":
            return self._ar1(args[0], args[1], expr.at)
        return Call(expr.name, tuple(args), at=expr.at)

    def _ar1(self, shocks: Expr, rho: Expr, at: Position) -> Expr:
        """A stationary series varies about its long-run mean from the start."""
        mean = self.mean_of_shocks(shocks) if 0 < abs(constant(rho) or 0) < 1 else Number(0)
        if constant(mean) == 0:
            return Call("ar1", (shocks, rho), at=at)
        self.repeat(mean, at)
        level = call("/", mean, call("-", Number(1), rho))
        return Call("+", (level, call("ar1", call("-", shocks, mean), rho)), at=at)

    def seen(self, value: Expr) -> Expr:
        """With a value in every row, which is missing in those that are not kept."""
        if self.kept:
            return call("ifelse", self.kept, value, MISSING)
        return value if varies(value) & Varies.ROW else call("ifelse", TIME, value, MISSING)

    def _check_has_rows(self, expr: Call, args: list[Expr]) -> None:
        """var(coef(fit, x)) reads like a variance across samples, and is none. The mean of one number is harmless."""
        for _, arg in map(filters_around, args[:1] if expr.name == "quantile" else args):
            counts_rows = expr.name == "sum" and not any(isinstance(part, FromFit) for part in walk(arg))
            if not (varies(arg) & Varies.ROW or counts_rows or expr.name in ("mean", "last")):
                problem = (
                    f"{expr.name} runs over the rows of one sample, and this is one number in each sample. "
                    "Watch that number itself: its mean, median and variance across samples are among the results."
                )
                self.objections.append(MeaninglessModel(problem, expr.at))

    def _summary(self, expr: Call, args: list[Expr], place: Place) -> Expr:
        if (
            place.level is not None
            and not place.level & Varies.ROW
            and any(isinstance(p, Draw) for a in args for p in walk(a))
        ):
            raise ModelError(
                f"Here a draw is made once, so its {expr.name} means nothing. Give it a line of its own.", expr.at
            )
        self._check_has_rows(expr, args)
        if expr.name != "quantile":
            return Call(expr.name, tuple(map(self.seen, args)), at=expr.at)
        if varies(args[1]) & Varies.ROW or not 0 <= (constant(args[1]) or 0) <= 1:
            raise ModelError("The p of quantile must be one number from 0 to 1.", expr.at)
        return Call(expr.name, (self.seen(args[0]), args[1]), at=expr.at)

    def _lag(self, expr: Call, series: Expr, by: Expr, place: Place) -> Expr:
        steps = self.whole(by, f"The k of {expr.name}", 1, MAX_N)
        if expr.name == "lag" and isinstance(series, Name) and series.name in place.own:
            return Past(steps, at=expr.at)
        value = self.resolve(series, place)
        if any(isinstance(part, Past) or (expr.name == "diff" and isinstance(part, Draw)) for part in walk(value)):
            advice = "Give it a line of its own, or for two steps back write lag(y, 2)."
            raise ModelError(f"{expr.name} cannot take this. {advice}", series.at)
        self.repeat(value, expr.at)
        before = self.starts.get(value.name, MISSING) if isinstance(value, Name) else MISSING
        earlier = Call("lag", (self.seen(value) if place.observed and self.kept else value, Number(steps), before))
        return replace(earlier if expr.name == "lag" else call("-", value, earlier), at=expr.at)
