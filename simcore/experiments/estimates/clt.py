"""Means of 1, 10 and 1,000 estimates: averaging washes out the shape of the noise."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.line import COEFFICIENTS
from simcore.figure.marks import Curve, KernelDensity, Line, Mark, Points, Rule, Segments
from simcore.figure.report import Axis, Formula, Panel, Report, Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.process import Process
from simcore.panels.histograms import newest
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study.experiment import Counter, Experiment, Preset, Progress, Setup
from simcore.study.line import (
    ONE_DESIGN,
    TEXTBOOK,
    TEXTBOOK_LABEL,
    design_cells,
    full_laws_of,
    process_params,
)
from simcore.study.recipe import FIT, MOMENTS, Recipe
from simcore.study.statistics import mean_result, result, variance_result
from simcore.theory.distributions import normal
from simcore.theory.line import SamplingLaw, Theory
from simcore.theory.noise_laws import BetaNoise, normal_density

_POOLS = (1, 10, 1000)


def cells(setup: Setup) -> list[Cell[Process]]:
    (cell,) = design_cells(setup)
    return [replace(cell, name=f"m{m}", pooled=m) for m in _POOLS]


def _standardised(columns: Columns, name: str, truth: float, scale: float) -> Floats:
    return (columns[name] - truth) / scale


def _divided(theory: Theory, by: float) -> Theory:
    return theory if theory.value is None else replace(theory, value=theory.value / by)


def _density_panel(draws: Draws, law: SamplingLaw, name: str, m: int, at: tuple[int, int], textbook: bool) -> Panel:
    z = draws.derive(_standardised, name, law.truth, law.spread / math.sqrt(m))
    bandwidth = 0.9 * max(draws.count, 1) ** -0.2  # Silverman's rule, for a standard deviation of 1
    marks: list[Mark] = [KernelDensity(z, bandwidth, role=Role.SIMULATED, label="Simulated")]
    if law.sd:
        marks.append(
            Curve(normal_density, role=Role.THEORY, label=f"N(0, 1), {'exact' if law.is_normal else 'the limit'}")
        )
    top = 0.6
    if law.shape and law.sd:  # under random x one slope is more peaked than a normal
        top = min(max(top, law.sd * float(law.shape.density(np.array(law.truth)))), 1.2)
    if textbook and law.textbook_variance:
        sd = math.sqrt(law.textbook_variance) / law.spread
        marks.append(Curve(normal().placed(0, sd).density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        top = max(top, 0.44 / sd)
    return Panel(
        f"m{m}.{name}",
        f"{name.capitalize()}, m = {m:,}",
        Axis(f"√m (mean − β)/{'sd' if law.sd else 'scale'}", (-4.5, 4.5), share="z"),
        Axis("" if at[1] else "density", (0, top), share="z"),
        [*marks, newest(z, label="")],
        at,
        note=law.variance.why,
        answer="x",
    )


def _noise_panel(process: Process) -> Panel:
    sigma, noise = process.sigma, process.noise
    z = np.linspace(-4.5, 4.5, 361)
    density = noise.density(z) / sigma
    marks: list[Mark] = [Line(z * sigma, density, role=Role.DATA, label="Noise density")]
    if noise.tail_index() > 1:
        marks.append(Rule("x", 0, role=Role.TRUTH, label="Its mean", weight=0.7))
    top = 1.15 * min(density.max(), 3 / sigma)
    x_axis = Axis("ε", (-4.5 * sigma, 4.5 * sigma))
    return Panel("noise", "The noise", x_axis, Axis("density", (0, top)), marks, (0, len(_POOLS)))


def _skewness_panel(laws: dict[str, SamplingLaw], skews: dict[str, list[Result]]) -> Panel:
    marks: list[Mark] = []
    grid, m, ends = np.geomspace(1, _POOLS[-1], 60), np.array(_POOLS, float), [0.0]
    for name, role in (("intercept", Role.SECOND), ("slope", Role.SIMULATED)):
        theory = laws[name].skewness
        if theory.value is not None:
            marks.insert(0, Line(grid, theory.value / np.sqrt(grid), role=Role.THEORY, weight=0.8))
            ends.append(theory.value)
        values, errors = np.array([(r.value, r.mc_se) for r in skews[name]]).T
        marks += [
            Segments(m, values - 2 * errors, m, values + 2 * errors, role=role, weight=0.7),
            Points(m, values, role=role, label=f"{name.capitalize()} ± 2 SE", weight=1.3),
        ]
    x_axis, y_axis = Axis("m", (0.6, 1700), log=True), Axis("skewness", (min(ends) - 0.35, max(ends) + 0.35))
    return Panel("skewness", "Skewness", x_axis, y_axis, marks, (1, len(_POOLS)), note=laws["slope"].skewness.why)


def _lesson(process: Process, law: SamplingLaw) -> Lesson:
    lesson: Lesson = [
        "Take the mean of m estimates and standardise it. Do that k times and smooth the results into a density."
    ]
    if not law.sd:
        return [*lesson, f"{law.variance.why} So the central limit theorem does not apply."]
    lesson += [
        Formula(r"\sqrt{m}\ \frac{\text{mean} - \beta}{\text{sd}(\hat\beta)} \to N(0, 1)"),
        "With normal noise and fixed x it is normal at every m.",
    ]
    if law.skewness.value is None:
        return [*lesson, law.skewness.why]
    cubes, squares = (averaged(process, rf"\sum w^{power}") for power in (3, 2))
    return [
        *lesson,
        "Skewed noise can make one estimate skewed too, but the skewness of a mean shrinks with √m. "
        "For the slope, under noise of skewness γ:",
        formula(
            rf"\frac{{\gamma\,{cubes}}}{{({squares})^{{3/2}}\,\sqrt{{m}}}} = \frac@{{\sqrt{{m}}}}",
            law.skewness,
            digits=3,
        ),
    ]


def report(progress: Progress) -> Report:
    cell = progress.setup.cells[0]
    laws, panels, results = full_laws_of(cell), [], []
    skews: dict[str, list[Result]] = {name: [] for name in COEFFICIENTS}
    for row, (name, law) in enumerate(laws.items()):
        for column, (m, draws) in enumerate(zip(_POOLS, progress.draws.values(), strict=True)):
            panels.append(_density_panel(draws, law, name, m, (row, column), progress["textbook"]))
            means, theory = draws[name], _divided(law.skewness, math.sqrt(m))
            skew = result(
                means, f"{name}.skewness", f"m = {m:,}", means.moments.skewness(), theory, law.tails.index / 3
            )
            skews[name].append(skew)
            of_mean = replace(law, variance=_divided(law.variance, m))
            results += [mean_result(means, name, of_mean), variance_result(means, name, of_mean), skew]
    panels += [_noise_panel(cell.process), _skewness_panel(laws, skews)]
    lesson = _lesson(cell.process, laws["slope"])
    tables = [result_table(f"{name.capitalize()} skewness", skews[name]) for name in COEFFICIENTS]
    focus = ("m1.slope", "m1000.slope")
    return Report(panels, results, tables, words(progress, lesson), focus, tuple(f"{key}.skewness" for key in focus))


EXPERIMENT = Experiment(
    "clt",
    "Estimates",
    7,
    "CLT",
    "Do averages turn normal, whatever the shape of the noise?",
    [*process_params(n=5, design="fixed", typical_n=(3, 50), designs=ONE_DESIGN), TEXTBOOK],
    2000,
    cells,
    report,
    recipe=lambda setup: Recipe(FIT, {**MOMENTS.results, **{f"{b}.skewness": f"skewness({b})" for b in COEFFICIENTS}}),
    presets=[
        Preset("Normal noise", {"noise": "normal", "sigma": 3}, keeps_others=True),
        Preset(
            "Beta(1.1, 9) noise",
            {"noise": "beta(1.1,9)", "sigma": round(BetaNoise((1.1, 9)).raw_moments()[1], 6)},
            keeps_others=True,
        ),
    ],
    counter=Counter("k", "means"),
    seed=27,  # its five x are lopsided, which passes the skew of the noise on to the slope
)
