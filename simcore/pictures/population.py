"""The law of one variable, with this sample under it and the numbers that it gives."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats
from simcore.figure.marks import Band, Bars, Line, Mark, Rule
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import Role
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, asked_of_fits
from simcore.model.functions import filters_around
from simcore.model.laws import LAWS
from simcore.pictures.parts import GOLDEN, padded
from simcore.pictures.scatter import Scatter, step_of, typical_values
from simcore.results.cells import ModelCell
from simcore.results.plottable import name_of
from simcore.results.quantities import Quantity
from simcore.results.reference import claim_of
from simcore.results.simulation import Simulation

_LOCATIONS = ("mean", "median", "quantile", "minimum", "maximum", "trimmed_mean")
_BINS = 40
_MOST_NUMBERS = 4
_STRIP = 0.22  # the depth of the sample under the law, as a share of the law's height


def _plain_draw(cell: ModelCell, variable: Expr) -> Draw | None:
    """If its line is one draw, from a continuous law whose arguments are numbers."""
    line = next((one.expr for one in cell.model.process.variables if one.name == name_of(variable)), None)
    if not isinstance(line, Draw) or any(constant(arg) is None for arg in line.args):
        return None
    return line if LAWS[line.law].below and not LAWS[line.law].is_count else None


@lru_cache(maxsize=8)
def _law(cell: ModelCell, variable: Expr, limits: Limits) -> tuple[list[Mark], float]:
    """Its density and the top of that. Without a formula, it is a histogram of many rows that no run uses."""
    if draw := _plain_draw(cell, variable):
        x = np.linspace(*limits, 201)
        density = np.nan_to_num(claim_of(draw).shape.density(x))
        top = min(density.max(), 1.5 * np.sort(density)[-4])  # which a pole does not set
        outline = Line(x, density, role=Role.SHADED, label="Population", named="beside")
        return [Band(x, 0 * x, density, role=Role.SHADED), outline], top
    values = typical_values(cell, variable)
    if not (asked_of_fits(variable) or cell.model.process.solver):
        values = cell.model.process.typical(variable, cell.seed).ravel()
    edges, step = np.linspace(*limits, _BINS + 1), step_of(typical_values(cell, variable))
    if is_whole := bool(np.all(values % 1 == 0)) and not step:
        width = max(round((limits[1] - limits[0]) / _BINS), 1)
        edges = np.arange(np.floor(limits[0]) - 0.5, limits[1] + width, width)
    if step and not is_whole:
        edges = np.arange(limits[0] + 0.1 * step, limits[1] + 0.3 * step, 0.2 * step)
        edges = edges if len(edges) < 20 * _BINS else np.linspace(*limits, _BINS + 1)
    heights = np.histogram(values, edges)[0] / max(len(values), 1) / np.diff(edges)
    return [Bars(edges, heights, role=Role.SHADED, label="Population", named="beside", opacity=0.6)], float(
        heights.max()
    )


def is_location(expr: Expr, variable: Expr) -> bool:
    """Whether it is a place among that variable's values, as a mean is and a variance is not."""
    match expr:
        case Call(name, (values, *_)) if name in _LOCATIONS:
            return filters_around(values)[1] == variable
        case Call("+" | "*" | "/", args):
            parts = [arg for arg in args if constant(arg) is None]
            return (expr.name == "+" or len(parts) == 1) and all(is_location(part, variable) for part in parts)
    return False


def _number(quantity: Quantity, row: int) -> Mark:
    value = float(quantity.column().values(row, row + 1)[0])
    return Rule("x", value, role=quantity.role, label=quantity.label, named="beside", weight=1.3)


def population(simulation: Simulation, variable: Expr, row: int | None = None) -> Panel:
    scatter = Scatter(simulation, variable, variable, row)
    numbers = [one for one in simulation.quantities if is_location(one.watched.value, variable)][:_MOST_NUMBERS]
    limits = padded(*scatter.x_axis.limits, 0.04)
    law, top = _law(simulation.cell, variable, limits)
    depths: Floats = -_STRIP * (top or 1) * (0.2 + 0.7 * (np.arange(len(scatter.x)) * GOLDEN % 1))
    marks = [*law, *scatter.points(at=(scatter.places(variable, scatter.x), depths), label="This sample")]
    for truth in dict.fromkeys(one.expected.truth for one in numbers if one.expected.truth is not None):
        marks.append(Rule("x", truth, role=Role.TRUTH, label="Truth", weight=0.7))
    marks += [_number(one, scatter.row) for one in numbers if not scatter.is_empty]
    title = "The population" + ("" if scatter.is_empty else f", and sample {scatter.row + 1:,}")
    y = Axis("", (-_STRIP * (top or 1), 1.15 * (top or 1)), ticks=(), holds=False)
    return replace(scatter.panel(marks, title=title), x=replace(scatter.x_axis, limits=limits), y=y)
