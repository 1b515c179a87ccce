"""The command `handout`."""

import argparse
import sys
from pathlib import Path

from simcore.cli.options import Commands
from simcore.cli.printing import progress
from simcore.files.export import teacher_path
from simcore.files.lectures import read_lecture, shipped


def _handout(args: argparse.Namespace) -> None:
    from simcore.files.handout import write_handouts

    lecture = read_lecture(dict(shipped()).get(args.lecture, Path(args.lecture)))
    if missing := write_handouts(lecture, args.out, progress(len(lecture.scenes))):
        print(missing, file=sys.stderr)
    print(args.out, teacher_path(args.out), sep="\n")


def add_to(commands: Commands) -> None:
    handout = commands.add_parser("handout", help="write a lecture as PDF, for students and for the teacher")
    handout.add_argument("lecture", help="a file, or the title of a lecture that comes with Betahat")
    handout.add_argument(
        "--out", type=Path, required=True, metavar="FILE.pdf", help="the teacher's is FILE-teacher.pdf"
    )
    handout.set_defaults(act=_handout)
