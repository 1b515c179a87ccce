"""Confidence intervals: each sample makes its own, and a known share of them catch the truth."""

import math
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.estimators.inference import normal_critical, t_critical, two_sided_p
from simcore.estimators.line import COEFFICIENTS, LineFit
from simcore.figure.marks import Link, Mark, Points, Rule, Segments, Text
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import Role
from simcore.numbers import digits_for, percent, readable
from simcore.panels import curves, designs, histograms
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice
from simcore.theory import distributions
from simcore.theory.line import laws_of, t_theory, typical_x
from simcore.theory.predictions import Theory
from simcore.theory.process import LineProcess
from simcore.theory.x_laws import class_sample

_STACK = 50
_ENDS = ("quantile_low", "quantile_high")


def _critical(setup: Setup) -> float:
    return t_critical(setup["level"], setup["n"] - 2) if setup["quantile"] == "t" else normal_critical(setup["level"])


def _coverage(setup: Setup, draws: Draws, name: str) -> tuple[Column, Theory]:
    process, critical = draws.cell.process, _critical(setup)
    share = setup["level"] if setup["quantile"] == "t" else 1 - float(two_sided_p(np.array(critical), process.n - 2))
    return statistics.covers(draws, name, f"{name}_se", process.truth[name], critical), t_theory(process, share)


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


def _results(setup: Setup, draws: Draws) -> list[Result]:
    results = designs.moment_results(draws)
    for name in COEFFICIENTS:
        covers, theory = _coverage(setup, draws, name)
        results.append(statistics.rate(covers, (name, "coverage"), f"{name} coverage", theory))
    ends = dict(zip(_ENDS, ((1 - setup["level"]) / 2, (1 + setup["level"]) / 2), strict=True))
    return results + statistics.quantiles(draws["slope"], "slope", _slope_shape(draws.cell), ends, "slope")


def _three_panel(setup: Setup, draws: Draws, histogram: Panel) -> Panel:
    law, shape = laws_of(draws.cell)["slope"], _slope_shape(draws.cell)
    link, whose = None, "The class sample’s"
    if line.is_class_process(draws.cell.process):
        fit = LineFit(*class_sample())
        slope, se = float(fit.slope), math.sqrt(fit.rss / (fit.n - 2) / fit.sxx)
    else:
        slope, se = (float(draws[name].values(0, 1)[0]) if draws.count else math.nan for name in ("slope", "slope_se"))
        link, whose = Link(draws.cell.name, np.zeros(1)), "The first sample’s"
    simulated = draws["slope"].quantiles(np.array([1 - setup["level"], 1 + setup["level"]]) / 2)
    intervals = [
        ("Theoretical", Role.THEORY, shape.central(setup["level"]) if shape else (math.nan, math.nan), None),
        ("Simulated", Role.SIMULATED, tuple(simulated), None),
        (whose, Role.SAMPLE, (slope - _critical(setup) * se, slope + _critical(setup) * se), link),
    ]
    marks: list[Mark] = [Rule("x", law.truth, role=Role.TRUTH, label="Truth", weight=0.5, opacity=0.4, tells=True)]
    for row, (name, role, (low, high), behind) in enumerate(intervals):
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
    y_axis, title = Axis("", (-0.3, 2.75), ticks=()), f"Three {percent(setup['level'])} intervals"
    return Panel("three", title, histogram.x, y_axis, marks, claims=histograms.claims(shape), answer="x", results=())


def _stack_panel(setup: Setup, draws: Draws) -> Panel:
    law, critical = laws_of(draws.cell)["slope"], _critical(setup)
    slopes, half = draws["slope"].latest(_STACK), critical * draws["slope_se"].latest(_STACK)
    place, missed = np.arange(1.0, len(slopes) + 1), np.abs(slopes - law.truth) > half
    marks: list[Mark] = []
    for chosen, role, label, weight in ((~missed, Role.SIMULATED, "Covers", 0.7), (missed, Role.MISS, "Misses", 1.2)):
        at, centre = place[chosen], slopes[chosen]
        link = Link(draws.cell.name, at - 1 + draws.count - len(slopes))
        marks += [
            Segments(at, centre - half[chosen], at, centre + half[chosen], link=link, role=role, weight=weight),
            Points(at, centre, link, role=role, label=label, weight=weight),
        ]
    marks.append(Rule("y", law.truth, role=Role.TRUTH, label="Truth", weight=0.8))
    reach = law.spread * (3 + 1.2 * min(critical, 6))
    title = f"The latest {len(slopes)}: {missed.sum()} miss" if len(slopes) > 1 else "Each sample’s interval"
    x_axis, y_axis = Axis("oldest to newest", (0, _STACK + 1)), Axis("slope", (law.truth - reach, law.truth + reach))
    return Panel("stack", title, x_axis, y_axis, marks)


def _lesson(setup: Setup, draws: Draws) -> Lesson:
    level = percent(setup["level"])
    df = setup["n"] - 2
    coverage = _coverage(setup, draws, "slope")[1]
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
        covers, theory = _coverage(setup, draws, "slope")
        series = [(covers, "Coverage", Role.SIMULATED)]
        running = curves.rate_panel(progress, "coverage", "Share that cover", series, setup["level"], theory)
        others = (_stack_panel(setup, draws), _three_panel(setup, draws, histogram), running)
        groups.append([histogram, *(panel.of_cell(draws.cell.name) for panel in others)])
    panels = in_rows(*groups) if len(groups) > 1 else in_rows(groups[0][:2], groups[0][2:])
    lesson = _lesson(setup, designs.designs(progress)[0])
    results, tables = designs.tabulate(progress, partial(_results, setup), only=["coverage", *_ENDS])
    headline = tuple(ResultKey(cell, "slope", "coverage") for cell in progress.draws)
    return Report(panels, results, tables, words(progress, lesson), (groups[0][1].key, groups[0][3].key), headline)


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
    presets=[
        Preset("Normal quantile at n = 5", {"n": 5, "quantile": "normal", "m": 10_000}),
        Preset("Random x, n = 10", {"x": "exponential(2)", "n": 10, "design": "random"}),
    ],
)
