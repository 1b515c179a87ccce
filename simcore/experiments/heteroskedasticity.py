"""Noise whose size depends on x."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.experiments import _broken as broken
from simcore.experiments import _settings as settings
from simcore.experiments._results import mean_result, variance_result
from simcore.experiments._scatter import sample_axes, true_line
from simcore.experiments._words import Lesson, formula, words
from simcore.figure.marks import Band
from simcore.figure.report import Panel, Report, Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.numbers import Range
from simcore.params import Choice, Number
from simcore.recipe import FIT_WITH_ERROR, Recipe
from simcore.stats.arrays import Columns
from simcore.stats.broken_noise import Verdict, under_unequal_noise
from simcore.stats.model import Process, Sample
from simcore.stats.multiple import ERROR_KINDS, Design, MultipleFit
from simcore.stats.parts import UnequalNoise
from simcore.stats.repairs import WeightedFit, precisions
from simcore.stats.theory import Theory, t_theory, tails_of


def measure(sample: Sample, unequal: UnequalNoise) -> Columns:
    fit, weighted = (
        MultipleFit(Design([sample.x]), sample.y),
        WeightedFit(sample.x, sample.y, precisions(unequal.factor(sample.x))),
    )
    errors = {f"se_{kind}": se for kind, se in zip(ERROR_KINDS, fit.standard_errors(1, *ERROR_KINDS), strict=True)}
    intercept, slope = fit.coefficients
    return {"intercept": intercept, "slope": slope, **errors, "wls": weighted.slope, "wls_se": weighted.slope_error()}


def cells(setup: Setup) -> list[Cell[Process]]:
    unequal = UnequalNoise(setup["gamma"], setup["shift"])
    return [replace(cell, options=(unequal,)) for cell in settings.design_cells(setup, measure, unequal=unequal)]


@lru_cache(maxsize=8)
def _verdict(cell: Cell[Process]) -> Verdict:
    return under_unequal_noise(cell.process, settings.design_of(cell.process, cell.seed))


def _tests(setup: Setup, draws: Draws) -> list[broken.Test]:
    process, level = draws.cell.process, setup["level"]
    rejects = partial(broken.rejects, draws, null=process.beta1, level=level, df=process.n - 2)
    theories = dict.fromkeys(ERROR_KINDS, Theory(1 - level, "asymptotic") if tails_of(process).has(2) else Theory())
    theories["classical"] = _verdict(draws.cell).classical_rejection(process, level)
    weighted = Theory() if _verdict(draws.cell).degenerate else t_theory(process, 1 - level)
    roles = {"classical": Role.SIMULATED, setup["se"]: Role.THIRD}
    tests = [
        broken.Test(f"slope.rejection.{k}", k, rejects("slope", f"se_{k}"), theories[k], roles.get(k))
        for k in ERROR_KINDS
    ]
    return [*tests, broken.Test("wls.rejection", "weighted rejects", rejects("wls", "wls_se"), weighted)]


def _results(setup: Setup, draws: Draws) -> list[Result]:
    verdict = _verdict(draws.cell)
    return [
        *(test.result() for test in _tests(setup, draws)),
        mean_result(draws["slope"], "slope", verdict.slope),
        variance_result(draws["wls"], "wls", verdict.repair, "weighted variance"),
        broken.claimed_result(draws, verdict),
        variance_result(draws["slope"], "slope", verdict.slope),
    ]


def _sample_panel(draws: Draws) -> Panel:
    process, (x_axis, y_axis) = draws.cell.process, sample_axes(draws.cell)
    x = np.linspace(*x_axis.limits, 81)
    line, size = process.line(x), 2 * process.sigma * process.unequal.factor(x)
    y_axis = replace(y_axis, limits=((line - 1.2 * size).min(), (line + 1.2 * size).max()))
    marks = [
        Band(x, line - size, line + size, role=Role.TRUTH),
        *broken.sample_marks(draws, broken.latest_sample(draws)),
    ]
    return broken.tall(Panel("sample", broken.sample_title(draws), x_axis, y_axis, [*marks, true_line(process)]))


def report(progress: Progress) -> Report:
    draws, results, notes = broken.first_design(progress, partial(_results, progress.setup))
    named = partial(broken.named, results, draws)
    variances = named("wls.variance", "slope.claimed_variance", "slope.variance")
    verdict, tests = _verdict(draws.cell), _tests(progress.setup, draws)
    estimators = [broken.least_squares(verdict.slope), broken.Estimator("wls", "Weighted", Role.SECOND, verdict.repair)]
    slopes = broken.slopes_panel(progress, draws, estimators, broken.classical_claim(verdict), "Classical claim")
    panels = [
        _sample_panel(draws),
        replace(slopes, results=tuple(r.name for r in variances)),
        broken.rejection_panel(
            progress, "The true slope is rejected", tests, min(1, max(0.5, 1.5 * (tests[0].theory.value or 0)))
        ),
    ]
    lesson: Lesson = [
        "The shaded band is the true line ± 2 standard deviations. The slope stays unbiased, but the classical formula "
        "pools all the noise, while the points far from x̄ are the ones that steer the line.",
        formula(
            r"Var(\hat\beta_1) = \frac{\sum (x_i - \bar x)^2\,\sigma_i^2}{S_{xx}^2} = @", verdict.slope.variance.value
        ),
        formula(r"E\left[\frac{s^2}{S_{xx}}\right] = @", verdict.claimed.value),
        "HC0 puts each squared residual in the place of its variance. HC1 to HC3 enlarge that for small samples. "
        "If the sizes are known, weighting by their inverse squares also gives a better slope.",
    ]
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
