"""The numbers of one column. A notation that only some of its cells use is asked about, never guessed."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import report_progress
from simcore.errors import InputError, quoted
from simcore.model.datasets import plain
from simcore.numbers import listed, typed
from simcore.tables.cells import UNIT, Entry, Written, as_text, is_missing, is_number, number, with_suffix, written
from simcore.tables.layout import Layout
from simcore.tables.options import DECIMALS, Ambiguous, Answer, Options, means_missing

_CODE = re.compile(r"-9|-?(9+[6-9]|8{2,}|7{2,})(\.(9+|25))?|-?[\d.]+e\+(?:[2-9]\d|\d{3})")
_ORDINARY = re.compile(r"(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?\n)*", re.ASCII)
_UNIT = re.compile(r"[-−+]?[\d.,]+\s?([^\W\d_]{1,10}(/[^\W\d_]{1,5})?|°[CF]?|(?<= )/ \d+)")
_FLAG = re.compile(r"[a-zA-Z]{1,3}|[*†‡§-]{1,3}|[⁰¹²³⁴-⁹]{1,2}\)?|[(\[]\w{1,2}[)\]]")
_MULTIPLE = re.compile(r"k|m|mn|mio|mrd|bn|tn|B", re.ASCII)
_FOOTNOTE = re.compile(r"[(\[]\d{1,2}[)\]]")
_CHUNK = 4096


def _without_unit(cells: list[Entry]) -> list[Entry]:
    """Takes “cm” off “173 cm” and “/ 10” off “7 / 10”, if every value of the column has just that unit."""
    known = (cell for cell in cells if not is_missing(cell))
    match = _UNIT.fullmatch(str(next(known, "")))
    if not (match and all(isinstance(cell, str) and cell.endswith(match[1]) for cell in known)):
        return cells
    return [cell if is_missing(cell) else str(cell).removesuffix(match[1]).strip() for cell in cells]


def _flagged(cell: Entry) -> tuple[str, str] | None:
    """A number, and a mark after it that is no unit or multiple."""
    parts = with_suffix(cell)
    if not (parts and _FLAG.fullmatch(parts[1])):
        return None
    scales = (
        _MULTIPLE.fullmatch(parts[1])
        or _MULTIPLE.fullmatch(parts[1].lower())
        or (parts[1].isalpha() and parts[1] != "s" and UNIT.fullmatch(parts[1]))
    )
    return None if scales else parts


def _evidence(cells: Sequence[Entry]) -> tuple[dict[str, int], int | None]:
    """The first cell that only each mark can read, and the first that both read differently."""
    only: dict[str, int] = {}
    unclear, marks = None, set(filter("".join(map(str, cells)).__contains__, ".,"))
    for index, cell in enumerate(cells):
        if marks == only.keys():
            break
        if isinstance(cell, str) and (("." in cell and "." not in only) or ("," in cell and "," not in only)):
            point, comma = number(cell, "."), number(cell, ",")
            if (point is None) != (comma is None):
                only.setdefault("," if point is None else ".", index)
            elif point != comma:
                unclear = index if unclear is None else unclear
    return only, unclear


@dataclass
class ColumnReader:
    layout: Layout
    label: str
    cells: list[Entry]
    rows: Sequence[int]  # their numbers in the file
    options: Options
    codes: Sequence[str]  # that mean “missing” in this column

    def _where(self, index: int) -> str:
        return f"In the column {quoted(self.label)}, row {self.rows[index]}, {quoted(as_text(self.cells[index]))}"

    def _decimal_mark(self) -> str:
        only, unclear = _evidence(self.cells)
        if len(only) == 2:
            examples = " and ".join(f"{quoted(self.cells[i])} in row {self.rows[i]}" for i in sorted(only.values()))
            raise InputError(f"The column {quoted(self.label)} mixes decimal marks: {examples}.")
        if only or unclear is None:
            return next(iter(only), ".")
        body, cell = self.layout.body, str(self.cells[unclear])
        others = ([cells[place] for _, cells in body if place < len(cells)] for place in self.layout.numeric())
        marks = {mark for other in others for mark in _evidence(other)[0]}
        if len(marks) == 1:
            return marks.pop()
        if self.layout.part == "comma" and "." in cell:  # where commas separate, points are decimal
            return "."
        readings = {name: typed(number(cell, mark) or 0) for name, mark in DECIMALS.items()}
        answers = [Answer(f"It is {value}", "decimal", name) for name, value in readings.items()]
        raise Ambiguous(f"{self._where(unclear)} could be {' or '.join(readings.values())}.", answers)

    def _not_a_number(self, index: int) -> InputError:
        """Only a cell that holds no value is offered as missing."""
        cell, problem = as_text(self.cells[index]), f"{self._where(index)} is not a number."
        if is_number(cell):
            return InputError(f"{problem} It has the other decimal mark.")
        if parts := _flagged(cell):
            question = f"{self._where(index)} has {quoted(parts[1])} after its number. Is that only a flag?"
            return Ambiguous(question, [Answer("Use the numbers, and ignore flags", "flags", "ignore")])
        if any(map(str.isdigit, cell)) and not _FOOTNOTE.fullmatch(cell):
            return InputError(
                f"{problem} Write its value in the file as a plain number. "
                "If these are categories, write factor() around its name."
            )
        return Ambiguous(problem, [means_missing(self.label, cell)])

    def _numbers(self, mark: str) -> tuple[Floats, dict[int, Written]]:
        """NaN where a value is missing; and by index, the cells that are negative or per cent in a way of their own."""
        words = set(map(plain, self.codes))
        values = np.empty(len(self.cells))
        marked = dict[int, Written]()

        def read(index: int) -> float:
            cell = self.cells[index]
            if words and plain(as_text(cell)) in words:
                return math.nan
            if (found := written(cell, mark)) is None:
                if is_missing(cell):
                    return math.nan
                raise self._not_a_number(index)
            if found.sign or found.percent:
                marked[index] = found
            return found.value

        for start in range(0, len(self.cells), _CHUNK):
            report_progress(start / len(self.cells))
            chunk = self.cells[start : start + _CHUNK]
            text = "\n".join(map(str, chunk)) + "\n"
            text = text.replace(",", ".") if mark == "," and "." not in text else text if mark == "." else ""
            ordinary = text.count("\n") == len(chunk) and _ORDINARY.fullmatch(text)  # then a chunk is read at once
            places = range(start, start + len(chunk))
            values[start : places.stop] = list(map(float, text.split()) if ordinary else map(read, places))
        for code in self.codes:
            if (found := written(code, mark) or written(code, ".")) and not found.sign:
                values[values == found.value] = np.nan
        return values, marked

    def _check_signs(self, values: Floats, signed: Sequence[int]) -> None:
        """Brackets may be a footnote's, and a dash may stand for no cents. Accounts write all losses one way."""
        bare = [i for i in signed if re.fullmatch(r"\(\d{1,2}\)|\d+[-–−]", as_text(self.cells[i]))]
        all_whole = not np.any(values[np.isfinite(values)] % 1)
        if np.sum(values < 0) > len(signed) or (bare and (len(bare) == len(signed) or not all_whole)):
            index = (bare or signed)[0]
            cell, answers = as_text(self.cells[index]), [Answer("It is negative", "signs", "negative")]
            if _FOOTNOTE.fullmatch(cell):
                answers.append(means_missing(self.label, cell, "It is a footnote, and the value is missing"))
            elif _flagged(cell):
                answers.append(Answer("The dash is only a mark", "flags", "ignore"))
            raise Ambiguous(f"{self._where(index)} could be a negative number, or carry a mark.", answers)

    def _check_percent(self, values: Floats, percents: Sequence[int]) -> None:
        if np.nan_to_num(np.delete(values, percents)).any():
            value = values[percents[0]]
            answers = [
                Answer(f"It is {value * by:g}", "percent", name) for name, by in (("fraction", 1), ("points", 100))
            ]
            raise Ambiguous(f"{self._where(percents[0])} has a per cent sign, and other cells have none.", answers)

    def _check_currency(self) -> None:
        text = "".join(map(str, self.cells))
        if len(used := [symbol for symbol in "$€£¥" if symbol in text]) > 1:
            raise InputError(f"The column {quoted(self.label)} mixes currencies: {' and '.join(used)}.")

    def read(self) -> Floats:
        """NaN where a value is missing."""
        self.cells = _without_unit(self.cells)
        if self.options.flags:
            self.cells = [(_flagged(cell) or (cell,))[0] for cell in self.cells]
        if self.cells and not any(is_number(cell) or _flagged(cell) for cell in self.cells):
            first = f"row {self.rows[0]} has {quoted(self.cells[0])}"
            raise InputError(f"The column {quoted(self.label)} holds no numbers: {first}.")
        values, marked = self._numbers(DECIMALS[self.options.decimal] if self.options.decimal else self._decimal_mark())
        if (infinite := np.isinf(values)).any():
            raise InputError(f"{self._where(int(infinite.argmax()))} is infinite.")
        self._check_currency()
        if (signed := [i for i, found in marked.items() if found.sign]) and not self.options.signs:
            self._check_signs(values, signed)
        if (percents := [i for i, found in marked.items() if found.percent]) and not self.options.percent:
            self._check_percent(values, percents)
        if self.options.percent == "points":
            values[percents] = [float(f"{100 * value:.15g}") for value in values[percents]]
        return values


