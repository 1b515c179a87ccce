"""Results as a table: simulated value ± Monte Carlo error beside theory."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.regression import Anova, Coefficients, Regression, Wald
from simcore.figure.report import Report, Table
from simcore.figure.results import Result
from simcore.numbers import digits_for, percent, readable, with_error
from simcore.theory.predictions import HIDDEN

# With fewer replications the Monte Carlo error is itself too uncertain to measure a gap by.
_ENOUGH_TO_MEASURE = 100
# With fewer, a variance that comes out low has too small an error as well, and alarms are three times too common.
_ENOUGH_TO_JUDGE = 1000
_ROWS_ON_A_SLIDE = 4


def is_called_out(result: Result) -> bool:
    """A skewed value that comes out low has too small an error as well, which Hall's (1992) cubic allows for."""
    gap, skewness = result.gap, 1.5 * result.skewness  # such a run underrates the skewness too
    if not (result.theory.kind == "exact" and result.count >= _ENOUGH_TO_JUDGE and abs(gap) > 3):
        return False
    return abs(gap + skewness * gap * gap / 3 + skewness * skewness * gap * gap * gap / 27 + skewness / 6) > 3


def is_within_chance(result: Result) -> bool:
    """Whether its gap from theory is no more than Monte Carlo error. If that cannot be told, it is not."""
    is_judged = result.theory.kind == "exact" and result.count >= _ENOUGH_TO_JUDGE
    is_measured = math.isfinite(result.gap + result.skewness)
    return abs(result.gap) <= 3 or (is_judged and is_measured and not is_called_out(result))


def is_short_of_limit(result: Result) -> bool:
    """Whether it differs from a large-sample value by more than Monte Carlo error."""
    return result.theory.kind == "asymptotic" and result.count >= _ENOUGH_TO_JUDGE and abs(result.gap) > 3


def result_table(title: str, results: Sequence[Result], with_gap: bool = True) -> Table:
    rows = [(r.label, with_error(r.value, r.mc_se), theory_cell(r), _gap(r))[: 3 + with_gap] for r in results]
    alerts = frozenset(row for row, result in enumerate(results) if with_gap and is_called_out(result))
    exact = [(r.label, r.value, r.mc_se, r.theory.value, r.theory.kind, r.gap) for r in results]
    header = (title, "Simulated", "Monte Carlo error", "Theory", "Kind", "Gap")
    return Table((title, "Simulated", "Theory", "Gap")[: 3 + with_gap], rows, alerts, [header, *exact], results)


def beside_published(report: Report, source: str, figures: Mapping[str, float]) -> Report:
    """Adds a column of published figures to the table that holds their results."""
    old = next(table for table in report.tables if any(result.name in figures for result in table.results))
    plain = result_table(old.header[0], old.results, with_gap=False)
    published = [figures.get(r.name) for r in old.results]
    rows = [
        (*row, "" if figure is None else readable(figure, 7)) for row, figure in zip(plain.rows, published, strict=True)
    ]
    exact = [(*plain.exact[0], "Published"), *((*row, f) for row, f in zip(plain.exact[1:], published, strict=True))]
    new = replace(plain, header=(*plain.header, "Published"), rows=rows, exact=exact)
    words = replace(report.words, notes=[f"Published: {source}.", *report.words.notes])
    tables = [new if table is old else table for table in report.tables]
    results = [replace(result, published=figures.get(result.name)) for result in report.results]
    headline = tuple(result.key for result in old.results if result.name in figures)
    return replace(report, results=results, tables=tables, words=words, headline=headline)


def number_table(header: tuple[str, ...], rows: Sequence[Sequence[str | float | None]]) -> Table:
    """None leaves a cell empty, and NaN marks it undefined."""

    def show(column: str, value: str | float | None) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        return ("< 1e−300" if value < 1e-300 else readable(value, 3)) if column == "p" else readable(value, 6)

    return Table(header, [tuple(map(show, header, row)) for row in rows], exact=[header, *rows])


def coefficient_table(terms: Sequence[str], fit: Coefficients, level: float, kind: str = "classical") -> Table:
    error = "Std. error" if kind == "classical" else f"{kind} error"
    letter = "t" if fit.df is not None else "z"
    header: tuple[str, ...] = ("Coefficient", "Estimate", error, letter, "p", f"{percent(level)} {letter} from", "to")
    columns = [fit.estimate, fit.se, fit.t, fit.p, fit.low, fit.high]
    if kind == "CR2" and fit.df is not None:
        header, columns = (*header, "df"), [*columns, fit.df]
    return number_table(header, list(zip(terms, *columns, strict=True)))


