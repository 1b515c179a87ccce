"""A diagram of what causes what, and its lines and words in a box."""

import cmath
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.figure.lettering import LINE, PLAIN, Box, Letters, Measure, paragraph, shortened, wrapped
from simcore.figure.marks import Line, Mark, Segments
from simcore.figure.theme import Role

Stroke = tuple[complex, complex]
_PAD = 0.2  # ems between a name and its frame, and from one frame to the next
_HEAD, _HEAD_ANGLE = 0.55, 0.42
_ALONG = (0.5, 0.38, 0.62, 0.27, 0.73)  # where on an arrow its label may stand
_LONGEST = 14.0  # ems from one column of nodes to the next
_SMALLEST = 0.7  # the size of names in a crowded diagram


class Node(NamedTuple):
    name: str
    place: complex  # across and down, each from 0 to 1
    frames: tuple[Role, ...] = ()  # one for each fit that holds it fixed


class Arrow(NamedTuple):
    cause: int  # among the nodes
    effect: int
    label: str = ""


class Diagram(NamedTuple):
    nodes: tuple[Node, ...]
    arrows: tuple[Arrow, ...]
    captions: tuple[tuple[str, Role], ...] = ()
    size: float = 1.0  # of its names, where there is room
    links: tuple[tuple[int, int], ...] = ()  # from a variable to its own earlier value, each drawn with dots


def _around(centre: complex, width: float, height: float) -> Box:
    return Box(centre.real - width / 2, centre.imag - height / 2, centre.real + width / 2, centre.imag + height / 2)


def _grown(box: Box, by: float) -> Box:
    return Box(box.left - by, box.top - by, box.right + by, box.bottom + by)


def _meet(a: Box, b: Box) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _inside(a: Box, b: Box) -> bool:
    return b.left <= a.left and a.right <= b.right and b.top <= a.top and a.bottom <= b.bottom


def _centre(box: Box) -> complex:
    return complex(box.left + box.right, box.top + box.bottom) / 2


def _to_edge(box: Box, way: complex) -> complex:
    """From its centre."""
    return way / max(abs(way.real) / (box.width / 2), abs(way.imag) / (box.height / 2))


def _names(nodes: Sequence[Node], box: Box, measure: Measure, size: float, longest: float) -> list[Letters]:
    texts = [shortened(node.name, longest, measure, bold=True) for node in nodes]
    widths, margins = [size * measure(text, True) for text in texts], [_PAD * (len(n.frames) + 1) for n in nodes]
    reaches = [(node.place.real, w / 2 + margin) for node, w, margin in zip(nodes, widths, margins, strict=True)]
    ends = [max((reach for x, reach in reaches if abs(x - side) < 0.25), default=0) for side in (0, 1)]
    half = size * LINE / 2 + max(0.6 * size * LINE, *margins)  # with room for a label on an arrow along the edge
    across = min(box.width - sum(ends), _LONGEST * max(len({node.place.real for node in nodes}) - 1, 1))
    down = min(box.height - 2 * half, 0.8 * across)
    corner = complex((box.left + ends[0] + box.right - ends[1] - across) / 2, (box.top + box.bottom - down) / 2)
    centres = [corner + complex(node.place.real * across, node.place.imag * down) for node in nodes]
    return [
        PLAIN._replace(text=text, box=_around(centre, width, size * LINE), size=size, bold=True, role=Role.TRUTH)
        for text, centre, width in zip(texts, centres, widths, strict=True)
    ]


def _fitting_names(nodes: Sequence[Node], box: Box, measure: Measure, largest: float) -> list[Letters]:
    """As large and as long as lets them stand apart. Nothing, if they cannot."""
    for size, longest in ((largest, 14), (1, 14), (0.85, 14), (_SMALLEST, 14), (_SMALLEST, 6), (_SMALLEST, 3.5)):
        names = _names(nodes, box, measure, size, longest)
        boxes = [_grown(name.box, _PAD * len(node.frames)) for name, node in zip(names, nodes, strict=True)]
        inside = all(_inside(one, box) for one in boxes)
        gap = 0.5 if size > _SMALLEST else 0.1
        if inside and not any(
            _meet(a._replace(left=a.left - 2 * gap, right=a.right + 2 * gap), b) for a, b in combinations(boxes, 2)
        ):
            return names
    return []


def _frames(node: Node, name: Letters) -> Iterator[Mark]:
    for ring, role in enumerate(node.frames, start=1):
        left, top, right, bottom = _grown(name.box, _PAD * ring)
        yield Line(np.array([left, right, right, left, left]), -np.array([top, top, bottom, bottom, top]), role=role)


def _points_on(shafts: Sequence[Stroke]) -> NDArray[np.complex128]:
    return np.array([a + np.linspace(0, 1, 40) * (b - a) for a, b in shafts], complex).ravel()


