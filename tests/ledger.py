"""The soak's user at the lecture commands. It answers every question at random, and keeps its own account of the files.

A file may lose a scene only to a lecture that knew of it, or when the user agreed to replace that file.
"""

import json
import weakref
from collections import Counter
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

Button = QMessageBox.StandardButton


def titles(window):
    return [scene.title for scene in window.document.lecture.scenes]


class Ledger:
    def __init__(self, luck, folder):
        self.luck, self.folder = luck, folder / "lectures"
        self.folder.mkdir()
        self.files = {}  # path → the titles that it must hold
        self.replaceable, self.discarded = set(), False
        self.seen = weakref.WeakKeyDictionary()  # window → its file and titles, as it last opened or saved them

    def on_disk(self):
        return {p: [s["title"] for s in json.loads(p.read_bytes())["scenes"]] for p in self.folder.glob("*.json")}

    def title_a_scene(self):
        numbers = count()
        return lambda dialog: dialog.title.setText(f"scene {next(numbers)}") or 1

    def name_a_file(self, parent, title, *_):
        if self.luck.random() < 0.1:
            return "", ""
        return str(self.folder / self.luck.choice("abc") if "lecture" in title else self.folder.parent / "saved"), ""

    def confirm_replacing(self, parent, question, _):
        if self.luck.random() < 0.3:
            return Button.No
        self.replaceable.add(self.folder / question.split()[0])
        return Button.Yes

    def save_or_discard(self, *_):
        answer = self.luck.choice([Button.Save, Button.Save, Button.Discard, Button.Cancel])
        self.discarded |= answer == Button.Discard
        return answer

    def settle_conflict(self, parent, question, keep_both, replace, cancel):
        answer = self.luck.choice([keep_both, keep_both, replace, cancel])
        if answer == replace:
            self.replaceable.add(self.folder / question.split()[0])
        return answer

    @contextmanager
    def leaving(self, window):
        """Around any command that may save the open lecture, or put it away."""
        before, unsaved, (own, known) = titles(window), window.document.unsaved, self.seen.get(window, (None, None))
        self.replaceable, self.discarded = set(), False
        yield
        now = self.on_disk()
        for path, old in self.files.items():
            if now.get(path) != old:
                assert now.get(path) == before, f"{path.name} got another lecture's scenes"
                assert path in self.replaceable or (path, old) == (own, known) or not Counter(old) - Counter(before)
        self.files, document = now, window.document
        still_open = titles(window) == before and document.unsaved and not window.worker.isFinished()
        assert not unsaved or still_open or self.discarded or before in now.values(), "unsaved scenes have gone"
        if document.path and not document.unsaved and self.seen.get(window) != (document.path, titles(window)):
            assert now[Path(document.path)] == titles(window), "the window shows as saved what the file does not hold"
            self.seen[window] = (document.path, titles(window))

    def recovered(self, window, killed):
        """A recovered lecture knows of its file what the killed window knew."""
        if killed in self.seen:
            self.seen[window] = self.seen[killed]

    def command(self, window):
        document = window.document
        commands = [
            document.save,
            document.save,
            lambda: document.save(choose=True),
            document.new,
            lambda: document.open(document.path),
        ]
        if self.files:
            commands += [lambda: document.open(self.luck.choice(sorted(self.files)))] * 2
        with self.leaving(window):
            self.luck.choice(commands)()

    def check(self, recent):
        assert self.on_disk() == self.files, f"a file changed by itself, after {recent}"
