"""Between data units and those of a screen or a page, which are all called pixels here."""

import math
from dataclasses import dataclass

import numpy as np

from simcore.engine.arrays import Floats
from simcore.figure.lettering import Box
from simcore.figure.report import Limits, Panel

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

    def _ends(self) -> Limits:
        return self.flat(self.limits[0]), self.flat(self.limits[1])

    def pixels(self, values: Floats | float) -> Floats:
        low, high = self._ends()
        flat = np.log10(np.maximum(values, 1e-300)) if self.log else values
        return np.minimum(np.maximum((flat - low) * ((self.end - self.start) / (high - low)) + self.start, -_FAR), _FAR)

    def value(self, pixel: float) -> float:
        low, high = self._ends()
        flat = low + (high - low) * (pixel - self.start) / (self.end - self.start)
        return 10 ** min(max(flat, -250), 250) if self.log else flat


@dataclass(frozen=True)
class Plane:
    x: Scale
    y: Scale

    @property
    def box(self) -> Box:
        return Box(self.x.start, self.y.end, self.x.end, self.y.start)

    @classmethod
    def of(cls, panel: Panel, box: Box) -> "Plane":
        x, y = panel.x, panel.y
        return cls(Scale(x.limits, x.log, box.left, box.right), Scale(y.limits, y.log, box.bottom, box.top))

    def contains(self, x: float, y: float) -> bool:
        return self.x.start <= x <= self.x.end and self.y.end <= y <= self.y.start
