"""Theory for a second regressor and for an endogenous one. x is random throughout."""

import math
from dataclasses import dataclass, replace

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot, net
from simcore.lazy import lazy
from simcore.model.arithmetic import normal_density
from simcore.theory import distributions
from simcore.theory.distributions import Kind, Shape
from simcore.theory.line import noise_tails, random_x_law, shows_its_variance, sxx_inflation
from simcore.theory.predictions import SamplingLaw, Tails, Theory
from simcore.theory.process import LineProcess
from simcore.theory.x_laws import NormalX


def _projected(process: LineProcess, slope: float, sigma: float) -> SamplingLaw:
    """Least squares estimates the best linear predictor, whose noise is all that x does not explain."""
    law = random_x_law(replace(process, beta1=slope, sigma=sigma), None)
    return replace(law, truth=process.beta1, bias=slope - process.beta1)


@dataclass(frozen=True)
class TwoRegressors:
    """z has mean 0, the spread of x and the correlation rho with it, and adds beta2·z to y."""

    process: LineProcess
    rho: float
    beta2: float

    @property
    def _parts(self) -> tuple[float, float, float]:
        """ρ, β₂, and the standard deviation of z given x."""
        return self.rho, self.beta2, self.process.x_moments()[1] * math.sqrt(1 - self.rho**2)

    @property
    def tails(self) -> Tails:
        noise, n = noise_tails(self.process), self.process.n
        return noise if noise.index <= n - 2 else Tails(n - 2, f"with two random regressors and n = {n}")

    @property
    def _kind(self) -> Kind:
        return "exact" if self.process.normal and isinstance(self.process.x, NormalX) else "asymptotic"

    @property
    def _unit(self) -> float:
        """The variance of the second slope."""
        return (self.process.sigma / self._parts[2]) ** 2 / max(self.process.n - 4, 1)

    def check_rounding(self, n: int) -> None:
        replace(self.process, n=n).check_rounding(also=abs(self.beta2) * 4 * self.process.x_moments()[1])

    def short(self) -> SamplingLaw:
        """The slope of x when z is left out."""
        rho, beta2, tau = self._parts
        return _projected(
            self.process, net([self.process.beta1, rho * beta2]), math.hypot(self.process.sigma, beta2 * tau)
        )

    def long(self) -> tuple[SamplingLaw, SamplingLaw]:
        process, (rho, beta2, tau), n = self.process, self._parts, self.process.n
        alone = random_x_law(process, None)
        first = alone.spread**2 * (1 + 1 / max(n - 4, 1)) + rho**2 * self._unit

        def law(truth: float, variance: float) -> SamplingLaw:
            shape = distributions.normal("asymptotic").placed(truth, math.sqrt(variance)) if self.tails.has(2) else None
            if self._kind == "exact":
                shape = distributions.student(n - 2).placed(truth, process.sigma / (tau * math.sqrt(n - 2)))
            mean, spread = self.tails.theory(1, truth, "exact"), math.sqrt(variance)
            return SamplingLaw(truth, self.tails, mean, self.tails.theory(2, variance, "exact"), spread, shape)

        return law(process.beta1, first), law(beta2, self._unit)

    def covariance(self) -> Theory:
        return self.tails.theory(2, -self._parts[0] * self._unit + 0.0, "exact")

    def mean_inflation(self) -> Theory:
        """E[1/(1 − r²)] for the sample correlation r."""
        rho, n = self._parts[0], self.process.n
        if n <= 4:
            return Theory(why=f"The inflation has no mean with n = {n}.")
        return Theory(1 + (1 + (n - 1) * rho**2 / (1 - rho**2)) / (n - 4), "exact")

    def t_power(self, beta: float, level: float) -> Theory:
        """The noncentrality varies with the sample, as the root of a χ² on n − 2 df."""
        n, (s, mass) = self.process.n, distributions.scale_mixture(self.process.n - 2, coarse=self.process.n > 12)
        shifts = beta * self._parts[2] / self.process.sigma * math.sqrt(n - 2) * s
        return self._power(float(dot(distributions.t_test_power(shifts, n - 3, level), mass)))

    def f_power(self, level: float) -> Theory:
        process, (rho, beta2, _), n = self.process, self._parts, self.process.n
        signal = (process.beta1**2 + 2 * rho * process.beta1 * beta2 + beta2**2) * process.x_moments()[1] ** 2
        s, mass = distributions.scale_mixture(n - 1, coarse=n > 12)
        shifts = signal / process.sigma**2 * (n - 1) * s**2
        return self._power(float(dot(distributions.f_test_power(shifts, 2, n - 3, level), mass)))

    def _power(self, value: float) -> Theory:
        """It is worked out for normal x, so under another law Sxx must behave much the same."""
        n = self.process.n
        near = shows_its_variance(self.process) and abs(sxx_inflation(self.process) * (n - 3) / (n - 1) - 1) < 0.15
        return Theory(min(max(value, 0), 1), self._kind) if near or self._kind == "exact" else Theory()


