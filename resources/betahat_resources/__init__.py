"""Files that ship with Betahat."""

from pathlib import Path

FOLDER = Path(__file__).parent
