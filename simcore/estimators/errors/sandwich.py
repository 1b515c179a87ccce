"""The covariance of estimates that are weighted sums of y, under each assumption about the noise.

Each function takes their `influence`: a stack with the weights of each estimate on the scaled rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.effects import Effects
from simcore.estimators.groups import Groups
from simcore.estimators.inference import positive
from simcore.estimators.matrices import cross
from simcore.lazy import lazy

_AT_ONCE = 50_000  # rows, so that a large table needs no second copy of its columns


@dataclass(kw_only=True)
class Sandwich:
    """What errors need of a solved fit. Arrays are scaled by the root of any weights, and may have a row per sample.

    What is costly, and not always needed, is given as a function.
    """

    residuals: Callable[[], Floats]
    leverages: Callable[[], Floats]  # with those of the absorbed effects
    basis: Callable[[], Floats]  # an orthonormal stack, without the absorbed effects
    dispersion: Callable[[], Floats | float]  # the variance of the noise, if it is the same in all rows
    ones: Floats  # the intercept's column, which is 0 in rows that are not used
    count: Floats | int  # of the rows that are used
    df: Floats  # of the residuals, and NaN if there are none
    is_weighted: bool = False
    effects: Effects | None = None
    clusters: Groups | None = None
    lags: int = 0
    series: int = 1  # how many equally long ones the rows form
    worked_out: dict[str, Any] = field(default_factory=dict)  # by a kind of error, for all its estimates

    @lazy
    def cluster_count(self) -> Floats:
        assert self.clusters is not None
        return self.clusters.occupied(self.ones)

    @property
    def test_df(self) -> Floats:
        return positive(self.cluster_count - 1) if self.clusters else self.df

    @lazy
    def cluster_factor(self) -> Floats:
        """As fixest and Stata's xtreg, which do not count effects that are nested in the clusters."""
        assert self.clusters is not None
        nested = self.effects.nested_count(self.clusters) if self.effects else 0
        return self.cluster_count / self.test_df * (self.count - 1) / (self.df + nested)

    def basis_with_effects(self, clusters: Groups | None) -> Floats:
        """The basis, and after it one for the effects. Those that lie inside these clusters are left out."""
        basis = self.basis()
        if not self.effects or (further := self.effects.basis_across(clusters)) is None:
            return basis
        samples = np.broadcast_shapes(basis.shape[:-2], further.shape[:-2])
        return np.concatenate([np.broadcast_to(one, (*samples, *one.shape[-2:])) for one in (basis, further)], axis=-2)


def unexplained_shares(leverages: Floats) -> Floats:
    """1 − leverage, or NaN for a point that the fit must pass through."""
    shares = 1 - leverages
    shares[shares < 1e-12] = np.nan
    return shares


def _times(matrix: Floats, factor: Floats | float) -> Floats:
    return matrix * np.asarray(factor)[..., None, None]


def _of_scores(influence: Floats, residuals: Floats) -> Floats:
    total = np.zeros(())
    for start in range(0, influence.shape[-1], _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        scores = influence[..., rows] * residuals[..., None, rows]
        total = total + cross(scores, scores)
    return total


def classical(fit: Sandwich, influence: Floats) -> Floats:
    return _times(cross(influence, influence), fit.dispersion())


def hc0(fit: Sandwich, influence: Floats) -> Floats:
    return _times(_of_scores(influence, fit.residuals()), fit.df / fit.df)


def hc1(fit: Sandwich, influence: Floats) -> Floats:
    return _times(_of_scores(influence, fit.residuals()), fit.count / fit.df)


def hc2(fit: Sandwich, influence: Floats) -> Floats:
    return _of_scores(influence, fit.residuals() / np.sqrt(unexplained_shares(fit.leverages())))


def hc3(fit: Sandwich, influence: Floats) -> Floats:
    return _of_scores(influence, fit.residuals() / unexplained_shares(fit.leverages()))


def clustered(fit: Sandwich, influence: Floats) -> Floats:
    assert fit.clusters is not None
    sums = fit.clusters.sums_of_columns(influence, fit.residuals())
    return _times(cross(sums, sums), fit.cluster_factor)


def newey_west(fit: Sandwich, influence: Floats) -> Floats:
    """With Bartlett weights. No lag crosses from one series to the next."""
    scores = influence * fit.residuals()[..., None, :]
    scores = scores.reshape(*scores.shape[:-1], fit.series, -1).swapaxes(-2, -3)
    total = cross(scores, scores)
    for lag in range(1, min(fit.lags, scores.shape[-1] - 1) + 1):
        lagged = cross(scores[..., lag:], scores[..., :-lag])
        total += (1 - lag / (fit.lags + 1)) * (lagged + lagged.mT)
    return _times(total.sum(axis=-3), fit.count / fit.df)
