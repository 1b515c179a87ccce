"""What the two tabs of “Your data” share."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.engine.arrays import dot
from simcore.engine.draws import Draws
from simcore.engine.summaries import Estimate
from simcore.errors import InputError, quoted
from simcore.estimators.observed import term_title
from simcore.estimators.resampling import Resampler, Specification
from simcore.figure.report import Formula, Result, Words
from simcore.model.datasets import EXAMPLES
from simcore.numbers import Range
from simcore.study.experiment import Preset, Setup
from simcore.study.line import level_param
from simcore.study.settings import DataParam, Flag, NameChoice, Number
from simcore.study.statistics import result
from simcore.theory.line import Theory

_CHECKED_AT_ONCE = 100_000  # numbers; a larger model is left for the run to check, so that a form never waits


def _slopes(values: Mapping[str, Any]) -> list[str]:
    return [term_title(name, power) for name in values["data"].names[1:] for power in range(1, values["degree"] + 1)]


MODEL_PARAMS = (
    DataParam("data", "Data", "cars", in_words=True, carried=True),
    Number("degree", "Degree", 1, Range(1, 10, (1, 10), whole=True), in_words=True, carried=True),
    Flag("intercept", "With an intercept", True, in_words=True, carried=True),
    NameChoice("term", "Coefficient", "", _slopes, in_words=True, carried=True),
    level_param(0.95),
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


@lru_cache(maxsize=8)
def resampling_limit(resampler: Resampler, value: float) -> Theory:
    """It is far off if the estimate rests on a few points."""
    fit = resampler.model.fit
    squares, leverage = fit.design.weights(fit.contrasts[resampler.term]) ** 2, fit.design.leverage
    near = leverage.max() < 0.5 and dot(squares, leverage) < 0.25 * squares.sum()
    return Theory(value, "asymptotic") if near and math.isfinite(value) else Theory()


@lru_cache(maxsize=4)
def _bootstrap_theory(resampler: Resampler) -> Theory:
    """The residual and the wild bootstrap have a standard error that can be written down."""
    fit = resampler.model.fit
    squares, noise = fit.design.weights(fit.contrasts[resampler.term]) ** 2, resampler.noise() ** 2
    return {
        "pairs": resampling_limit(resampler, float(np.sqrt(dot(squares, fit.residuals**2)))),
        "residual": Theory(float(np.sqrt(squares.sum() * noise.mean())), "exact"),
        "wild": Theory(float(np.sqrt(dot(squares, noise))), "exact"),
    }[resampler.method]


def bootstrap_se(draws: Draws) -> Result:
    resampler: Resampler = draws.cell.process
    fit, theory = resampler.model.fit, _bootstrap_theory(resampler)
    variance, error, skewness = draws["slope"].moments.variance()
    estimate = Estimate(variance**0.5, error / (2 * variance**0.5) if variance > 0 else np.nan, skewness)
    if fit.is_perfect:  # all that would vary is rounding
        estimate, theory = Estimate(), Theory(why="A perfect fit leaves nothing to resample.")
    return result(draws["slope"], "slope.se", f"{resampler.method} SE", estimate, theory)


def data_words(model: Specification, lesson: Sequence[str | Formula], notes: Sequence[str], hint: str = "") -> Words:
    data, count = model.data, (len(model.data.names) - 1) * model.degree
    last = rf"x^{{{count}}}" if count == model.degree else rf"x_{{{count}}}"
    first = "x" if count == model.degree else "x_1"
    terms = [r"\beta_0"] * model.intercept + [rf"\beta_1\,{first}"]
    terms += [r"\cdots"] * (count > 2) + [rf"\beta_{{{count}}}\,{last}"] * (count > 1)
    shape = [f"degree {model.degree}"] * (model.degree > 1) + ["no intercept"] * (not model.intercept)
    gist = ", ".join([f"{data.title}: {data.names[0]} on {', '.join(data.names[1:])}", *shape, f"n = {len(data.y):,}"])
    equation = [Formula(f"y = {' + '.join(terms)} + \\varepsilon")]
    return Words(equation, gist, lesson, [*filter(None, [data.note]), *notes], gist, hint)
