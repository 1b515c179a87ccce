"""Panels that show one sample and lines through it."""

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.line import LineFit
from simcore.figure.marks import Curve, Link, Mark, Points, Segments
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import Role
from simcore.model.process import Process
from simcore.numbers import readable
from simcore.study.line import design_of
from simcore.theory.line import noise_tails

MOST_POINTS = 2000
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fall into step with no period


def padded(low: float, high: float, share: float = 0.05) -> Limits:
    return float(low - share * (high - low)), float(high + share * (high - low))


def sample_axes(cell: Cell[Process], share: str = "sample") -> tuple[Axis, Axis]:
    """From the process, so that they hold still while samples come and go."""
    process = cell.process
    x = design_of(process, cell.seed)
    limits = padded(*process.x_span()) if x is None else padded(x.min(), x.max())
    ends = process.line(np.array(limits))
    reach = process.sigma * (3.2 if noise_tails(process).has(2) else 10)
    return Axis("x", limits, share=share), Axis("y", (ends.min() - reach, ends.max() + reach), share=share)


def thinned(count: int, most: int = MOST_POINTS) -> NDArray[np.intp]:
    """At most `most` places, one from each equal stretch. A fixed stride would miss most of a design that repeats."""
    edges = np.linspace(0, count, min(count, most) + 1).astype(np.intp)
    return edges[:-1] + (np.arange(len(edges) - 1) * _GOLDEN % 1 * np.diff(edges)).astype(np.intp)


def data_points(x: Floats, y: Floats, label: str = "Observations") -> Points:
    """Thinned when there are too many to draw."""
    kept, weight = thinned(len(x)), 1.25 if len(x) <= 50 else 0.9 if len(x) <= 300 else 0.55
    return Points(x[kept], y[kept], total=len(x), role=Role.DATA, label=label, weight=weight, opacity=0.8)


def straight(intercept: float, slope: float, role: Role, label: str, weight: float = 1.0) -> Curve:
    return Curve(lambda x: intercept + slope * x, role=role, label=label, weight=weight)


def true_line(process: Process) -> Curve:
    return straight(process.beta0, process.beta1, Role.TRUTH, "Truth")


def fan(draws: Draws, limits: Limits, lines: int = 80) -> Segments:
    """The latest fitted lines, the older ones fainter."""
    intercepts, slopes = draws["intercept"].latest(lines), draws["slope"].latest(lines)
    left, right = (np.full(len(slopes), end) for end in limits)
    link = Link.latest(draws.cell.name, draws.count, len(slopes))
    ends = (left, intercepts + slopes * left, right, intercepts + slopes * right)
    return Segments(*ends, True, link, role=Role.SIMULATED, label="Earlier fits", weight=0.4, opacity=0.6)


def replication_panel(draws: Draws, row: int) -> Panel:
    """The sample behind one replication."""
    cell = draws.cell
    sample, fits = cell.sample(row), cell.fits_for(row + 1) - cell.fits_for(row)
    fit = LineFit(sample.x, sample.y)
    intercept, slope = float(fit.intercept), float(fit.slope)
    marks: list[Mark] = [data_points(sample.x, sample.y), straight(intercept, slope, Role.SAMPLE, "Its fitted line")]
    x_limits = padded(sample.x.min(), sample.x.max())
    heights = [sample.y.min(), sample.y.max()]
    if isinstance(cell.process, Process):
        marks.insert(1, true_line(cell.process))
        heights += list(cell.process.line(np.array(x_limits)))
    title = f"Replication {row + 1:,}" if fits == 1 else f"The last of {fits:,} samples"
    note = f"n = {len(sample.y):,}, intercept {readable(intercept, 4)}, slope {readable(slope, 4)}."
    low, high = padded(min(heights), max(heights))
    return Panel(
        "replication", title, Axis("x", x_limits), Axis("y", (low, high + 0.2 * (high - low))), marks, note=note
    )
