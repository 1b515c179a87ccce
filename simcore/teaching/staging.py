"""How a run is put before a class: beside pinned runs, with its theory hidden, or with panels left out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from simcore.figure.report import Report, Table, in_rows
from simcore.figure.results import Result, counterpart
from simcore.figure.tables import headline, ratio_table, result_table
from simcore.figure.theme import PINS
from simcore.study.experiment import Setup
from simcore.teaching.hide_theory import Guess, for_guessing, hide_theory
from simcore.teaching.pins import with_pinned

MAX_PINS = len(PINS)


@dataclass(frozen=True)
class Pin:
    setup: Setup
    m: int
    unknown: Mapping[str, Any] = field(default_factory=dict, compare=False)  # its keys in a file that we do not know

    def viewed_like(self, now: Setup) -> "Pin":
        """With the bins, log axes and the like of the current run."""
        shared = {param.key: now[param.key] for param in now.own_params if param.shared}
        return replace(self, setup=Setup(now.experiment, {**self.setup.values, **shared}))

    def label(self, now: Setup) -> str:
        """Names only what differs: "σ = 6, was 3"."""
        params = now.params
        changed = [params[key] for key in self.viewed_like(now).setup.differences(now) if key != "m"]
        changes = [f"{p.name} = {p.show(now[p.key])}, was {p.show(self.setup[p.key])}" for p in changed]
        return "; ".join(changes) or f"the same at {now.experiment.counter.symbol} = {self.m:,}"


@dataclass(frozen=True)
class Staging:
    pins: tuple[Pin, ...] = ()
    predicting: bool = False
    hidden: bool = False  # the theory
    guess: Guess | None = None
    panels: tuple[str, ...] = ()  # the keys of those to show; empty is all
    question: str = ""  # in place of the experiment's own
    answer: str = ""


def _ratios(results: Sequence[Result], pinned: Sequence[tuple[str, Report]]) -> list[Table]:
    tables = []
    for result in results if pinned else []:
        earlier = [(label, counterpart(result.key, report.results)) for label, report in pinned]
        tables.append(ratio_table(result, [(label, old) for label, old in earlier if old]))
    return [table for table in tables if table.rows]


def staged(report: Report, setup: Setup, staging: Staging, pinned_reports: Sequence[Report]) -> Report:
    """Comes before limits and bins are resolved, so that all runs share them."""
    if staging.hidden:
        report, pinned_reports = hide_theory(report), [hide_theory(pinned) for pinned in pinned_reports]
    labels = [pin.label(setup) for pin in staging.pins]
    labels = [f"{label}, pin {i + 1}" if labels.count(label) > 1 else label for i, label in enumerate(labels)]
    pinned, panels = list(zip(labels, pinned_reports, strict=True)), report.panels
    chosen = [panel for panel in panels if panel.key in staging.panels]
    if chosen:
        half = len(chosen) if len(chosen) < 4 else math.ceil(len(chosen) / 2)
        panels = in_rows(*filter(None, (chosen[:half], chosen[half:])))
    for role, (label, old) in reversed(list(zip(PINS, pinned, strict=False))):
        panels = with_pinned(panels, old.panels, role, f"{label} (pinned)")
    if staging.predicting:
        panels = for_guessing(panels, staging.guess, setup["seed"])
    key_results = headline(report, chosen)
    titles = {table.header[0] for table in report.tables if table.results}
    title = titles.pop() if len(titles) == 1 else ""  # several go into the labels
    brief = report.brief or ([result_table(title, key_results, with_gap=False)] if key_results else [])
    tables = [*report.tables, *_ratios(headline(report, []), pinned)]
    brief = [*brief, *_ratios(key_results[-1:], pinned)]
    return replace(report, panels=panels, tables=tables, brief=brief, all_keys=tuple(p.key for p in report.panels))
