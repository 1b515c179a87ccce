"""One sample of a typed model, with the line or curve of each fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cells import Cell
from simcore.engine.streams import BlockStreams
from simcore.estimators.estimator import Estimator
from simcore.estimators.problem import Problem
from simcore.figure.marks import Line, Mark
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import GROUPS, Role
from simcore.lab import settings
from simcore.lab.plottable import Axes, name_of, plottable, usual_axes
from simcore.lab.replication import Mask, Replication
from simcore.lab.results import fit_role
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr, Name
from simcore.model.functions import KEPT
from simcore.numbers import readable
from simcore.panels.samples import GOLDEN, data_points, padded, thinned
from simcore.program.bound import BoundModel
from simcore.study.experiment import Progress, Setup

_PILOT_NUMBERS = 4000
_SHADES = 4
_FEW_VALUES = 6
_MOST_LINES = 6
_MOST_TICKS = 12


def chosen_axes(setup: Setup, model: BoundModel) -> Axes:
    """A choice that this model lacks, as a pinned one may, is automatic."""
    names, usual = plottable(model), usual_axes(model)
    keys = (settings.X, settings.Y, settings.COLOUR)
    x, y, colour = (setup[key] if setup[key] in names else own for key, own in zip(keys, usual, strict=True))
    unwanted = setup[settings.COLOUR] == settings.NO_COLOUR or (
        setup[settings.COLOUR] not in names and colour in (x, y)
    )
    return Axes(x, y, "" if unwanted else colour)


@lru_cache(maxsize=16)
def typical_values(cell: Cell[BoundModel], exprs: tuple[Expr, ...]) -> list[Floats]:
    """The values of each, in order, from a stream that no run uses. So axes and shades hold still."""
    process = cell.process.process.needed_for(*exprs)
    count = min(max(_PILOT_NUMBERS // process.n, 1 if process.n > 20_000 else 8), 200)
    scope = Scope(process.draw(BlockStreams(cell.seed, "pilot", 0, count)).columns, process.n, process.groups)
    columns = (scope.rows(scope.value(expr)).ravel() for expr in exprs)
    return [np.sort(values[np.abs(values) < 1e150]) for values in columns]


def _step(typical: Floats) -> float:
    """The least distance between its values, if it has only a few; otherwise 0."""
    steps = np.diff(typical)
    steps = steps[steps > 0]
    return float(steps.min()) if 0 < len(steps) < _FEW_VALUES < len(typical) / 4 else 0.0


def limits_of(typical: Floats, n: int) -> Limits:
    """They hold all of most samples. A few wild values do not set them."""
    if not len(typical):
        return 0.0, 1.0
    if step := _step(typical):
        return typical[0] - 0.3 * step, typical[-1] + 0.3 * step
    (least, most), (low, high) = (
        (typical[k], typical[-1 - k]) for k in (len(typical) // max(5 * n, 200), len(typical) // 50)
    )
    reach = 0.5 * (high - low) or np.inf
    return padded(max(least, low - reach), min(most, high + reach), 0.04)


def _two_values(typical: Floats) -> list[float]:
    """Those of a variable that has just two."""
    return [typical[0], typical[-1]] if len(typical) and _step(typical) == typical[-1] - typical[0] > 0 else []


def shaded(
    x: Floats,
    y: Floats,
    shown: Mask,
    shade: tuple[Floats, Floats] | None,
    name: str = "",
    texts: Mapping[float, str] | None = None,
) -> list[Mark]:
    """`shade` has the colouring variable, and its typical values. The more there is of it, the bolder a point.

    If it holds text, `texts` has that of each code, and each has a colour.
    """
    points, sparse = data_points(x, y, label=""), thinned(len(x))

    def part(chosen: Mask) -> Mark:
        return replace(points, x=points.x[chosen[sparse]], y=points.y[chosen[sparse]], total=int(chosen.sum()))

    if shade is None or not len(shade[1]):
        return [part(shown)]
    if texts and len(texts) <= len(GROUPS):
        return [
            replace(part(shown & (shade[0] == code)), role=role, label=text, named="beside", opacity=0.6)
            for (code, text), role in zip(texts.items(), GROUPS[::-1], strict=False)
        ]
    if two := _two_values(shade[1]):
        return [
            replace(part(shown & own), role=role, label=f"{name} = {readable(value)}", named="beside", opacity=0.6)
            for own, value, role in zip(
                (shade[0] != two[1], shade[0] == two[1]), two, (Role.DATA, Role.SHADED), strict=True
            )
        ]
    cuts = np.unique(shade[1][np.arange(1, _SHADES) * len(shade[1]) // _SHADES])
    cuts = cuts[cuts < shade[1][-1]] if cuts[0] < shade[1][-1] else shade[1][:1]
    levels = np.searchsorted(cuts, np.nan_to_num(shade[0], nan=-np.inf))
    return [
        replace(part(shown & (levels == level)), role=Role.SHADED, opacity=0.27 + 0.73 * share, weight=size)
        for level, share in enumerate(np.linspace(0, 1, len(cuts) + 1).tolist())
        for size in [points.weight * (0.9 + 0.3 * share)]
    ]


def _dropped(rows: Replication, fits: Sequence[Estimator], model: BoundModel, n: int) -> tuple[Mask, str]:
    """The rows that any fit leaves out, and what to call them."""
    masks = {fit.name: ~rows.wanted_by(fit.problem) for fit in fits}
    if not fits:
        kept = [Name(one.name) for one in model.process.variables if one.name.startswith(KEPT)]
        masks = {"": ~(np.abs(rows.values(kept[-1])) > 0)} if kept else {}
    dropping = [name for name, mask in masks.items() if mask.any()]
    label = f"dropped by {dropping[0]}" if len(dropping) == 1 < len(fits) else "dropped"
    return np.any([np.zeros(n, bool), *masks.values()], axis=0), label


def _lines(
    rows: Replication,
    model: BoundModel,
    exprs: Sequence[Expr],
    levels: Sequence[tuple[Expr, float]],
    labels: Mapping[str, str],
) -> tuple[list[Line], bool]:
    """One for each different fit and each of the `levels`. Also whether any holds something at its mean."""
    x, y = exprs[:2]
    lines = [fit.copy_of or fit.name for fit in model.one_of_each]
    alike: dict[Problem, list[Estimator]] = {}
    for fit in (fit for fit in model.fits if fit.problem.response == y):
        alike.setdefault(fit.problem, []).append(fit)
    marks, holds = list[Line](), False
    for fits in alike.values():
        fit, names = fits[0], [one.copy_of or one.name for one in fits]
        label = ", ".join(labels.get(name, name) for name in names[:2])
        own = levels if levels and rows.depends_on(fit, levels[0][0]) and not fit.problem.absorb else [None]
        for index, curve in enumerate(filter(None, (rows.curve(fit, x, y, level) for level in own[::-1]))):
            if len(marks) < _MOST_LINES:
                look: dict[str, Any] = {"role": fit_role(lines.index(names[0])), "label": label, "weight": 1.2}
                marks.append(Line(curve.x, curve.y, named="" if index else "tip", **look))
                holds = holds or curve.holds_others
    return marks, holds


def _places(name: str, model: BoundModel) -> Callable[[Floats], Floats]:
    """From the values of a variable to where they stand. Text stands at its codes, shared out in the levels' order."""
    codes = np.array([code for code, _ in dict(model.process.levels).get(name, ())])
    if not len(codes):
        return lambda values: values
    return lambda values: np.interp(values, np.sort(codes), np.sort(codes)[np.argsort(codes)])


