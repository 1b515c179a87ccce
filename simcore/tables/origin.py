"""Where a data set came from: enough to read it again, and none of its values."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from simcore.disk.json_file import Record
from simcore.errors import InputError
from simcore.estimators.data.formulas import Formulas, expressions, literal, typeable, typed_text
from simcore.estimators.data.ticking import formula_of
from simcore.model.datasets import Dataset, plain
from simcore.model.expressions import Expr, Name, substituted, walk
from simcore.tables.layout import Layout, find_layout
from simcore.tables.open_table import OpenTable
from simcore.tables.options import CHOICES, DECIMALS, SEPARATORS, Options
from simcore.tables.sources import open_source


def _checksum(names: Sequence[str]) -> int:
    return zlib.crc32(json.dumps(names).encode())


def _renamed(formulas: Formulas, columns: Sequence[str], names: Mapping[Expr, Expr]) -> Formulas:
    given = expressions(formulas, columns)
    return Formulas(**{key: typed_text(substituted(expr, names.get)) for key, expr in given.items()})


def _places(names: Iterable[Expr], form: str) -> dict[Expr, Expr]:
    return {name: Name(form.format(place)) for place, name in enumerate(names)}


def _column_places(layout: Layout) -> dict[Expr, Expr]:
    return _places((Name(typeable(label)) for label in layout.labels), "column{}")


def _level_places(data: Dataset) -> dict[Expr, Expr]:
    return _places((literal(text) for name in sorted(data.names) for _, text in data.coding(name).levels), '"{}."')


def origin_of(table: OpenTable, formulas: Formulas, data: Dataset) -> dict[str, Any] | None:
    """As JSON, in which the model names columns and levels by their places. Pasted cells have none."""
    labels, levels = table.layout.labels, _level_places(data)
    known = {plain(name.name): name for name in levels if isinstance(name, Name)}
    spellings: dict[Expr, Expr] = {
        part: known[plain(part.name)]
        for expr in expressions(formulas, labels).values()
        for part in walk(expr)
        if isinstance(part, Name) and part not in levels and plain(part.name) in known
    }
    formulas = _renamed(formulas, labels, spellings)
    fields = {
        "path": str(table.path and table.path.absolute()),
        "options": {key: value for key, value in asdict(table.options).items() if value not in (None, ())},
        "model": _renamed(formulas, labels, _column_places(table.layout) | levels)._asdict(),
        "checksum": _checksum(formulas),
    }
    return json.loads(json.dumps(fields)) if table.path else None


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


def _formulas(record: Record, table: OpenTable) -> Formulas:
    """Older settings give the places of y and its regressors."""
    layout, changed = table.layout, InputError(f"The columns of {table.layout.source.name} have changed.")
    if "model" not in record.fields:
        places = record.get("columns", list)
        known = all(type(place) is int and 0 <= place < len(layout.names) for place in places) and len(places) > 1
        if not known or _checksum(names := [layout.labels[place] for place in places]) != record.get("checksum", int):
            raise changed
        return Formulas(formula_of(names[0], names[1:]))
    model = Record(record.get("model", dict), record.where)
    formulas = Formulas(*(model.get(key, str, "") for key in Formulas._fields))
    columns = {place: name for name, place in _column_places(layout).items()}
    try:
        formulas = _renamed(formulas, list(map(typed_text, columns)), columns)
    except InputError:
        raise changed from None
    levels = {place: name for name, place in _level_places(table.read(formulas).data).items()}
    if _checksum(formulas := _renamed(formulas, layout.labels, levels)) != record.get("checksum", int):
        raise changed
    return formulas


def open_again(origin: Mapping[str, Any]) -> tuple[OpenTable, Formulas]:
    record = Record(origin, "the remembered table")
    path = Path(record.get("path", str).replace("\0", ""))
    options = _options(Record(record.get("options", dict), record.where))
    layout = find_layout(open_source(path, options.encoding), options)
    return (table := OpenTable(layout, options, path)), _formulas(record, table)
