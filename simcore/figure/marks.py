"""What can be drawn in a panel, in data units. Marks with the same label share a legend entry."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, Protocol

from simcore.figure.theme import Role
from simcore.stats.arrays import Floats
from simcore.stats.summaries import Moments


class Link(NamedTuple):
    """The replication (counted from 0) that each element of a mark stands for."""

    cell: str
    rows: Floats


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    role: Role
    label: str = ""
    weight: float = 1.0  # scales line width or symbol size
    opacity: float = 1.0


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


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the whole panel where `axis` equals `value`."""

    axis: Literal["x", "y"]
    value: float


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """Centred above its point."""

    x: float
    y: float
    text: str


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


@dataclass(frozen=True, eq=False)
class KernelDensity(Mark):
    values: Values
    bandwidth: float
