"""Turns the chosen columns into numbers, and accounts for every row that is left out."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from simcore.errors import InputError, quoted
from simcore.files.tables.cells import Cell, as_text, is_missing, is_number, number
from simcore.files.tables.layout import Layout, plain
from simcore.files.tables.options import DECIMALS, Ambiguous, Answer, Options
from simcore.files.tables.rows import gather, summary_rows
from simcore.numbers import typed
from simcore.stats.arrays import Floats
from simcore.stats.datasets import MAX_COLUMNS, Dataset, Values

OnProgress = Callable[[float], None]  # takes the share done, and may raise to cancel

_CODE = re.compile(r"-9|-?(9{2,}[78]?|8{3,}|7{3,})(\.(9+|25))?")
_ORDINARY = re.compile(r"(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?\n)*", re.ASCII)
_UNIT = re.compile(r"[-−+]?[\d.,]+\s?([^\W\d_]{1,10}(/[^\W\d_]{1,5})?|°[CF]?)")
_CHUNK = 4096


@dataclass(frozen=True)
class Reading:
    data: Dataset
    dropped: list[int]  # rows with a missing value in a chosen column
    skipped: list[int]  # rows under the header that are not data: units, notes, totals


def listed(rows: Sequence[int], most: int = 10) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:most]))}{more}"


def _without_unit(cells: list[Cell]) -> list[Cell]:
    """Takes “cm” off “173 cm”, if every value of the column has just that unit."""
    known = (cell for cell in cells if not is_missing(cell))
    match = _UNIT.fullmatch(str(next(known, "")))
    if not (match and all(isinstance(cell, str) and cell.endswith(match[1]) for cell in known)):
        return cells
    return [cell if is_missing(cell) else str(cell).removesuffix(match[1]).strip() for cell in cells]


def _evidence(cells: Sequence[Cell]) -> tuple[dict[str, int], int | None]:
    """The first cell that only each mark can read, and the first that both read differently."""
    only: dict[str, int] = {}
    unclear = None
    for index, cell in enumerate(cells):
        if isinstance(cell, str) and (("." in cell and "." not in only) or ("," in cell and "," not in only)):
            point, comma = number(cell, "."), number(cell, ",")
            if (point is None) != (comma is None):
                only.setdefault("," if point is None else ".", index)
            elif point != comma:
                unclear = index if unclear is None else unclear
    return only, unclear


def _decimal_mark(layout: Layout, label: str, cells: list[Cell], rows: list[int]) -> str:
    only, unclear = _evidence(cells)
    if len(only) == 2:
        examples = " and ".join(f"{quoted(cells[index])} in row {rows[index]}" for index in sorted(only.values()))
        raise InputError(f"The column {quoted(label)} mixes decimal marks: {examples}.")
    if only or unclear is None:
        return next(iter(only), ".")
    others = ([cells[place] for _, cells in layout.body if place < len(cells)] for place in layout.numeric())
    marks, cell = {mark for other in others for mark in _evidence(other)[0]}, str(cells[unclear])
    if len(marks) == 1:
        return marks.pop()
    if layout.part == "comma" and "." in cell:  # where commas separate, points are decimal
        return "."
    readings = {name: typed(number(cell, mark) or 0) for name, mark in DECIMALS.items()}
    question = (
        f"In the column {quoted(label)}, row {rows[unclear]}, {quoted(cell)} could be {' or '.join(readings.values())}."
    )
    raise Ambiguous(question, [Answer(f"It is {value}", "decimal", name) for name, value in readings.items()])


def _numbers(
    label: str, cells: list[Cell], rows: list[int], mark: str, codes: Sequence[str], tell: Callable[[], None]
) -> Floats:
    """NaN where a value is missing."""
    words, values = set(map(plain, codes)), np.empty(len(cells))

    def read(index: int) -> float:
        cell = cells[index]
        if (value := number(cell, mark)) is not None:
            return value
        if is_missing(cell) or plain(as_text(cell)) in words:
            return math.nan
        question = f"In the column {quoted(label)}, row {rows[index]}, {quoted(cell)} is not a number."
        if is_number(cell):
            raise InputError(f"{question} It has the other decimal mark.")
        raise Ambiguous(question, [Answer("It means missing", "missing", as_text(cell)[:100])])

    for start in range(0, len(cells), _CHUNK):
        tell()
        chunk = cells[start : start + _CHUNK]
        text = "\n".join(map(str, chunk)) + "\n"
        text = text.replace(",", ".") if mark == "," and "." not in text else text if mark == "." else ""
        ordinary = text.count("\n") == len(chunk) and _ORDINARY.fullmatch(text)  # then a chunk is read at once
        places = range(start, start + len(chunk))
        values[start : places.stop] = list(map(float, text.split()) if ordinary else map(read, places))
    for code in codes:
        values[values == next((v for v in (number(code, mark), number(code, ".")) if v is not None), math.nan)] = np.nan
    if (infinite := np.isinf(values)).any():
        index = int(infinite.argmax())
        raise InputError(f"In the column {quoted(label)}, row {rows[index]}, {quoted(cells[index])} is infinite.")
    return values


def _refuse_codes(label: str, values: Floats, rows: list[int]) -> None:
    """Asks about a value such as −9999 that lies far from the rest."""
    distinct = np.unique(values[~np.isnan(values)])
    ends = {*distinct[:3].tolist(), *distinct[-3:].tolist()}
    suspects = [value for value in ends if _CODE.fullmatch(typed(value))]
    rest = distinct[~np.isin(distinct, suspects)]
    for value in sorted(suspects) if len(rest) > 1 else []:
        gap, span = max(rest[0] - value, value - rest[-1]), rest[-1] - rest[0]
        if gap > (1.5 if abs(value) > 900 else 3) * span or (value < 0 <= rest[0] and (value <= -99 or gap > span)):
            where = listed([rows[index] for index in np.flatnonzero(values == value)], 3)
            question = (
                f"In the column {quoted(label)}, {typed(value)} ({where}) is far from the rest and may mean “missing”."
            )
            answers = [
                Answer("It means missing", "missing", typed(value)),
                Answer("It is a real value", "missing", "none"),
            ]
            raise Ambiguous(question, answers)


def read_columns(
    layout: Layout, places: Sequence[int], options: Options, tell: OnProgress = lambda share: None
) -> Reading:
    """`places` are the columns of y and of the regressors."""
    labels = tuple(layout.labels[place] for place in places)
    if len(set(places)) < len(places):
        raise InputError(f"The column {quoted(max(labels, key=labels.count))} is chosen twice.")
    if not 2 <= len(places) <= MAX_COLUMNS:
        raise InputError(f"Choose y and from 1 to {MAX_COLUMNS - 1} regressors.")
    gathered = gather(layout, places, lambda share: tell(0.7 * share))
    rows, columns = gathered.rows, gathered.columns
    table = np.empty((len(places), len(rows)))
    for index, (label, cells) in enumerate(zip(labels, columns, strict=True)):
        cells = _without_unit(cells)
        if cells and not any(map(is_number, cells)):
            raise InputError(f"The column {quoted(label)} holds no numbers: row {rows[0]} has {quoted(cells[0])}.")
        mark = DECIMALS[options.decimal] if options.decimal else _decimal_mark(layout, label, cells, rows)
        still_wanted = partial(tell, 0.7 + 0.3 * index / len(places))
        table[index] = _numbers(label, cells, rows, mark, options.missing, still_wanted)
    if count := summary_rows(gathered, table, options.totals):
        gathered.skip_last(count)
        table = table[:, :-count]
    for label, values in zip(labels, table, strict=True):
        if "none" not in map(plain, options.missing):
            _refuse_codes(label, values, rows)
    complete = ~np.isnan(table).any(axis=0)
    if not complete.any():
        raise InputError(f"{layout.source.name} has no row with a number in each of {', '.join(map(quoted, labels))}.")
    dropped = [rows[index] for index in np.flatnonzero(~complete).tolist()]
    note = f"{len(dropped):,} dropped for a missing value: {listed(dropped)}." if dropped else ""
    return Reading(
        Dataset(layout.source.name, labels, tuple(Values(c[complete]) for c in table), note),
        dropped,
        sorted(gathered.skipped),
    )
