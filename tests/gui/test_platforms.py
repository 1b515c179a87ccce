"""What differs on Windows and macOS, as far as another system can play their part."""

import contextlib
import plistlib
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import wakepy
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractButton

from betahat.shell import help
from betahat.system import desktop_icon, display, keys
from betahat_resources import MANUAL
from simcore import InputError
from simcore.figure.printing.panels import measure
from simcore.version import __version__

ROOT, Key = Path(__file__).parents[2], Qt.Key


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(keys, "is_mac", lambda: True)


def test_keys_are_named_as_a_mac_names_them(mac):
    named = keys.with_own_keys(
        "Ctrl+Shift+E, Ctrl++, Ctrl+Tab, Shift+F5 or Backspace. `Ctrl+S` is not F50 or Entering."
    )
    assert named == "⇧⌘E, ⌘+, ⌃Tab, ⇧⌘Return or ⌫. `Ctrl+S` is not F50 or Entering."
    pages = (re.sub("`[^`]*`", "", keys.with_own_keys(page.read_text("utf-8"))) for page in MANUAL.glob("*.md"))
    assert re.findall(r"Ctrl.*|\bF[15]\b.*", "".join(pages)) == []


def test_a_mac_gets_keys_that_it_has_and_sees_no_others(mac, window, press):
    bound = [key.toString() for action in window.findChildren(QAction) for key in action.shortcuts()]
    assert len(bound) == len(set(bound))
    assert [key for key in bound if "Tab" in key and "Ctrl" in key] == []
    assert QKeySequence("Meta+Tab").toString() in bound
    shown = [text for one in window.findChildren(QAbstractButton) for text in (one.text(), one.toolTip())]
    assert re.findall("Ctrl|F5", " ".join(shown)) == []
    assert "Contents (⌘F)" in help.Manual(window).browser.toPlainText()
    press(Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    assert window.presenter.active


def test_a_point_is_added_and_deleted_without_insert_or_delete(window, settle, press):
    tab = window.open_tab("fit")
    tab.player.step(1)
    count = settle().setup.cells[0].sample(0).n
    tab.stage.canvas.views[0].setFocus()
    sizes = [press(key).setup.cells[0].sample(0).n for key in (Key.Key_Plus, Key.Key_Backspace, Key.Key_Backspace)]
    assert (sizes, tab.player.m) == ([count + 1, count, count - 1], 1)


def test_a_file_from_the_finder_opens_though_it_came_before_the_window(tmp_path):
    (path := tmp_path / "mon modèle.model").write_text("# Été?\nx = normal(0, 1)\nwatch a = mean(x)", "utf-8")
    code = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from betahat import app
from betahat.shell.window import Window
path, sys.argv, prepare = sys.argv[1], ["betahat"], app.prepare
def report(window, path):
    print(ascii(path.name))
    window.close_without_asking()
def early():
    from PySide6.QtWidgets import QApplication
    QApplication.sendEvent(QApplication.instance(), QFileOpenEvent(path))
    QApplication.processEvents()
    QTimer.singleShot(60_000, QApplication.quit)
    prepare()
Window.open_file, app.prepare = report, early
app.main()
"""
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert (done.stdout.strip(), done.returncode) == (ascii(path.name), 0), done.stderr


def test_the_mac_app_declares_what_it_opens():
    about = plistlib.loads((ROOT / "resources" / "packaging" / "Info.plist").read_bytes())
    (model,) = about["UTExportedTypeDeclarations"]
    opened = [kind for one in about["CFBundleDocumentTypes"] for kind in one.get("LSItemContentTypes", [])]
    assert model["UTTypeTagSpecification"]["public.filename-extension"] == ["model"]
    assert opened == [model["UTTypeIdentifier"], "public.json"]
    assert f"macOS {about['LSMinimumSystemVersion'].removesuffix('.0')} " in (MANUAL / "installing.md").read_text(
        "utf-8"
    )


def test_the_changelog_has_the_notes_of_this_release():
    assert f"## {__version__}" in (ROOT / "CHANGELOG.md").read_text("utf-8").splitlines()


def test_the_display_stays_awake_just_while_presenting(qtbot, window, monkeypatch):
    awake = threading.Event()

    @contextlib.contextmanager
    def presenting(on_fail):
        awake.set()
        yield
        awake.clear()

    monkeypatch.setattr(wakepy.keep, "presenting", presenting)
    for leave in (window.presenter.stop, window.close):
        window.presenter.start()
        qtbot.waitUntil(awake.is_set, timeout=60_000)
        leave()
        qtbot.waitUntil(lambda: not awake.is_set(), timeout=60_000)


def test_the_window_has_the_font_of_the_exports_where_the_system_has_none(tmp_path, monkeypatch):
    (empty := tmp_path / "fonts.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(empty))
    code = "from PySide6.QtGui import *; from betahat import app; from betahat.widgets.style import Style;"
    code += "kept = app.display.connect(), app.prepare();"
    code += "print(QFontInfo(Style().font()).family(), Style().measure('Slope β', True))"
    family, _, width = subprocess.check_output([sys.executable, "-c", code], text=True).strip().rpartition(" ")
    assert (family, float(width)) == ("DejaVu Sans", pytest.approx(measure("Slope β", True), rel=0.02))


@pytest.mark.parametrize(("system", "needed"), [("win32", "Windows 10"), ("darwin", "macOS 14")])
def test_advice_about_qt_fits_the_system(monkeypatch, system, needed):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        message = display.missing_library(ImportError("DLL load failed"))
    assert (needed in message, "DLL load failed" in message, "apt" in message) == (True, True, False)


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_a_failure_shows_a_box_where_there_is_no_console(monkeypatch):
    shown = []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(display.ctypes.windll.user32, "MessageBoxW", lambda owner, text, *more: shown.append(text))
    monkeypatch.setattr(sys, "stderr", None)
    display.report_failure("No Qt")
    assert shown == ["No Qt"]


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_a_shortcut_that_windows_refuses_is_explained(monkeypatch):
    import pythoncom

    def refuse():
        raise pythoncom.com_error(-2147352567, "Exception occurred.", (0, None, "Not allowed", None, 0, 0), None)

    monkeypatch.setattr(desktop_icon.pyshortcuts, "get_folders", refuse)
    for change in (desktop_icon.install, desktop_icon.remove):
        with pytest.raises(InputError, match="Not allowed"):
            change()


def test_the_icon_commands_leave_the_mac_program_alone(monkeypatch, tmp_path):
    (program := tmp_path / "Betahat.app" / "Contents" / "MacOS" / "Betahat").parent.mkdir(parents=True)
    program.touch()
    made = []
    monkeypatch.setattr(desktop_icon, "_places", lambda: [tmp_path / "Betahat.app"])
    monkeypatch.setattr(desktop_icon.pyshortcuts, "make_shortcut", lambda *args, **options: made.append(args))
    assert (desktop_icon.remove(), program.exists()) == ("There is no shortcut to remove.", True)
    with pytest.raises(InputError, match="may be Betahat itself"):
        desktop_icon.install()
    (resources := program.parents[1] / "Resources").mkdir()
    (resources / "document.wflow").touch()
    assert (desktop_icon.remove().startswith("Removed"), program.exists(), made) == (True, False, [])
