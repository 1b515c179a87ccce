"""Four estimators of the slope, under heavy tails and outliers."""

import math
from dataclasses import replace
from functools import lru_cache

from simcore.estimators.kernels.huber import outliers_to_break
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import noise_tails, with_tails
from simcore.experiments.reports import (
    compared,
    report_of,
)
from simcore.experiments.setup import Experiment, Preset, Progress
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import (
    Report,
    in_columns,
)
from simcore.figure.theme import ESTIMATORS, Role
from simcore.numbers import Range
from simcore.pictures.histograms import histogram
from simcore.pictures.running import running
from simcore.pictures.scatter import Scatter
from simcore.results.cells import ModelCell
from simcore.theory.predictions import Prediction, Tails, Theory

MODEL = """
x = X
u = NOISE
outlier = bernoulli(outliers, stream = outliers)
epsilon = sigma*(u*ifelse(outlier, outlier_size, 1))
y = beta0 + beta1*x + epsilon

line = ols(y ~ x)  # Least squares
halves = iv(y ~ x, instruments = x > mean(x))  # Two groups
robust = huber(y ~ x)  # Huber
watch line.intercept truth beta0
watch x truth beta1  # slope

show sample(y ~ x)
show histogram(x)  # All slopes
show running(x, of = variance)  # Whose variance is least?
"""
KEPT = f"""{line.ESTIMATES}
ends = ols(y ~ x, where = x == quantile(x, 0) | x == quantile(x, 1))
watch two_group = coef(halves, x)
watch end_point = coef(ends, x)
watch huber_intercept = coef(robust, intercept)
watch huber = coef(robust, x)
"""
_FITS = {"line": "Least squares", "robust": "Huber", "halves": "Two groups", "ends": "End points"}


@lru_cache(maxsize=8)
def _tails_of_huber(cell: ModelCell, noise: Tails) -> Tails:
    """Those of the noise, raised to the number of huge values that it takes to break it."""
    if math.isinf(noise.index):
        return noise
    x = cell.model.process.fixed_columns(cell.seed)["x"][0]
    count = outliers_to_break(x, most=math.ceil(8 / noise.index))
    return Tails(count * noise.index, f"for Huber’s slope {noise.cause} and n = {len(x)}")


def _lesson(plain: Prediction, robust: Prediction) -> Lesson:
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
        few = "These points are too few for its large-sample variance to hold, so only the run can compare them."
        return [*lesson, f"{huber} {few}"]
    ratio = (plain.sd / robust.sd) ** 2
    verdict = "it has the smaller variance" if ratio > 1.25 else "that gains little or nothing"
    return [
        *lesson,
        f"{huber} With this noise {verdict}. In a large sample:",
        formula(r"\frac{Var(\text{least squares})}{Var(\text{Huber})} = @", Theory(ratio, "asymptotic"), digits=3),
    ]


def report(progress: Progress) -> Report:
    simulation, noise = progress.simulation(), noise_tails(progress.setup)
    rivals = [
        with_tails(
            simulation[f"{fit}.x"].but(label=label, role=role),
            _tails_of_huber(simulation.cell, noise) if fit == "robust" else noise,
        )
        for (fit, label), role in zip(_FITS.items(), ESTIMATORS, strict=True)
    ]
    sample = line_reports.latest_sample(simulation, {"line": "Least squares"})
    sample = replace(sample, marks=[*sample.marks, *Scatter(simulation).curves("robust", "Huber", role=Role.SECOND)])
    slopes, spreads = histogram(rivals, "All slopes"), running(rivals, "variance", "Whose variance is least?")
    panels = in_columns([sample], [replace(slopes, key="slopes"), replace(spreads, key="variances", results=None)])
    variances, said = (
        compared(rivals, "variance"),
        line_reports.words(progress, _lesson(rivals[0].prediction, rivals[1].prediction)),
    )
    tables = {"Variance": variances[:2], "Variance ": variances[2:]}
    found = report_of(panels, tables, said, variances[:2], ("sample", "slopes"), further=compared(rivals, "mean"))
    return line_reports.with_first_slope(progress, found, rivals[:2])


EXPERIMENT = Experiment(
    name="estimators",
    chapter="Assumptions",
    position=6,
    title="Outliers",
    question="Is least squares still the best estimator when there are outliers?",
    params=[
        shared.departure("outliers", "Outlier share", 0.1, Range(0, 0.5, (0, 0.3))),
        shared.departure("outlier_size", "Outlier size", 10, Range(1, 100, (1, 30)), "outlier size"),
        *line.params(30, (1, 1), 1, "grid(0,10)", "fixed", (3, 120), line.FIXED_ONLY),
        shared.bins(40),
    ],
    m=3000,
    model=lambda setup: line.written(setup, MODEL),
    cells=lambda setup: line.cells(setup, KEPT),
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("No outliers", {"outliers": 0}),
        Preset("Heavy tails: t(3)", {"outliers": 0, "noise": "t(3)"}),
        Preset("Cauchy noise", {"outliers": 0, "noise": "cauchy"}),
    ],
    keywords="robust regression, Huber, Gauss–Markov, BLUE, heavy tails, efficiency",
)
