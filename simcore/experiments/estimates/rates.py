"""A larger sample against more replications: the same 1/√ law, once observations are counted."""

from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.figure.report import Report
from simcore.figure.tables import result_table
from simcore.numbers import readable
from simcore.panels import curves, rates
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Flag
from simcore.theory.ladder import ladder, ladder_sds
from simcore.theory.line import laws_of
from simcore.theory.process import LineProcess

_SIZES = ladder(100_000)
_GIVEN_X = r"\frac{\sigma^2}{S_{xx}}"


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    (repeated, *fresh), (grown,) = curves.running_cells(setup), line.cells(setup, line.PROCESS + line.FIT_WITH_ERRORS)
    replace(grown.process, n=_SIZES[-1]).check_rounding()
    return [
        repeated,
        replace(grown, name="ladder", sizes=_SIZES, due=tuple(size // _SIZES[0] for size in _SIZES)),
        *fresh,
    ]


def _lesson(cell: Cell[LineProcess], last_sd: float) -> Lesson:
    """`last_sd` is that of the slope at the top of the ladder."""
    process, variance = cell.process, laws_of(cell)["slope"].variance
    lesson: Lesson = [f"One sample grows. Beside it, each replication adds {process.n:,} observations."]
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
        "The simulated variances are s²/Sxx of each sample, and the variance of the slopes over m.",
    ]


def report(progress: Progress) -> Report:
    repeated, grown, *_ = progress.draws.values()
    law = laws_of(repeated.cell)["slope"]
    one, (mean, variance) = statistics.latest(grown, "slope", law), statistics.moments(repeated, {"slope": law})
    one = statistics.captioned(one, f"One {one.label}", rates.GROWN)
    mean = statistics.captioned(mean, f"Mean of m slopes at n = {progress['n']:,}")
    return Report(
        rates.rate_panels(progress, grown, repeated),
        [one, mean, variance],
        [result_table("One sample", [one]), result_table("Many samples", [mean])],
        words(progress, _lesson(repeated.cell, float(ladder_sds(grown.cell)["slope"][-1]))),
        focus=("n.error", "m.error"),
    )


EXPERIMENT = Experiment(
    "rates",
    "Estimates",
    5,
    "Rates",
    "Which closes in faster: a larger sample, or more replications?",
    [
        *line.params(design="fixed", designs=line.ONE_DESIGN),
        curves.FRESH,
        Flag("overlay", "Both in one panel", False, display=True, shared=True),
        Flag("observations", "Against observations used", False, display=True, shared=True),
        Flag("log", "Log axes", True, display=True, shared=True),
        shared.TEXTBOOK,
    ],
    20_000,
    cells,
    report,
    presets=[Preset("Both in one panel", {"overlay": True, "fresh": True})],
    keywords="root n, rate of convergence, sample size, Monte Carlo error",
)
