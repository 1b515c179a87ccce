"""The confidence band for the line, and the prediction band for a new observation."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.kernels.line import COEFFICIENTS
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import noise_tails
from simcore.experiments.reports import (
    report_of,
)
from simcore.experiments.settings import Number
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Band, Line, Mark, Points, Rule
from simcore.figure.report import (
    Axis,
    Panel,
    Report,
    in_rows,
)
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import Range, percent, readable
from simcore.pictures import samples
from simcore.pictures.clouds import joint_results
from simcore.pictures.intervals import intervals
from simcore.pictures.parts import (
    padded,
    straight,
)
from simcore.pictures.running import running
from simcore.pictures.scatter import Scatter
from simcore.results import statistics
from simcore.results.quantities import Quantity
from simcore.theory.predictions import exactly

MODEL = f"""{line.PROCESS}{line.FIT}
error = sigma(line)*sqrt(1/n + (x0 - mean(x))^2/((n - 1)*var(x)))
watch at_x0 = predict(line, x = x0) truth beta0 + beta1*x0 se error df n - 2  # The line at x₀

show fan(line)
show intervals(at_x0)
show running(at_x0, of = coverage)
"""
KEPT = f"""{line.ESTIMATES}
new = sigma*NEW_NOISE per sample
watch s = sigma(line)
watch x_mean = mean(x)
watch sxx = (n - 1)*var(x)
watch new_noise = new
"""
# By name: what the band should cover, its role, and what a new y adds to that and to the squared error
_BANDS = {
    "confidence": ("the true line", Role.SECOND, "", ""),
    "prediction": ("a new y", Role.THIRD, " + new_noise", "1 + "),
}


def _at_x0(progress: Progress, name: str) -> Quantity:
    """The fitted line there, with the interval of one band. No sample size makes one new observation normal."""
    target, role, noise, wider = _BANDS[name]
    found = progress.simulation().watch(
        name,
        "intercept + slope*x0",
        truth=f"beta0 + beta1*x0{noise}",
        se=f"s*sqrt({wider}1/n + (x0 - x_mean)^2/sxx)",
        df="n - 2",
        **{key: progress[key] for key in ("n", "beta0", "beta1", "x0")},
    )
    known = {"coverage": exactly(progress["level"])} if line.is_normal(progress.setup) else {}
    spread = math.hypot(found.expected.spread, progress["sigma"] * bool(noise))
    height = progress["beta0"] + progress["beta1"] * progress["x0"]
    return found.but(
        label=name.capitalize(),
        role=role,
        target=target,
        known=known,
        spread=spread,
        centre=height,
        typical_truth=height,
    )


def _band_marks(x: Floats, centre: Floats, half: Floats, label: str, role: Role) -> list[Mark]:
    edges = [Line(x, centre + side * half, role=role, weight=0.7) for side in (-1, 1)]
    return [Band(x, centre - half, centre + half, role=role), replace(edges[0], label=label), edges[1]]


def _new_observation(x: Floats, y: Floats) -> Points:
    return Points(x, y, arrive="pulse", role=Role.THIRD, label="New y", named="beside", weight=2)


def _of_all_fits(progress: Progress, x: Floats) -> list[Mark]:
    """Where theory expects the fitted lines."""
    ((intercept, slope),), level = line_reports.by_design(progress), progress["level"]
    covariance = joint_results(intercept, slope, "")[0].theory.value
    if covariance is None or not (intercept.prediction.sd and slope.prediction.sd):
        return []
    variances = intercept.prediction.sd**2 + 2 * covariance * x + (slope.prediction.sd * x) ** 2
    share = percent(level) if slope.prediction.is_normal else f"about {percent(level)}"
    half = normal_critical(level) * np.sqrt(np.maximum(variances, 0))
    return _band_marks(x, progress["beta0"] + progress["beta1"] * x, half, f"{share} of fits", Role.THEORY)


def _sample_panel(progress: Progress, critical: float) -> Panel:
    simulation, x0 = progress.simulation(), progress["x0"]
    scatter, draws, truth = (
        Scatter(simulation),
        simulation.draws,
        straight(progress["beta0"], progress["beta1"], Role.TRUTH, "Truth"),
    )
    low, high = padded(*scatter.x_axis.limits, 0.15)
    limits = (low, high) if low <= x0 <= high else padded(min(low, x0), max(high, x0))
    ends, reach = (
        truth.function(np.array(limits)),
        progress["sigma"] * (3.2 if noise_tails(progress.setup).has(2) else 10),
    )
    x = np.linspace(*padded(*limits, 0.5), 81)
    last = {name: statistics.latest_value(draws, name) for name in (*COEFFICIENTS, "s", "x_mean", "sxx", "new_noise")}
    fan = samples.straight_fan(simulation, list(map(expressions.Name, COEFFICIENTS)), (x[0], x[-1]), 40)
    fit, marks = straight(last["intercept"], last["slope"], Role.SIMULATED, "Fit"), list[Mark]([replace(fan, named="")])
    for name, (_, role, noise, _) in reversed(_BANDS.items()):  # also before any sample, so that their names have room
        error = last["s"] * np.sqrt(bool(noise) + 1 / progress["n"] + (x - last["x_mean"]) ** 2 / last["sxx"])
        marks += _band_marks(x, fit.function(x), critical * error, name.capitalize(), role)
    marks += [*scatter.points(label="Observations"), *scatter.if_drawn(fit)]
    marks.append(_new_observation(np.array([x0]), truth.function(np.array([x0])) + last["new_noise"]))
    marks += [] if draws.count else _of_all_fits(progress, x)
    marks += [truth, Rule("x", x0, "x0", role=Role.DATA, label="x₀", weight=0.6)]
    title = f"Sample {draws.count:,} and its {percent(progress['level'])} bands" if draws.count else "The true line"
    return Panel("bands", title, Axis("x", limits), Axis("y", (ends.min() - reach, ends.max() + reach)), marks)


def _lesson(setup: Setup, critical: float) -> Lesson:
    has_sd, share = noise_tails(setup).has(2), percent(setup["level"])
    if line.is_normal(setup):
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
    critical, bands = t_critical(progress["level"], progress["n"] - 2), [_at_x0(progress, name) for name in _BANDS]
    rates = [one.result("coverage", f"covers {one.target}", f"{one.label} band covers {one.target}") for one in bands]
    shares = [
        replace(
            running([one.but(label="")], "coverage", f"Covers {one.target} at x₀ = {readable(progress['x0'], 4)}"),
            key=one.name,
        )
        for one in bands
    ]
    latest = intervals(bands)
    panels = in_rows([_sample_panel(progress, critical), replace(latest, y=replace(latest.y, label=""))], shares)
    said = replace(line_reports.words(progress, _lesson(progress.setup, critical)), hint="Drag x₀ along the line.")
    tables = {f"{one.label} band": [rate] for one, rate in zip(bands, rates, strict=True)}
    return report_of(panels, tables, said, rates, ("bands", "intervals"))


EXPERIMENT = Experiment(
    name="band",
    chapter="Inference",
    position=6,
    title="Bands",
    question="Where is the true line, and where will the next observation fall?",
    params=[
        *line.small_params(15, (1, 0.5), 1.5),
        Number("x0", "At x₀", 8, Range(-1e11, 1e11, (-2, 12)), display=True, symbol="x₀"),
        shared.level(0.89),
    ],
    m=2000,
    model=lambda setup: line.written(setup, MODEL),
    cells=lambda setup: line.cells(setup, KEPT, text=line.PROCESS + line.FIT),
    report=report,
    sample_panel=line_reports.sample_panel,
    key_setting="x0",
    presets=[Preset("Far outside the data", {"x0": 20}), Preset("Plenty of data", {"n": 500})],
    keywords="prediction interval, confidence band, forecast, extrapolation",
)
