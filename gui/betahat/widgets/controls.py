"""Small widgets made one way: named for screen readers, showing text as text, and leaving Space to Run."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPalette
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QLabel, QLayout, QMessageBox, QPushButton, QWidget

from betahat.system.keys import with_own_keys

W = TypeVar("W", bound=QWidget)


class _ControlFilter(QObject):
    by_tab = False  # whether it was reached with Tab, and so gets its Space

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.gotFocus():
            self.by_tab = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if event.key() == Qt.Key.Key_Space and self.by_tab:
                event.accept()
        elif event.type() == QEvent.Type.Wheel:  # scrolling the form must not change a setting
            event.ignore()
            return True
        return False


def control(widget: W, name: str) -> W:
    """A click does not take the focus, so the keyboard shortcuts keep working after it."""
    widget.setAccessibleName(name)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.installEventFilter(_ControlFilter(widget))
    return widget


def button(text: str, on_click: Callable[[], object] | None = None, name: str = "", tip: str = "") -> QPushButton:
    made = control(QPushButton(text), name or text)
    made.setToolTip(with_own_keys(tip))
    made.setAutoDefault(False)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def combo(name: str, options: Iterable[tuple[object, str]]) -> QComboBox:
    """`options` are (value, text)."""
    made = control(QComboBox(), name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(6)
    for value, text in options:
        made.addItem(text, value)
    return made


def label(text: str = "", wrap: bool = False, alert: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    if alert:
        made.setForegroundRole(QPalette.ColorRole.BrightText)
    return made


def _box(
    direction: QBoxLayout.Direction, items: Iterable[QWidget | QLayout | None], grow: object, gap: int, margin: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(gap)
    box.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is grow))
        else:
            box.addWidget(item, int(item is grow))
    return box


def row(*items: QWidget | QLayout | None, grow: object = None, gap: int = 6, margin: int = 0) -> QBoxLayout:
    """None is a stretch, and the item `grow` takes the spare room."""
    return _box(QBoxLayout.Direction.LeftToRight, items, grow, gap, margin)


def column(*items: QWidget | QLayout | None, grow: object = None, gap: int = 6, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, grow, gap, margin)


def with_clear_boxes(widget: W) -> W:
    """Fusion outlines an empty tick box in a darker shade of the window, which vanishes in the dark theme."""
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Window, QColor("#C8C8D0"))
    widget.setPalette(palette)
    return widget


def tick_box(text: str) -> QCheckBox:
    return with_clear_boxes(control(QCheckBox(text), text))


def with_plot_background(widget: W) -> W:
    """Gives it the background of the plots."""
    widget.setBackgroundRole(QPalette.ColorRole.Base)
    widget.setAutoFillBackground(True)
    return widget


def ask(parent: QWidget | None, text: str, buttons: QMessageBox.StandardButton) -> int:
    box = QMessageBox(QMessageBox.Icon.Question, "Betahat", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(QMessageBox.StandardButton.No)  # if it has one: Enter alone replaces no file
    answer = box.exec()
    box.deleteLater()
    return answer


def choose(parent: QWidget, text: str, *answers: str) -> str:
    """The first answer is the default, and the last is that of Esc."""
    box = QMessageBox(QMessageBox.Icon.Question, "Betahat", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.exec()
    box.deleteLater()
    return next(
        (answer for answer, own in zip(answers, buttons, strict=True) if own is box.clickedButton()), answers[-1]
    )
