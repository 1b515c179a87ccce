"""Which cells are numbers, and what they are worth."""

import math
import re

Cell = str | float  # a workbook's numbers need no reading

_MISSING = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "<na>", "\\n"}
)
_SPREADSHEET_ERROR = re.compile(r"#(n/a|nv|[\w/]+[!?])")
_INFINITE = re.compile(r"[+-]?(inf(inity)?|∞)")
_PLAIN = str.maketrans(
    {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
    | {chr(ord(c) + 0xFEE0): c for c in "0123456789.,+-"}
)  # and full-width forms
_LONGEST = 64


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    whole = (
        rf"[1-9]\d{{0,2}}(?P<group>[{grouping} '])(?:\d{{2,3}}(?P=group))*\d{{3}}"
        if grouping == ","
        else (rf"[1-9]\d{{0,2}}(?P<group>[{grouping} '])(?:\d{{3}}(?P=group))*\d{{3}}")
    )
    digits = rf"(?P<digits>(?:{whole}|\d+)(?:{mark}\d*)?|{mark}\d+)(?P<exponent>[eE][+-]?\d+)?"
    money = r"(?:[$€£¥] ?)?"
    return re.compile(rf"'?{money}(?P<before>[+(-]?){money}{digits} ?(?P<unit>[%$€£¥]?)(?P<after>[)-]?)", re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def number(cell: Cell, decimal: str) -> float | None:
    """Its value under one decimal mark, or None if it is no number that way."""
    if not isinstance(cell, str):
        return cell
    match = _NUMBER[decimal].fullmatch(cell.translate(_PLAIN)) if len(cell) <= _LONGEST else None
    if match is None:
        return _INFINITE.fullmatch(cell.lower().replace("−", "-")) and math.inf
    signs = match["before"] + match["after"]
    if signs not in ("", "+", "-", "()"):
        return None
    digits = match["digits"].replace(match["group"], "") if match["group"] else match["digits"]
    value = float(digits.replace(",", ".") + (match["exponent"] or ("e-2" if match["unit"] == "%" else "")))
    value /= 100 if match["exponent"] and match["unit"] == "%" else 1
    return -value if signs in ("-", "()") else value


def is_number(cell: Cell) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and (
        cell.lower() in _MISSING or _SPREADSHEET_ERROR.fullmatch(cell.lower()) is not None
    )


def is_text(cell: Cell) -> bool:
    return not (is_missing(cell) or is_number(cell))


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")
