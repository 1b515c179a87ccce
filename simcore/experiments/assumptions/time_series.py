"""x and the noise both remember their past, up to random walks."""

import math
from dataclasses import replace
from functools import partial

from simcore.experiments import line, line_reports, shared
from simcore.experiments.assumptions import errors
from simcore.experiments.line_reports import averaged
from simcore.experiments.reports import (
    leading,
    report_of,
)
from simcore.experiments.settings import Flag, Number
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup, Written
from simcore.experiments.words import Lesson, formula
from simcore.figure.report import (
    Report,
    in_rows,
)
from simcore.figure.theme import Role
from simcore.model.arithmetic import stationary_start
from simcore.numbers import Range
from simcore.pictures.intervals import intervals
from simcore.pictures.paths import paths
from simcore.pictures.scatter import Scatter
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.results.simulation import Simulation

MODEL = """
x = mean_x + ar1(X - mean_x, rho_x)
u = NOISE
epsilon = sigma*ar1(u, rho_noise)
y = beta0 + beta1*x + epsilon

line = ols(y ~ x)  # Classical
robust = ols(y ~ x, se = {errors})  # Newey–West
changes = ols(diff(y) ~ diff(x))  # Differences
watch line.intercept truth beta0
watch x truth beta1  # slope
watch diff(x) truth beta1  # slope

show paths(x, y)
show sample(y ~ x)
show histogram(line.x, diff(x))  # All slopes
show intervals(x, diff(x))
show running(x, diff(x), of = coverage)
"""
KEPT = f"""{line.ESTIMATES}
watch se_classical = se(line, x)
watch se_HAC = se(robust, x)
watch differences = coef(changes, diff(x))
watch differences_se = se(changes, diff(x))
"""


def model(setup: Setup) -> Written:
    return line.written(setup, MODEL.format(errors="prewhitened" if setup["prewhiten"] else "newey_west(lags)"))


def cells(setup: Setup) -> list[ModelCell]:
    """x ranges beyond the span of its law, as far as it wanders."""
    found = line.cells(setup, KEPT)
    wander = math.sqrt(setup["n"] / 2) if setup["rho_x"] == 1 else stationary_start(setup["rho_x"])
    line.check_rounding(setup, also=abs(setup["beta1"]) * 3 * setup["x"].moments()[1] * (wander - 1))
    return found


def _newey_west(setup: Setup) -> str:
    if setup["prewhiten"]:
        return "Newey–West is as in R: prewhitened, with lags chosen in each sample."
    return f"Newey–West is without prewhitening, up to lag {setup['lags']}."


def _lesson(setup: Setup, slope: Quantity, claim: Quantity) -> Lesson:
    rho, tails, claimed = setup["rho_noise"], slope.expected.tails, claim.prediction.mean
    understated = slope.expected.spread**2 / (
        (claimed.kind == "exact" and claimed.value) or claim.expected.centre or math.nan
    )
    if not tails.has(2):
        finding = f"{tails.lacks(2)} So there is no true standard error for any formula to find."
    elif not rho:
        finding = (
            "The noise has no memory, so the classical formula is right, whatever x does. There is nothing to repair."
        )
    elif understated > 1.2:
        finding = (
            "Neighbours err together in a way that tilts the line, so the slope varies more than the classical "
            "formula claims."
        )
    elif understated < 1 / 1.2:
        finding = (
            "The errors of neighbours partly cancel in the slope, so it varies less than the classical formula claims."
        )
    else:
        finding = (
            "The noise has memory, but with this x it does little to the slope: the classical formula is about right."
        )
    lesson: Lesson = [finding]
    if tails.has(2):
        covariances = averaged(slope.draws.cell, r"\sum_s\sum_t w_s\,w_t\,Cov(\varepsilon_s, \varepsilon_t)")
        lesson += [
            formula(rf"Var(\hat\beta_1) = {covariances} = @", slope.prediction.variance),
            *errors.claimed_formula(claim),
        ]
    hac = f"Newey–West estimates the covariances up to lag {setup['lags']}, and misses any beyond."
    if setup["prewhiten"]:
        hac = (
            "Newey–West first takes out the memory of one lag, estimates the covariances of the rest, and puts it back."
        )
    left = (
        "That removes all the memory of a random walk."
        if rho == 1
        else "Their noise is free of memory only if ε is a random walk."
    )
    return [*lesson, f"{hac} First differences fit changes to changes. {left}"]


def _of_design(progress: Progress, simulation: Simulation) -> Report:
    setup, slope_of, scatter = progress.setup, partial(errors.slope_of, progress, simulation), Scatter(simulation)
    plain, robust = slope_of("line.x", "Classical", Role.SIMULATED), slope_of("robust.x", "Newey–West", Role.THIRD)
    changes, claim = (
        slope_of("changes.diff(x)", "Differences", Role.SECOND, lost=1),
        errors.classical_claim(simulation, plain),
    )
    tests, rates = (
        [plain, robust, changes],
        [errors.rejections(plain, "classical"), errors.rejections(robust, "HAC"), errors.rejections(changes)],
    )
    variances = [
        changes.result("variance", "differences", "Differences: variance"),
        errors.claimed_result(claim),
        plain.result("variance", "slope", "Least squares: variance"),
    ]
    over_time = replace(paths(simulation, [scatter.across, scatter.up]), key="noise")
    panels = in_rows(
        [
            over_time,
            line_reports.latest_sample(simulation, {"line": "Fit"}),
            errors.slopes_panel(plain, changes, claim, variances),
        ],
        [leading(intervals(tests), "intervals", *rates), errors.rejections_panel(tests, rates)],
    )
    said = line_reports.words(progress, _lesson(setup, plain, claim), notes=[_newey_west(setup)])
    mean = plain.result("mean", "slope mean", "Mean slope")
    return report_of(panels, {"Rejects": rates, "Variance": variances}, said, rates, ("noise", "intervals"), [mean])


_MEMORY = Range(-0.99, 1, (0, 1))


EXPERIMENT = Experiment(
    name="time-series",
    chapter="Assumptions",
    position=5,
    title="Time series",
    question="If today resembles yesterday, how often do we find what is not there?",
    params=[
        shared.departure("rho_noise", "Memory of ε", 0.9, _MEMORY, "ρ of ε"),
        shared.departure("rho_x", "Memory of x", 0.9, _MEMORY, "ρ of x"),
        *line.random_law_params(100, (0, 0), 1, "fixed", line.ANY_DESIGN),
        Number("lags", "HAC lags", 4, Range(0, 200, (0, 20), whole=True)),
        Flag("prewhiten", "Prewhiten, with R’s automatic lags", False),
        shared.level(0.95),
        shared.bins(40),
    ],
    m=5000,
    model=model,
    cells=cells,
    report=partial(errors.report, of_design=_of_design),
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("No memory in the noise", {"rho_noise": 0}),
        Preset("No memory in x", {"rho_x": 0, "design": "random"}),
        Preset("Newey–West as in R", {"prewhiten": True}),
        Preset(
            "Two random walks",
            {"rho_x": 1, "rho_noise": 1, "n": 50, "design": "random", "m": 10_000},
            published=Published(
                "Davidson and MacKinnon (1993), as quoted by Wooldridge", {"random.slope.rejection.classical": 0.662}
            ),
        ),
    ],
    keywords="autocorrelation, serial correlation, Newey–West, HAC, spurious regression, random walk, unit root",
)
