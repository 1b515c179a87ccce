"""Every command, with its menu entry and its keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from betahat.data.importer import DATA_FILES
from betahat.export.code_dialog import show_code
from betahat.shell import help
from betahat.tab.transport import STEPS
from simcore.files.lectures import shipped
from simcore.files.table_text import TABLE_FORMATS

if TYPE_CHECKING:
    from betahat.shell.window import Window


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
    shown = [panel.key for panel in window.tab.stage.canvas.panels]
    if len(shown) > 1:
        add(menu, "Show only this panel", partial(window.tab.show_only, key))
        add(menu, "Hide this panel", partial(window.tab.show_only, *(other for other in shown if other != key)))
    if window.tab.player.staging.panels:
        add(menu, "Show all panels", window.tab.show_only)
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


def truth_menu(window: "Window") -> QMenu:
    menu = QMenu("&Use the fit as the truth", window)
    add(menu, "With &normal noise", partial(window.importer.use_as_truth, False))
    add(menu, "With its own &residuals", partial(window.importer.use_as_truth, True))
    return menu


def _file(window: "Window", menu: QMenu) -> None:
    kinds = f"Lectures and tables (*.json {DATA_FILES});;All files (*)"
    add(menu, "&Open…", lambda: window.open_file(window.dialogs.to_open("Open", kinds)), "Ctrl+O")
    add(menu, "&Paste data", window.importer.paste, "Ctrl+V")
    menu.addMenu(window.truth_menu)
    menu.addSeparator()
    menu.addMenu(window.export_menu)
    add(menu, "Show the &code", partial(show_code, window), "Ctrl+K")
    menu.addSeparator()
    add(menu, "&Quit", window.close, "Ctrl+Q")


def _edit(window: "Window", menu: QMenu) -> None:
    add(menu, "&Undo", window.undo, "Ctrl+Z")
    add(menu, "&Redo", partial(window.undo, redo=True), "Ctrl+Shift+Z", "Ctrl+Y")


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
    menu.addSeparator()
    add(menu, "S&weep a setting…", window.open_sweep, "W")


def _teach(window: "Window", menu: QMenu) -> None:
    add(menu, "&Pin this run", lambda: window.tab.teaching.add_pin(), "P")
    add(menu, "&Remove the pins", lambda: window.tab.teaching.unpin.click(), "Shift+P")
    menu.addSeparator()
    add(menu, "Predict, then re&veal", lambda: window.tab.teaching.advance(), "H")
    add(menu, "Type the class’s &guess…", lambda: window.tab.type_guess(), "G")
    menu.addSeparator()
    add(menu, "Pre&sent", window.presenter.start, "F5")
    add(menu, "Present this &tab only", partial(window.presenter.start, lecture=False), "Shift+F5")


def _lecture(window: "Window", menu: QMenu) -> None:
    document, panel = window.document, window.lecture_panel
    add(menu, "&Add this as a scene…", panel.add, "Ctrl+L")
    add(menu, "Show or hide the s&cenes", lambda: panel.setVisible(not panel.isVisible()), "Ctrl+Shift+L")
    menu.addSeparator()
    add(menu, "&New lecture", document.new, "Ctrl+N")
    add(menu, "&Open lecture…", lambda: document.open(window.dialogs.to_open("Open lecture", "Lectures (*.json)")))
    add(menu, "&Save lecture", document.save, "Ctrl+S")
    add(menu, "Save lecture as…", partial(document.save, choose=True), "Ctrl+Shift+S")
    add(menu, "Save &handout…", window.exporter.handout)
    menu.addSeparator()
    for title, path in shipped():
        add(menu, title, partial(document.open, path))


def _view(window: "Window", menu: QMenu) -> None:
    add(menu, "The &theory", lambda: window.tab.stage.theory_button.toggle(), "T")
    add(menu, "&Reset view", lambda: window.tab.reset_view(), "0")
    add(menu, "&One panel at a time", lambda: window.tab.next_panel(), "O")
    add(menu, "&All panels", lambda: window.tab.show_only(), "A")
    menu.addSeparator()
    add(menu, "&Larger", lambda: window.restyle(zoom=window.preferences.zoom + 0.1), "Ctrl++", "Ctrl+=")
    add(menu, "&Smaller", lambda: window.restyle(zoom=window.preferences.zoom - 0.1), "Ctrl+-")
    add(menu, "&Usual size", partial(window.restyle, zoom=1), "Ctrl+0")
    add(menu, "&Dark or light", lambda: window.restyle(dark=not window.preferences.dark), "D")
    menu.addSeparator()
    add(menu, "&Next tab", partial(window.turn, 1), "Ctrl+Tab")
    add(menu, "&Previous tab", partial(window.turn, -1), "Ctrl+Shift+Tab", "Ctrl+Shift+Backtab")


def _help(window: "Window", menu: QMenu) -> None:
    add(menu, "&Manual", lambda: help.Manual(window).show(), "F1")
    add(menu, "&Test this computer", partial(help.test_this_computer, window))
    menu.addSeparator()
    add(menu, "Put an &icon on the desktop", partial(help.change_shortcut, window, True))
    add(menu, "&Remove the icon", partial(help.change_shortcut, window, False))
    menu.addSeparator()
    add(menu, "&About Betahat", partial(help.about, window))


def build_menus(window: "Window") -> None:
    fills = {"&File": _file, "&Edit": _edit, "&Run": _run, "&Teach": _teach, "&Lecture": _lecture, "&View": _view}
    window.addActions(window.export_menu.actions())
    for title, fill in (fills | {"&Help": _help}).items():
        menu = window.menuBar().addMenu(title)
        fill(window, menu)
        window.addActions(menu.actions())  # so that the keys work while the menu bar is hidden
