"""The t and F tests of a slope, their p-values and their power."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.kernels.line import LineFit
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import noise_tails
from simcore.experiments.reports import (
    leading,
    report_of,
)
from simcore.experiments.settings import Number
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import (
    Axis,
    Panel,
    Report,
    in_rows,
)
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import Range, percent, readable
from simcore.pictures.histograms import histogram
from simcore.pictures.intervals import intervals
from simcore.pictures.parts import (
    claims,
    error_bars,
)
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.results.reference import Reference
from simcore.theory import distributions
from simcore.theory.predictions import Prediction

MODEL = f"""{line.PROCESS}{line.FIT}watch t_ratio = (coef(line, x) - null)/se(line, x)  # t ratio
watch f_ratio = t_ratio^2  # F ratio
watch p_value = 2*pt(-abs(t_ratio), n - 2)  # p-value
watch rejects = p_value < 1 - level  # share rejected

vary beta1 in seq(-2, 2, by = 0.5)
show histogram(t_ratio)
show histogram(f_ratio)
show pvalues(p_value)
show curve(rejects)  # Power
"""
KEPT = f"""{line.ESTIMATES}
watch t = (slope - null)/se(line, x)
watch p = 2*pt(-abs(t), n - 2)
"""
# The sample that the same x and noise give under another slope, for each point of the power curve
_TILTED = """
tilted{i} = ols(y + tilt{i}*(x - middle) ~ x)
watch t_{i} = (coef(tilted{i}, x) - null)/se(tilted{i}, x)
"""


_OFFSETS = np.array([-4, -2.5, -1.25, 0, 1.25, 2.5, 4])  # of the slopes on the power curve, in standard deviations


def _slope_sd(setup: Setup, cell: ModelCell) -> float:
    """σ/√Sxx, with the expected Sxx if x is random."""
    if not line_reports.is_fixed(cell):
        return setup["sigma"] / math.sqrt(setup["n"] - 1) / setup["x"].moments()[1]
    x = cell.model.process.fixed_columns(cell.seed)["x"][0]
    return setup["sigma"] / math.sqrt(LineFit(x, x).sxx)


def cells(setup: Setup) -> list[ModelCell]:
    text, (low, high) = line.PROCESS + line.FIT.replace("watch ", "watch line."), line.x_span(setup)
    (plain,) = line.cells(setup, text=text)
    line.check_rounding(setup, also=abs(setup["null"]) * (high - low))
    slopes = setup["null"] + _OFFSETS * _slope_sd(setup, plain)
    tilts = {f"tilt{i}": slope - setup["beta1"] for i, slope in enumerate(slopes.tolist(), start=1)}
    kept = KEPT + "".join(_TILTED.format(i=i + 1) for i in range(len(tilts)))
    return line.cells(setup, kept, text, middle=low if abs(low) > high - low else 0, **tilts)


@lru_cache(maxsize=32)
def _powers(shifts: tuple[float, ...], df: int, level: float) -> Floats:
    return frozen(distributions.t_test_power(np.array(shifts), df, level))


def _rejection(progress: Progress, fit: str, column: str, slope: float, parts: statistics.Parts) -> Result:
    """In the samples that this true slope gives."""
    simulation, null = progress.simulation(), progress["null"]
    watched = simulation.model.watched[1]._replace(fit=fit, value=expressions.FromFit("coef", fit, 1))
    theory = simulation.expectations.rejection(watched, null, progress["level"], uses_normal=False)
    critical = t_critical(progress["level"], progress["n"] - 2)
    rejected = statistics.column(simulation.draws, "abs(t) > critical", t=column, critical=critical)
    label = f"at β₁ = {readable(slope) if fit == 'line' else readable(slope, 3)}"
    verb = "Cries wolf" if slope == null else "Finds the slope"
    return statistics.captioned(statistics.rate(rejected, parts, label, theory), f"{verb} {label}")


def _beyond_normal(progress: Progress, slope: Quantity) -> Result:
    level, critical = progress["level"], normal_critical(progress["level"])
    theory = slope.expectations.rejection(slope.watched, progress["null"], level, uses_normal=True)
    beyond = statistics.column(slope.draws, "abs(t) > z", z=critical)
    rate = statistics.rate(beyond, ("slope", "rejection", "normal"), "by the normal quantile", theory)
    return statistics.captioned(rate, f"Beyond ±{readable(critical, 3)}, where N(0,\xa01) has {percent(1 - level)}")


def _distributions(progress: Progress, shift: float, here: Result) -> list[Panel]:
    df, level = progress["n"] - 2, progress["level"]
    critical, far = t_critical(level, df), abs(shift) * (1 + min(3.5 / math.sqrt(2 * df), 2)) + 4.5
    normal = Reference("Normal", distributions.normal().placed(shift, 1))
    pictures = {  # by its key: its value, its axis, and where it is significant
        "t": ("t", Axis("t ratio", (-far if shift < 0 else -4.5, far if shift > 0 else 4.5)), (-critical, critical)),
        "f": ("t^2", Axis("F ratio", (0, (far - 1.5) ** 2)), (critical**2,)),
        "p": ("p", Axis("p-value", (0, 1), closed=True), (1 - level,)),
    }
    flat = distributions.Shape(np.ones_like, lambda share: share, "exact")
    of_null, panels = {"t": distributions.student(df), "f": distributions.f_ratio(1, df), "p": flat}, []
    for key, (value, x, places) in pictures.items():
        one = progress.simulation().watch(key, value).but(role=Role.SIMULATED, claim=normal if key == "t" else None)
        if not (shift or one.prediction.shape) and here.theory.kind == "asymptotic":  # the test keeps about its level
            one = one.but(prediction=Prediction(shape=replace(of_null[key], kind="asymptotic")))
        panel = histogram([one], f"The {x.label}", x=x)
        rules = [Rule("x", place, role=Role.MISS, label="Critical", weight=0.6, tells=True) for place in places]
        panels.append(leading(replace(panel, marks=[*panel.marks, *rules]), key, here))
    return panels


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
    return Panel(
        "power",
        "Power",
        x,
        y,
        marks,
        note=note,
        claims=claims(curve[0].theory),
        results=statistics.keys(here, curve[-2]),
    )


def _intervals(progress: Progress, slope: Quantity) -> Panel:
    """The cell keeps t, and the error follows from that."""
    null = expressions.Number(progress["null"])
    parts = {**slope.expected.parts, "se": statistics.filled_in("(slope - null)/t", null=null)}
    return intervals([slope.but(label="Slope", null=null, parts=parts, truth=progress["beta1"])], of_null=True)


def report(progress: Progress) -> Report:
    null, level, df, slope = progress["null"], progress["level"], progress["n"] - 2, progress.simulation()["line.x"]
    sd = _slope_sd(progress.setup, slope.draws.cell)
    shift = (progress["beta1"] - null) / sd
    here, tails = (
        _rejection(progress, "line", "t", progress["beta1"], ("slope", "rejection")),
        _beyond_normal(progress, slope),
    )
    curve = [
        _rejection(progress, f"tilted{i}", f"t_{i}", null + offset * sd, ("power", f"point{i}"))
        for i, offset in enumerate(_OFFSETS.tolist(), start=1)
    ]
    t, f, p = _distributions(progress, shift, here)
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
    if noise_tails(progress.setup).has(2):
        sxx = "S_{xx}" if line_reports.is_fixed(slope.draws.cell) else "E(S_{xx})"
        template = rf"\text{{noncentrality}} = \frac{{\beta_1 - @}}{{\sigma/\sqrt{{{sxx}}}}} = @"
        lesson.append(formula(template, null, shift, digits=4))
    panels = in_rows(
        [t if shift else leading(t, "t", tails), f, p],
        [leading(_intervals(progress, slope), "intervals", here), _power_panel(progress, sd, curve, here)],
    )
    tables, headline = {"Rejects": [here], "Power": [curve[-2]]}, [here, curve[3] if shift else curve[-2]]
    return report_of(panels, tables, line_reports.words(progress, lesson), headline, further=[*curve, tails])


EXPERIMENT = Experiment(
    name="tests",
    chapter="Inference",
    position=5,
    title="Tests",
    question="How often does a test cry wolf, and how often does it find a real slope?",
    params=[
        *shared.altered(line.small_params(10, (1, 0), 3), "beta1", range=replace(line.COEFFICIENT, typical=(-2, 2))),
        Number("null", "Slope tested", 0, Range(-1e6, 1e6, (-2, 2)), symbol="slope tested"),
        shared.level(0.95),
        shared.bins(40),
    ],
    m=10_000,
    model=lambda setup: line.written(setup, MODEL),
    cells=cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    key_setting="beta1",
    presets=[Preset("A real slope", {"beta1": 0.75}), Preset("Heavy t tails at n = 4", {"n": 4})],
    keywords="hypothesis test, t test, F test, p-value, power, type I error, type II error, significance",
)
