"""What a test finds in each sample."""

from dataclasses import dataclass

import numpy as np
import scipy

from simcore.engine.arrays import Floats
from simcore.estimators.inference import positive
from simcore.estimators.kernels.solution import Solution


@dataclass
class Verdict(Solution):
    statistic: Floats
    p: Floats
    df1: Floats  # how many restrictions it tests
    df: Floats  # of its t or χ², or of the denominator of its F
    error: Floats | None = None  # the standard error that a t divides by


def t_verdict(t: Floats, error: Floats, df: Floats, side: float) -> Verdict:
    """`side` is 1 against greater values, −1 against smaller ones, and 0 against both."""
    df = positive(df) + 0 * t
    p = scipy.special.stdtr(df, -side * t) if side else 2 * scipy.special.stdtr(df, -np.abs(t))
    return Verdict(t + 0 * df, p, np.ones(()), df, error)


def f_verdict(f: Floats, df1: Floats, df: Floats) -> Verdict:
    df1, df = positive(df1), positive(df)
    f = np.where(np.isfinite(f), np.maximum(f, 0), np.nan) + 0 * df1 * df
    return Verdict(f, scipy.special.fdtrc(df1, df, f), df1, df)


def chi_square_verdict(statistic: Floats, df: Floats) -> Verdict:
    df = positive(df)
    statistic = np.maximum(statistic, 0) + 0 * df
    return Verdict(statistic, scipy.special.chdtrc(df, statistic), df, df)
