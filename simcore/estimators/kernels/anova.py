"""The test that a larger fit adds nothing to a smaller one on the same rows."""

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.fitted import Fitted
from simcore.estimators.inference import wald_statistic
from simcore.estimators.kernels.glm import GeneralisedFit
from simcore.estimators.kernels.line import values_of
from simcore.estimators.kernels.stacked import design_of
from simcore.estimators.kernels.verdict import Verdict, chi_square_verdict, f_verdict
from simcore.estimators.matrices import along
from simcore.estimators.problem import Errors, Problem
from simcore.estimators.rows import Rows


def _wald(smaller: Problem, large: Fitted, errors: Errors) -> tuple[Floats, Floats, Floats]:
    """Wald's χ², its number of restrictions, and their influence. It needs the smaller model's columns, and no fit."""
    rows, solution, basis = large.rows, large.solution, large.solution.basis
    scale, target = np.ones(()), values_of(rows.prepared(rows.problem.response))
    if isinstance(solution, GeneralisedFit):
        scale, target = solution.working_root, solution.index * rows.ones + 0 * solution.coefficients[0][:, None]

    # In terms of the larger model's basis, the restrictions are the directions that the smaller one lacks.
    columns = [rows.ones] * smaller.intercept + [values_of(rows.prepared(x)) for x in smaller.regressors]
    beyond, count = np.eye(basis.shape[-2]), np.asarray(solution.rank)
    if columns:
        inner = design_of([along(basis, column * scale) for column in columns], intercept=False, ones=None)
        beyond, count = beyond - inner.orthonormal.mT @ inner.orthonormal, count - inner.rank
    influence = beyond @ basis
    covariance = ERRORS[errors.kind].covariance(large.sandwich(errors), influence)
    return wald_statistic(along(influence, target * scale), covariance, count), count, influence


def f_test(rows: Rows, small: Fitted, large: Fitted) -> Verdict:
    """From the two sums of squares."""
    df1 = small.df - large.df
    return f_verdict((small.solution.rss - large.solution.rss) / df1 / large.dispersion, df1, large.df)


def likelihood_ratio_test(rows: Rows, small: Fitted, large: Fitted) -> Verdict:
    assert isinstance(small.solution, GeneralisedFit) and isinstance(large.solution, GeneralisedFit)
    restrictions = large.solution.first_rank - small.solution.first_rank
    return chi_square_verdict(small.solution.deviance - large.solution.deviance, restrictions)


def wald_test(rows: Rows, large: Fitted) -> Verdict:
    """With the larger fit's own errors: as χ² where its coefficients have z tests, and else as F."""
    errors = rows.problem.errors or Errors()
    statistic, count, influence = _wald(rows.problem, large, errors)
    if errors.uses_normal:
        return chi_square_verdict(statistic, count)
    f, df = ERRORS[errors.kind].as_f(statistic, count, large.sandwich(errors), influence)
    return f_verdict(f, count, df)
