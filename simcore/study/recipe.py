"""What an experiment computes, in the small language that R and Python have in common.

That is `name = expression`, with arithmetic, `**`, comparisons, and the functions in scripts/functions.py.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

FIT = ("sxx = sum((x - mean(x))**2)", "slope = sum((x - mean(x)) * y) / sxx", "intercept = mean(y) - slope * mean(x)")
FIT_WITH_ERROR = (
    *FIT,
    "residual = y - intercept - slope * x",
    "s2 = sum(residual**2) / (n - 2)",
    "se = sqrt(s2 / sxx)",
)


@dataclass(frozen=True)
class Recipe:
    steps: Sequence[str]  # for each sample, given n, x and y
    results: Mapping[str, str]  # QUANTITY.STATISTIC → an expression in the values of all samples
    constants: Mapping[str, tuple[float, str]] = field(default_factory=dict)  # name → value and meaning


MOMENTS = Recipe(
    FIT,
    {
        "intercept.mean": "mean(intercept)",
        "intercept.variance": "var(intercept)",
        "slope.mean": "mean(slope)",
        "slope.variance": "var(slope)",
    },
)
