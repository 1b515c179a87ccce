"""x and the noise both remember their past, up to random walks."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.engine.streams import fixed_x, typical_x
from simcore.estimators.errors import newey_west_error, prewhitened_error
from simcore.estimators.line import LineFit
from simcore.figure.marks import Line, Mark, Rule
from simcore.figure.report import Axis, Panel, Report, Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.parts import Persistence, wander
from simcore.model.process import Process, Sample
from simcore.numbers import Range
from simcore.panels import comparisons
from simcore.panels.samples import padded, true_line
from simcore.panels.words import Lesson, averaged, formula, words
from simcore.study import line as settings
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.recipe import FIT_WITH_ERROR, Recipe
from simcore.study.settings import Flag, Number
from simcore.study.statistics import mean_result, variance_result
from simcore.theory.line import Theory, noise_tails, t_theory
from simcore.theory.noise import Verdict, under_persistence

_MOST_TIMES = 150  # drawn as a line


def measure(sample: Sample, lags: int | None) -> Columns:
    """With no `lags`, Newey–West prewhitens and chooses its own."""
    fit, changes = LineFit(sample.x, sample.y), LineFit(np.diff(sample.x), np.diff(sample.y))
    hac = prewhitened_error(fit) if lags is None else newey_west_error(fit, lags)
    errors = {"se_classical": fit.standard_errors["slope"], "se_HAC": hac}
    return (
        fit.coefficients | errors | {"differences": changes.slope, "differences_se": changes.standard_errors["slope"]}
    )


def cells(setup: Setup) -> list[Cell[Process]]:
    found = settings.design_cells(setup, measure, persistence=Persistence(setup["rho_x"], setup["rho_noise"]))
    return [replace(cell, options=(None if setup["prewhiten"] else setup["lags"],)) for cell in found]


@lru_cache(maxsize=8)
def _verdict(cell: Cell[Process]) -> Verdict:
    return under_persistence(cell.process, typical_x(cell.process, cell.seed))


def _tests(setup: Setup, draws: Draws) -> list[comparisons.Test]:
    process, level = draws.cell.process, setup["level"]
    rejects = partial(comparisons.rejects, draws, null=process.beta1, level=level)
    classical, df = _verdict(draws.cell).classical_rejection(process, level), process.n - 2
    # A fixed number of lags is right in the limit only if the scores are uncorrelated.
    lags = 3 if setup["prewhiten"] else setup["lags"]
    hac = _verdict(draws.cell).robust_rejection(level, lags) if setup["rho_noise"] == 0 else Theory()
    changes = t_theory(process, 1 - level) if setup["rho_noise"] == 1 else Theory()
    return [
        comparisons.Test(
            "slope.rejection.classical", "classical", rejects("slope", "se_classical", df=df), classical, Role.SIMULATED
        ),
        comparisons.Test("slope.rejection.HAC", "Newey–West", rejects("slope", "se_HAC", df=df), hac, Role.THIRD),
        comparisons.Test(
            "differences.rejection",
            "differences",
            rejects("differences", "differences_se", df=df - 1),
            changes,
            Role.SECOND,
        ),
    ]


def _results(setup: Setup, draws: Draws) -> list[Result]:
    verdict = _verdict(draws.cell)
    return [
        *(test.result() for test in _tests(setup, draws)),
        variance_result(draws["differences"], "differences", verdict.repair, "differences"),
        comparisons.claimed_result(draws, verdict),
        variance_result(draws["slope"], "slope", verdict.slope, "slope"),
        mean_result(draws["slope"], "slope", verdict.slope),
    ]


def _sample_panels(progress: Progress, draws: Draws) -> list[Panel]:
    process, sample, shown = draws.cell.process, comparisons.latest_sample(draws), min(progress["n"], _MOST_TIMES)
    (mean, sd), x = process.x_moments(), fixed_x(process, draws.cell.seed)
    across = 3 * sd * wander(progress["rho_x"], process.n)
    limits = padded(x.min(), x.max()) if process.fixed else (mean - across, mean + across)
    reach = (3 if noise_tails(process).has(2) else 10) * process.sigma * wander(progress["rho_noise"], process.n)
    ends = process.line(np.array(limits))
    marks = [*comparisons.sample_marks(draws, sample), true_line(process)]
    scatter = Panel(
        "sample",
        comparisons.sample_title(draws),
        Axis("x", limits),
        Axis("y", (ends.min() - reach, ends.max() + reach)),
        marks,
        results=(),
    )
    series: list[Mark] = [Rule("y", 0, role=Role.TRUTH, weight=0.7)]
    if sample:
        series.append(
            Line(np.arange(1.0, shown + 1), (sample.y - process.line(sample.x))[:shown], role=Role.DATA, weight=0.8)
        )
    time = Axis("time" if shown == process.n else f"time, the first {shown}", (0, shown + 1), holds=False)
    return [
        scatter,
        Panel("noise", "Its noise over time", time, Axis("ε", (-reach, reach)), series, (1, 0), results=()),
    ]


def _newey_west(setup: Setup) -> str:
    if setup["prewhiten"]:
        return "Newey–West is as in R: prewhitened, with lags chosen in each sample."
    return f"Newey–West is without prewhitening, up to lag {setup['lags']}."


def _lesson(setup: Setup, process: Process, verdict: Verdict) -> Lesson:
    rho, law = setup["rho_noise"], verdict.slope
    if not law.tails.has(2):
        finding = f"{law.tails.lacks(2)} So there is no true standard error for any formula to find."
    elif verdict.classical:
        finding = (
            "The noise has no memory, so the classical formula is right, whatever x does. There is nothing to repair."
        )
    elif verdict.understated > 1.2:
        finding = (
            "Neighbours err together in a way that tilts the line, so the slope varies more than the classical "
            "formula claims."
        )
    elif verdict.understated < 1 / 1.2:
        finding = (
            "The errors of neighbours partly cancel in the slope, so it varies less than the classical formula claims."
        )
    else:
        finding = (
            "The noise has memory, but with this x it does little to the slope: the classical formula is about right."
        )
    lesson: Lesson = [finding]
    if law.tails.has(2):
        covariances = averaged(process, r"\sum_s\sum_t w_s\,w_t\,Cov(\varepsilon_s, \varepsilon_t)")
        lesson += [
            formula(rf"Var(\hat\beta_1) = {covariances} = @", law.variance),
            *comparisons.claimed_formula(verdict),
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


def report(progress: Progress) -> Report:
    draws, results, notes = comparisons.first_design(progress, partial(_results, progress.setup))
    named = partial(comparisons.named, results, draws)
    rejections = named("slope.rejection.classical", "slope.rejection.HAC", "differences.rejection")
    variances = named("differences.variance", "slope.claimed_variance", "slope.variance")
    verdict = _verdict(draws.cell)
    estimators = [
        comparisons.least_squares(verdict.slope),
        comparisons.Estimator("differences", "differences", Role.SECOND, verdict.repair),
    ]
    slopes = comparisons.slopes_panel(
        progress, draws, estimators, comparisons.classical_claim(verdict), "Classical claim"
    )
    panels = [
        *_sample_panels(progress, draws),
        replace(slopes, results=tuple(r.name for r in variances)),
        comparisons.rejection_panel(progress, "The true slope is rejected", _tests(progress.setup, draws), 1),
    ]
    lesson = _lesson(progress.setup, draws.cell.process, verdict)
    notes.append(_newey_west(progress.setup))
    tables = [result_table("Rejects", rejections), result_table("Variance", variances)]
    headline = tuple(r.name for r in named("slope.rejection.classical", "differences.rejection"))
    return Report(panels, results, tables, words(progress, lesson, notes=notes), ("sample", "rejections"), headline)


def recipe(setup: Setup) -> Recipe:
    hac, lags = (
        "newey_west((x - mean(x)) * residual / sxx, lags) * n / (n - 2)",
        {"lags": (setup["lags"], "for Newey-West")},
    )
    if setup["prewhiten"]:
        hac, lags = "prewhitened(x, residual)", {}
    steps = [
        *FIT_WITH_ERROR,
        f"hac = sqrt({hac})",
        "differences = slope_on(diff(x), diff(y))",
    ]
    errors = {"classical": "se", "HAC": "hac"}
    results = {f"slope.rejection.{kind}": f"mean(abs(slope - beta1) > critical * {se})" for kind, se in errors.items()}
    constants = {**lags, **settings.t_constant(setup)}
    return Recipe(
        steps, {"slope.variance": "var(slope)", "differences.variance": "var(differences)", **results}, constants
    )


_MEMORY = Range(-0.99, 1, (0, 1))
EXPERIMENT = Experiment(
    "time-series",
    "Assumptions",
    5,
    "Time series",
    "If today resembles yesterday, how often do we find what is not there?",
    [
        Number("rho_noise", "Memory of ε", 0.9, _MEMORY, symbol="ρ of ε", in_words=True),
        Number("rho_x", "Memory of x", 0.9, _MEMORY, symbol="ρ of x", in_words=True),
        *settings.random_law_params(100, (0, 0), 1, "fixed", settings.ANY_DESIGN),
        Number("lags", "HAC lags", 4, Range(0, 200, (0, 20), whole=True)),
        Flag("prewhiten", "Prewhiten, with R’s automatic lags", False),
        settings.level_param(0.95),
        replace(settings.BINS, default=40),
    ],
    5000,
    cells,
    report,
    recipe,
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
)
