"""What the rules say of the tabs whose process is a straight line, in the forms that those tabs draw."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.estimators.inference import normal_critical
from simcore.estimators.kernels.line import weights
from simcore.model.expressions import Expr, FromFit, Name
from simcore.model.process import Process
from simcore.theory import distributions
from simcore.theory.cells import predicted
from simcore.theory.noise_laws import NoiseLaw
from simcore.theory.predictions import SamplingLaw, Tails, Theory
from simcore.theory.process import LineProcess
from simcore.theory.random_design import RandomDesign, random_design
from simcore.theory.x_laws import RandomX


def noise_tails(process: LineProcess) -> Tails:
    return Tails(process.noise.tail_index(), f"with {process.noise.describe()} noise")


def tails_of(process: LineProcess, lost: int = 0) -> Tails:
    """Random x can bunch up, and then a line through it is arbitrarily steep. `lost` rows are not fitted."""
    tails, index = noise_tails(process), process.n - lost - 1
    if process.fixed or tails.index <= index:
        return tails
    return Tails(index, f"{'for differences ' if lost else ''}with random x and n = {process.n}")


def design_integrals(process: LineProcess) -> RandomDesign:
    assert isinstance(process.x, RandomX)
    return random_design(process.x.standard(), process.n)


def sxx_inflation(process: LineProcess) -> float:
    """E(Sxx)·E(1/Sxx) for random x: how far Sxx is from the constant that large-sample formulas take it for."""
    return (process.n - 1) * design_integrals(process).expect(0, 0, 1) if process.n > 3 else math.inf


@lru_cache(maxsize=16)
def _unseen_variance(noise: NoiseLaw, n: int) -> float:
    return noise.variance_beyond(math.sqrt(n))


def shows_its_variance(process: LineProcess, unseen: float = 0.25) -> bool:
    """Whether at most this share of the noise's variance lies in values too rare for a sample of n to hold.

    Otherwise a limit that takes s for σ is far off.
    """
    return tails_of(process).has(2) and _unseen_variance(process.noise, process.n) <= unseen


def t_theory(process: LineProcess, value: float, power: bool = False) -> Theory:
    """For anything that follows from the t distribution of a studentised estimate.

    A level depends less on the noise than a power does, since the estimate and s are small together.
    """
    if process.normal:
        return Theory(value, "exact")
    near = shows_its_variance(process) or (
        not power and shows_its_variance(process, 0.75 if process.noise.skewness() == 0 else 0.4)
    )
    return Theory(value, "asymptotic") if near else Theory()


def mean_band(law: SamplingLaw, m: Floats, level: float) -> tuple[Floats, Floats] | None:
    """Where the mean of m estimates falls with probability `level`; exact for a normal law."""
    if law.sd is None:
        return None
    half = normal_critical(level) * law.sd / np.sqrt(m)
    return law.centre - half, law.centre + half


def variance_band(law: SamplingLaw, m: Floats, level: float) -> tuple[Floats, Floats] | None:
    """The same for the sample variance: a χ² with the right variance, and exact for a normal law."""
    if law.variance.value is None or law.excess_kurtosis.value is None:
        return None
    df = 2 / (2 / (m - 1) + law.excess_kurtosis.value / m)
    low, high = (distributions.chi_square_quantile(df, p) / df for p in ((1 - level) / 2, (1 + level) / 2))
    return law.variance.value * low, law.variance.value * high


def design_of(cell: Cell[LineProcess]) -> Floats | None:
    """The fixed values of x, or None if they are redrawn."""
    assert isinstance(cell.source, Process)
    return cell.source.fixed_columns(cell.seed)["x"][0] if cell.process.fixed else None


def x_process(cell: Cell[LineProcess]) -> Process:
    assert isinstance(cell.source, Process)
    return cell.source.needed_for(Name("x"))


def typical_x(cell: Cell[LineProcess]) -> Floats:
    """Shape (designs, n): the fixed x, or else some that its law gives."""
    return x_process(cell).typical(Name("x"), cell.seed)


def typical_error(cell: Cell[LineProcess], name: str) -> float:
    """About how far the intercept or the slope is off, also where it has no variance."""
    process, x, index = cell.process, design_of(cell), min(noise_tails(cell.process).index, 2)
    if x is not None:
        return process.sigma * float((np.abs(weights(x)[name]) ** index).sum() ** (1 / index))
    design, (mean, sd) = design_integrals(process), process.x_moments()
    usual_mean = mean / sd + design.law.middle - design.law.mean
    factor = 1 / process.n + usual_mean**2 / design.typical_sxx if name == "intercept" else sd**-2 / design.typical_sxx
    return process.sigma * math.sqrt(factor) * process.n ** (1 / index - 0.5)


def _textbook_variance(process: LineProcess, name: str) -> float | None:
    """For random x, with Sxx taken for n·Var(x)."""
    if process.fixed or not noise_tails(process).has(2):
        return None
    mean, sd = process.x_moments()
    return process.sigma**2 / process.n * (1 + (mean / sd) ** 2 if name == "intercept" else sd**-2)


@lru_cache(maxsize=32)
def laws_of(cell: Cell[LineProcess]) -> dict[str, SamplingLaw]:
    """Of the intercept and the slope of the fit called line."""
    process, laws = cell.process, {}
    for term, (name, truth) in enumerate(process.truth.items()):
        law = law_of(cell, FromFit("coef", "line", term), truth, tails_of(process), typical_error(cell, name))
        laws[name] = replace(law, textbook_variance=_textbook_variance(process, name))
    return laws


def law_of(
    cell: Cell[LineProcess], value: Expr, truth: float, tails: Tails, usual: float, has_time: bool = False
) -> SamplingLaw:
    """What the rules give for a number of a tab, whose error is about the `usual` one if they give no variance.

    A tab also draws a large-sample density that may be far off, since how far is one of its lessons.
    """
    found = predicted(cell, value, has_time)

    def moment(order: int, theory: Theory) -> Theory:
        return theory if tails.has(order) else Theory(why=tails.lacks(order))

    centre = next((theory.value for theory in (found.mean, found.median) if theory.value is not None), truth)
    variance = moment(2, found.variance)
    return SamplingLaw(
        truth=truth,
        tails=tails,
        mean=moment(1, found.mean if found.bias(truth).value else found.mean.changed(lambda mean: truth)),
        variance=variance,
        spread=math.sqrt(variance.value) if variance.value else usual,
        shape=found.shape or found.limit_shape,
        higher_moments=lambda: (moment(3, found.higher_moments()[0]), moment(4, found.higher_moments()[1])),
        bias=centre - truth if abs(centre - truth) > found.tolerance else 0.0,
    )
