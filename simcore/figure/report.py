"""A report: panels of marks, tables, named results and the words around them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from simcore.figure.marks import Mark, Text
from simcore.theory.line import Theory

Limits = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    label: str
    limits: Limits
    log: bool = False
    share: str = ""  # axes with the same name get the same limits
    ticks: tuple[tuple[float, str], ...] | None = None  # in place of round numbers
    holds: bool = True  # whether it may keep its old limits when a setting changes
    closed: bool = False  # its limits are those of the quantity itself, as for a share


@dataclass(frozen=True)
class Panel:
    key: str
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    at: tuple[int, int] = (0, 0)  # row, column
    span: tuple[int, int] = (1, 1)
    note: str = ""
    tag: str = ""  # whether its theory is exact or asymptotic
    answer: Literal["x", "y"] = "y"  # the axis on which a class marks its guess
    results: tuple[str, ...] | None = None  # those it illustrates, if not the ones named after its key


@dataclass(frozen=True)
class Result:
    name: str  # CELL.QUANTITY.STATISTIC
    label: str
    value: float
    mc_se: float
    theory: Theory
    count: int  # of replications behind it
    skewness: float = 0.0  # of the value from run to run; NaN if its error is too unreliable to judge a gap by

    @property
    def gap(self) -> float:
        """The distance from theory, in Monte Carlo errors."""
        if self.theory.value is None or not self.mc_se > 0:
            return math.nan
        return (self.value - self.theory.value) / self.mc_se


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]  # its first cell is the table's title
    rows: Sequence[tuple[str, ...]]
    alerts: frozenset[int] = frozenset()  # rows to call out
    exact: Sequence[Sequence[str | float | None]] = ()  # header and rows for CSV, numbers unrounded
    results: Sequence[Result] = ()  # behind its rows


class Formula(NamedTuple):
    tex: str


@dataclass(frozen=True)
class Words:
    equation: Sequence[Formula] = ()  # the process, typeset
    process: str = ""  # the same in plain text, for captions
    lesson: Sequence[str | Formula] = ()
    notes: Sequence[str] = ()
    gist: str = ""  # the process in a few words, for the foot of a slide
    hint: str = ""  # what the pointer can do here; never exported


@dataclass(frozen=True)
class Report:
    panels: Sequence[Panel]
    results: Sequence[Result]
    tables: Sequence[Table]
    words: Words
    focus: tuple[str, ...] = ()  # the panels to keep where there is no room for all; by default the last two
    headline: tuple[str, ...] = ()  # the results that matter most; by default the last of each table
    brief: Sequence[Table] = ()  # in place of `tables` on a slide; by default made of the headline
    all_keys: tuple[str, ...] = ()  # of its panels, also those that staging has left out


def legend(panels: Iterable[Panel]) -> list[Mark]:
    """One mark for each label, in order of appearance."""
    entries: dict[str, Mark] = {}
    for panel in panels:
        for mark in panel.marks:
            if mark.label and not isinstance(mark, Text):
                entries.setdefault(mark.label, mark)
    return list(entries.values())


def grid_size(panels: Sequence[Panel]) -> tuple[int, int]:
    return max(p.at[0] + p.span[0] for p in panels), max(p.at[1] + p.span[1] for p in panels)


def in_rows(*rows: Sequence[Panel]) -> list[Panel]:
    """Places panels side by side, each row stretched to the full width."""
    width = math.lcm(*map(len, rows))
    return [
        replace(panel, at=(down, across * width // len(row)), span=(1, width // len(row)))
        for down, row in enumerate(rows)
        for across, panel in enumerate(row)
    ]
