"""Starting, remembering, the shortcut and the manual."""

import configparser
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from betahat.shell import help
from betahat.system import desktop_icon, display
from betahat_resources import MANUAL
from simcore.files.lectures import shipped
from simcore.teaching.lecture import Scene
from simcore.teaching.staging import Staging

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="tests what Betahat does on Linux")


def test_size_tab_and_settings_come_back(window, open_window):
    assert window.welcome.isVisible()
    assert len(window.welcome.offers.actions()) == len(shipped()) >= 2
    window.open_tab("variance").player.change({"x": "class30", "n": 1000, "sigma": 6})
    mine = window.tab.player.setup
    window.lecture_panel.show_scene(Scene.record("", mine.changed({"noise": "cauchy"}), 5, Staging()))
    window.resize(1100, 650)
    window.close()
    again = open_window()
    assert again.tab.player.setup == mine
    assert (again.width(), again.height(), again.welcome.isVisible()) == (1100, 650, False)


GOOD = {"format": "betahat-settings", "version": 1, "width": 900, "height": 600, "maximized": False, "tab": "sampling"}
GOOD |= {"dark": False, "zoom": 1, "experiments": {}}


@pytest.mark.parametrize(
    "damage", [b"", b"\xff\x00{", b"[]", {"version": 2}, {"width": "wide"}, {"experiments": {"sampling": {"n": 1}}}]
)
def test_damaged_settings_are_set_aside_and_it_starts(open_window, private_home, damage):
    content = damage if isinstance(damage, bytes) else json.dumps(GOOD | damage).encode()
    private_home.mkdir()
    (private_home / "settings.json").write_bytes(content)
    window = open_window()
    assert "settings.damaged-1.json" in window.toast.text.text()
    window.close()
    assert (private_home / "settings.damaged-1.json").read_bytes() == content
    assert not open_window().toast.isVisible()


def test_an_unwritable_home_stops_nothing(open_window, private_home):
    private_home.write_text("a file where the folder should be")
    window = open_window()
    window.toast.show_error(RuntimeError("odd"))
    assert "odd" in window.toast.text.text()
    assert window.close()


def test_a_dropped_file_opens(qtbot, window):
    (title, path), data = shipped()[0], QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    )
    qtbot.waitUntil(lambda: window.document.lecture.title == title)


def test_the_manual_opens_and_its_links_lead_somewhere(window):
    assert "Betahat" in help.Manual(window).browser.toPlainText()
    links = [
        link for page in MANUAL.glob("*.md") for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not (MANUAL / link).exists()] == []


@linux_only
def test_the_shortcut_is_valid_for_an_awkward_path_and_can_be_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SUDO_USER", raising=False)
    monkeypatch.setattr(sys, "executable", "/opt/cours d'été  2/bin/python")
    desktop_icon.install()
    entries = list(tmp_path.rglob("Betahat.desktop"))
    assert len(entries) == 2
    (parser := configparser.RawConfigParser()).read(entries[0], "utf-8")
    assert shlex.split(parser["Desktop Entry"]["Exec"]) == [sys.executable, "-P", "-m", "betahat", "%f"]
    if shutil.which("desktop-file-validate"):
        assert subprocess.run(["desktop-file-validate", *entries], capture_output=True, check=True).stdout == b""
    desktop_icon.remove()
    assert not list(tmp_path.rglob("*.desktop"))


@linux_only
def test_no_display_gives_advice_and_no_core_dump():
    env = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    }
    done = subprocess.run([sys.executable, "-m", "betahat"], env=env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "there is no display" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


@linux_only
def test_a_missing_library_is_named_with_the_command_that_installs_it():
    message = display.missing_library(ImportError("libEGL.so.1: cannot open shared object file"))
    assert re.search(r"\(libEGL\.so\.1\).*apt-get install libegl1", message, re.DOTALL)
