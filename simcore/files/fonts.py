"""Installed fonts for the characters that the exports' own font lacks."""

import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

from matplotlib import font_manager

from simcore.errors import quoted

OWN = "DejaVu Sans"


def _has(font: font_manager.FontEntry | None, character: str) -> bool:
    with suppress(OSError, RuntimeError):  # the list can outlive a font
        path = font_manager.findfont(
            font_manager.FontProperties(family=[font.name if font else OWN]),
            fallback_to_default=False,
            rebuild_if_missing=False,
        )
        return bool(font_manager.get_font(path).get_char_index(ord(character)))
    return False


@cache
def _installed() -> list[font_manager.FontEntry]:
    """One of each family, the likeliest match for our own first."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # matplotlib never looks again after its first start
            manager.addfont(path)
    usable = (
        font
        for font in manager.ttflist
        if font.style == "normal" and not font.name.startswith(("Last Resort", "cm", "."))
    )
    families = {font.name: font for font in usable}.values()
    return sorted(
        families, key=lambda font: ("Serif" in font.name, "Mono" in font.name, "Sans" not in font.name, font.name)
    )


@lru_cache(maxsize=20_000)
def _family_of(character: str) -> str | None:
    if character.isspace() or unicodedata.category(character) in ("Cc", "Cf") or _has(None, character):
        return OWN
    return next((font.name for font in _installed() if _has(font, character)), None)


def families(text: str) -> list[str]:
    """To try in turn."""
    return [OWN] if text.isascii() else list(dict.fromkeys([OWN, *filter(None, map(_family_of, text))]))


def about_missing(text: str) -> str:
    """A message, if some of the text cannot be printed."""
    missing = "".join(dict.fromkeys(c for c in text if not c.isascii() and _family_of(c) is None))
    if not missing:
        return ""
    return (
        f"No installed font has {quoted(missing)} (U+{ord(missing[0]):04X}), so a box is printed. Install a font that "
        "has, and export again."
    )
