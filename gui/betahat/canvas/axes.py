"""Paints what surrounds the marks: ticks, axis labels, the title and notes."""

from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from betahat.canvas.scales import Plane
from betahat.widgets.style import Style
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.ticks import ticks

ABOVE, BELOW, RIGHT = 1.65, 2.75, 0.9  # margins, in ems
_CENTRE, _ELIDE = Qt.AlignmentFlag.AlignCenter, Qt.TextElideMode.ElideRight


def left_margin(axis: Axis, limits: Limits, height: float, style: Style) -> float:
    labels = ticks(axis, limits, max(height / style.em - ABOVE - BELOW, 1), upright=True)
    widest = max((style.metrics().horizontalAdvance(text) for _, text in labels), default=0)
    return max(widest, 1.6 * style.em) + style.em * (2.0 if axis.label else 0.7)


def draw_axes(painter: QPainter, panel: Panel, plane: Plane, style: Style, size: QRectF) -> None:
    box = plane.box
    em, theme, metrics = style.em, style.theme, style.metrics()
    painter.setFont(style.font())
    for value, text in ticks(panel.x, plane.x.limits, box.width() / em, upright=False):
        at, width = float(plane.x.pixels(value)), metrics.horizontalAdvance(text)
        painter.setPen(theme.grid)
        painter.drawLine(QLineF(at, box.top(), at, box.bottom()))
        painter.setPen(theme.text)
        painter.drawLine(QLineF(at, box.bottom(), at, box.bottom() + 0.25 * em))
        painter.drawText(QPointF(min(at - width / 2, size.right() - width - 1), box.bottom() + 1.2 * em), text)
    for value, text in ticks(panel.y, plane.y.limits, box.height() / em, upright=True):
        at = float(plane.y.pixels(value))
        painter.setPen(theme.grid)
        painter.drawLine(QLineF(box.left(), at, box.right(), at))
        painter.setPen(theme.text)
        painter.drawLine(QLineF(box.left() - 0.25 * em, at, box.left(), at))
        painter.drawText(QPointF(box.left() - 0.45 * em - metrics.horizontalAdvance(text), at + 0.35 * em), text)
    painter.setPen(theme.muted)
    painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))
    painter.drawLine(QLineF(box.bottomLeft(), box.topLeft()))
    painter.setPen(theme.text)
    _draw_label(painter, panel.x.label, style, box.center().x(), size.width(), box.bottom() + 1.35 * em)
    painter.translate(0, size.height())
    painter.rotate(-90)
    _draw_label(painter, panel.y.label, style, size.height() - box.center().y(), size.height(), 0)


def _draw_label(painter: QPainter, text: str, style: Style, centre: float, room: float, top: float) -> None:
    text = style.metrics().elidedText(text, _ELIDE, room)
    width = style.metrics().horizontalAdvance(text) + 2
    painter.drawText(QRectF(max(0, min(centre - width / 2, room - width)), top, width, 1.35 * style.em), _CENTRE, text)


@lru_cache(maxsize=64)
def _headline(
    title: str, note: str, tags: tuple[str, str], left: float, right: float, width: float, em: int
) -> tuple[tuple[float, str], tuple[float, str], str]:
    """Where the title starts, where the words beside it do, and what did not fit there."""
    plain, bold = Style(em=em).metrics(), Style(em=em).metrics(bold=True)
    title = bold.elidedText(title, _ELIDE, width - 2)
    end = min(left + bold.horizontalAdvance(title), width - 2)
    placed = (end - bold.horizontalAdvance(title), title)
    tag, short = tags
    choices = [(f"{note}  {text}".strip(), "") for text in (tag, short)]
    for beside, rest in [*choices, (tag, note), (short, note)]:
        if (start := right - plain.horizontalAdvance(beside)) > end + 0.6 * em:
            return placed, (start, beside), rest
    return placed, (right, ""), f"{tag.capitalize()}. {note}".strip() if tag else note


def draw_title(painter: QPainter, panel: Panel, box: QRectF, style: Style, width: float) -> str:
    """The note and the tag go beside the title, clear of the data. Returns what did not fit there."""
    tags = (panel.tag, panel.short_tag)
    title, beside, rest = _headline(panel.title, panel.note, tags, box.left(), box.right(), width, style.em)
    for (start, text), bold, colour in ((title, True, style.theme.text), (beside, False, style.theme.muted)):
        if text:
            painter.setFont(style.font(bold=bold))
            painter.setPen(colour)
            painter.drawText(QPointF(start, box.top() - 0.45 * style.em), text)
    return rest


def draw_note(painter: QPainter, text: str, box: QRectF, style: Style, near: QPointF | None = None) -> None:
    """In the top left corner of `box`, or as a framed label near a point."""
    room, flags = box.adjusted(4, 0, -4, 0), Qt.TextFlag.TextWordWrap
    area = style.metrics().boundingRect(room, flags, text)
    backing = QColor(style.theme.background)
    backing.setAlphaF(0.95 if near else 0.6)
    if near:
        above = near.y() - style.em - area.height()
        area.moveTo(min(near.x() + style.em, room.right() - area.width()), above if above > 0 else near.y() + style.em)
    painter.setPen(style.theme.muted if near else Qt.PenStyle.NoPen)
    painter.setBrush(backing)
    painter.drawRect(area.adjusted(-3, 0, 3, 0))
    painter.setFont(style.font())
    painter.setPen(style.theme.text if near else style.theme.muted)
    painter.drawText(area.adjusted(0, 0, 1, 0), flags, text)
