"""Asks who the students are, and writes the current tab as their homework or adds them to an earlier one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QLineEdit, QSpinBox, QWidget

from betahat.export.exporter import Exporter
from betahat.running.progress import wait_for
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry, literal
from betahat.widgets.controls import button, choose, column, label, row
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.experiments.setup import SEED, Setup, about_data
from simcore.teaching.homework import MOST_STUDENTS, Homework, secret_seed


class HomeworkDialog(QDialog):
    def __init__(self, parent: QWidget, dialogs: FileDialogs, homework: Homework, folder: Path | None = None) -> None:
        """With a `folder`, the homework is the earlier one in it."""
        super().__init__(parent)
        self.setWindowTitle(f"Add students to {folder.name}" if folder else "Homework")
        self._dialogs = dialogs
        self._roster: list[str] = []
        self.count = QSpinBox(minimum=1, maximum=MOST_STUDENTS, value=30)
        self.count.setAccessibleName("Students")
        self.count.valueChanged.connect(lambda: self._use([]))
        self.seed = QLineEdit(placeholderText="a new, secret one")
        self.seed.setAccessibleName("Seed")
        self.who, self.problem = label(wrap=True), label(wrap=True, alert=True)
        names = ", ".join([*homework.names[:12], "…"] if len(homework.names) > 12 else homework.names)
        about = f"Each student gets a file of up to {homework.process.n:,} rows with the columns {names}. " + (
            "The folder keeps its seed and settings, and no earlier file changes but for the key."
            if folder
            else "You get one key. The folder remembers the seed, so that you can add students later."
        )
        write = button("Add them" if folder else "Choose a folder…", self.accept)
        write.setDefault(True)
        top = row(label("Students"), self.count, label("or"), button("Open a roster…", self.open_roster), None)
        seed = [] if folder else [row(label("Seed"), self.seed, grow=self.seed)]
        foot = row(None, button("Cancel", self.reject), write)
        parts = (label(about, wrap=True), top, self.who, *seed, self.problem, None, foot)
        self.setLayout(column(*parts, margin=12, gap=10))
        self.resize(64 * self.fontMetrics().averageCharWidth(), 17 * self.fontMetrics().height())
        self.finished.connect(self.deleteLater)
        self._use([])

    def chosen_seed(self) -> int:
        """Raises InputError."""
        return int(SEED.parse(self.seed.text())) if self.seed.text().strip() else secret_seed()

    def accept(self) -> None:
        try:
            self.chosen_seed()
        except InputError as error:
            self.problem.setText(str(error))
        else:
            super().accept()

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
        from simcore.export.roster import read_roster
        from simcore.tables.options import Ambiguous

        try:
            self._use(wait_for(self, f"Reading {path.name}", partial(read_roster, path, id_column)))
        except Ambiguous as error:
            answers = {literal(answer.text): answer.text for answer in error.answers}
            if chosen := answers.get(choose(self, error.question, *answers, "Cancel")):
                self._read(path, chosen)
        except (InputError, Cancelled) as error:
            self.problem.setText(str(error))


def _write_new(setup: Setup, seed: int, students: list[str], folder: Path) -> str:
    from simcore.export.homework import write_homework

    return write_homework(Homework.new(setup.changed({"seed": seed})), students, folder)


class HomeworkExport:
    def __init__(self, parent: QWidget, tabs: Tabs, exporter: Exporter, toast: Toast, dialogs: FileDialogs) -> None:
        self._parent = parent
        self._tabs = tabs
        self._exporter = exporter
        self._toast = toast
        self._dialogs = dialogs

    def commands(self) -> list[Entry]:
        return [Command("Write &homework…", self.open), Command("Add students to a home&work…", self.add)]

    def _ask(self, homework: Homework, then: Callable[[list[str], int], None], folder: Path | None = None) -> None:
        """`then` takes the students, and the seed for a new homework."""

        def accepted() -> None:
            students, seed = dialog.students, dialog.chosen_seed()  # now, since a question outlives the dialog
            if self._exporter.may_hand_out(about_data([homework.setup])):
                then(students, seed)

        dialog = HomeworkDialog(self._parent, self._dialogs, homework, folder)
        dialog.accepted.connect(accepted)
        dialog.open()

    def open(self) -> None:
        setup = self._tabs.current.player.setup

        def write(students: list[str], seed: int) -> None:
            work = partial(_write_new, setup, seed, students)
            folder = self._dialogs.new_folder("Write into a new folder inside…", f"homework-{setup.experiment.name}")
            self._exporter.write(folder, work, note="Hand out only the folder “students”.", lane="homework")

        try:
            self._ask(Homework(setup), write)
        except InputError as error:
            self._toast.show_error(error)

    def add(self) -> None:
        from simcore.export.homework import add_students
        from simcore.export.homework_record import earlier_homework

        def write(homework: Homework, students: list[str], seed: int) -> None:
            self._exporter.write(folder, partial(add_students, homework, students), lane="homework")

        if not (folder := self._dialogs.existing_folder("Choose the folder of the homework")):
            return
        read = partial(earlier_homework, folder, self._tabs.current.player.setup)
        try:
            if homework := wait_for(self._parent, f"Reading {folder.name}", read):
                self._ask(homework, partial(write, homework), folder)
            else:
                self._toast.say(f"{folder} holds no homework. Choose the folder that has its key.csv.", stay=True)
        except InputError as error:
            self._toast.show_error(error)
        except Cancelled:
            pass
