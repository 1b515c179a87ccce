"""Connects to the screen, or says what is missing. Left alone, Qt would abort with a core dump."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from betahat_resources import FOLDER
from simcore.errors import InputError

if TYPE_CHECKING:
    from betahat.system.application import Application

_NEEDS = {"win32": "64-bit Windows 10 or newer", "darwin": "macOS 14 or newer"}
_ALERT = ["-e", "on run given", "-e", 'display alert "Betahat" message (item 1 of given)', "-e", "end run"]
_OFFSCREEN = "To run --self-test without a screen, set QT_QPA_PLATFORM=offscreen."


def missing_library(error: object) -> str:
    if needed := _NEEDS.get(sys.platform):
        return (
            f"Betahat cannot start, since Qt does not load ({error}).\nIt needs {needed}. "
            "If this computer has that, install Betahat again. In a clone, delete the folder .venv."
        )
    packages = " ".join((FOLDER / "debian-packages.txt").read_text(encoding="utf-8").split())
    name = re.search(r"lib[\w.+-]+\.so[\d.]*(?=: cannot open)", str(error))
    return (
        f"Betahat cannot start: a system library is missing ({name[0] if name else error}).\n"
        f"On Debian or Ubuntu, install all that it needs with:\n  sudo apt-get install {packages}"
    )


def report_failure(message: str) -> None:
    """After a double click nobody sees standard error, so the desktop is told too."""
    print(message, file=sys.stderr)
    if (sys.stderr and sys.stderr.isatty()) or "CI" in os.environ:
        return
    if sys.platform == "win32":
        if sys.stderr is None:
            ctypes.windll.user32.MessageBoxW(None, message, "Betahat", 0x10)  # with the sign for an error
    elif sys.platform == "darwin":
        subprocess.run(["osascript", *_ALERT, message], capture_output=True)
    elif notifier := shutil.which("notify-send"):
        subprocess.run([notifier, "--urgency=critical", "Betahat", message], capture_output=True)


def _diagnosis(details: list[str]) -> str:
    from PySide6.QtCore import QLibraryInfo

    if sys.platform in _NEEDS:
        return missing_library(details[0])
    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return missing_library(error)
    screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    cause = f"it cannot connect to the display {screen}" if screen else "there is no display"
    if os.environ.get("QT_QPA_PLATFORM", "xcb") not in ("xcb", "wayland"):
        cause = details[0]
    return f"Betahat cannot start: {cause}. Start it from a desktop, or use ssh -X, or install xvfb.\n{_OFFSCREEN}"


def connect() -> "Application":
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler

        from betahat.system.application import Application
    except ImportError as error:
        raise InputError(missing_library(error)) from error
    details: list[str] = []

    def listen(kind: QtMsgType, context: object, message: str) -> None:
        details.append(message)
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
            report_failure(_diagnosis(details))
            os._exit(2)

    qInstallMessageHandler(listen)
    application = Application(["Betahat", *sys.argv[1:]])  # or macOS would send a file in them once more
    qInstallMessageHandler(None)
    return application
