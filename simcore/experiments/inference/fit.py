"""One sample and everything computed from it. Its points can be moved, added and deleted."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats, centred, dot
from simcore.engine.draws import Draws
from simcore.errors import InputError
from simcore.estimators.data.regression import Anova, Coefficients, Regression
from simcore.estimators.kernels.line import COEFFICIENTS
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import noise_tails, tails_of
from simcore.experiments.settings import PointsParam
from simcore.experiments.setup import Counter, Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.headline import rounded
from simcore.figure.marks import Bars, Mark, Rule, Segments, Text
from simcore.figure.report import (
    Axis,
    BigNumber,
    Panel,
    Report,
    Table,
)
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import anova_table, coefficient_table, number_table
from simcore.figure.theme import Role
from simcore.model.process import observed_process
from simcore.numbers import readable
from simcore.pictures.parts import (
    MOST_POINTS,
    data_points,
    padded,
    straight,
    thinned,
)
from simcore.pictures.scatter import Scatter
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.theory.predictions import Theory
from simcore.theory.x_laws import class_sample

MODEL = f"""{line.PROCESS}{line.FIT}
show sample(y ~ x)
show residuals(line)
"""
_PARTS = (("Model", Role.SECOND), ("Residual", Role.FOURTH), ("Total", Role.THIRD))
_MOST_STICKS = 120  # more would be a solid block
_NO_ANOVA = Anova((1, 0, 0), (math.nan,) * 3, math.nan, math.nan, math.nan)
_NO_FIT = Coefficients(*[np.full(2, np.nan)] * 7)


def cells(setup: Setup) -> list[ModelCell]:
    (cell,) = line.cells(setup, line.WITH_ERRORS)
    if setup["points"]:
        return [replace(cell, first=observed_process(*np.array(setup["points"]).T))]
    return [replace(cell, first=observed_process(*class_sample())) if line.is_class_process(setup, cell) else cell]


def _title(progress: Progress) -> str:
    if progress.m == 1 and progress.setup.cells[0].first:
        return "The edited sample" if progress["points"] else "The class sample"
    return f"Sample {progress.m:,}" if progress.m else "The true line"


def _including(axis: Axis, values: Floats) -> Axis:
    low, high = padded(values.min(), values.max())
    return replace(axis, limits=(min(axis.limits[0], low), max(axis.limits[1], high)))


def _panels(progress: Progress, x: Floats, y: Floats, intercept: float, slope: float, anova: Anova) -> list[Panel]:
    scatter = Scatter(progress.simulation())
    x_axis, y_axis = scatter.x_axis, scatter.y_axis
    if progress["points"] and len(x):
        x_axis, y_axis = _including(x_axis, x), _including(y_axis, y)
    points = data_points(x, y)
    level = float(y.mean()) if len(y) else math.nan
    fitted_line = straight(intercept, slope, Role.SIMULATED, "Fit")
    some = thinned(len(points.x), _MOST_STICKS)
    at, observed = points.x[some], points.y[some]
    flat, fitted = np.full(len(at), level), intercept + slope * at
    sticks = [
        Segments(at, start, at, end, role=role, label=name, named="", weight=0.7)
        for (name, role), (start, end) in zip(
            _PARTS, ((flat, fitted), (fitted, observed), (flat, observed)), strict=True
        )
    ]
    editable = replace(points, edits="points" if 0 < len(x) <= MOST_POINTS else "")
    main = [
        straight(progress["beta0"], progress["beta1"], Role.TRUTH, "Truth"),
        fitted_line,
        replace(sticks[1], label="Residuals", named="end"),
        editable,
    ]
    panels = [Panel("sample", _title(progress), x_axis, y_axis, main, (0, 0), (2, 2))]
    bare = replace(x_axis, label=""), replace(y_axis, label="")
    for index, place in ((2, (0, 2)), (0, (0, 3)), (1, (1, 2))):
        marks: list[Mark] = [
            Rule("y", level, role=Role.DATA, label="Mean of y", named="", weight=0.4),
            replace(fitted_line, named="", weight=0.6),
            sticks[index],
            replace(points, weight=0.55, total=0),
        ]
        name = _PARTS[index][0]
        panels.append(Panel(name.lower(), f"{name} SS {readable(anova.ss[index])}", bare[0], bare[1], marks, place))
    return [*panels, _sum_panel(anova)]


def _sum_panel(anova: Anova) -> Panel:
    model, _, total = anova.ss
    marks: list[Mark] = [
        Bars(np.array([left, left + 0.8]), np.array([ss]), base=base, role=role)
        for (_, role), ss, left, base in zip(_PARTS, anova.ss, (0.1, 0.1, 1.1), (0, model, 0), strict=True)
    ]
    if total > 0:
        marks.append(Text(0.5, total, "residual", role=Role.FOURTH))
        marks.append(Text(0.5, max(model / 2 - total / 10, 0), "model", role=Role.DATA))
    x_axis = Axis("", (0, 2), ticks=((0.5, "parts"), (1.5, "total")))
    y_axis = Axis("", (0, 1.25 * total), holds=False)
    return Panel("sums", "They add up", x_axis, y_axis, marks, (1, 3))


def _results(setup: Setup, draws: Draws, fit: Coefficients, anova: Anova, sums: dict[str, float]) -> list[Result]:
    def plain(quantity: str, statistic: str, value: float, column: str = "") -> Result:
        how = statistics.statistic("last", draws[column]) if column else None
        key = ResultKey(draws.cell.name, quantity, statistic)
        return Result(key, f"{quantity} {statistic}", float(value), math.nan, Theory(), 1, statistic=how)

    results, tails = [], tails_of(setup, draws.cell)
    for i, (name, truth) in enumerate((("intercept", setup["beta0"]), ("slope", setup["beta1"]))):
        estimate, error = plain(name, "estimate", fit.estimate[i], name), float(fit.se[i]) if tails.has(2) else math.nan
        results.append(
            replace(estimate, mc_se=error, theory=tails.theory(1, truth, "exact"), caption=name.capitalize())
        )
        own_error = plain(name, "se", fit.se[i], f"{name}_se")
        results.append(replace(own_error, caption=f"Standard error of the {name}", detail="from one sample"))
        columns = {"t": fit.t, "p": fit.p, "ci_low": fit.low, "ci_high": fit.high}
        results += [plain(name, statistic, values[i]) for statistic, values in columns.items()]
    results += [plain("sample", name.lower(), value) for name, value in sums.items()]
    results += [plain("anova", f"ss_{name.lower()}", ss) for (name, _), ss in zip(_PARTS, anova.ss, strict=True)]
    return results + [plain("anova", name, getattr(anova, name)) for name in ("f", "p", "r_squared")]


def _beside_truth(table: Table, setup: Setup) -> Table:
    with_truth = [(*row, truth) for row, truth in zip(table.exact[1:], (setup["beta0"], setup["beta1"]), strict=True)]
    return number_table((*table.header, "Truth"), with_truth)


class _Examined(NamedTuple):
    x: Floats
    y: Floats
    fit: Coefficients
    anova: Anova
    sums: dict[str, float]
    notes: list[str]


_NOTHING = _Examined(
    np.empty(0), np.empty(0), _NO_FIT, _NO_ANOVA, dict.fromkeys(("Sxx", "Sxy", "Syy", "s"), math.nan), []
)


def _examine(cell: ModelCell, row: int, level: float) -> _Examined:
    x, y = cell.sample(row).pair
    dx, dy = centred(x), centred(y)
    sums = {"Sxx": float(dot(dx, dx)), "Sxy": float(dot(dx, dy)), "Syy": float(dot(dy, dy))}
    try:
        fit = Regression({"x": x}, y, careful=len(x) <= MOST_POINTS)  # a large one must keep up with a run
    except InputError as error:
        return _Examined(x, y, _NO_FIT, _NO_ANOVA, sums | {"s": math.nan}, [str(error)])
    return _Examined(x, y, fit.coefficients(level), fit.anova, sums | {"s": fit.residual_sd}, fit.notes())


_examine_first = lru_cache(maxsize=1)(_examine)  # Reset comes back to it, and must not wait


def report(progress: Progress) -> Report:
    cell, examine = progress.setup.cells[0], _examine_first if progress.m == 1 else _examine
    x, y, fit, anova, sums, notes = examine(cell, progress.m - 1, progress["level"]) if progress.m else _NOTHING
    if not noise_tails(progress.setup).has(2):
        notes = [*notes, "Standard errors assume that it has one."]
    hint = ""
    if 0 < len(x) <= MOST_POINTS:
        hint = "Drag a point to move it. Double-click to add one, or on a point to delete it."
    if progress["points"] and progress.m == 1:
        hint = "These points are edited, so the settings move only the true line. Ctrl+Z undoes an edit."
    intercept, slope = fit.estimate
    lesson: Lesson = [
        "Least squares picks the line with the smallest sum of squared residuals.",
        formula(r"\hat\beta_1 = \frac{S_{xy}}{S_{xx}} = \frac@@ = @", sums["Sxy"], sums["Sxx"], slope),
        formula(r"\hat\beta_0 = \bar y - \hat\beta_1\,\bar x = @", intercept),
        "Fitting two coefficients leaves n − 2 degrees of freedom for the size of the noise.",
        formula(
            r"s = \sqrt{\frac{RSS}{n - 2}} = @,\quad se(\hat\beta_1) = \frac{s}{\sqrt{S_{xx}}} = @",
            sums["s"],
            fit.se[1],
            digits=4,
        ),
        "The variation of y about its mean splits into what the line explains and what it leaves.",
        formula(r"@ = @ + @,\quad R^2 = @", anova.ss[2], *anova.ss[:2], anova.r_squared),
    ]
    side = [
        ("Sxx", sums["Sxx"], "s", sums["s"]),
        ("Sxy", sums["Sxy"], "R²", anova.r_squared),
        ("Syy", sums["Syy"], "n", len(x)),
    ]
    tables = [
        anova_table(anova),
        number_table(("Sums", "", "Fit", ""), side),
        _beside_truth(coefficient_table(COEFFICIENTS, fit, progress["level"]), progress.setup),
    ]
    said = line_reports.words(progress, lesson, f"n = {len(x) or progress['n']:,}")
    panels = _panels(progress, x, y, intercept, slope, anova)
    return Report(
        panels,
        _results(progress.setup, progress.draws[cell.name], fit, anova, sums),
        tables,
        replace(said, notes=[*said.notes, *notes], hint=hint),
        focus=("sample", "sums"),
        headline=(ResultKey(cell.name, "slope", "estimate"), ResultKey(cell.name, "slope", "se")),
        numbers=[
            line_reports.slope_number("Slope", slope, fit.high[1] - slope, progress["beta1"], progress["level"]),
            BigNumber("Its standard error", rounded(fit.se[1])),
            BigNumber("R²", rounded(anova.r_squared), role=Role.SECOND),
        ],
    )


EXPERIMENT = Experiment(
    name="fit",
    chapter="Inference",
    position=1,
    title="One fit",
    question="What can one sample tell us about the line?",
    params=[*line.class_params(), shared.level(0.89), PointsParam("points", "Points", (), MOST_POINTS, in_words=True)],
    m=1,
    model=lambda setup: line.written(setup, MODEL),
    cells=cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("A weak relation", {"beta1": 0.5, "sigma": 2}),
        Preset("Eight points", {"n": 8, "beta1": 1, "sigma": 2}),
    ],
    counter=Counter("m", "samples"),
    start=1,
    opening="A weak relation",
    key_setting="sigma",
    step_name="Draw another",
    keywords="ANOVA, regression table, residuals, leverage, influence, R squared, sums of squares",
)
