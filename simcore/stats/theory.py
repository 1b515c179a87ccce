"""What theory says of a coefficient's sampling distribution. It sees the process, never the draws."""

import math
from dataclasses import dataclass

import numpy as np

from simcore.stats import shapes
from simcore.stats.arrays import Floats, dot
from simcore.stats.least_squares import weights
from simcore.stats.model import Process
from simcore.stats.multiple import Design
from simcore.stats.random_design import random_design
from simcore.stats.shapes import Kind, Shape

_MOMENTS = {1: "mean", 2: "variance", 3: "skewness", 4: "fourth moment", 6: "sixth moment"}


@dataclass(frozen=True)
class Theory:
    """A predicted value, or with `value` None the reason that there is none."""

    value: float | None = None
    kind: Kind | None = None
    why: str = ""


HIDDEN = Theory(why="The theory is hidden.")


@dataclass(frozen=True)
class Tails:
    """Moments exist below the order `index`, for the reason `cause`."""

    index: float = math.inf
    cause: str = ""

    def has(self, order: int) -> bool:
        return order < self.index

    def lacks(self, order: int) -> str:
        lowest = next((k for k in (1, 2) if k <= order and not self.has(k)), order)
        return f"No {_MOMENTS.get(lowest, 'such moment')} exists {self.cause}."

    def theory(self, order: int, value: float, kind: Kind) -> Theory:
        return Theory(value, kind) if self.has(order) else Theory(why=self.lacks(order))


def noise_tails(process: Process) -> Tails:
    return Tails(process.noise.tail_index(), f"with {process.noise.describe()} noise")


def tails_of(process: Process) -> Tails:
    """Random x can bunch up, and then a line through it is arbitrarily steep."""
    tails = noise_tails(process)
    if process.fixed or tails.index <= process.n - 1:
        return tails
    return Tails(process.n - 1, f"with random x and n = {process.n}")


@dataclass(frozen=True)
class SamplingLaw:
    """The distribution of one estimate over repeated samples."""

    truth: float
    tails: Tails
    mean: Theory
    variance: Theory
    spread: float  # a typical error, which exists even where the variance does not
    shape: Shape | None
    skewness: Theory = Theory()
    excess_kurtosis: Theory = Theory()
    textbook_variance: float | None = None  # the large-sample formula, where an exact one replaces it

    @property
    def centre(self) -> float:
        return self.truth if self.mean.value is None else self.mean.value

    @property
    def sd(self) -> float | None:
        return None if self.variance.value is None else math.sqrt(self.variance.value)

    @property
    def is_normal(self) -> bool:
        return self.shape is not None and self.shape.kind == "exact" and self.excess_kurtosis == Theory(0, "exact")


def linear_law(process: Process, truth: float, w: Floats) -> SamplingLaw:
    """The law of truth + Σwᵢεᵢ for fixed weights."""
    tails, noise, sigma = noise_tails(process), process.noise, process.sigma
    square = w * w
    total = float(square.sum())
    spread = sigma * math.sqrt(total)
    shape = None
    if tails.has(2):
        shape = shapes.normal("exact" if process.normal else "asymptotic").placed(truth, spread)
    else:
        spread = sigma * float((np.abs(w) ** tails.index).sum() ** (1 / tails.index))
        if tails.index == 1:  # a weighted sum of Cauchy values is Cauchy
            shape = shapes.student(1).placed(truth, spread)
    return SamplingLaw(
        truth,
        tails,
        tails.theory(1, truth, "exact"),
        tails.theory(2, sigma**2 * total, "exact"),
        spread,
        shape,
        tails.theory(3, noise.skewness() * float((square * w).sum()) / total**1.5 + 0.0, "exact"),
        tails.theory(4, noise.excess_kurtosis() * float((square * square).sum()) / total**2, "exact"),
    )


