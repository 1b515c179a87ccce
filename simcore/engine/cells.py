"""A cell is one process to repeat. Its fits come in blocks that depend on the cell alone."""

import sys
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.streams import BlockStreams
from simcore.estimators.line import coefficients
from simcore.lazy import lazy
from simcore.model.process import Randomness, Sample

BLOCK_NUMBERS = 2**17  # fits in the processor's cache, and ends soon enough to cancel


class Source(Protocol):
    """A frozen dataclass that draws samples of size n."""

    @property
    def n(self) -> int: ...

    @property
    def cost(self) -> int:
        """How many values of regressors one sample has."""

    def draw(self, random: Randomness) -> Sample: ...


S = TypeVar("S", bound=Source)


@dataclass(frozen=True)
class Cell(Generic[S]):
    name: str  # also names its random stream
    process: S
    seed: int
    measure: Callable[..., Columns] = coefficients  # (sample, *options) → a value per replication
    options: tuple[Any, ...] = ()
    sizes: tuple[int, ...] = ()  # if given, fit i has sample size sizes[i], over and over
    pooled: int | tuple[int, ...] = 1  # how many fits each row averages
    due: tuple[int, ...] = ()  # if given, the m at which each row appears; otherwise row i at m = i
    given: tuple[tuple[float, float], ...] = ()  # observed (x, y) that stand in for the first sample

    def rows_at(self, m: int) -> int:
        return bisect_right(self.due, m) if self.due else m

    def fits_for(self, rows: int) -> int:
        return rows * self.pooled if isinstance(self.pooled, int) else self._pool_edges[rows]

    def rows_from(self, fits: int) -> int:
        return fits // self.pooled if isinstance(self.pooled, int) else bisect_right(self._pool_edges, fits) - 1

    def reach(self, fits: int) -> int:
        """The largest m that this many fits can show."""
        rows = self.rows_from(fits)
        if not self.due:
            return rows
        return self.due[rows] - 1 if rows < len(self.due) else sys.maxsize

    @lazy
    def _pool_edges(self) -> list[int]:
        assert isinstance(self.pooled, tuple)
        return [0, *accumulate(self.pooled)]

    def block_of(self, fit: int) -> range:
        """Blocks start at 0, 1, 4, 16… whatever n is, until they are as large as n allows.

        So the first steps are cheap, and the first replications survive a change of n.
        """
        if self.sizes:
            return range(fit, fit + 1)
        largest = 1 << max(0, (BLOCK_NUMBERS // self.process.cost).bit_length() - 1)
        start, size = 0, 1
        while size < largest and fit >= start + size:
            start += size
            size = min(3 * start, largest)
        start += (fit - start) // size * size
        return range(start, start + size)

    def process_of(self, fit: int) -> S:
        if not self.sizes:
            return self.process
        return replace(self.process, n=self.sizes[fit % len(self.sizes)])  # type: ignore[type-var]

    def draw(self, block: range) -> Sample:
        if self.given and block.start == 0:
            x, y = np.array(self.given).T
            return Sample(x[None], y[None])
        raise_if_cancelled()
        return self.process_of(block.start).draw(BlockStreams(self.seed, self.name, block.start, len(block)))

    def sample(self, row: int) -> Sample:
        """Draws again the sample behind a row; for a pooled row, the last of its samples."""
        fit = self.fits_for(row + 1) - 1
        block = self.block_of(fit)
        return self.draw(block).row(fit - block.start)


def compute_block(cell: Cell[Any], block: range) -> Columns:
    """Pure and picklable, so it gives the same on any thread or computer."""
    with np.errstate(divide="ignore", invalid="ignore"):  # an undefined estimate is kept, as NaN
        columns = cell.measure(cell.draw(block), *cell.options)
    if cell.sizes:
        columns = {"n": np.array([cell.process_of(block.start).n], float)} | columns
    return {name: v if len(v) == len(block) else np.repeat(v, len(block)) for name, v in columns.items()}
