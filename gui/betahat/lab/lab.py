"""The ways into the Lab and out of it: examples, files, earlier texts and the other tabs."""

from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from betahat.lab.drafts import Drafts
from betahat.lab.pane import Pane
from betahat.lab.pictures import PictureButtons
from betahat.lab.text import ModelText
from betahat.running.jobs import Jobs
from betahat.tab.tab import Tab
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import SEPARATOR, Command, Entry, Submenu, fill, literal
from betahat.widgets.controls import ask, button
from betahat.widgets.file_dialogs import FileDialogs
from betahat.widgets.messages import Toast
from simcore.disk.atomic import write_text
from simcore.editing.rewriting import table_named, without_data
from simcore.errors import InputError
from simcore.experiments.lab.settings import TABLE
from simcore.experiments.setup import Setup
from simcore.experiments.texts import FIRST_MODEL, has_model, model_of
from simcore.files.models import ENDING, examples, read_model
from simcore.model.datasets import tidy
from simcore.model.mistakes import MAX_CHARACTERS
from simcore.model.statements import OWN_DATA

if TYPE_CHECKING:
    from simcore.tables.open_table import OpenTable

NAME = "lab"
_MOST_LISTED = 25
_Button = QMessageBox.StandardButton


def _title(text: str) -> str:
    """Its question, or else its first line."""
    return tidy(text.strip().partition("\n")[0].lstrip("# "), 80)


