"""Colours a model’s text. A fit has the colour that it has in the plots."""

from PySide6.QtGui import QColor, QFont, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from simcore.editing.completion import defined_name, is_fit, pieces
from simcore.figure.theme import LIGHT, Role, Theme
from simcore.results.simulation import fit_role


def to_qt(text: str, place: int) -> int:
    """Qt counts a character beyond 16 bits twice."""
    return len(text[:place].encode("utf-16-le", "surrogatepass")) // 2


def from_qt(text: str, place: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * place].decode("utf-16-le", "surrogatepass"))


def _look(colour: str, bold: bool = False, italic: bool = False) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setForeground(QColor(colour))
    look.setFontWeight(QFont.Weight.Bold if bold else QFont.Weight.Normal)
    look.setFontItalic(italic)
    return look


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._theme = LIGHT

    def set_theme(self, theme: Theme) -> None:
        if theme != self._theme:
            self._theme = theme
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        """A line’s state is the number of fits so far."""
        theme, own, fits = self._theme, pieces(text), max(self.previousBlockState(), 0)
        ink = theme.colour(fit_role(fits)) if is_fit(own) else theme.text
        self.setCurrentBlockState(fits + is_fit(own))
        looks = {
            "comment": _look(theme.muted, italic=True),
            "number": _look(theme.colour(Role.SAMPLE)),
            "word": _look(theme.colour(Role.TEXTBOOK), bold=True),
            "function": _look(ink if is_fit(own) else theme.colour(Role.TEXTBOOK)),
        }
        plain, defined, wide = _look(ink), defined_name(own), max(text, default="") > "\uffff"
        for piece in own:
            start, end = (to_qt(text, place) if wide else place for place in piece[:2])
            self.setFormat(
                start, end - start, _look(ink, bold=True) if piece is defined else looks.get(piece.kind, plain)
            )
