"""Saves the open lecture as handouts for the class and the teacher."""

from functools import partial
from pathlib import Path

from betahat.export.exporter import Exporter
from betahat.lecture.document import LectureDocument
from betahat.widgets.commands import Command, Entry
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.engine.budget import Budget
from simcore.files import export
from simcore.teaching.lecture import Lecture


def _write(lecture: Lecture, budget: Budget, path: Path) -> str:
    from simcore.files.handout import write_handouts

    return write_handouts(lecture, path, confirmed=True, budget=budget)


class Handout:
    def __init__(
        self, document: LectureDocument, exporter: Exporter, toast: Toast, dialogs: FileDialogs, budget: Budget
    ) -> None:
        self._document = document
        self._exporter = exporter
        self._toast = toast
        self._dialogs = dialogs
        self._budget = budget

    def commands(self) -> list[Entry]:
        return [Command("Save &handout…", self.save)]

    def save(self) -> None:
        lecture = self._document.lecture
        if not lecture.scenes:
            self._toast.say("A handout is made of a lecture’s scenes. Open a lecture, or add a scene first.")
            return
        path = self._dialogs.to_save("Save handout", "handout", {".pdf": "PDF document"})
        if path and self._dialogs.may_replace(export.teacher_path(path)):
            also = f" and {export.teacher_path(path).name}"
            self._exporter.write(path, partial(_write, lecture, self._budget), also=also)
