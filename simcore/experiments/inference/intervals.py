"""Confidence intervals: each sample makes its own, and a known share of them catch the truth."""

import math
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from simcore.engine.draws import Draws
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.kernels.line import LineFit
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import design_title
from simcore.experiments.settings import Choice
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.headline import rounded
from simcore.figure.marks import Link, Mark, Points, Rule, Segments, Text
from simcore.figure.report import (
    Axis,
    Panel,
    Report,
    in_rows,
)
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import digits_for, percent, readable
from simcore.pictures.histograms import histogram
from simcore.pictures.intervals import intervals
from simcore.pictures.parts import (
    claims,
)
from simcore.pictures.running import running
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.theory import distributions
from simcore.theory.predictions import Theory
from simcore.theory.x_laws import class_sample

MODEL = f"""{line.PROCESS}{line.FIT}
show histogram(x)  # All slopes
show intervals(x)
show running(x, of = coverage)  # Share that cover
"""
_THREE_ROWS = Axis("", (-0.3, 2.85), ticks=())
_ENDS = ("quantile_low", "quantile_high")


def _critical(setup: Setup) -> float:
    return t_critical(setup["level"], setup["n"] - 2) if setup["quantile"] == "t" else normal_critical(setup["level"])


def _shape(setup: Setup, slope: Quantity) -> distributions.Shape | None:
    """For quantiles. A limiting shape serves only if no few values of the noise make up the slope's variance."""
    shape = slope.prediction.shape
    if shape is None or shape.kind == "exact":
        return shape
    return shape if setup["noise"].variance_beyond(2.5 / math.sqrt(_largest_share(slope.draws.cell))) < 0.15 else None


@lru_cache(maxsize=8)
def _largest_share(cell: ModelCell) -> float:
    """Of Sxx, that one point has on average."""
    x = cell.model.process.typical(expressions.Name("x"), cell.seed)
    fit = LineFit(x, x)
    return float(np.mean((fit.dx**2).max(axis=-1) / fit.sxx))


def _results(setup: Setup, intercept: Quantity, slope: Quantity) -> list[Result]:
    covers = [
        one.result("coverage", f"{one.name} coverage", f"Intervals that catch the true {one.name}")
        for one in (intercept, slope)
    ]
    estimate = _one_sample(setup, slope.draws)[1] ** 2
    alone = Result(
        slope.key("estimated_variance"), "one sample’s variance", estimate, math.nan, Theory(), 1, detail="s²/Sxx"
    )
    ends = dict(zip(_ENDS, ((1 - setup["level"]) / 2, (1 + setup["level"]) / 2), strict=True))
    return [
        *line_reports.moments([intercept, slope]),
        *covers,
        statistics.captioned(alone, "What one sample says", Role.SAMPLE),
        *statistics.quantiles(slope.values, "slope", _shape(setup, slope), ends, "slope"),
    ]


@cache
def _class_slope() -> tuple[float, float]:
    fit = LineFit(*class_sample())
    return float(fit.slope), math.sqrt(fit.rss / (fit.n - 2) / fit.sxx)


def _one_sample(setup: Setup, draws: Draws) -> tuple[float, float, Link | None]:
    """The slope and the error of the class sample, or else of the first one."""
    if line.is_class_process(setup, draws.cell):
        return *_class_slope(), None
    slope, se = (float(draws[name].values(0, 1)[0]) if draws.count else math.nan for name in ("slope", "slope_se"))
    return slope, se, Link(draws.cell.name, np.zeros(1))


def _three_panel(setup: Setup, quantity: Quantity, x: Axis) -> Panel:
    draws, truth, shape = quantity.draws, setup["beta1"], _shape(setup, quantity)
    slope, se, link = _one_sample(setup, draws)
    whose = "First sample" if link else "Class sample"
    simulated = draws["slope"].quantiles(np.array([1 - setup["level"], 1 + setup["level"]]) / 2)
    three = [
        ("Theory", Role.THEORY, shape.central(setup["level"]) if shape else (math.nan, math.nan), None),
        ("Simulated", Role.SIMULATED, tuple(simulated), None),
        (whose, Role.SAMPLE, (slope - _critical(setup) * se, slope + _critical(setup) * se), link),
    ]
    marks: list[Mark] = [Rule("x", truth, role=Role.TRUTH, label="Truth", named="", weight=0.5, tells=True)]
    for row, (name, role, (low, high), behind) in enumerate(three):
        ends, y = np.array([low, high]), np.full(2, 2.0 - row)
        numbers = " to ".join(readable(end, digits_for(end, quantity.expected.spread / 3)) for end in ends)
        if role == Role.THEORY and not shape:
            marks.append(Text(truth, y[0], f"{name}: no formula", role=role))
            continue
        marks += [
            Segments(ends[:1], y[:1], ends[1:], y[1:], link=behind, role=role, weight=1.4),
            Points(ends, y, role=role, weight=1.3),
            Text((low + high) / 2, y[0], f"{name}: {numbers}", role=role),
        ]
    title = f"Three {percent(setup['level'])} intervals"
    return Panel("three", title, x, _THREE_ROWS, marks, claims=claims(shape), answer="x", results=())


