"""Noise whose size depends on x."""

from dataclasses import replace
from functools import partial

import numpy as np

from simcore.engine.arrays import EPSILON
from simcore.estimators.errors.kinds import ERROR_KINDS
from simcore.experiments import line, line_reports, shared
from simcore.experiments.assumptions import errors
from simcore.experiments.line_reports import averaged, noise_tails
from simcore.experiments.reports import leading, report_of
from simcore.experiments.settings import Choice, Number
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Band
from simcore.figure.report import Panel, Report, in_rows
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import Range
from simcore.pictures.intervals import intervals
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.results.simulation import Simulation

# The weights have a ceiling, so that the line passes through a point that has no noise.
MODEL = """
x = X
u = NOISE
epsilon = sigma*(u*abs(x + shift)^gamma)
y = beta0 + beta1*x + epsilon

line = ols(y ~ x)  # Classical
HC3 = ols(y ~ x, se = HC3)
weighted = ols(y ~ x, weights = 1/max(abs(x + shift)^gamma, least_size)^2)  # Weighted
watch line.intercept truth beta0
watch x truth beta1  # slope

show sample(y ~ x)
show intervals(line.x, HC3.x)
show histogram(line.x, weighted.x)  # All slopes
show running(line.x, HC3.x, of = coverage)
"""
KEPT = (
    "".join(f"\n{kind} = ols(y ~ x, se = {kind})" for kind in ERROR_KINDS[1:] if kind != "HC3")
    + f"{line.ESTIMATES}watch se_classical = se(line, x)"
    + "".join(f"\nwatch se_{kind} = se({kind}, x)" for kind in ERROR_KINDS[1:])
)
_WEIGHTED = """
watch wls = coef(weighted, x)
watch wls_se = se(weighted, x)
"""
# Points at two places whose noise is lost in the rounding of y would steer the weighted line by that rounding.
_WEIGHTED_WITH_CARE = """
size = abs(x + shift)^gamma
lost = sigma*size <= rounding*(abs(beta0) + abs(beta1*x))
watch wls = ifelse(sum(lost & size > quantile(size, 0)), NA, coef(weighted, x))
watch wls_se = se(weighted, x) + 0*wls
"""


_LOST_IN_ROUNDING = 10 * EPSILON


def _largest_size(setup: Setup) -> float:
    """Of the noise, over σ."""
    return max(abs(end + setup["shift"]) ** setup["gamma"] for end in line.x_span(setup))


def cells(setup: Setup) -> list[ModelCell]:
    low, high = line.x_span(setup)
    nearest = 1e-7 * (high - low) / setup["n"]  # no sample has two points this near to where the noise vanishes
    rounding = _LOST_IN_ROUNDING * (abs(setup["beta0"]) + abs(setup["beta1"]) * max(-low, high))
    weighted = _WEIGHTED_WITH_CARE if setup["sigma"] * nearest ** setup["gamma"] <= rounding else _WEIGHTED
    return line.cells(setup, KEPT + weighted, noise_factor=_largest_size(setup), rounding=_LOST_IN_ROUNDING)


def _sample_panel(setup: Setup, simulation: Simulation) -> Panel:
    panel = line_reports.latest_sample(simulation, {"line": "Fit"})
    x = np.linspace(*panel.x.limits, 81)
    truth, size = setup["beta0"] + setup["beta1"] * x, 2 * setup["sigma"] * np.abs(x + setup["shift"]) ** setup["gamma"]
    y = replace(panel.y, limits=((truth - 1.2 * size).min(), (truth + 1.2 * size).max()))
    return replace(panel, y=y, marks=[Band(x, truth - size, truth + size, role=Role.TRUTH, opacity=0.5), *panel.marks])


def _lesson(setup: Setup, slope: Quantity, claim: Quantity) -> Lesson:
    tails, size = (
        slope.expected.tails,
        "standard deviations" if noise_tails(setup).has(2) else "times the noise’s scale",
    )
    band = f"The shaded band is the true line ± 2 {size}."
    robust = "HC0 puts each squared residual in the place of its variance. HC1 to HC3 enlarge that for small samples."
    if not tails.has(2):
        return [band, f"{tails.lacks(2)} So there is no true standard error for any formula to find.", robust]
    variance = averaged(slope.draws.cell, r"\frac{\sum (x_i - \bar x)^2\,\sigma_i^2}{S_{xx}^2}")
    finding = "The noise is equal, so the classical formula is right, and weighting changes nothing."
    if setup["gamma"]:
        finding = (
            "The slope stays unbiased, but the classical formula pools all the noise, while the points far from x̄ "
            "steer the line."
        )
        robust += (
            " If the sizes are known, weighting by their inverse squares gives the unbiased linear slope of least "
            "variance."
        )
    return [
        f"{band} {finding}",
        formula(rf"Var(\hat\beta_1) = {variance} = @", slope.prediction.variance),
        *errors.claimed_formula(claim),
        robust,
    ]


