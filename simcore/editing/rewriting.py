"""Changes a number or the pictures in a model’s text, and nothing else. Places count characters from 0."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from simcore.model.datasets import EXAMPLES
from simcore.model.lines import statements_in
from simcore.model.mistakes import ModelError
from simcore.model.parser import statement_of
from simcore.model.statements import OWN_DATA, Setting, Show
from simcore.model.tokens import Token
from simcore.numbers import typed


class Change(NamedTuple):
    start: int
    end: int
    text: str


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
            taken = {token.text for found in statements_in(text) for token in found}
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


def _shows(text: str) -> list[Change]:
    """Where each `show` statement stands with its comment, and its text. One that has a mistake is left out."""
    lines, found = text.split("\n"), []
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for first, *_, end in (own for own in statements_in(text) if own[1:] and own[0].text == "show"):
        with suppress(ModelError):
            if isinstance(statement_of([first, *_, end]), Show):
                start, stop = (starts[token.at.line - 1] + token.at.column - 1 for token in (first, end))
                stop = stop if text[stop : stop + 1] == ";" else starts[end.at.line] - 1
                found.append(Change(start, stop, text[start:stop].strip()))
    return found


def show_lines(text: str) -> list[str]:
    return [show.text for show in _shows(text)]


def changes_to_show(text: str, lines: Sequence[str]) -> list[Change]:
    """Those that put these `show` lines at its end, in place of any that it has. From the last to the first."""
    removals = []
    for start, end, _ in _shows(text):
        has_own_line = text[start - 1 : start] in ("", "\n") and text[end : end + 1] != ";"
        removals.append(Change(start, min(end + (has_own_line or text[end : end + 1] == ";"), len(text)), ""))
    end = len(text.rstrip())
    while removals and removals[-1].end >= end:
        end = len(text[: removals.pop().start].rstrip())
    return [Change(end, len(text), "\n" + "\n" * bool(lines) + "".join(f"{line}\n" for line in lines)), *removals[::-1]]


def with_shows(text: str, lines: Sequence[str]) -> str:
    text = re.sub(r"\r\n?", "\n", text)
    for start, end, new in changes_to_show(text, lines):
        text = text[:start] + new + text[end:]
    return text
