"""x is correlated with the noise or measured with error, and an instrument may or may not help."""

import math
from dataclasses import replace

from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import noise_tails, with_tails
from simcore.experiments.reports import (
    report_of,
)
from simcore.experiments.settings import Number
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup, Written
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import (
    Report,
    in_columns,
)
from simcore.figure.theme import Role
from simcore.numbers import Range
from simcore.pictures.histograms import histogram
from simcore.pictures.running import running
from simcore.results import statistics
from simcore.results.reference import Reference
from simcore.theory import distributions
from simcore.theory.predictions import Prediction, Tails, Theory
from simcore.theory.x_laws import NormalX

# {x} is x as it really is, which is what the fits see unless it is measured with error.
_PROCESS = """
z = normal(0, 1, stream = instrument)
v = (X - mean_x)/sd_x
w = NOISE
{x} = mean_x + sd_x*(strength*z + sqrt(1 - strength^2)*v)
epsilon = sigma*(rho*v + sqrt(1 - rho^2)*w)
y = beta0 + beta1*{x} + epsilon
"""
_MEASURED = _PROCESS.format(x="true_x") + "x = true_x + normal(0, x_error, stream = measurement)"
_FITS = """
line = ols(y ~ x)  # Least squares
instrumented = iv(y ~ x, instruments = z)  # IV
watch line.intercept truth beta0
watch x truth beta1  # slope

show sample(y ~ x)
show histogram(x)  # All slopes
show running(x, of = median)
"""
KEPT = f"""{line.ESTIMATES}
first_stage = ols(x ~ z)
watch iv = coef(instrumented, x)
watch iv_se = se(instrumented, x)
watch first_stage_f = f(first_stage)
"""


def model(setup: Setup) -> Written:
    return line.written(setup, (f"{_MEASURED}\n" if setup["x_error"] else _PROCESS.format(x="x")) + _FITS)


def _normal_limit(setup: Setup) -> Reference | None:
    """What a textbook claims for IV."""
    relevance = setup["strength"] * setup["x"].moments()[1]
    if not (relevance and noise_tails(setup).has(2)):
        return None
    noise = math.hypot(setup["sigma"], setup["beta1"] * setup["x_error"])
    return Reference(
        "Normal limit", distributions.normal().placed(setup["beta1"], noise / math.sqrt(setup["n"]) / relevance)
    )


def _lesson(strength: float, plain: Prediction, is_biased: bool, first_stage: Theory) -> Lesson:
    lesson: Lesson = [
        "If x moves with the noise, least squares credits x with both. Error in measuring x pulls the slope towards 0."
    ]
    if plain.mean.value is None:
        lesson.append(f"{plain.mean.why} So least squares settles nowhere.")
    else:
        lesson += [
            f"{'More data do not remove this bias' if is_biased else 'Here no bias results'}. With u for all of y "
            "that β₁x does not explain:",
            formula(r"E(\hat\beta_1) = \beta_1 + \frac{Cov(x, u)}{Var(x)} = @", plain.mean),
        ]
    weak = first_stage.value is None or first_stage.value < 10
    lesson += [
        "An instrument z must move x and nothing else. IV uses only that part of x. The setting ρ ties the noise to "
        "the other part." + ("" if strength else " This z does not move x at all."),
        formula(r"\hat\beta_{IV} = \frac{S_{zy}}{S_{zx}}"),
        "Its denominator can be near 0, so IV has no mean, and we follow its median. With a first-stage F below about "
        f"10, IV is far from normal{' and leans towards least squares' if weak and is_biased else ''}.",
    ]
    return lesson if first_stage.value is None else [*lesson, formula(r"E(F) = @", first_stage, digits=3)]


def report(progress: Progress) -> Report:
    setup, simulation = progress.setup, progress.simulation()
    plain = line_reports.coefficients(progress, simulation.draws)[1]
    iv = with_tails(
        simulation["instrumented.x"].but(claim=_normal_limit(setup)), Tails(1, "for IV with one instrument")
    )
    ends = {"quantile_low": 0.1, "median": 0.5, "quantile_high": 0.9}
    quantiles = statistics.quantiles(iv.values, "iv", iv.prediction.shape, ends, "")
    quantiles = [statistics.captioned(result, f"IV: {result.label} slope", Role.SECOND) for result in quantiles]
    iv = iv.but(known={"median": quantiles[1].theory})
    strength = (
        simulation["watch.first_stage_f"].but(name="first_stage").result("mean", "first-stage F", "First-stage F")
    )
    first = [
        plain.result("mean", "slope mean", "Least squares: mean slope"),
        plain.result("variance", "slope variance", "Least squares: variance"),
        replace(strength, key=strength.key._replace(statistic="f"), role=Role.SIMULATED),
    ]
    centres = running([plain, iv], ["mean", "median"], "Mean slope, and median IV")
    panels = in_columns(
        [line_reports.latest_sample(simulation, {"line": "Least squares", "instrumented": "IV"})],
        [
            replace(histogram([plain, iv], "All slopes"), key="slopes"),
            replace(centres, key="centres", y=replace(centres.y, label="slope")),
        ],
    )
    is_biased = bool(plain.theory("bias").value)
    said = line_reports.words(progress, _lesson(setup["strength"], plain.prediction, is_biased, strength.theory))
    tables, headline = {"Least squares": first, "IV": quantiles}, [first[0], quantiles[1]]
    found = report_of(panels, tables, said, headline, ("sample", "slopes"), further=[iv.result("mean", "iv mean")])
    return line_reports.with_first_slope(progress, found, (plain, iv))


_LINE = line.params(100, (1, 0.5), 1, "normal(0,1)", "random", (3, 500), line.RANDOM_ONLY)


EXPERIMENT = Experiment(
    name="endogeneity",
    chapter="Assumptions",
    position=4,
    title="Endogeneity",
    question="If x is tangled up with the noise, can an instrument free it?",
    params=[
        Number("rho", "Endogeneity ρ", 0.7, Range(-0.99, 0.99, (0, 0.95)), symbol="ρ", in_gist=True),
        shared.departure("x_error", "Error in x, sd", 0, Range(0, 1e6, (0, 4)), "error in x"),
        Number("strength", "Instrument", 0.6, Range(0, 0.99, (0, 0.95)), in_gist=True),
        *shared.altered(_LINE, "x", families={"normal": NormalX}),
        shared.bins(60),
    ],
    m=5000,
    model=model,
    cells=lambda setup: line.cells(setup, KEPT),
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("Nothing wrong", {"rho": 0}),
        Preset("A weak instrument", {"strength": 0.1, "rho": 0.9}),
        Preset(
            "Hanck et al. 9.2: error in x",
            {"rho": 0, "x": "normal(50,3.162278)", "x_error": 3.162278, "n": 1000, "sigma": 2.738613, "m": 2000},
            published=Published(f"{line.HANCK}, 9.2", {"random.slope.mean": 0.25}),
        ),
    ],
    keywords="instrumental variables, IV, 2SLS, two-stage least squares, weak instruments, measurement error, "
    "attenuation, errors in variables, simultaneity",
)
