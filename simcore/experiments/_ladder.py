"""One fit at each of a ladder of sample sizes, and the theory along it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.streams import fixed_x
from simcore.stats.arrays import Columns
from simcore.stats.least_squares import COEFFICIENTS, LineFit
from simcore.stats.model import Process
from simcore.stats.noise_laws import NormalNoise
from simcore.stats.theory import coefficient_laws, noise_tails

_CLASSIC = (*range(100, 1000, 100), *range(1000, 20_000, 500), *range(20_000, 100_001, 1000))
STEPS = len(_CLASSIC)


def ladder(largest: int) -> tuple[int, ...]:
    return tuple(max(3, round(size * largest / _CLASSIC[-1])) for size in _CLASSIC)


def ladder_sds(cell: Cell[Process]) -> Columns:
    """Each coefficient's standard deviation at each size; NaN where it has none."""
    process = cell.process
    unit = _unit_sds(replace(process, beta0=0, beta1=0, sigma=1, noise=NormalNoise()), cell.seed, cell.sizes)
    sigma = process.sigma if noise_tails(process).has(2) else np.nan
    return {name: sigma * sds for name, sds in unit.items()}


@lru_cache(maxsize=16)
def _unit_sds(process: Process, seed: int, sizes: tuple[int, ...]) -> Columns:
    n = np.array(sizes, float)
    if process.fixed:
        designs = (fixed_x(replace(process, n=size), seed) for size in sizes)
        fits = (LineFit(x, x) for x in designs)
        x_mean, sxx = np.array([(fit.x_mean, fit.sxx) for fit in fits]).T
        return {"intercept": np.sqrt(1 / n + x_mean**2 / sxx), "slope": sxx**-0.5}
    # n·variance is all but straight in 1/n from n = 30 on, so a few integrals serve the rest.
    knots = sorted({*(size for size in sizes if 3 < size < 30), 30, 45, 100, 1000, 10**6}, reverse=True)
    lowest = max((size for size in knots if size <= sizes[0]), default=0)
    knots = [size for size in knots if size >= lowest]
    laws = [coefficient_laws(replace(process, n=size), None, with_shape=False) for size in knots]
    sds = {}
    for name in COEFFICIENTS:
        scaled = [size * law[name].spread ** 2 for size, law in zip(knots, laws, strict=True)]
        sds[name] = np.where(n > 3, np.sqrt(np.interp(1 / n, 1 / np.array(knots), scaled) / n), np.nan)
    return sds
