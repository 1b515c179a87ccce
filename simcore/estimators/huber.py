"""Huber's M-estimator, with the median absolute residual as its scale.

Its equations can have several solutions, and the one meant is where reweighting from least squares leads.
Newton's method and extrapolation need fewer rounds, but now and then end at another.
"""

import math
from collections.abc import Callable

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.line import Centred, LineFit
from simcore.estimators.linear import Design, MultipleFit
from simcore.estimators.symmetric import gram, solve
from simcore.lazy import lazy

# 1.345 robust standard deviations, which is 95% as efficient as least squares under normal noise
BOUND_IN_MEDIANS = 1.345 / 0.6744897501960817
_TOLERANCE, _ROUNDS = 1e-6, 200


def _bound(sizes: Floats, unused: Floats | None) -> Floats:
    """Never zero, though half the points, or all, may lie exactly on the line. Unused rows have the size 0."""
    ordered, n = np.sort(sizes), sizes.shape[-1]
    if unused is not None:
        rows, first = np.arange(len(sizes)), np.minimum(unused, n - 1).astype(np.intp)
        median = (ordered[rows, (n + first - 1) // 2] + ordered[rows, (n + first) // 2]) / 2
    else:
        median = (ordered[:, (n - 1) // 2] + ordered[:, n // 2]) / 2
    return np.maximum(BOUND_IN_MEDIANS * median, 1e-12 * ordered[:, -1] + 1e-300)


def _step_of_line(basis: Floats) -> Callable[[Floats, Floats, Floats], Floats]:
    """For two columns that all samples share, which is the slider's usual case."""
    products = np.array([basis[0] ** 2, basis[0] * basis[1], basis[1] ** 2])

    def step(basis: Floats, weights: Floats, residuals: Floats) -> Floats:
        total, first, second = dot(weights, products)
        level, tilt = dot(np.multiply(weights, residuals, out=weights), basis)
        return np.array([second * level - first * tilt, total * tilt - first * level]) / (total * second - first**2)

    return step


def _step(basis: Floats, weights: Floats, residuals: Floats) -> Floats:
    weighted = basis * weights
    return solve(gram(list(weighted), list(basis)), dot(weighted, residuals)[:, None])[0][:, 0]


class HuberFit(MultipleFit):
    """Rows that are not used are 0 in every column, and `count` are."""

    def __init__(self, design: Design, y: Floats | Centred, count: Floats | int) -> None:
        super().__init__(design, y)
        self._count = count
        self._unused = np.broadcast_to(design.n - count, len(self._rest)) if np.any(count != design.n) else None
        scales = [np.sqrt(count / square) for square in design.squares]
        columns = [np.atleast_2d(vector * scale[..., None]) for vector, scale in zip(design.basis, scales, strict=True)]
        basis = np.array(np.broadcast_arrays(*columns))
        moved = self._reweighted(basis)
        self._basis, self._moved = basis, moved
        self.loads = [load + step * scale for load, step, scale in zip(self.loads, moved, scales, strict=True)]
        self.coefficients = [design.combine(self.loads, term) for term in range(len(self.loads))]

    def raw_residuals(self) -> Floats:
        return self._rest - np.einsum("kr,krn->rn", self._moved, self._basis)

    def _reweighted(self, basis: Floats) -> Floats:
        """How far each load moves. Every round fits the residuals of the samples that still move."""
        residuals, unused = np.array(self._rest, order="C"), self._unused
        active, moved = np.arange(len(residuals)), np.zeros((len(basis), len(residuals)))
        shared = basis.shape[1] == 1
        step_of = _step_of_line(basis) if basis.shape[:2] == (2, 1) and basis.any(axis=-1).all() else _step
        for _ in range(_ROUNDS):
            weights = np.abs(residuals)
            bound = _bound(weights, unused)
            np.divide(bound[:, None], np.maximum(weights, bound[:, None], out=weights), out=weights)
            step = step_of(basis, weights, residuals)
            for total, part in zip(moved, step, strict=True):  # far quicker than indexing both at once
                total[active] += part
            (moving,) = np.nonzero(np.einsum("kr,kr->r", step, step) > (_TOLERANCE * bound) ** 2)
            if not len(moving):
                break
            if len(moving) < len(active):
                active = active[moving]
                residuals = residuals.take(moving, 0)
                step = step.take(moving, 1)
                basis = basis if shared else basis.take(moving, 1)
                unused = None if unused is None else unused[moving]
            residuals -= np.einsum("kr,kn->rn", step, basis[:, 0]) if shared else np.einsum("kr,krn->rn", step, basis)
        return moved

    @lazy
    def dispersion(self) -> Floats:
        """Huber's H1."""
        bound, count = _bound(np.abs(self.residuals), self._unused)[:, None], self._count
        inside = 1 - np.sum(np.abs(self.residuals) > bound, axis=1) / count
        clipped = np.clip(self.residuals, -bound, bound)
        correction = 1 + self.rank / count * (1 - inside) / inside
        return (
            (correction / inside) ** 2 * dot(clipped, clipped) / np.where(count > self.rank, count - self.rank, np.nan)
        )


def outliers_to_break(x: Floats, most: int) -> float:
    """The fewest huge values of y that carry the slope with them, or infinity if `most` do not.

    They are tried where they pull hardest: at either end of x, or at both.
    """
    dx = x - x.mean()
    if np.sort(np.abs(dx))[-most:].sum() < 0.05 * np.abs(dx).sum():
        return math.inf
    ranks = np.argsort(np.argsort([dx, -dx, -np.abs(dx)], kind="stable"))
    for count in range(1, min(most, len(x)) + 1):
        y = (ranks < count) * np.sign(dx) * (1 + 0.01 * ranks)
        if np.any(np.abs(HuberFit(Design([x]), y, len(x)).coefficient(1)) > 1e-3 * np.abs(LineFit(x, y).slope)):
            return count
    return math.inf