@dataclass(frozen=True)
class Instrumented:
    """The standardised x is normal: strength·z + √(1 − strength²)·v, for an instrument z.

    The noise has the correlation rho with v, and x is observed with normal error of sd `x_error`.
    """

    process: LineProcess
    rho: float
    strength: float
    x_error: float

    @property
    def _moments(self) -> tuple[float, float, float, float]:
        """Var(observed x), Cov(z, x), and for u = y − β₁x − β₀: Var(u) and Cov(x, u)."""
        process = self.process
        sd, blur = process.x_moments()[1], self.x_error**2
        shared = self.rho * math.sqrt(1 - self.strength**2) * sd * process.sigma - process.beta1 * blur
        return sd**2 + blur, self.strength * sd, process.sigma**2 + process.beta1**2 * blur, shared

    def _determinant(self, given_z: bool) -> float:
        """Var(x)·Var(u) − Cov(x, u)², as a sum of squares, since the difference can cancel to nothing."""
        process = self.process
        sd, own = process.x_moments()[1], math.sqrt(1 - self.strength**2)
        # What each of z, v, the rest of the noise and the error in x contributes.
        x = np.array([0 if given_z else sd * self.strength, sd * own, 0, self.x_error])
        u = np.array(
            [0, self.rho * process.sigma, math.sqrt(1 - self.rho**2) * process.sigma, -process.beta1 * self.x_error]
        )
        return float(np.sum((np.outer(x, u) - np.outer(u, x)) ** 2)) / 2

    def least_squares(self) -> SamplingLaw:
        var_x, _, _, shared = self._moments
        seen = replace(self.process, x=NormalX((0, math.sqrt(var_x))))
        return _projected(seen, net([self.process.beta1, shared / var_x]), math.sqrt(self._determinant(False) / var_x))

    def textbook_iv(self) -> Shape | None:
        _, relevance, var_u, _ = self._moments
        if relevance == 0 or not noise_tails(self.process).has(2):
            return None
        return distributions.normal("asymptotic").placed(
            self.process.beta1, math.sqrt(var_u / self.process.n) / relevance
        )

    def iv(self) -> Shape | None:
        """Given z, the error is a ratio N/D of correlated normals, with density f(N − bD = 0)·E[|D| given that]."""
        if not (self.process.normal or shows_its_variance(self.process, 0.5)):
            return None
        (var_x, relevance, var_u, shared), n = self._moments, self.process.n
        s, mass = distributions.scale_mixture(n - 1, coarse=True)
        pull = relevance * math.sqrt(n - 1) * s
        var_d = var_x - relevance**2
        determinant = self._determinant(True)

        def density(b: Floats) -> Floats:
            link = (shared - b * var_d)[..., None]
            var_w, offset = (determinant + link**2) / var_d, b[..., None] * pull
            mean, sd = pull + link / var_w * offset, np.sqrt(determinant / var_w)
            size = 2 * sd * normal_density(mean / sd) + mean * scipy.special.erf(mean / sd / math.sqrt(2))
            return dot(normal_density(offset / np.sqrt(var_w)) / np.sqrt(var_w) * size, mass)

        # On b = centre + scale·tan(angle), Cauchy-like tails become a smooth, finite integral. Centre and scale
        # make N and D uncorrelated and equally large, which spreads the mass over all angles.
        signal = relevance**2 * (n - 1)
        centre, scale = shared / (var_d + signal), math.sqrt(determinant + var_u * signal) / (var_d + signal)
        angles = np.linspace(-math.pi / 2, math.pi / 2, 1201)
        middles = (angles[1:] + angles[:-1]) / 2
        below = np.append(0, np.cumsum(density(centre + scale * np.tan(middles)) / np.cos(middles) ** 2))
        kind: Kind = "exact" if self.process.normal else "asymptotic"
        shape = Shape(density, lambda p: centre + scale * np.tan(np.interp(p, below / below[-1], angles)), kind)
        return shape.placed(self.process.beta1, 1)

    @lazy
    def laws(self) -> tuple[SamplingLaw, SamplingLaw]:
        """Of least squares and of IV."""
        plain = self.least_squares()
        shape = self.iv()
        tails = Tails(1, "for IV with one instrument")
        spread = float(np.diff(shape.central(0.68))[0] / 2) if shape else 2 * plain.spread
        none = Theory(why=tails.lacks(1))
        return plain, SamplingLaw(plain.truth, tails, none, none, spread, shape)

    def mean_first_stage_f(self) -> Theory:
        (var_x, relevance, _, _), n = self._moments, self.process.n
        if n <= 4:
            return Theory(why=f"The first-stage F has no mean with n = {n}.")
        return Theory((1 + (n - 1) * relevance**2 / (var_x - relevance**2)) * (n - 2) / (n - 4), "exact")
