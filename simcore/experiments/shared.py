"""Settings that experiments of every kind share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simcore.experiments.settings import Choice, Flag, Number, Param, Slide
from simcore.numbers import Range

LOG_M = Flag("log", "Log axis for m", True, display=True, shared=True)
TEXTBOOK = Flag("textbook", "Large-sample formula too", False, display=True, shared=True)
QUANTILE = Choice("quantile", "Critical value", "t", {"t": "From t", "normal": "From the normal"}, display=True)
SLIDE = Slide("slide", "Take it out", 0, Range(0, 2, (0, 2)), display=True, shared=True)


def bins(default: int = 50) -> Number:
    return Number("bins", "Bins", default, Range(5, 500, (10, 100), whole=True), display=True, shared=True)


def level(default: float, label: str = "Level") -> Number:
    return Number("level", label, default, Range(0.001, 0.999999, (0.5, 0.99)), display=True)


def altered(params: Sequence[Param], key: str, **changes: Any) -> list[Param]:
    return [replace(param, **changes) if param.key == key else param for param in params]


def departure(key: str, label: str, default: float, allowed: Range, symbol: str = "") -> Number:
    """How far an assumption is broken. The equations and the foot of a slide both state it."""
    return Number(key, label, default, allowed, symbol=symbol, in_words=True, in_gist=True)


def sample_size(default: int, least: int = 10, most: int = 100_000, typical: int = 1000) -> Number:
    return Number(
        "n", "Sample size n", default, Range(least, most, (least, typical), whole=True, log=True), in_words=True
    )


def count(key: str, label: str, default: int, least: int, most: int, typical: int) -> Number:
    return Number(key, label, default, Range(least, most, (least, typical), whole=True, log=True), in_words=True)


def effect(key: str, label: str, default: float, reach: float = 3, symbol: str = "") -> Number:
    return Number(key, label, default, Range(-1000, 1000, (-reach, reach)), symbol=symbol, in_words=True)


def noise(default: float, least: float = 0.001) -> Number:
    return Number(
        "sigma", "Noise size σ", default, Range(least, 1000, (default / 10, 3 * default)), symbol="σ", in_words=True
    )
