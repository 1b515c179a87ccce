"""A run and its finished report: what the window shows, and what is exported."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simcore.engine.runs import Pool, Run
from simcore.experiment import Progress, Setup
from simcore.experiments._scatter import replication_panel
from simcore.figure.layout import Held, resolve
from simcore.figure.marks import highlights
from simcore.figure.report import Panel, Report
from simcore.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def defined(value: float | None) -> float | None:
    """For strict JSON."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Outcome:
    progress: Progress
    report: Report
    detail: Panel | None = None  # the sample behind a chosen replication

    @property
    def setup(self) -> Setup:
        return self.progress.setup

    @property
    def m(self) -> int:
        return self.progress.m

    @property
    def results(self) -> dict[str, dict[str, Any]]:
        return {
            result.name: {
                "value": defined(result.value),
                "mc_se": defined(result.mc_se),
                "theory": defined(result.theory.value),
                "theory_kind": result.theory.kind,
            }
            for result in self.report.results
        }

    @property
    def column_names(self) -> list[str]:
        names = [name for draws in self.progress.draws.values() for name in draws.names]
        return list(dict.fromkeys(["intercept", "slope", *names]))

    @cached_property
    def draws(self) -> dict[str, Any]:
        """A row per replication, as columns. One that a cell does not have is NaN in its rows."""
        cells = self.progress.draws
        table: dict[str, Any] = {
            "cell": np.repeat(np.array(list(cells), object), [draws.count for draws in cells.values()]),
            "replication": np.concatenate([np.arange(1, draws.count + 1) for draws in cells.values()]),
        }
        for name in self.column_names:
            parts = [d[name].values() if name in d.names else np.full(d.count, np.nan) for d in cells.values()]
            table[name] = np.concatenate(parts)
        return table

    def summary(self) -> dict[str, Any]:
        return {
            "experiment": self.setup.experiment.name,
            "version": __version__,
            "seed": self.setup["seed"],
            "m": self.m,
            "settings": self.setup.settings(),
            "results": self.results,
            "notes": self.all_notes(),
        }

    def all_notes(self) -> list[str]:
        reasons = [result.theory.why for result in self.report.results]
        return list(dict.fromkeys(filter(None, [*self.report.words.notes, *reasons])))

    def caption(self) -> str:
        counter = self.setup.experiment.counter
        count = f"{counter.symbol} = {self.m:,} {counter.noun if self.m != 1 else counter.noun[:-1]}"
        return f"{self.report.words.process}; {count}; seed {self.setup['seed']}"

    def figure(self, panel: str | None = None) -> "Figure":
        """The whole report, or the panel with this key, as a matplotlib Figure."""
        from simcore.files.figures import draw_outcome

        return draw_outcome(self, panel)


def report_of(progress: Progress) -> Report:
    report = progress.setup.experiment.report(progress)
    notes = list(report.words.notes)
    for name, draws in progress.draws.items():
        if undefined := draws.undefined():
            share = f"{undefined:,} of {draws.count:,} replications ({undefined / draws.count:.1%})"
            notes.append(f"In “{name}”, {share} have an undefined estimate. Each is counted, and none is redrawn.")
    return replace(report, words=replace(report.words, notes=notes))


def outcome_of(setup: Setup, run: Run, m: int, held: Held | None = None) -> Outcome:
    progress = Progress(setup, m, run.draws(m))
    return Outcome(progress, resolve(report_of(progress), held))


def inspected(outcome: Outcome, cell: str, row: int) -> Outcome:
    """Adds the sample behind one replication, and points that replication out wherever it is drawn."""
    draws = outcome.progress.draws.get(cell)
    if draws is None or row >= draws.count:
        return outcome
    detail = resolve(replace(outcome.report, panels=[replication_panel(draws, row)])).panels[0]
    panels = [replace(p, marks=[*p.marks, *highlights(p.marks, cell, row)]) for p in outcome.report.panels]
    return Outcome(outcome.progress, replace(outcome.report, panels=panels), detail)


def simulate(setup: Setup, pool: Pool, on_progress: Callable[[int], None] = lambda m: None) -> Outcome:
    run = Run(setup.cells)
    while (m := run.advance(setup.goal, pool, stop=lambda: True)) < setup.goal:
        on_progress(m)
    return outcome_of(setup, run, setup.goal)
