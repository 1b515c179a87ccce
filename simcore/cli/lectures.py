"""The commands that take a lecture: `handout`, `slides` and `share`."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from simcore.cli.options import Commands, add_real_rows_option, confirm_real_rows
from simcore.cli.printing import progress, with_progress
from simcore.errors import InputError, quoted
from simcore.export.runs import teacher_path
from simcore.figure.destinations import PAPERS
from simcore.files.lectures import read_lecture, shipped
from simcore.files.students_copy import students_copy, write_students_copy


def _source(args: argparse.Namespace) -> Path:
    titles = dict(shipped())
    if not ((path := titles.get(args.lecture, Path(args.lecture))).suffix or os.path.exists(path)):  # noqa: PTH110
        raise InputError(f"There is no lecture {quoted(args.lecture)}. Name a file, or one of: {'; '.join(titles)}.")
    return path


def _handout(args: argparse.Namespace) -> None:
    from simcore.export.handout import write_handouts

    lecture = read_lecture(_source(args))
    confirm_real_rows(args, lecture.about_plotted_data())
    if missing := write_handouts(lecture, args.out, progress(len(lecture.scenes)), paper=PAPERS[args.paper]):
        print(missing, file=sys.stderr)
    print(args.out, teacher_path(args.out), sep="\n")


def _slides(args: argparse.Namespace) -> None:
    from simcore.export.slides import write_slides

    lecture = read_lecture(_source(args))
    with with_progress():
        if missing := write_slides(lecture, args.out):
            print(missing, file=sys.stderr)
    if args.out.suffix.lower() == ".pptx" and lecture.about_notes():
        print(lecture.about_notes(), file=sys.stderr)
    print(args.out)


def _share(args: argparse.Namespace) -> None:
    copy = students_copy(read_lecture(_source(args)))
    confirm_real_rows(args, copy.about_data())
    write_students_copy(copy, _source(args), args.out)
    print(args.out)


def add_to(commands: Commands) -> None:
    def add(name: str, about: str, out: str, act: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about)
        command.add_argument("lecture", help="a file, or the title of a lecture that comes with Betahat")
        command.add_argument("--out", type=Path, required=True, metavar=out)
        command.set_defaults(act=act)
        return command

    handout = add("handout", "write a worksheet, and FILE-teacher.pdf with the results", "FILE.pdf", _handout)
    handout.add_argument("--paper", type=str.lower, choices=PAPERS, default="a4")
    add("slides", "write a PowerPoint deck, or a PDF with a page for each click", "FILE.pptx|FILE.pdf", _slides)
    share = add("share", "write the students' copy, without answers or notes", "FILE.json", _share)
    for command in (handout, share):
        add_real_rows_option(command)
