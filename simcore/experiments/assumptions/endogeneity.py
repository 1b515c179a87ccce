"""x is correlated with the noise or measured with error, and an instrument may or may not help."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.figure.report import Panel, Report
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.numbers import Range
from simcore.panels import comparisons, samples
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup, Starter
from simcore.study.settings import Number
from simcore.theory import distributions
from simcore.theory.cells import predicted, watched_in
from simcore.theory.distributions import Shape
from simcore.theory.line import law_of, laws_of, noise_tails
from simcore.theory.predictions import SamplingLaw, Tails, Theory
from simcore.theory.process import LineProcess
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
_FITS = f"""{line.FIT}
instrumented = iv(y ~ x, instruments = z)
first_stage = ols(x ~ z)
watch iv = coef(instrumented, x)
watch iv_se = se(instrumented, x)
watch first_stage_f = f(first_stage)
"""


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    return line.cells(setup, (_MEASURED if setup["x_error"] else _PROCESS.format(x="x")) + _FITS)


def _iv_law(cell: Cell[LineProcess], plain: SamplingLaw) -> SamplingLaw:
    law = law_of(cell, watched_in(cell, "iv"), plain.truth, Tails(1, "for IV with one instrument"), 2 * plain.spread)
    return replace(law, bias=0, spread=float(np.diff(law.shape.central(0.68))[0] / 2)) if law.shape else law


def _normal_limit(progress: Progress, process: LineProcess) -> Shape | None:
    """What a textbook claims for IV."""
    relevance = progress["strength"] * process.x_moments()[1]
    if not (relevance and noise_tails(process).has(2)):
        return None
    noise = math.hypot(process.sigma, process.beta1 * progress["x_error"])
    return distributions.normal("asymptotic").placed(process.beta1, noise / math.sqrt(process.n) / relevance)


def _sample_panel(draws: Draws, x_error: float) -> Panel:
    (x_axis, y_axis), sample = samples.sample_axes(draws.cell), samples.latest_sample(draws)
    wider = (math.hypot(1, x_error / draws.cell.process.x_moments()[1]) - 1) / 2
    x_axis, slope = replace(x_axis, limits=samples.padded(*x_axis.limits, wider)), samples.latest_value(draws, "iv")
    rival = (
        (sample["y"].mean() - slope * sample["x"].mean(), slope, "IV") if draws.count else (math.nan, math.nan, "IV")
    )
    return samples.tall(samples.latest_panel(draws, (x_axis, y_axis), sample, rival=rival, name="Least squares"))


def _lesson(strength: float, plain: SamplingLaw, first_stage: Theory) -> Lesson:
    lesson: Lesson = [
        "If x moves with the noise, least squares credits x with both. Error in measuring x pulls the slope towards 0."
    ]
    if plain.mean.value is None:
        lesson.append(f"{plain.mean.why} So least squares settles nowhere.")
    else:
        lesson += [
            f"{'More data do not remove this bias' if plain.bias else 'Here no bias results'}. With u for all of y "
            "that β₁x does not explain:",
            formula(r"E(\hat\beta_1) = \beta_1 + \frac{Cov(x, u)}{Var(x)} = @", plain.mean),
        ]
    weak = first_stage.value is None or first_stage.value < 10
    lesson += [
        "An instrument z must move x and nothing else. IV uses only that part of x. The setting ρ ties the noise to "
        "the other part." + ("" if strength else " This z does not move x at all."),
        formula(r"\hat\beta_{IV} = \frac{S_{zy}}{S_{zx}}"),
        "Its denominator can be near 0, so IV has no mean, and we follow its median. With a first-stage F below about "
        f"10, IV is far from normal{' and leans towards least squares' if weak and plain.bias else ''}.",
    ]
    return lesson if first_stage.value is None else [*lesson, formula(r"E(F) = @", first_stage, digits=3)]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    plain = laws_of(draws.cell)["slope"]
    iv = _iv_law(draws.cell, plain)
    rivals = comparisons.rivals_of(slope=("Least squares", plain), iv=("IV", iv))
    quantiles = statistics.quantiles(
        draws["iv"], "iv", iv.shape, {"quantile_low": 0.1, "median": 0.5, "quantile_high": 0.9}, ""
    )
    expected, tail = predicted(draws.cell, watched_in(draws.cell, "first_stage_f")).mean, (progress["n"] - 2) / 2
    strength = statistics.average(draws["first_stage_f"], ("first_stage", "f"), "first-stage F", expected, tail)
    (mean,), (variance,) = comparisons.moments(draws, rivals[:1])
    first = [replace(mean, label="slope mean"), replace(variance, label="slope variance"), strength]
    quantiles = [statistics.captioned(result, f"IV: {result.label} slope", Role.SECOND) for result in quantiles]
    panels = [
        _sample_panel(draws, progress["x_error"]),
        comparisons.slopes_panel(
            progress, draws, rivals, _normal_limit(progress, draws.cell.process), "Normal limit", claimed=1
        ),
        comparisons.centres_panel(progress, "Mean slope, and median IV", draws, rivals[:1], medians=rivals[1:]),
    ]
    tables = [result_table("Least squares", first), result_table("IV", quantiles)]
    results = [*first, *quantiles, statistics.mean(draws["iv"], "iv", iv)]
    said = words(progress, _lesson(progress["strength"], plain, expected))
    return Report(panels, results, tables, said, ("sample", "slopes"), statistics.keys(first[0], quantiles[1]))


_LINE = line.params(100, (1, 0.5), 1, "normal(0,1)", "random", (3, 500), line.RANDOM_ONLY)
EXPERIMENT = Experiment(
    "endogeneity",
    "Assumptions",
    4,
    "Endogeneity",
    "If x is tangled up with the noise, can an instrument free it?",
    [
        Number("rho", "Endogeneity ρ", 0.7, Range(-0.99, 0.99, (0, 0.95)), symbol="ρ", in_gist=True),
        shared.departure("x_error", "Error in x, sd", 0, Range(0, 1e6, (0, 4)), "error in x"),
        Number("strength", "Instrument", 0.6, Range(0, 0.99, (0, 0.95)), in_gist=True),
        *shared.altered(_LINE, "x", families={"normal": NormalX}),
        shared.bins(60),
    ],
    5000,
    cells,
    report,
    presets=[
        Preset("Nothing wrong", {"rho": 0}),
        Preset("A weak instrument", {"strength": 0.1, "rho": 0.9}),
        Preset(
            "Hanck et al. 9.2: error in x",
            {"rho": 0, "x": "normal(50,3.162278)", "x_error": 3.162278, "n": 1000, "sigma": 2.738613, "m": 2000},
            published=Published(f"{line.HANCK}, 9.2", {"random.slope.mean": 0.25}),
        ),
    ],
    starter=Starter(("line", "instrumented")),
    keywords="instrumental variables, IV, 2SLS, two-stage least squares, weak instruments, measurement error, "
    "attenuation, errors in variables, simultaneity",
)
