"""The views of the Fit tab. A diagnostic one has the fit, one plot beside it, and that plot's numbers."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.estimators.data.diagnostics import diagnostics_of
from simcore.estimators.data.left_out import LeftOut, left_out
from simcore.estimators.data.specification import Specification
from simcore.experiments.your_data import diagnosed, fitted
from simcore.figure.report import Panel, Table, in_rows
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import number_table, regression_tables
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.theory.predictions import Theory

# A diagnostic view has the key of its panel.
VIEWS = {
    "fit": "The fit",
    "residuals": "Residuals",
    "scale": "Scale–location",
    "qq": "Normal Q–Q",
    "cook": "Cook’s distance",
    "leverage": "Leverage",
    "overview": "Overview",
}


class Shown(NamedTuple):
    """All of a view that the replications do not change."""

    panels: list[Panel]
    tables: list[Table]
    results: list[Result]  # besides the coefficient
    notes: list[str]


def observed_result(quantity: str, statistic: str, value: float, caption: str, detail: str, role: Role) -> Result:
    key = ResultKey("data", quantity, statistic)
    return Result(key, statistic, float(value), math.nan, Theory(), 1, caption=caption, detail=detail, role=role)


def _overview(model: Specification, main: Panel, added: list[Panel], gone: LeftOut | None) -> list[Panel]:
    """The residuals of a generalised fit are not meant to be normal."""
    top = [*added, diagnosed.PANELS["residuals"](model, gone)]
    qq = [] if model.fit.family else [diagnosed.PANELS["qq"](model, gone)]
    bottom = [*qq, diagnosed.leverage_panel(model, gone, with_contours=False)]
    small = [
        replace(panel, at=(down, 2 + across), span=(1, 2 // len(row)))
        for down, row in enumerate((top, bottom))
        for across, panel in enumerate(row)
    ]
    return [replace(main, span=(2, 2)), *small]


def _panels(
    name: str, model: Specification, term: int, view: fitted.View | None, level: float, kind: str, gone: LeftOut | None
) -> list[Panel]:
    has_others = not model.fit.family and bool(len(model.slopes) > model.degree or model.frame.absorbed)
    # Where the model is no curve through its points, the added-variable plot shows what a row does to a slope.
    is_added = not model.fit.family and (view is None or view.holds_others)
    if name in diagnosed.PANELS:
        left = fitted.added_panel(model, term, gone) if is_added else fitted.model_panel(model, view, level, kind, gone)
        return in_rows([left, diagnosed.PANELS[name](model, gone)])
    main = fitted.model_panel(model, view, level, kind, gone)
    added = [fitted.added_panel(model, term, gone)] if has_others or (name == "fit" and is_added) else []
    return in_rows([main, *added]) if name == "fit" else _overview(model, main, added, gone)


def _term_table(model: Specification, term: int, level: float, kind: str, gone: LeftOut | None) -> Table:
    """A left-out row adds columns and no line, so the plots stay where they are for the click that puts it back."""
    own, error = model.fit.coefficients(level, kind), model.fit.kind_used(kind)
    header = ["Coefficient", "Estimate", "Std. error" if error == "classical" else f"{error} error"]
    row: list[str | float] = [model.fit.terms[term], own.estimate[term], own.se[term]]
    if gone:
        header += [f"Without row {gone.row}", "its error"]
        row += [gone.estimates[term], gone.fit.coefficients(level, kind).se[term] if gone.fit else math.nan]
    return number_table(tuple(header), [row])


def _without(model: Specification, term: int, gone: LeftOut) -> Result:
    value = gone.estimates[term]
    change = value - model.fit.estimates[term]
    detail = "no estimate" if math.isnan(value) else f"a change of {'+' * bool(change > 0)}{readable(change, 3)}"
    return observed_result("slope", "without", value, f"Without row {gone.row}", detail, Role.WITHOUT)


def _about_row(model: Specification, row: int | None, gone: LeftOut | None) -> list[str]:
    if not gone:
        return [] if row is None else [f"This model does not use row {row}, so there is no fit without it."]
    if gone.fit:
        return []
    if math.isnan(model.fit.slack[gone.place]):
        return [f"Row {row} has leverage 1: without it, a coefficient is not determined."]
    return [f"There is no fit without row {row}. {gone.why}."]


def _spread(model: Specification) -> list[Result]:
    if not (test := diagnostics_of(model).breusch_pagan):
        return []
    detail = "undefined" if math.isnan(test.p) else f"χ² = {readable(test.statistic, 3)} on {test.df[0]:,} df"
    caption = "Breusch–Pagan p" + ", weighted" * model.fit.is_weighted
    return [observed_result("breusch_pagan", "p", test.p, caption, detail, Role.SAMPLE)]


def _influence(model: Specification) -> list[Result]:
    distances, rows = diagnostics_of(model).cooks_distances, model.frame.rows
    caption = f"Largest {'defined ' * bool(np.isnan(distances).any())}Cook’s distance"
    return [
        observed_result("cook", "largest", distances[place], caption, f"row {rows[place]}", Role.DATA)
        for place in diagnosed.most_influential(model, 1)
    ]


@lru_cache(maxsize=5)
def shown(
    name: str, model: Specification, term: int, view: fitted.View | None, level: float, kind: str, row: int | None
) -> Shown:
    """The view with this name, and with the fit without `row` beside the full one."""
    gone = left_out(model, row)
    results, notes = [_without(model, term, gone)] if gone else [], _about_row(model, row, gone)
    if name in diagnosed.PANELS:
        tables = [_term_table(model, term, level, kind, gone)]
    else:
        tables = regression_tables(model.fit, level, kind)
    if name == "scale":
        tables += diagnosed.breusch_pagan_tables(model)
        results += _spread(model)
        notes += diagnosed.about_breusch_pagan(model)
    if name in ("cook", "leverage"):
        tables += diagnosed.influence_tables(model)
        results += _influence(model)
    return Shown(_panels(name, model, term, view, level, kind, gone), tables, results, notes)


def how_to_read(name: str, model: Specification) -> list[str]:
    fit = model.fit
    leverage = (
        f"The mean leverage is {readable(1 - fit.df / fit.n, 3)}; a point far above that can steer the fit alone."
    )
    cook = (
        f"Cook’s distance says {'about ' * bool(fit.family)}how far all the fitted values move when one row is left "
        "out. It is large where a large residual meets a high leverage."
    )
    curve = "The smoother is R’s lowess. A curve in it suggests the wrong shape"
    residuals = f"{curve}." if fit.family or fit.is_weighted else f"{curve}, and a funnel of points unequal noise."
    bend = "A bend in the Q–Q plot suggests noise that is not normal."
    scale = "A standardised residual is the residual over its own standard deviation. The smoother is about level if "
    if fit.family:
        bend, scale = "", scale + "y varies about its mean as its law says, unless y takes only a few values."
    else:
        scale += (
            f"the noise is equally large everywhere{', once it is weighted' * fit.is_weighted}. The Breusch–Pagan test "
            f"regresses the squared {'weighted ' * fit.is_weighted}residuals on the regressors. With equal noise and "
            "large n, its n·R² follows a χ² law, so a small p speaks against equal noise."
        )
    by_view = {
        "residuals": [residuals],
        "scale": [scale],
        "qq": [bend or "The residuals of this method are not meant to be normal, so a bend is no fault."],
        "cook": [cook],
        "leverage": [leverage, cook],
        "overview": [" ".join(filter(None, [residuals, bend, leverage]))],
    }
    return by_view.get(name, [])
