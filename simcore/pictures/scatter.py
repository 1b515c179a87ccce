"""One sample of a model on two axes, as the marks that its pictures are made of."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.streams import BlockStreams
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Fits
from simcore.figure.marks import Line, Mark, Points
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import Role
from simcore.lazy import lazy
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr, Varies, asked_of_fits
from simcore.model.functions import varies
from simcore.numbers import readable
from simcore.pictures.parts import GOLDEN, data_points, padded, thinned
from simcore.pictures.truth import true_mean
from simcore.results.cells import ModelCell
from simcore.results.plottable import name_of, plottable
from simcore.results.replication import Mask, Replication
from simcore.results.simulation import Simulation, fit_role

_PILOT_NUMBERS = 4000
_SHADES, _SIZES = 4, 3
_FEW_VALUES = 6
_MOST_TICKS = 12
# Last come the colours that the first fits have, and that of a miss.
_OF_TEXTS = (Role.DATA, Role.SHADED, Role.FOURTH, Role.THIRD, Role.SECOND, Role.SIMULATED, Role.MISS)


@lru_cache(maxsize=32)
def typical_values(cell: ModelCell, expr: Expr) -> Floats:
    """Its values in order, from a stream that no run uses. So axes and shades hold still."""
    process = cell.model.process if asked_of_fits(expr) else cell.model.process.needed_for(expr)
    count = min(max(_PILOT_NUMBERS // process.n, 1 if process.n > 20_000 else 8), 200)
    with np.errstate(all="ignore"):
        sample = process.draw(BlockStreams(cell.seed, "pilot", 0, count))
        scope = Scope(sample.columns, process.n, process.groups, from_fit=Fits(sample, cell.model.estimators).value)
        values = scope.rows(scope.value(expr)).ravel()
    return np.sort(values[np.abs(values) < 1e150])


def step_of(typical: Floats) -> float:
    """The least distance between its values, if it has only a few; otherwise 0."""
    steps = np.diff(typical)
    steps = steps[steps > 0]
    return float(steps.min()) if 0 < len(steps) < min(_FEW_VALUES, len(typical) / 3) else 0.0


def two_values(typical: Floats) -> list[float]:
    """Those of a variable that has just two."""
    return [typical[0], typical[-1]] if len(typical) and step_of(typical) == typical[-1] - typical[0] > 0 else []


def limits_of(cell: ModelCell, expr: Expr) -> Limits:
    """They hold all of a fixed variable, and all of most samples of any other. A few wild values do not set them."""
    typical, n = typical_values(cell, expr), cell.model.process.n
    if not len(typical):
        return 0.0, 1.0
    if step := step_of(typical):
        return typical[0] - 0.3 * step, typical[-1] + 0.3 * step
    if Varies.SAMPLE not in varies(expr):
        return padded(typical[0], typical[-1])
    rare, unusual = len(typical) // max(8 * n, 400), len(typical) // 50
    reach = 0.7 * (typical[-1 - unusual] - typical[unusual]) or np.inf
    return padded(max(typical[rare], typical[unusual] - reach), min(typical[-1 - rare], typical[-1 - unusual] + reach))


def _classes(values: Floats, typical: Floats, count: int) -> list[Mask]:
    """The rows in each of so many equal shares of its typical values, from the lowest up."""
    cuts = np.unique(typical[np.arange(1, count) * len(typical) // count])
    cuts = cuts[cuts < typical[-1]] if cuts[0] < typical[-1] else typical[:1]
    classes = np.searchsorted(cuts, np.nan_to_num(values, nan=-np.inf))
    return [classes == place for place in range(len(cuts) + 1)]


class Scatter:
    """A variable is given by its name, or as an expression. Before the first replication only the truth is drawn."""

    def __init__(
        self, simulation: Simulation, x: str | Expr = "x", y: str | Expr = "y", row: int | None = None
    ) -> None:
        """By default it is of the newest sample."""
        self._simulation, self.cell, self.model = simulation, simulation.cell, simulation.model
        self.row = simulation.draws.count - 1 if row is None else row
        self.is_empty = self.row < 0
        self.across, self.up = self.expr_of(x), self.expr_of(y)
        self.x_axis, self.y_axis = self.axis(self.across), self.axis(self.up)

    def expr_of(self, variable: str | Expr) -> Expr:
        return plottable(self.model)[variable] if isinstance(variable, str) else variable

    def label_of(self, variable: str | Expr) -> str:
        name = name_of(self.expr_of(variable))
        return self._simulation.labels.get(name, name)

    @lazy
    def sample(self) -> Replication:
        return Replication(self.model, self.cell.pilot.sample(0) if self.is_empty else self.cell.sample(self.row))

    def __getitem__(self, variable: str | Expr) -> Floats:
        with np.errstate(all="ignore"):
            return self.sample.values(self.expr_of(variable))

    @lazy
    def x(self) -> Floats:
        return self[self.across]

    @lazy
    def y(self) -> Floats:
        return self[self.up]

    def _levels(self, expr: Expr) -> dict[float, str]:
        """The text of each code, if it holds text."""
        return dict(dict(self.model.process.levels).get(name_of(expr), ()))

    def places(self, expr: Expr, values: Floats) -> Floats:
        """Where these values stand. Text stands at its codes, which are shared out in the order of its levels."""
        codes = np.array(list(self._levels(expr)))
        return np.interp(values, np.sort(codes), np.sort(codes)[np.argsort(codes)]) if len(codes) else values

    def axis(self, expr: Expr) -> Axis:
        levels, label = self._levels(expr), self.label_of(expr)
        if not 0 < len(levels) <= _MOST_TICKS:
            typical = typical_values(self.cell, expr)
            ticks = (
                tuple((value, readable(value)) for value in np.unique(typical).tolist()) if step_of(typical) else None
            )
            return Axis(label, limits_of(self.cell, expr), share=label, ticks=ticks)
        places = self.places(expr, np.array(list(levels))).tolist()
        return Axis(label, (places[0] - 0.5, places[-1] + 0.5), ticks=tuple(zip(places, levels.values(), strict=True)))

    @lazy
    def step(self) -> float:
        """Between the values of x, if it has only a few."""
        return 1.0 if self._levels(self.across) else step_of(typical_values(self.cell, self.across))

    @lazy
    def _spots(self) -> tuple[Floats, Floats]:
        """Rows that share a value of x are spread sideways."""
        sideways = 0.4 * self.step * (np.arange(len(self.x)) * GOLDEN % 1 - 0.5)
        return self.places(self.across, self.x) + sideways, self.places(self.up, self.y)

    def if_drawn(self, *marks: Mark) -> list[Mark]:
        return [] if self.is_empty else list(marks)

    def has_few_colours(self, by: Expr) -> bool:
        """Whether each of its values gets a colour of its own."""
        return 0 < len(self._levels(by)) <= len(_OF_TEXTS) or bool(two_values(typical_values(self.cell, by)))

    def _colours(self, by: Expr) -> list[tuple[Mask, dict[str, Any]]]:
        """The rows of each colour, and how they look. A number with many values is bolder where there is more of it."""
        values, typical, texts, name = self[by], typical_values(self.cell, by), self._levels(by), self.label_of(by)
        if 0 < len(texts) <= len(_OF_TEXTS):
            kinds = [(values == code, role, text) for (code, text), role in zip(texts.items(), _OF_TEXTS, strict=False)]
        elif two := two_values(typical):
            sides = zip((values != two[1], values == two[1]), (Role.DATA, Role.SHADED), two, strict=True)
            kinds = [(rows, role, f"{name} = {readable(value)}") for rows, role, value in sides]
        else:
            classes = _classes(values, typical, _SHADES) if len(typical) else [np.ones(len(values), bool)]
            labels = [f"Low {name}", *[""] * (len(classes) - 2), f"High {name}"]
            shares = np.linspace(0, 1, len(classes)).tolist()
            return [
                (rows, {"role": Role.SHADED, "label": label, "named": "beside", "opacity": 0.27 + 0.73 * share})
                for rows, label, share in zip(classes, labels, shares, strict=False)
            ]
        return [
            (rows, {"role": role, "label": label, "named": "beside", "opacity": 0.6}) for rows, role, label in kinds
        ]

    def points(
        self,
        rows: Mask | None = None,
        by: str | Expr | None = None,
        sizes: Expr | None = None,
        at: tuple[Floats, Floats] | None = None,
        **look: Any,
    ) -> list[Mark]:
        """Of these `rows`, coloured `by` a variable, and larger where there is more of `sizes`. `at` moves them."""
        if self.is_empty:
            return [replace(data_points(np.empty(0), np.empty(0), label=""), **look)]
        x, y = at or self._spots
        shown, sparse = np.isfinite(x) & np.isfinite(y) & (True if rows is None else rows), thinned(len(x))
        every = data_points(x, y, label="")
        classes = _classes(self[sizes], typical_values(self.cell, sizes), _SIZES) if sizes else [shown]
        marks: list[Mark] = []
        for coloured, colour in self._colours(self.expr_of(by)) if by else [(shown, {})]:
            for rank, sized in enumerate(classes):
                chosen, scale = shown & coloured & sized, 0.6 + 1.1 * rank / (len(classes) - 1) if sizes else 1
                part = Points(
                    x[sparse][chosen[sparse]], y[sparse][chosen[sparse]], total=int(chosen.sum()), role=Role.DATA
                )
                usual: dict[str, Any] = {
                    "label": "",
                    "named": "",
                    "opacity": every.opacity,
                    "weight": scale * every.weight,
                }
                heavy: dict[str, Any] = (
                    {"label": "More weight", "named": "beside"} if sizes and sized is classes[-1] else {}
                )
                marks.append(replace(part, **usual | heavy | colour | look))
        return marks

    def by_level(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """A level line at each of these values of x, with gaps between them."""
        at, half = self.places(self.across, x), 0.3 * (self.step or np.diff(np.sort(x)).min(initial=1))
        order, gaps = np.argsort(at), np.full(len(x), np.nan)
        across, up = np.column_stack([at - half, at + half, gaps]), np.column_stack([y, y, gaps])
        return across[order].ravel()[:-1], up[order].ravel()[:-1]

    def role_of(self, fit: Estimator) -> Role:
        lines = [one.copy_of or one.name for one in self.model.one_of_each]
        return fit_role(lines.index(fit.copy_of or fit.name))

    def curves(self, fit: str, label: str, by: str | Expr | None = None, **look: Any) -> list[Mark]:
        """One, or one for each value of the variable `by`. The first is named."""
        estimator = self.model.estimator(fit)
        levels = [(self.expr_of(by), value) for value in np.unique(self[by])[::-1].tolist()] if by else [None]
        marks: list[Mark] = []
        for level in () if self.is_empty else levels:
            with np.errstate(all="ignore"):
                found = self.sample.curve(estimator, self.across, self.up, level)
            if found:
                x, y = self.by_level(found.x, found.y) if found.is_by_level else (found.x, found.y)
                usual: dict[str, Any] = {
                    "role": self.role_of(estimator),
                    "label": label,
                    "weight": 1.4,
                    "named": "" if marks else "tip",
                }
                marks.append(Line(x, y, **usual | look))
        return marks

    def truth(self, limits: Limits | None = None, **look: Any) -> list[Line]:
        """The mean of y between these values of x, if the model states it."""
        if not (mean := true_mean(self.model, self.across, self.up)) or self._levels(self.across):
            return []
        grid = np.linspace(*limits or self.x_axis.limits, 201)
        with np.errstate(all="ignore"):
            heights = self.sample.along(mean, self.across, grid)
        usual: dict[str, Any] = {"role": Role.TRUTH, "label": "Truth", "named": "tip", "weight": 0.7}
        return [Line(grid, heights, **usual | look)]

    def panel(self, marks: Sequence[Mark], key: str = "sample", title: str = "", note: str = "") -> Panel:
        has_truth = any(mark.role == Role.TRUTH and mark.label for mark in marks)
        usual = f"Sample {self.row + 1:,}" if not self.is_empty else "The truth" if has_truth else "No sample yet"
        return Panel(key, title or usual, self.x_axis, self.y_axis, marks, note=note, results=(), takes_pins=False)
