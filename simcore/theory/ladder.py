"""One fit at each of a ladder of sample sizes, and the theory along it."""

from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.estimators.kernels.line import COEFFICIENTS, Centred, LineFit
from simcore.model.expressions import Name, Varies
from simcore.model.process import Process
from simcore.program.bound import BoundModel
from simcore.theory.random_design import random_design
from simcore.theory.rules.designs import Line
from simcore.theory.x_laws import RandomX, XLaw

_CLASSIC = (*range(100, 1000, 100), *range(1000, 20_000, 500), *range(20_000, 100_001, 1000))
_KNOTS = (4, 6, 9, 12, 18, 30, 55, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
STEPS = len(_CLASSIC)


def ladder(largest: int) -> tuple[int, ...]:
    return tuple(max(3, round(size * largest / _CLASSIC[-1])) for size in _CLASSIC)


def ladder_sds(cell: Cell[BoundModel], x_law: XLaw) -> Columns:
    """Each coefficient's standard deviation at each of the cell's sizes, for σ = 1. NaN where it has none."""
    process = cell.model.process.needed_for(Name("x"))
    if Varies.SAMPLE in process.variables[-1].varies:
        return _random_sds(x_law, cell.sizes)
    return _fixed_sds(process.resized(1), cell.seed, cell.sizes)


@lru_cache(maxsize=16)
def _fixed_sds(source: Process, seed: int, sizes: tuple[int, ...]) -> Columns:
    designs = (Centred(source.resized(size).fixed_columns(seed)["x"][0]) for size in sizes)
    fits = (LineFit(x, x) for x in designs)
    factors = np.array([(fit.variance_factor(0), fit.variance_factor(1)) for fit in fits]).T
    return dict(zip(COEFFICIENTS, np.sqrt(factors), strict=True))


@lru_cache(maxsize=16)
def _random_sds(law: XLaw, sizes: tuple[int, ...]) -> Columns:
    n = np.array(sizes, float)
    # The logarithm of the variance bends gently, so some integrals and a cubic between them serve every size.
    knots = sorted(
        {
            *(size for size in sizes if 3 < size < 12),
            *(size for size in _KNOTS if sizes[0] / 11 < size < 11 * sizes[-1]),
        }
    )
    assert isinstance(law, RandomX)
    lines = [Line(random_design(law.standard(), size), *law.moments()) for size in knots]
    at, wanted = np.log(np.array(knots) - 3), np.log(np.maximum(n - 3, 1))
    logs = [np.log([line.factor(contrast) for line in lines]) / 2 for contrast in np.eye(2)]
    return {
        name: np.where(n > 3, np.exp(_cubic(wanted, at, own)), np.nan)
        for name, own in zip(COEFFICIENTS, logs, strict=True)
    }


def _cubic(wanted: Floats, at: Floats, values: Floats) -> Floats:
    """Through the four nearest points."""
    firsts = np.clip(np.searchsorted(at, wanted) - 2, 0, len(at) - 4)
    return np.array(
        [np.polyfit(at[i : i + 4] - x, values[i : i + 4], 3)[-1] for x, i in zip(wanted, firsts, strict=True)]
    )
