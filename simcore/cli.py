"""betahat-cli: Betahat's experiments from a terminal. It imports no Qt."""

import argparse
import io
import json
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from simcore.engine.runs import Pool
from simcore.errors import InputError, quoted
from simcore.experiment import Setup
from simcore.experiments import experiments, find
from simcore.figure.report import Table
from simcore.figure.tables import anova_table, coefficient_table
from simcore.files.atomic import make_folder
from simcore.files.export import write_all
from simcore.files.lectures import read_lecture, shipped
from simcore.files.sweeps import SweepFolder
from simcore.files.tables.options import DECIMALS, SEPARATORS, Options
from simcore.numbers import readable
from simcore.outcome import defined
from simcore.scripts.languages import LANGUAGES
from simcore.scripts.writer import script
from simcore.session import simulate
from simcore.stats.multiple import ERROR_KINDS
from simcore.stats.regression import Regression
from simcore.sweeps.grid import Sweep
from simcore.sweeps.running import locally, on_cluster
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


def _fit(args: argparse.Namespace) -> None:
    from simcore.files.tables.columns import listed, read_columns
    from simcore.files.tables.layout import find_layout
    from simcore.files.tables.sources import open_source

    params = find("data").all_params
    degree, level, kind = (params[key].parse(getattr(args, key)) for key in ("degree", "level", "se"))
    options = Options(args.sheet, args.header_row, args.separator, args.decimal, tuple(args.missing), args.totals)
    layout = find_layout(open_source(args.file), options, names := [args.y, *args.x])
    reading = read_columns(layout, [layout.place(name) for name in names], options)
    fit = Regression(reading.data.regressors, reading.data.y, degree, not args.no_intercept)
    table, anova, notes = (
        fit.coefficients(level, kind),
        fit.anova,
        [*filter(None, [reading.data.note]), *fit.notes(kind)],
    )
    if reading.skipped:
        print(f"Not data, and skipped: {listed(reading.skipped)}.", file=sys.stderr)
    if not args.json:
        print(f"{fit.n:,} rows used. Standard errors: {kind}, with t quantiles on {fit.df:,} degrees of freedom.")
        print(
            f"s = {readable(fit.residual_sd, 6)}, {'uncentred ' * args.no_intercept}R² = {readable(anova.r_squared, 6)}"
        )
        _print_tables([coefficient_table(fit.terms, table, level, kind), anova_table(anova, fit.intercept)])
        print(*notes, sep="\n", end="\n" * bool(notes), file=sys.stderr)
        return
    columns = {
        "coef": table.estimate,
        "se": table.se,
        "t": table.t,
        "p": table.p,
        "ci_low": table.low,
        "ci_high": table.high,
    }
    _print_json(
        {
            "n_used": fit.n,
            "n_dropped": len(reading.dropped),
            "terms": fit.terms,
            **{name: list(map(defined, values)) for name, values in columns.items()},
            "residual_sd": defined(fit.residual_sd),
            "r_squared": defined(anova.r_squared),
            "anova": {"df": anova.df, "ss": list(map(defined, anova.ss)), "f": defined(anova.f), "p": defined(anova.p)},
            "notes": notes,
            "level": level,
            "se_kind": kind,
            "dropped_rows": reading.dropped,
        }
    )


def _sweep(args: argparse.Namespace) -> None:
    varied = _pairs("--vary", args.vary)
    if len(varied) < len(args.vary):
        raise InputError("--vary names the same setting twice.")
    sweep = Sweep.of(_setup(args), varied)
    shown = sweep.results_called(args.result)
    folder = SweepFolder(args.out, sweep)
    points, tell = folder.open(), _progress(len(sweep))
    if points:
        print(f"Resuming: {len(points):,} of {len(sweep):,} are done.", file=sys.stderr)
    todo = [index for index in range(len(sweep)) if index not in points]
    for index, point in (
        on_cluster(sweep, todo, args.scheduler) if args.scheduler else locally(sweep, todo, args.workers)
    ):
        folder.keep(index, point)
        points[index] = point
        tell(len(points))
    folder.finish(points, shown)
    print(args.out / "results.csv")


def _handout(args: argparse.Namespace) -> None:
    from simcore.files.handout import write_handouts

    lecture = read_lecture(dict(shipped()).get(args.lecture, Path(args.lecture)))
    for path in write_handouts(lecture, args.out, _progress(len(lecture.scenes))):
        print(path)


def _code(args: argparse.Namespace) -> None:
    print(script(_setup(args), next(one for one in LANGUAGES if one.name.lower() == args.language)), end="")


def _named(marks: Mapping[str, str]) -> Callable[[str], str]:
    """Takes a mark as well as its name."""
    return lambda text: next((name for name, mark in marks.items() if mark == text), text.lower())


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

    fit = commands.add_parser("fit", help="fit a table in a text file or a workbook")
    fit.add_argument("file", type=Path)
    fit.add_argument("--y", required=True, metavar="COL")
    fit.add_argument("--x", required=True, action="append", metavar="COL", help="once for each regressor")
    fit.add_argument("--degree", default=1, metavar="D", help="of the polynomial in each regressor")
    fit.add_argument("--no-intercept", action="store_true")
    fit.add_argument("--level", default=0.95, metavar="L", help="of the intervals (0.95)")
    fit.add_argument("--se", default="classical", metavar="|".join(ERROR_KINDS))
    fit.add_argument("--missing", action="append", default=[], metavar="CODE", help='a code for "missing", or none')
    fit.add_argument("--totals", choices=["skip", "keep"], help="a last row that looks like a summary")
    fit.add_argument("--sheet", metavar="NAME")
    fit.add_argument("--header-row", type=int, metavar="ROW", help="counted from 1; 0 if there is no header")
    fit.add_argument("--separator", type=_named(SEPARATORS), choices=SEPARATORS)
    fit.add_argument("--decimal", type=_named(DECIMALS), choices=DECIMALS)
    fit.add_argument("--json", action="store_true")
    fit.set_defaults(act=_fit)

    sweep = commands.add_parser("sweep", help="run one experiment over a grid of one or two settings")
    _add_run_options(sweep)
    sweep.add_argument("--vary", action="append", required=True, metavar="KEY=V1,V2,...", help="or KEY=LOW:HIGH:COUNT")
    sweep.add_argument("--result", action="append", default=[], metavar="NAME", help="what the figure shows")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster")
    sweep.add_argument("--out", type=Path, required=True, metavar="DIR", help="a sweep found there is resumed")
    sweep.set_defaults(act=_sweep)

    code = commands.add_parser("code", help="print a standalone script for one experiment")
    _add_run_options(code)
    code.add_argument("--language", type=str.lower, choices=["r", "python"], default="r")
    code.set_defaults(act=_code)

    handout = commands.add_parser("handout", help="write a lecture as PDF, for students and for the teacher")
    handout.add_argument("lecture", help="a file, or the title of a lecture that comes with Betahat")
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
