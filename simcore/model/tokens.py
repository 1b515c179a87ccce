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
_SIGN = re.compile(r"\*\*|%%|%in%|%/%|[<>=!]=|&&|\|\||[-+*/^<>=!&|~:()\[\],;$−–×·≤≥≠]")
_SAME_AS = {"**": "^", "&&": "&", "||": "|", "−": "-", "–": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_QUOTES = {"`": "`", '"': '"', "'": "'", "“": "”", "‘": "’"}
ROUND_BRACKETS = "Round brackets are used here. For some of the rows, write mean(y, where = x > 0)."
NO_LOOPS = (
    "A model is the body of one loop, so paste only the lines inside it. For a condition write ifelse(test, yes, no), "
    "and for a step in time lag(y)."
)
_ADVICE = {
    **dict.fromkeys("²³", "Write a power as x^2."),
    **dict.fromkeys("{}", NO_LOOPS),
    "%": "Write 5% as 0.05. In place of a pipe or of %*%, write the call or the sum out.",
}


class Token(NamedTuple):
    kind: Literal["number", "name", "sign", "end", "mistake"]
    text: str  # at the end of a line, its comment; for a mistake, what is wrong
    at: Position
    quoted: bool = False  # a name in the quotes that text has too

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs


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
    if first in _QUOTES:
        if (end := line.find(_QUOTES[first], start + 1)) < 0:
            raise ModelError("This quote is never closed.", at)
        return _name(line[start + 1 : end], at, MAX_QUOTED_NAME)._replace(quoted=first != "`"), end + 1
    if first == "." and not line[start + 1 : start + 2].isalpha():  # in a formula, all other columns
        return Token("name", first, at), start + 1
    if not first.isidentifier():
        shown = quoted(first) if first.isprintable() else f"The invisible character U+{ord(first):04X}"
        raise ModelError(f"{shown} has no meaning in a model. {_ADVICE.get(first, '')}".strip(), at)
    end = next((i for i in range(start, len(line)) if not _continues_name(line[i])), len(line))
    return _name(line[start:end], at), end


def tokens(line: str, number: int) -> Iterator[Token]:
    """Those of the line with this number. The last is its end, or else the mistake at which reading stops."""
    place = 0
    while place < len(line) and line[place] != "#":
        if line[place].isspace():
            place += 1
            continue
        try:
            token, place = _next_token(line, place, Position(number, place + 1))
        except ModelError as error:
            yield Token("mistake", error.problem, error.at)
            return
        yield token
    yield Token("end", tidy(line[place:].lstrip("# \t"), 1000), Position(number, len(line[:place].rstrip()) + 1))
