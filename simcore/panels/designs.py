"""Panels and tables for a fixed design, a random one, or both side by side."""

from collections.abc import Callable, Collection, Iterator, Sequence

from simcore.engine.draws import Draws
from simcore.estimators.kernels.line import COEFFICIENTS
from simcore.figure.report import Table
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import result_table
from simcore.study import statistics
from simcore.study.experiment import Progress
from simcore.study.line import ONE_DESIGN, design_title
from simcore.theory.line import laws_of

_CAPTIONS = {
    (name, statistic): caption.format(name)
    for name in COEFFICIENTS
    for statistic, caption in (("mean", "Mean {}"), ("variance", "Variance of the {}"))
}


def slope_keys(progress: Progress, *names: str) -> tuple[ResultKey, ...]:
    """For a headline: these statistics of the slope, or with two designs the last of them for each."""
    cells = [draws.cell.name for draws in designs(progress)]
    return tuple(
        ResultKey(cell, "slope", name) for cell in cells for name in (names if len(cells) == 1 else names[-1:])
    )


def designs(progress: Progress) -> list[Draws]:
    return [draws for name, draws in progress.draws.items() if name in ONE_DESIGN]


def moment_results(draws: Draws) -> list[Result]:
    return statistics.moments(draws, laws_of(draws.cell))


def coefficient_grid(progress: Progress) -> Iterator[tuple[Draws, str, str, tuple[int, int]]]:
    """Draws, coefficient, title and place of each panel: a column for each design if there are two."""
    cells = designs(progress)
    for column, draws in enumerate(cells):
        for row, name in enumerate(COEFFICIENTS):
            yield (draws, name, f"{design_title(draws.cell)}: {name}", (row, column) if len(cells) > 1 else (0, row))


def tabulate(
    progress: Progress, results_of: Callable[[Draws], Sequence[Result]] = moment_results, only: Collection[str] = ()
) -> tuple[list[Result], list[Table]]:
    """All results, and a table for each design. `only` chooses the statistics that it lists."""
    results, tables, cells = list[Result](), [], designs(progress)
    for draws in cells:
        where = f", {design_title(draws.cell).lower()}" if len(cells) > 1 else ""
        own = [
            statistics.captioned(
                r, (r.caption or _CAPTIONS.get(r.key[1:3], r.label[0].upper() + r.label[1:])) + where, r.role
            )
            for r in results_of(draws)
        ]
        results += own
        listed = [r for r in own if not only or r.key.statistic in only]
        # Two short tables leave the plots more height than one long one.
        half = len(listed) // 2 if len(cells) == 1 and len(listed) > 1 else 0
        tables += [result_table(design_title(draws.cell), part) for part in (listed[:half], listed[half:]) if part]
    return results, tables


def first_design(
    progress: Progress, results_of: Callable[[Draws], list[Result]]
) -> tuple[Draws, list[Result], list[str]]:
    """The draws to plot, the results of every design with theirs first, and a note if there is another."""
    first, *others = progress.draws.values()
    notes = ["Plots and tables show fixed x. The results for random x are in the export."] if others else []
    return first, [result for draws in (first, *others) for result in results_of(draws)], notes
