"""Linear algebra on a batch of samples at once. A stack holds k columns of n rows, in the shape (..., k, n)."""

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled

_MOST_ELIMINATED = 12  # columns; a larger matrix is split in halves, for which matrix products are quicker


def cross(left: Floats, right: Floats) -> Floats:
    """The product of each column of one stack with each of the other, in the shape (..., k, j)."""
    if left.shape[-2] == 1 and right.shape[-2] == 1:  # which may be in either memory order
        return dot(left, right)[..., None]
    raise_if_cancelled()
    return left @ right.mT


def along(stack: Floats, values: Floats) -> Floats:
    """The product of each column with these values, in the shape (..., k)."""
    raise_if_cancelled()
    if stack.ndim == 3 and len(stack) == 1:  # one product for all samples is quicker than one for each
        return values @ stack[0].T
    return (stack @ values[..., None])[..., 0]


def combined(stack: Floats, factors: Floats) -> Floats:
    """The sum of its columns, each times its factor, in the shape (..., n)."""
    return along(stack.mT, factors)


def diagonal(matrix: Floats) -> Floats:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def _by_elimination(matrix: Floats, least: Floats) -> Floats:
    # With the samples on the last axis, each step is one long pass.
    table = np.moveaxis(matrix, (-2, -1), (0, 1)).copy()
    root = np.zeros(table.shape)
    for j in range(len(table)):
        scale = 1 / np.sqrt(np.where(table[j, j] > least[..., j], table[j, j], np.inf))
        root[j, j] = 1
        root[: j + 1, j] *= scale
        loads = table[j, j + 1 :] * scale
        table[j + 1 :, j + 1 :] -= loads[:, None] * loads
        root[: j + 1, j + 1 :] -= root[: j + 1, j, None] * loads
    return np.ascontiguousarray(np.moveaxis(root, (0, 1), (-2, -1)))


def inverse_root(matrix: Floats, least: Floats) -> Floats:
    """For cross products X′X, the upper triangular T with which XT is orthonormal, so that TT′ is their inverse.

    A column of which the earlier ones leave no more than its `least` sum of squares is passed over, and T has 0 for
    it. LAPACK's Cholesky factor would instead fail for the whole batch.
    """
    size = matrix.shape[-1]
    if size <= _MOST_ELIMINATED:
        return _by_elimination(matrix, least)
    raise_if_cancelled()
    early, late = slice(size // 2), slice(size // 2, size)
    root = np.zeros(matrix.shape)
    root[..., early, early] = first = inverse_root(matrix[..., early, early], least[..., early])
    loads = first.mT @ matrix[..., early, late]
    root[..., late, late] = second = inverse_root(matrix[..., late, late] - loads.mT @ loads, least[..., late])
    root[..., early, late] = first @ (loads @ -second)
    return root


def solved(root: Floats, right: Floats) -> Floats:
    """The b with X′X b = `right`, given the inverse root of X′X."""
    return np.einsum("...ij,...j->...i", root, np.einsum("...ij,...i->...j", root, right))


def symmetric_parts(matrix: Floats) -> tuple[Floats, Floats]:
    """Its eigenvalues, rising, and its eigenvectors as columns. A matrix with undefined entries counts as 0."""
    raise_if_cancelled()
    is_defined = np.isfinite(matrix).all(axis=(-2, -1), keepdims=True)
    sizes, axes = np.linalg.eigh(np.where(is_defined, matrix, 0))
    return sizes, axes
