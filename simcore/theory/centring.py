"""How the intercept and the slope err together, with x as it is and with x centred."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from simcore.engine.arrays import net
from simcore.engine.cells import Cell
from simcore.model.expressions import Name, Varies, call
from simcore.theory.cells import covariance
from simcore.theory.line import design_of, law_of, laws_of, noise_tails, tails_of
from simcore.theory.predictions import SamplingLaw, Theory
from simcore.theory.process import LineProcess


class Centring(NamedTuple):
    x_mean: float
    intercept: SamplingLaw  # with x centred
    covariance: Theory
    centred_covariance: Theory
    limits: Mapping[str, tuple[tuple[float, float], float]]  # for random x, the large-sample sds and correlation


def _intercept_law(cell: Cell[LineProcess], x_mean: float) -> SamplingLaw:
    """With centred x the intercept is ȳ, which also varies with x̄ if that is random."""
    process, tails = cell.process, noise_tails(cell.process)
    truth, usual = (
        net([process.beta0, process.beta1 * x_mean]),
        process.sigma * process.n ** (1 / min(tails.index, 2) - 1),
    )
    return law_of(cell, call("mean", Name("y", Varies.SAMPLE | Varies.TIME)), truth, tails, usual)


@lru_cache(maxsize=8)
def centring(cell: Cell[LineProcess]) -> Centring:
    process, x, limits = cell.process, design_of(cell), {}
    x_mean = process.x_moments()[0] if x is None else net(x) / len(x)
    intercept = _intercept_law(cell, x_mean)
    if variance := laws_of(cell)["slope"].textbook_variance:
        # In the limit, intercept = ȳ − x̄·slope with x̄ at its mean, and ȳ and the slope are uncorrelated.
        sd = math.sqrt(variance)
        raw_sd = math.hypot(process.sigma / math.sqrt(process.n), x_mean * sd)
        limits = {"raw": ((sd, raw_sd), -x_mean * sd / raw_sd), "centred": ((sd, intercept.spread), 0.0)}
    uncorrelated = tails_of(process).theory(2, 0.0, "exact")
    raw = covariance(cell, "intercept", "slope") if uncorrelated.value is not None else uncorrelated
    return Centring(x_mean, intercept, raw, uncorrelated, limits)
