"""Sorts a file's rows into data and the rest, and gives each of the rest its reason."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import pairwise
from operator import itemgetter

from simcore.engine.cancellation import report_progress
from simcore.errors import InputError
from simcore.model.datasets import MAX_ROWS, plain
from simcore.tables.cells import MAXIMA, Entry, as_text, is_number, is_text, is_word
from simcore.tables.layout import Layout
from simcore.tables.options import SEPARATORS, Ambiguous, Answer, Options
from simcore.tables.sources import TextSource
from simcore.tables.stretches import Stretch
from simcore.tables.totals import Label, label_of

_MOST_HEADER_LINES = 5


class Kind(Enum):
    """Its value is the reason given for skipping such a row."""

    DATA = ""
    TITLE = "above the header"
    UNITS = "units or wording under the header"
    COMMENT = "a comment"
    SAME_HEADER = "the header again"
    OTHER_HEADER = "a header"
    REMARK = "a note"
    SUMMARY = "a total or other summary"
    OTHER_TABLE = "another table"


@dataclass
class Gathered:
    places: Sequence[int]
    columns: list[list[Entry]]  # the cells of each chosen column
    rows: list[int] = field(default_factory=list)  # their numbers in the file
    labels: dict[int, Label] = field(default_factory=dict)  # by index, for rows that are called Total or the like
    set_apart: set[int] = field(default_factory=set)  # the indices of rows that look unlike their neighbours
    skipped: defaultdict[Kind, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, row: int, cells: Sequence[Entry]) -> None:
        if label := label_of(cells):
            self.labels[len(self.rows)] = label
        if cells[0] == "":
            self.set_apart.add(len(self.rows))
        self.rows.append(row)
        for index, place in enumerate(self.places):
            self.columns[index].append(cells[place] if place < len(cells) else "")


class _Sorter:
    def __init__(self, layout: Layout, places: Sequence[int], options: Options, codes: Collection[str]) -> None:
        self.layout, self.options, self.codes = layout, options, codes
        self.gathered = Gathered(places, [[] for _ in places])
        self.width, self.numeric = len(layout.names), layout.numeric()
        # A word in a column of words says nothing about its row.
        self.counted = [place for place in places if place in self.numeric] or self.numeric[:1] or list(places)
        self.first_place, self.last_place = min(self.counted), max(self.counted)
        self.first_name = layout.header[0] if layout.header else None
        self.titles = {_shape(cells) for row, cells in layout.sample if row < layout.header_row}
        self.step = min((b - a for (a, _), (b, _) in pairwise(layout.body)), default=1)  # 2 if every other row is empty
        self.between: list[tuple[int, list[Entry], Kind]] = []  # since the last data: a footer, unless data follow
        self.hashed_names = sum(_is_hashed(cells) for _, cells in layout.body if any(map(is_number, cells))) > (
            len(layout.body) / 2
        )
        self.last_data: list[Entry] | Stretch = []  # that row, or a stretch that ends with it
        self.ended = False

    def classify(self, row: int, cells: list[Entry]) -> Kind:
        if row < self.layout.header_row or self.ended:
            return Kind.OTHER_TABLE if self.ended else Kind.TITLE
        if self._is_plainly_data(cells):
            return Kind.DATA
        if cells == self.layout.header:
            return Kind.SAME_HEADER
        chosen = [cells[place] for place in self.counted if place < len(cells)]
        if _is_hashed(cells) and not (self.hashed_names and any(map(is_number, cells))):
            return Kind.COMMENT
        if not self.gathered.rows and MAXIMA.fullmatch(str(cells[0])):
            return Kind.UNITS
        if not self.gathered.rows:
            return Kind.UNITS if self._explains_header(cells, chosen) else self._remark_or_data(row, cells)
        if (label := label_of(chosen)) and label.whole:  # the word stands where a number should
            return Kind.SUMMARY
        return Kind.OTHER_HEADER if self._names_columns(row, cells) else self._remark_or_data(row, cells)

    def _is_plainly_data(self, cells: list[Entry]) -> bool:
        """Quick, since nearly every row is."""
        if len(cells) != self.width or cells[0] == self.first_name or not self.gathered.rows:
            return False
        if not self.hashed_names and str(cells[0])[:1] == "#":
            return False
        first, last = str(cells[self.first_place]), str(cells[self.last_place])
        return first[-1:].isdigit() and last[-1:].isdigit() and last[0] in "-0123456789"

    def _is_all_plainly_data(self, stretch: Stretch) -> bool:
        """The same for each of its rows, of which none may look like a total either."""
        if stretch.width != self.width or stretch.may_hold_label or not self.gathered.rows:
            return False
        names = stretch.column(0)
        if "" in names or self.first_name in names or ("#" in _at(0, names) and not self.hashed_names):
            return False
        first, last = stretch.column(self.first_place), stretch.column(self.last_place)
        if "" in first or "" in last:
            return False
        return "".join(_at(-1, first) | _at(-1, last)).isdigit() and _at(0, last) <= set("-0123456789")

    def _explains_header(self, cells: list[Entry], chosen: list[Entry]) -> bool:
        if any(map(is_number, chosen)) or len(self.between) >= _MOST_HEADER_LINES:
            return False
        return any(map(is_word, chosen)) or ("-" in chosen and not any(map(is_number, cells)))

    def _names_columns(self, row: int, cells: list[Entry]) -> bool:
        if cells[0] == self.first_name != "" and self._follows_gap(row):
            return True
        names = {plain(str(cells[place])) for place in self.numeric if place < len(cells) and is_word(cells[place])}
        return len(names.difference(self.codes)) >= max(len(self.numeric), 2)

    def _remark_or_data(self, row: int, cells: list[Entry]) -> Kind:
        """A remark is words alone, which could not be a record that has only its name."""
        filled = [cell for cell in cells if cell != ""]
        if not is_word(filled[0]) or any(map(is_number, cells)):
            return Kind.DATA
        sentence = cells.index(filled[0]) in self.numeric or ":" in str(filled[0]) or str(filled[0]).count(" ") > 2
        heading = _shape(cells) in self.titles or (bool(self.gathered.rows) and self._follows_gap(row))
        alone = (sentence and len(filled) == 1) or (heading and all(map(is_word, filled)))
        return Kind.REMARK if len(cells) != self.width or alone else Kind.DATA

    def _follows_gap(self, row: int) -> bool:
        before = self.between[-1][0] if self.between else self.gathered.rows[-1]
        return row - before > self.step

    def _starts_a_table(self, row: int) -> bool:
        """Whether what lies between the last data and this row is the head of another table."""
        kinds = {kind for _, cells, kind in self.between if _shape(cells) not in self.titles}
        page_break = len(kinds) < len({kind for *_, kind in self.between}) and kinds <= {Kind.SAME_HEADER}
        gap = row - self.gathered.rows[-1] > self.step * (len(self.between) + 1)
        if Kind.SAME_HEADER in kinds:
            return not page_break and (gap or len(kinds) > 1)
        return Kind.OTHER_HEADER in kinds or (Kind.REMARK in kinds and (gap or bool(self.titles)))

    def _is_reordered(self, header: list[Entry]) -> bool:
        names, places = [plain(as_text(cell)) for cell in header], self.gathered.places
        chosen = {plain(self.layout.names[place]): place for place in places}
        return any(name in names and names.index(name) != place for name, place in chosen.items())

    def _settle_between(self, row: int) -> None:
        """Data follow, so it was no footer."""
        stacked = bool(self.gathered.rows) and self._starts_a_table(row)
        if stacked and self.options.stacked is None:
            answers = [
                Answer("Use the first table", "stacked", "first"),
                Answer("It is all one table", "stacked", "pool"),
            ]
            headers = [at for at, _, kind in self.between if kind in (Kind.SAME_HEADER, Kind.OTHER_HEADER)]
            answers += [Answer("Use the next table", "header_row", at) for at in headers[:1]]
            raise Ambiguous(f"Another table seems to begin at row {self.between[0][0]}.", answers)
        self.ended = stacked and self.options.stacked == "first"
        for at, cells, kind in self.between:
            if kind is Kind.OTHER_HEADER and not self.ended and self._is_reordered(cells):
                raise InputError(f"The table at row {at} has its columns in another order, so it cannot be pooled.")
            if kind is Kind.REMARK and not stacked and 0 not in self.numeric:
                self.gathered.add(at, cells)  # it may be a name whose values are missing
            else:
                self.gathered.skipped[kind].append(at)
        self.between.clear()

    def _check_width(self, row: int, cells: list[Entry]) -> None:
        """A row of another length may have its cells under the wrong names."""
        separator = SEPARATORS.get(self.layout.part, "")
        merged = bool(separator) and len(cells) + sum(as_text(cell).count(separator) for cell in cells) == self.width
        too_long = any(cell != "" for cell in cells[self.width + (self.options.row_names == "no") :])
        if too_long or (len(cells) < self.width and ("space" in self.layout.part or merged)):
            cause = f"{self.layout.source.name}, row {row}, has {len(cells)} cells where the header has {self.width}."
            raise InputError(f"{cause} Check the separator, and the quotes around cells that contain it.")

    def take_all(self, stretch: Stretch) -> None:
        """At once if nothing in it needs a closer look."""
        if not (self.between or self.ended) and self._is_all_plainly_data(stretch):
            self.gathered.rows += stretch.numbers
            for column, place in zip(self.gathered.columns, self.gathered.places, strict=True):
                column += stretch.column(place)
            self.last_data = stretch
            return
        for row, cells in stretch.rows():
            self._take(row, cells)

    def _take(self, row: int, cells: list[Entry]) -> None:
        match kind := self.classify(row, cells):
            case Kind.DATA:
                self._take_data(row, cells)
            case Kind.TITLE | Kind.OTHER_TABLE:
                self.gathered.skipped[kind].append(row)
            case _:
                self.between.append((row, cells, kind))

    def _take_data(self, row: int, cells: list[Entry]) -> None:
        if self.between:
            self._settle_between(row)
        if self.ended:
            self.gathered.skipped[Kind.OTHER_TABLE].append(row)
            return
        if len(cells) != self.width:
            self._check_width(row, cells)
        self.gathered.add(row, cells)
        self.last_data = cells

    def finish(self) -> Gathered:
        gathered = self.gathered
        for row, _, kind in self.between:
            gathered.skipped[kind].append(row)
        last = [*self.last_data.rows()][-1][1] if isinstance(self.last_data, Stretch) else self.last_data
        if len(gathered.rows) > 1 and (any(map(is_text, last)) or gathered.rows[-1] - gathered.rows[-2] > 1):
            gathered.set_apart.add(len(gathered.rows) - 1)
        return gathered


def _at(index: int, cells: Sequence[Entry]) -> set[str]:
    """The characters that they have there. No cell may be empty."""
    return set(map(itemgetter(index), map(str, cells)))


def _is_hashed(cells: Sequence[Entry]) -> bool:
    return str(cells[0]).startswith("#") and is_text(cells[0])


def _shape(cells: Sequence[Entry]) -> str:
    """The same for a title that heads every page."""
    return re.sub(r"page \d+", "", plain(" ".join(map(as_text, cells))))


def gather(layout: Layout, places: Sequence[int], options: Options, codes: Collection[str]) -> Gathered:
    """`codes` are the words that mean “missing”."""
    source, sorter = layout.source, _Sorter(layout, places, options, codes)
    length = max(source.length(layout.part), 1)
    too_many = InputError(f"{source.name} has more than the limit of {MAX_ROWS:,} rows under its header.")
    above = sum(row <= layout.header_row for row, _ in layout.sample)
    if length >= MAX_ROWS and isinstance(source, TextSource) and source.filled_rows(layout.part) - above > MAX_ROWS:
        raise too_many
    for stretch in layout.stretches:
        report_progress(min(stretch.numbers[0] / length, 1))
        sorter.take_all(stretch)
        if len(sorter.gathered.rows) + len(sorter.between) > MAX_ROWS:
            raise too_many
    return sorter.finish()
