"""Panels that show a sampling distribution under the density that theory predicts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Column
from simcore.figure.marks import Curve, Histogram, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Limits, Panel
from simcore.figure.theme import Role
from simcore.study.experiment import Progress
from simcore.study.shared import TEXTBOOK_LABEL
from simcore.theory import distributions
from simcore.theory.distributions import Shape
from simcore.theory.predictions import SamplingLaw, Theory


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


def claims(theory: Shape | Theory | None) -> tuple[Claim, ...]:
    return (Claim("theory", theory.kind),) if theory and theory.kind else ()


def theory_curve(shape: Shape | None, label: str = "Theory") -> list[Mark]:
    return [Curve(shape.density, role=Role.THEORY, label=label)] if shape else []


def binned_peak(density: Callable[[Floats], Floats], limits: Limits, bins: int, within: float = 0.5) -> float:
    """For a density that may have a pole at an end. It is taken this far into each bin."""
    low, high = limits
    return float(density(low + (high - low) * (np.arange(bins) + within) / bins).max())


def newest(column: Column, role: Role = Role.SIMULATED, row: int | None = None) -> Points:
    """The latest value, dropping onto the axis."""
    x = column.latest()
    link = Link.latest(column.cell.name, len(column), len(x))
    return Points(x, np.zeros(len(x)), link, "drop", role=role, label="Newest sample", named="", row=row, weight=1.8)


def density_panel(
    progress: Progress,
    key: str,
    title: str,
    column: Column,
    x: Axis,
    peak: float,
    over: Sequence[Mark],
    label: str = "Simulated",
    role: Role = Role.SIMULATED,
) -> Panel:
    """A histogram with these marks over it, and room for a density as high as `peak`."""
    bins, goal, (low, high) = progress["bins"], progress.setup.goal, x.limits
    y = Axis("density", (0, density_top(peak, (low, high if high > low else low + 1), bins, goal)), share=x.share)
    marks = [Histogram(column, bins, goal, role=role, label=label), *over, newest(column, role)]
    return Panel(key, title, x, y, marks, answer="x")


def histogram_panel(
    progress: Progress, column: Column, law: SamplingLaw, name: str, title: str, at: tuple[int, int] = (0, 0)
) -> Panel:
    marks = [*theory_curve(law.shape), Rule("x", law.truth, role=Role.TRUTH, label="Truth", weight=0.7, tells=True)]
    peak = peak_of(law)
    if progress.setup.values.get("textbook") and law.textbook_variance:
        textbook = distributions.normal().placed(law.truth, math.sqrt(law.textbook_variance))
        marks.append(Curve(textbook.density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        peak = max(peak, 0.4 / math.sqrt(law.textbook_variance))
    panel = density_panel(
        progress, name, title, column, Axis(f"estimated {name}", view_of(law), share=name), peak, marks
    )
    return replace(panel, at=at, note=law.variance.why, claims=claims(law.shape)).of_cell(column.cell.name)
