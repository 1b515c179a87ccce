"""One sample after another: each fitted line is one draw from a distribution."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import design_title
from simcore.experiments.setup import Experiment, Preset, Progress
from simcore.experiments.words import Lesson
from simcore.figure.report import Formula, Panel, Report, in_columns, in_rows
from simcore.pictures import samples
from simcore.pictures.histograms import histogram
from simcore.results.quantities import Quantity

MODEL = f"""{line.PROCESS}{line.FIT}
show fan(line)
show histogram(intercept)  # All intercepts so far
show histogram(x)  # All slopes so far
"""


def _panels(progress: Progress, coefficients: Sequence[Quantity], is_alone: bool) -> list[Panel]:
    cell, fan = coefficients[0].draws.cell, samples.fan(progress.simulation(coefficients[0].draws), "line")
    fan = replace(fan, title=fan.title if is_alone else f"{design_title(cell)}. {fan.title}").of_cell(cell.name)
    return [
        fan,
        *(line_reports.of_design(histogram([one], f"All {one.name}s so far"), one.name, cell) for one in coefficients),
    ]


def report(progress: Progress) -> Report:
    designs = line_reports.by_design(progress)
    rows = [_panels(progress, own, is_alone=len(designs) == 1) for own in designs]
    panels = in_rows(*rows) if rows[1:] else in_columns(rows[0][:1], rows[0][1:])
    lesson: Lesson = [
        "The true line never moves. Each replication draws new noise, so it gives a new sample and a new fitted line.",
        Formula(r"\hat\beta_1 = \frac{S_{xy}}{S_{xx}},\quad \hat\beta_0 = \bar y - \hat\beta_1\,\bar x"),
        "A real study sees one sample only. The histograms show what else it might have found: "
        "they are the sampling distributions of the two estimates.",
        *line_reports.variance_lessons(progress.setup, designs),
    ]
    results, said = list(map(line_reports.moments, designs)), line_reports.words(progress, lesson)
    focus = (panels[0].key, panels[2].key)
    return line_reports.report_by_design(progress, panels, results, said, leads=("mean", "variance"), focus=focus)


EXPERIMENT = Experiment(
    name="sampling",
    chapter="Estimates",
    position=1,
    title="Sampling",
    question="How much does the fitted line change from sample to sample?",
    params=[*line.params(n=20, design="fixed", typical_n=(3, 120)), shared.bins(30), shared.TEXTBOOK],
    m=1000,
    model=lambda setup: line.written(setup, MODEL),
    cells=line.cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("Five observations", {"n": 5}),
        Preset("Well-spread x", {"x": "uniform(0,10)"}),
        Preset("Outliers: t(2) noise", {"noise": "t(2)"}),
    ],
    keywords="sampling variation, sampling distribution, repeated samples, OLS, standard error",
)
