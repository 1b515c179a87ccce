"""Panels that follow a statistic as the replications add up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.estimators.inference import normal_critical
from simcore.figure.marks import Band, Line, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Panel
from simcore.figure.theme import Role
from simcore.panels.histograms import claims
from simcore.study import line
from simcore.study.experiment import MAX_M, Progress, Setup
from simcore.study.settings import Flag
from simcore.study.shared import TEXTBOOK_LABEL
from simcore.theory.predictions import SamplingLaw, Theory
from simcore.theory.process import LineProcess

BAND_LEVEL = 0.95
FRESH = Flag("fresh", "Fresh run at each checkpoint", False, symbol="fresh runs")
_CHECKPOINTS = (
    *range(100, 1000, 100),
    *range(1000, 20_000, 500),
    *(factor * 10**power for power in range(4, 8) for factor in (3, 5, 10) if factor * 10**power <= MAX_M),
)


@lru_cache(maxsize=32)
def checkpoints(goal: int, log: bool, points: int = 200) -> Floats:
    """Where a running curve is evaluated: evenly along its axis."""
    return frozen(np.unique(np.round((np.geomspace if log else np.linspace)(1, goal, points))))


def m_axis(progress: Progress) -> Axis:
    counter, log = progress.setup.experiment.counter, progress.setup.values.get("log", True)
    goal = max(progress.setup.goal, 2)
    limits = (1 / goal**0.015, goal**1.015) if log else (0, goal * 1.015)
    return Axis(f"{counter.noun} {counter.symbol}", limits, log, holds=False)


def first_shown(progress: Progress) -> float:
    """The smallest m whose scatter the vertical axis has to hold."""
    return 1 if progress["log"] and not progress.setup.values.get("fresh") else max(1, progress.setup.goal / 200)


def running_marks(m: Floats, values: Floats, label: str, role: Role = Role.SIMULATED) -> list[Mark]:
    return [Line(m, values, role=role, label=label), Points(m[-1:], values[-1:], arrive="pulse", role=role, weight=1.4)]


def band_marks(m: Floats, band: tuple[Floats, Floats] | None) -> list[Mark]:
    return [Band(m, *band, role=Role.THEORY, label=f"{BAND_LEVEL:.0%} range", named="beside")] if band else []


def textbook_band(progress: Progress, law: SamplingLaw, at: Floats, counts: Floats) -> list[Mark]:
    """The edges that the large-sample formula gives for a mean of `counts` estimates, if they were asked for."""
    if not (progress["textbook"] and law.textbook_variance):
        return []
    half = normal_critical(BAND_LEVEL) * np.sqrt(law.textbook_variance / counts)
    return [Line(at, law.truth + side * half, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL) for side in (-1, 1)]


def band_claim(law: SamplingLaw) -> Claim:
    return Claim("band", "exact" if law.is_normal else "asymptotic")


def running_cells(setup: Setup) -> list[Cell[LineProcess]]:
    cells = line.cells(setup)
    if setup["fresh"]:
        cells += [replace(cell, name=f"{cell.name}-fresh", pooled=_CHECKPOINTS, due=_CHECKPOINTS) for cell in cells]
    return cells


def simulated_marks(progress: Progress, draws: Draws, name: str, variance: bool) -> list[Mark]:
    """The running mean or variance, and the independent runs if they were asked for."""
    m, means, variances = draws[name].running(checkpoints(progress.setup.goal, progress["log"]))
    marks = running_marks(m, variances if variance else means, "Variance" if variance else "Mean")
    if not progress["fresh"]:
        return marks
    fresh = progress.draws[f"{draws.cell.name}-fresh"]
    values = fresh[f"{name}_variance" if variance else name].values()
    points = Points(fresh["fits"].values(), values, role=Role.SECOND, label="Fresh runs")
    return [*(replace(mark, weight=0.6 * mark.weight) for mark in marks), points]


def rate_panel(
    progress: Progress, key: str, title: str, series: Sequence[tuple[Column, str, Role]], nominal: float, theory: Theory
) -> Panel:
    """Running shares, against the share they should settle on."""
    grid = checkpoints(progress.setup.goal, True)
    marks: list[Mark] = []
    if theory.value is not None:
        half = 1.96 * np.sqrt(theory.value * (1 - theory.value) / grid[::2])
        marks += band_marks(grid[::2], (np.maximum(theory.value - half, 0), np.minimum(theory.value + half, 1)))
        marks.append(Rule("y", theory.value, role=Role.THEORY, label="Theory"))
    if theory.value is None or abs(theory.value - nominal) > 1e-9:
        marks.append(Rule("y", nominal, role=Role.TEXTBOOK, label="Claimed"))
    for column, label, role in series:
        marks += running_marks(*column.running(grid)[:2], label, role)
    low = max(0, min(nominal, nominal if theory.value is None else theory.value) - 0.25)
    y = Axis("coverage", (low, min(1.03, nominal + 0.25)), closed=True)
    return Panel(key, title, m_axis(progress), y, marks, claims=claims(theory))
