"""What a solved problem offers, whichever kernel solved it."""

import math

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import EPSILON, Floats, dot
from simcore.lazy import lazy


class Solution:
    """Arrays have a leading axis of replications, and their rows are scaled by the root of any weights.

    Coefficients are counted with the intercept first.
    """

    rank: Floats | int  # how many of them the data determine
    dispersion: Floats | float | None = None  # in place of RSS/df, for classical errors

    def coefficient(self, term: int) -> Floats:
        raise NotImplementedError

    def infinite(self, term: int) -> Floats:
        """1 or −1 where the coefficient is undefined because the best fit lies at that infinity, and otherwise 0."""
        return np.zeros(())

    def is_dropped(self, term: int) -> NDArray[np.bool_]:
        """Whether the method chose to leave this coefficient out."""
        return np.array(False)

    def own_df(self, term: int) -> Floats | None:
        """For the tests of this coefficient, if they are not those of the residuals."""
        return None

    def weights(self, term: int) -> Floats:
        """The w for which the coefficient is Σwᵢyᵢ."""
        raise NotImplementedError

    def variance_factor(self, term: int) -> Floats:
        """From the diagonal of (X′X)⁻¹."""
        raise NotImplementedError

    def leverages(self) -> Floats:
        raise NotImplementedError

    @property
    def basis(self) -> Floats:
        """An orthonormal stack that spans what the estimates can depend on, with 0 for a column that adds nothing."""
        raise NotImplementedError

    def raw_residuals(self) -> Floats:
        raise NotImplementedError

    def plain_residuals(self, ones: Floats) -> Floats:
        """y less the fitted values, in the units of y. `ones` is what each row has been scaled by."""
        return self.residuals if np.all(ones == 1) else self.residuals / ones

    def size(self) -> Floats | float:
        """The sum of the squares of all that was added up to give the residuals."""
        return 0.0

    def explained(self) -> Floats:
        """The sum of squares of the slopes."""
        raise NotImplementedError

    def inflation(self, term: int) -> Floats:
        raise NotImplementedError

    def at(self, columns: list[Floats]) -> Floats:
        """The fitted value, given one value for each coefficient. One that is 0 needs no estimate."""
        parts = (np.where(value == 0, 0, value * self.coefficient(term)) for term, value in enumerate(columns))
        return sum(parts, np.zeros(()))

    @lazy
    def _left(self) -> tuple[Floats, Floats]:
        """A perfect fit leaves 0, and not rounding."""
        residuals = self.raw_residuals()
        rss = dot(residuals, residuals)
        perfect = rss <= (EPSILON * (8 + math.sqrt(residuals.shape[-1]))) ** 2 * self.size()
        return (residuals * ~perfect[..., None], rss * ~perfect) if perfect.any() else (residuals, rss)

    @property
    def residuals(self) -> Floats:
        return self._left[0]

    @lazy
    def rss(self) -> Floats:
        return self._left[1]
