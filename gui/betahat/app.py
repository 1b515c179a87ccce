"""The `betahat` command. Qt is imported late, so that its absence can be explained."""

import argparse
import signal
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from betahat.system import display
from simcore.errors import InputError
from simcore.version import __version__

if TYPE_CHECKING:
    from betahat.system.application import Application


@cache
def prepare() -> object:
    """Call it once the QApplication exists, and before any window does."""
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from betahat.system import fonts
    from betahat.system.collector import Collector
    from betahat.system.linux import share_one_heap
    from betahat_resources import FOLDER

    QApplication.setApplicationName("Betahat")
    QApplication.setApplicationVersion(__version__)
    QApplication.setDesktopFileName("Betahat")
    QApplication.setWindowIcon(QIcon(str(FOLDER / "icon.png")))
    QApplication.setStyle("Fusion")
    fonts.load()
    if sys.platform == "win32" and not hasattr(sys, "frozen"):  # or the task bar shows Python's name and icon
        import ctypes

        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("Betahat")
    sys.setswitchinterval(0.001)  # a busy thread hands the interpreter back to the GUI sooner
    share_one_heap()
    return Collector()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="betahat", description="Shows a room how least squares behaves.")
    parser.add_argument("--version", action="version", version=__version__)
    one = parser.add_mutually_exclusive_group()
    one.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a lecture, a model or a data file to open")
    one.add_argument("--install-shortcut", action="store_true", help="put an icon on the desktop and in the menu")
    one.add_argument("--remove-shortcut", action="store_true", help="take it away again")
    one.add_argument("--self-test", action="store_true", help="try every tab and export, then exit with 0 or a reason")
    return parser.parse_args()


def _open_window(application: "Application", file: Path | None) -> int:
    from betahat.shell.window import Window

    window = Window()
    sys.excepthook = lambda kind, error, traceback: window.toast.raised.emit(error)
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda *_: window.close_without_asking())
    window.show()
    if file:
        window.open_file(file)
    else:
        window.reopen_lecture()
    application.opener = window.open_file
    return application.exec()


def main() -> int:
    args = _arguments()
    try:
        if args.install_shortcut or args.remove_shortcut:
            from betahat.system import desktop_icon

            print(desktop_icon.install() if args.install_shortcut else desktop_icon.remove())
            return 0
        application = display.connect()
    except InputError as error:
        display.report_failure(str(error))
        return 2
    prepare()
    if args.self_test:
        from betahat.shell import self_test

        return self_test.main()
    return _open_window(application, args.file)
