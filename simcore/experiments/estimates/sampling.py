"""One sample after another: each fitted line is one draw from a distribution."""

import numpy as np

from simcore.engine.draws import Draws
from simcore.estimators.line import COEFFICIENTS
from simcore.figure.report import Formula, Panel, Report
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.panels.histograms import histogram_panel
from simcore.panels.samples import data_points, fan, sample_axes, straight, true_line
from simcore.panels.words import signed, variance_lessons, words
from simcore.study.experiment import Experiment, Preset, Progress
from simcore.study.line import BINS, TEXTBOOK, altered, design_cells, design_title, laws_of, process_params
from simcore.study.statistics import designs, moment_results, tabulate


def _sample_panel(draws: Draws, prefix: str, at: tuple[int, int], span: tuple[int, int]) -> Panel:
    cell = draws.cell
    x_axis, y_axis = sample_axes(cell)
    title, points, intercept, slope = "The true line", data_points(np.empty(0), np.empty(0)), np.nan, np.nan
    if draws.count:
        sample = cell.sample(draws.count - 1)
        intercept, slope = (float(draws[name].latest()[0]) for name in COEFFICIENTS)
        points = data_points(sample.x, sample.y)
        title = (
            f"Sample {draws.count:,}: ŷ = {readable(intercept, 3)} {signed(float(f'{slope:.3g}'), 'x', typeset=False)}"
        )
    marks = [
        fan(draws, x_axis.limits),
        points,
        true_line(cell.process),
        straight(intercept, slope, Role.SAMPLE, "Newest sample", weight=1.3),
    ]
    return Panel(f"{cell.name}.sample", prefix + title, x_axis, y_axis, marks, at, span, results=())


def report(progress: Progress) -> Report:
    cells, panels = designs(progress), []
    for row, draws in enumerate(cells):
        alone = len(cells) == 1
        prefix = "" if alone else f"{design_title(draws.cell)}. "
        panels.append(_sample_panel(draws, prefix, (row, 0), (2 if alone else 1, 1)))
        for index, name in enumerate(COEFFICIENTS):
            at, law = (index, 1) if alone else (row, index + 1), laws_of(draws.cell)[name]
            panels.append(histogram_panel(progress, draws[name], law, name, f"All {name}s so far", at))
    lesson = [
        "The true line never moves. Each replication draws new noise, so it gives a new sample and a new fitted line.",
        Formula(r"\hat\beta_1 = \frac{S_{xy}}{S_{xx}},\quad \hat\beta_0 = \bar y - \hat\beta_1\,\bar x"),
        "A real study sees one sample only. The histograms show what else it might have found: "
        "they are the sampling distributions of the two estimates.",
        *variance_lessons(progress),
    ]
    return Report(
        panels, *tabulate(progress, moment_results), words(progress, lesson), focus=(panels[0].key, panels[2].key)
    )


EXPERIMENT = Experiment(
    "sampling",
    "Estimates",
    1,
    "Sampling",
    "How much does the fitted line change from sample to sample?",
    [*process_params(n=20, design="fixed", typical_n=(3, 120)), *altered([BINS], "bins", default=30), TEXTBOOK],
    1000,
    design_cells,
    report,
    presets=[
        Preset("Five observations", {"n": 5}),
        Preset("Well-spread x", {"x": "uniform(0,10)"}),
        Preset("Outliers: t(2) noise", {"noise": "t(2)"}),
    ],
)
