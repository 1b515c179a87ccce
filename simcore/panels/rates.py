"""The slope's error and variance as n grows and as m grows: side by side, or in one panel."""

from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.figure.marks import Line, Mark, Points
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.panels import curves
from simcore.panels.histograms import claims
from simcore.panels.ladders import fits_marks
from simcore.study.experiment import Progress
from simcore.study.shared import TEXTBOOK_LABEL
from simcore.theory.ladder import ladder_sds
from simcore.theory.line import laws_of

GROWN = Role.SECOND
_STATISTICS = ("error", "variance")


class _Series(NamedTuple):
    key: str
    axis: str
    titles: tuple[str, str]  # of its error and of its variance
    at: Floats
    observations: Floats  # used there
    sds: Floats  # in theory
    marks: tuple[list[Mark], list[Mark]]


def _growing(grown: Draws, truth: float) -> _Series:
    sizes = np.array(grown.cell.sizes, float)
    values = (np.abs(grown["slope"].values() - truth), grown["slope_se"].values() ** 2)
    error, variance = ([fits_marks(grown, v, GROWN, "One sample", 0.8, counted=False)] for v in values)
    titles = ("One slope, as n grows", "Its variance")
    return _Series("n", "sample size n", titles, sizes, sizes, ladder_sds(grown.cell)["slope"], ([*error], [*variance]))


def _repeating(progress: Progress, repeated: Draws, cost: int) -> _Series:
    """A replication counts as `cost` along the axis."""
    law, goal = laws_of(repeated.cell)["slope"], progress.setup.goal
    m, means, variances = repeated["slope"].running(curves.checkpoints(goal, progress["log"]))
    error, variance = (
        curves.running_marks(m * cost, v, "Mean of m") for v in (np.abs(means - law.truth), variances / m)
    )
    if progress["fresh"]:
        fresh = progress.draws[f"{repeated.cell.name}-fresh"]
        fits = fresh["fits"].values()
        values = (np.abs(fresh["slope"].values() - law.truth), fresh["slope_variance"].values() / fits)
        error, variance = (
            list[Mark]([Points(fits * cost, v, role=Role.SIMULATED, label="Fresh mean of m", weight=0.8)])
            for v in values
        )
    grid, titles = curves.checkpoints(goal, True, 60), ("The mean slope, as m grows", "Its variance")
    sds = (law.sd or np.nan) / np.sqrt(grid)
    return _Series("m", "replications m", titles, grid * cost, grid * repeated.cell.process.n, sds, (error, variance))


def rate_panels(progress: Progress, grown: Draws, repeated: Draws) -> list[Panel]:
    law, n = laws_of(repeated.cell)["slope"], repeated.cell.process.n
    log, used = progress["log"], progress["observations"]
    both = [_growing(grown, law.truth), _repeating(progress, repeated, n if used else 1)]
    low, high = min(series.at[0] for series in both), max(series.at[-1] for series in both)
    x_limits = (low / 1.3, high * 1.3) if log else (-0.01 * high, 1.01 * high)
    sds = np.append(both[0].sds, both[1].sds) if law.sd else np.array([law.spread * 30, law.spread / 30])

    def panel(key: str, title: str, row: int, shown: list[_Series], at: tuple[int, int]) -> Panel:
        power, marks = row + 1, list[Mark]()
        for series in both if law.sd else []:
            if any(series is one for one in shown):
                marks.append(
                    Line(series.at, series.sds**power, role=Role.THEORY, label=("sd in theory", "Theory")[row])
                )
            elif used:
                marks.append(Line(series.at, series.sds**power, role=Role.THEORY, label="Other column", weight=0.4))
        for series in shown:
            if progress["textbook"] and law.textbook_variance:  # against observations, it is the line that both share
                limit = (law.textbook_variance * n / series.observations) ** (power / 2)
                marks.append(Line(series.at, limit, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
            marks += series.marks[row]
        bottom, top = (np.nanmin(sds) / (30, 2)[row]) ** power, (np.nanmax(sds) * (4, 2)[row]) ** power
        x = Axis("observations used" if used else " or ".join(one.axis for one in shown), x_limits, log, holds=False)
        y = Axis(("|error|", "variance")[row], (bottom, top) if log else (0, top / 2), log, share=f"row{row}")
        return Panel(key, title, x, y, marks, at, note=law.variance.why, claims=claims(law.variance))

    if progress["overlay"]:
        return [panel(name, f"The slope’s {name}", row, both, (0, row)) for row, name in enumerate(_STATISTICS)]
    return [
        panel(f"{series.key}.{name}", series.titles[row], row, [series], (row, column))
        for row, name in enumerate(_STATISTICS)
        for column, series in enumerate(both)
    ]
