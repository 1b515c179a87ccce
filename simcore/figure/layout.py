"""Settles limits first and bins after, turning a report into marks that can be drawn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from simcore.figure.marks import Band, Bars, Curve, Histogram, KernelDensity, Line, Mark, Points
from simcore.figure.report import Axis, Limits, Panel, Report
from simcore.figure.theme import PINS
from simcore.model.arithmetic import normal_density

_CURVE_POINTS = 201
_BRICKS_PER_BIN = 4
_UNDRAWN = (Curve, Histogram, KernelDensity)  # marks that depend on the limits


@dataclass(frozen=True)
class Held:
    """The axes on screen. Keeping them when a setting changes is what makes the change visible."""

    axes: Mapping[str, Axis] = field(default_factory=dict)
    dragging: bool = False

    @classmethod
    def of(cls, report: Report, dragging: bool = False) -> "Held":
        return cls({_name(p, side): getattr(p, side) for p in report.panels for side in "xy"}, dragging)

    def limits(self, name: str, axis: Axis, wanted: Limits) -> Limits:
        old = self.axes.get(name)
        if old is None or not axis.holds or (old.log, old.label, old.ticks) != (axis.log, axis.label, axis.ticks):
            return wanted
        if not all(old.limits[0] <= value <= old.limits[1] for value in axis.shows):
            return wanted
        (low, high), (a, b) = (np.log(pair) if axis.log else pair for pair in (old.limits, wanted))
        overflow, share = max(low - a, b - high) / (high - low), (b - a) / (high - low)
        keep = overflow <= 1.0 and share >= 0.1 if self.dragging else overflow <= 0.08 and share >= 0.3
        return old.limits if keep else wanted


def _whole_bins(low: float, high: float, most: int) -> tuple[float, float, int]:
    """The two ends and the number of bins that each hold equally many whole numbers."""
    first, last = math.ceil(low), max(math.floor(high), math.ceil(low))
    width = math.ceil((last - first + 1) / most)
    bins = math.ceil((last - first + 1) / width)
    return first - 0.5, first - 0.5 + bins * width, bins


def _name(panel: Panel, side: str) -> str:
    return f"{side}:{getattr(panel, side).share or panel.key}"


def resolve(report: Report, held: Held | None = None) -> Report:
    held = held or Held()
    panels = _settle(report.panels, "x", held)
    panels = _settle([_draw(panel) for panel in panels], "y", held)
    return replace(report, panels=[_count_unseen(panel) for panel in panels])


def _settle(panels: Sequence[Panel], side: str, held: Held) -> list[Panel]:
    wanted: dict[str, Limits] = {}
    for panel in panels:
        low, high = getattr(panel, side).limits
        before = wanted.get(_name(panel, side), (low, high))
        wanted[_name(panel, side)] = (min(low, before[0]), max(high, before[1]))
    settled = []
    for panel in panels:
        name, axis = _name(panel, side), getattr(panel, side)
        if (limits := held.limits(name, axis, _usable(wanted[name], axis))) != axis.limits:
            change: dict[str, Any] = {side: replace(axis, limits=limits)}
            panel = replace(panel, **change)
        settled.append(panel)
    return settled


def _usable(limits: Limits, axis: Axis) -> Limits:
    low, high = map(float, limits)
    if not (math.isfinite(low) and math.isfinite(high)) or (axis.log and low <= 0):
        return (1.0, 10.0) if axis.log else (0.0, 1.0)
    if high - low > 1e-13 * max(abs(low), abs(high)):
        return low, high
    pad = abs(low) * (0.5 if high <= low else 1e-13) or 1.0
    return low - pad, low + pad


def _draw(panel: Panel) -> Panel:
    if not any(isinstance(mark, _UNDRAWN) for mark in panel.marks):
        return panel
    low, high = panel.x.limits
    tops: dict[int | None, float] = {None: panel.y.limits[1]}
    tops |= {index: row.limits[1] for index, row in enumerate(panel.rows)}
    outside, of_rows = list[str](), list[tuple[str, int, int]]()
    marks: list[Mark] = []
    for mark in panel.marks:
        if not isinstance(mark, _UNDRAWN):
            marks.append(mark)
            continue
        look: dict[str, Any] = {
            name: getattr(mark, name) for name in ("role", "label", "named", "row", "weight", "opacity")
        }
        top = tops[mark.row]
        if isinstance(mark, Curve):
            x = (np.geomspace if panel.x.log else np.linspace)(low, high, _CURVE_POINTS)
            marks.append(Line(x, mark.function(x), **look))
        elif isinstance(mark, Histogram):
            first, last, bins = _whole_bins(low, high, mark.bins) if mark.is_count else (low, high, mark.bins)
            count, counts = mark.values.moments.count, mark.values.counts(first, last, bins)
            # The first values pile up as bricks of a fixed size. As a density, one value would tower off the axis.
            whole = max(count, min(mark.goal, _BRICKS_PER_BIN * mark.bins) * (len(mark.values) < mark.goal), 1)
            brick = bins / (whole * (last - first))
            marks.append(Bars(np.linspace(first, last, bins + 1), counts * brick, mark.outline, **look))
            tallest = counts.max() - (3 * math.sqrt(counts.max()) if len(mark.values) < mark.goal else 0)
            if tallest * brick > top and mark.may_tower:
                outside.append(f"{'The pin' if mark.role in PINS else mark.label} runs off the top.")
            elif tallest * brick > top:
                top = tops[mark.row] = top * 1.25 ** math.ceil(math.log(tallest * brick / top, 1.25))
            if 0 < count < whole:
                outside.append("Piling up." if panel.rows else f"Piling up: {count} of the first {whole}.")
            row = panel.rows[mark.row] if mark.row is not None and len(panel.rows) > 1 else None
            hidden = count - int(counts.sum())
            if row and hidden and mark.role not in PINS:
                of_rows.append((row.key or row.label, hidden, count))
            else:
                whose = f"{row.key or row.label}: " if row else ""
                outside += [whose + said for said in out_of_view(hidden, count, mark.role in PINS)]
        else:
            count, (drawn, seen) = mark.values.moments.count, _smooth(mark, low, high, look)
            marks += drawn
            outside += out_of_view(count - seen, count, mark.role in PINS)
    outside += _rows_out_of_view(of_rows)
    note = " ".join(filter(None, [panel.note, *list(dict.fromkeys(outside))[-2:]]))  # pins come first, and matter least
    if panel.rows_alike:
        tops |= dict.fromkeys(range(len(panel.rows)), max((tops[row] for row in range(len(panel.rows))), default=0))
    rows = [row._replace(limits=(row.limits[0], tops[index])) for index, row in enumerate(panel.rows)]
    return replace(panel, marks=marks, note=note, y=replace(panel.y, limits=(panel.y.limits[0], tops[None])), rows=rows)


def _count_unseen(panel: Panel) -> Panel:
    """Several marks that count their points are parts of one scatter."""
    (left, right), (low, high) = panel.x.limits, panel.y.limits
    parts = [mark for mark in panel.marks if isinstance(mark, Points) and mark.total]
    total, drawn = sum(mark.total for mark in parts), sum(len(mark.x) for mark in parts)
    seen = sum(int(((m.x >= left) & (m.x <= right) & (m.y >= low) & (m.y <= high)).sum()) for m in parts)
    notes = [f"Showing {seen:,} of {total:,}."] if drawn < total else out_of_view(total - seen, total)
    return replace(panel, note=" ".join([panel.note, *notes]).strip()) if notes else panel


def out_of_view(hidden: int, count: int, pinned: bool = False) -> list[str]:
    return [f"{hidden:,} of {count:,}{' pinned' if pinned else ''} out of view."] if hidden else []


def _rows_out_of_view(rows: Sequence[tuple[str, int, int]]) -> list[str]:
    """Each has a name, and how many of how many values are hidden. One sentence is all that rows leave room for."""
    if len(rows) == 1:
        return [f"{rows[0][0]}: {said}" for said in out_of_view(*rows[0][1:])]
    return [f"{sum(hidden for _, hidden, _ in rows):,} values out of view."] if rows else []


def _smooth(mark: KernelDensity, low: float, high: float, look: dict[str, Any]) -> tuple[list[Mark], int]:
    """A Gaussian kernel over bins that reach past the view, so that its edges are right. Also the count in view."""
    bins, margin = 400, 100
    width = (high - low) / bins
    counts = mark.values.counts(low - margin * width, high + margin * width, bins + 2 * margin)
    kernel = normal_density(np.arange(-margin, margin + 1) * width / mark.bandwidth)
    density = np.convolve(counts, kernel / kernel.sum(), "valid")[::4] / (width * max(mark.values.moments.count, 1))
    x = (low + width * (np.arange(bins) + 0.5))[::4]
    if not mark.values.moments.count:
        x = density = np.empty(0)
    line = Line(x, density, **look)
    fill = [] if mark.outline else [Band(x, np.zeros_like(x), density, role=mark.role, row=mark.row)]
    return [*fill, line], int(counts[margin:-margin].sum())
