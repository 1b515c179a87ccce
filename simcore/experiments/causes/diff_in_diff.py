"""The untreated show what would have happened anyway, if both would have moved alike."""

from dataclasses import replace

import numpy as np

from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.theme import ESTIMATORS, Role
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range, readable
from simcore.panels.words import Lesson
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.settings import Choice

_PERIODS, _NEVER = 10, 99
_STARTS = {"together": (_NEVER, 6), "staggered": (_NEVER, 8, 5), "all": (7, 3)}  # by cohort; the last starts first
MODEL = """
cohort = ceiling({count}*group/groups)
begins = {begins}
on = time >= begins
gain = on*(effect + extra*(begins > {first}) + growth*(time - begins))
unit = 2*cohort + normal(0, sigma) per group
y = unit + trend*time + drift*(begins == {first})*time + gain + normal(0, sigma)

before_after = ols(y ~ on, absorb = group, where = begins <= size)
two_way = ols(y ~ on, absorb = group + time, se = cluster(group))
watch on truth effect + {late}*extra + {age}*growth
"""


def cells(setup: Setup) -> list[Modelled]:
    starts = _STARTS[setup["starts"]]
    begins = "".join(f"ifelse(cohort == {i}, {start}, " for i, start in enumerate(starts[:-1], start=1))
    treated = [(start, time) for start in starts for time in range(start, _PERIODS + 1)]
    model = MODEL.format(
        count=len(starts),
        begins=f"{begins}{starts[-1]}{')' * (len(starts) - 1)}",
        first=starts[-1],
        late=f"{sum(start > starts[-1] for start, _ in treated)}/{len(treated)}",
        age=f"{sum(time - start for start, time in treated)}/{len(treated)}",
    )
    return [main_cell(setup, model, groups=len(starts) * setup["units"], size=_PERIODS)]


def _means(progress: Progress, row: int) -> Panel:
    cloud, starts, time = Cloud(progress, row, "time"), _STARTS[progress["starts"]], np.arange(1.0, _PERIODS + 1)
    paths, gains = (cloud[name].reshape(len(starts), -1, _PERIODS).mean(axis=1) for name in ("y", "gain"))
    marks, drawn = list[Mark](), list[Mark]()
    for start, path, gain in zip(starts, paths, gains, strict=True):
        name = (
            "Untreated" if start == _NEVER else "Treated" if len(starts) == 2 and _NEVER in starts else f"From {start}"
        )
        role, after = (
            Role.DATA if start == _NEVER else Role.SHADED if start == starts[-1] else Role.FOURTH,
            slice(start - 2, None),
        )
        if start != _NEVER:
            marks.append(Rule("x", start - 0.5, role=role, weight=0.3))
            drawn.append(
                Line(time[after], (path - gain)[after], role=Role.TRUTH, label="If untreated", weight=0.6, tells=True)
            )
        drawn += [Line(time, path, role=role, label=name, weight=1.2), Points(time, path, role=role)]
    if progress["starts"] == "together":
        (untreated, treated), before = paths, starts[-1] - 1
        assumed = (np.full(_PERIODS, treated[:before].mean()), untreated + (treated - untreated)[:before].mean())
        for path, name, role in zip(assumed, ("Before–after", "Diff-in-diff"), ESTIMATORS, strict=False):
            drawn.insert(0, Line(time[before:], path[before:], role=role, label=f"{name} assumes", weight=1.4))
    panel = cloud.panel([*marks, *cloud.points(np.zeros(len(cloud.y), bool)), *cloud.if_drawn(*drawn)])
    return replace(panel, x=Axis("period", (0.6, _PERIODS + 0.4)), y=replace(panel.y, label="mean of y"))


def _lesson(progress: Progress) -> Lesson:
    lesson: Lesson = [
        "Before against after takes the common trend for an effect."
        if progress["trend"]
        else "There is no common trend here.",
        "Difference in differences takes off what the others did meanwhile. It is a fit with an effect for each unit "
        "and each period. The truth is the mean gain over all treated rows.",
        "Here one group has a trend of its own, which no common period effect removes. The lines part before the start."
        if progress["drift"]
        else "It needs the groups to move alike without treatment, as they do here.",
    ]
    if progress["starts"] != "together":
        lesson.append(
            "With staggered starts, early starters also serve as controls for late ones. If gains differ or grow, the "
            "fit is not their plain mean, and can even have the other sign."
        )
    return lesson


def report(progress: Progress) -> Report:
    run = Readings(progress, "effect")
    rivals = [run.rival("before_after.on", "Before–after"), run.rival("two_way.on", "Diff-in-diff")]
    size = f"{progress['units']:,} in each group"
    words = run.words(
        _lesson(progress), lines=1, gist=f"true effect {readable(rivals[0].expected.truth, 3)}", size=size
    )
    panels = in_rows([_means(progress, progress.m - 1), run.histograms(rivals)])
    return report_of(panels, run.tables_of(rivals), words, statistic_of(rivals, "mean"))


EXPERIMENT = Experiment(
    "diff-in-diff",
    "Causes",
    4,
    "Diff-in-diff",
    "What would have happened anyway?",
    [
        shared.departure("trend", "Common trend", 0.5, Range(-1000, 1000, (0, 1)), "common trend"),
        params.effect("drift", "Own trend", 0, 0.5, "own trend"),
        params.effect("effect", "Effect", 2, 4),
        Choice(
            "starts",
            "Starts",
            "together",
            {"together": "Together", "staggered": "Staggered", "all": "Staggered, for all"},
        ),
        params.effect("growth", "Grows by", 0, 1, "growth"),
        params.effect("extra", "Late ones’ extra", 0, 4, "late ones’ extra"),
        params.noise(0.7, least=0),
        params.count("units", "Units in each", 15, 1, 5000, 100),
        shared.level(0.95),
        shared.bins(80),
    ],
    2000,
    cells,
    report,
    presets=[
        Preset("Diverging trends", {"drift": 0.3, "effect": 0}),
        Preset("Growing effects turn the sign", {"starts": "all", "effect": 0.5, "growth": 1}),
        Preset(
            "Naqvi: three units, no noise",
            {"starts": "staggered", "extra": 2, "units": 1, "sigma": 0},
            published=Published("Naqvi, notes on difference in differences", {"two_way.on.mean": 2.909091}),
        ),
    ],
    sample_panel=of_any_row(_means),
    keywords="difference in differences, DiD, DD, parallel trends, two-way fixed effects, TWFE, staggered adoption, "
    "event study, counterfactual, natural experiment",
)
