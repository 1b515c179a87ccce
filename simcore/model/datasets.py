"""Observed data, and the examples that ship with Betahat."""

import hashlib
import math
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from betahat_resources import FOLDER
from simcore.engine.arrays import Floats, frozen
from simcore.errors import InputError, quoted

MAX_ROWS = 2_000_000
MAX_COLUMNS = 210  # enough for a fit of 200 coefficients with its filter, weights, effects and clusters
LARGEST = 1e30  # so that fourth powers and their sums stay finite
_EPOCH, _DAYS = datetime(1970, 1, 1), (-719_162, 2_932_896)  # from the year 1 to 9999
_ANSCOMBE = "Anscombe, F. J. (1973), The American Statistician 27, 17–21"
_EZEKIEL = "Ezekiel, M. (1930), Methods of Correlation Analysis"

# name → title, file, y, x, credit
EXAMPLES = {
    "cars": ("Stopping distances", "cars.csv", "dist", "speed", _EZEKIEL),
    **{f"anscombe{i}": (f"Anscombe’s set {i}", "anscombe.csv", f"y{i}", f"x{i}", _ANSCOMBE) for i in range(1, 5)},
}


class Values:
    """A read-only array that compares and hashes by content, so that it can be part of a setting."""

    def __init__(self, values: object, gaps: bool = False) -> None:
        """With `gaps`, NaN or None is a missing value."""
        try:
            if gaps and isinstance(values, list) and None in values:
                values = [math.nan if value is None else value for value in values]
            array = np.array(values)
        except ValueError:
            array = np.array(None)
        if array.ndim != 1 or array.dtype.kind not in "iuf" or not 0 < len(array) <= MAX_ROWS:
            raise InputError(f"A column must be a list of 1 to {MAX_ROWS:,} numbers.")
        array = array.astype(float, copy=False)
        array[np.isnan(array)] = np.nan  # R’s NA has other bits
        self.array: Floats = frozen(array)
        largest = np.fmax.reduce(np.abs(self.array), initial=0) if gaps else np.abs(self.array).max()
        if not (largest == 0 or 1 / LARGEST <= largest <= LARGEST):
            raise InputError(f"A column’s largest value must be of a size from {1 / LARGEST:g} to {LARGEST:g}.")
        self._digest = hashlib.sha256(self.array.data).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Values) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __len__(self) -> int:
        return len(self.array)


def days_of(moment: date) -> float:
    """Since 1970, as R counts a date. A time zone is allowed for."""
    if not isinstance(moment, datetime):
        return (moment - _EPOCH.date()).days
    return (moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or timedelta())) / timedelta(days=1)


Levels = tuple[tuple[float, str], ...]  # each value with its name, in order


class Coding(NamedTuple):
    """What the numbers of a column stand for."""

    kind: str = "number"  # or date, in days since 1970; or text, logical or labelled, which have levels
    levels: Levels = ()

    @classmethod
    def undump(cls, fields: object, values: Floats) -> "Coding":
        match fields:
            case {"kind": "date"}:
                return cls("date")
            case {"kind": "text" | "logical" | "labelled" as kind, "values": list(codes), "levels": list(names)}:
                known = Values(codes).array
                if len(known) == len(names) == len(set(codes)) and np.isin(values[~np.isnan(values)], known).all():
                    return cls(kind, tuple(zip(known.tolist(), (tidy(str(name)) for name in names), strict=True)))
        raise InputError("The levels of a column are damaged.")

    def occurring(self, values: Floats) -> "Coding":
        """Without the levels that these values lack, so that a file tells nothing of rows that it does not hold."""
        if self.kind not in ("text", "labelled"):
            return self
        present = set(np.unique(values).tolist())
        return self._replace(levels=tuple(level for level in self.levels if level[0] in present))

    def text_of(self, value: float) -> str:
        if self.kind == "date" and _DAYS[0] <= value <= _DAYS[1]:
            return str(_EPOCH + timedelta(seconds=round(value * 86_400))).removesuffix(" 00:00:00")
        return dict(self.levels).get(value, f"{value + 0:.15g}")

    def dump(self) -> dict[str, Any]:
        values, names = zip(*self.levels, strict=True) if self.levels else ((), ())
        return {"kind": self.kind} | ({"values": list(values), "levels": list(names)} if values else {})


