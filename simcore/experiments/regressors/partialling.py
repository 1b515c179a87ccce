"""The multiple slope is the simple one between what z leaves of x and of y."""

from simcore.experiments import shared
from simcore.experiments.cells import cell_for
from simcore.experiments.reports import compared, estimates, of_any_row, report_of, tables_of
from simcore.experiments.setup import Experiment, Preset, Progress, Written
from simcore.experiments.words import Lesson, formula, words
from simcore.figure.report import Panel, Report, in_rows
from simcore.model import expressions
from simcore.numbers import Range
from simcore.pictures.partialling import partialling

MODEL = """
z = normal(0, 1)
x = rho*z + normal(0, sqrt(1 - rho^2))
y = beta1*x + beta2*z + normal(0, sigma)

alone = ols(y ~ x)  # x alone
both = ols(y ~ x + z)  # x and z
watch x truth beta1  # slope

show partialling(both, x)
show histogram(x)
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


def _sample(progress: Progress, row: int | None = None) -> Panel:
    return partialling(progress.simulation(), "both", "x", progress["slide"], row)


def report(progress: Progress) -> Report:
    simulation, lead = progress.simulation(), "mean" if progress["beta2"] else "variance"
    alone, both = simulation["alone.x"], simulation["both.x"]
    residuals = both.but(
        source="watch", name="residuals", label="Residuals", parts={"estimate": expressions.Name("watch.residuals")}
    )
    rivals = [alone, both, residuals]
    panels = in_rows([_sample(progress), estimates(rivals, lead)])
    return report_of(
        panels, tables_of(rivals), words(progress, _lesson(progress), of=("x", "y")), compared(rivals, lead)
    )


EXPERIMENT = Experiment(
    name="partialling",
    chapter="Several regressors",
    position=1,
    title="Partialling out",
    question="What does “holding z fixed” do?",
    params=[
        shared.departure("rho", "x with z, ρ", 0.7, Range(-0.999, 0.999, (0, 0.95)), "ρ"),
        shared.SLIDE,
        shared.effect("beta1", "Slope of x, β₁", 0.5, symbol="β₁"),
        shared.effect("beta2", "Slope of z, β₂", 1, symbol="β₂"),
        shared.noise(0.5),
        shared.sample_size(100),
        shared.level(0.95),
        shared.bins(80),
    ],
    m=2000,
    model=lambda setup: Written(MODEL),
    cells=lambda setup: [cell_for(setup, further=RESIDUALS)],
    report=report,
    sample_panel=of_any_row(_sample),
    presets=[Preset("The sign turns", {"beta1": -0.7, "beta2": 2}), Preset("z unrelated to x", {"rho": 0})],
    keywords="Frisch–Waugh–Lovell, FWL, multiple regression, added-variable plot, partial effect, ceteris paribus",
)
