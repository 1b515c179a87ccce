"""The numbers that are kept of each replication of a model, and their names among the draws."""

from dataclasses import replace

from simcore.engine.cells import Cell
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    RESAMPLES,
    Expr,
    FromFit,
    FromResamples,
    Name,
    Number,
    asked_of_fits,
    call,
    names_in,
    substituted,
)
from simcore.program.bound import BoundModel, Watched
from simcore.program.measurement import Measurement
from simcore.results.counting import infinite_coefficient, value_at_infinity, verdict_of_all_samples

_NEEDED = {"": [], "error": ["se", "df"], "percentiles": ["se", "low", "high"], "test": ["se", "p"]}  # by inference


def column_of(watched: Watched, what: str = "estimate") -> str:
    """Its name among the draws."""
    if watched.is_test and what in ("p", "df", "df1"):
        return f"{watched.fit}.{what}"
    if watched.fit:
        return f"{watched.fit}.{watched.name}.{what}"
    return f"watch.{watched.name}" if what == "estimate" else f"watch.{watched.name}.{what}"


def _df_column(model: BoundModel, watched: Watched) -> str:
    """That of the degrees of freedom of its t, or nothing if it uses the normal law."""
    if not watched.fit:
        return column_of(watched, "df") if watched.df else ""
    estimator = model.estimator(watched.fit)
    if estimator.uses_normal:
        return ""
    return column_of(watched, "df") if estimator.has_df_by_term else f"{estimator.name}.df"


def _part_of(model: BoundModel, watched: Watched, what: str, level: float) -> Expr:
    """Its se, df, df1 or p, or the low or the high end of its percentile interval."""
    share = call("/", call("-" if what == "low" else "+", Number(1), Number(level, "level")), Number(2))
    if watched.bootstrap:
        return FromResamples(
            watched.name, call("sd", RESAMPLES) if what == "se" else call("quantile", RESAMPLES, share)
        )
    if not watched.fit:
        own = watched.se if what == "se" else watched.df
        assert own is not None
        return own
    asked = watched.value
    assert isinstance(asked, FromFit)
    if what in ("low", "high"):
        return replace(asked, what="confint", args=(share,))
    return replace(asked, what=what, term=asked.term * (what != "df" or model.estimator(asked.fit).has_df_by_term))


def parts_of(model: BoundModel, watched: Watched, level: float) -> dict[str, tuple[str, Expr]]:
    """Its value, and all that its statistics need besides. Each has the name of its column, and what that holds."""
    inference, parts = model.inference_of(watched), {"estimate": watched.value}
    if watched.truth and constant(watched.truth) is None:
        parts["truth"] = watched.truth
    for what in ["p", "df1", "df"] if watched.is_test else _NEEDED[inference]:
        if what != "df" or watched.is_test or _df_column(model, watched):
            parts[what] = _part_of(model, watched, what, level)
    if coefficient := infinite_coefficient(model, watched):
        parts["infinite"] = replace(coefficient, what="infinite")
        if watched.value != coefficient:
            parts["limit"] = value_at_infinity(watched, coefficient)
    if verdict := verdict_of_all_samples(model, watched):
        parts["counted"] = verdict
    names = {"df": _df_column(model, watched)} if inference == "error" else {}
    return {what: (names.get(what) or column_of(watched, what), expr) for what, expr in parts.items()}


def columns_of(model: BoundModel, level: float) -> list[tuple[str, Expr]]:
    """Those of all its watched numbers, and the rows that each fit behind them drops."""
    columns = [column for watched in model.watched for column in parts_of(model, watched, level).values()]
    exprs = [expr for _, expr in columns]
    behind = (variable.expr for variable in model.process.needed_for(*exprs).variables)
    asked = {part.fit: None for part in asked_of_fits(*exprs, *behind)}
    return columns + [(f"{fit}.dropped", FromFit("dropped", fit)) for fit in asked if model.estimator(fit).is_first]


def stored_in(cell: Cell[BoundModel]) -> dict[str, Expr]:
    """What each of its columns holds."""
    assert isinstance(cell.measure, Measurement)
    return dict(cell.measure.columns)


def in_columns(cell: Cell[BoundModel], expr: Expr) -> Expr | None:
    """A number of one sample as arithmetic on the columns that the cell keeps, if it follows from them."""
    model, stored = cell.model, stored_in(cell)
    names = {value: Name(name) for name, value in reversed(stored.items())}

    def found(part: Expr) -> Expr | None:
        if part in names or not isinstance(part, FromFit):
            return names.get(part)
        fit = model.estimator(part.fit)
        if part.what == "df" and not (fit.problem.where or fit.problem.absorb or fit.has_df_by_term):
            return call("-", Number(model.process.n, "n"), Number(len(fit.terms) + fit.problem.missing))
        alike = (replace(part, fit=other.name) for other in model.estimators if other.problem == fit.problem)
        return next(filter(None, map(names.get, alike)), None) if part.what == "coef" else None

    rewritten = substituted(expr, found)
    return None if asked_of_fits(rewritten) or not set(names_in(rewritten)) <= set(stored) else rewritten


def parts_in(cell: Cell[BoundModel], watched: Watched) -> dict[str, Expr]:
    """Those of its parts that the cell keeps, or can work out from what it keeps."""
    stored, parts = stored_in(cell), parts_of(cell.model, watched, level=0.95).items()
    found = {what: Name(name) if name in stored else in_columns(cell, expr) for what, (name, expr) in parts}
    return {what: expr for what, expr in found.items() if expr}
