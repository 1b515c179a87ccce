"""Panels that show one sample and lines through it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.engine.sample import Sample
from simcore.estimators.kernels.line import LineFit
from simcore.figure.marks import Curve, Link, Mark, Points, Segments
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.theory.line import design_of, noise_tails
from simcore.theory.process import LineProcess

MOST_POINTS = 2000
GOLDEN = (5**0.5 - 1) / 2  # its multiples fall into step with no period


def padded(low: float, high: float, share: float = 0.05) -> Limits:
    return float(low - share * (high - low)), float(high + share * (high - low))


def noise_reach(process: LineProcess) -> float:
    return process.sigma * (3.2 if noise_tails(process).has(2) else 10)


def sample_axes(cell: Cell[LineProcess], taller: float = 0.0) -> tuple[Axis, Axis]:
    """From the process, so that they hold still while samples come and go."""
    process = cell.process
    x = design_of(cell)
    limits = padded(*process.x_span()) if x is None else padded(x.min(), x.max())
    ends = process.line(np.array(limits))
    reach = noise_reach(process) + taller
    return Axis("x", limits, share="sample"), Axis("y", (ends.min() - reach, ends.max() + reach), share="sample")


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


def true_line(process: LineProcess) -> Curve:
    return straight(process.beta0, process.beta1, Role.TRUTH, "Truth")


def fan(draws: Draws, limits: Limits, lines: int = 80) -> Segments:
    """The latest fitted lines, the older ones fainter."""
    intercepts, slopes = draws["intercept"].latest(lines), draws["slope"].latest(lines)
    left, right = (np.full(len(slopes), end) for end in limits)
    link = Link.latest(draws.cell.name, draws.count, len(slopes))
    ends = (left, intercepts + slopes * left, right, intercepts + slopes * right)
    lines_so_far = Segments(*ends, True, link, role=Role.SIMULATED, label="Earlier fits", weight=0.4, opacity=0.4)
    return lines_so_far if len(slopes) != 1 else replace(lines_so_far, named="")


def latest_sample(draws: Draws) -> Sample:
    """Before the first replication it has no rows."""
    if draws.count:
        return draws.cell.sample(draws.count - 1)
    names = draws.cell.source.observed
    return Sample(dict.fromkeys(names, np.empty(0)), 0, names)


def latest_value(draws: Draws, name: str) -> float:
    return float(draws[name].latest()[0]) if draws.count else math.nan


def split_points(sample: Sample, by: str) -> list[Mark]:
    """Those where a third variable is above 0, and the rest."""
    points, high = data_points(*sample.pair), sample[by] > 0
    return [
        replace(
            points,
            x=points.x[shown],
            y=points.y[shown],
            total=int(chosen.sum()),
            label=f"{word} {by}",
            named="end",
            role=role,
        )
        for chosen, word, role in ((high, "High", Role.THIRD), (~high, "Low", Role.DATA))
        for shown in [chosen[thinned(sample.n)]]
    ]


def latest_panel(
    draws: Draws,
    axes: tuple[Axis, Axis],
    sample: Sample | None = None,
    under: Sequence[Mark] = (),
    rival: tuple[float, float, str] | None = None,
    split_by: str = "",
    name: str = "Fit",
) -> Panel:
    """The newest sample with its least-squares line and the true one. `rival` is another’s intercept, slope, name."""
    sample = sample or latest_sample(draws)
    points = split_points(sample, split_by) if split_by else [data_points(*sample.pair, label="")]
    lines = [straight(latest_value(draws, "intercept"), latest_value(draws, "slope"), Role.SIMULATED, name)]
    if rival:
        lines.append(straight(rival[0], rival[1], Role.SECOND, rival[2]))
    title = f"Sample {draws.count:,}" if draws.count else "The true line"
    return Panel("sample", title, *axes, [*under, *points, *lines, true_line(draws.cell.process)], results=())


def tall(panel: Panel) -> Panel:
    return replace(panel, at=(0, 0), span=(2, 1), results=())


def replication_panel(draws: Draws, row: int) -> Panel:
    """The sample behind one replication."""
    cell = draws.cell
    (x, y), fits = cell.sample(row).pair, cell.fits_for(row + 1) - cell.fits_for(row)
    fit = LineFit(x, y)
    intercept, slope = float(fit.intercept), float(fit.slope)
    marks: list[Mark] = [data_points(x, y), straight(intercept, slope, Role.SIMULATED, "Fit")]
    x_limits = padded(x.min(), x.max())
    heights = [y.min(), y.max()]
    if isinstance(cell.process, LineProcess):
        marks.insert(1, true_line(cell.process))
        heights += list(cell.process.line(np.array(x_limits)))
    title = f"Sample {row + 1:,}" if fits == 1 else f"The last of {fits:,} samples"
    note = f"n = {len(y):,}, intercept {readable(intercept, 4)}, slope {readable(slope, 4)}."
    low, high = padded(min(heights), max(heights))
    return Panel(
        "replication", title, Axis("x", x_limits), Axis("y", (low, high + 0.2 * (high - low))), marks, note=note
    )
