"""A run keeps the cells of one experiment advancing together on a pool of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from simcore.engine.arrays import Columns, joined
from simcore.engine.budget import Budget
from simcore.engine.cancellation import Stop, never, unless
from simcore.engine.cells import BLOCK_NUMBERS, Cell, compute_block
from simcore.engine.draws import Draws
from simcore.engine.store import Store
from simcore.numbers import Range

_BLOCKS_PER_TASK = (0.2, 4)  # at least, and at most
_NUMBERS_PER_CALL = 2000  # that could be drawn in the time it takes to start a block
_WORKERS = Range(1, 256, (1, 8), whole=True)


def default_workers() -> int:
    return min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def _compute_task(cell: Cell[Any], blocks: Sequence[range]) -> list[Columns]:
    """As one piece, which is quicker to store, unless a pooled row's last bits depend on the pieces."""
    pieces = [compute_block(cell, block) for block in blocks]
    return [joined(pieces)] if cell.pooled == 1 else pieces


class Pool:
    """Threads, and how many tasks to keep queued on them."""

    def __init__(self, workers: int | None = None, on_start: Callable[[], None] | None = None) -> None:
        """Each thread calls `on_start` first."""
        workers = default_workers() if workers is None else int(_WORKERS.parse(workers, "workers"))
        self._threads = ThreadPoolExecutor(workers, "betahat-block", on_start)
        self._closed = False
        self.depth = 4 * workers
        # Once glibc has freed an array this large it keeps smaller ones for reuse. Otherwise every
        # block's arrays go back to the system, and faulting them in again doubles the time of a run.
        np.empty(30 * 2**20, np.uint8)

    def submit(self, cell: Cell[Any], blocks: Sequence[range], dropped: Stop) -> Future[list[Columns]]:
        return self._threads.submit(unless, lambda: self._closed or dropped(), lambda: _compute_task(cell, blocks))

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._threads.shutdown(cancel_futures=True)


def _next_task(cell: Cell[Any], start: int, m: int, pool: Pool) -> list[range]:
    """Small blocks go together, since two threads on small arrays only take turns at the interpreter.

    So do large ones while the end is far off, since handing over a task costs a tenth of a block.
    """
    end, blocks, numbers = cell.fits_for(cell.rows_at(m)), [cell.block_of(start)], 0
    fewest, most = (count * BLOCK_NUMBERS for count in _BLOCKS_PER_TASK)
    enough = min(max((end - start) * cell.source.cost / pool.depth - BLOCK_NUMBERS, fewest), most)
    while blocks[-1].stop < end:
        numbers += len(blocks[-1]) * cell.source_of(blocks[-1].start).cost + _NUMBERS_PER_CALL
        if numbers >= enough:
            break
        blocks.append(cell.block_of(blocks[-1].stop))
    return blocks


class Run:
    def __init__(self, cells: Sequence[Cell[Any]], earlier: Iterable["Run"] = (), budget: Budget | None = None) -> None:
        """Rows that `earlier` runs hold for an equal cell are reused."""
        known = {store.cell: store for run in earlier for store in run.stores}
        self.stores: list[Store] = [known.get(cell) or Store(cell, budget) for cell in cells]
        self._queued: deque[tuple[Store, range, Future[list[Columns]]]] = deque()
        self._dropped = threading.Event()

    @property
    def reached(self) -> int:
        return min(store.cell.reach(store.fits) for store in self.stores)

    def advance(self, m: int, pool: Pool, stop: Stop = never) -> int:
        """Works towards m until `stop` says so, and returns how far all cells have come.

        Blocks stay queued between calls, so the pool keeps busy while the caller builds a report.
        """
        while self.reached < m:
            self._queue(m, pool)
            store, block, future = self._queued[0]
            try:
                blocks = future.result(timeout=0.01)
            except TimeoutError:
                pass
            else:
                self._queued.popleft()
                if block.start == store.fits:  # a run that shares the store may have got there first
                    for columns in blocks:
                        store.add(columns)
            if stop():
                break
        return min(self.reached, m)

    def _queue(self, m: int, pool: Pool) -> None:
        planned = {store: store.fits for store in self.stores}
        for store, block, _ in self._queued:
            planned[store] = max(planned[store], block.stop)
        while len(self._queued) < pool.depth:
            store = min(planned, key=lambda s: s.cell.reach(planned[s]))
            if store.cell.reach(planned[store]) >= m:
                return
            blocks = _next_task(store.cell, planned[store], m, pool)
            planned[store], task = blocks[-1].stop, pool.submit(store.cell, blocks, self._dropped.is_set)
            self._queued.append((store, range(blocks[0].start, blocks[-1].stop), task))

    def rest(self) -> None:
        """Drops queued work, and calls off what has begun. The run can be advanced again."""
        self._dropped.set()
        self._dropped = threading.Event()
        while self._queued:
            self._queued.pop()[2].cancel()

    def draws(self, m: int) -> dict[str, Draws]:
        return {store.cell.name: Draws(store, store.cell.rows_at(m)) for store in self.stores}
