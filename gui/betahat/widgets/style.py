"""Sizes and colours of everything on screen."""

from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPalette
from PySide6.QtWidgets import QApplication

from betahat.system.fonts import FAMILY
from simcore.figure.lettering import Letters, Measure
from simcore.figure.theme import DARK, LIGHT, Role, Theme

_EIGHTEEN_POINTS = 24  # pixels, which Qt counts at 96 to the inch on any screen


@lru_cache(maxsize=64)
def _font(pixels: int, bold: bool) -> QFont:
    font = QFont(FAMILY)
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)  # so that widths scale with the size
    return font


@lru_cache(maxsize=64)
def _metrics(pixels: int, bold: bool) -> QFontMetricsF:
    return QFontMetricsF(_font(pixels, bold))


@lru_cache(maxsize=32)
def _measure(pixels: int) -> Measure:
    @lru_cache(maxsize=2048)
    def measure(text: str, bold: bool) -> float:
        return _metrics(pixels, bold).horizontalAdvance(text) / pixels

    return measure


@dataclass(frozen=True)
class Style:
    theme: Theme = LIGHT
    em: int = 14  # the size of text on the stage, in pixels
    controls: int = 13  # and in the controls around it
    presenting: bool = False

    @classmethod
    def fitting(cls, window: QSize, dark: bool, zoom: float, presenting: bool) -> "Style":
        """Text grows with the window, since a large window is usually a projector."""
        growth = min(max(min(window.width() / 1280, window.height() / 720), 1), 2.5)
        em = round(zoom * (max(_EIGHTEEN_POINTS, 21.5 * growth) if presenting else 14 * growth))
        if presenting:
            em = max(em, _EIGHTEEN_POINTS)
        controls = min(round(13 * growth**0.6 * zoom), max(window.width() // 78, 11))
        return cls(DARK if dark else LIGHT, em, controls, presenting)

    @property
    def line(self) -> float:
        return self.em / 5.6

    def font(self, scale: float = 1.0, bold: bool = False) -> QFont:
        return _font(round(self.em * scale), bold)

    def metrics(self, scale: float = 1.0, bold: bool = False) -> QFontMetricsF:
        return _metrics(round(self.em * scale), bold)

    @property
    def measure(self) -> Measure:
        return _measure(self.em)

    def font_of(self, letters: Letters) -> QFont:
        """Rounded down, so that they keep within their box."""
        return _font(int(self.em * letters.size), letters.bold)

    def colour(self, role: Role, opacity: float = 1.0) -> QColor:
        colour = QColor(self.theme.colour(role))
        colour.setAlphaF(min(opacity, 1))
        return colour

    def apply(self) -> None:
        """Styles the controls of the whole application."""
        theme, roles = self.theme, QPalette.ColorRole
        panel, button = ("#202229", "#33363F") if theme.dark else ("#F3F3F7", "#FBFBFD")
        palette = QPalette(QColor(button), QColor(panel))
        for colour, members in {
            theme.text: (roles.WindowText, roles.Text, roles.ButtonText, roles.ToolTipText),
            theme.background: (roles.Base, roles.ToolTipBase, roles.HighlightedText),
            theme.colour(Role.SIMULATED): (roles.Highlight, roles.Link, roles.Accent),
            theme.alert: (roles.BrightText,),
            theme.muted: (roles.PlaceholderText,),
        }.items():
            for role in members:
                palette.setColor(role, QColor(colour))
        for role in (roles.WindowText, roles.Text, roles.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8A8A92"))
        if QApplication.palette() != palette:
            QApplication.setPalette(palette)
        if QApplication.font().pixelSize() != self.controls:
            QApplication.setFont(_font(self.controls, False))
