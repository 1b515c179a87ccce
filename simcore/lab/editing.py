"""Help with a model’s text while it is typed, which may be broken. Places count characters from 0."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.methods import METHODS
from simcore.lab.hints import HINTS, PICTURE_HINTS, WORD_HINTS, Hint
from simcore.model.datasets import EXAMPLES
from simcore.model.laws import LAWS
from simcore.model.lines import STARTS, statements_in
from simcore.model.mistakes import ModelError, Position
from simcore.model.parser import statement_of
from simcore.model.statements import OWN_DATA, Setting
from simcore.model.text import name_text
from simcore.model.tokens import Token, tokens
from simcore.numbers import typed

Kind = Literal["comment", "number", "word", "function", "name", "sign"]
_ENDINGS = ("per", "fixed", "times", "start", "from", "to")
# The words that can follow a value, in a statement that starts with each word
_LATER_WORDS = {"watch": ("truth", "se", "df", "against"), "vary": ("in",), "data": ("sampled", "resampled")}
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


@lru_cache(maxsize=1024)
def pieces(line: str) -> list[Piece]:
    """Of one line, as far as it can be read. A word of the language is one only where it has that meaning."""
    found = list[Piece]()
    for token, after in pairwise(tokens(line, 1)):
        start, end = token.at.column - 1, len(line[: after.at.column - 1].rstrip())
        following = after.text if after.kind == "sign" else ""
        kind: Kind = "number" if token.kind == "number" else "sign" if token.kind == "sign" else "name"
        if kind == "name" and _is_word(token.text, _last_statement(found), following):
            kind = "word"
        elif kind == "name" and following == "(" and (token.text in HINTS or _begun_by(found) == "show"):
            kind = "function"
        found.append(Piece(start, end, kind, token.text))
    rest = line[found[-1].end if found else 0 :]
    return (
        [*found, Piece(len(line) - len(rest.lstrip()), len(line), "comment", "")] if rest.lstrip()[:1] == "#" else found
    )


def _last_statement(before: list[Piece]) -> list[Piece]:
    ends = [place for place, piece in enumerate(before) if piece[2:] == ("sign", ";")]
    return before[ends[-1] + 1 :] if ends else before


def _begun_by(before: list[Piece]) -> str:
    """The word that begins the last statement among these, if any does."""
    own = _last_statement(before)
    return own[0].text if own and own[0].kind == "word" else ""


def _is_word(name: str, before: list[Piece], following: str) -> bool:
    if not before:
        return name in STARTS and following not in ("=", "<", "[", "$")
    ends_a_value = before[-1].kind in ("name", "number") or before[-1].text in (")", "]", "fixed", *_OTHERS)
    is_ending = name in _LATER_WORDS.get(_begun_by(before), _ENDINGS) and ends_a_value
    return is_ending or (before[-1].kind, before[-1].text) == ("word", "per")


def defined_name(own: list[Piece]) -> Piece | None:
    """The name that this line gives a meaning."""
    own = own[1:] if own and own[0].kind == "word" and own[0].text in ("watch", "report") else own
    return own[0] if len(own) > 1 and own[0].kind == "name" and own[1].text in ("=", "<") else None


def defined_names(text: str) -> list[str]:
    """All that the text gives a meaning, also after a “;” and as in b[i] <- …"""
    names = []
    for first, second, third, *_ in (found for found in statements_in(text) if found[2:]):
        name, sign = (second, third) if first.text in ("watch", "report") and second.kind == "name" else (first, second)
        if name.kind == "name" and sign.is_sign("=", "<", "["):
            names.append(name.text)
    return names


def is_fit(own: list[Piece]) -> bool:
    """Or a test. A law of the same name as a method is a draw unless it has a formula."""
    names = [piece.text for piece in own[2:4] if piece.kind == "function" and piece.text in (*METHODS, "lm", "glm")]
    has_formula = any(piece[2:] == ("sign", "~") for piece in own)
    return bool(defined_name(own) and names) and (has_formula or names[0] not in LAWS)


def _line_around(text: str, place: int) -> tuple[int, str]:
    start = text.rfind("\n", 0, place) + 1
    return start, text[start:].partition("\n")[0]


def hint_at(text: str, place: int) -> Hint | None:
    """For the function whose name the cursor is on, or else the innermost one whose brackets it is in."""
    start, line = _line_around(text, place)
    opened: list[Hint | None] = []
    own = pieces(line)

    def hint_of(index: int) -> Hint | None:
        is_picture = index > 0 and own[index - 1][2:] == ("word", "show")
        return (PICTURE_HINTS if is_picture else HINTS).get(own[index].text) if own[index].kind == "function" else None

    for index, piece in enumerate(own):
        if piece.start <= place - start <= piece.end and piece.kind in ("function", "word"):
            return WORD_HINTS.get(piece.text) if piece.kind == "word" else hint_of(index)
        if piece.start >= place - start:
            break
        if piece.kind == "comment":
            return None
        if piece[2:] == ("sign", "("):
            opened.append(hint_of(index - 1) if index else None)
        elif piece[2:] == ("sign", ")"):
            opened = opened[:-1]
    return next(filter(None, opened[::-1]), None)


def completions(text: str, place: int, columns: Sequence[str] = ()) -> list[Change]:
    """For the name that ends at the cursor: those defined above, the `columns` of its table, and the language’s own."""
    start, line = _line_around(text, place)
    own = pieces(line)
    begun = next((piece for piece in own if piece.end == place - start and piece.kind in ("name", "word")), None)
    if begun is None:
        return []
    before = _last_statement(own[: own.index(begun)])
    if not before:
        known = [f"{word} " for word in STARTS]
    elif len(before) == 1 and (word := _begun_by(before)) in ("show", "data"):
        known = [f"{kind}(" for kind in PICTURE_HINTS] if word == "show" else list(EXAMPLES)
    else:
        above = map(name_text, defined_names(text[: start + before[0].start]))
        endings = [f"{word} " for word in _LATER_WORDS.get(_begun_by(before), _ENDINGS)]
        words = (*_OF_FITS, *_OTHERS) if is_fit(own) else (*endings, *_OTHERS, "population")
        known = [*above, *map(name_text, columns), *(f"{name}(" for name in HINTS), *words]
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


class _Statement(NamedTuple):
    start: int  # of its first line
    numbers: list[Change]  # where each number stands in the text
    setting: Setting | None
    value: tuple[int, int]  # where that setting's value stands


def _statements(text: str) -> Iterator[_Statement]:
    """Also those that have a mistake. The text has plain line breaks."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def place(token: Token) -> int:
        return starts[token.at.line - 1] + token.at.column - 1

    for found in (found for found in statements_in(text) if found[1:]):
        numbers = [Change(place(one), place(one) + len(one.text), one.text) for one in found if one.kind == "number"]
        setting, value = None, (0, 0)
        if numbers and sum(token.kind == "name" for token in found) <= 3:  # a name, and perhaps from and to
            with suppress(ModelError):
                setting = statement if isinstance(statement := statement_of(found), Setting) else None
        if setting:
            last = next(token for token in found[1:] if token.kind in ("name", "end"))
            first = place(found[2 if found[1].text == "=" else 3])
            value = first, len(text[: place(last)].rstrip())
        yield _Statement(starts[found[0].at.line - 1], numbers, setting, value)


