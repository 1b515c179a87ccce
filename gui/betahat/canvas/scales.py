"""Between data units and pixels."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from simcore.engine.arrays import Floats
from simcore.figure.report import Limits

_FAR = 1e6  # pixels; Qt's rasteriser fails on much larger coordinates


@dataclass(frozen=True)
class Scale:
    limits: Limits
    log: bool
    start: float  # the pixel of the lower limit
    end: float

    def _ends(self) -> Limits:
        return (math.log(self.limits[0]), math.log(self.limits[1])) if self.log else self.limits

    def pixels(self, values: Floats | float) -> Floats:
        low, high = self._ends()
        flat = np.log(np.maximum(values, 1e-300)) if self.log else values
        return np.minimum(np.maximum((flat - low) * ((self.end - self.start) / (high - low)) + self.start, -_FAR), _FAR)

    def value(self, pixel: float) -> float:
        low, high = self._ends()
        flat = low + (high - low) * (pixel - self.start) / (self.end - self.start)
        return math.exp(min(max(flat, -600), 600)) if self.log else flat


@dataclass(frozen=True)
class Plane:
    x: Scale
    y: Scale

    @property
    def box(self) -> QRectF:
        return QRectF(self.x.start, self.y.end, self.x.end - self.x.start, self.y.start - self.y.end)
