"""Every tab by chapter, with its picture and its question, and a search."""

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby, pairwise

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QFrame, QGridLayout, QLineEdit, QPushButton, QScrollArea, QSizePolicy, QWidget

from betahat.canvas.thumbnail import thumbnail
from betahat.running.jobs import Jobs
from betahat.system.keys import with_own_keys
from betahat.widgets.commands import Command, Entry
from betahat.widgets.controls import column, label
from betahat.widgets.style import Style
from simcore.experiments import experiments
from simcore.figure.report import Panel
from simcore.figure.theme import Role
from simcore.previews import preview
from simcore.study.experiment import CHAPTERS, Experiment
from simcore.study.search import search

_PICTURE = (16, 7)  # ems


class Card(QPushButton):
    def __init__(self, experiment: Experiment, style: Style) -> None:
        super().__init__(autoDefault=False)
        self._style = style
        self.setAccessibleName(f"{experiment.title}: {experiment.question}")
        self.picture, title, self.question = label(), label(experiment.title), label(experiment.question, wrap=True)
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
    chosen = Signal(str)

    def __init__(self, parent: QWidget, style: Style) -> None:
        super().__init__(parent)
        self.setWindowTitle("Contents")
        self.entry = QLineEdit(placeholderText="Search, as for heteroscedasticity, Frisch–Waugh, p-hacking or RDD")
        self.entry.setAccessibleName("Search")
        self.entry.setFont(style.font(1.2 * style.controls / style.em))
        self._grid, body = QGridLayout(), QWidget()
        self._grid.setSpacing(8)
        body.setLayout(column(self._grid, None))
        self.cards = {name: Card(experiment, style) for name, experiment in experiments().items()}
        self._headings = {chapter: label(chapter) for chapter in ("", *CHAPTERS)}
        for heading in self._headings.values():
            heading.setFont(style.font(1.3 * style.controls / style.em, bold=True))
            heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for name, card in self.cards.items():
            card.clicked.connect(partial(self._choose, name))
        for part in (*self._headings.values(), *self.cards.values()):
            part.setParent(body)
        self.found: list[Experiment] = []
        self._scrolling = QScrollArea(widgetResizable=True)
        self._scrolling.setFrameShape(QFrame.Shape.NoFrame)
        self._scrolling.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scrolling.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scrolling.setWidget(body)
        self.setLayout(column(self.entry, self._scrolling, grow=self._scrolling, margin=10))
        self.entry.textChanged.connect(lambda: self._arrange())
        self.entry.returnPressed.connect(lambda: self._choose(self.found[0].name) if self.found else None)
        self.resize(parent.size() * 0.94)
        self.entry.setFocus()

    def _choose(self, name: str, *_: object) -> None:
        self.accept()
        self.chosen.emit(name)

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def _arrange(self) -> None:
        searching, self.found = bool(self.entry.text().strip()), search(self.entry.text(), experiments().values())
        across = max((self.width() - 40) // (next(iter(self.cards.values())).width() + self._grid.spacing()), 1)
        while self._grid.takeAt(0):
            pass
        self._headings[""].setText(
            with_own_keys("Enter opens the first" if self.found else "No tab has that. Try it in the Lab.")
        )
        shown, down = list[QWidget](), 0
        for chapter, members in [("", iter(self.found))] if searching else groupby(self.found, lambda e: e.chapter):
            self._grid.addWidget(self._headings[chapter], down, 0, 1, across + 1)
            cards = [self.cards[one.name] for one in members]
            for index, card in enumerate(cards):
                self._grid.addWidget(card, down + 1 + index // across, index % across)
            shown, down = [*shown, self._headings[chapter], *cards], down + 1 + math.ceil(len(cards) / across)
        for place in range(self._grid.columnCount()):
            self._grid.setColumnStretch(place, place == across)
        for part in (*self._headings.values(), *self.cards.values()):
            part.setVisible(part in shown)
        for before, after in pairwise([self.entry, *(self.cards[one.name] for one in self.found)]):
            QWidget.setTabOrder(before, after)


class Contents:
    """Opens the page. Its pictures are simulated once, when it is first seen."""

    def __init__(
        self, parent: QWidget, jobs: Jobs, open_tab: Callable[[str], object], style: Callable[[], Style]
    ) -> None:
        self._parent, self._jobs, self._open_tab, self._style = parent, jobs, open_tab, style
        self._previews: dict[str, list[Panel]] = {}
        self.page: ContentsPage | None = None

    def commands(self) -> list[Entry]:
        return [Command("&Contents and search…", self.open, ["Ctrl+F"])]

    def open(self) -> None:
        self.page = page = ContentsPage(self._parent, self._style())
        page.chosen.connect(self._open_tab)
        page.finished.connect(self._closed)
        page.open()
        for name, panels in self._previews.items():
            page.cards[name].show_panels(panels)
        self._simulate_next()

    def _closed(self) -> None:
        if self.page:
            self.page.deleteLater()
            self.page = None

    def _simulate_next(self) -> None:
        """One at a time, so that they follow the search and stop with the page."""
        wanted = (*self.page.found, *experiments().values()) if self.page else ()
        if one := next((one for one in wanted if one.name not in self._previews), None):
            self._jobs.start(partial(preview, one), partial(self._simulated, one.name, self.page), lane="contents")

    def _simulated(self, name: str, asked_by: ContentsPage | None, panels: list[Panel]) -> None:
        self._previews[name] = panels
        if self.page:
            self.page.cards[name].show_panels(panels)
        if self.page is asked_by:
            self._simulate_next()
