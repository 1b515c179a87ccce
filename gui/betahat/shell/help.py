"""The Help menu's commands."""

from typing import TYPE_CHECKING

from PySide6 import QtCore
from PySide6.QtCore import QProcess, Qt, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from betahat.widgets.controls import button, column, row
from betahat_resources import MANUAL
from simcore.version import __version__

if TYPE_CHECKING:
    from betahat.shell.window import Window


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Betahat manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.browser = QTextBrowser(openExternalLinks=True)
        self.browser.setAccessibleName("Manual")
        self.browser.document().setDocumentMargin(18)
        self.browser.sourceChanged.connect(self._space_paragraphs)
        self.browser.setSource(QUrl.fromLocalFile(MANUAL / "manual.md"))
        buttons = row(button("Back", self.browser.backward), button("Contents", self.browser.home), None)
        buttons.addWidget(button("Close", self.close))
        self.setLayout(column(self.browser, buttons, margin=8))
        self.resize(parent.size() * 0.8)

    def _space_paragraphs(self) -> None:
        """Qt sets Markdown with no room between paragraphs."""
        block, gap = self.browser.document().begin(), self.fontMetrics().height()
        while block.isValid():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            if not (cursor.currentTable() or block.textList() or spacing.nonBreakableLines()):
                spacing.setTopMargin(gap * (1.1 if spacing.headingLevel() else 0.5))
                spacing.setBottomMargin(gap * 0.5)
                cursor.setBlockFormat(spacing)
            block = block.next()


def about(parent: QWidget) -> None:
    text = (
        f"<h3>Betahat {__version__}</h3><p>Shows a room how least squares behaves.</p>"
        f"<p>Built on NumPy, SciPy, Matplotlib, pyqtgraph and ziamath, and on Qt {QtCore.qVersion()} "
        "with PySide6 under the LGPL, version 3.</p>"
    )
    QMessageBox.about(parent, "About Betahat", text)


def change_shortcut(window: "Window", wanted: bool) -> None:
    from betahat.system import desktop_icon

    window.jobs.start(desktop_icon.install if wanted else desktop_icon.remove, window.toast.say)


def test_this_computer(window: "Window") -> None:
    from betahat.system import desktop_icon

    def ended() -> None:
        verdict = bytes(process.readAllStandardOutput().data()).decode(errors="replace").strip()
        window.toast.say(verdict or f"The self-test ended with code {process.exitCode()}.", stay=True)
        process.deleteLater()

    process, (program, *arguments) = QProcess(window), desktop_icon.command()
    process.finished.connect(ended)
    process.start(program, [*arguments, "--self-test"])
    window.toast.say("Testing in a second window. It takes about a minute.", stay=True)
