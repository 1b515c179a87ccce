"""The rows that one cell has produced so far."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.budget import Budget
from simcore.engine.cancellation import report_progress
from simcore.engine.cells import Cell, compute_block

CHUNK = 2**14
HEAD = 2**17  # rows whose quantiles are exact
_MEMOS = 400
_clock = count(1)


class Part(dict[str, Floats]):
    """Some rows of one chunk. A column is fetched when it is first asked for."""

    def __init__(self, fetch: Callable[[str], Floats], within: slice) -> None:
        self._fetch, self._within = fetch, within

    def __missing__(self, name: str) -> Floats:
        values = self[name] = self._fetch(name)[self._within]
        return values


class Store:
    """Append-only, in chunks that never move, so that other threads can read rows already written.

    A column of a full chunk may be let go, and is drawn again if it is needed.
    """

    def __init__(self, cell: Cell[Any], budget: Budget | None = None) -> None:
        self.cell = cell
        self.fits = 0
        self.rows = 0
        self.names: list[str] = []
        self.chunks: list[Columns] = []
        self._forgotten = HEAD // CHUNK
        self._unpooled: list[Columns] = []
        self._memos: dict[Hashable, list[Any]] = {}
        self._used: dict[tuple[int, str] | str, int] = {}  # when a chunk's column, or a whole one, was last wanted
        self._budget = budget
        if budget:
            budget.add(self)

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
        cell, (*earlier, last) = self.cell, self._unpooled
        edges = cell.edges(self.rows, cell.rows_from(self.fits))
        sizes, waiting = edges[1:] - edges[:-1], self.fits - cell.fits_for(cell.rows_from(self.fits))
        self._unpooled = [{name: values[len(values) - waiting :].copy() for name, values in last.items()}]
        rows: Columns = {"fits": sizes.astype(float)}
        for name, values in last.items():
            deviations = np.concatenate([*(block[name] for block in earlier), values[: len(values) - waiting]])
            deviations -= (first := deviations[0])
            means = np.add.reduceat(deviations, edges[:-1]) / sizes
            rows[name] = first + means
            if not isinstance(cell.pooled, int):  # each group is a whole run, so its variance matters too
                deviations -= np.repeat(means, sizes)
                rows[f"{name}_variance"] = np.add.reduceat(deviations**2, edges[:-1]) / (sizes - 1)
        return rows

    def _append(self, rows: Columns) -> None:
        total, done = len(next(iter(rows.values()))), 0
        while done < total:
            index, offset = divmod(self.rows, CHUNK)
            if index == len(self.chunks):
                self.names = list(rows)
                self.chunks.append({})
                self._hold(index, {name: np.empty(CHUNK) for name in rows})
            take = min(total - done, CHUNK - offset)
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

    def part(self, index: int, start: int, stop: int) -> Part:
        """Rows start…stop, as far as they lie in chunk `index`."""
        return Part(partial(self._column, index), slice(max(start - index * CHUNK, 0), stop - index * CHUNK))

    def _column(self, index: int, name: str) -> Floats:
        self._used[index, name] = next(_clock)
        if (values := self.chunks[index].get(name)) is None:
            columns = self._drawn_again(index)
            values = columns[name]  # before the budget can take it away again
            self._hold(index, columns)
        return values

    def _drawn_again(self, index: int) -> Columns:
        cell, start = self.cell, index * CHUNK
        # It starts where the first time did, since a pooled row's last bits depend on the fits reduced with it.
        first = cell.rows_from(cell.block_of(cell.fits_for(start + 1) - 1).start)
        again = Store(cell)
        again.fits, again.rows, again.names = cell.fits_for(first), first, self.names
        again.chunks = [{} for _ in range(first // CHUNK)] + [{name: np.empty(CHUNK) for name in self.names}]
        while again.rows < start + CHUNK:
            report_progress(again.rows / self.rows)
            block = cell.block_of(again.fits)
            again.add({name: values[again.fits - block.start :] for name, values in compute_block(cell, block).items()})
        return again.chunks[index]

    def _hold(self, index: int, columns: Columns) -> None:
        self._used.update(dict.fromkeys([(index, name) for name in columns], next(_clock)))
        self.chunks[index] = columns
        if self._budget:
            self._budget.enforce()

    def keep(self, names: Iterable[str]) -> None:
        """These whole columns will be wanted again, so they are the last to go."""
        self._used.update(dict.fromkeys(names, next(_clock)))

    @property
    def size(self) -> int:
        return 8 * CHUNK * sum(map(len, self.chunks))

    @property
    def is_whole(self) -> bool:
        return all(len(chunk) == len(self.names) for chunk in self.chunks)

    def spare(self) -> Iterator[tuple[int, int, Callable[[], object]]]:
        for index, chunk in enumerate(self.chunks[: self.rows // CHUNK]):
            for name in list(chunk):
                yield max(self._used[index, name], self._used.get(name, 0)), 8 * CHUNK, partial(chunk.pop, name, None)
