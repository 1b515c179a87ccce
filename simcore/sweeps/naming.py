"""A result's name, CELL.QUANTITY.STATISTIC, in words. A part that is not listed here reads as it is spelt."""

from typing import NamedTuple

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
    **{f"s{pair}": f"sum S{pair}" for pair in ("xx", "xy", "yy")},
    **{f"ss_{part}": f"{part} sum of squares" for part in ("model", "residual", "total")},
}
REJECTED, COVERAGE = "share rejected", "coverage"


class Description(NamedTuple):
    title: str
    axis: str
    cell: str


def describe(name: str) -> Description:
    cell, quantity, statistic, *kind = name.split(".")
    of, where = _QUANTITIES.get(quantity, f"the {quantity.replace('_', ' ')}"), _CELLS.get(cell, cell)
    if quantity == "power":
        return Description(f"Power at point {statistic.removeprefix('point')} of the curve", REJECTED, where)
    if statistic == "rejection":
        return Description(" ".join([*kind, "test of", of]), REJECTED, where)
    axis = _STATISTICS.get(statistic, statistic.replace("_", " "))
    return Description(f"{axis} of {of}", axis, where)


def titles(names: list[str]) -> dict[str, str]:
    """The cell is mentioned only where there are several."""
    described = {name: describe(name) for name in names}
    several = len({one.cell for one in described.values()}) > 1
    return {name: one.title[0].upper() + one.title[1:] + f", {one.cell}" * several for name, one in described.items()}
