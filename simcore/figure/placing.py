"""Places a grid of panels and all their words, in ems."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from simcore.figure.diagram import Diagram, drawn
from simcore.figure.lettering import LINE, PLAIN, SMALL, Box, Letters, Measure, paragraph, shortened, widest, wrapped
from simcore.figure.naming import Spots, gutter, names_at_edge, names_inside
from simcore.figure.report import Axis, Panel, grid_size
from simcore.figure.rows import stacked
from simcore.figure.scales import Plane
from simcore.figure.ticks import Ticks, ticks

TICK = 0.25  # the length of one
TICK_GAP = 0.25  # between it and its label
_OVER_TITLE, _UNDER_TITLE = 0.15, 0.55
_FOR_TICKS = 1.65  # under a plot


class Placed(NamedTuple):
    """All but `cell` is measured from the corner of that."""

    panel: Panel  # with its rows stacked
    cell: Box
    box: Box  # of the plot
    ticks: tuple[Ticks, Ticks]
    letters: list[Letters]
    spots: Spots


class _Margins(NamedTuple):
    left: float
    right: float


def _y_label(panel: Panel, height: float, measure: Measure) -> list[str]:
    return wrapped(panel.y.label, height - 2.2, measure, most=2)


def _title_size(panel: Panel, width: float, measure: Measure) -> float:
    """A little smaller, if that keeps it on one line: a plot must not jump when its title gains a digit."""
    fitting = 0.99 * (width - 0.4) / max(measure(panel.title, True), 1)
    return fitting if SMALL <= fitting < 1 else 1


def _heights(panel: Panel, width: float, height: float, measure: Measure) -> tuple[list[str], float, float]:
    """The lines of its title, and the top and bottom of its plot."""
    title = wrapped(panel.title, (width - 0.4) / _title_size(panel, width, measure), measure, bold=True, most=2)
    top = _OVER_TITLE + LINE * max(len(title), 1) + _UNDER_TITLE
    below = (_FOR_TICKS if panel.x.ticks != () else 0.4) + (LINE if panel.x.label else 0) + 0.15
    return title, top, max(height - below, top + 0.5)


def _margins(panel: Panel, width: float, height: float, measure: Measure) -> _Margins:
    _, top, bottom = _heights(panel, width, height, measure)
    labels = [text for _, text in ticks(panel.y, panel.y.limits, bottom - top, upright=True)]
    left = LINE * len(_y_label(panel, height, measure)) + 0.25 + TICK + TICK_GAP + widest(labels, measure)
    right = max(gutter(panel, width, measure), 0.8)
    plane = Plane.of(panel, Box(left, top, max(width - right, left + 0.5), bottom))
    for value, text in ticks(panel.x, panel.x.limits, plane.box.width, upright=False):
        at, half = plane.x.pixel(value), measure(text, False) / 2 + 0.3
        left, right = max(left, half - at + plane.box.left), max(right, half + at - plane.box.right)
    return _Margins(left, right)


def _heading(panel: Panel, lines: list[str], box: Box, width: float, measure: Measure) -> tuple[list[Letters], str]:
    """The title, and beside it what fits of the note and the tag. Also the note, if that did not fit."""
    size = _title_size(panel, width, measure)
    left = max(min(box.left, width - 0.2 - size * widest(lines, measure, bold=True)), 0.1)
    title = paragraph(lines, left, _OVER_TITLE, measure, PLAIN._replace(bold=True, size=size))
    end, top = (title[-1].box.right, title[-1].box.top) if title else (left, _OVER_TITLE)
    tags = (panel.tag, panel.short_tag)
    choices = [*((f"{panel.note}  {tag}", "") for tag in (*tags, "")), *((tag, panel.note) for tag in tags)]
    if panel.rows and ". " in panel.note:  # rows leave little room for it
        first, rest = panel.note.split(". ", 1)
        choices.insert(3, (f"{first}.", rest))
    for beside, rest in choices:
        if (start := width - 0.8 - SMALL * measure(beside.strip(), False)) > end + 0.6:
            small = paragraph([beside.strip()], start, top + 0.15, measure, PLAIN._replace(size=SMALL))
            return [*title, *(letters for letters in small if letters.text)], rest
    return title, panel.note


def _axis_labels(panel: Panel, box: Box, width: float, height: float, measure: Measure) -> list[Letters]:
    found = []
    if text := shortened(panel.x.label, width - 0.4, measure):
        left = min(max((box.left + box.right - measure(text, False)) / 2, 0.1), width - 0.1 - measure(text, False))
        found += paragraph([text], left, height - LINE - 0.15, measure, PLAIN)
    for index, line in enumerate(_y_label(panel, height, measure)):
        length, left = measure(line, False), 0.1 + index * LINE
        top = min(max((box.top + box.bottom - length) / 2, box.top - _UNDER_TITLE), height - length)
        found.append(Letters(line, Box(left, top, left + LINE, top + length), upright=True))
    return found


def _place_diagram(panel: Panel, diagram: Diagram, cell: Box, measure: Measure) -> Placed:
    """Its axes count ems, and are not drawn."""
    title = wrapped(panel.title, cell.width - 0.4, measure, bold=True, most=2)
    top = _OVER_TITLE + LINE * len(title) + 0.15
    box = Box(0.3, top, max(cell.width - 0.3, 1), max(cell.height - 0.2, top + 0.5))
    marks, letters = drawn(diagram, box, measure)
    x, y = Axis("", (box.left, box.right), ticks=()), Axis("", (-box.bottom, -box.top), ticks=())
    heading = paragraph(title, 0.3, _OVER_TITLE, measure, PLAIN._replace(bold=True))
    return Placed(replace(panel, x=x, y=y, marks=marks), cell, box, ([], []), [*heading, *letters], {})


def _place(panel: Panel, cell: Box, margins: _Margins, measure: Measure, before: Spots) -> Placed:
    if panel.diagram:
        return _place_diagram(panel, panel.diagram, cell, measure)
    title, top, bottom = _heights(panel, cell.width, cell.height, measure)
    box = Box(margins.left, top, max(cell.width - margins.right, margins.left + 0.5), bottom)
    plane = Plane.of(panel, box)
    heading, note = _heading(panel, title, box, cell.width, measure)
    inside, spots = names_inside(panel, plane, note, measure, before)
    letters = [
        *heading,
        *_axis_labels(panel, box, cell.width, cell.height, measure),
        *names_at_edge(panel, plane, cell.width, measure),
        *inside,
    ]
    across = ticks(panel.x, panel.x.limits, box.width, upright=False)
    return Placed(panel, cell, box, (across, ticks(panel.y, panel.y.limits, box.height, upright=True)), letters, spots)


def place(
    panels: Sequence[Panel], width: float, height: float, measure: Measure, before: Mapping[str, Spots] | None = None
) -> list[Placed]:
    """Panels in one column get the same margins. Names stay in the spots that they had `before`, if those will do."""
    rows, columns = grid_size(panels)
    across, down = width / columns, height / rows
    panels = [stacked(panel, down * panel.span[0] - 3.5) for panel in panels]
    cells = [
        Box(p.at[1] * across, p.at[0] * down, (p.at[1] + p.span[1]) * across, (p.at[0] + p.span[0]) * down)
        for p in panels
    ]
    own = [_margins(panel, cell.width, cell.height, measure) for panel, cell in zip(panels, cells, strict=True)]
    placed = []
    for panel, cell in zip(panels, cells, strict=True):
        alike = [m for m, other in zip(own, cells, strict=True) if (other.left, other.right) == (cell.left, cell.right)]
        margins = _Margins(max(m.left for m in alike), max(m.right for m in alike))
        placed.append(_place(panel, cell, margins, measure, (before or {}).get(panel.key, {})))
    return placed
