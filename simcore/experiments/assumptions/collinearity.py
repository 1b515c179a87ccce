"""Two regressors that move together."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cells import Cell
from simcore.estimators.linear import Design, MultipleFit
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.parts import SecondRegressor
from simcore.model.process import Process, Sample
from simcore.numbers import readable
from simcore.panels import comparisons
from simcore.panels.clouds import Pair, cloud_axis, cloud_panel, ellipse, joint_results
from simcore.panels.samples import data_points, padded, straight
from simcore.panels.words import Lesson, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.recipe import Recipe
from simcore.study.statistics import beyond, mean_result, result, variance_result
from simcore.theory.distributions import f_critical
from simcore.theory.line import SamplingLaw, Theory
from simcore.theory.regressors import TwoRegressors


def measure(sample: Sample) -> Columns:
    fit = MultipleFit(design := Design([sample.x, sample.others["z"]]), sample.y)
    errors = {name: fit.standard_errors(term, "classical")[0] for term, name in ((1, "slope_se"), (2, "slope_z_se"))}
    inflation = design.variance_factor(design.unit(1)) * design.squares[1]
    return (
        dict(zip(("intercept", "slope", "slope_z"), fit.coefficients, strict=True))
        | errors
        | {"f": fit.f, "vif": inflation}
    )


def cells(setup: Setup) -> list[Cell[Process]]:
    return settings.design_cells(setup, measure, second=SecondRegressor(setup["rho"], setup["beta2"]))


@lru_cache(maxsize=8)
def _powers(theory: TwoRegressors, beta2: float, level: float) -> tuple[Theory, Theory, Theory]:
    return theory.t_power(theory.process.beta1, level), theory.t_power(beta2, level), theory.f_power(level)


def _lesson(rho: float, law: SamplingLaw, t_powers: tuple[Theory, Theory], f_power: Theory) -> Lesson:
    lesson: Lesson = ["The more closely x and z move together, the less the data show whose effect is whose."]
    if law.sd is None:
        return [
            *lesson,
            f"{law.variance.why} So there is none for collinearity to inflate, though the cloud still stretches.",
        ]
    errors = "the errors of the two slopes are uncorrelated"
    if rho:
        errors = f"when one slope is too high, the other tends to be too {'low' if rho > 0 else 'high as well'}"
    lesson += [
        "Both slopes stay unbiased. Given x and z with the correlation r, their variances are inflated:",
        formula(
            r"Var(\hat\beta_1) = \frac{\sigma^2}{S_{xx}}\cdot\frac{1}{1 - r^2},\quad \frac{1}{1 - \rho^2} = @",
            1 / (1 - rho**2),
            digits=3,
        ),
        f"With ρ = {readable(rho)}, {errors}.",
    ]
    if f_power.value is not None and all((power.value or 0) < f_power.value - 0.2 for power in t_powers):
        lesson.append("Here each t test often misses what the F test of both finds.")
    return lesson


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    process, level, df, rho = draws.cell.process, progress["level"], progress["n"] - 3, progress["rho"]
    theory, sample = TwoRegressors(process), comparisons.latest_sample(draws)
    first, second = laws = theory.long()
    pair, (x_power, z_power, f_power) = (
        Pair(draws, ("slope", "slope_z"), laws, theory.covariance()),
        _powers(theory, progress["beta2"], level),
    )
    tests = [
        comparisons.Test(
            "slope.rejection",
            "t of x",
            comparisons.rejects(draws, "slope", "slope_se", 0, level, df),
            x_power,
            Role.SIMULATED,
        ),
        comparisons.Test(
            "slope_z.rejection",
            "t of z",
            comparisons.rejects(draws, "slope_z", "slope_z_se", 0, level, df),
            z_power,
            Role.THIRD,
        ),
        comparisons.Test(
            "joint.rejection", "F of both", draws.derive(beyond, "f", f_critical(level, 2, df)), f_power, Role.SECOND
        ),
    ]
    (mean, sd), span = process.x_moments(), padded(*process.x_span())
    points = data_points(*((sample.x, sample.others["z"]) if sample else (np.empty(0), np.empty(0))), label="")
    z_axis = Axis("z", (min(span[0] - mean, -3.3 * sd), max(span[1] - mean, 3.3 * sd)))
    title = f"x and z of sample {draws.count:,}" if draws.count else "x and z"
    regressors = Panel(
        "sample",
        title,
        Axis("x", span),
        z_axis,
        [points, straight(-rho * mean, rho, Role.TRUTH, "", 0.7)],
        (0, 1),
        results=(),
    )
    cloud = cloud_panel(
        pair, "cloud", "Both slopes", cloud_axis("slope of x", first), cloud_axis("slope of z", second), level
    )
    if second.sd:
        x_alone, z_alone = TwoRegressors(replace(process, second=SecondRegressor(0, progress["beta2"]))).long()
        circle = ellipse(pair, (x_alone.spread, z_alone.spread), 0, level, Role.TEXTBOOK, "If ρ were 0")
        cloud = replace(cloud, marks=[*cloud.marks, circle])
    inflation = result(
        draws["vif"], "vif.mean", "mean inflation", draws["vif"].moments.mean(), theory.mean_inflation(), (df + 1) / 2
    )
    covariance, correlation = joint_results(pair, "slopes")
    spread = [inflation, correlation, variance_result(draws["slope"], "slope", first)]
    others = [
        mean_result(draws["slope"], "slope", first),
        variance_result(draws["slope_z"], "slope_z", second),
        covariance,
    ]
    panels = [
        replace(comparisons.tall(cloud), results=()),
        regressors,
        comparisons.rejection_panel(progress, "“No effect” is rejected", tests, 1.05),
    ]
    lesson = _lesson(rho, first, (x_power, z_power), f_power)
    rates = [test.result() for test in tests]
    tables = [result_table("Slopes", spread), result_table("Rejects", rates)]
    return Report(panels, [*spread, *others, *rates], tables, words(progress, lesson), ("cloud", "rejections"))


def recipe(setup: Setup) -> Recipe:
    steps = [
        "own_x = residual_on(z, x)  # the part of x that z does not explain",
        "slope = slope_on(own_x, y)",
        "slope_z = slope_on(residual_on(x, z), y)",
        "rss = sum(residual_on(own_x, residual_on(z, y))**2)",
        "t = slope / sqrt(rss / (n - 3) / sum(own_x**2))",
        "f = (sum((y - mean(y))**2) - rss) / 2 / (rss / (n - 3))",
    ]
    results = {
        "slope.variance": "var(slope)",
        "slopes.correlation": "cor(slope, slope_z)",
        "slope.rejection": "mean(abs(t) > critical)",
        "joint.rejection": "mean(f > critical_f)",
    }
    critical_f = (f_critical(setup["level"], 2, setup["n"] - 3), "the same for F")
    return Recipe(steps, results, {**settings.t_constant(setup, 3), "critical_f": critical_f})


def _hanck(rho: float, variance: float) -> Preset:
    values = {
        "rho": rho,
        "beta0": 5,
        "beta1": 2.5,
        "beta2": 3,
        "sigma": 5,
        "x": f"normal(0,{math.sqrt(10):.6f})",
        "m": 10_000,
    }
    return Preset(
        f"Hanck et al. 6.4, ρ = {rho}",
        values,
        published=Published(f"{settings.HANCK}, 6.4", {"random.slope.variance": variance}),
    )


EXPERIMENT = Experiment(
    "collinearity",
    "Assumptions",
    3,
    "Collinearity",
    "If two regressors move together, can we tell their effects apart?",
    [*settings.two_regressor_params(0.95, 50, (1, 0.5, 0.5), 1.2), settings.level_param(0.95)],
    2000,
    cells,
    report,
    recipe,
    presets=[Preset("Uncorrelated", {"rho": 0}), _hanck(0.25, 0.057), _hanck(0.85, 0.19)],
)
