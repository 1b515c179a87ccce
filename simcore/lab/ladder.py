"""A result against one setting, from a cell at each of several values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell, P
from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import Axis, Panel
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.numbers import readable, typed
from simcore.study import statistics
from simcore.study.experiment import Progress
from simcore.theory.predictions import Theory


def as_rung(cell: Cell[P], key: str, value: float) -> Cell[P]:
    """The cell for this value of a setting, on the random numbers of the main one."""
    return replace(cell, name=f"{key}={typed(value)}", stream="model", origin=float(value))


class Ladder:
    def __init__(self, progress: Progress) -> None:
        cells = [cell for cell in progress.setup.cells if isinstance(cell.origin, float)]
        self.values = np.array([cell.origin for cell in cells])
        self.rungs = [progress.draws[cell.name] for cell in cells]

    def means(self, column: str) -> Floats:
        return np.array([draws[column].moments.mean().value for draws in self.rungs])

    def series(
        self, heights: Floats | Sequence[float], label: str, role: Role, theory: Sequence[Theory] = ()
    ) -> list[Mark]:
        """Its points are joined, unless theory runs through them all."""
        y, known = np.asarray(heights), np.array([np.nan if one.value is None else one.value for one in theory])
        marks: list[Mark] = [Points(self.values, y, role=role, label=label, weight=1.25)]
        if np.isfinite(known).sum() > 1:
            marks.insert(0, Line(self.values, known, role=Role.THEORY, label="Theory", named="beside", weight=0.8))
        return marks if len(known) and np.isfinite(known).all() else [Line(self.values, y, role=role), *marks]

    def panel(
        self, key: str, title: str, x: Axis, y: Axis, now: float, marks: Sequence[Mark], results: Sequence[Result]
    ) -> Panel:
        """`now` is the value of the setting itself."""
        here = [Rule("x", now, role=Role.DATA, label="Now", named="beside", weight=0.4)]
        marks = [*here, *marks] if x.limits[0] <= now <= x.limits[1] else marks
        return Panel(key, title, x, y, marks, results=statistics.keys(*results))

    def axis(self, label: str, log: bool = False) -> Axis:
        low, high = (np.log(self.values) if log else self.values)[[0, -1]]
        limits = np.array([low, high]) + 0.03 * (high - low or 1) * np.array([-1, 1])
        ticks = (
            tuple((value, readable(value)) for value in self.values.tolist()) if log and len(self.values) < 7 else None
        )
        return Axis(label, tuple((np.exp(limits) if log else limits).tolist()), log, ticks=ticks, holds=False)
