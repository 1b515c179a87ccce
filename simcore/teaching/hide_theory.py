"""Predict, then reveal. What is hidden is taken out of the report, so no renderer can leak it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from simcore.figure.marks import Rule
from simcore.figure.report import Axis, Panel, Report
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.theory.predictions import HIDDEN

_THEORY = (Role.THEORY, Role.TEXTBOOK)


@dataclass(frozen=True)
class Guess:
    """On the axis that a panel's answer lies along. A single value has low equal to high."""

    panel: str
    low: float
    high: float


def hide_theory(report: Report) -> Report:
    """Without any theory. The true line stays, since it is one of the settings."""

    def hide(results: Sequence[Result]) -> list[Result]:
        return [replace(result, theory=HIDDEN) for result in results]

    panels = [
        replace(panel, marks=[m for m in panel.marks if not m.tells and m.role not in _THEORY], note="", claims=())
        for panel in report.panels
    ]
    tables, brief = (
        [result_table(t.header[0], hide(t.results), with_gap) if t.results else t for t in group]
        for group, with_gap in ((report.tables, True), (report.brief, False))
    )
    words = replace(report.words, lesson=["The theory is hidden until it is revealed."])
    return replace(report, panels=panels, results=hide(report.results), tables=tables, brief=brief, words=words)


def _off_centre(axis: Axis, salt: str) -> Axis:
    """Axes come from the theory, so their middle would give the answer away."""
    if axis.closed or not axis.holds or axis.log or axis.ticks is not None:
        return axis
    (low, high), luck = axis.limits, zlib.crc32(f"{axis.label}{salt}".encode())
    extra = (high - low) * (0.1 + 0.15 * (luck % 101) / 100)
    return replace(axis, limits=(low - extra, high) if luck % 2 and low != 0 else (low, high + extra))


def for_guessing(panels: Sequence[Panel], guess: Guess | None, seed: int) -> list[Panel]:
    prepared = []
    for panel in panels:
        x, y = (
            (_off_centre(panel.x, str(seed)), panel.y)
            if panel.answer == "x"
            else (panel.x, _off_centre(panel.y, str(seed)))
        )
        marks = list(panel.marks)
        if guess and guess.panel == panel.key:
            end = guess.high if guess.high > guess.low else None
            marks.append(Rule(panel.answer, guess.low, end=end, role=Role.GUESS, label="The class’s guess", weight=1.2))
        prepared.append(replace(panel, x=x, y=y, marks=marks))
    return prepared
