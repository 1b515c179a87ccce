"""Asks who the students are, and writes the current tab as their homework."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QSpinBox, QWidget

from betahat.export.exporter import Exporter
from betahat.running.progress import wait_for
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry, literal
from betahat.widgets.controls import button, choose, column, label, row
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.homework import MOST_STUDENTS, Homework


class HomeworkDialog(QDialog):
    def __init__(self, parent: QWidget, dialogs: FileDialogs, homework: Homework, seed: int) -> None:
        super().__init__(parent)
        self.setWindowTitle("Homework")
        self._dialogs = dialogs
        self._roster: list[str] = []
        self.count = QSpinBox(minimum=1, maximum=MOST_STUDENTS, value=30)
        self.count.setAccessibleName("Students")
        self.count.valueChanged.connect(lambda: self._use([]))
        self.who, self.problem = label(wrap=True), label(wrap=True, alert=True)
        about = (
            f"Each student gets a file of {homework.process.n:,} rows with the columns {', '.join(homework.names[:12])}"
            f"{', …' if len(homework.names) > 12 else ''}, and you get one key. A student’s data depend on the seed, "
            f"{seed}, and their ID alone."
        )
        write = button("Choose a folder…", self.accept)
        write.setDefault(True)
        top = row(label("Students"), self.count, label("or"), button("Open a roster…", self.open_roster), None)
        foot = row(None, button("Cancel", self.reject), write)
        self.setLayout(column(label(about, wrap=True), top, self.who, self.problem, None, foot, margin=12, gap=10))
        self.resize(60 * self.fontMetrics().averageCharWidth(), 15 * self.fontMetrics().height())
        self.finished.connect(self.deleteLater)
        self._use([])

    @property
    def students(self) -> list[str]:
        return self._roster or [str(number) for number in range(1, self.count.value() + 1)]

    def _use(self, roster: list[str]) -> None:
        if roster:
            self.count.setValue(len(roster))
        self._roster, students = roster, roster or self.students
        self.who.setText(f"IDs: {', '.join(students if len(students) < 6 else [*students[:3], '…', students[-1]])}")
        self.problem.clear()

    def open_roster(self) -> None:
        if path := self._dialogs.to_open(
            "Open a roster", "Lists (*.csv *.txt *.tsv *.xlsx *.xls *.ods);;All files (*)"
        ):
            self._read(path)

    def _read(self, path: Path, id_column: str = "") -> None:
        from simcore.files.roster import read_roster
        from simcore.files.tables.options import Ambiguous

        try:
            self._use(wait_for(self, f"Reading {path.name}", partial(read_roster, path, id_column)))
        except Ambiguous as error:
            answers = {literal(answer.text): answer.text for answer in error.answers}
            if chosen := answers.get(choose(self, error.question, *answers, "Cancel")):
                self._read(path, chosen)
        except (InputError, Cancelled) as error:
            self.problem.setText(str(error))


class HomeworkExport:
    def __init__(self, parent: QWidget, tabs: Tabs, exporter: Exporter, toast: Toast, dialogs: FileDialogs) -> None:
        self._parent = parent
        self._tabs = tabs
        self._exporter = exporter
        self._toast = toast
        self._dialogs = dialogs

    def commands(self) -> list[Entry]:
        return [Command("Write &homework…", self.open)]

    def open(self) -> None:
        from simcore.files.homework import write_homework

        setup = self._tabs.current.player.setup
        try:
            dialog = HomeworkDialog(self._parent, self._dialogs, Homework(setup), setup["seed"])
        except InputError as error:
            self._toast.show_error(error)
            return

        def write() -> None:
            work, stem = partial(write_homework, setup, dialog.students), f"homework-{setup.experiment.name}"
            note = "Hand out only the folder “students”."
            self._exporter.write(
                self._dialogs.new_folder("Write into a new folder inside…", stem), work, note=note, lane="homework"
            )

        dialog.accepted.connect(write)
        dialog.open()
