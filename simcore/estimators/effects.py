"""Absorbed effects of any grouping, balanced or not, taken out exactly."""

from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.errors import InputError
from simcore.estimators.groups import Groups, Panel
from simcore.estimators.matrices import along, cross, diagonal, inverse_root, symmetric_parts

MAX_FURTHER = 2000  # groups of all effects but the most numerous
MAX_PAIRS = 50_000_000  # of one of those and one of the most numerous
MAX_AS_COLUMNS = 200  # groups, where errors need an indicator for each


def check_sizes(sizes: Sequence[int]) -> None:
    """Raises InputError if effects with so many groups are too many to absorb together."""
    most, further = max(sizes), sum(sizes) - max(sizes)
    if further > MAX_FURTHER or further * most > MAX_PAIRS:
        limit = min(MAX_FURTHER, MAX_PAIRS // most)
        raise InputError(
            f"Beside the {most:,} groups of one effect there are {further:,} others to absorb, and the limit is "
            f"{limit:,}.",
            "absorb",
        )


class Effects:
    """The most numerous are means. The others are solved for, from their indicators less those means.

    Values have the shape (replications, n) or (n,). So have the `weights`, which are 0 in rows that are not used.
    """

    def __init__(self, groups: Sequence[Groups], weights: Floats | None) -> None:
        self.groups = groups
        self._first, *self._others = sorted(groups, key=lambda one: -one.size)
        self._is_weighted = weights is not None
        self.weights = np.ones(self._first.codes.shape[-1]) if weights is None else weights
        self._is_balanced = weights is None and all(isinstance(one, Panel) for one in groups)
        totals = self._first.sums(self.weights)
        self._totals = np.where(totals > 0, totals, 1)
        self.rank = np.count_nonzero(totals, axis=-1)
        if self._is_balanced:
            self.rank += sum(other.size - 1 for other in self._others)
        elif self._others:
            check_sizes([one.size for one in groups])
            self._solve_for_others()

    def _solve_for_others(self) -> None:
        # The further effects are numbered on from one another, so that one table holds them all.
        starts = np.cumsum([0, *(one.size for one in self._others)])
        self._others = [
            Groups(one.codes + start, int(starts[-1])) for one, start in zip(self._others, starts[:-1], strict=True)
        ]
        pairs = sum(self._first.table_with(other, self.weights) for other in self._others)
        within = sum(a.table_with(b, self.weights) for a in self._others for b in self._others)
        self._shares = np.asarray(pairs / self._totals[..., None])
        totals = diagonal(np.asarray(within))
        scale = 1 / np.sqrt(np.where(totals > 0, totals, 1))[..., None]
        sizes, directions = symmetric_parts((within - self._shares.mT @ pairs) * scale * scale.mT)
        is_kept = sizes > 1e-11
        directions = directions * scale
        self._inverse = (directions / np.where(is_kept, sizes, np.inf)[..., None, :]) @ directions.mT
        self.rank = self.rank + is_kept.sum(axis=-1)

    def _weighted(self, values: Floats) -> Floats:
        return values * self.weights if self._is_weighted else values

    def means(self, values: Floats) -> Floats:
        """Of each of the most numerous groups."""
        return self._first.sums(self._weighted(values)) / self._totals

    def removed_from(self, values: Floats) -> Floats:
        raise_if_cancelled()
        values = self._first.less(values, self.means(values))
        if self._is_balanced:
            for other in self._others:
                values = other.less(values, other.sums(values) / self._first.size)
        elif self._others:
            effects = along(self._inverse, np.asarray(sum(one.sums(self._weighted(values)) for one in self._others)))
            values = values - sum(other.spread(effects) for other in self._others)
            values = self._first.less(values, self.means(values))
        return values

    def leverages(self) -> Floats:
        factors = self._first.spread(1 / self._totals)
        if self._is_balanced:
            return factors + sum((other.size - 1) / len(self.weights) for other in self._others)
        if self._others:
            pulled = self._shares @ self._inverse
            factors = factors + self._first.spread(np.einsum("...gs,...gs->...g", pulled, self._shares))
            for a in self._others:
                factors = factors - 2 * _entries(pulled, self._first, a)
                factors = factors + sum(_entries(self._inverse, a, b) for b in self._others)
        return self.weights * factors

    def nested_count(self, clusters: Groups) -> Floats:
        """How many of the effects lie inside the clusters, without one that stands for the intercept."""
        nested = ((one.occupied(self.weights) - 1) * one.nested_in(clusters, self.weights) for one in self.groups)
        return np.minimum(sum(nested), self.rank - 1)

    def basis_across(self, clusters: Groups | None) -> Floats | None:
        """An orthonormal stack for what these effects add to those inside the clusters. None if all lie inside."""
        nested = [one for one in self.groups if clusters and one.nested_in(clusters, self.weights).all()]
        others = [one for one in self.groups if one not in nested]
        if not others:
            return None
        if (count := sum(one.size for one in others)) > MAX_AS_COLUMNS:
            raise InputError(
                f"These errors need a column for each of {count:,} absorbed effects, and the limit is "
                f"{MAX_AS_COLUMNS}. Without weights, effects that lie inside the clusters need none."
            )
        columns = [1.0 * (one.codes == level) for one in others for level in range(one.size)]
        if nested:
            columns = list(map(Effects(nested, self.weights).removed_from, columns))
        stack = np.stack(np.broadcast_arrays(*(column * np.sqrt(self.weights) for column in columns)), axis=-2)
        least = np.broadcast_to(1e-12 * self.weights.sum(axis=-1, keepdims=True), stack.shape[:-1])
        return inverse_root(cross(stack, stack), least).mT @ stack


def _entries(table: Floats, rows: Groups, columns: Groups) -> Floats:
    """For each row of the data, the entry of a table at its two groups."""
    pairs = Groups(rows.codes * columns.size + columns.codes, rows.size * columns.size)
    return pairs.spread(table.reshape(*table.shape[:-2], -1))
