"""Means of 1, 10 and 1,000 estimates: averaging washes out the shape of the noise."""

from dataclasses import replace

import numpy as np

from simcore.engine.cells import Cell
from simcore.figure.marks import Line, Mark, Rule
from simcore.figure.report import Axis, Formula, Panel, Report
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.panels import histograms
from simcore.panels.error_bars import error_bars
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Counter, Experiment, Preset, Progress, Setup
from simcore.theory.line import full_laws_of
from simcore.theory.noise_laws import BetaNoise
from simcore.theory.predictions import SamplingLaw
from simcore.theory.process import LineProcess

_POOLS = (1, 10, 1000)


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    (cell,) = line.cells(setup)
    return [replace(cell, name=f"m{m}", pooled=m) for m in _POOLS]


def _noise_panel(process: LineProcess) -> Panel:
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
        marks += error_bars(m, skews[name], role, f"{name.capitalize()} ± 2 SE")
    x_axis, y_axis = Axis("m", (0.6, 1700), log=True), Axis("skewness", (min(ends) - 0.35, max(ends) + 0.35))
    return Panel("skewness", "Skewness", x_axis, y_axis, marks, (1, len(_POOLS)), note=laws["slope"].skewness.why)


def _lesson(process: LineProcess, law: SamplingLaw) -> Lesson:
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
    skews: dict[str, list[Result]] = {name: [] for name in laws}
    for row, (name, law) in enumerate(laws.items()):
        for column, (m, draws) in enumerate(zip(_POOLS, progress.draws.values(), strict=True)):
            panel = histograms.standardised_panel(progress, draws[name], law, m, f"{name.capitalize()}, m = {m:,}")
            panels.append(replace(panel, at=(row, column), y=replace(panel.y, label="") if column else panel.y))
            of_mean = statistics.of_mean(law, m)
            skews[name].append(statistics.skewness(draws[name], name, of_mean, f"m = {m:,}"))
            results += [*statistics.moments(draws, {name: of_mean}), skews[name][-1]]
    panels += [_noise_panel(cell.process), _skewness_panel(laws, skews)]
    tables = [result_table(f"{name.capitalize()} skewness", own) for name, own in skews.items()]
    said, headline = words(progress, _lesson(cell.process, laws["slope"])), statistics.keys(*skews["slope"][::2])
    return Report(panels, results, tables, said, ("m1.slope", "m1000.slope"), headline)


EXPERIMENT = Experiment(
    "clt",
    "Estimates",
    7,
    "CLT",
    "Do averages turn normal, whatever the shape of the noise?",
    [*line.params(n=5, design="fixed", typical_n=(3, 50), designs=line.ONE_DESIGN), shared.TEXTBOOK],
    2000,
    cells,
    report,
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
