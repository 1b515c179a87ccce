"""One row for each kind of standard error: how it is typed, and how its tests and intervals come about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from simcore.engine.arrays import Floats
from simcore.estimators.errors import sandwich
from simcore.estimators.errors.bell_mccaffrey import cr2, cr2_df, cr2_joint_df
from simcore.estimators.errors.sandwich import Sandwich
from simcore.estimators.inference import positive


@dataclass(frozen=True, kw_only=True)
class ErrorKind:
    title: str  # as in “clustered errors”
    covariance: Callable[[Sandwich, Floats], Floats]
    parameters: tuple[str, ...] = ()  # of lags, resamples and group. A group that comes second may be left out.
    example: str = ""  # its arguments
    meaning: str = ""
    df: Callable[[Sandwich, Floats], Floats] | None = None  # of each estimate, if it has its own
    joint_df: Callable[[Sandwich, Floats, Floats | int], Floats] | None = None  # of Hotelling's T², for several
    # From its error and t, from the percentiles of resamples, or by a test that gives no interval
    inference: Literal["error", "percentiles", "test"] = "error"
    effort: float = 0  # of each resample, in fits
    tests_jointly: bool = True  # anova can use its covariance

    def as_f(self, wald: Floats, count: Floats | int, fit: Sandwich, influence: Floats) -> tuple[Floats, Floats]:
        """The F for Wald's χ² of so many restrictions, and the degrees of freedom of its denominator."""
        if not self.joint_df:
            return wald / count, fit.test_df
        hotelling = self.joint_df(fit, influence, count)
        df = positive(hotelling - count + 1)
        return wald / count * df / hotelling, df


def _robust(fit: Sandwich, influence: Floats) -> Floats:
    return (sandwich.clustered if fit.clusters else sandwich.hc1)(fit, influence)


ERRORS: Mapping[str, ErrorKind] = {
    "classical": ErrorKind(title="classical", covariance=sandwich.classical),
    "HC0": ErrorKind(title="HC0", covariance=sandwich.hc0),
    "HC1": ErrorKind(title="HC1", covariance=sandwich.hc1),
    "HC2": ErrorKind(title="HC2", covariance=sandwich.hc2),
    "HC3": ErrorKind(title="HC3", covariance=sandwich.hc3),
    "newey_west": ErrorKind(
        title="Newey-West",
        covariance=sandwich.newey_west,
        parameters=("lags",),
        example="4",
        meaning="errors that allow for correlation over so many times",
    ),
    "prewhitened": ErrorKind(title="prewhitened", covariance=sandwich.newey_west, tests_jointly=False),
    "cluster": ErrorKind(
        title="clustered",
        covariance=sandwich.clustered,
        parameters=("group",),
        example="group",
        meaning="errors that allow for any correlation among rows with the same value of a variable",
    ),
    "CR2": ErrorKind(
        title="CR2",
        covariance=cr2,
        df=cr2_df,
        joint_df=cr2_joint_df,
        parameters=("group",),
        example="group",
        meaning="clustered errors that hold up with few clusters, with Bell and McCaffrey’s df",
    ),
    "bootstrap": ErrorKind(
        title="bootstrap",
        covariance=_robust,
        parameters=("resamples", "group"),
        example="499",
        meaning="resamples whole rows, or whole groups if given, for an error and a percentile interval",
        inference="percentiles",
        effort=1,
        tests_jointly=False,
    ),
    "wild": ErrorKind(
        title="wild bootstrap",
        covariance=_robust,
        parameters=("resamples", "group"),
        example="499",
        meaning="a p from random signs on the residuals of rows, or of groups if given. It has no interval",
        inference="test",
        effort=0.1,
        tests_jointly=False,
    ),
}
# Those that treat each row by itself, and take no arguments
ERROR_KINDS = ("classical", "HC0", "HC1", "HC2", "HC3")
