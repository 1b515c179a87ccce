"""Noise whose size depends on x."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.engine.streams import typical_x
from simcore.estimators.errors import WeightedFit, drowned
from simcore.estimators.line import COEFFICIENTS
from simcore.estimators.linear import ERROR_KINDS, Design, MultipleFit
from simcore.figure.marks import Band
from simcore.figure.report import Panel, Report, Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.parts import UnequalNoise
from simcore.model.process import Process, Sample
from simcore.numbers import Range
from simcore.panels import comparisons
from simcore.panels.samples import sample_axes, true_line
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.recipe import FIT_WITH_ERROR, Recipe
from simcore.study.settings import Choice, Number
from simcore.study.statistics import mean_result, variance_result
from simcore.theory.line import Theory, noise_tails, t_theory
from simcore.theory.noise import Verdict, under_unequal_noise


def measure(sample: Sample, process: Process) -> Columns:
    assert process.unequal is not None
    x, factor = sample.x, process.unequal.factor(sample.x)
    fit, weighted = MultipleFit(Design([x]), sample.y), WeightedFit(x, sample.y, factor)
    if process.fixed and np.sum(~drowned(process, x, factor, beside=process.sigma * factor.max())) == 1:
        fit.residuals[:] = 0  # the line passes through the one noisy point, and leaves only rounding
    errors = {f"se_{kind}": se for kind, se in zip(ERROR_KINDS, fit.standard_errors(1, *ERROR_KINDS), strict=True)}
    # Points at two places whose noise is lost in rounding would steer the weighted line by that rounding.
    lost = drowned(process, x, factor)
    usable = np.where(np.any(lost & (weighted.from_quietest(x) != 0), axis=-1), np.nan, 1) if lost.any() else 1.0
    wls = {"wls": weighted.slope * usable, "wls_se": weighted.slope_error() * usable * fit.residuals.any(axis=-1)}
    return dict(zip(COEFFICIENTS, fit.coefficients, strict=True)) | errors | wls


def cells(setup: Setup) -> list[Cell[Process]]:
    found = settings.design_cells(setup, measure, unequal=UnequalNoise(setup["gamma"], setup["shift"]))
    return [replace(cell, options=(cell.process,)) for cell in found]


@lru_cache(maxsize=8)
def _verdict(cell: Cell[Process]) -> Verdict:
    return under_unequal_noise(cell.process, typical_x(cell.process, cell.seed))


def _tests(setup: Setup, draws: Draws) -> list[comparisons.Test]:
    process, level = draws.cell.process, setup["level"]
    rejects = partial(comparisons.rejects, draws, null=process.beta1, level=level, df=process.n - 2)
    theories = dict.fromkeys(ERROR_KINDS, _verdict(draws.cell).robust_rejection(level))
    theories["classical"] = _verdict(draws.cell).classical_rejection(process, level)
    weighted = Theory() if _verdict(draws.cell).degenerate else t_theory(process, 1 - level)
    roles = {"classical": Role.SIMULATED, setup["se"]: Role.THIRD}
    tests = [
        comparisons.Test(f"slope.rejection.{k}", k, rejects("slope", f"se_{k}"), theories[k], roles.get(k))
        for k in ERROR_KINDS
    ]
    return [*tests, comparisons.Test("wls.rejection", "weighted rejects", rejects("wls", "wls_se"), weighted)]


def _results(setup: Setup, draws: Draws) -> list[Result]:
    verdict = _verdict(draws.cell)
    return [
        *(test.result() for test in _tests(setup, draws)),
        mean_result(draws["slope"], "slope", verdict.slope),
        variance_result(draws["wls"], "wls", verdict.repair, "weighted variance"),
        comparisons.claimed_result(draws, verdict),
        variance_result(draws["slope"], "slope", verdict.slope),
    ]


def _sample_panel(draws: Draws) -> Panel:
    process, (x_axis, y_axis) = draws.cell.process, sample_axes(draws.cell)
    x = np.linspace(*x_axis.limits, 81)
    line, size = process.line(x), 2 * process.sigma * process.unequal.factor(x)
    y_axis = replace(y_axis, limits=((line - 1.2 * size).min(), (line + 1.2 * size).max()))
    marks = [
        Band(x, line - size, line + size, role=Role.TRUTH),
        *comparisons.sample_marks(draws, comparisons.latest_sample(draws)),
    ]
    return comparisons.tall(
        Panel("sample", comparisons.sample_title(draws), x_axis, y_axis, [*marks, true_line(process)])
    )


def _lesson(process: Process, verdict: Verdict) -> Lesson:
    law, size = verdict.slope, "standard deviations" if noise_tails(process).has(2) else "times the noise’s scale"
    band = f"The shaded band is the true line ± 2 {size}."
    robust = "HC0 puts each squared residual in the place of its variance. HC1 to HC3 enlarge that for small samples."
    if not law.tails.has(2):
        return [band, f"{law.tails.lacks(2)} So there is no true standard error for any formula to find.", robust]
    variance = averaged(process, r"\frac{\sum (x_i - \bar x)^2\,\sigma_i^2}{S_{xx}^2}")
    finding = "The noise is equal, so the classical formula is right, and weighting changes nothing."
    if not verdict.classical:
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
    draws, results, notes = comparisons.first_design(progress, partial(_results, progress.setup))
    named = partial(comparisons.named, results, draws)
    variances = named("wls.variance", "slope.claimed_variance", "slope.variance")
    verdict, tests = _verdict(draws.cell), _tests(progress.setup, draws)
    estimators = [
        comparisons.least_squares(verdict.slope),
        comparisons.Estimator("wls", "Weighted", Role.SECOND, verdict.repair),
    ]
    slopes = comparisons.slopes_panel(
        progress, draws, estimators, comparisons.classical_claim(verdict), "Classical claim"
    )
    panels = [
        _sample_panel(draws),
        replace(slopes, results=tuple(r.name for r in variances)),
        comparisons.rejection_panel(
            progress, "The true slope is rejected", tests, min(1, max(0.5, 1.5 * (tests[0].theory.value or 0)))
        ),
    ]
    lesson = _lesson(draws.cell.process, verdict)
    if any(each["wls"].moments.count < each.count for each in progress.draws.values()):
        notes.append("Weighting is undefined where the quietest points have less noise than y has rounding.")
    tables = [
        result_table("Rejects", named(*(f"slope.rejection.{kind}" for kind in ERROR_KINDS))),
        result_table("Estimates", [*named("wls.rejection", "slope.mean"), *variances]),
    ]
    headline = tuple(r.name for r in named("slope.rejection.classical", f"slope.rejection.{progress['se']}"))
    return Report(panels, results, tables, words(progress, lesson, notes=notes), ("sample", "rejections"), headline)


def recipe(setup: Setup) -> Recipe:
    steps = [
        *FIT_WITH_ERROR,
        "h = 1 / n + (x - mean(x))**2 / sxx",
        "score = (x - mean(x)) * residual / sxx",
        "hc1 = sqrt(sum(score**2) * n / (n - 2))",
        "hc3 = sqrt(sum((score / (1 - h))**2))",
    ]
    errors = {"classical": "se", "HC1": "hc1", "HC3": "hc3"}
    results = {f"slope.rejection.{kind}": f"mean(abs(slope - beta1) > critical * {se})" for kind, se in errors.items()}
    return Recipe(steps, {"slope.variance": "var(slope)", **results}, settings.t_constant(setup))


EXPERIMENT = Experiment(
    "heteroskedasticity",
    "Assumptions",
    1,
    "Unequal noise",
    "If the noise grows with x, can we trust the standard error?",
    [
        Number("gamma", "Inequality γ", 1, Range(0, 3, (0, 2)), symbol="γ", in_words=True),
        Number("shift", "Shift", 0, Range(-1e6, 1e6, (-5, 5)), in_words=True),
        *settings.process_params(100, (1, 1), 1, "normal(0,1)", "fixed", (3, 500)),
        Choice("se", "Robust curve", "HC3", {kind: kind for kind in ERROR_KINDS[1:]}, display=True, shared=True),
        settings.level_param(0.95),
        replace(settings.BINS, default=40),
    ],
    5000,
    cells,
    report,
    recipe,
    presets=[
        Preset("Equal noise", {"gamma": 0}),
        Preset(
            "Hanck et al. 5.4",
            {"x": "grid(1,1000)", "n": 1000, "beta0": 0, "sigma": 0.6, "m": 10_000, "se": "HC1"},
            published=Published(
                f"{settings.HANCK}, 5.4", {"fixed.slope.rejection.classical": 0.073, "fixed.slope.rejection.HC1": 0.05}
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
)
