"""The confidence band for the line, and the prediction band for a new observation."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.inference import normal_critical, t_critical
from simcore.figure.marks import Band, Line, Mark, Points, Rule
from simcore.figure.report import Panel, Report, in_rows
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.numbers import Range, percent, readable
from simcore.panels import curves, intervals, samples
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Starter
from simcore.study.settings import Number
from simcore.theory.line import design_integrals, design_of, noise_tails, t_theory, tails_of
from simcore.theory.predictions import Theory
from simcore.theory.process import LineProcess

MODEL = f"""
{line.PROCESS}{line.FIT}
new = sigma*NEW_NOISE per sample
watch s = sigma(line)
watch x_mean = mean(x)
watch sxx = (n - 1)*var(x)
watch new_noise = new
"""
_MISS = "intercept + slope*x0 - (beta0 + beta1*x0{})"
_ERROR = "s*sqrt({}1/n + (x0 - x_mean)^2/sxx)"
# By name: the band's title, what it should cover, its role, and what a new y adds to the miss and the error
_BANDS = {
    "confidence": ("Confidence band", "the true line", Role.SECOND, ("", "")),
    "prediction": ("Prediction band", "a new y", Role.THIRD, (" + new_noise", "1 + ")),
}


def _error(last: dict[str, Floats], x: Floats, n: int, predicting: bool) -> Floats:
    return last["s"] * np.sqrt(predicting + 1 / n + (x - last["x_mean"]) ** 2 / last["sxx"])


def _band_marks(x: Floats, centre: Floats, half: Floats, label: str, role: Role) -> list[Mark]:
    edges = [Line(x, centre + side * half, role=role, weight=0.7) for side in (-1, 1)]
    return [Band(x, centre - half, centre + half, role=role), replace(edges[0], label=label), edges[1]]


def _new_observation(x: Floats, y: Floats) -> Points:
    return Points(x, y, arrive="pulse", role=Role.THIRD, label="New y", named="beside", weight=2)


def _line_sd(cell: Cell[LineProcess], x: Floats) -> Floats:
    """Of the fitted line's height."""
    process, design = cell.process, design_of(cell)
    if design is not None:
        return process.sigma * np.sqrt((1 + ((x - design.mean()) / design.std()) ** 2) / process.n)
    (mean, sd), integrals = process.x_moments(), design_integrals(process)
    return process.sigma * np.sqrt([1 / process.n + integrals.expect(centre, 2, 1) for centre in (mean - x) / sd])


def _sample_panel(progress: Progress, draws: Draws, critical: float) -> Panel:
    process, x0, level = draws.cell.process, progress["x0"], progress["level"]
    x_axis, y_axis = samples.sample_axes(draws.cell)
    low, high = samples.padded(*x_axis.limits, 0.15)
    limits = (low, high) if low <= x0 <= high else samples.padded(min(low, x0), max(high, x0))
    ends, reach = process.line(np.array(limits)), samples.noise_reach(process)
    x_axis, y_axis = replace(x_axis, limits=limits), replace(y_axis, limits=(ends.min() - reach, ends.max() + reach))
    x = np.linspace(*samples.padded(*limits, 0.5), 81)
    marks: list[Mark] = [replace(samples.fan(draws, (x[0], x[-1]), 40), named="")]
    if draws.count:
        last, sample = {name: draws[name].latest() for name in draws.names}, draws.cell.sample(draws.count - 1)
        for label, _, role, (noise, _) in reversed(_BANDS.values()):
            half = critical * _error(last, x, process.n, predicting=bool(noise))
            marks += _band_marks(x, last["intercept"] + last["slope"] * x, half, label.split()[0], role)
        new = process.line(np.array([x0])) + last["new_noise"]
        marks += [
            samples.data_points(*sample.pair),
            samples.straight(last["intercept"][0], last["slope"][0], Role.SIMULATED, "Fit"),
            _new_observation(np.array([x0]), new),
        ]
    else:  # room for their names, or the first step would move the plot
        none = np.empty(0)
        marks += [
            Line(none, none, role=role, label=label.split()[0], weight=0.7)
            for label, _, role, _ in reversed(_BANDS.values())
        ]
        marks += [samples.data_points(none, none), _new_observation(none, none)]
    if not draws.count and tails_of(process).has(2):
        half = normal_critical(level) * _line_sd(draws.cell, x)
        share = percent(level) if process.fixed and process.normal else f"about {percent(level)}"
        marks += _band_marks(x, process.line(x), half, f"{share} of fits", Role.THEORY)
    marks += [samples.true_line(process), Rule("x", x0, "x0", role=Role.DATA, label="x₀", weight=0.6)]
    title = f"Sample {draws.count:,} and its {percent(level)} bands" if draws.count else "The true line"
    return Panel("bands", title, x_axis, y_axis, marks)


