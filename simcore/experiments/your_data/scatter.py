"""Observed rows as points that know their numbers in the file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.estimators.data.left_out import LeftOut
from simcore.estimators.data.specification import Specification
from simcore.figure.marks import FileRows, Mark, Points, Text
from simcore.figure.report import Axis
from simcore.figure.theme import Role
from simcore.pictures.parts import MOST_POINTS, padded, thinned

WITHOUT = "without"  # the setting that a click on a point sets
Places = NDArray[np.intp]


def axis_over(label: str, *values: Floats) -> Axis:
    known = np.concatenate([v[np.isfinite(v)] for v in values])
    return Axis(label, padded(known.min(), known.max(), 0.07) if len(known) else (-1, 1), holds=False)


def height_over(label: str, *values: Floats) -> Axis:
    """With room above the highest point for its name."""
    axis = axis_over(label, *values)
    return replace(axis, limits=(axis.limits[0], padded(*axis.limits, 0.1)[1]))


def drawn_places(x: Floats, y: Floats) -> Places:
    """When there are too many to draw, the few most extreme are kept too. More would look like clusters."""
    places = np.flatnonzero(np.isfinite(x + y))
    if len(places) <= MOST_POINTS:
        return places
    x, y = x[places], y[places]
    extremes = [np.argpartition(values, 3)[:3] for values in (x, y, -x, -y)]
    return places[np.unique(np.concatenate([thinned(len(x), MOST_POINTS - 12), *extremes]))]


def cloud(x: Floats, y: Floats, kept: Places | None = None) -> Points:
    kept = drawn_places(x, y) if kept is None else kept
    weight = 1.1 if len(x) <= 100 else 0.85 if len(x) <= 500 else 0.55
    return Points(x[kept], y[kept], role=Role.DATA, label="Observations", named="", weight=weight, opacity=0.75)


def observations(model: Specification, x: Floats, y: Floats, kept: Places | None = None) -> Points:
    """`x` and `y` have a value for each row that the model uses."""
    kept = drawn_places(x, y) if kept is None else kept
    total = int(np.isfinite(x + y).sum()) * (len(x) > MOST_POINTS)
    return replace(cloud(x, y, kept), total=total, rows=FileRows(model.frame.rows[kept], WITHOUT))


def crossed_out(gone: LeftOut | None, x: Floats, y: Floats) -> Sequence[Mark]:
    """The row that is left out, with its name. It goes last, so that a click finds it before any twin."""
    if not gone or not np.isfinite(x[gone.place] + y[gone.place]):
        return []
    rows, name = FileRows(np.array([gone.row]), WITHOUT, is_chosen=True), f"row {gone.row}"
    return [
        Text(x[gone.place], y[gone.place], name, role=Role.WITHOUT),
        Points(x[[gone.place]], y[[gone.place]], rows=rows, role=Role.WITHOUT, label="left out", named="", weight=2),
    ]
