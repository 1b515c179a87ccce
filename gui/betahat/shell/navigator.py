"""Chapters, and the tabs of the chosen one, in a single row."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabBar, QWidget

from betahat.widgets.controls import control, row
from betahat.widgets.style import Style
from simcore.experiments import experiments
from simcore.figure.theme import Role


class Navigator(QWidget):
    chosen = Signal(str)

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
        self.setLayout(row(self.chapters, self.tabs, grow=self.tabs, gap=16))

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
