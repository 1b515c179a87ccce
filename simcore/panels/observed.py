"""What the two tabs of “Your data” share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.engine.summaries import Estimate
from simcore.errors import InputError, quoted
from simcore.estimators.observed import term_title
from simcore.estimators.resampling import Method, Refit, Resampler, Specification
from simcore.figure.marks import Mark
from simcore.figure.report import Axis, Formula, Panel, Words
from simcore.figure.results import Result
from simcore.model.datasets import EXAMPLES
from simcore.numbers import Range
from simcore.panels.histograms import density_panel, theory_curve
from simcore.study import shared
from simcore.study.experiment import Preset, Progress, Setup
from simcore.study.settings import DataParam, Flag, NameChoice, Number
from simcore.study.statistics import captioned, keys, result
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Theory
from simcore.theory.resampling import bootstrap_theory

_CHECKED_AT_ONCE = 100_000  # numbers; a larger model is left for the run to check, so that a form never waits


def _slopes(values: Mapping[str, Any]) -> list[str]:
    return [term_title(name, power) for name in values["data"].names[1:] for power in range(1, values["degree"] + 1)]


MODEL_PARAMS = (
    DataParam("data", "Data", "cars", in_words=True, carried=True),
    Number("degree", "Degree", 1, Range(1, 10, (1, 10), whole=True), in_words=True, carried=True),
    Flag("intercept", "With an intercept", True, in_words=True, carried=True),
    NameChoice("term", "Coefficient", "", _slopes, in_words=True, carried=True),
    shared.level(0.95),
)
PRESETS = [Preset(title, {"data": name}) for name, (title, *_) in EXAMPLES.items()]


def model_and_term(setup: Setup) -> tuple[Specification, int]:
    """The place of the coefficient under study counts the intercept."""
    model, slopes = Specification(setup["data"], setup["degree"], setup["intercept"]), _slopes(setup.values)
    term = setup["term"] or slopes[0]
    if term not in slopes:
        raise InputError(f"The coefficient under study, {quoted(term)}, is not in this model.", "term")
    if len(model.data.y) * len(slopes) <= _CHECKED_AT_ONCE:
        try:
            model.fit  # noqa: B018
        except InputError as error:
            raise InputError(str(error), "degree" if model.degree > 1 else "data") from None
    return model, slopes.index(term) + model.intercept


def resampling_cell(setup: Setup, method: Method, with_curve: bool = False) -> Cell[Resampler]:
    model, term = model_and_term(setup)
    resampler = Resampler(model, method, term, flips=method == "permutation" and not model.intercept)
    return Cell(method, resampler, Refit(resampler, with_curve), setup["seed"], resampler)


def resampled_panel(
    progress: Progress,
    column: Column,
    title: str,
    x: Axis,
    shape: Shape | None,
    rules: Sequence[Mark],
    results: Sequence[Result],
) -> Panel:
    low, high = x.limits
    peak = float(shape.density(np.linspace(low, high, 41)).max()) if shape else 1 / (high - low or 1)
    over = [*theory_curve(shape, "Classical t"), *rules]
    panel = density_panel(progress, column.cell.name, title, column, x, 1.1 * peak, over, "Resampled")
    return replace(panel, results=keys(*results))


def percentile_interval(slopes: Column, level: float) -> list[Result]:
    ends = zip(("ci_low", "ci_high"), slopes.quantiles(np.array([1 - level, 1 + level]) / 2), strict=True)
    return [result(slopes, ("slope", name), name, Estimate(end), Theory()) for name, end in ends]


def bootstrap_se(draws: Draws) -> Result:
    resampler: Resampler = draws.cell.process
    fit, theory = resampler.model.fit, bootstrap_theory(resampler)
    variance, error, skewness = draws["slope"].moments.variance()
    estimate = Estimate(variance**0.5, error / (2 * variance**0.5) if variance > 0 else np.nan, skewness)
    if fit.is_perfect:  # all that would vary is rounding
        estimate, theory = Estimate(), Theory(why="A perfect fit leaves nothing to resample.")
    found = result(draws["slope"], ("slope", "se"), f"{resampler.method} SE", estimate, theory)
    return captioned(found, f"Standard error by the {resampler.method} bootstrap")


def data_words(model: Specification, lesson: Sequence[str | Formula], notes: Sequence[str], hint: str = "") -> Words:
    data, count = model.data, (len(model.data.names) - 1) * model.degree
    terms = [r"\beta_0"] if model.intercept else []
    terms.append(r"\beta_1\,x" if count == model.degree else r"\beta_1\,x_1")
    if count > 2:
        terms.append(r"\cdots")
    if count > 1:
        terms.append(rf"\beta_{{{count}}}\,x{'^' if count == model.degree else '_'}{{{count}}}")
    shape = [f"degree {model.degree}" if model.degree > 1 else "", "" if model.intercept else "no intercept"]
    what = f"{data.title}: {data.names[0]} on {', '.join(data.names[1:])}"
    gist = [what, *filter(None, shape), f"n = {len(data.y):,}"]
    equation = [Formula(f"y = {' + '.join(terms)} + \\varepsilon")]
    return Words(equation, ", ".join(gist), lesson, [*filter(None, [data.note]), *notes], gist, hint)
