"""Means of 1, 10 and 1,000 estimates: averaging washes out the shape of the noise."""

from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.figure.report import Formula, Report
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.panels import shapes
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Counter, Experiment, Preset, Progress, Setup
from simcore.theory.line import laws_of
from simcore.theory.noise_laws import BetaNoise
from simcore.theory.predictions import SamplingLaw
from simcore.theory.process import LineProcess

_POOLS = (1, 10, 1000)


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    (cell,) = line.cells(setup)
    return [replace(cell, name=f"m{m}", pooled=m) for m in _POOLS]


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
    laws, panels, results = laws_of(cell), [], []
    skews: dict[str, list[Result]] = {name: [] for name in laws}
    for row, (name, law) in enumerate(laws.items()):
        role = Role.SIMULATED if name == "slope" else Role.SECOND
        for column, (m, draws) in enumerate(zip(_POOLS, progress.draws.values(), strict=True)):
            panel = shapes.standardised_panel(progress, draws[name], law, m, f"{name.capitalize()}, m = {m:,}", role)
            panels.append(replace(panel, at=(row, column), y=replace(panel.y, label="") if column else panel.y))
            of_mean = statistics.of_mean(law, m)
            skew, what = statistics.skewness(draws[name], name, of_mean, f"m = {m:,}"), f"a mean of {m:,} {name}s"
            skews[name].append(statistics.captioned(skew, f"Skewness of {what if m > 1 else f'one {name}'}", role))
            results += [*statistics.moments(draws, {name: of_mean}), skews[name][-1]]
    panels += [shapes.noise_panel(cell.process, (0, 3)), shapes.skewness_panel(_POOLS, laws, skews, (1, 3))]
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
    opening="Beta(1.1, 9) noise",
    seed=27,  # its five x are lopsided, which passes the skew of the noise on to the slope
    keywords="central limit theorem, CLT, asymptotic normality, skewness",
)
