"""A line, a parabola and a logarithm on a truth that bends."""

from dataclasses import replace

import numpy as np

from simcore.figure.marks import Mark, Rule
from simcore.figure.report import Axis, Panel, Report, Row, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab.expectations import expected_of
from simcore.lab.ladder import Ladder
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell, rungs
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range
from simcore.panels.samples import padded
from simcore.panels.words import Lesson
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice

_TRUTHS = {"log": "2 + 3*log(@)", "square": "2 + 2*@ - @^2/10"}
PROCESS = """
x = grid(1, top)
y = {truth} + normal(0, sigma)

line = ols(y ~ x)
watch slope = coef(line, x)
"""
RIVALS = """square = ols(y ~ x + I(x^2))
logarithm = ols(y ~ log(x))
watch by_line = predict(line, x = top) truth {end}
watch by_square = predict(square, x = top) truth {end}
watch by_log = predict(logarithm, x = top) truth {end}
"""
_FITS = {"line": "Line", "square": "Square", "logarithm": "Log"}


def cells(setup: Setup) -> list[Modelled]:
    truth = _TRUTHS[setup["truth"]]
    process, rivals = PROCESS.format(truth=truth.replace("@", "x")), RIVALS.format(end=truth.replace("@", "top"))
    return [main_cell(setup, process + rivals), *rungs(setup, process, "top", (2, 3, 5, 7, 10, 15, 20, 30))]


def _fits(cloud: Cloud, top: float) -> Panel:
    curves = [mark for fit, label in _FITS.items() for mark in cloud.curves(fit, label)]
    return cloud.panel([*cloud.points(), *(replace(mark, named="end") for mark in (*curves, cloud.truth(1, top)))])


def _residuals(progress: Progress, cloud: Cloud) -> Panel:
    reach, marks = 1.2 * float(np.abs(Cloud(progress, -1).residuals("line")).max()), list[Mark]()
    for row, (fit, role) in enumerate(zip(_FITS, ESTIMATORS, strict=False)):
        marks.append(Rule("y", 0, role=Role.DATA, row=row, weight=0.4))
        marks += cloud.points(at=(cloud.x, cloud.residuals(fit)), role=role, row=row, total=0, weight=0.7)
    rows = [
        Row(label, role, (-reach, reach), ((0, "0"),)) for label, role in zip(_FITS.values(), ESTIMATORS, strict=False)
    ]
    return replace(cloud.panel(marks, "residuals", "Residuals"), y=Axis("", (0, 3), holds=False), rows=rows)


def _slopes(progress: Progress, slope: Result) -> Panel:
    ladder = Ladder(progress)
    theory = [expected_of(progress, draws)[0].prediction.mean for draws in ladder.rungs]
    ends = [0, *(one.value or 0 for one in theory)]
    marks = ladder.series(ladder.means("watch.slope"), "Line", Role.SIMULATED, theory)
    x, y = ladder.axis("largest x"), Axis("mean slope", padded(min(ends), max(ends), 0.1))
    return ladder.panel("slopes", "The slope moves with the range", x, y, progress["top"], marks, [slope])


def report(progress: Progress) -> Report:
    run, cloud = Readings(progress, "fit"), Cloud(progress, progress.m - 1)
    names = zip(("by_line", "by_square", "by_log"), _FITS.values(), strict=True)
    rivals = [run.rival(f"watch.{name}", label, wanted=("bias", "variance")) for name, label in names]
    biases = [replace(one, caption=f"{one.label}: bias at the largest\xa0x") for one in statistic_of(rivals, "bias")]
    at_end = [rival._replace(name=f"{rival.name}, at the largest\xa0x") for rival in rivals]
    slope = run.mean("watch.slope", "Mean slope of the line")
    lesson: Lesson = [
        "A line through a curve is the best straight summary of the x that were sampled. Another range of x gives "
        "another slope, though the truth is the same.",
        f"Its residuals bend. Only the {'log' if progress['truth'] == 'log' else 'square'} has the true shape here, "
        "and so no bias at any x. All three are linear in their coefficients, so least squares fits each.",
    ]
    sample, residuals, slopes = _fits(cloud, progress["top"]), _residuals(progress, cloud), _slopes(progress, slope)
    panels = in_columns([run.with_newest(sample, at_end)], [residuals, slopes])
    tables = {"Bias at the largest x": biases, "Its variance": statistic_of(rivals, "variance"), "The line": [slope]}
    return report_of(panels, tables, run.words(lesson), biases, ("sample", "residuals"))


EXPERIMENT = Experiment(
    "curves",
    "Several regressors",
    2,
    "Curves",
    "What if the truth is not a line?",
    [
        shared.departure("top", "Largest x", 20, Range(1.1, 1000, (1.5, 30)), "largest x"),
        Choice("truth", "True curve", "log", {"log": "A logarithm", "square": "A parabola"}, in_words=True),
        params.noise(0.4),
        params.sample_size(60),
    ],
    2000,
    cells,
    report,
    presets=[
        Preset("A hump that the line misses", {"truth": "square", "top": 19}),
        Preset("A narrow range", {"top": 2}),
    ],
    sample_panel=of_any_row(lambda progress, row: _fits(Cloud(progress, row), progress["top"])),
    keywords="functional form, nonlinear, quadratic, polynomial, logarithm, transformation, misspecification, RESET",
)
