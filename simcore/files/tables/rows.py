"""Sorts the rows under the header into data and the rest: units, comments, totals and footnotes."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from simcore.errors import InputError
from simcore.files.tables.cells import Cell, as_text, is_number, is_text
from simcore.files.tables.layout import Layout, is_comment
from simcore.files.tables.options import Ambiguous, Answer
from simcore.files.tables.sources import Row
from simcore.stats.arrays import Floats
from simcore.stats.datasets import MAX_ROWS

_TOTAL = re.compile(r"(grand )?(total|sum|summe|gesamt)s?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|mittelwert|median|sd|std\.? ?dev)s?:?", re.IGNORECASE)
_MOST_SUMMARIES = 6
_ROWS_PER_REPORT = 4096


@dataclass
class Gathered:
    places: Sequence[int]
    columns: list[list[Cell]]  # the cells of each chosen column
    rows: list[int] = field(default_factory=list)  # their numbers in the file
    skipped: list[int] = field(default_factory=list)
    last: deque[list[Cell]] = field(default_factory=lambda: deque(maxlen=2 * _MOST_SUMMARIES))  # whole rows

    def add(self, row: int, cells: Sequence[Cell]) -> None:
        self.rows.append(row)
        for index, place in enumerate(self.places):
            self.columns[index].append(cells[place] if place < len(cells) else "")

    def skip_last(self, count: int) -> None:
        self.skipped += self.rows[-count:]
        del self.rows[-count:]
        for column in self.columns:
            del column[-count:]


def _says(word: re.Pattern[str], cells: Iterable[Cell]) -> bool:
    return any(isinstance(cell, str) and word.fullmatch(cell) for cell in cells)


def _summarises(table: Floats, cells: Sequence[Cell], statistics: Sequence[Callable[..., Any]]) -> bool:
    """Whether the last row is one statistic of the rows above it, as far as it is written out."""
    above, values = table[:, :-1], table[:, -1]
    given = ~np.isnan(values)
    if not given.any() or (~np.isnan(above)).sum(axis=1).min() < 3:
        return False
    decimals = np.array([len(re.split("[.,]", as_text(cell) + ".")[1]) for cell in cells])
    slack = np.minimum(0.51 * 10.0**-decimals, 0.005 * np.abs(values)) + 1e-9 * np.abs(values)
    return any((np.abs(values - statistic(above, axis=1)) <= slack)[given].all() for statistic in statistics)


def summary_rows(gathered: Gathered, table: Floats, totals: str | None) -> int:
    """How many rows at the foot sum the others up. `table` has a row of numbers for each chosen column.

    “Average” can also be a category, so a row must show by its numbers that it is a summary.
    """

    def summarises(size: int, *statistics: Callable[..., Any]) -> bool:
        return _summarises(table[:, : table.shape[1] - size + 1], [c[-size] for c in gathered.columns], statistics)

    last, count = list(gathered.last), 0
    if totals == "keep" or len(last) < 3:
        return 0
    while count < len(last) - 1 and (_says(_TOTAL, last[-count - 1]) or _says(_STATISTIC, last[-count - 1])):
        count += 1
    for size in range(count, 0, -1):
        only_total = _says(_TOTAL, last[-size]) and not any(_says(_TOTAL, cells) for cells in last[:-size])
        if only_total or summarises(size, np.nansum, np.nanmean, np.nanmedian, partial(np.nanstd, ddof=1)):
            return size
    # A plain row at the means may well be the centre point of a design, so that needs some further sign.
    set_apart = any(map(is_text, last[-1])) or gathered.rows[-1] - gathered.rows[-2] > 1
    if totals is None and summarises(1, np.nansum, *[np.nanmean] * set_apart):
        answers = [Answer("It is a summary", "totals", "skip"), Answer("It is an observation", "totals", "keep")]
        raise Ambiguous(f"Row {gathered.rows[-1]} equals the sums or means of the rows above it.", answers)
    return int(totals == "skip")


def _is_remark(cells: Sequence[Cell], width: int, under_numbers: bool) -> bool:
    """Words alone, which could not be a record that has only its name."""
    if not is_text(cells[0]) or any(map(is_number, cells)):
        return False
    sentence = under_numbers or ":" in str(cells[0]) or str(cells[0]).count(" ") > 2
    return len(cells) != width or (sentence and not any(cells[1:]))


def gather(layout: Layout, places: Sequence[int], tell: Callable[[float], None]) -> Gathered:
    source, width, length = layout.source, len(layout.names), max(layout.source.length(layout.part), 1)
    gathered, starts_numeric = Gathered(places, [[] for _ in places]), 0 in layout.numeric()
    remarks: list[Row] = []  # a footer, unless data follow
    for count, (row, cells) in enumerate(source.rows(layout.part)):
        if len(gathered.rows) > MAX_ROWS + _MOST_SUMMARIES:
            raise InputError(f"{source.name} has more than the limit of {MAX_ROWS:,} rows.")
        if count % _ROWS_PER_REPORT == 0:
            tell(min(row / length, 1))
        if row <= layout.header_row:
            continue
        ordinary = len(cells) == width and gathered.rows and not remarks and cells[-1] != "" and cells != layout.header
        if not ordinary or str(cells[0])[:1] == "#":
            chosen = [cells[place] for place in places if place < len(cells)]
            units = not gathered.rows and (
                any(map(is_text, chosen)) or ("-" in chosen and not any(map(is_number, cells)))
            )
            if cells == layout.header or ((units or is_comment(cells)) and not any(map(is_number, chosen))):
                gathered.skipped.append(row)
                continue
            if _is_remark(cells, width, starts_numeric):
                remarks.append((row, cells))
                continue
            for remark in remarks:
                gathered.add(*remark)
            remarks.clear()
            if any(cell != "" for cell in cells[width:]) or (len(cells) < width and "space" in layout.part):
                cause = f"{source.name}, row {row}, has {len(cells)} cells where the header has {width}."
                raise InputError(f"{cause} Check the separator, and the quotes around cells that contain it.")
        gathered.add(row, cells)
        gathered.last.append(cells)
    gathered.skipped += [row for row, _ in remarks]
    while gathered.last and any(_says(word, (c[-1] for c in gathered.columns)) for word in (_TOTAL, _STATISTIC)):
        gathered.skip_last(1)  # the word stands where a number should
        gathered.last.pop()
    return gathered
