"""Panels that show a sampling distribution under the density that theory predicts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Column, Draws
from simcore.figure.layout import out_of_view
from simcore.figure.marks import Curve, Histogram, KernelDensity, Line, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Limits, Panel
from simcore.figure.theme import Role
from simcore.study.experiment import Progress
from simcore.study.shared import TEXTBOOK_LABEL
from simcore.study.statistics import column as derived
from simcore.theory import distributions
from simcore.theory.distributions import Shape
from simcore.theory.predictions import SamplingLaw, Theory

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


def claims(theory: Shape | Theory | None) -> tuple[Claim, ...]:
    return (Claim("theory", theory.kind),) if theory and theory.kind else ()


def theory_curve(shape: Shape | None, label: str = "Theory") -> list[Mark]:
    return [Curve(shape.density, role=Role.THEORY, label=label)] if shape else []


def binned_peak(density: Callable[[Floats], Floats], limits: Limits, bins: int, within: float = 0.5) -> float:
    """For a density that may have a pole at an end. It is taken this far into each bin."""
    low, high = limits
    return float(density(low + (high - low) * (np.arange(bins) + within) / bins).max())


def newest(column: Column, y: float = 0.0, label: str = "Newest sample") -> Points:
    """The latest value, dropping onto the axis."""
    x = column.latest()
    link = Link.latest(column.cell.name, len(column), len(x))
    return Points(x, np.full(len(x), y), link, "drop", role=Role.SAMPLE, label=label, weight=1.8)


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
    newest_label: str = "Newest sample",
) -> Panel:
    """A histogram with these marks over it, and room for a density as high as `peak`."""
    bins, goal, (low, high) = progress["bins"], progress.setup.goal, x.limits
    y = Axis("density", (0, density_top(peak, (low, high if high > low else low + 1), bins, goal)), share=x.share)
    marks = [Histogram(column, bins, goal, role=role, label=label), *over, newest(column, label=newest_label)]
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


def standardised_panel(progress: Progress, means: Column, law: SamplingLaw, count: int, title: str) -> Panel:
    """Means of so many estimates, smoothed, under the normal that they tend to."""
    z = derived(
        Draws(means.store, means.count),
        "(v - truth)/scale",
        v=means.name,
        truth=law.truth,
        scale=law.spread / count**0.5,
    )
    bandwidth = 0.9 * max(len(z), 1) ** -0.2  # Silverman's rule, for a standard deviation of 1
    marks: list[Mark] = [KernelDensity(z, bandwidth, role=Role.SIMULATED, label="Simulated")]
    if law.sd:
        marks += theory_curve(distributions.normal(), f"N(0, 1), {'exact' if law.is_normal else 'the limit'}")
    top = 0.6
    if law.shape and law.sd:  # under random x one slope is more peaked than a normal
        top = min(max(top, law.sd * float(law.shape.density(np.array(law.truth)))), 1.2)
    if progress["textbook"] and law.textbook_variance:
        sd = math.sqrt(law.textbook_variance) / law.spread
        marks.append(Curve(distributions.normal().placed(0, sd).density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        top = max(top, 0.44 / sd)
    x = Axis(f"√m (mean − β)/{'sd' if law.sd else 'scale'}", (-4.5, 4.5), share="z")
    y, marks = Axis("density", (0, top), share="z"), [*marks, newest(z, label="")]
    return Panel(means.name, title, x, y, marks, note=law.variance.why, answer="x").of_cell(means.cell.name)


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
        f"{name}.qq",
        title,
        Axis("theoretical quantile", limits, holds=False) if law.shape else Axis("normal quantile", (-4, 4)),
        Axis("simulated quantile", limits, holds=False),
        marks,
        at,
        note=" ".join([law.variance.why, *out_of_view(outside, len(column))]).strip(),
        claims=claims(law.shape),
    ).of_cell(column.cell.name)
