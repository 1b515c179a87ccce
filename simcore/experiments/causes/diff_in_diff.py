"""The untreated show what would have happened anyway, if both would have moved alike."""

import re
from dataclasses import replace

import numpy as np

from simcore.experiments import shared
from simcore.experiments.cells import cell_for
from simcore.experiments.reports import compared, estimates, of_any_row, report_of, tables_of
from simcore.experiments.settings import Choice
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup, Written
from simcore.experiments.words import Lesson, words
from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.theme import ESTIMATORS, Role
from simcore.numbers import Range, readable
from simcore.pictures.scatter import Scatter

_PERIODS, _NEVER = 10, 99
_STARTS = {"together": (_NEVER, 6), "staggered": (_NEVER, 8, 5), "all": (7, 3)}  # by cohort; the last starts first
MODEL = """
groups = {groups}
size = 10
cohort = ceiling({count}*group/groups)
begins = {begins}
on = time >= begins
gain = on*(effect + extra*(begins > {first}) + growth*(time - begins))
unit = 2*cohort + normal(0, sigma) per group
y = unit + trend*time + drift*(begins == {first})*time + gain + normal(0, sigma)

before_after = ols(y ~ on, absorb = group, where = begins <= size)  # Before–after
two_way = ols(y ~ on, absorb = group + time, se = cluster(group))  # Diff-in-diff
watch on truth effect + {late}*extra + {age}*growth  # effect

show sample(y ~ time, by = on)
show histogram(on)
"""


def model(setup: Setup) -> Written:
    starts = _STARTS[setup["starts"]]
    begins = "".join(f"ifelse(cohort == {i}, {start}, " for i, start in enumerate(starts[:-1], start=1))
    treated = [(start, time) for start in starts for time in range(start, _PERIODS + 1)]
    text = MODEL.format(
        groups=len(starts) * setup["units"],
        count=len(starts),
        begins=f"{begins}{starts[-1]}{')' * (len(starts) - 1)}",
        first=starts[-1],
        late=f"{sum(start > starts[-1] for start, _ in treated)}/{len(treated)}",
        age=f"{sum(time - start for start, time in treated)}/{len(treated)}",
    )
    return Written(text)


def _group_means(progress: Progress, row: int | None = None) -> Panel:
    scatter, starts, time = (
        Scatter(progress.simulation(), "time", row=row),
        _STARTS[progress["starts"]],
        np.arange(1.0, _PERIODS + 1),
    )
    means, gains = (scatter[name].reshape(len(starts), -1, _PERIODS).mean(axis=1) for name in ("y", "gain"))
    marks, drawn = list[Mark](), list[Mark]()
    for start, path, gain in zip(starts, means, gains, strict=True):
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
        (untreated, treated), before = means, starts[-1] - 1
        assumed = (np.full(_PERIODS, treated[:before].mean()), untreated + (treated - untreated)[:before].mean())
        for path, name, role in zip(assumed, ("Before–after", "Diff-in-diff"), ESTIMATORS, strict=False):
            drawn.insert(0, Line(time[before:], path[before:], role=role, label=f"{name} assumes", weight=1.4))
    panel = scatter.panel([*marks, *scatter.points(np.zeros(len(scatter.y), bool)), *scatter.if_drawn(*drawn)])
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


def _stated(setup: Setup) -> dict[str, str]:
    trend, drift, effect, growth, extra, sigma = (
        readable(setup[key]) for key in ("trend", "drift", "effect", "growth", "extra", "sigma")
    )
    own = f" + {drift}·time·first" * bool(setup["drift"])
    gain = effect + f" + {extra}·late" * bool(setup["extra"]) + f" + {growth}·(time − start)" * bool(setup["growth"])
    starts = " or ".join("never" if start == _NEVER else str(start) for start in _STARTS[setup["starts"]][::-1])
    lines = [
        f"y = unit + {trend}·time{own} + gain + N(0, {sigma}²)",
        f"gain = {gain}, from the start on",
        f"start = {starts}",
    ]
    return {
        line: re.sub(r"(, )?[a-z][a-z ]+[a-z]| or ", r"\\text{\g<0>}", line)
        .replace("·", r"\,")
        .replace("²", "^2")
        .replace("−", "-")
        for line in lines
    }


def report(progress: Progress) -> Report:
    rivals, size = progress.simulation().quantities, f"{progress['units']:,} in each group"
    gist = f"true effect {readable(rivals[0].expected.truth, 3)}"
    said = words(progress, _lesson(progress), gist, size, _stated(progress.setup))
    return report_of(
        in_rows([_group_means(progress), estimates(rivals)]), tables_of(rivals), said, compared(rivals, "mean")
    )


EXPERIMENT = Experiment(
    name="diff-in-diff",
    chapter="Causes",
    position=4,
    title="Diff-in-diff",
    question="What would have happened anyway?",
    params=[
        shared.departure("trend", "Common trend", 0.5, Range(-1000, 1000, (0, 1)), "common trend"),
        shared.effect("drift", "Own trend", 0, 0.5, "own trend"),
        shared.effect("effect", "Effect", 2, 4),
        Choice(
            "starts",
            "Starts",
            "together",
            {"together": "Together", "staggered": "Staggered", "all": "Staggered, for all"},
        ),
        shared.effect("growth", "Grows by", 0, 1, "growth"),
        shared.effect("extra", "Late ones’ extra", 0, 4, "late ones’ extra"),
        shared.noise(0.7, least=0),
        shared.count("units", "Units in each", 15, 1, 5000, 100),
        shared.level(0.95),
        shared.bins(80),
    ],
    m=2000,
    model=model,
    cells=lambda setup: [cell_for(setup)],
    report=report,
    sample_panel=of_any_row(_group_means),
    presets=[
        Preset("Diverging trends", {"drift": 0.3, "effect": 0}),
        Preset("Growing effects turn the sign", {"starts": "all", "effect": 0.5, "growth": 1}),
        Preset(
            "Naqvi: three units, no noise",
            {"starts": "staggered", "extra": 2, "units": 1, "sigma": 0},
            published=Published("Naqvi, notes on difference in differences", {"two_way.on.mean": 2.909091}),
        ),
    ],
    keywords="difference in differences, DiD, DD, parallel trends, two-way fixed effects, TWFE, staggered adoption, "
    "event study, counterfactual, natural experiment",
)
