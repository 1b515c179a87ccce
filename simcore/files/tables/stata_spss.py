"""Stata and SPSS files, through pyreadstat."""

import io
import warnings
from collections.abc import Sequence
from datetime import date, time
from typing import Any

import numpy as np

from simcore.errors import InputError
from simcore.files.tables.stored import MOST_UNPACKED, Stored, StoredSource, check_size
from simcore.files.tables.workbooks import explained
from simcore.model.datasets import MAX_ROWS, days_of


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


class StataOrSpss(StoredSource):
    """The missing values of either program, also those that a user has declared, are missing."""

    def __init__(self, name: str, content: bytes, program: str, encoding: str | None) -> None:
        self.name, self.sheets = name, [name]
        self._content, self._program, self._encoding = content, program, encoding
        self._about = self._read(metadataonly=True)[1]
        self._rows = max(self._about.number_rows or 0, 0)
        if not self._rows:  # an SPSS file need not say
            first = self._about.column_names[:1]
            self._rows = len(self._read(usecols=first, row_limit=MAX_ROWS + 1)[0][first[0]]) if first else 0
        check_size(name, self._rows, len(self._about.column_names))
        if self._rows * sum(self._about.variable_storage_width.values()) > MOST_UNPACKED:
            raise InputError(f"{name} unpacks to more than the limit of {MOST_UNPACKED // 10**6:,} MB.")

    def _read(self, **options: Any) -> tuple[Any, Any]:
        import pyreadstat

        read = pyreadstat.read_dta if self._program == "Stata" else pyreadstat.read_sav
        with explained(self.name, f"a file of {self._program}"), warnings.catch_warnings(action="ignore"):
            return read(io.BytesIO(self._content), output_format="dict", encoding=self._encoding, **options)

    def names(self, part: str) -> list[str]:
        return list(map(str, self._about.column_names))

    def descriptions(self, part: str) -> list[str]:
        return [label or "" for label in self._about.column_labels]

    def length(self, part: str) -> int:
        return self._rows

    def columns(self, part: str, places: Sequence[int], most: int = MAX_ROWS) -> list[Stored]:
        names = [self._about.column_names[place] for place in places]
        table, about = self._read(usecols=names, row_limit=min(most, self._rows))
        with explained(self.name, f"a file of {self._program}"):
            return [_stored(list(table[name]), about.variable_value_labels.get(name, {})) for name in names]
