"""One fit at each of 128 growing sample sizes."""

from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.line import COEFFICIENTS, with_standard_errors
from simcore.figure.marks import Band, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Panel, Report, Result
from simcore.figure.theme import Role
from simcore.model.process import Process
from simcore.numbers import Range
from simcore.panels.curves import BAND_LEVEL, coefficient_grid, textbook_band
from simcore.panels.words import Lesson, formula, words
from simcore.study.experiment import Counter, Experiment, Preset, Progress, Setup
from simcore.study.line import MAX_N, TEXTBOOK, altered, design_cells, design_title, laws_of, process_params
from simcore.study.recipe import FIT, Recipe
from simcore.study.settings import Flag
from simcore.study.statistics import latest_result, rate_result, tabulate
from simcore.theory.distributions import Kind, normal_critical
from simcore.theory.ladder import STEPS, ladder, ladder_sds
from simcore.theory.line import noise_tails

_Z = normal_critical(BAND_LEVEL)
_SHOWN = 10 * STEPS


def cells(setup: Setup) -> list[Cell[Process]]:
    return [replace(cell, sizes=ladder(setup["n"])) for cell in design_cells(setup, with_standard_errors)]


def _kind(process: Process) -> Kind:
    return "exact" if process.fixed and process.normal else "asymptotic"


def _inside(columns: Columns, name: str, cell: Cell[Process]) -> Floats:
    half = _Z * ladder_sds(cell)[name][np.searchsorted(cell.sizes, columns["n"])]
    miss = np.abs(columns[name] - cell.process.truth[name]) - half
    return np.where(np.isnan(miss), np.nan, miss <= 0)


def _results(draws: Draws) -> list[Result]:
    cell, results = draws.cell, []
    for name in COEFFICIENTS:
        theory = laws_of(cell)[name].tails.theory(2, BAND_LEVEL, _kind(cell.process))
        results += [
            latest_result(draws, name, cell.process.truth[name]),
            rate_result(draws.derive(_inside, name, cell), f"{name}.inside", f"{name}s in the funnel", theory),
        ]
    return results


def _panel(progress: Progress, draws: Draws, name: str, title: str, at: tuple[int, int]) -> Panel:
    cell, law = draws.cell, laws_of(draws.cell)[name]
    sizes, half = np.array(cell.sizes, float), _Z * ladder_sds(cell)[name]
    n, estimates = draws["n"].latest(_SHOWN), draws[name].latest(_SHOWN)
    link = Link.latest(cell.name, draws.count, len(n))
    marks: list[Mark] = [
        Rule("y", law.truth, role=Role.TRUTH, label="Truth", tells=True),
        Points(n, estimates, link, total=len(n), role=Role.SIMULATED, label="One fit", weight=0.85),
        Points(n[-1:], estimates[-1:], arrive="pulse", role=Role.SIMULATED, weight=1.4),
    ]
    marks += textbook_band(progress, law, sizes, sizes / cell.process.n)
    reach = 12 * law.spread
    if np.isfinite(half).any():
        label = f"{BAND_LEVEL:.0%} funnel"
        marks.insert(0, Band(sizes, law.truth - half, law.truth + half, role=Role.THEORY, label=label))
        reach = 1.4 * float(np.nanmax(half))
    note = f"{law.variance.why} So there is no funnel." if law.variance.why else ""
    limits = (sizes[0] / 1.15, sizes[-1] * 1.15) if progress["log"] else (-0.015 * sizes[-1], sizes[-1] * 1.015)
    return Panel(
        f"{cell.name}.{name}",
        title,
        Axis("sample size n", limits, progress["log"], holds=False),
        Axis(name, (law.truth - reach, law.truth + reach), share=name),
        marks,
        at,
        note=note,
        tag="" if note else f"funnel {_kind(cell.process)}",
    )


def _lesson(cell: Cell[Process]) -> Lesson:
    sds, tails = ladder_sds(cell)["slope"], noise_tails(cell.process)
    lesson: Lesson = [
        f"Each point is one fit to a new sample, and after {STEPS} the run starts again at the smallest size. "
        "An estimator is consistent if it closes in on the truth as n grows."
    ]
    if not tails.has(1):
        worse = "do not help at all" if tails.index == 1 else "make it worse"
        return [*lesson, f"{tails.lacks(1)} So least squares is not consistent here: more data {worse}."]
    lesson.append(formula(r"\hat\beta_1 \to \beta_1 = @\quad\text{as}\ n \to \infty", cell.process.beta1))
    if not tails.has(2):
        return [*lesson, f"{tails.lacks(2)} So there is no funnel, and the slope closes in more slowly than usual."]
    lesson.append(
        "The funnel is the truth ± 1.96 standard deviations. Once n is large, four times as many observations "
        f"halve its width. With {design_title(cell).lower()}:"
    )
    ends = [i for i in (0, -1) if np.isfinite(sds[i])]
    return lesson + [formula(r"n = @:\quad sd(\hat\beta_1) = @", cell.sizes[i], sds[i], digits=3) for i in ends]


def report(progress: Progress) -> Report:
    cell = progress.setup.cells[0]
    panels = [_panel(progress, *place) for place in coefficient_grid(progress)]
    sizes = f"n from {cell.sizes[0]:,} to {cell.sizes[-1]:,}"
    return Report(panels, *tabulate(progress, _results), words(progress, _lesson(cell), sizes))


EXPERIMENT = Experiment(
    "consistency",
    "Estimates",
    2,
    "Consistency",
    "Does one estimate close in on the truth as the sample grows?",
    [
        *altered(
            process_params(n=100_000),
            "n",
            label="Largest n",
            follows_x=False,
            range=Range(3, MAX_N, (1000, 100_000), whole=True, log=True),
        ),
        Flag("log", "Log axis for n", True, display=True, shared=True),
        TEXTBOOK,
    ],
    STEPS,
    cells,
    report,
    recipe=lambda setup: Recipe(FIT, {f"{name}.estimate": f"last({name})" for name in COEFFICIENTS}),
    presets=[Preset("Cauchy noise: no convergence", {"noise": "cauchy"})],
    counter=Counter("m", "fits"),
)
