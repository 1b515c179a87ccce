"""What the tabs on unequal and on persistent noise say of the slope, and the sizes that their pictures need."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import EPSILON, Columns, Floats
from simcore.engine.cells import Cell, compute_block
from simcore.model.arithmetic import stationary_start
from simcore.model.expressions import FromFit, Number, call
from simcore.theory.cells import predicted
from simcore.theory.line import law_of, tails_of, typical_error
from simcore.theory.predictions import SamplingLaw, Tails, Theory
from simcore.theory.process import LineProcess

LOST_IN_ROUNDING = 10 * EPSILON
_PILOT_NUMBERS = 60_000


class Verdict(NamedTuple):
    """The slope's true law, the variance that the classical formula reports on average, and the repair's law."""

    slope: SamplingLaw
    claimed: Theory
    repair: SamplingLaw
    understated: float  # the true variance over the claimed one, or NaN if they are not known


def noise_factor(x: Floats, gamma: float, shift: float) -> Floats:
    return np.abs(x + shift) ** gamma


def rounding_of_y(process: LineProcess, x: Floats) -> Floats:
    """Noise of this size is lost."""
    return LOST_IN_ROUNDING * (abs(process.beta0) + np.abs(process.beta1 * x))


def wander(rho: float, n: int) -> float:
    """About how many innovations wide an AR(1) series of n values ranges."""
    return math.sqrt(n / 2) if abs(rho) == 1 else stationary_start(rho)


def slope_law(cell: Cell[LineProcess], fit: str, column: str, tails: Tails, has_time: bool) -> SamplingLaw:
    """Of the slope of that fit, which has this column. Unless its variance is exact, a pilot gives its size."""
    value, truth = FromFit("coef", fit, 1), cell.process.beta1
    exact = predicted(cell, value).variance
    usual = math.sqrt(exact.value) if exact.value and exact.kind == "exact" else _usual_error(cell, column)
    return replace(law_of(cell, value, truth, tails, usual, has_time), spread=usual)


@lru_cache(maxsize=4)
def _pilot(cell: Cell[LineProcess]) -> Columns:
    count = min(max(_PILOT_NUMBERS // cell.process.n, 3), 256, cell.most)
    return compute_block(replace(cell, stream="pilot"), range(count))


def _usual_error(cell: Cell[LineProcess], column: str) -> float:
    errors = np.abs(_pilot(cell)[column] - cell.process.beta1)
    errors = errors[errors > 0]
    return float(np.quantile(errors, 0.75)) / 1.1 if len(errors) else typical_error(cell, "slope")


@lru_cache(maxsize=8)
def verdict(cell: Cell[LineProcess], fit: str, column: str, lost: int, has_time: bool) -> Verdict:
    """The repair is that fit, which has this column and uses so many rows fewer."""
    tails = tails_of(cell.process)
    slope = slope_law(cell, "line", "slope", tails, has_time)
    claimed = predicted(cell, call("^", FromFit("se", "line", 1), Number(2)), has_time).mean
    claimed = claimed if tails.has(2) else Theory(why=tails.lacks(2))
    ratio = slope.spread**2 / (
        claimed.value
        if claimed.kind == "exact" and claimed.value
        else float(np.mean(_pilot(cell)["se_classical"] ** 2)) or math.nan
    )
    return Verdict(slope, claimed, slope_law(cell, fit, column, tails_of(cell.process, lost), has_time), ratio)
