"""The watched numbers in panels: those that invite comparison together, with a row or a line each."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from simcore.engine.draws import Draws
from simcore.figure.marks import Curve, Histogram, Mark, Rule
from simcore.figure.report import Axis, Limits, Panel, Row
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.lab import settings
from simcore.lab.columns import column_of, panel_key
from simcore.lab.expectations import Expected
from simcore.lab.inference import interval_of
from simcore.lab.results import estimator_of, values_of, with_infinite
from simcore.model.parser import parse
from simcore.model.r.translation import in_own_words
from simcore.model.statements import Fit
from simcore.model.text import text_of
from simcore.panels import curves, histograms, intervals
from simcore.panels.samples import padded
from simcore.study import statistics
from simcore.study.experiment import Progress

MOST_DRAWN = 12
_MOST_ROWS = 4
_LONGEST_ROW_NAME = 34  # characters


class Member(NamedTuple):
    expected: Expected
    results: Sequence[Result]  # the one to lead with first
    name: str

    @property
    def role(self) -> Role:
        return self.results[0].role

    @property
    def column(self) -> str:
        return column_of(self.expected.watched)

    @property
    def test(self) -> Result | None:
        """Its coverage, or else its rejection."""
        return self.results[-1] if self.results[-1].key.statistic in ("coverage", "rejection") else None

    @property
    def has_interval(self) -> bool:
        return self.expected.has_interval and self.test is not None


def _belong_together(one: Member, other: Member) -> bool:
    """Fits of one term, or numbers of one kind and a like size that aim at one truth."""
    a, b = one.expected, other.expected
    if bool(a.watched.fit) != bool(b.watched.fit) or one.results[0].is_share != other.results[0].is_share:
        return False
    if a.watched.is_test or b.watched.is_test:
        return bool(a.reference and b.reference and a.reference.name[0] == b.reference.name[0])
    alike = a.law.spread < 10 * b.law.spread and b.law.spread < 10 * a.law.spread
    return bool(a.watched.fit and a.watched.name == b.watched.name) or (
        a.truth is not None and a.watched.truth == b.watched.truth and alike
    )


def _with_one_lead(group: list[Member]) -> list[Member]:
    """If one has only a median to lead with, all do, so that like is set beside like."""
    if all(member.results[0].key.statistic == "mean" for member in group):
        return group
    return [m._replace(results=sorted(m.results, key=lambda result: result.key.statistic != "median")) for m in group]


def grouped(watched: Sequence[tuple[Expected, Sequence[Result]]]) -> list[list[Member]]:
    groups: list[list[Member]] = []
    fits = Counter(one.watched.fit for one, _ in watched)
    for one, results in watched:
        member = Member(one, results, one.title if one.watched.fit and fits[one.watched.fit] > 1 else one.source)
        group = next((one for one in groups if len(one) < _MOST_ROWS and _belong_together(one[0], member)), None)
        if group:
            group.append(member)
        else:
            groups.append([member])
    return list(map(_with_one_lead, groups))


def _quantity(group: Sequence[Member]) -> str:
    watched = group[0].expected.watched
    if watched.is_test:
        return group[0].expected.reference.name[0].replace("χ", "χ²") if group[0].expected.reference else watched.name
    if watched.fit and len({member.expected.watched.name for member in group}) > 1:
        return "coefficient"
    if watched.fit:
        plain = "intercept" if watched.name == "intercept" else f"coefficient of {watched.name}"
        return group[0].expected.term_label or plain
    return group[0].expected.source if len(group) == 1 else "value"


def _truth(group: Sequence[Member], axis: str) -> list[Mark]:
    if (truth := group[0].expected.truth) is None:
        return []
    return [Rule("x" if axis == "x" else "y", truth, role=Role.TRUTH, label="Truth", weight=0.7, tells=True)]


def _limit_of(member: Member, axis: Literal["x", "y"], row: int | None = None) -> list[Mark]:
    """What it tends to, where that is no prediction, and is not the truth either."""
    limit = member.results[0].theory.tends_to
    if limit is None or abs(limit - (member.expected.truth or 0)) < 0.02 * member.expected.law.spread * (
        member.expected.truth is not None
    ):
        return []
    return [Rule(axis, limit, role=Role.TEXTBOOK, label="Tends to", weight=0.6, row=row, named="beside")]


def _limits(group: Sequence[Member], bins: int) -> Limits:
    """No bar reaches past a bound, and a value that is often hit exactly lies in the middle of its bar."""
    alike = [member.expected for member in group]
    ends = [end for one in alike for end in (*one.view, *([] if one.truth is None else [one.truth]))]
    (low, high), (least, most) = padded(min(ends), max(ends), 0.02), alike[0].bounds
    if len({one.bounds for one in alike}) == 1 and (low < least < high or low < most < high):
        return max(low, least), min(high, most)
    atom = next((one.atom for one in alike if one.atom is not None and low < one.atom < high), None)
    width = (high - low) / bins
    shift = 0 if atom is None else (atom - low) % width - width / 2
    return low + shift, high + shift


def _row_names(progress: Progress, group: Sequence[Member]) -> list[str]:
    """With their formulas, if those tell them apart and are short."""
    if len(group) == 1 and not group[0].expected.watched.fit:
        return [""]
    fits = {one.name: one for one in in_own_words(parse(progress["model"])).model.statements if isinstance(one, Fit)}
    own = [fits[member.name] for member in group if member.expected.watched.fit == member.name and member.name in fits]
    formulas = [f"{text_of(fit.response)} ~ {text_of(fit.terms)}" for fit in own]
    names = [f"{fit.name}: {formula}" for fit, formula in zip(own, formulas, strict=True)]
    if len(set(formulas)) == len(group) and max(map(len, names)) <= _LONGEST_ROW_NAME:
        return names
    return [member.name for member in group]


def histograms_panel(progress: Progress, draws: Draws, group: Sequence[Member], names: Sequence[str]) -> Panel:
    bins, goal, limits = progress["bins"], progress.setup.goal, _limits(group, progress["bins"])
    marks, rows = list[Mark](), list[Row]()
    for row, (member, name) in enumerate(zip(group, names, strict=True)):
        law, values = member.expected.law, draws[member.column]
        laws = list(filter(None, (member.expected.reference, member.expected.claim)))
        is_count = any(one.is_count for one in laws)
        marks.append(
            Histogram(values, bins, goal, is_count=is_count, role=member.role, label=member.name, named="", row=row)
        )
        if law.shape:
            marks.append(Curve(law.shape.density, role=Role.THEORY, label="Theory", row=row, weight=0.8))
        elif limit := member.expected.prediction.limit_shape:
            marks.append(Curve(limit.density, role=Role.TEXTBOOK, label="Tends to", row=row, weight=0.8))
        marks += _limit_of(member, "x", row)
        span = (limits[0], limits[1] if limits[1] > limits[0] else limits[0] + 1)
        peak = max([histograms.peak_of(law), *(histograms.binned_peak(one.shape.density, span, bins) for one in laws)])
        top = histograms.density_top(min(peak, bins / (span[1] - span[0])), span, bins, goal)
        rows.append(Row(name, member.role, (0, 0.93 * top), key=member.name))
        for one in laws:
            marks += one.marks(progress["level"], limits, rows[-1].limits[1], row)
        marks.append(histograms.newest(values, member.role, row))
    shapes = [member.expected.law.shape for member in group if member.expected.law.shape]
    return Panel(
        "",
        "All samples",
        Axis(_quantity(group), limits, share=_quantity(group) if group[0].expected.watched.fit else ""),
        Axis("", (0, len(rows)), holds=False),
        [*marks, *_truth(group, "x")],
        claims=histograms.claims(min(shapes, key=lambda shape: shape.kind, default=None)),
        answer="x",
        rows=rows,
        titled_rows=True,
    )


def _running(progress: Progress, draws: Draws, group: Sequence[Member]) -> Panel:
    """Medians, where a mean may not exist."""
    marks, ends, goal = _truth(group, "y"), [], progress.setup.goal
    for member in group:
        lead, values, own = member.results[0], values_of(draws, member.expected.watched), member.expected
        if lead.key.statistic == "median":
            m, centres = with_infinite(draws, own.watched).running_median(curves.checkpoints(goal, True, 50))
        else:
            m, centres, _ = values.running(curves.checkpoints(goal, True, 120))
        if lead.theory.value is not None:
            marks.append(Rule("y", lead.theory.value, role=Role.THEORY, label="Theory", weight=0.6))
        marks += _limit_of(member, "y")
        marks += curves.running_marks(m, centres, member.name if len(group) > 1 or own.watched.fit else "", member.role)
        ends += [own.centre + side * 1.5 * own.law.spread for side in (-1, 1)]
        if own.truth is not None:
            ends.append(own.truth)
    kinds = dict.fromkeys(member.results[0].label for member in group)
    y = Axis(_quantity(group), padded(min(ends), max(ends)))
    if group[0].results[0].is_share:
        y = Axis(_quantity(group), (-0.03, 1.03), closed=True)
    return Panel("", f"The {' or '.join(kinds)} so far", curves.m_axis(progress), y, marks)


def intervals_of(progress: Progress, draws: Draws, member: Member) -> intervals.Intervals:
    """Where the truth differs between samples, each is measured from its own."""
    own, level = member.expected, progress["level"]
    interval = interval_of(draws.cell.process, own.watched, level, own.uses_normal)
    assert interval is not None
    ends = (statistics.derived(draws, end).latest(intervals.SHOWN) for end in interval)
    latest = intervals.Latest(draws[member.column].latest(intervals.SHOWN), *ends)
    limits = intervals.limits_for(own.centre, own.law.spread, 2, own.truth or 0)
    if (fit := estimator_of(draws, own)) and fit.method.dropped_by:  # only its larger estimates have an interval
        limits = (min(limits[0], own.view[0] - own.law.spread), max(limits[1], own.view[1] + own.law.spread))
    found = intervals.Intervals(member.name, member.role, latest, limits, 0.0)
    if own.truth is not None:
        return found._replace(target=own.truth)
    if not own.watched.truth:
        return found._replace(name="0", truth=math.nan)
    truths = draws[column_of(own.watched, "truth")].latest(intervals.SHOWN)
    return found._replace(
        latest=intervals.Latest(*(values - truths for values in latest)),
        limits=intervals.limits_for(own.centre - own.typical_truth, own.law.spread, 2, 0),
        origin=float(truths[-1]) if len(truths) else 0,
    )


def intervals_panel(progress: Progress, draws: Draws, tested: Sequence[Member]) -> Panel:
    kinds = [intervals_of(progress, draws, member) for member in tested]
    ends = np.array([kind.limits for kind in kinds])
    kinds = [kind._replace(limits=(ends.min(), ends.max())) for kind in kinds]
    panel = intervals.intervals_panel(draws, kinds, progress["level"], ())
    varies = tested[0].expected.truth is None and tested[0].expected.watched.truth
    quantity = _quantity(tested) + (" less its truth" if varies else "")
    return replace(panel, y=replace(panel.y, label=quantity))


def _tests_to_lead(group: Sequence[Member]) -> list[Result | None]:
    """Their coverage, or their rejection if any has no coverage."""
    if len({member.test and member.test.key.statistic for member in group}) == 1:
        return [member.test for member in group]
    return [next(one for one in member.results if one.key.statistic == "rejection") for member in group]


def panel_of(progress: Progress, draws: Draws, group: Sequence[Member], alone: bool) -> Panel:
    """Numbers that differ only in their errors have the same estimates, so their tests lead.

    So do those of a watch that has been given an error.
    """
    view, tested = progress[settings.VIEW.key], [member for member in group if member.has_interval]
    fits = [estimator_of(draws, member.expected) for member in group]
    problems = {fit and fit.problem for fit in fits}
    is_test = group[0].expected.watched.is_test
    tests_lead = all(member.test for member in group) and (is_test or not fits[0] or len(group) > len(problems))
    leads: Sequence[Result | None] = [member.results[0] for member in group]
    if view == "intervals" and tested:
        panel, leads = intervals_panel(progress, draws, tested), [member.test for member in tested]
    elif view == "means" or group[0].results[0].is_share:
        panel = _running(progress, draws, group)
    else:
        panel = histograms_panel(progress, draws, group, _row_names(progress, group))
        leads = _tests_to_lead(group) if tests_lead else leads
    chosen = [
        result for member in group for result in member.results if result.key.statistic == progress[settings.LEAD.key]
    ]
    if not alone:  # so that a list of panels tells them apart
        names = [*dict.fromkeys(member.expected.term if fits[0] and not is_test else member.name for member in group)]
        panel = replace(
            panel,
            title=f"{panel.title}: {names[0]} and others" if names[2:] else f"{panel.title}: {' and '.join(names)}",
        )
    if draws.count == 1:
        own = (intervals_of(progress, draws, member) for member in tested)
        panel = replace(panel, newest=[intervals.newest_number(one, progress["level"]) for one in own])
    first = group[0].expected.watched
    key = panel_key(first)
    return replace(
        panel, key=key, about=(first.fit, first.name), results=tuple(lead.key for lead in chosen or leads if lead)
    )
