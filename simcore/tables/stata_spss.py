"""Stata and SPSS files, through pyreadstat."""

import io
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simcore.errors import InputError
from simcore.model.datasets import MAX_ROWS, days_of
from simcore.tables.apart import apart
from simcore.tables.stored import MOST_UNPACKED, SAMPLE_ROWS, Stored, StoredSource, check_size
from simcore.tables.workbooks import explained

_READ_AT_ONCE = 1_000_000  # cells


# By how a format starts: the kind of value, the file's units in one day or hour, and the day from which it counts
_TIMES = {
    r"%-?t[cC]HH": ("hours", 3_600_000, None),
    r"%-?t[cC]": ("date", 86_400_000, date(1960, 1, 1)),
    r"%-?t?d": ("date", 1, date(1960, 1, 1)),
    r"[AEJS]?DATE|YMDHMS": ("date", 86_400, date(1582, 10, 14)),
    r"[DM]?TIME": ("hours", 3600, None),
}


def _stored(values: list[Any], labels: dict[Any, str], form: str) -> Stored:
    """`form` is the format in which its program shows it."""
    if any(isinstance(value, str) for value in values):
        return Stored([labels.get(value, value) if isinstance(value, str) else "" for value in values])
    numbers = np.array(values, float)
    for pattern, (kind, units, first_day) in _TIMES.items():
        if re.match(pattern, form):
            return Stored((numbers + (days_of(first_day) * units if first_day else 0)) / units, kind)
    return Stored(numbers, labels={float(k): str(v) for k, v in labels.items() if not isinstance(k, str)})


class _File(NamedTuple):
    name: str
    content: bytes
    program: str
    encoding: str | None

    def _read(self, **options: Any) -> tuple[Any, Any]:
        import pyreadstat

        read = pyreadstat.read_dta if self.program == "Stata" else pyreadstat.read_sav
        options |= {"output_format": "dict", "disable_datetime_conversion": True}  # which would wrap at 24 hours
        with warnings.catch_warnings(action="ignore"):
            if self.program == "Stata" and not self.encoding:  # before version 14 it has no mark of an encoding
                with suppress(UnicodeError, pyreadstat.ReadstatError):
                    return read(io.BytesIO(self.content), encoding="utf-8", **options)
            return read(io.BytesIO(self.content), encoding=self.encoding, **options)

    def columns(self, names: list[str], rows: int) -> list[Stored]:
        table, about = self._read(usecols=names, row_limit=rows)
        labels, forms = about.variable_value_labels, about.original_variable_types
        return [_stored(list(table[name]), labels.get(name, {}), forms.get(name) or "") for name in names]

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
