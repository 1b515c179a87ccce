"""Reads Betahat's own JSON files, trusting nothing in them."""

import json
from pathlib import Path
from typing import Any, TypeVar

from simcore.disk.atomic import read_bytes
from simcore.engine.cancellation import report_progress
from simcore.errors import InputError

T = TypeVar("T")
_DEEPEST = 100
_KINDS: dict[type, str] = {str: "text", bool: "true or false", int: "a whole number", list: "a list", dict: "an object"}


class Record:
    """A JSON object whose fields are checked as they are taken."""

    def __init__(self, fields: object, where: str) -> None:
        if not isinstance(fields, dict):
            raise InputError(f"{where} should be an object.")
        self.fields: dict[str, Any] = fields
        self.where = where

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.fields.get(key, default)
        if type(value) is not kind:
            raise InputError(f"In {self.where}, “{key}” should be {_KINDS[kind]}.")
        return value

    def text(self, key: str, longest: int) -> str:
        text = self.get(key, str, "")
        if len(text) > longest:
            raise InputError(f"In {self.where}, “{key}” is longer than the limit of {longest:,} characters.")
        return text.encode(errors="replace").decode()  # JSON can spell half a character, which no file can hold

    def items(self, key: str, most: int) -> list[Any]:
        items: list[Any] = self.get(key, list, [])
        if len(items) > most:
            raise InputError(f"In {self.where}, there are {len(items):,} {key}, and the limit is {most}.")
        return items

    def unknown(self, *known: str) -> dict[str, Any]:
        """The other fields, to be written back as they came."""
        rest = {key: value for key, value in self.fields.items() if key not in known}
        level: list[Any] = [rest]
        for _ in range(_DEEPEST):
            level = [
                inner
                for v in level
                if isinstance(v, dict | list)
                for inner in (v.values() if isinstance(v, dict) else v)
            ]
        if level:
            raise InputError(f"In {self.where}, a field is nested deeper than the limit of {_DEEPEST}.")
        return rest

    def number(self, key: str, low: float, high: float) -> float:
        value: Any = self.fields.get(key)
        if type(value) not in (int, float) or not low <= value <= high:
            raise InputError(f"In {self.where}, “{key}” should be a number from {low:,} to {high:,}.")
        return value


def parse_json(content: bytes, name: str, kind: str, version: int) -> Record:
    done = due = 0

    def number(text: str) -> float:
        """Being Python, it also lets other threads run while a large file is read."""
        nonlocal done, due
        if (done := done + len(text) + 1) > due:
            due += 100_000
            report_progress(done / len(content))
        return float(text)

    try:
        record = Record(json.loads(content, parse_float=number), name)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or is not JSON: {error}") from None
    if record.fields.get("format") != kind:
        raise InputError(f"{name} is not a {kind.replace('-', ' ').capitalize()} file.")
    if (found := record.get("version", int)) > version:
        raise InputError(f"{name} is from a newer Betahat (format {found}; this one reads up to {version}).")
    record.number("version", 1, version)
    return record


def read_json(path: Path, kind: str, version: int, limit: int) -> Record:
    return parse_json(read_bytes(path, limit), path.name, kind, version)
