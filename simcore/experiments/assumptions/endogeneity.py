"""x is correlated with the noise or measured with error, and an instrument may or may not help."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cells import Cell
from simcore.estimators.errors import instrumental
from simcore.estimators.line import LineFit
from simcore.figure.report import Panel, Report
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.parts import Endogeneity
from simcore.model.process import Process, Sample
from simcore.numbers import Range
from simcore.panels import comparisons
from simcore.panels.curves import checkpoints
from simcore.panels.samples import padded, sample_axes, straight, true_line
from simcore.panels.words import Lesson, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.recipe import FIT, Recipe
from simcore.study.settings import Number
from simcore.study.statistics import mean_result, quantile_results, result, variance_result
from simcore.theory.line import SamplingLaw, Tails, Theory
from simcore.theory.regressors import Instrumented
from simcore.theory.x_laws import NormalX

_NO_MEAN = Tails(1, "for IV with one instrument")


def measure(sample: Sample) -> Columns:
    return LineFit(sample.x, sample.y).coefficients | instrumental(sample.x, sample.y, sample.others["z"])


def cells(setup: Setup) -> list[Cell[Process]]:
    return settings.design_cells(
        setup, measure, endogeneity=Endogeneity(setup["rho"], setup["strength"], setup["x_error"])
    )


@lru_cache(maxsize=8)
def _laws(theory: Instrumented) -> tuple[SamplingLaw, SamplingLaw]:
    plain, shape = theory.least_squares(), theory.iv()
    spread = float(np.diff(shape.central(0.68))[0] / 2) if shape else 2 * plain.spread
    none = Theory(why=_NO_MEAN.lacks(1))
    return plain, SamplingLaw(plain.truth, _NO_MEAN, none, none, spread, shape)


def _lesson(strength: float, plain: SamplingLaw, first_stage: Theory) -> Lesson:
    lesson: Lesson = [
        "If x moves with the noise, least squares credits x with both. Error in measuring x pulls the slope towards 0."
    ]
    if plain.mean.value is None:
        lesson.append(f"{plain.mean.why} So least squares settles nowhere.")
    else:
        lesson += [
            f"{'More data do not remove this bias' if plain.bias else 'Here no bias results'}. With u for all of y "
            "that β₁x does not explain:",
            formula(r"E(\hat\beta_1) = \beta_1 + \frac{Cov(x, u)}{Var(x)} = @", plain.mean),
        ]
    weak = first_stage.value is None or first_stage.value < 10
    lesson += [
        "An instrument z must move x and nothing else. IV uses only that part of x. The setting ρ ties the noise to "
        "the other part." + ("" if strength else " This z does not move x at all."),
        formula(r"\hat\beta_{IV} = \frac{S_{zy}}{S_{zx}}"),
        "Its denominator can be near 0, so IV has no mean, and we follow its median. With a first-stage F below about "
        f"10, IV is far from normal{' and leans towards least squares' if weak and plain.bias else ''}.",
    ]
    return lesson if first_stage.value is None else [*lesson, formula(r"E(F) = @", first_stage, digits=3)]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    process, sample = draws.cell.process, comparisons.latest_sample(draws)
    theory = Instrumented(process)
    plain, iv = _laws(theory)
    estimators = [comparisons.least_squares(plain), comparisons.Estimator("iv", "IV", Role.SECOND, iv)]
    (x_axis, y_axis), marks = sample_axes(draws.cell), comparisons.sample_marks(draws, sample)
    x_axis = replace(
        x_axis, limits=padded(*x_axis.limits, (math.hypot(1, progress["x_error"] / process.x_moments()[1]) - 1) / 2)
    )
    if sample:
        slope = float(draws["iv"].latest()[0])
        marks.append(straight(sample.y.mean() - slope * sample.x.mean(), slope, Role.SECOND, ""))
    low, median, high = quantile_results(
        draws["iv"], "iv", iv.shape, {"quantile_low": 0.1, "median": 0.5, "quantile_high": 0.9}, ""
    )
    first = draws["first_stage_f"]
    strength = result(
        first, "first_stage.f", "first-stage F", first.moments.mean(), theory.mean_first_stage_f(), (process.n - 2) / 2
    )
    mean, goal = mean_result(draws["slope"], "slope", plain), progress.setup.goal
    running = [
        (estimators[0], *draws["slope"].running(checkpoints(goal, True, 120))[:2], plain.mean.value),
        (estimators[1], *draws["iv"].running_median(checkpoints(goal, True, 50)), median.theory.value),
    ]
    panels = [
        comparisons.tall(
            Panel("sample", comparisons.sample_title(draws), x_axis, y_axis, [*marks, true_line(process)])
        ),
        comparisons.slopes_panel(progress, draws, estimators, theory.textbook_iv(), "IV by the textbook"),
        comparisons.centres_panel(progress, "Mean slope, and median IV", running),
    ]
    lesson = _lesson(progress["strength"], plain, strength.theory)
    variance = variance_result(draws["slope"], "slope", plain)
    tables = [result_table("Least squares", [mean, variance, strength]), result_table("IV", [low, median, high])]
    results = [mean, variance, strength, low, median, high, mean_result(draws["iv"], "iv", iv)]
    return Report(panels, results, tables, words(progress, lesson), ("sample", "slopes"), (mean.name, median.name))


EXPERIMENT = Experiment(
    "endogeneity",
    "Assumptions",
    4,
    "Endogeneity",
    "If x is tangled up with the noise, can an instrument free it?",
    [
        Number("rho", "Endogeneity ρ", 0.7, Range(-0.99, 0.99, (0, 0.95)), symbol="ρ"),
        Number("x_error", "Error in x, sd", 0, Range(0, 1e6, (0, 4)), symbol="error in x", in_words=True),
        Number("strength", "Instrument", 0.6, Range(0, 0.99, (0, 0.95)), in_words=True),
        *settings.altered(
            settings.process_params(100, (1, 0.5), 1, "normal(0,1)", "random", (3, 500), settings.RANDOM_ONLY),
            "x",
            families={"normal": NormalX},
        ),
        replace(settings.BINS, default=60),
    ],
    5000,
    cells,
    report,
    lambda setup: Recipe(
        [*FIT, "iv = cov(z, y) / cov(z, x)", "f = (n - 2) * cor(z, x)**2 / (1 - cor(z, x)**2)"],
        {
            "slope.mean": "mean(slope)",
            "iv.median": "median(iv)",
            "iv.quantile_low": "quantile(iv, 0.1)",
            "first_stage.f": "mean(f)",
        },
    ),
    presets=[
        Preset("Nothing wrong", {"rho": 0}),
        Preset("A weak instrument", {"strength": 0.1, "rho": 0.9}),
        Preset(
            "Hanck et al. 9.2: error in x",
            {"rho": 0, "x": "normal(50,3.162278)", "x_error": 3.162278, "n": 1000, "sigma": 2.738613, "m": 2000},
            published=Published(f"{settings.HANCK}, 9.2", {"random.slope.mean": 0.25}),
        ),
    ],
)
