"""Theory for noise that is unequal, persistent or contaminated."""

import math
from dataclasses import dataclass, replace

import numpy as np

from simcore.stats import shapes
from simcore.stats.arrays import Floats, dot
from simcore.stats.huber import BOUND_IN_MEDIANS
from simcore.stats.least_squares import LineFit, weights
from simcore.stats.model import Process
from simcore.stats.multiple import Design
from simcore.stats.parts import on_innovations
from simcore.stats.repairs import QUIETEST, WeightedFit, precisions
from simcore.stats.theory import (
    SamplingLaw,
    Theory,
    limit_law,
    linear_law,
    noise_tails,
    random_x_law,
    t_theory,
    tails_of,
)
from simcore.stats.x_laws import RandomX


@dataclass(frozen=True)
class Verdict:
    """The slope's true law, the variance that the classical formula reports on average, and the repair's law."""

    slope: SamplingLaw
    claimed: Theory
    repair: SamplingLaw
    classical: bool  # nothing is broken
    degenerate: bool = False  # several observations have no noise, so the repair has fewer degrees of freedom

    def classical_rejection(self, process: Process, level: float) -> Theory:
        if self.classical:
            return t_theory(process, 1 - level)
        if self.claimed.value is None or self.slope.variance.value is None:
            return Theory()
        critical = shapes.t_critical(level, process.n - 2) * math.sqrt(self.claimed.value / self.slope.variance.value)
        return Theory(float(shapes.two_sided_p(np.array(critical), process.n - 2)), "asymptotic")


def under_unequal_noise(process: Process, x: Floats | None) -> Verdict:
    """The repair is weighted least squares."""
    assert process.unequal is not None
    classical, n, truth, variance = process.unequal.gamma == 0, process.n, process.beta1, process.sigma**2
    if x is not None:
        factor, fit = process.unequal.factor(x), LineFit(x, x)
        claimed = variance * float(dot(1 - Design([x]).leverage, factor**2) / (n - 2) / fit.sxx)
        weighted = WeightedFit(x, x, precisions(factor))
        silent = int((factor < QUIETEST * factor.max()).sum())
        laws = (linear_law(process, truth, w * factor) for w in (fit.dx / fit.sxx, weighted.pull / weighted.sxx))
        return Verdict(next(laws), noise_tails(process).theory(2, claimed, "exact"), next(laws), classical, silent > 1)
    if classical:
        law = random_x_law(process, None)
        return Verdict(law, law.variance, law, classical)
    assert isinstance(process.x, RandomX)
    x, mass = process.x.nodes()
    (mean, sd), squares = process.x.moments(), np.maximum(process.unequal.factor(x) ** 2, 1e-200)
    sandwich = variance * float(dot(mass, (x - mean) ** 2 * squares)) / (n * sd**4)
    pooled = tails_of(process).theory(2, variance * float(dot(mass, squares)) / (n * sd**2), "asymptotic")
    # Near a zero of the noise the weights have no mean, and then the usual limit does not hold.
    weighted_limit = variance / (n * float(WeightedFit(x, x, mass / squares).sxx))
    vanishes = x.min() + process.unequal.shift <= 1e-9 * sd and x.max() + process.unequal.shift >= -1e-9 * sd
    repair = limit_law(process, weighted_limit, known=not vanishes)
    return Verdict(limit_law(process, sandwich), pooled, repair, classical)


def under_persistence(process: Process, typical_x: Floats) -> Verdict:
    """The repair is first differences. For random x, `typical_x` only sizes the axes."""
    assert process.persistence is not None
    rho_x, rho = process.persistence.rho_x, process.persistence.rho_noise
    n, truth, fit = process.n, process.beta1, LineFit(typical_x, typical_x)
    differenced = -np.diff(weights(np.diff(typical_x))["slope"], prepend=0, append=0)
    slope, repair = (linear_law(process, truth, on_innovations(w, rho)) for w in (fit.dx / fit.sxx, differenced))
    if process.fixed:
        total = n * (n + 1) / 2 if abs(rho) == 1 else n / (1 - rho**2)
        fitted = sum(
            float(dot(u, u)) for u in (on_innovations(v, rho) for v in (np.full(n, n**-0.5), fit.dx / fit.sxx**0.5))
        )
        claimed = process.sigma**2 * (total - fitted) / (n - 2) / float(fit.sxx)
        return Verdict(slope, noise_tails(process).theory(2, claimed, "exact"), repair, rho == 0)
    unit = (process.sigma / process.x_moments()[1]) ** 2 / n
    # Differencing AR(1) leaves variance 2/(1 + ρ) and autocorrelations −(1 − ρ)ρ^(k−1)/2.
    overlap = (1 - rho_x) * (1 - rho) / (2 * (1 - rho_x * rho)) if rho_x * rho < 1 else 0
    repair = limit_law(process, unit * (1 + rho_x) / (1 + rho) * (1 + overlap))
    if rho == rho_x == 0:
        slope = random_x_law(process, None)
        return Verdict(slope, slope.variance, repair, True)
    if max(abs(rho), abs(rho_x)) == 1:  # a random walk has no long-run variance
        return Verdict(limit_law(process, slope.spread**2, known=False), Theory(), repair, rho == 0)
    claimed = unit * (1 - rho_x**2) / (1 - rho**2)
    slope = limit_law(process, claimed * (1 + rho * rho_x) / (1 - rho * rho_x))
    return Verdict(slope, tails_of(process).theory(2, claimed, "asymptotic"), repair, rho == 0)


def under_outliers(process: Process, w: Floats) -> SamplingLaw:
    """The law of a linear estimator of the slope."""
    assert process.outliers is not None
    law = linear_law(process, process.beta1, w * math.sqrt(process.outliers.variance_factor))
    if process.outliers.variance_factor == 1:
        return law
    shape = replace(law.shape, kind="asymptotic") if law.shape and law.sd else None
    return replace(law, shape=shape, skewness=Theory(), excess_kurtosis=Theory())


def huber_variance(process: Process, x: Floats) -> float:
    """E ψ²/(E ψ′)²/Sxx, at the location and scale that the estimator tends to under this noise."""
    assert process.outliers is not None
    (share, size), edges = (process.outliers.share, process.outliers.size), np.sinh(np.linspace(-9, 9, 4001))
    z, noise = (edges[1:] + edges[:-1]) / 2, process.noise
    mass = ((1 - share) * noise.density(z) + share * noise.density(z / size) / size) * np.diff(edges)
    below, centre = np.append(0, np.cumsum(mass)) / mass.sum(), 0.0
    radii = edges[edges >= 0]

    def within(radius: Floats | float) -> Floats:
        return np.interp(centre + radius, edges, below) - np.interp(centre - radius, edges, below)

    for _ in range(12):
        bound = BOUND_IN_MEDIANS * float(np.interp(0.5, within(radii), radii))
        psi, slope = np.clip(z - centre, -bound, bound), float(within(bound))
        centre += (step := float(dot(mass, psi) / mass.sum()) / slope)
        if abs(step) < 1e-6:
            break
    return process.sigma**2 * float(dot(mass, psi**2) / mass.sum() / slope**2 / LineFit(x, x).sxx)
