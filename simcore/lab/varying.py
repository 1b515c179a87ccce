"""The results of a typed model at each value of the setting that it varies, as tables and as curves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.draws import Draws
from simcore.figure.marks import Mark, Rule
from simcore.figure.report import Axis, Limits, Panel, Table
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import result_table
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab import settings
from simcore.lab.expectations import expected_of
from simcore.lab.ladder import Ladder
from simcore.lab.reports import reported
from simcore.lab.results import results_of
from simcore.numbers import readable
from simcore.program.bound import BoundModel
from simcore.study.experiment import Progress

_MOST_CURVES = 2  # panels
_LONGEST_LABEL = 22  # characters under a narrow panel


def _steady(values: Sequence[float]) -> Limits:
    """Round limits around them, which seldom move as the run goes on."""
    known = [value for value in values if abs(value) < 1e150] or [0.0]
    low, high = min(known), max(known)
    span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1.0
    step = 10 ** math.floor(math.log10(span))
    step /= 1 if span > 4 * step else 2
    return step * math.floor((low - 0.05 * span) / step), step * math.ceil((high + 0.05 * span) / step)


def _is_share(series: Mapping[float, Result]) -> bool:
    return all(result.is_share for result in series.values())


class Varying:
    def __init__(self, progress: Progress, labels: Mapping[str, str]) -> None:
        self._progress = progress
        self._ladder = Ladder(progress)
        self._model: BoundModel = progress.setup.cells[0].process
        self._setting = self._model.varied.setting if self._model.varied else ""
        self._series: dict[ResultKey, dict[float, Result]] = {}  # by the key that the main run has, and the value
        for value, draws in zip(self._ladder.values.tolist(), self._ladder.rungs, strict=True):
            for result in self._results_at(value, draws, labels):
                at = f"{self._setting} = {readable(value, 9)}"
                own = replace(result, key=result.key._replace(at=draws.cell.name), caption=f"{result.caption}, {at}")
                self._series.setdefault(result.key, {})[value] = own

    def _results_at(self, value: float, draws: Draws, labels: Mapping[str, str]) -> list[Result]:
        level = value if self._setting == settings.LEVEL.key else self._progress[settings.LEVEL.key]
        expected = (one.labelled(labels) for one in expected_of(self._progress, draws, with_axes=False))
        return [
            *(result for one in expected for result in results_of(draws, one, level)),
            *reported(self._progress, draws, labels),
        ]

    @property
    def results(self) -> list[Result]:
        return [result for series in self._series.values() for result in series.values()]

    def tables(self, first: Sequence[ResultKey]) -> list[Table]:
        """One for each result, with a row for each value. Those with the `first` keys lead."""
        tables = []
        shares = {key[:2] for key, series in self._series.items() if key.statistic == "mean" and _is_share(series)}
        for key in sorted(self._series, key=lambda key: key not in first):
            if key[:2] in shares and key.statistic in ("median", "variance", "sd") and key not in first:
                continue  # these follow from the share
            series = self._series[key]
            rows = [replace(one, label=f"{self._setting} = {readable(value, 9)}") for value, one in series.items()]
            tables.append(result_table(rows[0].caption.rpartition(", ")[0], rows))
        return tables

    def _wanted(self, leads: Sequence[Result], results: Sequence[Result]) -> list[Result]:
        """Of the main run. A `show curve` says which, unless the user has chosen a statistic."""
        curves = [picture for picture in self._model.pictures if picture.kind == "curve"]
        chosen, wanted = self._progress[settings.LEAD.key], []
        for subject, statistic in ((subject, one.statistic) for one in curves for subject in one.subjects):
            own = [
                one for one in results if subject in (f"{one.key.source}.{one.key.quantity or 'statistic'}", one.name)
            ]
            named = (one for name in (chosen, statistic) for one in own if one.key.statistic == name)
            wanted.append(next(named, next((one for one in own if one in leads), own[0])))
        return wanted or list(leads)

    def _panel(self, results: Sequence[Result], place: int) -> Panel:
        ladder, first = self._ladder, results[0]
        marks, heights = list[Mark](), list[float]()
        roles = [one.role for one in results] if len({one.role for one in results}) == len(results) else ESTIMATORS
        for result, role in zip(results, roles, strict=False):
            own = [self._series.get(result.key, {}).get(value) for value in ladder.values.tolist()]
            values = [one.value if one else math.nan for one in own]
            theory = [one.theory if one else replace(result.theory, value=None) for one in own]
            marks += ladder.series(values, result.caption.partition(": ")[0] if results[1:] else "", role, theory)
            heights += [*values, *(one.value for one in theory if one.value is not None)]
        if first.key.statistic == "bias":
            marks.insert(0, Rule("y", 0, role=Role.TRUTH, label="No bias", weight=0.5))
            heights.append(0)
        quantity = first.label if results[1:] else first.caption
        y = (
            Axis(quantity, (-0.03, 1.03), closed=True)
            if first.is_share
            else Axis(quantity, _steady(heights), holds=False)
        )
        places, label = ladder.values, self._progress.setup.params[self._setting].label
        is_log = bool(places[0] > 0 and places[-1] >= 20 * places[0] and np.median(places) < places[-1] / 4)
        label = "sample size n" if label == "n" else label
        x = ladder.axis(label if len(label) <= _LONGEST_LABEL else self._setting, log=is_log)
        title = f"As {self._setting} varies"
        return ladder.panel(f"vary{place or ''}", title, x, y, self._progress[self._setting], marks, results)

    def panels(self, leads: Sequence[Result], results: Sequence[Result]) -> list[Panel]:
        """`leads` are the `results` of the main run that its own panels show. Those of one kind share a panel."""
        alike: dict[object, list[Result]] = {}
        for result in self._wanted(leads, results) if self._setting else ():
            is_comparable = result.is_share or result.key.source not in ("watch", "report")
            kind = (result.label, "" if result.is_share else result.key.quantity) if is_comparable else result.truth
            alike.setdefault(result.key if kind is None else (kind, result.label), []).append(result)
        return [
            self._panel(own[: len(ESTIMATORS)], place) for place, own in enumerate(list(alike.values())[:_MOST_CURVES])
        ]
