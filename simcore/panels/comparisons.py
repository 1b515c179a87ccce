"""What the tabs of the Assumptions chapter share: one sample, the distribution, and a running verdict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.draws import Column, Draws
from simcore.figure.marks import Curve, Histogram, Mark, Rule
from simcore.figure.report import Axis, Formula, Panel, Result
from simcore.figure.theme import Role
from simcore.model.process import Sample
from simcore.panels import curves
from simcore.panels.histograms import density_top, newest, peak_of, tag, view_of
from simcore.panels.samples import data_points, straight
from simcore.panels.words import formula
from simcore.study.experiment import Progress
from simcore.study.statistics import rate_result, result, squared
from simcore.theory import distributions
from simcore.theory.line import SamplingLaw, Theory
from simcore.theory.noise import Verdict


class Estimator(NamedTuple):
    column: str
    label: str
    role: Role
    law: SamplingLaw


def least_squares(law: SamplingLaw, label: str = "Least squares") -> Estimator:
    return Estimator("slope", label, Role.SIMULATED, law)


def latest_sample(draws: Draws) -> Sample | None:
    return draws.cell.sample(draws.count - 1) if draws.count else None


def sample_title(draws: Draws) -> str:
    return f"Sample {draws.count:,}" if draws.count else "The true line"


def sample_marks(draws: Draws, sample: Sample | None) -> list[Mark]:
    """The points and their least-squares line; before the first sample, only their places in the legend."""
    x, y = (sample.x, sample.y) if sample else (np.empty(0), np.empty(0))
    intercept, slope = (float(draws[name].latest()[0]) if sample else math.nan for name in ("intercept", "slope"))
    return [data_points(x, y, label=""), straight(intercept, slope, Role.SIMULATED, "")]


def slopes_panel(
    progress: Progress, draws: Draws, estimators: Sequence[Estimator], claim: distributions.Shape | None, claimant: str
) -> Panel:
    """The first estimator is drawn as bars and the others as outlines, each under its true density."""
    views = np.array(
        [e.law.shape.central(0.9) if e.law.shape and not e.law.tails.has(1) else view_of(e.law) for e in estimators]
    )
    views[:, 0] = np.minimum(views[:, 0], [e.law.centre - 3 * e.law.spread for e in estimators])
    truth, bins, goal = estimators[0].law.truth, progress["bins"], progress.setup.goal
    limits, peaks = (min(views.min(), truth), max(views.max(), truth)), [peak_of(e.law) for e in estimators]
    peak = min(max(peaks), 4 * min(peaks))
    marks: list[Mark] = [
        Histogram(draws[e.column], bins, goal, outline=bool(i), may_tower=peaks[i] > peak, role=e.role, label=e.label)
        for i, e in enumerate(estimators)
    ]
    marks += [
        Curve(e.law.shape.density, role=Role.THEORY, label="Theory", weight=0.8) for e in estimators if e.law.shape
    ]
    if claim:
        marks.append(Curve(claim.density, role=Role.TEXTBOOK, label=claimant))
        peak = max(
            peak, min(float(claim.density(claim.quantile(np.array(0.5)))), (2.5 if peak == max(peaks) else 1) * peak)
        )
    marks += [Rule("x", truth, role=Role.TRUTH, label="Truth", weight=0.7), newest(draws["slope"], label="")]
    y = Axis("density", (0, density_top(min(peak, bins / (limits[1] - limits[0])), limits, bins, goal)))
    kinds = sorted((e.law.shape for e in estimators if e.law.shape), key=lambda shape: shape.kind)
    note = estimators[0].law.variance.why
    return Panel(
        "slopes",
        "All slopes",
        Axis("estimated slope", limits),
        y,
        marks,
        (0, 1),
        note=note,
        tag=tag(kinds[0] if kinds else None),
        answer="x",
    )


def classical_claim(verdict: Verdict) -> distributions.Shape | None:
    variance = verdict.claimed.value
    return distributions.normal().placed(verdict.slope.truth, math.sqrt(variance)) if variance else None


def claimed_formula(verdict: Verdict) -> list[Formula]:
    return [] if verdict.claimed.value is None else [formula(r"E\left[\frac{s^2}{S_{xx}}\right] = @", verdict.claimed)]


def _exceeds(columns: Columns, estimate: str, error: str, null: float, critical: float) -> Floats:
    return np.heaviside(np.abs(columns[estimate] - null) - critical * columns[error], 0)


def rejects(draws: Draws, estimate: str, error: str, null: float, level: float, df: int) -> Column:
    return draws.derive(_exceeds, estimate, error, null, distributions.t_critical(level, df))


class Test(NamedTuple):
    name: str  # of its result
    label: str
    rejected: Column
    theory: Theory
    role: Role | None = None  # if it is drawn

    def result(self) -> Result:
        return rate_result(self.rejected, self.name, self.label, self.theory)


def rejection_panel(progress: Progress, title: str, tests: Sequence[Test], top: float) -> Panel:
    grid, drawn = curves.checkpoints(progress.setup.goal, True, 120), [test for test in tests if test.role]
    marks: list[Mark] = [Rule("y", 1 - progress["level"], role=Role.DATA, label="Level claimed", weight=0.5)]
    for test in drawn:
        if test.theory.value is not None and abs(test.theory.value + progress["level"] - 1) > 1e-9:
            marks.append(Rule("y", test.theory.value, role=Role.THEORY, label="Theory", weight=0.6))
    for test in drawn:
        marks += curves.running_marks(*test.rejected.running(grid)[:2], test.label, test.role or Role.SIMULATED)
    y, names = (
        Axis("share rejected", (0, top), closed=True),
        tuple(f"{test.rejected.cell.name}.{test.name}" for test in drawn),
    )
    return Panel("rejections", title, curves.m_axis(progress), y, marks, (1, 1), results=names)


def claimed_result(draws: Draws, verdict: Verdict) -> Result:
    squares = draws.derive(squared, "se_classical")
    return result(
        squares,
        "slope.claimed_variance",
        "classical claim",
        squares.moments.mean(),
        verdict.claimed,
        verdict.slope.tails.index / 2,
    )


def centres_panel(
    progress: Progress, title: str, series: Sequence[tuple[Estimator, Floats, Floats, float | None]]
) -> Panel:
    """Each of `series` is an estimator, the m and values of its running centre, and where theory puts that."""
    truth = series[0][0].law.truth
    marks: list[Mark] = [Rule("y", truth, role=Role.TRUTH, label="Truth", weight=0.7)]
    ends = [truth]
    for estimator, m, values, theory in series:
        if theory is not None and theory != truth:
            marks.append(Rule("y", theory, role=Role.THEORY, label="Theory", weight=0.6))
        marks += curves.running_marks(m, values, estimator.label, estimator.role)
        ends += [(truth if theory is None else theory) + side * 1.5 * estimator.law.spread for side in (-1, 1)]
    return Panel("centres", title, curves.m_axis(progress), Axis("slope", (min(ends), max(ends))), marks, (1, 1))


def tall(panel: Panel) -> Panel:
    return replace(panel, at=(0, 0), span=(2, 1), results=())


def first_design(
    progress: Progress, results_of: Callable[[Draws], list[Result]]
) -> tuple[Draws, list[Result], list[str]]:
    """The draws to plot, the results of every design, and a note if there is another."""
    first, *others = progress.draws.values()
    notes = ["Plots and tables show fixed x. The results for random x are in the export."] * bool(others)
    return first, [result for draws in (first, *others) for result in results_of(draws)], notes


def named(results: Sequence[Result], draws: Draws, *names: str) -> list[Result]:
    """Each name is QUANTITY.STATISTIC."""
    known = {result.name: result for result in results}
    return [known[f"{draws.cell.name}.{name}"] for name in names]
