"""Several fits of observed data side by side."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.nested import nested_tests, same_response, same_rows
from simcore.estimators.data.regression import Regression
from simcore.estimators.data.specification import DATA_METHODS, Specification
from simcore.figure.report import Table
from simcore.figure.tables import df_text, number_table
from simcore.numbers import readable

Entry = str | float | None
Fitted = tuple[Specification, str]  # with the kind of its errors


def _padded(value: float, digits: int) -> str:
    """With its trailing zeros, as in a journal."""
    text = readable(value, digits)
    lacking = digits - len(re.sub(r"\D", "", text).lstrip("0"))
    if isinstance(value, int) or lacking <= 0 or not re.fullmatch(r"−?[\d.,]*[1-9][\d.,]*", text):
        return text
    return text + ("" if "." in text else ".") + "0" * lacking


def _about_errors(fit: Regression, kind: str) -> str:
    if not fit.clusters:
        return fit.kind_used(kind)
    return f"{'CR2 ' if kind == 'CR2' else ''}by {fit.clusters.name}"


def _side_by_side(fitted: Sequence[Fitted]) -> Table:
    """Each estimate has its standard error in brackets beneath."""
    models, fits = [model for model, _ in fitted], [model.fit for model, _ in fitted]
    tables = [fit.coefficients(0.95, kind) for fit, (_, kind) in zip(fits, fitted, strict=True)]
    header = ("Models", *(f"({place})" for place in range(1, len(fits) + 1)))
    rows: list[tuple[str, ...]] = [("response", *(model.frame.response_name for model in models))]
    exact: list[Sequence[Entry]] = [header, rows[0]]

    def add(name: str, values: Sequence[Entry], form: str = "{}", digits: int = 4, shown: str | None = None) -> None:
        texts = (form.format(_padded(v, digits)) if isinstance(v, float | int) else v or "" for v in values)
        rows.append((name if shown is None else shown, *texts))
        exact.append((name, *values))

    own = [{frozenset(term.split(":")): place for place, term in enumerate(fit.terms)} for fit in fits]  # a:b is b:a
    names: dict[frozenset[str], str] = {}
    for term in (term for fit in fits for term in fit.terms):
        names.setdefault(frozenset(term.split(":")), term)
    for parts, term in names.items():
        places = [(table, known.get(parts)) for known, table in zip(own, tables, strict=True)]
        add(term, [None if place is None else table.estimate[place] for table, place in places])
        add(f"{term} (se)", [None if place is None else table.se[place] for table, place in places], "({})", 3, "")
    if any(model.method != "ols" for model in models):
        add("method", [DATA_METHODS[model.method].lower() for model in models])
    for name, key in (("filter", "where"), ("weights", "weights"), ("absorbed", "absorb")):
        if any(texts := [getattr(model.formulas, key) for model in models]):
            add(name, texts)
    add(
        "errors",
        [_about_errors(fit, kind) for fit, (_, kind) in zip(fits, fitted, strict=True)],
    )
    add("n", [fit.n for fit in fits])
    if not all(fit.family for fit in fits):
        add("R²", [None if fit.family else fit.r_squared for fit in fits], digits=3)
        add("adjusted R²", [None if fit.family else fit.adj_r_squared for fit in fits], digits=3)
    if any(generalised := [fit if isinstance(fit, GeneralisedRegression) else None for fit in fits]):
        add("pseudo R²", [fit.pseudo_r_squared if fit else None for fit in generalised], digits=3)
        add("AIC", [fit.aic if fit else None for fit in generalised])
    return Table(header, rows, exact=exact)


def _tests(fitted: Sequence[Fitted]) -> list[Table]:
    """One for the F tests, and one for the χ² tests."""
    rows: dict[str, list[tuple[Entry, ...]]] = {}
    for small, large, test in nested_tests(fitted):
        row = (f"({large}) against ({small})", df_text(test), test.statistic, test.p, test.kind)
        rows.setdefault(test.law, []).append(row)
    return [number_table(("Nested models", "df", law, "p", "Errors"), own) for law, own in rows.items()]


def _differences(models: Sequence[Specification]) -> list[str]:
    pairs = list(combinations(models, 2))
    if not all(same_rows(*pair) for pair in pairs):
        sizes = ", ".join(f"{model.fit.n:,}" for model in models)
        return [
            f"These models use different rows (n = {sizes}), so their R² do not compare. "
            "Only those on the same rows are tested."
        ]
    if not all(same_response(*pair) for pair in pairs):
        return ["These models differ in their response, weights or method, so their R² do not compare."]
    return []


def compared(fitted: Sequence[Fitted]) -> tuple[list[Table], list[str]]:
    """The tables, and what must be said with them."""
    models, table = [model for model, _ in fitted], _side_by_side(fitted)
    if not all(same_rows(models[0], model) for model in models):  # so that it goes wherever the table does
        sets = [next(i for i, other in enumerate(models, start=1) if same_rows(model, other)) for model in models]
        texts = ("different" if first == place else f"as in ({first})" for place, first in enumerate(sets[1:], start=2))
        row = ("rows", "", *texts)
        table = replace(table, rows=[*table.rows, row], exact=[*table.exact, row])
    return [table, *_tests(fitted)], _differences(models)
