"""Cleveland's robust local line, as R's lowess(x, y) gives it, in a time that is nearly linear in n.

R fits a line at about 100 anchors, each to two thirds of all points. Here the points are first condensed into a few
thousand stand-ins that give the same sums, so a pass reads the data once and not once for each anchor.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled

_SPAN = 2 / 3  # R's f: the share of the points that each line is fitted to
_DELTA = 0.01  # the share of the range of x over which it interpolates between anchors
_NEAR, _FAR = 0.001, 0.999  # shares of a window's reach: R's weight is 1 within the first and 0 beyond the second
_FEW = 2000  # points, which are not worth condensing
_NODES = chebpts1(12)  # a tricube weight times x² has degree 11, and 12 nodes are exact for that
_FROM_MOMENTS = np.linalg.inv(np.vander(_NODES, increasing=True))


def _anchors(x: Floats) -> NDArray[np.intp]:
    """The places at which a line is fitted: the last within delta of the one before, or else the next value."""
    places, delta = [0], _DELTA * (x[-1] - x[0])
    while (at := x[places[-1]]) < x[-1]:
        following, beyond = np.searchsorted(x, [at, at + delta], "right")
        places.append(max(following, beyond - 1))
    return np.array(places)


def _reaches(x: Floats, at: Floats) -> Floats:
    """From each anchor to the farthest of its nearest neighbours."""
    count = max(2, int(_SPAN * len(x) + 1e-7))
    first = np.searchsorted(x[:-count] + x[count:], 2 * at)
    return np.maximum(at - x[first], x[first + count - 1] - at)


class _StandIns:
    """Between neighbouring `cuts` every weight is one polynomial, so 12 points can stand for all that lie there."""

    def __init__(self, x: Floats, cuts: Floats) -> None:
        edges = np.unique([0, *np.searchsorted(x, cuts), *np.searchsorted(x, cuts, "right"), len(x)])
        self._starts, sizes = edges[:-1], np.diff(edges)
        low, high = x[self._starts], x[edges[1:] - 1]
        middle, half = (low + high) / 2, (high - low) / 2
        self._scaled = (x - np.repeat(middle, sizes)) / np.repeat(np.where(half > 0, half, 1), sizes)
        self.x = (middle[:, None] + half[:, None] * _NODES).ravel()

    def masses(self, values: Floats) -> Floats:
        """Summed against any such polynomial, they give what the values give."""
        moments, term = [], values.copy()
        for _ in _NODES:
            raise_if_cancelled()
            moments.append(np.add.reduceat(term, self._starts))
            term *= self._scaled
        return (np.transpose(moments) @ _FROM_MOMENTS).ravel()


def _tricube(distances: Floats, reaches: Floats) -> Floats:
    share = np.minimum(distances / np.where(reaches > 0, reaches, 1), 1)
    rest = 1 - share * share * share
    return np.where(distances <= _NEAR * reaches, 1, rest * rest * rest * (distances <= _FAR * reaches))


def _heights(offsets: Floats, weights: Floats, weighted_y: Floats, least_spread: float) -> Floats:
    """Of each row's weighted line, at an offset of 0. It is flat where x hardly varies, and NaN with no weight."""
    with np.errstate(all="ignore"):
        total = weights.sum(axis=1)
        centre = np.vecdot(weights, offsets) / total
        centred = offsets - centre[:, None]
        squares = np.vecdot(weights * centred, centred)
        slope = np.where(squares / total > least_spread**2, np.vecdot(weighted_y, centred) / squares, 0)
        return weighted_y.sum(axis=1) / total - slope * centre


def lowess(x: Floats, y: Floats, iterations: int = 3) -> tuple[Floats, Floats]:
    """The corners of the curve, which is straight between them. Each iteration gives outliers less weight."""
    if len(x) < 2:
        return x, y
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    anchors = _anchors(x)
    corners, x = x[anchors], x - x[len(x) // 2]  # so that an offset costs no digits
    at = x[anchors]
    reaches = _reaches(x, at)
    cuts = (at + np.outer([-_FAR, -_NEAR, _NEAR, _FAR], reaches)).ravel()
    few = _StandIns(x, cuts) if len(x) > _FEW else None
    offsets = (few.x if few else x) - at[:, None]
    nearness, trust = _tricube(np.abs(offsets), reaches[:, None]), np.ones(len(x))
    for remaining in range(iterations, -1, -1):
        mass, mass_y = (few.masses(values) if few else values for values in (trust, trust * y))
        heights = _heights(offsets, nearness * mass, nearness * mass_y, _NEAR * (x[-1] - x[0]))
        heights = np.where(np.isfinite(heights), heights, y[anchors])
        if not remaining:
            break
        misses = np.abs(y - np.interp(x, at, heights))
        if (limit := 6 * np.median(misses)) <= 1e-7 * misses.mean():  # most points are met, so none can be judged
            break
        share = misses / limit
        trust = np.where(share <= _NEAR, 1, (1 - share * share) ** 2 * (share <= _FAR))
    return corners, heights
