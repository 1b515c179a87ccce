"""Ordinary and weighted least squares, on whichever design suits the number of regressors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.kernels.line import Centred, LineFit
from simcore.estimators.kernels.linear import Contrast
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.kernels.stacked import AnyDesign
from simcore.estimators.rows import Prepared, Rows


class MultipleFit(Solution):
    def __init__(self, design: AnyDesign, y: Prepared, origins: Sequence[Floats] = ()) -> None:
        """`origins` are what has been taken off y, and off each regressor."""
        self.design = design
        self.rank = design.rank
        self._origins = origins
        self._loads: Any  # in the form that its design has them
        self._rest, self._loads = design.project(y)
        self.coefficients = list(design.coefficients(self._loads))

    def value(self, contrast: Contrast) -> Floats:
        return sum((factor * self.coefficients[term] for term, factor in contrast.items()), np.zeros(()))

    def _contrast(self, term: int) -> Contrast:
        if term or not self._origins:
            return {term: 1.0}
        return dict(enumerate([np.ones(()), *(-origin for origin in self._origins[1:])]))

    def coefficient(self, term: int) -> Floats:
        if term or not self._origins:
            return self.coefficients[term] + self._undetermined(term)
        return self.at([np.ones(()), *(0 * origin for origin in self._origins[1:])])

    def _undetermined(self, term: int) -> Floats:
        return self.design.undetermined[term]

    def at(self, columns: list[Floats]) -> Floats:
        if not self._origins:
            return super().at(columns)
        moved = [columns[0], *(value - origin for value, origin in zip(columns[1:], self._origins[1:], strict=True))]
        unknown = sum(np.where(value == 0, 0, self._undetermined(term)) for term, value in enumerate(moved))
        return self._origins[0] + self.value(dict(enumerate(moved))) + unknown

    def weights(self, term: int) -> Floats:
        return self.design.weights(self._contrast(term))

    def variance_factor(self, term: int) -> Floats:
        return self.design.variance_factor(self._contrast(term))

    def leverages(self) -> Floats:
        return self.design.leverage

    @property
    def basis(self) -> Floats:
        return self.design.orthonormal

    def raw_residuals(self) -> Floats:
        return self._rest

    def size(self) -> Floats:
        return sum((b * b * size for b, size in zip(self.coefficients, self.design.sizes, strict=True)), np.zeros(()))

    def explained(self) -> Floats:
        return self.design.explained(self._loads)

    def inflation(self, term: int) -> Floats:
        return self.variance_factor(term) * self.design.spreads[term]


def fit_columns(rows: Rows, columns: Sequence[Prepared], y: Prepared) -> Solution:
    """Least squares on these columns in place of the problem's own. One regressor has a closed form."""
    if len(columns) == 1 and rows.problem.intercept and isinstance(y, Centred):
        (x,) = columns
        return rows.batch.line(x, y) if isinstance(x, Centred) else LineFit(x, y)
    return MultipleFit(rows.design_of(columns), y, rows.origins)


def least_squares(rows: Rows) -> Solution:
    regressors = rows.problem.regressors
    y = rows.prepared(rows.problem.response, from_origin=True)
    if len(regressors) == 1:
        return fit_columns(rows, [rows.prepared(regressors[0], from_origin=True)], y)
    return MultipleFit(rows.design, y, rows.origins)
