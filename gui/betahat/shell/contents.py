"""Every tab by chapter and then the models, each with its picture and its question, and a search."""

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QFrame, QGridLayout, QLineEdit, QPushButton, QScrollArea, QSizePolicy, QWidget

from betahat.canvas.thumbnail import thumbnail
from betahat.running.job import Job
from betahat.running.jobs import Jobs
from betahat.shell.preferences import Preferences
from betahat.system.keys import with_own_keys
from betahat.widgets.commands import Command, Entry
from betahat.widgets.controls import button, column, label, row
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.style import Style
from simcore.experiments.search import search
from simcore.experiments.setup import CHAPTERS
from simcore.figure.report import Panel
from simcore.figure.theme import Role
from simcore.files import contents

_PICTURE = (16, 7)  # ems


class Card(QPushButton):
    def __init__(self, entry: contents.Entry, style: Style) -> None:
        super().__init__(autoDefault=False)
        self._style = style
        self.setAccessibleName(f"{entry.title}: {entry.question}")
        self.picture, title, self.question = label(), label(entry.title), label(entry.question, wrap=True)
        self.picture.setFixedSize(QSize(*_PICTURE) * style.controls)
        title.setFont(style.font(style.controls / style.em, bold=True))
        self.question.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(self.picture, title, self.question, grow=self.question, gap=2, margin=6))
        self.setFixedSize(self.picture.width() + 12, self.picture.height() + 4 * self.fontMetrics().lineSpacing() + 20)
        accent, frame = style.theme.colour(Role.SIMULATED), style.theme.colour(Role.DROPPED)
        self.setStyleSheet(
            f"QPushButton {{ background: {style.theme.background}; border: 1px solid {frame}; border-radius: 4px }}"
            f"QPushButton:hover, QPushButton:focus {{ border: 3px solid {accent} }}"
        )

    def show_panels(self, panels: list[Panel]) -> None:
        self.picture.setPixmap(thumbnail(panels, self.picture.size(), self.devicePixelRatioF(), self._style))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


