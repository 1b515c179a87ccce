"""Ridge and the lasso trade a little bias for less variance."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.theme import Role
from simcore.lab.ladder import Ladder
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell, rungs
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of
from simcore.numbers import Range
from simcore.panels.words import Lesson, formula
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice, Number
from simcore.theory.predictions import Theory

_TRUTHS = {"few": (3, 1.5, 0, 0, 2, 0, 0, 0), "many": (0.85,) * 8}
_XS = [f"x{j}" for j in range(1, 9)]
_FITS = {"plain": "Least squares", "ridge": "Ridge", "lasso": "Lasso"}
_PENALTIES = (0.2, 0.5, 1, 2, 5, 10, 15, 20, 30, 50, 100, 200)
MODEL = """
x1 = normal(0, 1)
{others}
y = {line} + normal(0, sigma)

plain = ols(y ~ {terms})
ridge = ridge(y ~ {terms}, lambda = penalty)
lasso = lasso(y ~ {terms}, lambda = penalty)
"""


def _error(fit: str, truths: Sequence[float]) -> str:
    """(b − β)′Σ(b − β), as a sum of squares over the independent parts of the regressors."""
    loads = list[str]()
    for x, truth in zip(_XS[::-1], truths[::-1], strict=True):
        loads.append(f"(coef({fit}, {x}) - {truth}" + (f" + rho*{loads[-1]})" if loads else ")"))
    return f"watch {fit}_error = {loads[-1]}^2 + (1 - rho^2)*({' + '.join(f'{load}^2' for load in loads[:-1])})\n"


def cells(setup: Setup) -> list[Modelled]:
    truths = _TRUTHS[setup["truth"]]
    model = MODEL.format(
        others="\n".join(f"{x} = rho*{before} + normal(0, sqrt(1 - rho^2))" for before, x in pairwise(_XS)),
        line=" + ".join(f"{truth}*{x}" for truth, x in zip(truths, _XS, strict=True) if truth),
        terms=" + ".join(_XS),
    )
    plain, *errors = (_error(fit, truths) for fit in _FITS)
    paths = [f"watch {fit}_{x} = coef({fit}, {x})\n" for fit in ("ridge", "lasso") for x in _XS]
    main = main_cell(setup, f"{model}watch x1 truth {truths[0]}\n", "".join([plain, *errors]))
    return [main, *rungs(setup, "".join([model, *errors, *paths]), "penalty", _PENALTIES)]


def _paths(progress: Progress, fit: str, row: int) -> Panel:
    ladder, truths, marks = Ladder(progress), _TRUTHS[progress["truth"]], list[Mark]()
    for x, truth in sorted(zip(_XS, truths, strict=True), key=lambda pair: pair[1]):
        path = [draws[f"watch.{fit}_{x}"].values(row, row + 1)[0] if row >= 0 else np.nan for draws in ladder.rungs]
        role = (Role.SECOND if fit == "ridge" else Role.THIRD) if truth else Role.DROPPED
        marks.append(
            Line(
                ladder.values,
                np.array(path),
                role=role,
                label=f"{_FITS[fit]}: {x}",
                named="",
                weight=1.2 if truth else 0.7,
            )
        )
    at = np.unique(truths)
    marks.append(Points(np.full(len(at), 0.24), at, role=Role.TRUTH, label="Truth", named="", weight=1.2))
    reach = 2.2 * progress["sigma"] / math.sqrt((progress["n"] - 10) * (1 - progress["rho"] ** 2))
    y, title = Axis("slopes", (-reach, max(truths) + reach), share="paths"), f"{_FITS[fit]}, in one sample"
    panel = ladder.panel(f"{fit}-path", title, ladder.axis("penalty λ", log=True), y, progress["penalty"], marks, ())
    return replace(panel, note="Crosses: truth." + (" Grey: truly 0." if 0 in truths else ""), takes_pins=False)


def _sample(progress: Progress, row: int) -> Panel:
    cloud = Cloud(progress, row, "x1")
    lines = (mark for fit, label in _FITS.items() for mark in cloud.curves(fit, label))
    return cloud.panel([*cloud.points(), *lines], note="The other x at their means.")


def report(progress: Progress) -> Report:
    run, ladder = Readings(progress), Ladder(progress)
    exact = Theory(progress["sigma"] ** 2 * len(_XS) / (progress["n"] - len(_XS) - 2), "exact")
    errors = [
        replace(run.mean(f"watch.{fit}_error", f"{label}: error", exact if fit == "plain" else None), label=label)
        for fit, label in _FITS.items()
    ]
    rivals = [
        run.rival(f"{fit}.x1", label, wanted=("mean", "variance", "mse", "coverage")) for fit, label in _FITS.items()
    ]
    marks: list[Mark] = [Rule("y", errors[0].value, role=Role.SIMULATED, label=_FITS["plain"], weight=1.2)]
    marks.append(Rule("y", exact.value or 0, role=Role.THEORY, label="Theory", named="beside", weight=0.6))
    for fit, error in zip(("ridge", "lasso"), errors[1:], strict=True):
        marks += ladder.series(ladder.means(f"watch.{fit}_error"), error.label, error.role)
    x, y = ladder.axis("penalty λ", log=True), Axis("mean squared error", (0, 1.6 * (exact.value or 1)), closed=True)
    estimates = replace(run.histograms(rivals), title="The first slope", results=())
    top = [ladder.panel("errors", "Error against the penalty", x, y, progress["penalty"], marks, errors), estimates]
    lesson: Lesson = [
        "Ridge adds λΣb² to the residual sum of squares, and the lasso λΣ|b|. Both pull the slopes towards 0, which "
        "biases them and steadies them. Only the lasso sets some to exactly 0.",
        "The error is that of the fitted slopes’ part of y at a new x. For least squares:",
        formula(r"E\,(b - \beta)'\Sigma\,(b - \beta) = \frac{8\,\sigma^2}{n - 10} = @", exact, digits=3),
        "For ridge, a small enough λ always lowers it. A large one loses more to bias than it gains.",
    ]
    panels = in_rows(top, [_paths(progress, fit, progress.m - 1) for fit in ("ridge", "lasso")])
    tables = {"Error of all slopes": errors} | {f"x1: {k.lower()}": own for k, own in run.tables_of(rivals).items()}
    return report_of(panels, tables, run.words(lesson), errors, ("errors", "estimates"))


EXPERIMENT = Experiment(
    "shrinkage",
    "Several regressors",
    5,
    "Shrinkage",
    "Can a biased estimate be closer?",
    [
        Number("penalty", "Penalty λ", 10, Range(0, 1e6, (0.2, 200), log=True), symbol="λ", in_gist=True),
        Choice("truth", "True slopes", "few", {"few": "Three large", "many": "Eight small"}, in_words=True),
        Number("rho", "Neighbours, ρ", 0.5, Range(-0.99, 0.99, (0, 0.95)), symbol="ρ", in_words=True),
        params.noise(3),
        params.sample_size(20, least=14, most=10_000, typical=200),
        shared.level(0.95),
        shared.bins(),
    ],
    1000,
    cells,
    report,
    presets=[Preset("Tibshirani (1996), example 1", {}), Preset("Eight small slopes", {"truth": "many"})],
    sample_panel=of_any_row(_sample),
    keywords="ridge, lasso, regularization, regularisation, penalty, penalized regression, sparsity, machine learning",
)
