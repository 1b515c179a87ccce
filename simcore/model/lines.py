"""Finds where each statement of a model ends. As in R, “;” ends one early, and an unfinished one goes on."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from simcore.model.functions import PRECEDENCE
from simcore.model.tokens import Token, tokens

STARTS = ("keep", "watch", "report", "vary", "show", "data")  # the words that can begin a statement


def _closing_places(found: Sequence[Token]) -> dict[int, int]:
    """By the place of each bracket that is ever closed, the place where it is."""
    closing, opened = {}, []
    for place, token in enumerate(found):
        if token.is_sign("(", "["):
            opened.append(place)
        elif token.is_sign(")", "]") and opened:
            closing[opened.pop()] = place
    return closing


def _carries_on(last: Token, line: Sequence[Token]) -> bool:
    """Whether this line goes on from an operator that ends the one above, and is no statement of its own."""
    if not last.is_sign(*PRECEDENCE) or line[0].kind == "end" or line[0].text in STARTS:
        return False
    depth = 0
    for token, following in pairwise(line):
        depth += token.is_sign("(") - token.is_sign(")")
        if not depth and (token.is_sign("=") or (token.is_sign("<") and following.is_sign("-"))):
            return False
    return True


def statements_in(text: str) -> Iterator[list[Token]]:
    """The tokens of each, of which the last is its end or a mistake. A line with no statement gives only that."""
    lines = [list(tokens(line, number)) for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1)]
    found = [token for line in lines for token in line]
    closing = _closing_places(found)
    statement, comment, open_until = list[Token](), "", 0
    for place, token in enumerate(found):
        open_until = max(open_until, closing.get(place, 0))
        if token.kind == "end":
            comment = comment or token.text
            below = lines[token.at.line : token.at.line + 1]
            if place < open_until or (statement and below and _carries_on(statement[-1], below[0])):
                continue
        elif token.kind != "mistake" and not (token.is_sign(";") and place >= open_until):
            statement.append(token)
            continue
        yield [*statement, token if token.kind == "mistake" else Token("end", comment, token.at)]
        statement, comment = [], ""
