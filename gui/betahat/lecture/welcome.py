"""The strip that offers the shipped lectures at the first start."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from betahat.widgets.commands import Command, fill
from betahat.widgets.controls import button, label, row
from simcore.files.lectures import shipped


def course_commands(open_lecture: Callable[[Path], None]) -> list[Command]:
    numbered = enumerate(shipped(), start=1)
    return [Command(f"{number}. {title}", partial(open_lecture, path)) for number, (title, path) in numbered]


class Welcome(QWidget):
    def __init__(self, open_lecture: Callable[[Path], None]) -> None:
        super().__init__()
        commands = course_commands(open_lecture)
        self.offers, lectures = fill(QMenu(self), commands), button("Open a lecture")
        lectures.setMenu(self.offers)
        close = button("✕", self.hide, "Hide the offer of lectures", "They stay in the Lecture menu")
        close.setFixedWidth(2 * close.sizeHint().height())
        self.setLayout(row(label(f"{len(commands)} lectures are ready to teach:"), lectures, None, close, margin=6))
