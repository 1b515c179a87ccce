"""Where a figure is going, and what goes with its plots."""

from typing import Literal, NamedTuple

Destination = Literal["slide", "column", "page"]
DESTINATIONS: dict[Destination, str] = {"slide": "A 16:9 slide", "column": "A column of a paper", "page": "A page"}


class FigureChoice(NamedTuple):
    destination: Destination = "page"
    title: bool = True
    numbers: bool = True  # on a page, also the tables
    caption: bool = True


class Paper(NamedTuple):
    name: str
    width: float  # inches
    height: float


PAPERS = {"a4": Paper("A4", 8.27, 11.69), "letter": Paper("Letter", 8.5, 11)}
