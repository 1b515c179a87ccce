"""Reductions over the last axis, which always runs over the observations of one sample.

einsum follows either memory order at full speed. Every long computation passes through here, so it can be cancelled
here.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.cancellation import raise_if_cancelled

Floats = NDArray[np.float64]
Columns = dict[str, Floats]
EPSILON = float(np.finfo(float).eps)


def dot(a: Floats, b: Floats) -> Floats:
    raise_if_cancelled()
    return np.einsum("...n,...n->...", a, b)


def mean(a: Floats) -> Floats:
    raise_if_cancelled()
    return np.einsum("...n->...", a) / a.shape[-1]


def centred(a: Floats) -> Floats:
    return a - mean(a)[..., None]


def net(terms: Floats | Sequence[float]) -> float:
    """Their sum, which is 0 if they cancel and leave only rounding."""
    total = float(np.sum(terms))
    return total if abs(total) > 64 * EPSILON * float(np.abs(terms).sum()) else 0.0


def with_rows(columns: Columns, count: int) -> Columns:
    """A column that has one value for all replications gets it for each of them."""
    return {name: values if len(values) == count else np.repeat(values, count) for name, values in columns.items()}


def joined(pieces: Sequence[Columns]) -> Columns:
    return (
        pieces[0] if len(pieces) == 1 else {name: np.concatenate([one[name] for one in pieces]) for name in pieces[0]}
    )


def frozen(a: Floats) -> Floats:
    """Arrays that are cached or cross threads are read-only."""
    a.flags.writeable = False
    return a
