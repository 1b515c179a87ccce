"""How the intercept and the slope err together, with x as it is and with x centred."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import net
from simcore.engine.cells import Cell
from simcore.theory.line import coefficient_covariance, design_of, laws_of, linear_law, noise_tails, tails_of
from simcore.theory.predictions import SamplingLaw, Theory
from simcore.theory.process import LineProcess


class Centring(NamedTuple):
    x_mean: float
    intercept: SamplingLaw  # with x centred
    covariance: Theory
    centred_covariance: Theory
    limits: Mapping[str, tuple[tuple[float, float], float]]  # for random x, the large-sample sds and correlation


def _intercept_law(process: LineProcess, x_mean: float) -> SamplingLaw:
    """With centred x the intercept is ȳ, which also varies with x̄ if that is random."""
    truth = net([process.beta0, process.beta1 * x_mean])
    law = linear_law(process, truth, np.full(process.n, 1 / process.n))
    if process.fixed:
        return law
    variance = law.spread**2 + (process.beta1 * process.x_moments()[1]) ** 2 / process.n
    tails = noise_tails(process)
    return SamplingLaw(truth, tails, law.mean, tails.theory(2, variance, "exact"), math.sqrt(variance), None)


@lru_cache(maxsize=8)
def centring(cell: Cell[LineProcess]) -> Centring:
    process, x, limits = cell.process, design_of(cell), {}
    x_mean = process.x_moments()[0] if x is None else net(x) / len(x)
    intercept = _intercept_law(process, x_mean)
    if variance := laws_of(cell)["slope"].textbook_variance:
        # In the limit, intercept = ȳ − x̄·slope with x̄ at its mean, and ȳ and the slope are uncorrelated.
        sd = math.sqrt(variance)
        raw_sd = math.hypot(process.sigma / math.sqrt(process.n), x_mean * sd)
        limits = {"raw": ((sd, raw_sd), -x_mean * sd / raw_sd), "centred": ((sd, intercept.spread), 0.0)}
    uncorrelated = tails_of(process).theory(2, 0.0, "exact")
    return Centring(x_mean, intercept, coefficient_covariance(process, x), uncorrelated, limits)
