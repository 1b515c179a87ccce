"""One sample of a model: the values of any expression in it, and the curve of any fit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.sample import Sample
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitted import Fitted
from simcore.estimators.fitting import Fits
from simcore.estimators.problem import Problem
from simcore.model.curves import Along
from simcore.model.evaluation import Scope
from simcore.model.expressions import Call, Expr, walk
from simcore.model.functions import GROUP, TIME
from simcore.program.bound import BoundModel
from simcore.results.plottable import calculated

Mask = NDArray[np.bool_]
_CURVE_POINTS = 201


class FittedCurve(NamedTuple):
    x: Floats
    y: Floats
    holds_others: bool
    is_by_level: bool  # it means nothing between its values of x


def _dummies_in(regressor: Expr) -> list[Expr]:
    """Its parts that single out a value. Along those its fit means nothing between the values in the sample."""
    return [part for part in walk(regressor) if isinstance(part, Call) and part.name in ("==", "!=", "outside")]


class Replication:
    def __init__(self, model: BoundModel, sample: Sample) -> None:
        self.drawn, self._formulas = sample, calculated(model)
        block = replace(sample, columns={name: values[None] for name, values in sample.columns.items()})
        self._fits = Fits(block, model.estimators)
        self._scope = Scope(block.columns, sample.n, sample.groups, from_fit=self._fits.value)

    def values(self, expr: Expr) -> Floats:
        return self._scope.rows(self._scope.value(expr))[0]

    def fitted(self, fit: Estimator) -> Fitted:
        return self._fits.fitted(fit.problem)

    def wanted_by(self, problem: Problem) -> Mask:
        """The rows that it does not leave out on purpose."""
        tests = (np.abs(self.values(expr)) > 0 for expr in (problem.where, problem.weights) if expr)
        return np.all([np.ones(self._scope.n, bool), *tests], axis=0)

    def depends_on(self, fit: Estimator, variable: Expr) -> bool:
        return any(
            map(Along({variable: np.zeros(1)}, self.values, np.mean, self._formulas).moves, fit.problem.regressors)
        )

    def along(self, expr: Expr, x: Expr, grid: Floats) -> Floats:
        """At these values of x, with all else at its mean."""
        return np.broadcast_to(Along({x: grid}, self.values, np.mean, self._formulas)(expr), grid.shape)

    def curve(self, fit: Estimator, x: Expr, y: Expr, level: tuple[Expr, float] | None = None) -> FittedCurve | None:
        """Over the rows that it uses, at one `level` of a variable if given, and with all else at its mean."""
        problem = fit.problem
        used = self.wanted_by(problem) & np.isfinite(sum(map(self.values, (x, *problem.inputs))))
        own = used & (self.values(level[0]) == level[1]) if level else used
        if problem.response != y or not own.any():
            return None
        grid = np.unique(self.values(x)[own])
        of_x = Along({x: grid}, self.values, np.mean, self._formulas)
        is_by_level = any(of_x.moves(dummy) for column in problem.regressors for dummy in _dummies_in(column))
        if not (is_by_level := is_by_level and len(grid) <= _CURVE_POINTS):
            grid = np.linspace(grid[0], grid[-1], _CURVE_POINTS)
        settings = {x: grid} | ({level[0]: np.full(len(grid), level[1])} if level else {})
        along = Along(settings, self.values, lambda values: values[used].mean(), self._formulas)
        moving = list(map(along.moves, problem.regressors))
        if (moving and not self.depends_on(fit, x)) or (problem.absorb and x in (TIME, GROUP, *problem.absorb)):
            return None
        solution, ones = self.fitted(fit).solution, [np.ones(1)] if problem.intercept else []
        columns = [np.broadcast_to(along(column), grid.shape) for column in problem.regressors]
        fitted = np.broadcast_to(solution.at([*ones, *columns]), grid.shape)
        if problem.absorb:
            means = [self.values(column)[used].mean(keepdims=True) for column in problem.regressors]
            fitted = fitted - solution.at(means) + self.values(y)[used].mean()
        return FittedCurve(grid, fitted, not all(moving), is_by_level)
