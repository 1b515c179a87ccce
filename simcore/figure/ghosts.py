"""Draws a pinned report under the current one, on shared axes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from simcore.figure.marks import Band, Bars, Histogram, KernelDensity, Mark, Points, Rule, Segments, Text
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role

T = TypeVar("T")


def counterpart(name: str, others: dict[str, T]) -> T | None:
    """By name, or else under the other design, so that fixed x can be compared with random x."""
    cell, dot, rest = name.partition(".")
    other = {"fixed": "random", "random": "fixed"}.get(cell, cell) + dot + rest
    return others.get(name, others.get(other))


def _ghosts(panel: Panel, role: Role, label: str) -> Iterator[Mark]:
    is_density = any(isinstance(mark, Histogram | KernelDensity) for mark in panel.marks)
    for mark in panel.marks:
        ghost = replace(mark, role=role, label=label)
        match ghost:
            case Histogram() | KernelDensity():
                yield replace(ghost, outline=True)
            case Text() | Bars() | Points(arrive="drop" | "pulse"):
                pass
            case _ if is_density or mark.role == Role.TEXTBOOK:
                pass
            case Points():
                yield replace(ghost, link=None, edits="", total=0, opacity=0.6 * mark.opacity)
            case Segments():
                yield replace(ghost, link=None)
            case Band():
                yield replace(ghost, label="")
            case Rule():
                yield replace(ghost, drags="", weight=0.5)
            case _:
                yield replace(ghost, weight=0.8 * mark.weight)


def _union(axis: Axis, other: Axis) -> Axis:
    return replace(axis, limits=(min(axis.limits[0], other.limits[0]), max(axis.limits[1], other.limits[1])))


def with_ghosts(panels: Sequence[Panel], pinned: Sequence[Panel], role: Role, label: str) -> list[Panel]:
    by_key, merged = {panel.key: panel for panel in pinned}, []
    for panel in panels:
        old = counterpart(panel.key, by_key)
        if old and all((a.log, a.ticks) == (b.log, b.ticks) for a, b in ((panel.x, old.x), (panel.y, old.y))):
            marks = [*_ghosts(old, role, label), *panel.marks]
            panel = replace(panel, x=_union(panel.x, old.x), y=_union(panel.y, old.y), marks=marks)
        merged.append(panel)
    return merged
