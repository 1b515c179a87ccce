"""Rows that share their group’s x and noise tell less than as many independent ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.figure.marks import Mark, Points, Rule, Segments
from simcore.figure.report import Axis, Panel, Report, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab.expectations import expected_of
from simcore.lab.ladder import Ladder
from simcore.lab.results import results_of
from simcore.modelled import params
from simcore.modelled.cells import main_cell, rungs
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range, readable
from simcore.panels.samples import straight
from simcore.panels.words import Lesson, formula
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Published

MODEL = """
school_x = normal(0, 1) per group
school_noise = normal(0, 1) per group
x = sqrt(rho)*school_x + normal(0, sqrt(1 - rho))
y = x + sqrt(rho)*school_noise + normal(0, sqrt(1 - rho))

classical = ols(y ~ x)
clustered = ols(y ~ x, se = cluster(group))
watch x truth 1
"""
_NAMES = {"classical": "Classical", "clustered": "Clustered"}


def _sample(progress: Progress, row: int) -> Panel:
    cloud = Cloud(progress, row)
    x, y = (values.reshape(progress["groups"], -1)[:60] for values in (cloud.x, cloud.y))
    x, y, centres = x[:, :40], y[:, :40], [values.mean(axis=1) for values in (x, y)]
    from_x, from_y = (np.repeat(centre, x.shape[1]) for centre in centres)
    spokes = Segments(from_x, from_y, x.ravel(), y.ravel(), role=Role.DATA, weight=0.3, opacity=0.3)
    schools = Points(centres[0], centres[1], role=Role.SHADED, label="School means", named="beside", weight=1.6)
    truth = replace(straight(0, 1, Role.TRUTH, "Truth", 0.7), named="tip")
    points = cloud.points(weight=0.5, opacity=0.6)
    return cloud.panel(
        [*cloud.if_drawn(spokes), *points, *cloud.if_drawn(schools), truth, *cloud.curves("classical", "Fit")]
    )


def _coverage(progress: Progress, results: Sequence[Result]) -> Panel:
    ladder, level = Ladder(progress), progress["level"]
    marks: list[Mark] = [Rule("y", level, role=Role.TEXTBOOK, label="Claimed", weight=0.8)]
    for place, (label, role) in enumerate(zip(_NAMES.values(), ESTIMATORS, strict=False)):
        shares = []
        for draws in ladder.rungs:
            expected = expected_of(progress, draws, with_axes=False)[place]
            shares += results_of(
                draws, expected._replace(uses_normal=progress["quantile"] == "normal"), level, ["coverage"]
            )
        marks += ladder.series([share.value for share in shares], label, role, [share.theory for share in shares])
    x, y = ladder.axis("schools", log=True), Axis("covers the truth", (0, 1.03), closed=True)
    return ladder.panel("coverage", "With fewer schools", x, y, progress["groups"], marks, results)


def _lesson(progress: Progress) -> Lesson:
    factor, n = 1 + (progress["size"] - 1) * progress["rho"] ** 2, progress["groups"] * progress["size"]
    shared_part: Lesson = [
        "Pupils of one school share a part of x and of the noise. The slope stays unbiased, but with many schools "
        "its variance is this many times the classical one:",
        formula(r"1 + (\text{pupils} - 1)\,\rho^2 = @", factor, digits=3),
        f"So these {n:,} pupils are worth about {readable(n / factor, 2)} independent ones.",
    ]
    return [
        *(
            shared_part
            if progress["rho"]
            else ["With ρ = 0 the pupils are independent, and classical errors are right."]
        ),
        "Clustered errors treat each school as one observation. With few schools they cover too seldom.",
    ]


def report(progress: Progress) -> Report:
    run = Readings(progress)
    rivals = [run.rival(f"{fit}.x", label) for fit, label in _NAMES.items()]
    covers = statistic_of(rivals, "coverage")
    panels = in_columns([_sample(progress, progress.m - 1), _coverage(progress, covers)], [run.intervals(rivals)])
    size = f"{progress['groups']:,} schools of {progress['size']:,}"
    tables = {
        "Covers the truth": covers,
        "The slope": [replace(r, label=r.key.statistic) for r in rivals[0].results[:2]],
    }
    return report_of(
        panels, tables, run.words(_lesson(progress), gist="true slope 1", size=size), covers, ("sample", "intervals")
    )


EXPERIMENT = Experiment(
    "clusters",
    "Assumptions",
    7,
    "Clusters",
    "Are 300 pupils in ten schools 300 observations?",
    [
        shared.departure("rho", "School’s share ρ", 0.5, Range(0, 0.99, (0, 0.9)), "ρ"),
        params.count("groups", "Schools", 10, 3, 1000, 100),
        params.count("size", "Pupils in each", 30, 2, 1000, 100),
        shared.level(0.95),
        shared.QUANTILE,
    ],
    2000,
    lambda setup: [main_cell(setup, MODEL), *rungs(setup, MODEL, "groups", (3, 5, 10, 20, 50))],
    report,
    presets=[
        Preset("Five schools", {"groups": 5}),
        Preset(
            "Cameron, Gelbach and Miller",
            {"quantile": "normal"},
            published=Published(
                "Cameron, Gelbach and Miller (2008), table 2, as 1 less the share rejected",
                {"classical.x.coverage": 0.521, "clustered.x.coverage": 0.868},
            ),
        ),
    ],
    sample_panel=of_any_row(_sample),
    keywords="clustered standard errors, cluster-robust, Moulton, intraclass correlation, ICC, "
    "design effect, multilevel",
)
