"""Round positions along an axis and their labels, the same on screen and in files."""

import math
from functools import lru_cache

from simcore.figure.report import Axis, Limits
from simcore.numbers import readable

Ticks = list[tuple[float, str]]
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@lru_cache(maxsize=256)
def ticks(axis: Axis, limits: Limits, room: float, upright: bool) -> Ticks:
    """`room` is the axis's length in ems."""
    low, high = limits
    if axis.ticks is not None:
        return [tick for tick in axis.ticks if low <= tick[0] <= high]
    ladder = _log_choices(low, high) if axis.log and high > 10 * low else _linear_choices(low, high)
    chosen: Ticks = []
    for choice in ladder:  # from fine to coarse
        if chosen and len(choice) < 2:
            break
        chosen = choice
        if len(choice) < 2:
            break
        a, b = choice[-2][0], choice[-1][0]
        gap = math.log(min(b / a, 2 if b / a < 6 else math.inf), high / low) if axis.log else (b - a) / (high - low)
        if gap * room >= (1.7 if upright else max(3.0, 0.62 * max(len(label) for _, label in choice) + 1.0)):
            return chosen
    return _thinned(chosen, axis, limits, room, upright)


def _thinned(crowded: Ticks, axis: Axis, limits: Limits, room: float, upright: bool) -> Ticks:
    """On an axis too short for any round step, as many as have room."""
    kept: Ticks = []
    for value, label in crowded:
        if kept:
            last, before = kept[-1]
            gap = (
                math.log(value / last, limits[1] / limits[0]) if axis.log else (value - last) / (limits[1] - limits[0])
            )
            if gap * room < (1.2 if upright else 0.32 * len(label + before) + 0.2):
                continue
        kept.append((value, label))
    return kept


def _linear_choices(low: float, high: float) -> list[Ticks]:
    power = math.floor(math.log10((high - low) / 9))
    choices = []
    for factor, exponent in [(f, e) for e in (power, power + 1, power + 2) for f in (1, 2, 5)]:
        step = factor * 10.0**exponent
        if step >= (high - low) / 9:
            values = [k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
            choices.append([(value, _label(value, exponent)) for value in values])
    return choices


def _label(value: float, exponent: int) -> str:
    if -6 <= exponent <= 6 or value == 0:
        return f"{value:z,.{max(0, min(-exponent, 6))}f}".replace("-", "−") if abs(exponent) <= 6 else "0"
    digits = min(15, max(1, math.floor(math.log10(abs(value))) - exponent + 1))
    return f"{value:.{digits}g}".replace("-", "−")


def _log_choices(low: float, high: float) -> list[Ticks]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    plain = low > 5e-5 and high < 5e5

    def choice(factors: tuple[int, ...], every: int) -> Ticks:
        return [
            (f * 10.0**e, readable(f * 10.0**e) if plain or f > 1 else "10" + str(e).translate(_SUPERSCRIPT))
            for e in decades
            for f in factors
            if e % every == 0 and low * (1 - 1e-9) <= f * 10.0**e <= high * (1 + 1e-9)
        ]

    fine = [choice((1, 2, 5), 1)] if high < 300 * low else []
    return fine + [choice((1,), every) for every in (1, 2, 3, 5, 10, 50)]
