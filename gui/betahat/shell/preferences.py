"""What comes back at the next start. A file that cannot be understood is set aside, never overwritten."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from betahat.system.paths import set_aside
from simcore.disk.atomic import make_folder, write_text
from simcore.disk.json_file import Record, read_json
from simcore.errors import InputError
from simcore.estimators.data.formulas import Formulas
from simcore.experiments.setup import Experiment, Setup

FORMAT, VERSION = "betahat-settings", 1
_LIMIT = 20_000_000  # bytes
_OLD_DATA = (
    "Betahat no longer keeps your data among its settings, only the name of their file. Those kept from last time are "
    "in their tabs until you quit. To keep them, add a scene and save the lecture."
)


def _without_data(values: Any) -> Any:
    """Data are the settings that are objects. A process made from a fit goes whole, as all of it tells of the data."""
    if not isinstance(values, dict) or not any(isinstance(value, dict) for value in values.values()):
        return values
    about_them = ("data", "term", "without", *Formulas._fields)
    return {k: v for k, v in values.items() if k not in about_them} if isinstance(values.get("data"), dict) else {}


class Preferences:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""
        self._may_write = True
        self.size, self.maximized = (1280, 720), False
        self.tab = ""
        self.dark, self.zoom = False, 1.0
        self.first_start = True
        self.table: Mapping[str, Any] | None = None  # where the data of “Your data” came from
        self.folder: Path | None = None  # where the last file was opened or saved
        self.lecture: Path | None = None  # that was open
        self.models: Path | None = None  # the folder whose models the contents list
        self.recent: list[Path] = []  # lectures
        self._setups: dict[str, Any] = {}  # as read from the file
        self._current: dict[str, Setup] = {}
        with suppress(OSError):
            self.first_start = not path.exists()
        try:
            if not self.first_start:
                self._read(read_json(path, FORMAT, VERSION, _LIMIT))
        except InputError as error:
            self._set_aside(error)

    def _read(self, saved: Record) -> None:
        self.size = (int(saved.number("width", 100, 30_000)), int(saved.number("height", 100, 30_000)))
        self.maximized, self.tab = saved.get("maximized", bool), saved.get("tab", str)
        self.dark, self.zoom = saved.get("dark", bool), saved.number("zoom", 0.5, 3)
        self._setups, self.table = saved.get("experiments", dict), saved.get("table", dict, {}) or None
        self.folder, self.lecture, self.models = (
            Path(text) if (text := saved.get(key, str, "")) else None for key in ("folder", "lecture", "models")
        )
        self.recent = [Path(text) for text in saved.get("recent", list, []) if isinstance(text, str)]
        if any(_without_data(values) is not values for values in self._setups.values()):
            self.problem = _OLD_DATA

    def _set_aside(self, error: InputError) -> None:
        self.problem = f"Some saved settings could not be used. {error}"
        try:
            self.problem += f" They are kept in {set_aside(self.path)}."
        except FileNotFoundError:
            pass
        except OSError:
            self._may_write = False

    def setup(self, experiment: Experiment) -> Setup:
        if experiment.name in self._current:
            return self._current[experiment.name]
        if experiment.name not in self._setups:
            return experiment.first_setup()
        try:
            return experiment.setup(Record(self._setups, "experiments").get(experiment.name, dict, {}))
        except InputError as error:
            del self._setups[experiment.name]
            self._set_aside(error)
            return experiment.setup()

    def remember(self, setup: Setup) -> None:
        self._current[setup.experiment.name] = setup

    @staticmethod
    def _dump(setup: Setup) -> dict[str, Any]:
        params = setup.params
        changed = setup.differences(setup.experiment.setup())
        # A setting that follows a changed one would otherwise follow it again.
        changed += [key for key, param in params.items() if param.follows and param.follows.key in changed]
        return {key: {} if params[key].own_data(setup[key]) else params[key].dump(setup[key]) for key in changed}

    def save(self) -> None:
        """An unwritable home is no reason to trouble a lecturer."""
        window = {"width": self.size[0], "height": self.size[1], "maximized": self.maximized, "tab": self.tab}
        saved = {"format": FORMAT, "version": VERSION, **window, "dark": self.dark, "zoom": self.zoom}
        setups = self._setups | {name: self._dump(setup) for name, setup in self._current.items()}
        saved |= {
            "experiments": {name: _without_data(values) for name, values in setups.items()},
            "table": self.table or {},
            "folder": str(self.folder or ""),
            "lecture": str(self.lecture or ""),
            "models": str(self.models or ""),
            "recent": list(map(str, self.recent)),
        }
        with suppress(InputError):
            if self._may_write:
                make_folder(self.path.parent)
                write_text(self.path, json.dumps(saved, indent=1))
