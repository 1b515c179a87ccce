"""A result's key in words. A part that is not listed here reads as it is spelt."""

from collections.abc import Sequence
from typing import NamedTuple

from simcore.figure.results import Result, ResultKey

_CELLS = {
    "fixed": "fixed x",
    "random": "random x",
    "ladder": "one large sample",
    "m1": "m = 1",
    "m10": "mean of 10",
    "m1000": "mean of 1,000",
    "data": "the data",
    "permutation": "permutation test",
    **{method: f"{method} bootstrap" for method in ("pairs", "residual", "wild")},
}
_QUANTITIES = {
    "centred": "the intercept with x centred",
    "confidence": "the confidence band",
    "differences": "the slope of differences",
    "end_point": "the end-point slope",
    "first_stage": "the first stage",
    "huber": "Huber’s slope",
    "iv": "the IV slope",
    "joint": "both slopes",
    "long": "the slope with z included",
    "prediction": "the prediction band",
    "raw": "intercept and slope",
    "rss_n": "RSS/n",
    "rss_n1": "RSS/(n − 1)",
    "rss_n2": "RSS/(n − 2)",
    "slope_z": "the slope of z",
    "slopes": "the two slopes",
    "two_group": "the two-group slope",
    "vif": "the variance inflation",
    "wls": "the weighted slope",
    "anova": "the fit",
}
_STATISTICS = {
    "ci_high": "upper interval end",
    "ci_low": "lower interval end",
    "claimed_variance": "classically claimed variance",
    "f": "F ratio",
    "inside": "share in the funnel",
    "mse": "mean squared error",
    "p": "p-value",
    "quantile_high": "upper quantile",
    "quantile_low": "lower quantile",
    "r_squared": "R²",
    "s": "residual sd",
    "se": "standard error",
    "t": "t ratio",
    **{f"point{i}": f"at point {i}" for i in range(1, 8)},
    **{f"s{pair}": f"sum S{pair}" for pair in ("xx", "xy", "yy")},
    **{f"ss_{part}": f"{part} sum of squares" for part in ("model", "residual", "total")},
}
REJECTED, COVERAGE = "share rejected", "coverage"


class Description(NamedTuple):
    key: ResultKey
    title: str
    axis: str


def _what(key: ResultKey, typed: bool) -> tuple[str, str]:
    """A title and the label of an axis."""
    of = _QUANTITIES.get(key.quantity, f"the {key.quantity.replace('_', ' ')}")
    if typed and key.source == "report" and not key.statistic:
        return key.quantity, key.quantity
    if typed:
        of = key.quantity if key.source == "watch" else f"the coefficient of {key.quantity}"
    statistic = _STATISTICS.get(key.statistic, key.statistic.replace("_", " "))
    if key.quantity == "power" and not typed:
        return f"Power {statistic} of the curve", REJECTED
    if key.statistic == "rejection":
        return f"{key.variant} test of {of}".strip(), REJECTED
    return f"{statistic} of {of}", statistic


def describe(results: Sequence[Result], typed: bool, captioned: bool) -> dict[str, Description]:
    """By name. The source is mentioned only where there are several. A `typed` model's names stay as they are.

    `captioned` results come from a tab's own model, whose names are not meant to be read.
    """
    several, described = len({result.key.source for result in results}) > 1, {}
    for result in results:
        key = result.key
        (title, axis), source = _what(key, typed), key.source if typed else _CELLS.get(key.source, key.source)
        title = title[0].upper() + title[1:] + (f", {source}" if several else "") + (key.at and f", at {key.at}")
        described[str(key)] = Description(key, result.caption.replace("\xa0", " ") if captioned else title, axis)
    return described
