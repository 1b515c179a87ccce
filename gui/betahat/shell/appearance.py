"""The style in force. It follows the window’s size, the user’s zoom and theme, and presenting."""

from functools import partial

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtWidgets import QWidget

from betahat.shell.preferences import Preferences
from betahat.widgets.commands import Command, Entry
from betahat.widgets.style import Style


class Appearance(QObject):
    changed = Signal()

    def __init__(self, window: QWidget, preferences: Preferences, size: QSize) -> None:
        """`size` is the one that the window is about to get."""
        super().__init__(window)
        self._window = window
        self._preferences = preferences
        self.presenting = False
        self.style = Style.fitting(size, preferences.dark, preferences.zoom, self.presenting)
        self.style.apply()

    def commands(self) -> list[Entry]:
        preferences = self._preferences
        return [
            Command("&Larger", lambda: self.restyle(zoom=preferences.zoom + 0.1), ["Ctrl++", "Ctrl+="]),
            Command("&Smaller", lambda: self.restyle(zoom=preferences.zoom - 0.1), ["Ctrl+-"]),
            Command("&Usual size", partial(self.restyle, zoom=1), ["Ctrl+0"]),
            Command("&Dark or light", lambda: self.restyle(dark=not preferences.dark), ["D"]),
        ]

    def slide_style(self, size: QSize) -> Style:
        return Style.fitting(size, self._preferences.dark, self._preferences.zoom, presenting=True)

    def restyle(self, dark: bool | None = None, zoom: float | None = None) -> None:
        preferences = self._preferences
        if dark is not None:
            preferences.dark = dark
        preferences.zoom = round(min(max(zoom or preferences.zoom, 0.7), 2.0), 2)
        style = Style.fitting(self._window.size(), preferences.dark, preferences.zoom, self.presenting)
        if style != self.style:
            self.style = style
            style.apply()
            self.changed.emit()
