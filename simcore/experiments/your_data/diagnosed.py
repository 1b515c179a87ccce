"""The diagnostic plots of one fit, which are those of R's plot.lm, and the numbers that go with them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.data.diagnostics import diagnostics_of
from simcore.estimators.data.left_out import LeftOut
from simcore.estimators.data.specification import Specification
from simcore.experiments.your_data.scatter import (
    Places,
    axis_over,
    crossed_out,
    drawn_places,
    height_over,
    observations,
)
from simcore.figure.marks import Line, Mark, Rule, Segments, Text
from simcore.figure.report import Axis, Panel, Table
from simcore.figure.tables import df_text, number_table
from simcore.figure.theme import Role
from simcore.pictures.parts import MOST_POINTS

_ZERO = Rule("y", 0, role=Role.DATA, weight=0.4)
_NAMED = 3  # rows with the largest Cook's distances


def _panel(key: str, title: str, x: Axis, y: Axis, marks: Sequence[Mark], note: str = "") -> Panel:
    return Panel(key, title, x, y, marks, note=note, takes_pins=False)  # another model’s may be on another scale


def _about_undefined(model: Specification, fate: str = "not drawn") -> str:
    if not model.fit.residual_sd > 0:
        return "A perfect fit has nothing to standardise."
    count = int(np.isnan(model.fit.slack).sum())
    return f"{count:,} at leverage 1, {fate}." if count else ""


def _location(model: Specification) -> Axis:
    return axis_over("linear predictor" if model.fit.family else "fitted", model.fit.linear_predictor)


def _standardised(model: Specification) -> Axis:
    return height_over("standardised", diagnostics_of(model).standardised, np.array([-2.0, 2.0]))


def _smoother(corners: tuple[Floats, Floats]) -> Line:
    """With points between its corners too, since its name keeps clear only of points."""
    x, y = corners
    if len(x) > 1:
        x = np.union1d(x, np.linspace(x[0], x[-1], 101))
        y = np.interp(x, *corners)
    return Line(x, y, role=Role.SAMPLE, label="Smoother", named="tip", weight=1.2)


def _residuals(model: Specification, gone: LeftOut | None) -> Panel:
    own = diagnostics_of(model)
    x, y = model.fit.linear_predictor, own.residuals
    marks = [_ZERO, observations(model, x, y), _smoother(own.residual_smoother), *crossed_out(gone, x, y)]
    name = "Pearson residual" if model.fit.family else "residual"
    return _panel("residuals", "Residuals", _location(model), height_over(name, y), marks)


def _scale(model: Specification, gone: LeftOut | None) -> Panel:
    own = diagnostics_of(model)
    x, y = model.fit.linear_predictor, own.scale
    marks = [observations(model, x, y), _smoother(own.scale_smoother), *crossed_out(gone, x, y)]
    height = height_over("√|standardised|", y, np.array([0.0, 1.0]))
    return _panel("scale", "Scale–location", _location(model), height, marks, _about_undefined(model))


def _qq(model: Specification, gone: LeftOut | None) -> Panel:
    own, ends = diagnostics_of(model), np.array([-6.0, 6.0])
    x, y = own.normal_quantiles, own.standardised
    marks = [Line(ends, ends, role=Role.DATA, weight=0.4), observations(model, x, y), *crossed_out(gone, x, y)]
    note = _about_undefined(model) + " These are not meant to be normal." * bool(model.fit.family)
    return _panel("qq", "Normal Q–Q", axis_over("normal quantile", x), _standardised(model), marks, note.strip())


def most_influential(model: Specification, count: int = _NAMED) -> Places:
    """The places of the largest Cook's distances that are defined, from the top down."""
    distances = diagnostics_of(model).cooks_distances
    places = np.argpartition(-distances, min(count, len(distances)) - 1)[:count]
    places = np.sort(places[np.isfinite(distances[places])])
    return places[np.argsort(-distances[places], kind="stable")]


