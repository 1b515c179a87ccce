"""Confidence intervals: each sample makes its own, and a known share of them catch the truth."""

import math
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.kernels.line import COEFFICIENTS, LineFit
from simcore.figure.headline import rounded
from simcore.figure.marks import Link, Mark, Points, Rule, Segments, Text
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import digits_for, percent, readable
from simcore.panels import curves, designs, histograms, intervals
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice
from simcore.theory import distributions
from simcore.theory.cells import rejection
from simcore.theory.line import laws_of, typical_x
from simcore.theory.predictions import Theory, complement
from simcore.theory.process import LineProcess
from simcore.theory.x_laws import class_sample

_THREE_ROWS = Axis("", (-0.3, 2.85), ticks=())
_ENDS = ("quantile_low", "quantile_high")


def _critical(setup: Setup) -> float:
    return t_critical(setup["level"], setup["n"] - 2) if setup["quantile"] == "t" else normal_critical(setup["level"])


def _coverage(progress: Progress, draws: Draws, name: str) -> tuple[Column, Theory]:
    process, setup = draws.cell.process, progress.setup
    truth = expressions.Number(process.truth[name], "beta1" if name == "slope" else "beta0")
    df = statistics.df_of(draws, process.n - 2) if setup["quantile"] == "t" else None
    covers = statistics.covers(draws, name, f"{name}_se", truth, statistics.critical(setup["level"], df))
    misses = rejection(draws.cell, "line", int(name == "slope"), truth.value, setup["level"], progress.has_time, not df)
    return covers, complement(misses)


@lru_cache(maxsize=8)
def _slope_shape(cell: Cell[LineProcess]) -> distributions.Shape | None:
    """For quantiles. A limiting shape serves only if no few values of the noise make up the slope's variance."""
    process, shape = cell.process, laws_of(cell)["slope"].shape
    if shape is None or shape.kind == "exact":
        return shape
    x = typical_x(cell)
    fit = LineFit(x, x)
    largest = float(np.mean((fit.dx**2).max(axis=-1) / fit.sxx))
    return shape if process.noise.variance_beyond(2.5 / math.sqrt(largest)) < 0.15 else None


def _results(progress: Progress, draws: Draws) -> list[Result]:
    setup, results = progress.setup, designs.moment_results(draws)
    for name in COEFFICIENTS:
        covers, theory = _coverage(progress, draws, name)
        rate = statistics.rate(covers, (name, "coverage"), f"{name} coverage", theory)
        results.append(statistics.captioned(rate, f"Intervals that catch the true {name}"))
    key, estimate = ResultKey(draws.cell.name, "slope", "estimated_variance"), _one_sample(draws)[1] ** 2
    alone = Result(key, "one sample’s variance", estimate, math.nan, Theory(), 1, detail="s²/Sxx")
    results.append(statistics.captioned(alone, "What one sample says", Role.SAMPLE))
    ends = dict(zip(_ENDS, ((1 - setup["level"]) / 2, (1 + setup["level"]) / 2), strict=True))
    return results + statistics.quantiles(draws["slope"], "slope", _slope_shape(draws.cell), ends, "slope")


@cache
def _class_slope() -> tuple[float, float]:
    fit = LineFit(*class_sample())
    return float(fit.slope), math.sqrt(fit.rss / (fit.n - 2) / fit.sxx)


def _one_sample(draws: Draws) -> tuple[float, float, Link | None]:
    """The slope and the error of the class sample, or else of the first one."""
    if line.is_class_process(draws.cell.process):
        return *_class_slope(), None
    slope, se = (float(draws[name].values(0, 1)[0]) if draws.count else math.nan for name in ("slope", "slope_se"))
    return slope, se, Link(draws.cell.name, np.zeros(1))


def _three_panel(setup: Setup, draws: Draws, histogram: Panel) -> Panel:
    law, shape = laws_of(draws.cell)["slope"], _slope_shape(draws.cell)
    slope, se, link = _one_sample(draws)
    whose = "First sample" if link else "Class sample"
    simulated = draws["slope"].quantiles(np.array([1 - setup["level"], 1 + setup["level"]]) / 2)
    three = [
        ("Theory", Role.THEORY, shape.central(setup["level"]) if shape else (math.nan, math.nan), None),
        ("Simulated", Role.SIMULATED, tuple(simulated), None),
        (whose, Role.SAMPLE, (slope - _critical(setup) * se, slope + _critical(setup) * se), link),
    ]
    marks: list[Mark] = [Rule("x", law.truth, role=Role.TRUTH, label="Truth", named="", weight=0.5, tells=True)]
    for row, (name, role, (low, high), behind) in enumerate(three):
        ends, y = np.array([low, high]), np.full(2, 2.0 - row)
        numbers = " to ".join(readable(end, digits_for(end, law.spread / 3)) for end in ends)
        if role == Role.THEORY and not shape:
            marks.append(Text(law.truth, y[0], f"{name}: no formula", role=role))
            continue
        marks += [
            Segments(ends[:1], y[:1], ends[1:], y[1:], link=behind, role=role, weight=1.4),
            Points(ends, y, role=role, weight=1.3),
            Text((low + high) / 2, y[0], f"{name}: {numbers}", role=role),
        ]
    title = f"Three {percent(setup['level'])} intervals"
    return Panel(
        "three", title, histogram.x, _THREE_ROWS, marks, claims=histograms.claims(shape), answer="x", results=()
    )


