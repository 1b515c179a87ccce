"""How a run is put before a class: beside pinned runs, with its theory hidden, or with panels left out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from simcore.editing.rewriting import show_lines, with_shows
from simcore.errors import InputError
from simcore.experiments.settings import FormulaParam
from simcore.experiments.setup import Setup
from simcore.figure.headline import MOST, big_number, captioned, headline
from simcore.figure.report import Report, in_rows
from simcore.figure.results import ResultKey, counterpart
from simcore.figure.theme import PINS
from simcore.teaching.comparison import changed_result, compared_numbers, compared_table
from simcore.teaching.hide_theory import Guess, for_guessing, guessed_number, hide_process, hide_theory
from simcore.teaching.pins import with_pinned
from simcore.teaching.story import Names

MAX_PINS = len(PINS)


@dataclass(frozen=True)
class Pin:
    setup: Setup
    m: int
    unknown: Mapping[str, Any] = field(default_factory=dict, compare=False)  # its keys in a file that we do not know

    def viewed_like(self, now: Setup) -> "Pin":
        """With the bins, log axes, pictures and the like of the current run."""
        shared = {param.key: now[param.key] for param in now.own_params if param.shared}
        setup = Setup(now.experiment, {**self.setup.values, **shared})
        if now.is_typed and (shows := show_lines(now["model"])) != show_lines(setup["model"]):
            with suppress(InputError):  # it may lack what they name
                viewed = Setup(now.experiment, {**setup.values, "model": with_shows(setup["model"], shows)})
                setup = viewed.changed({})
        return replace(self, setup=setup)


def run_labels(setup: Setup, pins: Sequence[Pin]) -> list[str]:
    """Of each pin and then of the current run: its own value of every setting in which they differ."""
    setups = [*(pin.viewed_like(setup).setup for pin in pins), setup]
    differing = {key for one in setups for key in one.differences(setup)} - {"m"}
    params = [param for key, param in setup.params.items() if key in differing and not param.shared]

    def contrasts(one: Setup) -> Iterator[str]:
        for param in params:
            if param.key in one.values:
                yield param.contrast(
                    one[param.key], [other[param.key] for other in setups if param.key in other.values]
                )

    labels = [", ".join(dict.fromkeys(filter(None, contrasts(one)))) for one in setups]
    if setup.experiment.compare and any(isinstance(param, FormulaParam) for param in params):
        return [f"model ({place})" for place in range(1, len(setups) + 1)]  # as in the table of models
    plain = [
        *(f"pin {place} at {setup.experiment.counter.symbol} = {pin.m:,}" for place, pin in enumerate(pins, start=1)),
        "now",
    ]
    return [
        label if label and labels.count(label) == 1 else ", ".join(filter(None, (label, name)))
        for label, name in zip(labels, plain, strict=True)
    ]


@dataclass(frozen=True)
class Staging:
    pins: tuple[Pin, ...] = ()
    predicting: bool = False
    hidden: bool = False  # the theory
    guess: Guess | None = None
    panels: tuple[str, ...] = ()  # the keys of those to show; empty is all
    question: str = ""  # in place of the experiment's own
    answer: str = ""
    setting: str = ""  # the key of the one that a slide offers, if not the usual one
    names: Names = ()  # what its story calls x, y and z
    sample_first: bool = False  # the question has the points of the first sample
    process_last: bool = False  # the process and the truth are hidden with the theory

    @property
    def asks_with_sample(self) -> bool:
        return self.hidden and self.sample_first

    @property
    def hides_process(self) -> bool:
        return self.hidden and self.process_last


def _with_comparison(report: Report, key: ResultKey | None, pinned: Sequence[Report], labels: Sequence[str]) -> Report:
    """A room sees the newest pin, and the table has all."""
    if key is None:
        return report
    now = next(result for result in captioned(report) if result.key == key)
    olds = [(label, old) for label, one in zip(labels, pinned, strict=False) if (old := counterpart(key, one.results))]
    olds = [(label, old) for label, old in olds if old.subject == now.subject]
    numbers = compared_numbers(now, labels[-1], olds[-1][1], olds[-1][0], PINS[len(pinned) - 1])
    return replace(report, numbers=numbers, tables=[*report.tables, compared_table(now, labels[-1], olds)])


def staged(report: Report, setup: Setup, staging: Staging, pinned: Sequence[Report]) -> Report:
    """Comes before limits and bins are resolved, so that all runs share them."""
    chosen = [panel for panel in report.panels if panel.key in staging.panels]
    changed = changed_result(headline(report, chosen), report, pinned[-1]) if pinned else None
    if staging.hidden:
        report, pinned = hide_theory(report), [hide_theory(one) for one in pinned]
    if staging.hides_process:
        report, pinned = hide_process(report), [hide_process(one) for one in pinned]
    panels, labels = report.panels, run_labels(setup, staging.pins)
    if chosen := [panel for panel in panels if panel.key in staging.panels]:
        half = len(chosen) if len(chosen) < 4 else math.ceil(len(chosen) / 2)
        panels = in_rows(*filter(None, (chosen[:half], chosen[half:])))
    if pinned:
        panels = [with_pinned(panel, [one.panels for one in pinned], labels) for panel in panels]
    if staging.predicting:
        panels = for_guessing(panels, staging.guess, setup["seed"])
    shown = headline(report, chosen)
    numbers = report.numbers or list(map(big_number, shown))
    if staging.predicting and staging.guess and not staging.guess.panel:
        guessed = guessed_number(staging.guess, is_share=any(result.is_share for result in shown[:1]))
        numbers = [*numbers[:1], guessed, *numbers[1:]][:MOST]
    report = replace(report, panels=panels, numbers=numbers, all_panels=report.panels)
    return _with_comparison(report, changed, pinned, labels)
