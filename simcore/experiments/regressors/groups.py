"""Two groups, fitted by one line, by parallel lines, and by a line each."""

import math
from dataclasses import replace

from simcore.figure.marks import Mark
from simcore.figure.report import Panel, Report, in_columns
from simcore.figure.theme import Role
from simcore.modelled import params
from simcore.modelled.cells import main_cell
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range
from simcore.panels.words import Lesson
from simcore.study import shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress

MODEL = """
side = group - 1.5
x = gap*side + 4*(time - 1)/(size - 1) - 2
y = beta1*x + shift*side + tilt*side*(x - gap*side) + normal(0, sigma)

pooled = ols(y ~ x)
parallel = ols(y ~ x + side)
separate = ols(y ~ x*side)
watch x truth beta1
watch x:side truth tilt
"""


def _cloud(cloud: Cloud, *lines: Mark) -> list[Mark]:
    sides = ((cloud["side"] < 0, "Group A", Role.DATA), (cloud["side"] > 0, "Group B", Role.SHADED))
    points = (cloud.points(rows, role=role, label=name, named="beside") for rows, name, role in sides)
    return [*(mark for own in points for mark in own), *lines]


def _sample(cloud: Cloud) -> Panel:
    return cloud.panel(
        _cloud(cloud, *cloud.curves("pooled", "One line"), *cloud.curves("parallel", "Parallel", "side"))
    )


def _lesson(progress: Progress, pooled: float) -> Lesson:
    truth = progress["beta1"]
    if math.isclose(pooled, truth, abs_tol=1e-9):
        first = "Here one line has the right slope, since the groups do not differ both in x and in height."
    else:
        turned = " Here that turns its sign: Simpson’s paradox." if pooled * truth < 0 else ""
        first = f"One line mixes the slope inside the groups with the step between them.{turned}"
    return [
        first,
        "An indicator for the group gives each its own intercept. Its product with x gives each its own slope too.",
        "With the groups coded −½ and ½, the coefficient of x is the mean of the two slopes, and that of the product "
        "is their difference.",
    ]


def report(progress: Progress) -> Report:
    run, cloud = Readings(progress), Cloud(progress, progress.m - 1)
    names = {"pooled": "One line", "parallel": "Parallel", "separate": "Two lines"}
    rivals = [run.rival(f"{fit}.x", label) for fit, label in names.items()]
    mean, found = run.rival("separate.x:side", "", wanted=("mean", "rejection")).results
    tilt = [
        replace(mean, label="mean", caption="Two lines: their slopes differ by"),
        replace(found, label="significant", caption="The difference is significant"),
    ]
    two = cloud.panel(_cloud(cloud, *cloud.curves("separate", "Two lines", "side")), "separate", "A line each")
    panels = in_columns([_sample(cloud), replace(two, results=statistics.keys(*tilt))], [run.histograms(rivals)])
    words = run.words(
        _lesson(progress, rivals[0].expected.centre), lines=2, gist="two groups", size=f"{progress['size']:,} in each"
    )
    tables = run.tables_of(rivals) | {"Difference of the slopes": tilt}
    return report_of(panels, tables, words, statistic_of(rivals, "mean"), ("sample", "estimates"))


EXPERIMENT = Experiment(
    "groups",
    "Several regressors",
    3,
    "Groups",
    "One line, parallel lines, or two?",
    [
        shared.departure("gap", "B’s lead in x", 4, Range(-1000, 1000, (0, 6)), "B’s lead in x"),
        params.effect("shift", "B’s extra height", -8, 10, "B’s height"),
        params.effect("beta1", "Slope β₁", 1, symbol="β₁"),
        params.effect("tilt", "B’s extra slope", 0, symbol="B’s extra slope"),
        params.noise(0.8),
        params.count("size", "Size of each", 40, 4, 50_000, 500),
        shared.level(0.95),
        shared.bins(80),
    ],
    2000,
    lambda setup: [main_cell(setup, MODEL, groups=2)],
    report,
    presets=[Preset("Different slopes", {"gap": 0, "shift": 4, "tilt": 1.5}), Preset("Only a step", {"gap": 0})],
    sample_panel=of_any_row(lambda progress, row: _sample(Cloud(progress, row))),
    keywords="dummy variable, indicator, interaction, Simpson’s paradox, categorical, Chow test, ANCOVA, moderation",
)
