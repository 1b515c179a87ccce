"""Three divisors for the residual sum of squares."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.draws import Column, Draws
from simcore.figure.marks import Mark, Rule, Segments
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.panels import curves, histograms
from simcore.panels.error_bars import error_bars
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Starter
from simcore.theory import distributions
from simcore.theory.cells import predicted, watched_in
from simcore.theory.line import noise_tails
from simcore.theory.predictions import Theory
from simcore.theory.process import LineProcess

MODEL = line.PROCESS + line.FIT + "watch rss = rss(line)"
# How much is taken off n: the result's name, the divisor as shown, and its role
_DIVISORS = {
    0: ("rss_n", "n", Role.SECOND),
    1: ("rss_n1", "(n − 1)", Role.THIRD),
    2: ("rss_n2", "(n − 2)", Role.SIMULATED),
}


def _estimates(draws: Draws, less: int, text: str = "rss/(n - less)") -> Column:
    process = draws.cell.process
    return statistics.column(draws, text, n=process.n, less=expressions.Number(less), sigma=process.sigma)


def _results(draws: Draws, less: int, has_time: bool) -> list[Result]:
    """Mean, bias and mean squared error."""
    process, (name, shown, role) = draws.cell.process, _DIVISORS[less]
    divisor, truth = process.n - less, process.sigma**2
    tails, label = noise_tails(process), f"RSS/{shown}"
    known = predicted(draws.cell, watched_in(draws.cell, "rss"), has_time).times(1 / divisor)
    expected, bias, mse = (
        theory if tails.has(order) else Theory(why=tails.lacks(order))
        for order, theory in ((2, known.mean), (2, known.bias(truth)), (4, known.mse(truth)))
    )
    errors, squares = (_estimates(draws, less, f"(rss/(n - less) - sigma^2){power}") for power in ("", "^2"))
    mean = statistics.average(_estimates(draws, less), (name, "mean"), label, expected, tails.index / 2)
    missed = replace(mean, key=mean.key._replace(statistic="bias"), value=mean.value - truth)
    found = [
        mean,
        replace(missed, theory=bias, statistic=statistics.statistic("mean", errors)),
        statistics.average(squares, (name, "mse"), label, mse, tails.index / 4),
    ]
    captions = (f"Mean of {label}", f"Bias of {label}", f"Mean squared error of {label}")
    return [statistics.captioned(result, caption, role) for result, caption in zip(found, captions, strict=True)]


def _truth(draws: Draws, axis: str) -> list[Mark]:
    process = draws.cell.process
    rule = Rule("x" if axis == "x" else "y", process.sigma**2, role=Role.TRUTH, label="True σ²", weight=0.8)
    return [rule] if noise_tails(process).has(2) else []


def _histogram(progress: Progress, draws: Draws, less: int) -> Panel:
    process, (name, shown, role) = draws.cell.process, _DIVISORS[less]
    df, tails = process.n - 2, noise_tails(process)
    shape = distributions.chi_square(df).placed(0, process.sigma**2 / (process.n - less))
    low, high = shape.central(0.999)
    widen = 1 if process.normal else math.sqrt(1 + min(max(process.noise.excess_kurtosis(), 0), 8) / 2)
    limits = (max(0, high - (high - low) * (1 + widen) / 2 - 0.05 * (high - low)), low + (high - low) * widen)
    if not tails.has(2):
        limits = (0, 30 * process.sigma**2 * process.n ** (2 / tails.index - 1))
    peak = histograms.binned_peak(shape.density, limits, progress["bins"]) if tails.has(2) else 3 / limits[1]
    known, x = shape if process.normal else None, Axis("estimate of σ²", limits, share="rss")
    over = [*histograms.theory_curve(known), *_truth(draws, "x")]
    panel = histograms.density_panel(progress, name, f"RSS/{shown}", _estimates(draws, less), x, peak, over, "", role)
    note = "" if process.normal or less else "The χ² curve holds for normal noise only."
    return replace(panel, note=note, claims=histograms.claims(known))


def _means_panel(progress: Progress, draws: Draws, means: list[Result]) -> Panel:
    process, grid = draws.cell.process, curves.checkpoints(progress.setup.goal, True)
    marks = _truth(draws, "y")
    m, rss, _ = draws["rss"].running(grid)
    for (less, (_, shown, role)), mean in zip(_DIVISORS.items(), means, strict=True):
        if mean.theory.value is not None and less < 2:
            marks.append(Rule("y", mean.theory.value, role=Role.THEORY, label="Theory", weight=0.6))
        marks += curves.running_marks(m, rss / (process.n - less), f"÷ {shown.strip('()')}", role)
    truth, reach = process.sigma**2, max(3.5 / process.n, 1 / math.sqrt(process.n))
    y = Axis("mean", (truth * max(0, 1 - 1.2 * reach), truth * (1 + 0.7 * reach)))
    if means[0].theory.value is None:
        y = Axis(
            "mean",
            (truth, truth * 1e3 * (process.n * progress.setup.goal) ** (2 / noise_tails(process).index - 1)),
            log=True,
        )
    return Panel("means", "Which is right on average?", curves.m_axis(progress), y, marks, note=means[0].theory.why)


def _mse_panel(errors: list[Result]) -> Panel:
    marks: list[Mark] = []
    for (less, (_, _, role)), mse in zip(_DIVISORS.items(), errors, strict=True):
        at = np.array([float(less)])
        if mse.theory.value is not None:
            theory = np.array([mse.theory.value])
            marks.append(Segments(at - 0.35, theory, at + 0.35, theory, role=Role.THEORY, label="Theory"))
        marks += error_bars(at, [mse], role, weights=(1, 1.6))
    known = [mse.theory.value for mse in errors if mse.theory.value is not None]
    top = max(known or [mse.value for mse in errors])
    x = Axis(
        "divisor", (-0.5, 2.5), ticks=tuple((less, shown.strip("()")) for less, (_, shown, _) in _DIVISORS.items())
    )
    y = Axis("mean squared error", (0, 1.35 * top))
    return Panel(
        "mse", "Which is closest?", x, y, marks, note=errors[0].theory.why, claims=histograms.claims(errors[0].theory)
    )


def _lesson(process: LineProcess) -> Lesson:
    df, tails = process.n - 2, noise_tails(process)
    hugs = "The fitted line hugs its own sample, so the squared residuals add up to less than the squared noise."
    if not tails.has(2):
        return [hugs, f"{tails.lacks(2)} So there is nothing to estimate, and no divisor is right on average."]
    lesson: Lesson = [
        f"{hugs} It has two coefficients to do that with, so dividing by n − 2 is right on average.",
        formula(r"E(RSS) = (n - 2)\,\sigma^2 = @\cdot@", df, process.sigma**2),
    ]
    if process.normal:
        lesson += ["With normal noise the whole distribution is known.", formula(r"RSS/\sigma^2 \sim \chi^2_@", df)]
    return [
        *lesson,
        "Unbiased does not mean closest. With normal noise, dividing by n has the smallest mean squared error: "
        "what it loses in bias it more than gains in variance.",
    ]


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    means, biases, errors = map(
        list, zip(*(_results(draws, less, progress.has_time) for less in _DIVISORS), strict=True)
    )
    upper = [replace(_histogram(progress, draws, less), results=(means[less].key,)) for less in _DIVISORS]
    lower = ((_means_panel(progress, draws, means), means), (_mse_panel(errors), errors))
    panels = in_rows(upper, [replace(panel, results=statistics.keys(*own)) for panel, own in lower])
    lesson = _lesson(draws.cell.process)
    tables = [result_table("Bias", biases), result_table("Mean sq. error", errors)]
    return Report(panels, [*means, *biases, *errors], tables, words(progress, lesson), headline=statistics.keys(*means))


EXPERIMENT = Experiment(
    "error-variance",
    "Inference",
    4,
    "Error variance",
    "Why divide the residual sum of squares by n − 2?",
    [*line.small_params(8, (1, 5), 2), shared.bins(30)],
    10_000,
    lambda setup: line.cells(setup, MODEL),
    report,
    presets=[Preset("Four observations", {"n": 4}), Preset("A hundred observations", {"n": 100})],
    starter=Starter(watches="watch s2 = rss(line)/(n - 2) truth sigma^2\nwatch over_n = rss(line)/n truth sigma^2"),
    keywords="degrees of freedom, residual variance, s squared, RSS, chi-square, maximum likelihood",
)
