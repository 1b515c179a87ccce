"""Two regressors that move together."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import tails_of, with_tails
from simcore.experiments.reports import (
    leading,
    report_of,
)
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import (
    Report,
    in_rows,
)
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.pictures.clouds import Outline, cloud, joint_results
from simcore.pictures.intervals import intervals
from simcore.pictures.running import running
from simcore.pictures.scatter import Scatter
from simcore.results.expectations import expectations_of
from simcore.results.quantities import Quantity
from simcore.theory.predictions import Prediction, Theory

MODEL = f"""{line.TWO_REGRESSORS}
both = ols(y ~ x + z)
watch x truth beta1  # slope of x
watch z truth beta2  # slope of z

show cloud(x, z)  # Both slopes
show intervals(x, z)
show sample(z ~ x)
show running(x, z, of = rejection)  # “No effect” is rejected
"""
KEPT = """
watch intercept = coef(both, intercept)
watch slope = coef(both, x)
watch slope_z = coef(both, z)
watch slope_se = se(both, x)
watch slope_z_se = se(both, z)
watch f = f(both)
watch vif = vif(both, x)
"""


def _if_uncorrelated(setup: Setup, slopes: Sequence[Quantity]) -> Outline | None:
    expectations = expectations_of(line.cells(setup, KEPT, rho=0)[0], has_time=False)
    first, second = (expectations.prediction(one.watched.value).sd for one in slopes)
    return Outline((first, second), 0, "If ρ were 0") if first and second else None


def _lesson(rho: float, law: Prediction, t_powers: tuple[Theory, Theory], f_power: Theory) -> Lesson:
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
    setup, simulation = progress.setup, progress.simulation()
    tails = tails_of(setup, simulation.cell, 1, "with two random regressors")
    of_x, of_z = (
        with_tails(simulation[f"both.{name}"].but(label=f"t of {name}", role=role), tails)
        for name, role in (("x", Role.SIMULATED), ("z", Role.THIRD))
    )
    joint = simulation.watch("joint", "pf(f, 2, n - 3) > level", n=setup["n"], level=setup["level"]).but(
        label="F of both", role=Role.SECOND
    )
    tests, counted = [of_x, of_z, joint], ["rejection", "rejection", "mean"]
    rates = [
        replace(one.result(statistic, one.label, f"{one.label}: rejects\xa00"), key=one.key("rejection"))
        for one, statistic in zip(tests, counted, strict=True)
    ]
    (together, correlation), (mean, variance) = joint_results(of_x, of_z, "slopes"), line_reports.moments([of_x])
    correlation = replace(correlation, caption="Correlation of the slopes")
    both = leading(cloud(of_x, of_z, "Both slopes", _if_uncorrelated(setup, [of_x, of_z])), "cloud", correlation)
    latest = intervals([one.but(label=one.noun.capitalize()) for one in (of_x, of_z)], of_null=True)
    scatter = Scatter(simulation, "x", "z")
    regressors = scatter.panel(
        [*scatter.points(), *scatter.truth(label="")],
        title=f"x and z of sample {progress.m:,}" if progress.m else "x and z",
    )
    shares = running(tests, counted, "“No effect” is rejected")
    panels = in_rows(
        [both, leading(latest, "intervals", *rates)],
        [
            replace(regressors, takes_pins=True),
            leading(replace(shares, y=replace(shares.y, limits=(0, 1.05))), "rejections", *rates),
        ],
    )
    said = line_reports.words(
        progress, _lesson(setup["rho"], of_x.prediction, (rates[0].theory, rates[1].theory), rates[2].theory)
    )
    tables = {
        "Slopes": [simulation["watch.vif"].result("mean", "mean inflation", "Mean inflation"), correlation, variance],
        "Rejects": rates,
    }
    return report_of(
        panels, tables, said, rates, ("cloud", "intervals"), [mean, line_reports.moments([of_z])[1], together]
    )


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
    name="collinearity",
    chapter="Assumptions",
    position=3,
    title="Collinearity",
    question="If two regressors move together, can we tell their effects apart?",
    params=[*line.two_regressor_params(0.95, 50, (1, 0.5, 0.5), 1.2), shared.level(0.95)],
    m=2000,
    model=lambda setup: line.written(setup, MODEL),
    cells=lambda setup: line.cells(setup, KEPT),
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[Preset("Uncorrelated", {"rho": 0}), _hanck(0.25, 0.057), _hanck(0.85, 0.19)],
    keywords="multicollinearity, variance inflation factor, VIF, correlated regressors",
)
