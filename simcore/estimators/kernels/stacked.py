"""Least squares with many regressors, by matrix products on all of them at once.

Normal equations square the condition number. So the columns are centred, each solution is refined once, and the
samples that are badly conditioned even so go to Gram–Schmidt.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.estimators.kernels.line import Centred, values_of
from simcore.estimators.kernels.linear import Contrast, Design
from simcore.estimators.matrices import along, combined, cross, diagonal, inverse_root
from simcore.lazy import lazy

_MOST_BY_GRAM_SCHMIDT = 3  # regressors, up to which that is quicker than copying them into one array
_MOST_INFLATION = 1e4  # of a coefficient's variance, up to which its error keeps 11 digits
_LEAST_SPREAD = 1e-20  # of a column's sum of squares, below which it may be constant but for rounding


def stacked(columns: Sequence[Floats | Centred], first: Floats | None = None) -> Floats:
    """As one array of the shape (replications or 1, k, n), after a `first` column if there is one."""
    arrays = [*([] if first is None else [first]), *map(values_of, columns)]
    stack = np.empty((max(map(len, arrays)), len(arrays), arrays[0].shape[-1]))
    for place, values in enumerate(arrays):
        # A slice of a block has long strides, which make turning it twice as slow.
        stack[:, place] = values if values.flags.forc else values.copy(order="K")
    return stack


def centre(stack: Floats, is_scaled: bool) -> Floats:
    """In place, about the intercept's column, which is the first. Returns the mean of each column, and 0 for that."""
    ones = stack[:, 0]
    total = dot(ones, ones)[:, None]
    means = along(stack, ones) / np.where(total > 0, total, 1)
    means[:, 0] = 0
    stack[:, 1:] -= means[:, 1:, None] * ones[:, None] if is_scaled else means[:, 1:, None]
    return means


def _some(values: Floats, chosen: NDArray[np.intp] | slice) -> Floats:
    return values[chosen] if len(values) > 1 else values


