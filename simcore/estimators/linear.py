"""Least squares with several regressors, for a batch of samples at once.

Modified Gram–Schmidt solves least squares as stably as Householder QR (Björck 1967), and runs on whole batches.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from simcore.engine.arrays import EPSILON, Floats, dot
from simcore.estimators.line import Centred, values_of
from simcore.estimators.solution import Solution
from simcore.lazy import lazy

ERROR_KINDS = ("classical", "HC0", "HC1", "HC2", "HC3")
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

    @property
    def df(self) -> int:
        return self.n - len(self.basis)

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

    def _along(self, contrast: Sequence[float | Floats]) -> list[Floats]:
        """The contrast Σcⱼβⱼ in terms of the basis."""
        parts = [(j, c) for j, c in enumerate(contrast) if (c if isinstance(c, float) else np.any(c))]
        return [sum((c * own[j] for j, c in parts if j < len(own)), np.zeros(())) for own in self.combinations]

    def unit(self, term: int) -> list[float]:
        return [float(index == term) for index in range(len(self.basis))]

    def variance_factor(self, contrast: Sequence[float | Floats]) -> Floats:
        """c′(X′X)⁻¹c."""
        return sum((a * a / s for a, s in zip(self._along(contrast), self.squares, strict=True)), np.zeros(()))

    def weights(self, contrast: Sequence[float | Floats]) -> Floats:
        """The w for which the estimate of the contrast is Σwᵢyᵢ."""
        terms = zip(self._along(contrast), self.squares, self.basis, strict=True)
        parts = (_scaled(vector, a / square) for a, square, vector in list(terms)[::-1] if np.any(a != 0))
        return reduce(np.add, parts)

    @lazy
    def leverage(self) -> Floats:
        pairs = list(zip(self.basis, self.squares, strict=True))[::-1]
        return reduce(np.add, (_scaled(v * v, 1 / square) for v, square in pairs))

    @lazy
    def slack(self) -> Floats:
        """1 − leverage, or NaN for a point that the line must pass through."""
        slack = 1 - self.leverage
        slack[slack < 1e-12] = np.nan
        return slack

    def error_weights(self, residuals: Floats, kind: str) -> Floats:
        """The variance that one of ERROR_KINDS takes each observation's noise to have."""
        per_df = 1 / self.df if self.df else np.nan
        if kind == "classical":
            return (dot(residuals, residuals) * per_df)[..., None]
        if kind in ("HC0", "HC1"):
            return residuals**2 * (per_df * (self.n if kind == "HC1" else self.df))
        return residuals**2 / self.slack if kind == "HC2" else (residuals / self.slack) ** 2

    def standard_errors(self, contrast: Sequence[float], residuals: Floats, kinds: Sequence[str]) -> list[Floats]:
        squares = self.weights(contrast) ** 2 if set(kinds) - {"classical"} else np.empty(0)

        def variance(kind: str) -> Floats:
            noise = self.error_weights(residuals, kind)
            return noise[..., 0] * self.variance_factor(contrast) if kind == "classical" else dot(noise, squares)

        return [np.sqrt(variance(kind)) for kind in kinds]


def _scaled(vector: Floats, by: Floats, like: Floats | None = None) -> Floats:
    """Keeps the memory order of `like`, since arithmetic between different orders is slow."""
    shape = np.broadcast_shapes(vector.shape, (*by.shape, 1))
    return np.multiply(
        vector, by[..., None], out=np.empty_like(like) if like is not None and like.shape == shape else None
    )


class MultipleFit(Solution):
    def __init__(self, design: Design, y: Floats | Centred, origin: Sequence[Floats] = ()) -> None:
        """`origin` is what has been taken off y, and off each regressor."""
        self.design, self.rank, self._origin = design, design.rank, origin
        self._rest, self.loads = design.project(y)
        self.coefficients = [design.combine(self.loads, term) for term in range(len(self.loads))]

    def value(self, contrast: Sequence[float | Floats]) -> Floats:
        return sum((c * b for c, b in zip(contrast, self.coefficients, strict=True)), np.zeros(()))

    def _contrast(self, term: int) -> Sequence[float | Floats]:
        return [1.0, *(-taken for taken in self._origin[1:])] if self._origin and not term else self.design.unit(term)

    def coefficient(self, term: int) -> Floats:
        if term or not self._origin:
            return self.coefficients[term] + self.design.undetermined[term]
        return self.at([np.array(part) for part in (1.0, *(0 * taken for taken in self._origin[1:]))])

    def at(self, columns: list[Floats]) -> Floats:
        if not self._origin:
            return super().at(columns)
        moved = [columns[0], *(value - taken for value, taken in zip(columns[1:], self._origin[1:], strict=True))]
        unknown = sum(np.where(value == 0, 0, nan) for value, nan in zip(moved, self.design.undetermined, strict=True))
        return self._origin[0] + self.value(moved) + unknown

    def weights(self, term: int) -> Floats:
        return self.design.weights(self._contrast(term))

    def variance_factor(self, term: int) -> Floats:
        return self.design.variance_factor(self._contrast(term))

    def leverages(self) -> Floats:
        return self.design.leverage

    def raw_residuals(self) -> Floats:
        return self._rest

    def size(self) -> Floats:
        return sum((b * b * size for b, size in zip(self.coefficients, self.design.sizes, strict=True)), np.zeros(()))

    def explained(self) -> Floats:
        return sum(self.design.sums_of_squares(self.loads)[self.design.intercept :], np.zeros(()))

    def inflation(self, term: int) -> Floats:
        return self.variance_factor(term) * self.design.spreads[term]
