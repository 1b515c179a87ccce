"""The law that a test compares its statistic with. It is the test's own claim, and no theory of the process."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.estimator import Estimator
from simcore.figure.marks import Band, Curve, Mark
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.theory import distributions
from simcore.theory.distributions import Shape


class Reference(NamedTuple):
    name: str
    shape: Shape
    side: float  # of the values that reject: 1 above, −1 below, or 0 both

    @property
    def view(self) -> tuple[float, float]:
        low, high = self.shape.quantile(np.array([0.005, 0.995])).tolist()
        return (1.2 * low, 1.2 * high) if low < 0 else (0.0, high)

    def marks(self, level: float, limits: tuple[float, float], top: float, row: int) -> list[Mark]:
        """Its density, and the values that it rejects, which are shaded up to the `top` of its row."""
        shares = {1: [level], -1: [1 - level], 0: [(1 - level) / 2, (1 + level) / 2]}[int(self.side)]
        criticals = self.shape.quantile(np.array(shares)).tolist()
        ends = {1: limits[1:], -1: limits[:1], 0: limits}[int(self.side)]
        regions = [
            Band(np.sort([critical, end]), np.zeros(2), np.full(2, top), role=Role.MISS, label="Rejects", row=row)
            for critical, end in zip(criticals, ends, strict=True)
            if limits[0] < critical < limits[1]
        ]
        regions = [replace(region, named="" if row or region is not regions[-1] else "beside") for region in regions]
        return [*regions, Curve(self.shape.density, role=Role.TEXTBOOK, label=self.name, row=row, weight=0.8)]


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