class Lab:
    def __init__(
        self,
        parent: QWidget,
        tabs: Tabs,
        jobs: Jobs,
        toast: Toast,
        dialogs: FileDialogs,
        open_table: Callable[[], "OpenTable | None"],
    ) -> None:
        """`open_table` gives the one that is open under “Your data”, which a model can name."""
        self._open_table = open_table
        self._parent = parent
        self._tabs = tabs
        self._jobs = jobs
        self._toast = toast
        self._dialogs = dialogs
        self._drafts = Drafts(jobs, partial(toast.say, stay=True))
        self._stem = "model"  # offered when it is saved
        self.pane: Pane | None = None  # once its tab is built
        self.text: ModelText | None = None
        self.pictures: PictureButtons | None = None

    def commands(self) -> list[Entry]:
        return [
            Command("&Edit the model", self.edit, ["E"]),
            Command("Open this tab in the &Lab", self.open_tab, ["L"]),
            SEPARATOR,
            Submenu("E&xamples", self._gallery),
            Command("&Open a model…", self.choose_file),
            Command("&Save the model as…", self.save),
        ]

    def _gallery(self) -> list[Entry]:
        texts = {path.stem: read_model(path) for path in examples()}
        return [
            Command("A simple line to start from", partial(self.open, FIRST_MODEL)),
            SEPARATOR,
            *(
                Command(f"{literal(_title(text))}\t{stem}", partial(self.open, text, stem))
                for stem, text in texts.items()
            ),
            SEPARATOR,
            Submenu("Texts you typed earlier", self._earlier),
        ]

    def _earlier(self) -> list[Entry]:
        entries: list[Entry] = [
            Command(f"{literal(_title(text))}\t{datetime.fromtimestamp(time):%d %b %H:%M}", partial(self.open, text))
            for text, time in self._drafts.earlier().items()
        ]
        return (
            [*entries[:_MOST_LISTED], Submenu("Older", entries[_MOST_LISTED:])] if entries[_MOST_LISTED:] else entries
        )

    def attach(self, tab: Tab) -> None:
        if has_model(tab.player.setup):
            opener = button("Open in the Lab", self.open_tab, tip="L: this tab’s model as text, to change as you like")
            tab.form.extras.addWidget(opener)
            tab.restyled.connect(lambda style: opener.setVisible(not style.presenting))
        elif tab.player.setup.is_typed:
            self.pane = pane = Pane(tab)
            self.text = ModelText(tab, pane, self._jobs, self._drafts, self._open_table)
            self.pictures = PictureButtons(tab, self.text)
            pane.examples.setMenu(fill(QMenu(pane), self._gallery()))
            pane.open.clicked.connect(self.choose_file)
            pane.save.clicked.connect(self.save)
            pane.editor.save_wanted.connect(self.save)
            pane.editor.refused.connect(self._toast.say)

    def _shown(self) -> tuple[Pane, ModelText]:
        if not (self.pane and self._tabs.current.isAncestorOf(self.pane)):
            self._tabs.open(NAME)
        assert self.pane is not None and self.text is not None
        return self.pane, self.text

    def edit(self) -> None:
        pane, _ = self._shown()
        self._tabs.current.show_settings(True)
        pane.editor.setFocus()

    def open(self, text: str, stem: str = "model", **settings: Any) -> None:
        self._stem = stem
        self._shown()[1].open(text, **settings)

    def open_setup(self, setup: Setup) -> None:
        """Its text, with its table."""
        self.open(setup["model"], **{TABLE.key: setup[TABLE.key]})

    def _open_or_say(self, stem: str, text: Callable[[], str], **settings: object) -> None:
        try:
            if len(read := text()) > MAX_CHARACTERS:
                raise InputError(f"{stem} is longer than the limit of {MAX_CHARACTERS:,} characters in a model.")
        except InputError as error:
            self._toast.show_error(error)
        else:
            self.open(read, stem, **settings)

    def open_tab(self) -> None:
        """With the same seed, so that a fixed x is the same."""
        setup = self._tabs.current.player.setup
        if has_model(setup):
            self._open_or_say(setup.experiment.name, partial(model_of, setup), seed=setup["seed"])
        elif not setup.is_typed:
            self._toast.say("This tab shows your data, and has no model. Use the fit as the truth first.")

    def choose_file(self) -> None:
        if path := self._dialogs.to_open("Open a model", f"Models (*{ENDING} *{ENDING}.txt);;All files (*)"):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        self._open_or_say(
            Path(path.stem).stem if path.suffix.lower() == ".txt" else path.stem,
            partial(read_model, path),
            folder=path.parent,
        )

    def save(self) -> None:
        """As it is typed, even with a mistake."""
        pane, text = self._shown()
        if path := self._save_as(pane.editor.text):
            text.mark_saved(path.parent)

    def _save_as(self, text: str) -> Path | None:
        """Returns where it is saved, if it is."""
        if not (path := self._dialogs.to_save("Save the model", self._stem, {ENDING: "Betahat model"})):
            return None
        try:
            write_text(path, text)
        except InputError as error:
            self._toast.show_error(error)
            return None
        self._stem = path.stem
        needs = (
            f"It needs {table} in its folder. A scene would hold the table too." if (table := table_named(text)) else ""
        )
        self._toast.saved(str(path), "It holds your data." if OWN_DATA in text else needs)
        return path

    def _at_risk(self, text: ModelText, in_scenes: Collection[str]) -> dict[str, str]:
        """The typed texts that quitting would lose, each with the cause."""
        unsaved = [one for one in text.unsaved() if one not in in_scenes]
        risks = {one: "It holds your data, which Betahat does not keep." for one in unsaved if OWN_DATA in one}
        text.keep()
        try:
            self._drafts.write()
        except InputError as error:
            lacking = self._drafts.unwritten()
            risks |= {one: f"Betahat cannot keep it. {error}" for one in unsaved if one in lacking}
            gone = [one for one in lacking if one not in {*map(without_data, text.on_pages()), *in_scenes}]
            risks |= dict.fromkeys(gone, f"Betahat cannot keep it among the earlier texts. {error}")
        return risks

    def may_quit(self, in_scenes: Collection[str]) -> bool:
        """Offers to save each typed text that would not come back. `in_scenes` are those that a lecture holds."""
        for text, cause in (self._at_risk(self.text, in_scenes) if self.text else {}).items():
            question = f"Save the model “{_title(text)}”? {cause}"
            answer = ask(self._parent, question, _Button.Save | _Button.Discard | _Button.Cancel)
            if not (self._save_as(text) if answer == _Button.Save else answer == _Button.Discard):
                return False
        return True

    def close(self) -> None:
        """Once the jobs have stopped."""
        if self.text:
            self.text.keep()
        self._drafts.close()
