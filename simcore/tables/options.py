"""How to read a table, and the question that is asked where the file leaves that open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from simcore.errors import InputError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "wide-space": "  ", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
# A field of Options → its values, and what it settles
CHOICES = {
    "totals": (("skip", "keep"), "rows that look like sums or means of others"),
    "stacked": (("first", "pool"), "several tables under one another"),
    "row_names": (("yes", "no"), "whether each row starts with a name that has no header"),
    "signs": (("negative",), "what (1) and 1- mean"),
    "percent": (("fraction", "points"), "whether 12 per cent is 0.12 or 12"),
    "flags": (("ignore",), "marks after a number, such as 125 b"),
    "dates": (("day-first", "month-first"), "whether 1/2/2020 is in February or in January"),
    "case": (("same", "differs"), "whether Yes and yes are one level"),
}


@dataclass(frozen=True)
class Options:
    """None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None  # counted from 1; 0 is no header
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # CODE or COLUMN=CODE; the code "none" says that every other number is real
    totals: str | None = None
    stacked: str | None = None
    row_names: str | None = None
    signs: str | None = None
    percent: str | None = None
    flags: str | None = None
    dates: str | None = None
    case: str | None = None


class Answer(NamedTuple):
    text: str
    option: str  # a field of Options
    value: Any

    @property
    def flag(self) -> str:
        value = str(self.value)
        return f"--{self.option.replace('_', '-')} " + (value if re.fullmatch(r"[\w=.,+-]+", value) else f'"{value}"')


def means_missing(label: str, code: str, text: str = "It means missing") -> Answer:
    return Answer(text, "missing", f"{label}={code[:100]}")


def answered(options: Options, answer: Answer) -> Options:
    value: Any = (*options.missing, answer.value) if answer.option == "missing" else answer.value
    return replace(options, **{answer.option: value})


class Ambiguous(InputError):
    """The preview offers the answers as buttons. The message names them as options of the command line."""

    def __init__(self, question: str, answers: Sequence[Answer]) -> None:
        super().__init__(f"{question} Settle it with {' or '.join(answer.flag for answer in answers)}.")
        self.question, self.answers = question, answers
