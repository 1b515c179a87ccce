"""What a room sees after one replication: the sample, its estimate, and whether its interval caught the truth."""

from dataclasses import replace

import numpy as np

from simcore.engine.draws import Draws
from simcore.estimators.inference import t_critical
from simcore.estimators.kernels.line import LineFit
from simcore.figure.headline import MOST, interval_number
from simcore.figure.report import BigNumber, Panel, Report
from simcore.figure.theme import Role
from simcore.numbers import percent
from simcore.panels.samples import replication_panel
from simcore.study.experiment import Progress
from simcore.theory.process import LineProcess


def slope_number(label: str, slope: float, half: float, truth: float, level: float) -> BigNumber:
    missed = abs(slope - truth) > half
    verdict = f"{'misses' if missed else 'catches'} the truth"
    return interval_number(
        label, slope, (slope - half, slope + half), f"{percent(level)} interval", verdict, missed, Role.SIMULATED
    )


def _classical(draws: Draws, level: float) -> BigNumber:
    with np.errstate(all="ignore"):
        fit = LineFit(*draws.cell.sample(0).pair)
        half = t_critical(level, fit.n - 2) * float(np.sqrt(fit.rss / fit.sxx / (fit.n - 2)))
    return slope_number("This sample’s slope", float(fit.slope), half, draws.cell.process.beta1, level)


def sample_of(progress: Progress, draws: Draws, row: int) -> Panel:
    own = progress.setup.experiment.sample_panel
    return own(progress, draws, row) if own else replication_panel(draws, row)


def first_step(progress: Progress, report: Report) -> tuple[Report, Panel | None]:
    """Also the sample, if no panel on show has it."""
    draws = next(iter(progress.draws.values()))
    own = next((panel.newest for panel in report.all_panels if panel.newest), ())
    if progress.m != 1 or progress.setup.experiment.start or not (own or isinstance(draws.cell.process, LineProcess)):
        return report, None
    numbers = own[:MOST] or [_classical(draws, progress.setup.values.get("level", 0.95))]
    report = replace(report, numbers=numbers)
    if any(panel.shows_data for panel in report.panels):
        return report, None
    sample = next((panel for panel in report.all_panels if panel.shows_data), None) or sample_of(progress, draws, 0)
    return report, replace(sample, at=(0, 0), span=(1, 1), note="")
