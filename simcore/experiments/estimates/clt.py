"""Means of 1, 10 and 1,000 estimates: averaging washes out the shape of the noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.draws import Draws
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import averaged, noise_tails
from simcore.experiments.reports import (
    report_of,
)
from simcore.experiments.setup import Counter, Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Curve, KernelDensity, Line, Mark, Rule
from simcore.figure.report import (
    Axis,
    Claim,
    Formula,
    Panel,
    Report,
    in_rows,
)
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.pictures.histograms import newest
from simcore.pictures.parts import (
    TEXTBOOK_LABEL,
    error_bars,
)
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.theory import distributions
from simcore.theory.noise_laws import BetaNoise
from simcore.theory.predictions import Theory

MODEL = f"""{line.PROCESS}{line.FIT}
show population(epsilon)  # The noise
show histogram(intercept)
show histogram(x)
"""
_POOLS = (1, 10, 1000)
_ROLES = {"intercept": Role.SECOND, "slope": Role.SIMULATED}


def cells(setup: Setup) -> list[ModelCell]:
    (cell,) = line.cells(setup)
    return [replace(cell, name=f"m{m}", pooled=m) for m in _POOLS]


def _mean_of(one: Quantity, draws: Draws, count: int) -> Quantity:
    """Of so many such estimates, as these draws hold them."""
    found = one.prediction

    def higher_moments() -> tuple[Theory, Theory]:
        skewness, kurtosis = found.higher_moments()
        return skewness.changed(lambda value: value / math.sqrt(count)), kurtosis.changed(lambda value: value / count)

    prediction = replace(
        found, variance=found.variance.changed(lambda value: value / count), higher_moments=higher_moments
    )
    return one.but(draws=draws, source=draws.cell.name, prediction=prediction, role=_ROLES[one.name])


def _skewness(mean: Quantity, count: int) -> Result:
    values, theory, name = mean.values, mean.prediction.higher_moments()[0], mean.name
    how, tail = statistics.statistic("skewness", values), mean.expected.tails.index / 3
    found = statistics.result(
        values, (name, "skewness"), f"m = {count:,}", values.moments.skewness(), theory, tail, how
    )
    return statistics.captioned(
        found, f"Skewness of {f'a mean of {count:,} {name}s' if count > 1 else f'one {name}'}", mean.role
    )


def _standardised(one: Quantity, mean: Quantity, count: int) -> Panel:
    """Means of so many estimates, smoothed, under the normal that they tend to."""
    expected, law, top = one.expected, one.prediction, 0.6
    z = statistics.column(
        mean.draws, "(v - truth)/scale", v=one.name, truth=expected.truth or 0, scale=expected.spread / count**0.5
    )
    bandwidth = 0.9 * max(len(z), 1) ** -0.2  # Silverman's rule, for a standard deviation of 1
    marks: list[Mark] = [KernelDensity(z, bandwidth, role=mean.role, label="Simulated", named="")]
    if law.sd:
        marks.append(Curve(distributions.normal().density, role=Role.THEORY, label="N(0, 1)"))
    if law.shape and law.sd:  # under random x one slope is more peaked than a normal
        top = min(max(top, law.sd * float(law.shape.density(np.array(expected.centre)))), 1.2)
    if expected.textbook_variance:
        sd = math.sqrt(expected.textbook_variance) / expected.spread
        marks.append(Curve(distributions.normal().placed(0, sd).density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
        top = max(top, 0.44 / sd)
    return Panel(
        key=one.name,
        title=f"{one.name.capitalize()}, m = {count:,}",
        x=Axis(f"√m (mean − β)/{'sd' if law.sd else 'scale'}", (-4.5, 4.5), share="z"),
        y=Axis("density" if count == 1 else "", (0, top), share="z"),
        marks=[*marks, newest(z, mean.role)],
        note=law.variance.why,
        claims=(Claim("theory", "exact" if law.is_normal else "asymptotic"),) if law.sd else (),
        answer="x",
    ).of_cell(mean.source)


def _noise(setup: Setup) -> Panel:
    sigma, z = setup["sigma"], np.linspace(-4.5, 4.5, 361)
    density = setup["noise"].density(z) / sigma
    marks: list[Mark] = [Line(z * sigma, density, role=Role.DATA, label="Noise density", named="")]
    if noise_tails(setup).has(1):
        marks.append(Rule("x", 0, role=Role.TRUTH, label="Mean", weight=0.7))
    y = Axis("density", (0, 1.15 * min(density.max(), 3 / sigma)))
    return Panel("noise", "The noise", Axis("ε", (-4.5 * sigma, 4.5 * sigma)), y, marks)


def _skewness_panel(skews: Mapping[str, Sequence[Result]]) -> Panel:
    marks, grid, ends = list[Mark](), np.geomspace(1, _POOLS[-1], 60), [0.0]
    for name, own in skews.items():
        if (theory := own[0].theory.value) is not None:
            marks.insert(0, Line(grid, theory / np.sqrt(grid), role=Role.THEORY, weight=0.8))
            ends.append(theory)
        marks += [
            replace(mark, named="")
            for mark in error_bars(np.array(_POOLS, float), own, _ROLES[name], name.capitalize())
        ]
    x, y = Axis("m", (0.6, 1.7 * _POOLS[-1]), log=True), Axis("skewness", (min(ends) - 0.35, max(ends) + 0.35))
    return Panel("skewness", "Skewness", x, y, marks, note=skews["slope"][0].theory.why)


def _lesson(slope: Quantity) -> Lesson:
    law, skewness = slope.prediction, slope.prediction.higher_moments()[0]
    lesson: Lesson = [
        "Take the mean of m estimates and standardise it. Do that k times and smooth the results into a density."
    ]
    if not law.sd:
        return [*lesson, f"{law.variance.why} So the central limit theorem does not apply."]
    lesson += [
        Formula(r"\sqrt{m}\ \frac{\text{mean} - \beta}{\text{sd}(\hat\beta)} \to N(0, 1)"),
        "With normal noise and fixed x it is normal at every m.",
    ]
    if skewness.value is None:
        return [*lesson, skewness.why]
    cubes, squares = (averaged(slope.draws.cell, rf"\sum w^{power}") for power in (3, 2))
    return [
        *lesson,
        "Skewed noise can make one estimate skewed too, but the skewness of a mean shrinks with √m. "
        "For the slope, under noise of skewness γ:",
        formula(
            rf"\frac{{\gamma\,{cubes}}}{{({squares})^{{3/2}}\,\sqrt{{m}}}} = \frac@{{\sqrt{{m}}}}",
            skewness,
            digits=3,
        ),
    ]


def report(progress: Progress) -> Report:
    coefficients = line_reports.coefficients(progress, progress.draws["m1"])
    rows, moments, skews = list[list[Panel]](), list[Result](), dict[str, list[Result]]()
    for one in coefficients:
        means = {m: _mean_of(one, draws, m) for m, draws in zip(_POOLS, progress.draws.values(), strict=True)}
        rows.append([_standardised(one, mean, m) for m, mean in means.items()])
        skews[one.name] = [_skewness(mean, m) for m, mean in means.items()]
        moments += line_reports.moments(list(means.values()))
    panels = in_rows([*rows[0], _noise(progress.setup)], [*rows[1], _skewness_panel(skews)])
    panels.sort(key=lambda panel: not panel.about)
    tables = {f"{name.capitalize()} skewness": own for name, own in skews.items()}
    said = line_reports.words(progress, _lesson(coefficients[1]))
    found = report_of(panels, tables, said, skews["slope"][::2], ("m1.slope", "m1000.slope"), further=moments)
    return line_reports.with_first_slope(progress, found)


EXPERIMENT = Experiment(
    name="clt",
    chapter="Estimates",
    position=7,
    title="CLT",
    question="Do averages turn normal, whatever the shape of the noise?",
    params=[*line.params(n=5, design="fixed", typical_n=(3, 50), designs=line.ONE_DESIGN), shared.TEXTBOOK],
    m=2000,
    model=lambda setup: line.written(setup, MODEL),
    cells=cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("Normal noise", {"noise": "normal", "sigma": 3}, keeps_others=True),
        Preset(
            "Beta(1.1, 9) noise",
            {"noise": "beta(1.1,9)", "sigma": round(BetaNoise((1.1, 9)).raw_moments()[1], 6)},
            keeps_others=True,
        ),
    ],
    counter=Counter("k", "means"),
    opening="Beta(1.1, 9) noise",
    seed=27,  # its five x are lopsided, which passes the skew of the noise on to the slope
    keywords="central limit theorem, CLT, asymptotic normality, skewness",
)
