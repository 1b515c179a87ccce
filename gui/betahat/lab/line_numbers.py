"""The margin of the editor, which also shows where a long line only goes on."""

from collections.abc import Collection

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget


class LineNumbers(QWidget):
    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self._editor = editor
        self._marked: Collection[int] = ()
        self._colour = QColor()
        editor.updateRequest.connect(self.fit)

    def fit(self) -> None:
        editor = self._editor
        width = editor.fontMetrics().horizontalAdvance(f"{max(editor.blockCount(), 10)}") + 5
        if editor.viewportMargins().left() != width:
            editor.setViewportMargins(width, 0, 0, 0)
        self.setGeometry(editor.frameWidth(), editor.frameWidth(), width, editor.viewport().height())
        self.update()

    def mark(self, lines: Collection[int], colour: str) -> None:
        if (lines, QColor(colour)) != (self._marked, self._colour):
            self._marked, self._colour = lines, QColor(colour)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, block = self._editor, self._editor.cursorForPosition(QPoint()).block()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().window())
            painter.setFont(editor.font())
            while block.isValid():
                top = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top()
                if top > self.height():
                    break
                place = QRectF(0, top, self.width() - 3, editor.fontMetrics().height())
                is_marked = block.blockNumber() + 1 in self._marked
                if is_marked:
                    painter.fillRect(place.adjusted(0, 0, 3, 0), self._colour)
                painter.setPen((self.palette().base() if is_marked else self.palette().placeholderText()).color())
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
                block = block.next()
