"""A real data set, fitted and diagnosed. Its replications are the fits of resampled rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.data.left_out import left_out
from simcore.estimators.data.regression import DATA_ERRORS, Regression
from simcore.estimators.data.resampling import Resampler
from simcore.estimators.data.specification import Specification
from simcore.experiments.settings import Choice, Flag, RowParam
from simcore.experiments.setup import Counter, Experiment, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.experiments.your_data import diagnosed, fitted, observed, views
from simcore.experiments.your_data.models import compared
from simcore.experiments.your_data.scatter import WITHOUT
from simcore.figure.marks import Link, Segments
from simcore.figure.report import Panel, Report
from simcore.figure.tables import brief_coefficient_table, result_table
from simcore.figure.theme import Role
from simcore.numbers import percent, readable
from simcore.results import statistics

_FAN, _MOST_IN_A_CURVE = 30, 11


def _has_fan(model: Specification, view: fitted.View | None) -> bool:
    return view is not None and not (view.group or view.holds_others) and len(model.slopes) <= _MOST_IN_A_CURVE


def cells(setup: Setup) -> list[Cell[Resampler]]:
    model, term = observed.model_and_term(setup)
    return [observed.resampling_cell(setup, "pairs", with_curve=_has_fan(model, fitted.view_of(model, term, True)))]


def _fan(draws: Draws, model: Specification, view: fitted.View, panel: Panel) -> Segments:
    pieces = 1 if model.degree == 1 and not (model.formulas.formula or view.mean) else 24
    grid = np.linspace(*(_ends(model, view) if model.formulas.formula else panel.x.limits), pieces + 1)
    basis = model.fit.rows_at(fitted.regressors_along(model, {view.x: grid}))
    curves = np.array([draws[f"basis_{i}"].latest(_FAN) for i in range(len(basis))]).T @ basis
    x, curves = np.broadcast_to(grid, curves.shape), fitted.on_its_scale(view, curves)
    link = Link.latest("pairs", draws.count, len(curves), each=pieces)
    ends = (x[:, :-1].ravel(), curves[:, :-1].ravel(), x[:, 1:].ravel(), curves[:, 1:].ravel())
    return Segments(*ends, True, link, role=Role.SIMULATED, label="Refits", weight=0.4, opacity=0.4)


@lru_cache(maxsize=5)
def _ends(model: Specification, view: fitted.View) -> tuple[float, float]:
    x = model.frame.values(view.x)
    return float(x.min()), float(x.max())


def _about_errors(fit: Regression, level: float, kind: str) -> Lesson:
    if fit.clusters:
        assumed = (
            f"They allow for any correlation inside each of the {fit.clusters.size:,} clusters, and for none across."
        )
    elif fit.family:
        assumed = "Classical errors assume that y varies about its mean just as its law says. HC0 to HC3 do not."
    else:
        assumed = (
            "Classical errors assume that the noise is equally large everywhere"
            f"{', once it is weighted' if fit.is_weighted else ''}. HC0 to HC3 do not, and HC3 is usually the most "
            "cautious. A prediction band always assumes it, and normal noise too."
        )
    used = f"Intervals and p-values use {fit.kind_used(kind)} standard errors with {fit.about_quantiles(kind)}."
    if fit.kind_used(kind) == "CR2":
        return [used, assumed]
    return [used, formula(r"\hat\beta \pm @\cdot se(\hat\beta)", fit.critical(level)), assumed]


def _lesson(fit: Regression, view: fitted.View | None, level: float, kind: str) -> Lesson:
    lesson = _about_errors(fit, level, kind)
    units = f"{fit.clusters.size:,} whole clusters" if fit.clusters else "n of the rows"
    resampling = f"Each replication draws {units} with replacement and fits them again, as if the study were repeated."
    if fit.family:
        return [f"A coefficient is the change in {fit.family.scale} for one more of its variable.", *lesson, resampling]
    if view and view.undo:
        lesson.append(
            f"The curve undoes the {view.undo}. With symmetric noise it is the median of y, and not its mean."
        )
    if len(fit.terms) - fit.intercept > 1 or fit.effects:
        lesson.append(
            "A coefficient is the slope between what the other regressors leave of y and of its own variable."
        )
    return [*lesson, resampling]


def _hint(progress: Progress, model: Specification, row: int | None) -> str:
    if row:
        return "Click the cross to put the row back."
    run = "" if progress.m or progress["view"] in diagnosed.PANELS else "Run resamples the rows. "
    return f"{run}Click a point for the fit without it." + " Drop your own file here." * (
        bool(model.data.example) and not run
    )


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    model, term, level, kind = draws.cell.model.model, draws.cell.model.term, progress["level"], progress["se"]
    fit, view, name = model.fit, fitted.view_of(model, term, progress["original"]), progress["view"]
    (main, *others), tables, results, notes = views.shown(name, model, term, view, level, kind, progress[WITHOUT])
    if view and _has_fan(model, view):
        main = replace(main, marks=[_fan(draws, model, view, main), *main.marks])
    coefficients = fit.coefficients(level, kind)
    spread = replace(observed.bootstrap_se(draws), label=f"SE of {fit.terms[term][:16]}")
    ends = "\xa0to\xa0".join(readable(end[term], 3) for end in (coefficients.low, coefficients.high))
    said = (f"Coefficient of {fit.terms[term]}", f"{percent(level)} interval: {ends}")
    estimate = views.observed_result("slope", "estimate", coefficients.estimate[term], *said, Role.SIMULATED)
    results = [replace(result, subject=spread.subject) for result in (estimate, *results)]
    gone = left_out(model, progress[WITHOUT])
    lesson = [*views.how_to_read(name, model), *_lesson(fit, view, level, kind)]
    words = observed.data_words(model, lesson, [*fit.notes(kind), *notes], _hint(progress, model, gone and gone.row))
    if gone:
        also = f"with and without row {gone.row}"
        words = replace(words, process=f"{words.process}, {also}", gist=[*words.gist, also])
    panels, focus = [main, *others], tuple(panel.key for panel in (main, *others[:1]))
    if name in diagnosed.PANELS:  # the resamples would take room, and answer another question
        return Report(panels, [*results, spread], tables, words, focus, statistics.keys(*results))
    tables = [*tables, result_table("Resampled", [spread], with_gap=False)]
    brief = [brief_coefficient_table(fit.terms, coefficients, level)]
    return Report(panels, [*results, spread], tables, words, focus, statistics.keys(*results, spread), brief=brief)


_compared = lru_cache(maxsize=2)(compared)


def compare(report: Report, setups: Sequence[Setup]) -> Report:
    tables, notes = _compared(tuple((Specification.of(setup.values), setup["se"]) for setup in setups))
    return replace(
        report, tables=[*tables, *report.tables], words=replace(report.words, notes=[*notes, *report.words.notes])
    )


EXPERIMENT = Experiment(
    name="data",
    chapter="Your data",
    position=1,
    title="Fit",
    question="What does a regression make of these data?",
    params=[
        *observed.MODEL_PARAMS,
        Choice("view", "View", "overview", views.VIEWS, display=True, shared=True, in_bar=True, opens_on="fit"),
        RowParam(WITHOUT, "Without row", None, display=True, shared=True),
        Choice("se", "Errors", "classical", {kind: kind for kind in DATA_ERRORS}, display=True),
        Flag("original", "Draw on the original scale", True, display=True, shared=True),
    ],
    m=1000,
    cells=cells,
    report=report,
    sample_panel=fitted.resample_panel,
    presets=observed.PRESETS,
    counter=Counter("m", "resamples"),
    is_observed=True,
    compare=compare,
    keywords="CSV, Excel, Stata, SPSS, RData, formula, diagnostics, residual plot, compare models, real data, "
    "logit, probit, Poisson regression, lowess, scale-location, Cook’s distance, Breusch-Pagan, influence, outlier",
)
