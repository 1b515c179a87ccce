"""What can be drawn in a panel, in data units. Of marks with the same label, the first is named."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.summaries import Moments
from simcore.figure.theme import PENS, PINS, Role, Symbol


class Link(NamedTuple):
    """The replication (counted from 0) that each element of a mark stands for."""

    cell: str
    rows: Floats | Callable[[int], int]  # a function, where finding them all would be slow

    @classmethod
    def latest(cls, cell: str, count: int, shown: int, each: int = 1) -> "Link":
        """For the last `shown` of `count` replications, drawn with `each` elements apiece."""
        return cls(cell, np.repeat(np.arange(count - shown, count, dtype=float), each))

    def row(self, element: int) -> int:
        return self.rows(element) if callable(self.rows) else int(self.rows[element])


class FileRows(NamedTuple):
    """The row of the user's file that each point stands for."""

    numbers: NDArray[np.int64]
    setting: str  # which a click sets to that number
    is_chosen: bool = False  # the setting holds it already, so a click clears it


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    role: Role
    label: str = ""
    # Where its label is written: at the right edge, next to it, next to its right end, or nowhere
    named: Literal["end", "beside", "tip", ""] = "end"
    row: int | None = None  # in a panel that has rows; with none it runs through all
    weight: float = 1.0  # scales line width or symbol size
    opacity: float = 1.0
    tells: bool = False  # it gives the answer away, so it is hidden with the theory


@dataclass(frozen=True, eq=False)
class Line(Mark):
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Points(Mark):
    x: Floats
    y: Floats
    link: Link | None = None
    arrive: Literal["drop", "pulse"] | None = None  # how the screen announces a new replication
    total: int = 0  # if given, the panel says how many of these are not to be seen
    edits: str = ""  # the parameter that holds these points, if they can be moved, added and deleted
    rows: FileRows | None = None


@dataclass(frozen=True, eq=False)
class Segments(Mark):
    x: Floats
    y: Floats
    x_end: Floats
    y_end: Floats
    fading: bool = False  # from faint at the first to `opacity` at the last
    link: Link | None = None


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    edges: Floats
    heights: Floats
    outline: bool = False
    base: float = 0.0


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the whole panel where `axis` equals `value`."""

    axis: Literal["x", "y"]
    value: float
    drags: str = ""  # the parameter that dragging it sets
    end: float | None = None  # makes it a shaded range


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """Centred above its point."""

    x: float
    y: float
    text: str


def dash_of(mark: Mark) -> tuple[float, ...]:
    """A stepped outline is told apart by its shape, and dashes would only fray it."""
    return () if isinstance(mark, Bars) and mark.role not in PINS else PENS[mark.role].dash


def symbol_of(mark: Mark) -> Symbol:
    return "drop" if isinstance(mark, Points) and mark.arrive == "drop" else PENS[mark.role].symbol


def highlights(marks: Iterable[Mark], cell: str, row: int) -> Iterator[Mark]:
    """A bold copy of each element that stands for this replication."""
    for mark in marks:
        if (
            isinstance(mark, Points | Segments)
            and mark.link
            and mark.link.cell == cell
            and not callable(mark.link.rows)
        ):
            chosen = mark.link.rows == row
            if isinstance(mark, Points):
                yield Points(mark.x[chosen], mark.y[chosen], role=Role.DATA, row=mark.row, weight=1.7)
            else:
                ends = (mark.x[chosen], mark.y[chosen], mark.x_end[chosen], mark.y_end[chosen])
                yield Segments(*ends, role=Role.DATA, row=mark.row, weight=1.4)


# The marks below wait for the final limits. `layout.resolve` turns them into those above.


class Values(Protocol):
    def __len__(self) -> int: ...

    @property
    def moments(self) -> Moments: ...

    def counts(self, low: float, high: float, bins: int) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Curve(Mark):
    function: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Histogram(Mark):
    values: Values
    bins: int
    goal: int  # the number of values it will have in the end
    outline: bool = False
    may_tower: bool = False  # it may run off the top, so as not to flatten the others
    is_count: bool = False  # its values are whole numbers, each of which lies in the middle of a bar


@dataclass(frozen=True, eq=False)
class KernelDensity(Mark):
    values: Values
    bandwidth: float
    outline: bool = False