LOGICAL = Coding("logical", ((0.0, "FALSE"), (1.0, "TRUE")))


@dataclass(frozen=True)
class Dataset:
    """Some columns of a table. Without a formula, the first is y and the others are its regressors."""

    title: str
    names: tuple[str, ...]
    columns: tuple[Values, ...]
    note: str = ""  # a credit, or which rows were dropped
    example: str = field(default="", compare=False)
    codings: tuple[Coding, ...] = ()  # for each column, unless all hold plain numbers
    rows: Values | None = None  # their numbers in the file, if some may have gaps

    def __post_init__(self) -> None:
        if not 1 <= len(self.names) == len(set(self.names)) == len(self.columns) <= MAX_COLUMNS:
            raise InputError(f"A data set needs from 1 to {MAX_COLUMNS} columns, each with another name.")
        if len(set(map(len, filter(None, [*self.columns, self.rows])))) > 1:
            raise InputError("The columns of a data set must be equally long.")

    @property
    def y(self) -> Floats:
        return self.columns[0].array

    @property
    def regressors(self) -> dict[str, Floats]:
        return {name: column.array for name, column in zip(self.names[1:], self.columns[1:], strict=True)}

    def coding(self, name: str) -> Coding:
        return self.codings[self.names.index(name)] if self.codings else Coding()

    def only(self, names: Collection[str]) -> "Dataset":
        """An example stays whole, since it is saved by its name."""
        places = [place for place, name in enumerate(self.names) if name in names]
        if self.example or len(places) == len(self.names):
            return self
        return replace(
            self,
            names=tuple(self.names[place] for place in places),
            columns=tuple(self.columns[place] for place in places),
            codings=codings_or_none([self.coding(self.names[place]) for place in places]),
        )

    def dump(self) -> dict[str, Any]:
        columns = {name: _listed(column.array) for name, column in zip(self.names, self.columns, strict=True)}
        fields: dict[str, Any] = {"title": self.title, "note": self.note, "columns": columns}
        if self.codings:
            fields["codings"] = {name: self.coding(name).dump() for name in self.names if self.coding(name) != Coding()}
        return fields | ({"row_numbers": self.rows.array.astype(int).tolist()} if self.rows else {})

    @classmethod
    def undump(cls, fields: Mapping[str, Any]) -> "Dataset":
        title, note, columns = (fields.get(key) for key in ("title", "note", "columns"))
        coded, rows = fields.get("codings", {}), fields.get("row_numbers")
        if not (
            isinstance(title, str) and isinstance(note, str) and isinstance(columns, dict) and isinstance(coded, dict)
        ):
            raise InputError("A data set needs a title, a note and columns.")
        values = {name: Values(column, gaps=True) for name, column in columns.items()}
        codings = [Coding.undump(coded[name], v.array) if name in coded else Coding() for name, v in values.items()]
        return cls(
            tidy(title),
            tuple(map(tidy, columns)),
            tuple(values.values()),
            tidy(note, 500),
            codings=codings_or_none(codings),
            rows=None if rows is None else Values(rows),
        )


def codings_or_none(codings: Sequence[Coding]) -> tuple[Coding, ...]:
    return tuple(codings) if any(coding != Coding() for coding in codings) else ()


def _listed(values: Floats) -> list[float | None]:
    return np.where(np.isnan(values), None, values).tolist() if np.isnan(values).any() else values.tolist()  # type: ignore[call-overload]


def plain(name: str) -> str:
    """Names match whatever their case, padding or way of composing accents."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def tidy(text: str, longest: int = 200) -> str:
    """A name as one line of printable text."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[: 2 * longest]).split())[:longest]


@cache
def example(name: str) -> Dataset:
    if name not in EXAMPLES:
        raise InputError(f"There is no example {quoted(name)}. There are {', '.join(EXAMPLES)}.")
    title, file, y, x, credit = EXAMPLES[name]
    table = np.genfromtxt(FOLDER / "examples" / file, delimiter=",", names=True)
    return Dataset(title, (y, x), (Values(table[y]), Values(table[x])), f"Data: {credit}.", name)
