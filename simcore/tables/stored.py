"""Files that store typed columns, as statistics programs write them. Nothing in them has to be guessed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.model.datasets import LOGICAL, MAX_ROWS, Coding, plain, tidy
from simcore.numbers import listed, typed
from simcore.tables.cells import Entry, Merged, Row, number
from simcore.tables.options import Ambiguous, Options, means_missing
from simcore.tables.words import WordReader

MOST_CELLS = 30_000_000
MOST_UNPACKED = 1_200_000_000  # bytes
SAMPLE_ROWS = 200
_NO_ANSWER = re.compile(r"refus|know\b|no answer|not (applicable|asked|stated)|missing|^(dk|na|n/a)$", re.IGNORECASE)


class Stored(NamedTuple):
    """A column as its file has it."""

    values: Floats | list[str]  # NaN or an empty text is missing
    kind: str = "number"  # of numbers; or date, hours, logical, factor for the codes of its labels, or other
    labels: Mapping[float, str] = {}


def check_size(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MOST_CELLS:
        limits = f"the limits are {MAX_ROWS:,} rows and {MOST_CELLS:,} cells"
        raise InputError(f"{name} has {rows:,} rows of {columns:,} columns, and {limits}. Save a part of it.")


def _coding(stored: Stored, values: Floats) -> Coding:
    """Labels make categories only if every value has one, and not if they only name the ends of a scale."""
    found = np.unique(values[~np.isnan(values)])
    if stored.kind in ("date", "logical"):
        return LOGICAL if stored.kind == "logical" else Coding("date")
    if not (len(found) and np.isin(found, list(stored.labels)).all()):
        return Coding()
    names = [tidy(stored.labels[value]) for value in found.tolist()]
    counts = Counter(names)
    names = [
        name if name and counts[name] == 1 else f"{name} ({value:g})".strip()
        for name, value in zip(names, found, strict=True)
    ]
    return Coding("text" if stored.kind == "factor" else "labelled", tuple(zip(found.tolist(), names, strict=True)))


def coded(stored: Stored, label: str, options: Options, codes: Sequence[str]) -> tuple[Floats, Coding]:
    """`codes` mean “missing”, and may be numbers or labels."""
    if isinstance(stored.values, list):
        # The file has its own mark for what is missing, so NA is a word like any other.
        return WordReader(label, stored.values, range(1, len(stored.values) + 1), options, [*codes, "none"]).levels()
    if stored.kind == "other":
        raise InputError(f"The column {quoted(label)} holds neither numbers nor text.")
    words, values = set(map(plain, codes)) - {"none"}, stored.values.copy()
    absent = [value for value, name in stored.labels.items() if plain(name) in words]
    absent += [found for code in codes if (found := number(code, ".")) is not None and stored.kind != "factor"]
    values[np.isin(values, absent)] = np.nan
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"The column {quoted(label)} is infinite in {listed((np.flatnonzero(infinite) + 1).tolist())}."
        )
    return values, _coding(stored, values)


def check_labels(label: str, values: Floats, stored: Stored, codes: Sequence[str]) -> None:
    """Asks about a number whose label says that it is no answer, or that has a label and lies far from the rest."""
    if stored.kind == "factor" or not stored.labels or "none" in map(plain, codes):
        return
    found = np.unique(values[~np.isnan(values)])
    is_labelled = np.isin(found, list(stored.labels))
    rest = found[~is_labelled]
    for value in found[is_labelled].tolist():
        is_far = len(rest) > 1 and max(rest[0] - value, value - rest[-1]) > max(np.ptp(rest) / 2, 3)
        if is_far or _NO_ANSWER.search(stored.labels[value]):
            raise Ambiguous(
                f"In the column {quoted(label)}, {typed(value)} is labelled {quoted(stored.labels[value])}.",
                [means_missing(label, typed(value)), means_missing(label, "none", "It is a real value")],
            )


def _cells(stored: Stored) -> list[Entry]:
    if isinstance(stored.values, list):
        return list(stored.values)
    coding = _coding(stored, stored.values)
    return ["" if np.isnan(v) else v if coding == Coding() else coding.text_of(v) for v in stored.values.tolist()]


class StoredSource:
    """Its sheets are its tables."""

    name: str
    sheets: list[str]

    def names(self, part: str) -> list[str]:
        raise NotImplementedError

    def descriptions(self, part: str) -> list[str]:
        """What the file says that each column is."""
        raise NotImplementedError

    def length(self, part: str) -> int:
        raise NotImplementedError

    def columns(self, part: str, places: Sequence[int], most: int = MAX_ROWS) -> list[Stored]:
        raise NotImplementedError

    def merged(self, part: str) -> list[Merged]:
        return []

    def numeric(self, part: str) -> list[int]:
        """The places of the columns that have no levels."""
        columns = self.columns(part, range(len(self.names(part))), SAMPLE_ROWS)
        numbers = ((place, one) for place, one in enumerate(columns) if one.kind != "other")
        return [
            place for place, one in numbers if not (isinstance(one.values, list) or _coding(one, one.values).levels)
        ]

    def rows(self, part: str) -> Iterator[Row]:
        """Only the first, to look at."""
        columns = self.columns(part, range(len(self.names(part))), SAMPLE_ROWS)
        return enumerate(map(list, zip(*map(_cells, columns), strict=True)), start=1)
