"""Saves the open lecture as handouts, as slides, or as the students’ copy."""

from functools import partial
from pathlib import Path

from betahat.export.exporter import Exporter
from betahat.lecture.document import KINDS, LectureDocument
from betahat.widgets.commands import Command, Entry, Submenu
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.engine.budget import Budget
from simcore.figure.destinations import PAPERS, Paper
from simcore.files import export
from simcore.files.lectures import write_students_copy
from simcore.teaching.lecture import Lecture

_SLIDES = {".pptx": "PowerPoint deck", ".pdf": "PDF, a page for each click"}


def _write_handouts(lecture: Lecture, budget: Budget, paper: Paper, path: Path) -> str:
    from simcore.files.handout import write_handouts

    return write_handouts(lecture, path, confirmed=True, budget=budget, paper=paper)


def _write_slides(lecture: Lecture, budget: Budget, path: Path) -> str:
    from simcore.files.slides import write_slides

    return write_slides(lecture, path, budget)


class LectureExports:
    def __init__(
        self, document: LectureDocument, exporter: Exporter, toast: Toast, dialogs: FileDialogs, budget: Budget
    ) -> None:
        self._document = document
        self._exporter = exporter
        self._toast = toast
        self._dialogs = dialogs
        self._budget = budget

    def commands(self) -> list[Entry]:
        return [
            Submenu("Save &handout", [Command(f"&{one.name}…", partial(self.handout, one)) for one in PAPERS.values()]),
            Command("Save sl&ides…", self.slides),
            Command("Save the st&udents’ copy…", self.students_copy),
        ]

    def _path(self, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
        self._document.commit_requested.emit()
        if not self._document.lecture.scenes:
            self._toast.say("That is made of a lecture’s scenes. Open a lecture, or add a scene first.")
            return None
        return self._dialogs.to_save(title, stem, kinds)

    def handout(self, paper: Paper = PAPERS["a4"]) -> None:
        path = self._path("Save handout", "handout", {".pdf": "PDF document"})
        if path and self._dialogs.may_replace(twin := export.teacher_path(path)):
            write = partial(_write_handouts, self._document.lecture, self._budget, paper)
            self._exporter.write(path, write, also=f" and {twin.name}")

    def slides(self) -> None:
        path, lecture = self._path("Save slides", "slides", _SLIDES), self._document.lecture
        has_notes = path and path.suffix.lower() == ".pptx" and any(scene.notes for scene in lecture.scenes)
        note = "Your private notes are its speaker’s notes." if has_notes else ""
        self._exporter.write(path, partial(_write_slides, lecture, self._budget), note=note)

    def students_copy(self) -> None:
        path, document = self._path("Save the students’ copy", "students", KINDS), self._document
        write = partial(write_students_copy, document.lecture, document.source)
        self._exporter.write(path, write, note=document.lecture.about_data(), lane="copy")
