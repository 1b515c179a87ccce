"""Gathers the licences of all that a bundle holds. A part that has none stops the build."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

OWN = Path(__file__).resolve().parent / "licences"  # the texts that no package brings with it
LICENCE = re.compile(r"LICEN[CS]E|COPYING|NOTICE", re.IGNORECASE)
UNDER_QT_S_TERMS = ("pyside6_essentials", "shiboken6")  # which the README there states
# A crate that only helps the compiler, and an exception that only grants more
NOT_SHIPPED = ("Unicode-3.0", "LLVM-exception")


def required_by(name: str) -> set[str]:
    needs = [Requirement(text) for text in metadata.requires(name) or []]
    direct = {need.name for need in needs if need.marker is None or need.marker.evaluate({"extra": ""})}
    return direct.union(*map(required_by, direct))


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _of_package(name: str, folder: Path) -> None:
    package = metadata.distribution(name)
    about = [file for file in package.files or [] if ".dist-info" in str(file)]
    texts = [file for file in about if LICENCE.search(str(file))]
    if not (texts or (OWN / name).is_dir() or package.name.lower() in UNDER_QT_S_TERMS):
        sys.exit(f"{name} brings no licence text. Put one in {OWN / name}.")
    for file in [*texts, *(file for file in about if file.name == "METADATA")]:
        copy(Path(str(file.locate())), folder / f"{package.name}-{package.version}" / "-".join(file.parts[1:]))


def _has_text(expression: str) -> bool:
    """Whether the folder of the crates has a text for each part of a licence such as (A OR B) AND C."""
    known = {*NOT_SHIPPED, *(file.stem for file in (OWN / "crates").iterdir())}
    return all(known.intersection(re.findall(r"[\w.-]+", part)) for part in expression.split(" AND "))


def _of_crates(folder: Path) -> None:
    """Those in python-calamine, from its bill of materials."""
    (bill,) = (file for file in metadata.files("python-calamine") or [] if file.name.endswith(".cyclonedx.json"))
    lines = []
    for crate in json.loads(bill.read_text("utf-8"))["components"]:
        licence = " AND ".join(one["expression"] for one in crate["licenses"])
        if not _has_text(licence):
            sys.exit(f"The crate {crate['name']} is under {licence}. Put that text in {OWN / 'crates'}.")
        lines.append(f"{crate['name']} {crate['version']}, by {crate.get('author', 'its contributors')}: {licence}\n")
    (folder / "crates" / "CRATES.txt").write_text("".join(lines), "utf-8")


def _of_debian(libraries: list[Path], folder: Path) -> None:
    patterns = [f"*/{library.name}" for library in libraries]
    owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
    for owner in {line.split(":")[0] for line in owners.splitlines()}:
        if (file := Path("/usr/share/doc", owner, "copyright")).exists():
            copy(file, folder / owner / file.name)


def _of_conda(libraries: list[Path], folder: Path) -> None:
    """Conda's Python takes expat, zlib and others from packages of their own."""
    names = {library.name for library in libraries}
    for record in Path(sys.base_prefix).glob("conda-meta/*.json"):
        package = json.loads(record.read_text("utf-8"))
        if names.intersection(Path(file).name for file in package["files"]):
            texts = Path(package["extracted_package_dir"], "info", "licenses")
            own = folder / f"{package['name']}-{package['version']}"
            own.mkdir(exist_ok=True)
            (own / "TERMS.txt").write_text(f"{package['license']}\n", "utf-8")
            if texts.is_dir():
                shutil.copytree(texts, own, dirs_exist_ok=True)


def gather_licences(bundle: Path, folder: Path) -> None:
    shutil.copytree(OWN, folder)
    for name in required_by("betahat") | {one.name for one in metadata.distributions(name="pyinstaller")}:
        _of_package(name, folder)
    _of_crates(folder)
    for file in bundle.rglob("ttf/LICENSE_*"):
        copy(file, folder / "fonts" / file.name)
    for place in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for file in Path(place).glob("LICENSE*.txt"):
            copy(file, folder / "python" / file.name)
    patterns = ("lib*.so*", "*.dll", "*.dylib")
    libraries = [one for pattern in patterns for one in bundle.glob(f"_internal/{pattern}") if not one.is_symlink()]
    _of_conda(libraries, folder)
    if libraries and shutil.which("dpkg"):
        _of_debian(libraries, folder)
