"""What the two tabs of “Your data” share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Column, Draws
from simcore.engine.summaries import Estimate
from simcore.errors import InputError, quoted
from simcore.estimators.data.resampling import Method, Refit, Resampler
from simcore.estimators.data.specification import DATA_METHODS, Specification
from simcore.estimators.errors.bootstrap import INFINITE
from simcore.experiments import shared
from simcore.experiments.settings import Choice, DataParam, Flag, FormulaParam, NameChoice, Number
from simcore.experiments.setup import Preset, Progress, Setup
from simcore.figure.marks import Curve, Mark
from simcore.figure.report import Axis, Formula, Panel, Words
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.model.datasets import EXAMPLES
from simcore.numbers import Range
from simcore.pictures.histograms import density_panel
from simcore.results.statistics import captioned, keys, result
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Theory
from simcore.theory.resampling import bootstrap_theory

_CHECKED_AT_ONCE = 100_000  # numbers; a larger model is left for the run to check, so that a form never waits


def _of_columns(key: str, label: str, example: str) -> FormulaParam:
    return FormulaParam(key, label, "", example, in_words=True, carried=True)


MODEL_PARAMS = (
    DataParam("data", "Data", "cars", in_words=True, carried=True),
    _of_columns("formula", "Formula", "y ~ log(x) + z"),
    Choice("method", "Method", "ols", DATA_METHODS, in_words=True, carried=True),
    NameChoice("term", "Coefficient", "", lambda values: Specification.of(values).slopes, in_words=True, carried=True),
    _of_columns("where", "Filter", "year == 2007"),
    _of_columns("weights", "Weights", "1/x^2"),
    _of_columns("absorb", "Absorb", "firm + year"),
    _of_columns("cluster", "Cluster", "firm"),
    Number("degree", "Degree", 1, Range(1, 10, (1, 10), whole=True), in_words=True, carried=True),
    Flag("intercept", "With an intercept", True, in_words=True, carried=True),
    shared.level(0.95),
)
PRESETS = [Preset(title, {"data": name}) for name, (title, *_) in EXAMPLES.items()]


def model_and_term(setup: Setup) -> tuple[Specification, int]:
    """The place of the coefficient under study counts the intercept."""
    model = Specification.of(setup.values)
    term = setup["term"] or model.slopes[0]
    if term not in model.slopes:
        raise InputError(f"The coefficient under study, {quoted(term)}, is not in this model.", "term")
    if len(model.frame.y) * len(model.slopes) <= _CHECKED_AT_ONCE:
        try:
            model.fit  # noqa: B018
        except InputError as error:
            blamed = "degree" if model.degree > 1 else "formula" if model.formulas.formula else "data"
            raise InputError(str(error), error.key or blamed) from None
    return model, model.slopes.index(term) + model.frame.intercept


def resampling_cell(setup: Setup, method: Method, with_curve: bool = False) -> Cell[Resampler]:
    model, term = model_and_term(setup)
    resampler = Resampler(
        model, method, term, flips=method == "permutation" and not (model.frame.intercept or model.frame.absorbed)
    )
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
    label = "Clustered t" if progress["cluster"] else f"Classical {'t' if progress['method'] == 'ols' else 'z'}"
    over = [Curve(shape.density, role=Role.THEORY, label=label), *rules] if shape else rules
    panel = density_panel(progress.view, column, x, 1.1 * peak, over, "Resampled")
    return replace(panel, key=column.cell.name, title=title, results=keys(*results))


def percentile_interval(slopes: Column, level: float) -> list[Result]:
    """An end that infinite estimates reach is undefined."""
    quantiles = slopes.quantiles(np.array([1 - level, 1 + level]) / 2)
    ends = zip(("ci_low", "ci_high"), np.where(np.abs(quantiles) < INFINITE**0.5, quantiles, np.nan), strict=True)
    return [result(slopes, ("slope", name), name, Estimate(end), Theory()) for name, end in ends]


def subject_of(resampler: Resampler) -> str:
    model = resampler.model
    return f"{model.frame.response_name} ~ {model.fit.terms[resampler.term]}" if model.formulas.formula else ""


def bootstrap_se(draws: Draws) -> Result:
    resampler: Resampler = draws.cell.model
    fit, theory = resampler.model.fit, bootstrap_theory(resampler)
    variance, error, skewness = draws["slope"].moments.variance()
    estimate = Estimate(variance**0.5, error / (2 * variance**0.5) if variance > 0 else np.nan, skewness)
    if fit.is_perfect:  # all that would vary is rounding
        estimate, theory = Estimate(), Theory(why="A perfect fit leaves nothing to resample.")
    found = result(draws["slope"], ("slope", "se"), f"{resampler.method} SE", estimate, theory)
    if fit.family:
        found = replace(found, cause="the outcomes separate, or a level is absent")
    kind = f"{resampler.method} cluster" if fit.clusters else resampler.method
    return replace(captioned(found, f"Standard error by the {kind} bootstrap"), subject=subject_of(resampler))


def described(model: Specification) -> list[str]:
    """All that sets it apart, but for its data."""
    frame, formulas = model.frame, model.formulas
    parts = [
        formulas.formula or f"{frame.response_name} on {', '.join(model.data.names[1:])}",
        "" if model.method == "ols" else model.method,
        f"degree {model.degree}" if model.degree > 1 else "",
        "" if model.intercept else "no intercept",
    ]
    words = ("where", "weighted by", "absorbing", "clustered by")
    return [*filter(None, parts), *(f"{word} {text}" for word, text in zip(words, formulas[1:], strict=True) if text)]


def data_words(model: Specification, lesson: Sequence[str | Formula], notes: Sequence[str], hint: str = "") -> Words:
    frame, count = model.frame, len(model.slopes)
    terms = [r"\beta_0"] if frame.intercept else [r"\text{effects}"] if frame.absorbed else []
    terms.append(r"\beta_1\,x" if len(model.degrees) == 1 else r"\beta_1\,x_1")
    if count > 2:
        terms.append(r"\cdots")
    if count > 1:
        terms.append(rf"\beta_{{{count}}}\,x{'^' if len(model.degrees) == 1 else '_'}{{{count}}}")
    what, *others = described(model)
    gist = [f"{model.data.title}: {what}", *others, f"n = {len(frame.y):,}"]
    equation = (
        [] if model.formulas.formula or model.method != "ols" else [Formula(f"y = {' + '.join(terms)} + \\varepsilon")]
    )
    return Words(equation, ", ".join(gist), lesson, [*frame.notes(), *notes], gist, hint)
