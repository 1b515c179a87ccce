"""Pictures of one fit of observed data: the model among its points, and one term by itself."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.engine.draws import Draws
from simcore.estimators.data.binding import Levels
from simcore.estimators.data.formulas import typed_text
from simcore.estimators.data.left_out import LeftOut
from simcore.estimators.data.regression import Regression
from simcore.estimators.data.resampling import NOISE, TIMES
from simcore.estimators.data.specification import Specification
from simcore.experiments.setup import Progress
from simcore.experiments.your_data.scatter import axis_over, cloud, crossed_out, drawn_places, height_over, observations
from simcore.figure.marks import Band, Line, Mark
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import GROUPS, Role
from simcore.model.curves import Along
from simcore.model.datasets import Coding, days_of
from simcore.model.expressions import Call, Expr, Name, Number, Varies, names_in, substituted, walk
from simcore.model.functions import FUNCTIONS
from simcore.numbers import percent, readable
from simcore.pictures.parts import padded, straight
from simcore.pictures.samples import one_line

_MOST_LINES = 60
_UNDONE: Mapping[str, Callable[[Floats], Floats]] = {
    "log": np.exp,
    "log10": lambda v: 10**v,
    "log2": np.exp2,
    "sqrt": lambda root: np.maximum(root, 0) ** 2,
}


def _with_dates(axis: Axis, coding: Coding) -> Axis:
    """Round years, or else the first and last day."""
    low, high = axis.limits
    if coding.kind != "date" or not -700_000 < low < high < 2_900_000:
        return axis
    first, last = (int(coding.text_of(math.floor(end))[:4]) for end in axis.limits)
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000) if (last - first) / step <= 5)
    ticks = [(days_of(date(year, 1, 1)), str(year)) for year in range(first + 1, last + 1) if year % step == 0]
    if len(ticks) < 2:
        days = dict.fromkeys(round(low + share * (high - low)) for share in (0.15, 0.85))
        ticks = [(day, coding.text_of(day)) for day in days]
    return replace(axis, ticks=tuple(ticks))


class View(NamedTuple):
    """How a model is drawn among its points."""

    x: Expr
    group: str  # the factor that has a line for each level, if any
    holds_others: bool
    undo: str  # the function of y that is undone, if any
    mean: str = ""  # the function that gives the mean of y from the linear part, if any


@lru_cache(maxsize=5)
def _factors(model: Specification) -> dict[str, tuple[Expr, Levels]]:
    """Also the columns of 0 and 1, if there is another number to draw along."""
    frame = model.frame
    numbers = [Name(name, Varies.TIME) for name in names_in(*frame.columns.values()) if name in frame.names.codings]
    numbers = [
        x for x in numbers if not frame.names.coding(x).levels and all(x != own for own, _ in frame.factors.values())
    ]
    flags = [x for x in numbers if np.isin(frame.values(x), (0, 1)).all()]
    levels = {x.name: (x, [(value, f"{x.name} = {value:g}") for value in (0.0, 1.0)]) for x in flags}
    return frame.factors | levels if len(flags) < len(numbers) else frame.factors


def _numbers_in(model: Specification, column: Expr) -> list[str]:
    """The columns that a regressor is made from, without those that are factors here."""
    factors, codings = [x.name for x, _ in _factors(model).values() if isinstance(x, Name)], model.frame.names.codings
    return [
        name for name in names_in(column) if name in codings and codings[name].kind != "text" and name not in factors
    ]


def view_of(model: Specification, term: int, original: bool) -> View | None:
    """Along the variable of the chosen term, or else the first that is a number."""
    frame = model.frame
    columns = [frame.columns[name] for name, degree in model.degrees.items() for _ in range(degree)]
    chosen = columns[term - frame.intercept]
    name = next((name for column in (chosen, *columns) for name in _numbers_in(model, column)), None)
    if name is None or frame.has_lags or (len(model.degrees) > 1 and not model.formulas.formula):
        return None
    x: Expr = Name(name, Varies.TIME)
    logged = Call("log", (x,))
    if not original and any(logged in walk(column) for column in columns):
        bare = (substituted(column, lambda part: Number(0) if part == logged else None) for column in columns)
        x = x if name in names_in(*bare) else logged
    factors = sorted(_factors(model), key=lambda one: _factors(model)[one][0] not in walk(chosen))
    group = next((one for one in factors if len(_factors(model)[one][1]) <= _MOST_LINES), "")
    varied = (Name(name, Varies.TIME), *_factors(model)[group][:1]) if group else (Name(name, Varies.TIME),)
    rest = (substituted(column, lambda part: Number(0) if part in varied else None) for column in columns)
    holds = bool(frame.absorbed) or any(used in frame.names.codings for used in names_in(*rest))
    if family := model.fit.family:
        return View(x, group, holds, "", family.mean_function)
    response = frame.response
    undone = original and isinstance(response, Call) and response.name in _UNDONE and isinstance(response.args[0], Name)
    return View(x, group, holds, response.name if undone and isinstance(response, Call) else "")


def regressors_along(model: Specification, settings: Mapping[Expr, Floats]) -> dict[str, Floats]:
    frame = model.frame

    def mean(values: Floats) -> Floats:
        return np.asarray(np.average(values[frame.used], weights=model.fit.weights))

    along = Along(settings, frame.in_all_rows, mean, {})
    with np.errstate(all="ignore"):
        return {name: along(column) for name, column in frame.columns.items()}


def on_its_scale(view: View, values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        if view.mean:
            return FUNCTIONS[view.mean].numpy(values.copy())
        return _UNDONE[view.undo](values) if view.undo else values


def grid_over(model: Specification, x: Floats) -> Floats:
    """A straight line or a gentle curve goes a little beyond the data."""
    beyond = 0 if model.formulas.formula else 0.07 if model.degree < 3 else 0.01
    return np.linspace(*padded(x.min(), x.max(), beyond), 101 if beyond else 201)


def _one_curve(model: Specification, view: View, x: Floats, y: Floats, level: float, kind: str) -> list[Mark]:
    fit, grid, marks = model.fit, grid_over(model, x), list[Mark]()
    centre, se = fit.predict(regressors_along(model, {view.x: grid}), kind)
    bands = [] if fit.effects else [(se, Role.SECOND, "confidence", 1.8)]
    if model.is_plain and not (view.holds_others or fit.family):
        bands.insert(0, (np.hypot(se, fit.residual_sd), Role.THIRD, "prediction", 1))
    for error, role, what, opacity in bands:
        low, high = (on_its_scale(view, centre + side * fit.critical(level) * error) for side in (-1, 1))
        marks.append(Band(grid, low, high, role=role, label=f"{percent(level)} {what}", opacity=opacity))
    line, points = (
        Line(grid, on_its_scale(view, centre), role=Role.SIMULATED, label="Fit", weight=1.3),
        observations(model, x, y),
    )
    return [*marks, *((line, points) if len(x) <= 100 else (points, line))]


def _a_curve_each(model: Specification, view: View, x: Floats, y: Floats) -> list[Mark]:
    """Each runs over its own group’s values. Only a few groups can have a colour and a name."""
    factor, levels = _factors(model)[view.group]
    of_row, kept = model.frame.values(factor), drawn_places(x, y)
    few = len(levels) <= len(GROUPS)
    clouds, lines = list[Mark](), list[Mark]()
    for place, (value, name) in enumerate(levels):
        own, role = of_row == value, GROUPS[place] if few else Role.SIMULATED
        grid = grid_over(model, x[own])[:: 1 if few else 5]
        centre, _ = model.fit.predict(regressors_along(model, {view.x: grid, factor: np.full(len(grid), value)}))
        lines.append(
            Line(
                grid,
                on_its_scale(view, centre),
                role=role,
                label=name,
                named="tip" if few else "",
                weight=1.3 if few else 0.5,
            )
        )
        part = replace(observations(model, x, y, kept[own[kept]]), total=int(own.sum()) * (len(kept) < len(x)))
        clouds.append(replace(part, role=role, label=name, opacity=0.75 if len(x) <= 500 else 0.4) if few else part)
    return [*clouds, *lines]


def _curves_without(model: Specification, view: View, x: Floats, gone: LeftOut | None) -> list[Mark]:
    """One for each group that has a colour. Of many groups, only the row's own gets one."""
    if not (gone and gone.fit):
        return []
    settings: list[dict[Expr, Floats]] = [{view.x: grid_over(model, x)}]
    if view.group:
        factor, levels = _factors(model)[view.group]
        of_row = model.frame.values(factor)
        others = [value for value, _ in levels if value != of_row[gone.place] and len(levels) <= len(GROUPS)]
        grids = {value: grid_over(model, x[of_row == value]) for value in (of_row[gone.place], *others)}
        settings = [{view.x: grid, factor: np.full(len(grid), value)} for value, grid in grids.items()]
    label = f"Without row\xa0{gone.row}"
    curves = [(at[view.x], on_its_scale(view, gone.fit.predict(regressors_along(model, at))[0])) for at in settings]
    # Only beside a band's name is there room at the edge. Making room would move the point from under the pointer.
    named: Literal["tip", "end"] = "tip" if view.group or model.fit.effects else "end"
    return [Line(*curve, role=Role.WITHOUT, label=label, named=named, weight=1.1) for curve in curves]