def _lesson(process: LineProcess, level: float, critical: float) -> Lesson:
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
    critical = t_critical(level, process.n - 2)
    panels, results, kinds = [], [], []
    numbers = {key: progress[key] for key in ("n", "beta0", "beta1", "x0")}
    numbers["critical"] = statistics.critical(level, statistics.df_of(draws, process.n - 2))
    line_sd = float(_line_sd(draws.cell, np.array([x0]))[0]) if tails_of(process).has(2) else 3 * process.sigma
    for name, (title, target, role, (noise, wider)) in _BANDS.items():
        miss, half = _MISS.format(noise), f"critical*{_ERROR.format(wider)}"
        covers = statistics.column(draws, f"abs({miss}) <= {half}", **numbers)
        # No sample size makes one new observation normal.
        theory = Theory() if noise and not process.normal else t_theory(process, level)
        rate = statistics.rate(covers, (name, "coverage"), f"covers {target}", theory)
        results.append(statistics.captioned(rate, f"{title} covers {target}", role))
        heading = f"Covers {target} at x₀ = {readable(x0, 4)}"
        running = curves.rate_panel(progress, name, heading, [(covers, "", role)], level, theory)
        panels.append(replace(running, results=(rate.key,)))
        misses, halves = (statistics.column(draws, text, **numbers).latest(intervals.SHOWN) for text in (miss, half))
        limits = intervals.limits_for(0, math.hypot(line_sd, process.sigma), critical, 0)
        origin = float(np.sum(draws["intercept"].latest() + draws["slope"].latest() * x0 - misses[-1:]))
        kinds.append(
            intervals.Intervals(
                title.split()[0], role, intervals.symmetric(misses, halves), limits, 0, target, origin=origin
            )
        )
    latest = intervals.intervals_panel(draws, kinds, level, statistics.keys(*results))
    tables = [result_table(title, [result]) for (title, *_), result in zip(_BANDS.values(), results, strict=True)]
    said = replace(words(progress, _lesson(process, level, critical)), hint="Drag x₀ along the line.")
    panels = in_rows([_sample_panel(progress, draws, critical), latest], panels)
    return Report(panels, results, tables, said, ("bands", "intervals"))


EXPERIMENT = Experiment(
    "band",
    "Inference",
    6,
    "Bands",
    "Where is the true line, and where will the next observation fall?",
    [
        *line.small_params(15, (1, 0.5), 1.5),
        Number("x0", "At x₀", 8, Range(-1e11, 1e11, (-2, 12)), display=True, symbol="x₀"),
        shared.level(0.89),
    ],
    2000,
    lambda setup: line.cells(setup, MODEL),
    report,
    key_setting="x0",
    presets=[Preset("Far outside the data", {"x0": 20}), Preset("Plenty of data", {"n": 500})],
    starter=Starter(watches="watch at_x0 = predict(line, x = x0) truth beta0 + beta1*x0"),
    keywords="prediction interval, confidence band, forecast, extrapolation",
)
