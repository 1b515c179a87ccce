"""Critical values and p-values."""

from statistics import NormalDist

import numpy as np
import scipy

from simcore.engine.arrays import Floats


def normal_critical(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def t_critical(level: float, df: int) -> float:
    return -float(scipy.special.stdtrit(df, (1 - level) / 2))


def f_critical(level: float, df_model: int, df: int) -> float:
    return float(scipy.special.fdtri(df_model, df, level))


def two_sided_p(t: Floats, df: int) -> Floats:
    return 2 * scipy.special.stdtr(df, -np.abs(t))
