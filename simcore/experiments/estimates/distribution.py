"""Histograms of the estimates under the theoretical density."""

from simcore.figure.report import Formula, Report
from simcore.panels.curves import coefficient_grid
from simcore.panels.histograms import histogram_panel, qq_panel
from simcore.panels.words import Lesson, variance_lessons, words
from simcore.study.experiment import Experiment, Preset, Progress
from simcore.study.line import (
    BINS,
    HEAVY_TAILS,
    SMALL_SAMPLE,
    TEXTBOOK,
    design_cells,
    laws_of,
    process_params,
)
from simcore.study.settings import Choice
from simcore.study.statistics import moment_results, tabulate


def report(progress: Progress) -> Report:
    panels = []
    for draws, name, title, at in coefficient_grid(progress):
        shown = (draws[name], laws_of(draws.cell)[name], name, title, at)
        panels.append(qq_panel(*shown) if progress["view"] == "qq" else histogram_panel(progress, *shown))
    lesson: Lesson = [
        "Each estimate is the truth plus a weighted sum of the noise.",
        Formula(r"\hat\beta_1 = \beta_1 + \sum w_i\,\varepsilon_i,\quad w_i = \frac{x_i - \bar x}{S_{xx}}"),
        "With fixed x and normal noise it is exactly normal. Otherwise it becomes normal as n grows, provided that "
        "the noise has a variance. Any theory shown comes from the process, and is never fitted to the draws.",
        *variance_lessons(progress),
    ]
    return Report(panels, *tabulate(progress, moment_results), words(progress, lesson))


EXPERIMENT = Experiment(
    "distribution",
    "Estimates",
    6,
    "Distribution",
    "What shape do the estimates take over many samples?",
    [
        *process_params(),
        Choice("view", "View", "histogram", {"histogram": "Histogram", "qq": "Q–Q plot"}, display=True, shared=True),
        BINS,
        TEXTBOOK,
    ],
    10_000,
    design_cells,
    report,
    presets=[SMALL_SAMPLE, Preset("Skewed noise, n = 5", {"n": 5, "noise": "exponential"}), HEAVY_TAILS],
)
