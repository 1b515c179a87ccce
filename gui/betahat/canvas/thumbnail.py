"""Panels in small, without axes or words."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPixmap

from betahat.canvas.painting import draw_mark, rectangle
from betahat.widgets.style import Style
from simcore.figure.lettering import Box
from simcore.figure.placing import place
from simcore.figure.report import Panel
from simcore.figure.scales import Plane

_MARGIN = 5  # pixels


def _named_diagram(painter: QPainter, panel: Panel, box: Box, style: Style) -> Panel:
    """Writes its names, and returns it as marks."""
    (placed,) = place([replace(panel, title="", at=(0, 0), span=(1, 1))], 12, 12, style.measure)
    plane = Plane.of(placed.panel, box)
    painter.setFont(style.font(1.6, bold=True))
    painter.setPen(style.theme.text)
    for text, (left, top, right, bottom) in ((one.text, one.box) for one in placed.letters if one.bold):
        around = Box(plane.x.pixel(left), plane.y.pixel(-top), plane.x.pixel(right), plane.y.pixel(-bottom))
        painter.drawText(rectangle(around), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
    return placed.panel


def thumbnail(panels: Sequence[Panel], size: QSize, ratio: float, style: Style) -> QPixmap:
    """`ratio` is the screen’s, of its own pixels to ours."""
    pixmap, small = QPixmap(size * ratio), replace(style, em=max(size.height() // 14, 5))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(style.theme.background)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, panel in enumerate(panels):
            width = size.width() / len(panels)
            box = Box(index * width + _MARGIN, _MARGIN, (index + 1) * width - _MARGIN, size.height() - _MARGIN)
            painter.setClipRect(rectangle(box))
            drawn = _named_diagram(painter, panel, box, small) if panel.diagram else panel
            for mark in drawn.marks:
                draw_mark(painter, mark, Plane.of(drawn, box), small)
    return pixmap
