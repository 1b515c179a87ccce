"""Two numbers against each other, with the ellipse that theory predicts."""

import math
from typing import NamedTuple

import numpy as np

from simcore.figure.marks import Line, Link, Mark, Points
from simcore.figure.report import Axis, Claim, Panel
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import Role
from simcore.model.expressions import call
from simcore.numbers import percent
from simcore.pictures.parts import MOST_POINTS, TEXTBOOK_LABEL, estimate_of
from simcore.results.quantities import Quantity
from simcore.results.reports import summed_up
from simcore.theory.predictions import Theory


class Outline(NamedTuple):
    sds: tuple[float, float]
    correlation: float
    label: str = TEXTBOOK_LABEL


def _together(first: Quantity, second: Quantity, is_scaled: bool) -> Theory:
    """Their covariance, or if it `is_scaled` their correlation."""
    if why := first.prediction.variance.why or second.prediction.variance.why:
        return Theory(why=why)
    if (known := second.known.get("covariance")) and not known.value:
        return known
    return first.expectations.covariance(first.watched.value, second.watched.value, is_scaled)


def joint_results(first: Quantity, second: Quantity, name: str) -> list[Result]:
    """Their covariance and their correlation."""
    columns = [one.expected.parts["estimate"] for one in (first, second)]
    has_error = first.expected.tails.has(4) and second.expected.tails.has(4)
    return [
        summed_up(
            first.draws,
            call(summary, *columns),
            ResultKey(first.source, name, label),
            label,
            _together(first, second, is_scaled=summary == "cor"),
            has_error,
        )
        for summary, label in (("cov", "covariance"), ("cor", "correlation"))
    ]


def _ellipse(first: Quantity, second: Quantity, outline: Outline, role: Role) -> Line:
    """It holds the share that the level gives of a normal cloud with these spreads and this correlation."""
    radius, angle = math.sqrt(-2 * math.log1p(-first.view.level)), np.linspace(0, 2 * math.pi, 121)
    centres = [
        one.expected.centre if one.prediction.mean.value is None else one.prediction.mean.value
        for one in (first, second)
    ]
    across = centres[0] + radius * outline.sds[0] * np.cos(angle)
    up = centres[1] + radius * outline.sds[1] * np.cos(angle - math.acos(max(-1, min(outline.correlation, 1))))
    return Line(across, up, role=role, label=outline.label, named="beside")


def _axis(quantity: Quantity, label: str) -> Axis:
    expected = quantity.expected
    reach = (4 if expected.tails.has(2) else 12) * expected.spread
    low, high = max(expected.centre - reach, expected.bounds[0]), min(expected.centre + reach, expected.bounds[1])
    return Axis(label, (low, high) if expected.truth is None else (min(low, expected.truth), max(high, expected.truth)))


def cloud(first: Quantity, second: Quantity, title: str = "All samples", beside: Outline | None = None) -> Panel:
    """The first goes across. `beside` is a second ellipse to compare with."""
    draws, (a, b) = first.draws, (one.column().latest(MOST_POINTS) for one in (first, second))
    link = Link.latest(draws.cell.name, draws.count, len(a))
    marks: list[Mark] = [
        Points(
            a, b, link, total=draws.count, role=Role.SIMULATED, label="Estimates", named="", weight=0.7, opacity=0.55
        )
    ]
    claims, correlation = [], _together(first, second, is_scaled=True).value
    if correlation is not None and first.prediction.sd and second.prediction.sd:
        outline = Outline(
            (first.prediction.sd, second.prediction.sd), correlation, f"{percent(first.view.level)} ellipse"
        )
        marks.append(_ellipse(first, second, outline, Role.THEORY))
        is_normal = first.prediction.is_normal and second.prediction.is_normal
        claims.append(Claim("ellipse", "exact" if is_normal else "asymptotic"))
    if first.expected.truth is not None and second.expected.truth is not None:
        truths = np.array([[first.expected.truth], [second.expected.truth]])
        marks.append(Points(truths[0], truths[1], role=Role.TRUTH, label="Truth", named="beside", weight=2))
    marks.append(Points(a[-1:], b[-1:], arrive="pulse", role=Role.SIMULATED, weight=1.6))
    marks += [_ellipse(first, second, beside, Role.TEXTBOOK)] if beside else []
    labels = [one.heading if first.noun == second.noun else estimate_of([one]) for one in (first, second)]
    x, y = map(_axis, (first, second), labels)
    return Panel("cloud", title, x, y, marks, note=first.prediction.variance.why, claims=tuple(claims))
