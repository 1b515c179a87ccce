"""A random intercept for each group, by restricted maximum likelihood (REML).

All follows from one ratio: the variance of the intercepts over that of the noise. Given that, the fit is least squares
on columns that have lost a share of their group means.
"""

from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.effects import Effects
from simcore.estimators.kernels.least_squares import MultipleFit
from simcore.estimators.kernels.stacked import design_of
from simcore.estimators.matrices import cross, diagonal, inverse_root
from simcore.estimators.rows import Rows
from simcore.lazy import lazy

_REACH = 25.0  # the log of the ratio lies within this, in units of a typical group's weight
_HALVINGS = 42


class _Likelihood:
    """The restricted likelihood of each sample, from a few sums over its groups."""

    def __init__(self, rows: Rows, effects: Effects, totals: Floats) -> None:
        # An orthonormal basis and the residuals give the same likelihood as the columns, and are well conditioned.
        plain = MultipleFit(rows.design, rows.prepared(rows.problem.response, from_origin=True))
        residuals = plain.residuals / np.sqrt(plain.rss)[:, None]
        unscale = 1 / np.where(rows.ones > 0, rows.ones, np.inf)
        columns = [column * unscale for column in (*plain.basis.swapaxes(0, 1), residuals)]
        within = np.stack(np.broadcast_arrays(*(effects.removed_from(one) * rows.ones for one in columns)), axis=1)
        self._within = cross(within, within)
        self._means = np.stack(np.broadcast_arrays(*map(effects.means, columns)), axis=1)
        self._totals = totals
        self._df = np.reshape(rows.count - plain.rank, (-1, 1))

    def _parts(self, ratio: Floats) -> tuple[Floats, Floats]:
        """The weight of each group's mean, and the inverse root of the cross products under those."""
        weights = self._totals / (1 + ratio * self._totals)
        products = self._within + cross(self._means * weights[:, None], self._means)
        return weights, inverse_root(products, least=1e-14 * diagonal(products))

    def loss(self, ratio: Floats) -> Floats:
        """−2 times its log, but for a constant."""
        pivots = diagonal(self._parts(ratio)[1])
        logs = -2 * np.log(np.where(pivots > 0, pivots, 1))
        logs[:, -1:] *= self._df
        return logs.sum(axis=1) + np.log1p(ratio * self._totals).sum(axis=1)

    def slope(self, ratio: Floats) -> Floats:
        """Of the loss."""
        weights, root = self._parts(ratio)
        squares = (root.mT @ self._means) ** 2
        squares[:, -1] *= self._df
        return np.sum(weights - weights**2 * squares.sum(axis=1), axis=1)

    def best_ratio(self) -> Floats:
        """In the shape (replications, 1). It may be 0."""
        unit = 1 / self._totals.max(axis=1, keepdims=True)
        place, step = np.zeros((len(self._means), 1)), _REACH / 2
        for _ in range(_HALVINGS):
            place -= step * np.sign(self.slope(unit * np.exp(place)))[:, None]
            step /= 2
        ratio = unit * np.exp(np.nan_to_num(place))
        return ratio * (self.loss(ratio) < self.loss(0 * ratio))[:, None]


class MixedFit(MultipleFit):
    """Its predictions are for a group whose intercept is the mean of all."""

    def __init__(self, rows: Rows) -> None:
        problem = rows.problem
        assert problem.groups is not None
        self._rows = rows
        self._groups = rows.groups(problem.groups)
        self._effects = Effects([self._groups], rows.weights)
        totals = self._groups.sums(rows.ones**2)
        self._ratio = _Likelihood(rows, self._effects, totals).best_ratio()
        self._share = 1 - 1 / np.sqrt(1 + self._ratio * totals)

        columns = [self._whitened(rows.values(x)) for x in problem.regressors]
        design = design_of(columns, problem.intercept, ones=self._whitened(np.ones((1, rows.n))))
        super().__init__(design, self._whitened(rows.values(problem.response)))

    def _whitened(self, values: Floats) -> Floats:
        return self._groups.less(values, self._share * self._effects.means(values)) * self._rows.ones

    def plain_residuals(self, ones: Floats) -> Floats:
        """As in nlme, the fitted values include the predicted intercept of each group."""
        whitened = np.where(ones > 0, self.residuals / ones, 0)
        return self._groups.less(whitened, self._share * self._effects.means(whitened))

    @lazy
    def _degrees(self) -> tuple[list[Any], Floats, Floats]:
        """Whether each regressor varies within groups, and the degrees of freedom within and between them."""
        rows = self._rows
        is_inner = [rows.without_effects(rows.values(x), self._effects).any(axis=1) for x in rows.problem.regressors]
        inner = sum(is_inner)
        within = rows.count - self._effects.rank - inner + (not rows.problem.intercept)
        between = self._effects.rank - (self.rank - inner)
        return is_inner, within, between

    def own_df(self, term: int) -> Floats:
        """As in nlme: those between the groups for a regressor that is constant in each, and else those within."""
        is_inner, within, between = self._degrees
        if self._rows.problem.intercept and not term:
            return np.maximum(within, between)
        return np.where(is_inner[term - self._rows.problem.intercept], within, between)

    @property
    def intraclass_correlation(self) -> Floats:
        """The share of the unexplained variance that is the intercepts', for a row of weight 1."""
        _, within, between = self._degrees
        return np.where((within > 0) & (between > 0), (self._ratio / (1 + self._ratio))[:, 0], np.nan)
