"""The numbers behind a drawn mark, for CSV files and for reading out under the pointer."""

import numpy as np

from simcore.engine.arrays import Columns
from simcore.figure.marks import Band, Bars, Line, Mark, Points, Rule, Segments

COLUMNS = ("x", "y", "x_end", "y_end")


def series(mark: Mark) -> Columns:
    match mark:
        case Line() | Points():
            return {"x": mark.x, "y": mark.y}
        case Band():
            return {"x": mark.x, "y": mark.low, "y_end": mark.high}
        case Segments():
            return {"x": mark.x, "y": mark.y, "x_end": mark.x_end, "y_end": mark.y_end}
        case Bars():
            return {"x": mark.edges[:-1], "y": mark.heights, "x_end": mark.edges[1:]}
        case Rule():
            return {mark.axis: np.array([mark.value])} | (
                {} if mark.end is None else {f"{mark.axis}_end": np.array([mark.end])}
            )
    return {}
