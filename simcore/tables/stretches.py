"""A file's rows, parsed once and kept in about as much memory as the file takes."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from simcore.tables.cells import Entry, Row
from simcore.tables.sources import Source
from simcore.tables.totals import may_hold_label

_LENGTH = 128  # rows
_BETWEEN = "\x1f"  # the cells of a packed column


def _packed(cells: Sequence[Entry]) -> str | Sequence[Entry]:
    kinds = set(map(type, cells))
    if kinds == {float}:
        return array("d", cells)  # type: ignore[type-var]
    text = _BETWEEN.join(cells) if kinds == {str} else ""  # type: ignore[arg-type]
    return text if kinds == {str} and text.count(_BETWEEN) == len(cells) - 1 else cells


class Stretch:
    """Some rows that follow one another."""

    def __init__(self, rows: Sequence[Row]) -> None:
        numbers, cells = zip(*rows, strict=True)
        self.numbers = array("l", numbers)
        self.width = len(cells[0]) if len(set(map(len, cells))) == 1 else None  # if all have the same
        # Its columns, or else its rows
        self._parts = [_packed(column) for column in (zip(*cells, strict=True) if self.width else cells)]
        texts = ([part.replace(_BETWEEN, " ")] if isinstance(part, str) else part for part in self._parts)
        self.may_hold_label = may_hold_label(chain.from_iterable(texts))

    def column(self, place: int) -> list[Entry]:
        """Only if all rows have the same width."""
        part = self._parts[place]
        return [*part.split(_BETWEEN)] if isinstance(part, str) else list(part)

    def rows(self) -> Iterator[Row]:
        parts = map(self.column, range(len(self._parts)))
        return zip(self.numbers, map(list, zip(*parts, strict=True)) if self.width else parts, strict=True)


class Stretches:
    """All rows of one part of a source but the header. Only the first pass that reaches the end parses them."""

    def __init__(self, source: Source, part: str, header_row: int) -> None:
        self._source = source
        self._part = part
        self._header_row = header_row
        self._parsed: list[Stretch] = []

    def __iter__(self) -> Iterator[Stretch]:
        if self._parsed:
            yield from self._parsed
            return
        rows = (row for row in self._source.rows(self._part) if row[0] != self._header_row)
        parsed = []
        while some := list(islice(rows, _LENGTH)):
            parsed.append(Stretch(some))
            yield parsed[-1]
        self._parsed = parsed
