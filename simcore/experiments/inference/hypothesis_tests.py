"""The t and F tests of a slope, their p-values and their power."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.kernels.line import LineFit
from simcore.figure.marks import Curve, Line, Mark, Points, Rule
from simcore.figure.report import Axis, Limits, Panel, Report, in_rows
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.arithmetic import normal_density
from simcore.numbers import Range, percent, readable
from simcore.panels import histograms, intervals
from simcore.panels.error_bars import error_bars
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Setup, Starter
from simcore.study.settings import Number
from simcore.theory import distributions
from simcore.theory.cells import rejection
from simcore.theory.line import design_of, noise_tails, sxx_inflation
from simcore.theory.noise_laws import t_density
from simcore.theory.predictions import Theory
from simcore.theory.process import LineProcess

_OFFSETS = np.array([-4, -2.5, -1.25, 0, 1.25, 2.5, 4])  # of the slopes on the power curve, in standard deviations
MODEL = f"""
{line.PROCESS}{line.FIT}
watch t = (slope - null)/se(line, x)
watch p = 2*pt(-abs(t), n - 2)
"""
# The sample that the same x and noise give under another slope, for each point of the power curve
_TILTED = """
tilted{i} = ols(y + tilt{i}*(x - middle) ~ x)
watch t_{i} = (coef(tilted{i}, x) - null)/se(tilted{i}, x)
"""


def _slope_sd(cell: Cell[LineProcess]) -> float:
    """σ/√Sxx, with the expected Sxx if x is random."""
    process, x = cell.process, design_of(cell)
    return process.sigma / math.sqrt((process.n - 1) * process.x_moments()[1] ** 2 if x is None else LineFit(x, x).sxx)


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    (plain,) = line.cells(setup)
    low, high = plain.process.x_span()
    plain.process.check_rounding(also=abs(setup["null"]) * (high - low))
    slopes = setup["null"] + _OFFSETS * _slope_sd(plain)
    tilts = {f"tilt{i}": slope - setup["beta1"] for i, slope in enumerate(slopes.tolist(), start=1)}
    model = MODEL + "".join(_TILTED.format(i=i + 1) for i in range(len(tilts)))
    return line.cells(setup, model, middle=low if abs(low) > high - low else 0, **tilts)


@lru_cache(maxsize=32)
def _powers(shifts: tuple[float, ...], df: int, level: float) -> Floats:
    return frozen(distributions.t_test_power(np.array(shifts), df, level))


def _rejection(progress: Progress, fit: str, column: str, shift: float, parts: statistics.Parts, label: str) -> Result:
    (draws,), level = progress.draws.values(), progress["level"]
    process, theory = draws.cell.process, rejection(draws.cell, fit, 1, progress["null"], level, progress.has_time)
    rejected = statistics.column(draws, "abs(t) > critical", t=column, critical=t_critical(level, process.n - 2))
    verb = "Finds the slope" if shift else "Cries wolf"
    return statistics.captioned(statistics.rate(rejected, parts, label, theory), f"{verb} {label}")


def _beyond_normal(progress: Progress, draws: Draws) -> Result:
    level, critical = progress["level"], normal_critical(progress["level"])
    theory = rejection(draws.cell, "line", 1, progress["null"], level, progress.has_time, uses_normal=True)
    beyond = statistics.column(draws, "abs(t) > z", z=critical)
    rate = statistics.rate(beyond, ("slope", "rejection", "normal"), "by the normal quantile", theory)
    return statistics.captioned(rate, f"Beyond ±{readable(critical, 3)}, where N(0,\xa01) has {percent(1 - level)}")


def _histogram(
    progress: Progress, key: str, column: Column, x: Axis, density: Callable[[Floats], Floats], theory: Theory
) -> Panel:
    low, high = x.limits
    peak = max(histograms.binned_peak(density, x.limits, progress["bins"], 0.3), 1 / (high - low))
    curve = Curve(
        lambda at: density(np.maximum(at, 0.002 * high) if low == 0 else at), role=Role.THEORY, label="Theory"
    )
    panel = histograms.density_panel(
        progress, key, f"The {x.label}", column, x, peak, [] if theory.value is None else [curve]
    )
    return replace(panel, claims=histograms.claims(theory))


def _distribution_panels(progress: Progress, draws: Draws, shift: float, theory: Theory) -> list[Panel]:
    df, level = progress["n"] - 2, progress["level"]
    critical = t_critical(level, df)

    def of_t(t: Floats) -> Floats:
        return distributions.noncentral_t_density(t, df, shift) if shift else t_density(t, df)

    def of_f(f: Floats) -> Floats:
        return (of_t(np.sqrt(f)) + of_t(-np.sqrt(f))) / (2 * np.sqrt(f))

    def of_p(p: Floats) -> Floats:
        t = distributions.student(df).quantile(p / 2)
        return (of_t(t) + of_t(-t)) / (2 * t_density(t, df))

    far = abs(shift) * (1 + min(3.5 / math.sqrt(2 * df), 2)) + 4.5
    t_limits: Limits = (-far if shift < 0 else -4.5, far if shift > 0 else 4.5)
    t = _histogram(progress, "t", draws["t"], Axis("t ratio", t_limits), of_t, theory)
    f = _histogram(progress, "f", statistics.column(draws, "t^2"), Axis("F ratio", (0, (far - 1.5) ** 2)), of_f, theory)
    p = _histogram(progress, "p", draws["p"], Axis("p-value", (0, 1), closed=True), of_p, theory)

    def cut(panel: Panel, *places: float) -> Panel:
        rules = [Rule("x", place, role=Role.MISS, label="Critical", weight=0.6, tells=True) for place in places]
        return replace(panel, marks=[*panel.marks, *rules], results=(ResultKey(draws.cell.name, "slope", "rejection"),))

    normal = Curve(lambda z: normal_density(z - shift), role=Role.TEXTBOOK, label="Normal")
    t = replace(t, marks=[*t.marks, normal], y=replace(t.y, limits=(0, max(t.y.limits[1], 0.45))))
    return [cut(t, -critical, critical), cut(f, critical**2), cut(p, 1 - level)]


def _power_panel(progress: Progress, sd: float, curve: list[Result], here: Result) -> Panel:
    null, shifts = progress["null"], np.linspace(-5, 5, 81)
    marks: list[Mark] = []
    known = np.array([point.theory.value for point in curve], float)
    if np.isfinite(known).all():  # a smooth curve through them, with the shape that the power has for fixed x
        power, at_points = (_powers(tuple(own), progress["n"] - 2, progress["level"]) for own in (shifts, _OFFSETS))
        power = np.minimum(power + np.interp(shifts, _OFFSETS, known - at_points), 1)
        marks.append(Line(null + sd * shifts, power, role=Role.THEORY, label="Theory"))
    marks += [
        *error_bars(null + sd * _OFFSETS, curve, Role.SIMULATED),
        Points(
            np.array([progress["beta1"]]),
            np.array([here.value]),
            role=Role.SIMULATED,
            label="This β₁",
            named="beside",
            weight=2.2,
        ),
    ]
    x, y = Axis("true slope", (null - 5 * sd, null + 5 * sd)), Axis("share rejected", (-0.03, 1.05), closed=True)
    note = "" if x.limits[0] <= progress["beta1"] <= x.limits[1] else "This β₁ is off the axis."
    claims = histograms.claims(curve[0].theory)
    return Panel("power", "Power", x, y, marks, note=note, claims=claims, results=statistics.keys(here, curve[-2]))


def _intervals_panel(progress: Progress, draws: Draws, sd: float, here: Result) -> Panel:
    null, truth, critical = progress["null"], progress["beta1"], t_critical(progress["level"], progress["n"] - 2)
    slopes = draws["slope"].latest(intervals.SHOWN)
    halves = critical * statistics.column(draws, "(slope - null)/t", null=null).latest(intervals.SHOWN)
    limits = intervals.limits_for(truth, sd, critical, null)
    own = intervals.Intervals(
        "Slope", Role.SIMULATED, intervals.symmetric(slopes, halves), limits, null, readable(null), truth
    )
    return intervals.intervals_panel(draws, [own], progress["level"], [here.key])


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    null, level, df = progress["null"], progress["level"], progress["n"] - 2
    sd = _slope_sd(draws.cell)
    shift = (progress["beta1"] - null) / sd
    here = _rejection(progress, "line", "t", shift, ("slope", "rejection"), f"at β₁ = {readable(progress['beta1'])}")
    curve = [
        _rejection(
            progress,
            f"tilted{i}",
            f"t_{i}",
            offset,
            ("power", f"point{i}"),
            f"at β₁ = {readable(null + offset * sd, 3)}",
        )
        for i, offset in enumerate(_OFFSETS.tolist(), start=1)
    ]
    process = draws.cell.process
    # The larger the shift, the more of the spread of t comes from Sxx, which its curve takes to be constant.
    blurred = (
        not process.fixed and shift != 0 and shift**2 * (sxx_inflation(process) - 1) > 2 * (1 + shift**2 / (2 * df))
    )
    for_curves = here.theory if process.fixed or not shift else replace(here.theory, kind="asymptotic")
    t, f, p = _distribution_panels(
        progress, draws, shift, Theory() if blurred or here.theory.value is None else for_curves
    )
    tails = _beyond_normal(progress, draws)
    t = t if shift else replace(t, results=(tails.key,))
    lesson: Lesson = [
        f"The test asks whether the slope is {readable(null)}, and rejects when p is below {readable(1 - level)}.",
        formula(
            r"t = \frac{\hat\beta_1 - @}{s/\sqrt{S_{xx}}},\quad F = t^2,\quad |t| > @",
            null,
            t_critical(level, df),
            digits=4,
        ),
        f"If that is true and the noise is normal, t follows a t distribution on {df:,} degrees of freedom, "
        f"p is flat, and {percent(1 - level)} of samples reject by bad luck.",
        "Move β₁ and t shifts, small p-values pile up, and the share rejected is the power.",
    ]
    if noise_tails(process).has(2):
        sxx = "S_{xx}" if process.fixed else "E(S_{xx})"
        template = rf"\text{{noncentrality}} = \frac{{\beta_1 - @}}{{\sigma/\sqrt{{{sxx}}}}} = @"
        lesson.append(formula(template, null, shift, digits=4))
    tables = [result_table("Rejects", [here]), result_table("Power", [curve[-2]])]
    panels = in_rows([t, f, p], [_intervals_panel(progress, draws, sd, here), _power_panel(progress, sd, curve, here)])
    headline = statistics.keys(here, curve[3] if shift else curve[-2])
    return Report(panels, [here, *curve, tails], tables, words(progress, lesson), headline=headline)


EXPERIMENT = Experiment(
    "tests",
    "Inference",
    5,
    "Tests",
    "How often does a test cry wolf, and how often does it find a real slope?",
    [
        *shared.altered(line.small_params(10, (1, 0), 3), "beta1", range=replace(line.COEFFICIENT, typical=(-2, 2))),
        Number("null", "Slope tested", 0, Range(-1e6, 1e6, (-2, 2)), symbol="slope tested"),
        shared.level(0.95),
        shared.bins(40),
    ],
    10_000,
    cells,
    report,
    key_setting="beta1",
    presets=[Preset("A real slope", {"beta1": 0.75}), Preset("Heavy t tails at n = 4", {"n": 4})],
    starter=Starter(watches="watch x truth beta1\nwatch t = (coef(line, x) - null)/se(line, x)"),
    keywords="hypothesis test, t test, F test, p-value, power, type I error, type II error, significance",
)
