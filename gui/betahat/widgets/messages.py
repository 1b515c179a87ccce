"""Messages that never block a lecture."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from betahat.system.log import log_error
from betahat.widgets.controls import button, label, row, with_plot_background
from simcore.errors import InputError


class Toast(QFrame):
    """Floats over the top right corner of the window, so that no plot moves and no number is covered."""

    raised = Signal(object)  # an exception, from any thread

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row(self.text, button("Dismiss", self.hide), grow=self.text, margin=10))
        self.setFrameShape(QFrame.Shape.Box)
        self.setLineWidth(2)
        with_plot_background(self).hide()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        self._last_error = ""
        self.raised.connect(self.show_error, Qt.ConnectionType.QueuedConnection)

    def say(self, text: str, stay: bool = False) -> None:
        self.text.setText(text)
        self.setAccessibleName(text)
        self.place()
        self.show()
        self.raise_()
        if stay:
            self._timer.stop()
        else:
            self._timer.start(5000)

    def saved(self, name: str, *notes: str | None) -> None:
        """With a note, it stays until it is read."""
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
        width = min(window.width() - 40, self.fontMetrics().horizontalAdvance(self.text.text() + "Dismiss" * 3) + 40)
        height = self.heightForWidth(width)
        self.setGeometry(window.width() - width - 6, 6, width, height)
