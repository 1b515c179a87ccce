"""An orthonormal basis for the columns of one observed design."""

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled


class Basis:
    """Gram–Schmidt with a second pass, which is as stable as Householder QR and needs no second copy."""

    def __init__(self, count: int, n: int) -> None:
        self.vectors = np.empty((count, n))
        self.inverse = np.zeros((count, count))  # of the triangular factor: vector j is Σ inverse[i, j]·column i
        self._filled = 0

    def project(self, column: Floats) -> tuple[Floats, Floats]:
        """What the basis leaves of it, and its load on each vector."""
        vectors, loads = self.vectors[: self._filled], np.zeros(self._filled)
        for _ in range(2):
            raise_if_cancelled()
            loads += (step := vectors @ column)
            column = column - step @ vectors
        return column, loads

    def add(self, column: Floats) -> tuple[float, Floats]:
        """The length of what the earlier columns leave of it, and how much of each was taken off."""
        place, (rest, loads) = self._filled, self.project(column)
        length, shares = float(np.sqrt(rest @ rest)), self.inverse[:place, :place] @ loads
        if length:
            self.vectors[place] = rest / length
            self.inverse[: place + 1, place] = np.append(-shares, 1) / length
            self._filled += 1
        return length, shares
