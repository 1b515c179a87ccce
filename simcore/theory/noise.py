"""Theory for noise that is unequal, persistent or contaminated.

A large-sample value is given only where the process shows it to be near the real one at this n.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.errors import WeightedFit, drowned
from simcore.estimators.huber import BOUND_IN_MEDIANS, outliers_to_break
from simcore.estimators.line import LineFit, weights
from simcore.model.parts import on_innovations
from simcore.model.process import Process
from simcore.theory import distributions
from simcore.theory.line import (
    SamplingLaw,
    Tails,
    Theory,
    linear_law,
    noise_tails,
    random_x_law,
    t_theory,
    tails_of,
)
from simcore.theory.x_laws import RandomX

_NEAR = 1.2  # the factor by which a limit may miss
_MOST_LEVERAGE = 0.12  # of the points that carry the slope's variance, for residuals to stand in for their noise


@dataclass(frozen=True)
class Verdict:
    """The slope's true law, the variance that the classical formula reports on average, and the repair's law."""

    slope: SamplingLaw
    claimed: Theory
    repair: SamplingLaw
    classical: bool  # nothing is broken
    understated: float  # the true variance over the claimed one; for random x, in typical designs
    leverage: float  # averaged over the points by their shares of the slope's variance
    degenerate: bool = False  # several observations have no noise, so the repair has fewer degrees of freedom

    def classical_rejection(self, process: Process, level: float) -> Theory:
        if self.classical:
            return t_theory(process, 1 - level)
        if self.claimed.value is None or self.slope.variance.value is None:
            return Theory()
        critical = distributions.t_critical(level, process.n - 2) * math.sqrt(
            self.claimed.value / self.slope.variance.value
        )
        rate = float(distributions.two_sided_p(np.array(critical), process.n - 2))
        return Theory(rate, "asymptotic") if self.leverage < 2 * _MOST_LEVERAGE else Theory()

    def robust_rejection(self, level: float, lags: int = 0) -> Theory:
        """For errors that are right in the limit. Each lag uses the same residuals again."""
        near = self.leverage * (1 + lags) <= _MOST_LEVERAGE and self.slope.tails.has(2)
        return Theory(1 - level, "asymptotic") if near else Theory()


def _limit(tails: Tails, limit: float, given_x: Floats) -> Theory:
    """`given_x` is the exact value in each of some typical designs."""
    if not tails.has(2):
        return Theory(why=tails.lacks(2))
    return Theory(limit, "asymptotic") if limit / _NEAR < given_x.mean() < limit * _NEAR else Theory()


def _limit_law(truth: float, tails: Tails, limit: float, given_x: Floats) -> SamplingLaw:
    variance = _limit(tails, limit, given_x)
    spread = math.sqrt(variance.value or np.quantile(given_x, 0.7))
    shape = distributions.normal("asymptotic").placed(truth, spread) if variance.value else None
    return SamplingLaw(truth, tails, tails.theory(1, truth, "exact"), variance, spread, shape)


def _leverages(fit: LineFit) -> Floats:
    return 1 / fit.n + fit.dx**2 / fit.sxx[..., None]


def _carrying_leverage(fit: LineFit, variances: Floats | float = 1.0) -> float:
    shares = fit.dx**2 * variances
    return float(np.mean(dot(shares, _leverages(fit)) / shares.sum(axis=-1)))


def _ratio(true: Floats, claimed: Floats) -> float:
    return float(true.mean() / claimed.mean()) if claimed.any() else math.inf


def under_unequal_noise(process: Process, x: Floats) -> Verdict:
    """`x` has a row for the fixed design, or for each typical one. The repair is weighted least squares."""
    assert process.unequal is not None
    classical, truth, factor = process.unequal.gamma == 0, process.beta1, process.unequal.factor(x)
    fit, weighted, variances = LineFit(x, x), WeightedFit(x, x, factor), (process.sigma * factor) ** 2
    slack = 1 - _leverages(fit)
    true = dot(fit.dx**2, variances) / fit.sxx**2
    claimed = dot(np.where(slack > 1e-12, slack, 0), variances) / (fit.n - 2) / fit.sxx
    shortfall = (_ratio(true, claimed), _carrying_leverage(fit, variances))
    if process.fixed:
        slope, repair = (
            linear_law(process, truth, (w * factor)[0]) for w in (fit.dx / fit.sxx, weighted.pull / weighted.sxx)
        )
        silent = int(drowned(process, x, factor).sum())
        return Verdict(
            slope, slope.tails.theory(2, float(claimed[0]), "exact"), repair, classical, *shortfall, silent > 1
        )
    if classical:
        law = random_x_law(process, None)
        return Verdict(law, law.variance, law, classical, *shortfall)
    assert isinstance(process.x, RandomX)
    (nodes, mass), (centre, sd), tails = process.x.nodes(), process.x.moments(), tails_of(process)
    squares, unit = np.maximum(process.unequal.factor(nodes) ** 2, 1e-200), process.sigma**2 / process.n
    sandwich = unit * float(dot(mass, (nodes - centre) ** 2 * squares)) / sd**4
    pooled = unit * float(dot(mass, squares)) / sd**2
    precision = float(dot(mass / squares, (nodes - np.average(nodes, weights=mass / squares)) ** 2))
    return Verdict(
        _limit_law(truth, tails, sandwich, true),
        _limit(tails, pooled, claimed),
        _limit_law(truth, tails, unit / precision, process.sigma**2 / weighted.sxx),
        classical,
        *shortfall,
    )


def under_persistence(process: Process, x: Floats) -> Verdict:
    """`x` has a row for the fixed design, or for each typical one. The repair is first differences."""
    assert process.persistence is not None
    rho_x, rho = process.persistence.rho_x, process.persistence.rho_noise
    truth, fit, changes = process.beta1, LineFit(x, x), LineFit(np.diff(x), np.diff(x))
    n = process.n
    level = on_innovations(np.full(n, n**-0.5), rho)
    plain = on_innovations(fit.dx / fit.sxx[:, None], rho)
    differenced = on_innovations(-np.diff(changes.dx / changes.sxx[:, None], prepend=0, append=0), rho)
    total = n * (n + 1) / 2 if abs(rho) == 1 else n / (1 - rho**2)
    true = process.sigma**2 * dot(plain, plain)
    claimed = process.sigma**2 * (total - dot(level, level) - fit.sxx * dot(plain, plain)) / (n - 2) / fit.sxx
    shortfall = (_ratio(true, claimed), _carrying_leverage(fit))
    if process.fixed:
        slope, repair = (linear_law(process, truth, w[0]) for w in (plain, differenced))
        return Verdict(slope, slope.tails.theory(2, float(claimed[0]), "exact"), repair, rho == 0, *shortfall)
    unit, tails = (process.sigma / process.x_moments()[1]) ** 2 / process.n, tails_of(process)
    # Differencing AR(1) leaves variance 2/(1 + ρ) and autocorrelations −(1 − ρ)ρ^(k−1)/2.
    overlap = (1 - rho_x) * (1 - rho) / (2 * (1 - rho_x * rho)) if rho_x * rho < 1 else 0
    limit = unit * (1 + rho_x) / (1 + rho) * (1 + overlap)
    given_x = process.sigma**2 * dot(differenced, differenced)
    repair = _limit_law(truth, tails_of(process, lost=1), limit, given_x)
    if rho == rho_x == 0:
        slope = random_x_law(process, None)
        return Verdict(slope, slope.variance, repair, True, *shortfall)
    pooled = limit = math.nan  # a random walk has no long-run variance
    if max(abs(rho), abs(rho_x)) < 1:
        pooled = unit * (1 - rho_x**2) / (1 - rho**2)
        limit = pooled * (1 + rho * rho_x) / (1 - rho * rho_x)
    return Verdict(_limit_law(truth, tails, limit, true), _limit(tails, pooled, claimed), repair, rho == 0, *shortfall)


def under_outliers(process: Process, w: Floats) -> SamplingLaw:
    """The law of a linear estimator of the slope."""
    assert process.outliers is not None
    law = linear_law(process, process.beta1, w * math.sqrt(process.outliers.variance_factor))
    if process.outliers.variance_factor == 1:
        return law
    shape = replace(law.shape, kind="asymptotic") if law.shape and law.sd else None
    return replace(law, shape=shape, skewness=Theory(), excess_kurtosis=Theory())


def _huber_limit(process: Process, x: Floats) -> float:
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


def huber_law(process: Process, x: Floats) -> SamplingLaw:
    """Its tails are those of the noise, raised to the number of huge values that it takes to break it."""
    assert process.outliers is not None
    tails, limit = noise_tails(process), _huber_limit(process, x)
    if math.isfinite(tails.index):
        count = outliers_to_break(x, most=math.ceil(8 / tails.index))
        tails = Tails(count * tails.index, f"for Huber’s slope {tails.cause} and n = {process.n}")
    plain = under_outliers(process, weights(x)["slope"])
    # The more it has to repair, and the nearer the outliers are to half, the more points it needs.
    gain = math.log(max(plain.spread**2 / limit, 1))
    crowding = math.log(process.outliers.size) * process.outliers.share / (0.55 - process.outliers.share)
    heaviness = 2.5 / process.noise.tail_index()
    need = max((1 + gain) / 3, crowding, heaviness)
    near = _carrying_leverage(LineFit(x, x)) * need <= _MOST_LEVERAGE and tails.has(4)
    variance = tails.theory(2, limit, "asymptotic") if near or not tails.has(2) else Theory()
    spread = math.sqrt(limit) if near else (limit * plain.spread**2) ** 0.25
    return SamplingLaw(process.beta1, tails, tails.theory(1, process.beta1, "asymptotic"), variance, spread, None)
