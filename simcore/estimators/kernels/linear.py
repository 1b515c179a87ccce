"""Least squares with a few regressors, or with nearly collinear ones, for a batch of samples at once.

Modified Gram–Schmidt solves least squares as stably as Householder QR (Björck 1967), and runs on whole batches.
"""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from simcore.engine.arrays import EPSILON, Floats, dot
from simcore.estimators.kernels.line import Centred, values_of
from simcore.lazy import lazy

Contrast = Mapping[int, float | Floats]  # the sum of these coefficients, each times its factor
_DEPENDENT = 1e-11  # what may be left of a column, relative to its length, for it to count as collinear


class Design:
    """An orthogonal basis for regressors of shape (..., n). Coefficients are counted with the intercept first.

    A sample with a dependent column gives NaN: for everything, or if it is `lenient` for the coefficients involved.
    """

    def __init__(
        self,
        columns: Sequence[Floats | Centred],
        intercept: bool = True,
        passes: int = 1,
        ones: Floats | None = None,
        lenient: bool = False,
    ) -> None:
        """A second pass keeps the basis orthogonal however nearly collinear the columns are.

        `ones` is the intercept's column, if the rows have been scaled.
        """
        self.n = (values_of(columns[0]) if ones is None else ones).shape[-1]
        self.intercept, self._scaled_rows = intercept, ones is not None
        self.basis: list[Floats] = []
        self.squares: list[Floats] = []  # of the basis vectors; infinite for one that is passed over
        self.combinations: list[list[Floats]] = []  # basis[i] = Σ combinations[i][j]·column j
        self.sizes: list[Floats] = []  # the sum of squares of each column
        self.spreads: list[Floats] = []  # the same about its mean
        self.undetermined: list[Floats] = []  # NaN for a coefficient that is, and otherwise 0
        self.rank: Floats | int = 0
        self._lenient = lenient
        if intercept:
            square = np.array(float(self.n)) if ones is None else dot(ones, ones)
            self._extend(np.ones(self.n) if ones is None else ones, square, [], square, square)
        for column in columns:
            rest, loads = self.project(column, passes)
            square, taken = dot(rest, rest), self.sums_of_squares(loads)
            spread = square + sum(taken[intercept:])
            self._extend(rest, square, loads, spread, spread + sum(taken[:intercept]))

    def _extend(self, vector: Floats, square: Floats, loads: list[Floats], spread: Floats, size: Floats) -> None:
        combination = [*(-self.combine(loads, j) for j in range(len(loads))), np.ones(())]
        independent = square > _DEPENDENT**2 * spread + (16 * EPSILON) ** 2 * size
        self.basis.append(vector)
        self.squares.append(np.where(independent, square, np.inf if self._lenient else np.nan))
        self.combinations.append(combination)
        self.sizes.append(size)
        self.spreads.append(spread)
        self.undetermined.append(np.zeros(()))
        self.rank = self.rank + (1 if independent.all() else independent.astype(float))
        if self._lenient and not independent.all():
            for j, share in enumerate(combination):
                least = 1e-14 * (size if j < self.intercept else spread) + (100 * EPSILON) ** 2 * size
                involved = ~(share**2 * self.spreads[j] <= least) | (j == len(loads))
                self.undetermined[j] = np.where(involved & ~independent, np.nan, self.undetermined[j])

    def sums_of_squares(self, loads: Sequence[Floats]) -> list[Floats]:
        return [load**2 * np.where(np.isinf(s), 0, s) for load, s in zip(loads, self.squares, strict=True)]

    def project(self, column: Floats | Centred, passes: int = 1) -> tuple[Floats, list[Floats]]:
        """What the basis leaves of it, and the load on each basis vector."""
        values, loads = values_of(column), [np.zeros(()) for _ in self.basis]
        for again in range(passes):
            for index, (vector, square) in enumerate(zip(self.basis, self.squares, strict=True)):
                if self.intercept and index == 0 and not self._scaled_rows:
                    centred = column if isinstance(column, Centred) and not again else Centred(values)
                    load, values = centred.mean, centred.deviations
                else:
                    load = dot(vector, values) / square
                    taken = _scaled(vector, load, like=values)
                    values = np.subtract(values, taken, out=taken)
                loads[index] = loads[index] + load
        return values, loads

    def combine(self, loads: Sequence[Floats], term: int) -> Floats:
        """From loads on the basis to the coefficient of one column."""
        return sum((loads[i] * self.combinations[i][term] for i in range(term, len(loads))), np.zeros(()))

    def coefficients(self, loads: Sequence[Floats]) -> list[Floats]:
        return [self.combine(loads, term) for term in range(len(loads))]

    def explained(self, loads: Sequence[Floats]) -> Floats:
        """The sum of squares of the slopes."""
        return sum(self.sums_of_squares(loads)[self.intercept :], np.zeros(()))

    def _along(self, contrast: Contrast) -> list[Floats]:
        """The contrast in terms of the basis."""
        return [
            sum((factor * shares[term] for term, factor in contrast.items() if term < len(shares)), np.zeros(()))
            for shares in self.combinations
        ]

    def variance_factor(self, contrast: Contrast) -> Floats:
        """c′(X′X)⁻¹c."""
        return sum((a * a / s for a, s in zip(self._along(contrast), self.squares, strict=True)), np.zeros(()))

    def weights(self, contrast: Contrast) -> Floats:
        """The w for which the estimate of the contrast is Σwᵢyᵢ."""
        terms = list(zip(self._along(contrast), self.squares, self.basis, strict=True))[min(contrast) :]
        return reduce(np.add, (_scaled(vector, a / square) for a, square, vector in terms[::-1]))

    @lazy
    def leverage(self) -> Floats:
        pairs = list(zip(self.basis, self.squares, strict=True))[::-1]
        return reduce(np.add, (_scaled(v * v, 1 / square) for v, square in pairs))

    @lazy
    def _lengths(self) -> Floats:
        """Of the basis vectors, in the shape (replications or 1, k)."""
        return np.sqrt(_side_by_side(self.squares))

    @lazy
    def orthonormal(self) -> Floats:
        """The basis as a stack of the shape (replications or 1, k, n), with 0 for a vector that is passed over."""
        return np.stack(np.broadcast_arrays(*self.basis), axis=-2) / self._lengths[..., None]

    def orthonormal_loads(self, loads: Sequence[Floats]) -> Floats:
        """In the shape (replications or 1, k)."""
        return _side_by_side(loads) * np.where(np.isinf(self._lengths), 0, self._lengths)

    @property
    def directions(self) -> Floats:
        """Row j of each matrix gives coefficient j from the loads on the orthonormal basis."""
        count = len(self.basis)
        columns = [_side_by_side([*shares, *np.zeros(count - len(shares))]) for shares in self.combinations]
        return np.stack(np.broadcast_arrays(*columns), axis=-1) / self._lengths[:, None]


def _side_by_side(numbers: Sequence[Floats]) -> Floats:
    """Several numbers of each sample, in the shape (replications or 1, k)."""
    return np.atleast_2d(np.stack(np.broadcast_arrays(*numbers), axis=-1))


def _scaled(vector: Floats, by: Floats, like: Floats | None = None) -> Floats:
    """Keeps the memory order of `like`, since arithmetic between different orders is slow."""
    shape = np.broadcast_shapes(vector.shape, (*by.shape, 1))
    return np.multiply(
        vector, by[..., None], out=np.empty_like(like) if like is not None and like.shape == shape else None
    )
