"""Ridge and the lasso. The intercept is free, and the columns are not standardised."""

import math

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.kernels.lasso import lasso_slopes
from simcore.estimators.kernels.least_squares import MultipleFit, least_squares
from simcore.estimators.kernels.line import values_of
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.kernels.stacked import centre, design_of, stacked
from simcore.estimators.matrices import combined, cross
from simcore.estimators.rows import Rows


class RidgeFit(MultipleFit):
    """Least squares with one more row for each slope, which pulls it towards 0."""

    def __init__(self, rows: Rows, penalty: float) -> None:
        problem = rows.problem
        count = len(problem.regressors)

        def longer(values: Floats, extra: Floats) -> Floats:
            return np.concatenate([values, np.broadcast_to(extra, (len(values), count))], axis=1)

        self._n = rows.n
        pulls = math.sqrt(penalty) * np.eye(count)
        columns = [longer(values_of(rows.prepared(x)), pull) for x, pull in zip(problem.regressors, pulls, strict=True)]
        design = design_of(columns, problem.intercept, ones=longer(rows.ones, np.zeros(count)))
        super().__init__(design, longer(values_of(rows.prepared(problem.response)), np.zeros(count)))

    def weights(self, term: int) -> Floats:
        return super().weights(term)[..., : self._n]

    def raw_residuals(self) -> Floats:
        return super().raw_residuals()[..., : self._n]


class LassoFit(Solution):
    def __init__(self, rows: Rows, penalty: float) -> None:
        problem = rows.problem
        columns = [rows.prepared(expr) for expr in (*problem.regressors, problem.response)]
        stack = stacked(columns, rows.ones if problem.intercept else None)
        means = centre(stack, is_scaled=rows.root is not None) if problem.intercept else None
        self._stack = stack[:, problem.intercept :]
        products = cross(self._stack, self._stack)
        self._slopes = lasso_slopes(products[:, :-1, :-1], products[:, -1, :-1], penalty / 2)
        self._coefficients = list(self._slopes.T)
        if means is not None:
            self._coefficients.insert(0, means[:, -1] - dot(means[:, 1:-1], self._slopes) + 0 / np.asarray(rows.count))
        self.rank = len(self._coefficients)

    def coefficient(self, term: int) -> Floats:
        return self._coefficients[term]

    def raw_residuals(self) -> Floats:
        return self._stack[:, -1] - combined(self._stack[:, :-1], self._slopes)


def penalised(kernel: type[RidgeFit | LassoFit], rows: Rows) -> Solution:
    """With no penalty, or no slope to put it on, it is least squares."""
    penalty = rows.problem.number("lambda")
    return kernel(rows, penalty) if penalty and rows.problem.regressors else least_squares(rows)