def _variances_panel(setup: Setup, slope: Quantity) -> Panel:
    """One sample estimates what it takes the simulation many to find."""
    law, (_, se, _) = slope.prediction, _one_sample(setup, slope.draws)
    values = {
        "True": (Role.THEORY, law.variance.value or math.nan),
        "Simulated": (Role.SIMULATED, slope.values.moments.variance().value),
        "One sample’s": (Role.SAMPLE, se**2),
    }
    marks: list[Mark] = []
    for row, (name, (role, value)) in enumerate(values.items()):
        ends, y = np.array([0, value]), np.full(2, 2.0 - row)
        marks.append(Segments(ends[:1], y[:1], ends[1:], y[1:], role=role, label=name, named="", weight=1.4))
        marks.append(Points(ends[1:], y[1:], role=role, weight=1.3))
        marks.append(Text(0, y[0], f"{name}: {rounded(value, value / 20)}", role=role))
    x = Axis("variance of the slope", (0, max(2 * slope.expected.spread**2, 1.1 * np.nan_to_num(se) ** 2)))
    results = tuple(slope.key(name) for name in ("variance", "estimated_variance"))
    return Panel(
        "variances", "Three variances", x, _THREE_ROWS, marks, claims=claims(law.variance), answer="x", results=results
    )


def _lesson(setup: Setup, coverage: Theory) -> Lesson:
    level = percent(setup["level"])
    df = setup["n"] - 2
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


def _panels(setup: Setup, slope: Quantity, is_alone: bool) -> list[Panel]:
    slopes = histogram([slope], "All slopes" if is_alone else f"{design_title(slope.draws.cell)}: slopes")
    slope, cell = slope.but(label="Coverage"), slope.draws.cell
    panels = [
        replace(slopes, key="slope", results=tuple(map(slope.key, _ENDS))),
        replace(intervals([slope.but(label="Slope")]), key="stack"),
        _three_panel(setup, slope, slopes.x),
        _variances_panel(setup, slope),
        replace(running([slope], "coverage", "Share that cover"), key="coverage"),
    ]
    return [panel.of_cell(cell.name) for panel in panels]


def report(progress: Progress) -> Report:
    setup, designs = progress.setup, line_reports.by_design(progress)
    rows = [_panels(setup, slope, is_alone=len(designs) == 1) for _, slope in designs]
    panels = in_rows(*rows) if rows[1:] else in_rows(rows[0][:2], rows[0][2:])
    results, said = (
        [_results(setup, *own) for own in designs],
        line_reports.words(progress, _lesson(setup, designs[0][1].theory("coverage"))),
    )
    focus = (rows[0][1].key, rows[0][4].key)
    return line_reports.report_by_design(progress, panels, results, said, ["coverage"], ["coverage", *_ENDS], focus)


EXPERIMENT = Experiment(
    name="intervals",
    chapter="Inference",
    position=2,
    title="Intervals",
    question="How often does a confidence interval catch the truth?",
    params=[
        *line.class_params(line.ANY_DESIGN),
        shared.level(0.89),
        Choice("quantile", "Quantile", "t", {"t": "t on n − 2 df", "normal": "Normal"}, display=True),
        shared.bins(30),
        shared.TEXTBOOK,
    ],
    m=1000,
    model=lambda setup: line.written(setup, MODEL),
    cells=lambda setup: line.cells(setup, line.WITH_ERRORS),
    report=report,
    sample_panel=line_reports.sample_panel,
    key_setting="level",
    presets=[
        Preset("Normal quantile at n = 5", {"n": 5, "quantile": "normal", "m": 10_000}),
        Preset("Random x, n = 10", {"x": "exponential(2)", "n": 10, "design": "random"}),
    ],
    keywords="confidence interval, coverage, CI, margin of error",
)
