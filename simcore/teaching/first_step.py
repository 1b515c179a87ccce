"""What a room sees after one replication: the sample, its estimate, and whether its interval caught the truth."""

from dataclasses import replace

from simcore.experiments.setup import Progress
from simcore.figure.headline import MOST
from simcore.figure.report import Panel, Report


def first_step(progress: Progress, report: Report) -> tuple[Report, Panel | None]:
    """Also the sample, if no panel on show has it."""
    experiment, newest = progress.setup.experiment, next((one.newest for one in report.all_panels if one.newest), ())
    if progress.m != 1 or experiment.start or not newest:
        return report, None
    report = replace(report, numbers=newest[:MOST])
    if any(panel.shows_data for panel in report.panels):
        return report, None
    sample = next((panel for panel in report.all_panels if panel.shows_data), None)
    sample = sample or experiment.sample_panel(progress, next(iter(progress.draws.values())), 0)
    return report, replace(sample, at=(0, 0), span=(1, 1), note="")
