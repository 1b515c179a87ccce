"""Help with a model’s text while it is typed, which may be broken. Places count characters from 0."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.methods import METHODS
from simcore.lab.hints import HINTS, Hint
from simcore.model.laws import LAWS
from simcore.model.mistakes import ModelError, Position
from simcore.model.parser import parse
from simcore.model.statements import OWN_DATA, Setting
from simcore.model.text import name_text
from simcore.model.tokens import Token, tokens
from simcore.numbers import typed

Kind = Literal["comment", "number", "word", "function", "name", "sign"]
_STARTS = ("keep", "watch")
_ENDINGS = ("per", "fixed", "times", "start", "from", "to", "truth")
_ARGUMENTS = (name for row in METHODS.values() for name in (*row.options, *(number.name for number in row.numbers)))
_OF_FITS = ("se", *dict.fromkeys(_ARGUMENTS), *(name for name, kind in ERRORS.items() if not kind.parameters))
_OTHERS = ("intercept", "group", "time", "sample")
_MOST_OFFERED = 6


class Piece(NamedTuple):
    start: int
    end: int
    kind: Kind
    text: str


class Change(NamedTuple):
    start: int
    end: int
    text: str


def _readable_tokens(line: str) -> list[Token]:
    """As far as they can be read."""
    found = list[Token]()
    with suppress(ModelError):
        for token in tokens(line, 1):
            found.append(token)
    return found


@lru_cache(maxsize=1024)
def pieces(line: str) -> list[Piece]:
    """Of one line. A word of the language is one only where it has that meaning."""
    read, found = _readable_tokens(line), list[Piece]()
    for index, token in enumerate(read):
        start, after = token.at.column - 1, read[index + 1] if index + 1 < len(read) else None
        if token.kind == "end":
            return [*found, Piece(line.index("#", start), len(line), "comment", "")] if "#" in line[start:] else found
        end = len(line[: after.at.column - 1].rstrip()) if after else min(start + len(token.text), len(line))
        following = after.text if after and after.kind == "sign" else ""
        kind: Kind = token.kind
        if kind == "name" and _is_word(token.text, found, following):
            kind = "word"
        elif kind == "name" and following == "(" and token.text in HINTS:
            kind = "function"
        found.append(Piece(start, end, kind, token.text))
    return found


def _is_word(name: str, before: list[Piece], following: str) -> bool:
    if not before:
        return name in _STARTS and following not in ("=", "<")
    ends_a_value = before[-1].kind in ("name", "number") or before[-1].text in (")", "]", "fixed", *_OTHERS)
    return (name in _ENDINGS and ends_a_value) or (before[-1].kind, before[-1].text) == ("word", "per")


def defined_name(own: list[Piece]) -> Piece | None:
    """The name that this line gives a meaning."""
    own = own[1:] if own and own[0].kind == "word" and own[0].text == "watch" else own
    return own[0] if len(own) > 1 and own[0].kind == "name" and own[1].text in ("=", "<") else None


def is_fit(own: list[Piece]) -> bool:
    """Or a test. A law of the same name as a method is a draw unless it has a formula."""
    names = [piece.text for piece in own[2:4] if piece.kind == "function" and piece.text in METHODS]
    has_formula = any(piece[2:] == ("sign", "~") for piece in own)
    return bool(defined_name(own) and names) and (has_formula or names[0] not in LAWS)


def _line_around(text: str, place: int) -> tuple[int, str]:
    start = text.rfind("\n", 0, place) + 1
    return start, text[start:].partition("\n")[0]


def hint_at(text: str, place: int) -> Hint | None:
    """For the function whose name the cursor is on, or else the innermost one whose brackets it is in."""
    start, line = _line_around(text, place)
    opened: list[Hint | None] = []
    last = None
    for piece in pieces(line):
        if piece.start <= place - start <= piece.end and piece.kind == "function":
            return HINTS[piece.text]
        if piece.start >= place - start:
            break
        if piece.kind == "comment":
            return None
        if piece[2:] == ("sign", "("):
            opened.append(HINTS[last.text] if last and last.kind == "function" else None)
        elif piece[2:] == ("sign", ")"):
            opened = opened[:-1]
        last = piece
    return next(filter(None, opened[::-1]), None)


def completions(text: str, place: int) -> list[Change]:
    """For the name that ends at the cursor: first those defined above, then the language’s own."""
    start, line = _line_around(text, place)
    own = pieces(line)
    begun = next((piece for piece in own if piece.end == place - start and piece.kind in ("name", "word")), None)
    if begun is None:
        return []
    if begun is own[0]:
        known = [f"{word} " for word in _STARTS]
    else:
        above = [name_text(name.text) for one in text[:start].split("\n") if (name := defined_name(pieces(one)))]
        words = (*_OF_FITS, *_OTHERS) if is_fit(own) else (*(f"{word} " for word in _ENDINGS), *_OTHERS)
        known = [*above, *(f"{name}(" for name in HINTS), *words]
    wanted, names = begun.text.casefold(), [name.rstrip("( ") for name in known]
    if begun.text in names and (len(wanted) < 3 or known[names.index(begun.text)] == begun.text):
        return []
    offered = [name for name in dict.fromkeys(known) if name.lstrip("`").casefold().startswith(wanted)]
    return [Change(start + begun.start, place, name) for name in offered[:_MOST_OFFERED]]


def span_of(text: str, at: Position) -> tuple[int, int] | None:
    """What to underline for a mistake there: its name, number or sign, or else the last one of its line."""
    lines = text.split("\n")
    if not 1 <= at.line <= len(lines):
        return None
    start, line, column = sum(len(one) + 1 for one in lines[: at.line - 1]), lines[at.line - 1], at.column - 1
    code = [piece for piece in pieces(line) if piece.kind != "comment"]
    piece = next((piece for piece in code if piece.start <= column < piece.end), None)
    if piece is None and code and not line[column:].partition("#")[0].strip():
        piece = code[-1]
    return (start + piece.start, start + piece.end) if piece else (start + column, start + min(column + 1, len(line)))


@lru_cache(maxsize=1024)
def _setting(line: str) -> Setting | None:
    with suppress(ModelError):
        return next(iter(parse.__wrapped__(line).settings), None)
    return None


def changes_for(text: str, values: Mapping[str, float]) -> Iterator[Change]:
    """Those that give its settings these values, from the last to the first. Nothing else is touched."""
    end = len(text)
    for line in text.split("\n")[::-1]:
        start = end - len(line)
        end = start - 1
        if (setting := _setting(line)) and values.get(setting.name, setting.value) != setting.value:
            own = [piece for piece in pieces(line) if piece.kind != "comment"]
            value = own[2 if own[1].text == "=" else 3 : next((i for i, p in enumerate(own) if p.kind == "word"), None)]
            yield Change(start + value[0].start, start + value[-1].end, typed(values[setting.name]))


def with_values(text: str, values: Mapping[str, float]) -> str:
    text = re.sub(r"\r\n?", "\n", text)
    for start, end, new in changes_for(text, values):
        text = text[:start] + new + text[end:]
    return text


def as_setting(text: str, place: int) -> list[Change]:
    """Those that give the number at the cursor a line of its own, and so a slider. From the last to the first."""
    start, line = _line_around(text, place)
    own = pieces(line)
    number = next(
        (piece for piece in own if piece.kind == "number" and piece.start <= place - start <= piece.end), None
    )
    if number is None or _setting(line):
        return []
    taken = {piece.text for one in text.split("\n") for piece in pieces(one)}
    name = next(name for name in (f"b{count}" for count in range(1, len(taken) + 2)) if name not in taken)
    return [Change(start + number.start, start + number.end, name), Change(start, start, f"{name} = {number.text}\n")]


def without_data(text: str) -> str:
    """With the lists of observed values emptied."""
    return "\n".join(re.sub(r"\bc\([^)#]*", "c(", line) if OWN_DATA in line else line for line in text.split("\n"))
