"""Writes a data file for each student, and one key."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from simcore.engine.cancellation import report_progress
from simcore.errors import InputError, quoted
from simcore.files.atomic import explained, make_folder, read_bytes, writing_together
from simcore.files.csv_text import line, marker, write_columns
from simcore.homework import Homework
from simcore.lab.settings import text_of
from simcore.lab.starters import model_of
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


def _check_folder(folder: Path, names: Sequence[str]) -> None:
    """The user named the folder and not its files, so only an earlier homework is replaced, and only all of it."""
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
    if left := sorted({path.name for path in present} & listed - set(names)):
        raise InputError(
            f"{folder} holds homework for students who are not on this list, such as {left[0]}, and the new key would "
            "lose them. List them too, or choose another folder."
        )


def write_homework(setup: Setup, students: Sequence[str], folder: Path) -> None:
    """Raises InputError."""
    homework = Homework(setup)
    homework.check_size(len(students))
    _check_folder(folder, names := list(map(file_name, students)))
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
        (drafts / SETTINGS).write_text(_settings(setup, homework.process.n), "utf-8")


def _settings(setup: Setup, n: int) -> str:
    """For the teacher, who needs to know what each fit in the key is, and may have to add a student later."""
    values = {**setup.values, "n": n}
    shown = {key: param for key, param in setup.params.items() if key not in ("m", "model") and not param.shared}
    text = "\n".join([f"Betahat’s {setup.experiment.name}", *(f"{k} = {p.show(values[k])}" for k, p in shown.items())])
    with suppress(InputError):  # it may be too long
        text += (
            f"\n\nThe process and the fits, as in the Lab:\n\n{text_of(setup) if setup.is_typed else model_of(setup)}"
        )
    return text + "\n"
