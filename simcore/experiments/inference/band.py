"""The confidence band for the line, and the prediction band for a new observation."""

from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.line import LineFit
from simcore.figure.marks import Band, Line, Mark, Points, Rule
from simcore.figure.report import Panel, Report
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.process import Process, Sample
from simcore.numbers import Range, percent, readable
from simcore.panels.curves import rate_panel
from simcore.panels.samples import data_points, fan, padded, sample_axes, straight, true_line
from simcore.panels.words import Lesson, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.recipe import FIT_WITH_ERROR, Recipe
from simcore.study.settings import Number
from simcore.study.statistics import rate_result
from simcore.theory.distributions import normal_critical, t_critical
from simcore.theory.line import Theory, design_integrals, noise_tails, t_theory, tails_of

_BANDS = ((True, "Prediction band", Role.SECOND), (False, "Confidence band", Role.SAMPLE))


def measure(sample: Sample) -> Columns:
    assert sample.new_noise is not None
    fit = LineFit(sample.x, sample.y)
    return fit.coefficients | {
        "s": np.sqrt(fit.s2),
        "x_mean": fit.x_mean,
        "sxx": fit.sxx,
        "new_noise": sample.new_noise[:, 0],
    }


def _error(columns: Columns, x: Floats | float, n: int, predicting: bool) -> Floats:
    return columns["s"] * np.sqrt(predicting + 1 / n + (x - columns["x_mean"]) ** 2 / columns["sxx"])


def _covers(columns: Columns, process: Process, x0: float, critical: float, predicting: bool) -> Floats:
    target = process.beta0 + process.beta1 * x0 + predicting * columns["new_noise"]
    miss = np.abs(columns["intercept"] + columns["slope"] * x0 - target)
    return np.heaviside(critical * _error(columns, x0, process.n, predicting) - miss, 1)


def _band_marks(x: Floats, centre: Floats, half: Floats, label: str, role: Role) -> list[Mark]:
    edges = [Line(x, centre + side * half, role=role, weight=0.7) for side in (-1, 1)]
    return [Band(x, centre - half, centre + half, role=role), replace(edges[0], label=label), edges[1]]


def _new_observation(x: Floats, y: Floats) -> Points:
    return Points(x, y, arrive="pulse", role=Role.MISS, label="New observation", weight=1.8)


def _line_sd(cell: Cell[Process], x: Floats) -> Floats:
    """Of the fitted line's height."""
    process, design = cell.process, settings.design_of(cell.process, cell.seed)
    if design is not None:
        return process.sigma * np.sqrt((1 + ((x - design.mean()) / design.std()) ** 2) / process.n)
    (mean, sd), integrals = process.x_moments(), design_integrals(process)
    return process.sigma * np.sqrt([1 / process.n + integrals.expect(centre, 2, 1) for centre in (mean - x) / sd])


def _sample_panel(progress: Progress, draws: Draws, critical: float) -> Panel:
    process, x0, level = draws.cell.process, progress["x0"], progress["level"]
    x_axis, y_axis = sample_axes(draws.cell)
    low, high = padded(*x_axis.limits, 0.15)
    limits = (low, high) if low <= x0 <= high else padded(min(low, x0), max(high, x0))
    ends, reach = (
        process.line(np.array(limits)),
        (np.ptp(y_axis.limits) - np.ptp(process.line(np.array(x_axis.limits)))) / 2,
    )
    x_axis, y_axis = replace(x_axis, limits=limits), replace(y_axis, limits=(ends.min() - reach, ends.max() + reach))
    x = np.linspace(*padded(*limits, 0.5), 81)
    marks: list[Mark] = [fan(draws, (x[0], x[-1]), 40)]
    if draws.count:
        last, sample = {name: draws[name].latest() for name in draws.names}, draws.cell.sample(draws.count - 1)
        for predicting, label, role in _BANDS:
            half = critical * _error(last, x, process.n, predicting)
            marks += _band_marks(x, last["intercept"] + last["slope"] * x, half, label, role)
        new = process.line(np.array([x0])) + last["new_noise"]
        marks += [
            data_points(sample.x, sample.y),
            straight(last["intercept"][0], last["slope"][0], Role.SAMPLE, ""),
            _new_observation(np.array([x0]), new),
        ]
    else:  # their places in the legend, which would otherwise grow at the first step and move the plots
        none = np.empty(0)
        marks += [Line(none, none, role=role, label=label, weight=0.7) for _, label, role in _BANDS]
        marks += [data_points(none, none), _new_observation(none, none)]
    if not draws.count and tails_of(process).has(2):
        half = normal_critical(level) * _line_sd(draws.cell, x)
        share = percent(level) if process.fixed and process.normal else f"about {percent(level)}"
        marks += _band_marks(x, process.line(x), half, f"Where {share} of fitted lines pass", Role.THEORY)
    marks += [true_line(process), Rule("x", x0, "x0", role=Role.DATA, label="x₀: drag it", weight=0.6)]
    title = f"Sample {draws.count:,} and its {percent(level)} bands" if draws.count else "The true line"
    return Panel("bands", title, x_axis, y_axis, marks, (0, 0), (2, 1))


