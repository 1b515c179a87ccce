"""A regressor that belongs in the model is left out, or one that does not is put in."""

from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.figure.report import Report, in_rows
from simcore.figure.tables import result_table
from simcore.panels import comparisons, ladders, samples
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Setup, Starter
from simcore.theory.line import laws_of
from simcore.theory.predictions import SamplingLaw
from simcore.theory.process import LineProcess
from simcore.theory.regressors import both_slopes, check_rounding

MODEL = f"""
{line.TWO_REGRESSORS}{line.FIT}
both = ols(y ~ x + z)
watch long = coef(both, x)
watch long_z = coef(both, z)
"""
_SIZES = (10, 20, 50, 100, 200, 500, 1500, 5000)


def cells(setup: Setup) -> list[Cell[LineProcess]]:
    (cell,) = line.cells(setup, MODEL)
    check_rounding(cell.process, setup["beta2"], max(setup["n"], _SIZES[-1]))
    return [cell, replace(cell, name="ladder", sizes=_SIZES, due=tuple(size // 5 - 1 for size in _SIZES))]


def _lesson(short: SamplingLaw, long: SamplingLaw, sd_without_z: float | None) -> Lesson:
    lesson: Lesson = [
        "Left out, z becomes part of the noise. If it moves with x, then x gets the credit for its effect."
    ]
    if short.mean.value is None:
        return [*lesson, f"{short.mean.why} So neither fit is unbiased, and more data do not settle either."]
    lesson += [
        formula(r"E(\hat\beta_1) = \beta_1 + \beta_2\,\frac{Cov(x, z)}{Var(x)} = @", short.mean),
        "That has no n in it: more data only make the short fit surer of the wrong value."
        if short.bias
        else "Here the second term is zero, so both fits are unbiased.",
    ]
    if long.sd and sd_without_z:
        ratio = (long.sd / sd_without_z) ** 2
        lesson.append("With β₂ = 0, z is irrelevant. Putting it in would then only cost variance:")
        lesson.append(formula(r"\frac{Var(\text{long})}{Var(\text{short})} = @", ratio, digits=3))
    return lesson


def report(progress: Progress) -> Report:
    draws, grown = progress.draws.values()
    process, beta2 = draws.cell.process, progress["beta2"]
    short, (long, _) = laws_of(draws.cell)["slope"], both_slopes(draws.cell, progress["rho"], beta2)
    rivals = comparisons.rivals_of(slope=("x alone", short), long=("x and z", long))
    means, variances = comparisons.moments(draws, rivals, ("short", "long"))
    claim = short.shape and short.shape.placed(short.truth - short.centre, 1)
    axes = samples.sample_axes(draws.cell, taller=2.5 * abs(beta2) * process.x_moments()[1])
    slopes = comparisons.slopes_panel(progress, draws, rivals, claim, "If unbiased")
    panels = in_rows(
        [samples.latest_panel(draws, axes, split_by="z", name="x alone"), slopes],
        [ladders.rivals_panel(grown, rivals), comparisons.centres_panel(progress, "Mean slope", draws, rivals)],
    )
    tables = [result_table("Mean slope", means), result_table("Variance", variances)]
    (without_z,) = line.cells(progress.setup)
    lesson = _lesson(short, long, laws_of(without_z)["slope"].sd)
    said, headline = words(progress, lesson), means if beta2 else variances
    return Report(panels, [*means, *variances], tables, said, ("sample", "slopes"), statistics.keys(*headline))


EXPERIMENT = Experiment(
    "omitted",
    "Assumptions",
    2,
    "Omitted variable",
    "What happens to the slope when a related variable is left out?",
    [*line.two_regressor_params(0.7, 100, (1, 1, 1), 1), shared.bins(60)],
    5000,
    cells,
    report,
    presets=[Preset("z unrelated to x", {"rho": 0}), Preset("An irrelevant z put in", {"beta2": 0, "rho": 0.9})],
    starter=Starter(("line", "both")),
    keywords="omitted variable bias, OVB, confounding, irrelevant regressor, misspecification",
)
