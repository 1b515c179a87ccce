"""Reads the chosen columns, and accounts for every row that is left out."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import part_of_progress
from simcore.errors import InputError, quoted
from simcore.estimators.data.formulas import Formulas, grouping, needed
from simcore.model.datasets import MAX_COLUMNS, Coding, Dataset, Values, codings_or_none, plain
from simcore.numbers import listed
from simcore.tables.cells import Hours, Merged
from simcore.tables.header import split_number
from simcore.tables.layout import Layout
from simcore.tables.options import Options
from simcore.tables.rows import Gathered, Kind, gather
from simcore.tables.stored import StoredSource, check_labels, coded
from simcore.tables.totals import Totals
from simcore.tables.values import ColumnReader, check_codes
from simcore.tables.words import WordReader

_MOST_STRETCHES = 40
_REMEMBERED = 20_000_000  # values of columns that are not in use


def _stretches(rows: Sequence[int]) -> str:
    runs = ([row for _, row in run] for _, run in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]))
    texts = [str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs]
    more = f" and so on, {len(rows):,} in all" if len(texts) > _MOST_STRETCHES else ""
    return f"row{'s' if len(rows) > 1 else ''} {', '.join(texts[:_MOST_STRETCHES])}{more}"


@dataclass(frozen=True)
class Reading:
    """Every row of the file is empty, the header, in `data`, dropped or skipped."""

    data: Dataset
    dropped: list[int]  # rows with a missing value in a chosen column
    skipped: Mapping[str, list[int]]  # rows that are not data, by the reason

    def about_skipped(self) -> str:
        parts = [f"{_stretches(rows)} ({reason})" for reason, rows in self.skipped.items()]
        return f"Not data, and skipped: {'; '.join(parts)}." if parts else ""


def _codes(layout: Layout, place: int, missing: Sequence[str]) -> list[str]:
    """Those given for this column or for all. A name or a code may itself hold an equals sign."""
    codes = []
    for text in missing:
        splits = [(text[:i], text[i + 1 :]) for i, mark in enumerate(text) if mark == "="]
        name, code = next((split for split in splits if layout.holds(split[:1])), splits[0] if splits else ("", text))
        if not name or layout.place(name) == place:
            codes.append(code.strip())
    return codes


def _read_one(reader: ColumnReader, as_category: bool, makes_groups: bool) -> tuple[Floats, Coding]:
    """Cells that are written differently are different groups, even where they are the same number or day."""
    words = WordReader(reader.label, reader.cells, reader.rows, reader.options, reader.codes)
    try:
        values, coding = words.read(as_category) if words.holds_words() else (reader.read(), Coding())
    except InputError:
        if not as_category:
            raise
        values, coding = words.read(as_category)
    if not (makes_groups and not coding.levels and (twins := words.twins_in(values))):
        return values, coding
    if not as_category:
        raise InputError(
            f"The column {quoted(reader.label)} makes groups, of which {' and '.join(map(quoted, twins))} are two, and "
            "is also used as a number, where those are one. Write any group that you compare it with in quotes."
        )
    return words.levels()


def _fill_merged(gathered: Gathered, merged: Iterable[Merged]) -> None:
    """A cell that is merged down several rows holds for all of them."""
    for place, top, bottom in merged:
        first, stop = bisect_left(gathered.rows, top), bisect_right(gathered.rows, bottom)
        if place in gathered.places and first < stop and gathered.rows[first] == top:
            cells = gathered.columns[gathered.places.index(place)]
            cells[first:stop] = [cells[first]] * (stop - first)


class _Read(NamedTuple):
    table: Floats  # a row for each column
    codings: list[Coding]
    rows: NDArray[np.intp]
    skipped: Mapping[str, list[int]]
    durations: list[int]  # the places of the columns that count hours


def _from_cells(
    layout: Layout, places: Sequence[int], options: Options, categories: Collection[int], groups: Collection[int]
) -> _Read:
    commas = layout.part == "comma" and not options.separator
    if commas and (doubt := split_number(layout.body, len(layout.names), max(places))):
        raise doubt
    codes = [_codes(layout, place, options.missing) for place in places]
    with part_of_progress(0, 0.7):
        gathered = gather(layout, places, options, {plain(code) for own in codes for code in own})
    if not gathered.rows:
        raise InputError(f"{layout.source.name} has no rows of data.")
    _fill_merged(gathered, layout.source.merged(layout.part))
    table, rows, codings = np.empty((len(places), len(gathered.rows))), np.array(gathered.rows, np.intp), []
    which_rows, converted = hashlib.sha256(rows.tobytes()).digest(), layout.converted
    for index, place in enumerate(places):
        key = (place, place in categories, place in groups, options, which_rows)
        reader = ColumnReader(
            layout, layout.labels[place], gathered.columns[index], gathered.rows, options, codes[index]
        )
        with part_of_progress(0.7 + 0.3 * index / len(places), 0.7 + 0.3 * (index + 1) / len(places)):
            found = converted.pop(key, None) or _read_one(reader, place in categories, place in groups)
        table[index], coding = converted[key] = found
        codings.append(coding)
    for oldest in list(converted)[: -max(len(places), _REMEMBERED // len(rows))]:
        converted.pop(oldest, None)
    summed = [index for index, place in enumerate(places) if codings[index] == Coding() and place not in categories]
    cells = [gathered.columns[index] for index in summed]
    if summed and (
        totals := Totals(table[summed], cells, gathered.labels, gathered.set_apart).to_skip(
            options.totals, gathered.rows
        )
    ):
        gathered.skipped[Kind.SUMMARY] += rows[totals].tolist()
        table, rows = np.delete(table, totals, axis=1), np.delete(rows, totals)
    durations = [place for place, own in zip(places, gathered.columns, strict=True) if Hours in map(type, own[:200])]
    return _Read(table, codings, rows, {kind.value: found for kind, found in gathered.skipped.items()}, durations)


def _from_stored(layout: Layout, source: StoredSource, places: Sequence[int], options: Options) -> _Read:
    columns, durations = [], []
    for place, stored in zip(places, source.columns(layout.part, places), strict=True):
        label, codes = layout.labels[place], _codes(layout, place, options.missing)
        values, coding = coded(stored, label, options, codes)
        if not coding.levels or place == places[0]:  # the response counts as a number even if it has levels
            check_labels(label, values, stored, codes)
        columns.append((values, coding))
        durations += [place] if stored.kind == "hours" else []
    table = np.array([values for values, _ in columns])
    return _Read(table, [coding for _, coding in columns], np.arange(1, table.shape[1] + 1), {}, durations)


def read_columns(
    layout: Layout,
    places: Sequence[int],
    options: Options,
    categories: Collection[int] = (),
    gaps: bool = False,
    groups: Collection[int] = (),
) -> Reading:
    """`categories` are those of the `places` that need not hold numbers, and `groups` those that make groups.

    With `gaps`, no row is dropped.
    """
    if layout.doubt:
        raise layout.doubt
    labels, source = tuple(layout.labels[place] for place in places), layout.source
    if len(set(places)) < len(places):
        raise InputError(f"The column {quoted(max(labels, key=labels.count))} is chosen twice.")
    if not 1 <= len(places) <= MAX_COLUMNS:
        raise InputError(f"Choose from 1 to {MAX_COLUMNS} columns.")
    table, codings, rows, skipped, durations = (
        _from_stored(layout, source, places, options)
        if isinstance(source, StoredSource)
        else _from_cells(layout, places, options, categories, groups)
    )
    for place, label, values, coding in zip(places, labels, table, codings, strict=True):
        if coding == Coding() and place not in categories:
            check_codes(label, values, rows, _codes(layout, place, options.missing))
    kept = np.ones(len(rows), bool) if gaps else ~np.isnan(table).any(axis=0)
    if not kept.any() or np.isnan(table).all(axis=1).any():
        raise InputError(f"{source.name} has no row with a number in each of {', '.join(map(quoted, labels))}.")
    dropped = rows[~kept].tolist()
    notes = [f"{quoted(layout.labels[place])} counts hours." for place in durations]
    notes += [f"{len(dropped):,} dropped for a missing value: {listed(dropped)}."] if dropped else []
    data = Dataset(
        source.name,
        labels,
        tuple(Values(column[kept], gaps) for column in table),
        " ".join(notes),
        codings=codings_or_none(
            [coding.occurring(values[kept]) for coding, values in zip(codings, table, strict=True)]
        ),
        rows=Values(rows) if gaps else None,
    )
    return Reading(data, dropped, skipped)


def read_for(layout: Layout, formulas: Formulas, options: Options) -> Reading:
    """The columns that these use, with every row."""
    if layout.doubt:
        raise layout.doubt
    wanted = {layout.labels.index(name): as_category for name, as_category in needed(formulas, layout.labels).items()}
    categories = [place for place in wanted if wanted[place]]
    groups = list(map(layout.labels.index, grouping(formulas, layout.labels)))
    return read_columns(layout, list(wanted), options, categories, gaps=True, groups=groups)
