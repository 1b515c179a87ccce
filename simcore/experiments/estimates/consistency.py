"""One fit at each of 128 growing sample sizes."""

from dataclasses import replace

import numpy as np

from simcore.engine.cells import Cell
from simcore.figure.report import Report
from simcore.panels import designs, ladders
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared
from simcore.study.experiment import Counter, Experiment, Preset, Progress, Setup, Starter
from simcore.study.settings import Flag
from simcore.theory.ladder import STEPS, ladder, ladder_sds
from simcore.theory.line import noise_tails
from simcore.theory.process import LineProcess


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    return [replace(cell, sizes=ladder(setup["n"])) for cell in line.cells(setup, line.PROCESS + line.FIT_WITH_ERRORS)]


def _lesson(cell: Cell[LineProcess]) -> Lesson:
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
        f"halve its width. With {line.design_title(cell).lower()}:"
    )
    ends = [i for i in (0, -1) if np.isfinite(sds[i])]
    return lesson + [formula(r"n = @:\quad sd(\hat\beta_1) = @", cell.sizes[i], sds[i], digits=3) for i in ends]


def report(progress: Progress) -> Report:
    cell = progress.setup.cells[0]
    panels = [ladders.funnel_panel(progress, *place) for place in designs.coefficient_grid(progress)]
    sizes = f"n from {cell.sizes[0]:,} to {cell.sizes[-1]:,}"
    said, headline = words(progress, _lesson(cell), sizes), designs.slope_keys(progress, "estimate")
    return Report(panels, *designs.tabulate(progress, ladders.funnel_results), said, headline=headline)


EXPERIMENT = Experiment(
    "consistency",
    "Estimates",
    2,
    "Consistency",
    "Does one estimate close in on the truth as the sample grows?",
    [
        *shared.altered(line.params(100_000, typical_n=(1000, 100_000)), "n", label="Largest n", follows=None),
        Flag("log", "Log axis for n", True, display=True, shared=True),
        shared.TEXTBOOK,
    ],
    STEPS,
    cells,
    report,
    presets=[Preset("Cauchy noise: no convergence", {"noise": "cauchy"})],
    counter=Counter("m", "fits"),
    key_setting="sigma",
    starter=Starter(largest_n=1000),
    keywords="consistent, law of large numbers, convergence in probability, plim, asymptotics",
)
