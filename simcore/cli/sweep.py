"""The command `sweep`."""

import argparse
import sys
from pathlib import Path

from simcore.cli.options import Commands, add_run_options, pairs, setup_of
from simcore.cli.printing import progress
from simcore.errors import InputError
from simcore.files.sweeps import RESULTS, SweepFolder
from simcore.sweeps.grid import Sweep
from simcore.sweeps.running import locally, on_cluster


def _sweep(args: argparse.Namespace) -> None:
    varied = pairs("--vary", args.vary)
    if len(varied) < len(args.vary):
        raise InputError("--vary names the same setting twice.")
    sweep = Sweep.of(setup_of(args), varied)
    shown = sweep.results_called(args.result)
    folder = SweepFolder(args.out, sweep)
    points, tell = folder.open(), progress(len(sweep))
    if points:
        print(f"Resuming: {len(points):,} of {len(sweep):,} are done.", file=sys.stderr)
    todo = [index for index in range(len(sweep)) if index not in points]
    runs = on_cluster(sweep, todo, args.scheduler) if args.scheduler else locally(sweep, todo, args.workers)
    try:
        for index, point in runs:
            folder.keep(index, point)
            points[index] = point
            tell(len(points))
    except KeyboardInterrupt:
        print(f"{len(points):,} of {len(sweep):,} are kept. The same command resumes the sweep.", file=sys.stderr)
        raise
    if missing := folder.finish(points, shown):
        print(missing, file=sys.stderr)
    print(args.out / RESULTS)


def add_to(commands: Commands) -> None:
    sweep = commands.add_parser("sweep", help="run one experiment over a grid of one or two settings")
    add_run_options(sweep)
    sweep.add_argument("--vary", action="append", required=True, metavar="KEY=V1,V2,...", help="or KEY=LOW:HIGH:COUNT")
    sweep.add_argument("--result", action="append", default=[], metavar="NAME", help="what the figure shows")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster")
    sweep.add_argument("--out", type=Path, required=True, metavar="DIR", help="a sweep found there is resumed")
    sweep.set_defaults(act=_sweep)