def _lesson(process: Process, level: float, critical: float) -> Lesson:
    has_sd, share = noise_tails(process).has(2), percent(level)
    if process.normal:
        promise = f"Each covers {share} of the time at any one x₀. To cover the whole line takes a wider band."
    elif has_sd:
        promise = (
            f"With this noise the confidence band covers {share} only in the limit, and the prediction band need not "
            "even then."
        )
    else:
        promise = f"Both assume noise that has a variance. This has none, so neither need cover {share} of the time."
    return [
        "The confidence band says where the true line is at one x₀. It is narrowest at "
        f"x̄{' and shrinks as n grows' if has_sd else ''}.",
        formula(r"\hat y_0 \pm @\,s\,\sqrt{\frac{1}{n} + \frac{(x_0 - \bar x)^2}{S_{xx}}}", critical, digits=4),
        "The prediction band says where one new observation will fall. That has noise of its own, which no amount "
        "of data removes.",
        formula(r"\hat y_0 \pm @\,s\,\sqrt{1 + \frac{1}{n} + \frac{(x_0 - \bar x)^2}{S_{xx}}}", critical, digits=4),
        promise,
    ]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    process, x0, level = draws.cell.process, progress["x0"], progress["level"]
    critical, panels, results = t_critical(level, process.n - 2), [], []
    for row, (predicting, label, role) in enumerate(reversed(_BANDS)):
        covers = draws.derive(_covers, process, x0, critical, predicting)
        # No sample size makes one new observation normal.
        theory = Theory() if predicting and not process.normal else t_theory(process, level)
        name, target = label.split()[0].lower(), "a new y" if predicting else "the true line"
        results.append(rate_result(covers, f"{name}.coverage", f"covers {target}", theory))
        panel = rate_panel(
            progress, name, f"Covers {target} at x₀ = {readable(x0, 4)}", [(covers, "", role)], level, theory
        )
        panels.append(replace(panel, at=(row, 1)))
    lesson = _lesson(process, level, critical)
    tables = [
        result_table(title, [r]) for title, r in zip(("Confidence band", "Prediction band"), results, strict=True)
    ]
    return Report([_sample_panel(progress, draws, critical), *panels], results, tables, words(progress, lesson))


def recipe(setup: Setup) -> Recipe:
    steps = [
        *FIT_WITH_ERROR,
        "leverage = 1 / n + (x0 - mean(x))**2 / sxx",
        "miss = intercept + slope * x0 - (beta0 + beta1 * x0)",
        "covers_line = abs(miss) <= critical * sqrt(s2 * leverage)",
        "covers_new_y = abs(miss - sigma * last(draw_noise(1))) <= critical * sqrt(s2 * (1 + leverage))",
    ]
    results = {"confidence.coverage": "mean(covers_line)", "prediction.coverage": "mean(covers_new_y)"}
    return Recipe(steps, results, {"x0": (setup["x0"], "where the bands are judged"), **settings.t_constant(setup)})


EXPERIMENT = Experiment(
    "band",
    "Inference",
    6,
    "Bands",
    "Where is the true line, and where will the next observation fall?",
    [
        *settings.process_params(15, (1, 0.5), 1.5, "uniform(0,10)", "fixed", (3, 120), settings.ONE_DESIGN),
        Number("x0", "At x₀", 8, Range(-1e11, 1e11, (-2, 12)), display=True, symbol="x₀"),
        settings.level_param(0.89),
    ],
    2000,
    lambda setup: settings.design_cells(setup, measure, forecast=True),
    report,
    recipe,
    presets=[Preset("Far outside the data", {"x0": 20}), Preset("Plenty of data", {"n": 500})],
)
