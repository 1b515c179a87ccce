"""Finds the table in a file from its first rows: the sheet or separator, the header and the columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.estimators.data.formulas import CONSTANTS, Formulas, parsed, uses
from simcore.lazy import lazy
from simcore.model.datasets import Coding, plain, tidy
from simcore.tables.cells import Entry, Row, as_text, is_number, is_word
from simcore.tables.header import find_header, has_row_names, header_cells, numeric_columns
from simcore.tables.options import SEPARATORS, Ambiguous, Answer, Options
from simcore.tables.sources import Source, TextSource
from simcore.tables.stored import StoredSource
from simcore.tables.stretches import Stretches

_SAMPLE = 200  # rows
_MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Layout:
    source: Source
    part: str  # the sheet, or the separator
    header_row: int  # 0 if there is none
    header: list[Entry]
    names: list[str]  # as in the header; they may repeat
    sample: list[Row]  # the first rows, also those above the header
    doubt: InputError | None = None  # what must be settled before any of it is used

    @property
    def body(self) -> list[Row]:
        return [row for row in self.sample if row[0] > self.header_row]

    @lazy
    def stretches(self) -> Stretches:
        return Stretches(self.source, self.part, self.header_row)

    @lazy
    def converted(self) -> dict[object, tuple[Floats, Coding]]:
        """The columns that were last read, by all that their values depend on."""
        return {}

    @lazy
    def labels(self) -> list[str]:
        """The names, made different."""
        counts = Counter(map(plain, self.names))
        return [
            name if counts[plain(name)] == 1 else f"{name} (column {i})" for i, name in enumerate(self.names, start=1)
        ]

    def numeric(self) -> list[int]:
        if isinstance(self.source, StoredSource):
            return self.source.numeric(self.part)
        return [place for place in numeric_columns(self.body) if place < len(self.names)]

    def place(self, name: str) -> int:
        for names, same in ((self.labels, str), (self.names, tidy), (self.labels, plain), (self.names, plain)):
            found = [index for index, own in enumerate(names) if same(own) == same(name)]
            if len(found) == 1:
                return found[0]
        if found:
            choices = " or ".join(f"“{self.labels[index]}”" for index in found[:3])
            raise InputError(f"{self.source.name} has {len(found)} columns called {quoted(name)}. Name {choices}.")
        if not self.numeric():
            raise self.doubt or InputError(f"{self.source.name} has no rows of numbers.")
        listed = ", ".join(map(quoted, self.labels[:20])) + (", …" if len(self.names) > 20 else "")
        message = f"{self.source.name} has no column {quoted(name)}. It has {listed}."
        if isinstance(self.source, TextSource) and self.source.encoding.startswith("cp") and not name.isascii():
            message += f" It was read as {self.source.encoding}; --encoding names another."
        raise InputError(message)

    def holds(self, wanted: Sequence[str]) -> bool:
        return set(map(plain, wanted)) <= set(map(plain, [*self.names, *self.labels]))


def _first_rows(rows: Iterator[Row], header_row: int | None) -> list[Row]:
    sample = list(islice(rows, _SAMPLE))
    while sample and header_row and sample[-1][0] <= header_row and (more := list(islice(rows, _SAMPLE))):
        sample = [*sample[-1:], *more]
    return sample


def _sample(source: Source, part: str, header_row: int | None) -> tuple[list[Row], InputError | None]:
    """Broken quotes are told of only if this turns out to be the separator."""
    try:
        sample, broken = _first_rows(source.rows(part), header_row), None
    except InputError as error:
        if not isinstance(source, TextSource):
            raise
        sample, broken = _first_rows(source.unquoted_rows(part), header_row), error
    if not sample:
        raise InputError(f"{source.name} is empty.")
    if max(len(cells) for _, cells in sample) > _MOST_COLUMNS:
        raise InputError(f"{source.name} has more than the limit of {_MOST_COLUMNS:,} columns.")
    return sample, broken


def _layout(source: Source, part: str, options: Options, header_row: int | None) -> Layout:
    sample, broken = _sample(source, part, header_row)
    if isinstance(source, StoredSource):
        stored = [tidy(name) or f"column {i}" for i, name in enumerate(source.names(part), start=1)]
        return Layout(source, part, 0, [], stored, sample)
    number, doubt = find_header(sample, part) if header_row is None else (header_row, None)
    header = next((cells for row, cells in sample if row == number), [])
    if number and not header:
        raise InputError(f"Row {number} of {source.name} is empty, so it cannot be the header.")
    body = {row: cells for row, cells in sample if row > number and any(map(is_number, cells))}
    names = [""] * max(map(len, body.values()), default=0)
    if header:
        names = [tidy(as_text(cell)) for cell in header_cells(header, part)]
    if (
        isinstance(source, TextSource)
        and names
        and body
        and all(len(cells) == len(names) + 1 for cells in body.values())
    ):
        named = (
            options.row_names == "yes"
            if options.row_names
            else has_row_names(names, list(body.values()), source.line(min(body)))
        )
        if isinstance(named, Ambiguous):
            doubt = doubt or named
        elif named:
            names.insert(0, "")
    names = [name or f"column {i}" for i, name in enumerate(names, start=1)]
    return Layout(source, part, number, header, names, sample, broken or doubt)


def _tidiness(layout: Layout) -> float:
    """How much like a table of numbers the file looks under one separator."""
    rows = [cells for _, cells in layout.body if any(map(is_number, cells))]
    if len(layout.names) < 2 or not rows:
        return 0.0
    even = sum(len(cells) == len(layout.names) or cells[len(layout.names) :] == [""] for cells in rows) / len(rows)
    clean = sum(not is_word(cell) for cells in rows for cell in cells) / sum(map(len, rows))
    return even + clean + len(rows) / len(layout.sample) + bool(layout.header_row)


def _with_names(layout: Layout, options: Options, wanted: Sequence[str]) -> Layout:
    """Names that stand in another row say which is the header, as choosing that row in the preview does."""
    if options.header_row is None and not (layout.holds(wanted) or isinstance(layout.source, StoredSource)):
        for row, cells in layout.sample:
            if set(map(plain, wanted)) <= {plain(as_text(cell)) for cell in header_cells(cells, layout.part)}:
                return _layout(layout.source, layout.part, options, row)
    return layout


def _parts(source: Source, options: Options) -> list[str]:
    if not source.sheets:
        return [options.separator] if options.separator else list(SEPARATORS)
    if options.sheet is None:
        return source.sheets
    if found := [sheet for sheet in source.sheets if plain(sheet) == plain(options.sheet)]:
        return found[:1]
    raise InputError(f"{source.name} has no sheet {quoted(options.sheet)}. It has {', '.join(source.sheets)}.")


def find_layout(source: Source, options: Options, wanted: Sequence[str] = ()) -> Layout:
    """`wanted` are column names that the table is known to have. They matter only if it is not found to have them."""
    layouts, failures = [], []
    for part in _parts(source, options):
        try:
            layouts.append(_layout(source, part, options, options.header_row))
        except InputError as error:
            failures.append(error)
    if not layouts:
        raise failures[0]
    if not source.sheets:
        layouts.sort(key=_tidiness, reverse=True)
        best = next(
            (found for one in layouts if (found := _with_names(one, options, wanted)).holds(wanted)), layouts[0]
        )
        if failures and not (_tidiness(best) and best.holds(wanted)):
            raise failures[0]
        return best
    layouts = [_with_names(layout, options, wanted) for layout in layouts]
    holding = [layout for layout in layouts if layout.holds(wanted) and layout.numeric()]
    fitting = [layout for layout in holding if len(layout.numeric()) > 1] or holding
    if len(fitting) > 1 and wanted:
        answers = [Answer(layout.part, "sheet", layout.part) for layout in fitting[:5]]
        raise Ambiguous(f"{len(fitting)} sheets of {source.name} have these columns.", answers)
    return (fitting or layouts)[0]


def layout_for(source: Source, options: Options, formulas: Formulas) -> Layout:
    """Which of several sheets, or which row is the header, can follow from the names in a formula."""
    try:
        names = [name for name, _ in uses(parsed(formulas.formula, True)) if name not in (*CONSTANTS, ".")]
    except InputError:  # it is told of once the columns are known
        names = []
    return find_layout(source, options, names)
