"""Files that ship with Betahat."""

from pathlib import Path

FOLDER = Path(__file__).parent
# A wheel or a bundle carries a copy of the checkout's docs folder.
MANUAL = FOLDER / "manual" if (FOLDER / "manual").is_dir() else FOLDER.parents[1] / "docs"
