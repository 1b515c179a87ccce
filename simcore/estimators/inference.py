"""Critical values, p-values, and Wald’s statistic."""

from statistics import NormalDist

import numpy as np
import scipy

from simcore.engine.arrays import Floats
from simcore.estimators.matrices import combined, symmetric_parts


def positive(count: Floats | int) -> Floats:
    """Undefined where it is not above 0, as degrees of freedom then are."""
    if isinstance(count, int):
        return np.array(count if count > 0 else np.nan, float)
    return np.where(count > 0, count, np.nan)


def normal_critical(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def t_critical(level: float, df: int) -> float:
    return -float(scipy.special.stdtrit(df, (1 - level) / 2))


def f_critical(level: float, df_model: int, df: int) -> float:
    return float(scipy.special.fdtri(df_model, df, level))


def two_sided_p(t: Floats, df: Floats | int) -> Floats:
    return 2 * scipy.special.stdtr(df, -np.abs(t))


def wald_statistic(estimates: Floats, covariance: Floats, rank: Floats | int) -> Floats:
    """b′V⁻¹b, for estimates that lie in a space of so many dimensions. Undefined if V does not fill that space."""
    sizes, axes = symmetric_parts(covariance)
    is_counted = np.arange(sizes.shape[-1])[::-1] < np.asarray(rank)[..., None]
    is_singular = np.any(is_counted & ~(sizes > 1e-13 * sizes[..., -1:]), axis=-1)
    squares = combined(axes, estimates) ** 2 / np.where(is_counted & (sizes > 0), sizes, np.inf)
    return np.where(is_singular, np.nan, squares.sum(axis=-1))
