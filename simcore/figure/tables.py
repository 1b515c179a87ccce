"""Results as a table: simulated value ± Monte Carlo error beside theory."""

import math
from collections.abc import Sequence

from simcore.figure.report import Result, Table
from simcore.numbers import digits_for, percent, readable, with_error
from simcore.stats.regression import Anova, Coefficients

# With fewer replications the Monte Carlo error is itself too uncertain to judge a gap by.
_ENOUGH_TO_JUDGE = 100


def is_called_out(result: Result) -> bool:
    return result.theory.kind == "exact" and result.count >= _ENOUGH_TO_JUDGE and abs(result.gap) > 3


def result_table(title: str, results: Sequence[Result]) -> Table:
    rows = [(r.label, with_error(r.value, r.mc_se), _theory(r), _gap(r)) for r in results]
    alerts = frozenset(row for row, result in enumerate(results) if is_called_out(result))
    exact = [(r.label, r.value, r.mc_se, r.theory.value, r.theory.kind, r.gap) for r in results]
    header = (title, "Simulated", "Monte Carlo error", "Theory", "Kind", "Gap")
    return Table((title, "Simulated", "Theory", "Gap"), rows, alerts, [header, *exact])


def number_table(header: tuple[str, ...], rows: Sequence[Sequence[str | float | None]]) -> Table:
    """None leaves a cell empty, and NaN marks it undefined."""

    def show(column: str, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        return ("< 1e−300" if value < 1e-300 else readable(value, 3)) if column == "p" else readable(value, 6)

    return Table(header, [tuple(map(show, header, row)) for row in rows], exact=[header, *rows])


def coefficient_table(terms: Sequence[str], fit: Coefficients, level: float, kind: str = "classical") -> Table:
    error = "Std. error" if kind == "classical" else f"{kind} error"
    header = ("Coefficient", "Estimate", error, "t", "p", f"{percent(level)} from", "to")
    return number_table(header, list(zip(terms, fit.estimate, fit.se, fit.t, fit.p, fit.low, fit.high, strict=True)))


def anova_table(anova: Anova, centred: bool = True) -> Table:
    model, residual, total = zip(anova.df, anova.ss, strict=True)
    rows: list[Sequence[str | float | None]] = [
        ("model", *model, model[1] / model[0], anova.f, anova.p),
        ("residual", *residual, residual[1] / residual[0] if residual[0] else math.nan, None, None),
        ("total" if centred else "total (uncentred)", *total, None, None, None),
    ]
    return number_table(("ANOVA", "df", "Sum of sq.", "Mean sq.", "F", "p"), rows)


def _theory(result: Result) -> str:
    theory = result.theory
    if theory.value is None:
        return "does not exist" if theory.why else "no formula"
    return f"{readable(theory.value, max(4, digits_for(theory.value, result.mc_se)))} {theory.kind}"


def _gap(result: Result) -> str:
    if result.count < _ENOUGH_TO_JUDGE or math.isnan(result.gap):
        return ""
    size = f"{result.gap:+z.{1 if abs(result.gap) < 10 else 0}f}".replace("-", "−")
    return f"{size} SE" + (" !" if is_called_out(result) else "")
