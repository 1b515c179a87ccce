"""Theory for noise that is unequal, persistent or contaminated.

A large-sample value is given only where the process shows it to be near the real one at this n.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import EPSILON, Columns, Floats, centred, dot
from simcore.engine.cells import Cell
from simcore.estimators.inference import t_critical, two_sided_p
from simcore.estimators.kernels.huber import BOUND_IN_MEDIANS, outliers_to_break
from simcore.estimators.kernels.line import LineFit, weights
from simcore.model.arithmetic import accumulate, stationary_start
from simcore.theory import distributions
from simcore.theory.line import linear_law, noise_tails, random_x_law, t_theory, tails_of, typical_x
from simcore.theory.predictions import SamplingLaw, Tails, Theory
from simcore.theory.process import LineProcess
from simcore.theory.x_laws import RandomX

LOST_IN_ROUNDING = 10 * EPSILON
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

    def classical_rejection(self, process: LineProcess, level: float) -> Theory:
        if self.classical:
            return t_theory(process, 1 - level)
        if self.claimed.value is None or self.slope.variance.value is None:
            return Theory()
        critical = t_critical(level, process.n - 2) * math.sqrt(self.claimed.value / self.slope.variance.value)
        rate = float(two_sided_p(np.array(critical), process.n - 2))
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


def _carrying_leverage(fit: LineFit, variances: Floats | float = 1.0) -> float:
    shares = fit.dx**2 * variances
    return float(np.mean(dot(shares, fit.leverages()) / shares.sum(axis=-1)))


def _ratio(true: Floats, claimed: Floats) -> float:
    return float(true.mean() / claimed.mean()) if claimed.any() else math.inf


def noise_factor(x: Floats, gamma: float, shift: float) -> Floats:
    return np.abs(x + shift) ** gamma


def rounding_of_y(process: LineProcess, x: Floats) -> Floats:
    """Noise of this size is lost."""
    return LOST_IN_ROUNDING * (abs(process.beta0) + np.abs(process.beta1 * x))


def _weighted_slope(x: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """Its weights on y, and its variance for σ = 1. The line passes through a point that has no noise."""
    precision = np.maximum(factor, 1e-60 * factor.max(axis=-1, keepdims=True)) ** -2.0
    dx = x - np.take_along_axis(x, factor.argmin(axis=-1, keepdims=True), axis=-1)
    dx -= (dot(precision, dx) / precision.sum(axis=-1))[..., None]
    variance = 1 / dot(precision * dx, dx)
    return precision * dx * variance[..., None], variance


def under_unequal_noise(process: LineProcess, x: Floats, gamma: float, shift: float) -> Verdict:
    """`x` has a row for the fixed design, or for each typical one. The repair is weighted least squares."""
    classical, truth, factor = gamma == 0, process.beta1, noise_factor(x, gamma, shift)
    fit, variances = LineFit(x, x), (process.sigma * factor) ** 2
    weighted, weighted_variance = _weighted_slope(x, factor)
    slack = 1 - fit.leverages()
    true = dot(fit.dx**2, variances) / fit.sxx**2
    claimed = dot(np.where(slack > 1e-12, slack, 0), variances) / (fit.n - 2) / fit.sxx
    shortfall = (_ratio(true, claimed), _carrying_leverage(fit, variances))
    if process.fixed:
        slope, repair = (linear_law(process, truth, (w * factor)[0]) for w in (fit.dx / fit.sxx, weighted))
        silent = int(np.sum(process.sigma * factor <= rounding_of_y(process, x)))
        return Verdict(
            slope, slope.tails.theory(2, float(claimed[0]), "exact"), repair, classical, *shortfall, silent > 1
        )
    if classical:
        law = random_x_law(process, None)
        return Verdict(law, law.variance, law, classical, *shortfall)
    assert isinstance(process.x, RandomX)
    (nodes, mass), (centre, sd), tails = process.x.nodes(), process.x.moments(), tails_of(process)
    squares, unit = np.maximum(noise_factor(nodes, gamma, shift) ** 2, 1e-200), process.sigma**2 / process.n
    sandwich = unit * float(dot(mass, (nodes - centre) ** 2 * squares)) / sd**4
    pooled = unit * float(dot(mass, squares)) / sd**2
    precision = float(dot(mass / squares, (nodes - np.average(nodes, weights=mass / squares)) ** 2))
    return Verdict(
        _limit_law(truth, tails, sandwich, true),
        _limit(tails, pooled, claimed),
        _limit_law(truth, tails, unit / precision, process.sigma**2 * weighted_variance),
        classical,
        *shortfall,
    )


def wander(rho: float, n: int) -> float:
    """About how many innovations wide an AR(1) series of n values ranges."""
    return math.sqrt(n / 2) if abs(rho) == 1 else stationary_start(rho)


def on_innovations(weights: Floats, rho: float) -> Floats:
    """The u for which Σ weightsₜ·seriesₜ is Σ uₜ·innovationₜ."""
    moved = accumulate(weights[..., ::-1].copy(), rho)[..., ::-1]
    moved[..., 0] *= stationary_start(rho)
    return moved


def under_persistence(process: LineProcess, x: Floats, rho_x: float, rho: float) -> Verdict:
    """`x` has a row for the fixed design, or for each typical one. The repair is first differences."""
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


def contrast_weights(x: Floats) -> Columns:
    """For a design of shape (n,): slopes between the means of two groups, as weights on y."""

    def between(low: Floats, high: Floats) -> Floats:
        difference = high / high.sum() - low / low.sum()
        return difference / dot(difference, centred(x))

    above = 1.0 * (x > x.mean())
    return {"two_group": between(1 - above, above), "end_point": between(1.0 * (x == x.min()), 1.0 * (x == x.max()))}


def under_outliers(process: LineProcess, w: Floats, share: float, size: float) -> SamplingLaw:
    """The law of a linear estimator of the slope, when a share of the noise is `size` times as large."""
    variance_factor = 1 + share * (size**2 - 1)
    law = linear_law(process, process.beta1, w * math.sqrt(variance_factor))
    if variance_factor == 1:
        return law
    shape = replace(law.shape, kind="asymptotic") if law.shape and law.sd else None
    return replace(law, shape=shape, skewness=Theory(), excess_kurtosis=Theory())


def _huber_limit(process: LineProcess, x: Floats, share: float, size: float) -> float:
    """E ψ²/(E ψ′)²/Sxx, at the location and scale that the estimator tends to under this noise."""
    edges = np.sinh(np.linspace(-9, 9, 4001))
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


def huber_law(process: LineProcess, x: Floats, share: float, size: float) -> SamplingLaw:
    """Its tails are those of the noise, raised to the number of huge values that it takes to break it."""
    tails, limit = noise_tails(process), _huber_limit(process, x, share, size)
    if math.isfinite(tails.index):
        count = outliers_to_break(x, most=math.ceil(8 / tails.index))
        tails = Tails(count * tails.index, f"for Huber’s slope {tails.cause} and n = {process.n}")
    plain = under_outliers(process, weights(x)["slope"], share, size)
    # The more it has to repair, and the nearer the outliers are to half, the more points it needs.
    gain = math.log(max(plain.spread**2 / limit, 1))
    crowding = math.log(size) * share / (0.55 - share)
    heaviness = 2.5 / process.noise.tail_index()
    need = max((1 + gain) / 3, crowding, heaviness)
    near = _carrying_leverage(LineFit(x, x)) * need <= _MOST_LEVERAGE and tails.has(4)
    variance = tails.theory(2, limit, "asymptotic") if near or not tails.has(2) else Theory()
    spread = math.sqrt(limit) if near else (limit * plain.spread**2) ** 0.25
    return SamplingLaw(process.beta1, tails, tails.theory(1, process.beta1, "asymptotic"), variance, spread, None)


@lru_cache(maxsize=8)
def slope_laws_under_outliers(cell: Cell[LineProcess], share: float, size: float) -> dict[str, SamplingLaw]:
    process, (x,) = cell.process, typical_x(cell)
    linear = {"slope": weights(x)["slope"], **contrast_weights(x)}
    laws = {name: under_outliers(process, w, share, size) for name, w in linear.items()}
    return laws | {"huber": huber_law(process, x, share, size)}
