"""Opens a sweep of the tab on screen."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from betahat.widgets.style import Style

if TYPE_CHECKING:
    from betahat.sweep.dialog import SweepDialog


class SweepLauncher:
    def __init__(
        self, parent: QWidget, tabs: Tabs, toast: Toast, dialogs: FileDialogs, style: Callable[[], Style]
    ) -> None:
        self._parent = parent
        self._tabs = tabs
        self._toast = toast
        self._dialogs = dialogs
        self._style = style
        self._last_varied: dict[str, dict[str, str]] = {}
        self._open: set[SweepDialog] = set()

    def commands(self) -> list[Entry]:
        return [Command("S&weep a setting…", self.open, ["W"])]

    def may_quit(self) -> bool:
        return all(dialog.may_close() for dialog in list(self._open))

    def open(self) -> "SweepDialog":
        from betahat.sweep.dialog import SweepDialog

        player = self._tabs.current.player
        dialog = SweepDialog(
            self._parent,
            self._toast,
            self._dialogs,
            self._style(),
            player.setup,
            self._last_varied,
            with_theory=not player.staging.hidden,
        )
        self._open.add(dialog)
        dialog.finished.connect(lambda: self._open.discard(dialog))
        dialog.show()
        return dialog
