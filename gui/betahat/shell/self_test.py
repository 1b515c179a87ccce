"""`betahat --self-test`: every tab, through the real worker, into every export format."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QMessageBox

from betahat.shell.window import Window
from betahat.widgets.controls import ask
from betahat_resources import MANUAL
from simcore.estimators.data.formulas import Formulas
from simcore.experiments import experiments
from simcore.files import export
from simcore.files.handout import write_handouts
from simcore.files.lectures import read_lecture, shipped
from simcore.files.tables.columns import read_for
from simcore.files.tables.layout import find_layout
from simcore.files.tables.options import Options
from simcore.files.tables.sources import open_source
from simcore.teaching.lecture import MAX_SCENES

_TIMEOUT = 120  # seconds for any one step, on a slow machine


class SelfTest:
    def __init__(self, folder: Path) -> None:
        os.environ["BETAHAT_HOME"] = str(folder / "home")  # the user's settings are left alone
        self.folder, self.step = folder, "opening the window"
        self.errors: list[BaseException] = []
        sys.excepthook = lambda kind, error, traceback: self.errors.append(error)
        self.window = Window()
        self.window.jobs.failed.connect(self.errors.append)

    def wait(self, until: Callable[[], bool]) -> None:
        deadline, loop = monotonic() + _TIMEOUT, QEventLoop()
        while True:
            QTimer.singleShot(10, loop.quit)
            loop.exec()
            if self.errors:
                raise self.errors[0]
            if until():
                return
            if monotonic() > deadline:
                raise TimeoutError(f"nothing happened for {_TIMEOUT} seconds")

    def try_tab(self, name: str) -> None:
        self.step = f"running {name}"
        tab = self.window.open_tab(name)
        tab.player.failed.connect(self.errors.append)
        tab.stage.theory_button.setChecked(True)
        tab.player.go_to(20)
        self.wait(lambda: tab.player.m == 20 and tab.stage.lesson.settled and tab.form.equation.settled)
        tab.grab()
        self.step = f"exporting {name}"
        outcome, folder = tab.player.outcome, self.folder / name
        assert outcome is not None
        self.window.jobs.start(lambda: export.write_all(outcome, folder), lambda _: None)
        self.wait(lambda: self.window.jobs.idle)
        if empty := [file for file in export.FILES if not (folder / file).stat().st_size]:
            raise OSError(f"{empty[0]} is empty")

    def try_tables(self) -> None:
        import pandas
        import pyreadstat
        import python_calamine  # noqa: F401 (it reads workbooks)
        import rdata
        import xlrd  # noqa: F401 (it reads old ones)

        self.step = "writing tables"
        table = pandas.DataFrame({"x": [1.0, 2.0, 4.0], "y": [2.0, 3.0, 7.0]})
        writers: dict[str, Callable[[Path], object]] = {
            "csv": table.to_csv,
            "dta": lambda path: pyreadstat.write_dta(table, path),
            "sav": lambda path: pyreadstat.write_sav(table, path),
            "rds": lambda path: rdata.write_rds(path, table),
        }
        for ending, write in writers.items():
            self.step = f"reading a .{ending} file"
            write(path := self.folder / f"table.{ending}")
            layout = find_layout(open_source(path), Options())
            if read_for(layout, Formulas("y ~ x"), Options()).data.y.tolist() != [2, 3, 7]:
                raise OSError("its values are wrong")

    def run(self) -> None:
        self.window.show()
        for name in experiments():
            self.try_tab(name)
            print(f"ok  {name}", file=sys.stderr)
        self.try_tables()
        self.step = "reading the lectures"
        write_handouts(read_lecture(shipped()[0][1]).spliced(1, MAX_SCENES), self.folder / "handout.pdf")
        self.step = "reading the manual"
        (MANUAL / "manual.md").read_bytes()


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="betahat-") as folder:
        test = SelfTest(Path(folder))
        try:
            test.run()
            verdict, code = f"Self-test passed: {len(experiments())} tabs ran and were exported.", 0
        except Exception as error:
            verdict, code = f"Self-test failed while {test.step}: {type(error).__name__}: {error}", 1
        finally:
            test.window.close_without_asking()
    print(verdict)
    if sys.stdout is None and "CI" not in os.environ:  # a windowed program on Windows
        ask(None, verdict, QMessageBox.StandardButton.Ok)
    return code
