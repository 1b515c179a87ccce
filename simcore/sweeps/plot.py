"""A result against the first varied setting, with a series for each value of the second."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.experiments.settings import ModelParam, Number
from simcore.figure.layout import resolve
from simcore.figure.marks import Line, Mark, Points, Rule, Segments
from simcore.figure.report import Axis, Claim, Panel, Report, Words, in_rows
from simcore.figure.results import Result, counterpart
from simcore.figure.theme import PINS, Role
from simcore.sweeps.grid import Point, Sweep
from simcore.sweeps.naming import COVERAGE, REJECTED
from simcore.teaching.hide_theory import hide_theory

_ROLES = (Role.SIMULATED, Role.SECOND, Role.THIRD, Role.FOURTH, Role.SAMPLE, *PINS)


def _axis(label: str, values: Floats, may_log: bool) -> Axis:
    known = values[np.isfinite(values)]
    if not len(known):
        return Axis(label, (0, 1))
    low, high = known.min(), known.max()
    if may_log and low > 0 and high >= 20 * low:
        pad = (high / low) ** 0.06
        return Axis(label, (low / pad, high * pad), log=True)
    return Axis(label, (low - 0.07 * (high - low), high + 0.07 * (high - low)))


def _across(sweep: Sweep) -> tuple[Floats, Axis]:
    key, values = next(iter(sweep.varied.items()))
    param = sweep.setup.params[key]
    if isinstance(param, Number):
        return (x := np.array(values, float)), _axis(param.label, x, param.range.log)
    ticks = tuple((float(place), param.show(value)) for place, value in enumerate(values))
    return np.arange(float(len(values))), Axis(param.label, (-0.5, len(values) - 0.5), ticks=ticks)


def _setting(sweep: Sweep, key: str, value: object) -> str:
    param = sweep.setup.params[key]
    return f"{param.name} = {param.show(value)}"


def _series_labels(sweep: Sweep) -> list[str]:
    second = list(sweep.varied.items())[1:]
    return [_setting(sweep, key, value) for key, values in second for value in values] or ["Simulated"]


def _claimed(sweep: Sweep, axis: str) -> float | None:
    level = None if "level" in sweep.varied else sweep.setup.values.get("level")
    return level and {COVERAGE: level, REJECTED: 1 - level}.get(axis)


def _about_theory(sweep: Sweep, found: Mapping[int, Result]) -> tuple[tuple[Claim, ...], list[str]]:
    """What it claims, and notes on where the theory is exact and where there is none."""
    notes = list(dict.fromkeys(result.theory.why for result in found.values() if result.theory.why))[:1]
    kinds = {result.theory.kind for result in found.values()} - {None}
    if len(kinds) < 2:
        return tuple(Claim("theory", kind) for kind in kinds if kind), notes
    exact = [sweep.combinations[index] for index, result in found.items() if result.theory.kind == "exact"]
    where = [_setting(sweep, key, value) for key, value in exact[0].items() if all(c[key] == value for c in exact)]
    return (Claim("theory", "asymptotic"),), [
        f"Exact {'at ' + ', '.join(where) if where else 'at some points'}.",
        *notes,
    ]


def _panel(sweep: Sweep, points: Mapping[int, Point], name: str) -> tuple[Panel, Floats]:
    """Also the heights that its y axis must hold."""
    (x, x_axis), labels = _across(sweep), _series_labels(sweep)
    key, title, up = sweep.descriptions[name]
    found = {i: result for i, point in points.items() if (result := counterpart(key, point))}
    table = np.full((3, len(sweep)), np.nan)
    for index, result in found.items():
        table[:, index] = result.value, result.mc_se, math.nan if result.theory.value is None else result.theory.value
    order, drawn = np.argsort(x), np.linspace(0, len(labels) - 1, min(len(labels), len(_ROLES))).round().astype(int)
    table, claimed = table.reshape(3, len(x), -1)[:, order][:, :, drawn], _claimed(sweep, up)
    marks: list[Mark] = [Rule("y", claimed, role=Role.TEXTBOOK, label="Claimed", weight=0.8)] if claimed else []
    for place, (series, role) in enumerate(zip(drawn, _ROLES, strict=False)):
        value, error, theory = table[:, :, place]
        at = x[order] + (0.6 * ((place + 0.5) / len(drawn) - 0.5) if x_axis.ticks else 0)  # side by side in a category
        if x_axis.ticks is None and np.isfinite(theory).sum() > 1:
            marks.append(Line(at, theory, role=Role.THEORY, label="Theory"))
        elif np.isfinite(theory).any():
            half = (0.3 / len(drawn) if x_axis.ticks else 0.03 * (at if x_axis.log else np.ptp(x_axis.limits))) * 0.9
            marks.append(Segments(at - half, theory, at + half, theory, role=Role.THEORY, label="Theory"))
        marks += [
            Segments(at, value - 2 * error, at, value + 2 * error, role=role, weight=0.7),
            Points(at, value, role=role, label=labels[series], weight=1.2),
        ]
    reach = 2 * np.nan_to_num(table[1])
    heights = np.append(
        [table[0] - reach, table[0] + reach, table[2]], [claimed or math.nan, 0 if up == REJECTED else math.nan]
    )
    claims, notes = _about_theory(sweep, found)
    if len(drawn) < len(labels):
        notes.append(f"Showing {len(drawn)} of {len(labels)} series.")
    return Panel(name, title, x_axis, Axis(up, (0, 1)), marks, note=" ".join(notes), claims=claims), heights


def sweep_panels(sweep: Sweep, points: Mapping[int, Point], names: Sequence[str], theory: bool = True) -> list[Panel]:
    """Panels of the same statistic and unit share their scale."""
    described = {name: sweep.descriptions[name] for name in names}
    built = [(one.axis, sweep.unit_of(one.key), *_panel(sweep, points, name)) for name, one in described.items()]
    panels = []
    for up, unit, panel, _ in built:
        alike = np.concatenate([heights for *kind, _, heights in built if kind == [up, unit]])
        panels.append(replace(panel, y=_axis(up, alike, may_log="variance" in up or "squared" in up)))
    report = Report(in_rows(*filter(None, (panels[:2], panels[2:]))), [], [], Words())
    return list(resolve(report if theory else hide_theory(report)).panels)


def sweep_caption(sweep: Sweep) -> str:
    held = [
        p for p in sweep.setup.params.values() if not (p.shared or p.key in sweep.varied or isinstance(p, ModelParam))
    ]
    settings = "; ".join(_setting(sweep, param.key, sweep.setup[param.key]) for param in held)
    return f"Bars are ± 2 Monte Carlo errors. {settings}"


def about_lacking(sweep: Sweep, points: Mapping[int, Point]) -> str:
    """Each result of a typed model rests on all replications, unless some are undefined."""
    goal = sweep.setup.goal
    short = [index for index in sorted(points) if any(result.count < goal for result in points[index])]
    if not (short and sweep.setup.is_typed):
        return ""
    first = ", ".join(_setting(sweep, key, value) for key, value in sweep.combinations[short[0]].items())
    where = f"{len(short):,} of {len(sweep):,} combinations, first at {first}"
    return f"Some replications have no estimate in {where}. A single run there says why."
