"""Builds dist/betahat, a folder that runs with no Python installed, with the licences in it.

With the argument `installer` it also packs that into the one file that this system’s users download.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import PyInstaller.__main__
from downloads import packer
from packaging.requirements import Requirement

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LICENCE = re.compile(r"LICEN[CS]E|COPYING|NOTICE", re.IGNORECASE)
LARGEST = 350e6  # bytes


def required_by(name: str) -> set[str]:
    needs = [Requirement(text) for text in metadata.requires(name) or []]
    direct = {need.name for need in needs if need.marker is None or need.marker.evaluate({"extra": ""})}
    return direct.union(*map(required_by, direct))


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def gather_licences(bundle: Path, folder: Path) -> None:
    shutil.copytree(HERE / "licences", folder)
    for name in {*required_by("betahat"), "pyinstaller"}:
        package = metadata.distribution(name)
        for file in package.files or []:
            if ".dist-info" in str(file) and (LICENCE.search(str(file)) or file.name == "METADATA"):
                copy(Path(str(file.locate())), folder / f"{package.name}-{package.version}" / "-".join(file.parts[1:]))
    for file in bundle.rglob("ttf/LICENSE_*"):
        copy(file, folder / "fonts" / file.name)
    for file in (Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")):
        if file.exists():
            copy(file, folder / "python" / file.name)
    if shutil.which("dpkg"):  # libraries taken from the system
        patterns = [f"*/{library.name}" for library in bundle.glob("_internal/lib*.so*") if not library.is_symlink()]
        owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
        for owner in {line.split(":")[0] for line in owners.splitlines()}:
            if (file := Path("/usr/share/doc", owner, "copyright")).exists():
                copy(file, folder / owner / file.name)


def strip_symbols(bundle: Path) -> None:
    """Only from code built with debugging symbols. Stripping a library that auditwheel has patched breaks it."""
    patterns = (
        "libpython*",
        "python3*/**/*.so",
        "kiwisolver/*.so",
        "fontTools/**/*.so",
        "matplotlib/**/*.so",
        "contourpy/*.so",
    )
    if sys.platform == "linux" and shutil.which("strip"):
        subprocess.run(
            ["strip", *(file for pattern in patterns for file in (bundle / "_internal").glob(pattern))], check=True
        )


def main() -> None:
    pack = packer() if sys.argv[1:] == ["installer"] else None  # a missing tool is better found before the build
    places = ["--distpath", str(ROOT / "dist"), "--workpath", str(ROOT / "build")]
    PyInstaller.__main__.run([str(HERE / "betahat.spec"), "--noconfirm", "--log-level=WARN", *places])
    bundle = ROOT / "dist" / "betahat"
    if sys.platform == "linux":  # where one program serves for the window and the console
        (bundle / "betahat-cli").symlink_to("betahat")
    strip_symbols(bundle)
    gather_licences(bundle, bundle / "licences")
    size = sum(file.lstat().st_size for file in bundle.rglob("*") if not file.is_dir())
    print(f"Built {bundle}: {size / 1e6:.0f} MB")
    if size > LARGEST:
        sys.exit(f"That is more than {LARGEST / 1e6:.0f} MB. Leave more out in betahat.spec.")
    if pack:
        print(f"Built {(download := pack(bundle))}: {download.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
