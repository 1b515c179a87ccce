"""Puts the features’ commands in the menu bar, and on the buttons, panels and tables of each tab."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMainWindow, QMenu

from betahat.data.truth import FitAsTruth
from betahat.export.commands import export_commands, panel_exports, table_exports
from betahat.export.exporter import Exporter
from betahat.tab.commands import panel_commands
from betahat.tab.fields import DataField
from betahat.tab.tab import Tab
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import SEPARATOR, Entry, fill, pop_up
from betahat.widgets.controls import button


class Menus:
    def __init__(
        self, window: QMainWindow, tabs: Tabs, exporter: Exporter, truth: FitAsTruth, exports: Sequence[Entry]
    ) -> None:
        """`exports` are further entries for the menu of that name."""
        self._window = window
        self._exporter = exporter
        self.export = fill(QMenu("&Export", window), [*export_commands(exporter, tabs), *exports])
        self.truth = fill(QMenu("&Use the fit as the truth", window), truth.commands())

    def fill_bar(self, menus: Mapping[str, Sequence[Entry]]) -> None:
        """The window gets the actions too, so that their keys work while the bar is hidden."""
        self._window.addActions(self.export.actions())
        for title, entries in menus.items():
            menu = fill(self._window.menuBar().addMenu(title), entries)
            self._window.addActions(menu.actions())

    def attach(self, tab: Tab) -> None:
        tab.stage.canvas.menu_wanted.connect(partial(self._panel_menu, tab))
        tab.stage.tables.customContextMenuRequested.connect(partial(self._table_menu, tab))
        for field in tab.form.findChildren(DataField):
            field.truth.setMenu(self.truth)
        export = button("Export")
        export.setMenu(self.export)
        tab.transport.extras.addWidget(export)

    def _panel_menu(self, tab: Tab, key: str, at: QPoint) -> None:
        pop_up(self._window, [*panel_exports(self._exporter, key), SEPARATOR, *panel_commands(tab, key)], at)

    def _table_menu(self, tab: Tab, at: QPoint) -> None:
        view = tab.stage.tables
        pop_up(self._window, table_exports(self._exporter, view.tables), view.mapToGlobal(at))
