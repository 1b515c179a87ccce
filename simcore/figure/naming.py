"""Names marks where they are: at the right edge, or in a clear spot beside them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.figure.lettering import LINE, PLAIN, SMALL, Box, Letters, Measure, paragraph, widest, wrapped
from simcore.figure.marks import Band, Bars, Line, Mark, Points, Rule, Segments, Text
from simcore.figure.report import Panel
from simcore.figure.scales import Plane
from simcore.figure.theme import ESTIMATORS, PINS, THEORIES, Role

Spots = dict[str, tuple[int, int]]  # where each text was put among the marks
_GAP = 0.35  # between a plot and the names at its edge
_BETWEEN = 0.15  # two of those names
_LEAST_GUTTER = 4.3  # which holds any word of the theory, so that revealing it moves no plot
_MOST_GUTTER = 9.0  # unless the panel is wide
_CELL = 0.4  # of the grid on which clear spots are sought
_INSET = 0.2  # from the axis
_LIFT = 0.35 + _CELL / 2  # of a text above its place, which clears a marker there wherever the grid falls
_INERTIA = 1.2  # how much better a spot must be for a name to move there


class _Name(NamedTuple):
    text: str
    role: Role
    y: float


def _is_inside(mark: Mark, panel: Panel) -> bool:
    return mark.named in ("beside", "tip") or panel.answer == "x" or (isinstance(mark, Rule) and mark.axis == "x")


def _named(panel: Panel, inside: bool) -> list[Mark]:
    first: dict[str, Mark] = {}
    for mark in panel.marks:
        if mark.label and mark.named and _is_inside(mark, panel) == inside:
            first.setdefault(mark.label, mark)
    return list(first.values())


def gutter(panel: Panel, width: float, measure: Measure) -> float:
    """The room that the names at its right edge take, in a panel so wide."""
    marks = _named(panel, inside=False)
    names = [mark.label for mark in marks if not (mark.tells or mark.role in THEORIES)]
    if not marks:
        return 0.0
    words = [measure(word, False) for mark in marks for word in re.split(r" (?!=)", mark.label)]
    most = max(0.3 * width, _MOST_GUTTER)
    limit = min(max([0.22 * width, _LEAST_GUTTER, *words]), most)
    needs = [widest(wrapped(text, limit, measure, False, most=4), measure, False) for text in names]
    return min(max([_LEAST_GUTTER, *needs, *words]), most) + _GAP + 0.5


def _right_end(mark: Mark, plane: Plane) -> float:
    """The height at which it ends."""
    match mark:
        case Rule():
            x, y = np.array([plane.x.limits[0]]), np.array([mark.value])
        case Segments():
            x, y = np.minimum(mark.x_end, plane.x.limits[1]), mark.y_end
        case Line() | Points():
            x, y = mark.x, mark.y
        case Band():
            x, y = mark.x, mark.high
        case _:
            return np.nan
    (seen,) = np.nonzero(np.isfinite(y) & (x <= plane.x.limits[1]))
    if not len(seen):
        return np.nan
    if isinstance(mark, Line | Band | Rule):
        return plane.y.pixel(y[seen[x[seen].argmax()]])
    reach = plane.x.pixels(x[seen])
    return float(plane.y.pixels(y[seen][reach >= reach.max() - 0.15 * plane.box.width]).mean())


def _apart(wanted: Sequence[float], heights: Sequence[float], top: float, bottom: float) -> list[float]:
    """Tops as near to those wanted as can be, in the same order. Neighbours that collide move as one."""
    offsets, runs = np.cumsum([0, *heights]), list[list[float]]()
    for value in np.array(wanted) - offsets[:-1]:
        runs.append([value])
        while len(runs) > 1 and sum(runs[-2]) / len(runs[-2]) > sum(runs[-1]) / len(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    starts = [min(max(sum(run) / len(run), top), bottom - offsets[-1]) for run in runs for _ in run]
    return [float(start + offset) for start, offset in zip(starts, offsets, strict=False)]


def _ends_early(mark: Mark, plane: Plane) -> tuple[float, float] | None:
    """Where a series that is still growing has got to, so that its name can keep up with it."""
    if not (isinstance(mark, Line | Points) and mark.role in ESTIMATORS and len(mark.x)):
        return None
    last = int(mark.x.argmax())
    x, y = plane.x.pixel(mark.x[last]), plane.y.pixel(mark.y[last])
    return (x + 0.7, y) if plane.contains(x, y) and x < plane.box.right - _LEAST_GUTTER else None


def names_at_edge(panel: Panel, plane: Plane, right: float, measure: Measure) -> list[Letters]:
    """Where there are too many, those of the theory give way first."""
    box, marks = plane.box, sorted(_named(panel, inside=False), key=lambda mark: mark.role in THEORIES)
    names = [_Name(mark.label, mark.role, _right_end(mark, plane)) for mark in marks if not _ends_early(mark, plane)]
    kept, room = list[tuple[_Name, list[str]]](), box.height + 0.4
    for name in names:
        lines = wrapped(name.text, right - box.right - _GAP - 0.45, measure, False, most=4)
        if np.isfinite(name.y) and LINE * len(lines) + _BETWEEN <= room:
            kept.append((name._replace(y=min(max(name.y, box.top), box.bottom)), lines))
            room -= LINE * len(lines) + _BETWEEN
    kept.sort(key=lambda pair: round(pair[0].y / 0.5))  # so that lines which end together do not swap their names
    heights = [LINE * len(lines) + _BETWEEN for _, lines in kept]
    wanted = [name.y - (height - _BETWEEN) / 2 for (name, _), height in zip(kept, heights, strict=True)]
    return [
        letters
        for (name, lines), top in zip(kept, _apart(wanted, heights, box.top - 0.2, box.bottom + 0.2), strict=True)
        for letters in paragraph(lines, box.right + _GAP, top, measure, PLAIN._replace(role=name.role))
    ]


def _outline(mark: Mark, plane: Plane) -> tuple[Floats, Floats]:
    """Points along it."""
    box = plane.box
    match mark:
        case Bars():
            across = np.arange(box.left, box.right, _CELL)
            bins = np.clip(np.searchsorted(plane.x.pixels(mark.edges), across) - 1, 0, len(mark.heights) - 1)
            shown = mark.heights[bins] > 0
            return across[shown], np.clip(plane.y.pixels(mark.base + mark.heights[bins[shown]]), box.top, box.bottom)
        case Line() | Points():
            x, y = plane.x.pixels(mark.x), plane.y.pixels(mark.y)
        case Band():
            x, y = plane.x.pixels(mark.x), plane.y.pixels(mark.high)
        case Rule(axis="x"):
            y = np.arange(box.top, box.bottom, _CELL)
            x = np.full(len(y), plane.x.pixel(mark.value))
        case Rule():
            x = np.arange(box.left, box.right, _CELL)
            y = np.full(len(x), plane.y.pixel(mark.value))
        case _:
            x = y = np.empty(0)
    seen = (x >= box.left) & (x <= box.right) & np.isfinite(y)
    return x[seen], np.clip(y[seen], box.top, box.bottom)


def _anchor(mark: Mark, x: Floats, y: Floats) -> tuple[float, float]:
    """The top of a rule or a peak; for bars and for the theory over them, opposite shoulders."""
    if mark.named == "tip":
        return float(x.max()), float(y[x.argmax()])
    at = int(np.abs(x - 0.65 * x.min() - 0.35 * x.max()).argmin() if isinstance(mark, Band) else y.argmin())
    if isinstance(mark, Line | Bars) and mark.role not in (*PINS, Role.TEXTBOOK):
        (high,) = np.nonzero(y <= y[at] + 0.4 * (y.max() - y[at]))
        at = high[x[high].argmax() if mark.role == Role.THEORY else x[high].argmin()]
    return float(x[at]), float(y[at])


class _Clearings:
    """Finds spots that no other text takes, and that cover little of the marks."""

    def __init__(self, box: Box, before: Mapping[str, tuple[int, int]]) -> None:
        self._box, self._before = box, before
        self._ink = np.zeros((max(int(box.height / _CELL), 1), max(int(box.width / _CELL), 1)))
        self._taken: list[tuple[int, int, int, int]] = []
        self._sums = self._ink
        self.spots: Spots = {}

    def cover(self, outlines: Sequence[tuple[Mark, Floats, Floats]], plane: Plane) -> None:
        rows, columns = self._ink.shape
        for mark, x, y in outlines:
            across = np.minimum(((x - self._box.left) / _CELL).astype(int), columns - 1)
            down = np.minimum(((y - self._box.top) / _CELL).astype(int), rows - 1)
            self._ink[down, across] = 1
            if isinstance(mark, Bars):
                floor, levels = (plane.y.pixel(mark.base) - self._box.top) / _CELL, np.arange(rows)[:, None]
                self._ink[:, across] += (levels >= down) & (levels < floor)
        self._sums = np.zeros((rows + 1, columns + 1))
        np.cumsum(self._ink.cumsum(axis=0), axis=1, out=self._sums[1:, 1:])

    def take(
        self, key: str, width: float, height: float, at: tuple[float, float], shy: float
    ) -> tuple[float, float] | None:
        """The top left corner of a spot near `at`. `shy` is how many ems it would go to cover no mark."""
        across, down = int(np.ceil((width + _INSET) / _CELL)), int(np.ceil(height / _CELL - 1e-6))
        if down > self._ink.shape[0] or across > self._ink.shape[1]:
            return None
        sums = self._sums
        ink = sums[down:, across:] - sums[:-down, across:] - sums[down:, :-across] + sums[:-down, :-across]
        lefts = self._box.left + _INSET + _CELL * np.arange(ink.shape[1])
        tops = self._box.top + _CELL * np.arange(ink.shape[0])
        dx, dy = np.abs(lefts + width / 2 - at[0]), np.abs(tops + height / 2 - at[1])
        cost = (np.maximum(dy - height / 2, 0) + 0.1 * dy)[:, None] + np.maximum(dx - width / 2, 0) + 0.05 * dx
        cost += shy * np.minimum(ink, 0.6 + ink / 15)
        for row, column, rows, columns in self._taken:
            cost[max(row - down + 1, 0) : row + rows, max(column - across, 0) : column + columns + 1] = np.inf
        row, column = divmod(int(cost.argmin()), cost.shape[1])
        old = self._before.get(key)
        if (
            old
            and old[0] < cost.shape[0]
            and old[1] < cost.shape[1]
            and cost[old] < cost[row, column] + _INERTIA * bool(shy)
        ):
            row, column = old
        if np.isinf(cost[row, column]):
            return None
        self._taken.append((row, column, down, across))
        self.spots[key] = (row, column)
        return float(lefts[column]), float(tops[row])


def names_inside(panel: Panel, plane: Plane, note: str, measure: Measure, before: Spots) -> tuple[list[Letters], Spots]:
    """The names of rows and texts come first, then the note, then the names. One that finds no spot is left out."""
    box, named, found = plane.box, _named(panel, inside=True), list[Letters]()
    texts = [mark for mark in panel.marks if isinstance(mark, Text) and np.isfinite(mark.x + mark.y)]
    over_rows, on_bars = panel.rows, panel.answer == "x"
    growing = [(mark, end) for mark in _named(panel, inside=False) if (end := _ends_early(mark, plane))]
    if not (named or texts or note or over_rows or growing):
        return [], {}
    clearings = _Clearings(box, before)
    outlines = [(mark, *_outline(mark, plane)) for mark in panel.marks]
    clearings.cover(outlines, plane)

    def put(key: str, text: str, at: tuple[float, float], look: Letters, room: float, shy: float) -> None:
        lines = wrapped(
            text,
            (room - _CELL - _INSET) / look.size,
            measure,
            look.bold,
            most=max(int(box.height / LINE / look.size), 1),
        )
        width, height = look.size * widest(lines, measure, look.bold), look.size * LINE * len(lines)
        if corner := clearings.take(key, width, height, at, shy):
            found.extend(paragraph(lines, *corner, measure, look))

    for index, row in enumerate(over_rows):
        at = (
            box.left,
            box.top + index * box.height / len(over_rows) + LINE / 2 + _CELL * bool(index and on_bars),
        )
        if row.label:
            look = PLAIN._replace(role=row.role, bold=True, backed=on_bars)
            put(f"row {index}", row.label, at, look, box.width, 0)
    for index, text in enumerate(texts):
        at = plane.x.pixel(text.x), plane.y.pixel(text.y) - _LIFT - LINE / 2
        if box.left <= at[0] <= box.right:
            put(
                f"text {index}",
                text.text,
                at,
                PLAIN._replace(role=text.role, backed=text.role != Role.DATA),
                box.width,
                0,
            )
    if note:
        room = max(0.48 * box.width, min(box.width, measure(note, False) / 2))
        put(
            "note",
            note,
            (box.right if over_rows else box.left, box.top),
            PLAIN._replace(size=SMALL, backed=True),
            room,
            1,
        )
    for mark, x, y in sorted(outlines, key=lambda one: not isinstance(one[0], Rule)):
        if any(mark is one for one in named) and len(x):
            room = min(box.width, max(0.4 * box.width, 9 if mark.named == "tip" else 6.5))
            look = PLAIN._replace(role=mark.role, backed=True)
            put(mark.label, mark.label, _anchor(mark, x, y), look, room, 1.5 if mark.named == "tip" else 5)
    for mark, (x_end, y_end) in growing:
        put(mark.label, mark.label, (x_end + 2, y_end), PLAIN._replace(role=mark.role, backed=True), box.width, 2)
    return found, clearings.spots