def model_panel(model: Specification, view: View | None, level: float, kind: str, gone: LeftOut | None) -> Panel:
    """Without a view it sets y against the fitted values."""
    fit, frame = model.fit, model.frame
    if view is None:
        x = fit.fitted
        ends = np.array(padded(x.min(), x.max(), 0.07))
        marks: list[Mark] = [
            observations(model, x, fit.y),
            Line(ends, ends, role=Role.SIMULATED, label="Fit", weight=1.3),
            *crossed_out(gone, x, fit.y),
        ]
        return Panel(
            "fit",
            model.data.title,
            axis_over(f"fitted {frame.response_name}", x),
            height_over(frame.response_name, fit.y),
            marks,
        )
    response = frame.response.args[0] if view.undo and isinstance(frame.response, Call) else frame.response
    x, y = frame.values(view.x), frame.values(response)
    marks = _a_curve_each(model, view, x, y) if view.group else _one_curve(model, view, x, y, level, kind)
    marks += [*_curves_without(model, view, x, gone), *crossed_out(gone, x, y)]
    reach = (
        0
        if view.undo or view.mean or view.group
        else min(2 * np.nan_to_num(fit.residual_sd), np.ptp(y) / 3) * model.is_plain
    )
    x_name, y_name = (one.name if isinstance(one, Name) else "" for one in (view.x, response))
    x_axis = _with_dates(axis_over(x_name or typed_text(view.x), x), frame.names.coding(view.x))
    top = y.max() + max(reach, 0.11 * np.ptp(y))  # with room for the highest point's name
    y_axis = axis_over(y_name or frame.response_name, np.array([y.min() - reach, top]))
    notes = ["All else is held at its mean."] if view.holds_others else []
    if view.group and len(_factors(model)[view.group][1]) > len(GROUPS):
        notes.append(f"A line for each level of {view.group}.")
    return Panel("fit", model.data.title, x_axis, y_axis, marks, note=" ".join(notes))


