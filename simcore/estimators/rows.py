"""Which rows a fit uses, with what weights, and its columns made ready for a kernel."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.estimators.batch import Batch
from simcore.estimators.effects import Effects
from simcore.estimators.groups import Groups
from simcore.estimators.kernels.line import Centred
from simcore.estimators.kernels.stacked import AnyDesign, design_of
from simcore.estimators.problem import Problem
from simcore.lazy import lazy
from simcore.model.expressions import Expr
from simcore.model.mistakes import ModelError

Prepared = Floats | Centred


class Rows:
    """A row that is not used stays in its place with the weight 0, so that no array is ragged."""

    def __init__(self, problem: Problem, batch: Batch, times: Floats | None = None) -> None:
        """For the resamples of one sample, `times` says how often each of them draws each row."""
        self.problem = problem
        self.batch = batch
        self._given = {expr: batch.column(expr, problem.skipped) for expr in problem.inputs}
        self._incomplete = [expr for expr, given in self._given.items() if not given.complete]
        self.n = self._given[problem.response].values.shape[1]
        self.dropped = np.array(problem.skipped * batch.sample.groups)
        self.weights = self._weights()  # None if all are 1
        if times is not None:
            self.weights = times if self.weights is None else times * self.weights
        is_mask = not problem.weights and times is None
        self.root = self.weights if self.weights is None or is_mask else np.sqrt(self.weights)
        self.count = self.n if self.weights is None else np.count_nonzero(self.weights, axis=1)
        self.effects = Effects(list(map(self.groups, problem.absorb)), self.weights) if problem.absorb else None

    @lazy
    def wanted(self) -> NDArray[np.bool_]:
        """The rows that are not left out on purpose."""
        wanted = np.array(True)
        for expr in filter(None, (self.problem.where, self.problem.weights)):
            wanted = wanted & (self._given[expr].values != 0)
        return wanted

    def _weights(self) -> Floats | None:
        problem = self.problem
        if not (problem.where or problem.weights or self._incomplete):
            return None
        used = self.wanted
        for expr in self._incomplete:
            used = used & np.isfinite(self._given[expr].values)
        if self._incomplete:
            self.dropped = self.dropped + np.sum(self.wanted & ~used, axis=1)
        if not problem.weights:
            return used.astype(float)
        weights = self._given[problem.weights].values
        if np.any((weights < 0) & self.wanted):
            raise ModelError("A weight is negative. To leave such rows out, write max(…, 0).", problem.weights.at)
        return weights if used.all() else np.where(used, weights, 0)

    @property
    def ones(self) -> Floats:
        """The intercept's column, scaled as all rows are."""
        return np.ones((1, self.n)) if self.root is None else self.root

    def groups(self, expr: Expr) -> Groups:
        return self.batch.groups(expr, self.problem.skipped)

    def values(self, expr: Expr) -> Floats:
        """With 0 for what is undefined."""
        column = self.batch.column(expr, self.problem.skipped)
        return column.values if column.complete else np.where(np.isfinite(column.values), column.values, 0)

    @lazy
    def _heaviest(self) -> NDArray[np.intp] | None:
        has_origin = self.problem.weights and self.problem.intercept and self.weights is not None
        return np.argmax(self.ones, axis=1, keepdims=True) if has_origin else None

    def origin(self, expr: Expr) -> Floats | None:
        """Its value in the heaviest row, whose tiny distance from the weighted mean would otherwise be lost."""
        if self._heaviest is None:
            return None
        values, places = self.values(expr), self._heaviest
        return np.take_along_axis(np.broadcast_to(values, (max(len(values), len(places)), self.n)), places, 1)[:, 0]

    @property
    def origins(self) -> list[Floats]:
        """Of the response and of each regressor, if they have one."""
        origins = map(self.origin, (self.problem.response, *self.problem.regressors))
        return [origin for origin in origins if origin is not None]

    def without_effects(self, values: Floats, effects: Effects) -> Floats:
        """Exactly 0 for a column that the effects explain, since rounding would pass for a regressor."""
        rest = effects.removed_from(values)
        used = rest if self.weights is None else rest * (self.weights > 0)
        is_explained = dot(used, used) <= 1e-26 * dot(values, values)
        return rest * ~is_explained[:, None] if is_explained.any() else rest

    def prepared(self, expr: Expr, from_origin: bool = False) -> Prepared:
        """Without the absorbed effects, and scaled by the root of the weights."""
        if self.root is None and not self.effects:
            return self.batch.column(expr, self.problem.skipped)
        values = self.without_effects(self.values(expr), self.effects) if self.effects else self.values(expr)
        if from_origin and (origin := self.origin(expr)) is not None:
            values = values - origin[:, None]
        return values if self.root is None else values * self.root

    def design_of(self, columns: Sequence[Prepared]) -> AnyDesign:
        """With the intercept, if the problem has one."""
        return design_of(columns, self.problem.intercept, self.root if columns else self.ones)

    @lazy
    def design(self) -> AnyDesign:
        """Of the regressors, measured from their origins."""
        return self.design_of([self.prepared(x, from_origin=True) for x in self.problem.regressors])

    def total_squares(self, expr: Expr, centred: bool) -> Floats:
        values = self.values(expr) * self.ones
        if centred:
            values = values - (dot(values, self.ones) / dot(self.ones, self.ones))[:, None] * self.ones
        return dot(values, values)
