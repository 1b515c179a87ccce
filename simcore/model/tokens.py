"""Cuts one line of a model into numbers, names and signs."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from simcore.errors import quoted
from simcore.model.datasets import tidy
from simcore.model.mistakes import MAX_NAME, MAX_QUOTED_NAME, ModelError, Position, refuse_above

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_SIGN = re.compile(r"\*\*|%%|[<>=!]=|&&|\|\||[-+*/^<>=!&|~:()\[\],−–×·≤≥≠]")
_SAME_AS = {"**": "^", "&&": "&", "||": "|", "−": "-", "–": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!="}
ROUND_BRACKETS = "Round brackets are used here. For some of the rows, write mean(y, where = x > 0)."
_ADVICE = {
    **dict.fromkeys("²³", "Write a power as x^2."),
    **dict.fromkeys("{}", ROUND_BRACKETS),
    ";": "Put each statement on a line of its own.",
    "%": "Write 5% as 0.05, and x %in% c(1, 2) as x == 1 | x == 2.",
}


class Token(NamedTuple):
    kind: Literal["number", "name", "sign", "end"]
    text: str  # at the end of a line, its comment
    at: Position


def _continues_name(character: str) -> bool:
    return f"a{character}".isidentifier() != (character == "·") or character in ".₀₁₂₃₄₅₆₇₈₉"


def is_plain_name(name: str) -> bool:
    """Whether it can be written without backquotes."""
    return (name.isascii() and name.isidentifier()) or (name[0].isidentifier() and all(map(_continues_name, name)))


def _name(text: str, at: Position, longest: int = MAX_NAME) -> Token:
    refuse_above(longest, len(text), "characters in a name", at)
    if not (name := unicodedata.normalize("NFC", tidy(text, longest))) or "`" in name:
        raise ModelError("These quotes hold no usable name.", at)
    return Token("name", name, at)


def _next_token(line: str, start: int, at: Position) -> tuple[Token, int]:
    first = line[start]
    if number := _NUMBER.match(line, start):
        if math.isinf(float(number[0])):
            raise ModelError(f"{quoted(number[0])} is too large a number.", at)
        return Token("number", number[0], at), number.end()
    if sign := _SIGN.match(line, start):
        return Token("sign", _SAME_AS.get(sign[0], sign[0]), at), sign.end()
    if first in "`\"'":
        if (end := line.find(first, start + 1)) < 0:
            raise ModelError("This quote is never closed.", at)
        return _name(line[start + 1 : end], at, MAX_QUOTED_NAME), end + 1
    if not first.isidentifier():
        shown = quoted(first) if first.isprintable() else f"The invisible character U+{ord(first):04X}"
        raise ModelError(f"{shown} has no meaning in a model. {_ADVICE.get(first, '')}".strip(), at)
    end = next((i for i in range(start, len(line)) if not _continues_name(line[i])), len(line))
    return _name(line[start:end], at), end


def tokens(line: str, number: int) -> Iterator[Token]:
    place = 0
    while place < len(line) and line[place] != "#":
        if line[place].isspace():
            place += 1
        else:
            token, place = _next_token(line, place, Position(number, place + 1))
            yield token
    yield Token("end", tidy(line[place:].lstrip("# \t"), 1000), Position(number, len(line[:place].rstrip()) + 1))
