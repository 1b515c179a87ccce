"""Turns a model's settings, definitions and keeps into the plain variables of a Process."""

import math
from collections.abc import Mapping
from dataclasses import replace

from simcore.errors import quoted
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Expr,
    Name,
    Number,
    Past,
    Varies,
    call,
    substituted,
    uses_past,
    walk,
    with_children,
)
from simcore.model.functions import FUNCTIONS, GROUP, TIME, first_missing, varies
from simcore.model.mistakes import MAX_COPIES, MAX_N, MAX_NUMBERS, MAX_VARIABLES, ModelError, Position, refuse_above
from simcore.model.names import Copies, Names, Place
from simcore.model.process import Process, Variable
from simcore.model.shocks import mean_of_shocks
from simcore.model.statements import Definition, Fit, Keep, Model, Setting, Watch

KEPT = "`kept"  # begins the name of each keep's variable
_BETWEEN = {Varies.SAMPLE: "samples", Varies.GROUP: "groups", Varies.TIME: "the rows of a group"}


def _past_factor(expr: Expr) -> Expr | None:
    """c, if it is c times its last value plus something else. It keeps the settings that it is made of."""
    none, one = Number(0), Number(1)
    if not uses_past(expr):
        return none
    if not isinstance(expr, Call):
        return one if expr == Past(1) else None
    factors, given = list(map(_past_factor, expr.args)), [a if constant(a) is not None else None for a in expr.args]
    match expr.name, factors, given:
        case "+" | "-", [Expr() as a, Expr() as b], _:
            return a if b == none else b if a == none and expr.name == "+" else call(expr.name, a, b)
        case "negative", [Expr() as a], _:
            return call("negative", a)
        case ("*", [Expr() as a, _], [_, Expr() as c]) | ("*", [_, Expr() as a], [Expr() as c, _]):
            return c if a == one else call("*", a, c)
        case "/", [Expr() as a, _], [_, Expr() as c] if constant(c):
            return call("/", a, c)
    return None


