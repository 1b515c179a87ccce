"""Tests of means: R's t.test and oneway.test."""

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.kernels.verdict import Verdict, f_verdict, t_verdict
from simcore.estimators.rows import Rows
from simcore.model import arithmetic
from simcore.model.expressions import Expr

Summary = tuple[Floats, Floats, Floats]  # the count, the mean, and the sum of squares about it


def _by_group(rows: Rows) -> Summary:
    """Each in the shape (replications, groups). An empty group has 0 for all three."""
    assert rows.problem.groups is not None
    groups, y = rows.groups(rows.problem.groups), rows.values(rows.problem.response)
    counts = groups.sums(rows.ones)
    means = groups.sums(y * rows.ones) / np.maximum(counts, 1)
    squares = groups.sums(groups.less(y, means) ** 2 * rows.ones)
    is_constant = squares <= 1e-28 * counts * means**2  # but for rounding
    return np.broadcast_to(counts, means.shape), means, squares * ~is_constant


def _of_variable(rows: Rows, expr: Expr) -> Summary:
    """Over the rows in which it is defined, whether or not another variable is."""
    values = rows.batch.column(expr, rows.problem.skipped).values
    if rows.problem.where:
        values = np.where(rows.values(rows.problem.where) != 0, values, np.nan)
    count, mean = np.isfinite(values).sum(axis=1), arithmetic.average(values)
    squares = arithmetic.total((values - mean) ** 2)[:, 0]
    return count, mean[:, 0], squares * (squares > 1e-28 * count * mean[:, 0] ** 2)


def _two_groups(rows: Rows) -> tuple[Summary, Summary]:
    """The lower value's first. A sample with another number of groups has undefined means."""
    counts, means, squares = _by_group(rows)
    means = np.where(np.count_nonzero(counts, axis=1, keepdims=True) == 2, means, np.nan)
    samples = np.arange(len(counts))
    first = np.argmax(counts > 0, axis=1)
    last = counts.shape[1] - 1 - np.argmax(counts[:, ::-1] > 0, axis=1)
    return (
        (counts[samples, first], means[samples, first], squares[samples, first]),
        (counts[samples, last], means[samples, last], squares[samples, last]),
    )


def _variance_and_df(first: Summary, second: Summary, is_pooled: bool) -> tuple[Floats, Floats]:
    """Of the difference of two means."""
    (n1, _, squares1), (n2, _, squares2) = first, second
    if is_pooled:
        return (squares1 + squares2) / (n1 + n2 - 2) * (1 / n1 + 1 / n2), n1 + n2 - 2
    v1, v2 = squares1 / (n1 - 1) / n1, squares2 / (n2 - 1) / n2
    return v1 + v2, (v1 + v2) ** 2 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1))


def t_test(rows: Rows) -> Verdict:
    """Of one mean, or of the difference between two groups or two variables."""
    problem = rows.problem
    if problem.groups or problem.regressors:
        first, second = (
            _two_groups(rows)
            if problem.groups
            else (_of_variable(rows, x) for x in (problem.response, *problem.regressors))
        )
        estimate = first[1] - second[1]
        variance, df = _variance_and_df(first, second, is_pooled=bool(problem.number("var.equal")))
    else:
        count, estimate, squares = _of_variable(rows, problem.response)
        variance, df = squares / (count - 1) / count, count - 1
    error = np.sqrt(np.where(variance > 0, variance, np.nan))
    return t_verdict((estimate - problem.number("mu")) / error, error, df, side=problem.number("alternative"))


def oneway_test(rows: Rows) -> Verdict:
    """That the means of all groups are equal: the usual F, or Welch's (1951)."""
    counts, means, squares = _by_group(rows)
    is_present = counts > 0
    df1 = is_present.sum(axis=1) - 1
    if rows.problem.number("var.equal"):
        df = counts.sum(axis=1) - df1 - 1
        weights = counts / (squares.sum(axis=1) / df)[:, None]
        correction = 1
    else:
        weights = np.where(is_present, counts * (counts - 1) / squares, 0)
        shares = weights / weights.sum(axis=1, keepdims=True)
        doubt = np.sum(np.where(is_present, (1 - shares) ** 2 / (counts - 1), 0), axis=1) / (df1 * (df1 + 2))
        df = 1 / (3 * doubt)
        correction = 1 + 2 * (df1 - 1) * doubt
    centre = dot(weights, means) / weights.sum(axis=1)
    return f_verdict(dot(weights, (means - centre[:, None]) ** 2) / df1 / correction, df1, df)
