"""What the reports of all tabs share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from simcore.engine.draws import Draws
from simcore.experiments.setup import Progress
from simcore.figure.report import Panel, Report, Words
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.pictures.histograms import histogram
from simcore.pictures.intervals import newest_number
from simcore.results import statistics
from simcore.results.quantities import Quantity, side_by_side

Tables = Mapping[str, Sequence[Result]]  # by their titles
_WORDS = {"mse": "mean squared error", "coverage": "covers the\xa0truth", "rejection": "finds an\xa0effect"}


def _words_for(rivals: Sequence[Quantity], statistic: str) -> str:
    return f"mean {rivals[0].noun}" if statistic == "mean" else _WORDS.get(statistic, statistic)


def compared(rivals: Sequence[Quantity], statistic: str) -> list[Result]:
    """That statistic of each, under its label."""
    return side_by_side(rivals, statistic, _words_for(rivals, statistic))


def tables_of(
    rivals: Sequence[Quantity], wanted: Sequence[str] = ("mean", "variance", "coverage")
) -> dict[str, list[Result]]:
    """One for each statistic."""
    return {_words_for(rivals, statistic).capitalize(): compared(rivals, statistic) for statistic in wanted}


def with_newest(panel: Panel, rivals: Sequence[Quantity]) -> Panel:
    """After a single step the large numbers are those of that sample."""
    return replace(panel, newest=list(map(newest_number, rivals))) if rivals[0].draws.count == 1 else panel


def estimates(rivals: Sequence[Quantity], lead: str = "mean") -> Panel:
    """Their histograms."""
    return with_newest(
        replace(histogram(rivals), key="estimates", results=tuple(one.key(lead) for one in rivals)), rivals
    )


def leading(panel: Panel, key: str, *results: Result) -> Panel:
    """Under this key. Shown alone, it has these results as its large numbers."""
    return replace(panel, key=key, results=statistics.keys(*results))


def renamed(panel: Panel, labels: Mapping[str, str]) -> Panel:
    """With the marks that have these labels called otherwise."""
    return replace(
        panel, marks=[replace(one, label=labels[one.label]) if one.label in labels else one for one in panel.marks]
    )


def of_any_row(picture: Callable[[Progress, int], Panel]) -> Callable[[Progress, Draws, int], Panel]:
    """For showing the sample behind a replication that was clicked."""
    return lambda progress, draws, row: replace(picture(progress, row), key="replication", title=f"Sample {row + 1:,}")


def report_of(
    panels: Sequence[Panel],
    tables: Tables,
    words: Words,
    headline: Sequence[Result],
    focus: tuple[str, ...] = (),
    further: Sequence[Result] = (),
) -> Report:
    """The `further` results are in no table."""
    results = {result.key: result for own in (*tables.values(), further) for result in own}
    results |= {result.key: result for own in tables.values() for result in own}
    shown = [result_table(title.strip(), own) for title, own in tables.items()]
    return Report(panels, list(results.values()), shown, words, focus, statistics.keys(*headline))
