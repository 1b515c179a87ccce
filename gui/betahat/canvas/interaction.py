"""What the pointer and the keys do to marks: follow a link, leave a row out, drag a rule, or edit points."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt, Signal

from betahat.canvas.painting import rectangle
from betahat.canvas.picking import Hit, pick, pick_row
from simcore.figure.marks import Mark, Points, Rule, Segments
from simcore.figure.report import Panel
from simcore.figure.scales import Plane, Scale
from simcore.numbers import digits_for
from simcore.teaching.hide_theory import Guess

_NUDGES: dict[int, QPointF] = {
    Qt.Key.Key_Left: QPointF(-1, 0),
    Qt.Key.Key_Right: QPointF(1, 0),
    Qt.Key.Key_Up: QPointF(0, -1),
    Qt.Key.Key_Down: QPointF(0, 1),
}
_TURNS: dict[int, int] = {Qt.Key.Key_Home: -1, Qt.Key.Key_End: 1}


def _key_of(mark: Mark) -> str:
    return mark.edits if isinstance(mark, Points) else mark.drags if isinstance(mark, Rule) else ""


def value_at(scale: Scale, pixel: float) -> float:
    """Inside the panel, and with no more digits than a pixel can mean."""
    pixel = min(max(pixel, min(scale.start, scale.end)), max(scale.start, scale.end))
    value = scale.value(pixel)
    return float(f"{value:.{max(1, digits_for(value, abs(scale.value(pixel + 1) - value)) - 1)}g}")


@dataclass(frozen=True)
class Spot:
    """A place in a panel as it is drawn."""

    panel: Panel
    plane: Plane
    at: QPointF
    reach: float

    def handle(self) -> Hit | None:
        return pick(filter(_key_of, self.panel.marks), self.plane, self.at, self.reach)

    def linked(self) -> Hit | None:
        """What a click acts on: a row of the user's file, or else a replication."""
        marks = [mark for mark in self.panel.marks if isinstance(mark, Points | Segments) and mark.link]
        return pick_row(self.panel, self.plane, self.at, self.reach) or pick(marks, self.plane, self.at, self.reach)

    def editable(self) -> Points | None:
        return next((mark for mark in self.panel.marks if isinstance(mark, Points) and mark.edits), None)

    def values(self) -> tuple[float, float]:
        return value_at(self.plane.x, self.at.x()), value_at(self.plane.y, self.at.y())


class Interaction(QObject):
    edited = Signal(str, object, bool)  # a parameter, its new value, and whether the drag goes on
    inspected = Signal(str, int)  # a cell and a row
    guessed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.guessing = False  # a click or a drag marks the class's guess
        self.held: Hit | None = None
        self.selected: int | None = None  # the point that the keys act on

    def move(self, spot: Spot, dragging: bool) -> None:
        assert self.held is not None
        mark, (x, y) = self.held.mark, spot.values()
        if isinstance(mark, Rule):
            self.edited.emit(mark.drags, x if mark.axis == "x" else y, dragging)
        elif isinstance(mark, Points):
            self._replace(mark, self.held.element, [(x, y)], dragging)

    def _replace(self, points: Points, index: int, new: list[tuple[float, float]], dragging: bool = False) -> None:
        pairs = list(zip(points.x.tolist(), points.y.tolist(), strict=True))
        pairs[index : index + 1] = new
        self.edited.emit(points.edits, pairs, dragging)

    def guess(self, start: Spot, end: Spot) -> None:
        ends = [spot.values()[start.panel.answer == "y"] for spot in (start, end)]
        self.guessed.emit(Guess(start.panel.key, min(ends), max(ends)))

    def click(self, spot: Spot) -> None:
        if (hit := spot.linked()) and isinstance(hit.mark, Points) and (rows := hit.mark.rows):
            self.edited.emit(rows.setting, None if rows.is_chosen else int(rows.numbers[hit.element]), False)
        elif hit and isinstance(hit.mark, Points | Segments) and hit.mark.link:
            self.inspected.emit(hit.mark.link.cell, hit.mark.link.row(hit.element))

    def add_or_delete(self, spot: Spot) -> bool:
        if (points := spot.editable()) is None or not spot.plane.contains(spot.at.x(), spot.at.y()):
            return False
        hit = spot.handle()
        self._replace(points, *((hit.element, []) if hit else (len(points.x), [spot.values()])))
        return True

    def chosen(self, points: Points) -> int | None:
        """The selected one, or the last if that has gone."""
        return self.selected and min(self.selected, len(points.x) - 1)

    def key(self, spot: Spot, key: int) -> bool:
        """Home and End choose a point, arrows move it, Delete or Backspace removes it, and Insert or + adds one."""
        if (points := spot.editable()) is None:
            return False
        index, plane = self.chosen(points) or 0, spot.plane
        if key in _TURNS:
            order = np.argsort(points.x).tolist()
            index = order[(order.index(index) + _TURNS[key]) % len(order)]
        elif key in _NUDGES:
            at = QPointF(plane.x.pixel(points.x[index]), plane.y.pixel(points.y[index]))
            x, y = Spot(spot.panel, plane, at + _NUDGES[key] * spot.reach, 0).values()
            self._replace(points, index, [(x, points.y[index]) if _NUDGES[key].x() else (points.x[index], y)])
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._replace(points, index, [])
        elif key in (Qt.Key.Key_Insert, Qt.Key.Key_Plus):
            self._replace(
                points, index := len(points.x), [Spot(spot.panel, plane, rectangle(plane.box).center(), 0).values()]
            )
        else:
            return False
        self.selected = index
        return True
