"""Each unit is compared with itself, which removes all that is constant about it."""

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError
from simcore.figure.marks import Rule, Segments
from simcore.figure.report import Axis, Panel, Report, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.lab.expectations import expected_of
from simcore.lab.ladder import Ladder
from simcore.modelled import params, sliding
from simcore.modelled.cells import Modelled, main_cell, rungs
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range
from simcore.panels.samples import padded
from simcore.panels.words import Lesson, limit_formula
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice
from simcore.theory.predictions import Theory

_PROCESSES = {
    "x": "x = 2*a + normal(0, 1)\ny = beta1*x + 3*a + normal(0, sigma)",
    "past": "y = beta1*lag(y) + a + normal(0, sigma) start a/(1 - beta1) + normal(0, sigma/sqrt(1 - beta1^2))",
}
MODEL = """
a = normal(0, spread) per group
{process}

pooled = ols(y ~ {x})
within = ols(y ~ {x}, absorb = group)
watch {x} truth beta1
"""
_REGRESSORS = {"x": "x", "past": "lag(y)"}
_MOST_LINES = 30


def cells(setup: Setup) -> list[Modelled]:
    model = MODEL.format(process=_PROCESSES[setup["regressor"]], x=_REGRESSORS[setup["regressor"]])
    if setup["regressor"] == "x":
        return [main_cell(setup, model)]
    if abs(setup["beta1"]) > 0.99:
        raise InputError("The slope on y’s own past must be from −0.99 to 0.99.", "beta1")
    return [main_cell(setup, model), *rungs(setup, model, "size", (3, 5, 10, 20))]


def _sample(progress: Progress, row: int) -> Panel:
    cloud, count = Cloud(progress, row, _REGRESSORS[progress["regressor"]]), progress["groups"]

    def means(values: Floats) -> Floats:
        return np.repeat(values.reshape(count, -1).mean(axis=1), progress["size"])

    at = sliding.places(progress, cloud, means)
    inside = cloud.x - means(cloud.x)
    slope, (x, y) = (
        float(inside @ cloud.y / (inside @ inside)),
        (values.reshape(count, -1)[:_MOST_LINES] for values in at),
    )
    ends = (x.min(axis=1), x.max(axis=1))
    heights = (y.mean(axis=1) + slope * (end - x.mean(axis=1)) for end in ends)
    (left, right), (low, high) = ends, heights
    lines = Segments(left, low, right, high, role=Role.SECOND, label="Within", named="", weight=0.7)
    return sliding.sliding_panel(progress, cloud, at, "a", "unit means", [lines])


def _bias(progress: Progress, result: Result) -> Panel:
    ladder, truth = Ladder(progress), progress["beta1"]
    theory = [expected_of(progress, draws, with_axes=False)[1].prediction.mean for draws in ladder.rungs]
    marks = ladder.series(ladder.means("within.lag(y).estimate"), "Within", Role.SECOND, theory)
    marks.append(Rule("y", truth, role=Role.TRUTH, label="Truth", weight=0.7))
    x, y = (
        ladder.axis("periods"),
        Axis("mean slope", padded(truth - (1 + truth) * (2 + truth) / (2 * (3 + truth)), truth, 0.25)),
    )
    return ladder.panel("bias", "Longer panels help", x, y, progress["size"], marks, [result])


def _lesson(progress: Progress, within: Theory) -> Lesson:
    first = (
        "A unit’s own level a raises both its regressor and its y, and the pooled fit takes that for an effect."
        if progress["spread"]
        else "The units do not differ here, so pooling them does no harm."
    )
    second = "Taking each unit’s means off its rows removes a, seen or not. That is the same as an indicator for each."
    if progress["regressor"] == "x":
        return [first, second]
    third = "But the mean of y’s past holds the noise of every period, so taking it off makes a new bias (Nickell). "
    return [
        first,
        second,
        f"{third}More units do not help.",
        *limit_formula(r"\hat\beta_1", within),
    ]


def report(progress: Progress) -> Report:
    run, x, count = Readings(progress), _REGRESSORS[progress["regressor"]], progress["groups"]
    rivals = [run.rival(f"pooled.{x}", "Pooled"), run.rival(f"within.{x}", "Within")]
    means, panels = statistic_of(rivals, "mean"), [_sample(progress, progress.m - 1), run.histograms(rivals)]
    if x != "x":
        panels.append(_bias(progress, means[1]))
    size = f"{count:,} units, {progress['size']:,} periods"
    words = run.words(_lesson(progress, means[1].theory), size=size)
    return report_of(in_columns(panels[:1], panels[1:]), run.tables_of(rivals), words, means, ("slide", "estimates"))


EXPERIMENT = Experiment(
    "panels",
    "Causes",
    3,
    "Panels",
    "Can each unit be its own control?",
    [
        shared.departure("spread", "Units differ by", 1.2, Range(0, 1000, (0, 3)), "units differ by"),
        sliding.SLIDE,
        Choice("regressor", "Regressor", "x", {"x": "An x", "past": "y’s own past"}, in_words=True),
        params.effect("beta1", "Slope β₁", -0.5, 0.95, "β₁"),
        params.noise(0.5),
        params.count("groups", "Units", 8, 3, 5000, 500),
        params.count("size", "Periods", 12, 2, 200, 40),
        shared.level(0.95),
        shared.bins(80),
    ],
    2000,
    cells,
    report,
    presets=[
        Preset(
            "Nickell (1981): y on its past",
            {"regressor": "past", "beta1": 0.5, "spread": 1, "sigma": 1, "groups": 200, "size": 5},
        )
    ],
    sample_panel=of_any_row(_sample),
    keywords="panel data, fixed effects, within estimator, demeaning, longitudinal, Nickell bias, dynamic panel, "
    "unobserved heterogeneity, pooled OLS",
)