def brief_coefficient_table(terms: Sequence[str], fit: Coefficients, level: float) -> Table:
    rows = [
        (term, readable(estimate, 4), readable(se, 3), f"{readable(low, 4)} to {readable(high, 4)}")
        for term, estimate, se, low, high in zip(terms, fit.estimate, fit.se, fit.low, fit.high, strict=False)
    ]
    return Table(("", "Estimate", "Std. error", f"{percent(level)} interval"), rows)


def interval_table(intervals: Sequence[tuple[str, float, float]], level: float, se: float) -> Table:
    header = (f"{percent(level)} interval", "from", "to")
    rows = [(name, *(readable(end, digits_for(end, se / 3)) for end in ends)) for name, *ends in intervals]
    return Table(header, rows, exact=[header, *intervals])


def df_text(test: Wald) -> str:
    return ", ".join(str(df) if isinstance(df, int) else readable(df, 3) for df in test.df)


def joint_table(test: Wald, name: str) -> Table:
    return number_table(("All slopes are 0", "df", test.law, "p"), [(name, df_text(test), test.statistic, test.p)])


def _generalised_tables(fit: GeneralisedRegression, wald: Wald | None) -> list[Table]:
    rows = [
        ("n", fit.n),
        ("deviance", fit.deviance),
        ("null deviance", fit.null_deviance),
        ("pseudo R²", fit.pseudo_r_squared),
        ("AIC", fit.aic),
    ]
    ratio = joint_table(fit.likelihood_ratio, "likelihood ratio")
    return [number_table(("Fit", ""), rows), joint_table(wald, f"Wald, {wald.kind}") if wald else ratio]


def fit_table(fit: Regression) -> Table:
    name = "R²" if fit.intercept or fit.effects else "R² (uncentred)"
    rows = [("n", fit.n), ("s", fit.residual_sd), (name, fit.r_squared), ("adjusted R²", fit.adj_r_squared)]
    return number_table(("Fit", ""), [*rows, ("within R²", fit.anova.r_squared)] if fit.effects else rows)


def regression_tables(fit: Regression, level: float, kind: str) -> list[Table]:
    wald, total = fit.wald(kind), "total" if fit.intercept else "total (within)" if fit.effects else "total (uncentred)"
    coefficients = coefficient_table(fit.terms, fit.coefficients(level, kind), level, fit.kind_used(kind))
    if isinstance(fit, GeneralisedRegression):
        return [coefficients, *_generalised_tables(fit, wald)]
    joint = [joint_table(wald, f"Wald F, {wald.kind}")] if wald else []
    return [coefficients, fit_table(fit), anova_table(fit.anova, total, beside_wald=wald is not None), *joint]


def anova_table(anova: Anova, whole: str = "total", beside_wald: bool = False) -> Table:
    model, residual, total = zip(anova.df, anova.ss, strict=True)
    rows: list[Sequence[str | float | None]] = [
        ("model", *model, model[1] / model[0], anova.f, anova.p),
        ("residual", *residual, residual[1] / residual[0] if residual[0] else math.nan, None, None),
        (whole, *total, None, None, None),
    ]
    return number_table(("ANOVA", "df", "Sum of sq.", "Mean sq.", "Classical F" if beside_wald else "F", "p"), rows)


def theory_cell(result: Result) -> str:
    theory = result.theory
    if theory is HIDDEN:
        return "?"
    if theory.tends_to is not None:
        return f"tends to {readable(theory.tends_to, min(theory.digits or 4, 4))}"
    if theory.value is None:
        return "does not exist" if theory.why else "no formula"
    digits = max(4, digits_for(theory.value, result.mc_se))
    return f"{readable(theory.value, min(digits, theory.digits or digits))} {theory.kind}"


def _gap(result: Result) -> str:
    if result.count < _ENOUGH_TO_MEASURE or math.isnan(result.gap):
        return ""
    size = f"{result.gap:+z.{1 if abs(result.gap) < 10 else 0}f}".replace("-", "−")
    return f"{size} SE" + (" !" if is_called_out(result) else "")


def shortened_table(table: Table, where_else: str) -> Table:
    """For a slide. It says how many rows it leaves out, and where they are."""
    if (more := len(table.rows) - _ROWS_ON_A_SLIDE) < 2:
        return table
    last = (f"{more} more:", where_else, *[""] * (len(table.header) - 2))
    return replace(table, rows=[*table.rows[:_ROWS_ON_A_SLIDE], last])
