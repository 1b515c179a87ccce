"""Puts the rows of a panel on one vertical axis, for drawing. Exported series keep their own units."""

from dataclasses import replace
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.figure.marks import Band, Bars, Line, Mark, Points, Rule, Segments
from simcore.figure.report import Panel
from simcore.figure.theme import Role


def stacked(panel: Panel, height: float) -> Panel:
    """Each row is 1 high, and what lies beyond its limits ends at them. The plot is about `height` ems high."""
    count = len(panel.rows)
    filled = max(1 - 1.4 * count / max(height, 1), 0.5)

    def lifted(values: Floats | float, row: int) -> Floats:
        low, high = panel.rows[row].limits
        return count - 1 - row + filled * np.clip((values - low) / (high - low if high > low else 1), 0, 1)

    def moved(mark: Mark) -> Mark:
        if (row := mark.row) is None:
            return mark
        match mark:
            case Line() | Points():
                return replace(mark, y=lifted(mark.y, row))
            case Band():
                return replace(mark, low=lifted(mark.low, row), high=lifted(mark.high, row))
            case Segments():
                floor = count - 1 - row  # one that lies wholly beyond keeps a stub at the edge
                y, y_end = np.minimum(lifted(mark.y, row), floor + 0.94 * filled), lifted(mark.y_end, row)
                return replace(mark, y=y, y_end=np.maximum(y_end, floor + 0.06 * filled))
            case Bars():
                return replace(mark, heights=lifted(mark.heights, row) - (count - 1 - row), base=count - 1 - row)
            case Rule(axis="x", end=None):
                look: dict[str, Any] = {
                    name: getattr(mark, name) for name in ("role", "label", "named", "row", "weight")
                }
                return Line(np.full(2, mark.value), count - 1 - row + np.array([0, filled]), **look)
            case Rule(axis="y"):
                return replace(mark, value=float(lifted(mark.value, row)))
        return mark

    if not count:
        return panel
    floors = [Rule("y", floor, role=Role.DATA, weight=0.3) for floor in range(1, count) if panel.answer == "x"]
    ticks = tuple((float(lifted(at, index)), text) for index, row in enumerate(panel.rows) for at, text in row.ticks)
    return replace(panel, y=replace(panel.y, ticks=ticks), marks=[*floors, *map(moved, panel.marks)])
