"""Panels that show a sampling distribution under the density that theory predicts."""

import math
from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Column
from simcore.figure.layout import out_of_view
from simcore.figure.marks import Curve, Histogram, Line, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import Role
from simcore.study.experiment import Progress
from simcore.study.line import TEXTBOOK_LABEL
from simcore.theory import distributions
from simcore.theory.distributions import Shape
from simcore.theory.line import SamplingLaw, Theory

_QQ_POINTS = 160


def view_of(law: SamplingLaw) -> Limits:
    """Four standard deviations of a normal law, and a bounded view of a heavy-tailed one."""
    if law.shape is None:
        half = law.spread * (4.5 if law.tails.has(4) or law.sd else 10)
        return law.centre - half, law.centre + half
    middle, near, far = law.shape.quantile(np.array([0.5, 0.9, 0.99997]))
    half = min(far - middle, 3.5 * (near - middle))
    return middle - half, middle + half


def density_top(peak: float, limits: Limits, bins: int, goal: int) -> float:
    """Room for the theory, and for the noise of a histogram that has begun to take shape."""
    return 1.15 * peak + 2.5 * math.sqrt(peak * bins / (min(goal, 25 * bins) * (limits[1] - limits[0])))


def peak_of(law: SamplingLaw) -> float:
    return 0.4 / law.spread if law.shape is None else float(law.shape.density(np.linspace(*view_of(law), 41)).max())


def tag(theory: Shape | Theory | None) -> str:
    return f"theory {theory.kind}" if theory and theory.kind else ""


def theory_curve(shape: Shape | None, label: str = "Theory") -> list[Mark]:
    return [Curve(shape.density, role=Role.THEORY, label=label)] if shape else []


def newest(column: Column, y: float = 0.0, label: str = "Newest sample") -> Points:
    """The latest value, dropping onto the axis."""
    x = column.latest()
    link = Link.latest(column.cell.name, len(column), len(x))
    return Points(x, np.full(len(x), y), link, "drop", role=Role.SAMPLE, label=label, weight=1.8)


def histogram_panel(
    progress: Progress,
    column: Column,
    law: SamplingLaw,
    name: str,
    title: str,
    at: tuple[int, int] = (0, 0),
    extra: Sequence[Mark] = (),
) -> Panel:
    limits, bins, goal = view_of(law), progress["bins"], progress.setup.goal
    marks: list[Mark] = [
        Histogram(column, bins, goal, role=Role.SIMULATED, label="Simulated"),
        *theory_curve(law.shape),
        Rule("x", law.truth, role=Role.TRUTH, label="Truth", weight=0.7, tells=True),
    ]
    peak = peak_of(law)
    if progress.setup.values.get("textbook") and law.textbook_variance:
        textbook = distributions.normal().placed(law.truth, math.sqrt(law.textbook_variance))
        marks.append(Curve(textbook.density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        peak = max(peak, 0.4 / math.sqrt(law.textbook_variance))
    return Panel(
        f"{column.cell.name}.{name}",
        title,
        Axis(f"estimated {name}", limits, share=name),
        Axis("density", (0, density_top(peak, limits, bins, goal)), share=name),
        [*marks, *extra, newest(column)],
        at,
        note=law.variance.why,
        answer="x",
        tag=tag(law.shape),
    )


def quantile_pairs(column: Column) -> tuple[Floats, Floats]:
    """Plotting positions and order statistics, thinned in the middle once there are many."""
    m = column.moments.count
    ranks = np.arange(min(m, _QQ_POINTS), dtype=float)
    if m > _QQ_POINTS:
        reach = math.log(2 * min(m, 20_000))
        ranks = np.unique(np.floor(m / (1 + np.exp(-np.linspace(-reach, reach, _QQ_POINTS)))))
    return (ranks + 0.5) / max(m, 1), column.quantiles(ranks / max(m - 1, 1))


def qq_panel(column: Column, law: SamplingLaw, name: str, title: str, at: tuple[int, int]) -> Panel:
    limits = view_of(law)
    p, simulated = quantile_pairs(column)
    shape = law.shape or distributions.normal()
    link = Link(column.cell.name, lambda element: int(np.nanargmin(np.abs(column.values() - simulated[element]))))
    marks: list[Mark] = [Points(shape.quantile(p), simulated, link, role=Role.SIMULATED, label="Simulated")]
    if law.shape:
        marks.append(Line(np.array(limits), np.array(limits), role=Role.THEORY, label="Theory"))
    outside = column.moments.count - int(column.counts(*limits, 1)[0])
    return Panel(
        f"{column.cell.name}.{name}.qq",
        title,
        Axis("theoretical quantile", limits, holds=False) if law.shape else Axis("normal quantile", (-4, 4)),
        Axis("simulated quantile", limits, holds=False),
        marks,
        at,
        note=" ".join([law.variance.why, *out_of_view(outside, len(column))]).strip(),
        tag=tag(law.shape),
    )
