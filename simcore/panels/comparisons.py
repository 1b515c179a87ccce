"""Rival estimators and tests of one slope: their distributions, and how they fare as the replications add up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simcore.engine.draws import Column, Draws
from simcore.estimators.inference import t_critical
from simcore.figure.marks import Curve, Histogram, Mark, Rule
from simcore.figure.report import Axis, Formula, Panel, Row
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import ESTIMATORS, Role
from simcore.panels import curves
from simcore.panels.histograms import claims, density_top, newest, peak_of, view_of
from simcore.panels.intervals import Intervals, latest_slopes, limits_for
from simcore.panels.words import formula
from simcore.study import statistics
from simcore.study.experiment import Progress
from simcore.theory import distributions
from simcore.theory.noise import Verdict
from simcore.theory.predictions import SamplingLaw, Theory


class Rival(NamedTuple):
    column: str
    label: str
    role: Role
    law: SamplingLaw


def rivals_of(**estimators: tuple[str, SamplingLaw]) -> list[Rival]:
    """From a label and a law for each column. They get their colours in this order."""
    roles = iter(ESTIMATORS)
    return [Rival(column, label, next(roles), law) for column, (label, law) in estimators.items()]


def moments(draws: Draws, rivals: Sequence[Rival], labels: Sequence[str] = ()) -> tuple[list[Result], list[Result]]:
    """Their means, and their variances."""
    named = list(zip(rivals, labels or [rival.label for rival in rivals], strict=True))
    means, variances = (
        [
            statistics.captioned(
                make(draws[rival.column], rival.column, rival.law, label), f"{rival.label}: {what}", rival.role
            )
            for rival, label in named
        ]
        for make, what in ((statistics.mean, "mean slope"), (statistics.variance, "variance"))
    )
    return means, variances


def slopes_panel(
    progress: Progress,
    draws: Draws,
    rivals: Sequence[Rival],
    claim: distributions.Shape | None,
    claimant: str,
    claimed: int = 0,
) -> Panel:
    """A row for each, under its true density. `claim` is a density that is claimed for the row `claimed`."""
    laws = [rival.law for rival in rivals]
    views = np.array([law.shape.central(0.9) if law.shape and not law.tails.has(1) else view_of(law) for law in laws])
    views[:, 0] = np.minimum(views[:, 0], [law.centre - 3 * law.spread for law in laws])
    views = views[:3]  # a fourth must not squeeze the others
    truth, bins, goal = laws[0].truth, progress["bins"], progress.setup.goal
    limits = (min(views.min(), truth), max(views.max(), truth))
    marks, rows = list[Mark](), []
    for row, (column, label, role, law) in enumerate(rivals):
        marks.append(Histogram(draws[column], bins, goal, role=role, label=label, named="", row=row))
        if law.shape:
            marks.append(Curve(law.shape.density, role=Role.THEORY, label="Theory", row=row, weight=0.8))
        peak = min(peak_of(law), bins / (limits[1] - limits[0]))
        if claim and row == claimed:
            marks.append(Curve(claim.density, role=Role.TEXTBOOK, label=claimant, row=row))
            peak = max(peak, min(float(claim.density(claim.quantile(np.array(0.5)))), 2.5 * peak))
        marks.append(newest(draws[column], role, row))
        rows.append(Row(label, role, (0, 0.93 * density_top(peak, limits, bins, goal))))
    marks.append(Rule("x", truth, role=Role.TRUTH, label="Truth", weight=0.7))
    x, y = Axis("estimated slope", limits), Axis("", (0, len(rows)), holds=False)
    shapes = [law.shape for law in laws if law.shape]
    weakest = claims(min(shapes, key=lambda shape: shape.kind, default=None))
    return Panel(
        "slopes", "All slopes", x, y, marks, (0, 1), note=laws[0].variance.why, claims=weakest, answer="x", rows=rows
    )


def centres_panel(
    progress: Progress, title: str, draws: Draws, rivals: Sequence[Rival], medians: Sequence[Rival] = ()
) -> Panel:
    """The running mean of `rivals` and the running median of `medians`, with where theory puts each."""
    goal, truth = progress.setup.goal, rivals[0].law.truth
    series = [(r, *draws[r.column].running(curves.checkpoints(goal, True, 120))[:2], r.law.mean.value) for r in rivals]
    for rival in medians:
        middle = rival.law.shape.at(0.5) if rival.law.shape else None
        series.append((rival, *draws[rival.column].running_median(curves.checkpoints(goal, True, 50)), middle))
    marks: list[Mark] = [Rule("y", truth, role=Role.TRUTH, label="Truth", weight=0.7)]
    ends = [truth]
    for rival, m, values, theory in series:
        if theory is not None and theory != truth:
            marks.append(Rule("y", theory, role=Role.THEORY, label="Theory", weight=0.6))
        marks += curves.running_marks(m, values, rival.label, rival.role)
        ends += [(truth if theory is None else theory) + side * 1.5 * rival.law.spread for side in (-1, 1)]
    return Panel("centres", title, curves.m_axis(progress), Axis("slope", (min(ends), max(ends))), marks, (1, 1))


def variances_panel(progress: Progress, title: str, draws: Draws, rivals: Sequence[Rival]) -> Panel:
    grid, known = curves.checkpoints(progress.setup.goal, True, 100), [rival.law.variance.value for rival in rivals]
    marks: list[Mark] = [Rule("y", value, role=Role.THEORY, label="Theory", weight=0.5) for value in known if value]
    for rival in rivals:
        m, _, variances = draws[rival.column].running(grid)
        marks += curves.running_marks(m, variances, rival.label, rival.role)
    sizes, law = [rival.law.spread**2 for rival in rivals], rivals[0].law
    top = max(sizes) * (3 if law.sd else 300 * progress.setup.goal ** (2 / law.tails.index - 1))
    y = Axis("variance", (min(sizes) / 3, top), log=True)
    return Panel("variances", title, curves.m_axis(progress), y, marks, (1, 1), note=law.variance.why)


class Test(NamedTuple):
    parts: statistics.Parts  # of its result's key
    label: str
    rejected: Column
    theory: Theory
    role: Role | None = None  # if it is drawn
    rejects: str = "the truth"

    @property
    def title(self) -> str:
        return self.label if self.label[1] == " " else self.label[0].upper() + self.label[1:]

    def result(self) -> Result:
        found = statistics.rate(self.rejected, self.parts, self.label, self.theory)
        return statistics.captioned(found, f"{self.title}: rejects\xa0{self.rejects}", self.role or Role.SIMULATED)


def rejection_panel(progress: Progress, title: str, tests: Sequence[Test], top: float) -> Panel:
    grid, drawn = curves.checkpoints(progress.setup.goal, True, 120), [test for test in tests if test.role]
    marks: list[Mark] = [Rule("y", 1 - progress["level"], role=Role.TEXTBOOK, label="Claimed", weight=0.8)]
    for test in drawn:
        if test.theory.value is not None and abs(test.theory.value + progress["level"] - 1) > 1e-9:
            marks.append(Rule("y", test.theory.value, role=Role.THEORY, label="Theory", weight=0.6))
    for test in drawn:
        marks += curves.running_marks(*test.rejected.running(grid)[:2], test.title, test.role or Role.SIMULATED)
    y = Axis("share rejected", (0, top), closed=True)
    keys = tuple(ResultKey(test.rejected.cell.name, *test.parts) for test in drawn)
    return Panel("rejections", title, curves.m_axis(progress), y, marks, (1, 1), results=keys)


def classical_claim(verdict: Verdict) -> distributions.Shape | None:
    variance = verdict.claimed.value
    return distributions.normal().placed(verdict.slope.truth, math.sqrt(variance)) if variance else None


def claimed_formula(verdict: Verdict) -> list[Formula]:
    return [] if verdict.claimed.value is None else [formula(r"E\left[\frac{s^2}{S_{xx}}\right] = @", verdict.claimed)]


def claimed_result(draws: Draws, verdict: Verdict) -> Result:
    squares, tail = statistics.column(draws, "se_classical^2"), verdict.slope.tails.index / 2
    claim = statistics.average(squares, ("slope", "claimed_variance"), "classical claim", verdict.claimed, tail)
    return statistics.captioned(claim, "The variance that it claims", Role.TEXTBOOK)


def tested_intervals(progress: Progress, draws: Draws, test: Test, rival: Rival, error: str, df: int) -> Intervals:
    """Those that miss the truth are the samples in which the test rejects it."""
    critical, law = t_critical(progress["level"], df), rival.law
    limits = limits_for(law.truth, law.spread, critical, law.truth)
    latest = latest_slopes(draws, rival.column, error, critical)
    return Intervals(test.title, test.role or rival.role, latest, limits, law.truth)
