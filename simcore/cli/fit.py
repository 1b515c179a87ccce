"""The command `fit`, for a table of the user's own."""

import argparse
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from simcore.cli.options import Commands
from simcore.cli.printing import print_json, print_tables
from simcore.disk.endings import ending_of
from simcore.errors import InputError
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.nested import nested_tests
from simcore.estimators.data.regression import DATA_ERRORS, Regression, Wald
from simcore.estimators.data.specification import DATA_METHODS, Specification
from simcore.estimators.data.ticking import formula_of
from simcore.experiments import find
from simcore.experiments.your_data.models import compared
from simcore.export.table_text import TABLE_FORMATS, write_table_file
from simcore.figure.tables import regression_tables
from simcore.numbers import readable
from simcore.tables.columns import read_columns, read_for
from simcore.tables.layout import Layout, find_layout, layout_for
from simcore.tables.options import CHOICES, DECIMALS, SEPARATORS, Options
from simcore.tables.sources import open_source
from simcore.teaching.outcome import defined


def _models(args: argparse.Namespace, options: Options, degree: int, method: str) -> Iterator[Specification]:
    """Without a formula, the columns keep their own names as terms."""
    if bool(args.formula) == bool(args.y or args.x) or not (args.formula or (args.y and args.x)):
        raise InputError('Give either --formula "y ~ x + z", or --y and --x.')
    source = open_source(args.file, options.encoding)
    rest = [getattr(args, key) for key in Formulas._fields[1:]]
    layouts: dict[tuple[str, int], Layout] = {}  # each keeps what has been parsed
    for text in args.formula or [formula_of(args.y, args.x) if any(rest) else ""]:
        if (formulas := Formulas(text.strip(), *map(str.strip, rest))).formula or args.formula:
            layout = layout_for(source, options, formulas)
            reading = read_for(layouts.setdefault((layout.part, layout.header_row), layout), formulas, options)
        else:
            layout = find_layout(source, options, names := [args.y, *args.x])
            reading = read_columns(layout, list(map(layout.place, names)), options, gaps=True)
        if reading.skipped:
            print(reading.about_skipped(), file=sys.stderr)
        yield Specification(reading.data, degree, not args.no_intercept, formulas, method)


def _about(fit: Regression, kind: str) -> str:
    errors = fit.kind_used(kind) + (f" by {fit.clusters.name} ({fit.clusters.size:,} clusters)" if fit.clusters else "")
    if isinstance(fit, GeneralisedRegression):
        measures = {"deviance": fit.deviance, "pseudo R²": fit.pseudo_r_squared, "AIC": fit.aic}
    else:
        name = "R²" if fit.intercept or fit.effects else "uncentred R²"
        measures = {"s": fit.residual_sd, name: fit.r_squared, "adjusted R²": fit.adj_r_squared}
    said = ", ".join(f"{name} = {readable(value, 6)}" for name, value in measures.items())
    return f"{fit.n:,} rows used. Standard errors: {errors}, with {fit.about_quantiles(kind)}.\n{said}"


def _fit(args: argparse.Namespace) -> None:
    params = find("data").setup().params
    degree, level, kind, method = (params[key].parse(getattr(args, key)) for key in ("degree", "level", "se", "method"))
    if args.out:
        ending_of(args.out, "a table", TABLE_FORMATS)
    if args.out and args.out.exists() and args.file.exists() and args.out.samefile(args.file):
        raise InputError(f"The table would replace {args.file}, which holds the data. Choose another name.")
    given = {field.name: getattr(args, field.name) for field in fields(Options)}
    models, notes = list[Specification](), list[list[str]]()
    try:
        for model in _models(args, replace(Options(**given), missing=tuple(args.missing)), degree, method):
            notes.append([*model.frame.notes(), *model.fit.notes(kind)])
            models.append(model)
    except InputError as error:
        raise InputError(f"Model {len(models) + 1}: {error}") if len(args.formula or ()) > 1 else error from None
    summaries = [_summary(m, level, kind, own) for m, own in zip(models, notes, strict=True)]
    if len(models) == 1:
        tables, said, summary = regression_tables(models[0].fit, level, kind), notes[0], summaries[0]
    else:
        tables, said = compared([(model, kind) for model in models])
        tests = [{"smaller": a, "larger": b, **_test(test)} for a, b, test in nested_tests([(m, kind) for m in models])]
        summary = {"models": summaries, "nested": tests, "notes": said}
        said = [*said, *(f"({place}) {note}" for place, own in enumerate(notes, start=1) for note in own)]
    if args.out:
        write_table_file(tables, args.out)
    if args.json:
        print_json(summary)
        return
    if len(models) == 1:
        print(_about(models[0].fit, kind))
    print_tables(tables if len(models) > 1 else [tables[0], *tables[2:]])
    for note in said:
        print(note, file=sys.stderr)


