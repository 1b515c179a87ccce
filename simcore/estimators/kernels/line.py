"""Least squares with one regressor, in closed form, for a batch of samples at once."""

import math

import numpy as np

from simcore.engine.arrays import EPSILON, Columns, Floats, dot, mean
from simcore.estimators.kernels.solution import Solution
from simcore.lazy import lazy

COEFFICIENTS = ("intercept", "slope")


class Centred:
    """A column, and what every fit that uses it would work out again."""

    def __init__(self, values: Floats) -> None:
        self.values, self.mean = values, mean(values)
        self.complete = math.isfinite(np.add.reduce(self.mean, None))

    @lazy
    def deviations(self) -> Floats:
        return self.values - self.mean[..., None]

    @lazy
    def squares(self) -> Floats:
        return dot(self.deviations, self.deviations)


def values_of(column: Floats | Centred) -> Floats:
    return column.values if isinstance(column, Centred) else column


def less_line(dy: Floats, slope: Floats, dx: Floats) -> Floats:
    """dy − slope·dx, in the memory order of dy."""
    residuals = np.multiply(dx, -slope[..., None], out=np.empty_like(dy) if dy.shape[:-1] == slope.shape else None)
    residuals += dy
    return residuals


class LineFit(Solution):
    """Fits x and y of shape (..., n). Everything is NaN for a sample whose x does not vary."""

    rank = 2

    def __init__(self, x: Floats | Centred, y: Floats | Centred) -> None:
        self._x, self._y = (v if isinstance(v, Centred) else Centred(v) for v in (x, y))
        x, y, self.n = self._x.values, self._y.values, self._y.values.shape[-1]
        self.x_mean, self.y_mean = self._x.mean, self._y.mean
        # Raw sums save two passes over a long sample. They are used only where x̄ is within four standard
        # deviations of zero, which costs four bits; anywhere else the data are centred first.
        offset = self.n * self.x_mean**2
        self._raw = self.n >= 500 and (offset < 16 * (sxx := dot(x, x) - offset)).all()
        if self._raw:
            self.sxx, self.sxy = sxx, dot(x, y) - self.n * self.x_mean * self.y_mean
        else:
            # A constant x leaves rounding residue, not zero, when its mean is inexact.
            self.sxx = np.where(self._x.squares > (16 * EPSILON) ** 2 * offset, self._x.squares, np.nan)
            self.sxy = dot(self.dx, self.dy)
        self.slope = self.sxy / self.sxx

    @property
    def intercept(self) -> Floats:
        return self.y_mean - self.slope * self.x_mean

    @property
    def dx(self) -> Floats:
        return self._x.deviations

    @property
    def dy(self) -> Floats:
        return self._y.deviations

    def coefficient(self, term: int) -> Floats:
        return self.slope if term else self.intercept

    def weights(self, term: int) -> Floats:
        slope = self.dx / self.sxx[..., None]
        return slope if term else 1 / self.n - self.x_mean[..., None] * slope

    def variance_factor(self, term: int) -> Floats:
        return 1 / self.sxx if term else 1 / self.n + self.x_mean**2 / self.sxx

    def leverages(self) -> Floats:
        return 1 / self.n + self.dx**2 / self.sxx[..., None]

    @lazy
    def basis(self) -> Floats:
        tilt = np.nan_to_num(self.dx / np.sqrt(self.sxx)[..., None])
        return np.stack([np.full(tilt.shape, self.n**-0.5), tilt], axis=-2)

    def raw_residuals(self) -> Floats:
        return less_line(self.dy, self.slope, self.dx)

    @lazy
    def rss(self) -> Floats:
        """From sums, which saves making the residuals, wherever the subtraction costs under four digits."""
        level = self.n * self.y_mean**2
        total = dot(self._y.values, self._y.values) if self._raw else self._y.squares
        rss = total - self.explained() - level if self._raw else total - self.explained()
        safe = rss > 1e-4 * (total + EPSILON * level)
        if safe.all():
            return rss
        if rss.ndim != 1 or safe.mean() < 0.8:
            return np.where(safe, rss, self._left[1])
        (rows,) = np.nonzero(~safe)
        x, y = (v.values[rows] if v.values.shape[:-1] == safe.shape else v.values for v in (self._x, self._y))
        rss[rows] = LineFit(x, y)._left[1]
        return rss

    def size(self) -> Floats:
        return self.n * self.y_mean**2 + self.slope**2 * (self.n * self.x_mean**2 + self.sxx)

    def explained(self) -> Floats:
        return self.slope * self.sxy

    def inflation(self, term: int) -> Floats:
        return self.sxx / self.sxx


def weights(x: Floats) -> Columns:
    """For a design of shape (n,), the w for which each coefficient is Σwᵢyᵢ."""
    fit = LineFit(x, x)
    return {name: fit.weights(term) for term, name in enumerate(COEFFICIENTS)}
