"""Keys are written as on a PC throughout. This gives the ones that a Mac has instead, and their names there."""

import re
import sys

# To Qt, Ctrl is ⌘ and Meta is ⌃. ⌘Tab belongs to the system, and the F keys set the brightness and the like.
_ON_A_MAC = {
    "Ctrl+Tab": "Meta+Tab",
    "Ctrl+Shift+Tab": "Meta+Shift+Tab",
    "Ctrl+Shift+Backtab": "Meta+Shift+Backtab",
    "Ctrl+Y": "Ctrl+Shift+Z",
    "Shift+F5": "Ctrl+Shift+Return",
    "F5": "Ctrl+Return",
    "F1": "Ctrl+/",
}
_MODIFIERS = {"Meta+": "⌃", "Alt+": "⌥", "Shift+": "⇧", "Ctrl+": "⌘"}  # in Apple's order
_NAMES = {"Enter": "Return", "Backspace": "⌫", "PageDown": "fn ↓", "PageUp": "fn ↑"}
_KEY = re.compile(rf"`[^`]*`|\b(?:(?:Ctrl|Shift|Alt)\+)+(?:\w+|[+−])|\b(?:F[15]|{'|'.join(_NAMES)})\b")


def is_mac() -> bool:
    return sys.platform == "darwin"


def bound(keys: list[str]) -> list[str]:
    """For Qt, the one to show first. A clicker sends F5 to a Mac too."""
    if not is_mac():
        return keys
    return list(dict.fromkeys([*(_ON_A_MAC.get(key, key) for key in keys), *(key for key in keys if "F5" in key)]))


def _name_on_a_mac(found: re.Match[str]) -> str:
    key = _ON_A_MAC.get(found[0], found[0])
    if key.startswith("`"):
        return key
    last = re.sub(r"^(\w+\+)+(?=.)", "", key)
    return "".join(sign for word, sign in _MODIFIERS.items() if word in key) + _NAMES.get(last, last)


def with_own_keys(text: str) -> str:
    """Names the keys in our own text as this computer does. What stands in backticks is left alone."""
    return _KEY.sub(_name_on_a_mac, text) if is_mac() else text
