"""The running variance of the estimates against its formula."""

from simcore.experiments import line, line_reports, shared
from simcore.experiments.setup import Experiment, Preset, Progress
from simcore.experiments.words import Lesson
from simcore.figure.report import Report

MODEL = f"""{line.PROCESS}{line.FIT}
show running(intercept, of = variance)
show running(x, of = variance)
"""


def report(progress: Progress) -> Report:
    designs = line_reports.by_design(progress)
    lesson: Lesson = ["The variance of the estimates says how far one of them typically lands from the truth."]
    if any(slope.prediction.sd for _, slope in designs):
        lesson.append(
            "More replications m measure it better. Only a larger n, less noise or more spread in x makes the "
            "slope’s smaller."
        )
    said = line_reports.words(progress, [*lesson, *line_reports.variance_lessons(progress.setup, designs)])
    panels, results = line_reports.running_grid(progress, designs, "variance"), list(map(line_reports.moments, designs))
    return line_reports.report_by_design(progress, panels, results, said, listed=["variance"])


EXPERIMENT = Experiment(
    name="variance",
    chapter="Estimates",
    position=4,
    title="Variance",
    question="Does the scatter of the estimates match the formula?",
    params=[*line.params(), shared.LOG_M, shared.TEXTBOOK, line.FRESH],
    m=20_000,
    model=lambda setup: line.written(setup, MODEL),
    cells=line.running_cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[line.SMALL_SAMPLE, Preset("Fresh runs on a linear axis", {"fresh": True, "log": False}), line.HEAVY_TAILS],
    keywords="precision, efficiency, variance of the slope, Sxx",
)
