"""Logit, probit and Poisson fits of one data set."""

import math
from collections.abc import Collection, Mapping

import numpy as np
import scipy

from simcore.engine.arrays import Floats, dot
from simcore.errors import InputError, quoted
from simcore.estimators.data.regression import Regression, Wald, chi_square_test
from simcore.estimators.groups import Groups
from simcore.estimators.kernels.glm import Family, GeneralisedFit
from simcore.lazy import lazy

MAX_NUMBERS = 20_000_000  # rows times coefficients


class GeneralisedRegression(Regression):
    """It is the weighted fit at which Newton's method ends, so its errors and tests are those of any regression.

    `root` is that of the working weights, and `residuals` are the working ones. Raises InputError.
    """

    family: Family

    def __init__(
        self,
        family: Family,
        regressors: Mapping[str, Floats],
        y: Floats,
        degree: int,
        intercept: bool,
        *,
        linear: Collection[str],
        weights: Floats | None,
        clusters: Groups | None,
    ) -> None:
        plain = Regression(regressors, y, degree, intercept, careful=False, linear=linear, weights=weights)
        if len(plain.terms) * plain.n > MAX_NUMBERS:
            size = f"{plain.n:,} rows times {len(plain.terms)} coefficients"
            raise InputError(f"{size} is past the limit of {MAX_NUMBERS:,} for this method.")
        self.family = family
        fit = self._solved(plain.rows_at(regressors), y, plain.root[None], intercept)
        if fit.is_separated[0] and np.ptp(y) == 0:
            raise InputError(f"The response is {y[0]:g} in every row, so this method has no estimate.")
        if fit.is_separated[0]:
            raise _separated([term for place, term in enumerate(plain.terms) if fit.infinite(place)[0]])
        self._index, self.deviance = fit.index[0], float(fit.deviance[0])
        scale = np.maximum(fit.working_root[0], 1e-100)
        working = {"linear": linear, "weights": plain.weights * scale**2, "clusters": clusters}
        super().__init__(regressors, self._index, degree, intercept, careful=False, **working)
        self.residuals = fit.residuals[0] / self.root
        self.y, self.weights, self.is_weighted = y, plain.weights, plain.is_weighted

    def _solved(self, columns: Floats, y: Floats, root: Floats, intercept: bool) -> GeneralisedFit:
        with np.errstate(all="ignore"):
            return GeneralisedFit(self.family, columns[None], y[None], root, intercept)

    def resampled(self, times: Floats) -> tuple[Floats, Floats]:
        """The solution of each resample, given how often it draws each row, and the sign of any infinite part of it.

        The solution is NaN where the outcomes separate.
        """
        fit = self._solved(self._columns, self.y, np.sqrt(times * self.weights), self.intercept)
        terms = range(len(self.terms))
        return np.column_stack(list(map(fit.coefficient, terms))), np.column_stack(list(map(fit.infinite, terms)))

    @lazy
    def _columns(self) -> Floats:
        return self.rows_at(self.regressors)

    @property
    def fitted(self) -> Floats:
        """The mean of each row's response."""
        return self.family.mean(self._index)

    @property
    def dispersion(self) -> float:
        return 1.0

    @property
    def uses_normal(self) -> bool:
        return not self.clusters

    @lazy
    def null_deviance(self) -> float:
        """With the intercept alone, or else with no coefficient."""
        if self.intercept:
            return float(self._solved(np.ones((1, self.n)), self.y, np.sqrt(self.weights)[None], True).deviance[0])
        return float(dot(self.family.deviances(np.zeros(self.n), self.y), self.weights))

    @property
    def pseudo_r_squared(self) -> float:
        """The share of the deviance that it explains. For a response of 0 and 1 that is McFadden's."""
        return 1 - self.deviance / self.null_deviance if self.null_deviance > 0 else math.nan

    @property
    def aic(self) -> float:
        """For a response of 0 and 1 the best possible likelihood is 1, and for counts it is that of each at itself."""
        best = scipy.special.xlogy(self.y, self.y) - self.y - scipy.special.gammaln(self.y + 1)
        return self.deviance - 2 * float(dot(best, self.weights)) * (self.family.law == "poisson") + 2 * len(self.terms)

    @property
    def likelihood_ratio(self) -> Wald:
        """The test that all slopes are zero."""
        return chi_square_test("classical", self.null_deviance - self.deviance, len(self.terms) - self.intercept)

    def notes(self, kind: str = "classical") -> list[str]:
        return self.notes_on_errors(kind)


def _separated(terms: list[str]) -> InputError:
    slopes = [quoted(term) for term in terms if term != "intercept"]
    if not slopes:
        return InputError("The fit does not settle, so it has no estimate.")
    return InputError(
        f"The outcomes are separated: the coefficient of {' and '.join(slopes[:4])} would be infinite, since it "
        "foretells some rows without fail. Leave that term out, or join its level with another."
    )
