"""A regressor that belongs in the model is left out, or one that does not is put in."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.experiments import line, line_reports, shared
from simcore.experiments.line_reports import tails_of, with_tails
from simcore.experiments.reports import compared, report_of
from simcore.experiments.setup import Experiment, Preset, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.figure.marks import Mark, Rule
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.theme import Role
from simcore.pictures.histograms import histogram
from simcore.pictures.parts import fits_at_sizes
from simcore.pictures.running import running
from simcore.results.cells import ModelCell
from simcore.results.expectations import expectations_of
from simcore.results.quantities import Quantity
from simcore.results.reference import Reference
from simcore.theory.predictions import Prediction

MODEL = f"""{line.TWO_REGRESSORS}
line = ols(y ~ x)  # x alone
both = ols(y ~ x + z)  # x and z
watch line.intercept truth beta0
watch x truth beta1  # slope

show sample(y ~ x, by = z)
show histogram(x)  # All slopes
show running(x)  # Mean slope
"""
KEPT = f"""{line.ESTIMATES}
watch long = coef(both, x)
watch long_z = coef(both, z)
"""
_SIZES = (10, 20, 50, 100, 200, 500, 1500, 5000)


def cells(setup: Setup) -> list[ModelCell]:
    (cell,) = line.cells(setup, KEPT)
    line.check_rounding(setup, n=_SIZES[-1])
    return [cell, replace(cell, name="ladder", sizes=_SIZES, due=tuple(size // 5 - 1 for size in _SIZES))]


def _at_each_size(progress: Progress, rivals: Sequence[Quantity]) -> Panel:
    grown, truth, centre = progress.draws["ladder"], progress["beta1"], rivals[0].expected.centre
    marks: list[Mark] = [Rule("y", truth, role=Role.TRUTH, label="Truth", weight=0.7)]
    if rivals[0].prediction.mean.value is not None:
        marks.append(Rule("y", rivals[0].prediction.mean.value, role=Role.THEORY, label="Theory", weight=0.6))
    marks += [fits_at_sizes(grown, grown[one.name].values(), one.role, one.label, 1.3) for one in rivals]
    reach = 2 * max(one.expected.spread for one in rivals) * (progress["n"] / _SIZES[0]) ** 0.5
    x = Axis("sample size n", (0.8 * _SIZES[0], 1.3 * _SIZES[-1]), log=True)
    y = Axis("slope", (min(truth, centre) - reach, max(truth, centre) + reach))
    return Panel("ladder", "One fit at each n", x, y, marks, results=())


def _lesson(truth: float, short: Prediction, long: Prediction, sd_without_z: float | None) -> Lesson:
    lesson: Lesson = [
        "Left out, z becomes part of the noise. If it moves with x, then x gets the credit for its effect."
    ]
    if short.mean.value is None:
        return [*lesson, f"{short.mean.why} So neither fit is unbiased, and more data do not settle either."]
    lesson += [
        formula(r"E(\hat\beta_1) = \beta_1 + \beta_2\,\frac{Cov(x, z)}{Var(x)} = @", short.mean),
        "That has no n in it: more data only make the short fit surer of the wrong value."
        if short.bias(truth).value
        else "Here the second term is zero, so both fits are unbiased.",
    ]
    if long.sd and sd_without_z:
        ratio = (long.sd / sd_without_z) ** 2
        lesson.append("With β₂ = 0, z is irrelevant. Putting it in would then only cost variance:")
        lesson.append(formula(r"\frac{Var(\text{long})}{Var(\text{short})} = @", ratio, digits=3))
    return lesson


def report(progress: Progress) -> Report:
    setup, simulation = progress.setup, progress.simulation()
    short = line_reports.coefficients(progress, simulation.draws)[1]
    long = with_tails(simulation["both.x"], tails_of(setup, simulation.cell, 1, "with two random regressors"))
    rivals, theory = [short, long], short.prediction
    means, variances = (
        [replace(one, label=label) for one, label in zip(compared(rivals, statistic), ("short", "long"), strict=True)]
        for statistic in ("mean", "variance")
    )
    if theory.shape:
        short = short.but(
            claim=Reference("If unbiased", theory.shape.placed(setup["beta1"] - short.expected.centre, 1))
        )
    panels = in_rows(
        [
            line_reports.latest_sample(simulation, {"line": "x alone"}, by="z"),
            replace(histogram([short, long], "All slopes"), key="slopes"),
        ],
        [_at_each_size(progress, rivals), replace(running(rivals, "mean", "Mean slope"), key="centres")],
    )
    (without_z,) = line.cells(setup, text=line.PROCESS + line.FIT)
    sd_without_z = expectations_of(without_z, has_time=False).prediction(short.watched.value).sd
    said = line_reports.words(progress, _lesson(setup["beta1"], theory, long.prediction, sd_without_z))
    tables, headline = {"Mean slope": means, "Variance": variances}, means if setup["beta2"] else variances
    return line_reports.with_first_slope(
        progress, report_of(panels, tables, said, headline, ("sample", "slopes")), (short, long)
    )


EXPERIMENT = Experiment(
    name="omitted",
    chapter="Assumptions",
    position=2,
    title="Omitted variable",
    question="What happens to the slope when a related variable is left out?",
    params=[*line.two_regressor_params(0.7, 100, (1, 1, 1), 1), shared.bins(60)],
    m=5000,
    model=lambda setup: line.written(setup, MODEL),
    cells=cells,
    report=report,
    sample_panel=line_reports.sample_panel,
    presets=[Preset("z unrelated to x", {"rho": 0}), Preset("An irrelevant z put in", {"beta2": 0, "rho": 0.9})],
    keywords="omitted variable bias, OVB, confounding, irrelevant regressor, misspecification",
)
