"""Absorbed effects of any grouping, balanced or not, taken out exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.errors import InputError

MAX_FURTHER = 2000  # groups of all effects but the most numerous
MAX_PAIRS = 50_000_000  # of one of those and one of the most numerous


class Groups(NamedTuple):
    name: str
    codes: NDArray[np.intp]  # of each row, from 0
    size: int

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, self.size).astype(float, copy=False)

    def nested_in(self, other: "Groups") -> bool:
        owner = np.empty(self.size, np.intp)
        owner[self.codes] = other.codes
        return bool((owner[self.codes] == other.codes).all())


class Effects:
    """The most numerous are means. The others are solved for, from their indicators less those means."""

    def __init__(self, groups: Sequence[Groups], weights: Floats) -> None:
        self.groups, self._weights = groups, weights
        self._first, *others = sorted(groups, key=lambda one: -one.size)
        starts = np.cumsum([0, *(one.size for one in others)])
        count, first = int(starts[-1]), self._first
        if count > MAX_FURTHER or count * first.size > MAX_PAIRS:
            raise InputError(
                f"Beside the {first.size:,} groups of {first.name} there are {count:,} others to absorb, and the limit "
                f"is {min(MAX_FURTHER, MAX_PAIRS // first.size):,}.",
                "absorb",
            )
        self._others = [Groups(one.name, one.codes + start, count) for one, start in zip(others, starts, strict=False)]
        totals = first.sums(weights)
        self._totals, self.rank = np.where(totals > 0, totals, 1), int((totals > 0).sum())
        if others:
            pairs = sum(self._crossed(first, other) for other in self._others)
            self._shares = pairs / self._totals[:, None]
            within = sum(self._crossed(a, b) for a in self._others for b in self._others)
            raise_if_cancelled()
            scale = 1 / np.sqrt(np.where(np.diag(within) > 0, np.diag(within), 1))
            sizes, directions = np.linalg.eigh((within - np.transpose(pairs) @ self._shares) * np.outer(scale, scale))
            directions = scale[:, None] * directions[:, (kept := sizes > 1e-11)]
            self._inverse, self.rank = (directions / sizes[kept]) @ directions.T, self.rank + int(kept.sum())

    def _crossed(self, a: Groups, b: Groups) -> Floats:
        return Groups("", a.codes * b.size + b.codes, a.size * b.size).sums(self._weights).reshape(a.size, b.size)

    def _demeaned(self, values: Floats) -> Floats:
        return values - (self._first.sums(values * self._weights) / self._totals)[self._first.codes]

    def removed_from(self, values: Floats) -> Floats:
        """Twice, which takes out the rounding of the first time."""
        for _ in range(2):
            raise_if_cancelled()
            values = self._demeaned(values)
            if self._others:
                effects = self._inverse @ sum(other.sums(values * self._weights) for other in self._others)
                values = self._demeaned(values - sum(effects[other.codes] for other in self._others))
        return values

    def leverages(self) -> Floats:
        first = self._first.codes
        factors = 1 / self._totals[first]
        if self._others:
            pulled = self._shares @ self._inverse
            factors += np.einsum("gs,gs->g", pulled, self._shares)[first]
            for a in self._others:
                factors += sum(self._inverse[a.codes, b.codes] for b in self._others) - 2 * pulled[first, a.codes]
        return self._weights * factors
