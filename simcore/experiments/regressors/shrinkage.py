"""Ridge and the lasso trade a little bias for less variance."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from simcore.experiments import shared
from simcore.experiments.cells import cell_for, rungs
from simcore.experiments.reports import (
    estimates,
    of_any_row,
    report_of,
    tables_of,
)
from simcore.experiments.settings import Choice, Number
from simcore.experiments.setup import Experiment, Preset, Progress, Setup, Written
from simcore.experiments.words import Lesson, formula, words
from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import (
    Axis,
    Panel,
    Report,
    in_rows,
)
from simcore.figure.theme import Role
from simcore.numbers import Range, readable
from simcore.pictures import curves
from simcore.pictures.scatter import Scatter
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import side_by_side
from simcore.theory.predictions import exactly

_TRUTHS = {"few": (3, 1.5, 0, 0, 2, 0, 0, 0), "many": (0.85,) * 8}
_XS = [f"x{j}" for j in range(1, 9)]
_FITS = {"plain": "Least squares", "ridge": "Ridge", "lasso": "Lasso"}
_PENALTIES = (0.2, 0.5, 1, 2, 5, 10, 15, 20, 30, 50, 100, 200)
MODEL = """
x1 = normal(0, 1)
{others}
y = {line} + normal(0, sigma)

plain = ols(y ~ {terms})  # Least squares
ridge = ridge(y ~ {terms}, lambda = penalty)  # Ridge
lasso = lasso(y ~ {terms}, lambda = penalty)  # Lasso
"""
SHOWN = """watch x1 truth {first}  # slope

