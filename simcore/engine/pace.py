"""How m grows in a paced run: single replications first, then ever faster."""

import math

_FIRST_STEPS = 30.0  # replications that the opening rate would give over the whole run


class Pace:
    """m(t) = a·(exp(g·t/seconds) − 1), which reaches `goal` after `seconds`."""

    def __init__(self, goal: int, seconds: float) -> None:
        self.seconds = seconds
        self.growth = 1.0
        for _ in range(60):  # solves (exp(g) − 1)/g = goal/_FIRST_STEPS; small goals get a steady rate
            self.growth = max(math.log1p(self.growth * goal / _FIRST_STEPS), 1e-3)
        self.scale = max(goal, 1) / math.expm1(self.growth)

    def count_at(self, time: float) -> int:
        return int(self.scale * math.expm1(self.growth * min(time / self.seconds, 2)) + 1e-6)

    def time_of(self, m: int) -> float:
        return self.seconds * math.log1p(m / self.scale) / self.growth