def _link(one: Box, other: Box, room: Box, shafts: Sequence[Stroke]) -> NDArray[np.complex128]:
    """The dots from one name to another: on a line or an arc, whichever keeps clearest of the arrows."""
    start, end = _centre(one), _centre(other)
    bend = 1j * (end - start) / abs(end - start) * min(1.6, 0.3 * abs(end - start))
    share = np.linspace(0, 1, max(round(abs(end - start) / 0.45), 3))
    on_arrows = _points_on(shafts)

    def dots(way: complex) -> NDArray[np.complex128]:
        points = start + share * (end - start) + 4 * share * (1 - share) * way
        is_free = [not any(_meet(_around(point, 0, 0), box) for box in (one, other)) for point in points]
        return points[is_free]

    def faults(points: NDArray[np.complex128]) -> tuple[int, int]:
        outside = sum(not _inside(_around(point, 0, 0), room) for point in points)
        return outside, int((np.abs(points[:, None] - on_arrows) < 0.4).any(axis=1).sum())

    return min(map(dots, (0, bend, -bend)), key=faults)


def _label(
    text: str, own: Stroke, shafts: Sequence[Stroke], size: float, room: Box, taken: list[Box], measure: Measure
) -> list[Letters]:
    """Beside its arrow, since on it the shaft would pass for a minus. Best where no other arrow runs."""
    (start, end), width, height = own, size * measure(text, False), size * LINE
    up = 1j * (start - end) / abs(start - end)
    reach = abs(up.real) * width / 2 + abs(up.imag) * height / 2 + 0.05
    boxes = [
        _around(start + share * (end - start) + side * reach * up, width, height)
        for share in _ALONG
        for side in (1, -1)
    ]
    points = _points_on([shaft for shaft in shafts if shaft != own])

    def crossings(box: Box) -> int:
        left, top, right, bottom = _grown(box, 0.25)
        return int(((points.real > left) & (points.real < right) & (points.imag > top) & (points.imag < bottom)).sum())

    free = [box for box in boxes if _inside(box, room) and not any(_meet(box, other) for other in taken)]
    if not free:
        return []
    taken.append(best := min(free, key=crossings))
    return [Letters(text, best, Role.TRUTH, size)]


def _captions(diagram: Diagram, box: Box, measure: Measure) -> list[Letters]:
    """At the foot, in at most half of the height."""
    lines = [(line, role) for text, role in diagram.captions for line in wrapped(text, box.width, measure, most=2)]
    lines = lines[: int(box.height / 2 / LINE)]
    return [
        letters
        for index, (line, role) in enumerate(lines, start=-len(lines))
        for letters in paragraph([line], box.left, box.bottom + index * LINE, measure, PLAIN._replace(role=role))
    ]


def drawn(diagram: Diagram, box: Box, measure: Measure) -> tuple[list[Mark], list[Letters]]:
    """In ems. The marks count upwards, so their heights are negative."""
    captions = _captions(diagram, box, measure)
    room = box._replace(bottom=captions[0].box.top - 0.2) if captions else box
    if not (names := _fitting_names(diagram.nodes, room, measure, diagram.size) if diagram.nodes else []):
        lines = wrapped("There is no room here to draw all its variables.", room.width, measure, most=2)
        return [], [*paragraph(lines[: int(room.height / LINE)], room.left, room.top, measure, PLAIN), *captions]
    taken = [_grown(name.box, _PAD * (len(node.frames) + 1)) for node, name in zip(diagram.nodes, names, strict=True)]
    shafts, heads, size = list[Stroke](), list[Stroke](), names[0].size
    for cause, effect, _ in diagram.arrows:
        way = _centre(taken[effect]) - _centre(taken[cause])
        end = _centre(taken[effect]) - _to_edge(taken[effect], way)
        shafts.append((_centre(taken[cause]) + _to_edge(taken[cause], way), end))
        heads += [(end, end - _HEAD * size * way / abs(way) * cmath.exp(1j * side * _HEAD_ANGLE)) for side in (-1, 1)]
    dots = np.array(
        [dot for ends in diagram.links for dot in _link(taken[ends[0]], taken[ends[1]], room, shafts)], complex
    )
    in_the_way = [*shafts, *((dot, dot) for dot in dots)]
    labels = [
        letters
        for arrow, shaft in zip(diagram.arrows, shafts, strict=True)
        if arrow.label and shaft[0] != shaft[1]
        for letters in _label(arrow.label, shaft, in_the_way, size, room, taken, measure)
    ]
    starts, ends = np.array([*shafts, *heads], complex).reshape(-1, 2).T
    arrows = Segments(starts.real, -starts.imag, ends.real, -ends.imag, role=Role.DATA, weight=0.6 * max(size, 1))
    frames = [mark for node, name in zip(diagram.nodes, names, strict=True) for mark in _frames(node, name)]
    links = Segments(dots.real - 0.06, -dots.imag, dots.real + 0.06, -dots.imag, role=Role.DATA, weight=0.8)
    return [arrows, *([links] if len(dots) else []), *frames], [*names, *labels, *captions]
