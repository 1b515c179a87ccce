"""Estimates against the sample size: one fit at each of a ladder of sizes."""

from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.inference import normal_critical
from simcore.figure.marks import Band, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Panel
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import Role
from simcore.panels import curves
from simcore.panels.comparisons import Rival
from simcore.study import statistics
from simcore.study.experiment import Progress
from simcore.theory.distributions import Kind
from simcore.theory.ladder import STEPS, ladder_sds
from simcore.theory.line import laws_of
from simcore.theory.process import LineProcess

_Z = normal_critical(curves.BAND_LEVEL)
_SHOWN = 10 * STEPS


def fits_marks(draws: Draws, values: Floats, role: Role, label: str, weight: float, counted: bool = True) -> Points:
    """`values` are those of the latest rows."""
    link = Link.latest(draws.cell.name, draws.count, len(values))
    total = len(values) if counted else 0
    return Points(draws["n"].latest(len(values)), values, link, total=total, role=role, label=label, weight=weight)


def _kind(process: LineProcess) -> Kind:
    return "exact" if process.fixed and process.normal else "asymptotic"


def _inside(columns: Columns, name: str, cell: Cell[LineProcess]) -> Floats:
    half = _Z * ladder_sds(cell)[name][np.searchsorted(cell.sizes, columns["n"])]
    miss = np.abs(columns[name] - cell.process.truth[name]) - half
    return np.where(np.isnan(miss), np.nan, miss <= 0)


def funnel_results(draws: Draws) -> list[Result]:
    results = []
    for name, law in laws_of(draws.cell).items():
        theory = law.tails.theory(2, curves.BAND_LEVEL, _kind(draws.cell.process))
        inside = draws.derive(_inside, name, draws.cell)
        results += [
            statistics.latest(draws, name, law),
            statistics.rate(inside, (name, "inside"), f"{name}s in the funnel", theory),
        ]
    return results


def funnel_panel(progress: Progress, draws: Draws, name: str, title: str, at: tuple[int, int]) -> Panel:
    cell, law = draws.cell, laws_of(draws.cell)[name]
    sizes, half = np.array(cell.sizes, float), _Z * ladder_sds(cell)[name]
    fits = fits_marks(draws, draws[name].latest(_SHOWN), Role.SIMULATED, "One fit", 0.85)
    marks: list[Mark] = [
        Rule("y", law.truth, role=Role.TRUTH, label="Truth", tells=True),
        fits,
        Points(fits.x[-1:], fits.y[-1:], arrive="pulse", role=Role.SIMULATED, weight=1.4),
        *curves.textbook_band(progress, law, sizes, sizes / cell.process.n),
    ]
    reach = 12 * law.spread
    if np.isfinite(half).any():
        label = f"{curves.BAND_LEVEL:.0%} funnel"
        marks.insert(0, Band(sizes, law.truth - half, law.truth + half, role=Role.THEORY, label=label, named="beside"))
        reach = 1.4 * float(np.nanmax(half))
    note = f"{law.variance.why} So there is no funnel." if law.variance.why else ""
    limits = (sizes[0] / 1.15, sizes[-1] * 1.15) if progress["log"] else (-0.015 * sizes[-1], sizes[-1] * 1.015)
    x = Axis("sample size n", limits, progress["log"], holds=False)
    y = Axis(name, (law.truth - reach, law.truth + reach), share=name)
    claimed = () if note else (Claim("funnel", _kind(cell.process)),)
    return Panel(
        name, title, x, y, marks, at, note=note, claims=claimed, results=(ResultKey(cell.name, name, "estimate"),)
    ).of_cell(cell.name)


def rivals_panel(draws: Draws, rivals: Sequence[Rival]) -> Panel:
    """Their laws are those at the process's own n."""
    first, sizes = rivals[0].law, draws.cell.sizes
    marks: list[Mark] = [Rule("y", first.truth, role=Role.TRUTH, label="Truth", weight=0.7)]
    if first.mean.value is not None:
        marks.append(Rule("y", first.centre, role=Role.THEORY, label="Theory", weight=0.6))
    marks += [fits_marks(draws, draws[rival.column].values(), rival.role, rival.label, 1.3) for rival in rivals]
    reach = 2 * max(rival.law.spread for rival in rivals) * (draws.cell.process.n / sizes[0]) ** 0.5
    x = Axis("sample size n", (0.8 * sizes[0], 1.3 * sizes[-1]), log=True)
    y = Axis("slope", (min(first.truth, first.centre) - reach, max(first.truth, first.centre) + reach))
    return Panel("ladder", "One fit at each n", x, y, marks, results=())
