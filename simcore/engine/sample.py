"""The data of a block of replications."""

from dataclasses import dataclass

import numpy as np

from simcore.engine.arrays import Columns, Floats


@dataclass(frozen=True)
class Sample:
    """Columns of the shape (replications, n), with 1 for an axis along which one does not vary."""

    columns: Columns
    n: int
    observed: tuple[str, ...]  # those that the fits use, starting with a regressor and its response
    groups: int = 1  # equally long, one after the other

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    @property
    def pair(self) -> tuple[Floats, Floats]:
        """What a scatter plot shows."""
        return self[self.observed[0]], self[self.observed[:2][-1]]

    def row(self, index: int) -> "Sample":
        """One replication, as columns of the shape (n,)."""
        columns = {name: np.broadcast_to(v[index if len(v) > 1 else 0], self.n) for name, v in self.columns.items()}
        return Sample(columns, self.n, self.observed, self.groups)
