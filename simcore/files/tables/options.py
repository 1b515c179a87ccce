"""How to read a table, and the question that is asked where the file leaves that open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from simcore.errors import InputError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "wide-space": "  ", "space": " "}
DECIMALS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Options:
    """None is worked out from the file."""

    sheet: str | None = None
    header_row: int | None = None  # counted from 1; 0 is no header
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()  # codes for a missing value; "none" says that every other number is real
    totals: str | None = None  # "skip" or "keep" a last row that looks like a summary


class Answer(NamedTuple):
    text: str
    option: str  # a field of Options
    value: Any


class Ambiguous(InputError):
    """The preview offers the answers as buttons. The message names them as options of the command line."""

    def __init__(self, question: str, answers: Sequence[Answer]) -> None:
        flags = [
            f"--{a.option.replace('_', '-')} " + (f'"{a.value}"' if " " in str(a.value) else str(a.value))
            for a in answers
        ]
        super().__init__(f"{question} Settle it with {' or '.join(flags)}.")
        self.question, self.answers = question, answers
