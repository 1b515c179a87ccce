"""Histograms of the estimates under the theoretical density."""

from dataclasses import replace

from simcore.experiments import line, line_reports, shared
from simcore.experiments.settings import Choice
from simcore.experiments.setup import Experiment, Preset, Progress
from simcore.experiments.words import Lesson
from simcore.figure.report import Formula, Report
from simcore.pictures.histograms import histogram
from simcore.pictures.quantiles import qq

MODEL = f"""{line.PROCESS}{line.FIT}
show histogram(intercept)
show histogram(x)
"""


def report(progress: Progress) -> Report:
    designs = line_reports.by_design(progress)
    panels = line_reports.grid(designs, qq if progress["view"] == "qq" else lambda one, title: histogram([one], title))
    if progress["view"] == "qq":
        panels = [
            replace(one, key=f"{one.key}.qq", about=(one.about[0], f"{one.about[1]}.qq")) for one in panels if one.about
        ]
    lesson: Lesson = [
        "Each estimate is the truth plus a weighted sum of the noise.",
        Formula(r"\hat\beta_1 = \beta_1 + \sum w_i\,\varepsilon_i,\quad w_i = \frac{x_i - \bar x}{S_{xx}}"),
        "With fixed x and normal noise it is exactly normal. Otherwise it becomes normal as n grows, provided that "
        "the noise has a variance. Any theory shown comes from the process, and is never fitted to the draws.",
        *line_reports.variance_lessons(progress.setup, designs),
    ]
    results, said = list(map(line_reports.moments, designs)), line_reports.words(progress, lesson)
    return line_reports.report_by_design(progress, panels, results, said, leads=("mean", "variance"))


EXPERIMENT = Experiment(
    name="distribution",
    chapter="Estimates",
    position=6,
    title="Distribution",
    question="What shape do the estimates take over many samples?",
    params=[
        *line.params(),
        Choice("view", "View", "histogram", {"histogram": "Histogram", "qq": "Q–Q plot"}, display=True, shared=True),
        shared.bins(),
        shared.TEXTBOOK,
    ],
    m=10_000,
    model=lambda setup: line.written(setup, MODEL.replace("histogram", setup["view"])),
    cells=line.cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[line.SMALL_SAMPLE, Preset("Skewed noise, n = 5", {"n": 5, "noise": "exponential"}), line.HEAVY_TAILS],
    keywords="normality, sampling distribution, Q–Q plot, QQ, histogram",
)
