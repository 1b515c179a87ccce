"""A table that stays open, so that a new formula can read further columns of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from simcore.estimators.data.formulas import Formulas, grouping, needed
from simcore.model.datasets import Dataset
from simcore.tables.columns import Reading, read_for
from simcore.tables.layout import Layout
from simcore.tables.options import Options
from simcore.tables.stored import StoredSource

_REMEMBERED = 4


class Heading(NamedTuple):
    name: str
    is_number: bool
    description: str = ""


@dataclass
class OpenTable:
    layout: Layout
    options: Options
    path: Path | None  # none for pasted cells
    _readings: dict[object, Reading] = field(default_factory=dict)
    _given: set[int] = field(default_factory=set)

    def headings(self) -> list[Heading]:
        layout, numeric = self.layout, set(self.layout.numeric())
        stored = isinstance(layout.source, StoredSource) and layout.source.descriptions(layout.part)
        said = stored or [""] * len(layout.labels)
        return [Heading(name, place in numeric, said[place]) for place, name in enumerate(layout.labels)]

    def read(self, formulas: Formulas) -> Reading:
        """Raises InputError, which may be a question."""
        labels = self.layout.labels
        key = (self.options, frozenset(needed(formulas, labels).items()), frozenset(grouping(formulas, labels)))
        reading = self._readings.get(key) or read_for(self.layout, formulas, self.options)
        self._readings = dict([*self._readings.items(), (key, reading)][-_REMEMBERED:])
        self._given.add(hash(reading.data))
        return reading

    def gave(self, data: Dataset) -> bool:
        return hash(data) in self._given
