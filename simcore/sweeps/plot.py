"""A result against the first varied setting, with a series for each value of the second."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from simcore.figure.ghosts import counterpart
from simcore.figure.layout import resolve
from simcore.figure.marks import Line, Mark, Points, Segments
from simcore.figure.report import Axis, Panel, Report, Words, in_rows
from simcore.figure.theme import GHOSTS, Role
from simcore.params import Number
from simcore.stats.arrays import Floats
from simcore.sweeps.grid import Point, Sweep

_ROLES = (Role.SIMULATED, Role.SECOND, Role.THIRD, Role.FOURTH, Role.SAMPLE, *GHOSTS)


def _axis(label: str, values: Floats, may_log: bool) -> Axis:
    known = values[np.isfinite(values)]
    if not len(known):
        return Axis(label, (0, 1))
    low, high = known.min(), known.max()
    if may_log and low > 0 and high >= 20 * low:
        return Axis(label, (low / 1.2, high * 1.2), log=True)
    return Axis(label, (low - 0.07 * (high - low), high + 0.07 * (high - low)))


def _panel(sweep: Sweep, points: Mapping[int, Point], name: str) -> Panel:
    (key, values), *second = sweep.varied.items()
    params = sweep.setup.experiment.all_params
    param, labels = (
        params[key],
        [f"{params[k].name} = {params[k].show(v)}" for k, vs in second for v in vs] or ["Simulated"],
    )
    if isinstance(param, Number):
        x = np.array(values, float)
        x_axis = _axis(param.label, x, param.range.log)
    else:
        x = np.arange(float(len(values)))
        x_axis = Axis(
            param.label, (-0.5, len(x) - 0.5), ticks=tuple((float(i), param.show(v)) for i, v in enumerate(values))
        )
    table, kinds = np.full((3, len(sweep)), np.nan), set()
    for index, point in points.items():
        if found := counterpart(name, {result.name: result for result in point}):
            table[:, index] = found.value, found.mc_se, math.nan if found.theory.value is None else found.theory.value
            kinds |= {found.theory.kind} - {None}
    order, marks = np.argsort(x), list[Mark]()
    x, table = x[order], table.reshape(3, len(x), -1)[:, order, : len(_ROLES)]
    for series, (label, role) in enumerate(zip(labels, _ROLES, strict=False)):
        value, error, theory = table[:, :, series]
        joined = isinstance(param, Number) and np.isfinite(theory).sum() > 1
        marks += [
            Line(x, theory, role=Role.THEORY, label="Theory")
            if joined
            else Points(x, theory, role=Role.THEORY, label="Theory", weight=1.6),
            Segments(x, value - 2 * error, x, value + 2 * error, role=role, weight=0.7),
            Points(x, value, role=role, label=f"{label} ± 2 SE", weight=1.2),
        ]
    reach = 2 * np.nan_to_num(table[1])
    y_axis = _axis(
        name.rpartition(".")[2], np.array([table[0] - reach, table[0] + reach, table[2]]).ravel(), "variance" in name
    )
    note = f"The first {len(_ROLES)} of {len(labels)} series." if len(labels) > len(_ROLES) else ""
    tag = f"theory {' or '.join(sorted(map(str, kinds), reverse=True))}" if kinds else ""
    return Panel(
        name,
        name.replace(".", " ").replace("_", " ").capitalize().replace(" hc", " HC"),
        x_axis,
        y_axis,
        marks,
        note=note,
        tag=tag,
    )


def sweep_panels(sweep: Sweep, points: Mapping[int, Point], names: Sequence[str]) -> Sequence[Panel]:
    panels = [_panel(sweep, points, name) for name in names]
    return resolve(Report(in_rows(*filter(None, (panels[:2], panels[2:]))), [], [], Words())).panels


def sweep_caption(sweep: Sweep) -> str:
    held = [p for p in sweep.setup.experiment.all_params.values() if not p.shared and p.key not in sweep.varied]
    return "; ".join(f"{param.name} = {param.show(sweep.setup[param.key])}" for param in held)
