"""Intercept against slope, with raw and with centred x on the same draws."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns, centred, net
from simcore.engine.cells import Cell
from simcore.estimators.line import LineFit
from simcore.figure.report import Report, in_rows
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.process import Process, Sample
from simcore.numbers import Range, readable
from simcore.panels.clouds import Pair, cloud_axis, cloud_panel, ellipse, joint_results
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.recipe import FIT, Recipe
from simcore.study.settings import Number
from simcore.study.statistics import mean_result, moment_results, variance_result
from simcore.theory.line import SamplingLaw, Theory, coefficient_covariance, linear_law, noise_tails, tails_of

_MEAN = r"\bar x"


def measure(sample: Sample) -> Columns:
    return LineFit(sample.x, sample.y).coefficients | {"centred": LineFit(centred(sample.x), sample.y).intercept}


def cells(setup: Setup) -> list[Cell[Process]]:
    return settings.design_cells(setup, measure, x_offset=setup["x_offset"])


def _centred_law(process: Process, x_mean: float) -> SamplingLaw:
    """With centred x the intercept is ȳ, which also varies with x̄ if that is random."""
    truth = net([process.beta0, process.beta1 * x_mean])
    law = linear_law(process, truth, np.full(process.n, 1 / process.n))
    if process.fixed:
        return law
    variance = law.spread**2 + (process.beta1 * process.x_moments()[1]) ** 2 / process.n
    tails = noise_tails(process)
    return SamplingLaw(truth, tails, law.mean, tails.theory(2, variance, "exact"), math.sqrt(variance), None)


@lru_cache(maxsize=8)
def _theory(cell: Cell[Process]) -> tuple[float, SamplingLaw, Theory]:
    """x̄, the law of the centred intercept, and the covariance with raw x."""
    process, x = cell.process, settings.design_of(cell.process, cell.seed)
    x_mean = process.x_moments()[0] if x is None else net(x) / len(x)
    return x_mean, _centred_law(process, x_mean), coefficient_covariance(process, x)


def _lesson(process: Process, covariance: Theory, height: float) -> Lesson:
    lesson: Lesson = ["Every fitted line passes through (x̄, ȳ), and turns about that point when its slope is off."]
    if covariance.value is None:
        lesson.append(f"{covariance.why} So there is no covariance either.")
    else:
        side, start = ("above", "low") if covariance.value < 0 else ("below", "high")
        tendency = f"With x̄ {side} zero, a slope that is too high tends to come with an intercept that is too {start}."
        ratio = averaged(process, r"\frac{\bar x}{S_{xx}}")
        lesson += [
            tendency if covariance.value else "With x̄ at zero, the slope’s error is uncorrelated with the intercept’s.",
            formula(rf"Cov(\hat\beta_0, \hat\beta_1) = -\sigma^2\,{ratio} = @", covariance),
            "Drag “Move x̄ by” and the cloud turns over as x̄ passes zero. Centred x has no covariance.",
        ]
    return [
        *lesson,
        "Centring x leaves every slope as it was, and changes what the intercept estimates: the height of the "
        "line at x̄.",
        formula(rf"\beta_0 + \beta_1\,{averaged(process, _MEAN)} = @", height),
    ]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    process, laws = draws.cell.process, settings.laws_of(draws.cell)
    slope, (x_mean, moved, covariance) = laws["slope"], _theory(draws.cell)
    raw = Pair(draws, ("slope", "intercept"), (slope, laws["intercept"]), covariance)
    centre = Pair(draws, ("slope", "centred"), (slope, moved), tails_of(process).theory(2, 0.0, "exact"))
    across, spread = cloud_axis("estimated slope", slope, "slope"), max(laws["intercept"].spread, moved.spread)
    panels = [
        cloud_panel(
            pair, key, title, across, cloud_axis("estimated intercept", pair.laws[1], spread=spread), progress["level"]
        )
        for pair, key, title in (
            (raw, "raw", f"Raw x: x̄ = {readable(x_mean, 3)}"),
            (centre, "centred", "Centred x: x̄ = 0"),
        )
    ]
    if progress["textbook"] and slope.textbook_variance:
        # In the limit, intercept = ȳ − x̄·slope with x̄ at its mean, and ȳ and the slope are uncorrelated.
        slope_sd, mean_sd = math.sqrt(slope.textbook_variance), process.sigma / math.sqrt(process.n)
        raw_sd = math.hypot(mean_sd, x_mean * slope_sd)
        for index, (pair, sd, rho) in enumerate(
            ((raw, raw_sd, -x_mean * slope_sd / raw_sd), (centre, moved.spread, 0))
        ):
            outline = ellipse(pair, (slope_sd, sd), rho, progress["level"], Role.TEXTBOOK, settings.TEXTBOOK_LABEL)
            panels[index] = replace(panels[index], marks=[*panels[index].marks, outline])
    joint = [joint_results(raw, "raw"), joint_results(centre, "centred")]
    own = [make(draws["centred"], "centred", moved) for make in (mean_result, variance_result)]
    lesson = _lesson(process, covariance, moved.truth)
    tables = [result_table("Raw x", joint[0]), result_table("Centred x", joint[1])]
    return Report(
        in_rows(panels), [*moment_results(draws), *own, *joint[0], *joint[1]], tables, words(progress, lesson)
    )


EXPERIMENT = Experiment(
    "covariance",
    "Inference",
    3,
    "Covariance",
    "If the slope comes out too high, what happens to the intercept?",
    [
        Number("x_offset", "Move x̄ by", 0, Range(-1e4, 1e4, (-15, 5)), symbol="move of x̄", in_words=True),
        *settings.process_params(25, (2, -2), 4, "uniform(0,10)", "fixed", (3, 120), settings.ONE_DESIGN),
        settings.level_param(0.89, "Ellipse holds"),
        settings.TEXTBOOK,
    ],
    1000,
    cells,
    report,
    lambda setup: Recipe(
        [*FIT, "centred = mean(y)  # the intercept when x is centred"],
        {
            "raw.covariance": "cov(intercept, slope)",
            "raw.correlation": "cor(intercept, slope)",
            "centred.covariance": "cov(centred, slope)",
            "centred.correlation": "cor(centred, slope)",
        },
    ),
    presets=[Preset("x below zero", {"x_offset": -10}), Preset("x far from zero", {"x_offset": 50})],
)
