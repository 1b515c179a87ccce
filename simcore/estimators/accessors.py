"""One row for each thing that a model can ask of a fit or a test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators import row_values
from simcore.estimators.fitted import Fitted
from simcore.estimators.kernels.verdict import Verdict
from simcore.estimators.problem import Errors
from simcore.model.expressions import FromFit


@dataclass(frozen=True, kw_only=True)
class Accessor:
    value: Callable[[Fitted, Errors, FromFit], Floats] | None = None  # without one, binding writes it out
    meaning: str = ""  # without one, only binding writes it
    of_term: bool = False
    in_rows: bool = False  # it has a value in each row


def _of_solution(name: str) -> Callable[[Fitted, Errors, FromFit], Any]:
    return lambda fit, errors, asked: getattr(fit.solution, name)


def _p(fit: Fitted, errors: Errors, asked: FromFit) -> Floats:
    return fit.solution.p if isinstance(fit.solution, Verdict) else fit.p(asked.term, errors)


def _its_argument(fit: Fitted, errors: Errors, asked: FromFit) -> Floats:
    """For what binding has written out, and whose name tells the rules on moments more than that sum does."""
    return fit.rows.batch.scope.value(asked.args[0])


def _se(fit: Fitted, errors: Errors, asked: FromFit) -> Any:
    return fit.solution.error if isinstance(fit.solution, Verdict) else fit.standard_error(asked.term, errors)


def _df(fit: Fitted, errors: Errors, asked: FromFit) -> Floats:
    return fit.solution.df if isinstance(fit.solution, Verdict) else fit.test_df(asked.term, errors)


def _inflation(fit: Fitted, errors: Errors, asked: FromFit) -> Floats:
    inflation = fit.solution.inflation(asked.term) + 0 * fit.solution.coefficient(asked.term)
    return np.where(fit.solution.is_dropped(asked.term), np.nan, inflation)


WRITTEN_OUT = ("cooks.distance", "rstandard", "rstudent")  # each has its value as its argument
ACCESSORS: Mapping[str, Accessor] = {
    "coef": Accessor(
        value=lambda fit, errors, asked: fit.solution.coefficient(asked.term),
        meaning="a coefficient, as in coef(line, x)",
        of_term=True,
    ),
    "se": Accessor(
        value=_se,
        meaning="the standard error of a coefficient",
        of_term=True,
    ),
    "p": Accessor(value=_p, meaning="the two-sided p-value of a coefficient against 0, or p(test)", of_term=True),
    "confint": Accessor(  # its argument is the share of the confidence that lies below the end that is wanted
        value=lambda fit, errors, asked: fit.bound(asked.term, errors, fit.rows.batch.scope.value(asked.args[0])),
        meaning="a coefficient’s interval. Add [1] for its low end, or [2] for its high end",
        of_term=True,
    ),
    "vif": Accessor(value=_inflation, meaning="the variance inflation factor of a coefficient", of_term=True),
    "infinite": Accessor(value=lambda fit, errors, asked: fit.solution.infinite(asked.term), of_term=True),
    "predict": Accessor(
        value=lambda fit, errors, asked: row_values.predictions(fit.solution, fit.rows.batch, asked.args),
        meaning="the fitted mean at these values, with any other regressor as it is in each row; also takes folds = 5",
    ),
    "from_other_folds": Accessor(  # its term is the number of folds, and its first argument each row's fold
        value=lambda fit, errors, asked: row_values.from_other_folds(fit, asked.args[0], asked.term, asked.args[1:]),
        in_rows=True,
    ),
    "resid": Accessor(
        value=lambda fit, errors, asked: row_values.residuals(fit),
        meaning="y less the fitted value, in each row that the fit uses",
        in_rows=True,
    ),
    "hatvalues": Accessor(
        value=lambda fit, errors, asked: row_values.leverages(fit),
        meaning="the leverage of each row that the fit uses",
        in_rows=True,
    ),
    "fitted": Accessor(meaning="the fitted mean, in each row that the fit uses", in_rows=True),
    "cooks.distance": Accessor(value=_its_argument, meaning="how far the fit moves without each row", in_rows=True),
    "rstandard": Accessor(value=_its_argument, meaning="each residual over its standard error", in_rows=True),
    "rstudent": Accessor(
        value=_its_argument, meaning="each residual over its standard error, with s from the other rows", in_rows=True
    ),
    "r2": Accessor(value=lambda fit, errors, asked: fit.r_squared(adjusted=False), meaning="R²"),
    "adj_r2": Accessor(
        value=lambda fit, errors, asked: fit.r_squared(adjusted=True),
        meaning="R², adjusted for the number of coefficients",
    ),
    "rss": Accessor(value=_of_solution("rss"), meaning="the residual sum of squares"),
    "sigma": Accessor(
        value=lambda fit, errors, asked: np.sqrt(fit.solution.rss / fit.df),
        meaning="the residual standard deviation s",
    ),
    "f": Accessor(value=lambda fit, errors, asked: fit.f(), meaning="the classical F for all slopes being 0"),
    "deviance": Accessor(value=_of_solution("deviance"), meaning="that of a logit, probit or Poisson fit"),
    "icc": Accessor(
        value=_of_solution("intraclass_correlation"),
        meaning="the random intercept’s share of the unexplained variance",
    ),
    "statistic": Accessor(value=_of_solution("statistic"), meaning="the t, F or χ² of a test"),
    "df": Accessor(value=_df, meaning="the degrees of freedom of its tests; for an F, those of the denominator"),
    "df1": Accessor(value=_of_solution("df1"), meaning="how many restrictions a test has"),
    "dropped": Accessor(
        value=lambda fit, errors, asked: fit.rows.dropped,
        meaning="how many rows it drops for an undefined value",
    ),
}
