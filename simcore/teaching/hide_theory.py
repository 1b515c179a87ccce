"""Predict, then reveal. What is hidden is taken out of the report, so no renderer can leak it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from simcore.figure.marks import Rule
from simcore.figure.report import Axis, BigNumber, Finding, Panel, Report
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import THEORIES, Role
from simcore.numbers import percent, readable
from simcore.theory.predictions import HIDDEN

OF_THE_TRUTH = ("The truth", "The true line")  # titles of a panel that has no sample yet
_LATER = "The theory is hidden until it is revealed."


@dataclass(frozen=True)
class Guess:
    """On the axis that a panel's answer lies along. A single value has low equal to high."""

    panel: str  # empty for a guess at the headline
    low: float
    high: float


def hide_theory(report: Report) -> Report:
    """Without any theory. The true line stays, since it is one of the settings."""

    def hide(results: Sequence[Result]) -> list[Result]:
        """Where revealing would show no theory, none is promised."""
        return [
            replace(result, theory=result.theory if result.theory.says_nothing else HIDDEN, published=None, truth=None)
            for result in results
        ]

    panels = [
        replace(panel, marks=[m for m in panel.marks if not m.tells and m.role not in THEORIES], note="", claims=())
        for panel in report.panels
    ]
    tables = [result_table(table.header[0], hide(table.results)) if table.results else table for table in report.tables]
    words = replace(report.words, lesson=[_LATER], why=[Finding("", _LATER, Role.DATA)] if report.words.why else ())
    hides = not report.numbers or any(
        len(new.marks) < len(old.marks) for new, old in zip(panels, report.panels, strict=True)
    )
    return replace(report, panels=panels, results=hide(report.results), tables=tables, words=words, hides=hides)


def hide_process(report: Report) -> Report:
    """Without the truth and the equations too. Of the foot of a slide only the size of the sample is left."""
    panels = [
        replace(
            panel,
            title="No sample yet" if panel.title in OF_THE_TRUTH else panel.title,
            marks=[mark for mark in panel.marks if mark.role != Role.TRUTH],
            newest=[number._replace(foot="") for number in panel.newest],
        )
        for panel in report.panels
    ]
    words = replace(report.words, equation=(), process="", gist=["", *report.words.gist[1:][-1:]])
    return replace(report, panels=panels, words=words, hides=True)


def _off_centre(axis: Axis, salt: str) -> Axis:
    """Axes come from the theory, so their middle would give the answer away."""
    if axis.closed or not axis.holds or axis.log or axis.ticks is not None:
        return axis
    (low, high), luck = axis.limits, zlib.crc32(f"{axis.label}{salt}".encode())
    extra = (high - low) * (0.1 + 0.15 * (luck % 101) / 100)
    return replace(axis, limits=(low - extra, high) if luck % 2 and low != 0 else (low, high + extra))


def _holding(axis: Axis, guess: Guess) -> Axis:
    """Widened, if it must be to show the guess."""
    low, high = axis.limits
    margin = 0.05 * (max(high, guess.high) - min(low, guess.low))
    if guess.low < low and not (axis.log and guess.low <= 0):
        low = guess.low / 1.3 if axis.log else guess.low - margin
    if guess.high > high:
        high = guess.high * 1.3 if axis.log else guess.high + margin
    return replace(axis, limits=(low, high), shows=(guess.low, guess.high))


def for_guessing(panels: Sequence[Panel], guess: Guess | None, seed: int) -> list[Panel]:
    """The guess goes on every axis of the same quantity."""
    asked = next((panel for panel in panels if guess and panel.key == guess.panel), None)
    quantity = asked and getattr(asked, asked.answer).label
    prepared = []
    for panel in panels:
        axes, marks = {"x": panel.x, "y": panel.y}, list(panel.marks)
        if panel.takes_guess:
            axes[panel.answer] = _off_centre(axes[panel.answer], str(seed))
        for side in ("x", "y"):
            if guess and ((panel is asked and side == panel.answer) or (quantity and axes[side].label == quantity)):
                end = guess.high if guess.high > guess.low else None
                marks.append(
                    Rule(side, guess.low, end=end, role=Role.GUESS, label="Our guess", named="beside", weight=1.2)
                )
                axes[side] = _holding(axes[side], guess)
        prepared.append(replace(panel, x=axes["x"], y=axes["y"], marks=marks))
    return prepared


def guessed_number(guess: Guess, is_share: bool) -> BigNumber:
    ends = dict.fromkeys((guess.low, guess.high))
    shown = [percent(end / 100 if guess.high > 1 else end) if is_share else readable(end) for end in ends]
    return BigNumber("Our guess", " to ".join(shown), role=Role.GUESS)
