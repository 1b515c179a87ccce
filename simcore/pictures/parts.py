"""Marks and limits that several kinds of picture share."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.figure.marks import Curve, Link, Mark, Points, Rule, Segments
from simcore.figure.report import Claim, Limits
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.results.quantities import Quantity
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Theory

MOST_POINTS = 2000
GOLDEN = (5**0.5 - 1) / 2  # its multiples fall into step with no period
TEXTBOOK_LABEL = "Large-n formula"
Side = Literal["x", "y"]


def padded(low: float, high: float, share: float = 0.05) -> Limits:
    return float(low - share * (high - low)), float(high + share * (high - low))


def thinned(count: int, most: int = MOST_POINTS) -> NDArray[np.intp]:
    """At most `most` places, one from each equal stretch. A fixed stride would miss most of a design that repeats."""
    edges = np.linspace(0, count, min(count, most) + 1).astype(np.intp)
    return edges[:-1] + (np.arange(len(edges) - 1) * GOLDEN % 1 * np.diff(edges)).astype(np.intp)


def data_points(x: Floats, y: Floats, label: str = "Observations") -> Points:
    """Thinned when there are too many to draw."""
    kept, weight = thinned(len(x)), 1.25 if len(x) <= 50 else 0.9 if len(x) <= 300 else 0.55
    return Points(x[kept], y[kept], total=len(x), role=Role.DATA, label=label, named="", weight=weight, opacity=0.8)


def straight(intercept: float, slope: float, role: Role, label: str, weight: float = 1.0) -> Curve:
    return Curve(lambda x: intercept + slope * x, role=role, label=label, weight=weight)


def error_bars(
    at: Floats, results: Sequence[Result], role: Role, label: str = "", weights: tuple[float, float] = (0.7, 1.3)
) -> list[Mark]:
    values, errors = np.array([(result.value, result.mc_se) for result in results]).T
    return [
        Segments(at, values - 2 * errors, at, values + 2 * errors, role=role, weight=weights[0]),
        Points(at, values, role=role, label=label, weight=weights[1]),
    ]


def claims(*theories: Shape | Theory | None) -> tuple[Claim, ...]:
    """That of the least exact."""
    kinds = [theory.kind for theory in theories if theory and theory.kind]
    return (Claim("theory", min(kinds)),) if kinds else ()


def truth_rules(quantities: Sequence[Quantity], side: Side, weight: float = 0.7) -> list[Mark]:
    """One through all their rows if they share a truth, and otherwise one in each."""
    truths = [one.expected.truth for one in quantities]
    rows = [(None, truths[0])] if len(set(truths)) == 1 else enumerate(truths)
    return [
        Rule(side, truth, role=Role.TRUTH, label="Truth", row=row if side == "x" else None, weight=weight, tells=True)
        for row, truth in rows
        if truth is not None
    ]


def limit_rule(quantity: Quantity, statistic: str, side: Side, row: int | None = None) -> list[Rule]:
    """What it tends to, where that is no prediction, and is not the truth either."""
    limit, expected = quantity.theory(statistic).tends_to, quantity.expected
    if limit is None or (expected.truth is not None and abs(limit - expected.truth) < 0.02 * expected.spread):
        return []
    return [Rule(side, limit, role=Role.TEXTBOOK, label="Tends to", weight=0.6, row=row, named="beside")]


def noun_of(quantities: Sequence[Quantity]) -> str:
    """What they are all values of."""
    first = quantities[0]
    if first.watched.is_test:
        return first.expected.reference.name[0].replace("χ", "χ²") if first.expected.reference else first.name
    if len({one.noun for one in quantities}) == 1:
        return first.noun
    return "coefficient" if all(one.watched.fit for one in quantities) else "value"


def estimate_of(quantities: Sequence[Quantity]) -> str:
    """For an axis along which their values lie, as in “estimated slope”."""
    noun = noun_of(quantities)
    is_plain = quantities[0].watched.fit and noun[0].islower() and not noun.startswith(("coefficient", "estimat"))
    return f"estimated {noun}" if is_plain and not quantities[0].watched.is_test else noun


def fits_at_sizes(draws: Draws, values: Floats, role: Role, label: str, weight: float, counted: bool = True) -> Points:
    """For a cell whose samples grow: the `values` of its latest rows, each against its n."""
    link = Link.latest(draws.cell.name, draws.count, len(values))
    total = len(values) if counted else 0
    return Points(draws["n"].latest(len(values)), values, link, total=total, role=role, label=label, weight=weight)
