"""Fixed effects of groups, of times or of both, taken out by demeaning."""

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.symmetric import solve
from simcore.model.expressions import Varies


class Effects:
    """`weights` have the shape (replications or 1, n), and are 0 in rows that are not used. None is all 1."""

    def __init__(self, absorb: Varies, n: int, groups: int, weights: Floats | None) -> None:
        self._n = n
        self._groups = groups
        self._both = absorb == Varies.ROW
        self._balanced = weights is None
        # Inside, the effects that are demeaned come first. Of two, they are the more numerous.
        self._turned = absorb == Varies.TIME or (self._both and groups < n // groups)
        self._w = self._table(np.ones((1, n)) if weights is None else weights)
        totals = self._w.sum(axis=2, keepdims=True)
        self._shares = self._w / np.where(totals > 0, totals, 1)
        self.rank = np.sum(totals > 0, axis=(1, 2))
        if self._both and self._balanced:
            self.rank += self._w.shape[2] - 1
        elif self._both:  # the other effects are solved for, from their demeaned indicators
            sums, identity = self._w.sum(axis=1).T, np.eye(self._w.shape[2])[..., None]
            matrix = identity * sums - np.einsum("rgs,rgt->str", self._w, self._shares)
            self._inverse, solved = solve(matrix, np.broadcast_to(identity, matrix.shape), 1e-10 * sums.max(axis=0))
            self.rank += solved.sum(axis=0)

    def _table(self, values: Floats) -> Floats:
        table = values.reshape(len(values), self._groups, -1)
        return table.swapaxes(1, 2) if self._turned else table

    def _rows(self, table: Floats) -> Floats:
        return (table.swapaxes(1, 2) if self._turned else table).reshape(len(table), self._n)

    def _demeaned(self, table: Floats) -> Floats:
        return table - dot(table, self._shares)[..., None]

    def removed_from(self, values: Floats) -> Floats:
        """Exactly 0 for a column that the effects explain, since rounding would pass for a regressor."""
        table = self._demeaned(self._table(values))
        if self._both and self._balanced:
            table -= table.mean(axis=1, keepdims=True)
        elif self._both:
            others = dot(self._inverse.transpose(2, 0, 1), (table * self._w).sum(axis=1, keepdims=True))
            table = self._demeaned(table - others[:, None])
        rest = self._rows(table)
        used = rest if self._balanced else rest * (self._rows(self._w) > 0)
        explained = dot(used, used) <= 1e-26 * dot(values, values)
        return rest * ~explained[:, None] if explained.any() else rest

    def leverages(self) -> Floats:
        if not self._both:
            return self._rows(self._shares)
        if self._balanced:
            return self._rows(self._shares) + 1 / self._w.shape[1] - 1 / self._n
        pulled = np.einsum("str,rgt->rgs", self._inverse, self._shares)
        own = np.einsum("ssr->rs", self._inverse)[:, None]
        return self._rows(self._shares + self._w * (own - 2 * pulled + dot(pulled, self._shares)[..., None]))