def _test(test: Wald) -> dict[str, Any]:
    statistic = {"f" if test.law == "F" else "chi_square": defined(test.statistic)}
    return {
        "se_kind": test.kind,
        "df": [None if math.isnan(df) else df for df in test.df],
        **statistic,
        "p": defined(test.p),
    }


def _measures(fit: Regression) -> dict[str, Any]:
    """Of how well it fits."""
    if isinstance(fit, GeneralisedRegression):
        return {
            "deviance": defined(fit.deviance),
            "null_deviance": defined(fit.null_deviance),
            "pseudo_r_squared": defined(fit.pseudo_r_squared),
            "aic": defined(fit.aic),
            "likelihood_ratio": _test(fit.likelihood_ratio),
        }
    anova = fit.anova
    return {
        "residual_sd": defined(fit.residual_sd),
        "r_squared": defined(fit.r_squared),
        "adj_r_squared": defined(fit.adj_r_squared),
        "within_r_squared": defined(anova.r_squared) if fit.effects else None,
        "anova": {"df": anova.df, "ss": list(map(defined, anova.ss)), "f": defined(anova.f), "p": defined(anova.p)},
    }


def _summary(model: Specification, level: float, kind: str, notes: list[str]) -> dict[str, Any]:
    fit, dropped = model.fit, model.frame.dropped
    table, wald = fit.coefficients(level, kind), fit.wald(kind)
    columns = {
        "coef": table.estimate,
        "se": table.se,
        "t": table.t,
        "p": table.p,
        "ci_low": table.low,
        "ci_high": table.high,
    }
    return {
        "method": model.method,
        "n_used": fit.n,
        "n_dropped": len(dropped),
        "terms": fit.terms,
        **{name: list(map(defined, values)) for name, values in columns.items()},
        "t_df": None if table.df is None else list(map(defined, table.df)),
        **_measures(fit),
        "n_clusters": fit.clusters and fit.clusters.size,
        "wald": wald and _test(wald),
        "notes": notes,
        "level": level,
        "se_kind": fit.kind_used(kind),
        "dropped_rows": dropped,
    }


def _named(marks: Mapping[str, str]) -> Callable[[str], str]:
    """Takes a mark as well as its name."""
    return lambda text: next((name for name, mark in marks.items() if mark == text), text.lower())


def add_to(commands: Commands) -> None:
    fit = commands.add_parser("fit", help="fit a table in a text file, a workbook, or a file of Stata, SPSS or R")
    fit.add_argument("file", type=Path)
    fit.add_argument("--formula", action="append", metavar="FORMULA", help='such as "y ~ log(x) + z"; again to compare')
    fit.add_argument("--method", default="ols", metavar="|".join(DATA_METHODS))
    fit.add_argument("--where", default="", metavar="CONDITION", help="the rows to use")
    fit.add_argument("--weights", default="", metavar="EXPR")
    fit.add_argument("--absorb", default="", metavar='"COL + COL"', help="fixed effects")
    fit.add_argument("--cluster", default="", metavar="COL", help="for clustered errors")
    fit.add_argument("--y", metavar="COL", help="with --x, in place of a formula")
    fit.add_argument("--x", action="append", metavar="COL", help="once for each regressor")
    fit.add_argument("--degree", default=1, metavar="D", help="of the polynomial in each regressor")
    fit.add_argument("--no-intercept", action="store_true")
    fit.add_argument("--level", default=0.95, metavar="L", help="of the intervals (0.95)")
    fit.add_argument("--se", default="classical", metavar="|".join(DATA_ERRORS))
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
    fit.add_argument("--out", type=Path, metavar="FILE", help="write the tables as .tex, .md or .csv")
    fit.set_defaults(act=_fit)
