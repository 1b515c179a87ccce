"""Every command, with its menu entry and its keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from betahat.transport import STEPS
from simcore.files.table_text import TABLE_FORMATS

if TYPE_CHECKING:
    from betahat.window import Window


def add(menu: QMenu, text: str, act: Callable[[], object], *keys: str) -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: act())
    action.setShortcuts([QKeySequence(key) for key in keys])
    return action


def popup(window: "Window") -> QMenu:
    menu = QMenu(window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def panel_menu(window: "Window", key: str, at: QPoint) -> None:
    menu = popup(window)
    add(menu, "Save this panel…", partial(window.exporter.figure, key))
    add(menu, "Copy this panel", partial(window.exporter.copy, key))
    menu.addSeparator()
    add(menu, "Reset view", window.tab.reset_view)
    menu.popup(at)


def _table_copies(window: "Window", menu: QMenu, only: int | None = None) -> None:
    for ending, (name, _) in TABLE_FORMATS.items():
        add(menu, f"As {name}", partial(window.exporter.copy_tables, ending, only))


def table_menu(window: "Window", at: QPoint) -> None:
    menu, view = popup(window), window.tab.stage.tables
    for index, table in enumerate(view.tables):
        _table_copies(window, menu.addMenu(f"Copy “{table.header[0]}”".replace("&", "&&")), index)
    _table_copies(window, menu.addMenu("Copy all tables"))
    add(menu, "Save tables…", window.exporter.tables)
    menu.popup(view.mapToGlobal(at))


def export_menu(window: "Window") -> QMenu:
    menu, exporter = QMenu("&Export", window), window.exporter
    add(menu, "Save &figure…", exporter.figure, "Ctrl+E")
    panels = menu.addMenu("Save one &panel")

    def list_panels() -> None:
        panels.clear()
        for panel in window.tab.stage.canvas.panels:
            add(panels, panel.title.replace("&", "&&") + "…", partial(exporter.figure, panel.key))

    panels.aboutToShow.connect(list_panels)
    add(menu, "&Copy figure", exporter.copy, "Ctrl+Shift+C")
    menu.addSeparator()
    add(menu, "Save &draws as CSV…", exporter.draws)
    add(menu, "Save plotted &series as CSV…", exporter.series)
    add(menu, "Save &tables…", exporter.tables)
    _table_copies(window, menu.addMenu("C&opy tables"))
    menu.addSeparator()
    add(menu, "Export &all…", exporter.everything, "Ctrl+Shift+E")
    return menu


def _file(window: "Window", menu: QMenu) -> None:
    menu.addMenu(window.export_menu)
    menu.addSeparator()
    add(menu, "&Quit", window.close, "Ctrl+Q")


def _edit(window: "Window", menu: QMenu) -> None:
    add(menu, "&Undo", lambda: window.tab.player.undo(), "Ctrl+Z")
    add(menu, "&Redo", lambda: window.tab.player.undo(redo=True), "Ctrl+Shift+Z", "Ctrl+Y")


def _run(window: "Window", menu: QMenu) -> None:
    add(menu, "&Run, pause or extend", lambda: window.tab.player.toggle(), "Space", "Ctrl+R")
    for key, step in enumerate(STEPS, start=1):
        add(menu, f"Add {step}", partial(lambda step: window.tab.player.step(step), step), str(key))
    add(menu, "Go &back one", lambda: window.tab.player.step(-1), "Backspace")
    add(menu, "R&eset", lambda: window.tab.player.reset(), "R")
    menu.addSeparator()
    add(menu, "&Full speed on or off", lambda: window.tab.transport.full_speed.toggle(), "F")
    add(menu, "&New seed", lambda: window.tab.form.new_seed(), "N")
    add(menu, "Restore &defaults", lambda: window.tab.form.restore_defaults(), "Ctrl+D")


def _view(window: "Window", menu: QMenu) -> None:
    add(menu, "The &theory", lambda: window.tab.stage.theory_button.toggle(), "T")
    add(menu, "&Reset view", lambda: window.tab.reset_view(), "0")
    menu.addSeparator()
    add(menu, "&Next tab", partial(window.turn, 1), "Ctrl+Tab")
    add(menu, "&Previous tab", partial(window.turn, -1), "Ctrl+Shift+Tab", "Ctrl+Shift+Backtab")


def build_menus(window: "Window") -> None:
    for title, fill in {"&File": _file, "&Edit": _edit, "&Run": _run, "&View": _view}.items():
        menu = window.menuBar().addMenu(title)
        fill(window, menu)
        window.addActions(menu.actions())  # so that the keys work while the menu bar is hidden
