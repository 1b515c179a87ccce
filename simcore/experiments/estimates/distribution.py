"""Histograms of the estimates under the theoretical density."""

from simcore.figure.report import Formula, Report
from simcore.panels import designs, histograms, shapes
from simcore.panels.words import Lesson, variance_lessons, words
from simcore.study import line, shared
from simcore.study.experiment import Experiment, Preset, Progress
from simcore.study.settings import Choice
from simcore.theory.line import laws_of


def report(progress: Progress) -> Report:
    panels = []
    for draws, name, title, at in designs.coefficient_grid(progress):
        shown = (draws[name], laws_of(draws.cell)[name], name, title, at)
        qq = progress["view"] == "qq"
        panels.append(shapes.qq_panel(*shown) if qq else histograms.histogram_panel(progress, *shown))
    lesson: Lesson = [
        "Each estimate is the truth plus a weighted sum of the noise.",
        Formula(r"\hat\beta_1 = \beta_1 + \sum w_i\,\varepsilon_i,\quad w_i = \frac{x_i - \bar x}{S_{xx}}"),
        "With fixed x and normal noise it is exactly normal. Otherwise it becomes normal as n grows, provided that "
        "the noise has a variance. Any theory shown comes from the process, and is never fitted to the draws.",
        *variance_lessons(progress),
    ]
    headline = designs.slope_keys(progress, "mean", "variance")
    return Report(panels, *designs.tabulate(progress), words(progress, lesson), headline=headline)


EXPERIMENT = Experiment(
    "distribution",
    "Estimates",
    6,
    "Distribution",
    "What shape do the estimates take over many samples?",
    [
        *line.params(),
        Choice("view", "View", "histogram", {"histogram": "Histogram", "qq": "Q–Q plot"}, display=True, shared=True),
        shared.bins(),
        shared.TEXTBOOK,
    ],
    10_000,
    line.cells,
    report,
    presets=[line.SMALL_SAMPLE, Preset("Skewed noise, n = 5", {"n": 5, "noise": "exponential"}), line.HEAVY_TAILS],
    keywords="normality, sampling distribution, Q–Q plot, QQ, histogram",
)
