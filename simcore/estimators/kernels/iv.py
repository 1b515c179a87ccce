"""Two-stage least squares. Its errors are those of the second stage, with the residuals of the real regressors."""

from collections.abc import Mapping

import numpy as np

from simcore.engine.arrays import EPSILON, Floats, dot
from simcore.estimators.kernels.least_squares import MultipleFit, fit_columns
from simcore.estimators.kernels.line import Centred, LineFit, less_line, values_of
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.rows import Rows


class InstrumentedLine(Solution):
    """One regressor and one instrument, in closed form: the slope is Szy/Szx."""

    rank = 2

    def __init__(self, first: LineFit, y: Centred) -> None:
        self._first, self._y, self._x_mean = first, y, first.y_mean
        explained = first.explained()  # the Sxx of the second stage
        self._sxx = np.where(explained > (16 * EPSILON) ** 2 * first.size(), explained, np.nan)
        self._slope = dot(first.dx, y.deviations) / first.sxy + 0 * self._sxx

    def coefficient(self, term: int) -> Floats:
        return self._slope if term else self._y.mean - self._slope * self._x_mean

    def weights(self, term: int) -> Floats:
        slope = self._first.dx / self._first.sxy[..., None]
        return slope if term else 1 / self._first.n - self._x_mean[..., None] * slope

    def variance_factor(self, term: int) -> Floats:
        return 1 / self._sxx if term else 1 / self._first.n + self._x_mean**2 / self._sxx

    def leverages(self) -> Floats:
        return self._first.leverages()

    @property
    def basis(self) -> Floats:
        return self._first.basis

    def size(self) -> Floats:
        return self._first.n * self._y.mean**2 + self._slope**2 * self._first.size()

    def raw_residuals(self) -> Floats:
        return less_line(self._y.deviations, self._slope, self._first.dy)


class InstrumentedFit(Solution):
    def __init__(self, second: Solution, unexplained: Mapping[int, Floats]) -> None:
        """`unexplained` is what the instruments leave of each regressor that is not among them, by its term."""
        self._second, self._unexplained, self.rank = second, unexplained, second.rank

    def coefficient(self, term: int) -> Floats:
        return self._second.coefficient(term)

    def at(self, columns: list[Floats]) -> Floats:
        return self._second.at(columns)

    def weights(self, term: int) -> Floats:
        return self._second.weights(term)

    def variance_factor(self, term: int) -> Floats:
        return self._second.variance_factor(term)

    def leverages(self) -> Floats:
        return self._second.leverages()

    @property
    def basis(self) -> Floats:
        return self._second.basis

    def size(self) -> Floats | float:
        return self._second.size()

    def raw_residuals(self) -> Floats:
        residuals = self._second.raw_residuals()
        for term, rest in self._unexplained.items():
            slope = self.coefficient(term)
            if np.isnan(slope).any():  # a factor's level that is absent has no slope, and needs none
                slope = np.where(rest.any(axis=-1), slope, 0)
            residuals = residuals - slope[..., None] * rest
        return residuals


def two_stage_least_squares(rows: Rows) -> Solution:
    problem = rows.problem
    y = rows.prepared(problem.response, from_origin=True)
    instruments = {expr: rows.prepared(expr, from_origin=True) for expr in problem.instruments}
    design = rows.design_of(list(instruments.values())) if len(instruments) > 1 else None
    columns, unexplained = [], {}
    for term, expr in enumerate(problem.regressors, start=problem.intercept):
        if expr in instruments:
            columns.append(instruments[expr])
            continue
        x = rows.prepared(expr, from_origin=True)
        first = MultipleFit(design, x) if design else fit_columns(rows, list(instruments.values()), x)
        if isinstance(first, LineFit) and isinstance(y, Centred):
            return InstrumentedLine(first, y)
        unexplained[term] = first.residuals
        columns.append(values_of(x) - first.residuals)
    return InstrumentedFit(fit_columns(rows, columns, y), unexplained)
