"""The rows that one cell has produced so far."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from simcore.engine.cells import Cell
from simcore.stats.arrays import Columns, Floats

CHUNK = 2**14
HEAD = 2**17  # rows whose quantiles are exact
_MEMOS = 80


class Store:
    """Append-only, in chunks that never move, so that other threads can read rows already written."""

    def __init__(self, cell: Cell[Any]) -> None:
        self.cell = cell
        self.fits = 0
        self.rows = 0
        self.chunks: list[Columns] = []
        self._forgotten = HEAD // CHUNK
        self._unpooled: list[Columns] = []
        self._memos: dict[Hashable, list[Any]] = {}

    def add(self, block: Columns) -> None:
        self.fits += len(next(iter(block.values())))
        if self.cell.pooled == 1:
            self._append(block)
            return
        self._unpooled.append(block)
        if self.cell.rows_from(self.fits) > self.rows:
            self._append(self._pool())

    def _pool(self) -> Columns:
        """Reduces every complete group of fits to its mean, and keeps the rest waiting."""
        cell, fits = self.cell, {k: np.concatenate([b[k] for b in self._unpooled]) for k in self._unpooled[0]}
        edges = np.array([cell.fits_for(row) for row in range(self.rows, cell.rows_from(self.fits) + 1)])
        edges -= edges[0]
        sizes = np.diff(edges)
        self._unpooled = [{name: values[edges[-1] :].copy() for name, values in fits.items()}]
        rows: Columns = {"fits": sizes.astype(float)}
        for name, values in fits.items():
            deviations = values[: edges[-1]] - values[0]
            means = np.add.reduceat(deviations, edges[:-1]) / sizes
            rows[name] = values[0] + means
            if not isinstance(cell.pooled, int):  # each group is a whole run, so its variance matters too
                deviations -= np.repeat(means, sizes)
                rows[f"{name}_variance"] = np.add.reduceat(deviations**2, edges[:-1]) / (sizes - 1)
        return rows

    def _append(self, rows: Columns) -> None:
        count, done = len(next(iter(rows.values()))), 0
        while done < count:
            index, offset = divmod(self.rows, CHUNK)
            if index == len(self.chunks):
                self.chunks.append({name: np.empty(CHUNK) for name in rows})
            take = min(count - done, CHUNK - offset)
            for name, values in rows.items():
                self.chunks[index][name][offset : offset + take] = values[done : done + take]
            done += take
            self.rows += take

    def memo(self, key: Hashable) -> list[Any]:
        """A list in which to remember one summary of each full chunk. Those unused longest are dropped."""
        found = self._memos[key] = self._memos.pop(key, [])
        if len(self._memos) > _MEMOS:
            del self._memos[next(iter(self._memos))]
        return found

    def forget(self, before: int) -> None:
        """Frees rows whose summaries have been taken. The first stay, as the reference for quantiles."""
        for index in range(self._forgotten, before // CHUNK):
            self.chunks[index] = {}
        self._forgotten = max(self._forgotten, before // CHUNK)

    def part(self, index: int, start: int, stop: int) -> dict[str, Floats]:
        """Rows start…stop, as far as they lie in chunk `index`."""
        within = slice(max(start - index * CHUNK, 0), stop - index * CHUNK)
        return {name: values[within] for name, values in self.chunks[index].items()}
