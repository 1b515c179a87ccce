"""Between data units and those of a screen or a page, which are all called pixels here."""

import math
from dataclasses import dataclass

import numpy as np

from simcore.engine.arrays import Floats
from simcore.figure.lettering import Box
from simcore.figure.report import Limits, Panel
from simcore.lazy import lazy

_FAR = 1e6  # pixels; Qt's rasteriser fails on much larger coordinates


@dataclass(frozen=True)
class Scale:
    limits: Limits
    log: bool
    start: float  # the pixel of the lower limit
    end: float

    def flat(self, value: float) -> float:
        """In the units along which the axis is even."""
        return math.log10(value) if self.log else value

    def unflat(self, flat: float) -> float:
        return 10 ** min(max(flat, -250), 250) if self.log else flat

    @lazy
    def _line(self) -> tuple[float, float]:
        """Its lower end, and the pixels to a unit."""
        low, high = map(self.flat, self.limits)
        return low, (self.end - self.start) / (high - low)

    def pixels(self, values: Floats | float) -> Floats:
        low, slope = self._line
        flat = np.log10(np.maximum(values, 1e-300)) if self.log else values
        return np.minimum(np.maximum((flat - low) * slope + self.start, -_FAR), _FAR)

    def pixel(self, value: float) -> float:
        """Of one value, for which numpy is slow."""
        low, slope = self._line
        flat = self.flat(max(value, 1e-300) if self.log else value)
        return min(max((float(flat) - low) * slope + self.start, -_FAR), _FAR)

    def value(self, pixel: float) -> float:
        low, slope = self._line
        return self.unflat(low + (pixel - self.start) / slope)


@dataclass(frozen=True)
class Plane:
    x: Scale
    y: Scale

    @lazy
    def box(self) -> Box:
        return Box(self.x.start, self.y.end, self.x.end, self.y.start)

    @classmethod
    def of(cls, panel: Panel, box: Box) -> "Plane":
        x, y = panel.x, panel.y
        return cls(Scale(x.limits, x.log, box.left, box.right), Scale(y.limits, y.log, box.bottom, box.top))

    def contains(self, x: float, y: float) -> bool:
        return self.x.start <= x <= self.x.end and self.y.end <= y <= self.y.start