vary penalty in c(0.2, 1, 5, 10, 20, 50, 200)
show curve(x1, of = mse)  # Error against the penalty
show histogram(x1)  # The first slope
"""


def _error(fit: str, truths: Sequence[float]) -> str:
    """(b − β)′Σ(b − β), as a sum of squares over the independent parts of the regressors."""
    loads = list[str]()
    for x, truth in zip(_XS[::-1], truths[::-1], strict=True):
        loads.append(f"(coef({fit}, {x}) - {truth}" + (f" + rho*{loads[-1]})" if loads else ")"))
    return f"watch {fit}_error = {loads[-1]}^2 + (1 - rho^2)*({' + '.join(f'{load}^2' for load in loads[:-1])})\n"


def _fits(setup: Setup) -> str:
    return MODEL.format(
        others="\n".join(f"{x} = rho*{before} + normal(0, sqrt(1 - rho^2))" for before, x in pairwise(_XS)),
        line=_line(setup, "*"),
        terms=" + ".join(_XS),
    )


def _line(setup: Setup, times: str) -> str:
    return " + ".join(f"{truth}{times}{x}" for truth, x in zip(_TRUTHS[setup["truth"]], _XS, strict=True) if truth)


def cells(setup: Setup) -> list[ModelCell]:
    plain, *errors = (_error(fit, _TRUTHS[setup["truth"]]) for fit in _FITS)
    slopes = [f"watch {fit}_{x} = coef({fit}, {x})\n" for fit in ("ridge", "lasso") for x in _XS]
    along = rungs(setup, "penalty", _PENALTIES, "".join([_fits(setup), *errors, *slopes]))
    return [cell_for(setup, further="".join([plain, *errors])), *along]


def _paths(progress: Progress, fit: str) -> Panel:
    ladder, truths, marks = progress.ladder, _TRUTHS[progress["truth"]], list[Mark]()
    for x, truth in sorted(zip(_XS, truths, strict=True), key=lambda pair: pair[1]):
        path = np.array([statistics.latest_value(rung.draws, f"watch.{fit}_{x}") for rung in ladder.rungs])
        role = (Role.SECOND if fit == "ridge" else Role.THIRD) if truth else Role.DROPPED
        marks.append(
            Line(
                np.array(ladder.values),
                path,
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
    panel = curves.curve(ladder, [], title, curves.x_axis(ladder, "penalty λ"), y, (), marks)
    return replace(
        panel, key=f"{fit}-path", note="Crosses: truth." + (" Grey: truly 0." if 0 in truths else ""), takes_pins=False
    )


def _sample(progress: Progress, row: int) -> Panel:
    scatter = Scatter(progress.simulation(), "x1", row=row)
    lines = (mark for fit, label in _FITS.items() for mark in scatter.curves(fit, label))
    return scatter.panel([*scatter.points(), *lines], note="The other x at their means.")


def _stated(setup: Setup) -> dict[str, str]:
    rho, sigma = readable(setup["rho"]), readable(setup["sigma"])
    line = "0.85(x1 + … + x8)" if setup["truth"] == "many" else _line(setup, "")
    typeset = re.sub(r"x(\d)", r"x_\1", line).replace("…", r"\cdots")
    return {
        f"y = {line} + N(0, {sigma}²)": rf"y = {typeset} + N(0, {sigma}^2)",
        "x1 to x8 ~ N(0, 1)": r"x_1, \dots, x_8 \sim N(0, 1)",
        f"their correlation is ({rho})^|j − k|": rf"\text{{Corr}}(x_j, x_k) = ({rho})^{{|j - k|}}",
    }


def report(progress: Progress) -> Report:
    simulation, ladder = progress.simulation(), progress.ladder
    exact = exactly(progress["sigma"] ** 2 * len(_XS) / (progress["n"] - len(_XS) - 2))
    sizes = [
        simulation[f"watch.{fit}_error"].but(label=label, known={"mean": exact} if fit == "plain" else {})
        for fit, label in _FITS.items()
    ]
    errors, rivals = side_by_side(sizes, "mean", "error"), simulation.of_term("x1")
    under = [
        Rule("y", errors[0].value, role=Role.SIMULATED, label=_FITS["plain"], weight=1.2),
        Rule("y", exact.value or 0, role=Role.THEORY, label="Theory", named="beside", weight=0.6),
    ]
    series = [curves.Series(one.label, one.role, curves.means_of(ladder, one.watched.key), ()) for one in sizes[1:]]
    x, y = curves.x_axis(ladder, "penalty λ"), Axis("mean squared error", (0, 1.6 * (exact.value or 1)), closed=True)
    top = [
        replace(curves.curve(ladder, series, "Error against the penalty", x, y, errors, under), key="errors"),
        replace(estimates(rivals), title="The first slope", results=()),
    ]
    lesson: Lesson = [
        "Ridge adds λΣb² to the residual sum of squares, and the lasso λΣ|b|. Both pull the slopes towards 0, which "
        "biases them and steadies them. Only the lasso sets some to exactly 0.",
        "The error is that of the fitted slopes’ part of y at a new x. For least squares:",
        formula(r"E\,(b - \beta)'\Sigma\,(b - \beta) = \frac{8\,\sigma^2}{n - 10} = @", exact, digits=3),
        "For ridge, a small enough λ always lowers it. A large one loses more to bias than it gains.",
    ]
    panels = in_rows(top, [_paths(progress, fit) for fit in ("ridge", "lasso")])
    of_first = tables_of(rivals, ("mean", "variance", "mse", "coverage"))
    tables = {"Error of all slopes": errors} | {f"x1: {title.lower()}": own for title, own in of_first.items()}
    return report_of(
        panels, tables, words(progress, lesson, stated=_stated(progress.setup)), errors, ("errors", "estimates")
    )


EXPERIMENT = Experiment(
    name="shrinkage",
    chapter="Several regressors",
    position=5,
    title="Shrinkage",
    question="Can a biased estimate be closer?",
    params=[
        Number("penalty", "Penalty λ", 10, Range(0, 1e6, (0.2, 200), log=True), symbol="λ", in_gist=True),
        Choice("truth", "True slopes", "few", {"few": "Three large", "many": "Eight small"}, in_words=True),
        Number("rho", "Neighbours, ρ", 0.5, Range(-0.99, 0.99, (0, 0.95)), symbol="ρ", in_words=True),
        shared.noise(3),
        shared.sample_size(20, least=14, most=10_000, typical=200),
        shared.level(0.95),
        shared.bins(),
    ],
    m=1000,
    model=lambda setup: Written(_fits(setup) + SHOWN.format(first=_TRUTHS[setup["truth"]][0])),
    cells=cells,
    report=report,
    sample_panel=of_any_row(_sample),
    presets=[Preset("Tibshirani (1996), example 1", {}), Preset("Eight small slopes", {"truth": "many"})],
    keywords="ridge, lasso, regularization, regularisation, penalty, penalized regression, sparsity, machine learning",
)
