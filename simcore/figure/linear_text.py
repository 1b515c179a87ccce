"""A lecturer’s words as runs of plain text, for programs that cannot take TeX."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from simcore.figure.mathematics import TYPESETTING, parts

_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "‾": "\u0304", "~": "\u0303", "˙": "\u0307", "→": "\u20d7"}
_SPACED = "=<>≤≥≠≈∼→±×·+−"


class Run(NamedTuple):
    text: str
    level: int = 0  # 1 is raised, and −1 lowered
    italic: bool = False


def _bracketed(element: ElementTree.Element, level: int) -> list[Run]:
    runs = list(_runs(element, level))
    return runs if sum(not run.level for run in runs) < 2 or level else [Run("("), *runs, Run(")")]


def _runs(element: ElementTree.Element, level: int = 0) -> Iterator[Run]:
    tag, inner, text = element.tag.rpartition("}")[2], list(element), element.text or ""
    match tag, inner:
        case "mi" | "mn" | "mo" | "mtext", []:
            spaced = tag == "mo" and text in _SPACED and not level
            yield Run(f" {text} " if spaced else text, level, tag == "mi" and len(text) == 1 and text.isalpha())
        case "mspace", _:
            yield Run(" ", level)
        case "mover", [base, mark] if mark.text and unicodedata.combining(
            accent := _ACCENTS.get(mark.text, mark.text[0])
        ):
            *first, last = _runs(base, level)
            yield from (*first, last._replace(text=last.text + accent))
        case "msub" | "msup" | "msubsup" | "munder" | "mover" | "munderover", [base, *scripts]:
            yield from _runs(base, level)
            for script, own in zip(scripts, (1,) if tag in ("msup", "mover") else (-1, 1), strict=False):
                yield from _runs(script, level or own)
        case "mfrac", [above, below]:
            yield from (*_bracketed(above, level), Run("/", level), *_bracketed(below, level))
        case "msqrt", [under]:
            yield from (Run("√", level), *_bracketed(under, level))
        case _:
            yield from (run for child in inner for run in _runs(child, level))


def runs_of(text: str) -> list[Run]:
    from ziamath.tex import tex2mml

    found = list[Run]()
    for part in parts(text):
        if isinstance(part, str):
            found.append(Run(part))
            continue
        try:
            with TYPESETTING:
                found += list(_runs(ElementTree.fromstring(tex2mml(part.tex))))
        except (ElementTree.ParseError, ValueError):
            found.append(Run(f"${part.tex}$"))
    return found
