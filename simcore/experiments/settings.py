"""A parameter is declared once. The form, the command line and saved files all work from that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from simcore.editing.rewriting import with_shows
from simcore.errors import InputError, quoted
from simcore.estimators.data.formulas import Formulas, needed
from simcore.estimators.data.specification import Specification
from simcore.model.datasets import EXAMPLES, Dataset, Values, example
from simcore.model.differences import difference
from simcore.model.mistakes import MAX_CHARACTERS
from simcore.model.parser import parse
from simcore.model.r.translation import own_model
from simcore.model.statements import OWN_DATA, Definition
from simcore.model.table import used_columns
from simcore.numbers import Range, readable
from simcore.theory.laws import ChosenLaw, parse_law

_LONGEST_IN_A_LABEL = 34  # characters


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:8], f"and {len(names) - 8} more"] if len(names) > 8 else names)


def _about_rows(data: Dataset) -> str:
    """What the user's table is called where a file holds it. An example is nobody's data."""
    return "" if data.example else f"{data.title or 'a table'} ({len(data.y):,} rows of {_some(data.names)})"


class Follows(NamedTuple):
    """When the setting `key` changes and this one is not given, it becomes change(that value, its own)."""

    key: str
    change: Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Param:
    key: str
    label: str
    default: Any
    _: KW_ONLY
    display: bool = False  # changes how the draws are shown or judged, not the draws
    shared: bool = False  # only a matter of drawing, so pinned runs follow it
    in_words: bool = False  # the report's own description of the process states it
    in_gist: bool = False  # the foot of a slide states it
    carried: bool = False  # it follows the user to the next tab that has it
    symbol: str = ""  # its name in messages and legends, if not the key
    follows: Follows | None = None
    in_bar: bool = False  # it is chosen above the plots, and not in the form
    # What a new tab opens on, where the default only keeps old files as they were. Presets then leave it alone.
    opens_on: Any = None

    @property
    def name(self) -> str:
        return self.symbol or self.key

    def parse(self, raw: object) -> Any:
        """Takes typed text, a JSON value or an already parsed value. Raises InputError."""
        raise NotImplementedError

    def dump(self, value: Any) -> Any:
        """As JSON that `parse` takes back."""
        return value

    def show(self, value: Any) -> str:
        return str(value)

    def contrast(self, value: Any, others: Sequence[Any]) -> str:
        """What sets a run with this value apart from runs with the others."""
        return f"{self.name} = {self.show(value)}"

    def followed(self, before: Mapping[str, Any], after: Mapping[str, Any]) -> Any:
        """Its value when other settings change and it is not given."""
        if self.follows and after[self.follows.key] != before[self.follows.key]:
            return self.follows.change(after[self.follows.key], after[self.key])
        return after[self.key]

    def survives(self, old: "Param | None", value: Any) -> bool:
        """Whether it keeps the value that it had as `old`, when a model is edited."""
        return self == old

    def is_alike(self, value: Any, other: Any) -> bool:
        """Whether two values that differ do so only in how a run is drawn."""
        return False

    def trimmed(self, values: Mapping[str, Any]) -> Any:
        """Its value without any data that these settings do not use."""
        return values[self.key]

    def own_data(self, value: Any) -> str:
        """What the user's observed data in it are called, if there are any."""
        return ""

    def limits(self) -> dict[str, Any]:
        return {}

    def legal(self) -> str:
        """The legal values, in words."""
        return " | ".join(self.limits()["choices"])


@dataclass(frozen=True)
class Number(Param):
    range: Range
    usual: tuple[float, ...] = ()  # values worth sweeping, if not evenly spaced ones

    def parse(self, raw: object) -> float:
        return self.range.parse(raw, self.name)

    def show(self, value: float) -> str:
        return readable(value, 16 if self.range.whole else 10)

    def limits(self) -> dict[str, Any]:
        return {"min": self.range.low, "max": self.range.high}

    def legal(self) -> str:
        return str(self.range)


@dataclass(frozen=True)
class Slide(Number):
    """How far the points of the panel with its key have moved. They rest at whole numbers."""


