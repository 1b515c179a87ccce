"""Where a data set came from: enough to read it again, and none of its values."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from simcore.errors import InputError
from simcore.files.json_file import Record
from simcore.files.tables.columns import read_columns
from simcore.files.tables.layout import find_layout
from simcore.files.tables.options import CHOICES, DECIMALS, SEPARATORS, Options
from simcore.files.tables.sources import open_source
from simcore.model.datasets import Dataset


def _checksum(names: Sequence[str]) -> int:
    return zlib.crc32(json.dumps(names).encode())


def origin_of(data: Dataset, path: Path, options: Options, places: Sequence[int]) -> dict[str, Any]:
    """As JSON."""
    given = {key: value for key, value in asdict(options).items() if value not in (None, ())}
    return json.loads(
        json.dumps(
            {"path": str(path.absolute()), "options": given, "columns": places, "checksum": _checksum(data.names)}
        )
    )


def _options(record: Record) -> Options:
    kinds: dict[str, type] = {"header_row": int, "missing": list}
    given: dict[str, Any] = {
        f.name: record.get(f.name, kinds.get(f.name, str)) for f in fields(Options) if f.name in record.fields
    }
    legal = {"separator": SEPARATORS, "decimal": DECIMALS, **{key: values for key, (values, _) in CHOICES.items()}}
    if any(key in legal and value not in legal[key] for key, value in given.items()):
        raise InputError("The way to read it is damaged.")
    given["missing"] = tuple(map(str, given.get("missing", ())))
    return Options(**given)


def read_again(origin: Mapping[str, Any]) -> Dataset:
    record = Record(origin, "the remembered table")
    path, places = Path(record.get("path", str).replace("\0", "")), record.get("columns", list)
    options = _options(Record(record.get("options", dict), record.where))
    layout = find_layout(open_source(path, options.encoding), options)
    known = all(type(place) is int and 0 <= place < len(layout.names) for place in places)
    if not known or _checksum([layout.labels[place] for place in places]) != record.get("checksum", int):
        raise InputError(f"The columns of {path.name} have changed.")
    return read_columns(layout, places, options).data.coming_from(origin)
