"""Commands as data, and the menus and keys that are made from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QWidget

from betahat.system.keys import bound

SEPARATOR = None


@dataclass(frozen=True)
class Command:
    text: str  # & marks the letter that chooses it
    act: Callable[[], object]
    keys: Sequence[str] = ()


@dataclass(frozen=True)
class Submenu:
    text: str
    entries: "Sequence[Entry] | Callable[[], Sequence[Entry]]"  # a function is asked each time the menu opens


Entry: TypeAlias = Command | Submenu | QMenu | None  # a QMenu is one that buttons show too


def literal(text: str) -> str:
    """For a menu, in which & would mark a letter."""
    return text.replace("&", "&&")


def _sequences(command: Command) -> list[QKeySequence]:
    return [QKeySequence(key) for key in bound(list(command.keys))]


def _add_command(menu: QMenu, command: Command) -> None:
    action = menu.addAction(command.text)
    action.triggered.connect(lambda: command.act())
    action.setShortcuts(_sequences(command))


def _add_submenu(menu: QMenu, submenu: Submenu) -> None:
    inner, entries = menu.addMenu(submenu.text), submenu.entries
    if not callable(entries):
        fill(inner, entries)
        return

    def refill() -> None:
        inner.clear()
        fill(inner, entries())

    inner.aboutToShow.connect(refill)


def fill(menu: QMenu, entries: Iterable[Entry]) -> QMenu:
    for entry in entries:
        match entry:
            case Command():
                _add_command(menu, entry)
            case Submenu():
                _add_submenu(menu, entry)
            case QMenu():
                menu.addMenu(entry)
            case _:
                menu.addSeparator()
    return menu


def pop_up(parent: QWidget, entries: Iterable[Entry], at: QPoint) -> None:
    """`at` is a place on the screen."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill(menu, entries).popup(at)


def shortcut(parent: QWidget, command: Command) -> QShortcut:
    """For a command that is in no menu."""
    made = QShortcut(parent)
    made.setKeys(_sequences(command))
    made.activated.connect(command.act)
    return made
