"""What R's plot.lm and lmtest's bptest tell of one fit."""

import math
from functools import lru_cache

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot
from simcore.estimators.data.lowess import lowess
from simcore.estimators.data.regression import Regression, Wald, chi_square_test
from simcore.estimators.data.specification import Specification
from simcore.lazy import lazy


def _unexplained(fit: Regression, values: Floats) -> Floats:
    """What its regressors leave of these values, scaled by the root of the weights."""
    return fit.basis.project(fit.prepared(values))[0]


class Diagnostics:
    """Each array has a value for each row that is used. It is NaN where the row has leverage 1, or s is 0."""

    def __init__(self, model: Specification) -> None:
        self._model, self.fit = model, model.fit
        self.rank = self.fit.n - self.fit.df  # absorbed effects count, as they do in R with factor()

    @property
    def residuals(self) -> Floats:
        """Without any weights. Those of a generalised fit are Pearson's."""
        return self.fit.residuals * self.fit.root if self.fit.family else self.fit.residuals

    @lazy
    def standardised(self) -> Floats:
        fit = self.fit
        return fit.residuals * fit.root / ((fit.residual_sd or math.nan) * np.sqrt(fit.slack))

    @lazy
    def scale(self) -> Floats:
        return np.sqrt(np.abs(self.standardised))

    @lazy
    def cooks_distances(self) -> Floats:
        return self.standardised**2 * self.fit.leverage / (self.fit.slack * self.rank)

    @lazy
    def normal_quantiles(self) -> Floats:
        """Of each standardised residual's rank, as in R's qqnorm."""
        count = int(np.isfinite(self.standardised).sum())
        offset, quantiles = 3 / 8 if count <= 10 else 1 / 2, np.full(self.fit.n, np.nan)
        shares = (np.arange(1, count + 1) - offset) / (count + 1 - 2 * offset)
        quantiles[np.argsort(self.standardised, kind="stable")[:count]] = scipy.special.ndtri(shares)
        return quantiles

    def _smoothed(self, values: Floats) -> tuple[Floats, Floats]:
        """As in plot.lm, a generalised fit's smoother is not robust: it would take the rarer outcome for outliers."""
        known = np.isfinite(values)
        return lowess(self.fit.linear_predictor[known], values[known], 0 if self.fit.family else 3)

    @lazy
    def residual_smoother(self) -> tuple[Floats, Floats]:
        return self._smoothed(self.residuals)

    @lazy
    def scale_smoother(self) -> tuple[Floats, Floats]:
        return self._smoothed(self.scale)

    def _test(self, explained: float, squares: Floats, mean: float, df: int) -> Wald:
        """Undefined where the residuals are all of one size, and only rounding would be left to explain."""
        total = float(dot(squares - mean, squares - mean))
        varies = total > 1e-20 * self.fit.n * mean**2 and self.fit.df > 1
        return chi_square_test("studentised", self.fit.n * explained / total if varies else math.nan, df)

    @lazy
    def breusch_pagan(self) -> Wald | None:
        """Koenker's n·R², of the squared weighted residuals on a constant and the regressors. For least squares."""
        fit = self.fit
        if fit.family:
            return None
        plain, squares = self._model.unweighted() if fit.is_weighted else fit, fit.weights * fit.residuals**2
        centred, df = squares - squares.mean(), self.rank - 1
        rest = _unexplained(plain, centred)
        if dot(constant := _unexplained(plain, np.ones(fit.n)), constant) > 1e-14 * fit.n:  # the model lacks one
            rest, df = rest - constant * dot(constant, rest) / dot(constant, constant), df + 1
        return self._test(float(dot(centred - rest, centred - rest)), squares, squares.mean(), df) if df else None

    @lazy
    def bptest(self) -> Wald | None:
        """What lmtest's bptest(fit) prints, where that is not `breusch_pagan`.

        With weights it tests the unweighted residuals, and its statistic grows with the unit of the weights. Without
        an intercept it adds no constant, yet takes one off its degrees of freedom.
        """
        fit, test = self.fit, self.breusch_pagan
        if not test or self.rank < 2 or not (fit.is_weighted or test.df[0] == self.rank):
            return None
        squares, mean = fit.residuals**2, fit.rss / fit.n
        explained = (squares - mean) * fit.root - _unexplained(fit, squares - mean)
        return self._test(float(dot(explained, explained)), squares, mean, self.rank - 1)


@lru_cache(maxsize=5)
def diagnostics_of(model: Specification) -> Diagnostics:
    return Diagnostics(model)
