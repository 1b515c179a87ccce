"""Packs the bundle as each system's users expect it: an installer, a disk image or an archive."""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath

from betahat_resources import FOLDER
from simcore.version import __version__

HERE = Path(__file__).resolve().parent


def removals(bundle: Path) -> str:
    """The uninstaller names each of our files, so that one which a user has saved among them stays."""
    lines = []
    for path in sorted(bundle.rglob("*"), reverse=True):  # a folder after what is in it
        name = str(PureWindowsPath(path.relative_to(bundle))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def installer(makensis: str, bundle: Path) -> Path:
    target = bundle.with_name(f"Betahat-{__version__}-windows-setup.exe")
    with tempfile.TemporaryDirectory(dir=bundle.parent) as scratch:
        Path(scratch, "removals.nsh").write_text(removals(bundle), "utf-8")
        for file in (HERE / "installer.nsi", FOLDER / "icon.ico"):
            shutil.copy(file, scratch)
        given = [f"-DVERSION={__version__}", f"-DBUNDLE=../{bundle.name}", f"-DTARGET=../{target.name}"]
        subprocess.run([makensis, "-V2", "-INPUTCHARSET", "UTF8", *given, "installer.nsi"], cwd=scratch, check=True)
    return target


def disk_image(bundle: Path) -> Path:
    """The licences lie beside the app, since adding to it would break its signature."""
    target = bundle.with_name(f"Betahat-{__version__}-macos-{platform.machine()}.dmg")
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["ditto", bundle.with_name("Betahat.app"), Path(scratch, "Betahat.app")], check=True)
        shutil.copytree(bundle / "licences", Path(scratch, "Licences"))
        Path(scratch, "Applications").symlink_to("/Applications")
        Path(scratch).chmod(0o755)
        options = ["-volname", "Betahat", "-srcfolder", scratch, "-format", "UDZO", "-ov"]
        for left in reversed(range(5)):  # it finds the folder busy while macOS is scanning that
            if not subprocess.run(["hdiutil", "create", *options, target], check=not left).returncode:
                break
            time.sleep(10)
    return target


def archive(bundle: Path) -> Path:
    target = bundle.with_name(f"Betahat-{__version__}-linux-{platform.machine()}.tar.gz")
    with tarfile.open(target, "w:gz", compresslevel=6) as file:
        file.add(bundle, bundle.name, filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False))
    return target


def packer() -> Callable[[Path], Path]:
    if sys.platform != "win32":
        return disk_image if sys.platform == "darwin" else archive
    usual = Path(os.environ["PROGRAMFILES(X86)"], "NSIS")
    if not (makensis := shutil.which("makensis", path=f"{os.environ['PATH']};{usual}")):
        sys.exit("The installer is built with NSIS 3. Install it, for instance with: winget install NSIS.NSIS")
    return partial(installer, makensis)
