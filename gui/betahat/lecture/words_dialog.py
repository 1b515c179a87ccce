"""A dialog in which a lecturer types words, and which does not lose them to a stray Esc."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from betahat.widgets.controls import choose

KEEP, DISCARD, GO_ON = "Keep it", "Discard it", "Go on typing"


def entry(name: str, text: str, longest: int) -> QLineEdit:
    made = QLineEdit(text, maxLength=longest)
    made.setAccessibleName(name)
    made.setCursorPosition(0)
    return made


class WordsDialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 100)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(lambda: self.done(QDialog.DialogCode.Rejected))
        self._offered: list[str] = []  # its words when it opened

    def _words(self) -> list[str]:
        lines = [field.text() for field in self.findChildren(QLineEdit)]
        return [*lines, *(field.toPlainText() for field in self.findChildren(QPlainTextEdit))]

    def _object(self, problem: str) -> None:
        """It stands on the OK button, which works only if there is none."""
        ok = self._buttons.button(QDialogButtonBox.StandardButton.Ok)
        ok.setEnabled(not problem)
        ok.setText(problem or "OK")

    def reject(self) -> None:
        """By Esc or the window's cross, which unlike Cancel ask before typed words are lost."""
        if self._words() == self._offered:
            super().reject()
            return
        answer = choose(self, "Keep what you typed?", KEEP, DISCARD, GO_ON)
        if answer == KEEP:
            self._buttons.button(QDialogButtonBox.StandardButton.Ok).click()
        elif answer == DISCARD:
            super().reject()
