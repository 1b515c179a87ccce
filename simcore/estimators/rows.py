"""Which rows a fit uses, with what weights, and its columns made ready for a kernel."""

from collections.abc import Callable

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.absorbed import Effects
from simcore.estimators.estimator import Problem
from simcore.estimators.line import Centred
from simcore.model.expressions import Expr, Varies
from simcore.model.mistakes import ModelError


class Rows:
    """A row that is not used stays in its place with the weight 0, so that no array is ragged."""

    def __init__(self, problem: Problem, groups: int, column: Callable[[Expr, int], Centred]) -> None:
        """`column` gives an expression's values without so many of the first times."""
        self._given = {expr: column(expr, problem.skipped) for expr in problem.inputs}
        self.groups, self.n = groups, self._given[problem.response].values.shape[1]
        self._incomplete = [expr for expr, given in self._given.items() if not given.complete]
        self.weights = self._weights(problem)  # None if all are 1
        self.root = None if self.weights is None else np.sqrt(self.weights) if problem.weights else self.weights
        self.count = self.n if self.weights is None else np.count_nonzero(self.weights, axis=1)
        self.effects = Effects(problem.absorb, self.n, groups, self.weights) if problem.absorb else None
        # Columns are measured from the heaviest row, whose tiny distance from their centre would otherwise be lost.
        self._heaviest = None
        if self.weights is not None and problem.weights and problem.intercept and problem.method in ("ols", "iv"):
            self._heaviest = self.weights.argmax(axis=1, keepdims=True)

    def _weights(self, problem: Problem) -> Floats | None:
        self.dropped = np.array(problem.skipped * self.groups)
        if not (problem.where or problem.weights or self._incomplete):
            return None
        wanted, weights = np.array(True), None
        if problem.where:
            wanted = self._given[problem.where].values != 0
        if problem.weights:
            weights = self._given[problem.weights].values
            if np.any((weights < 0) & wanted):
                raise ModelError("A weight is negative. To leave such rows out, write max(…, 0).", problem.weights.at)
            wanted = wanted & (weights != 0)
        used = wanted
        for expr in self._incomplete:
            used = used & np.isfinite(self._given[expr].values)
        if self._incomplete:
            self.dropped = self.dropped + np.sum(wanted & ~used, axis=1)
        if weights is None:
            return used.astype(float)
        return weights if used.all() else np.where(used, weights, 0)

    @property
    def ones(self) -> Floats:
        return np.ones((1, self.n)) if self.root is None else self.root

    def values(self, expr: Expr) -> Floats:
        """With 0 for what is undefined."""
        values = self._given[expr].values
        return np.where(np.isfinite(values), values, 0) if expr in self._incomplete else values

    def origin(self, expr: Expr) -> Floats | None:
        if self._heaviest is None:
            return None
        values, places = self.values(expr), self._heaviest
        return np.take_along_axis(np.broadcast_to(values, (max(len(values), len(places)), self.n)), places, 1)[:, 0]

    def prepared(self, expr: Expr) -> Floats | Centred:
        """Without the effects, from its origin, and scaled."""
        if self.root is None and not self.effects:
            return self._given[expr]
        values = self.effects.removed_from(self.values(expr)) if self.effects else self.values(expr)
        if (origin := self.origin(expr)) is not None:
            values = values - origin[:, None]
        return values if self.root is None else values * self.root

    def total_squares(self, expr: Expr, centred: bool) -> Floats:
        values = self.values(expr) * self.ones
        if centred:
            values = values - (dot(values, self.ones) / dot(self.ones, self.ones))[:, None] * self.ones
        return dot(values, values)

    def by_group(self, values: Floats) -> Floats:
        return values.reshape(len(values), self.groups, -1)

    def cluster_sums(self, values: Floats, cluster: Varies) -> Floats:
        return np.einsum("rgt->rg" if cluster == Varies.GROUP else "rgt->rt", self.by_group(values))

    def clusters(self, cluster: Varies) -> Floats:
        """How many have a row that is used."""
        return np.count_nonzero(self.cluster_sums(self.ones, cluster), axis=1)
