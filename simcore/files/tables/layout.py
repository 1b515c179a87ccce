"""Finds the table in a file from its first rows: the sheet or separator, the header and the columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from simcore.errors import InputError, quoted
from simcore.files.tables.cells import Cell, as_text, is_number, is_text
from simcore.files.tables.options import SEPARATORS, Ambiguous, Answer, Options
from simcore.files.tables.sources import Row, Source
from simcore.stats.datasets import tidy

_SAMPLE = 200  # rows
_MOST_COLUMNS = 2000
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£°].?|\w+/\w+|[cmk]m|m|[mk]?g|m?s|min|ml|lbs?|ft|in|(year|day|hour|unit|point)s|usd|eur",
    re.IGNORECASE,
)


def plain(name: str) -> str:
    """Names match whatever their case, padding or way of composing accents."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def is_comment(cells: Sequence[Cell]) -> bool:
    return (
        isinstance(cells[0], str)
        and cells[0].startswith("#")
        and is_text(cells[0])
        and not any(map(is_number, cells[1:]))
    )


@dataclass(frozen=True)
class Layout:
    source: Source
    part: str  # the sheet, or the separator
    header_row: int  # 0 if there is none
    header: list[Cell]
    names: list[str]  # as in the header; they may repeat
    sample: list[Row]  # the first rows, also those above the header

    @property
    def body(self) -> list[Row]:
        return [row for row in self.sample if row[0] > self.header_row]

    @property
    def labels(self) -> list[str]:
        """The names, made different."""
        counts = Counter(map(plain, self.names))
        return [
            name if counts[plain(name)] == 1 else f"{name} (column {i})" for i, name in enumerate(self.names, start=1)
        ]

    def numeric(self) -> list[int]:
        return _numeric_columns(self.body)

    def place(self, name: str) -> int:
        for names, same in ((self.labels, str), (self.names, tidy), (self.labels, plain), (self.names, plain)):
            found = [index for index, own in enumerate(names) if same(own) == same(name)]
            if len(found) == 1:
                return found[0]
        if found:
            choices = " or ".join(f"“{self.labels[index]}”" for index in found[:3])
            raise InputError(f"{self.source.name} has {len(found)} columns called {quoted(name)}. Name {choices}.")
        if not self.numeric():
            raise InputError(f"{self.source.name} has no rows of numbers.")
        listed = ", ".join(map(quoted, self.labels[:20])) + ", …" * (len(self.names) > 20)
        raise InputError(f"{self.source.name} has no column {quoted(name)}. It has {listed}.")

    def holds(self, wanted: Sequence[str]) -> bool:
        return set(map(plain, wanted)) <= set(map(plain, [*self.names, *self.labels]))


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Judged from the first row with a number on, so that titles have no say."""
    rows = [row for row in rows if any(map(is_number, row[1]))]
    numbers = Counter(index for _, cells in rows for index, cell in enumerate(cells) if is_number(cell))
    texts = Counter(index for _, cells in rows for index, cell in enumerate(cells) if is_text(cell))
    return sorted(index for index in numbers if numbers[index] > texts[index])


def _header_cells(cells: list[Cell], part: str) -> list[Cell]:
    """numpy and others write the header as a comment."""
    first = cells[0]
    if not (isinstance(first, str) and first.startswith("#")) or (first == "#" and "space" not in part):
        return cells
    return cells[1:] if first == "#" else [first.removeprefix("# ").strip(), *cells[1:]]


def _find_header(sample: list[Row], part: str, wanted: Sequence[str]) -> int:
    """The row that names the wanted columns, or else the one with most text above the columns of numbers."""
    for number, cells in sample if wanted else []:
        if set(map(plain, wanted)) <= {plain(as_text(cell)) for cell in _header_cells(cells, part)}:
            return number
    numeric, best, most, data_rows = _numeric_columns(sample), 0, 1, 0
    for number, cells in sample[:-1]:
        own = _header_cells(cells, part)
        names = [str(own[index]) for index in numeric if index < len(own) and is_text(own[index])]
        data_rows += not names and sum(map(is_number, cells)) >= max(len(numeric), 2)
        if data_rows > 1:
            break
        # Titles come above the header and units below it.
        if len(names) >= most and not (best and all(map(_UNIT.fullmatch, names))):
            best, most = number, len(names)
    return best


def _layout(source: Source, part: str, header_row: int | None, wanted: Sequence[str]) -> Layout:
    rows = source.rows(part)
    sample = list(islice(rows, _SAMPLE))
    while sample and header_row and sample[-1][0] <= header_row and (more := list(islice(rows, _SAMPLE))):
        sample = [*sample[-1:], *more]
    if not sample:
        raise InputError(f"{source.name} is empty.")
    if max(len(cells) for _, cells in sample) > _MOST_COLUMNS:
        raise InputError(f"{source.name} has more than the limit of {_MOST_COLUMNS:,} columns.")
    number = _find_header(sample, part, wanted) if header_row is None else header_row
    header = next((cells for row, cells in sample if row == number), [])
    if number and not header:
        raise InputError(f"Row {number} of {source.name} is empty, so it cannot be the header.")
    body = [cells for row, cells in sample if row > number and any(map(is_number, cells))]
    names = (
        [tidy(as_text(cell)) for cell in _header_cells(header, part)]
        if header
        else [""] * max(map(len, body), default=0)
    )
    # R writes no name above its row names.
    if (
        header
        and body
        and all(len(cells) == len(names) + 1 for cells in body)
        and any(cells[-1] != "" for cells in body)
    ):
        counted = [cells[0] for cells in body] == [str(i + 1) for i in range(len(body))]
        names = [""] * (counted or all(is_text(cells[0]) for cells in body)) + names
    return Layout(
        source, part, number, header, [name or f"column {i}" for i, name in enumerate(names, start=1)], sample
    )


def _tidiness(layout: Layout, wanted: Sequence[str]) -> tuple[bool, float]:
    """How much like a table of numbers the file looks under one separator."""
    rows = [cells for _, cells in layout.body if any(map(is_number, cells))]
    if len(layout.names) < 2 or not rows:
        return False, 0.0
    even = sum(len(cells) == len(layout.names) for cells in rows) / len(rows)
    clean = sum(not is_text(cell) for cells in rows for cell in cells) / sum(map(len, rows))
    return layout.holds(wanted), even + clean + len(rows) / len(layout.body) + bool(layout.header_row)


def find_layout(source: Source, options: Options, wanted: Sequence[str] = ()) -> Layout:
    """`wanted` are column names that the table is known to have."""
    parts = source.sheets or ([options.separator] if options.separator else list(SEPARATORS))
    if options.sheet is not None and source.sheets:
        parts = [sheet for sheet in source.sheets if plain(sheet) == plain(options.sheet)][:1]
        if not parts:
            raise InputError(f"{source.name} has no sheet {quoted(options.sheet)}. It has {', '.join(source.sheets)}.")
    layouts, failures = [], []
    for part in parts:
        try:
            layouts.append(_layout(source, part, options.header_row, wanted))
        except InputError as error:
            failures.append(error)
    if not layouts:
        raise failures[0]
    if not source.sheets:
        best = max(layouts, key=lambda layout: _tidiness(layout, wanted))
        if failures and not (_tidiness(best, wanted)[1] and best.holds(wanted)):
            raise failures[0]
        return best
    fitting = [layout for layout in layouts if layout.holds(wanted) and len(layout.numeric()) > 1]
    if len(fitting) > 1 and wanted:
        answers = [Answer(layout.part, "sheet", layout.part) for layout in fitting[:5]]
        raise Ambiguous(f"{len(fitting)} sheets of {source.name} have these columns.", answers)
    return (fitting or layouts)[0]
