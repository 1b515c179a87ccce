"""Losing rows by their x costs only precision. Losing them by their y bends the slope."""

from simcore.errors import InputError
from simcore.experiments import shared
from simcore.experiments.cells import cell_for
from simcore.experiments.reports import compared, estimates, leading, of_any_row, report_of, tables_of
from simcore.experiments.settings import Choice, Number
from simcore.experiments.setup import Experiment, Preset, Progress, Setup, Written
from simcore.experiments.words import Lesson, limit_formula, words
from simcore.figure.report import Panel, Report, in_rows
from simcore.figure.theme import Role
from simcore.numbers import Range
from simcore.pictures.scatter import Scatter
from simcore.results.cells import ModelCell
from simcore.theory.predictions import Theory

MODEL = """
x = normal(0, 1)
y = beta1*x + normal(0, sigma)

everyone = ols(y ~ x)  # All rows
on_x = ols(y ~ x, where = x >= quantile(x, lost))  # High x
on_y = ols(y ~ x, where = {score} >= quantile({score}, lost))  # High {score}
watch x truth beta1  # slope
watch correlation = cor(x, y, where = {score} >= quantile({score}, lost))

show sample(y ~ x)
show histogram(x)
"""
_SCORES = {"y": "y", "sum": "x + y"}
_LEAST = 8  # rows that are kept


def cells(setup: Setup) -> list[ModelCell]:
    if setup["n"] * (1 - setup["lost"]) < _LEAST:
        raise InputError(f"That leaves fewer than {_LEAST} rows. Lose fewer, or raise n.", "lost")
    return [cell_for(setup)]


def _sample(progress: Progress, row: int | None = None, fit: str = "on_y") -> Panel:
    scatter, label = Scatter(progress.simulation(), row=row), progress.simulation().labels[fit]
    kept = scatter.sample.wanted_by(scatter.model.estimator(fit).problem)
    lost = scatter.points(~kept, role=Role.DROPPED, label="Lost", named="beside", opacity=0.55)
    marks = [*lost, *scatter.points(kept), *scatter.truth(), *scatter.curves(fit, label, weight=1.8)]
    return scatter.panel(marks, fit, f"Only {label.lower()} is seen")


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
    simulation = progress.simulation()
    rivals, caption = simulation.of_term("x"), f"Correlation, among high\xa0{_SCORES[progress['score']]}"
    means, among = (
        compared(rivals, "mean"),
        simulation["watch.correlation"].but(role=Role.THIRD).result("mean", caption, caption),
    )
    second = [means[2], among] if progress["score"] == "sum" else means[2:]
    clouds = [leading(_sample(progress, fit="on_x"), "on_x", means[1]), leading(_sample(progress), "on_y", *second)]
    tables, said = tables_of(rivals) | {"x with y": [among]}, words(progress, _lesson(progress, means[2].theory))
    return report_of(in_rows(clouds, [estimates(rivals)]), tables, said, means, ("on_x", "on_y"))


EXPERIMENT = Experiment(
    name="selection",
    chapter="Causes",
    position=2,
    title="Selection",
    question="What if we see only some of the rows?",
    params=[
        Number("lost", "Share lost", 0.5, Range(0, 0.99, (0, 0.9)), symbol="share lost", in_gist=True),
        Choice("score", "Second rule", "y", {key: f"High {score}" for key, score in _SCORES.items()}),
        shared.effect("beta1", "Slope β₁", 1, symbol="β₁"),
        shared.noise(1),
        shared.sample_size(200, least=20),
        shared.level(0.95),
        shared.bins(),
    ],
    m=2000,
    model=lambda setup: Written(MODEL.format(score=_SCORES[setup["score"]])),
    cells=cells,
    report=report,
    sample_panel=of_any_row(_sample),
    presets=[Preset("Two unrelated scores: the top tenth", {"beta1": 0, "score": "sum", "lost": 0.9})],
    keywords="sample selection, selection bias, truncation, Berkson’s paradox, survivorship, "
    "missing data, attrition, Heckman",
)