def _cook(model: Specification, gone: LeftOut | None) -> Panel:
    x, y = model.frame.rows.astype(float), diagnostics_of(model).cooks_distances
    kept = most_influential(model, MOST_POINTS)
    stems = Segments(x[kept], np.zeros(len(kept)), x[kept], y[kept], role=Role.DATA, weight=0.4, opacity=0.6)
    names = [Text(x[i], y[i], f"{x[i]:.0f}", role=Role.DATA) for i in kept[:_NAMED] if not gone or i != gone.place]
    marks = [stems, replace(observations(model, x, y, kept), total=0), *crossed_out(gone, x, y), *names]
    top = (y[kept[0]] if len(kept) else 0) or 1
    height = Axis("Cook’s distance", (0, 1.2 * top), holds=False)  # with room for the names
    note = _about_undefined(model) + f" Showing the largest {len(kept):,}." * (MOST_POINTS == len(kept) < len(x))
    return _panel("cook", "Cook’s distance", axis_over("row", x), height, marks, note.strip())


def _contours(rank: int, x: Axis, y: Axis) -> list[Line]:
    """Where Cook's distance is 0.5 and 1, as far as that is in view."""
    leverage, lines = np.linspace(0, min(x.limits[1], 1), 201)[1:], []
    for distance, role in ((0.5, Role.THIRD), (1, Role.FOURTH)):
        for side, edge in ((1, y.limits[1]), (-1, -y.limits[0])):
            size = np.sqrt(distance * rank * (1 - leverage) / leverage)
            if (seen := size <= edge).sum() > 1:
                label = f"Cook {distance:g}"
                lines.append(
                    Line(leverage[seen], side * size[seen], role=role, label=label, named="beside", weight=0.5)
                )
    return lines


def leverage_panel(model: Specification, gone: LeftOut | None, with_contours: bool = True) -> Panel:
    own = diagnostics_of(model)
    x, y = model.fit.leverage, np.nan_to_num(own.standardised)
    across, height = axis_over("leverage", x, np.zeros(1)), _standardised(model)
    points = observations(model, x, y, np.union1d(drawn_places(x, y), most_influential(model)))
    marks = [_ZERO, *(_contours(own.rank, across, height) if with_contours else ()), points, *crossed_out(gone, x, y)]
    return _panel("leverage", "Leverage", across, height, marks, _about_undefined(model, "drawn at 0"))


PANELS: Mapping[str, Callable[[Specification, LeftOut | None], Panel]] = {
    "residuals": _residuals,
    "scale": _scale,
    "qq": _qq,
    "cook": _cook,
    "leverage": leverage_panel,
}


def breusch_pagan_tables(model: Specification) -> list[Table]:
    own = diagnostics_of(model)
    name = "weighted residuals" if model.fit.is_weighted else "with a constant" if own.bptest else "studentised"
    tests = {name: own.breusch_pagan, "R’s bptest(fit)": own.bptest}
    rows = [(name, df_text(test), test.statistic, test.p) for name, test in tests.items() if test]
    return [number_table(("Breusch–Pagan", "df", "χ²", "p"), rows)] if rows else []


def about_breusch_pagan(model: Specification) -> list[str]:
    own, fit = diagnostics_of(model), model.fit
    if not (test := own.breusch_pagan):
        return [f"The Breusch–Pagan test is {'for least squares' if fit.family else 'undefined: no regressor varies'}."]
    if math.isnan(test.p):
        return ["The Breusch–Pagan test is undefined: the residuals are too few, or all of one size."]
    notes = ["The Breusch–Pagan test takes the rows as independent, also within a cluster."] if fit.clusters else []
    if own.bptest and fit.is_weighted:
        return [*notes, "R’s bptest(fit) tests the unweighted residuals, and depends on the unit of the weights."]
    return [*notes, "R’s bptest(fit) adds no constant to a model that lacks one."] if own.bptest else notes


def influence_tables(model: Specification) -> list[Table]:
    distances, numbers = diagnostics_of(model).cooks_distances, model.frame.rows
    rows = [(str(numbers[i]), distances[i], model.fit.leverage[i]) for i in most_influential(model)]
    return [number_table(("Row", "Cook’s distance", "Leverage"), rows)] if rows else []