class StackedDesign:
    """It offers what a lenient Design does. What that has in a list by term, this has along its first axis."""

    def __init__(self, stack: Floats, intercept: bool, is_scaled: bool) -> None:
        """It takes over the `stack`, whose first column is the intercept's if there is one."""
        self.intercept = intercept
        self.n = stack.shape[-1]
        self._is_scaled = is_scaled
        self._stack = stack
        self._means = centre(stack, is_scaled) if intercept else np.zeros(stack.shape[:-1])
        self._gram = cross(stack, stack)
        self._factorise(np.ones(stack.shape[:-1], bool))

    def _factorise(self, is_kept: NDArray[np.bool_]) -> None:
        spreads = diagonal(self._gram) * is_kept
        sizes = spreads + self._means**2 * spreads[:, :1] * is_kept
        self.spreads, self.sizes = spreads.T, sizes.T
        self._root = inverse_root(self._gram, least=np.where(is_kept, spreads / _MOST_INFLATION, np.inf))
        is_solved = diagonal(self._root) > 0
        inflation = dot(self._root, self._root) * spreads
        is_sound = is_solved & (inflation < _MOST_INFLATION) & (spreads > _LEAST_SPREAD * sizes)
        self.rank = is_solved.sum(axis=1)
        self.undetermined = np.where(is_solved, 0, np.nan).T

        # Row j gives coefficient j from the loads on the orthonormal basis.
        self.directions = self._root.copy()
        self.directions[:, 0] -= combined(self._root, self._means)
        self._careful: Design | None = None
        (doubtful,) = np.nonzero(~np.all(is_sound | (sizes == 0), axis=1))
        if len(doubtful):
            self._take_care_of(doubtful, is_kept)

    def _take_care_of(self, doubtful: NDArray[np.intp], is_kept: NDArray[np.bool_]) -> None:
        self._doubtful = doubtful if len(self._stack) > 1 else slice(None)
        stack, means = self._stack[doubtful], self._means[doubtful]
        columns = (stack + means[..., None] * stack[:, :1]) * is_kept[doubtful, :, None]
        ones = stack[:, 0] if self.intercept and self._is_scaled else None
        self._careful = Design(list(columns.swapaxes(0, 1))[self.intercept :], self.intercept, ones=ones, lenient=True)
        self.directions[doubtful] = self._careful.directions
        self.rank[doubtful] = self._careful.rank
        for own, careful in zip(self.undetermined, self._careful.undetermined, strict=True):
            own[doubtful] = careful

    def keeping(self, is_kept: NDArray[np.bool_]) -> "StackedDesign":
        """The same with only some of its columns in each sample. The others count as columns of zeros."""
        smaller = copy(self)
        for name in ("orthonormal", "leverage"):
            vars(smaller).pop(name, None)
        for name in ("_stack", "_means", "_gram"):
            shared = getattr(self, name)
            setattr(smaller, name, np.broadcast_to(shared, (len(is_kept), *shared.shape[1:])))
        smaller._factorise(is_kept)
        return smaller

    def _loads(self, values: Floats) -> Floats:
        return combined(self._root, along(self._stack, values))

    def _mended(self, loads: Floats, values: Floats | Centred) -> Floats | None:
        """Writes over the loads of the doubtful samples, and returns what those leave of the values."""
        if not self._careful:
            return None
        rest, careful = self._careful.project(_some(values_of(values), self._doubtful))
        loads[self._doubtful] = self._careful.orthonormal_loads(careful)
        return rest

    def rough_loads(self, values: Floats) -> Floats:
        """Unrefined, for a step of an iteration that corrects itself."""
        loads = self._loads(values)
        self._mended(loads, values)
        return loads.T

    def project(self, column: Floats | Centred) -> tuple[Floats, Floats]:
        """What the basis leaves of it, and the load on each vector of the orthonormal basis."""
        rest = np.ascontiguousarray(values_of(column))
        loads = np.zeros((max(len(rest), len(self._root)), self._root.shape[-1]))
        for _ in range(2):
            step = self._loads(rest)
            rest = rest - combined(self._stack, along(self._root, step))
            loads += step
        if (careful_rest := self._mended(loads, column)) is not None:
            rest[self._doubtful] = careful_rest
        return rest, loads.T

    def coefficients(self, loads: Floats) -> Floats:
        return along(self.directions, loads.T).T

    def explained(self, loads: Floats) -> Floats:
        slopes = loads[self.intercept :].T
        return dot(slopes, slopes)

    def _direction(self, contrast: Contrast) -> Floats:
        parts = (self.directions[:, term] * np.reshape(factor, (-1, 1)) for term, factor in contrast.items())
        return sum(parts, np.zeros(()))

    def variance_factor(self, contrast: Contrast) -> Floats:
        direction = self._direction(contrast)
        return dot(direction, direction)

    def weights(self, contrast: Contrast) -> Floats:
        direction = self._direction(contrast)
        if self._careful:
            return combined(self.orthonormal, direction)
        return combined(self._stack, along(self._root, direction))

    @lazy
    def orthonormal(self) -> Floats:
        basis = self._root.mT @ self._stack
        if self._careful:
            basis[self._doubtful] = self._careful.orthonormal
        return basis

    @lazy
    def leverage(self) -> Floats:
        return np.einsum("rkn,rkn->rn", self.orthonormal, self.orthonormal)


AnyDesign = Design | StackedDesign


def stacked_design(columns: Sequence[Floats | Centred], intercept: bool, ones: Floats | None) -> StackedDesign:
    """`ones` is the intercept's column, if the rows have been scaled."""
    first = np.ones((1, values_of(columns[0]).shape[-1])) if ones is None else ones
    return StackedDesign(stacked(columns, first if intercept else None), intercept, is_scaled=ones is not None)


def design_of(columns: Sequence[Floats | Centred], intercept: bool, ones: Floats | None) -> AnyDesign:
    """Whichever is quicker for so many columns."""
    if len(columns) <= _MOST_BY_GRAM_SCHMIDT:
        return Design(columns, intercept, ones=ones, lenient=True)
    return stacked_design(columns, intercept, ones)
