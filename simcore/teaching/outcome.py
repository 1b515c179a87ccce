"""A run and its finished report: what the window shows, and what is exported."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simcore.errors import InputError
from simcore.experiments.setup import Progress, Setup
from simcore.experiments.texts import has_model, model_of
from simcore.figure.destinations import FigureChoice
from simcore.figure.headline import basis_of
from simcore.figure.report import Panel, Report, focus_of, in_rows, only_panel
from simcore.lazy import lazy
from simcore.model.parser import parse
from simcore.program.binding import bind
from simcore.results.why import assumptions_of
from simcore.teaching.staging import Staging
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
    staging: Staging
    detail: Panel | None = None  # the sample behind a chosen replication, or behind the first
    inspected: bool = False  # it was chosen

    @property
    def setup(self) -> Setup:
        return self.progress.setup

    @property
    def m(self) -> int:
        return self.progress.m

    @property
    def question(self) -> str:
        return self.staging.question or self.setup.question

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
        return list(dict.fromkeys([*self.setup.experiment.first_columns, *names]))

    @lazy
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
            "assumptions": self.assumptions,
            "notes": self.all_notes(),
        }

    @property
    def assumptions(self) -> dict[str, dict[str, dict[str, Any]]]:
        """Of each least-squares fit. For a tab, the fits and the lines are those of its text in the Lab."""
        setup = self.setup
        if setup.is_typed:
            return assumptions_of(setup.cells[0].model, setup["model"], setup["seed"])
        try:
            text = model_of(setup) if has_model(setup) else ""
            return assumptions_of(bind(parse(text), seed=setup["seed"]), text, setup["seed"]) if text else {}
        except InputError:  # its text would be too long
            return {}

    def all_notes(self) -> list[str]:
        reasons = [result.theory.why for result in self.report.results]
        notes = self.report.words.notes
        reasons += [
            f"{result.name} is {basis_of(result)}."
            for result in self.report.results
            if result.key.statistic == "coverage" and result.left_out and result.cause not in " ".join(notes)
        ]
        return list(dict.fromkeys(filter(None, [*notes, *reasons])))

    def count(self, m: int | None = None) -> str:
        return f"{self.setup.experiment.counter.symbol} = {self.m if m is None else m:,}"

    def caption(self, m: int | None = None, with_process: bool = True) -> str:
        """All that it takes to make the same picture again, or that at another m."""
        setup, noun, m = self.setup, self.setup.experiment.counter.noun, self.m if m is None else m
        own = [p for p in setup.own_params if not (p.shared or p.in_words)]
        parts = [*[self.report.words.process] * with_process, *(f"{p.name} = {p.show(setup[p.key])}" for p in own)]
        parts = [] if self.staging.hides_process else parts
        return "; ".join([*parts, f"{self.count(m)} {noun if m != 1 else noun[:-1]}", f"seed {setup['seed']}"])

    def for_a_slide(self) -> list[Panel]:
        """Those that were chosen, or else the two that matter most. A first sample takes the place of one."""
        report, keys = self.report, [panel.key for panel in focus_of(self.report)]
        panels = list(report.panels)
        if len(panels) > 2 and not self.staging.panels:
            panels = in_rows([panel for panel in panels if panel.key in keys])
        return in_rows([self.detail, panels[-1]]) if self.detail else panels

    def gist(self) -> str:
        """For the foot of a slide."""
        return ",  ".join(filter(None, [*self.report.words.gist, self.count()]))

    def figure(self, panel: str | None = None, choice: FigureChoice | None = None) -> "Figure":
        """The whole report, or the panel with this key, as a matplotlib Figure."""
        from simcore.figure.printing.paper import draw_for_paper
        from simcore.figure.printing.sheet import draw_report
        from simcore.figure.printing.slide import SlideContent, SlideDrawer

        if choice is None:
            return draw_report(self.question, self.report, self.caption(), panel)
        report = self.report if panel is None else replace(self.report, panels=[only_panel(self.report, panel)])
        if choice.destination != "slide":
            return draw_for_paper(choice, self.question, report, self.caption())
        content = SlideContent(
            report.panels if panel else replace(self, detail=None).for_a_slide(),
            report.numbers if choice.numbers else (),
            self.question if choice.title else "",
            foot=f"{self.gist()},  seed {self.setup['seed']}" if choice.caption else "",
        )
        return SlideDrawer()(content)
