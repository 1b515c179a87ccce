"""A cell is one process to repeat. Its fits come in blocks that depend on the cell alone."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Columns, joined
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams
from simcore.lazy import lazy

BLOCK_NUMBERS = 2**17  # fits in the processor's cache, and ends soon enough to cancel
_BUFFER = 1024  # numpy copies a broadcast operand when the rows are fewer, which doubles the time of a sum
_MOST_ALIVE = 2**24  # numbers of one block at a time


class Source(Hashable, Protocol):
    """A frozen dataclass that draws samples of its size n."""

    @property
    def cost(self) -> int:
        """About how many random numbers of one kind a sample takes."""

    @property
    def observed(self) -> tuple[str, ...]:
        """The columns that the fits use, starting with a regressor and its response."""

    def draw(self, streams: BlockStreams, whole: bool = True) -> Sample:
        """Unless it is `whole`, it may lack the columns that nothing measures."""


P = TypeVar("P")


@dataclass(frozen=True)
class Cell(Generic[P]):
    name: str
    source: Source
    measure: Callable[[Sample], Columns]  # gives a value per replication
    seed: int
    process: P  # what theory knows of the source
    sizes: tuple[int, ...] = ()  # if given, fit i comes from source.resized(sizes[i]), over and over
    pooled: int | tuple[int, ...] = 1  # how many fits each row averages
    due: tuple[int, ...] = ()  # if given, the m at which each row appears; otherwise row i at m = i
    first: Source | None = None  # observed data that stand in for the first sample
    width: int = 1  # about how many arrays of a sample's size are alive at once
    stream: str = ""  # that of its random numbers, if not its name
    origin: Any = field(default=None, compare=False, repr=False)  # what its source and its measure were made from

    def rows_at(self, m: int) -> int:
        return bisect_right(self.due, m) if self.due else m

    def fits_for(self, rows: int) -> int:
        return rows * self.pooled if isinstance(self.pooled, int) else self._pool_edges[rows]

    def rows_from(self, fits: int) -> int:
        return fits // self.pooled if isinstance(self.pooled, int) else bisect_right(self._pool_edges, fits) - 1

    def edges(self, start: int, stop: int) -> NDArray[np.int64]:
        """Of the fits of these rows, counted from the first."""
        if isinstance(self.pooled, int):
            return np.arange(0, (stop - start) * self.pooled + 1, self.pooled)
        return np.array(self._pool_edges[start : stop + 1]) - self._pool_edges[start]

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

    def _stream_block_of(self, fit: int) -> range:
        """The fits that share their generators. These start at 0, 1, 4, 16… until they are as large as n allows.

        So the first replications survive a change of n.
        """
        largest = 1 << max(0, (BLOCK_NUMBERS // self.source.cost).bit_length() - 1)
        start, size = 0, 1
        while size < largest and fit >= start + size:
            start += size
            size = min(3 * start, largest)
        start += (fit - start) // size * size
        return range(start, start + size)

    @lazy
    def _joined(self) -> dict[range, tuple[int, ...]]:
        """The first stream blocks cost more to start than to do, so they are done together. These are the edges inside.

        Those of under 16 fits stay apart from the rest: their memory order differs, and with it a sum's last bits.
        """
        edges = [edge for edge in (0, 1, 4, 16, 64, 256, 1024, 4096) if edge * self.source.cost <= BLOCK_NUMBERS // 2]
        runs = (tuple(edges[bool(self.first) : 4]), tuple(edges[3:]))
        return {} if self.sizes else {range(run[0], run[-1]): run[1:-1] for run in runs if len(run) > 2}

    def block_of(self, fit: int) -> range:
        if self.sizes:
            return range(fit, fit + 1)
        for block in self._joined:
            if fit in block:
                return block
        return self._stream_block_of(fit)

    def source_of(self, fit: int) -> Source:
        if self.first and not fit:
            return self.first
        return self._sized[fit % len(self.sizes)] if self.sizes else self.source

    @lazy
    def _sized(self) -> list[Source]:
        return [self.source.resized(n) for n in self.sizes]  # type: ignore[attr-defined]

    def parts_of(self, block: range) -> list[range | None]:
        """A wide model takes a block in slices, since its edges must not move."""
        if len(block) <= (most := max(_MOST_ALIVE // (self.width * self.source.cost), 1)):
            return [None]
        return [range(start, min(start + most, len(block))) for start in range(0, len(block), most)]

    def draw(self, block: range, part: range | None = None, whole: bool = True) -> Sample:
        raise_if_cancelled()
        name = self.stream or self.name
        streams = BlockStreams(self.seed, name, block.start, len(block), part, self._joined.get(block, ()))
        return self.source_of(block.start).draw(streams, whole)

    def sample(self, row: int) -> Sample:
        """Draws again the sample behind a row; for a pooled row, the last of its samples."""
        fit = self.fits_for(row + 1) - 1
        block = self.block_of(fit)
        part = next(part for part in self.parts_of(block) if part is None or fit - block.start in part)
        return self.draw(block, part).row(fit - block.start - (part.start if part else 0))


def compute_block(cell: Cell[Any], block: range) -> Columns:
    """Pure and picklable, so it gives the same on any thread or computer."""
    pieces = []
    for part in cell.parts_of(block):
        with np.errstate(all="ignore"):  # an undefined estimate is kept, as NaN
            np.setbufsize(_BUFFER)  # which errstate restores
            columns = cell.measure(sample := cell.draw(block, part, whole=False))
        if cell.sizes:
            columns = {"n": np.array([sample.n], float)} | columns
        rows = len(part or block)
        pieces.append({name: v if len(v) == rows else np.repeat(v, rows) for name, v in columns.items()})
    return joined(pieces)
