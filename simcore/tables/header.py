"""Which row names the columns, and whether the rows have names of their own. Only the file has a say."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from simcore.errors import quoted
from simcore.tables.cells import UNIT, Entry, Row, as_text, is_number, is_text, is_word, number, with_suffix
from simcore.tables.options import Ambiguous, Answer

_LABELS = re.compile(
    r"#|n|t|n[or]\.?|(\w*[ "
    r"_.])?(id|name|number|index|code)|obs\w*|row|case|subject|trial|time|day|week|month|year|date|country",
    re.IGNORECASE,
)
_QUOTED_ROW_NUMBER = re.compile(r'\s*"\d+(\.\d+)?"(?=(?:[^"]|"[^"]*")*?[,;\t |]-?[\d.])')  # before a bare number


def numeric_columns(rows: Sequence[Row]) -> list[int]:
    """Judged from the rows that have a number, so that titles have no say."""
    rows = [row for row in rows if any(is_number(cell) or with_suffix(cell) for cell in row[1])]
    numbers = Counter(i for _, cells in rows for i, cell in enumerate(cells) if is_number(cell) or with_suffix(cell))
    words = Counter(i for _, cells in rows for i, cell in enumerate(cells) if is_word(cell))
    return sorted(index for index in numbers if numbers[index] > words[index])


def header_cells(cells: list[Entry], part: str) -> list[Entry]:
    """numpy and others write the header as a comment."""
    first = cells[0]
    if not (isinstance(first, str) and first.startswith("#")) or (first == "#" and "space" not in part):
        return cells
    return cells[1:] if first == "#" else [first.removeprefix("# ").strip(), *cells[1:]]


def _value(cells: Sequence[Entry], place: int) -> float | None:
    if place >= len(cells):
        return None
    value = number(cells[place], ".")
    return number(cells[place], ",") if value is None else value


def _explains(names: Sequence[str], above: Sequence[str]) -> bool:
    """Whether these are the units, or a survey's wording or codes, under the names above."""
    wordier = len(names) > 1 and sum(" " in name for name in names) > sum(" " in name for name in above)
    return all(map(UNIT.fullmatch, names)) or all(name.startswith("{") for name in names) or wordier


def _is_full(cells: Sequence[Entry], numeric: Sequence[int]) -> bool:
    """Whether it has enough numbers to be data. A lone one may be a year in a title, unless words stand beside it."""
    if len(numeric) == 1:
        return any(map(is_number, cells)) and sum(cell != "" for cell in cells) > 1
    return sum(map(is_number, cells)) >= max(len(numeric) / 2, 2)


def _row_of_words(sample: Sequence[Row], part: str, numeric: Sequence[int]) -> tuple[int, list[str]]:
    """The row with the most different words above the columns of numbers, and those words."""
    best = 0
    names = list[str]()
    data_rows = 0
    previous = 0
    for row, cells in sample[:-1]:
        own = header_cells(cells, part)
        words = list(dict.fromkeys(str(own[place]) for place in numeric if place < len(own) and is_word(own[place])))
        data_rows += not words and _is_full(cells, numeric)
        if data_rows > 1:
            break
        # Titles come above the header, and what explains it comes right below.
        explains = best and (
            _explains(words, names) if len(cells) > 2 and row == previous + 1 else all(map(UNIT.fullmatch, words))
        )
        if len(words) > len(names) or (words and len(words) == len(names) and not (data_rows or explains)):
            best, names = row, words
        previous = row
    return best, names


def _as_names(cells: Sequence[Entry], below: Sequence[Row], numeric: Sequence[int]) -> list[float]:
    """A row's numbers if they run in order like names, and stand out from those below. Otherwise none."""
    places = [place for place in numeric if _value(cells, place) is not None]
    values = [_value(cells, place) or 0.0 for place in places]
    in_order = all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))
    if not (in_order and all(value.is_integer() for value in values)):
        return []
    for place, value in zip(places, values, strict=True):
        rest = [found for _, others in below if (found := _value(others, place)) is not None]
        low, high = min(rest, default=value), max(rest, default=value)
        near = 2 * low - high <= value <= 2 * high - low
        if len(rest) < 2 or (near and sum(found.is_integer() for found in rest) > len(rest) / 2):
            return []
    return values


