"""Asks for the words of a lecture's title slide and closing slide."""

from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QWidget

from betahat.lecture.words_dialog import WordsDialog, entry
from simcore.teaching.lecture import MAX_POINTS, MAX_TEXT, Lecture


class CardsDialog(WordsDialog):
    def __init__(self, lecture: Lecture, parent: QWidget) -> None:
        super().__init__("Title and closing slides", parent)
        self._lecture = lecture
        self.opening = entry("Under the title", lecture.opening, MAX_TEXT)
        self.opening.setPlaceholderText("What the lecture asks. Left empty, there is no title slide")
        points = [*lecture.learnt, *[""] * MAX_POINTS][:MAX_POINTS]
        self.learnt = [entry(f"Learnt {number}", point, MAX_TEXT) for number, point in enumerate(points, start=1)]
        self.learnt[0].setPlaceholderText("A point to take home. With none, there is no closing slide")
        form = QFormLayout(self)
        for field in (self.opening, *self.learnt):
            form.addRow(field.accessibleName(), field)
        form.addRow(self._buttons)
        self._offered = self._words()

    def ask(self) -> Lecture | None:
        accepted = self.exec()
        self.deleteLater()
        learnt = tuple(filter(None, (field.text().strip() for field in self.learnt)))
        return replace(self._lecture, opening=self.opening.text().strip(), learnt=learnt) if accepted else None