class ContentsPage(QDialog):
    chosen = Signal(object)

    def __init__(self, parent: QWidget, style: Style, folder: Path | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Contents")
        self.entry = QLineEdit(placeholderText="Search, as for heteroscedasticity, Frisch–Waugh, p-hacking or RDD")
        self.entry.setAccessibleName("Search")
        self.entry.setFont(style.font(1.2 * style.controls / style.em))
        self._grid, body = QGridLayout(), QWidget()
        self._grid.setSpacing(8)
        body.setLayout(column(self._grid, None))
        listed, note = contents.entries(folder)
        self.cards = {entry: Card(entry, style) for entry in listed}
        self._headings = {chapter: label(chapter) for chapter in ("", *CHAPTERS, contents.EXAMPLES, contents.OWN)}
        self._headings[contents.OWN].setText(f"{contents.OWN}, in {folder.name}. {note}".rstrip(". ") if folder else "")
        self.choose_folder = button("Your folder of models…", tip="Its .model files are listed here too")
        self.choose_folder.setAutoDefault(False)
        for heading in self._headings.values():
            heading.setFont(style.font(1.3 * style.controls / style.em, bold=True))
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for entry, card in self.cards.items():
            card.clicked.connect(partial(self._choose, entry))
        for part in (*self._headings.values(), *self.cards.values()):
            part.setParent(body)
        self.found: list[contents.Entry] = []
        self._scrolling = QScrollArea(widgetResizable=True)
        self._scrolling.setFrameShape(QFrame.Shape.NoFrame)
        self._scrolling.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scrolling.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scrolling.setWidget(body)
        self.setLayout(
            column(
                row(self.entry, self.choose_folder, grow=self.entry), self._scrolling, grow=self._scrolling, margin=10
            )
        )
        self.entry.textChanged.connect(lambda: self._arrange())
        self.entry.returnPressed.connect(lambda: self._choose(self.found[0]) if self.found else None)
        self.resize(parent.size() * 0.94)
        self.entry.setFocus()

    def show_own(self) -> None:
        self._scrolling.verticalScrollBar().setValue(self._headings[contents.OWN].y())

    def _choose(self, entry: contents.Entry, *_: object) -> None:
        self.accept()
        self.chosen.emit(entry)

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def _arrange(self) -> None:
        searching, self.found = bool(self.entry.text().strip()), search(self.entry.text(), self.cards)
        across = max((self.width() - 40) // (next(iter(self.cards.values())).width() + self._grid.spacing()), 1)
        while self._grid.takeAt(0):
            pass
        self._headings[""].setText(
            with_own_keys("Enter opens the first" if self.found else "No tab or model has that. Try it in the Lab.")
        )
        shown, down = list[QWidget](), 0
        chapters = {chapter: list(members) for chapter, members in groupby(self.found, lambda one: one.chapter)}
        for chapter, members in (
            {"": self.found} if searching else {**chapters, contents.OWN: chapters.get(contents.OWN, [])}
        ).items():
            self._grid.addWidget(self._headings[chapter], down, 0, 1, across + 1)
            cards = [self.cards[one] for one in members]
            for index, card in enumerate(cards):
                self._grid.addWidget(card, down + 1 + index // across, index % across)
            shown, down = [*shown, self._headings[chapter], *cards], down + 1 + math.ceil(len(cards) / across)
        for place in range(self._grid.columnCount()):
            self._grid.setColumnStretch(place, place == across)
        for part in (*self._headings.values(), *self.cards.values()):
            part.setVisible(part in shown)
        for before, after in pairwise([self.entry, *(self.cards[one] for one in self.found)]):
            QWidget.setTabOrder(before, after)


class Contents:
    """Opens the page. A picture is simulated once, when its tab or its text is first seen."""

    def __init__(
        self,
        parent: QWidget,
        jobs: Jobs,
        dialogs: FileDialogs,
        preferences: Preferences,
        open_entry: Callable[[contents.Entry], object],
        style: Callable[[], Style],
    ) -> None:
        self._parent, self._jobs, self._dialogs, self._preferences = parent, jobs, dialogs, preferences
        self._open_entry, self._style = open_entry, style
        self._previews: dict[contents.Entry, list[Panel]] = {}
        self._job: Job | None = None
        self.page: ContentsPage | None = None

    def commands(self) -> list[Entry]:
        return [Command("&Contents and search…", self.open, ["Ctrl+F"])]

    def open(self) -> None:
        self.page = page = ContentsPage(self._parent, self._style(), self._preferences.models)
        page.chosen.connect(self._open_entry)
        page.finished.connect(self._closed)
        page.choose_folder.clicked.connect(self._choose_folder)
        page.open()
        for entry in page.cards.keys() & self._previews.keys():
            page.cards[entry].show_panels(self._previews[entry])
        self._simulate_next()

    def _choose_folder(self) -> None:
        if self.page and (folder := self._dialogs.existing_folder("The folder of your models", self.page)):
            self._preferences.models = folder
            self.page.reject()
            self.open()
            QTimer.singleShot(0, self.page, self.page.show_own)

    def _closed(self) -> None:
        if self._job:
            self._job.cancel()
        if self.page:
            self.page.deleteLater()
            self.page = None

    def _simulate_next(self) -> None:
        """One at a time, so that they follow the search and stop with the page. The user's own come first."""
        found = sorted(self.page.found, key=lambda one: one.chapter != contents.OWN) if self.page else []
        wanted = (*found, *self.page.cards) if self.page else ()
        if one := next((one for one in wanted if one not in self._previews), None):
            done = partial(self._simulated, one, self.page)
            self._job = self._jobs.start(partial(contents.preview, one), done, lane="contents")

    def _simulated(self, entry: contents.Entry, asked_by: ContentsPage | None, panels: list[Panel]) -> None:
        self._previews[entry] = panels
        if self.page and entry in self.page.cards:
            self.page.cards[entry].show_panels(panels)
        if self.page is asked_by:
            self._simulate_next()