def _of_design(progress: Progress, simulation: Simulation) -> Report:
    slope_of, robust = partial(errors.slope_of, progress, simulation), progress["se"]
    tests = {"classical": slope_of("line.x", "Classical", Role.SIMULATED)}
    tests |= {kind: slope_of(f"{kind}.x", kind, Role.THIRD) for kind in ERROR_KINDS[1:]}
    plain, weighted = tests["classical"], slope_of("weighted.x", "Weighted", Role.SECOND)
    weighted = weighted.but(
        name="wls",
        parts={**weighted.expected.parts, "estimate": expressions.Name("wls"), "se": expressions.Name("wls_se")},
    )
    claim, rates = (
        errors.classical_claim(simulation, plain),
        {kind: errors.rejections(one, kind) for kind, one in tests.items()},
    )
    variances = [
        weighted.result("variance", "weighted variance", "Weighted: variance"),
        errors.claimed_result(claim),
        plain.result("variance", "slope variance", "Least squares: variance"),
    ]
    others = [
        replace(errors.rejections(weighted), label="weighted rejects"),
        plain.result("mean", "slope mean", "Mean slope"),
    ]
    drawn, headline = [plain, tests[robust]], [rates["classical"], rates[robust]]
    panels = in_rows(
        [_sample_panel(progress.setup, simulation), leading(intervals(drawn), "intervals", *headline)],
        [errors.slopes_panel(plain, weighted, claim, variances), errors.rejections_panel(drawn, headline)],
    )
    notes = ["Weighting is undefined where the quietest points have less noise than y has rounding."]
    said = line_reports.words(
        progress, _lesson(progress.setup, plain, claim), notes=notes * bool(variances[0].left_out)
    )
    tables = {"Rejects": list(rates.values()), "Estimates": [*others, *variances]}
    return report_of(panels, tables, said, headline, ("sample", "intervals"))


EXPERIMENT = Experiment(
    name="heteroskedasticity",
    chapter="Assumptions",
    position=1,
    title="Unequal noise",
    question="If the noise grows with x, can we trust the standard error?",
    params=[
        shared.departure("gamma", "Inequality γ", 1, Range(0, 3, (0, 2)), "γ"),
        Number("shift", "Shift", 0, Range(-1e6, 1e6, (-5, 5)), in_words=True),
        *line.params(100, (1, 1), 1, "normal(0,1)", "fixed", (3, 500)),
        Choice("se", "Robust curve", "HC3", {kind: kind for kind in ERROR_KINDS[1:]}, display=True, shared=True),
        shared.level(0.95),
        shared.bins(40),
    ],
    m=5000,
    model=lambda setup: line.written(setup, MODEL, least_size=1e-60 * _largest_size(setup)),
    cells=cells,
    report=partial(errors.report, of_design=_of_design),
    sample_panel=line_reports.sample_panel,
    presets=[
        Preset("Equal noise", {"gamma": 0}),
        Preset(
            "Hanck et al. 5.4",
            {"x": "grid(1,1000)", "n": 1000, "beta0": 0, "sigma": 0.6, "m": 10_000, "se": "HC1"},
            published=Published(
                f"{line.HANCK}, 5.4", {"fixed.slope.rejection.classical": 0.073, "fixed.slope.rejection.HC1": 0.05}
            ),
        ),
        Preset(
            "Angrist and Pischke 8.1.1",
            {"x": "dummy(0.1)", "n": 30, "beta0": 0, "beta1": 0, "sigma": 0.5, "shift": 1, "m": 25_000},
            published=Published(
                "Angrist and Pischke, Mostly Harmless Econometrics (draft), table 8.1.1",
                {
                    f"fixed.slope.rejection.{k}": v
                    for k, v in {"classical": 0.257, "HC1": 0.208, "HC2": 0.164, "HC3": 0.12}.items()
                },
            ),
        ),
    ],
    keywords="heteroscedasticity, homoskedasticity, homoscedasticity, robust standard errors, White, sandwich, HC3, "
    "weighted least squares, WLS, GLS",
)
