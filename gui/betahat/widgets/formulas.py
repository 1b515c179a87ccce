"""Sentences and typeset formulas. Typesetting is slow, so it happens on a thread of its own."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from time import monotonic

from PySide6.QtCore import QByteArray, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QShowEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QSizePolicy, QWidget

from simcore.figure.mathematics import TYPESETTING
from simcore.figure.report import Formula
from simcore.figure.theme import LIGHT, Theme

_SIZE = 20
_PAUSE = 0.35  # seconds between jobs, since typesetting is pure Python and slows every other thread
_typesetter = ThreadPoolExecutor(1, thread_name_prefix="betahat-formulas")
_WRAP = Qt.TextFlag.TextWordWrap


@lru_cache(maxsize=512)
def typeset(tex: str, colour: str) -> bytes:
    import ziamath

    with TYPESETTING:
        ziamath.config.svg2 = False  # Qt draws only fragments of SVG 2
        return ziamath.Latex(tex, size=_SIZE, color=colour).svg().encode()


def _typeset_all(items: Sequence[str | Formula], colour: str) -> list[str | bytes]:
    return [typeset(item.tex, colour) if isinstance(item, Formula) else item for item in items]


class Passage(QWidget):
    """Keeps showing the old text until the new is typeset. A formula shrinks to fit the width."""

    def __init__(self, gap: float = 0.6) -> None:
        super().__init__()
        self.items: Sequence[str | Formula] = ()
        self._gap = gap
        self._theme, self._em = LIGHT, 14.0
        self._parts: list[str | QSvgRenderer] = []
        self._job: Future[list[str | bytes]] | None = None
        self._stale = False
        self._reserved = 4.5  # ems, until its first items are typeset
        self._due = 0.0
        self._timer = QTimer(self, interval=60)
        self._timer.timeout.connect(self._catch_up)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    @property
    def settled(self) -> bool:
        return not self._timer.isActive()

    def set_items(self, items: Sequence[str | Formula]) -> None:
        if items != self.items:
            self.items, self._stale = items, True
            self.setAccessibleDescription(" ".join(item for item in items if isinstance(item, str)))
            if not items:
                self._job, self._parts, self._reserved = None, [], 0
                self.updateGeometry()
                self.update()
            if not self._timer.isActive():
                self._timer.start()

    def set_theme(self, theme: Theme, em: float) -> None:
        self._stale = self._stale or theme != self._theme
        self._theme, self._em = theme, em
        font = self.font()
        font.setPixelSize(round(em))
        self.setFont(font)
        self._timer.start()
        self.updateGeometry()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def _catch_up(self) -> None:
        if self._job and self._job.done():
            job, self._job = self._job, None
            self._parts = [p if isinstance(p, str) else QSvgRenderer(QByteArray(p)) for p in job.result()]
            self.updateGeometry()
            self.update()
        if self._job is None:
            if not (self._stale and self.isVisible()):
                self._timer.stop()
            elif monotonic() > self._due:
                self._job = _typesetter.submit(_typeset_all, self.items, self._theme.text)
                self._stale = False
                self._due = monotonic() + _PAUSE

    def _boxes(self, width: float) -> list[QRectF]:
        boxes, top = [], 0.0
        for part in self._parts:
            if isinstance(part, str):
                box = QRectF(
                    0,
                    top,
                    width,
                    QFontMetricsF(self.font()).boundingRect(QRectF(0, 0, width, 1e5), _WRAP, part).height(),
                )
                top = box.bottom()
            else:
                size = part.viewBoxF().size() * (1.12 * self._em / _SIZE)
                size *= min(1, width / size.width())
                height = max(size.height(), 1.5 * self._em)
                box = QRectF(
                    (width - size.width()) / 2, top + (height - size.height()) / 2, size.width(), size.height()
                )
                top += height
            boxes.append(box)
            top += self._gap * self._em
        return [*boxes, QRectF(0, top, 0, 0)]

    def heightForWidth(self, width: int) -> int:
        return round(self._boxes(width)[-1].top() if self._parts else self._reserved * self._em) + 2

    def sizeHint(self) -> QSize:
        return QSize(100, 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self._theme.text)
            for part, box in zip(self._parts, self._boxes(self.width()), strict=False):
                if isinstance(part, str):
                    painter.drawText(box, _WRAP, part)
                else:
                    part.render(painter, box)
