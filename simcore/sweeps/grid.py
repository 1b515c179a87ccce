"""What a sweep varies."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from simcore.errors import InputError, quoted
from simcore.experiment import Setup
from simcore.figure.report import Report, Result
from simcore.figure.tables import headline
from simcore.lazy import lazy
from simcore.numbers import Range
from simcore.params import Choice, Flag, LawParam, Number, Param
from simcore.session import Session

MAX_COMBINATIONS = 10_000
Point = Sequence[Result]  # all that is kept of one combination


def can_vary(param: Param) -> bool:
    return isinstance(param, Number | Choice | Flag | LawParam) and not param.shared


def _values(param: Param, text: str) -> list[Any]:
    """A list with commas, or LOW:HIGH:COUNT spaced like the setting's slider."""
    if isinstance(param, Number) and text.count(":") == 2:
        *ends, count = text.split(":")
        low, high = map(param.parse, ends)
        steps = int(Range(2, MAX_COMBINATIONS, (2, 20), whole=True).parse(count, "The count of a range"))
        spaced = (np.geomspace if param.range.log else np.linspace)(low, high, steps)
        return list(dict.fromkeys(param.parse(round(v) if param.range.whole else f"{v:.12g}") for v in spaced))
    parts = re.findall(r"(?:[^,(]|\([^()]*\)?)+", text)  # a comma inside a law's brackets does not separate
    return list(dict.fromkeys(param.parse(part) for part in parts if part.strip()))


@dataclass(frozen=True)
class Sweep:
    setup: Setup
    varied: Mapping[str, Sequence[Any]]

    @classmethod
    def of(cls, setup: Setup, texts: Mapping[str, str]) -> "Sweep":
        """Checks every combination, so that none can fail hours in."""
        params = {key: param for key, param in setup.experiment.all_params.items() if can_vary(param)}
        if not 1 <= len(texts) <= 2:
            raise InputError("A sweep varies one or two settings.")
        for key in texts:
            if key not in params:
                raise InputError(f"{setup.experiment.name} cannot vary {quoted(key)}. It can vary {', '.join(params)}.")
        sweep = cls(setup, {key: _values(params[key], text) for key, text in texts.items()})
        if not 1 <= len(sweep) <= MAX_COMBINATIONS:
            raise InputError(
                f"This sweep has {len(sweep):,} combinations, and must have from 1 to {MAX_COMBINATIONS:,}."
            )
        for index in range(len(sweep)):
            sweep.setup_at(index)
        return sweep

    def __len__(self) -> int:
        return math.prod(map(len, self.varied.values()))

    @lazy
    def combinations(self) -> list[dict[str, Any]]:
        return [dict(zip(self.varied, values, strict=True)) for values in product(*self.varied.values())]

    def setup_at(self, index: int) -> Setup:
        # The n of the sweep holds for every law of x, even one that has a size of its own.
        size = {"n": self.setup["n"]} if "n" in self.setup.values else {}
        return self.setup.changed(size | self.combinations[index])

    @lazy
    def _first_report(self) -> Report:
        return Session(self.setup_at(0)).outcome(0).report

    def result_names(self) -> list[str]:
        """The ones that matter most come first."""
        return list(dict.fromkeys(r.name for r in [*headline(self._first_report, []), *self._first_report.results]))

    def results_called(self, names: Sequence[str]) -> list[str]:
        """With no names, the experiment's headline."""
        known = self.result_names()
        for name in names:
            if name not in known:
                raise InputError(f"There is no result {quoted(name)}. There are {', '.join(known)}.")
        return list(names or known[: len(headline(self._first_report, [])) or 1])[:4]
