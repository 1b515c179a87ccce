"""Three divisors for the residual sum of squares."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import noise_tails, with_tails
from simcore.experiments.reports import (
    leading,
    renamed,
    report_of,
)
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Mark, Segments
from simcore.figure.report import (
    Axis,
    Panel,
    Report,
    in_rows,
)
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.pictures.histograms import histogram
from simcore.pictures.parts import (
    claims,
    error_bars,
)
from simcore.pictures.running import running
from simcore.results.quantities import Quantity
from simcore.theory.predictions import Tails

MODEL = f"""{line.PROCESS}
line = ols(y ~ x)
watch over_n = rss(line)/n truth sigma^2  # RSS/n
watch over_n1 = rss(line)/(n - 1) truth sigma^2  # RSS/(n − 1)
watch s2 = rss(line)/(n - 2) truth sigma^2  # RSS/(n − 2)

show histogram(over_n, over_n1, s2)
show running(over_n, over_n1, s2)  # Which is right on average?
"""
KEPT = f"{line.ESTIMATES}watch rss = rss(line)"
# By its watch: the name of its results, its divisor, and its role
_DIVISORS = {
    "over_n": ("rss_n", "n", Role.SECOND),
    "over_n1": ("rss_n1", "n − 1", Role.THIRD),
    "s2": ("rss_n2", "n − 2", Role.SIMULATED),
}
_LABELS = {"Truth": "True σ²", "Simulated": ""}


def _estimates(progress: Progress) -> list[Quantity]:
    """Their moments are of twice the order in the noise."""
    noise, found = noise_tails(progress.setup), []
    for watch, (name, _, role) in _DIVISORS.items():
        one = progress.simulation()[f"watch.{watch}"].but(name=name, role=role, noun="estimate of σ²")
        one = with_tails(one, Tails(noise.index / 2, noise.cause))
        found.append(one if noise.has(2) else one.but(truth=None, of_error=one.prediction))
    return found


def _histogram(one: Quantity) -> Panel:
    panel = renamed(histogram([one], one.label), _LABELS)
    return leading(
        replace(panel, x=replace(panel.x, share="rss"), y=replace(panel.y, share="rss")), one.name, one.result("mean")
    )


def _means_panel(progress: Progress, rivals: Sequence[Quantity]) -> Panel:
    named = [one.but(label=f"÷ {divisor}") for one, (_, divisor, _) in zip(rivals, _DIVISORS.values(), strict=True)]
    panel, n, truth = (
        renamed(running(named, "mean", "Which is right on average?"), _LABELS),
        progress["n"],
        progress["sigma"] ** 2,
    )
    reach, why = max(3.5 / n, 1 / math.sqrt(n)), rivals[0].prediction.mean.why
    y = Axis("mean", (truth * max(0, 1 - 1.2 * reach), truth * (1 + 0.7 * reach)))
    if why:
        y = Axis(
            "mean",
            (truth, truth * 1e3 * (n * progress.setup.goal) ** (1 / rivals[0].expected.tails.index - 1)),
            log=True,
        )
    return replace(panel, key="means", y=y, note=why)


def _mse_panel(errors: Sequence[Result]) -> Panel:
    marks: list[Mark] = []
    for at, mse in zip(np.arange(3.0)[:, None], errors, strict=True):
        if mse.theory.value is not None:
            theory = np.array([mse.theory.value])
            marks.append(Segments(at - 0.35, theory, at + 0.35, theory, role=Role.THEORY, label="Theory"))
        marks += error_bars(at, [mse], mse.role, weights=(1, 1.6))
    top = max([mse.theory.value for mse in errors if mse.theory.value is not None] or [mse.value for mse in errors])
    x = Axis("divisor", (-0.5, 2.5), ticks=tuple(enumerate(divisor for _, divisor, _ in _DIVISORS.values())))
    y, theory_of_first = Axis("mean squared error", (0, 1.35 * top)), errors[0].theory
    return leading(
        Panel("", "Which is closest?", x, y, marks, note=theory_of_first.why, claims=claims(theory_of_first)),
        "mse",
        *errors,
    )


def _lesson(setup: Setup) -> Lesson:
    df, tails = setup["n"] - 2, noise_tails(setup)
    hugs = "The fitted line hugs its own sample, so the squared residuals add up to less than the squared noise."
    if not tails.has(2):
        return [hugs, f"{tails.lacks(2)} So there is nothing to estimate, and no divisor is right on average."]
    lesson: Lesson = [
        f"{hugs} It has two coefficients to do that with, so dividing by n − 2 is right on average.",
        formula(r"E(RSS) = (n - 2)\,\sigma^2 = @\cdot@", df, setup["sigma"] ** 2),
    ]
    if line.is_normal(setup):
        lesson += ["With normal noise the whole distribution is known.", formula(r"RSS/\sigma^2 \sim \chi^2_@", df)]
    return [
        *lesson,
        "Unbiased does not mean closest. With normal noise, dividing by n has the smallest mean squared error: "
        "what it loses in bias it more than gains in variance.",
    ]


def report(progress: Progress) -> Report:
    rivals = _estimates(progress)
    means, biases, errors = (
        [one.result(statistic, one.label, f"{words} of {one.label}") for one in rivals]
        for statistic, words in (("mean", "Mean"), ("bias", "Bias"), ("mse", "Mean squared error"))
    )
    panels = in_rows(list(map(_histogram, rivals)), [_means_panel(progress, rivals), _mse_panel(errors)])
    tables, said = {"Bias": biases, "Mean sq. error": errors}, line_reports.words(progress, _lesson(progress.setup))
    return line_reports.with_first_slope(progress, report_of(panels, tables, said, means, further=means))


EXPERIMENT = Experiment(
    name="error-variance",
    chapter="Inference",
    position=4,
    title="Error variance",
    question="Why divide the residual sum of squares by n − 2?",
    params=[*line.small_params(8, (1, 5), 2), shared.bins(30)],
    m=10_000,
    model=lambda setup: line.written(setup, MODEL),
    cells=lambda setup: line.cells(setup, KEPT),
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[Preset("Four observations", {"n": 4}), Preset("A hundred observations", {"n": 100})],
    keywords="degrees of freedom, residual variance, s squared, RSS, chi-square, maximum likelihood",
)
