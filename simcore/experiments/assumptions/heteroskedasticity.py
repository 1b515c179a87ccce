"""Noise whose size depends on x."""

from dataclasses import replace
from functools import partial

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.estimators.errors.kinds import ERROR_KINDS
from simcore.figure.marks import Band
from simcore.figure.report import Panel, Report, in_rows
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.numbers import Range
from simcore.panels import comparisons, designs, samples
from simcore.panels.intervals import intervals_panel
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup, Starter
from simcore.study.settings import Choice, Number
from simcore.theory import noise
from simcore.theory.cells import rejection
from simcore.theory.line import noise_tails
from simcore.theory.process import LineProcess

_ROBUST = "\n".join(f"{k} = ols(y ~ x, se = {k})\nwatch se_{k} = se({k}, x)" for k in ERROR_KINDS[1:])
# The weights have a ceiling, so that the line passes through a point that has no noise.
MODEL = f"""
x = X
u = NOISE
epsilon = sigma*(u*abs(x + shift)^gamma)
y = beta0 + beta1*x + epsilon
{line.FIT}
watch se_classical = se(line, x)
{_ROBUST}
weighted = ols(y ~ x, weights = 1/max(abs(x + shift)^gamma, least_size)^2)
"""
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


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    process, gamma = next(iter(line.processes(setup).values())), setup["gamma"]
    ends = np.array(process.x_span())
    largest = float(noise.noise_factor(ends, gamma, setup["shift"]).max())
    nearest = 1e-7 * np.ptp(ends) / process.n  # no sample has two points this near to where the noise vanishes
    at_risk = process.sigma * nearest**gamma <= noise.rounding_of_y(process, ends).max()
    model = MODEL + (_WEIGHTED_WITH_CARE if at_risk else _WEIGHTED)
    return line.cells(setup, model, largest, least_size=1e-60 * largest, rounding=noise.LOST_IN_ROUNDING)


def _verdict(progress: Progress, draws: Draws) -> noise.Verdict:
    return noise.verdict(draws.cell, "weighted", "wls", 0, progress.has_time)


def _tests(progress: Progress, draws: Draws) -> list[comparisons.Test]:
    process, level = draws.cell.process, progress["level"]
    rejects = partial(
        statistics.rejects, draws, null=expressions.Number(process.beta1, "beta1"), level=level, df=process.n - 2
    )
    fits = {"classical": "line", **{kind: kind for kind in ERROR_KINDS[1:]}}
    rate = partial(rejection, draws.cell, term=1, null=process.beta1, level=level, has_time=progress.has_time)
    theories, weighted = {kind: rate(fit) for kind, fit in fits.items()}, rate("weighted")
    roles = {"classical": Role.SIMULATED, progress["se"]: Role.THIRD}
    tests = [
        comparisons.Test(("slope", "rejection", kind), kind, rejects("slope", f"se_{kind}"), theory, roles.get(kind))
        for kind, theory in theories.items()
    ]
    return [*tests, comparisons.Test(("wls", "rejection"), "weighted rejects", rejects("wls", "wls_se"), weighted)]


def _results(progress: Progress, draws: Draws) -> list[Result]:
    verdict = _verdict(progress, draws)
    weighted = statistics.variance(draws["wls"], "wls", verdict.repair, "weighted variance")
    return [
        *(test.result() for test in _tests(progress, draws)),
        statistics.mean(draws["slope"], "slope", verdict.slope),
        statistics.captioned(weighted, "Weighted: variance", Role.SECOND),
        comparisons.claimed_result(draws, verdict),
        statistics.captioned(statistics.variance(draws["slope"], "slope", verdict.slope), "Least squares: variance"),
    ]