def changes_for(text: str, values: Mapping[str, float]) -> Iterator[Change]:
    """Those that give its settings these values, from the last to the first. Nothing else is touched."""
    for _, _, setting, (start, end) in list(_statements(text))[::-1]:
        if setting and values.get(setting.name, setting.value) != setting.value:
            yield Change(start, end, typed(values[setting.name]))


def with_values(text: str, values: Mapping[str, float]) -> str:
    text = re.sub(r"\r\n?", "\n", text)
    for start, end, new in changes_for(text, values):
        text = text[:start] + new + text[end:]
    return text


def as_setting(text: str, place: int) -> list[Change]:
    """Those that give the number at the cursor a line of its own, and so a slider. From the last to the first."""
    for start, numbers, setting, _ in _statements(text):
        for number in (number for number in numbers if number.start <= place <= number.end and not setting):
            taken = {piece.text for line in text.split("\n") for piece in pieces(line)}
            name = next(name for name in (f"b{count}" for count in range(1, len(taken) + 2)) if name not in taken)
            return [number._replace(text=name), Change(start, start, f"{name} = {number.text}\n")]
    return []


def without_data(text: str) -> str:
    """With the lists of observed values emptied."""
    return "\n".join(re.sub(r"\bc\([^)#]*", "c(", line) if OWN_DATA in line else line for line in text.split("\n"))


def table_named(text: str) -> str:
    """The file that its data line names, if it has one."""
    names = (
        found[1].text
        for found in statements_in(text)
        if found[0].text == "data" and found[0].kind == "name" and found[1].kind == "name"
    )
    return next((name for name in names if name not in EXAMPLES), "")
