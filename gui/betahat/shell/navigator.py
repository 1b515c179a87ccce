"""Chapters, and the tabs of the chosen one, in one row if they fit and else in two."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QTabBar, QWidget

from betahat.widgets.controls import button, control, row
from betahat.widgets.style import Style
from simcore.experiments import experiments
from simcore.figure.theme import Role


class Navigator(QWidget):
    chosen = Signal(str)
    contents_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._last: dict[str, str] = {}  # chapter → the experiment last open in it
        for experiment in experiments().values():
            self._last.setdefault(experiment.chapter, experiment.name)
        self.chapters, self.tabs = control(QTabBar(), "Chapters"), control(QTabBar(), "Experiments")
        for bar in (self.chapters, self.tabs):
            bar.setDrawBase(False)
            bar.setExpanding(False)
        self.chapters.setUsesScrollButtons(False)
        for chapter in self._last:
            self.chapters.addTab(chapter)
        self.chapters.currentChanged.connect(lambda i: self.chosen.emit(self._last[self.chapters.tabText(i)]))
        self.tabs.currentChanged.connect(lambda i: self.chosen.emit(self.tabs.tabData(i)))
        self.contents = button("Contents", self.contents_wanted.emit, "Contents and search", "Ctrl+F")
        self._both = row(row(self.contents, self.chapters, None), self.tabs, grow=self.tabs, gap=0)
        self._both.setContentsMargins(6, 0, 0, 0)
        self.setLayout(self._both)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._needed = 0  # pixels, for one row with the longest chapter

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        ways, wide = QBoxLayout.Direction, self.width() >= self._needed
        self._both.setDirection(ways.LeftToRight if wide else ways.TopToBottom)
        self._both.setSpacing(16 if wide else 0)

    def show_current(self, name: str) -> None:
        chapter = experiments()[name].chapter
        members = [e for e in experiments().values() if e.chapter == chapter]
        self._last[chapter] = name
        self.blockSignals(True)
        self.chapters.setCurrentIndex(list(self._last).index(chapter))
        if self.tabs.tabData(0) != members[0].name:
            self.tabs.blockSignals(True)
            while self.tabs.count():
                self.tabs.removeTab(0)
            for member in members:
                self.tabs.setTabData(self.tabs.addTab(member.title), member.name)
            self.tabs.blockSignals(False)
        self.tabs.setCurrentIndex([member.name for member in members].index(name))
        self.tabs.setTabVisible(0, len(members) > 1)
        self.blockSignals(False)

    def set_style(self, style: Style) -> None:
        theme, accent = style.theme, style.theme.colour(Role.SIMULATED)
        size = f"font-size: {style.controls}px; padding: {style.controls // 2}px {round(0.8 * style.controls)}px"
        base = f"QTabBar::tab {{ {size}; border: none; color: {theme.text} }}"
        base += "QTabBar::tab:focus { text-decoration: underline }"
        self.chapters.setStyleSheet(
            f"{base} QTabBar::tab:selected {{ background: {accent}; color: {theme.background} }}"
        )
        self.tabs.setStyleSheet(
            f"{base} QTabBar::tab {{ border-bottom: 3px solid transparent }}"
            f"QTabBar::tab:selected {{ background: {theme.background}; color: {accent}; border-color: {accent} }}"
        )
        metrics, padding = style.metrics(style.controls / style.em), 2 * round(0.8 * style.controls) + 2
        titles = [[one.title for one in experiments().values() if one.chapter == chapter] for chapter in self._last]
        widths = [sum(metrics.horizontalAdvance(text) + padding for text in own) for own in ([*self._last], *titles)]
        self._needed = round(widths[0] + max(widths[1:])) + self.contents.sizeHint().width() + 30
        self.resizeEvent()
