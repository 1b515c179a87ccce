"""Binds the lines of a model that define settings and variables, one by one."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from simcore.errors import quoted
from simcore.model.datasets import Dataset, Levels
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Expr,
    Labelled,
    Listed,
    Name,
    Number,
    Past,
    Varies,
    asked_of_fits,
    call,
    has_draws,
    substituted,
    uses_past,
    walk,
    with_children,
)
from simcore.model.functions import FUNCTIONS, GROUP, KEPT, SHUFFLES, STEP, TIME, first_missing, shown_name, varies
from simcore.model.gaps import GapFinder
from simcore.model.levels import codes_of, labelled_like
from simcore.model.mistakes import MAX_COPIES, MAX_N, MAX_VARIABLES, ModelError, Position, refuse_above
from simcore.model.names import NO_GROUPS, Copies, Names, Place
from simcore.model.process import Process, Solver, Variable
from simcore.model.shocks import mean_of_shocks
from simcore.model.sizes import Sizes
from simcore.model.statements import Data, Definition, Keep, Model, Setting
from simcore.model.table import labelled
from simcore.model.vocabulary.calculations import Calculations
from simcore.model.vocabulary.draws import Draws
from simcore.model.vocabulary.lists import Lists
from simcore.model.vocabulary.rows import PickedRows
from simcore.model.vocabulary.shuffles import Shuffles, random_key
from simcore.model.vocabulary.texts import Texts

_LONGEST_TITLE = 60  # characters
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


def _without_shuffled(part: Expr) -> Expr | None:
    """What is shuffled in whole groups may differ inside them, so only the key of a shuffle counts."""
    if not (isinstance(part, Call) and part.name in SHUFFLES):
        return None
    moved, key, *_ = part.args
    return None if varies(moved) & ~varies(key) & Varies.SAMPLE else key


class Variables:
    """Takes the statements one by one, since a name is defined before its use."""

    def __init__(self, model: Model, values: Mapping[str, float], given: Mapping[str, Expr], seed: int = 1) -> None:
        """`values` replace those of the model's settings. `given` are further names, each with what it stands for."""
        lines = model.lines
        self.names = names = Names(given, lines)
        self.sizes = sizes = Sizes(names, lines)
        self.lists = lists = Lists(names, sizes)
        self.draws = draws = Draws(names, sizes, lists)
        self.shuffles = Shuffles(names, sizes, lists, draws, self.has_gaps)
        texts = Texts(names, lists, typical=lambda value: self.process(value.at).typical(value, seed))
        self.sized = {"n", "groups"}  # with the constants that are worked out from these
        names.learn(Calculations(names), PickedRows(names, self.sizes), lists, draws, self.shuffles, texts)
        names.mean_of_shocks = lambda shocks: mean_of_shocks(shocks, self.process(shocks.at))
        names.step = self._step
        self.solver: Solver | None = None  # of the fits so far
        self._values = values
        self._variables: dict[str, Variable] = {}
        self._steps: dict[Expr, Name] = {}
        self._levels: dict[str, Levels] = {}
        self._population: tuple[int, Data] | None = None  # how many rows there are to take without replacement
        if "n" in given:
            sizes.give(names.whole(given["n"], "n", 1, MAX_N))
        if sizes.grouped:
            names.known |= {"group": GROUP, "time": TIME}
        elif "time" not in lines:
            names.known["time"] = TIME

    def process(self, at: Position) -> Process:
        """Of the statements so far."""
        n, variables = self.sizes.n(at), tuple(self._variables.values())
        if self._population and n > self._population[0]:
            problem = f"The table has {self._population[0]:,} rows, too few for a sample of {n:,}. Write resampled."
            raise ModelError(problem, self._population[1].at)
        needs_fits = self.solver and asked_of_fits(*(variable.expr for variable in variables))
        return Process(
            n=n,
            variables=variables,
            groups=self.sizes.groups,
            solver=self.solver if needs_fits else None,
            levels=tuple(self._levels.items()),
        )

    def has_gaps(self, value: Expr) -> bool:
        """Whether a bound expression may be undefined in some row."""
        return bool(GapFinder(Process(1, tuple(self._variables.values())).needed_for(value))(value))

    def definition_of(self, name: str) -> Expr | None:
        return self._variables[name].expr if name in self._variables else None

    def _set(self, name: str, value: float, at: Position) -> None:
        self.names.define(name, Number(value, name), at)
        self.sizes.set(name, at)

    def _add(self, name: str, expr: Expr, at: Position, start: Expr | None = None) -> Name:
        self._variables[name] = added = Variable(name, expr, varies(expr) | varies(start or expr), start)
        refuse_above(MAX_VARIABLES, len(self._variables), "variables", at)
        self.sizes.count_columns(1, at)
        return Name(name, added.varies, first_missing(expr))

    def add_unnamed(self, wanted: str, value: Expr) -> Name:
        """A variable that no line can name."""
        names = (f"{wanted} {number}" if number > 1 else wanted for number in range(1, MAX_VARIABLES + 3))
        free = next(name for name in names if name not in self._variables and name not in self.names.known)
        return self._add(free, value, value.at)

    def _step(self, title: str, value: Expr) -> Name:
        if uses_past(value):
            raise ModelError("This cannot take the variable that is being defined.", value.at)
        if value not in self._steps:
            self._steps[value] = self.add_unnamed(STEP + title[:_LONGEST_TITLE], value)
        return self._steps[value]

    def _add_named(self, name: str, value: Expr, at: Position, start: Expr | None = None) -> None:
        self.names.define(name, labelled_like(value, self._add(name, codes_of(value), at, start)), at)
        if isinstance(value, Labelled) and not value.is_number:
            self._levels[name] = value.levels

    def add_table(self, data: Data, table: Dataset, used: Mapping[str, str]) -> None:
        """`table` has only the usable rows, and `used` the label of the column that each name stands for."""
        count, rows = len(table.y), None
        if "n" in used:
            advice = "Write N for the column, and length(N) for the number of rows."
            raise ModelError(f"The table has a column n, and n is also the number of rows. {advice}", data.at)
        if not data.drawn:
            self.sizes.claim(count, "To draw n rows of a table, add sampled or resampled to its line.", data.at)
        else:
            if not self.sizes.is_set_by_a_line:
                self.sizes.claim(count, "Give the size of a sample in a line such as n = 30.", data.at)
            key = random_key("`rows of the table", self.sizes.row | Varies.SAMPLE)
            places = call("+", call("floor", call("*", key, Number(count))), Number(1))
            if data.drawn == "sampled":
                places, self._population = call("distinct_rows", key, Number(count)), (count, data)
            rows = self._step(f"row of {data.source}", places)
        if "time" in used and not self.sizes.grouped:
            self.names.known.pop("time", None)
        for name, label in used.items():
            listed = Listed(table.columns[table.names.index(label)], f"{label} in {PurePosixPath(data.source).stem}")
            values = call("in_row", listed, rows) if rows else call("listed", listed)
            self._add_named(name, labelled(values, table.coding(label)), data.at)
        self.names.columns = list({label: name for name, label in used.items()}.values())
        self.names.columns.sort(key=lambda name: table.names.index(used[name]))

    def add(self, statement: Setting | Definition | Keep) -> None:
        match statement:
            case Setting(name, value):
                self._set(name, self._values.get(name, value), statement.at)
            case Keep(condition):
                name = f"{KEPT}{sum(name.startswith(KEPT) for name in self._variables) + 1}"
                test = self.names.resolve(condition, Place(name, self.sizes.row | Varies.SAMPLE, asks_fits=True))
                kept = call("&", self.names.kept or TIME, test)
                self.names.kept = self._add(name, kept, statement.at)
            case Definition(expr=expr, per="", copies=None, start=None) if self.lists.is_list(expr):
                self._define_list(statement)
            case Definition(name, copies=None):
                self._define(statement, Place(name, self._level(statement), own=(name,), asks_fits=True))
            case Definition(name, copies=Expr() as copies):
                count = self.names.whole(copies, "The number of copies", 0, MAX_COPIES)
                own = tuple(f"{name}{index + 1}" for index in range(count))
                for index, one in enumerate(own):
                    place = Place(one, self._level(statement), (index, count), (name, one), asks_fits=True)
                    self._define(statement, place)
                self.names.define(name, Copies(own), statement.at)

    def _define_list(self, definition: Definition) -> None:
        """It sets n only if it is used as a variable, since it may as well hold probabilities or coefficients."""
        name, listed = definition.name, self.lists.listed(definition.expr)
        if self.sizes.sets_size(name):
            raise ModelError(f"{name} is one number. To try several, add: vary {name} in c(10, 30).", definition.at)
        self.names.define(name, "", definition.at)
        del self.names.known[name]
        self.lists.named[name] = listed
        self.names.deferred[name] = partial(self._list_as_variable, definition, self.names.kept)
        if len(listed.values) == self.sizes.known:
            self.names.deferred.pop(name)(definition.at)
        self.sizes.fallback = max(self.sizes.fallback or 1, len(listed.values))

    def _list_as_variable(self, definition: Definition, kept_there: Expr | None, used_at: Position) -> None:
        self.lists.claim(self.lists.named[definition.name], used_at)
        kept_here, self.names.kept = self.names.kept, kept_there
        self._add_named(definition.name, self.names.resolve_any(definition.expr, Place()), definition.at)
        self.names.kept = kept_here

    def _level(self, definition: Definition) -> Varies:
        if definition.per == "group" and not self.sizes.grouped:
            raise ModelError(NO_GROUPS, definition.at)
        levels = {"": self.sizes.row, "group": Varies.GROUP, "time": Varies.TIME, "sample": Varies.NEVER}
        level = levels[definition.per]
        return level if definition.fixed else level | Varies.SAMPLE

    def _check_level(self, expr: Expr, level: Varies, claim: str) -> None:
        """A line that says how often it is drawn must not take in something that varies more."""
        row = self.sizes.row
        expr = substituted(expr, _without_shuffled) if level & row != row else expr
        beyond = varies(expr) & ~level & (row | Varies.SAMPLE)
        if level & row == row and not beyond & Varies.SAMPLE:
            return
        for kind, between in _BETWEEN.items():
            if kind in beyond:
                culprit = next((p for p in walk(expr) if isinstance(p, Name | Past) and kind in varies(p)), expr)
                what = quoted(shown_name(culprit.name)) if isinstance(culprit, Name) else "this"
                raise ModelError(f"{claim}, but {what} differs between {between}.", culprit.at or expr.at)

    def _define(self, definition: Definition, place: Place) -> None:
        name, at, level = place.name, definition.at, self._level(definition)
        bound = (self.names.resolve if definition.start else self.names.resolve_any)(definition.expr, place)
        expr = codes_of(bound)
        if (value := constant(expr)) is not None and not definition.start:
            if not math.isfinite(value):
                raise ModelError(f"{quoted(name)} is undefined with these settings.", definition.expr.at)
            if isinstance(bound, Labelled):
                self.names.define(name, bound, at)
            else:
                self._set(name, value, at)
                if any(isinstance(part, Number) and part.name in self.sized for part in walk(expr)):
                    self.sized.add(name)
            return
        if self.sizes.sets_size(name):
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
            self._add_named(name, expr, at, start)
        elif asked_of_fits(bound) and not (varies(expr) & Varies.ROW or has_draws(expr)):
            self.add_number(name, expr, at)
        else:
            self._add_named(name, bound, at)

    def add_number(self, name: str, value: Expr, at: Position) -> None:
        """A name for one number of each sample, which is written out wherever it is used."""
        self.names.define(name, f"{quoted(name)} is one number in each sample.", at)
        self.names.numbers[name] = value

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
            if constant(part) is not None or isinstance(part, Name | Listed):
                return part
            return replace(self._add(f"`part {len(self._variables)} of {name}", part, at), missing=0)

        return hoisted(expr), start
