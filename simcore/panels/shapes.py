"""Panels that ask how close to normal a distribution is."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Column, Draws
from simcore.figure.layout import out_of_view
from simcore.figure.marks import Curve, KernelDensity, Line, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Panel
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.panels.error_bars import error_bars
from simcore.panels.histograms import claims, newest, theory_curve, view_of
from simcore.study.experiment import Progress
from simcore.study.shared import TEXTBOOK_LABEL
from simcore.study.statistics import column as derived
from simcore.theory import distributions
from simcore.theory.predictions import SamplingLaw
from simcore.theory.process import LineProcess

_QQ_POINTS = 160


def noise_panel(process: LineProcess, at: tuple[int, int]) -> Panel:
    sigma, noise = process.sigma, process.noise
    z = np.linspace(-4.5, 4.5, 361)
    density = noise.density(z) / sigma
    marks: list[Mark] = [Line(z * sigma, density, role=Role.DATA, label="Noise density", named="")]
    if noise.tail_index() > 1:
        marks.append(Rule("x", 0, role=Role.TRUTH, label="Mean", weight=0.7))
    top = 1.15 * min(density.max(), 3 / sigma)
    x_axis = Axis("ε", (-4.5 * sigma, 4.5 * sigma))
    return Panel("noise", "The noise", x_axis, Axis("density", (0, top)), marks, at)


def skewness_panel(
    pools: Sequence[int], laws: dict[str, SamplingLaw], skews: dict[str, list[Result]], at: tuple[int, int]
) -> Panel:
    """Of the means of each of `pools` estimates."""
    marks: list[Mark] = []
    grid, m, ends = np.geomspace(1, pools[-1], 60), np.array(pools, float), [0.0]
    for name, role in (("intercept", Role.SECOND), ("slope", Role.SIMULATED)):
        theory = laws[name].skewness
        if theory.value is not None:
            marks.insert(0, Line(grid, theory.value / np.sqrt(grid), role=Role.THEORY, weight=0.8))
            ends.append(theory.value)
        marks += [replace(mark, named="") for mark in error_bars(m, skews[name], role, name.capitalize())]
    x_axis, y_axis = Axis("m", (0.6, 1.7 * pools[-1]), log=True), Axis("skewness", (min(ends) - 0.35, max(ends) + 0.35))
    return Panel("skewness", "Skewness", x_axis, y_axis, marks, at, note=laws["slope"].skewness.why)


def standardised_panel(
    progress: Progress, means: Column, law: SamplingLaw, count: int, title: str, role: Role
) -> Panel:
    """Means of so many estimates, smoothed, under the normal that they tend to."""
    z = derived(
        Draws(means.store, means.count),
        "(v - truth)/scale",
        v=means.name,
        truth=law.truth,
        scale=law.spread / count**0.5,
    )
    bandwidth = 0.9 * max(len(z), 1) ** -0.2  # Silverman's rule, for a standard deviation of 1
    marks: list[Mark] = [KernelDensity(z, bandwidth, role=role, label="Simulated", named="")]
    if law.sd:
        marks += theory_curve(distributions.normal(), "N(0, 1)")
    top = 0.6
    if law.shape and law.sd:  # under random x one slope is more peaked than a normal
        top = min(max(top, law.sd * float(law.shape.density(np.array(law.truth)))), 1.2)
    if progress["textbook"] and law.textbook_variance:
        sd = math.sqrt(law.textbook_variance) / law.spread
        marks.append(Curve(distributions.normal().placed(0, sd).density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        top = max(top, 0.44 / sd)
    x = Axis(f"√m (mean − β)/{'sd' if law.sd else 'scale'}", (-4.5, 4.5), share="z")
    y, marks = Axis("density", (0, top), share="z"), [*marks, newest(z, role)]
    claimed = (Claim("theory", "exact" if law.is_normal else "asymptotic"),) if law.sd else ()
    return Panel(means.name, title, x, y, marks, note=law.variance.why, claims=claimed, answer="x").of_cell(
        means.cell.name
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
    marks: list[Mark] = [Points(shape.quantile(p), simulated, link, role=Role.SIMULATED, label="Simulated", named="")]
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
