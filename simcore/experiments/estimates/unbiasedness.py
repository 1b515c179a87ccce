"""The running mean of the estimates against the truth."""

from simcore.engine.draws import Draws
from simcore.figure.marks import Rule
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.theme import Role
from simcore.panels import curves, designs
from simcore.panels.words import Lesson, formula, words
from simcore.study import line, shared
from simcore.study.experiment import Experiment, Preset, Progress
from simcore.theory.line import laws_of, mean_band


def _panel(progress: Progress, draws: Draws, name: str, title: str, at: tuple[int, int]) -> Panel:
    law, m = laws_of(draws.cell)[name], curves.checkpoints(progress.setup.goal, True, 80)
    marks = curves.band_marks(m, mean_band(law, m, curves.BAND_LEVEL))
    marks += curves.textbook_band(progress, law, m, m)
    if law.mean.value is not None:
        marks.append(Rule("y", law.truth, role=Role.TRUTH, label="Truth", tells=True))
    reach = 2.6 * law.spread / curves.first_shown(progress) ** 0.5 if law.sd else 6 * law.spread
    return Panel(
        name,
        title,
        curves.m_axis(progress),
        Axis(f"mean {name}", (law.truth - reach, law.truth + reach), share=name),
        [*marks, *curves.simulated_marks(progress, draws, name, variance=False)],
        at,
        note=law.variance.why,
        claims=(curves.band_claim(law),) if law.sd else (),
    ).of_cell(draws.cell.name)


def report(progress: Progress) -> Report:
    law = laws_of(progress.setup.cells[0])["slope"]
    lesson: Lesson = ["An estimator is unbiased if it is right on average over all the samples it might be given."]
    if law.mean.value is None:
        lesson.append(f"{law.mean.why} The average of many estimates is at least as erratic as a single one.")
    else:
        lesson += [
            formula(r"E(\hat\beta_0) = @,\quad E(\hat\beta_1) = @", progress["beta0"], progress["beta1"]),
            "Any one estimate misses. Here n stays the same and the replications m add up, so the misses cancel.",
        ]
    if law.sd:
        goal, normal = progress.setup.goal, all(laws_of(cell)["slope"].is_normal for cell in progress.setup.cells)
        lesson += [
            f"At any one m, theory expects the mean inside the band {'' if normal else 'about '}95 times in 100. "
            f"For the slope at the end, with {line.design_title(progress.setup.cells[0]).lower()}:",
            formula(r"\pm 1.96\,\frac@{\sqrt@} = \pm @", law.sd, goal, 1.96 * law.sd / goal**0.5, digits=3),
        ]
    panels = [_panel(progress, *place) for place in designs.coefficient_grid(progress)]
    return Report(panels, *designs.tabulate(progress, only=["mean"]), words(progress, lesson))


EXPERIMENT = Experiment(
    "unbiasedness",
    "Estimates",
    3,
    "Unbiasedness",
    "Does the average estimate settle on the truth?",
    [*line.params(), shared.LOG_M, shared.TEXTBOOK, curves.FRESH],
    20_000,
    curves.running_cells,
    report,
    presets=[
        Preset("Unbiased even at n = 10", {"n": 10}),
        Preset("Fresh runs on a linear axis", {"fresh": True, "log": False}),
        line.HEAVY_TAILS,
    ],
    keywords="unbiased, bias, expected value, expectation",
)
