"""Huber's M-estimator, with the median absolute residual as its scale.

Its equations can have several solutions, and the one meant is where reweighting from least squares leads.
Newton's method and extrapolation need fewer rounds, but now and then end at another.
"""

import math
from collections.abc import Callable

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.kernels.least_squares import MultipleFit
from simcore.estimators.kernels.line import Centred, LineFit
from simcore.estimators.kernels.linear import Design
from simcore.estimators.kernels.stacked import AnyDesign
from simcore.estimators.matrices import along, combined, cross, diagonal, inverse_root, solved
from simcore.estimators.rows import Rows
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
    level, tilt = basis[0]
    products = np.array([level**2, level * tilt, tilt**2])

    def step(basis: Floats, weights: Floats, residuals: Floats) -> Floats:
        total, first, second = products @ weights.T
        level, tilt = basis[0] @ np.multiply(weights, residuals, out=weights).T
        steps = np.array([second * level - first * tilt, total * tilt - first * level])
        return (steps / (total * second - first**2)).T

    return step


def _step(basis: Floats, weights: Floats, residuals: Floats) -> Floats:
    weighted = basis * weights[:, None]
    products = cross(weighted, basis)
    return solved(inverse_root(products, least=1e-12 * diagonal(products)), along(weighted, residuals))


def _reweighted(basis: Floats, residuals: Floats, unused: Floats | None) -> Floats:
    """How far the load on each column moves. Every round fits the residuals of the samples that still move."""
    residuals = np.array(residuals, order="C")
    active, moved = np.arange(len(residuals)), np.zeros((len(residuals), basis.shape[1]))
    step_of = _step_of_line(basis) if basis.shape[:2] == (1, 2) and basis.any(axis=-1).all() else _step
    for _ in range(_ROUNDS):
        weights = np.abs(residuals)
        bound = _bound(weights, unused)
        np.divide(bound[:, None], np.maximum(weights, bound[:, None], out=weights), out=weights)
        step = step_of(basis, weights, residuals)
        for total, part in zip(moved.T, step.T, strict=True):  # far quicker than indexing both at once
            total[active] += part
        (moving,) = np.nonzero(dot(step, step) > (_TOLERANCE * bound) ** 2)
        if not len(moving):
            break
        if len(moving) < len(active):
            active = active[moving]
            residuals = residuals.take(moving, 0)
            step = step.take(moving, 0)
            basis = basis if len(basis) == 1 else basis.take(moving, 0)
            unused = None if unused is None else unused[moving]
        residuals -= combined(basis, step)
    return moved


class HuberFit(MultipleFit):
    """Rows that are not used are 0 in every column, and `count` are used."""

    def __init__(self, design: AnyDesign, y: Floats | Centred, count: Floats | int) -> None:
        super().__init__(design, y)
        self._count = count
        self._unused = np.broadcast_to(design.n - count, len(self._rest)) if np.any(count != design.n) else None
        scale = np.sqrt(np.reshape(count, (-1, 1)))  # so that a step is in the units of y
        self._basis = design.orthonormal * scale[..., None]
        self._moved = _reweighted(self._basis, self._rest, self._unused)
        shifts = along(design.directions, self._moved * scale).T
        self.coefficients = [b + shift for b, shift in zip(self.coefficients, shifts, strict=True)]

    def raw_residuals(self) -> Floats:
        return self._rest - combined(self._basis, self._moved)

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


def huber(rows: Rows) -> HuberFit:
    return HuberFit(rows.design, rows.prepared(rows.problem.response), rows.count)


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
