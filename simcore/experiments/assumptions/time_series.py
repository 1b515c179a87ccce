"""x and the noise both remember their past, up to random walks."""

from dataclasses import replace
from functools import partial

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.figure.marks import Line
from simcore.figure.report import Axis, Panel, Report, Row, in_rows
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
from simcore.study.settings import Flag, Number
from simcore.theory import noise
from simcore.theory.cells import rejection
from simcore.theory.line import design_of, noise_tails
from simcore.theory.process import LineProcess

MODEL = f"""
x = mean_x + ar1(X - mean_x, rho_x)
u = NOISE
epsilon = sigma*ar1(u, rho_noise)
y = beta0 + beta1*x + epsilon
{line.FIT}
robust = ols(y ~ x, se = {{errors}})
changes = ols(diff(y) ~ diff(x))
watch se_classical = se(line, x)
watch se_HAC = se(robust, x)
watch differences = coef(changes, diff(x))
watch differences_se = se(changes, diff(x))
"""
_MOST_TIMES = 150  # drawn as a line


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    found = line.cells(setup, MODEL.format(errors="prewhitened" if setup["prewhiten"] else "newey_west(lags)"))
    process = found[0].process
    beyond = 3 * process.x_moments()[1] * (noise.wander(setup["rho_x"], process.n) - 1)  # the span of its law
    process.check_rounding(also=abs(process.beta1) * beyond)
    return found


def _verdict(progress: Progress, draws: Draws) -> noise.Verdict:
    return noise.verdict(draws.cell, "changes", "differences", 1, progress.has_time)


def _tests(progress: Progress, draws: Draws) -> list[comparisons.Test]:
    process, level, df = draws.cell.process, progress["level"], progress["n"] - 2
    rejects = partial(statistics.rejects, draws, null=expressions.Number(process.beta1, "beta1"), level=level)
    classical, hac, changes = (
        rejection(draws.cell, fit, 1, process.beta1, level, progress.has_time) for fit in ("line", "robust", "changes")
    )
    usual, robust = (rejects("slope", f"se_{kind}", df=df) for kind in ("classical", "HAC"))
    differenced = rejects("differences", "differences_se", df=df - 1)
    return [
        comparisons.Test(("slope", "rejection", "classical"), "classical", usual, classical, Role.SIMULATED),
        comparisons.Test(("slope", "rejection", "HAC"), "Newey–West", robust, hac, Role.THIRD),
        comparisons.Test(("differences", "rejection"), "differences", differenced, changes, Role.SECOND),
    ]


def _rivals(verdict: noise.Verdict) -> list[comparisons.Rival]:
    return comparisons.rivals_of(slope=("Least squares", verdict.slope), differences=("Differences", verdict.repair))


def _results(progress: Progress, draws: Draws) -> list[Result]:
    verdict = _verdict(progress, draws)
    _, (plain, changes) = comparisons.moments(draws, _rivals(verdict), ("slope", "differences"))
    return [
        *(test.result() for test in _tests(progress, draws)),
        changes,
        comparisons.claimed_result(draws, verdict),
        plain,
        statistics.mean(draws["slope"], "slope", verdict.slope),
    ]


def _sample_panels(progress: Progress, draws: Draws) -> list[Panel]:
    process = draws.cell.process
    sample = samples.latest_sample(draws)
    shown = min(progress["n"], _MOST_TIMES)
    (mean, sd), x = process.x_moments(), design_of(draws.cell)
    across = 3 * sd * noise.wander(progress["rho_x"], process.n)
    limits = (mean - across, mean + across) if x is None else samples.padded(x.min(), x.max())
    reach = (3 if noise_tails(process).has(2) else 10) * process.sigma * noise.wander(progress["rho_noise"], process.n)
    ends = process.line(np.array(limits))
    axes = Axis("x", limits), Axis("y", (ends.min() - reach, ends.max() + reach))
    times = np.arange(1.0, len(sample["x"][:shown]) + 1)
    series = [
        Line(times, sample[name][:shown], role=Role.DATA, label=name, named="", row=row, weight=0.8)
        for row, name in enumerate("xy")
    ]
    time = Axis("time" if shown == process.n else f"time, the first {shown}", (0, shown + 1), holds=False)
    rows = [
        Row(one.label, Role.DATA, samples.padded(one.y.min(), one.y.max()) if len(times) else (0, 1)) for one in series
    ]
    over_time = Panel(
        "noise",
        "x and y over time",
        time,
        Axis("", (0, 2), holds=False),
        series,
        results=(),
        rows=rows,
        takes_pins=False,
    )
    return [over_time, samples.latest_panel(draws, axes, sample)]


def _newey_west(setup: Setup) -> str:
    if setup["prewhiten"]:
        return "Newey–West is as in R: prewhitened, with lags chosen in each sample."
    return f"Newey–West is without prewhitening, up to lag {setup['lags']}."


def _lesson(setup: Setup, process: LineProcess, verdict: noise.Verdict) -> Lesson:
    rho, law = setup["rho_noise"], verdict.slope
    if not law.tails.has(2):
        finding = f"{law.tails.lacks(2)} So there is no true standard error for any formula to find."
    elif not rho:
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
    setup = progress.setup
    draws, results, notes = designs.first_design(progress, partial(_results, progress))
    rejections, variances = results[:3], results[3:6]
    verdict = _verdict(progress, draws)
    plain, changes = _rivals(verdict)
    slopes = comparisons.slopes_panel(
        progress, draws, [plain, changes], comparisons.classical_claim(verdict), "Classical claim"
    )
    tests, df = _tests(progress, draws), setup["n"] - 2
    fits = ((plain, "se_classical", df), (plain, "se_HAC", df), (changes, "differences_se", df - 1))
    kinds = [comparisons.tested_intervals(progress, draws, test, *fit) for test, fit in zip(tests, fits, strict=True)]
    panels = in_rows(
        [*_sample_panels(progress, draws), replace(slopes, results=statistics.keys(*variances))],
        [
            intervals_panel(draws, kinds, setup["level"], statistics.keys(*rejections)),
            comparisons.rejection_panel(progress, "The true slope is rejected", tests, 1),
        ],
    )
    said = words(progress, _lesson(setup, draws.cell.process, verdict), notes=[*notes, _newey_west(setup)])
    tables = [result_table("Rejects", rejections), result_table("Variance", variances)]
    return Report(panels, results, tables, said, ("noise", "intervals"), statistics.keys(*rejections))


_MEMORY = Range(-0.99, 1, (0, 1))
EXPERIMENT = Experiment(
    "time-series",
    "Assumptions",
    5,
    "Time series",
    "If today resembles yesterday, how often do we find what is not there?",
    [
        shared.departure("rho_noise", "Memory of ε", 0.9, _MEMORY, "ρ of ε"),
        shared.departure("rho_x", "Memory of x", 0.9, _MEMORY, "ρ of x"),
        *line.random_law_params(100, (0, 0), 1, "fixed", line.ANY_DESIGN),
        Number("lags", "HAC lags", 4, Range(0, 200, (0, 20), whole=True)),
        Flag("prewhiten", "Prewhiten, with R’s automatic lags", False),
        shared.level(0.95),
        shared.bins(40),
    ],
    5000,
    cells,
    report,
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
    starter=Starter(("line", "robust", "changes"), "watch x truth beta1\nwatch diff(x) truth beta1"),
    keywords="autocorrelation, serial correlation, Newey–West, HAC, spurious regression, random walk, unit root",
)
