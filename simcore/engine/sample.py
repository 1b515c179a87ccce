"""The data of a block of replications."""

from dataclasses import dataclass, replace

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.streams import BlockStreams


@dataclass(frozen=True)
class Sample:
    """Columns of the shape (replications, n), with 1 for an axis along which one does not vary."""

    columns: Columns
    n: int
    observed: tuple[str, ...]  # those that the fits use, starting with a regressor and its response
    groups: int = 1  # equally long, one after the other
    streams: BlockStreams | None = None  # that it was drawn from, which also serve any resampling of it

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    @property
    def pair(self) -> tuple[Floats, Floats]:
        """What a scatter plot shows."""
        return self[self.observed[0]], self[self.observed[:2][-1]]

    @property
    def count(self) -> int:
        """Of replications."""
        return len(self.streams.wanted) if self.streams else 1

    def _streams_of(self, start: int, stop: int) -> BlockStreams | None:
        return self.streams and self.streams._replace(part=self.streams.wanted[start:stop])

    def part(self, start: int, stop: int) -> "Sample":
        """Those replications."""
        columns = {name: values[start:stop] if len(values) > 1 else values for name, values in self.columns.items()}
        return replace(self, columns=columns, streams=self._streams_of(start, stop))

    def row(self, index: int) -> "Sample":
        """One replication, as columns of the shape (n,)."""
        columns = {name: np.broadcast_to(v[index if len(v) > 1 else 0], self.n) for name, v in self.columns.items()}
        return replace(self, columns=columns, streams=self._streams_of(index, index + 1))
