"""A cell is one process to repeat. Its fits come in blocks that depend on the cell alone."""

import sys
from bisect import bisect_right
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Columns, with_rows
from simcore.engine.blas import ONE_BLAS_THREAD
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams
from simcore.lazy import lazy

BLOCK_NUMBERS = 2**17  # fits in the processor's cache, and ends soon enough to cancel
_BUFFER = 1024  # numpy copies a broadcast operand when the rows are fewer, which doubles the time of a sum
_FIRST_BLOCK = 16  # fits; those before it have their own memory order, and with it their own last bits of a sum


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


def _piece(whole: range, size: int, fit: int) -> range:
    """The one that holds this fit, when the range is cut into pieces of that size."""
    start = fit - (fit - whole.start) % size
    return range(start, min(start + size, whole.stop))


@dataclass(frozen=True)
class Cell(Generic[P]):
    name: str
    source: Source
    measure: Callable[[Sample], Columns]  # gives a value per replication
    seed: int
    model: P  # what its source and its measure were made from
    sizes: tuple[int, ...] = ()  # if given, fit i comes from source.resized(sizes[i]), over and over
    pooled: int | tuple[int, ...] = 1  # how many fits each row averages
    due: tuple[int, ...] = ()  # if given, the m at which each row appears; otherwise row i at m = i
    first: Source | None = None  # observed data that stand in for the first sample
    most: int = sys.maxsize  # fits in a block, where memory or time allows fewer than share their generators
    fewest: int = 1  # fits in a block, where a sample is worked out in many steps that each cost the same for few
    stream: str = ""  # that of its random numbers, if not its name
    varied: float | None = None  # the value that it gives a setting, if it is one of several along a curve

    def rows_at(self, m: int) -> int:
        return bisect_right(self.due, m) if self.due else m

    @lazy
    def pilot(self) -> "Cell[P]":
        """On a stream that no run uses, for finding axes that hold still."""
        return replace(self, stream="pilot", sizes=(), first=None, pooled=1, due=())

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
    def _joined(self) -> list[range]:
        """The first stream blocks cost more to start than to do, so they are done together."""
        edges = [edge for edge in (0, 1, 4, 16, 64, 256, 1024, 4096) if edge * self.source.cost <= BLOCK_NUMBERS // 2]
        runs = (edges[bool(self.first) : 4], edges[3:])
        return [range(run[0], run[-1]) for run in runs if len(run) > 2]

    def _uncut_block_of(self, fit: int) -> range:
        if self.fewest > 1:
            whole = range(_FIRST_BLOCK) if fit < _FIRST_BLOCK else range(_FIRST_BLOCK, sys.maxsize)
            return _piece(whole, self.fewest, fit)
        return next((block for block in self._joined if fit in block), None) or self._stream_block_of(fit)

    def block_of(self, fit: int) -> range:
        """The fits that are worked out together with this one."""
        return range(fit, fit + 1) if self.sizes else _piece(self._uncut_block_of(fit), self.most, fit)

    def source_of(self, fit: int) -> Source:
        if self.first and not fit:
            return self.first
        return self._sized[fit % len(self.sizes)] if self.sizes else self.source

    @lazy
    def _sized(self) -> list[Source]:
        return [self.source.resized(n) for n in self.sizes]  # type: ignore[attr-defined]

    def _stream_edges(self, block: range) -> list[int]:
        """Where each stream block that overlaps these fits starts, and where the last one ends."""
        if self.sizes:
            return [block.start, block.stop]
        edges = [self._stream_block_of(block.start).start]
        while edges[-1] < block.stop:
            edges.append(self._stream_block_of(edges[-1]).stop)
        return edges

    def draw(self, block: range, whole: bool = True) -> Sample:
        raise_if_cancelled()
        start, *inner, stop = self._stream_edges(block)
        streams = BlockStreams(
            seed=self.seed,
            stream=self.stream or self.name,
            start=start,
            rows=stop - start,
            part=None if block == range(start, stop) else range(block.start - start, block.stop - start),
            inner=tuple(inner),
        )
        return self.source_of(block.start).draw(streams, whole)

    def sample(self, row: int) -> Sample:
        """Draws again the sample behind a row; for a pooled row, the last of its samples."""
        fit = self.fits_for(row + 1) - 1
        block = self._stream_block_of(fit) if self.fewest > 1 else self.block_of(fit)
        return self.draw(block).row(fit - block.start)


def compute_block(cell: Cell[Any], block: range) -> Columns:
    """Pure and picklable, so it gives the same on any thread or computer."""
    with np.errstate(all="ignore"), ONE_BLAS_THREAD:  # an undefined estimate is kept, as NaN
        np.setbufsize(_BUFFER)  # which errstate restores
        columns = cell.measure(sample := cell.draw(block, whole=False))
    if cell.sizes:
        columns = {"n": np.array([sample.n], float)} | columns
    return with_rows(columns, len(block))
