"""Messages that never block a lecture."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from betahat.system.log import log_error
from betahat.widgets.controls import button, label, row, with_plot_background
from simcore.errors import InputError

_MILLISECONDS, _PER_CHARACTER = 3000, 45


class Toast(QFrame):
    """Floats over the foot of the plots, where it moves nothing and covers no control, and then goes away."""

    raised = Signal(object)  # an exception, from any thread

    def __init__(self, parent: QWidget, over: Callable[[], QWidget]) -> None:
        """`over` gives the plots."""
        super().__init__(parent)
        self._over = over
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row(self.text, button("Dismiss", self.hide), grow=self.text, margin=10))
        self.setFrameShape(QFrame.Shape.Box)
        self.setLineWidth(2)
        with_plot_background(self).hide()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._timer.start(1000) if self.underMouse() else self.hide())
        self._follower = QTimer(self, interval=200)  # the plots can move under it
        self._follower.timeout.connect(lambda: self.place() if self.isVisibleTo(parent) else self._follower.stop())
        self._last_error = ""
        self.raised.connect(self.show_error, Qt.ConnectionType.QueuedConnection)

    def say(self, text: str, stay: bool = False) -> None:
        """One that should `stay` does so twice as long."""
        self.text.setText(text)
        self.setAccessibleName(text)
        self.place()
        self.show()
        self.raise_()
        self._follower.start()
        self._timer.start((_MILLISECONDS + _PER_CHARACTER * len(text)) * (2 if stay else 1))

    def repeat(self) -> None:
        self.say(self.text.text() or "There has been no message.", stay=True)

    def saved(self, name: str, *notes: str | None) -> None:
        self.say(" ".join([f"Saved {name}.", *filter(None, notes)]) if any(notes) else f"Saved {name}", stay=any(notes))

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self.say(str(error), stay=True)
        elif repr(error) != self._last_error or not self.isVisible():  # an error in painting repeats every frame
            self._last_error = repr(error)
            path = log_error(error)
            where = f" The details are in {path}." if path else ""
            self.say(
                f"Something went wrong ({type(error).__name__}: {str(error)[:200]}). You can carry on.{where}", True
            )

    def place(self) -> None:
        window = self.parentWidget()
        assert window is not None
        over = self._over()
        area = QRect(over.mapTo(window, QPoint()), over.size()) if over.isVisible() else window.rect()
        width = min(area.width() - 12, self.fontMetrics().horizontalAdvance(self.text.text() + "Dismiss" * 3) + 40)
        height = self.heightForWidth(width)
        self.setGeometry(area.center().x() - width // 2, area.bottom() - height, width, height)
