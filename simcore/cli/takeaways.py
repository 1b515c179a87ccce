"""The commands `animate` and `homework`, which take one experiment out of the room."""

import argparse
import sys
from pathlib import Path

from simcore.cli.options import (
    Commands,
    add_real_rows_option,
    add_run_options,
    confirm_real_rows,
    given_settings,
    setup_of,
)
from simcore.cli.printing import with_progress
from simcore.errors import InputError
from simcore.experiments.settings import Number
from simcore.experiments.setup import about_data
from simcore.export.homework import KEY, STUDENTS, add_students, write_homework
from simcore.export.homework_record import about_continuing, check_continues, earlier_homework
from simcore.export.roster import read_roster
from simcore.sweeps.grid import values_of
from simcore.teaching import frames
from simcore.teaching.homework import Homework, secret_seed
from simcore.teaching.staging import Staging
from simcore.teaching.what_if import travel


def _animate(args: argparse.Namespace) -> None:
    from simcore.export.animation import write_animation

    setup, (name, given, text) = setup_of(args), args.vary.partition("=")
    key = name and setup.key_of(name.strip())
    if not key:
        shots = frames.of_run(setup, setup.goal)
    elif key == "m" or not (given or isinstance(setup.params[key], Number)):
        raise InputError(f"Give the values that {key} travels through." if key != "m" else "For m, leave --vary out.")
    else:
        param = setup.params[key]
        values = travel(setup, param) if isinstance(param, Number) and not given else values_of(param, text)
        shots = frames.of_travel(setup, setup.goal, key, values)
    with with_progress():
        if missing := write_animation(shots, Staging(), args.out, key, args.workers):
            print(missing, file=sys.stderr)
    print(args.out)


def _students(args: argparse.Namespace, homework: Homework) -> list[str]:
    if not (who := args.students.strip()).lstrip("-").isdecimal():
        return read_roster(Path(args.students), args.id_column)
    homework.check_size(count := int(who[:20]))
    return [str(number) for number in range(1, count + 1)]


def _homework(args: argparse.Namespace) -> None:
    setup = setup_of(args)
    given = {setup.key_of(name) for name in given_settings(args)}
    if earlier := earlier_homework(args.out, setup):
        check_continues(earlier, setup, given, args.out)
    homework = earlier or Homework.new(setup if "seed" in given else setup.changed({"seed": secret_seed()}))
    students = _students(args, homework)
    confirm_real_rows(args, about_data([homework.setup]))
    with with_progress():
        if earlier:
            print(about_continuing(earlier, setup), add_students(earlier, students, args.out), file=sys.stderr)
        elif said := write_homework(homework, students, args.out):
            print(said, file=sys.stderr)
    print(args.out / STUDENTS, args.out / KEY, sep="\n")


def add_to(commands: Commands) -> None:
    animate = commands.add_parser("animate", help="write a run, or a setting's travel, as a GIF or a PDF")
    add_run_options(animate)
    animate.add_argument("--vary", default="", metavar="KEY[=VALUES]", help="as for sweep, or over its slider")
    animate.add_argument("--out", type=Path, required=True, metavar="FILE.gif|FILE.pdf")
    animate.set_defaults(act=_animate)

    homework = commands.add_parser("homework", help="write a data set for each student, and a key")
    add_run_options(homework)
    homework.add_argument("--students", required=True, metavar="N|ROSTER", help="how many, or a file of their IDs")
    homework.add_argument("--id-column", default="", metavar="COL", help="of the roster, if that is not clear")
    homework.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_real_rows_option(homework)
    homework.set_defaults(act=_homework)
