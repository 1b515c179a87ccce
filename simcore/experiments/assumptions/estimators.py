"""Four estimators of the slope, under heavy tails and outliers."""

import math
from dataclasses import replace
from functools import lru_cache

from simcore.engine.cells import Cell
from simcore.estimators.kernels.huber import outliers_to_break
from simcore.figure.report import Report
from simcore.figure.tables import result_table
from simcore.numbers import Range
from simcore.panels import comparisons, samples
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Starter
from simcore.theory.line import noise_tails, typical_x
from simcore.theory.noise import slope_law
from simcore.theory.predictions import SamplingLaw, Tails, Theory
from simcore.theory.process import LineProcess

MODEL = f"""
x = X
u = NOISE
outlier = bernoulli(outliers, stream = outliers)
epsilon = sigma*(u*ifelse(outlier, outlier_size, 1))
y = beta0 + beta1*x + epsilon
{line.FIT}
halves = iv(y ~ x, instruments = x > mean(x))
ends = ols(y ~ x, where = x == quantile(x, 0) | x == quantile(x, 1))
robust = huber(y ~ x)
watch two_group = coef(halves, x)
watch end_point = coef(ends, x)
watch huber_intercept = coef(robust, intercept)
watch huber = coef(robust, x)
"""
_LABELS = {"slope": "Least squares", "huber": "Huber", "two_group": "Two groups", "end_point": "End points"}
_FITS = {"slope": "line", "huber": "robust", "two_group": "halves", "end_point": "ends"}


@lru_cache(maxsize=8)
def _tails(cell: Cell[LineProcess], column: str) -> Tails:
    """Huber's are those of the noise, raised to the number of huge values that it takes to break it."""
    tails, (x,) = noise_tails(cell.process), typical_x(cell)
    if column != "huber" or math.isinf(tails.index):
        return tails
    count = outliers_to_break(x, most=math.ceil(8 / tails.index))
    return Tails(count * tails.index, f"for Huber’s slope {tails.cause} and n = {cell.process.n}")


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
    (draws,) = progress.draws.values()
    share, size = progress["outliers"], progress["outlier_size"]
    laws = {
        name: slope_law(draws.cell, fit, name, _tails(draws.cell, name), progress.has_time)
        for name, fit in _FITS.items()
    }
    plain, robust, *_ = rivals = comparisons.rivals_of(**{name: (label, laws[name]) for name, label in _LABELS.items()})
    axes = samples.sample_axes(draws.cell, taller=1.5 * progress["sigma"] * (size - 1) if share else 0)
    huber = (samples.latest_value(draws, "huber_intercept"), samples.latest_value(draws, "huber"), "Huber")
    # Only a normal approximation is known under outliers: that is the textbook's claim, not the truth.
    claim = plain.law.shape if plain.law.shape and plain.law.shape.kind != "exact" else None
    drawn = [rival._replace(law=replace(rival.law, shape=None)) for rival in rivals] if claim else rivals
    panels = [
        samples.tall(samples.latest_panel(draws, axes, rival=huber, name="Least squares")),
        comparisons.slopes_panel(progress, draws, drawn, claim, "Normal"),
        comparisons.variances_panel(progress, "Whose variance is least?", draws, rivals),
    ]
    means, variances = comparisons.moments(draws, rivals)
    tables = [result_table("Variance", variances[:2]), result_table("Variance", variances[2:])]
    said = words(progress, _lesson(plain.law, robust.law))
    return Report(panels, [*variances, *means], tables, said, ("sample", "slopes"), statistics.keys(*variances[:2]))


EXPERIMENT = Experiment(
    "estimators",
    "Assumptions",
    6,
    "Outliers",
    "Is least squares still the best estimator when there are outliers?",
    [
        shared.departure("outliers", "Outlier share", 0.1, Range(0, 0.5, (0, 0.3))),
        shared.departure("outlier_size", "Outlier size", 10, Range(1, 100, (1, 30)), "outlier size"),
        *line.params(30, (1, 1), 1, "grid(0,10)", "fixed", (3, 120), line.FIXED_ONLY),
        shared.bins(40),
    ],
    3000,
    lambda setup: line.cells(setup, MODEL),
    report,
    presets=[
        Preset("No outliers", {"outliers": 0}),
        Preset("Heavy tails: t(3)", {"outliers": 0, "noise": "t(3)"}),
        Preset("Cauchy noise", {"outliers": 0, "noise": "cauchy"}),
    ],
    starter=Starter(("line", "robust", "halves")),
    keywords="robust regression, Huber, Gauss–Markov, BLUE, heavy tails, efficiency",
)
