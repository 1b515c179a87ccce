"""Read-only views of a cell's first rows, and summaries whose cost does not grow with their number.

A summary is built from chunks at fixed positions, so it is the same however the run was paced.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from simcore.engine.arrays import Columns, Floats, frozen
from simcore.engine.cells import Cell
from simcore.engine.store import CHUNK, HEAD, Store
from simcore.engine.summaries import ORDERS, Moments, Tally, power_sums
from simcore.lazy import lazy

T = TypeVar("T")


@dataclass(frozen=True)
class Draws:
    store: Store
    count: int
    _columns: dict[Hashable, "Column"] = field(default_factory=dict, compare=False, repr=False)

    @property
    def cell(self) -> Cell[Any]:
        return self.store.cell

    @property
    def names(self) -> list[str]:
        return self.store.names if self.count else []

    def __getitem__(self, name: str) -> "Column":
        return self.derive(_stored, name)

    def derive(self, formula: Callable[..., Floats], *args: Hashable) -> "Column":
        """The column formula(columns, *args). Pass a module-level function: it is part of a cache key."""
        return self._columns.setdefault((formula, args), Column(self.store, self.count, formula, args))

    def undefined(self) -> int:
        """How many rows lack an estimate."""
        return self.derive(_lacks_any, *self.names).tally.ones


def _stored(columns: Columns, name: str) -> Floats:
    return columns[name]


def _lacks_any(columns: Columns, *names: str) -> Floats:
    return ~np.all(np.isfinite([columns[name] for name in names]), axis=0)


@dataclass(frozen=True)
class Column:
    store: Store
    count: int
    formula: Callable[..., Floats]
    args: tuple[Hashable, ...]

    @property
    def cell(self) -> Cell[Any]:
        return self.store.cell

    @property
    def name(self) -> str:
        """Empty if it is derived from others."""
        return str(self.args[0]) if self.formula is _stored else ""

    def __len__(self) -> int:
        return self.count

    def _worked_out(self, index: int, start: int, stop: int) -> Floats:
        with np.errstate(all="ignore"):
            return self.formula(self.store.part(index, start, stop), *self.args)

    @lazy
    def _rest(self) -> Floats:
        """The rows after the last full chunk, which every summary needs."""
        return frozen(self._worked_out(self.count // CHUNK, 0, self.count))

    def _part(self, index: int, start: int, stop: int) -> Floats:
        is_rest = index == self.count // CHUNK and start <= index * CHUNK and stop == self.count
        return self._rest if is_rest else self._worked_out(index, start, stop)

    def values(self, start: int = 0, stop: int | None = None) -> Floats:
        stop = len(self) if stop is None else min(stop, len(self))
        chunks = range(start // CHUNK, -(-stop // CHUNK))
        return np.concatenate([np.empty(0), *(self._part(index, start, stop) for index in chunks)])

    def latest(self, count: int = 1) -> Floats:
        return self.values(max(len(self) - count, 0))

    def _fold(self, key: Hashable, initial: T, step: Callable[[T, Floats, int], T]) -> T:
        """Folds step(state, values, first row) over the chunks, remembering the state after each full one."""
        states = self.store.memo((self.formula, self.args, key))
        full, rest = divmod(len(self), CHUNK)
        for index in range(len(states), full):
            states.append(step(states[-1] if index else initial, self._part(index, 0, len(self)), index * CHUNK))
        state = states[full - 1] if full else initial
        return step(state, self._part(full, 0, len(self)), full * CHUNK) if rest else state

    @lazy
    def moments(self) -> Moments:
        def step(before: Moments, values: Floats, _: int) -> Moments:
            shift = before.shift if before.count else _first_defined(values)
            return Moments(shift, before.sums + power_sums(values - shift))

        return self._fold("moments", Moments(0.0, np.zeros(ORDERS)), step)

    @lazy
    def tally(self) -> Tally:
        def step(before: Tally, values: Floats, _: int) -> Tally:
            ones, defined = np.count_nonzero(values == 1), np.count_nonzero(np.isfinite(values))
            return Tally(before.ones + int(ones), before.defined + int(defined))

        return self._fold("tally", Tally(), step)

    def running(self, checkpoints: Floats) -> tuple[Floats, Floats, Floats]:
        """The checkpoints reached and the current m, with the mean and the variance at each."""
        shift = self.moments.shift
        rows = checkpoints.astype(int) - 1

        def step(before: Floats, values: Floats, first: int) -> Floats:
            """A state has a column per checkpoint passed, then one of totals."""
            defined = np.isfinite(values)
            deviations = np.where(defined, values - shift, 0)
            wanted = np.concatenate([rows[(rows >= first) & (rows < first + len(values))] - first, [len(values) - 1]])
            sums = np.array([terms.cumsum()[wanted] for terms in (defined, deviations, deviations**2)])
            return np.concatenate([before[:, :-1], before[:, -1:] + sums], axis=1)

        count, total, squares = self._fold(("running", shift, rows.tobytes()), np.zeros((3, 1)), step)
        m = np.concatenate([[0], checkpoints[checkpoints <= len(self)], [len(self)]])
        m, keep = m[1:], m[1:] > m[:-1]
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.where(count > 1, (squares - total**2 / count) / (count - 1), np.nan)
            return m[keep], (shift + total / count)[keep], variance[keep]

    def running_median(self, checkpoints: Floats) -> tuple[Floats, Floats]:
        """The checkpoints reached and the current m, with the median at each."""
        known = self.store.memo((self.formula, self.args, "median", checkpoints.tobytes()))
        reached = checkpoints[checkpoints < len(self)]

        def median(count: int) -> float:
            return float(replace(self, count=count).quantiles(np.array([0.5]))[0])

        known += [median(int(count)) for count in reached[len(known) :]]
        m, medians = np.append(reached, len(self)), np.array([*known[: len(reached)], median(len(self))])
        return m[m > 0], medians[m > 0]

    def counts(self, low: float, high: float, bins: int) -> Floats:
        """How many values fall in each of `bins` equal bins from low to high."""

        def step(before: Floats, values: Floats, _: int) -> Floats:
            inside = values[(values >= low) & (values <= high)] - low
            counts = np.bincount(np.multiply(inside, bins / (high - low), out=inside).astype(int), minlength=bins + 1)
            counts[bins - 1] += counts[bins:].sum()
            return before + counts[:bins]

        if len(self) > CHUNK:  # any change of the view needs every value again
            self.formula(sources := self.store.part((len(self) - 1) // CHUNK, len(self), len(self)), *self.args)
            self.store.keep(sources)
        return self._fold(("counts", low, high, bins), np.zeros(bins), step)

    def quantiles(self, p: Floats) -> Floats:
        """Exact up to 131,072 rows. Beyond, interpolated between exact ranks of 2,000 reference values."""
        head = self.values(0, HEAD)
        head = np.sort(head[np.isfinite(head)])
        if not len(head):
            return np.full(len(p), np.nan)
        if len(self) <= HEAD:
            return np.interp(p * (len(head) - 1), np.arange(len(head)), head)
        logistic = 1 / (1 + np.exp(-np.linspace(-12, 12, 2000)))  # closer together in the tails
        references = np.unique(head[np.round(logistic * (len(head) - 1)).astype(int)])

        def step(before: Floats, values: Floats, _: int) -> Floats:
            ordered = np.sort(values[np.isfinite(values)])
            return before + np.array([np.searchsorted(ordered, references, side) for side in ("left", "right")])

        below, through = self._fold("ranks", np.zeros((2, len(references))), step)
        ranks = np.column_stack([below, through - 1]).ravel()
        return np.interp(p * (self.moments.count - 1), ranks, np.repeat(references, 2))


def _first_defined(values: Floats) -> float:
    first = float(values[np.isfinite(values).argmax()])
    return first if math.isfinite(first) else 0.0
