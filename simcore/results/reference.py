"""The law that a test compares its statistic with, or that a watch is held against. It is a claim, and no theory."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.estimator import Estimator
from simcore.figure.marks import Band, Curve, Mark
from simcore.figure.theme import Role
from simcore.model.evaluation import constant
from simcore.model.expressions import Draw
from simcore.model.laws import LAWS
from simcore.numbers import readable
from simcore.theory import distributions
from simcore.theory.distributions import Shape

_SIGNS = {"chisq": "χ²", "f": "F", "binomial": "Bin"}
_SMALLEST, _FARTHEST = 1e-100, 600.0  # a quantile is the first times the sinh of at most the second


class Reference(NamedTuple):
    name: str
    shape: Shape
    side: float | None = None  # of the values that reject, if any do: 1 above, −1 below, or 0 both
    is_count: bool = False  # its density is then a step around each whole number

    @property
    def view(self) -> tuple[float, float]:
        low, high = self.shape.quantile(np.array([0.005, 0.995])).tolist()
        if self.side is None:
            return low - 0.1 * (high - low) - self.is_count, high + 0.1 * (high - low) + self.is_count
        return (1.2 * low, 1.2 * high) if low < 0 else (0.0, high)

    def marks(self, level: float, limits: tuple[float, float], top: float, row: int | None) -> list[Mark]:
        """Its density, and the values that it rejects, which are shaded up to the `top` of its row."""
        curve = Curve(self.shape.density, role=Role.TEXTBOOK, label=self.name, row=row, weight=0.8)
        if self.side is None:
            return [curve]
        shares = {1: [level], -1: [1 - level], 0: [(1 - level) / 2, (1 + level) / 2]}[int(self.side)]
        criticals = self.shape.quantile(np.array(shares)).tolist()
        far = (2 * limits[0] - limits[1], 2 * limits[1] - limits[0])  # since the axis may yet be widened
        ends = {1: far[1:], -1: far[:1], 0: far}[int(self.side)]
        regions = [
            Band(np.sort([critical, end]), np.zeros(2), np.full(2, top), role=Role.MISS, label="Rejects", row=row)
            for critical, end in zip(criticals, ends, strict=True)
            if limits[0] < critical < limits[1]
        ]
        regions = [replace(region, named="" if row or region is not regions[-1] else "beside") for region in regions]
        return [*regions, curve]


def reference_of(test: Estimator, df1: Floats, df: Floats) -> Reference | None:
    """From the degrees of freedom in a pilot. Where they differ between samples, it has their median."""
    is_known = np.isfinite(df1 + df)
    if not is_known.any():
        return None
    first, second = (float(np.median(values[is_known])) for values in (df1, df))
    about = "" if math.isclose(np.ptp(df[is_known]) + np.ptp(df1[is_known]), 0, abs_tol=1e-6) else "≈"
    shown = about + readable(second, 2 if about else 4)
    match test.reference_law:
        case "t":
            return Reference(f"t({shown})", distributions.student(second), test.problem.number("alternative"))
        case "F":
            return Reference(f"F({readable(first)}, {shown})", distributions.f_ratio(first, second), 1)
    return Reference(f"χ²({shown})", distributions.chi_square(second), 1)


def claim_of(claim: Draw) -> Reference:
    """From its distribution function alone, which is all that the table of laws has."""
    law, args = LAWS[claim.law], [np.float64(constant(arg)) for arg in claim.args]

    def below(x: Floats) -> Floats:
        assert law.below is not None
        with np.errstate(all="ignore"):
            return law.below(x, *args)

    def quantile(p: Floats) -> Floats:
        low, high = np.full(p.shape, -_FARTHEST), np.full(p.shape, _FARTHEST)
        for _ in range(70):  # on a scale that finds a small value as soon as a large one
            middle = (low + high) / 2
            is_low = below(_SMALLEST * np.sinh(middle)) < p
            low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
        return _SMALLEST * np.sinh(high)

    step = 1e-5 * float(np.diff(quantile(np.array([0.25, 0.75])))[0]) or 1e-9

    def density(x: Floats) -> Floats:
        if law.is_count:
            return below(np.round(x)) - below(np.round(x) - 1)
        return (below(x + step) - below(x - step)) / (2 * step)

    name = f"{_SIGNS.get(claim.law, claim.law)}({', '.join(readable(float(arg), 4) for arg in args)})"
    return Reference(name, Shape(density, quantile, "exact"), is_count=law.is_count)