def _marks(
    cell: Cell[BoundModel], row: int, exprs: Sequence[Expr], typical: Sequence[Floats], labels: Mapping[str, str]
) -> tuple[list[Mark], bool]:
    """`exprs` are x, y and any colour."""
    model, sample = cell.process, cell.sample(row)
    rows = Replication(model, sample)
    dropped, label = _dropped(rows, model.one_of_each, model, sample.n)
    columns = list(map(rows.values, exprs))
    defined = np.isfinite(columns[0]) & np.isfinite(columns[1])
    dropped, (x, y, *colour) = dropped[defined], (values[defined] for values in columns)
    places = _places(name_of(exprs[0]), model)
    x, y = places(x), _places(name_of(exprs[1]), model)(y)
    if step := _step(np.sort(places(typical[0]))):
        x = x + 0.4 * step * (np.arange(len(x)) * GOLDEN % 1 - 0.5)
    name = name_of(exprs[-1])
    texts = dict(dict(model.process.levels).get(name, ()))
    marks = shaded(x, y, ~dropped, (colour[0], typical[2]) if colour else None, labels.get(name, name), texts)
    if dropped.any():
        (grey,) = shaded(x, y, dropped, None)
        marks.insert(0, replace(grey, role=Role.DROPPED, label=label, named="beside"))
    levels = [(exprs[2], value) for value in _two_values(typical[2])] if colour and exprs[2] != exprs[0] else []
    lines, holds = _lines(rows, model, exprs, levels, labels)
    for line in lines:
        order = np.argsort(places(line.x))
        marks.append(replace(line, x=places(line.x)[order], y=line.y[order]))
    return marks, holds


def _axis(name: str, typical: Floats, model: BoundModel, labels: Mapping[str, str]) -> Axis:
    levels = dict(model.process.levels).get(name, ())
    if not 0 < len(levels) <= _MOST_TICKS:
        return Axis(labels.get(name, name), limits_of(typical, model.process.n))
    places = _places(name, model)(np.array([code for code, _ in levels])).tolist()
    ticks = tuple(zip(places, (text for _, text in levels), strict=True))
    return Axis(labels.get(name, name), (places[0] - 0.5, places[-1] + 0.5), ticks=ticks)


def sample_panel(progress: Progress, row: int) -> tuple[Panel, list[str]]:
    """Also what there is to say about it. Before the first replication `row` is −1."""
    cell, labels = progress.setup.cells[0], settings.labels_of(progress.setup)
    axes = chosen_axes(progress.setup, cell.process)
    exprs = tuple(map(plottable(cell.process).__getitem__, filter(None, axes)))
    with np.errstate(all="ignore"):
        typical = typical_values(cell, exprs)
        x, y = (_axis(name, values, cell.process, labels) for name, values in zip(axes[:2], typical, strict=False))
        marks, holds = (
            _marks(cell, row, exprs, typical, labels) if row >= 0 else ([data_points(*np.empty((2, 0)))], False)
        )
    title = f"Sample {row + 1:,}" if row >= 0 else "No sample yet"
    has_colours = 0 < len(dict(cell.process.process.levels).get(axes.colour, ())) <= len(GROUPS)
    if axes.colour and not (_two_values(typical[2]) or has_colours):
        title += f" (bolder:\xa0more\xa0{labels.get(axes.colour, axes.colour)})"
    notes = ["Spread sideways."] if _step(typical[0]) else []
    lesson = ["In the sample, a fit is drawn with its other regressors held at their means."] if holds else []
    return Panel(
        "sample", title, x, y, marks, note=" ".join(notes if row >= 0 else []), results=(), takes_pins=False
    ), lesson
