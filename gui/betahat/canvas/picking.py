"""What lies under the pointer."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF

from simcore.engine.arrays import Floats
from simcore.figure.marks import Band, Bars, Line, Mark, Points, Rule, Segments
from simcore.figure.report import Panel
from simcore.figure.scales import Plane, Scale
from simcore.figure.theme import PINS
from simcore.numbers import digits_for, readable


@dataclass(frozen=True)
class Hit:
    mark: Mark
    element: int


def _distances(mark: Mark, plane: Plane, at: QPointF, reach: float) -> Floats:
    """Pixels from `at` to each element of a mark. Points count as nearer than lines, and areas as farthest."""
    x, y = plane.x.pixels, plane.y.pixels
    match mark:
        case Points():
            return np.hypot(x(mark.x) - at.x(), y(mark.y) - at.y()) - reach / 3
        case Line():
            return np.hypot(x(mark.x) - at.x(), y(mark.y) - at.y())
        case Segments():
            start = x(mark.x) + 1j * y(mark.y)
            along, offset = x(mark.x_end) + 1j * y(mark.y_end) - start, complex(at.x(), at.y()) - start
            share = ((offset * along.conj()).real / np.maximum(np.abs(along) ** 2, 1e-9)).clip(0, 1)
            return np.abs(offset - share * along)
        case Rule():
            return np.abs(np.array([x(mark.value) - at.x() if mark.axis == "x" else y(mark.value) - at.y()]))
        case Bars():
            edges = x(mark.edges)
            return np.where(
                (edges[:-1] <= at.x())
                & (at.x() < edges[1:])
                & (y(mark.base + mark.heights) <= at.y())
                & (at.y() <= y(mark.base)),
                reach / 2,
                np.inf,
            )
        case Band() if mark.label:
            inside = (y(mark.high) <= at.y()) & (at.y() <= y(mark.low))
            return np.where(inside, reach * (0.9 + np.abs(x(mark.x) - at.x()) / 1e3), np.inf)
    return np.empty(0)


def pick(marks: Iterable[Mark], plane: Plane, at: QPointF, reach: float) -> Hit | None:
    best, nearest = None, reach
    for mark in marks:
        distances = np.nan_to_num(_distances(mark, plane, at, reach), nan=np.inf)
        if len(distances) and distances.min() <= nearest:
            best, nearest = Hit(mark, int(distances.argmin())), float(distances.min())
    return best


def pick_row(panel: Panel, plane: Plane, at: QPointF, reach: float) -> Hit | None:
    """A point that stands for a row of the user's file. Those of a pin may be of another file."""
    marks = (mark for mark in panel.marks if isinstance(mark, Points) and mark.rows and mark.role not in PINS)
    return pick(marks, plane, at, reach)


def readout(panel: Panel, plane: Plane, at: QPointF, reach: float) -> str:
    """The values of the nearest mark, or else those of the pointer itself."""

    def say(label: str, scale: Scale, *values: float) -> str:
        pixel = None if scale.log else (scale.limits[1] - scale.limits[0]) / 100
        return f"{label or 'value'} = " + " to ".join(readable(v, max(4, digits_for(v, pixel))) for v in values)

    row = pick_row(panel, plane, at, reach)
    hit = row or pick(panel.marks, plane, at, reach)
    xs, ys = [plane.x.value(at.x())], [plane.y.value(at.y())]
    mark, i = (hit.mark, hit.element) if hit else (None, 0)
    match mark:
        case Points() | Line():
            xs, ys = [mark.x[i]], [mark.y[i]]
        case Segments():
            xs, ys = (list(dict.fromkeys([mark.x[i], mark.x_end[i]])), list(dict.fromkeys([mark.y[i], mark.y_end[i]])))
        case Band():
            xs, ys = [mark.x[i]], [mark.low[i], mark.high[i]]
        case Bars():
            xs, ys = list(mark.edges[i : i + 2]), [mark.heights[i]]
        case Rule():
            xs, ys = ([mark.value], []) if mark.axis == "x" else ([], [mark.value])
    lines = [mark.label if mark else ""]
    if isinstance(mark, Points | Segments) and mark.link:
        lines.append("Click to see its sample")
    if row and isinstance(mark, Points) and mark.rows:
        click = "Click to put it back" if mark.rows.is_chosen else "Click for the fit without it"
        lines = [f"Row {mark.rows.numbers[i]}" + f", {mark.label}" * (mark.label != "Observations"), click]
    if xs and panel.x.ticks is None:
        lines.append(say(panel.x.label, plane.x, *xs))
    if ys and panel.y.ticks is None:
        lines.append(say(panel.y.label, plane.y, *ys))
    return "\n".join(filter(None, lines))
