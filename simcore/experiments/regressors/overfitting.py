"""More coefficients always fit the sample better, and soon predict worse."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError
from simcore.figure.marks import Band, Line, Link, Mark, Segments, Text
from simcore.figure.report import Axis, Panel, Report, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.lab.ladder import Ladder
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell, rung, side_cell
from simcore.modelled.cloud import Cloud, of_any_row
from simcore.modelled.readings import Readings, report_of
from simcore.numbers import Range, typed
from simcore.panels.samples import padded
from simcore.panels.words import Lesson, formula
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.settings import Choice, Number
from simcore.theory.flexibility import Errors, errors_at_random_x, errors_of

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
watch on_sample = rss(fit)/n
watch on_new = (new_y - {fit})^2
watch r_squared = r2(fit)
watch adjusted = adj_r2(fit)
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


def cells(setup: Setup) -> list[Modelled]:
    most, (model, split, point, nodes) = min(_MOST, setup["n"] - 3), _texts(setup, setup["k"])
    if setup["k"] > most:
        raise InputError(f"With n = {setup['n']}, k can be at most {most}.", "k")
    ladder = [rung(setup, "".join(_texts(setup, k)[:2]), "k", k) for k in range(most + 1)]
    return [main_cell(setup, model, split + point), side_cell(setup, "fan", model + nodes), *ladder]


def _theory(progress: Progress, k: int) -> Errors:
    if progress["spacing"] != "even":
        return errors_at_random_x(progress["n"], k, progress["adding"] == "junk")
    return errors_of(_TRUTHS[progress["truth"]][1], progress["sigma"], progress["n"], k, progress["adding"] == "junk")


def _fan(progress: Progress, row: int) -> Panel:
    cloud, draws, first = Cloud(progress, row), progress.draws["fan"], max(row + 1 - _FAN, 0)
    curves = (_THROUGH_NODES @ np.array([draws[f"watch.node{i}"].values(first, row + 1) for i in range(_MOST + 1)])).T
    x, link = np.broadcast_to(_FAN_X, curves.shape), Link.latest("model", row + 1, len(curves), len(_FAN_X) - 1)
    ends = (x[:, :-1].ravel(), curves[:, :-1].ravel(), x[:, 1:].ravel(), curves[:, 1:].ravel())
    fan = Segments(*ends, True, link, role=Role.SIMULATED, label="Earlier fits", named="", weight=0.4, opacity=0.45)
    fit, order = cloud.curves("fit", "This fit"), np.argsort(cloud.x)
    if progress["adding"] == "junk":  # then it has a value only where there is a row
        fitted = (cloud.y - cloud.residuals("fit"))[order]
        fit = [replace(mark, x=cloud.x[order], y=fitted) for mark in fit if isinstance(mark, Line)]
    panel = cloud.panel([fan, cloud.truth(0, 1), *fit, *cloud.points()])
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


def _errors(progress: Progress, ladder: Ladder, x: Axis, results: Sequence[Result]) -> Panel:
    noise, theory = (
        np.full(len(ladder.values), progress["sigma"] ** 2),
        [_theory(progress, int(k)) for k in ladder.values],
    )
    no_mean = np.where([bool(one.on_new.why) for one in theory], np.nan, 0)
    varied = noise + ladder.means("watch.variance") + no_mean
    top = _TALLEST * noise[0]
    marks = [
        *_part(ladder.values, 0 * noise, noise, "noise", Role.DATA, top),
        *_part(ladder.values, noise, varied, "variance", Role.FOURTH, top),
        *_part(ladder.values, varied, varied + ladder.means("watch.squared_bias"), "bias²", Role.SAMPLE, top),
        *ladder.series(ladder.means("watch.on_new") + no_mean, "New data", Role.SECOND, [one.on_new for one in theory]),
        *ladder.series(ladder.means("watch.on_sample"), "Its sample", Role.THIRD, [one.on_sample for one in theory]),
    ]
    y = Axis("mean squared error", (0, top), closed=True)
    return ladder.panel("errors", "Error against size", x, y, progress["k"], marks, results)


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


def report(progress: Progress) -> Report:
    run, ladder, theory = Readings(progress, "fit"), Ladder(progress), _theory(progress, progress["k"])
    errors = [
        run.mean("watch.on_sample", "Error on its own sample", theory.on_sample, Role.THIRD),
        run.mean("watch.on_new", "Error on new data", theory.on_new, Role.SECOND),
        run.mean("watch.squared_bias", "Bias²", theory.bias, Role.SAMPLE),
        run.mean("watch.variance", "Variance", theory.variance, Role.FOURTH),
    ]
    # With random x the error on new data has long tails, and its mean can be in the billions.
    median_leads = theory.on_new.value is None and not run.expected["watch.on_new"].law.tails.has(2)
    medians = [
        replace(run.rival(name, label, wanted=["median"], role=role).results[0], caption=label)
        for name, label, role in (
            ("watch.on_sample", "Median error on its own sample", Role.THIRD),
            ("watch.on_new", "Median error on new data", Role.SECOND),
        )
        if median_leads
    ]
    leads = medians or errors[:2]
    shares = [
        run.mean("watch.r_squared", "R²", role=Role.THIRD),
        run.mean("watch.adjusted", "Adjusted R²", role=Role.MISS),
    ]
    point = [
        replace(one, label=one.key.statistic)
        for one in run.rival("watch.point", "At x = 0.9", wanted=("bias", "variance", "mse")).results
    ]
    x = ladder.axis("junk regressors" if progress["adding"] == "junk" else "degree")
    lines = [
        mark for one in shares for mark in ladder.series(ladder.means(f"watch.{one.key.quantity}"), one.label, one.role)
    ]
    fits = ladder.panel(
        "r2", "The fit to its sample", x, Axis("mean", (-0.03, 1.03), closed=True), progress["k"], lines, shares[::-1]
    )
    panels = in_columns([_fan(progress, progress.m - 1), fits], [_errors(progress, ladder, x, leads)])
    tables = {"Median squared error": medians} if medians else {}
    tables |= {"Mean squared error": errors, "Fit": shares, "At x = 0.9": point}
    return report_of(panels, tables, run.words(_lesson(progress, median_leads)), leads[::-1], ("sample", "errors"))


_DALPIAZ = {"truth": "square", "spacing": "random", "n": 100, "sigma": 0.3}
EXPERIMENT = Experiment(
    "overfitting",
    "Several regressors",
    4,
    "Overfitting",
    "Does a better fit predict better?",
    [
        Number("k", "How many, k", 11, Range(0, _MOST, (0, _MOST), whole=True), in_gist=True),
        Choice("adding", "Adding", "powers", {"powers": "Powers of x", "junk": "Junk regressors"}),
        Choice("truth", "True curve", "wave", {"wave": "A wave", "square": "A square"}, in_words=True),
        Choice("spacing", "Values of x", "even", {"even": "Evenly spaced", "random": "Redrawn"}, in_words=True),
        params.noise(0.4),
        params.sample_size(15, most=10_000, typical=200),
    ],
    4000,
    cells,
    report,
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
    sample_panel=of_any_row(_fan),
    keywords="bias–variance trade-off, R squared, adjusted R², training error, test error, cross-validation, "
    "model selection, out of sample, prediction, polynomial degree",
)
