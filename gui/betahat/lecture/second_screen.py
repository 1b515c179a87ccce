"""The stage on a projector, and in its place on the laptop what only the lecturer should see."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QResizeEvent, QScreen
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QSizePolicy, QWidget

from betahat.tab.tab import Tab
from betahat.widgets.controls import button, column, label, row, with_plot_background
from betahat.widgets.prose import Prose
from betahat.widgets.style import Style
from simcore.figure.theme import Role
from simcore.teaching.lecture import Scene

_PREVIEW_MS = 400  # a copy costs as much as a frame


def screens() -> list[QScreen]:
    """The laptop's and the projector's, if there are two. One that mirrors the first is not another."""
    first = QGuiApplication.primaryScreen()
    other = next((screen for screen in QGuiApplication.screens() if screen.geometry() != first.geometry()), None)
    return [first, other] if other else []


def keep_on(screen: QScreen, window: QWidget) -> None:
    """Private notes must not be left where the room sees them."""
    if window.screen() is not screen:
        state, room = window.windowState(), screen.availableGeometry()
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.setScreen(screen)
        window.setGeometry(QRect(room.topLeft(), window.size().boundedTo(room.size())))
        window.setWindowState(state)


class Console(QWidget):
    def __init__(
        self, parent: QWidget, move: Callable[[int], None], swap: Callable[[], None], stop: Callable[[], None]
    ) -> None:
        super().__init__(parent)
        self.preview = label()
        self.preview.setAccessibleName("What the room sees")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.answer, self.coming = Prose("The answer"), Prose("The next scene")
        self.notes = QPlainTextEdit(readOnly=True, placeholderText="No private notes")
        self.notes.setAccessibleName("Private notes")
        self.notes.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.step: QLabel = label(wrap=True)
        buttons = (
            button("◀ Back", lambda: move(-1)),
            button("Forward ▶", lambda: move(1)),
            button("Swap screens", swap),
            button("Stop", stop),
        )
        self.setLayout(
            column(
                self.preview,
                self.answer,
                self.notes,
                self.coming,
                row(*buttons, self.step, grow=self.step),
                grow=self.preview,
                margin=10,
            )
        )
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        with_plot_background(self).hide()

    def show_scene(self, scene: Scene, coming: Scene | None, step: str) -> None:
        most = max(self.height() // 6, 40)
        self.answer.show_text(f"Answer, as saved: {scene.staging.answer}" if scene.staging.answer else "", most=most)
        self.coming.show_text(
            f"Next scene: {coming.title}. {coming.question}" if coming else "This is the last scene.", most=most
        )
        if scene.notes != self.notes.toPlainText():
            self.notes.setPlainText(scene.notes)
        self.step.setText(step)

    def set_style(self, style: Style) -> None:
        self.answer.set_look(1.2 * style.em, style.theme.colour(Role.SIMULATED))
        self.coming.set_look(style.em, style.theme.muted)
        self.notes.setFont(style.font(1.1))
        self.notes.setFixedHeight(7 * style.em)


class Audience(QWidget):
    """It asks not to be given the focus, so that the keys stay with the main window."""

    restyled = Signal()

    def __init__(self, console: Console, style_for: Callable[[QSize], Style], stop: Callable[[], None]) -> None:
        super().__init__(None, Qt.WindowType.Window | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.setWindowTitle("Betahat: the room’s screen")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._console, self._style_for, self._stop = console, style_for, stop
        self.tab: Tab | None = None
        self._column = column()
        self.setLayout(self._column)
        self._column.setSizeConstraint(self._column.SizeConstraint.SetNoConstraint)
        self._timer = QTimer(self, singleShot=True, interval=_PREVIEW_MS)
        self._timer.timeout.connect(self._copy)

    def open_on(self, screen: QScreen) -> None:
        self.hide()
        self.setWindowState(Qt.WindowState.WindowNoState)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.setWindowState(Qt.WindowState.WindowFullScreen)
        self.show()

    def show_tab(self, tab: Tab | None) -> None:
        if tab is self.tab:
            return
        if self.tab:
            self.tab.player.shown.disconnect(self.copy_soon)
            self._column.removeWidget(self.tab.stage)
            self.tab.take_stage_back()
        self.tab = tab
        if tab:
            self._column.addWidget(tab.lend_stage(self._console))
            tab.stage.show()
            tab.player.shown.connect(self.copy_soon)
            self.restyle()

    def restyle(self) -> None:
        if self.tab:
            self.tab.stage.set_style(self._style_for(self.size()))
            self.restyled.emit()
            self.copy_soon()

    def copy_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _copy(self) -> None:
        if self.tab:
            room, smooth = self._console.preview.size(), Qt.TransformationMode.SmoothTransformation
            self._console.preview.setPixmap(self.grab().scaled(room, Qt.AspectRatioMode.KeepAspectRatio, smooth))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.restyle()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._stop()
