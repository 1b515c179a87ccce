"""Installed fonts for the characters that the exports' own font lacks."""

import logging
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

from matplotlib import font_manager

from simcore.errors import quoted

OWN = "DejaVu Sans"
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it remarks on every font that has no bold


def _file_of(family: str) -> str:
    wanted = font_manager.FontProperties(family=[family])
    return font_manager.findfont(wanted, fallback_to_default=False, rebuild_if_missing=False)


def _has(family: str, character: str) -> bool:
    with suppress(OSError, RuntimeError, ValueError):  # the list can outlive a font
        return bool(font_manager.get_font(_file_of(family)).get_char_index(ord(character)))
    return False


@cache
def _installed() -> list[str]:
    """Families, the likeliest match for our own first."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # matplotlib never looks again after its first start
            manager.addfont(path)
    names = {font.name for font in manager.ttflist if not font.name.startswith(("Last Resort", "cm", "."))}
    return sorted(
        names, key=lambda name: ("Serif" in name, "Mono" in name, "Sans" not in name, " SC" not in name, name)
    )


@lru_cache(maxsize=20_000)
def _family_of(character: str) -> str | None:
    if character.isspace() or unicodedata.category(character) in ("Cc", "Cf") or _has(OWN, character):
        return OWN
    return next((family for family in _installed() if _has(family, character)), None)


def families(text: str) -> list[str]:
    """To try in turn."""
    return [OWN] if text.isascii() else list(dict.fromkeys([OWN, *filter(None, map(_family_of, text))]))


def pdf_font_type(text: str) -> int:
    """42 embeds a font as TrueType, which some viewers refuse if it is not. 3 embeds its outlines."""
    tables = (font_manager.get_font(_file_of(family)).get_sfnt_table("maxp") for family in families(text))
    return 42 if all(table and table["version"] == (1, 0) for table in tables) else 3


def about_missing(text: str) -> str:
    """A message, if some of the text cannot be printed."""
    missing = "".join(dict.fromkeys(c for c in text if not c.isascii() and _family_of(c) is None))
    if not missing:
        return ""
    return (
        f"No installed font has {quoted(missing)} (U+{ord(missing[0]):04X}), so a box is printed. Install one that "
        "has, and restart Betahat."
    )
