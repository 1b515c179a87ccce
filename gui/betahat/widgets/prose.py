"""A question or an answer, with its mathematics."""

from functools import lru_cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from betahat.widgets.style import Style
from simcore.figure.mathematics import Outline, Piece, flowed


@lru_cache(maxsize=64)
def _path(outline: Outline) -> QPainterPath:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    steps = {"M": path.moveTo, "L": path.lineTo, "Q": path.quadTo, "C": path.cubicTo, "Z": path.closeSubpath}
    for shape in outline.shapes:
        for letter, numbers in shape:
            steps[letter](*numbers)  # type: ignore[operator]
    return path


class Prose(QWidget):
    """Its type shrinks if it would be higher than it may be."""

    def __init__(self, name: str, bold: bool = False) -> None:
        super().__init__()
        self.text, self.bold = "", bold
        self.pieces: list[Piece] = []
        self.type = Style()  # with the em that it is set in
        self._style, self._colour = Style(), ""
        self._room: tuple[str, ...] = ()
        self._most = 10_000
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_look(self, em: float, colour: str) -> None:
        self._style, self._colour = Style(em=round(em)), colour
        self._arrange()

    def show_text(self, text: str, room_for: tuple[str, ...] = (), most: int = 10_000) -> None:
        """It is as high as any of `room_for` needs, so that changing between them moves nothing."""
        if (text, room_for, most) != (self.text, self._room, self._most):
            self.text, self._room, self._most = text, room_for, most
            self.setAccessibleDescription(text)
            self._arrange()

    def _fitted(self, text: str) -> tuple[list[Piece], Style, int]:
        style = self._style
        while True:
            pieces, height = flowed(text, max(self.width() - 2, 60) / style.em, style.measure, self.bold)
            if height * style.em <= self._most or style.em <= 9:
                return pieces, style, int(height * style.em + 0.99)
            style = Style(em=int(0.9 * style.em))

    def _arrange(self) -> None:
        self.pieces, self.type, height = self._fitted(self.text)
        self.setFixedHeight(min(max([height, *(self._fitted(other)[2] for other in self._room)]), self._most))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        em, colour = self.type.em, QColor(self._colour)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self.type.font(bold=self.bold))
            painter.setPen(colour)
            for content, left, baseline, scale in self.pieces:
                if isinstance(content, str):
                    painter.drawText(QPointF(left * em, baseline * em), content)
                else:
                    place = QTransform(scale * em, 0, 0, scale * em, left * em, baseline * em)
                    painter.fillPath(place.map(_path(content)), colour)
