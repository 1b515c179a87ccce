"""Saves the current tab in motion: its run, or the travel of one slider."""

from functools import partial
from pathlib import Path

from betahat.export.exporter import Exporter
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import Command, Entry, Submenu, literal
from betahat.widgets.file_dialogs import FileDialogs
from simcore.engine.budget import Budget
from simcore.experiments.settings import Number
from simcore.experiments.setup import Setup
from simcore.teaching import frames
from simcore.teaching.staging import Staging
from simcore.teaching.what_if import movable, travel

_KINDS = {".gif": "Animated GIF", ".pdf": "PDF, a page for each frame"}


def _write(setup: Setup, m: int, staging: Staging, param: Number | None, budget: Budget, path: Path) -> str:
    from simcore.export.animation import write_animation

    if param is None:
        return write_animation(frames.of_run(setup, m), staging, path, budget=budget)
    return write_animation(
        frames.of_travel(setup, m, param.key, travel(setup, param)), staging, path, param.key, budget=budget
    )


class Animations:
    def __init__(self, tabs: Tabs, exporter: Exporter, dialogs: FileDialogs, budget: Budget) -> None:
        self._tabs = tabs
        self._exporter = exporter
        self._dialogs = dialogs
        self._budget = budget

    def commands(self) -> list[Entry]:
        return [Submenu("Save an a&nimation", self._choices)]

    def _choices(self) -> list[Entry]:
        setup = self._tabs.current.player.setup
        params = [*filter(None, [setup.slide]), *movable(setup).values()]
        travels = (Command(f"The travel of {literal(param.label)}…", partial(self.save, param)) for param in params)
        return [Command("The &run, from one sample to all…", self.save), *travels]

    def save(self, param: Number | None = None) -> None:
        """A run goes to its target. A slider travels at the m on screen, if there is any."""
        player = self._tabs.current.player
        setup, m = player.setup, (param and player.position) or player.setup.goal
        path = self._dialogs.to_save("Save an animation", setup.experiment.name, _KINDS)
        self._exporter.write(path, partial(_write, setup, m, player.staging, param, self._budget))
