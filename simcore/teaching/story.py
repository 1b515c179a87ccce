"""A scene's own names for the x, y and z of a tab, such as dose and response."""

import re
from collections.abc import Callable
from dataclasses import replace

from simcore.errors import InputError, quoted
from simcore.figure.report import BigNumber, Panel, Report, Row, Table

Names = tuple[tuple[str, str], ...]  # each letter with its name
Rename = Callable[[str], str]
LETTERS = ("x", "y", "z")
MAX_NAME = 30  # characters
# A letter that stands alone, or after a factor, or is squared. It is no part of a word, and has no bar or subscript.
_LETTER = re.compile(r"(?P<factor>\d)?(?<![^\W\d])(?P<letter>[xyz])(?![^\W²³]|[\u0300-\u036f])")


def names_from(given: dict[str, object]) -> Names:
    """Those that are empty are left out. Raises InputError."""
    for letter, name in given.items():
        if letter not in LETTERS:
            raise InputError(f"Only x, y and z can be given names, and not {quoted(letter)}.")
        if not (isinstance(name, str) and len(name) <= MAX_NAME and name.isprintable()):
            raise InputError(f"The name of {letter} must be one line of at most {MAX_NAME} characters.")
    return tuple((letter, name) for letter in LETTERS if (name := str(given.get(letter, "")).strip()))


def renamer(names: Names) -> Rename:
    def named(found: re.Match[str]) -> str:
        name = dict(names).get(found["letter"])
        if name is None:
            return found[0]
        return f"{found['factor']}·{name}" if found["factor"] else name

    return lambda text: _LETTER.sub(named, text)


def _heading(text: str, rename: Rename) -> str:
    """A name that begins it gets a capital."""
    named = rename(text)
    return named[0].upper() + named[1:] if named[:2] != text[:2] else named


def _number(number: BigNumber, rename: Rename) -> BigNumber:
    return number._replace(label=_heading(number.label, rename))


def _row(row: Row, rename: Rename) -> Row:
    ticks = tuple((height, rename(text)) for height, text in row.ticks)
    return row._replace(label=_heading(row.label, rename), key=rename(row.key), ticks=ticks)


def _table(table: Table, rename: Rename) -> Table:
    return replace(table, header=tuple(map(rename, table.header)), rows=[tuple(map(rename, row)) for row in table.rows])


def named_panel(panel: Panel, rename: Rename) -> Panel:
    diagram = panel.diagram and panel.diagram._replace(
        nodes=tuple(node._replace(name=rename(node.name)) for node in panel.diagram.nodes),
        captions=tuple((rename(text), role) for text, role in panel.diagram.captions),
    )
    return replace(
        panel,
        title=_heading(panel.title, rename),
        note=rename(panel.note),
        x=replace(panel.x, label=rename(panel.x.label)),
        y=replace(panel.y, label=rename(panel.y.label)),
        marks=[replace(mark, label=rename(mark.label)) for mark in panel.marks],
        rows=[_row(row, rename) for row in panel.rows],
        newest=[_number(number, rename) for number in panel.newest],
        diagram=diagram,
    )


def with_names(report: Report, names: Names) -> Report:
    """On all that a slide has. The theory and the settings keep their letters."""
    if not names:
        return report
    rename, words = renamer(names), report.words
    return replace(
        report,
        panels=[named_panel(panel, rename) for panel in report.panels],
        all_panels=[named_panel(panel, rename) for panel in report.all_panels],
        numbers=[_number(number, rename) for number in report.numbers],
        tables=[_table(table, rename) for table in report.tables],
        words=replace(words, gist=list(map(rename, words.gist)), notes=list(map(rename, words.notes))),
    )


def about_names(names: Names) -> str:
    """For beside equations, which have the letters."""
    return f"Here {', '.join(f'{letter} is {name}' for letter, name in names)}." if names else ""