def _left_of_term(fit: Regression, term: int) -> Floats:
    """What all the other regressors leave of this one."""
    w = fit.influence(term)
    return w / dot(w, w) / fit.root


def _added(key: str, title: str, model: Specification, term: int, x: Floats, y: Floats, marks: list[Mark]) -> Panel:
    across = axis_over(f"rest of {model.fit.terms[term]}", x)
    return Panel(key, title, across, height_over(f"rest of {model.frame.response_name}", y), marks)


def _slope_line(slope: float) -> Mark:
    return replace(straight(0, slope, Role.SIMULATED, f"Slope {readable(slope, 3)}", 1.3), named="tip")


def added_panel(model: Specification, term: int, gone: LeftOut | None) -> Panel:
    """The added-variable plot. The line without a row has that fit's slope, and passes through the other points."""
    fit, x = model.fit, _left_of_term(model.fit, term)
    y = fit.estimates[term] * x + fit.residuals
    marks = [observations(model, x, y), _slope_line(fit.estimates[term])]
    if gone and math.isfinite(slope := gone.estimates[term]):
        others = fit.weights * (np.arange(fit.n) != gone.place)
        height = float(np.average(y - slope * x, weights=others)) if fit.intercept or fit.effects else 0
        label = f"Slope {readable(slope, 3)} without row\xa0{gone.row}"
        marks.append(replace(straight(height, slope, Role.WITHOUT, label, 1.1), named="tip"))
    marks += crossed_out(gone, x, y)
    return replace(_added("added", "Added variable", model, term, x, y, marks), takes_pins=False)


def resample_panel(progress: Progress, draws: Draws, row: int) -> Panel:
    """Unless it is a plain line, it is seen along the chosen term as in the observed data."""
    resampler = draws.cell.model
    model, term, fit = resampler.model, resampler.term, resampler.model.fit
    if model.is_plain and len(fit.terms) == 2 and fit.intercept and not fit.family:
        return one_line(draws, row)
    sample, x, slope = draws.cell.sample(row), _left_of_term(fit, term), float(draws["slope"].values(row, row + 1)[0])
    y = fit.estimates[term] * x * (resampler.method != "permutation")
    y = y + (fit.residuals if resampler.method == "pairs" else sample[NOISE] / fit.root)
    drawn = sample[TIMES] > 0 if resampler.method == "pairs" else slice(None)
    x, y = x[drawn], y[drawn]
    return _added("replication", f"Resample {row + 1:,}", model, term, x, y, [cloud(x, y), _slope_line(slope)])
