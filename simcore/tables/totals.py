"""Finds the rows that sum others up. “Total” can be a firm and “Average” a category, so the numbers must show it."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.tables.cells import Entry, as_text
from simcore.tables.options import Ambiguous, Answer

_TOTAL = r"(?:sub|grand)?[ -]?(?:totals?|totale|totaal|sums?)|(?:zwischen|gesamt)?summe|(?:ins)?gesamt"
_MEAN = "means?|averages?|avg|mittelwert"
_MOST_AT_FOOT = 6  # rows
_MOST_TRIED = 5  # of the rows that are nearly a sum
_SD = partial(np.nanstd, ddof=1)


def _count(values: Floats, axis: int) -> Floats:
    return np.sum(~np.isnan(values), axis=axis)


def _size(values: Floats, axis: int) -> int:
    return values.shape[axis]


_STATISTICS: dict[str, Callable[..., Any]] = {
    _TOTAL: np.nansum,
    _MEAN: np.nanmean,
    "medians?": np.nanmedian,
    r"sds?|std\.? ?devs?": _SD,
    r"sem?|std\.? ?err(?:or)?": lambda values, axis: _SD(values, axis=axis) / np.sqrt(_count(values, axis)),
    "min(?:imum)?": np.nanmin,
    "max(?:imum)?": np.nanmax,
    "count": _count,
}
_HINTS = ("tota", "sum", "gesamt", "mean", "ave", "avg", "mittelw", "median", "sd", "std", "min", "max", "count")
_SE = re.compile(r"se(?<!\wse)m?\b")  # a pattern that starts with letters is searched for quickly
_WHOLE = [(re.compile(rf"(?:{words})[:.]?"), statistic) for words, statistic in _STATISTICS.items()]
_WITH_GROUP = [
    (re.compile(rf"(?:\S+ ){{1,3}}(?:{words}):?|(?:{words}):?(?: \S+){{1,3}}"), _STATISTICS[words])
    for words in (_TOTAL, _MEAN)
]
_ANSWERS = (Answer("Skip such rows", "totals", "skip"), Answer("They are observations", "totals", "keep"))


class Label(NamedTuple):
    statistic: Callable[..., Any]
    whole: bool  # the cell says nothing else, unlike “North total”


def may_hold_label(cells: Iterable[Entry]) -> bool:
    """Far quicker than looking for one."""
    whole = " ".join(map(str, cells)).lower()
    return any(map(whole.__contains__, "mstv")) and (any(map(whole.__contains__, _HINTS)) or bool(_SE.search(whole)))


def label_of(cells: Sequence[Entry]) -> Label | None:
    if not may_hold_label(cells):
        return None
    for text in (cell.lower() for cell in cells if isinstance(cell, str) and len(cell) < 60):
        for word, statistic in _WHOLE:
            if word.fullmatch(text):
                return Label(statistic, True)
        for words, statistic in _WITH_GROUP:
            if words.fullmatch(text):
                return Label(statistic, False)
    return None


class Totals:
    """`table` has a row of numbers for each chosen column, and `cells` has them as they were written."""

    def __init__(
        self, table: Floats, cells: Sequence[Sequence[Entry]], labels: Mapping[int, Label], set_apart: Collection[int]
    ) -> None:
        self._table = table
        self._cells = cells
        self._labels = labels
        self._set_apart = set_apart
        self._count = table.shape[1]
        self._ordinary = np.setdiff1d(np.arange(self._count), list(labels), assume_unique=True)

    def _equals(self, index: int, members: Any, statistic: Callable[..., Any]) -> bool:
        """Whether a row is that statistic of these others, as far as it is written out."""
        raise_if_cancelled()
        values = self._table[:, index]
        if not len(members) or np.isnan(values).all():
            return False
        decimals = np.array([len(re.split("[.,]", as_text(column[index]) + ".")[1]) for column in self._cells])
        slack = np.minimum(0.51 * 10.0**-decimals, 0.005 * np.abs(values)) + 1e-9 * np.abs(values)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a column that is all missing
            return not np.any(
                ~(np.abs(values - statistic(self._table.take(members, 1), axis=1)) <= slack) & ~np.isnan(values)
            )

    def _labelled(self) -> Iterator[tuple[int, Label, bool]]:
        """Each with whether it sums up its group or all above it. A word that once fails to is a category."""
        categories, start, end = set[Label](), 0, 0
        for index, label in self._labels.items():
            if (above := int(np.searchsorted(self._ordinary, index))) > end:
                start, end = end, above
            groups = (self._ordinary[start:end], self._ordinary[:end]) if label not in categories else ()
            least = 1 if label.statistic is np.nansum else 2
            shown = any(len(group) >= least and self._equals(index, group, label.statistic) for group in groups)
            if not shown:
                categories.add(label)
            yield index, label, shown

    def _looks_like_one(self, index: int, label: Label, uses: int) -> bool:
        """For a labelled row that its numbers do not prove to be a summary."""
        if not len(self._ordinary) or np.isnan(self._table[:, index]).all():
            return False
        if label.statistic is not np.nansum:
            return label.statistic is np.nanmean and uses == 1 and not self._ordinary[0] < index < self._ordinary[-1]
        neighbours = self._table[:, [i for i in (index - 1, index + 1) if 0 <= i < self._count]]
        return label.whole or not np.any(np.abs(neighbours) >= np.abs(self._table[:, index, None]))

    def _sort_labelled(self) -> tuple[list[int], list[int]]:
        """The rows that surely are summaries, and those that may be."""
        found, uses = list(self._labelled()), Counter(self._labels.values())
        failed = {label for _, label, shown in found if not shown and label.statistic is not np.nansum}
        sure, doubtful = list[int](), list[int]()
        for index, label, shown in found:
            at_foot = len(self._ordinary) > 1 and index > self._ordinary[-1]
            only_total = at_foot and label == Label(np.nansum, True) and uses[label] == 1
            if (
                (shown and label not in failed)
                or only_total
                or (at_foot and sure[-1:] == [index - 1] and uses[label] == 1)
            ):
                sure.append(index)
            elif self._looks_like_one(index, label, uses[label]):
                doubtful.append(index)
        return sure, doubtful

    def _is_sum(self, index: int, members: Any) -> bool:
        """Whether a row is the sum of several others, and larger than each."""
        largest = np.abs(np.nan_to_num(self._table.take(members, 1))).max(axis=1)
        is_larger = not np.any(np.abs(self._table[:, index]) <= largest)
        return len(members) > 1 and is_larger and self._equals(index, members, np.nansum)

    def _next_subtotal(self, rows: Any) -> int | None:
        """The first of these rows that is the sum of all before it."""
        for size in (64, 4096, len(rows)):  # so that many small groups do not each cost the whole table
            values = np.nan_to_num(self._table[:, rows[:size]])
            sums = np.cumsum(values, axis=1)[:, :-1]
            is_near = np.all((np.abs(values[:, 1:] - sums) <= 0.005 * np.abs(sums)) & (sums != 0), axis=0)
            for place in np.flatnonzero(is_near)[:_MOST_TRIED] + 1:
                if self._is_sum(rows[place], rows[:place]):
                    return int(place)
        return None

    def _unlabelled(self, rows: Any) -> list[int]:
        """Sums after each group, a sum at the top, or a sum or mean at the foot."""
        if len(self._table) == 1:  # in one column alone that may be chance, as 1, 2, 3 shows
            return []
        found, rest = list[int](), rows
        while len(rest) > 2 and (place := self._next_subtotal(rest)) is not None:
            raise_if_cancelled()
            found.append(int(rest[place]))
            rest = rest[place + 1 :]
        if len(found) < 2 or len(rest) > 1:  # they do not divide up the table, so they may be chance
            found = [index for index in found if index in self._set_apart and len(self._set_apart) < len(rows) / 2]
        members = np.setdiff1d(rows, found, assume_unique=True)
        if len(members) > 3:
            first, last = int(members[0]), int(members[-1])
            # A plain row at the means may well be the centre point of a design, so that needs some further sign.
            is_mean = last in self._set_apart and self._equals(last, members[:-1], np.nanmean)
            if last == self._count - 1 and (is_mean or self._is_sum(last, members[:-1])):
                found.append(last)
            elif self._is_sum(first, members[1:]):
                found.insert(0, first)
        return found

    def _is_statistic(self, index: int, members: Any) -> bool:
        return any(self._equals(index, members, one) for one in (np.nanmean, _SD, _size))

    def _foot(self, rows: Sequence[int]) -> range:
        """The last few rows, if they begin like a block of statistics, whatever the rest of them are called."""
        gaps = np.flatnonzero(np.diff(rows) > 1) + 1
        for start in range(max(self._count - _MOST_AT_FOOT, -(-2 * self._count // 3), 4), self._count):
            foot, members = range(start, self._count), self._ordinary[self._ordinary < start]
            labelled = any(index in self._labels for index in foot)
            if labelled and gaps.tolist() == [start]:
                return foot
            proofs = (self._is_statistic(index, members) for index in foot)
            is_telling = len(self._table) > 1 and next(proofs) and (start in self._set_apart or any(proofs))
            if is_telling or ((labelled or start in gaps) and self._is_statistic(start, members)):
                return foot
        return range(0)

    def to_skip(self, answer: str | None, rows: Sequence[int]) -> list[int]:
        """Indices. `rows` are their numbers in the file, for the question."""
        if answer == "keep" or self._count < 3:
            return []
        sure, doubtful = self._sort_labelled()
        if doubtful and answer is None:
            raise Ambiguous(
                f"Row {rows[doubtful[0]]} is labelled as a summary, but its numbers do not prove it.", _ANSWERS
            )
        foot = [index for index in self._foot(rows) if index not in sure + doubtful]
        if foot and answer is None:
            raise Ambiguous(f"Row {rows[foot[0]]} seems to be a statistic of the rows above it.", _ANSWERS)
        doubtful += foot
        plain = self._unlabelled(np.setdiff1d(np.arange(self._count), sure + doubtful, assume_unique=True))
        if plain and answer is None:
            raise Ambiguous(f"Row {rows[plain[0]]} equals the sums or means of the rows beside it.", _ANSWERS)
        return sorted({*sure, *doubtful, *plain}) or ([self._count - 1] if answer == "skip" else [])
