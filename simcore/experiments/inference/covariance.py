"""Intercept against slope, with raw and with centred x on the same draws."""

import math
from dataclasses import replace

from simcore.engine.arrays import net
from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import averaged, noise_tails, tails_of, with_tails
from simcore.experiments.reports import (
    leading,
    report_of,
)
from simcore.experiments.settings import Number
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import (
    Report,
    in_rows,
)
from simcore.figure.theme import Role
from simcore.numbers import Range, readable
from simcore.pictures.clouds import Outline, cloud, joint_results
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.theory.predictions import Theory

MODEL = f"""
x = X + x_offset
epsilon = sigma*NOISE
y = beta0 + beta1*x + epsilon
{line.FIT}watch height = mean(y)  # intercept with centred x

show cloud(x, intercept)  # Raw x
show cloud(x, height)  # Centred x
"""
KEPT = f"""{line.ESTIMATES}
about_mean = ols(y ~ I(x - mean(x)))
watch centred = coef(about_mean, intercept)
"""
_MEAN = r"\bar x"


def _lesson(cell: ModelCell, covariance: Theory, height: float) -> Lesson:
    lesson: Lesson = ["Every fitted line passes through (x̄, ȳ), and turns about that point when its slope is off."]
    if covariance.value is None:
        lesson.append(f"{covariance.why} So there is no covariance either.")
    else:
        side, start = ("above", "low") if covariance.value < 0 else ("below", "high")
        tendency = f"With x̄ {side} zero, a slope that is too high tends to come with an intercept that is too {start}."
        ratio = averaged(cell, r"\frac{\bar x}{S_{xx}}")
        lesson += [
            tendency if covariance.value else "With x̄ at zero, the slope’s error is uncorrelated with the intercept’s.",
            formula(rf"Cov(\hat\beta_0, \hat\beta_1) = -\sigma^2\,{ratio} = @", covariance),
            "Drag “Move x̄ by” and the cloud turns over as x̄ passes zero. Centred x has no covariance.",
        ]
    return [
        *lesson,
        "Centring x leaves every slope as it was, and changes what the intercept estimates: the height of the "
        "line at x̄.",
        formula(rf"\beta_0 + \beta_1\,{averaged(cell, _MEAN)} = @", height),
    ]


def _mean_of_x(setup: Setup, cell: ModelCell) -> float:
    if not line_reports.is_fixed(cell):
        return net([setup["x"].moments()[0], setup["x_offset"]])
    return net(cell.model.process.fixed_columns(cell.seed)["x"][0]) / setup["n"]


def _centred(progress: Progress, height: float) -> Quantity:
    """With centred x the intercept is ȳ, and it is uncorrelated with the slope."""
    simulation, tails = progress.simulation(), tails_of(progress.setup, progress.setup.cells[0])
    mean_of_y = next(one for one in simulation.model.watched if one.name == "height")
    found = simulation["watch.centred"].but(prediction=simulation.expectations.prediction(mean_of_y.value))
    known = {"covariance": tails.theory(2, 0.0, "exact")}
    found = found.but(truth=height, centre=height, spread=found.prediction.sd or found.expected.spread, known=known)
    return with_tails(found.but(noun="estimated intercept", role=Role.SIMULATED), noise_tails(progress.setup))


def _limits(setup: Setup, slope: Quantity, centred: Quantity, x_mean: float) -> list[Outline | None]:
    """In the limit, intercept = ȳ − x̄·slope with x̄ at its mean, and ȳ and the slope are uncorrelated."""
    if not slope.expected.textbook_variance:
        return [None, None]
    sd = math.sqrt(slope.expected.textbook_variance)
    raw_sd = math.hypot(setup["sigma"] / math.sqrt(setup["n"]), x_mean * sd)
    return [Outline((sd, raw_sd), -x_mean * sd / raw_sd), Outline((sd, centred.expected.spread), 0)]


def report(progress: Progress) -> Report:
    setup, ((intercept, slope),) = progress.setup, line_reports.by_design(progress)
    x_mean = _mean_of_x(setup, slope.draws.cell)
    height = net([setup["beta0"], setup["beta1"] * x_mean])
    seconds, panels, tables = {"raw": intercept, "centred": _centred(progress, height)}, [], {}
    spread = max(one.expected.spread for one in seconds.values())
    for (key, second), limit, at in zip(
        seconds.items(), _limits(setup, slope, seconds["centred"], x_mean), (x_mean, 0), strict=True
    ):
        joint = [
            replace(one, caption=f"{one.label.capitalize()}, {key} x") for one in joint_results(slope, second, key)
        ]
        panel = cloud(slope, second.but(spread=spread), f"{key.capitalize()} x: x̄ = {readable(at, 3)}", limit)
        panels.append(leading(replace(panel, x=replace(panel.x, share="slope")), key, joint[1]))
        tables[f"{key.capitalize()} x"] = joint
    said = line_reports.words(progress, _lesson(slope.draws.cell, tables["Raw x"][0].theory, height))
    moments = line_reports.moments([intercept, slope, seconds["centred"]])
    found = report_of(in_rows(panels), tables, said, [joint[1] for joint in tables.values()], further=moments)
    return line_reports.with_first_slope(progress, found)


EXPERIMENT = Experiment(
    name="covariance",
    chapter="Inference",
    position=3,
    title="Covariance",
    question="If the slope comes out too high, what happens to the intercept?",
    params=[
        Number("x_offset", "Move x̄ by", 0, Range(-1e4, 1e4, (-15, 5)), symbol="move of x̄", in_words=True),
        *line.small_params(25, (2, -2), 4),
        shared.level(0.89, "Ellipse holds"),
        shared.TEXTBOOK,
    ],
    m=1000,
    model=lambda setup: line.written(setup, MODEL),
    cells=lambda setup: line.cells(setup, KEPT),
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[Preset("x below zero", {"x_offset": -10}), Preset("x far from zero", {"x_offset": 50})],
    keywords="centring, centering, correlation of the estimates, joint distribution, confidence ellipse",
)
