"""The picture by which a tab is known in the contents."""

from dataclasses import replace

from simcore.engine.runs import Pool
from simcore.figure.report import Panel, focus_of
from simcore.figure.rows import stacked
from simcore.session import simulate
from simcore.study.experiment import Experiment

_REPLICATIONS = 400


def preview(experiment: Experiment) -> list[Panel]:
    """The panels that matter most, from a short run."""
    setup = experiment.first_setup()
    with Pool(1) as pool:
        report = simulate(setup.changed({"m": min(setup.goal, _REPLICATIONS)}), pool).report
    keys = [panel.key for panel in focus_of(report)[:2]]
    return [stacked(replace(panel, titled_rows=False), 100) for panel in report.panels if panel.key in keys]
