"""“Show the code”."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QTabWidget

from betahat.widgets.controls import button, column, label, row
from simcore.files.atomic import write_text
from simcore.scripts.languages import LANGUAGES
from simcore.scripts.writer import DIFFERENT_NUMBERS, script
from simcore.study.experiment import Setup, about_data

if TYPE_CHECKING:
    from betahat.shell.window import Window

_LONGEST_SHOWN = 200_000  # characters; a script can embed a large data set


def show_code(window: "Window") -> None:
    setup = window.tab.player.setup
    window.jobs.start(
        lambda: [script(setup, one) for one in LANGUAGES],
        lambda scripts: CodeDialog(window, setup, scripts).show(),
        title="Writing the code",
        lane="code",
    )


class CodeDialog(QDialog):
    def __init__(self, window: "Window", setup: Setup, scripts: list[str]) -> None:
        super().__init__(window)
        self.setWindowTitle("The code")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window, self._name, self._scripts = window, setup.experiment.name, scripts
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Language")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(window.current_style.em)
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
        self.resize(window.size() * 0.85)

    def copy(self) -> None:
        QGuiApplication.clipboard().setText(self._scripts[self.pages.currentIndex()])

    def save(self) -> None:
        language, text = LANGUAGES[self.pages.currentIndex()], self._scripts[self.pages.currentIndex()]
        path = self._window.dialogs.to_save("Save script", self._name, {language.ending: f"{language.name} script"})
        self._window.exporter.write(path, partial(write_text, text=text), note=self._about_data, lane="code")
