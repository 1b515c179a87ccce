"""Small symmetric systems, for a batch of samples at once and without BLAS."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled


def gram(left: Sequence[Floats], right: Sequence[Floats]) -> Floats:
    """Shape (k, k, replications), for columns whose products are symmetric."""
    matrix = np.empty((len(left), len(left), max(map(len, [*left, *right]))))
    for i, column in enumerate(left):
        for j in range(i + 1):
            matrix[i, j] = matrix[j, i] = dot(column, right[j])
    return matrix


def solve(matrix: Floats, right: Floats, least: Floats | None = None) -> tuple[Floats, NDArray[np.bool_]]:
    """For shapes (k, k, replications) and (k, j, replications), with a matrix that has no negative direction.

    An unknown whose pivot is not above `least` is set to 0. The second result says which are not.
    """
    size = len(matrix)
    table, solved = np.concatenate([matrix, right], axis=1), np.empty((size, matrix.shape[-1]), bool)
    for i in range(size):
        raise_if_cancelled()
        solved[i] = table[i, i] > (1e-12 * matrix[i, i] if least is None else least)
        row = table[i, i + 1 :] / np.where(solved[i], table[i, i], np.inf)
        table[:, i + 1 :] -= table[:, i, None] * row
        table[i, i + 1 :] = row
    return table[:, size:], solved
