"""Rows in groups, for clusters, absorbed effects and group means. Values have the shape (replications, n) or (n,)."""

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.estimators.matrices import cross

Codes = NDArray[np.intp]


class Groups:
    """Any grouping. It may differ between samples, and a group may be empty."""

    def __init__(self, codes: Codes, size: int, name: str = "") -> None:
        """`codes` have the group of each row, counted from 0, and there are at most `size` groups."""
        self.codes = codes
        self.size = size
        self.name = name

    @classmethod
    def by_value(cls, values: Floats) -> "Groups":
        """One for each different value in a sample, in rising order. An undefined value may join any."""
        values = np.ascontiguousarray(np.where(np.isfinite(values), values, 0))
        steps = values - values.min()
        if steps.max() < min(values.shape[1], 100) and (values == np.rint(values)).all():  # which needs no sorting
            return cls(steps.astype(np.intp), int(steps.max()) + 1)
        order = np.argsort(values, axis=1)
        ordered = np.take_along_axis(values, order, axis=1)
        ranks = np.cumsum(np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 0, axis=1)
        codes = np.empty_like(order)
        np.put_along_axis(codes, order, ranks, axis=1)
        return cls(codes, int(ranks.max()) + 1)

    def sums(self, values: Floats) -> Floats:
        """Of each group, in the shape (..., size)."""
        codes, values = np.broadcast_arrays(self.codes, values)
        if codes.ndim == 1:
            return np.bincount(codes, values, self.size).astype(float, copy=False)
        places = codes + self.size * np.arange(len(codes))[:, None]
        sums = np.bincount(places.ravel(), values.ravel(), self.size * len(codes))
        return sums.astype(float, copy=False).reshape(-1, self.size)

    def spread(self, by_group: Floats) -> Floats:
        """From a value for each group to one for each row."""
        if self.codes.ndim == 1:
            return by_group[..., self.codes]
        return np.take_along_axis(np.atleast_2d(by_group), self.codes, axis=-1)

    def less(self, values: Floats, by_group: Floats) -> Floats:
        """The values, each less the one of its group."""
        return values - self.spread(by_group)

    def sums_of_columns(self, stack: Floats, factors: Floats) -> Floats:
        """Of each column of a stack times these factors, in the shape (..., k, size)."""
        return np.stack([self.sums(stack[..., j, :] * factors) for j in range(stack.shape[-2])], axis=-2)

    def cross_products(self, stack: Floats) -> Floats:
        """Of the columns of a stack within each group, in the shape (..., size, k, k)."""
        rows = [self.sums_of_columns(stack, stack[..., j, :]).mT for j in range(stack.shape[-2])]
        return np.stack(rows, axis=-1)

    def table_with(self, other: "Groups", weights: Floats) -> Floats:
        """The weight of the rows in each pair of groups, in the shape (..., size, other.size)."""
        sums = Groups(self.codes * other.size + other.codes, self.size * other.size).sums(weights)
        return sums.reshape(*sums.shape[:-1], self.size, other.size)

    def occupied(self, weights: Floats) -> Floats:
        """How many groups have a row with some weight."""
        return np.count_nonzero(self.sums(weights), axis=-1)

    def nested_in(self, other: "Groups", weights: Floats) -> NDArray[np.bool_]:
        """Whether each group lies inside one of the other's, as far as rows with some weight go."""
        is_used = weights > 0
        counted = is_used.astype(float)
        typical = self.sums(counted * other.codes) / np.maximum(self.sums(counted), 1)
        return np.all((self.spread(typical) == other.codes) | ~is_used, axis=-1)


class Panel(Groups):
    """The groups of a typed model, or its times. Their rows lie regularly, so that sums need no look-up."""

    def __init__(self, n: int, groups: int, by_time: bool) -> None:
        codes = np.divmod(np.arange(n), n // groups)[by_time]
        super().__init__(codes, n // groups if by_time else groups)
        self._shape = (groups, n // groups)
        self._by_time = by_time

    def _table(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], *self._shape)

    def sums(self, values: Floats) -> Floats:
        return np.einsum("...gt->...t" if self._by_time else "...gt->...g", self._table(values))

    def less(self, values: Floats, by_group: Floats) -> Floats:
        table = self._table(values) - np.expand_dims(by_group, -2 if self._by_time else -1)
        return table.reshape(*table.shape[:-2], -1)

    def cross_products(self, stack: Floats) -> Floats:
        stacks = np.moveaxis(self._table(stack), -1 if self._by_time else -2, -3)
        return cross(stacks, stacks)
