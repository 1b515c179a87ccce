"""Help with a model’s text while it is typed, which may be broken. Places count characters from 0."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from simcore.editing.hints import HINTS, PICTURE_HINTS, WORD_HINTS, Hint
from simcore.editing.rewriting import Change
from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.methods import METHODS
from simcore.model.datasets import EXAMPLES
from simcore.model.laws import LAWS
from simcore.model.lines import STARTS, statements_in
from simcore.model.mistakes import Position
from simcore.model.text import name_text
from simcore.model.tokens import tokens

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
