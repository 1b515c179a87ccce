"""betahat-cli: Betahat's experiments from a terminal. It imports no Qt."""

import argparse
import io
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from simcore.engine.runs import Pool
from simcore.errors import InputError, quoted
from simcore.experiment import Setup
from simcore.experiments import experiments, find
from simcore.figure.report import Table
from simcore.files.atomic import make_folder
from simcore.files.export import write_all
from simcore.files.lectures import read_lecture
from simcore.scripts.languages import LANGUAGES
from simcore.scripts.writer import script
from simcore.session import simulate
from simcore.version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def _print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def _print_tables(tables: Sequence[Table]) -> None:
    for table in tables:
        widths = [max(map(len, cells)) for cells in zip(table.header, *table.rows, strict=True)]
        print()
        for row in (table.header, *table.rows):
            print("  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())


def _progress(total: int) -> Callable[[int], None]:
    """Speaks every two seconds, so a short job stays silent."""
    due = time.monotonic() + 2

    def tell(done: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + 2
            print(f"{done:,} of {total:,}", file=sys.stderr)

    return tell


def _pairs(option: str, texts: Sequence[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} takes KEY=VALUE, not {quoted(text)}.")
    return {key.strip().lower(): value for key, value in (text.split("=", 1) for text in texts)}


def _setup(args: argparse.Namespace) -> Setup:
    given = {key: getattr(args, key) for key in ("m", "seed") if getattr(args, key) is not None}
    return find(args.experiment).setup(_pairs("--set", args.set) | given)


def _list(args: argparse.Namespace) -> None:
    if args.json:
        listed = []
        for e in experiments().values():
            defaults = e.setup()
            settings = {
                p.key: {"label": p.label, "default": p.dump(defaults[p.key]), "display": p.display, **p.limits()}
                for p in e.all_params.values()
            }
            listed.append({"name": e.name, "chapter": e.chapter, "question": e.question, "settings": settings})
        _print_json(listed)
        return
    for e in experiments().values():
        defaults = e.setup()
        rows = [(f"  {p.key}", p.show(defaults[p.key]), p.legal()) for p in e.all_params.values()]
        print(f"\n{e.name} ({e.chapter}): {e.question}", end="")
        _print_tables([Table(("  setting", "default", "values"), rows)])


def _run(args: argparse.Namespace) -> None:
    setup = _setup(args)
    with Pool(args.workers) as pool:
        if args.out:
            make_folder(args.out)  # before the run, so that a bad folder costs no time
        outcome = simulate(setup, pool, _progress(setup.goal))
    if args.out:
        write_all(outcome, args.out)
        print(f"Wrote {args.out}", file=sys.stderr)
    if args.json:
        _print_json(outcome.summary())
        return
    print(setup.experiment.question, outcome.caption(), sep="\n")
    _print_tables(outcome.report.tables)
    for note in outcome.all_notes():
        print(note, file=sys.stderr)


def _handout(args: argparse.Namespace) -> None:
    from simcore.files.handout import write_handouts

    lecture = read_lecture(args.lecture)
    for path in write_handouts(lecture, args.out, _progress(len(lecture.scenes))):
        print(path)


def _code(args: argparse.Namespace) -> None:
    print(script(_setup(args), next(one for one in LANGUAGES if one.name.lower() == args.language)), end="")


def _add_run_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("experiment")
    command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting; see list")
    command.add_argument("--m", help="the number of replications")
    command.add_argument("--seed", metavar="S")
    command.add_argument("--workers", metavar="W", type=int, help="threads; they never change a result")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="betahat-cli", description="Monte Carlo experiments on least squares.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    listing = commands.add_parser("list", help="the experiments with their settings, defaults and limits")
    listing.add_argument("--json", action="store_true")
    listing.set_defaults(act=_list)

    run = commands.add_parser("run", help="run one experiment")
    _add_run_options(run)
    run.add_argument("--json", action="store_true")
    run.add_argument("--out", type=Path, metavar="DIR", help="write the summary, data and figures there")
    run.set_defaults(act=_run)

    code = commands.add_parser("code", help="print a standalone script for one experiment")
    _add_run_options(code)
    code.add_argument("--language", type=str.lower, choices=["r", "python"], default="r")
    code.set_defaults(act=_code)

    handout = commands.add_parser("handout", help="write a lecture as PDF, for students and for the teacher")
    handout.add_argument("lecture", type=Path)
    handout.add_argument(
        "--out", type=Path, required=True, metavar="FILE.pdf", help="the teacher's is FILE-teacher.pdf"
    )
    handout.set_defaults(act=_handout)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        args = _parser().parse_args(argv)
        args.act(args)
        sys.stdout.flush()
    except InputError as error:
        print(f"betahat-cli: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("betahat-cli: interrupted. No file is half written.", file=sys.stderr)
        return 130
    except OSError as error:  # files explain themselves, so this is standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"betahat-cli: cannot write the results: {error.strerror}.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
