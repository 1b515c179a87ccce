"""The errors of a flexible fit to evenly spaced x from 0 to 1: on its sample, and at a new uniform x."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from simcore.engine.arrays import Floats
from simcore.theory.predictions import Theory


class Errors(NamedTuple):
    """Mean squares. That on new data is the noise's variance plus the last two."""

    on_sample: Theory = Theory()
    on_new: Theory = Theory()
    bias: Theory = Theory()
    variance: Theory = Theory()


@lru_cache(maxsize=64)
def errors_of(truth: Callable[[Floats], Floats], sigma: float, n: int, k: int, junk: bool) -> Errors:
    """The fit is a polynomial of degree k, or else the true curve with k regressors of normal noise."""

    def design(x: Floats) -> Floats:
        return np.column_stack([np.ones_like(x), truth(x)] if junk else [legendre.legvander(2 * x - 1, k)])

    nodes, weights = legendre.leggauss(40)
    x, new, weights = np.linspace(0, 1, n), (nodes + 1) / 2, weights / 2
    pull = np.linalg.pinv(design(x))
    smoother, spare = design(new) @ pull, n - len(pull) - (k if junk else 0)
    left = 0.0 if junk else float(np.mean((truth(x) - design(x) @ pull @ truth(x)) ** 2))
    bias, variance = float(weights @ (smoother @ truth(x) - truth(new)) ** 2), float(weights @ (smoother**2).sum(1))
    on_sample, bias = Theory(left + sigma**2 * spare / n, "exact"), bias if bias > 1e-20 else 0.0
    if junk and spare < 2:
        none = Theory(why="No mean exists with so few rows to spare.")
        return Errors(on_sample, none, Theory(bias, "exact"), none)
    variance = sigma**2 * (variance + (1 + variance) * k / (spare - 1) if junk else variance)
    return Errors(on_sample, *(Theory(value, "exact") for value in (sigma**2 + bias + variance, bias, variance)))


def errors_at_random_x(n: int, k: int, junk: bool) -> Errors:
    """There is no formula, but it is known when the error on new data has no mean.

    All n points fall within ε of each other with the chance ε^(n − 1), and a polynomial is then out by ε^−k.
    """
    has_mean = n - k - 2 > 1 if junk else n - 1 > 2 * k
    none = Theory() if has_mean else Theory(why=f"No mean exists for the error on new data with n = {n} and k = {k}.")
    return Errors(on_new=none, variance=none)
