"""The command `fit`, for a table of the user's own."""

import argparse
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from simcore.cli.options import Commands
from simcore.cli.printing import print_json, print_tables
from simcore.estimators.linear import ERROR_KINDS
from simcore.estimators.observed import Regression
from simcore.experiments import find
from simcore.figure.tables import anova_table, coefficient_table, wald_table
from simcore.files.tables.columns import read_columns
from simcore.files.tables.layout import find_layout
from simcore.files.tables.options import CHOICES, DECIMALS, SEPARATORS, Options
from simcore.files.tables.sources import open_source
from simcore.numbers import readable
from simcore.outcome import defined


def _fit(args: argparse.Namespace) -> None:
    params = find("data").setup().params
    degree, level, kind = (params[key].parse(getattr(args, key)) for key in ("degree", "level", "se"))
    given = {field.name: getattr(args, field.name) for field in fields(Options)}
    options = replace(Options(**given), missing=tuple(args.missing))
    layout = find_layout(open_source(args.file, options.encoding), options, names := [args.y, *args.x])
    reading = read_columns(layout, [layout.place(name) for name in names], options)
    fit = Regression(reading.data.regressors, reading.data.y, degree, not args.no_intercept)
    notes = [*filter(None, [reading.data.note]), *fit.notes(kind)]
    if reading.skipped:
        print(reading.about_skipped(), file=sys.stderr)
    if args.json:
        print_json(_summary(fit, level, kind, reading.dropped, notes))
        return
    print(f"{fit.n:,} rows used. Standard errors: {kind}, with t quantiles on {fit.df:,} degrees of freedom.")
    r_squared = f"{'uncentred ' if args.no_intercept else ''}R² = {readable(fit.anova.r_squared, 6)}"
    print(f"s = {readable(fit.residual_sd, 6)}, {r_squared}")
    table = coefficient_table(fit.terms, fit.coefficients(level, kind), level, kind)
    wald = fit.wald(kind)
    print_tables(
        [table, anova_table(fit.anova, fit.intercept, wald is not None), *([wald_table(wald)] if wald else [])]
    )
    for note in notes:
        print(note, file=sys.stderr)


def _summary(fit: Regression, level: float, kind: str, dropped: list[int], notes: list[str]) -> dict[str, Any]:
    table, anova, wald = fit.coefficients(level, kind), fit.anova, fit.wald(kind)
    columns = {
        "coef": table.estimate,
        "se": table.se,
        "t": table.t,
        "p": table.p,
        "ci_low": table.low,
        "ci_high": table.high,
    }
    return {
        "n_used": fit.n,
        "n_dropped": len(dropped),
        "terms": fit.terms,
        **{name: list(map(defined, values)) for name, values in columns.items()},
        "residual_sd": defined(fit.residual_sd),
        "r_squared": defined(anova.r_squared),
        "anova": {"df": anova.df, "ss": list(map(defined, anova.ss)), "f": defined(anova.f), "p": defined(anova.p)},
        "wald": wald and {"se_kind": wald.kind, "df": wald.df, "f": defined(wald.f), "p": defined(wald.p)},
        "notes": notes,
        "level": level,
        "se_kind": kind,
        "dropped_rows": dropped,
    }


def _named(marks: Mapping[str, str]) -> Callable[[str], str]:
    """Takes a mark as well as its name."""
    return lambda text: next((name for name, mark in marks.items() if mark == text), text.lower())


def add_to(commands: Commands) -> None:
    fit = commands.add_parser("fit", help="fit a table in a text file or a workbook")
    fit.add_argument("file", type=Path)
    fit.add_argument("--y", required=True, metavar="COL")
    fit.add_argument("--x", required=True, action="append", metavar="COL", help="once for each regressor")
    fit.add_argument("--degree", default=1, metavar="D", help="of the polynomial in each regressor")
    fit.add_argument("--no-intercept", action="store_true")
    fit.add_argument("--level", default=0.95, metavar="L", help="of the intervals (0.95)")
    fit.add_argument("--se", default="classical", metavar="|".join(ERROR_KINDS))
    fit.add_argument(
        "--missing", action="append", default=[], metavar="[COL=]CODE", help='a code for "missing", or none'
    )
    for option, (choices, about) in CHOICES.items():
        fit.add_argument(f"--{option.replace('_', '-')}", choices=choices, help=about)
    fit.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1250")
    fit.add_argument("--sheet", metavar="NAME")
    fit.add_argument("--header-row", type=int, metavar="ROW", help="counted from 1; 0 if there is no header")
    fit.add_argument("--separator", type=_named(SEPARATORS), choices=SEPARATORS)
    fit.add_argument("--decimal", type=_named(DECIMALS), choices=DECIMALS)
    fit.add_argument("--json", action="store_true")
    fit.set_defaults(act=_fit)
