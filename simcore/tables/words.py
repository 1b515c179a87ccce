"""A column that holds no numbers: its dates, its truth values or its levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.lazy import lazy
from simcore.model.datasets import LOGICAL, Coding, plain, tidy
from simcore.tables.cells import Entry, as_text, is_missing, is_number, is_word
from simcore.tables.dates import looks_like_date, read_dates
from simcore.tables.options import Ambiguous, Answer, Options, means_missing

_TRUTHS = {"false": 0.0, "true": 1.0}
_FEW_LEVELS = 12


def _alphabetical(name: str) -> tuple[str, ...]:
    """Whatever its case or accents, so that changing those moves no base level."""
    letters = unicodedata.normalize("NFKD", plain(name))
    return "".join(c for c in letters if not unicodedata.combining(c)), letters, name.swapcase()


def _is_none(name: str, among: Iterable[str]) -> bool:
    """Among words, “none” is an answer, and so is a minus beside a plus."""
    return plain(name) == "none" or (name == "-" and "+" in among)


@dataclass
class WordReader:
    label: str
    cells: Sequence[Entry]
    rows: Sequence[int]  # their numbers in the file
    options: Options
    codes: Sequence[str]  # that mean “missing” in this column

    @lazy
    def _counts(self) -> Counter[Entry]:
        return Counter(self.cells)

    @lazy
    def _known(self) -> dict[Entry, str]:
        """The text of each different cell that is not missing."""
        words = {plain(code) for code in self.codes if code != "none"}
        texts = {cell: unicodedata.normalize("NFC", tidy(as_text(cell))) for cell in self._counts}
        among = set(texts.values())

        def is_absent(text: str) -> bool:
            usual = is_missing(text) and not _is_none(text, among) and not (text and "none" in self.codes)
            return usual or plain(text) in words

        return {cell: text for cell, text in texts.items() if not is_absent(text)}

    def _where(self, text: str) -> str:
        cell = next(cell for cell, own in self._known.items() if own == text)
        return f"In the column {quoted(self.label)}, row {self.rows[self.cells.index(cell)]}, {quoted(text)}"

    def _spread(self, values: Mapping[str, float]) -> Floats:
        of_cell = dict.fromkeys(self._counts, np.nan) | {cell: values[text] for cell, text in self._known.items()}
        return np.array(list(map(of_cell.__getitem__, self.cells)), float)

    def holds_words(self) -> bool:
        """Judged from its first cells. A few words among numbers are for the reader of numbers to ask about."""
        first = [cell for cell in dict.fromkeys(self.cells[:2000]) if not is_missing(cell)]
        first = first or [cell for cell in self._counts if not is_missing(cell)][:2000]
        if first and all(isinstance(cell, str) and looks_like_date(cell) for cell in first):
            return True
        if not any(map(is_word, first)):
            return False
        numbers = sum(self._counts[cell] for cell in self._known if is_number(cell))
        return not numbers or (
            numbers < self._counts.total() / 2 and len(self._known) <= _FEW_LEVELS and self._is_banded()
        )

    def _is_banded(self) -> bool:
        """Such as 0, 1-2 and 3+."""
        return any(re.fullmatch(r"\d+ ?(-|–|to) ?\d+", text) for text in self._known.values())

    def _dates(self) -> Floats:
        texts = list(dict.fromkeys(self._known.values()))
        ways = {
            way: read_dates(texts, way == "day-first")
            for way in ([self.options.dates] if self.options.dates else ["day-first", "month-first"])
        }
        good = [found for found in ways.values() if isinstance(found, dict)]
        if not good:
            raise InputError(
                f"{self._where(max(map(str, ways.values()), key=texts.index))} is not a date like the others."
            )
        if good[0] != good[-1]:
            text = next(text for text in texts if good[0][text] != good[1][text])
            answers = [
                Answer(f"It is {Coding('date').text_of(found[text])}", "dates", way)
                for way, found in zip(ways, good, strict=True)
            ]
            raise Ambiguous(f"{self._where(text)} could have the day or the month first.", answers)
        return self._spread(good[0])

    def twins_in(self, values: Floats) -> tuple[str, str] | None:
        """Two cells that are written differently, and that these values of theirs do not tell apart."""
        first: dict[str, str] = {}
        for cell, value in dict(zip(self.cells, values.tolist(), strict=True)).items():
            if value == value and (other := first.setdefault(f"{value + 0:.15g}", as_text(cell))) != as_text(cell):
                return other, as_text(cell)
        return None

    def _check_na(self) -> None:
        """Among codes of two capitals, NA may be Namibia or North America."""
        texts = set(self._known.values())
        is_open = "NA" in self._counts and not {"na", "none"} & set(map(plain, self.codes))
        if is_open and len(texts) > 1 and all(re.fullmatch("[A-Z]{2}", text) for text in texts):
            answers = [means_missing(self.label, "NA"), means_missing(self.label, "none", "It is a code")]
            raise Ambiguous(f"In the column {quoted(self.label)}, NA could be a code like {min(texts)}.", answers)

    def levels(self) -> tuple[Floats, Coding]:
        """Each different text is one, whatever it looks like."""
        self._check_na()
        if not self._known:
            raise InputError(f"The column {quoted(self.label)} holds no values.")
        if all(text.lower() in _TRUTHS for text in self._known.values()):
            return self._spread({text: _TRUTHS[text.lower()] for text in self._known.values()}), LOGICAL
        spellings: dict[str, Counter[str]] = {}
        for cell, text in self._known.items():
            spellings.setdefault(text if self.options.case == "differs" else plain(text), Counter())[text] += (
                self._counts[cell]
            )
        if not self.options.case and (twins := next((list(own) for own in spellings.values() if len(own) > 1), None)):
            answers = [Answer("They are one level", "case", "same"), Answer("They differ", "case", "differs")]
            raise Ambiguous(f"{self._where(twins[1])} differs from {quoted(twins[0])} only in letter case.", answers)
        ordered = sorted(spellings.values(), key=lambda own: _alphabetical(next(iter(own))))
        values = {text: float(place) for place, own in enumerate(ordered) for text in own}
        return self._spread(values), Coding(
            "text", tuple((float(i), own.most_common(1)[0][0]) for i, own in enumerate(ordered))
        )

    def read(self, as_category: bool = False) -> tuple[Floats, Coding]:
        """NaN where a value is missing. Unless it is wanted `as_category`, what may be misread numbers is refused."""
        texts = list(dict.fromkeys(self._known.values()))
        if sum(map(looks_like_date, texts[:200])) > len(texts[:200]) / 2:
            return self._dates(), Coding("date")
        numbered = [text for text in texts if re.match(r"[^\w]{0,2}\d", text)]
        if not as_category and len(numbered) > max(len(texts) / 2, min(_FEW_LEVELS, len(self.cells) / 2)):
            raise InputError(
                f"{self._where(numbered[0])} is not a number. If these are categories, write factor() around its name."
            )
        return self.levels()
