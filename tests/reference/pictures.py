"""What must be true of any picture, whatever drew it. Each check gives the faults that it finds, in words."""

import math

import numpy as np

from simcore.figure.marks import Band, Bars, Line, Points, Rule
from simcore.figure.theme import ESTIMATORS, Role


def _of(panel, kind, *roles):
    return [mark for mark in panel.marks if isinstance(mark, kind) and mark.role in roles]


def _is_among(value, known):
    return any(math.isclose(value, one, rel_tol=1e-7, abs_tol=1e-12) for one in known if one is not None)


def unmatched_densities(report, count):
    """Up to each edge, the area under a theory curve is that of its bars, as in Kolmogorov's test."""
    for panel in report.panels:
        slack = 2.2 / math.sqrt(count) + (0.02 if all(claim.kind == "exact" for claim in panel.claims) else 0.1)
        for bars in _of(panel, Bars, *ESTIMATORS, Role.DATA):
            for curve in (line for line in _of(panel, Line, Role.THEORY) if line.row == bars.row):
                inner = bars.edges[1:-1]  # a density may have a pole at an end
                heights = np.nan_to_num(curve.y)
                areas = np.append(0, np.cumsum(np.diff(curve.x) * (heights[1:] + heights[:-1]) / 2))
                predicted = np.interp(inner, curve.x, areas) - np.interp(inner[0], curve.x, areas)
                simulated = np.append(0, np.cumsum((bars.heights * np.diff(bars.edges))[1:-1]))
                if (gap := np.abs(predicted - simulated).max()) > slack:
                    yield f"{panel.key}, row {bars.row}: the density is {gap:.2f} from its bars"


def unmatched_rules(report, truths):
    """A line of theory is the theory of a result, and one that is called the truth is among the `truths`."""
    theories = [result.theory.value for result in report.results]
    for panel in report.panels:
        for rule in _of(panel, Rule, Role.THEORY):
            if not _is_among(rule.value, theories):
                yield f"{panel.key}: no result has the theory {rule.value}"
        for rule in _of(panel, Rule, Role.TRUTH):
            if rule.label.startswith("Tru") and not _is_among(rule.value, truths):
                yield f"{panel.key}: {rule.value} is no truth"


def unmatched_ends(report):
    """A running curve ends at its result, which is a variance or an sd just if its axis says so."""
    for panel in (panel for panel in report.panels if panel.x.label.startswith("replications")):
        spreads = [word for word in ("variance", "sd") if word in panel.y.label.split()]
        results = [one for one in report.results if (one.key.statistic in spreads if spreads else True)]
        for end in (mark for mark in panel.marks if isinstance(mark, Points) and mark.arrive == "pulse"):
            if np.isfinite(end.y).any() and not _is_among(end.y[-1], [result.value for result in results]):
                yield f"{panel.key}: no result has the value {end.y[-1]}"
            for band in _of(panel, Band, Role.THEORY):
                middle, half = (band.high[-1] + band.low[-1]) / 2, (band.high[-1] - band.low[-1]) / 2
                if band.x[-1] == end.x[-1] and abs(end.y[-1] - middle) > 2.5 * half + 1e-9:
                    yield f"{panel.key}: it ends far outside its band"


def unmatched_points(report):
    """Along a setting, theory runs through the simulated points."""
    for panel in (panel for panel in report.panels if any(mark.label == "Now" for mark in panel.marks)):
        height = panel.y.limits[1] - panel.y.limits[0]
        for line in _of(panel, Line, Role.THEORY):
            series = (mark for mark in panel.marks if isinstance(mark, Points) and np.array_equal(mark.x, line.x))
            in_view = line.y < panel.y.limits[1]
            gaps = [np.median(np.abs(points.y - line.y)[in_view]) for points in series]
            if not min(gaps) < 0.06 * height:
                yield f"{panel.key}: theory passes by its points"
