"""Least squares with several regressors, for a batch of samples at once.

Modified Gram–Schmidt solves least squares as stably as Householder QR (Björck 1967), and runs on whole batches.
"""

from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import EPSILON, Floats, dot, mean
from simcore.lazy import lazy

ERROR_KINDS = ("classical", "HC0", "HC1", "HC2", "HC3")
_DEPENDENT = 1e-11  # what may be left of a column, relative to its length, for it to count as collinear


class Design:
    """An orthogonal basis for regressors of shape (..., n).

    Coefficients are counted with the intercept first. A sample with a dependent column gives NaN.
    """

    def __init__(self, columns: Sequence[Floats], intercept: bool = True, passes: int = 1) -> None:
        """A second pass keeps the basis orthogonal however nearly collinear the columns are."""
        self.n = columns[0].shape[-1]
        self.intercept = intercept
        self.basis: list[Floats] = []
        self.squares: list[Floats] = []  # of the basis vectors
        self.combinations: list[list[Floats]] = []  # basis[i] = Σ combinations[i][j]·column j
        if intercept:
            self._extend(np.ones(self.n), np.array(float(self.n)), [np.ones(())])
        for column in columns:
            rest, loads = self.project(column, passes)
            combination = [-self.combine(loads, j) for j in range(len(loads))]
            square, raw = dot(rest, rest), dot(column, column)
            varying = square + sum(load**2 * s for load, s in list(zip(loads, self.squares, strict=True))[intercept:])
            independent = square > _DEPENDENT**2 * varying + (16 * EPSILON) ** 2 * raw
            self._extend(rest, np.where(independent, square, np.nan), [*combination, np.ones(())])

    def _extend(self, vector: Floats, square: Floats, combination: list[Floats]) -> None:
        self.basis.append(vector)
        self.squares.append(square)
        self.combinations.append(combination)

    @property
    def df(self) -> int:
        return self.n - len(self.basis)

    def project(self, values: Floats, passes: int = 1) -> tuple[Floats, list[Floats]]:
        """What the basis leaves of `values`, and the load on each basis vector."""
        loads = [np.zeros(()) for _ in self.basis]
        for _ in range(passes):
            for index, (vector, square) in enumerate(zip(self.basis, self.squares, strict=True)):
                if self.intercept and index == 0:
                    load = mean(values)
                    values = values - load[..., None]
                else:
                    load = dot(vector, values) / square
                    taken = _scaled(vector, load, like=values)
                    values = np.subtract(values, taken, out=taken)
                loads[index] = loads[index] + load
        return values, loads

    def combine(self, loads: Sequence[Floats], term: int) -> Floats:
        """From loads on the basis to the coefficient of one column."""
        return sum((loads[i] * self.combinations[i][term] for i in range(term, len(loads))), np.zeros(()))

    def _along(self, contrast: Sequence[float]) -> list[Floats]:
        """The contrast Σcⱼβⱼ in terms of the basis."""
        return [
            sum((c * r for c, r in zip(contrast, combination, strict=False) if c), np.zeros(()))
            for combination in self.combinations
        ]

    def unit(self, term: int) -> list[float]:
        return [float(index == term) for index in range(len(self.basis))]

    def variance_factor(self, contrast: Sequence[float]) -> Floats:
        """c′(X′X)⁻¹c."""
        return sum((a * a / s for a, s in zip(self._along(contrast), self.squares, strict=True)), np.zeros(()))

    def weights(self, contrast: Sequence[float]) -> Floats:
        """The w for which the estimate of the contrast is Σwᵢyᵢ."""
        terms = zip(self._along(contrast), self.squares, self.basis, strict=True)
        first, *rest = [_scaled(vector, a / square) for a, square, vector in terms if np.any(a != 0)][::-1]
        return sum(rest, first)

    @lazy
    def leverage(self) -> Floats:
        first, *rest = [_scaled(v * v, 1 / square) for v, square in zip(self.basis, self.squares, strict=True)][::-1]
        return sum(rest, first)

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


class MultipleFit:
    def __init__(self, design: Design, y: Floats) -> None:
        self.design = design
        self.residuals, self.loads = design.project(y)
        self.coefficients = [design.combine(self.loads, term) for term in range(len(self.loads))]

    def value(self, contrast: Sequence[float]) -> Floats:
        return sum((c * b for c, b in zip(contrast, self.coefficients, strict=True)), np.zeros(()))

    def standard_errors(self, term: int, *kinds: str) -> list[Floats]:
        return self.design.standard_errors(self.design.unit(term), self.residuals, kinds)

    @property
    def f(self) -> Floats:
        """The test that all slopes are zero."""
        design, first = self.design, int(self.design.intercept)
        model = sum(load**2 * square for load, square in zip(self.loads[first:], design.squares[first:], strict=True))
        return model / (len(self.loads) - first) * design.df / dot(self.residuals, self.residuals)
