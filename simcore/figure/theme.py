"""One meaning per colour, and never colour alone: roles also differ by dash and by symbol."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal, NamedTuple

Symbol = Literal["circle", "square", "diamond", "triangle", "drop", "cross"]


class Role(StrEnum):
    SIMULATED = auto()
    THEORY = auto()
    TRUTH = auto()
    TEXTBOOK = auto()  # an approximation, or a formula whose assumptions fail
    SAMPLE = auto()  # one sample and what is computed from it
    DATA = auto()
    MISS = auto()
    SECOND = auto()  # further simulated series in the same panel
    THIRD = auto()
    FOURTH = auto()
    GUESS = auto()
    PIN1 = auto()  # pinned runs
    PIN2 = auto()
    PIN3 = auto()


class Pen(NamedTuple):
    dash: tuple[float, ...]  # lengths on and off, in line widths
    symbol: Symbol
    light: str
    dark: str


PENS: Mapping[Role, Pen] = {
    Role.SIMULATED: Pen((), "circle", "#333399", "#B9BEFF"),
    Role.THEORY: Pen((4, 1.6), "diamond", "#FF6633", "#FF7A45"),
    Role.TRUTH: Pen((5, 1.5, 1, 1.5), "cross", "#FF6633", "#FF7A45"),
    Role.TEXTBOOK: Pen((1, 1.4), "square", "#5F5F5F", "#C4C4C4"),
    Role.SAMPLE: Pen((), "drop", "#008566", "#2FD6A7"),
    Role.DATA: Pen((), "circle", "#222222", "#EEEEEE"),
    Role.MISS: Pen((), "cross", "#C2185B", "#FF6FAE"),
    Role.SECOND: Pen((6, 0.8), "square", "#2E9BDA", "#2B8FE0"),
    Role.THIRD: Pen((2.2, 0.7), "triangle", "#A87B00", "#F0E442"),
    Role.FOURTH: Pen((5, 0.7, 1.2, 0.7), "diamond", "#B05C9A", "#E39BCB"),
    Role.GUESS: Pen((2, 1), "triangle", "#8A6D00", "#FFD83D"),
    Role.PIN1: Pen((), "square", "#8C8C8C", "#8F8F8F"),
    Role.PIN2: Pen((2.5, 1), "diamond", "#C2A05A", "#B59A5E"),
    Role.PIN3: Pen((1, 1), "triangle", "#6FA8C9", "#5F93B0"),
}
PINS = (Role.PIN1, Role.PIN2, Role.PIN3)
FILL_OPACITY = {"band": 0.16, "bars": 0.55}


@dataclass(frozen=True)
class Theme:
    dark: bool
    background: str
    text: str
    muted: str
    grid: str
    alert: str

    def colour(self, role: Role) -> str:
        return PENS[role].dark if self.dark else PENS[role].light


LIGHT = Theme(False, "#FFFFFF", "#1A1A1A", "#555555", "#E8E8EC", "#B3261E")
DARK = Theme(True, "#15161B", "#F0F0F0", "#B8B8C0", "#2C2E37", "#FF8A80")
