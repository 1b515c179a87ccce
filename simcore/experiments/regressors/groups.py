"""Two groups, fitted by one line, by parallel lines, and by a line each."""

import math

from simcore.experiments import shared
from simcore.experiments.cells import cell_for
from simcore.experiments.reports import (
    compared,
    estimates,
    leading,
    of_any_row,
    report_of,
    tables_of,
    with_newest,
)
from simcore.experiments.setup import Experiment, Preset, Progress, Written
from simcore.experiments.words import Lesson, words
from simcore.figure.marks import Mark
from simcore.figure.report import (
    Panel,
    Report,
    in_columns,
)
from simcore.figure.theme import Role
from simcore.numbers import Range
from simcore.pictures.scatter import Scatter

MODEL = """
groups = 2
side = group - 1.5
x = gap*side + 4*(time - 1)/(size - 1) - 2
y = beta1*x + shift*side + tilt*side*(x - gap*side) + normal(0, sigma)

pooled = ols(y ~ x)  # One line
parallel = ols(y ~ x + side)  # Parallel
separate = ols(y ~ x*side)  # Two lines
watch x truth beta1  # slope
watch x:side truth tilt  # difference of the slopes

show sample(y ~ x, by = side)
show histogram(x)
"""


def _with_lines(scatter: Scatter, *lines: Mark, key: str = "sample", title: str = "") -> Panel:
    sides = ((scatter["side"] < 0, "Group A", Role.DATA), (scatter["side"] > 0, "Group B", Role.SHADED))
    points = (
        mark for rows, name, role in sides for mark in scatter.points(rows, role=role, label=name, named="beside")
    )
    return scatter.panel([*points, *lines], key, title)


def _sample(progress: Progress, row: int | None = None) -> Panel:
    scatter = Scatter(progress.simulation(), row=row)
    return _with_lines(scatter, *scatter.curves("pooled", "One line"), *scatter.curves("parallel", "Parallel", "side"))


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
    simulation, scatter = progress.simulation(), Scatter(progress.simulation())
    rivals, product = simulation.of_term("x"), simulation["separate.x:side"]
    tilt = [
        product.result("mean", caption="Two lines: their slopes differ by"),
        product.result("rejection", "significant", "The difference is significant"),
    ]
    two = _with_lines(scatter, *scatter.curves("separate", "Two lines", "side"), title="A line each")
    two = with_newest(two, [product.but(label="Difference of the slopes")])
    panels = in_columns([_sample(progress), leading(two, "separate", *tilt)], [estimates(rivals)])
    lesson = _lesson(progress, rivals[0].prediction.mean.value or 0)
    said = words(progress, lesson, gist="two groups", size=f"{progress['size']:,} in each")
    tables = tables_of(rivals) | {"Difference of the slopes": tilt}
    return report_of(panels, tables, said, compared(rivals, "mean"), ("sample", "estimates"))


EXPERIMENT = Experiment(
    name="groups",
    chapter="Several regressors",
    position=3,
    title="Groups",
    question="One line, parallel lines, or two?",
    params=[
        shared.departure("gap", "B’s lead in x", 4, Range(-1000, 1000, (0, 6)), "B’s lead in x"),
        shared.effect("shift", "B’s extra height", -8, 10, "B’s height"),
        shared.effect("beta1", "Slope β₁", 1, symbol="β₁"),
        shared.effect("tilt", "B’s extra slope", 0, symbol="B’s extra slope"),
        shared.noise(0.8),
        shared.count("size", "Size of each", 40, 4, 50_000, 500),
        shared.level(0.95),
        shared.bins(80),
    ],
    m=2000,
    model=lambda setup: Written(MODEL),
    cells=lambda setup: [cell_for(setup)],
    report=report,
    sample_panel=of_any_row(_sample),
    presets=[Preset("Different slopes", {"gap": 0, "shift": 4, "tilt": 1.5}), Preset("Only a step", {"gap": 0})],
    keywords="dummy variable, indicator, interaction, Simpson’s paradox, categorical, Chow test, ANCOVA, moderation",
)
