"""“Show the code”."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTabWidget, QWidget

from betahat.export.exporter import Exporter
from betahat.running.jobs import Jobs
from betahat.system.fonts import fixed_width
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry
from betahat.widgets.controls import button, column, label, row
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.style import Style
from simcore.disk.atomic import write_text
from simcore.experiments.setup import Setup, about_data
from simcore.scripts.languages import LANGUAGES
from simcore.scripts.writer import DIFFERENT_NUMBERS, script

_LONGEST_SHOWN = 200_000  # characters; a script can embed a large data set


class CodeDialog(QDialog):
    def __init__(
        self, parent: QWidget, dialogs: FileDialogs, exporter: Exporter, style: Style, setup: Setup, scripts: list[str]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("The code")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._dialogs = dialogs
        self._exporter = exporter
        self._name, self._scripts = setup.experiment.name, scripts
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Language")
        font = fixed_width(style.em)
        for language, text in zip(LANGUAGES, scripts, strict=True):
            half = _LONGEST_SHOWN // 2
            shown = (
                text if len(text) <= 2 * half else f"{text[:half]}\n… (Copy and Save give all of it) …\n{text[-half:]}"
            )
            page = QPlainTextEdit(shown, readOnly=True, tabChangesFocus=True)
            page.setFont(font)
            page.setAccessibleName(f"{language.name} script")
            self.pages.addTab(page, language.name)
        self._about_data = about_data([setup])
        note = label(f"{DIFFERENT_NUMBERS} {self._about_data}", wrap=True)
        buttons = row(
            note, button("Copy", self.copy), button("Save…", self.save), button("Close", self.close), grow=note
        )
        self.setLayout(column(self.pages, buttons, margin=8))
        self.resize(parent.size() * 0.85)

    def copy(self) -> None:
        QGuiApplication.clipboard().setText(self._scripts[self.pages.currentIndex()])

    def save(self) -> None:
        language, text = LANGUAGES[self.pages.currentIndex()], self._scripts[self.pages.currentIndex()]
        path = self._dialogs.to_save("Save script", self._name, {language.ending: f"{language.name} script"})
        self._exporter.write(path, partial(write_text, text=text), note=self._about_data, lane="code")


class CodeViewer:
    def __init__(
        self,
        parent: QWidget,
        tabs: Tabs,
        jobs: Jobs,
        dialogs: FileDialogs,
        exporter: Exporter,
        style: Callable[[], Style],
    ) -> None:
        self._parent = parent
        self._tabs = tabs
        self._jobs = jobs
        self._dialogs = dialogs
        self._exporter = exporter
        self._style = style

    def commands(self) -> list[Entry]:
        return [Command("Show the &code", self.open, ["Ctrl+K"])]

    def open(self) -> None:
        setup = self._tabs.current.player.setup

        def show(scripts: list[str]) -> None:
            CodeDialog(self._parent, self._dialogs, self._exporter, self._style(), setup, scripts).show()

        self._jobs.start(lambda: [script(setup, one) for one in LANGUAGES], show, title="Writing the code", lane="code")
