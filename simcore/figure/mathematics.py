"""A lecturer's words, with mathematics between dollar signs. What is not clearly that stays text."""

import re
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

from simcore.engine.cancellation import raise_if_cancelled
from simcore.figure.lettering import BASELINE, LINE, Measure

TYPESETTING = threading.Lock()  # ziamath has global settings and caches
# As in pandoc: no space just inside either sign, and no digit after the second, so that "$5 or $6" is text.
_BETWEEN = re.compile(r"(?<![\\$])\$(?![\s$])((?:[^$\\]|\\.){1,300}?)(?<!\s)\$(?![\d$])")
_PRICE = re.compile(r"\d[\d.,]* [a-z]{2}")
_REFUSED = re.compile(r"\\([egx]?def|let|(re)?new[a-z]+|Declare\w+|begin|[hm]space|[hm]skip|m?kern|rule)(?![a-zA-Z])")
_SIZE = 100
_MOST_WORK = 2500  # elements laid out, which take a sixth of a second
_LAID_OUT_ONCE = ("mfrac", "msub", "msup", "msubsup", "mover", "munder", "munderover")
Step = tuple[str, tuple[float, ...]]  # M, L, Q, C or Z as in SVG, with its points


class Outline(NamedTuple):
    """In ems, from the left end of the baseline, with y downward."""

    tex: str
    shapes: tuple[tuple[Step, ...], ...]
    width: float
    ascent: float
    depth: float


class Piece(NamedTuple):
    content: str | Outline
    left: float
    baseline: float
    scale: float = 1.0


def _shape(element: ElementTree.Element, scale: float) -> Iterator[Step]:
    if element.tag.endswith("path"):
        for letter, numbers in re.findall(r"([MLQCZ])([^MLQCZ]*)", element.attrib["d"]):
            yield letter, tuple(float(number) * scale for number in numbers.replace(",", " ").split())
    elif element.tag.endswith("rect") and element.get("fill") != "none":
        x, y, width, height = (float(element.attrib[key]) * scale for key in ("x", "y", "width", "height"))
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        yield from zip("MLLLZ", [*corners, ()], strict=True)


def _work(element: ElementTree.Element) -> int:
    """How many elements ziamath lays out for this MathML. It does each row twice, so nesting doubles the work."""
    times = 1 if element.tag.endswith(_LAID_OUT_ONCE) else 2
    return 1 + times * sum(map(_work, element))


@lru_cache(maxsize=256)
def outline(tex: str) -> Outline | None:
    """None if it does not parse, or is nested too deeply to be typeset at once."""
    import ziamath
    from ziamath.tex import tex2mml

    braces = re.sub(r"\\.", "", tex)
    if _REFUSED.search(tex) or braces.count("{") != braces.count("}"):
        return None
    try:
        with TYPESETTING:
            ziamath.config.svg2 = False
            mathml = tex2mml(tex)
            has_unknown_command = re.search(r">\\[a-zA-Z]", mathml)
            if has_unknown_command or _work(ElementTree.fromstring(mathml)) > _MOST_WORK:
                return None
            drawing = ziamath.Latex(tex, size=_SIZE, inline=True).svgxml()
    except Exception:  # its parsers raise all kinds
        return None
    scale = 1.12 / _SIZE  # its letters are small beside those of the text
    left, top, width, height = (float(number) * scale for number in drawing.attrib["viewBox"].split())
    shapes = tuple(filter(None, (tuple(_shape(element, scale)) for element in drawing.iter())))
    return Outline(tex, shapes, left + width, -top, top + height) if shapes and height < 5 else None


def parts(text: str) -> list[str | Outline]:
    found, done = list[str | Outline](), 0
    for match in _BETWEEN.finditer(text):
        raise_if_cancelled()
        if not _PRICE.match(match[1]) and (typeset := outline(match[1])):
            found += [text[done : match.start()], typeset]
            done = match.end()
    return [part for part in (*found, text[done:]) if part]


def _words(text: str, width: float, measure: Measure, bold: bool) -> Iterator[list[str | Outline]]:
    """What stays together. A word that is too long for a line, as in a script without spaces, is taken apart."""
    word = list[str | Outline]()
    for part in parts(text):
        for piece in re.findall(r"\S+\s*|\s+", part) if isinstance(part, str) else [part]:
            if isinstance(piece, str) and measure(piece.rstrip(), bold) > width:
                yield word
                yield from (list[str | Outline](character) for character in piece)
                word = []
                continue
            word.append(re.sub(r"\s+", " ", piece) if isinstance(piece, str) else piece)
            if isinstance(piece, str) and piece[-1].isspace():
                yield word
                word = []
    yield word


def flowed(text: str, width: float, measure: Measure, bold: bool = False) -> tuple[list[Piece], float]:
    """Set in lines so wide, in ems. Also their height."""

    def size(part: str | Outline) -> float:
        return measure(part, bold) if isinstance(part, str) else min(part.width, width)

    lines, used = [list[str | Outline]()], 0.0
    for word in filter(None, _words(text, width, measure, bold)):
        if lines[-1] and used + sum(map(size, word)) > width:
            lines.append([])
            used = 0.0
        used += sum(map(size, word))
        for part in word:
            if isinstance(part, str) and lines[-1] and isinstance(before := lines[-1][-1], str):
                lines[-1][-1] = before + part
            else:
                lines[-1].append(part)
    pieces, top = [], 0.0
    for line in filter(None, lines):
        formulas = [part for part in line if isinstance(part, Outline)]
        baseline, left = top + max([BASELINE, *(formula.ascent for formula in formulas)]), 0.0
        for part in line:
            pieces.append(Piece(part, left, baseline, 1.0 if isinstance(part, str) else size(part) / part.width))
            left += size(part)
        top = baseline + max([LINE - BASELINE, *(formula.depth for formula in formulas)])
    return pieces, top
