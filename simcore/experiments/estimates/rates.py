"""A larger sample against more replications: the same 1/√ law, once observations are counted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import averaged
from simcore.experiments.reports import report_of
from simcore.experiments.settings import Flag
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Line, Mark, Points
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.pictures.parts import TEXTBOOK_LABEL, claims, fits_at_sizes
from simcore.pictures.running import checkpoints, running_marks
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.theory.ladder import ladder

MODEL = f"""{line.PROCESS}{line.FIT}
vary n in c(10, 30, 100, 300, 1000)
show curve(x, of = sd)  # One slope, as n grows
show running(x)  # The mean slope, as m grows
"""
_SIZES = ladder(100_000)
_GIVEN_X = r"\frac{\sigma^2}{S_{xx}}"
_GROWN = Role.SECOND
_STATISTICS = ("error", "variance")


def cells(setup: Setup) -> list[ModelCell]:
    (repeated, *fresh), (grown,) = line.running_cells(setup), line.cells(setup, line.WITH_ERRORS)
    line.check_rounding(setup, n=_SIZES[-1])
    due = tuple(size // _SIZES[0] for size in _SIZES)
    return [repeated, replace(grown, name="ladder", sizes=_SIZES, due=due), *fresh]


class _Series(NamedTuple):
    key: str
    axis: str
    titles: tuple[str, str]  # of its error and of its variance
    at: Floats
    observations: Floats  # used there
    sds: Floats  # in theory
    marks: tuple[list[Mark], list[Mark]]


def _growing(setup: Setup, grown: Draws) -> _Series:
    sizes, sds = np.array(grown.cell.sizes, float), line_reports.sds_at_sizes(setup, grown.cell, "slope")
    values = (np.abs(grown["slope"].values() - setup["beta1"]), grown["slope_se"].values() ** 2)
    error, variance = (
        list[Mark]([fits_at_sizes(grown, own, _GROWN, "One sample", 0.8, counted=False)]) for own in values
    )
    return _Series(
        "n", "sample size n", ("One slope, as n grows", "Its variance"), sizes, sizes, sds, (error, variance)
    )


def _repeating(progress: Progress, slope: Quantity, cost: int) -> _Series:
    """A replication counts as `cost` along the axis."""
    repeated, truth, goal = slope.draws, progress["beta1"], progress.setup.goal
    m, means, variances = repeated["slope"].running(checkpoints(goal, progress["log"]))
    error, variance = (running_marks(m * cost, v, "Mean of m") for v in (np.abs(means - truth), variances / m))
    if progress["fresh"]:
        fresh = progress.draws[f"{repeated.cell.name}-fresh"]
        fits = fresh["fits"].values()
        values = (np.abs(fresh["slope"].values() - truth), fresh["slope_variance"].values() / fits)
        error, variance = (
            list[Mark]([Points(fits * cost, v, role=Role.SIMULATED, label="Fresh mean of m", weight=0.8)])
            for v in values
        )
    grid, titles = checkpoints(goal, True, 60), ("The mean slope, as m grows", "Its variance")
    sds = (slope.prediction.sd or np.nan) / np.sqrt(grid)
    return _Series("m", "replications m", titles, grid * cost, grid * progress["n"], sds, (error, variance))


def _panels(progress: Progress, grown: Draws, slope: Quantity) -> list[Panel]:
    law, spread, textbook, n = slope.prediction, slope.expected.spread, slope.expected.textbook_variance, progress["n"]
    log, used = progress["log"], progress["observations"]
    both = [_growing(progress.setup, grown), _repeating(progress, slope, n if used else 1)]
    low, high = min(series.at[0] for series in both), max(series.at[-1] for series in both)
    x_limits = (low / 1.3, high * 1.3) if log else (-0.01 * high, 1.01 * high)
    sds = np.append(both[0].sds, both[1].sds) if law.sd else np.array([spread * 30, spread / 30])

    def panel(key: str, title: str, row: int, shown: list[_Series], at: tuple[int, int]) -> Panel:
        power, marks = row + 1, list[Mark]()
        for series in both if law.sd else []:
            if any(series is one for one in shown):
                marks.append(
                    Line(series.at, series.sds**power, role=Role.THEORY, label=("sd in theory", "Theory")[row])
                )
            elif used:
                marks.append(Line(series.at, series.sds**power, role=Role.THEORY, label="Other column", weight=0.4))
        for series in shown:
            if textbook:  # against observations, it is the line that both share
                limit = (textbook * n / series.observations) ** (power / 2)
                marks.append(Line(series.at, limit, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
            marks += series.marks[row]
        bottom, top = (np.nanmin(sds) / (30, 2)[row]) ** power, (np.nanmax(sds) * (4, 2)[row]) ** power
        x = Axis("observations used" if used else " or ".join(one.axis for one in shown), x_limits, log, holds=False)
        y = Axis(("|error|", "variance")[row], (bottom, top) if log else (0, top / 2), log, share=f"row{row}")
        return Panel(key, title, x, y, marks, at, note=law.variance.why, claims=claims(law.variance))

    if progress["overlay"]:
        return [panel(name, f"The slope’s {name}", row, both, (0, row)) for row, name in enumerate(_STATISTICS)]
    return [
        panel(f"{series.key}.{name}", series.titles[row], row, [series], (row, column))
        for row, name in enumerate(_STATISTICS)
        for column, series in enumerate(both)
    ]


def _lesson(n: int, slope: Quantity, last_sd: float) -> Lesson:
    """`last_sd` is that of the slope at the top of the ladder."""
    variance = slope.prediction.variance
    lesson: Lesson = [f"One sample grows. Beside it, each replication adds {n:,} observations."]
    if variance.value is None:
        return [*lesson, f"{variance.why} So the mean of m slopes does not follow the usual law of 1/√m."]
    waste = variance.value * n / (last_sd**2 * _SIZES[-1])
    lines = (
        "lie on almost one line"
        if 0.8 < waste < 1.25
        else f"run parallel, with {readable(waste, 2)} times the variance for the small samples"
    )
    if waste < n / 4:
        lesson.append("That is why the mean of m slopes seems to reach the truth sooner than one slope does.")
    return [
        *lesson,
        formula(rf"Var(\hat\beta_1) = {averaged(slope.draws.cell, _GIVEN_X)} \approx \frac{{\sigma^2}}{{n\,Var(x)}}"),
        formula(r"Var(\text{mean}) = \frac@{m}", variance),
        f"Tick “Against observations used”: the two {lines}, and four times the data halve the error. "
        "The simulated variances are s²/Sxx of each sample, and the variance of the slopes over m.",
    ]


def report(progress: Progress) -> Report:
    repeated, grown, *_ = progress.draws.values()
    _, slope = line_reports.coefficients(progress, repeated)
    one, (mean, variance) = line_reports.latest_estimate(slope.but(draws=grown)), line_reports.moments([slope])
    one = statistics.captioned(one, f"One {one.label}", _GROWN)
    mean = replace(mean, caption=f"Mean of m slopes at n = {progress['n']:,}")
    last_sd = float(line_reports.sds_at_sizes(progress.setup, grown.cell, "slope")[-1])
    said, tables = (
        line_reports.words(progress, _lesson(progress["n"], slope, last_sd)),
        {"One sample": [one], "Many samples": [mean]},
    )
    found = report_of(
        _panels(progress, grown, slope), tables, said, [one, mean], ("n.error", "m.error"), further=[variance]
    )
    return line_reports.with_first_slope(progress, found)


EXPERIMENT = Experiment(
    name="rates",
    chapter="Estimates",
    position=5,
    title="Rates",
    question="Which closes in faster: a larger sample, or more replications?",
    params=[
        *line.params(design="fixed", designs=line.ONE_DESIGN),
        line.FRESH,
        Flag("overlay", "Both in one panel", False, display=True, shared=True),
        Flag("observations", "Against observations used", False, display=True, shared=True),
        Flag("log", "Log axes", True, display=True, shared=True),
        shared.TEXTBOOK,
    ],
    m=20_000,
    model=lambda setup: line.written(setup, MODEL),
    cells=cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[Preset("Both in one panel", {"overlay": True, "fresh": True})],
    keywords="root n, rate of convergence, sample size, Monte Carlo error",
)
