"""One fit at each of 128 growing sample sizes."""

from dataclasses import replace
from functools import partial

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.estimators.inference import normal_critical
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import design_title, noise_tails
from simcore.experiments.settings import Flag
from simcore.experiments.setup import Counter, Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Band, Line, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Panel, Report
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import Role
from simcore.pictures.parts import TEXTBOOK_LABEL, fits_at_sizes
from simcore.pictures.running import BAND_LEVEL
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.theory import distributions
from simcore.theory.ladder import STEPS, ladder

MODEL = f"""{line.PROCESS}{line.FIT}
vary n in c(10, 30, 100, 300, 1000)
show histogram(x)
show curve(x, of = sd)
"""
_Z = normal_critical(BAND_LEVEL)
_SHOWN = 10 * STEPS


def cells(setup: Setup) -> list[ModelCell]:
    return [replace(cell, sizes=ladder(setup["n"])) for cell in line.cells(setup, line.WITH_ERRORS)]


def _kind(setup: Setup, cell: ModelCell) -> distributions.Kind:
    return "exact" if line_reports.is_fixed(cell) and line.is_normal(setup) else "asymptotic"


def _inside(columns: Columns, name: str, truth: float, sizes: tuple[int, ...], sds: bytes) -> Floats:
    miss = np.abs(columns[name] - truth) - _Z * np.frombuffer(sds)[np.searchsorted(sizes, columns["n"])]
    return np.where(np.isnan(miss), np.nan, miss <= 0)


def _results(setup: Setup, one: Quantity) -> list[Result]:
    cell = one.draws.cell
    sds, theory = (
        line_reports.sds_at_sizes(setup, cell, one.name),
        one.expected.tails.theory(2, BAND_LEVEL, _kind(setup, cell)),
    )
    inside = one.draws.derive(_inside, one.name, one.expected.truth, cell.sizes, sds.tobytes())
    return [
        line_reports.latest_estimate(one),
        statistics.rate(inside, (one.name, "inside"), f"{one.name}s in the funnel", theory),
    ]


def _funnel(setup: Setup, one: Quantity, title: str) -> Panel:
    cell, truth, why = one.draws.cell, one.expected.truth or 0.0, one.prediction.variance.why
    sizes, half = np.array(cell.sizes, float), _Z * line_reports.sds_at_sizes(setup, cell, one.name)
    fits = fits_at_sizes(one.draws, one.values.latest(_SHOWN), Role.SIMULATED, "One fit", 0.85)
    marks: list[Mark] = [
        Rule("y", truth, role=Role.TRUTH, label="Truth", tells=True),
        fits,
        Points(fits.x[-1:], fits.y[-1:], arrive="pulse", role=Role.SIMULATED, weight=1.4),
    ]
    if textbook := one.expected.textbook_variance:
        edge = _Z * np.sqrt(textbook * setup["n"] / sizes)
        marks += [Line(sizes, truth + side * edge, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL) for side in (-1, 1)]
    reach = 12 * one.expected.spread
    if np.isfinite(half).any():
        marks.insert(
            0,
            Band(sizes, truth - half, truth + half, role=Role.THEORY, label=f"{BAND_LEVEL:.0%} funnel", named="beside"),
        )
        reach = 1.4 * float(np.nanmax(half))
    limits = (sizes[0] / 1.15, sizes[-1] * 1.15) if setup["log"] else (-0.015 * sizes[-1], sizes[-1] * 1.015)
    return Panel(
        key="",
        title=title,
        x=Axis("sample size n", limits, setup["log"], holds=False),
        y=Axis(one.name, (truth - reach, truth + reach), share=one.name),
        marks=marks,
        note=why and f"{why} So there is no funnel.",
        claims=() if why else (Claim("funnel", _kind(setup, cell)),),
    )


def _lesson(setup: Setup, cell: ModelCell) -> Lesson:
    sds, tails = line_reports.sds_at_sizes(setup, cell, "slope"), noise_tails(setup)
    lesson: Lesson = [
        f"Each point is one fit to a new sample, and after {STEPS} the run starts again at the smallest size. "
        "An estimator is consistent if it closes in on the truth as n grows."
    ]
    if not tails.has(1):
        worse = "do not help at all" if tails.index == 1 else "make it worse"
        return [*lesson, f"{tails.lacks(1)} So least squares is not consistent here: more data {worse}."]
    lesson.append(formula(r"\hat\beta_1 \to \beta_1 = @\quad\text{as}\ n \to \infty", setup["beta1"]))
    if not tails.has(2):
        return [*lesson, f"{tails.lacks(2)} So there is no funnel, and the slope closes in more slowly than usual."]
    lesson.append(
        "The funnel is the truth ± 1.96 standard deviations. Once n is large, four times as many observations "
        f"halve its width. With {design_title(cell).lower()}:"
    )
    ends = [i for i in (0, -1) if np.isfinite(sds[i])]
    return lesson + [formula(r"n = @:\quad sd(\hat\beta_1) = @", cell.sizes[i], sds[i], digits=3) for i in ends]


def report(progress: Progress) -> Report:
    setup, cell, designs = progress.setup, progress.setup.cells[0], line_reports.by_design(progress)
    panels = line_reports.grid(designs, partial(_funnel, setup))
    panels = [replace(one, results=(ResultKey(*one.about, "estimate"),)) for one in panels if one.about]
    results = [[result for one in own for result in _results(setup, one)] for own in designs]
    said = line_reports.words(progress, _lesson(setup, cell), f"n from {cell.sizes[0]:,} to {cell.sizes[-1]:,}")
    return line_reports.report_by_design(progress, panels, results, said, leads=["estimate"])


EXPERIMENT = Experiment(
    name="consistency",
    chapter="Estimates",
    position=2,
    title="Consistency",
    question="Does one estimate close in on the truth as the sample grows?",
    params=[
        *shared.altered(line.params(100_000, typical_n=(1000, 100_000)), "n", label="Largest n", follows=None),
        Flag("log", "Log axis for n", True, display=True, shared=True),
        shared.TEXTBOOK,
    ],
    m=STEPS,
    model=lambda setup: line.written(setup, MODEL)._replace(largest_n=1000),
    cells=cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[Preset("Cauchy noise: no convergence", {"noise": "cauchy"})],
    counter=Counter("m", "fits"),
    key_setting="sigma",
    keywords="consistent, law of large numbers, convergence in probability, plim, asymptotics",
)
