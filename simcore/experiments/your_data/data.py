"""A real data set, fitted and diagnosed. Its replications are the fits of resampled rows."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
import scipy

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.inference import t_critical
from simcore.estimators.linear import ERROR_KINDS
from simcore.estimators.observed import Coefficients, Regression, Wald
from simcore.estimators.resampling import Resampler, Specification
from simcore.figure.marks import Band, Line, Link, Mark, Points, Rule, Segments
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import (
    anova_table,
    brief_coefficient_table,
    coefficient_table,
    number_table,
    result_table,
    wald_table,
)
from simcore.figure.theme import Role
from simcore.numbers import percent, readable
from simcore.panels import observed
from simcore.panels.samples import MOST_POINTS, padded, thinned
from simcore.panels.words import Lesson, formula
from simcore.study import statistics
from simcore.study.experiment import Counter, Experiment, Progress, Setup
from simcore.study.settings import Choice
from simcore.theory.predictions import Theory

_FAN = 30


def cells(setup: Setup) -> list[Cell[Resampler]]:
    return [observed.resampling_cell(setup, "pairs", with_curve=len(setup["data"].names) == 2)]


def _scatter(x: Floats, y: Floats, counted: bool = False) -> Points:
    """When there are too many to draw, the few most extreme are kept too. More would look like clusters."""
    kept = thinned(len(x))
    if len(x) > MOST_POINTS:
        extremes = [np.argpartition(values, 3)[:3] for values in (x, y, -x, -y)]
        kept = np.unique(np.concatenate([thinned(len(x), MOST_POINTS - 12), *extremes]))
    weight, total = 1.1 if len(x) <= 100 else 0.55, len(x) * (counted and len(kept) < len(x))
    return Points(
        x[kept], y[kept], total=total, role=Role.DATA, label="Observations", named="", weight=weight, opacity=0.75
    )


def _axis(label: str, *values: Floats) -> Axis:
    known = np.concatenate([v[np.isfinite(v)] for v in values])
    return Axis(label, padded(known.min(), known.max(), 0.07) if len(known) else (-1, 1), holds=False)


def _fit_panel(model: Specification, level: float, kind: str) -> Panel:
    fit, (y_name, x_name, *more) = model.fit, model.data.names
    marks: list[Mark] = []
    if more:
        x, x_name = fit.y - fit.residuals, f"fitted {y_name}"
        grid = centre = np.array(padded(x.min(), x.max(), 0.07))
        half = np.zeros(2)
    else:
        x = fit.regressors[x_name]
        grid = np.linspace(*padded(x.min(), x.max(), 0.07 if model.degree < 3 else 0.01), 101)
        centre, se = fit.predict({x_name: grid}, kind)
        half, wide = (t_critical(level, fit.df) * error for error in (se, np.hypot(se, fit.residual_sd)))
        marks += [
            Band(grid, centre - wide, centre + wide, role=Role.THIRD, label=f"{percent(level)} prediction"),
            Band(
                grid, centre - half, centre + half, role=Role.SECOND, label=f"{percent(level)} confidence", opacity=1.8
            ),
        ]
    marks += [Line(grid, centre, role=Role.SIMULATED, label="Fit", weight=1.3), _scatter(x, fit.y, counted=True)]
    reach = min(2 * np.nan_to_num(fit.residual_sd), np.ptp(fit.y) / 3)
    y_axis = _axis(y_name, np.array([fit.y.min() - reach, fit.y.max() + reach]))
    return Panel("fit", model.data.title, _axis(x_name, x), y_axis, marks, (0, 0), (2, 2))


def _diagnostics(fit: Regression) -> list[Panel]:
    fitted, zero = fit.y - fit.residuals, Rule("y", 0, role=Role.DATA, weight=0.4)
    standard = fit.residuals / ((fit.residual_sd or math.nan) * np.sqrt(fit.design.slack))
    ordered, leverage = np.sort(standard[np.isfinite(standard)]), fit.design.leverage
    normal = scipy.special.ndtri((np.arange(len(ordered)) + 0.5) / max(len(ordered), 1))
    ends, size = np.array([-6.0, 6.0]), _axis("standardised", ordered, np.array([-2.0, 2.0]))
    pinned = int(np.isnan(fit.design.slack).sum())
    return [
        Panel(
            "residuals",
            "Residuals",
            _axis("fitted", fitted),
            _axis("residual", fit.residuals),
            [zero, _scatter(fitted, fit.residuals)],
            (0, 2),
            (1, 2),
        ),
        Panel(
            "qq",
            "Normal Q–Q",
            _axis("normal quantile", normal),
            size,
            [Line(ends, ends, role=Role.DATA, weight=0.4), _scatter(normal, ordered)],
            (1, 2),
        ),
        Panel(
            "leverage",
            "Leverage",
            _axis("leverage", leverage, np.zeros(1)),
            size,
            [zero, _scatter(leverage, np.nan_to_num(standard))],
            (1, 3),
            note=f"{pinned} at leverage 1, drawn at 0." if pinned else "",
        ),
    ]


@lru_cache(maxsize=5)
def _still_parts(model: Specification, level: float, kind: str) -> tuple[Coefficients, Wald | None, list[Panel]]:
    """All that the replications do not change."""
    return (
        model.fit.coefficients(level, kind),
        model.fit.wald(kind),
        [_fit_panel(model, level, kind), *_diagnostics(model.fit)],
    )


def _fan(draws: Draws, model: Specification, panel: Panel) -> Segments:
    fit, pieces = model.fit, 1 if model.degree == 1 else 24
    grid = np.linspace(*panel.x.limits, pieces + 1)
    basis = fit.rows_at({model.data.names[1]: grid})
    curves = np.array([draws[f"basis_{i}"].latest(_FAN) for i in range(len(basis))]).T @ basis
    x = np.broadcast_to(grid, curves.shape)
    link = Link.latest("pairs", draws.count, len(curves), each=pieces)
    ends = (x[:, :-1].ravel(), curves[:, :-1].ravel(), x[:, 1:].ravel(), curves[:, 1:].ravel())
    return Segments(*ends, True, link, role=Role.SIMULATED, label="Refits", weight=0.4, opacity=0.4)


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    model = draws.cell.process.model
    term = draws.cell.process.term
    level = progress["level"]
    kind = progress["se"]
    fit, (coefficients, wald, (main, *diagnostics)) = model.fit, _still_parts(model, level, kind)
    if len(model.data.names) == 2:
        main = replace(main, marks=[_fan(draws, model, main), *main.marks])
    spread = replace(observed.bootstrap_se(draws), label=f"SE of {fit.terms[term][:16]}")
    value = coefficients.estimate[term]
    caption = f"Coefficient of {fit.terms[term]}"
    estimate = Result(ResultKey("data", "slope", "estimate"), "estimate", value, math.nan, Theory(), 1, caption=caption)
    ends = "\xa0to\xa0".join(readable(end[term], 3) for end in (coefficients.low, coefficients.high))
    estimate = replace(estimate, detail=f"{percent(level)} interval: {ends}")
    sums = [("s", fit.residual_sd), ("R²" if model.intercept else "R² (uncentred)", fit.anova.r_squared)]
    tables = [
        coefficient_table(fit.terms, coefficients, level, kind),
        number_table(("Fit", ""), sums),
        anova_table(fit.anova, model.intercept, beside_wald=wald is not None),
        *([wald_table(wald)] if wald else []),
        result_table("Resampled", [spread], with_gap=False),
    ]
    lesson: Lesson = [
        f"Intervals and p-values use {kind} standard errors with t quantiles on {fit.df:,} degrees of freedom.",
        formula(r"\hat\beta \pm @\cdot se(\hat\beta)", t_critical(level, fit.df)),
        "Classical errors assume that the noise is equally large everywhere. HC0 to HC3 do not, and HC3 is usually "
        "the most cautious. The prediction band always assumes it, and normal noise too.",
        "A curve in the residuals means the wrong shape, a funnel means unequal noise, and a bend in the Q–Q plot "
        f"means noise that is not normal. The mean leverage is {readable(len(fit.terms) / fit.n, 3)}; a point far "
        "above that can steer the fit alone.",
        "Each replication draws n of the rows with replacement and fits them again, as if the study were repeated.",
    ]
    hint = "Drop your own file here." if model.data.example else ""
    brief = [brief_coefficient_table(fit.terms, coefficients, level)]
    words = observed.data_words(model, lesson, fit.notes(kind), hint)
    results, focus = [estimate, spread], ("fit", "residuals")
    return Report([main, *diagnostics], results, tables, words, focus, statistics.keys(*results), brief=brief)


EXPERIMENT = Experiment(
    "data",
    "Your data",
    1,
    "Fit",
    "What does least squares make of these data?",
    [*observed.MODEL_PARAMS, Choice("se", "Errors", "classical", {kind: kind for kind in ERROR_KINDS}, display=True)],
    1000,
    cells,
    report,
    presets=observed.PRESETS,
    counter=Counter("m", "resamples"),
    is_observed=True,
)
