"""Lines of text with their places, in ems from the top left, so that the screen and files set them alike."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from simcore.figure.theme import Role, Theme

Measure = Callable[[str, bool], float]  # (text, bold) → its width at the size 1
LINE = 1.2  # the height of one
BASELINE = 0.93  # below its top
SMALL = 0.85  # the size of notes


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


class Letters(NamedTuple):
    text: str
    box: Box
    role: Role | None = None  # for its colour; without one a note is grey, and all else is ink
    size: float = 1.0
    bold: bool = False
    upright: bool = False  # it reads from the bottom up
    backed: bool = False  # it lies over marks

    def moved(self, across: float, down: float) -> "Letters":
        left, top, right, bottom = self.box
        return self._replace(box=Box(left + across, top + down, right + across, bottom + down))

    def scaled(self, by: float) -> "Letters":
        return self._replace(box=Box(*(by * edge for edge in self.box)), size=by * self.size)

    def colour(self, theme: Theme) -> str:
        return theme.colour(self.role) if self.role else theme.muted if self.size < 1 and not self.bold else theme.text


def shortened(text: str, width: float, measure: Measure, bold: bool = False) -> str:
    if measure(text, bold) <= width:
        return text
    kept = min(len(text), max(int(width / 0.25), 0))
    while kept and measure(text[:kept] + "…", bold) > width:
        kept -= 1
    return text[:kept].rstrip() + "…"


@lru_cache(maxsize=1024)
def wrapped(text: str, width: float, measure: Measure, bold: bool = False, most: int = 3) -> list[str]:
    """It breaks at spaces, but not around = or before a last variable. Past `most` lines it ends in an ellipsis."""
    lines: list[str] = []
    for tied in filter(None, re.split(r"(?<!=) (?!=|[nxyz]$)", text)):
        word = tied.replace("\xa0", " ")
        if lines and (len(lines) == most or measure(f"{lines[-1]} {word}", bold) <= width):
            lines[-1] += f" {word}"
        elif measure(word, bold) > width and " = " in word and len(lines) + 1 < most:
            name, _, value = word.partition(" = ")
            lines += [f"{name} =", value]
        else:
            lines.append(word)
    return [shortened(line, width, measure, bold) for line in lines]


def widest(lines: list[str], measure: Measure, bold: bool = False) -> float:
    return max((measure(line, bold) for line in lines), default=0.0)


def paragraph(lines: list[str], left: float, top: float, measure: Measure, look: Letters) -> list[Letters]:
    step = LINE * look.size
    return [
        look._replace(
            text=line, box=Box(left, top + i * step, left + look.size * measure(line, look.bold), top + (i + 1) * step)
        )
        for i, line in enumerate(lines)
    ]


PLAIN = Letters("", Box(0, 0, 0, 0))
