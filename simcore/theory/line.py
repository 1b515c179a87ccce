"""What theory says of the coefficients of a straight line."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats, net
from simcore.engine.cells import Cell
from simcore.estimators.inference import normal_critical
from simcore.estimators.kernels.line import LineFit, weights
from simcore.estimators.kernels.linear import Design
from simcore.model.expressions import Name
from simcore.model.process import Process
from simcore.theory import distributions
from simcore.theory.distributions import Kind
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


def linear_law(process: LineProcess, truth: float, w: Floats) -> SamplingLaw:
    """The law of truth + Σwᵢεᵢ for fixed weights."""
    tails, noise, sigma = noise_tails(process), process.noise, process.sigma
    square = w * w
    total = float(square.sum())
    spread = sigma * math.sqrt(total)
    shape = None
    if tails.has(2):
        shape = distributions.normal("exact" if process.normal else "asymptotic").placed(truth, spread)
    else:
        spread = sigma * float((np.abs(w) ** tails.index).sum() ** (1 / tails.index))
        if tails.index == 1:  # a weighted sum of Cauchy values is Cauchy
            shape = distributions.student(1).placed(truth, spread)
    return SamplingLaw(
        truth,
        tails,
        tails.theory(1, truth, "exact"),
        tails.theory(2, sigma**2 * total, "exact"),
        spread,
        shape,
        tails.theory(3, noise.skewness() * net(square * w) / total**1.5 + 0.0, "exact"),
        tails.theory(4, noise.excess_kurtosis() * float((square * square).sum()) / total**2, "exact"),
    )


def design_integrals(process: LineProcess) -> RandomDesign:
    assert isinstance(process.x, RandomX)
    return random_design(process.x.standard(), process.n)


def sxx_inflation(process: LineProcess) -> float:
    """E(Sxx)·E(1/Sxx) for random x: how far Sxx is from the constant that large-sample formulas take it for."""
    return (process.n - 1) * design_integrals(process).expect(0, 0, 1) if process.n > 3 else math.inf


def random_x_law(process: LineProcess, at: float | None, with_shape: bool = True) -> SamplingLaw:
    """The law of the slope (`at` None) or of the fitted line's height at x = `at`."""
    n = process.n
    sigma = process.sigma
    tails = tails_of(process)
    design = design_integrals(process)
    x_mean, x_sd = process.x_moments()
    truth = process.beta1 if at is None else process.beta0 + process.beta1 * at
    # Given x, the variance is σ²(base + factor·z̄^power / Szz), for z of variance 1 and mean `centre`.
    base, factor, power = (0.0, x_sd**-2, 0) if at is None else (1 / n, 1.0, 2)
    centre = 0.0 if at is None else (x_mean - at) / x_sd
    limit = sigma**2 * (base + factor * centre**power / n)
    variance, kurtosis = Theory(why=tails.lacks(2)), tails.theory(4, 0.0, "asymptotic")
    usual_mean = centre + design.law.middle - design.law.mean
    spread = sigma * math.sqrt(base + factor * usual_mean**power / design.typical_sxx)
    if tails.has(2):
        first = factor * design.expect(centre, power, 1)
        variance, spread = Theory(sigma**2 * (base + first), "exact"), sigma * math.sqrt(base + first)
        if tails.has(4):
            second = base**2 + 2 * base * first + factor**2 * design.expect(centre, 2 * power, 2)
            kurtosis = Theory(3 * second / (base + first) ** 2 - 3, "exact" if process.normal else "asymptotic")
    shape = None
    if not noise_tails(process).has(2):
        spread *= n ** (1 / tails.index - 0.5)
    elif with_shape and at is None:  # given x, a slope is normal or tends to be
        shape = replace(design.slope_shape, kind="exact" if process.normal else "asymptotic").placed(
            truth, sigma / x_sd
        )
    elif variance.value is not None:
        shape = distributions.normal("asymptotic").placed(truth, spread)
    return SamplingLaw(
        truth,
        tails,
        tails.theory(1, truth, "exact"),
        variance,
        spread,
        shape,
        tails.theory(3, 0.0, "exact") if process.noise.skewness() == 0 or not tails.has(3) else Theory(),
        kurtosis,
        limit if noise_tails(process).has(2) else None,
    )