def check_codes(label: str, values: Floats, rows: NDArray[np.intp], codes: Sequence[str]) -> None:
    """Asks about a value such as −9999 that lies far from the rest."""
    distinct = np.unique(values[~np.isnan(values)])
    suspects = [value for value in {*distinct[:3].tolist(), *distinct[-3:].tolist()} if _CODE.fullmatch(typed(value))]
    # The only negative value among many, whole and repeated, as surveys code a refusal
    lone = len(distinct) > 5 and distinct[0] < 0 <= distinct[1] and distinct[1] - distinct[0] > 1
    refusal = distinct[0] if lone and distinct[0] % 1 == 0 and np.sum(values == distinct[0]) > 1 else None
    if refusal is not None:
        suspects.append(float(refusal))
    rest = distinct[~np.isin(distinct, suspects)]
    for value in sorted(suspects) if len(rest) > 1 and "none" not in map(plain, codes) else []:
        gap, span = max(rest[0] - value, value - rest[-1]), rest[-1] - rest[0]
        far = gap > (1.5 if abs(value) > 900 else 3) * span
        if far or value == refusal or (value < 0 <= rest[0] and (value <= -77 or gap > span)):
            where = f"{typed(value)} ({listed(rows[values == value].tolist(), 3)})"
            question = f"In the column {quoted(label)}, {where} stands apart and may mean “missing”."
            raise Ambiguous(
                question, [means_missing(label, typed(value)), means_missing(label, "none", "It is a real value")]
            )
