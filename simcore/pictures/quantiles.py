"""The quantiles of a number against those of its law."""

import math

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Column
from simcore.figure.layout import out_of_view
from simcore.figure.marks import Line, Link, Mark, Points
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.pictures.parts import claims
from simcore.results.quantities import Quantity
from simcore.theory import distributions

_QQ_POINTS = 160


def _quantile_pairs(column: Column) -> tuple[Floats, Floats]:
    """Plotting positions and order statistics, thinned in the middle once there are many."""
    m = column.moments.count
    ranks = np.arange(min(m, _QQ_POINTS), dtype=float)
    if m > _QQ_POINTS:
        reach = math.log(2 * min(m, 20_000))
        ranks = np.unique(np.floor(m / (1 + np.exp(-np.linspace(-reach, reach, _QQ_POINTS)))))
    return (ranks + 0.5) / max(m, 1), column.quantiles(ranks / max(m - 1, 1))


def qq(quantity: Quantity, title: str = "Quantiles") -> Panel:
    """Its law is the one that it is held against, or else its own in theory. With neither, it is the normal."""
    expected, values, limits = quantity.expected, quantity.column(), quantity.expected.limits
    claim, theory = expected.claim or expected.reference, quantity.prediction.shape
    shape = claim.shape if claim else theory
    p, simulated = _quantile_pairs(values)
    link = Link(values.cell.name, lambda element: int(np.nanargmin(np.abs(values.values() - simulated[element]))))
    at = (shape or distributions.normal()).quantile(p)
    marks: list[Mark] = [Points(at, simulated, link, role=quantity.role, label="Simulated", named="")]
    x = Axis("normal quantile", (-4, 4))
    if shape:
        role, label = (Role.TEXTBOOK, claim.name) if claim else (Role.THEORY, "Theory")
        marks.append(Line(np.array(limits), np.array(limits), role=role, label=label))
        x = Axis(f"quantile of {claim.name}" if claim else "theoretical quantile", limits, holds=False)
    outside = values.moments.count - int(values.counts(*limits, 1)[0]) if limits[0] < limits[1] else 0
    return Panel(
        key="",
        title=title,
        x=x,
        y=Axis("simulated quantile", limits, holds=False),
        marks=marks,
        note=" ".join([quantity.prediction.variance.why, *out_of_view(outside, len(values))]).strip(),
        claims=() if claim else claims(theory),
    )
