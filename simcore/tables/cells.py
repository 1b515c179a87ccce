"""Which cells are numbers, and what they are worth."""

import math
import re
from typing import NamedTuple

Entry = str | float  # a workbook's numbers need no reading
Row = tuple[int, list[Entry]]  # its number in the file, counted from 1


class Hours(float):
    """A workbook's duration, or its time of day."""


class Merged(NamedTuple):
    """One cell that reaches down several rows, which count from 1."""

    place: int
    top: int
    bottom: int


_MISSING = frozenset(
    {"", ".", "..", "...", "…", ":", "-", "--", "–", "—", "?"}
    | {"na", "n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "<na>", "\\n"}
)
_MARKED_MISSING = re.compile(r"#(n/a|nv|[\w/]+[!?])|: ?[a-z]{1,3}")  # a spreadsheet's error, or Eurostat's reason
_INFINITE = re.compile(r"[+-]?(inf(inity)?|∞)")
_PLAIN = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
    | {chr(ord(c) + 0xFEE0): c for c in "0123456789.,+-"}
)  # and full-width forms
_SUFFIXED = re.compile(r"(.*?\d)\s?(\D+|\(\d{1,2}\)|\[\d{1,2}\]|(?<= )/ \d+)")
_LONGEST = 64
MAXIMA = re.compile(r"points possible|max(imum|\.)? (points|marks|score)|out of", re.IGNORECASE)  # a gradebook's row
UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£°].?|\w+/\w+|[cmk]m|m|[mk]?g|m?s|min|ml|lbs?|ft|in|(year|day|hour|unit|point)s|usd|eur",
    re.IGNORECASE,
)


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    mark, middle = re.escape(decimal), "2,3" if grouping == "," else "3"  # India groups by twos
    whole = rf"[1-9]\d{{0,2}}(?P<group>[{grouping} '])(?:\d{{{middle}}}(?P=group))*\d{{3}}"
    # A dash in place of the decimals makes a whole price: 420,- is 420.
    digits = rf"(?P<digits>(?:{whole}|\d+)(?:{mark}(?:--?|\d*))?|{mark}\d+)(?P<exponent>[eE][+-]?\d+)?"
    money = r"(?:[$€£¥] ?)?"
    return re.compile(rf"'?{money}(?P<before>[+(-]?){money}{digits} ?(?P<unit>[%$€£¥]?)(?P<after>[)-]?)", re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


class Written(NamedTuple):
    """A number, and the notation that it came in."""

    value: float
    sign: str = ""  # "()" or "after", if it is negative that way
    percent: bool = False


def written(cell: Entry, decimal: str) -> Written | None:
    """Under one decimal mark, or None if it is no number that way."""
    if not isinstance(cell, str):
        return Written(cell)
    match = _NUMBER[decimal].fullmatch(cell.translate(_PLAIN)) if len(cell) <= _LONGEST else None
    if match is None:
        return Written(math.inf) if _INFINITE.fullmatch(cell.lower().replace("−", "-")) else None
    signs, percent = match["before"] + match["after"], match["unit"] == "%"
    if signs not in ("", "+", "-", "()"):
        return None
    digits = match["digits"].replace(match["group"], "") if match["group"] else match["digits"]
    value = float(digits.rstrip("-").replace(",", ".") + (match["exponent"] or ("e-2" if percent else "")))
    value /= 100 if match["exponent"] and percent else 1
    return Written(
        -value if signs in ("-", "()") else value, {")": "()", "-": "after"}.get(match["after"], ""), percent
    )


def number(cell: Entry, decimal: str) -> float | None:
    found = written(cell, decimal)
    return None if found is None else found.value


def is_number(cell: Entry) -> bool:
    return written(cell, ".") is not None or written(cell, ",") is not None


def is_missing(cell: Entry) -> bool:
    return isinstance(cell, str) and (cell.lower() in _MISSING or _MARKED_MISSING.fullmatch(cell.lower()) is not None)


def is_text(cell: Entry) -> bool:
    return not (is_missing(cell) or is_number(cell))


def with_suffix(cell: Entry) -> tuple[str, str] | None:
    """The number in “173 cm” or “125 b”, and the unit or flag after it."""
    if not isinstance(cell, str) or len(cell) > _LONGEST:
        return None
    match = _SUFFIXED.fullmatch(cell)
    return (match[1], match[2]) if match and is_number(match[1]) else None


def is_word(cell: Entry) -> bool:
    """Text that could be a name, and is no value with something after it."""
    return is_text(cell) and with_suffix(cell) is None


def as_text(cell: Entry) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")
