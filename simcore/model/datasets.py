"""Observed data, and the examples that ship with Betahat."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from betahat_resources import FOLDER
from simcore.engine.arrays import Floats, frozen
from simcore.errors import InputError, quoted

MAX_ROWS = 2_000_000
MAX_COLUMNS = 40
LARGEST = 1e30  # so that fourth powers and their sums stay finite
_ANSCOMBE = "Anscombe, F. J. (1973), The American Statistician 27, 17–21"
_EZEKIEL = "Ezekiel, M. (1930), Methods of Correlation Analysis"

# name → title, file, y, x, credit
EXAMPLES = {
    "cars": ("Stopping distances", "cars.csv", "dist", "speed", _EZEKIEL),
    **{f"anscombe{i}": (f"Anscombe’s set {i}", "anscombe.csv", f"y{i}", f"x{i}", _ANSCOMBE) for i in range(1, 5)},
}


class Values:
    """A read-only array that compares and hashes by content, so that it can be part of a setting."""

    def __init__(self, values: object) -> None:
        try:
            array = np.array(values)
        except ValueError:
            array = np.array(None)
        if array.ndim != 1 or array.dtype.kind not in "iuf" or not 0 < len(array) <= MAX_ROWS:
            raise InputError(f"A column must be a list of 1 to {MAX_ROWS:,} numbers.")
        self.array: Floats = frozen(array.astype(float, copy=False))
        largest = np.abs(self.array).max()
        if not (largest == 0 or 1 / LARGEST <= largest <= LARGEST):
            raise InputError(f"A column’s largest value must be of a size from {1 / LARGEST:g} to {LARGEST:g}.")
        self._digest = hashlib.sha256(self.array.data).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Values) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __len__(self) -> int:
        return len(self.array)


@dataclass(frozen=True)
class Dataset:
    """The complete rows of the chosen columns: y first, then the regressors."""

    title: str
    names: tuple[str, ...]
    columns: tuple[Values, ...]
    note: str = ""  # a credit, or which rows were dropped
    example: str = field(default="", compare=False)
    origin: Mapping[str, Any] | None = field(default=None, compare=False)  # its file, which no lecture records

    def __post_init__(self) -> None:
        if not 2 <= len(self.names) == len(set(self.names)) == len(self.columns) <= MAX_COLUMNS:
            raise InputError(f"A data set needs y and from 1 to {MAX_COLUMNS - 1} regressors, each a different column.")
        if len(set(map(len, self.columns))) > 1:
            raise InputError("The columns of a data set must be equally long.")

    @property
    def y(self) -> Floats:
        return self.columns[0].array

    @property
    def regressors(self) -> dict[str, Floats]:
        return {name: column.array for name, column in zip(self.names[1:], self.columns[1:], strict=True)}

    def coming_from(self, origin: Mapping[str, Any]) -> "Dataset":
        return replace(self, origin=origin)

    def dump(self) -> dict[str, Any]:
        columns = {name: column.array.tolist() for name, column in zip(self.names, self.columns, strict=True)}
        return {"title": self.title, "note": self.note, "columns": columns}

    @classmethod
    def undump(cls, fields: Mapping[str, Any]) -> "Dataset":
        title, note, columns = (fields.get(key) for key in ("title", "note", "columns"))
        if not (isinstance(title, str) and isinstance(note, str) and isinstance(columns, dict)):
            raise InputError("A data set needs a title, a note and columns.")
        return cls(tidy(title), tuple(map(tidy, columns)), tuple(map(Values, columns.values())), tidy(note, 500))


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
