"""What the names of a model stand for, and the checked form of an expression that uses them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple, Protocol

from simcore.errors import quoted
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Expr,
    Labelled,
    Name,
    Number,
    Varies,
    asked_of_fits,
    call,
    depth,
    walk,
    with_children,
)
from simcore.model.functions import MISSING, TIME, varies
from simcore.model.mistakes import (
    MAX_DEPTH,
    MAX_OPERATIONS,
    MeaninglessModel,
    ModelError,
    Position,
    UnknownName,
    refuse_above,
    suggestion,
)
from simcore.model.text import in_quotes, text_of
from simcore.numbers import readable

BUILT_IN: Mapping[str, Expr] = {"pi": Number(math.pi), "TRUE": Number(1), "FALSE": Number(0), "NA": MISSING}
TAKING_TEXT = ("c", "==", "!=", "%in%", "ifelse", "relevel", "rep")  # a name in quotes may be text in these
NO_GROUPS = "There are no groups. Write groups = 10 and size = 30 in place of n."
_MISPLACED = {
    "~": "A formula belongs in a fit, as in line = ols(y ~ x). To draw a variable, write x = normal(0, 1).",
    ":": "A colon belongs in a formula. To multiply, write *.",
    **{name: f"{name}() belongs on the right of a formula, as a term of its own." for name in ("factor", "poly")},
    "column": "A column of a formula can be named only in coef(), se() or p(), or after watch.",
    "[": "Square brackets pick one row, as in x[1], or a stretch, as in x[-1] and x[2:n]. "
    "For other rows, write mean(y, where = x > 0).",
    "$": "Name the variable by itself, with no $.",
    "": "An index is missing here.",
}


class Copies(NamedTuple):
    names: tuple[str, ...]


@dataclass
class Place:
    """Where in a model an expression stands."""

    name: str = ""  # of the variable or the watch that it defines
    level: Varies | None = None  # of its draws, if it may have any
    copy: tuple[int, int] | None = None  # its index, and how many there are
    own: tuple[str, ...] = ()  # what it calls itself in a lag
    observed: bool = False  # it sees only the rows that are kept
    asks_fits: bool = False  # a number of a fit can stand in it as it is. Elsewhere that becomes a step of its own.
    draws: "count[int]" = field(default_factory=lambda: count(1))


class Vocabulary(Protocol):
    """Some of the functions of the language."""

    @property
    def words(self) -> tuple[str, ...]:
        """Their names."""

    def bind(self, typed: Call, place: Place) -> Expr | None:
        """The checked form of a call by one of those names, or None to leave it to another vocabulary."""


def as_text(text: str) -> Labelled:
    return Labelled(Number(1), ((1.0, text),))


class Names:
    def __init__(self, given: Mapping[str, Expr], later: Mapping[str, int]) -> None:
        """`given` stand for expressions that are yet to be checked. `later` has the line that defines each name."""
        self._given, self._later = given, later
        self.known: dict[str, Expr | Copies | str] = {}  # a text says why the name cannot be used as a value
        self.deferred: dict[str, Callable[[Position], None]] = {}  # each makes its name known, when that is first used
        self.numbers: dict[str, Expr] = {}  # the watches and the numbers of fits, which are written out where used
        self.texts: set[str] = set()  # the quoted names that have been taken as text
        self.columns: list[str] = []  # those of a table, for which the dot in a formula stands
        self.unused_columns: Sequence[str] = ()  # its others, one of which a misspelt name may mean
        self.misplaced = dict(_MISPLACED)  # what to say of a function that means something only elsewhere
        self.starts: dict[str, Expr] = {}
        self.kept: Expr | None = None
        self.counts: set[str] = set()  # the settings that must be whole numbers
        self.objections: list[MeaninglessModel] = []  # which stop a run, and not the binding
        self.mean_of_shocks: Callable[[Expr], Expr] = lambda shocks: Number(0)
        self.step: Callable[[str, Expr], Expr] = lambda title, value: value  # makes a variable of a part of a line
        self._vocabularies: dict[str, list[Vocabulary]] = {}
        self._operations = 0

    def learn(self, *vocabularies: Vocabulary) -> None:
        """Of two that share a word, the later is asked first."""
        for vocabulary in vocabularies:
            for word in vocabulary.words:
                self._vocabularies.setdefault(word, []).insert(0, vocabulary)

    def define(self, name: str, meaning: Expr | Copies | str, at: Position) -> None:
        if name in self.known or name in self.deferred:
            raise ModelError(f"{quoted(name)} already has a meaning. Choose another name.", at)
        self.known[name] = meaning

    def has_value(self, name: str) -> bool:
        if name in self.numbers or name in self.deferred or name in self._given:
            return True
        return not isinstance(self.known.get(name, BUILT_IN.get(name, "")), str)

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
        """Its checked form, which is a number."""
        value = self.resolve_any(expr, place)
        if not isinstance(value, Labelled):
            return value
        if value.is_number:
            return value.codes
        if isinstance(expr, Name) and expr.quoted and not self.has_value(expr.name):
            raise self._unknown(expr)
        example = f"{text_of(expr)} == {in_quotes(value.levels[-1][1])}"
        raise ModelError(
            f"{quoted(text_of(expr))} holds text, which is no number. For a 0 or 1, write {example}.", expr.at
        )

    def resolve_any(self, expr: Expr, place: Place) -> Expr:
        """Its checked form, which is Labelled if it is text."""
        self._operations += 1
        refuse_above(MAX_OPERATIONS, self._operations, "operations in a model", expr.at)
        if isinstance(expr, Name):
            is_text = expr.quoted and not (self.has_value(expr.name) or expr.name in place.own)
            return as_text(expr.name) if is_text else self._meaning(expr, place)
        if not isinstance(expr, Call):
            return expr
        for vocabulary in self._vocabularies.get(expr.name, ()):
            if value := vocabulary.bind(expr, place):
                return value
        if expr.name == "$" and isinstance(expr.args[0], Call):
            self.resolve_any(expr.args[0], place)  # an unknown function is the first mistake
        if expr.name in self.misplaced:
            raise ModelError(self.misplaced[expr.name], expr.at)
        words = [word for word in (*self._vocabularies, *self.misplaced) if word[:1].isalpha()]
        advice = " Is a * missing after it?" if self.has_value(expr.name) else suggestion(expr.name, words, 0.75)
        raise ModelError(f"There is no function {quoted(expr.name)}.{advice}", expr.at)

    def _meaning(self, expr: Name, place: Place) -> Expr:
        name = expr.name
        if name in place.own and (name in self.known or name in self.deferred):
            raise ModelError(f"{quoted(name)} already has a meaning. Give the new variable another name.", expr.at)
        if name in place.own:
            raise ModelError(f"{quoted(name)} can use only its own past, as in lag({name}) or lag({name}, 2).", expr.at)
        if name in self.numbers:
            self.repeat(value := self.numbers[name], expr.at)
            what = "operations inside one another, with those of the watches that it uses"
            refuse_above(MAX_DEPTH, depth(value), what, expr.at)
            return self.settled(name, value, place)
        if name in self._given:
            return self.resolve(self._given[name], place)
        if name in self.deferred:
            self.deferred.pop(name)(expr.at)
        match self.known.get(name) or (None if name in self._later else BUILT_IN.get(name)):
            case Copies(names) if place.copy and place.copy[1] == len(names):
                return self._meaning(replace(expr, name=names[place.copy[0]]), place)
            case Copies(names):
                raise ModelError(f"{quoted(name)} is {len(names)} variables. Name one, such as {name}1.", expr.at)
            case str(reason):
                raise ModelError(reason, expr.at)
            case Expr() as meaning:
                return replace(meaning, at=expr.at)
        raise self._unknown(expr)

    def _unknown(self, expr: Name) -> ModelError:
        name = expr.name
        if name in self._later:
            return ModelError(f"{quoted(name)} is used before line {self._later[name]} defines it.", expr.at)
        advice = suggestion(name, [*self.known, *self.deferred, *self._later, *self.unused_columns])
        if name in self._vocabularies:
            advice = advice or f" The function takes brackets: {name}(…)."
        if name == "group":
            advice = " For groups, write groups = 10 and size = 30 in place of n."
        return UnknownName(f"Nothing is called {quoted(name)}.{advice}", expr.at, name)

    def settled(self, title: str, value: Expr, place: Place) -> Expr:
        """The value itself, or a step that holds it if it needs a fit and no fit can be asked in that place."""
        return self.step(title, value) if not place.asks_fits and asked_of_fits(value) else value

    def as_read(self, typed: Expr, may_be_text: bool = False) -> Expr:
        """Of an expression that has been resolved: with quotes only around what was taken as text."""

        if isinstance(typed, Name):
            is_text = may_be_text and typed.name in self.texts
            return typed if is_text or not self.has_value(typed.name) else replace(typed, quoted=False)
        takes_text = isinstance(typed, Call) and (typed.name in TAKING_TEXT or (typed.name == "=" and may_be_text))
        return with_children(typed, lambda child: self.as_read(child, takes_text))

    def repeat(self, expr: Expr, at: Position) -> None:
        """Counts an expression that is written out again, so that none can grow past the limits."""
        self._operations += sum(1 for _ in walk(expr))
        refuse_above(MAX_OPERATIONS, self._operations, "operations in a model", at)

    def seen(self, value: Expr) -> Expr:
        """With a value in every row, which is missing in those that are not kept."""
        if self.kept:
            return call("ifelse", self.kept, value, MISSING)
        return value if varies(value) & Varies.ROW else call("ifelse", TIME, value, MISSING)
