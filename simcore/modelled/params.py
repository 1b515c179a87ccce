"""Their usual settings. The limits keep every model, at every rung, within those of the language."""

from simcore.numbers import Range
from simcore.study.settings import Number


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