def _sample_panel(setup: Setup, draws: Draws) -> Panel:
    process, (x_axis, y_axis) = draws.cell.process, samples.sample_axes(draws.cell)
    x = np.linspace(*x_axis.limits, 81)
    truth, size = process.line(x), 2 * process.sigma * noise.noise_factor(x, setup["gamma"], setup["shift"])
    y_axis = replace(y_axis, limits=((truth - 1.2 * size).min(), (truth + 1.2 * size).max()))
    band = Band(x, truth - size, truth + size, role=Role.TRUTH, opacity=0.5)
    return samples.latest_panel(draws, (x_axis, y_axis), under=[band])


def _lesson(process: LineProcess, verdict: noise.Verdict, gamma: float) -> Lesson:
    law, size = verdict.slope, "standard deviations" if noise_tails(process).has(2) else "times the noise’s scale"
    band = f"The shaded band is the true line ± 2 {size}."
    robust = "HC0 puts each squared residual in the place of its variance. HC1 to HC3 enlarge that for small samples."
    if not law.tails.has(2):
        return [band, f"{law.tails.lacks(2)} So there is no true standard error for any formula to find.", robust]
    variance = averaged(process, r"\frac{\sum (x_i - \bar x)^2\,\sigma_i^2}{S_{xx}^2}")
    finding = "The noise is equal, so the classical formula is right, and weighting changes nothing."
    if gamma:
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
        formula(rf"Var(\hat\beta_1) = {variance} = @", law.variance),
        *comparisons.claimed_formula(verdict),
        robust,
    ]


def report(progress: Progress) -> Report:
    setup = progress.setup
    draws, results, notes = designs.first_design(progress, partial(_results, progress))
    verdict = _verdict(progress, draws)
    tests = _tests(progress, draws)
    rates, estimates = dict(zip(ERROR_KINDS, results, strict=False)), results[len(ERROR_KINDS) :][:5]
    rivals = comparisons.rivals_of(slope=("Least squares", verdict.slope), wls=("Weighted", verdict.repair))
    slopes = comparisons.slopes_panel(progress, draws, rivals, comparisons.classical_claim(verdict), "Classical claim")
    top = min(1, max(0.5, 1.5 * (tests[0].theory.value or 0)))
    drawn, headline = [test for test in tests if test.role], statistics.keys(rates["classical"], rates[setup["se"]])
    kinds = [
        comparisons.tested_intervals(progress, draws, t, rivals[0], f"se_{t.label}", setup["n"] - 2) for t in drawn
    ]
    panels = in_rows(
        [_sample_panel(setup, draws), intervals_panel(draws, kinds, setup["level"], headline)],
        [
            replace(slopes, results=statistics.keys(*estimates[2:])),
            comparisons.rejection_panel(progress, "The true slope is rejected", tests, top),
        ],
    )
    if any(each["wls"].moments.count < each.count for each in progress.draws.values()):
        notes.append("Weighting is undefined where the quietest points have less noise than y has rounding.")
    tables = [result_table("Rejects", list(rates.values())), result_table("Estimates", estimates)]
    said = words(progress, _lesson(draws.cell.process, verdict, setup["gamma"]), notes=notes)
    return Report(panels, results, tables, said, ("sample", "intervals"), headline)


EXPERIMENT = Experiment(
    "heteroskedasticity",
    "Assumptions",
    1,
    "Unequal noise",
    "If the noise grows with x, can we trust the standard error?",
    [
        shared.departure("gamma", "Inequality γ", 1, Range(0, 3, (0, 2)), "γ"),
        Number("shift", "Shift", 0, Range(-1e6, 1e6, (-5, 5)), in_words=True),
        *line.params(100, (1, 1), 1, "normal(0,1)", "fixed", (3, 500)),
        Choice("se", "Robust curve", "HC3", {kind: kind for kind in ERROR_KINDS[1:]}, display=True, shared=True),
        shared.level(0.95),
        shared.bins(40),
    ],
    5000,
    cells,
    report,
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
    starter=Starter(("line", "HC3", "weighted")),
    keywords="heteroscedasticity, homoskedasticity, homoscedasticity, robust standard errors, White, sandwich, HC3, "
    "weighted least squares, WLS, GLS",
)
