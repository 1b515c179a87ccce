"""A regressor that belongs in the model is left out, or one that does not is put in."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.linear import Design, MultipleFit
from simcore.figure.marks import Link, Mark, Points, Rule
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.parts import SecondRegressor
from simcore.model.process import Process, Sample
from simcore.panels import comparisons
from simcore.panels.curves import checkpoints
from simcore.panels.samples import data_points, sample_axes, thinned, true_line
from simcore.panels.words import Lesson, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.recipe import FIT, Recipe
from simcore.study.statistics import mean_result, variance_result
from simcore.theory.line import SamplingLaw
from simcore.theory.regressors import TwoRegressors

_SIZES = (10, 20, 50, 100, 200, 500, 1500, 5000)


def measure(sample: Sample) -> Columns:
    fit = MultipleFit(Design([sample.x, sample.others["z"]]), sample.y)
    intercept, slope = (fit.design.combine(fit.loads[:2], term) for term in (0, 1))  # the fit before z joins the basis
    return {"intercept": intercept, "slope": slope, "long": fit.coefficients[1], "long_z": fit.coefficients[2]}


def cells(setup: Setup) -> list[Cell[Process]]:
    (cell,) = settings.design_cells(setup, measure, second=SecondRegressor(setup["rho"], setup["beta2"]))
    replace(cell.process, n=_SIZES[-1]).check_rounding()
    return [cell, replace(cell, name="ladder", sizes=_SIZES, due=tuple(size // 5 - 1 for size in _SIZES))]


def _sample_panel(draws: Draws) -> Panel:
    process, sample, (x_axis, y_axis) = draws.cell.process, comparisons.latest_sample(draws), sample_axes(draws.cell)
    extra = 2.5 * abs(process.second.beta2) * process.x_moments()[1]
    x, y, z = (sample.x, sample.y, sample.others["z"]) if sample else (np.empty(0),) * 3
    points, high = data_points(x, y), z[thinned(len(z))] > 0
    marks: list[Mark] = [
        replace(points, x=points.x[chosen], y=points.y[chosen], total=int(everywhere.sum()), label=label, role=role)
        for chosen, everywhere, label, role in (
            (high, z > 0, "High z", Role.THIRD),
            (~high, z <= 0, "Low z", Role.DATA),
        )
    ]
    marks += [comparisons.sample_marks(draws, sample)[1], true_line(process)]
    y_axis = replace(y_axis, limits=(y_axis.limits[0] - extra, y_axis.limits[1] + extra))
    return Panel("sample", comparisons.sample_title(draws), x_axis, y_axis, marks, results=())


def _ladder_panel(ladder: Draws, estimators: list[comparisons.Estimator], n: int) -> Panel:
    short, link = estimators[0].law, Link.latest("ladder", ladder.count, ladder.count)
    marks: list[Mark] = [Rule("y", short.truth, role=Role.TRUTH, label="Truth", weight=0.7)]
    if short.mean.value is not None:
        marks.append(Rule("y", short.centre, role=Role.THEORY, label="Theory", weight=0.6))
    marks += [
        Points(
            ladder["n"].values(),
            ladder[e.column].values(),
            link,
            total=ladder.count,
            role=e.role,
            label=e.label,
            weight=1.3,
        )
        for e in estimators
    ]
    reach = 2 * max(e.law.spread for e in estimators) * math.sqrt(n / _SIZES[0])
    y = Axis("slope", (min(short.truth, short.centre) - reach, max(short.truth, short.centre) + reach))
    return Panel("ladder", "One fit at each n", Axis("sample size n", (8, 6500), log=True), y, marks, results=())


def _lesson(cell: Cell[Process], short: SamplingLaw, long: SamplingLaw) -> Lesson:
    lesson: Lesson = [
        "Left out, z becomes part of the noise. If it moves with x, then x gets the credit for its effect."
    ]
    if short.mean.value is None:
        return [*lesson, f"{short.mean.why} So neither fit is unbiased, and more data do not settle either."]
    lesson += [
        formula(r"E(\hat\beta_1) = \beta_1 + \beta_2\,\frac{Cov(x, z)}{Var(x)} = @", short.mean),
        "That has no n in it: more data only make the short fit surer of the wrong value."
        if short.bias
        else "Here the second term is zero, so both fits are unbiased.",
    ]
    if long.sd:
        lesson += [
            "With β₂ = 0, z is irrelevant. Putting it in would then only cost variance:",
            formula(
                r"\frac{Var(\text{long})}{Var(\text{short})} = @",
                (long.sd / settings.laws_of(cell)["slope"].spread) ** 2,
                digits=3,
            ),
        ]
    return lesson


def report(progress: Progress) -> Report:
    draws, ladder = progress.draws.values()
    theory = TwoRegressors(draws.cell.process)
    short, (long, _) = theory.short(), theory.long()
    estimators = [
        comparisons.least_squares(short, "Short: x alone"),
        comparisons.Estimator("long", "Long: x and z", Role.SECOND, long),
    ]
    means = [mean_result(draws[e.column], e.column, e.law, e.label.split(":")[0].lower()) for e in estimators]
    variances = [variance_result(draws[e.column], e.column, e.law, e.label.split(":")[0].lower()) for e in estimators]
    claim = short.shape and short.shape.placed(short.truth - short.centre, 1)
    grid = checkpoints(progress.setup.goal, True, 120)
    running = [(e, *draws[e.column].running(grid)[:2], e.law.mean.value) for e in estimators]
    panels = in_rows(
        [_sample_panel(draws), comparisons.slopes_panel(progress, draws, estimators, claim, "Short fit’s claim")],
        [_ladder_panel(ladder, estimators, progress["n"]), comparisons.centres_panel(progress, "Mean slope", running)],
    )
    lesson = _lesson(draws.cell, short, long)
    tables = [result_table("Mean slope", means), result_table("Variance", variances)]
    headline = tuple(r.name for r in (means if progress["beta2"] else variances))
    return Report(panels, [*means, *variances], tables, words(progress, lesson), ("sample", "slopes"), headline)


EXPERIMENT = Experiment(
    "omitted",
    "Assumptions",
    2,
    "Omitted variable",
    "What happens to the slope when a related variable is left out?",
    [*settings.two_regressor_params(0.7, 100, (1, 1, 1), 1), replace(settings.BINS, default=60)],
    5000,
    cells,
    report,
    lambda setup: Recipe(
        [*FIT, "long = slope_on(residual_on(z, x), y)  # only the part of x that z does not explain"],
        {
            "slope.mean": "mean(slope)",
            "slope.variance": "var(slope)",
            "long.mean": "mean(long)",
            "long.variance": "var(long)",
        },
    ),
    presets=[Preset("z unrelated to x", {"rho": 0}), Preset("An irrelevant z put in", {"beta2": 0, "rho": 0.9})],
)
