"""Asks for a scene's words, its panels and the setting that it offers."""

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from betahat.widgets.commands import literal
from betahat.widgets.controls import choose, combo, tick_box
from simcore.figure.report import Report, focus_of
from simcore.teaching.lecture import MAX_NOTES, MAX_TEXT, MAX_TITLE, Scene
from simcore.teaching.what_if import key_setting, movable

KEEP, DISCARD, GO_ON = "Keep it", "Discard it", "Go on typing"


def entry(name: str, text: str, longest: int) -> QLineEdit:
    made = QLineEdit(text, maxLength=longest)
    made.setAccessibleName(name)
    made.setCursorPosition(0)
    return made


class SceneDialog(QDialog):
    def __init__(self, scene: Scene, report: Report | None, parent: QWidget, is_new: bool = False) -> None:
        """`report` has the panels to offer. A new scene with none chosen starts with those that matter most."""
        super().__init__(parent)
        self.setWindowTitle("Scene")
        self._scene = scene
        self.title = entry("Title", scene.title, MAX_TITLE)
        self.question = entry("Question", scene.question, MAX_TEXT)
        self.answer = entry("Answer", scene.staging.answer, MAX_TEXT)
        self.answer.setPlaceholderText("Shown with the theory. Mathematics goes between $ signs")
        self.notes = QPlainTextEdit(scene.notes, tabChangesFocus=True, placeholderText="Only you see these")
        self.notes.setAccessibleName("Private notes")
        self.notes.setFixedHeight(5 * self.fontMetrics().height())
        self.setting = combo("Setting to move", [(key, param.label) for key, param in movable(scene.setup).items()])
        self._usual = param.key if (param := key_setting(scene.setup, scene.staging)) else ""
        self.setting.setCurrentIndex(self.setting.findData(self._usual))
        self.panels = {panel.key: tick_box(literal(panel.title)) for panel in report.all_panels} if report else {}
        good = (
            [panel.key for panel in focus_of(report)] if report and is_new and not scene.setup.is_typed else self.panels
        )
        grid = QGridLayout()
        for place, (key, box) in enumerate(self.panels.items()):
            box.setChecked(key in (scene.staging.panels or good))
            grid.addWidget(box, *divmod(place, 2))
        self._ticked = None if is_new else self._chosen()
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(lambda: self.done(QDialog.DialogCode.Rejected))
        self.notes.textChanged.connect(self._check_notes)
        form = QFormLayout(self)
        for field in (self.title, self.question, self.answer, self.notes, self.setting):
            form.addRow(field.accessibleName(), field)
        if self.panels:
            form.addRow("Panels", grid)
        form.addRow(self._buttons)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 100)
        self.title.selectAll()
        self._offered = self._words()

    def _words(self) -> list[str]:
        return [self.title.text(), self.question.text(), self.answer.text(), self.notes.toPlainText()]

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

    def _check_notes(self) -> None:
        fits, ok = len(self.notes.toPlainText()) <= MAX_NOTES, self._buttons.button(QDialogButtonBox.StandardButton.Ok)
        ok.setEnabled(fits)
        ok.setText("OK" if fits else f"Notes hold {MAX_NOTES:,} characters")

    def _chosen(self) -> tuple[str, ...]:
        keys = tuple(key for key, box in self.panels.items() if box.isChecked())
        return () if len(keys) == len(self.panels) else keys

    def ask(self) -> Scene | None:
        """What is left as it was offered stays as the scene had it."""
        accepted, old = self.exec(), self._scene.staging
        self.deleteLater()
        staging = replace(
            old,
            question=self.question.text(),
            answer=self.answer.text(),
            panels=old.panels if self._chosen() == self._ticked or not self.panels else self._chosen(),
            setting=old.setting if (chosen := self.setting.currentData() or "") == self._usual else chosen,
        )
        return (
            replace(self._scene, title=self.title.text(), staging=staging, notes=self.notes.toPlainText())
            if accepted
            else None
        )
