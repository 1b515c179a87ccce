"""Sorts the rows under the header into data and the rest: units, comments, totals and footnotes."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from simcore.errors import InputError
from simcore.files.tables.cells import Cell, is_number, is_text, number
from simcore.files.tables.layout import Layout, is_comment
from simcore.files.tables.sources import Row
from simcore.stats.datasets import MAX_ROWS

_TOTAL = re.compile(r"(grand )?(total|sum|summe|gesamt)s?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|median|sd|std\.? ?dev)s?:?", re.IGNORECASE)
_MOST_SUMMARIES = 6
_ROWS_PER_REPORT = 4096


@dataclass
class Gathered:
    places: Sequence[int]
    columns: list[list[Cell]]  # the cells of each chosen column
    rows: list[int] = field(default_factory=list)  # their numbers in the file
    skipped: list[int] = field(default_factory=list)

    def add(self, row: int, cells: Sequence[Cell]) -> None:
        self.rows.append(row)
        for column, place in zip(self.columns, self.places, strict=True):
            column.append(cells[place] if place < len(cells) else "")

    def skip_last(self, count: int) -> None:
        self.skipped += self.rows[-count:]
        del self.rows[-count:]
        for column in self.columns:
            del column[-count:]


def _sums_up(cell: Cell, above: Sequence[Cell], mark: str) -> bool:
    """Whether it is the mean, median or standard deviation of the cells above, as far as it is written out."""
    value, known = number(cell, mark), [v for other in above if (v := number(other, mark)) is not None]
    if value is None or len(known) < 2 or not np.isfinite(known).all():
        return False
    decimals = len(str(cell).partition(mark if isinstance(cell, str) else ".")[2])
    slack = min(0.51 * 10.0**-decimals, 0.005 * abs(value)) + 1e-9 * abs(value)
    return any(abs(value - v) <= slack for v in (np.mean(known), np.median(known), np.std(known, ddof=1)))


def _skip_summaries(gathered: Gathered, last: Sequence[Sequence[Cell]]) -> None:
    """“Average” can also be a category, so such a row must prove itself by its numbers."""

    def says(word: re.Pattern[str], cells: Sequence[Cell]) -> bool:
        return any(isinstance(cell, str) and word.fullmatch(cell) for cell in cells)

    count = 0
    while count < len(last) - 1 and (says(_TOTAL, last[-count - 1]) or says(_STATISTIC, last[-count - 1])):
        count += 1
    for size in range(count, 0, -1):
        numeric = [column for column in gathered.columns if is_number(column[-size])]
        proved = numeric and all(any(_sums_up(c[-size], c[:-size], mark) for mark in ".,") for c in numeric)
        if (says(_TOTAL, last[-size]) and not any(says(_TOTAL, cells) for cells in last[:-size])) or proved:
            gathered.skip_last(size)
            return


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
    last: deque[list[Cell]] = deque(maxlen=2 * _MOST_SUMMARIES)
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
            units = not gathered.rows and (any(map(is_text, chosen)) or set(cells) == {"-"})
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
        last.append(cells)
    gathered.skipped += [row for row, _ in remarks]
    _skip_summaries(gathered, list(last))
    return gathered
