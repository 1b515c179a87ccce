"""Least squares with one regressor, in closed form, for a batch of samples at once."""

import numpy as np

from simcore.engine.arrays import EPSILON, Columns, Floats, dot, mean
from simcore.lazy import lazy
from simcore.model.process import Sample

COEFFICIENTS = ("intercept", "slope")


class LineFit:
    """Fits x and y of shape (..., n). Everything is NaN for a sample whose x does not vary."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self.n = y.shape[-1]
        self.x_mean, self.y_mean = mean(x), mean(y)
        self._x, self._y = x, y
        # Raw sums save two passes over a long sample. They are used only where x̄ is within four standard
        # deviations of zero, which costs four bits; anywhere else the data are centred first.
        offset = self.n * self.x_mean**2
        if self.n >= 500 and np.all(offset < 16 * (sxx := dot(x, x) - offset)):
            self.sxx, self.sxy = sxx, dot(x, y) - self.n * self.x_mean * self.y_mean
        else:
            sxx = dot(self.dx, self.dx)
            # A constant x leaves rounding residue, not zero, when its mean is inexact.
            self.sxx, self.sxy = np.where(sxx > (16 * EPSILON) ** 2 * offset, sxx, np.nan), dot(self.dx, self.dy)
        self.slope = self.sxy / self.sxx
        self.intercept = self.y_mean - self.slope * self.x_mean

    @property
    def coefficients(self) -> Columns:
        return {"intercept": self.intercept, "slope": self.slope}

    @lazy
    def dx(self) -> Floats:
        return self._x - self.x_mean[..., None]

    @lazy
    def dy(self) -> Floats:
        return self._y - self.y_mean[..., None]

    @lazy
    def residuals(self) -> Floats:
        residuals = np.multiply(self.dx, -self.slope[..., None], out=np.empty_like(self.dy))
        residuals += self.dy
        return residuals

    @lazy
    def rss(self) -> Floats:
        return dot(self.residuals, self.residuals)

    @property
    def s2(self) -> Floats:
        return self.rss / (self.n - 2)

    @property
    def standard_errors(self) -> Columns:
        return {
            "intercept": np.sqrt(self.s2 * (1 / self.n + self.x_mean**2 / self.sxx)),
            "slope": np.sqrt(self.s2 / self.sxx),
        }


def coefficients(sample: Sample) -> Columns:
    return LineFit(sample.x, sample.y).coefficients


def with_standard_errors(sample: Sample) -> Columns:
    fit = LineFit(sample.x, sample.y)
    return fit.coefficients | {f"{name}_se": se for name, se in fit.standard_errors.items()}


def weights(x: Floats) -> Columns:
    """For a design of shape (n,), the w for which each coefficient is Σwᵢyᵢ."""
    fit = LineFit(x, x)
    slope = fit.dx / fit.sxx
    return {"intercept": 1 / len(x) - fit.x_mean * slope, "slope": slope}
