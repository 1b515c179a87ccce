"""Two regressors that move together."""

import math
from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.inference import f_critical, t_critical
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import readable
from simcore.panels import clouds, comparisons, intervals, samples
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup, Starter
from simcore.theory.cells import covariance, predicted, rejection, watched_in
from simcore.theory.predictions import SamplingLaw, Theory
from simcore.theory.process import LineProcess
from simcore.theory.regressors import both_slopes, check_rounding

MODEL = f"""
{line.TWO_REGRESSORS}
both = ols(y ~ x + z)
watch intercept = coef(both, intercept)
watch slope = coef(both, x)
watch slope_z = coef(both, z)
watch slope_se = se(both, x)
watch slope_z_se = se(both, z)
watch f = f(both)
watch vif = vif(both, x)
"""


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    (cell,) = line.cells(setup, MODEL)
    check_rounding(cell.process, setup["beta2"], setup["n"])
    return [cell]


def _tests(progress: Progress, draws: Draws) -> list[comparisons.Test]:
    df, level = progress["n"] - 3, progress["level"]
    powers = [rejection(draws.cell, "both", term, 0, level, progress.has_time) for term in (1, 2)]
    is_large = expressions.call(">", watched_in(draws.cell, "f"), expressions.Number(f_critical(level, 2, df)))
    powers.append(predicted(draws.cell, is_large, progress.has_time).mean)
    of_x, of_z = (
        statistics.rejects(draws, name, f"{name}_se", expressions.Number(0), level, df) for name in ("slope", "slope_z")
    )
    of_both = statistics.column(draws, "pf(f, 2, df) > level", df=statistics.df_of(draws, df), level=level)
    return [
        comparisons.Test(("slope", "rejection"), "t of x", of_x, powers[0], Role.SIMULATED, "0"),
        comparisons.Test(("slope_z", "rejection"), "t of z", of_z, powers[1], Role.THIRD, "0"),
        comparisons.Test(("joint", "rejection"), "F of both", of_both, powers[2], Role.SECOND, "0"),
    ]


def _regressors_panel(draws: Draws, rho: float) -> Panel:
    process, sample = draws.cell.process, samples.latest_sample(draws)
    (mean, sd), span = process.x_moments(), samples.padded(*process.x_span())
    marks = [
        samples.data_points(sample["x"], sample["z"], label=""),
        samples.straight(-rho * mean, rho, Role.TRUTH, "", 0.7),
    ]
    z_axis = Axis("z", (min(span[0] - mean, -3.3 * sd), max(span[1] - mean, 3.3 * sd)))
    title = f"x and z of sample {draws.count:,}" if draws.count else "x and z"
    return Panel("sample", title, Axis("x", span), z_axis, marks, results=())


def _intervals(
    progress: Progress, draws: Draws, test: comparisons.Test, name: str, law: SamplingLaw
) -> intervals.Intervals:
    critical = t_critical(progress["level"], progress["n"] - 3)
    latest, limits = (
        intervals.latest_slopes(draws, name, f"{name}_se", critical),
        intervals.limits_for(law.truth, law.spread, critical, 0),
    )
    return intervals.Intervals(
        "Slope of x" if name == "slope" else "Slope of z",
        test.role or Role.SIMULATED,
        latest,
        limits,
        0,
        "0",
        law.truth,
    )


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
    level, rho = progress["level"], progress["rho"]
    first, second = both_slopes(draws.cell, rho, progress["beta2"])
    between = covariance(draws.cell, "slope", "slope_z") if first.tails.has(2) else first.variance
    pair, tests = clouds.Pair(draws, ("slope", "slope_z"), (first, second), between), _tests(progress, draws)
    x_alone, z_alone = both_slopes(line.cells(progress.setup, MODEL, rho=0)[0], 0, progress["beta2"])
    circle = clouds.Outline((x_alone.spread, z_alone.spread), 0, "If ρ were 0") if second.sd else None
    axes = clouds.cloud_axis("slope of x", first), clouds.cloud_axis("slope of z", second)
    tail = (progress["n"] - 2) / 2
    inflation = statistics.average(
        draws["vif"], ("vif", "mean"), "mean inflation", predicted(draws.cell, watched_in(draws.cell, "vif")).mean, tail
    )
    together, correlation = clouds.joint_results(pair, "slopes")
    correlation = statistics.captioned(correlation, "Correlation of the slopes")
    mean, variance = statistics.moments(draws, {"slope": first})
    spread, rates = [inflation, correlation, variance], [test.result() for test in tests]
    results = [*spread, mean, statistics.variance(draws["slope_z"], "slope_z", second), together, *rates]
    cloud = clouds.cloud_panel(pair, "cloud", "Both slopes", *axes, level, circle)
    kinds = [_intervals(progress, draws, *own) for own in zip(tests, pair.names, pair.laws, strict=False)]
    panels = in_rows(
        [
            replace(cloud, results=(correlation.key,)),
            intervals.intervals_panel(draws, kinds, level, statistics.keys(*rates)),
        ],
        [
            _regressors_panel(draws, rho),
            comparisons.rejection_panel(progress, "“No effect” is rejected", tests, 1.05),
        ],
    )
    lesson = _lesson(rho, first, (tests[0].theory, tests[1].theory), tests[2].theory)
    tables = [result_table("Slopes", spread), result_table("Rejects", rates)]
    return Report(panels, results, tables, words(progress, lesson), ("cloud", "intervals"), statistics.keys(*rates))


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
        published=Published(f"{line.HANCK}, 6.4", {"random.slope.variance": variance}),
    )


EXPERIMENT = Experiment(
    "collinearity",
    "Assumptions",
    3,
    "Collinearity",
    "If two regressors move together, can we tell their effects apart?",
    [*line.two_regressor_params(0.95, 50, (1, 0.5, 0.5), 1.2), shared.level(0.95)],
    2000,
    cells,
    report,
    presets=[Preset("Uncorrelated", {"rho": 0}), _hanck(0.25, 0.057), _hanck(0.85, 0.19)],
    starter=Starter(("both",), "watch x truth beta1\nwatch z truth beta2"),
    keywords="multicollinearity, variance inflation factor, VIF, correlated regressors",
)
