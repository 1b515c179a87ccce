"""How numbers vary between samples, under the densities that theory predicts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Column
from simcore.figure.marks import Curve, Histogram, Link, Mark, Points, Rule
from simcore.figure.report import Axis, Limits, Panel, Row
from simcore.figure.theme import Role
from simcore.model.expressions import FromFit, Number, call
from simcore.pictures.parts import TEXTBOOK_LABEL, claims, estimate_of, limit_rule, padded, truth_rules
from simcore.results.quantities import Quantity
from simcore.results.view import View
from simcore.theory import distributions
from simcore.theory.predictions import Prediction

_MOST_SETTING_LIMITS = 3  # rows, since a further one must not squeeze the others
_P_BINS = 20


def density_top(peak: float, limits: Limits, bins: int, goal: int) -> float:
    """Room for the theory, and for the noise of a histogram that has begun to take shape."""
    return 1.15 * peak + 2.5 * math.sqrt(peak * bins / (min(goal, 25 * bins) * (limits[1] - limits[0])))


def _peak(density: Callable[[Floats], Floats], limits: Limits, bins: int) -> float:
    """For a density that may have a pole at an end, so it is taken in the middle of each bin."""
    low, high = limits
    return float(np.nanmax([0, *density(low + (high - low) * (np.arange(bins) + 0.5) / bins)]))


def newest(column: Column, role: Role = Role.SIMULATED, row: int | None = None) -> Points:
    """The latest value, dropping onto the axis."""
    x = column.latest()
    link = Link.latest(column.cell.name, len(column), len(x))
    return Points(x, np.zeros(len(x)), link, "drop", role=role, label="Newest sample", named="", row=row, weight=1.8)


def density_panel(
    view: View, column: Column, x: Axis, peak: float, over: Sequence[Mark], label: str, role: Role = Role.SIMULATED
) -> Panel:
    """One histogram with these marks over it, and room for a density as high as `peak`."""
    low, high = x.limits
    y = Axis(
        "density", (0, density_top(peak, (low, max(high, low + (high <= low))), view.bins, view.goal)), share=x.share
    )
    marks = [Histogram(column, view.bins, view.goal, role=role, label=label), *over, newest(column, role)]
    return Panel("", "All samples", x, y, marks, answer="x")


def _limits(quantities: Sequence[Quantity]) -> Limits:
    """No bar reaches past a bound, and a value that is often hit exactly lies in the middle of its bar."""
    alike = [one.expected for one in quantities]
    ends = [end for one in alike[:_MOST_SETTING_LIMITS] for end in one.limits]
    ends += [one.centre + side * 1.5 * one.spread for one in alike[_MOST_SETTING_LIMITS:] for side in (-1, 1)]
    (low, high), (least, most) = (min(ends), max(ends)), alike[0].bounds
    if outside := [one.truth for one in alike if one.truth is not None and not low < one.truth < high]:
        low, high = padded(min(low, *outside), max(high, *outside), 0.02)
    if len({one.bounds for one in alike}) == 1 and (low < least < high or low < most < high):
        return max(low, least), min(high, most)
    atom = next((one.atom for one in alike if one.atom is not None and low < one.atom < high), None)
    width = (high - low) / quantities[0].view.bins
    shift = 0 if atom is None else (atom - low) % width - width / 2
    return low + shift, high + shift


def _curves(quantity: Quantity, row: int | None) -> list[Curve]:
    """Its density in theory, or else the one that it tends to, and any by the textbook's formula."""
    expected, prediction, weight = quantity.expected, quantity.prediction, 1 if row is None else 0.8
    curves = []
    if prediction.shape:
        curves.append(Curve(prediction.shape.density, role=Role.THEORY, label="Theory", row=row, weight=weight))
    elif prediction.limit_shape:
        curves.append(
            Curve(prediction.limit_shape.density, role=Role.TEXTBOOK, label="Tends to", row=row, weight=weight)
        )
    if expected.textbook_variance:
        textbook = distributions.normal().placed(expected.centre, math.sqrt(expected.textbook_variance))
        curves.append(Curve(textbook.density, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL, row=row))
    return curves


