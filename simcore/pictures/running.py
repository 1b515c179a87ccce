"""A statistic as the replications add up, inside the band in which theory expects it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.engine.draws import Draws
from simcore.estimators.inference import normal_critical
from simcore.figure.marks import Band, Line, Mark, Points, Rule
from simcore.figure.report import Axis, Claim, Limits, Panel
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.pictures.parts import TEXTBOOK_LABEL, claims, limit_rule, noun_of, padded, truth_rules
from simcore.results.quantities import Quantity
from simcore.results.reports import running_value
from simcore.results.view import View
from simcore.theory import distributions

BAND_LEVEL = 0.95
_Z = normal_critical(BAND_LEVEL)
_SPREADS, _RATES = ("variance", "sd"), ("coverage", "rejection")
Edges = tuple[Floats, Floats]


@lru_cache(maxsize=32)
def checkpoints(goal: int, log: bool, points: int = 200) -> Floats:
    """Where a running curve is evaluated: evenly along its axis."""
    return frozen(np.unique(np.round((np.geomspace if log else np.linspace)(1, goal, points))))


def _m_axis(view: View) -> Axis:
    goal = max(view.goal, 2)
    limits = (1 / goal**0.015, goal**1.015) if view.is_log else (0, goal * 1.015)
    return Axis("replications m", limits, view.is_log, holds=False)


def running_marks(m: Floats, values: Floats, label: str, role: Role = Role.SIMULATED) -> list[Mark]:
    return [Line(m, values, role=role, label=label), Points(m[-1:], values[-1:], arrive="pulse", role=role, weight=1.4)]


def _so_far(quantity: Quantity, statistic: str, points: int) -> tuple[Floats, Floats]:
    """Some values of m up to the current one, and the statistic at each."""
    view = quantity.view
    if statistic == "median":
        return quantity.with_infinite.running_median(checkpoints(view.goal, view.is_log, 50))
    values = quantity.values if statistic in _SPREADS else quantity.averaged(statistic)
    m, means, variances = values.running(checkpoints(view.goal, view.is_log, points))
    if statistic in _SPREADS:
        return m, variances if statistic == "variance" else np.sqrt(np.maximum(variances, 0))
    return m, means


def _edges(quantity: Quantity, statistic: str, m: Floats, level: float) -> Edges | None:
    """Between which it falls with that chance at each m. For a variance they are those of a χ² of the right spread."""
    prediction, theory = quantity.prediction, quantity.theory("variance" if statistic in _SPREADS else statistic).value
    if theory is None:
        return None
    if statistic in _SPREADS and (kurtosis := prediction.higher_moments()[1].value) is not None:
        df, power = 2 / (2 / (m - 1) + kurtosis / m), 1 if statistic == "variance" else 0.5
        low, high = (distributions.chi_square_quantile(df, p) / df for p in ((1 - level) / 2, (1 + level) / 2))
        return (theory * low) ** power, (theory * high) ** power
    if statistic in _RATES or (statistic == "mean" and quantity.is_share):
        half = normal_critical(level) * np.sqrt(max(theory * (1 - theory), 0) / m)
        return np.maximum(theory - half, 0), np.minimum(theory + half, 1)
    if statistic in ("mean", "bias") and prediction.sd and (statistic == "mean" or quantity.expected.truth is not None):
        half = normal_critical(level) * prediction.sd / np.sqrt(m)
        return theory - half, theory + half
    return None


def _band(quantity: Quantity, statistic: str) -> list[Mark]:
    """With the edges or the line that the textbook's formula gives, if that was asked for."""
    m = checkpoints(quantity.view.goal, True, 80)
    m = m[1:] if statistic in _SPREADS else m  # one value has no spread
    textbook = quantity.expected.textbook_variance
    marks: list[Mark] = []
    if edges := _edges(quantity, statistic, m, BAND_LEVEL):
        marks.append(Band(m, *edges, role=Role.THEORY, label=f"{BAND_LEVEL:.0%} range", named="beside"))
    if textbook and statistic == "variance":
        marks.append(Rule("y", textbook, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
    for side in (-1, 1) if textbook and statistic == "mean" else ():
        edge = quantity.expected.centre + side * _Z * np.sqrt((textbook or 0) / m)
        marks.append(Line(m, edge, role=Role.TEXTBOOK, label=TEXTBOOK_LABEL))
    return marks


def _rules(quantities: Sequence[Quantity], statistics: Sequence[str]) -> list[Mark]:
    """What is true or claimed, and each theory that differs from that."""
    first, statistic, weight = quantities[0], statistics[0], 1 if len(quantities) == 1 else 0.6
    rules = list[Mark]()
    if statistic in ("mean", "median") and (quantities[1:] or not first.theory(statistic).why):
        rules = truth_rules(quantities, "y", max(weight, 0.7))
    elif statistic == "bias":
        rules = [Rule("y", 0, role=Role.TRUTH, label="No bias", weight=0.7)]
    elif statistic in _RATES:
        claimed = first.view.level if statistic == "coverage" else 1 - first.view.level
        theory = first.theory(statistic).value
        is_met = len(quantities) == 1 and theory is not None and math.isclose(theory, claimed)
        rules = [] if is_met else [Rule("y", claimed, role=Role.TEXTBOOK, label="Claimed", weight=max(weight, 0.8))]
    drawn = [rule.value for rule in rules if isinstance(rule, Rule)]
    for one, own in zip(quantities, statistics, strict=True):
        value = one.result(own).theory.value
        if value is not None and not any(math.isclose(value, height) for height in drawn):
            rules.append(Rule("y", value, role=Role.THEORY, label="Theory", weight=weight))
        limits = limit_rule(one, own, "y") if own != "sd" else []
        rules += [rule for rule in limits if not any(math.isclose(rule.value, height) for height in drawn)]
    return rules


def _centre_limits(quantities: Sequence[Quantity], statistic: str, first_m: float) -> Limits:
    ends = []
    for expected in (one.expected for one in quantities):
        reach = 2.6 / math.sqrt(first_m) if expected.tails.has(2) else 6
        reach, origin = reach if len(quantities) == 1 else 1.5, expected.typical_truth * (statistic == "bias")
        ends += [expected.centre - origin + side * reach * expected.spread for side in (-1, 1)]
        if expected.truth is not None or statistic == "bias":
            ends += [
                expected.typical_truth - origin + side * 0.2 * expected.spread / math.sqrt(first_m) for side in (-1, 1)
            ]
    return min(ends), max(ends)


def _share_limits(quantities: Sequence[Quantity], statistic: str) -> Limits:
    """All from 0 to 1, unless exact theory tells that a part will do."""
    theories, level = [one.theory(statistic) for one in quantities], quantities[0].view.level
    if any(theory.kind != "exact" for theory in theories):
        return -0.03, 1.03
    shares = [theory.value or 0 for theory in theories]
    if statistic == "coverage":
        return max(min(level, *shares) - 0.25, 0), min(max(level, *shares) + 0.25, 1.03)
    return 0, min(max(0.5, 1.5 * max(shares)), 1.03)


def _spread_axis(quantities: Sequence[Quantity], statistic: str, label: str, first_m: float) -> Axis:
    """A variance that does not exist climbs by leaps, which only a log axis can hold. So can it rivals of all sizes."""
    first, power = quantities[0], 1 if statistic == "sd" else 2
    sizes = [one.expected.spread**power for one in quantities]
    if statistic == "mse":
        sizes = [one.expected.spread**2 + (one.expected.centre - one.expected.typical_truth) ** 2 for one in quantities]
    if not first.expected.tails.has(2):
        growth = 3000 * first.view.goal ** (2 / max(first.expected.tails.index, 0.1) - 1)
        return Axis(label, (min(sizes) / 30, max(sizes) * growth ** (power / 2)), log=True, share=f"log {label}")
    if max(sizes) > 3 * min(sizes) > 0:
        return Axis(label, (min(sizes) / 3, 3 * max(sizes)), log=True)
    low, high = 0.0, (2 if statistic == "sd" else 3) * max(sizes)
    is_sure = len(quantities) == 1 and first.prediction.variance.kind == "exact"
    if is_sure and (edges := _edges(first, statistic, np.array([max(first_m, 10)]), 0.995)):
        low, high = (
            min(float(edges[0][0]), 0.9 * (first.expected.textbook_variance or math.inf)),
            min(float(edges[1][0]), high),
        )
    return Axis(label, (low if low > sizes[0] / 3 else 0, high), share=label)


def _y_axis(quantities: Sequence[Quantity], statistic: str, first_m: float) -> Axis:
    """`first_m` is the smallest m whose scatter it has to hold."""
    noun = noun_of(quantities)
    of_it = f"of {'the ' * bool(quantities[0].watched.fit and noun[0].islower())}{noun}"
    if statistic in _RATES or (statistic == "mean" and quantities[0].is_share):
        label = {"coverage": "coverage", "rejection": "share rejected"}.get(
            statistic, "share" if noun == "value" else noun
        )
        return Axis(label, _share_limits(quantities, statistic), closed=True)
    if statistic in (*_SPREADS, "mse"):
        label = f"{noun} {statistic}" if noun in ("slope", "intercept") else f"{statistic} {of_it}"
        return _spread_axis(quantities, statistic, statistic if noun == "value" else label, first_m)
    label = f"bias {of_it}" if statistic == "bias" else f"{statistic} {of_it if noun[0].isupper() else noun}"
    return Axis(label, _centre_limits(quantities, statistic, first_m), share=label)


def _claims(quantity: Quantity, statistic: str, has_band: bool) -> tuple[Claim, ...]:
    theory, is_normal = quantity.result(statistic).theory, quantity.prediction.is_normal
    band = (Claim("band", "exact" if is_normal else "asymptotic"),) if has_band else ()
    if statistic == "mean" and not quantity.is_share and theory.kind == "exact":
        return band
    return claims(theory) + (band if statistic in _SPREADS and theory.kind == "exact" and not is_normal else ())


def running(
    quantities: Sequence[Quantity], statistic: str | Sequence[str], title: str = "", fresh: Draws | None = None
) -> Panel:
    """Of one statistic, or of one for each number. `fresh` has the mean and the variance of separate, longer runs."""
    statistics = [statistic] * len(quantities) if isinstance(statistic, str) else statistic
    first, is_alone, lead = quantities[0], len(quantities) == 1, statistics[0]
    band = _band(first, lead) if is_alone else []
    marks = [*band, *_rules(quantities, statistics)]
    for one, own in zip(quantities, statistics, strict=True):
        label = one.result(own).label.capitalize() if is_alone and own not in _RATES else one.label
        curve = running_marks(*_so_far(one, own, 200 if is_alone else 120), label, one.role)
        marks += [replace(mark, weight=0.6 * mark.weight) for mark in curve] if fresh else curve
    if fresh:
        values = fresh[f"{first.name}_variance" if lead == "variance" else first.name].values()
        marks.append(Points(fresh["fits"].values(), values, role=Role.SECOND, label="Fresh runs"))
    has_band, note = any(isinstance(mark, Band) for mark in band), first.prediction.variance.why
    if is_alone and lead in _SPREADS and not (has_band or note) and first.expected.tails.cause:
        note = f"{first.expected.tails.lacks(4)} So there is no band."
    results = [one.result(own) for one, own in zip(quantities, statistics, strict=True)]
    return Panel(
        key="",
        title=title or f"The {' or '.join(dict.fromkeys(map(_in_a_title, results)))} so far",
        x=_m_axis(first.view),
        y=_y_axis(quantities, lead, 1 if first.view.is_log and not fresh else max(1, first.view.goal / 200)),
        marks=marks,
        note="" if lead in _RATES else note,
        claims=_claims(first, lead, has_band) if is_alone else (),
        results=tuple(result.key for result in results),
    )


def _in_a_title(result: Result) -> str:
    return {"coverage": "coverage", "rejection": "share rejected"}.get(result.key.statistic, result.label)


def running_report(draws: Draws, view: View, report: Result, title: str = "") -> Panel:
    """Its axis holds the theory and the values from m = 10 on."""
    assert report.statistic is not None
    m, values = running_value(draws, report.statistic.value, checkpoints(view.goal, view.is_log, 40))
    marks, theory = running_marks(m, values, "Simulated"), report.theory.value
    if theory is not None:
        marks.insert(0, Rule("y", theory, role=Role.THEORY, label="Theory"))
    held = [
        value for value in (*values[m >= min(draws.count, 10)], theory) if value is not None and math.isfinite(value)
    ]
    y = Axis(report.label, padded(min(held, default=0), max(held, default=1), 0.4), holds=False)
    title = title or f"{report.label} so far"
    return Panel("", title, _m_axis(view), y, marks, claims=claims(report.theory), results=(report.key,))
