"""Draws a pinned report under the current one, on shared axes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from simcore.figure.marks import Band, Bars, Histogram, KernelDensity, Mark, Points, Rule, Segments, Text
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role

_MOST_HEADROOM = 4  # times the height that the current run asks for


def _counterpart(panel: Panel, others: Sequence[Panel]) -> Panel | None:
    """By its key, or else from another cell, so that fixed x can be compared with random x."""
    alike = (other for other in others if panel.about and other.about and other.about[1] == panel.about[1])
    return next((other for other in others if other.key == panel.key), next(alike, None))


def _pinned_marks(panel: Panel, role: Role, label: str) -> Iterator[Mark]:
    is_density = any(isinstance(mark, Histogram | KernelDensity) for mark in panel.marks)
    for mark in panel.marks:
        pinned_mark = replace(mark, role=role, label=label)
        match pinned_mark:
            case Histogram():  # a pinned run has ended, so it is a density however young it was
                yield replace(pinned_mark, outline=True, may_tower=True, goal=len(pinned_mark.values))
            case KernelDensity():
                yield replace(pinned_mark, outline=True)
            case Text() | Bars() | Points(arrive="drop" | "pulse"):
                pass
            case _ if is_density or mark.role == Role.TEXTBOOK:
                pass
            case Points():
                yield replace(pinned_mark, link=None, edits="", total=0, opacity=0.6 * mark.opacity)
            case Segments():
                yield replace(pinned_mark, link=None)
            case Band():
                yield replace(pinned_mark, label="")
            case Rule():
                yield replace(pinned_mark, drags="", weight=0.5)
            case _:
                yield replace(pinned_mark, weight=0.8 * mark.weight)


def _union(axis: Axis, other: Axis) -> Axis:
    return replace(axis, limits=(min(axis.limits[0], other.limits[0]), max(axis.limits[1], other.limits[1])))


def _heights(panel: Panel, old: Panel, across: Axis) -> Axis:
    """Beside a far narrower run, a histogram must not be pressed flat."""
    y, bins = _union(panel.y, old.y), [mark.bins for mark in panel.marks if isinstance(mark, Histogram)]
    width = across.limits[1] - across.limits[0]
    if not (bins and width > 0):  # a perfect fit has no spread, and its limits are mended later
        return y
    all_in_one_bin = bins[0] / width
    return replace(y, limits=(0, min(y.limits[1], _MOST_HEADROOM * panel.y.limits[1], 1.15 * all_in_one_bin)))


def with_pinned(panels: Sequence[Panel], pinned: Sequence[Panel], role: Role, label: str) -> list[Panel]:
    merged = []
    for panel in panels:
        old = _counterpart(panel, pinned)
        if old and all((a.log, a.ticks) == (b.log, b.ticks) for a, b in ((panel.x, old.x), (panel.y, old.y))):
            marks = [*_pinned_marks(old, role, label), *panel.marks]
            x = _union(panel.x, old.x)
            panel = replace(panel, x=x, y=_heights(panel, old, x), marks=marks)
        merged.append(panel)
    return merged