def _row(quantity: Quantity, limits: Limits, row: int | None) -> tuple[list[Mark], float]:
    """Its marks, and the top of its axis."""
    expected, view, values = quantity.expected, quantity.view, quantity.column()
    laws, curves = list(filter(None, (expected.reference, expected.claim))), _curves(quantity, row)
    span = (limits[0], limits[1] if limits[1] > limits[0] else limits[0] + 1)
    peak = max((_peak(curve.function, span, view.bins) for curve in curves), default=0.4 / expected.spread)
    peak = max([peak, *(min(_peak(law.shape.density, span, view.bins), 2.5 * peak) for law in laws)])
    peak = max(peak, 1 / (span[1] - span[0]))  # a narrow density can fall between the middles of the bins
    top = density_top(min(peak, view.bins / (span[1] - span[0])), span, view.bins, view.goal)
    top *= 1 if row is None else 0.93
    bars = Histogram(
        values,
        view.bins,
        view.goal,
        is_count=any(law.is_count for law in laws),
        role=quantity.role,
        label="Simulated" if row is None else quantity.label,
        named="end" if row is None else "",
        row=row,
    )
    marks = [bars, *curves, *limit_rule(quantity, quantity.statistics[0], "x", row)]
    marks += [mark for law in laws for mark in law.marks(view.level, limits, top, row)]
    return [*marks, newest(values, quantity.role, row)], top


def histogram(
    quantities: Sequence[Quantity], title: str = "All samples", names: Sequence[str] = (), x: Axis | None = None
) -> Panel:
    """Several get a row each, which has the label of its number unless `names` are given."""
    label, is_alone = estimate_of(quantities), len(quantities) == 1
    x = x or Axis(label, _limits(quantities), share=label if quantities[0].watched.fit else "")
    rows = [_row(one, x.limits, None if is_alone else row) for row, one in enumerate(quantities)]
    panel = Panel(
        key="",
        title=title,
        x=x,
        y=Axis("density", (0, rows[0][1]), share=x.share),
        marks=[*(mark for marks, _ in rows for mark in marks), *truth_rules(quantities, "x")],
        note=quantities[0].prediction.variance.why,
        claims=claims(*(one.prediction.shape for one in quantities)),
        answer="x",
    )
    if is_alone:
        return panel
    named = zip(quantities, names or [one.label for one in quantities], rows, strict=True)
    return replace(
        panel,
        y=Axis("", (0, len(rows)), holds=False),
        rows=[Row(name, one.role, (0, top), key=one.label) for one, name, (_, top) in named],
    )


def p_value_of(quantity: Quantity) -> Quantity:
    """A watch that has no test is taken to be a p-value itself."""
    parts, watched, prediction = quantity.expected.parts, quantity.watched, quantity.prediction
    p = parts.get("p", parts["estimate"])
    if "se" in parts and "p" not in parts:
        beyond = call("negative", call("abs", call("/", parts["estimate"], parts["se"])))
        p = call("*", Number(2), call("pt", beyond, parts["df"]) if "df" in parts else call("pnorm", beyond))
    if isinstance(watched.value, FromFit) and watched.fit:
        prediction = quantity.expectations.prediction(replace(watched.value, what="p"))
    elif "se" in parts:
        prediction = Prediction()
    return quantity.but(
        parts={"estimate": p},
        prediction=Prediction(shape=prediction.shape),
        view=quantity.view._replace(bins=_P_BINS),
        truth=None,
        reference=None,
        claim=None,
        textbook_variance=None,
        spread=0.25,
    )


def pvalues(quantities: Sequence[Quantity], title: str = "All p-values") -> Panel:
    panel = histogram(list(map(p_value_of, quantities)), title, x=Axis("p-value", (0, 1), closed=True))
    small = Rule(
        "x", 0, end=1 - quantities[0].view.level, role=Role.MISS, label="Significant", named="beside", weight=0.4
    )
    return replace(panel, marks=[small, *panel.marks], rows_alike=True)
