"""One sample of a tab’s model, as the marks that its pictures are made of."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.estimators.estimator import Estimator
from simcore.figure.marks import Line, Mark
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import Role
from simcore.lab import scatter
from simcore.lab.plottable import plottable
from simcore.lab.replication import Mask, Replication
from simcore.lab.results import fit_role
from simcore.study.experiment import Progress


class Cloud:
    """Before the first replication `row` is −1, and only the truth is drawn."""

    def __init__(self, progress: Progress, row: int, x: str = "x") -> None:
        self._cell, self.is_empty = progress.setup.cells[0], row < 0
        self.model, self._names = self._cell.process, plottable(self._cell.process)
        self.title = "No sample yet" if row < 0 else f"Sample {row + 1:,}"
        self._source = replace(self._cell, stream="pilot") if row < 0 else self._cell
        self._sample = Replication(self.model, self._source.sample(max(row, 0)))
        self._x, self.x, self.y = self._names[x], self[x], self["y"]
        self.x_axis, self.y_axis = (Axis(name, self.limits(name), share=name) for name in (x, "y"))

    def __getitem__(self, name: str) -> Floats:
        with np.errstate(all="ignore"):
            return self._sample.values(self._names[name])

    def typical(self, name: str) -> Floats:
        return scatter.typical_values(self._cell, (self._names[name],))[0]

    def limits(self, name: str) -> Limits:
        return scatter.limits_of(self.typical(name), self.model.process.n)

    def _fit(self, name: str) -> tuple[Estimator, Role]:
        return next((fit, fit_role(place)) for place, fit in enumerate(self.model.estimators) if fit.name == name)

    def used_by(self, fit: str) -> Mask:
        return self._sample.wanted_by(self._fit(fit)[0].problem)

    def residuals(self, fit: str) -> Floats:
        with np.errstate(all="ignore"):
            return self._sample.fitted(self._fit(fit)[0]).solution.residuals[0]

    def if_drawn(self, *marks: Mark) -> list[Mark]:
        return [] if self.is_empty else list(marks)

    def points(
        self, rows: Mask | None = None, by: str = "", at: tuple[Floats, Floats] | None = None, **look: Any
    ) -> list[Mark]:
        """They are bolder where there is more of the variable `by`. `at` puts them elsewhere."""
        shown = np.ones(len(self.y), bool) if rows is None else rows
        x, y = at or (self.x, self.y)
        count = len(y) * (not self.is_empty)
        shade = (self[by], self.typical(by)) if by and count else None
        return [replace(mark, **look) for mark in scatter.shaded(x[:count], y[:count], shown[:count], shade, by)]

    def curves(self, fit: str, label: str, by: str = "", **look: Any) -> list[Mark]:
        """One, or one for each value of the variable `by`. The last is named."""
        estimator, role = self._fit(fit)
        levels = [(self._names[by], value) for value in np.unique(self[by])[::-1].tolist()] if by else [None]
        with np.errstate(all="ignore"):
            found = filter(None, [self._sample.curve(estimator, self._x, self._names["y"], one) for one in levels])
        look = {"role": role, "label": label, "weight": 1.4, **look}
        return self.if_drawn(*(Line(one.x, one.y, named="" if i else "tip", **look) for i, one in enumerate(found)))

    def truth(self, low: float, high: float) -> Line:
        """The mean of y between these values of x."""
        y, grid = next(one for one in self.model.process.variables if one.name == "y"), np.linspace(low, high, 101)
        with np.errstate(all="ignore"):
            centre = self._sample.without_noise(y, self._x, grid)
        return Line(grid, centre, role=Role.TRUTH, label="Truth", named="tip", weight=0.7)

    def panel(self, marks: Sequence[Mark], key: str = "sample", title: str = "", note: str = "") -> Panel:
        return Panel(key, title or self.title, self.x_axis, self.y_axis, marks, note=note, results=(), takes_pins=False)


def of_any_row(picture: Callable[[Progress, int], Panel]) -> Callable[[Progress, Draws, int], Panel]:
    """For showing the sample behind a replication that was clicked."""
    return lambda progress, draws, row: replace(picture(progress, row), key="replication", title=f"Sample {row + 1:,}")
