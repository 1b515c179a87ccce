"""The running mean of the estimates against the truth."""

from collections.abc import Sequence

from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import design_title
from simcore.experiments.setup import Experiment, Preset, Progress
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import Report
from simcore.results.quantities import Quantity

MODEL = f"""{line.PROCESS}{line.FIT}
show running(intercept)
show running(x)
"""


def _lesson(progress: Progress, slopes: Sequence[Quantity]) -> Lesson:
    theory, goal = slopes[0].prediction, progress.setup.goal
    lesson: Lesson = ["An estimator is unbiased if it is right on average over all the samples it might be given."]
    if theory.mean.value is None:
        return [*lesson, f"{theory.mean.why} The average of many estimates is at least as erratic as a single one."]
    lesson += [
        formula(r"E(\hat\beta_0) = @,\quad E(\hat\beta_1) = @", progress["beta0"], progress["beta1"]),
        "Any one estimate misses. Here n stays the same and the replications m add up, so the misses cancel.",
    ]
    if not theory.sd:
        return lesson
    about = "" if all(slope.prediction.is_normal for slope in slopes) else "about "
    return [
        *lesson,
        f"At any one m, theory expects the mean inside the band {about}95 times in 100. "
        f"For the slope at the end, with {design_title(slopes[0].draws.cell).lower()}:",
        formula(r"\pm 1.96\,\frac@{\sqrt@} = \pm @", theory.sd, goal, 1.96 * theory.sd / goal**0.5, digits=3),
    ]


def report(progress: Progress) -> Report:
    designs = line_reports.by_design(progress)
    panels = line_reports.running_grid(progress, designs, "mean")
    said = line_reports.words(progress, _lesson(progress, [slope for _, slope in designs]))
    return line_reports.report_by_design(
        progress, panels, list(map(line_reports.moments, designs)), said, listed=["mean"]
    )


EXPERIMENT = Experiment(
    name="unbiasedness",
    chapter="Estimates",
    position=3,
    title="Unbiasedness",
    question="Does the average estimate settle on the truth?",
    params=[*line.params(), shared.LOG_M, shared.TEXTBOOK, line.FRESH],
    m=20_000,
    model=lambda setup: line.written(setup, MODEL),
    cells=line.running_cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("Unbiased even at n = 10", {"n": 10}),
        Preset("Fresh runs on a linear axis", {"fresh": True, "log": False}),
        line.HEAVY_TAILS,
    ],
    keywords="unbiased, bias, expected value, expectation",
)
