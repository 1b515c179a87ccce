"""Where a library can be trusted to fit as Betahat does, and how long it takes."""

from collections.abc import Sequence

import numpy as np

from simcore.engine.streams import BlockStreams
from simcore.estimators.bind_fit import count_of_groups
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Problem
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr, Varies
from simcore.model.functions import varies
from simcore.model.process import Process
from simcore.scripts.expressions import Code
from simcore.scripts.languages import R

_PILOT_NUMBERS, _PILOT = 200_000, 50
_RARE = 30  # rows; a value that is in fewer may be missing from some sample
_INDEPENDENT = 1e-5  # of a column's length must be left by the others; lm() drops it below 1e-7
_MOST_EFFECTS = 300


def _is_sound(table: np.ndarray, weights: np.ndarray, intercept: bool, random: Sequence[bool]) -> bool:
    """`table` has the response and then the regressors, in the rows that one sample uses."""
    x = np.column_stack([np.ones((len(table), int(intercept))), table[:, 1:]]) * np.sqrt(weights)[:, None]
    if not np.isfinite(table).all() or len(x) < x.shape[1] + 2 or weights.max() > 1e12 * weights.min():
        return False
    for values, is_random in zip(table.T[1:], random, strict=True):
        counts = np.unique(values, return_counts=True)[1]
        if (len(counts) < 3 and not intercept) or (is_random and counts.max() > max(len(values) - _RARE, 2)):
            return False
    both = np.column_stack([x, table[:, 0] * np.sqrt(weights)])
    basis, triangle = np.linalg.qr(both)
    leverage = (basis[:, :-1] ** 2).sum(axis=1).max()
    return bool((np.abs(np.diag(triangle)) > _INDEPENDENT * np.linalg.norm(both, axis=0)).all() and leverage < 1 - 1e-8)


def is_regular(problem: Problem, process: Process, seed: int) -> bool:
    """Whether a pilot finds every coefficient well determined. Otherwise the libraries each go their own way."""
    process = process.needed_for(*problem.inputs)
    count = max(min(_PILOT_NUMBERS // (process.n * len(problem.inputs)), _PILOT), 1)
    scope = Scope(process.draw(BlockStreams(seed, "pilot", 0, count)).columns, process.n, process.groups)

    def values(expr: Expr | None) -> np.ndarray:
        return np.broadcast_to(scope.value(expr) if expr else 1.0, (count, process.n))

    chosen = [Varies.SAMPLE in varies(expr) for expr in (problem.where, problem.weights) if expr]
    random = [any(chosen) or Varies.SAMPLE in varies(expr) for expr in problem.regressors]
    with np.errstate(all="ignore"):
        tables = np.stack([values(expr) for expr in (problem.response, *problem.regressors)], axis=-1)
        weights = values(problem.weights) * (np.abs(values(problem.where)) > 0)
        used = (weights > 0) & ~np.isnan(tables).any(axis=-1)
        if used.sum(axis=1).min() < (_RARE / 2 if np.ptp(used.sum(axis=1)) else 1) or np.isinf(weights).any():
            return False
        has_level = problem.intercept or bool(problem.absorb)
        return all(_is_sound(t[u], w[u], has_level, random) for t, w, u in zip(tables, weights, used, strict=True))


def can_show(problem: Problem, process: Process, seed: int) -> bool:
    """Whether both languages have a library that fits it and prints its table."""
    method = METHODS[problem.method]
    effects = sum(count_of_groups(process, effect, seed) for effect in problem.absorb)
    has_table = problem.method == "ols" or bool(method.family and not problem.weights)
    return has_table and effects <= _MOST_EFFECTS


def seconds(code: Code, problem: Problem, n: int) -> float:
    """About what one fit takes."""
    terms = len(problem.regressors) + 1
    return (0.0008 + 0.0001 * terms if isinstance(code.language, R) else 0.003 + 0.0005 * terms) + 3e-8 * n * terms**2