@dataclass(frozen=True)
class Choice(Param):
    options: Mapping[str, str]  # value → label

    def parse(self, raw: object) -> str:
        for option in sorted(self.options, key=lambda option: option != raw):
            if option.lower() == str(raw).strip().lower():
                return option
        raise InputError(f"{self.name} must be one of {', '.join(self.options)}; not {quoted(raw)}.")

    def survives(self, old: Param | None, value: str) -> bool:
        return value in self.options

    def limits(self) -> dict[str, Any]:
        return {"choices": list(self.options)}


@dataclass(frozen=True)
class Flag(Param):
    def parse(self, raw: object) -> bool:
        text = str(raw).strip().lower()
        if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise InputError(f"{self.name} must be true or false, not {quoted(raw)}.")
        return text in ("true", "yes", "on", "1")

    def show(self, value: bool) -> str:
        return "true" if value else "false"

    def limits(self) -> dict[str, Any]:
        return {"choices": ["true", "false"]}


@dataclass(frozen=True)
class LawParam(Param):
    families: Mapping[str, type[ChosenLaw]]

    def parse(self, raw: object) -> ChosenLaw:
        if isinstance(raw, dict) and (family := self.families.get(str(raw.get("law")))) and family.observed:
            return family(data=Values(raw.get("values")))
        if isinstance(raw, ChosenLaw) and raw.observed and type(raw) in self.families.values():
            return raw
        return parse_law(str(raw), self.families, self.name)

    def dump(self, value: ChosenLaw) -> Any:
        return {"law": value.name, "values": value.listed().tolist()} if value.observed else str(value)

    def own_data(self, value: ChosenLaw) -> str:
        return f"{len(value.listed()):,} values of {self.name}" if value.observed else ""

    def limits(self) -> dict[str, Any]:
        return {"choices": [family.usage() for family in self.families.values() if not family.observed]}


@dataclass(frozen=True)
class PointsParam(Param):
    """A small sample, written "x,y; x,y; …". It is edited on the plot."""

    most: int

    def parse(self, raw: object) -> tuple[tuple[float, float], ...]:
        pairs: Any = [part.split(",") for part in raw.split(";") if part.strip()] if isinstance(raw, str) else raw
        if not isinstance(pairs, list | tuple) or not all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs):
            raise InputError(f"{self.name} must be written x,y; x,y; … and not {quoted(raw)}.")
        if len(pairs) == 1 or len(pairs) > self.most:
            raise InputError(f"A sample edited by hand has from 2 to {self.most:,} points.")
        place = Range(-1e25, 1e25, (0, 1))
        return tuple((place.parse(x, "A point's x"), place.parse(y, "A point's y")) for x, y in pairs)

    def dump(self, value: tuple[tuple[float, float], ...]) -> Any:
        return [list(pair) for pair in value]

    def show(self, value: tuple[tuple[float, float], ...]) -> str:
        return f"{len(value)} points" if value else "none"

    def legal(self) -> str:
        return f"x,y; x,y; … up to {self.most:,} points"


@dataclass(frozen=True)
class DataParam(Param):
    """A data set, or the name of an example. Never a path: a lecture must not be able to read files."""

    def parse(self, raw: object) -> Dataset:
        if isinstance(raw, Dataset):
            return raw
        return Dataset.undump(raw) if isinstance(raw, dict) else example(str(raw).strip().lower())

    def dump(self, value: Dataset) -> Any:
        return value.example or value.dump()

    def show(self, value: Dataset) -> str:
        return value.title

    def contrast(self, value: Dataset, others: Sequence[Dataset]) -> str:
        """Other columns of one table are told apart by the formula."""
        return super().contrast(value, others) if any(other.title != value.title for other in others) else ""

    def trimmed(self, values: Mapping[str, Any]) -> Dataset:
        data, formulas = values[self.key], Formulas(*(values[key] for key in Formulas._fields))
        return data.only(needed(formulas, data.names)) if formulas.formula else data

    def own_data(self, value: Dataset) -> str:
        return _about_rows(value)

    def limits(self) -> dict[str, Any]:
        return {"choices": list(EXAMPLES)}


