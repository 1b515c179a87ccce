"""A wide window takes a bend for a jump, and a narrow one is noisy."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.errors import InputError
from simcore.figure.marks import Points, Rule
from simcore.figure.report import Axis, Panel, Report, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.lab.expectations import expected_of
from simcore.lab.ladder import Ladder
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell, rungs
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range, readable
from simcore.panels.words import Lesson
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.settings import Choice, Number
from simcore.theory.predictions import Theory

_QUINTICS = """left = 1.27*x + 7.18*x^2 + 20.21*x^3 + 21.54*x^4 + 7.33*x^5
right = 0.84*x - 3*x^2 + 7.99*x^3 - 9.01*x^4 + 3.56*x^5
curve = 0.48 + bend*ifelse(x >= 0, right, left)"""
_DESIGNS = {"wave": ("grid(-1, 1)", "bend*sin(2.5*x)"), "elections": (f"2*beta(2, 4) - 1\n{_QUINTICS}", "curve")}
_KERNELS = {"equal": "where = abs(x) <= window", "triangular": "weights = max(1 - abs(x)/window, 0)"}
MODEL = """
x = {x}
treated = x >= 0
y = jump*treated + {curve} + normal(0, sigma)

lines = ols(y ~ treated*x, {options})
{parabolas}watch treated truth jump
"""
PARABOLAS = "parabolas = ols(y ~ treated*(x + I(x^2)), {options})\n"
_WINDOWS, _BINS, _LEAST = (0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1), 40, 20  # the last in rows


def cells(setup: Setup) -> list[Modelled]:
    if setup["n"] * setup["window"] < _LEAST:
        raise InputError(f"That window holds fewer than about {_LEAST} rows. Widen it, or raise n.", "window")
    (x, curve), options = _DESIGNS[setup["curve"]], f"{_KERNELS[setup['kernel']]}, se = {setup['se']}"
    lines, both = (
        MODEL.format(x=x, curve=curve, options=options, parabolas=more.format(options=options))
        for more in ("", PARABOLAS)
    )
    windows = (window for window in _WINDOWS if setup["n"] * window >= _LEAST)
    return [main_cell(setup, both, "watch lines_se = se(lines, treated)"), *rungs(setup, lines, "window", windows)]


def _sample(progress: Progress, row: int) -> Panel:
    cloud, window = Cloud(progress, row), progress["window"]
    bins = np.minimum((cloud.x + 1) * _BINS / 2, _BINS - 1).astype(int)
    with np.errstate(all="ignore"):
        x, y = (np.bincount(bins, values, _BINS) / np.bincount(bins, minlength=_BINS) for values in (cloud.x, cloud.y))
    inside = np.abs(x) <= window
    means = [
        Points(x[~inside], y[~inside], role=Role.DROPPED, label="Outside", named=""),
        Points(x[inside], y[inside], role=Role.DATA, label="Binned means", named="", weight=1.1),
    ]
    truths = [replace(cloud.truth(*ends), weight=0.5, tells=True) for ends in ((0, 1), (-1, -1e-9))]
    fits = [
        *cloud.curves("parabolas", "Parabolas", "treated", weight=0.7),
        *cloud.curves("lines", "Lines", "treated", weight=1.7),
    ]
    panel = cloud.panel([Rule("x", 0, role=Role.DATA, weight=0.3), *truths, *cloud.if_drawn(*means), *fits])
    panel = replace(panel, title=panel.title if cloud.is_empty else f"{panel.title}, as means in bins")
    seen = np.concatenate([truth.y[np.abs(truth.x) < 0.85] for truth in truths])
    reach = 3 * progress["sigma"] * math.sqrt(_BINS / progress["n"]) + 0.12 * np.ptp(seen)
    return replace(panel, x=Axis("x", (-1.04, 1.04)), y=Axis("y", (seen.min() - reach, seen.max() + reach)))


def _size(theory: Theory, power: float) -> Theory:
    return theory if theory.value is None else replace(theory, value=abs(theory.value) ** power)


def _trade_off(progress: Progress, results: Sequence[Result]) -> Panel:
    ladder, jump = Ladder(progress), progress["jump"]
    expected, column = [expected_of(progress, draws)[0] for draws in ladder.rungs], "lines.treated.estimate"
    spreads = [draws[column].moments.variance().value ** 0.5 for draws in ladder.rungs]
    biases = [_size(one.prediction.bias(jump), 1) for one in expected]
    marks = ladder.series(np.abs(ladder.means(column) - jump), "Bias", Role.THIRD, biases)
    marks += ladder.series(
        spreads, "Spread (sd)", Role.FOURTH, [_size(one.prediction.variance, 0.5) for one in expected]
    )
    top = 1.15 * max(max(abs(one.centre - jump), one.law.spread) for one in expected)
    x, y = ladder.axis("window"), Axis("error in the jump", (0, top), closed=True)
    return ladder.panel("windows", "Bias against spread", x, y, progress["window"], marks, results)


def report(progress: Progress) -> Report:
    run, wanted = Readings(progress, "jump"), ("mean", "variance", "rejection", "coverage")
    rivals = [run.rival(f"{fit}.treated", fit.capitalize(), wanted=wanted) for fit in ("lines", "parabolas")]
    lesson: Lesson = [
        "Treatment begins at x = 0. Rows just either side are alike in all else, so a step there is its effect.",
        "A line on each side must reach 0 from the rows in the window. Where the truth bends, "
        "a wide window can miss, and the miss looks like a jump."
        if progress["bend"]
        else "The truth is straight here, so every window is unbiased and the widest is the most precise.",
        "A narrower window leaves less room for a bend, but has fewer rows. Parabolas bend too, and vary more.",
    ]
    mean, _, rejection, _ = rivals[0].results
    panels = in_columns(
        [_sample(progress, progress.m - 1)], [run.histograms(rivals), _trade_off(progress, [mean, rejection])]
    )
    tables = run.tables_of(rivals) | {"Lines": [run.mean("watch.lines_se", "Mean standard error")]}
    words = run.words(lesson, gist=f"true jump {readable(progress['jump'])}")
    return report_of(panels, tables, words, [*statistic_of(rivals, "mean"), rejection], ("sample", "windows"))


_PUBLISHED = {"curve": "elections", "kernel": "triangular", "se": "HC0", "quantile": "normal"}
EXPERIMENT = Experiment(
    "discontinuity",
    "Causes",
    5,
    "Discontinuity",
    "Is that a jump?",
    [
        Number("window", "Window", 1, Range(0.001, 1, (0.05, 1)), in_gist=True),
        params.effect("jump", "True jump", 0, 1),
        params.effect("bend", "Bend", 1, 2),
        Choice("curve", "Curve", "wave", {"wave": "A wave", "elections": "As in elections"}, in_words=True),
        Choice("kernel", "Weights", "equal", {name: name.capitalize() for name in _KERNELS}),
        Choice("se", "Errors", "HC3", {kind: kind for kind in ("classical", "HC0", "HC1", "HC3")}),
        params.noise(0.3),
        params.sample_size(500, least=100, most=50_000, typical=5000),
        shared.level(0.95),
        shared.QUANTILE,
        shared.bins(80),
    ],
    1000,
    cells,
    report,
    presets=[
        Preset("A real jump, a narrow window", {"jump": 0.5, "window": 0.25}),
        Preset(
            "Calonico, Cattaneo and Titiunik",
            {**_PUBLISHED, "jump": 0.04, "sigma": 0.1295, "window": 0.166},
            published=Published("Calonico, Cattaneo and Titiunik (2014), table I", {"lines.treated.coverage": 0.91}),
        ),
    ],
    sample_panel=of_any_row(_sample),
    keywords="regression discontinuity, RDD, RD, cutoff, threshold, bandwidth, running variable, local linear",
)
