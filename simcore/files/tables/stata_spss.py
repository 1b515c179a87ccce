"""Stata and SPSS files, through pyreadstat."""

import io
import warnings
from collections.abc import Sequence
from datetime import date, time
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simcore.errors import InputError
from simcore.files.tables.apart import apart
from simcore.files.tables.stored import MOST_UNPACKED, SAMPLE_ROWS, Stored, StoredSource, check_size
from simcore.files.tables.workbooks import explained
from simcore.model.datasets import MAX_ROWS, days_of

_READ_AT_ONCE = 1_000_000  # cells


def _stored(values: list[Any], labels: dict[Any, str]) -> Stored:
    match next((value for value in values if value is not None and value == value), None):
        case str():
            return Stored([labels.get(value, value) if isinstance(value, str) else "" for value in values])
        case date():
            return Stored(np.array([days_of(v) if isinstance(v, date) else np.nan for v in values], float), "date")
        case time():  # in hours
            values = [v.hour + v.minute / 60 + v.second / 3600 if isinstance(v, time) else None for v in values]
    return Stored(
        np.array(values, float), labels={float(k): str(v) for k, v in labels.items() if not isinstance(k, str)}
    )


class _File(NamedTuple):
    name: str
    content: bytes
    program: str
    encoding: str | None

    def _read(self, **options: Any) -> tuple[Any, Any]:
        import pyreadstat

        read = pyreadstat.read_dta if self.program == "Stata" else pyreadstat.read_sav
        with warnings.catch_warnings(action="ignore"):
            return read(io.BytesIO(self.content), output_format="dict", encoding=self.encoding, **options)

    def columns(self, names: list[str], rows: int) -> list[Stored]:
        table, about = self._read(usecols=names, row_limit=rows)
        return [_stored(list(table[name]), about.variable_value_labels.get(name, {})) for name in names]

    def opened(self) -> tuple[list[str], list[str], int, list[Stored]]:
        """The names and descriptions of its columns, its length, and its first rows."""
        about = self._read(metadataonly=True)[1]
        names, rows = list(about.column_names), max(about.number_rows or 0, 0)
        if names and not rows:  # an SPSS file need not say
            rows = len(self._read(usecols=names[:1], row_limit=MAX_ROWS + 1)[0][names[0]])
        check_size(self.name, rows, len(names))
        if rows * sum(about.variable_storage_width.values()) > MOST_UNPACKED:
            raise InputError(f"{self.name} unpacks to more than the limit of {MOST_UNPACKED // 10**6:,} MB.")
        first = self.columns(names, rows if rows * len(names) <= _READ_AT_ONCE else SAMPLE_ROWS)
        return names, [label or "" for label in about.column_labels], rows, first


class StataOrSpss(StoredSource):
    """The missing values of either program, also those that a user has declared, are missing."""

    def __init__(self, name: str, content: bytes, program: str, encoding: str | None) -> None:
        self.name, self.sheets, self._file = name, [name], _File(name, content, program, encoding)
        with explained(name, f"a file of {program}"):
            self._names, self._descriptions, self._rows, self._first = apart(self._file.opened)

    def names(self, part: str) -> list[str]:
        return list(map(str, self._names))

    def descriptions(self, part: str) -> list[str]:
        return self._descriptions

    def length(self, part: str) -> int:
        return self._rows

    def columns(self, part: str, places: Sequence[int], most: int = MAX_ROWS) -> list[Stored]:
        first, rows = [self._first[place] for place in places], min(most, self._rows)
        if all(len(one.values) >= rows for one in first):
            return [one._replace(values=one.values[:rows]) for one in first]
        with explained(self.name, f"a file of {self._file.program}"):
            return apart(partial(self._file.columns, [self._names[place] for place in places], rows))
