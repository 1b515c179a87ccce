"""Turns the chosen columns into numbers, and accounts for every row that is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from simcore.engine.cancellation import part_of_progress
from simcore.errors import InputError, quoted
from simcore.files.tables.cells import plain
from simcore.files.tables.header import split_number
from simcore.files.tables.layout import Layout
from simcore.files.tables.options import Options
from simcore.files.tables.rows import Kind, gather
from simcore.files.tables.totals import Totals
from simcore.files.tables.values import ColumnReader, listed
from simcore.model.datasets import MAX_COLUMNS, Dataset, Values

_MOST_STRETCHES = 40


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


def read_columns(layout: Layout, places: Sequence[int], options: Options) -> Reading:
    """`places` are the columns of y and of the regressors."""
    if layout.doubt:
        raise layout.doubt
    labels = tuple(layout.labels[place] for place in places)
    if len(set(places)) < len(places):
        raise InputError(f"The column {quoted(max(labels, key=labels.count))} is chosen twice.")
    if not 2 <= len(places) <= MAX_COLUMNS:
        raise InputError(f"Choose y and from 1 to {MAX_COLUMNS - 1} regressors.")
    commas = layout.part == "comma" and not options.separator
    if commas and (doubt := split_number(layout.body, len(layout.names), max(places))):
        raise doubt
    codes = [_codes(layout, place, options.missing) for place in places]
    with part_of_progress(0, 0.7):
        gathered = gather(layout, places, options, {plain(code) for own in codes for code in own})
    readers = [
        ColumnReader(layout, label, cells, gathered.rows, options, own)
        for label, cells, own in zip(labels, gathered.columns, codes, strict=True)
    ]
    table, rows = np.empty((len(places), len(gathered.rows))), np.array(gathered.rows, int)
    for index, reader in enumerate(readers):
        with part_of_progress(0.7 + 0.3 * index / len(places), 0.7 + 0.3 * (index + 1) / len(places)):
            table[index] = reader.read()
    if totals := Totals(table, gathered.columns, gathered.labels, gathered.set_apart).to_skip(
        options.totals, gathered.rows
    ):
        gathered.skipped[Kind.SUMMARY] += rows[totals].tolist()
        table, rows = np.delete(table, totals, axis=1), np.delete(rows, totals)
    for reader, values in zip(readers, table, strict=True):
        reader.check_codes(values, rows)
    complete = ~np.isnan(table).any(axis=0)
    if not complete.any():
        raise InputError(f"{layout.source.name} has no row with a number in each of {', '.join(map(quoted, labels))}.")
    dropped = rows[~complete].tolist()
    note = f"{len(dropped):,} dropped for a missing value: {listed(dropped)}." if dropped else ""
    data = Dataset(layout.source.name, labels, tuple(Values(column[complete]) for column in table), note)
    return Reading(data, dropped, {kind.value: found for kind, found in gathered.skipped.items()})