@dataclass(frozen=True)
class TableParam(Param):
    """The columns of the table that a model's `data` line names, or None. Never a path."""

    def parse(self, raw: object) -> Dataset | None:
        if raw is None or isinstance(raw, Dataset):
            return raw
        if not isinstance(raw, dict):
            raise InputError(f'{self.name} is set by a line of the model, as in: data "wages.csv".')
        return Dataset.undump(raw)

    def dump(self, value: Dataset | None) -> Any:
        return value and value.dump()

    def show(self, value: Dataset | None) -> str:
        return value.title if value else "none"

    def contrast(self, value: Dataset | None, others: Sequence[Dataset | None]) -> str:
        return self.show(value) if len(set(map(self.show, others))) > 1 else ""

    def trimmed(self, values: Mapping[str, Any]) -> Dataset | None:
        table, model = values[self.key], own_model(values["model"])
        if not (table and model.data) or model.data.source in EXAMPLES:
            return None
        return table.only(used_columns(model, table.names).values() or table.names[:1])

    def own_data(self, value: Dataset | None) -> str:
        return _about_rows(value) if value else ""

    def legal(self) -> str:
        return "as the model’s data line says"


@dataclass(frozen=True)
class FormulaParam(Param):
    """A line of text about the columns of the data."""

    example: str

    def parse(self, raw: object) -> str:
        if not isinstance(raw, str) or len(raw) > MAX_CHARACTERS:
            raise InputError(f"{self.name} must be a text of at most {MAX_CHARACTERS:,} characters.")
        return raw.strip()

    def show(self, value: str) -> str:
        return value or "none"

    def contrast(self, value: str, others: Sequence[str]) -> str:
        if any(len(other) > _LONGEST_IN_A_LABEL for other in others):
            return ""
        return value if "~" in value else f"{self.label.lower()}: {self.show(value)}"

    def legal(self) -> str:
        return f"such as {self.example}"


@dataclass(frozen=True)
class NameChoice(Param):
    """One of the names that the other settings give. Empty is the first of them."""

    names: Callable[[Mapping[str, Any]], list[str]]

    def parse(self, raw: object) -> str:
        return str(raw)

    def show(self, value: str) -> str:
        return value or "the first"

    def legal(self) -> str:
        return "a name"


@dataclass(frozen=True)
class RowParam(Param):
    """The number that one row of the data has in its file, or None."""

    def parse(self, raw: object) -> int | None:
        if raw is None or str(raw).strip().lower() in ("", "none"):
            return None
        return int(Range(1, 1e9, (1, 100), whole=True).parse(raw, "The row"))

    def show(self, value: int | None) -> str:
        return str(value or "none")

    def followed(self, before: Mapping[str, Any], after: Mapping[str, Any]) -> int | None:
        """Other data clear it. The same rows under other numbers, as in a copy for students, renumber it."""
        if after[self.key] is None or after["data"] == before["data"]:
            return after[self.key]
        old, new = Specification.of(before).frame, Specification.of(after).frame
        place = old.place_of(after[self.key])
        return int(new.rows[place]) if place is not None and np.array_equal(old.y, new.y) else None

    def legal(self) -> str:
        return "a row’s number in the file, or none"


@dataclass(frozen=True)
class ModelParam(Param):
    """A model's text. Never a path: a lecture must not be able to read files."""

    def parse(self, raw: object) -> str:
        if not isinstance(raw, str):
            raise InputError(f"{self.name} must be the text of a model.")
        parse(raw)
        return raw

    def show(self, value: str) -> str:
        return parse(value).question or "a typed model"

    def contrast(self, value: str, others: Sequence[str]) -> str:
        return difference(parse(value), list(map(parse, others)))

    def is_alike(self, value: str, other: str) -> bool:
        return with_shows(value, ()) == with_shows(other, ())

    def own_data(self, value: str) -> str:
        names = [one.name for one in parse(value).statements if isinstance(one, Definition) and one.lists_data]
        return f"the values of {_some(names) or 'a list'} in a model" if OWN_DATA in value else ""

    def legal(self) -> str:
        return "a model's text"
