"""The commands `list`, `run` and `code`, which take one experiment or describe them all."""

import argparse
import sys
from pathlib import Path

from simcore.cli.options import Commands, add_run_options, setup_of
from simcore.cli.printing import print_json, print_tables, progress
from simcore.engine.runs import Pool
from simcore.experiments import experiments
from simcore.experiments.setup import about_data
from simcore.export.runs import prepare_folder, write_all
from simcore.figure.report import Table
from simcore.files.models import examples, read_model
from simcore.model.parser import parse
from simcore.scripts.languages import LANGUAGES
from simcore.scripts.writer import script
from simcore.teaching.session import simulate


def _list(args: argparse.Namespace) -> None:
    if args.json:
        listed = []
        for e in experiments().values():
            defaults = e.setup()
            settings = {
                p.key: {"label": p.label, "default": p.dump(defaults[p.key]), "display": p.display, **p.limits()}
                for p in defaults.params.values()
            }
            listed.append({"name": e.name, "chapter": e.chapter, "question": e.question, "settings": settings})
        print_json(listed)
        return
    for e in experiments().values():
        defaults = e.setup()
        rows = [(f"  {p.key}", p.show(defaults[p.key]), p.legal()) for p in defaults.params.values()]
        print(f"\n{e.name} ({e.chapter}): {e.question}", end="")
        print_tables([Table(("  setting", "default", "values"), rows)])
    print("\nA model file runs like an experiment. These come with Betahat:")
    print_tables(
        [Table(("  file", "question"), [(f"  {path.name}", parse(read_model(path)).question) for path in examples()])]
    )


def _run(args: argparse.Namespace) -> None:
    setup = setup_of(args)
    with Pool(args.workers) as pool:
        if args.out:
            prepare_folder(args.out)  # before the run, so that a bad folder costs no time
        outcome = simulate(setup, pool, progress(setup.goal))
    if args.out:
        missing = write_all(outcome, args.out)
        print(*filter(None, [f"Wrote {args.out}", about_data([setup]), missing]), sep="\n", file=sys.stderr)
    if args.json:
        print_json(outcome.summary())
        return
    print(setup.question, outcome.caption(), sep="\n")
    print_tables(outcome.report.tables)
    for note in outcome.all_notes():
        print(note, file=sys.stderr)


def _code(args: argparse.Namespace) -> None:
    setup = setup_of(args)
    print(script(setup, next(one for one in LANGUAGES if one.name.lower() == args.language)), end="")
    if said := about_data([setup]):
        print(said, file=sys.stderr)


def add_to(commands: Commands) -> None:
    listing = commands.add_parser("list", help="the experiments with their settings, defaults and limits")
    listing.add_argument("--json", action="store_true")
    listing.set_defaults(act=_list)

    run = commands.add_parser("run", help="run one experiment")
    add_run_options(run)
    run.add_argument("--json", action="store_true")
    run.add_argument("--out", type=Path, metavar="DIR", help="write the summary, data and figures there")
    run.set_defaults(act=_run)

    code = commands.add_parser("code", help="print a standalone script for one experiment")
    add_run_options(code)
    code.add_argument("--language", type=str.lower, choices=["r", "python"], default="r")
    code.set_defaults(act=_code)
