"""The Lab's buttons above the plots. They write `show` lines, so that nobody need learn those."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QToolButton

from betahat.lab.text import ModelText
from betahat.tab.bar import tool_button
from betahat.tab.tab import Tab
from betahat.widgets.commands import literal
from simcore.errors import InputError
from simcore.experiments.lab.settings import LEAD, VIEW
from simcore.figure.report import Showing
from simcore.pictures.lines import with_axes, with_toggled


def _add(menu: QMenu, text: str, is_checked: bool, run: Callable[[], object]) -> None:
    action = menu.addAction(literal(text))
    action.setCheckable(True)
    action.setChecked(is_checked)
    action.triggered.connect(lambda: run())


class PictureButtons:
    def __init__(self, tab: Tab, text: ModelText) -> None:
        self._player, self._bar, self._text = tab.player, tab.bar, text
        self._bar.offer(VIEW.options, lambda view: self._write(self._showing.views.get(view, self._showing.lines)))
        self.menus = {
            name: self._menu(name, fill)
            for name, fill in (
                ("Pictures", self._list_pictures),
                ("Axes", self._list_axes),
                ("Numbers", self._list_numbers),
            )
        }
        tab.player.shown.connect(self._follow)

    @property
    def _showing(self) -> Showing:
        return self._player.outcome.report.showing if self._player.outcome else Showing()

    def _menu(self, name: str, fill: Callable[[QMenu], None]) -> QMenu:
        """It is filled when it opens."""
        made = tool_button(f"{name} ▾")
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        made.setStyleSheet("QToolButton::menu-indicator { image: none }")
        made.setMenu(menu := QMenu(made))
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(partial(fill, menu))
        self._bar.row.addWidget(made)
        return menu

    def _write(self, lines: Sequence[str]) -> None:
        if list(lines) != list(self._showing.lines):
            self._text.show_pictures(lines)
        self._follow()

    def _follow(self) -> None:
        showing = self._showing
        self._bar.check(showing.view)
        self._bar.buttons["intervals"].setEnabled(any(line.startswith("show intervals") for line in showing.offers))

    def _list_pictures(self, menu: QMenu) -> None:
        lines = self._showing.lines
        plain = {line.partition("  #")[0]: line for line in (*self._showing.offers, *lines)}
        for name, line in plain.items():
            _add(menu, name.removeprefix("show "), line in lines, partial(self._write, with_toggled(lines, line)))
        menu.addSeparator()
        menu.addAction("As Betahat chooses").triggered.connect(lambda: self._text.show_pictures(()))

    def _list_axes(self, menu: QMenu) -> None:
        showing = self._showing
        axes = [*showing.axes, ""][:3]
        for place, title in enumerate(("Up", "Across", "Colour") if showing.axes else ()):
            submenu = menu.addMenu(title)
            for name in [""] * (place == 2) + list(showing.variables):
                lines = with_axes(showing.lines, [*axes[:place], name, *axes[place + 1 :]])
                _add(submenu, name or "none", name == axes[place], partial(self._write, lines))

    def _list_numbers(self, menu: QMenu) -> None:
        for statistic in LEAD.options:
            _add(menu, statistic, statistic == self._player.setup[LEAD.key], partial(self._lead_with, statistic))

    def _lead_with(self, statistic: str) -> None:
        try:
            self._player.load(self._player.setup.changed({LEAD.key: statistic}))
        except InputError as error:  # a saved scene that cannot run
            self._player.failed.emit(error)
