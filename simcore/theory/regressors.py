"""The laws of the slopes in the tabs whose line has a second regressor z, of the spread of x and correlated with it."""

import math
from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.model.expressions import FromFit
from simcore.theory.line import law_of, noise_tails, typical_error
from simcore.theory.predictions import SamplingLaw, Tails
from simcore.theory.process import LineProcess


def check_rounding(process: LineProcess, beta2: float, n: int) -> None:
    replace(process, n=n).check_rounding(also=abs(beta2) * 4 * process.x_moments()[1])


def both_slopes(cell: Cell[LineProcess], rho: float, beta2: float) -> list[SamplingLaw]:
    """In the fit called both."""
    process, noise = cell.process, noise_tails(cell.process)
    tails = (
        noise
        if noise.index <= process.n - 2
        else Tails(process.n - 2, f"with two random regressors and n = {process.n}")
    )
    usual = typical_error(cell, "slope") / math.sqrt(1 - rho**2)
    return [
        law_of(cell, FromFit("coef", "both", term), truth, tails, usual)
        for term, truth in ((1, process.beta1), (2, beta2))
    ]
