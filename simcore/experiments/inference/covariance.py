"""Intercept against slope, with raw and with centred x on the same draws."""

from dataclasses import replace

from simcore.figure.report import Report, in_rows
from simcore.figure.tables import result_table
from simcore.numbers import Range, readable
from simcore.panels import clouds
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Starter
from simcore.study.settings import Number
from simcore.theory.centring import centring
from simcore.theory.line import laws_of
from simcore.theory.predictions import Theory
from simcore.theory.process import LineProcess

MODEL = f"""
x = X + x_offset
epsilon = sigma*NOISE
y = beta0 + beta1*x + epsilon
{line.FIT}
about_mean = ols(y ~ I(x - mean(x)))
watch centred = coef(about_mean, intercept)
"""
_MEAN = r"\bar x"


def _lesson(process: LineProcess, covariance: Theory, height: float) -> Lesson:
    lesson: Lesson = ["Every fitted line passes through (x̄, ȳ), and turns about that point when its slope is off."]
    if covariance.value is None:
        lesson.append(f"{covariance.why} So there is no covariance either.")
    else:
        side, start = ("above", "low") if covariance.value < 0 else ("below", "high")
        tendency = f"With x̄ {side} zero, a slope that is too high tends to come with an intercept that is too {start}."
        ratio = averaged(process, r"\frac{\bar x}{S_{xx}}")
        lesson += [
            tendency if covariance.value else "With x̄ at zero, the slope’s error is uncorrelated with the intercept’s.",
            formula(rf"Cov(\hat\beta_0, \hat\beta_1) = -\sigma^2\,{ratio} = @", covariance),
            "Drag “Move x̄ by” and the cloud turns over as x̄ passes zero. Centred x has no covariance.",
        ]
    return [
        *lesson,
        "Centring x leaves every slope as it was, and changes what the intercept estimates: the height of the "
        "line at x̄.",
        formula(rf"\beta_0 + \beta_1\,{averaged(process, _MEAN)} = @", height),
    ]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    laws, theory = laws_of(draws.cell), centring(draws.cell)
    raw = clouds.Pair(draws, ("slope", "intercept"), (laws["slope"], laws["intercept"]), theory.covariance)
    centre = clouds.Pair(draws, ("slope", "centred"), (laws["slope"], theory.intercept), theory.centred_covariance)
    x = clouds.cloud_axis("estimated slope", laws["slope"], "slope")
    spread = max(raw.laws[1].spread, theory.intercept.spread)
    panels, joint = [], []
    for key, pair, x_mean in (("raw", raw, theory.x_mean), ("centred", centre, 0)):
        y = clouds.cloud_axis("estimated intercept", pair.laws[1], spread=spread)
        limit = theory.limits.get(key) if progress["textbook"] else None
        title = f"{key.capitalize()} x: x̄ = {readable(x_mean, 3)}"
        cloud = clouds.cloud_panel(pair, key, title, x, y, progress["level"], limit and clouds.Outline(*limit))
        joint.append(
            [statistics.captioned(r, f"{r.label.capitalize()}, {key} x") for r in clouds.joint_results(pair, key)]
        )
        panels.append(replace(cloud, results=statistics.keys(joint[-1][-1])))
    results = [*statistics.moments(draws, laws | {"centred": theory.intercept}), *joint[0], *joint[1]]
    tables = [result_table("Raw x", joint[0]), result_table("Centred x", joint[1])]
    lesson = _lesson(draws.cell.process, theory.covariance, theory.intercept.truth)
    return Report(in_rows(panels), results, tables, words(progress, lesson))


EXPERIMENT = Experiment(
    "covariance",
    "Inference",
    3,
    "Covariance",
    "If the slope comes out too high, what happens to the intercept?",
    [
        Number("x_offset", "Move x̄ by", 0, Range(-1e4, 1e4, (-15, 5)), symbol="move of x̄", in_words=True),
        *line.small_params(25, (2, -2), 4),
        shared.level(0.89, "Ellipse holds"),
        shared.TEXTBOOK,
    ],
    1000,
    lambda setup: line.cells(setup, MODEL),
    report,
    presets=[Preset("x below zero", {"x_offset": -10}), Preset("x far from zero", {"x_offset": 50})],
    starter=Starter(watches="watch x truth beta1\nwatch intercept truth beta0"),
    keywords="centring, centering, correlation of the estimates, joint distribution, confidence ellipse",
)