def _are_years(cells: Sequence[Entry], below: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Several in order, above numbers that mostly are none, however widely those range."""

    def years(own: Sequence[Entry]) -> list[float]:
        values = (_value(own, place) for place in numeric)
        return [value for value in values if value and value.is_integer() and 1800 <= value <= 2100]

    found = years(cells)
    in_order = found in (sorted(set(found)), sorted(set(found))[::-1])
    others = sum(len(years(own)) for _, own in below if own != cells)
    return len(found) == len(numeric) > 2 and in_order and others < len(below) * len(numeric) / 10


def find_header(sample: Sequence[Row], part: str) -> tuple[int, Ambiguous | None]:
    """Its number, or 0 if there is none; and the question to ask, if that is only a guess."""
    numeric = numeric_columns(sample)
    best, names = _row_of_words(sample, part, numeric)
    full = (i for i, (row, cells) in enumerate(sample) if row > best and _is_full(cells, numeric))
    if (first := next(full, None)) is None:
        return best, None
    row, cells = sample[first]
    values, named = _as_names(cells, sample[first + 1 :], numeric), len(names) == len(numeric)
    years = bool(values) and all(1800 <= value <= 2100 for value in values)
    if not named and (years or _are_years(cells, sample[first + 1 :], numeric)):
        return row, None
    if years or (values and not named and len(names) < 2):
        answers = [
            Answer("It names the columns", "header_row", row),
            Answer("It is an observation", "header_row", best),
        ]
        return best, Ambiguous(f"Row {row} could hold the names of the columns, or an observation.", answers)
    return best, None


def split_number(body: Sequence[Row], width: int, last_place: int) -> Ambiguous | None:
    """Where commas separate, an unquoted 1,250 or 2,5 makes its row longer than others."""
    rows = [(row, list(map(as_text, cells))) for row, cells in body if sum(map(is_number, cells)) > 1]
    shortest = min((len(cells) for _, cells in rows), default=0)
    has_points = any("." in cell and is_number(cell) for _, cells in rows for cell in cells)
    pattern = re.compile(r"-?\d{1,3},\d{3}(\.\d+)?" if has_points else r"-?\d+,\d+")
    found = [
        (row, next(filter(pattern.fullmatch, map(",".join, pairwise(cells[: last_place + 2]))), ""))
        for row, cells in rows
        if len(cells) > shortest
    ]
    if not (found and all(text for _, text in found)) or max(len(cells) for _, cells in rows) > width:
        return None
    question = (
        f"The rows differ in length, so {quoted(found[0][1])} in row {found[0][0]} could be one number. If it is, save "
        "the file with semicolons."
    )
    return Ambiguous(question, [Answer("Every comma separates", "separator", "comma")])


def has_row_names(header: Sequence[str], body: Sequence[list[Entry]], first_line: str) -> bool | Ambiguous:
    """For rows that are all one cell longer than the header. R writes no name above its row names.

    The other reading is that the rows end in a separator, or in a remark that has no header.
    """
    firsts, seconds = ([as_text(cells[place]) for cells in body] for place in (0, 1))
    words, whole = all(map(is_text, firsts)), all(name.isdecimal() for name in firsts)
    numbered_by_r = bool(_QUOTED_ROW_NUMBER.match(first_line))
    if len(set(firsts)) < len(firsts) or not (words or whole or numbered_by_r):
        return False
    # Under a header such as “id”, the first cells are that column, unless the second ones could be.
    labels = bool(_LABELS.fullmatch(header[0]))
    second_labels = len(set(seconds)) == len(seconds) and all(is_text(s) or s.isdecimal() for s in seconds)
    counted, in_quotes = firsts == [str(i + 1) for i in range(len(body))], first_line.lstrip().startswith('"')
    filled = [cells[-1] for cells in body if cells[-1] != ""]
    if re.fullmatch(r"[-\d,]+", first_line.strip()) and all(as_text(c).lstrip("-").isdecimal() for c in chain(*body)):
        question = (
            "The rows have one cell more than the header. If a comma in them is a decimal mark, save the file with "
            "semicolons."
        )
        answers = [Answer("The first cell names the row", "row_names", "yes")]
        return Ambiguous(question, [*answers, Answer("The last cell is not needed", "row_names", "no")])
    if not filled:
        if numbered_by_r and not labels:
            return True
        if not numbered_by_r and (labels or len(header) < 3 or not (counted or (words and in_quotes))):
            return False
    elif (second_labels or not labels) and (
        numbered_by_r
        or (len(filled) == len(body) and (words or counted) and (in_quotes or not any(map(is_text, filled))))
    ):
        return True
    question = (
        f"The rows have one cell more than the header. {quoted(firsts[0])} could be the name of its row, or a value "
        f"of {quoted(header[0])}."
    )
    return Ambiguous(
        question, [Answer("It names the row", "row_names", "yes"), Answer("It is a value", "row_names", "no")]
    )
