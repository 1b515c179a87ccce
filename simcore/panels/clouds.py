"""Two estimates against each other, with the ellipse that theory predicts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.draws import Draws
from simcore.engine.summaries import Estimate
from simcore.figure.marks import Line, Link, Mark, Points
from simcore.figure.report import Axis, Claim, Panel
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.numbers import percent
from simcore.study.shared import TEXTBOOK_LABEL
from simcore.study.statistics import result, statistic
from simcore.theory.predictions import SamplingLaw, Theory

_SHOWN = 2000


@dataclass(frozen=True)
class Pair:
    """Two columns of a cell, and their joint theory."""

    draws: Draws
    names: tuple[str, str]
    laws: tuple[SamplingLaw, SamplingLaw]
    covariance: Theory

    @property
    def correlation(self) -> Theory:
        first, second = self.laws
        if self.covariance.value is None or not (first.sd and second.sd):
            return Theory(why=first.variance.why or second.variance.why)
        kinds = {self.covariance.kind, first.variance.kind, second.variance.kind}
        value = max(-1.0, min(1.0, self.covariance.value / (first.sd * second.sd)))
        return Theory(value, "exact" if kinds == {"exact"} else "asymptotic")


def _influence(columns: Columns, names: tuple[str, str], *numbers: float) -> Floats:
    """ab − ρ(a² + b²)/2 for the standardised columns; with ρ = 0, their product."""
    a_centre, a_scale, b_centre, b_scale, rho = numbers
    a, b = (columns[names[0]] - a_centre) / a_scale, (columns[names[1]] - b_centre) / b_scale
    return a * b - rho * (a * a + b * b) / 2


def joint_results(pair: Pair, quantity: str) -> list[Result]:
    (a_law, b_law), draws = pair.laws, pair.draws
    standard = (a_law.centre, a_law.spread, b_law.centre, b_law.spread)
    product = draws.derive(_influence, pair.names, *standard, 0.0)
    a, b, m = draws[pair.names[0]].moments, draws[pair.names[1]].moments, product.moments.count
    products = product.moments.mean()
    mean, error = (part * a_law.spread * b_law.spread for part in (products.value, products.error))
    offset = (a.mean().value - a_law.centre) * (b.mean().value - b_law.centre)
    covariance = (mean - offset) * m / (m - 1) if m > 1 else math.nan
    scale = math.sqrt(a.variance().value * b.variance().value)
    influence = draws.derive(_influence, pair.names, *standard, pair.correlation.value or 0.0).moments.mean()
    correlation = influence._replace(value=covariance / scale if scale else math.nan)
    tail = min(a_law.tails.index, b_law.tails.index) / 2
    both = (draws[pair.names[0]], draws[pair.names[1]])
    together = Estimate(covariance, error, products.skewness)
    return [
        result(
            product, (quantity, "covariance"), "covariance", together, pair.covariance, tail, statistic("cov", *both)
        ),
        result(
            product,
            (quantity, "correlation"),
            "correlation",
            correlation,
            pair.correlation,
            tail,
            statistic("cor", *both),
        ),
    ]


def cloud_axis(label: str, law: SamplingLaw, share: str = "", spread: float | None = None) -> Axis:
    reach = (4 if law.sd else 12) * (spread or law.spread)
    return Axis(label, (law.centre - reach, law.centre + reach), share=share)


class Outline(NamedTuple):
    sds: tuple[float, float]
    rho: float
    label: str = TEXTBOOK_LABEL


def _ellipse(pair: Pair, outline: Outline, level: float, role: Role) -> Line:
    """About the centre of the pair. It holds `level` of a normal cloud with these spreads and this correlation."""
    sds, rho, label = outline
    radius, angle = math.sqrt(-2 * math.log1p(-level)), np.linspace(0, 2 * math.pi, 121)
    across = pair.laws[0].centre + radius * sds[0] * np.cos(angle)
    up = pair.laws[1].centre + radius * sds[1] * np.cos(angle - math.acos(rho))
    return Line(across, up, role=role, label=label, named="beside")


def cloud_panel(
    pair: Pair, key: str, title: str, x: Axis, y: Axis, level: float, beside: Outline | None = None
) -> Panel:
    """`beside` is a second ellipse to compare with."""
    draws, (a_law, b_law), rho = pair.draws, pair.laws, pair.correlation.value
    a, b = (draws[name].latest(_SHOWN) for name in pair.names)
    link = Link.latest(draws.cell.name, draws.count, len(a))
    marks: list[Mark] = [
        Points(
            a, b, link, total=draws.count, role=Role.SIMULATED, label="Estimates", named="", weight=0.7, opacity=0.55
        )
    ]
    claims = []
    if rho is not None:
        marks.append(
            _ellipse(pair, Outline((a_law.spread, b_law.spread), rho, f"{percent(level)} ellipse"), level, Role.THEORY)
        )
        claims.append(Claim("ellipse", "exact" if a_law.is_normal and b_law.is_normal else "asymptotic"))
    marks += [
        Points(
            np.array([a_law.truth]), np.array([b_law.truth]), role=Role.TRUTH, label="Truth", named="beside", weight=2
        ),
        Points(a[-1:], b[-1:], arrive="pulse", role=Role.SIMULATED, weight=1.6),
    ]
    if beside:
        marks.append(_ellipse(pair, beside, level, Role.TEXTBOOK))
    return Panel(key, title, x, y, marks, note=a_law.variance.why, claims=tuple(claims))
