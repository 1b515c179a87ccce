"""Losing rows by their x costs only precision. Losing them by their y bends the slope."""

from dataclasses import replace

from simcore.errors import InputError
from simcore.figure.report import Panel, Report, in_rows
from simcore.figure.theme import Role
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range
from simcore.panels.samples import straight
from simcore.panels.words import Lesson, limit_formula
from simcore.study import shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice, Number
from simcore.theory.predictions import Theory

MODEL = """
x = normal(0, 1)
y = beta1*x + normal(0, sigma)

everyone = ols(y ~ x)
on_x = ols(y ~ x, where = x >= quantile(x, lost))
on_y = ols(y ~ x, where = {score} >= quantile({score}, lost))
watch x truth beta1
watch correlation = cor(x, y, where = {score} >= quantile({score}, lost))
"""
_SCORES = {"y": "y", "sum": "x + y"}
_LEAST = 8  # rows that are kept


def cells(setup: Setup) -> list[Modelled]:
    if setup["n"] * (1 - setup["lost"]) < _LEAST:
        raise InputError(f"That leaves fewer than {_LEAST} rows. Lose fewer, or raise n.", "lost")
    return [main_cell(setup, MODEL.format(score=_SCORES[setup["score"]]))]


def _sample(progress: Progress, cloud: Cloud, fit: str, score: str) -> Panel:
    kept, truth = cloud.used_by(fit), straight(0, progress["beta1"], Role.TRUTH, "Truth", 0.7)
    lost = cloud.points(~kept, role=Role.DROPPED, label="Lost", named="beside", opacity=0.55)
    marks = [*lost, *cloud.points(kept), replace(truth, named="tip"), *cloud.curves(fit, f"High {score}", weight=1.8)]
    return cloud.panel(marks, fit, f"Only high {score} is seen")


def _lesson(progress: Progress, slope: Theory) -> Lesson:
    if not progress["lost"]:
        return ["No row is lost, so all three fits are the same."]
    score, bent = _SCORES[progress["score"]], progress["beta1"] != (-1 if progress["score"] == "sum" else 0)
    return [
        "A rule that looks only at x leaves the noise as it was. The slope stays unbiased, and is only less precise.",
        f"A rule that looks at {score} keeps some rows for their lucky noise, and more so at one end of x. "
        "More data do not help."
        if bent
        else f"Here {score} is unrelated to x, so the rule shifts the noise alike at every x, and spares the slope.",
        *limit_formula(r"\hat\beta_1", slope),
    ]


def report(progress: Progress) -> Report:
    run, cloud, score = Readings(progress), Cloud(progress, progress.m - 1), _SCORES[progress["score"]]
    rivals = [run.rival("everyone.x", "All rows"), run.rival("on_x.x", "High x"), run.rival("on_y.x", f"High {score}")]
    among = run.mean("watch.correlation", f"Correlation, among high\xa0{score}", role=Role.THIRD)
    means = statistic_of(rivals, "mean")
    second = [means[2], among] if progress["score"] == "sum" else means[2:]
    clouds = [
        replace(_sample(progress, cloud, fit, name), results=statistics.keys(*own))
        for fit, name, own in (("on_x", "x", means[1:2]), ("on_y", score, second))
    ]
    tables, words = run.tables_of(rivals) | {"x with y": [among]}, run.words(_lesson(progress, means[2].theory))
    return report_of(in_rows(clouds, [run.histograms(rivals)]), tables, words, means, ("on_x", "on_y"))


EXPERIMENT = Experiment(
    "selection",
    "Causes",
    2,
    "Selection",
    "What if we see only some of the rows?",
    [
        Number("lost", "Share lost", 0.5, Range(0, 0.99, (0, 0.9)), symbol="share lost", in_gist=True),
        Choice("score", "Second rule", "y", {key: f"High {score}" for key, score in _SCORES.items()}),
        params.effect("beta1", "Slope β₁", 1, symbol="β₁"),
        params.noise(1),
        params.sample_size(200, least=20),
        shared.level(0.95),
        shared.bins(),
    ],
    2000,
    cells,
    report,
    presets=[Preset("Two unrelated scores: the top tenth", {"beta1": 0, "score": "sum", "lost": 0.9})],
    sample_panel=of_any_row(
        lambda progress, row: _sample(progress, Cloud(progress, row), "on_y", _SCORES[progress["score"]])
    ),
    keywords="sample selection, selection bias, truncation, Berkson’s paradox, survivorship, "
    "missing data, attrition, Heckman",
)
