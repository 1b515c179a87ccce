"""The numbers that are kept of each replication of a model, and their names among the draws."""

from dataclasses import replace

from simcore.lab.counting import infinite_coefficient, value_at_infinity, verdict_of_all_samples
from simcore.model.evaluation import constant
from simcore.model.expressions import RESAMPLES, Expr, FromFit, FromResamples, Number, asked_of_fits, call
from simcore.program.bound import BoundModel, Watched


def column_of(watched: Watched, what: str = "estimate") -> str:
    """Its name among the draws."""
    if watched.is_test and what in ("p", "df", "df1"):
        return f"{watched.fit}.{what}"
    if watched.fit:
        return f"{watched.fit}.{watched.name}.{what}"
    return f"watch.{watched.name}" if what == "estimate" else f"watch.{watched.name}.{what}"


def panel_key(watched: Watched) -> str:
    return f"{watched.name}.{watched.fit}" if watched.fit else f"watch.{watched.name}"


def df_column(model: BoundModel, watched: Watched) -> str:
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


def _for_tests(model: BoundModel, watched: Watched, level: float) -> list[tuple[str, Expr]]:
    """Those that its interval follows from, or the verdict of a test."""
    by_inference = {"": [], "error": ["se"], "percentiles": ["se", "low", "high"], "test": ["se", "p"]}
    inference = model.inference_of(watched)
    parts = ["p", "df1", "df"] if watched.is_test else by_inference[inference]
    columns = [(column_of(watched, what), _part_of(model, watched, what, level)) for what in parts]
    if inference == "error" and (name := df_column(model, watched)):
        columns.append((name, _part_of(model, watched, "df", level)))
    return columns


def columns_of(model: BoundModel, level: float) -> list[tuple[str, Expr]]:
    columns: list[tuple[str, Expr]] = []
    for watched in model.watched:
        columns.append((column_of(watched), watched.value))
        if watched.truth and constant(watched.truth) is None:
            columns.append((column_of(watched, "truth"), watched.truth))
        columns += _for_tests(model, watched, level)
        if coefficient := infinite_coefficient(model, watched):
            columns.append((column_of(watched, "infinite"), replace(coefficient, what="infinite")))
            if watched.value != coefficient:
                columns.append((column_of(watched, "limit"), value_at_infinity(watched, coefficient)))
        if verdict := verdict_of_all_samples(model, watched):
            columns.append((column_of(watched, "counted"), verdict))
    exprs = [expr for _, expr in columns]
    behind = (variable.expr for variable in model.process.needed_for(*exprs).variables)
    asked = {part.fit: None for part in asked_of_fits(*exprs, *behind)}
    return columns + [(f"{fit}.dropped", FromFit("dropped", fit)) for fit in asked if model.estimator(fit).is_first]
