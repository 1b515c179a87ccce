"""What theory knows of the tabs' processes: y = β₀ + β₁x + ε, with a law for x and one for the noise."""

from dataclasses import dataclass

from simcore.engine.arrays import Floats, net
from simcore.errors import InputError, LostInRounding
from simcore.theory.noise_laws import NoiseLaw, NormalNoise
from simcore.theory.x_laws import RandomX, XLaw


@dataclass(frozen=True)
class LineProcess:
    n: int
    beta0: float
    beta1: float
    sigma: float
    x: XLaw
    noise: NoiseLaw
    fixed: bool
    x_offset: float = 0.0  # added to every x

    @property
    def truth(self) -> dict[str, float]:
        return {"intercept": self.beta0, "slope": self.beta1}

    @property
    def normal(self) -> bool:
        return isinstance(self.noise, NormalNoise)

    def line(self, x: Floats) -> Floats:
        return self.beta0 + self.beta1 * x

    def x_span(self) -> tuple[float, float]:
        low, high = self.x.span()
        return low + self.x_offset, high + self.x_offset

    def x_moments(self) -> tuple[float, float]:
        assert isinstance(self.x, RandomX)
        mean, sd = self.x.moments()
        return net([mean, self.x_offset]), sd

    def check(self) -> None:
        if not (self.fixed or isinstance(self.x, RandomX)):
            raise InputError(f"x = {self.x} is not random, so a random design needs another law of x.", "design")
        self.x.check(self.n)

    def check_rounding(self, also: float = 0.0, noise_factor: float = 1.0) -> None:
        """`also` is the size of any further number that is added to y, or taken from it."""
        largest = abs(self.beta0) + abs(self.beta1) * max(map(abs, self.x_span())) + also
        if self.sigma * noise_factor < 1e-13 * largest * self.n**0.5:
            raise LostInRounding(f"σ is so small beside y (about {largest:.0e}) that rounding would hide it.", "sigma")
