"""Expressions as frozen data. The parser makes Number, Name and Call, and binding adds the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import Any

from simcore.model.datasets import Levels, Values
from simcore.model.mistakes import Position


class Varies(Flag):
    """Between what a value can differ."""

    NEVER = 0
    SAMPLE = auto()
    GROUP = auto()
    TIME = auto()
    ROW = GROUP | TIME

    __hash__ = object.__hash__  # Flag's own is slow, and columns are looked up by their expressions


@dataclass(frozen=True)
class Expr:
    at: Position = field(default=Position(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Number(Expr):
    value: float
    name: str = ""  # of the setting that it came from


@dataclass(frozen=True)
class Listed(Expr):
    values: Values
    name: str = ""  # what to call them in an equation


@dataclass(frozen=True)
class Name(Expr):
    name: str
    varies: Varies = Varies.NEVER
    missing: int = 0  # at how many of the first times it is sure to be
    quoted: bool = field(default=False, compare=False, kw_only=True)  # so it is text, unless it names a variable

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class Call(Expr):
    """A function or an operator."""

    name: str
    args: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Draw(Expr):
    law: str
    args: tuple[Expr, ...]
    stream: str
    level: Varies  # it is drawn once for each of these


@dataclass(frozen=True)
class Past(Expr):
    """An earlier value of the variable that is being defined."""

    steps: int


@dataclass(frozen=True)
class FromFit(Expr):
    what: str  # coef, se, r2…
    fit: str
    term: int = 0  # its place among the coefficients
    args: tuple[Expr, ...] = ()  # for a prediction, the value of each column
    varies: Varies = field(default=Varies.SAMPLE, compare=False, kw_only=True)
    uses: tuple[str, ...] = field(default=(), compare=False, kw_only=True)  # the variables that its fit takes
    title: str = field(default="", compare=False, kw_only=True)  # as it was typed


@dataclass(frozen=True)
class FromResamples(Expr):
    """A summary, such as the sd, of the values that a watched number takes in the resamples of one sample."""

    watch: str
    summary: Expr  # of RESAMPLES


@dataclass(frozen=True)
class Labelled(Expr):
    """Text, or a factor. Only binding sees it, and what is bound holds its codes."""

    codes: Expr
    levels: Levels
    is_number: bool = False  # its codes may be calculated with, as those of a labelled column may


RESAMPLES = Name("`resamples", Varies.TIME)
BLANK = Call("")  # an index that is left out, as in table[2, ]

_WITH_ARGS = (Call, Draw, FromFit)


def call(name: str, *args: Expr) -> Call:
    return Call(name, args)


def summed(terms: Sequence[Expr]) -> Expr:
    """In halves, so that many terms make no deep expression."""
    half = len(terms) // 2
    return call("+", summed(terms[:half]), summed(terms[half:])) if half else terms[0]


def children(expr: Expr) -> tuple[Expr, ...]:
    return expr.args if isinstance(expr, _WITH_ARGS) else ()


def with_children(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    return replace(expr, args=tuple(map(change, expr.args))) if isinstance(expr, _WITH_ARGS) else expr


def walk(expr: Expr) -> Iterator[Expr]:
    """Every part, from left to right."""
    waiting = [expr]
    while waiting:
        yield (part := waiting.pop())
        waiting += children(part)[::-1]


def depth(expr: Expr) -> int:
    """The most operations inside one another."""
    return max((1 + depth(child) for child in children(expr)), default=0)


def names_in(*exprs: Expr) -> list[str]:
    return list(dict.fromkeys(part.name for expr in exprs for part in walk(expr) if isinstance(part, Name)))


def substituted(expr: Expr, replacement: Callable[[Expr], Expr | None]) -> Expr:
    """From the top down. `replacement` returns None for a part that stays."""
    return replacement(expr) or with_children(expr, lambda child: substituted(child, replacement))


def replaced(expr: Expr, replacements: Mapping[Any, Expr]) -> Expr:
    """With each part that is among the keys replaced by its value."""
    return substituted(expr, replacements.get)


def uses_past(expr: Expr) -> bool:
    return any(isinstance(part, Past) for part in walk(expr))


def has_draws(expr: Expr) -> bool:
    return any(isinstance(part, Draw) for part in walk(expr))


def asked_of_fits(*exprs: Expr) -> list[FromFit]:
    return [part for expr in exprs for part in walk(expr) if isinstance(part, FromFit)]


def named(key: str, value: Expr) -> Call:
    """The argument key = value."""
    return Call("=", (Name(key, at=value.at), value), at=value.at)


def key_of(argument: Expr) -> str:
    """The name by which it is given, or nothing if it is given by its place."""
    match argument:
        case Call("=", (Name(key), _)):
            return key
    return ""
