"""Normal rows, of which only those with a high score are seen."""

import math
from statistics import NormalDist

import numpy as np


def kept_line(slope: float, sigma: float, lost: float, on_x: float) -> tuple[float, float]:
    """The slope and the correlation that are left, for a standard normal x and the score y + on_x·x."""
    covariance, score = np.array([[1, slope], [slope, slope**2 + sigma**2]]), np.array([on_x, 1])
    if lost:
        cut = NormalDist().inv_cdf(lost)
        mean = NormalDist().pdf(cut) / (1 - lost)
        along = covariance @ score
        covariance = covariance - mean * (mean - cut) * np.outer(along, along) / (score @ along)
    (xx, xy), (_, yy) = covariance.tolist()
    return xy / xx, xy / math.sqrt(xx * yy)
