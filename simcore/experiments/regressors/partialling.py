"""The multiple slope is the simple one between what z leaves of x and of y."""

from simcore.figure.report import Report, in_rows
from simcore.figure.theme import Role
from simcore.modelled import params, sliding
from simcore.modelled.cells import main_cell
from simcore.modelled.cloud import of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range
from simcore.panels.words import Lesson, formula
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress

MODEL = """
z = normal(0, 1)
x = rho*z + normal(0, sqrt(1 - rho^2))
y = beta1*x + beta2*z + normal(0, sigma)

alone = ols(y ~ x)
both = ols(y ~ x + z)
watch x truth beta1
"""
RESIDUALS = """
x_rest = x - cov(x, z)/var(z)*z
y_rest = y - cov(y, z)/var(z)*z
rests = ols(y_rest ~ x_rest)
watch residuals = coef(rests, x_rest) truth beta1
"""


def _lesson(progress: Progress) -> Lesson:
    bias = progress["beta2"] * progress["rho"]
    return [
        "Fit x on z and y on z, and keep both residuals. The slope between them is the coefficient of x in the fit "
        "on x and z, in every sample (Frisch, Waugh and Lovell).",
        "Taking z out of x already gives that slope. Taking it out of y too gives that fit’s residuals as well.",
        "Alone, x also gets the credit for the part of z that moves with it:"
        if bias
        else "Here x alone is right on average too, since z does not move both x and y:",
        formula(r"E(\hat\beta_\text{alone}) = \beta_1 + \rho\,\beta_2 = @", progress["beta1"] + bias),
    ]


def report(progress: Progress) -> Report:
    run = Readings(progress)
    alone, both = run.rival("alone.x", "x alone"), run.rival("both.x", "x and z")
    residuals = run.rival("watch.residuals", "Residuals", both.expected.prediction, role=Role.SECOND)
    rivals, lead = [alone, both, residuals], "mean" if progress["beta2"] else "variance"
    panels = in_rows([sliding.without_z(progress, run.draws.count - 1), run.histograms(rivals, lead)])
    return report_of(
        panels, run.tables_of(rivals), run.words(_lesson(progress), of=("x", "y")), statistic_of(rivals, lead)
    )


EXPERIMENT = Experiment(
    "partialling",
    "Several regressors",
    1,
    "Partialling out",
    "What does “holding z fixed” do?",
    [
        shared.departure("rho", "x with z, ρ", 0.7, Range(-0.999, 0.999, (0, 0.95)), "ρ"),
        sliding.SLIDE,
        params.effect("beta1", "Slope of x, β₁", 0.5, symbol="β₁"),
        params.effect("beta2", "Slope of z, β₂", 1, symbol="β₂"),
        params.noise(0.5),
        params.sample_size(100),
        shared.level(0.95),
        shared.bins(80),
    ],
    2000,
    lambda setup: [main_cell(setup, MODEL, RESIDUALS)],
    report,
    presets=[Preset("The sign turns", {"beta1": -0.7, "beta2": 2}), Preset("z unrelated to x", {"rho": 0})],
    sample_panel=of_any_row(sliding.without_z),
    keywords="Frisch–Waugh–Lovell, FWL, multiple regression, added-variable plot, partial effect, ceteris paribus",
)