def random_x_law(process: Process, at: float | None, with_shape: bool = True) -> SamplingLaw:
    """The law of the slope (`at` None) or of the fitted line's height at x = `at`."""
    n, sigma, tails = process.n, process.sigma, tails_of(process)
    x_mean, x_sd = process.x_moments()
    truth = process.beta1 if at is None else process.beta0 + process.beta1 * at
    # Given x, the variance is σ²(base + factor·(centre + z̄)^power / Szz) for standardised z.
    base, factor, power = (0.0, x_sd**-2, 0) if at is None else (1 / n, 1.0, 2)
    centre = 0.0 if at is None else (x_mean - at) / x_sd
    limit = sigma**2 * (base + factor * centre**power / n)
    design = random_design(process.x.name, n)
    variance, kurtosis = tails.theory(2, limit, "asymptotic"), tails.theory(4, 0.0, "asymptotic")
    if design and tails.has(2):
        first = factor * design.expect(centre, power, 1)
        variance = Theory(sigma**2 * (base + first), "exact")
        if tails.has(4):
            second = base**2 + 2 * base * first + factor**2 * design.expect(centre, 2 * power, 2)
            kurtosis = Theory(3 * second / (base + first) ** 2 - 3, "exact" if process.normal else "asymptotic")
    spread = math.sqrt(limit * n / (n - 2))
    shape = None
    if with_shape and design and process.normal and at is None:
        shape = design.slope_shape.placed(truth, sigma / x_sd)
    elif variance.value is not None:
        shape = shapes.normal("asymptotic").placed(truth, math.sqrt(variance.value))
    if not noise_tails(process).has(2):
        spread *= n ** (1 / tails.index - 0.5)
    symmetric = process.noise.skewness() == 0
    return SamplingLaw(
        truth,
        tails,
        tails.theory(1, truth, "exact"),
        variance,
        spread if variance.value is None else math.sqrt(variance.value),
        shape,
        tails.theory(3, 0.0, "exact" if symmetric else "asymptotic"),
        kurtosis,
        limit if design and noise_tails(process).has(2) else None,
    )


def limit_law(process: Process, variance: float, known: bool = True) -> SamplingLaw:
    """An unbiased slope with this large-sample variance. If it is not `known`, it only sizes the axes."""
    tails, truth, spread = tails_of(process), process.beta1, math.sqrt(variance)
    shape = shapes.normal("asymptotic").placed(truth, spread) if known and tails.has(2) else None
    theory = tails.theory(2, variance, "asymptotic") if known or not tails.has(2) else Theory()
    return SamplingLaw(truth, tails, tails.theory(1, truth, "exact"), theory, spread, shape)


def coefficient_laws(process: Process, x: Floats | None, with_shape: bool = True) -> dict[str, SamplingLaw]:
    """`x` is the fixed design, or None for random x."""
    if x is None:
        return {"intercept": random_x_law(process, 0.0), "slope": random_x_law(process, None, with_shape)}
    return {name: linear_law(process, process.truth[name], w) for name, w in weights(x).items()}


def coefficient_covariance(process: Process, x: Floats | None) -> Theory:
    """Of intercept and slope: −σ²x̄/Sxx, averaged over x if that is random."""
    tails, variance = tails_of(process), process.sigma**2
    if x is not None:
        w = weights(x)
        return tails.theory(2, variance * float(dot(w["intercept"], w["slope"])), "exact")
    (mean, sd), design = process.x_moments(), random_design(process.x.name, process.n)
    if design and tails.has(2):
        return Theory(-variance / sd * design.expect(mean / sd, 1, 1), "exact")
    return tails.theory(2, -variance * mean / (process.n * sd**2), "asymptotic")


def rss_variance(process: Process, x: Floats | None) -> Theory:
    """σ⁴(2(n − 2) + κΣ(1 − hᵢ)²), for noise of excess kurtosis κ and leverages h."""
    n, kurtosis = process.n, process.noise.excess_kurtosis()
    squares = (n - 2) ** 2 / n if x is None else float(((1 - Design([x]).leverage) ** 2).sum())
    kind: Kind = "exact" if x is not None or kurtosis == 0 else "asymptotic"
    return noise_tails(process).theory(4, process.sigma**4 * (2 * (n - 2) + kurtosis * squares), kind)


def t_theory(process: Process, value: float) -> Theory:
    """For anything that follows from the t distribution of a studentised estimate."""
    if process.normal:
        return Theory(value, "exact")
    return Theory(value, "asymptotic") if tails_of(process).has(2) else Theory()


def mean_band(law: SamplingLaw, m: Floats, level: float) -> tuple[Floats, Floats] | None:
    """Where the mean of m estimates falls with probability `level`; exact for a normal law."""
    if law.sd is None:
        return None
    half = shapes.normal_critical(level) * law.sd / np.sqrt(m)
    return law.centre - half, law.centre + half


def variance_band(law: SamplingLaw, m: Floats, level: float) -> tuple[Floats, Floats] | None:
    """The same for the sample variance: a χ² with the right variance, and exact for a normal law."""
    if law.variance.value is None or law.excess_kurtosis.value is None:
        return None
    df = 2 / (2 / (m - 1) + law.excess_kurtosis.value / m)
    low, high = (shapes.chi_square_quantile(df, p) / df for p in ((1 - level) / 2, (1 + level) / 2))
    return law.variance.value * low, law.variance.value * high
