"""Asks for a scene's words, its panels, the setting that it offers, and what it shows when."""

from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QGridLayout, QPlainTextEdit, QWidget

from betahat.lecture.words_dialog import WordsDialog, entry
from betahat.widgets.commands import literal
from betahat.widgets.controls import column, combo, label, row, tick_box
from simcore.figure.report import Report, focus_of
from simcore.model.datasets import tidy
from simcore.teaching.lecture import MAX_NOTES, MAX_TEXT, MAX_TITLE, Scene
from simcore.teaching.story import LETTERS, MAX_NAME, names_from
from simcore.teaching.what_if import key_setting, movable


class SceneDialog(WordsDialog):
    def __init__(self, scene: Scene, report: Report | None, parent: QWidget, is_new: bool = False) -> None:
        """`report` has the panels to offer. A new scene with none chosen starts with those that matter most."""
        super().__init__("Scene", parent)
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
        self.names = {one: entry(f"Name of {one}", dict(scene.staging.names).get(one, ""), MAX_NAME) for one in LETTERS}
        self.sample_first = tick_box("Show the points of the first sample with the question")
        self.sample_first.setChecked(scene.staging.sample_first)
        self.process_last = tick_box("Keep the process and the truth back until the answer")
        self.process_last.setChecked(scene.staging.process_last)
        self.notes.textChanged.connect(self._check_notes)
        form = QFormLayout(self)
        for field in (self.title, self.question, self.answer, self.notes, self.setting):
            form.addRow(field.accessibleName(), field)
        if self.panels:
            form.addRow("Panels", grid)
        if scene.staging.names or not (scene.setup.is_typed or scene.setup.experiment.is_observed):
            form.addRow(
                "Names", row(*(part for one, field in self.names.items() for part in (label(f"{one} is"), field)))
            )
        form.addRow("Order", column(self.sample_first, self.process_last))
        form.addRow(self._buttons)
        self.title.selectAll()
        self._offered = self._words()

    def _check_notes(self) -> None:
        self._object("" if len(self.notes.toPlainText()) <= MAX_NOTES else f"Notes hold {MAX_NOTES:,} characters")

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
            names=names_from({letter: tidy(field.text()) for letter, field in self.names.items()}),
            sample_first=self.sample_first.isChecked(),
            process_last=self.process_last.isChecked(),
        )
        return (
            replace(self._scene, title=self.title.text(), staging=staging, notes=self.notes.toPlainText())
            if accepted
            else None
        )
