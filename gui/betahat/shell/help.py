"""The Help menu's commands."""

from functools import partial

from PySide6 import QtCore
from PySide6.QtCore import QByteArray, QProcess, Qt, QUrl
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from betahat.running.jobs import Jobs
from betahat.system.keys import with_own_keys
from betahat.widgets.commands import SEPARATOR, Command, Entry
from betahat.widgets.controls import button, column, row
from betahat.widgets.messages import Toast
from betahat_resources import MANUAL
from simcore.version import __version__


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        found = super().loadResource(kind, name)
        is_page = kind == QTextDocument.ResourceType.MarkdownResource and isinstance(found, QByteArray)
        return with_own_keys(bytes(found.data()).decode()) if is_page else found


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Betahat manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.browser = _Browser(openExternalLinks=True)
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
        f"<p>Built on NumPy, SciPy, Matplotlib, pyqtgraph, python-pptx and ziamath, and on Qt {QtCore.qVersion()} "
        "with PySide6 under the LGPL, version 3.</p>"
    )
    QMessageBox.about(parent, "About Betahat", text)


def change_desktop_icon(jobs: Jobs, toast: Toast, wanted: bool) -> None:
    from betahat.system import desktop_icon

    jobs.start(desktop_icon.install if wanted else desktop_icon.remove, toast.say)


def test_this_computer(parent: QWidget, toast: Toast) -> None:
    from betahat.system import desktop_icon

    def ended() -> None:
        verdict = bytes(process.readAllStandardOutput().data()).decode(errors="replace").strip()
        toast.say(verdict or f"The self-test ended with code {process.exitCode()}.", stay=True)
        process.deleteLater()

    program, *arguments = desktop_icon.command()
    process = QProcess(parent)
    process.finished.connect(ended)
    process.start(program, [*arguments, "--self-test"])
    toast.say("Testing in a second window. It takes a minute or two.", stay=True)


def help_commands(parent: QWidget, jobs: Jobs, toast: Toast) -> list[Entry]:
    return [
        Command("&Manual", lambda: Manual(parent).show(), ["F1"]),
        Command("The &last message again", toast.repeat),
        Command("&Test this computer", partial(test_this_computer, parent, toast)),
        SEPARATOR,
        Command("Put an &icon on the desktop", partial(change_desktop_icon, jobs, toast, wanted=True)),
        Command("&Remove the icon", partial(change_desktop_icon, jobs, toast, wanted=False)),
        SEPARATOR,
        Command("&About Betahat", partial(about, parent)),
    ]
