"""Writes a data file for each student, and one key."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from simcore.engine.cancellation import report_progress
from simcore.errors import InputError, quoted
from simcore.files.atomic import explained, make_folder, read_bytes, writing_together
from simcore.files.csv_text import line, marker, write_columns
from simcore.homework import Homework
from simcore.lab.settings import text_of
from simcore.model.datasets import plain
from simcore.study.experiment import Setup

_UNSAFE = re.compile(r'[\\/:*?"<>|%]|^[.~]|^(?=(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)).', re.IGNORECASE)
_LONGEST_NAME = 240  # bytes
KEY, STUDENTS, SETTINGS = "key.csv", "students", "settings.txt"


def file_name(student: str) -> str:
    """What no file system takes, or what would leave the folder, is spelt as in a web address."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", student) + ".csv"
    if len(name.encode()) > _LONGEST_NAME:
        raise InputError(f"The ID {quoted(student)} is too long for the name of a file.")
    return name


def _earlier_files(folder: Path) -> list[Path]:
    """Those of an earlier homework there. The user named the folder and not its files, so nothing else is replaced."""
    with explained("read", folder):
        present = sorted((folder / STUDENTS).iterdir()) if (folder / STUDENTS).exists() else []
        taken = [*(folder / name for name in (KEY, SETTINGS) if (folder / name).exists()), *present]
        rows = (
            [[]]
            if not (folder / KEY).exists()
            else list(csv.reader(io.StringIO(read_bytes(folder / KEY, None).decode("utf-8-sig", "replace"))))
        )
    header, *others = rows or [[]]
    is_ours = header[:1] == ["student"] and re.search(r"\.estimate$|^watch\.", "".join(header[1:2]))
    if taken and not is_ours:
        raise InputError(
            f"The homework would replace {taken[0]}, which is not from an earlier one. Choose another folder."
        )
    listed = {file_name(text) for row in others for cell in row[:1] for text in (cell, cell.removeprefix("'"))}
    return [path for path in present if path.name in listed]


def write_homework(setup: Setup, students: Sequence[str], folder: Path) -> None:
    """Raises InputError."""
    homework = Homework(setup)
    homework.check_size(len(students))
    names, earlier = list(map(file_name, students)), _earlier_files(folder)
    make_folder(folder)
    with writing_together(folder) as drafts, (drafts / KEY).open("w", encoding="utf-8", newline="") as key:
        (drafts / STUDENTS).mkdir()
        for index, (student, name) in enumerate(zip(students, names, strict=True)):
            report_progress(index / len(students))
            sample = homework.sample_of(student)
            table, answers = homework.table_of(sample), homework.key_of(sample)
            if not index:
                key.write(marker([*students, *answers]) + line(["student", *answers]))
            key.write(line([student, *answers.values()]))
            with (drafts / STUDENTS / name).open("x", encoding="utf-8", newline="") as file:
                file.write(marker(table) + line(table))
                write_columns(file, [], list(table.values()))
        (drafts / SETTINGS).write_text(_settings(setup), "utf-8")
    wanted = set(map(plain, names))
    with explained("write in", folder):
        for path in (path for path in earlier if plain(path.name) not in wanted):  # the key no longer covers them
            path.unlink()


def _settings(setup: Setup) -> str:
    """For the teacher, who may have to add a student later."""
    given = "\n".join(
        f"{key} = {param.show(setup[key])}"
        for key, param in setup.params.items()
        if key not in ("m", "model") and not param.shared
    )
    return f"Betahat’s {setup.experiment.name}\n{given}\n" + (f"\n{text_of(setup)}" if setup.is_typed else "")
