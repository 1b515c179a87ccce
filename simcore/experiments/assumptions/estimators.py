"""Four estimators of the slope, under heavy tails and outliers."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns, dot
from simcore.engine.cells import Cell
from simcore.estimators.errors import contrast_weights
from simcore.estimators.huber import huber
from simcore.estimators.line import LineFit, weights
from simcore.figure.marks import Mark, Rule
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.parts import Outliers
from simcore.model.process import Process, Sample
from simcore.numbers import Range
from simcore.panels import comparisons, curves
from simcore.panels.samples import padded, sample_axes, straight, true_line
from simcore.panels.words import Lesson, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.recipe import FIT, Recipe
from simcore.study.settings import Number
from simcore.study.statistics import mean_result, variance_result
from simcore.theory.line import SamplingLaw, Theory
from simcore.theory.noise import huber_law, under_outliers


def measure(sample: Sample) -> Columns:
    fit = LineFit(sample.x, sample.y)
    linear = {name: dot(w, fit.dy) for name, w in contrast_weights(sample.x[0]).items()}
    intercept, slope = huber(sample.x[0], sample.y)
    return fit.coefficients | linear | {"huber_intercept": intercept, "huber": slope}


def cells(setup: Setup) -> list[Cell[Process]]:
    return settings.design_cells(setup, measure, outliers=Outliers(setup["outliers"], setup["outlier_size"]))


@lru_cache(maxsize=8)
def _estimators(cell: Cell[Process]) -> list[comparisons.Estimator]:
    process, x = cell.process, settings.design_of(cell.process, cell.seed)
    assert x is not None
    laws = {name: under_outliers(process, w) for name, w in (weights(x) | contrast_weights(x)).items()}
    return [
        comparisons.least_squares(laws["slope"]),
        comparisons.Estimator("huber", "Huber", Role.SECOND, huber_law(process, x)),
        comparisons.Estimator("two_group", "Two groups", Role.THIRD, laws["two_group"]),
        comparisons.Estimator("end_point", "End points", Role.FOURTH, laws["end_point"]),
    ]


def _variances_panel(progress: Progress, estimators: list[comparisons.Estimator]) -> Panel:
    (draws,), grid = progress.draws.values(), curves.checkpoints(progress.setup.goal, True, 100)
    marks: list[Mark] = [
        Rule("y", e.law.variance.value, role=Role.THEORY, label="Theory", weight=0.5)
        for e in estimators
        if e.law.variance.value
    ]
    for estimator in estimators:
        m, _, variances = draws[estimator.column].running(grid)
        marks += curves.running_marks(m, variances, estimator.label, estimator.role)
    sizes, law = [e.law.spread**2 for e in estimators], estimators[0].law
    top = max(sizes) * (3 if law.sd else 300 * progress.setup.goal ** (2 / law.tails.index - 1))
    y = Axis("variance", (min(sizes) / 3, top), log=True)
    return Panel(
        "variances", "Whose variance is least?", curves.m_axis(progress), y, marks, (1, 1), note=law.variance.why
    )


def _lesson(plain: SamplingLaw, robust: SamplingLaw) -> Lesson:
    sums = (
        "Least squares, the line between two group means and the line through the end points are all weighted sums of y"
    )
    huber = "Huber’s slope is no such sum: it gives less weight to large residuals."
    if plain.sd is None:
        return [f"{sums}. {plain.variance.why} So the theorem of Gauss and Markov does not apply.", huber]
    lesson: Lesson = [
        f"{sums}, and all unbiased. Gauss and Markov showed that among unbiased weighted sums, least squares has the "
        "least variance.",
        formula(r"Var\left(\sum w_i\,y_i\right) = Var(\varepsilon)\,\sum w_i^2"),
    ]
    if robust.sd is None:
        return [
            *lesson,
            f"{huber} These points are too few for its large-sample variance to hold, so only the run can "
            "compare them.",
        ]
    ratio = (plain.sd / robust.sd) ** 2
    verdict = "it has the smaller variance" if ratio > 1.25 else "that gains little or nothing"
    return [
        *lesson,
        f"{huber} With this noise {verdict}. In a large sample:",
        formula(r"\frac{Var(\text{least squares})}{Var(\text{Huber})} = @", Theory(ratio, "asymptotic"), digits=3),
    ]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    estimators, sample, (x_axis, y_axis) = (
        _estimators(draws.cell),
        comparisons.latest_sample(draws),
        sample_axes(draws.cell),
    )
    marks = comparisons.sample_marks(draws, sample)
    if sample:
        marks.append(straight(draws["huber_intercept"].latest()[0], draws["huber"].latest()[0], Role.SECOND, ""))
    extra = 1.5 * progress["sigma"] * (progress["outlier_size"] - 1) * (progress["outliers"] > 0)
    y_axis = replace(y_axis, limits=padded(*y_axis.limits, extra / np.ptp(y_axis.limits)))
    # Only a normal approximation is known under outliers: that is the textbook's claim, not the truth.
    plain, robust = estimators[:2]
    claim = plain.law.shape if plain.law.shape and plain.law.shape.kind != "exact" else None
    plain_drawn = plain._replace(law=replace(plain.law, shape=None)) if claim else plain
    slopes = comparisons.slopes_panel(progress, draws, [plain_drawn, robust], claim, "Normal approximation")
    panels = [
        comparisons.tall(
            Panel("sample", comparisons.sample_title(draws), x_axis, y_axis, [*marks, true_line(draws.cell.process)])
        ),
        slopes,
        _variances_panel(progress, estimators),
    ]
    variances = [variance_result(draws[e.column], e.column, e.law, e.label) for e in estimators]
    means = [mean_result(draws[e.column], e.column, e.law, e.label) for e in estimators]
    lesson = _lesson(plain.law, robust.law)
    tables = [result_table("Variance", variances[:2]), result_table("Variance", variances[2:])]
    headline = (variances[0].name, variances[1].name)
    return Report(panels, [*variances, *means], tables, words(progress, lesson), ("sample", "slopes"), headline)


EXPERIMENT = Experiment(
    "estimators",
    "Assumptions",
    6,
    "Outliers",
    "Is least squares still the best estimator when there are outliers?",
    [
        Number("outliers", "Outlier share", 0.1, Range(0, 0.5, (0, 0.3)), in_words=True),
        Number("outlier_size", "Outlier size", 10, Range(1, 100, (1, 30)), symbol="outlier size", in_words=True),
        *settings.process_params(
            30, (1, 1), 1, "grid(0,10)", "fixed", (3, 120), {"fixed": settings.ONE_DESIGN["fixed"]}
        ),
        replace(settings.BINS, default=40),
    ],
    3000,
    cells,
    report,
    lambda setup: Recipe(
        [
            *FIT,
            "upper = 1.0 * (x > mean(x))",
            "two_group = slope_on(upper, y) / slope_on(upper, x)",
            "end_point = (mean(y[x == max(x)]) - mean(y[x == min(x)])) / (max(x) - min(x))",
            "huber = huber_slope(x, y)",
        ],
        {f"{name}.variance": f"var({name})" for name in ("slope", "two_group", "end_point", "huber")},
    ),
    presets=[
        Preset("No outliers", {"outliers": 0}),
        Preset("Heavy tails: t(3)", {"outliers": 0, "noise": "t(3)"}),
        Preset("Cauchy noise", {"outliers": 0, "noise": "cauchy"}),
    ],
)
