"""Builds dist/betahat, a folder that runs with no Python installed, with the licences in it.

With the argument `installer` it also packs that into the one file that this system’s users download.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import PyInstaller.__main__
from downloads import packer
from licensing import gather_licences

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LARGEST = 350e6  # bytes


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
