"""More coefficients always fit the sample better, and soon predict worse."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError
from simcore.experiments import shared
from simcore.experiments.cells import cell_for, side_cell
from simcore.experiments.reports import of_any_row, report_of
from simcore.experiments.settings import Choice, Number
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup, Written
from simcore.experiments.words import Lesson, formula, words
from simcore.figure.marks import Band, Line, Link, Mark, Text
from simcore.figure.report import Axis, Panel, Report, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.numbers import Range, typed
from simcore.pictures import curves, samples
from simcore.pictures.parts import padded
from simcore.pictures.scatter import Scatter
from simcore.results.cells import ModelCell, as_rung
from simcore.theory.flexibility import Errors, errors_at_random_x, errors_of
from simcore.theory.predictions import Theory

_MOST = 12
_TALLEST = 4.5  # error that is in view, over the noise’s variance
_NODES = (1 - np.cos(np.linspace(0, np.pi, _MOST + 1))) / 2  # a polynomial is known from its values at these
_FAN_X, _FAN = np.linspace(0, 1, 61), 25
_THROUGH_NODES = np.vander(2 * _FAN_X - 1, _MOST + 1) @ np.linalg.inv(np.vander(2 * _NODES - 1))
_TRUTHS = {"wave": ("sin(2*pi*@)", lambda x: np.sin(2 * np.pi * x)), "square": ("@^2", np.square)}
MODEL = """
x = {design}
y = {at_x} + normal(0, sigma)
{junk}new_x = uniform(0, 1) per sample
new_y = {at_new} + normal(0, sigma) per sample

