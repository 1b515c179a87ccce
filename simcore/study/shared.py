"""Settings that experiments of every kind share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simcore.numbers import Range
from simcore.study.settings import Choice, Flag, Number, Param

LOG_M = Flag("log", "Log axis for m", True, display=True, shared=True)
TEXTBOOK = Flag("textbook", "Large-sample formula too", False, display=True, shared=True)
QUANTILE = Choice("quantile", "Critical value", "t", {"t": "From t", "normal": "From the normal"}, display=True)
TEXTBOOK_LABEL = "Large-n formula"


def bins(default: int = 50) -> Number:
    return Number("bins", "Bins", default, Range(5, 500, (10, 100), whole=True), display=True, shared=True)


def level(default: float, label: str = "Level") -> Number:
    return Number("level", label, default, Range(0.001, 0.999999, (0.5, 0.99)), display=True)


def altered(params: Sequence[Param], key: str, **changes: Any) -> list[Param]:
    return [replace(param, **changes) if param.key == key else param for param in params]


def departure(key: str, label: str, default: float, allowed: Range, symbol: str = "") -> Number:
    """How far an assumption is broken. The equations and the foot of a slide both state it."""
    return Number(key, label, default, allowed, symbol=symbol, in_words=True, in_gist=True)
