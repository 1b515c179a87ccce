"""What a sweep varies."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from simcore.errors import InputError, quoted
from simcore.experiments.settings import Choice, Flag, LawParam, Number, Param
from simcore.experiments.setup import Setup
from simcore.figure.headline import headline
from simcore.figure.report import Report
from simcore.figure.results import Result, ResultKey
from simcore.lazy import lazy
from simcore.numbers import Range
from simcore.results.cells import MAIN
from simcore.sweeps.naming import Description, describe
from simcore.teaching.session import Session

MAX_COMBINATIONS = 10_000
Point = Sequence[Result]  # all that is kept of one combination


def can_vary(param: Param) -> bool:
    return isinstance(param, Number | Choice | Flag | LawParam) and not param.shared


def suggestion(param: Param, count: int) -> str:
    """About `count` values worth trying, as they would be typed."""
    match param:
        case Number(usual=usual) if usual:
            return ", ".join(map(str, usual if count > 3 else usual[1::2]))
        case Number():
            low, high = param.range.typical
            count = int(high - low) + 1 if param.range.whole and high - low <= count else count
            return ", ".join(
                f"{value:.3g}" if value < 1000 else f"{value:.0f}"
                for value in values_of(param, f"{low}:{high}:{count}")
            )
        case Choice():
            return ", ".join(param.options)
        case LawParam():
            return ", ".join(list(param.families)[: min(count, 4)])
    return "false, true"


def values_of(param: Param, text: str) -> list[Any]:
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
        params = {key: param for key, param in setup.params.items() if can_vary(param)}
        if not 1 <= len(texts) <= 2:
            raise InputError("A sweep varies one or two settings.")
        for key in texts:
            if key.casefold() not in map(str.casefold, params):
                raise InputError(f"{setup.experiment.name} cannot vary {quoted(key)}. It can vary {', '.join(params)}.")
        if len(named := {setup.key_of(key): text for key, text in texts.items()}) < len(texts):
            raise InputError("The same setting is varied twice.")
        sweep = cls(setup, {key: values_of(params[key], text) for key, text in named.items()})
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
        # A number of the sweep holds throughout, even one that would follow a setting that is varied.
        held = {key: self.setup[key] for key, p in self.setup.params.items() if p.follows and isinstance(p, Number)}
        return self.setup.changed(held | self.combinations[index])

    def keys_at(self, index: int) -> dict[str, ResultKey]:
        """Of that combination's results, by name."""
        return {result.name: result.key for result in Session(self.setup_at(index)).outcome(0).report.results}

    @lazy
    def _first_report(self) -> Report:
        return Session(self.setup_at(0)).outcome(0).report

    @lazy
    def descriptions(self) -> dict[str, Description]:
        """Of every result, by name."""
        captioned = self.setup.cells[0].name == MAIN and not self.setup.is_typed
        return describe(self._first_report.results, self.setup.is_typed, captioned)

    def unit_of(self, key: ResultKey) -> str:
        """A tab's quantities are all slopes, or are like them, except an intercept."""
        return key.quantity if self.setup.is_typed or key.quantity == "intercept" else "slope"

    @property
    def titles(self) -> dict[str, str]:
        return {name: description.title for name, description in self.descriptions.items()}

    def results_called(self, names: Sequence[str]) -> list[str]:
        """A name without its cell stands for that of every cell. With no names, the experiment's headline."""
        chosen = []
        for name in names:
            if not (matches := [known for known, one in self.descriptions.items() if name in (known, one.key.short)]):
                raise InputError(f"There is no result {quoted(name)}. There are {', '.join(self.titles)}.")
            chosen += matches
        main = [result.name for result in headline(self._first_report)] or list(self.titles)[:1]
        return list(dict.fromkeys(chosen or main))[:4]

    def is_like(self, other: "Sweep | None") -> bool:
        """Equal, and with its combinations in the same order."""
        return other is not None and self == other and list(self.varied) == list(other.varied)
