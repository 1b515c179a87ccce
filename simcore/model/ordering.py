"""The functions that put the rows of a sample in an order: ranks, shuffles, and draws from the rows.

Arrays have the shape (replications or 1, n). A `key` is a uniform draw for each row. The rows that have one value of
`unit` move together, and only among those that have the same value of `block`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled

Places = NDArray[np.intp]


def taken(values: NDArray[Any], places: Places) -> NDArray[Any]:
    """For each replication, its values at its places. Either may be the same for all."""
    raise_if_cancelled()
    if len(values) == 1:
        return values[0].take(places)
    if len(places) == 1:
        return values.take(places[0], axis=1)
    return values.ravel().take(places + values.shape[1] * np.arange(len(values))[:, None])


def _put(values: NDArray[Any], places: Places) -> NDArray[Any]:
    """The reverse of `taken`, for places that are each met once."""
    values, places = np.broadcast_arrays(values, places)
    result = np.empty(values.shape, values.dtype)
    np.put_along_axis(result, places, values, axis=1)
    return result


def _runs(ordered: Floats) -> tuple[Places, Places]:
    """For each of some sorted values, the first and the last place that holds the same."""
    places = np.arange(ordered.shape[1])
    differs = ordered[:, 1:] != ordered[:, :-1]
    is_first, is_last = (np.pad(differs, ((0, 0), side), constant_values=True) for side in ((1, 0), (0, 1)))
    first = np.maximum.accumulate(np.where(is_first, places, 0), axis=1)
    last = np.minimum.accumulate(np.where(is_last, places, len(places))[:, ::-1], axis=1)[:, ::-1]
    return first, last


def duplicated(x: Floats) -> Floats:
    """1 where an earlier row has the same value. An undefined value stays so."""
    order = np.argsort(x, axis=1, kind="stable")
    first, _ = _runs(taken(x, order))
    return _put(first < np.arange(x.shape[1]), order) + 0 * x


def rank(x: Floats) -> Floats:
    """From 1, with ties sharing the mean of their ranks. An undefined value has none."""
    order = np.argsort(x, axis=1)
    first, last = _runs(taken(x, order))
    return np.where(np.isnan(x), np.nan, _put((first + last) / 2 + 1, order))


def element(values: Floats, place: Floats) -> Floats:
    """Of a list, counted from 1. It is undefined at a place that the list lacks."""
    if place.min() >= 1 and place.max() <= len(values):
        return values.take(place.astype(np.intp) - 1)
    is_inside = (place >= 1) & (place < len(values) + 1)
    return np.where(is_inside, values.take(np.where(is_inside, place, 1).astype(np.intp) - 1), np.nan)


def shuffled(x: Floats, key: Floats) -> Floats:
    return taken(x, np.argsort(key, axis=1))


def redrawn(x: Floats, key: Floats) -> Floats:
    """With replacement."""
    return taken(x, (key * x.shape[1]).astype(np.intp))


class _Units:
    def __init__(self, block: Floats, unit: Floats) -> None:
        self._members = np.argsort(unit[0], kind="stable").reshape(int(unit[0].max()), -1)  # the rows of each
        self._undefined = 0 * block
        blocks = self.of_each(block)
        self.blocks = blocks[:1] if (blocks == blocks[:1]).all() else blocks
        self.in_blocks = np.argsort(self.blocks, axis=1, kind="stable")
        self.first, self.last = _runs(taken(self.blocks, self.in_blocks))

    def of_each(self, values: Floats) -> Floats:
        return values[:, self._members[:, 0]]

    def in_rows(self, by_member: Floats) -> Floats:
        """From the shape (replications or 1, units, members)."""
        return taken(by_member.reshape(len(by_member), -1), np.argsort(self._members.ravel())[None]) + self._undefined

    def moved(self, x: Floats, sources: Places) -> Floats:
        """With each unit replaced by its source. The `sources` are in the order of the blocks."""
        rows = self._members[_put(sources, self.in_blocks)]
        return self.in_rows(taken(x, rows.reshape(len(rows), -1)))

    def positions(self) -> Floats:
        places = _put(np.arange(1.0, len(self._members) + 1) - self.first, self.in_blocks)
        return self.in_rows(np.repeat(places, self._members.shape[1], axis=1))


def shuffled_within(x: Floats, key: Floats, block: Floats, unit: Floats) -> Floats:
    units = _Units(block, unit)
    return units.moved(x, np.argsort(_put(units.first, units.in_blocks) + units.of_each(key) / 2, axis=1))


def redrawn_within(x: Floats, key: Floats, block: Floats, unit: Floats) -> Floats:
    units = _Units(block, unit)
    steps = taken(units.of_each(key), units.in_blocks) * (units.last - units.first + 1)
    return units.moved(x, taken(units.in_blocks, units.first + steps.astype(np.intp)))


def position(block: Floats, unit: Floats) -> Floats:
    """Of each row's unit among those of its block, counted from 1."""
    return _Units(block, unit).positions()


def distinct_rows(key: Floats, count: Floats) -> Floats:
    """n different numbers from 1 to `count`, at a cost that does not grow with that count.

    They are the first n of a Fisher–Yates shuffle, in which step i swaps place i with a later one, its target.
    """
    steps = np.arange(key.shape[1])
    targets = steps + (key * (count[0, 0] - steps)).astype(np.intp)

    # What place i holds before step i came from the last step that had it as its target, and so on back.
    writers = np.full(targets.shape, -1)
    replication, step = np.nonzero((targets < len(steps)) & (targets != steps))
    np.maximum.at(writers, (replication, targets[replication, step]), step)
    origins = np.where(writers < 0, steps, writers)
    while not np.array_equal(further := taken(origins, origins), origins):
        origins = further

    # A target that an earlier step had too holds what that step put there.
    order = np.argsort(targets * len(steps) + steps, axis=1)
    drawn = taken(targets, order)
    drawn[:, 1:] = np.where(drawn[:, 1:] == drawn[:, :-1], taken(origins, order[:, :-1]), drawn[:, 1:])
    return _put(drawn, order) + 1.0
