"""What a room sees of the first sample: its points with the question, and after a click its fits and estimates."""

from dataclasses import replace

from simcore.experiments.setup import Progress
from simcore.figure.headline import MOST
from simcore.figure.marks import Mark, Points
from simcore.figure.report import Panel, Report
from simcore.figure.theme import Role
from simcore.teaching.story import Names, named_panel, renamer

_TITLE = "One sample"


def _sample_aside(progress: Progress, report: Report, names: Names) -> Panel:
    """For where no panel on show has the sample."""
    sample = next((panel for panel in report.all_panels if panel.shows_data), None)
    if sample is None:
        drawn = progress.setup.experiment.sample_panel(progress, next(iter(progress.draws.values())), 0)
        sample = named_panel(drawn, renamer(names))
    return replace(sample, at=(0, 0), span=(1, 1), note="")


def _points_of(sample: Panel) -> list[Mark]:
    return [mark for mark in sample.marks if isinstance(mark, Points) and not mark.link]


def with_first_points(asked: Report, progress: Progress, first: Report, names: Names) -> tuple[Report, Panel | None]:
    """The report that is `asked` before any sample, with the points of the `first` and none of its fits.

    Also a panel of them, if none on show has them. `progress` is at the first sample.
    """
    samples = {one.key: one for one in first.panels if one.shows_data and not one.y.label.startswith("residual")}

    def with_points(panel: Panel) -> Panel:
        sample = samples[panel.key]
        marks = [*_points_of(sample), *(mark for mark in panel.marks if not isinstance(mark, Points))]
        return replace(panel, marks=marks, title=panel.title if panel.title == sample.title else _TITLE)

    if samples:
        return replace(asked, panels=[with_points(one) if one.key in samples else one for one in asked.panels]), None
    aside = _sample_aside(progress, first, names)
    population = [mark for mark in aside.marks if mark.role == Role.SHADED and not isinstance(mark, Points)]
    return asked, replace(aside, marks=[*population, *_points_of(aside)], title=_TITLE) if aside.shows_data else None


def first_step(progress: Progress, report: Report, names: Names) -> tuple[Report, Panel | None]:
    """Its large numbers are those of that sample, from the panels on show. Also the sample, if none of those has it."""
    on_show = [number for panel in report.panels for number in panel.newest]
    newest = on_show or next((list(panel.newest) for panel in report.all_panels if panel.newest), [])
    if progress.m != 1 or progress.setup.experiment.start or not newest:
        return report, None
    report = replace(report, numbers=list({number.label: number for number in newest}.values())[:MOST])
    return report, None if any(panel.shows_data for panel in report.panels) else _sample_aside(progress, report, names)
