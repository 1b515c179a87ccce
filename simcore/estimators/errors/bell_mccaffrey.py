"""CR2 errors, and the degrees of freedom of Bell and McCaffrey (2002).

Each cluster's residuals are enlarged by A = B^(−1/2), where B is their covariance under equal noise. B is the identity
less ZCZ′ for a few columns Z, so all the work is on small matrices. With weights, B is that of R's estimatr.
"""

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.errors import InputError
from simcore.estimators.errors.sandwich import Sandwich
from simcore.estimators.matrices import cross, diagonal, symmetric_parts
from simcore.lazy import lazy

MAX_NUMBERS = 50_000_000  # clusters times the square of the columns


class BellMcCaffrey:
    def __init__(self, fit: Sandwich) -> None:
        assert fit.clusters is not None
        self._basis = fit.basis_with_effects(None if fit.is_weighted else fit.clusters)
        count = self._basis.shape[-2]
        if fit.clusters.size * (count * (1 + fit.is_weighted)) ** 2 > MAX_NUMBERS:
            raise InputError(f"CR2 errors for {fit.clusters.size:,} clusters and {count} columns are past their limit.")
        columns, residuals = self._basis, fit.residuals()
        self._middle = np.eye(count)  # C
        self._lead = np.eye(count)  # the part of Z of which the weights of an estimate are made
        if fit.is_weighted:
            root = fit.ones / np.sqrt(dot(fit.ones, fit.ones) / fit.count)[..., None]
            unscale = 1 / np.where(root > 0, root, np.inf)
            unscaled, weighted = self._basis * unscale[..., None, :], self._basis * root[..., None, :]
            columns, residuals = np.concatenate([unscaled, weighted], axis=-2), residuals * unscale
            squares = cross(weighted, weighted)
            identity = np.broadcast_to(self._middle, squares.shape)
            self._middle = np.block([[-squares, identity], [identity, 0 * identity]])
            self._lead = np.eye(2 * count)[:, count:]
        self._products = fit.clusters.cross_products(columns)
        self._scores = fit.clusters.sums_of_columns(columns, residuals).mT

    @lazy
    def _enlargement(self) -> Floats:
        """For each cluster, the matrix that takes the factors of a combination of Z to those of A times it."""
        sizes, axes = symmetric_parts(self._products)
        is_kept = (sizes > 1e-14 * sizes[..., -1:])[..., None, :]
        lengths = np.sqrt(np.where(is_kept, sizes[..., None, :], 1))
        to_orthonormal, back = (axes * lengths * is_kept).mT, axes / lengths * is_kept
        identity = np.eye(axes.shape[-1])
        shares, directions = symmetric_parts(
            identity - to_orthonormal @ self._middle[..., None, :, :] @ to_orthonormal.mT
        )
        powers = 1 / np.sqrt(np.where(shares > 1e-9, shares, np.inf))  # 0 where a cluster leaves no residual
        return identity + back @ (directions * (powers - 1)[..., None, :]) @ directions.mT @ to_orthonormal

    def _factors(self, influence: Floats) -> Floats:
        """Of A times each estimate's weights in each cluster, in the shape (..., clusters, columns, estimates)."""
        return self._enlargement @ (self._lead @ cross(self._basis, influence))[..., None, :, :]

    def covariance(self, influence: Floats) -> Floats:
        sums = np.einsum("...gcq,...gc->...qg", self._factors(influence), self._scores)
        return cross(sums, sums)

    def df(self, influence: Floats) -> Floats:
        """Satterthwaite's, for each estimate, in the shape (..., estimates)."""
        factors = self._factors(influence)
        loads = self._products @ factors
        squares = np.einsum("...gcq,...gcq->...qg", factors, loads)
        loads = np.moveaxis(loads, -1, -3)
        pulled = loads @ self._middle[..., None, :, :]
        explained = dot(pulled, loads)
        shared = pulled.mT @ loads
        spread = dot(squares, squares - 2 * explained) + np.einsum("...ij,...ji->...", shared, shared)
        return np.sum(squares - explained, axis=-1) ** 2 / spread

    def joint_df(self, influence: Floats, count: Floats | int) -> Floats:
        """The η of Pustejovsky and Tipton (2018), for estimates that span so many dimensions."""
        factors = self._factors(influence)
        if (factors.shape[-2] * factors.shape[-1]) ** 2 > MAX_NUMBERS // 4:
            return np.full(influence.shape[:-2], np.nan)
        loads = self._products @ factors
        pulled = self._middle[..., None, :, :] @ loads

        # The estimates are combined so that their expected covariance is the identity.
        sizes, axes = symmetric_parts(np.sum(factors.mT @ loads - loads.mT @ pulled, axis=-3))
        whitening = axes / np.sqrt(np.where(sizes > 1e-12 * sizes[..., -1:], sizes, np.inf))[..., None, :]
        factors, loads, pulled = (one @ whitening[..., None, :, :] for one in (factors, loads, pulled))

        def spread(squares: Floats) -> Floats:
            return np.sum(
                np.einsum("...st,...ts->...", squares, squares) + diagonal(squares).sum(axis=-1) ** 2, axis=-1
            )

        def summed_over_clusters(one: Floats) -> Floats:
            flat = one.reshape(*one.shape[:-2], -1)
            return (flat.mT @ flat).reshape(*one.shape[:-3], *one.shape[-2:], *one.shape[-2:])

        explained, both = loads.mT @ pulled, summed_over_clusters(loads)
        across = np.einsum("...asbt,...asbt->...", summed_over_clusters(pulled), both + both.swapaxes(-1, -3))
        return count * (count + 1) / (spread(factors.mT @ loads - explained) - spread(explained) + across)


def _of(fit: Sandwich) -> BellMcCaffrey:
    if "CR2" not in fit.worked_out:
        fit.worked_out["CR2"] = BellMcCaffrey(fit)
    return fit.worked_out["CR2"]


def cr2(fit: Sandwich, influence: Floats) -> Floats:
    return _of(fit).covariance(influence) + (0 * fit.df * fit.test_df)[..., None, None]


def cr2_df(fit: Sandwich, influence: Floats) -> Floats:
    return _of(fit).df(influence) + (0 * fit.df * fit.test_df)[..., None]


def cr2_joint_df(fit: Sandwich, influence: Floats, count: Floats | int) -> Floats:
    return _of(fit).joint_df(influence, count)
