"""Places the nodes of a graph in the unit square: causes to the left of their effects, with few crossings."""

from collections.abc import Sequence
from functools import lru_cache

Edge = tuple[int, int]
_ASPECT = 2.4  # about that of the box in which it will be drawn
_SIDES = (-0.25, 0.25)  # of a name, from its middle
_CLEAR = 0.18  # how far an arrow should keep from a node, in heights of that box


def _layers(count: int, edges: Sequence[Edge]) -> list[int]:
    """Each node stands just after its last cause. One that has none stands just before its first effect."""
    layers = [0] * count
    for _ in range(count):
        for cause, effect in edges:
            layers[effect] = max(layers[effect], layers[cause] + 1)
    for node in set(range(count)) - {effect for _, effect in edges}:
        layers[node] = min((layers[effect] for cause, effect in edges if cause == node), default=1) - 1
    return layers


def with_those_that_close_no_cycle(edges: Sequence[Edge], more: Sequence[Edge]) -> tuple[Edge, ...]:
    kept = list(edges)
    for cause, effect in more:
        reached = {effect}
        for _ in kept:
            reached |= {end for start, end in kept if start in reached}
        if cause not in reached:
            kept.append((cause, effect))
    return tuple(kept)


def _distance(point: complex, start: complex, end: complex) -> float:
    along = ((point - start) / (end - start)).real
    return abs(point - start - min(max(along, 0), 1) * (end - start))


def _cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    def sides(start: complex, end: complex, one: complex, other: complex) -> float:
        return ((one - start) / (end - start)).imag * ((other - start) / (end - start)).imag

    return sides(a, b, c, d) < -1e-9 and sides(c, d, a, b) < -1e-9


def _cost(node: int, places: Sequence[complex], edges: Sequence[Edge]) -> float:
    """Of all that this node takes part in."""
    others = [place for other, place in enumerate(places) if other != node]
    if places[node] in others:
        return 1e9
    cost = sum(2 * max(0.6 - abs(place - places[node]), 0) for place in others)
    for edge in edges:
        start, end = places[edge[0]], places[edge[1]]
        near = [place for other, place in enumerate(places) if other not in edge] if node in edge else [places[node]]
        cost += sum(30 * max(_CLEAR - _distance(place + side, start, end), 0) for place in near for side in _SIDES)
        if node in edge:
            cost += 0.05 * abs(end - start)
            cost += sum(_cross(start, end, places[a], places[b]) for a, b in edges if node not in (a, b))
    return cost


@lru_cache(maxsize=16)
def arranged(count: int, edges: tuple[Edge, ...]) -> list[complex]:
    """The graph has no cycle. Each node in turn moves to its best height, from a few different beginnings."""
    layers = _layers(count, edges)
    deepest, slots = max(layers), max(5, *map(layers.count, layers))
    heights = [slot / (slots - 1) for slot in range(slots)]
    found = []
    for beginning in range(4):
        places = []
        for node, layer in enumerate(layers):
            rank, size = layers[:node].count(layer), layers.count(layer)
            slot = (
                round(rank * (slots - 1) / (size - 1))
                if size > 1
                else (slots - 1) * ((layer * beginning + 1 + beginning // 3) % 3) // 2
            )
            places.append(complex(_ASPECT * (layer / deepest if deepest else 0.5), heights[slot]))
        for node in [*range(count)] * 2:
            tries = ([*places[:node], complex(places[node].real, y), *places[node + 1 :]] for y in heights)
            places = min(tries, key=lambda moved: _cost(node, moved, edges))
        found.append(places)
    best = min(found, key=lambda places: sum(_cost(node, places, edges) for node in range(count)))
    top, bottom = min(place.imag for place in best), max(place.imag for place in best)
    return [complex(p.real / _ASPECT, (p.imag - top) / (bottom - top) if bottom > top else 0.5) for p in best]
