"""Two-stage least squares. Its errors are those of the second stage, with the residuals of the real regressors."""

from collections.abc import Mapping

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.solution import Solution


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