class Variables:
    """Takes the statements one by one, since a name is defined before its use."""

    def __init__(self, model: Model, values: Mapping[str, float], given: Mapping[str, Expr]) -> None:
        """`values` replace those of the model's settings. `given` are further names, each with what it stands for."""
        named = [s for s in model.statements[::-1] if isinstance(s, Setting | Definition | Fit | Watch) and s.name]
        self._lines = {statement.name: statement.at.line for statement in named}
        self.names, self._values = Names(given, self._lines), values
        self.names.mean_of_shocks = lambda shocks: mean_of_shocks(shocks, self.process(shocks.at))
        self._variables: list[Variable] = []
        self._columns = 0
        self.grouped = "groups" in self._lines
        self._row = Varies.ROW if self.grouped else Varies.TIME
        self._shape = {"n": self.names.whole(given["n"], "n", 1, MAX_N)} if "n" in given else {}
        if self.grouped:
            self.names.known |= {"group": GROUP, "time": TIME}
        elif "time" not in self._lines:
            self.names.known["time"] = TIME

    def process(self, at: Position) -> Process:
        """Of the statements so far."""
        if "n" not in self._shape:
            advice = "groups = 10 needs size = 30 beside it" if self.grouped else "write n = 100"
            raise ModelError(f"Say first how many rows a sample has: {advice}.", at)
        return Process(self._shape["n"], tuple(self._variables), self._shape.get("groups", 1))

    def count_columns(self, count: int, at: Position) -> None:
        self._columns += count
        refuse_above(MAX_NUMBERS, self._columns * self._shape.get("n", 1), "for rows times columns", at)

    def _set(self, name: str, value: float, at: Position) -> None:
        self.names.define(name, Number(value, name), at)
        if name not in (("groups", "size", "n") if self.grouped else ("n",)):
            return
        if self.grouped and name == "n":
            raise ModelError("With groups, n is groups times size. Give size in place of n.", at)
        self._shape[name] = self.names.whole(Name(name, at=at), name, 1, MAX_N)
        if {"groups", "size"} <= self._shape.keys():
            n = self._shape["n"] = self._shape["groups"] * self._shape["size"]
            refuse_above(MAX_N, n, "rows", at)
            self.names.define("n", Number(n, "n"), at)
        self.count_columns(0, at)

    def _add(self, name: str, expr: Expr, at: Position, start: Expr | None = None) -> Name:
        self._variables.append(added := Variable(name, expr, varies(expr) | varies(start or expr), start))
        refuse_above(MAX_VARIABLES, len(self._variables), "variables", at)
        self.count_columns(1, at)
        return Name(name, added.varies, first_missing(expr))

    def add(self, statement: Setting | Definition | Keep) -> None:
        match statement:
            case Setting(name, value):
                self._set(name, self._values.get(name, value), statement.at)
            case Keep(condition):
                name = f"{KEPT}{sum(v.name.startswith(KEPT) for v in self._variables) + 1}"
                test = self.names.resolve(condition, Place(name, self._row | Varies.SAMPLE))
                kept = call("&", self.names.kept or TIME, test)
                self.names.kept = self._add(name, kept, statement.at)
            case Definition(name, copies=None):
                self._define(statement, Place(name, self._level(statement), own=(name,)))
            case Definition(name, copies=Expr() as copies):
                count = self.names.whole(copies, "The number of copies", 0, MAX_COPIES)
                own = tuple(f"{name}{index + 1}" for index in range(count))
                for index, one in enumerate(own):
                    self._define(statement, Place(one, self._level(statement), (index, count), (name, one)))
                self.names.define(name, Copies(own), statement.at)

    def _level(self, definition: Definition) -> Varies:
        if definition.per == "group" and not self.grouped:
            raise ModelError("There are no groups. Write groups = 10 and size = 30 in place of n.", definition.at)
        level = {"": self._row, "group": Varies.GROUP, "time": Varies.TIME, "sample": Varies.NEVER}[definition.per]
        return level if definition.fixed else level | Varies.SAMPLE

    def _check_level(self, expr: Expr, level: Varies, claim: str) -> None:
        """A line that says how often it is drawn must not take in something that varies more."""
        beyond = varies(expr) & ~level & (self._row | Varies.SAMPLE)
        if level & self._row == self._row and not beyond & Varies.SAMPLE:
            return
        for kind, between in _BETWEEN.items():
            if kind in beyond:
                culprit = next((p for p in walk(expr) if isinstance(p, Name | Past) and kind in varies(p)), expr)
                what = quoted(culprit.name.lstrip("`")) if isinstance(culprit, Name) else "this"
                raise ModelError(f"{claim}, but {what} differs between {between}.", culprit.at or expr.at)

    def _define(self, definition: Definition, place: Place) -> None:
        name, at, level = place.name, definition.at, self._level(definition)
        expr = self.names.resolve(definition.expr, place)
        if (value := constant(expr)) is not None and not definition.start:
            if not math.isfinite(value):
                raise ModelError(f"{quoted(name)} is undefined with these settings.", definition.expr.at)
            self._set(name, value, at)
            return
        if name in (("groups", "size") if self.grouped else ("n",)):
            raise ModelError(f"{name} must be a number or a setting, not something that varies.", at)
        summaries = [part for part in walk(expr) if isinstance(part, Call) and FUNCTIONS[part.name].over == "sample"]
        if summaries and definition.per in ("group", "time"):
            problem = f"{summaries[0].name} runs over the whole sample, not over one {definition.per}."
            advice = "For each group’s mean, write group_mean(x)." if definition.per == "group" else ""
            raise ModelError(
                f"{problem} If that is meant, give it a line of its own. {advice}".strip(), summaries[0].at
            )
        ending = f"per {definition.per}" if definition.per else ""
        self._check_level(expr, level, f"{quoted(name)} is {'fixed ' if definition.fixed else ''}{ending}".strip())
        start = self._start(definition, place, level & ~Varies.TIME)
        if uses_past(expr) and not start:
            raise ModelError(f"{quoted(name)} uses its own past, so it needs a first value. Add: start 0.", at)
        if start and uses_past(expr):
            expr, start = self._recursion(name, expr, start, at)
        else:
            start = None
        self.names.define(name, self._add(name, expr, at, start), at)

    def _start(self, definition: Definition, place: Place, level: Varies) -> Expr | None:
        if definition.start is None:
            return None
        name = f"`start of {place.name}"
        value = self.names.resolve(definition.start, Place(name, level, place.copy))
        self._check_level(value, level, "A start is one value before the first time")
        start = self.names.starts[place.name] = self._add(name, value, definition.at) if varies(value) else value
        return start

    def _recursion(self, name: str, expr: Expr, start: Expr, at: Position) -> tuple[Expr, Expr | None]:
        """A linear one needs no loop. Any other loops over only the parts that use the past."""
        if (factor := _past_factor(expr)) is not None and math.isfinite(constant(factor) or 0):
            rest = substituted(expr, lambda part: Number(0) if isinstance(part, Past) else None)
            return call("recursion", rest, factor, start), None

        def hoisted(part: Expr) -> Expr:
            if uses_past(part):
                return with_children(part, hoisted)
            if constant(part) is not None or isinstance(part, Name):
                return part
            return replace(self._add(f"`part {len(self._variables)} of {name}", part, at), missing=0)

        return hoisted(expr), start
