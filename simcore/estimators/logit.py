"""Logistic regression by Newton's method. At its end it is a weighted fit, whose errors are those of the logit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.estimators.linear import Design, MultipleFit

_ROUNDS = 30  # where the outcomes are separated the steps never shrink, and after more rounds they are rounding
_TOLERANCE = 1e-8
_SETTLED_BY = 12  # rounds. A coefficient that grows by a third after that is on its way to infinity.


def _some(values: Floats, chosen: NDArray[np.intp]) -> Floats:
    return values if len(values) in (1, len(chosen)) else values[chosen]


def _working(
    columns: Sequence[Floats], signs: Floats, root: Floats, intercept: bool, index: Floats
) -> tuple[Design, Floats]:
    """The design and the residuals of a step, in a form that stays exact where p rounds to 0 or 1."""
    half = np.clip(index, -600, 600) / 2
    scale = root / (2 * np.cosh(half))
    design = Design([column * scale for column in columns], intercept, ones=scale, lenient=True)
    return design, root * signs * np.exp(-signs * half)


class LogitFit(MultipleFit):
    """`columns` are not scaled. A sample whose outcomes are separated has no estimate."""

    dispersion = 1.0

    def __init__(self, columns: Sequence[Floats], y: Floats, root: Floats, intercept: bool) -> None:
        signs, count = 2 * y - 1, max(map(len, [y, root, *columns]))
        index, active = np.zeros((count, y.shape[1])), np.arange(count)
        found, ranks = np.zeros((len(columns) + intercept, count)), None
        early = found
        for done in range(_ROUNDS):
            if done == _SETTLED_BY:
                early = found.copy()
            own = [_some(column, active) for column in columns]
            step = MultipleFit(*_working(own, _some(signs, active), _some(root, active), intercept, index[active]))
            ranks = step.rank if ranks is None else ranks
            found[:, active] += np.broadcast_arrays(*step.coefficients)
            terms = zip(step.coefficients, [np.ones(()), *own] if intercept else own, strict=True)
            change = sum(b[:, None] * x for b, x in terms)
            index[active] += change
            active = active[np.any(np.abs(change) > _TOLERANCE * (1 + np.abs(index[active])), axis=1)]
            if not len(active):
                break
        design, self._scores = _working(columns, signs, root, intercept, index)
        super().__init__(design, self._scores)
        self.is_separated = np.isin(np.arange(count), active) | (design.rank != ranks)
        self.coefficients = list(np.where(self.is_separated, np.nan, found))
        self._infinite = np.sign(found) * (self.is_separated & (np.abs(found) > 4 / 3 * np.abs(early)))

    def infinite(self, term: int) -> Floats:
        return self._infinite[term]

    def raw_residuals(self) -> Floats:
        return self._scores

    def size(self) -> Floats:
        return np.zeros(())

    def at(self, columns: list[Floats]) -> Floats:
        """A probability."""
        return 1 / (1 + np.exp(-super().at(columns)))
