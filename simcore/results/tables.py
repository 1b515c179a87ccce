"""The tables of a typed model: one for each watched number, and one for each result at the values that it varies."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.figure.report import Table
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import result_table
from simcore.numbers import readable, with_error
from simcore.results.quantities import Quantity
from simcore.results.simulation import Ladder

_FROM_A_SHARE = ("median", "variance", "sd")  # which need no table beside it


def overview(quantities: Sequence[Quantity]) -> Table:
    """A row for each watched number, with those of these statistics that any has."""
    wanted = ("bias", "variance", "coverage", "rejection")
    columns = [name for name in wanted if any(name in one.statistics for one in quantities)]

    def entry(quantity: Quantity, statistic: str) -> str:
        result = quantity.result(statistic) if statistic in quantity.statistics else None
        return with_error(result.value, result.mc_se) if result else ""

    rows = [(one.heading, *(entry(one, name) for name in columns)) for one in quantities]
    return Table(("Simulated", *(name.capitalize() for name in columns)), rows)


def along(ladder: Ladder) -> dict[ResultKey, list[Result]]:
    """By the key that it has in the main run, each result at every value. Its label says which."""
    series: dict[ResultKey, list[Result]] = {}
    for rung, value in zip(ladder.rungs, ladder.values, strict=True):
        at = f"{ladder.setting} = {readable(value, 9)}"
        for result in rung.results:
            own = replace(
                result, key=result.key._replace(at=rung.cell.name), label=at, caption=f"{result.caption}, {at}"
            )
            series.setdefault(result.key, []).append(own)
    return series


def tables_along(series: dict[ResultKey, list[Result]], first: Sequence[ResultKey]) -> list[Table]:
    """One for each result, with a row for each value. Those with the `first` keys lead."""
    shares = {key[:2] for key, own in series.items() if key.statistic == "mean" and own[0].is_share}
    keys = [key for key in series if key in first or key[:2] not in shares or key.statistic not in _FROM_A_SHARE]
    keys.sort(key=lambda key: key not in first)
    return [result_table(series[key][0].caption.rpartition(", ")[0], series[key]) for key in keys]
