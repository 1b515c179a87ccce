"""Keeps a model’s text and its run in step: the picture follows the text, and the text follows the sliders."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QTextCursor, QTextDocument

from betahat.lab.drafts import Drafts
from betahat.lab.editor import plain
from betahat.lab.pane import Pane
from betahat.running.history import History
from betahat.running.job import Job
from betahat.running.jobs import Jobs
from betahat.tab.tab import Tab
from simcore.editing.rewriting import changes_for, changes_to_show
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.experiments.lab.settings import OF_THE_PICTURES, TABLE, numbers_of, text_of, with_text
from simcore.experiments.setup import Setup
from simcore.files.model_tables import table_for
from simcore.model.datasets import EXAMPLES, example
from simcore.model.parser import parse
from simcore.model.r.translation import in_own_words
from simcore.model.statements import Show, Vary, Watch
from simcore.teaching.staging import Staging

if TYPE_CHECKING:
    from simcore.tables.open_table import OpenTable

PAUSE_MS = 350
OPENING_M = 2000  # enough for a picture, and soon done
_KEEP_MS = 300
_MUCH_ERASED = 80  # characters in one go, or half of a shorter text


@dataclass
class _Page:
    document: QTextDocument
    draft: Path | None = None  # once it has been typed in
    setup: Setup | None = None  # its last good one, while the other page is on show
    saved: str = ""  # its text as it was last saved in a file
    folder: Path | None = None  # of its file, in which a data line finds its table


@dataclass
class _Erasure:
    """Edits in a row that only take text away."""

    whole_text: str  # as it was before them
    characters: int = 0
    is_kept: bool = False


def _panels_wanted(setup: Setup) -> int:
    return sum(isinstance(one, Watch | Vary | Show) for one in in_own_words(parse(setup["model"])).model.statements)


def _checked(
    base: Setup, text: str, settings: Mapping[str, Any], folder: Path | None, opened: "OpenTable | None"
) -> Setup:
    """With the text, and the table that it names. Raises InputError."""
    held = settings.get(TABLE.key) or base[TABLE.key]
    is_read_anew = folder and parse(text).data != parse(base["model"]).data  # its options may have changed
    table = (is_read_anew and table_for(text, folder)) or table_for(text, folder, opened, held)
    return with_text(base, text, {**settings, TABLE.key: table})


class ModelText(QObject):
    """A scene’s model has a page of its own, so it never replaces the user’s."""

    def __init__(
        self, tab: Tab, pane: Pane, jobs: Jobs, drafts: Drafts, open_table: Callable[[], "OpenTable | None"]
    ) -> None:
        super().__init__(tab)
        self._open_table = open_table
        self._player, self._pane, self._editor = tab.player, pane, pane.editor
        self._jobs, self._drafts = jobs, drafts
        self._own, self._scene = (_Page(pane.editor.new_document()) for _ in range(2))
        self._page = self._own
        if ran := drafts.last_run():
            with suppress(InputError):
                tab.player.load(with_text(tab.player.setup, ran, {}))
                tab.player.history = History()
        self._followed: Setup | None = tab.player.setup  # the one that the text has taken in
        self._check: Job | None = None
        self._checks = 0  # how many there were
        self._erasure: _Erasure | None = None
        self._opening: dict[str, object] | None = None  # further settings, if the text is a new model
        self._plots: dict[str, object] = {}  # further settings, if buttons have written its pictures
        self._slid = (set[str](), -1)  # the settings that last changed the text, and its revision then
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start_check)
        self._keeping = QTimer(self, singleShot=True, interval=_KEEP_MS)
        self._keeping.timeout.connect(self.keep)
        self._editor.show_document(self._own.document)
        self._editor.erased.connect(self._erased)
        self._editor.typed.connect(self._typed)
        self._player.changed.connect(self._follow)
        self._player.reverted.connect(self._reverted)
        tab.scene_coming.connect(self._make_way_for_scene)
        pane.back.clicked.connect(self.back_to_own)
        last = drafts.last_open()
        self._editor.replace_text(plain(text_of(tab.player.setup) if last is None else last))
        self._own.document.clearUndoRedoStacks()
        self._player.go_to(min(OPENING_M, tab.player.setup.goal))
        if last is not None:
            self._start_check()

    @property
    def settled(self) -> bool:
        """The text has been judged."""
        return not (self._pause.isActive() or self._check)

    def keep(self) -> None:
        self._keeping.stop()
        self._drafts.keep(self._editor.text, self._page.draft, is_open=self._page is self._own)

    def _keep_soon(self) -> None:
        """Also while the typing goes on without a pause."""
        if not self._keeping.isActive():
            self._keeping.start()

    def _drop_check(self) -> None:
        self._pause.stop()
        self._checks += 1
        if self._check:
            self._check.cancel()
            self._check = None

    def mark_saved(self, folder: Path) -> None:
        self._page.saved = self._editor.text
        if self._page is self._own:  # a scene never reads the disk
            self._page.folder = folder
            if not self._pane.mistake.isHidden():
                self._start_check()

    def on_pages(self) -> list[str]:
        return [page.document.toPlainText() for page in (self._own, self._scene)]

    def unsaved(self) -> list[str]:
        """The texts of either page that were typed in, and not saved in a file since."""
        pages = (page for page in (self._own, self._scene) if page.draft)
        return [text for page in pages if (text := page.document.toPlainText()).strip() and text != page.saved]

    def _erased(self, before: str, characters: int, is_replaced: bool) -> None:
        """A text that loses much, at once or key by key, stays whole as a draft of its own."""
        erasure = self._erasure or _Erasure(before)
        erasure.characters += characters
        if characters and not erasure.is_kept and erasure.characters >= min(_MUCH_ERASED, len(erasure.whole_text) / 2):
            self._drafts.keep(erasure.whole_text, self._page.draft or self._drafts.new(), is_open=False)
            self._page.draft, erasure.is_kept = None, True
        self._erasure = None if is_replaced else erasure

    def _typed(self) -> None:
        self._drop_check()
        self._page.draft = self._page.draft or self._drafts.new()
        self._editor.underline(None)
        self._pause.start()
        self._keep_soon()

    def show_pictures(self, lines: Sequence[str]) -> None:
        """Writes these `show` lines in place of any others. They then settle what the plot-… settings did."""
        self._editor.apply(changes_to_show(self._editor.text, lines))
        self._page.draft = self._page.draft or self._drafts.new()
        self._plots = {key: self._player.setup.params[key].default for key in OF_THE_PICTURES}
        self._keep_soon()
        self._start_check()

    def _start_check(self) -> None:
        """Off this thread, since a large model takes a while to bind."""
        self._drop_check()
        setup, opening = self._player.setup, self._opening
        base = setup.experiment.setup() if opening is not None else setup
        opened = self._open_table() if self._page is self._own else None
        work = partial(_checked, base, self._editor.text, opening or self._plots, self._page.folder, opened)
        self._check = self._jobs.start(
            work, partial(self._passed, self._checks, setup), partial(self._failed, self._checks), lane="model"
        )

    def _passed(self, number: int, base: Setup, setup: Setup) -> None:
        if number != self._checks:
            return
        if base is not self._player.setup and self._opening is None:  # something was changed meanwhile
            self._start_check()
            return
        self._check, self._followed, self._plots = None, setup, {}
        self._pane.show_mistake(None)
        self._editor.columns = self._columns_for(setup)
        if self._page is self._own:
            self._drafts.ran(setup["model"])
        if self._opening is not None:
            self._opening = None
            self._player.load(setup, m=OPENING_M, staging=Staging())
        elif setup != self._player.setup:
            before, after = (parse(one["model"]).statements for one in (self._player.setup, setup))
            if _panels_wanted(self._player.setup) < _panels_wanted(setup):
                self._player.staging = replace(self._player.staging, panels=())  # or the new one would not show
            self._player.load(setup, keep_axes=len(set(before) & set(after)) > len(after) / 2)
        else:
            self._followed = self._player.setup

    def _columns_for(self, setup: Setup) -> Sequence[str]:
        """The names that its table offers."""
        data, opened, table = parse(setup["model"]).data, self._open_table(), setup[TABLE.key]
        if data and data.source in EXAMPLES:
            return example(data.source).names
        if table and opened and opened.layout.source.name == table.title and self._page is self._own:
            return opened.layout.labels
        return table.names if table else ()

    def _failed(self, number: int, error: BaseException) -> None:
        if number == self._checks:
            self._check = None
            if isinstance(error, InputError):
                self._pane.show_mistake(error)
            elif not isinstance(error, Cancelled):
                self._jobs.failed.emit(error)

    def _reverted(self, error: BaseException | None) -> None:
        """The text stays."""
        self._followed = self._player.setup
        self._pane.show_mistake(error if isinstance(error, InputError) else InputError("This was not run to the end."))

    def _follow(self) -> None:
        setup, before = self._player.setup, self._followed
        self._followed = setup
        if before is None or setup["model"] != before["model"]:
            self._replace(text_of(setup))
        elif setup is not before and (moved := {k: v for k, v in numbers_of(setup).items() if v != before[k]}):
            revision = self._editor.document().revision()
            self._editor.apply(list(changes_for(self._editor.text, moved)), joined=self._slid == (set(moved), revision))
            self._slid = (set(moved), self._editor.document().revision())
            self._keep_soon()
            if not self._pane.mistake.isHidden():
                self._pause.start()

    def _replace(self, text: str) -> None:
        """What was there stays among the drafts, and one undo away."""
        self._drop_check()
        self.keep()
        self._page.draft = self._opening = self._erasure = None
        self._pane.show_mistake(None)
        self._editor.replace_text(plain(text))
        self.keep()

    def _turn_to(self, page: _Page) -> None:
        if page is not self._page:
            self._drop_check()
            self.keep()
            self._page.setup, self._page, self._erasure = self._player.setup, page, None
            self._editor.show_document(page.document)
            self._pane.back.setVisible(page is self._scene)

    def _make_way_for_scene(self) -> None:
        self._turn_to(self._scene)
        self._followed = None

    def back_to_own(self) -> None:
        if self._page is self._scene and self._own.setup:
            self._turn_to(self._own)
            self._followed, self._opening = self._own.setup, None
            self._player.load(self._own.setup, m=min(OPENING_M, self._own.setup.goal), staging=Staging())
            self._player.history = History()  # or undo would bring the scene’s model onto this page
            self._start_check()

    def open(self, text: str, folder: Path | None = None, **settings: object) -> None:
        """As the user’s own text, even if it has a mistake. `folder` is that of its file."""
        self.back_to_own()
        self._own.folder = folder
        self._replace(text)
        self._editor.moveCursor(QTextCursor.MoveOperation.Start)
        self._opening = settings
        self._start_check()
