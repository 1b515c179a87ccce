"""The icon on the desktop and in the menu of applications."""

import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyshortcuts

from betahat_resources import FOLDER
from simcore.disk.atomic import explained, write_text
from simcore.errors import InputError


def command() -> list[str]:
    """What starts this very installation, with no console window and no imports from the current folder."""
    if getattr(sys, "frozen", False):
        return [sys.executable]
    python = Path(sys.executable)
    return [str(python.with_name("pythonw.exe") if sys.platform == "win32" else python), "-P", "-m", "betahat"]


def desktop_quoted(word: str) -> str:
    """For an Exec line, where a backslash is first a string escape and then a quoting one."""
    return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("\\", "\\\\").replace("%", "%%") + '"'


@contextmanager
def _talking_to_the_shell(action: str) -> Iterator[None]:
    """Windows makes shortcuts through COM, which each thread must start for itself."""
    if sys.platform == "win32":
        import pythoncom

        pythoncom.CoInitialize()
        try:
            yield
        except pythoncom.com_error as error:
            cause = (error.excepinfo and error.excepinfo[2]) or error.strerror
            raise InputError(f"Cannot {action} the shortcut: Windows refused ({cause}).") from error
    else:
        yield


def _places() -> list[Path]:
    folders = pyshortcuts.get_folders()
    return [
        Path(folder, f"Betahat.{pyshortcuts.scut_ext}") for folder in (folders.desktop, folders.startmenu) if folder
    ]


def _is_shortcut(place: Path) -> bool:
    """On a Mac the icon is a folder with the program’s own name, and only the icon holds an Automator workflow."""
    return not place.is_dir() or (place / "Contents" / "Resources" / "document.wflow").is_file()


@_talking_to_the_shell("make")
def install() -> str:
    if others := [place for place in _places() if not _is_shortcut(place)]:
        raise InputError(f"{others[0]} is no shortcut, and may be Betahat itself. It is left as it is.")
    program, *arguments = command()
    if sys.platform == "win32":
        script, options = " ".join(arguments) or "--", {"executable": program, "icon": FOLDER / "icon.ico"}
    elif sys.platform == "darwin":
        script, options = shlex.join(command()), {"noexe": True, "icon": FOLDER / "icon.icns"}
    else:
        script = " ".join([desktop_quoted(program), *arguments, "%f"])
        options = {"noexe": True, "icon": FOLDER / "icon.png"}
    with explained("make the shortcut", _places()[0]):
        about = "Shows how least squares behaves"
        pyshortcuts.make_shortcut(script, name="Betahat", description=about, terminal=False, **options)
        for place in _places() if sys.platform == "linux" else []:
            more = "Categories=Education;Math;\nStartupWMClass=Betahat\n"
            write_text(place, place.read_text(encoding="utf-8") + more)
    return "Made " + " and ".join(map(str, _places()))


@_talking_to_the_shell("remove")
def remove() -> str:
    found = [place for place in _places() if place.exists() and _is_shortcut(place)]
    for place in found:
        with explained("remove", place):
            if place.is_dir() and not place.is_symlink():
                shutil.rmtree(place)
            else:
                place.unlink()
    return "Removed " + " and ".join(map(str, found)) if found else "There is no shortcut to remove."
