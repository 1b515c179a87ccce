"""The latest intervals, which make up a rate of coverage or of rejection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.figure.headline import interval_number
from simcore.figure.marks import Link, Mark, Rule, Segments
from simcore.figure.report import Axis, BigNumber, Limits, Panel, Row
from simcore.figure.results import ResultKey
from simcore.figure.theme import Role
from simcore.numbers import percent, readable

SHOWN = 40


class Latest(NamedTuple):
    """The newest estimates, with the ends of their intervals."""

    estimates: Floats
    lows: Floats
    highs: Floats

    def misses(self, target: float) -> NDArray[np.bool_]:
        return (target < self.lows) | (target > self.highs)


def symmetric(estimates: Floats, halves: Floats) -> Latest:
    return Latest(estimates, estimates - halves, estimates + halves)


class Intervals(NamedTuple):
    label: str
    role: Role
    latest: Latest
    limits: Limits
    target: float  # what each should hold
    name: str = "the truth"  # of that
    truth: float | None = None  # if the target is only a value that is tested; NaN if it is not known
    origin: float = 0.0  # what has been taken off the newest estimate and its target


def latest_slopes(draws: Draws, estimate: str, error: str, critical: float) -> Latest:
    return symmetric(draws[estimate].latest(SHOWN), critical * draws[error].latest(SHOWN))


def limits_for(centre: float, spread: float, critical: float, target: float) -> Limits:
    reach = spread * (2.2 + min(critical, 6))
    return min(centre - reach, target - spread), max(centre + reach, target + spread)


def _marks(draws: Draws, own: Intervals, row: int | None) -> list[Mark]:
    """One that misses is bolder as well as red."""
    place, missed = np.arange(1.0, len(own.latest.lows) + 1), own.latest.misses(own.target)
    marks: list[Mark] = []
    for chosen, role, label, weight in ((~missed, own.role, "Holds", 0.8), (missed, Role.MISS, "Misses", 1.7)):
        at = place[chosen]
        link, label = Link(draws.cell.name, at - 1 + draws.count - len(place)), f"{label} {own.name}"
        ends = (at, own.latest.lows[chosen], at, own.latest.highs[chosen])
        marks.append(Segments(*ends, link=link, role=role, label=label, named="", row=row, weight=weight))
    if own.truth is not None and own.truth != own.target:
        marks.append(Rule("y", own.target, role=Role.TEXTBOOK, row=row, weight=0.8))
        if row is not None or np.isnan(own.truth):  # where the truth would have no name
            return marks
    truth = own.target if own.truth is None else own.truth
    return [
        *marks,
        Rule("y", truth, role=Role.TRUTH, label="Truth", named="" if row is not None else "end", row=row, weight=0.8),
    ]


def newest_number(own: Intervals, level: float) -> BigNumber:
    estimate, low, high = (float(values[-1]) + own.origin for values in own.latest)
    missed = bool(own.latest.misses(own.target)[-1])
    verbs = ("catches", "misses") if own.truth is None else ("does not reject", "rejects")
    what, verdict = f"{percent(level)} interval", f"{verbs[missed]} {own.name}"
    return interval_number(f"{own.label}: this\xa0estimate", estimate, (low, high), what, verdict, missed, own.role)


def _row(own: Intervals) -> Row:
    if own.truth is None or own.truth == own.target:
        return Row(own.label, own.role, own.limits, ((own.target, own.name.removeprefix("the ").removeprefix("a ")),))
    return Row(own.label, own.role, own.limits, ((own.target, readable(own.target, 3)),))


def intervals_panel(draws: Draws, kinds: Sequence[Intervals], level: float, results: Sequence[ResultKey]) -> Panel:
    """A row for each kind, if there are several."""
    first, several = kinds[0], len(kinds) > 1
    count, verb = len(first.latest.lows), "miss" if first.truth is None else f"reject {first.name}"
    title = f"Red intervals {verb}"
    return Panel(
        "intervals",
        title,
        Axis("the latest samples", (0, SHOWN + 1), ticks=()),
        Axis("", (0, len(kinds)), holds=False) if several else Axis("estimated slope", first.limits),
        [mark for row, own in enumerate(kinds) for mark in _marks(draws, own, row if several else None)],
        results=tuple(results),
        rows=list(map(_row, kinds)) if several else (),
        newest=[newest_number(own, level) for own in kinds if count],
        takes_pins=False,
    )
