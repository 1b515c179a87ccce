"""A run together with the runs pinned under it. It turns them into outcomes."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from simcore.engine.budget import Budget
from simcore.engine.cancellation import part_of_progress, progress_to, report_progress
from simcore.engine.runs import Pool, Run
from simcore.engine.store import CHUNK
from simcore.experiments.setup import Progress, Setup
from simcore.figure.layout import Held, resolve
from simcore.figure.marks import highlights
from simcore.figure.report import Report
from simcore.figure.tables import beside_published
from simcore.teaching.first_step import first_step, with_first_points
from simcore.teaching.hide_theory import hide_process
from simcore.teaching.outcome import Outcome
from simcore.teaching.staging import Pin, Staging, staged
from simcore.teaching.story import named_panel, renamer, with_names

# A long run is summed up in strides, so that all summaries take in the same rows before those can be let go.
_STRIDE = 32 * CHUNK


def report_of(progress: Progress) -> Report:
    report = progress.setup.experiment.report(progress)
    if published := progress.setup.published:
        report = beside_published(report, *published)
    notes = [*report.words.notes, *progress.setup.experiment.undefined(progress)]
    return replace(report, words=replace(report.words, notes=notes))


class Session:
    def __init__(
        self,
        setup: Setup,
        staging: Staging | None = None,
        earlier: Sequence["Session"] = (),
        budget: Budget | None = None,
    ) -> None:
        """Whatever `earlier` ones have computed that still holds is reused."""
        self.setup, self.staging = setup, staging or Staging()
        known: list[Run] = [run for one in earlier for run in (one.run, *one._pin_runs)]
        self.run: Run = Run(setup.cells, known, budget)
        self._pins = [pin.viewed_like(setup) for pin in self.staging.pins]
        self._pin_runs: list[Run] = [Run(pin.setup.cells, [*known, self.run], budget) for pin in self._pins]
        self._pinned: list[tuple[Pin, Report]] = [p for one in earlier for p in one._pinned if p[0] in self._pins]
        self._summed: bool = any(one.setup == setup and one._summed for one in earlier)

    def needed_for(self, m: int) -> int:
        """The replications behind the outcome at m."""
        return max(m, int(self.staging.asks_with_sample))

    def finish_pins(self, pool: Pool) -> None:
        for index, (pin, run) in enumerate(zip(self._pins, self._pin_runs, strict=True)):
            if all(pin != done for done, _ in self._pinned):
                with part_of_progress(index / len(self._pins), (index + 1) / len(self._pins)):
                    self._pinned.append((pin, self._finish_pin(pin, run, pool)))

    def _finish_pin(self, pin: Pin, run: Run, pool: Pool) -> Report:
        try:
            for m in [*range(_STRIDE, pin.m, _STRIDE), pin.m]:
                while (reached := run.advance(m, pool, stop=lambda: True)) < m:
                    report_progress(reached / pin.m)
                with progress_to(lambda share: None):
                    report = report_of(Progress(pin.setup, m, run.draws(m)))
                    for shown in [*(done for _, done in self._pinned), report] if pin.m > _STRIDE else []:
                        resolve(shown)  # which tells the budget that the histograms need their values
        finally:
            run.rest()
        return report

    def _staged(self, progress: Progress) -> Report:
        pinned = [next(report for done, report in self._pinned if done == pin) for pin in self._pins]
        report = staged(report_of(progress), self.setup, self.staging, pinned)
        if self._pins and (compare := self.setup.experiment.compare):
            report = compare(report, [*(pin.setup for pin in self._pins), self.setup])
        return with_names(report, self.staging.names)

    def outcome(
        self,
        m: int,
        held: Held | None = None,
        inspect: tuple[str, int] | None = None,
        stepped: bool = False,
        has_time: bool = True,
    ) -> Outcome:
        """`inspect` is a cell and a row, whose sample is added and whose marks are pointed out.

        A run that is `stepped` rests at m, so there is time to look at a first sample. Unless it `has_time`,
        theory that is slow to work out is left for a later outcome.
        """
        if not self._summed and not all(store.is_whole for store in self.run.stores):
            for partway in range(_STRIDE, m, _STRIDE):
                resolve(report_of(Progress(self.setup, partway, self.run.draws(partway))))
        self._summed = True
        progress = Progress(self.setup, m, self.run.draws(m), has_time=has_time)
        report, detail = self._staged(progress), None
        if m < self.needed_for(m) <= self.run.reached:
            first = Progress(self.setup, 1, self.run.draws(1), has_time=has_time)
            report, detail = with_first_points(report, first, self._staged(first), self.staging.names)
        report = resolve(report, held)
        if stepped and m:
            report, detail = first_step(progress, report, self.staging.names)
        if detail and self.staging.hides_process:
            detail = hide_process(replace(report, panels=[detail])).panels[0]
        inspected = False
        if inspect and inspect[0] in progress.draws and inspect[1] < progress.draws[inspect[0]].count:
            sample = self.setup.experiment.sample_panel(progress, progress.draws[inspect[0]], inspect[1])
            detail = named_panel(sample, renamer(self.staging.names))
            panels = [replace(p, marks=[*p.marks, *highlights(p.marks, *inspect)]) for p in report.panels]
            report, inspected = replace(report, panels=panels), True
        detail = detail and resolve(replace(report, panels=[detail])).panels[0]
        return Outcome(progress, report, self.staging, detail, inspected)

    def reach(self, m: int, pool: Pool, on_progress: Callable[[int], None] = lambda m: None) -> None:
        self.finish_pins(pool)
        m = self.needed_for(m)
        while (reached := self.run.advance(m, pool, stop=lambda: True)) < m:
            report_progress(reached / m)
            on_progress(reached)

    def play(self, m: int, pool: Pool, on_progress: Callable[[int], None] = lambda m: None) -> Outcome:
        self.reach(m, pool, on_progress)
        return self.outcome(m)


def simulate(setup: Setup, pool: Pool, on_progress: Callable[[int], None] = lambda m: None) -> Outcome:
    return Session(setup).play(setup.goal, pool, on_progress)
