"""A larger sample against more replications: the same 1/√ law, once observations are counted."""

from dataclasses import replace

import numpy as np

from simcore.engine.cells import Cell
from simcore.estimators.line import with_standard_errors
from simcore.figure.marks import Line, Link, Mark, Points
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.process import Process
from simcore.numbers import readable
from simcore.panels.curves import checkpoints, running_marks
from simcore.panels.histograms import tag
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study.experiment import Experiment, Progress, Setup
from simcore.study.line import ONE_DESIGN, TEXTBOOK, TEXTBOOK_LABEL, design_cells, laws_of, process_params
from simcore.study.recipe import FIT, Recipe
from simcore.study.settings import Flag
from simcore.study.statistics import latest_result, mean_result, variance_result
from simcore.theory.ladder import ladder, ladder_sds

_SIZES = ladder(100_000)
_GIVEN_X = r"\frac{\sigma^2}{S_{xx}}"


def cells(setup: Setup) -> list[Cell[Process]]:
    (repeated,) = design_cells(setup)
    replace(repeated.process, n=_SIZES[-1]).check_rounding()
    due = tuple(size // _SIZES[0] for size in _SIZES)
    return [repeated, replace(repeated, name="ladder", measure=with_standard_errors, sizes=_SIZES, due=due)]


def _lesson(cell: Cell[Process], last_sd: float) -> Lesson:
    """`last_sd` is that of the slope at the top of the ladder."""
    process, variance = cell.process, laws_of(cell)["slope"].variance
    lesson: Lesson = [f"On the left one sample grows. On the right each replication adds {process.n:,} observations."]
    if variance.value is None:
        return [*lesson, f"{variance.why} So the mean of m slopes does not follow the usual law of 1/√m."]
    waste = variance.value * process.n / (last_sd**2 * _SIZES[-1])
    lines = (
        "lie on almost one line"
        if 0.8 < waste < 1.25
        else f"run parallel, with {readable(waste, 2)} times the variance for the small samples"
    )
    if waste < process.n / 4:
        lesson.append("That is why the mean of m slopes seems to reach the truth sooner than one slope does.")
    return [
        *lesson,
        formula(rf"Var(\hat\beta_1) = {averaged(process, _GIVEN_X)} \approx \frac{{\sigma^2}}{{n\,Var(x)}}"),
        formula(r"Var(\text{mean}) = \frac@{m}", variance),
        f"Tick “Against observations used”: the two {lines}, and four times the data halve the error. "
        "In the lower panels the simulated variances are s²/Sxx of each sample, and the variance of the slopes over m.",
    ]


def report(progress: Progress) -> Report:
    repeated, grown = progress.draws.values()
    law, goal, log = laws_of(repeated.cell)["slope"], progress.setup.goal, progress["log"]
    used = progress["observations"]
    cost = progress["n"] if used else 1
    sizes, size_sds = np.array(_SIZES, float), ladder_sds(grown.cell)["slope"]
    grid = checkpoints(goal, True, 60)
    mean_sds = (law.sd or np.nan) / np.sqrt(grid)
    m, means, variances = repeated["slope"].running(checkpoints(goal, log))
    n, link = grown["n"].values(), Link.latest("ladder", grown.count, grown.count)

    low, high = min(cost, _SIZES[0]), max(cost * goal, _SIZES[-1])
    x_limits = (low / 1.3, high * 1.3) if log else (-0.01 * high, 1.01 * high)
    both = np.append(size_sds, mean_sds) if law.sd else np.array([law.spread * 30, law.spread / 30])
    smallest, largest = np.nanmin(both), np.nanmax(both)

    def panel(row: int, column: int, title: str, simulated: list[Mark]) -> Panel:
        power = row + 1  # errors above, variances below
        curves = [(sizes, size_sds**power), (grid * cost, mean_sds**power)]
        marks: list[Mark] = []
        if law.sd:
            marks.append(Line(*curves[column], role=Role.THEORY, label="Theory: sd above, variance below"))
        if progress["textbook"] and law.textbook_variance:  # against observations, it is the line that both share
            observations = (sizes, grid * progress["n"])[column]
            limit = (law.textbook_variance * progress["n"] / observations) ** (power / 2)
            marks.append(Line(curves[column][0], limit, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        elif law.sd and used:
            marks.insert(0, Line(*curves[1 - column], role=Role.TEXTBOOK, label="Theory of the other column"))
        y_limits = ((smallest / (30 if row == 0 else 2)) ** power, (largest * (4 if row == 0 else 2)) ** power)
        x_label = "observations used" if used else ("sample size n", "replications m")[column]
        return Panel(
            f"{('n', 'm')[column]}.{('error', 'variance')[row]}",
            title,
            Axis(x_label, x_limits, log, holds=False),
            Axis(("|error|", "variance")[row], y_limits if log else (0, y_limits[1] / 2), log, share=f"row{row}"),
            marks + simulated,
            (row, column),
            note=law.variance.why,
            tag=tag(law.variance),
        )

    def points(values: np.ndarray) -> list[Mark]:
        return [Points(n, values, link, role=Role.SIMULATED, label="One sample of size n", weight=0.8)]

    mean_label = f"Mean of m fits with n = {progress['n']:,}"
    panels = [
        panel(0, 0, "One slope, as n grows", points(np.abs(grown["slope"].values() - law.truth))),
        panel(0, 1, "The mean slope, as m grows", running_marks(m * cost, np.abs(means - law.truth), mean_label)),
        panel(1, 0, "Its variance", points(grown["slope_se"].values() ** 2)),
        panel(1, 1, "Its variance", running_marks(m * cost, variances / m, mean_label)),
    ]
    one, mean = latest_result(grown, "slope", law.truth), mean_result(repeated["slope"], "slope", law)
    return Report(
        panels,
        [one, mean, variance_result(repeated["slope"], "slope", law)],
        [result_table("One sample", [one]), result_table("Many samples", [mean])],
        words(progress, _lesson(repeated.cell, float(size_sds[-1]))),
        focus=("n.error", "m.error"),
    )


EXPERIMENT = Experiment(
    "rates",
    "Estimates",
    5,
    "Rates",
    "Which closes in faster: a larger sample, or more replications?",
    [
        *process_params(design="fixed", designs=ONE_DESIGN),
        Flag("observations", "Against observations used", False, display=True, shared=True),
        Flag("log", "Log axes", True, display=True, shared=True),
        TEXTBOOK,
    ],
    20_000,
    cells,
    report,
    recipe=lambda setup: Recipe(FIT, {"slope.estimate": "last(slope)", "slope.mean": "mean(slope)"}),
)
