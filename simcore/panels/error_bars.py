"""Results as points, each with two Monte Carlo errors on either side."""

from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats
from simcore.figure.marks import Mark, Points, Segments
from simcore.figure.results import Result
from simcore.figure.theme import Role


def error_bars(
    at: Floats, results: Sequence[Result], role: Role, label: str = "", weights: tuple[float, float] = (0.7, 1.3)
) -> list[Mark]:
    values, errors = np.array([(result.value, result.mc_se) for result in results]).T
    return [
        Segments(at, values - 2 * errors, at, values + 2 * errors, role=role, weight=weights[0]),
        Points(at, values, role=role, label=label, weight=weights[1]),
    ]