fit = ols(y ~ {terms})
watch on_sample = rss(fit)/n  # Its sample
watch on_new = (new_y - {fit})^2  # New data
watch r_squared = r2(fit)  # R²
watch adjusted = adj_r2(fit)  # Adjusted R²
"""
SHOWN = """
show fan(fit)
show running(on_sample, on_new)  # Mean squared error
"""
SPLIT = """
clean = ols({at_x} ~ {terms})
watch squared_bias = round({clean} - ({at_new}), 12)^2
watch variance = ({fit} - {clean})^2
"""


def _texts(setup: Setup, k: int) -> tuple[str, str, str, str]:
    """The model, the split of its error, its fit at one x, and its fit at the nodes."""
    truth, junk = _TRUTHS[setup["truth"]][0], setup["adding"] == "junk"
    others = "".join(f", junk{j} = new_junk{j}" for j in range(1, k + 1) if junk)

    def at(fit: str, x: object) -> str:
        return f"predict({fit}, x = {x}{others})" if junk or k else f"coef({fit}, intercept)"

    curve = f"I({truth.replace('@', 'x')})"
    parts = {
        "design": "grid(0, 1)" if setup["spacing"] == "even" else "uniform(0, 1)",
        "junk": f"junk = normal(0, 1) times {k}\nnew_junk = normal(0, 1) per sample times {k}\n" if others else "",
        "terms": (f"{curve} + junk" if k else curve) if junk else f"poly(2*x - 1, {k}, raw = TRUE)" if k else "1",
        **{f"at_{name}": truth.replace("@", x) for name, x in (("x", "x"), ("new", "new_x"))},
        **{fit: at(fit, "new_x") for fit in ("fit", "clean")},
    }
    point = f"watch point = {at('fit', 0.9)} truth {truth.replace('@', '0.9')}"
    nodes = "\n".join(f"watch node{i} = {at('fit', typed(x))}" for i, x in enumerate(_NODES))
    return MODEL.format(**parts), SPLIT.format(**parts), point, nodes


def cells(setup: Setup) -> list[ModelCell]:
    most, (text, split, point, nodes) = min(_MOST, setup["n"] - 3), _texts(setup, setup["k"])
    if setup["k"] > most:
        raise InputError(f"With n = {setup['n']}, k can be at most {most}.", "k")
    along = [as_rung(cell_for(setup, "".join(_texts(setup, k)[:2])), "k", k) for k in range(most + 1)]
    return [cell_for(setup, further=split + point), side_cell(setup, "fan", text + nodes), *along]


def _theory(progress: Progress, k: int) -> Errors:
    if progress["spacing"] != "even":
        return errors_at_random_x(progress["n"], k, progress["adding"] == "junk")
    return errors_of(_TRUTHS[progress["truth"]][1], progress["sigma"], progress["n"], k, progress["adding"] == "junk")


def _fan(progress: Progress, row: int) -> Panel:
    scatter, draws, first = Scatter(progress.simulation(), row=row), progress.draws["fan"], max(row + 1 - _FAN, 0)
    heights = (_THROUGH_NODES @ np.array([draws[f"watch.node{i}"].values(first, row + 1) for i in range(_MOST + 1)])).T
    fan = samples.fan_of(_FAN_X, heights, Link.latest("model", row + 1, len(heights), len(_FAN_X) - 1))
    fit, order = scatter.curves("fit", "This fit"), np.argsort(scatter.x)
    if progress["adding"] == "junk":  # then it has a value only where there is a row
        fitted = (scatter.y - scatter[samples.residuals_of("fit")])[order]
        fit = [replace(mark, x=scatter.x[order], y=fitted) for mark in fit if isinstance(mark, Line)]
    panel = scatter.panel([fan, *scatter.truth((0, 1)), *fit, *scatter.points()])
    return replace(panel, y=replace(panel.y, limits=padded(*panel.y.limits, 0.15)))


def _part(k: Floats, low: Floats, high: Floats, name: str, role: Role, top: float) -> list[Mark]:
    """It is named where it is thickest, away from the ends."""
    thickness = np.nan_to_num(np.minimum(high, top) - low)[1:-1]
    place = 1 + int(thickness.argmax())
    text = Text(k[place], low[place] + 0.02 * top, name, role=role)
    return [
        Band(k, low, high, role=role, label=name, named="", opacity=1.4),
        *([text] if thickness.max() > 0.07 * top else []),
    ]


def _errors(progress: Progress, x: Axis, results: Sequence[Result]) -> Panel:
    ladder, k = progress.ladder, np.array(progress.ladder.values)
    noise, theory = np.full(len(k), progress["sigma"] ** 2), [_theory(progress, int(own)) for own in k]
    no_mean = np.where([bool(one.on_new.why) for one in theory], np.nan, 0)
    varied, top = noise + curves.means_of(ladder, "watch.variance") + no_mean, _TALLEST * noise[0]
    parts = [
        *_part(k, 0 * noise, noise, "noise", Role.DATA, top),
        *_part(k, noise, varied, "variance", Role.FOURTH, top),
        *_part(k, varied, varied + curves.means_of(ladder, "watch.squared_bias"), "bias²", Role.SAMPLE, top),
    ]
    series = [
        curves.Series(
            "New data", Role.SECOND, curves.means_of(ladder, "watch.on_new") + no_mean, [one.on_new for one in theory]
        ),
        curves.Series(
            "Its sample", Role.THIRD, curves.means_of(ladder, "watch.on_sample"), [one.on_sample for one in theory]
        ),
    ]
    y = Axis("mean squared error", (0, top), closed=True)
    return replace(curves.curve(ladder, series, "Error against size", x, y, results, parts), key="errors")


def _lesson(progress: Progress, median_leads: bool) -> Lesson:
    gain = (
        "Junk removes no bias, so each adds only variance."
        if progress["adding"] == "junk"
        else "A higher degree can remove bias, and always adds variance. The best has the least sum of the two."
    )
    wild = (
        "Now and then the sample leaves a gap, where the fit swings so far that a mean error tells little or does not "
        "exist. So the median over samples leads, each with one new point."
    )
    return [
        "A further regressor never raises the error on the sample itself, and never lowers R². Adjusted R² charges "
        "for each. New data tell more:",
        formula(r"\sigma^2 + \text{bias}^2 + \text{variance} = @", _theory(progress, progress["k"]).on_new, digits=3),
        gain,
        *([wild] if median_leads else []),
        "The bias is what a fit to the same x without any noise would miss, and the variance is what the noise adds.",
    ]


def _result(
    progress: Progress, name: str, caption: str, role: Role, theory: Theory | None = None, of: str = "mean"
) -> Result:
    quantity = progress.simulation()[f"watch.{name}"].but(role=role, known={"mean": theory} if theory else {})
    return quantity.result(of, caption, caption)


def report(progress: Progress) -> Report:
    simulation, ladder, theory = progress.simulation(), progress.ladder, _theory(progress, progress["k"])
    result = partial(_result, progress)
    errors = [
        result("on_sample", "Error on its own sample", Role.THIRD, theory.on_sample),
        result("on_new", "Error on new data", Role.SECOND, theory.on_new),
        result("squared_bias", "Bias²", Role.SAMPLE, theory.bias),
        result("variance", "Variance", Role.FOURTH, theory.variance),
    ]
    # With random x the error on new data has long tails, and its mean can be in the billions.
    median_leads = theory.on_new.value is None and not simulation["watch.on_new"].expected.tails.has(2)
    medians = [
        result(one.key.quantity, f"Median {one.label.lower()}", one.role, of="median")
        for one in errors[:2]
        if median_leads
    ]
    leads = medians or errors[:2]
    shares = [result("r_squared", "R²", Role.THIRD), result("adjusted", "Adjusted R²", Role.FOURTH)]
    point = [
        simulation["watch.point"].but(title="At x = 0.9").result(name, name) for name in ("bias", "variance", "mse")
    ]
    x = curves.x_axis(ladder, "junk regressors" if progress["adding"] == "junk" else "degree")
    series = [
        curves.Series(one.label, one.role, curves.means_of(ladder, f"watch.{one.key.quantity}"), ()) for one in shares
    ]
    fits = curves.curve(
        ladder, series, "The fit to its sample", x, Axis("mean", (-0.03, 1.03), closed=True), shares[::-1]
    )
    panels = in_columns([_fan(progress, progress.m - 1), replace(fits, key="r2")], [_errors(progress, x, leads)])
    tables = {"Median squared error": medians} if medians else {}
    tables |= {"Mean squared error": errors, "Fit": shares, "At x = 0.9": point}
    return report_of(
        panels,
        tables,
        words(progress, _lesson(progress, median_leads), of=("x", "y")),
        leads[::-1],
        ("sample", "errors"),
    )


_DALPIAZ = {"truth": "square", "spacing": "random", "n": 100, "sigma": 0.3}


EXPERIMENT = Experiment(
    name="overfitting",
    chapter="Several regressors",
    position=4,
    title="Overfitting",
    question="Does a better fit predict better?",
    params=[
        Number("k", "How many, k", 11, Range(0, _MOST, (0, _MOST), whole=True), in_gist=True),
        Choice("adding", "Adding", "powers", {"powers": "Powers of x", "junk": "Junk regressors"}),
        Choice("truth", "True curve", "wave", {"wave": "A wave", "square": "A square"}, in_words=True),
        Choice("spacing", "Values of x", "even", {"even": "Evenly spaced", "random": "Redrawn"}, in_words=True),
        shared.noise(0.4),
        shared.sample_size(15, most=10_000, typical=200),
    ],
    m=4000,
    model=lambda setup: Written(_texts(setup, setup["k"])[0] + SHOWN),
    cells=cells,
    report=report,
    sample_panel=of_any_row(_fan),
    presets=[
        Preset("Junk regressors", {"adding": "junk", "n": 24, "k": 12, "sigma": 0.7}),
        *(
            Preset(
                f"Dalpiaz: degree {k}",
                {**_DALPIAZ, "k": k},
                published=Published("Dalpiaz, R for Statistical Learning, 250 runs", {"watch.point.mse": error}),
            )
            for k, error in {0: 0.226, 1: 0.0083, 2: 0.0039, 9: 0.0102}.items()
        ),
    ],
    keywords="bias–variance trade-off, R squared, adjusted R², training error, test error, cross-validation, "
    "model selection, out of sample, prediction, polynomial degree",
)
