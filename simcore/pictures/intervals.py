"""The latest intervals, which make up a rate of coverage or of rejection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.estimators.inference import normal_critical, t_critical
from simcore.figure.headline import interval_number, rounded
from simcore.figure.marks import Link, Mark, Rule, Segments
from simcore.figure.report import Axis, BigNumber, Limits, Panel, Row
from simcore.figure.theme import Role
from simcore.model.evaluation import constant
from simcore.numbers import digits_for, percent, readable
from simcore.pictures.parts import estimate_of
from simcore.results import statistics
from simcore.results.quantities import Quantity

_SHOWN = 40


class _Latest(NamedTuple):
    """The newest intervals of one number."""

    quantity: Quantity
    lows: Floats
    highs: Floats
    target: float  # what each should hold
    name: str  # of that
    is_test: bool  # the target is a value that is tested, and may not be the truth
    origin: float  # about what has been taken off them

    @property
    def misses(self) -> NDArray[np.bool_]:
        return (self.target < self.lows) | (self.target > self.highs)


def _latest(quantity: Quantity, of_null: bool, less_truth: bool = False) -> _Latest:
    assert quantity.interval is not None
    lows, highs = (statistics.derived(quantity.draws, end).latest(_SHOWN) for end in quantity.interval)
    truth, null = quantity.expected.truth, constant(quantity.null) or 0.0
    if not quantity.truth or of_null:
        return _Latest(quantity, lows, highs, null, readable(null), is_test=True, origin=0)
    if truth is not None and not less_truth:
        return _Latest(quantity, lows, highs, truth, quantity.target, is_test=False, origin=0)
    truths = statistics.derived(quantity.draws, quantity.truth).latest(_SHOWN) if truth is None else truth
    origin = quantity.expected.typical_truth
    return _Latest(quantity, lows - truths, highs - truths, 0, quantity.target, is_test=False, origin=origin)


def _limits(own: _Latest) -> Limits:
    quantity, expected, fit = own.quantity, own.quantity.expected, own.quantity.estimator
    df = quantity.draws.cell.model.process.n - len(fit.terms) if fit and not quantity.view.uses_normal else 0
    critical = t_critical(quantity.view.level, df) if df > 0 else normal_critical(quantity.view.level)
    centre, reach = expected.centre - own.origin, expected.spread * (2.2 + min(critical, 6))
    ends = [centre - reach, centre + reach, own.target - expected.spread, own.target + expected.spread]
    if fit and fit.method.dropped_by:  # only its larger estimates have an interval
        ends += [expected.limits[0] - expected.spread, expected.limits[1] + expected.spread]
    return min(ends), max(ends)


def _marks(own: _Latest, row: int | None) -> list[Mark]:
    """One that misses is bolder as well as red."""
    draws, place, truth = own.quantity.draws, np.arange(1.0, len(own.lows) + 1), own.quantity.expected.truth
    marks: list[Mark] = []
    kinds = ((~own.misses, own.quantity.role, "Holds", 0.8), (own.misses, Role.MISS, "Misses", 1.7))
    for chosen, role, verb, weight in kinds:
        at = place[chosen]
        link, ends = (
            Link(draws.cell.name, at - 1 + draws.count - len(place)),
            (at, own.lows[chosen], at, own.highs[chosen]),
        )
        marks.append(
            Segments(*ends, link=link, role=role, label=f"{verb} {own.name}", named="", row=row, weight=weight)
        )
    if own.is_test and own.target != truth:
        marks.append(Rule("y", own.target, role=Role.TEXTBOOK, row=row, weight=0.8))
        if row is not None or truth is None:  # where the truth would have no name
            return marks
    height = truth if own.is_test and truth is not None else own.target
    return [
        *marks,
        Rule("y", height, role=Role.TRUTH, label="Truth", named="" if row is not None else "end", row=row, weight=0.8),
    ]


def newest_number(quantity: Quantity, of_null: bool = False) -> BigNumber:
    """The estimate of the newest sample, with any interval and how that came out."""
    label, estimate = f"{quantity.label}: this\xa0estimate", float(quantity.column().latest()[0])
    if not quantity.interval:
        sd, truth = quantity.prediction.sd, quantity.expected.truth
        value = readable(estimate, max(digits_for(estimate, 2 * sd), 1)) if sd else rounded(estimate)
        return BigNumber(
            label, value, "", "" if truth is None else f"truth {readable(truth, 3)}", quantity.role, Role.TRUTH
        )
    own = _latest(quantity, of_null)
    low, high = (float(statistics.derived(quantity.draws, end).latest()[0]) for end in quantity.interval)
    missed, verbs = bool(own.misses[-1]), ("does not reject", "rejects") if own.is_test else ("catches", "misses")
    what, verdict = f"{percent(quantity.view.level)} interval", f"{verbs[missed]} {own.name}"
    return interval_number(label, estimate, (low, high), what, verdict, missed, quantity.role)


def _row(own: _Latest, limits: Limits) -> Row:
    tick = readable(own.target, 3) if own.is_test else own.name.removeprefix("the ").removeprefix("a ")
    return Row(own.quantity.label, own.quantity.role, limits, ((own.target, tick),))


def intervals(quantities: Sequence[Quantity], title: str = "", of_null: bool = False) -> Panel:
    """A row for each, if there are several. They are held against the truth, unless they are `of_null` or have none.

    Where a truth differs between samples, each interval is measured from its own.
    """
    less_truth = any(one.truth and one.expected.truth is None for one in quantities)
    latest, draws = [_latest(one, of_null, less_truth) for one in quantities], quantities[0].draws
    each, is_alone = list(map(_limits, latest)), len(quantities) == 1
    shared = (min(low for low, _ in each), max(high for _, high in each))
    limits = [shared] * len(each) if len({own.target for own in latest}) == 1 else each
    label = estimate_of(quantities) + (" less its truth" if less_truth else "")
    return Panel(
        key="intervals",
        title=title or f"Red intervals {f'reject {latest[0].name}' if latest[0].is_test else 'miss'}",
        x=Axis("the latest samples", (0, _SHOWN + 1), ticks=()),
        y=Axis(label, shared) if is_alone else Axis(label if less_truth else "", (0, len(latest)), holds=False),
        marks=[mark for row, own in enumerate(latest) for mark in _marks(own, None if is_alone else row)],
        results=tuple(own.quantity.key("rejection" if own.is_test else "coverage") for own in latest),
        rows=() if is_alone else list(map(_row, latest, limits)),
        newest=[newest_number(one, of_null) for one in quantities if draws.count == 1],
        takes_pins=False,
    )
