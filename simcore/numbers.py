"""Numbers as people type and read them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from simcore.errors import InputError, quoted

UNDEFINED = "–"
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, _]\d{3})+", re.ASCII)


@dataclass(frozen=True)
class Range:
    """The legal values of a number, and the typical ones that its slider covers."""

    low: float
    high: float
    typical: tuple[float, float]
    whole: bool = False
    log: bool = False

    def parse(self, raw: object, name: str) -> float:
        text = str(raw).strip().replace("−", "-")
        if _GROUPED.fullmatch(text):
            if not self.whole and text.count(",") == 1:
                either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
                raise InputError(f"{name}: {quoted(raw)} could mean {either}. Type one of those.")
            text = re.sub("[, _]", "", text)
        text = text.replace(",", ".")
        if len(text) > 100 or not _PLAIN.fullmatch(text):
            raise InputError(f"{name} must be a number, not {quoted(raw)}.")
        value = float(text)
        if not self.low <= value <= self.high:
            raise InputError(f"{name} must be {self}, not {quoted(raw)}.")
        if self.whole and value != int(value):
            raise InputError(f"{name} must be a whole number, not {quoted(raw)}.")
        return int(value) if self.whole else value + 0.0

    def __str__(self) -> str:
        return f"from {readable(self.low, 10)} to {readable(self.high, 10)}"


def typed(value: float) -> str:
    """The shortest text that parses back to exactly this value."""
    return repr(float(value)).removesuffix(".0")


def readable(value: float | None, digits: int = 5) -> str:
    """At most `digits` significant digits, though a whole part is never rounded away."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    if not 1e-6 <= abs(value) < 1e13:
        return f"{value:.{digits}g}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def digits_for(value: float, error: float | None) -> int:
    """The significant digits of `value` that reach the second digit of its error."""
    if not (error and value and math.isfinite(error) and math.isfinite(value)):
        return 5
    return min(15, max(1, math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2))


def with_error(value: float, error: float | None) -> str:
    """ "2.1987 ± 0.0013": the error to two digits and the value to match."""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if not (error and math.isfinite(error) and math.isfinite(value)):
        return readable(value)
    decimals = 1 - math.floor(math.log10(error))
    if not -6 <= decimals <= 9:
        return f"{readable(value, digits_for(value, error))} ± {readable(error, 2)}"
    return f"{value:z,.{max(decimals, 0)}f} ± {error:,.{max(decimals, 0)}f}".replace("-", "−")


def percent(share: float) -> str:
    return f"{readable(100 * share, 6)}%"


def tex(value: float | None, digits: int = 5) -> str:
    """A number inside a typeset formula."""
    text = readable(value, digits).replace("−", "-").replace(",", r"\,")
    mantissa, _, exponent = text.partition("e")
    if exponent:
        return rf"{mantissa}\times 10^{{{int(exponent)}}}"
    return r"\text{undefined}" if text == UNDEFINED else text


def listed(rows: Sequence[int], most: int = 10) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(map(str, rows[:most]))}{more}"