def _stack_panel(setup: Setup, draws: Draws) -> Panel:
    law, critical = laws_of(draws.cell)["slope"], _critical(setup)
    latest = intervals.latest_slopes(draws, "slope", "slope_se", critical)
    limits = intervals.limits_for(law.truth, law.spread, critical, law.truth)
    own, result = (
        intervals.Intervals("Slope", Role.SIMULATED, latest, limits, law.truth),
        ResultKey(draws.cell.name, "slope", "coverage"),
    )
    return replace(intervals.intervals_panel(draws, [own], setup["level"], [result]), key="stack")


def _variances_panel(draws: Draws) -> Panel:
    """One sample estimates what it takes the simulation many to find."""
    law, (_, se, _) = laws_of(draws.cell)["slope"], _one_sample(draws)
    values = {
        "True": (Role.THEORY, law.variance.value or math.nan),
        "Simulated": (Role.SIMULATED, draws["slope"].moments.variance().value),
        "One sample’s": (Role.SAMPLE, se**2),
    }
    marks: list[Mark] = []
    for row, (name, (role, value)) in enumerate(values.items()):
        ends, y = np.array([0, value]), np.full(2, 2.0 - row)
        marks.append(Segments(ends[:1], y[:1], ends[1:], y[1:], role=role, label=name, named="", weight=1.4))
        marks.append(Points(ends[1:], y[1:], role=role, weight=1.3))
        marks.append(Text(0, y[0], f"{name}: {rounded(value, value / 20)}", role=role))
    x = Axis("variance of the slope", (0, max(2 * law.spread**2, 1.1 * np.nan_to_num(se) ** 2)))
    claims = histograms.claims(law.variance)
    results = tuple(ResultKey(draws.cell.name, "slope", name) for name in ("variance", "estimated_variance"))
    return Panel("variances", "Three variances", x, _THREE_ROWS, marks, claims=claims, answer="x", results=results)


def _lesson(progress: Progress, draws: Draws) -> Lesson:
    setup = progress.setup
    level = percent(setup["level"])
    df = setup["n"] - 2
    coverage = _coverage(progress, draws, "slope")[1]
    often = f"With this noise there is no formula for how often that is, and it need not be {level}."
    if coverage.value is not None:
        share = percent(coverage.value) if setup["quantile"] == "t" else f"{readable(100 * coverage.value, 3)}%"
        often = f"That is {share} of the time." if coverage.kind == "exact" else f"In a large sample that is {level}."
    return [
        f"The simulated interval holds the middle {level} of the slopes, and the theoretical one predicts it from the "
        "truth. A confidence interval needs only one sample, and is centred on that sample’s estimate.",
        formula(r"\hat\beta_1 \pm @\cdot\frac{s}{\sqrt{S_{xx}}}", _critical(setup)),
        f"One interval either covers the truth or does not. Only many samples show how often the method does. {often}",
        "The t quantile allows for s being an estimate. The normal quantile does not, so it covers less often.",
        formula(r"t_@ = @,\quad z = @", df, t_critical(setup["level"], df), normal_critical(setup["level"])),
    ]


def report(progress: Progress) -> Report:
    setup, groups = progress.setup, []
    for draws in designs.designs(progress):
        title = "All slopes" if len(progress.draws) == 1 else f"{line.design_title(draws.cell)}: slopes"
        histogram = histograms.histogram_panel(progress, draws["slope"], laws_of(draws.cell)["slope"], "slope", title)
        histogram = replace(histogram, results=tuple(ResultKey(draws.cell.name, "slope", end) for end in _ENDS))
        covers, theory = _coverage(progress, draws, "slope")
        series = [(covers, "Coverage", Role.SIMULATED)]
        running = curves.rate_panel(progress, "coverage", "Share that cover", series, setup["level"], theory)
        others = (_stack_panel(setup, draws), _three_panel(setup, draws, histogram), _variances_panel(draws), running)
        groups.append([histogram, *(panel.of_cell(draws.cell.name) for panel in others)])
    panels = in_rows(*groups) if len(groups) > 1 else in_rows(groups[0][:2], groups[0][2:])
    lesson = _lesson(progress, designs.designs(progress)[0])
    results, tables = designs.tabulate(progress, partial(_results, progress), only=["coverage", *_ENDS])
    headline = tuple(ResultKey(cell, "slope", "coverage") for cell in progress.draws)
    return Report(panels, results, tables, words(progress, lesson), (groups[0][1].key, groups[0][4].key), headline)


EXPERIMENT = Experiment(
    "intervals",
    "Inference",
    2,
    "Intervals",
    "How often does a confidence interval catch the truth?",
    [
        *line.class_params(line.ANY_DESIGN),
        shared.level(0.89),
        Choice("quantile", "Quantile", "t", {"t": "t on n − 2 df", "normal": "Normal"}, display=True),
        shared.bins(30),
        shared.TEXTBOOK,
    ],
    1000,
    lambda setup: line.cells(setup, line.PROCESS + line.FIT_WITH_ERRORS),
    report,
    key_setting="level",
    presets=[
        Preset("Normal quantile at n = 5", {"n": 5, "quantile": "normal", "m": 10_000}),
        Preset("Random x, n = 10", {"x": "exponential(2)", "n": 10, "design": "random"}),
    ],
    keywords="confidence interval, coverage, CI, margin of error",
)