def _weight_sum(process: LineProcess, coefficient: str, power: int) -> float:
    """E Σwᵢ^power under random x, for the weights that make a coefficient Σwᵢyᵢ."""
    design, n, (x_mean, x_sd) = design_integrals(process), process.n, process.x_moments()
    if coefficient == "slope":
        return 0.0 if design.law.symmetric and power % 2 else design.expect_weights(0, 0, power) / x_sd**power
    # The intercept's weights are 1/n − x̄wᵢ. Those of the slope sum to 0, and their squares to 1/Sxx.
    sums = [n, 0, design.expect(x_mean / x_sd, 2, 1)]
    sums += [design.expect_weights(x_mean / x_sd, k, k) for k in range(3, power + 1)]
    return sum(math.comb(power, k) * (-1) ** k * value / n ** (power - k) for k, value in enumerate(sums))


def with_higher_moments(process: LineProcess, coefficient: str, law: SamplingLaw) -> SamplingLaw:
    """Adds what the shape of the noise gives to a coefficient under random x. That takes a slower integral."""
    if process.fixed or process.normal or law.sd is None:
        return law
    noise, unit = process.noise, process.sigma / law.sd
    if law.tails.has(3) and noise.skewness():
        skewness = noise.skewness() * _weight_sum(process, coefficient, 3) * unit**3
        law = replace(law, skewness=Theory(skewness + 0.0, "exact"))
    if law.excess_kurtosis.value is not None:
        kurtosis = law.excess_kurtosis.value + noise.excess_kurtosis() * _weight_sum(process, coefficient, 4) * unit**4
        law = replace(law, excess_kurtosis=Theory(kurtosis, "exact"))
    return law


def coefficient_laws(process: LineProcess, x: Floats | None, with_shape: bool = True) -> dict[str, SamplingLaw]:
    """`x` is the fixed design, or None for random x."""
    if x is None:
        return {"intercept": random_x_law(process, 0.0), "slope": random_x_law(process, None, with_shape)}
    return {name: linear_law(process, process.truth[name], w) for name, w in weights(x).items()}


def coefficient_covariance(process: LineProcess, x: Floats | None) -> Theory:
    """Of intercept and slope: −σ²x̄/Sxx, averaged over x if that is random."""
    tails, variance = tails_of(process), process.sigma**2
    if x is not None:
        return tails.theory(2, -variance * net(x) / len(x) / float(LineFit(x, x).sxx) + 0.0, "exact")
    if not tails.has(2):
        return Theory(why=tails.lacks(2))
    mean, sd = process.x_moments()
    return Theory(-variance / sd * design_integrals(process).expect(mean / sd, 1, 1) + 0.0, "exact")


def rss_variance(process: LineProcess, x: Floats | None) -> Theory:
    """σ⁴(2(n − 2) + κΣ(1 − hᵢ)²), for noise of excess kurtosis κ and leverages h."""
    n, kurtosis = process.n, process.noise.excess_kurtosis()
    squares = (n - 2) ** 2 / n if x is None else float(((1 - Design([x]).leverage) ** 2).sum())
    kind: Kind = "exact" if x is not None or kurtosis == 0 else "asymptotic"
    return noise_tails(process).theory(4, process.sigma**4 * (2 * (n - 2) + kurtosis * squares), kind)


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


@lru_cache(maxsize=32)
def laws_of(cell: Cell[LineProcess]) -> dict[str, SamplingLaw]:
    return coefficient_laws(cell.process, design_of(cell))


@lru_cache(maxsize=8)
def full_laws_of(cell: Cell[LineProcess]) -> dict[str, SamplingLaw]:
    """With the skewness and kurtosis that `laws_of` leaves out for random x."""
    return {name: with_higher_moments(cell.process, name, law) for name, law in laws_of(cell).items()}
