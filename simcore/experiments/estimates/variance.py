"""The running variance of the estimates against its formula."""

import numpy as np

from simcore.engine.draws import Draws
from simcore.figure.marks import Rule
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.theme import Role
from simcore.panels import curves, designs, histograms
from simcore.panels.words import Lesson, variance_lessons, words
from simcore.study import line, shared
from simcore.study.experiment import Experiment, Preset, Progress
from simcore.theory.line import laws_of, variance_band


def _panel(progress: Progress, draws: Draws, name: str, title: str, at: tuple[int, int]) -> Panel:
    law, m = laws_of(draws.cell)[name], curves.checkpoints(progress.setup.goal, True, 80)[1:]
    marks = curves.band_marks(m, variance_band(law, m, curves.BAND_LEVEL))
    label, variance, note = f"{name} variance", law.variance.value, law.variance.why
    claims = histograms.claims(law.variance)
    if variance is None:
        # A variance that does not exist climbs by leaps, which only a log axis can hold.
        growth = progress.setup.goal ** (2 / law.tails.index - 1)
        y = Axis(label, (law.spread**2 / 30, law.spread**2 * growth * 3000), log=True, share=f"log {name}")
    else:
        marks.append(Rule("y", variance, role=Role.THEORY, label="Theory"))
        band = variance_band(law, np.array([max(curves.first_shown(progress), 10)]), 0.995)
        low, high = (float(band[0][0]), float(band[1][0])) if band else (0, 3 * variance)
        if progress["textbook"] and law.textbook_variance:
            marks.append(Rule("y", law.textbook_variance, role=Role.TEXTBOOK, label=shared.TEXTBOOK_LABEL))
            low = min(low, 0.9 * law.textbook_variance)
        y = Axis(label, (low if low > variance / 3 else 0, min(high, 3 * variance)), share=name)
        if band and law.variance.kind == "exact" and not law.is_normal:
            claims += (curves.band_claim(law),)
        note = "" if band else f"{law.tails.lacks(4)} So there is no band."
    marks += curves.simulated_marks(progress, draws, name, variance=True)
    return Panel(name, title, curves.m_axis(progress), y, marks, at, note=note, claims=claims).of_cell(draws.cell.name)


def report(progress: Progress) -> Report:
    lesson: Lesson = ["The variance of the estimates says how far one of them typically lands from the truth."]
    if any(laws_of(cell)["slope"].sd for cell in progress.setup.cells):
        lesson.append(
            "More replications m measure it better. Only a larger n, less noise or more spread in x makes the "
            "slope’s smaller."
        )
    lesson += variance_lessons(progress)
    panels = [_panel(progress, *place) for place in designs.coefficient_grid(progress)]
    return Report(panels, *designs.tabulate(progress, only=["variance"]), words(progress, lesson))


EXPERIMENT = Experiment(
    "variance",
    "Estimates",
    4,
    "Variance",
    "Does the scatter of the estimates match the formula?",
    [*line.params(), shared.LOG_M, shared.TEXTBOOK, curves.FRESH],
    20_000,
    curves.running_cells,
    report,
    presets=[line.SMALL_SAMPLE, Preset("Fresh runs on a linear axis", {"fresh": True, "log": False}), line.HEAVY_TAILS],
    keywords="precision, efficiency, variance of the slope, Sxx",
)
