"""Fits whose regressors are fixed, and whose response is linear in independent draws.

The estimate is Σwᵢyᵢ. Carrying those weights back through the model gives its weight on every draw.
"""

import math
from collections.abc import Mapping

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.streams import BlockStreams
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Fits
from simcore.model.arithmetic import accumulate, stationary_start
from simcore.model.evaluation import Scope
from simcore.model.expressions import Call, Draw, Expr, Name, Number, Past, Varies, uses_past
from simcore.model.functions import varies
from simcore.model.laws import LAWS
from simcore.model.process import Process
from simcore.theory import distributions
from simcore.theory.predictions import ROUNDING, Prediction, Theory


class _NotLinear(Exception):
    pass


def _fixed(*exprs: Expr) -> bool:
    return not any(Varies.SAMPLE in varies(expr) or uses_past(expr) for expr in exprs)


class _Moments:
    """Of a weighted sum. Weights have the shape (groups, times)."""

    def __init__(self, process: Process, seed: int) -> None:
        self._process, self._seed = process, seed
        self._scope = Scope(process.fixed_columns(seed), process.n, process.groups)
        self._waiting: dict[str, Floats] = {}  # on variables that are yet to be taken apart
        self._on_past: dict[int, Floats] = {}  # by the steps back
        self.mean = self.size = self.normal_variance = self.other_variance = 0.0

    def of(self, expr: Expr, weights: Floats) -> None:
        self._carry(expr, weights)
        for variable in reversed(self._process.variables):
            if variable.name not in self._waiting:
                continue
            own = self._waiting.pop(variable.name)
            self._carry(variable.expr, self._with_future(variable.expr, variable.start, own) if variable.start else own)

    def _with_future(self, expr: Expr, start: Expr, weights: Floats) -> Floats:
        """In a recursion, each value also takes on the weight of the later ones that use it."""
        step, total = _Moments(self._process, self._seed), weights.copy()
        step._carry(expr, np.ones_like(weights))
        for time in reversed(range(self._scope.size)):
            raise_if_cancelled()
            for back, factors in step._on_past.items():
                if time >= back:
                    total[:, time - back] += factors[:, time] * total[:, time]
        for back, factors in step._on_past.items():
            self._carry_to_start(start, (factors * total)[:, :back].sum(axis=1))
        return total

    def _times(self, weights: Floats, values: Floats) -> Floats:
        """A value that has no weight may be missing."""
        return np.where(weights == 0, 0, weights * self._scope.by_group(np.asarray(values, float))[0])

    def _add(self, terms: Floats) -> None:
        self.mean, self.size = self.mean + float(terms.sum()), self.size + float(np.abs(terms).sum())

    def _carry(self, expr: Expr, weights: Floats) -> None:
        value = self._scope.value
        match expr:
            case _ if not weights.any():
                pass
            case _ if _fixed(expr):
                self._add(self._times(weights, value(expr)))
            case Name(name):
                self._waiting[name] = self._waiting.get(name, 0) + weights
            case Past(steps):
                self._on_past[steps] = self._on_past.get(steps, 0) + weights
            case Draw():
                self._draw(expr, weights)
            case Call("+" | "-" as sign, (a, b)):
                self._carry(a, weights)
                self._carry(b, weights if sign == "+" else -weights)
            case Call("negative", (a,)):
                self._carry(a, -weights)
            case Call("*", (a, b)) if _fixed(a) or _fixed(b):
                factor, rest = (a, b) if _fixed(a) else (b, a)
                self._carry(rest, self._times(weights, value(factor)))
            case Call("/", (a, b)) if _fixed(b):
                self._carry(a, self._times(weights, 1 / value(b)))
            case Call("ifelse", (test, yes, no)) if _fixed(test):
                self._carry(yes, self._times(weights, value(test) != 0))
                self._carry(no, self._times(weights, value(test) == 0))
            case Call("lag", (series, Number(steps), before)):
                padded = np.pad(weights, ((0, 0), (0, int(steps))))
                self._carry(series, padded[:, int(steps) :])
                self._carry_to_start(before, padded[:, int(steps) - 1])
            case Call("recursion" | "ar1" as name, (innovations, factor, *before)):
                rho = float(value(factor))
                moved = accumulate(weights[:, ::-1].copy(), rho)[:, ::-1]
                if name == "ar1":
                    moved[:, 0] *= stationary_start(rho)
                else:
                    self._carry_to_start(before[0], rho * moved[:, 0])
                self._carry(innovations, moved)
            case _:
                raise _NotLinear

    def _carry_to_start(self, start: Expr, weights: Floats) -> None:
        self._carry(start, np.pad(weights[:, None], ((0, 0), (0, self._scope.size - 1))))

    def _draw(self, draw: Draw, weights: Floats) -> None:
        args = draw.args
        if draw.law in ("normal", "laplace"):
            self._carry(args[0], weights)
            args = (Number(0), args[1])
        if not _fixed(*args):
            raise _NotLinear
        mean, sd = LAWS[draw.law].moments(*map(self._scope.value, args))
        self._add(self._times(weights, mean))
        shared = tuple(axis for axis, kind in enumerate((Varies.GROUP, Varies.TIME)) if kind not in draw.level)
        loads = self._times(weights, sd).sum(axis=shared).ravel()
        if draw.law == "normal":
            self.normal_variance += float(dot(loads, loads))
        else:
            self.other_variance += float(dot(loads, loads))


def _weights(process: Process, estimator: Estimator, parts: Mapping[int, Expr], seed: int) -> Floats:
    """They are the same in every sample, so any one will give them."""
    sample = process.draw(BlockStreams(seed, "pilot", 0, 1))
    fit, scope = Fits(sample, [estimator]).fitted(estimator.problem), Scope(sample.columns, sample.n, sample.groups)
    if not all(np.isfinite(fit.solution.coefficient(term)).all() for term in parts):
        raise _NotLinear
    total = sum(fit.solution.weights(term) * scope.value(factor) for term, factor in parts.items())
    return np.pad((total * fit.rows.ones)[0].reshape(process.groups, -1), ((0, 0), (estimator.problem.skipped, 0)))


def weighted_sum(process: Process, estimator: Estimator, parts: Mapping[int, Expr], seed: int) -> Prediction | None:
    """Of a sum of coefficients. `parts` has the factor of each."""
    problem = estimator.problem
    design = [
        *problem.regressors,
        *problem.instruments,
        *problem.absorb,
        *filter(None, (problem.weights, problem.where)),
    ]
    if not estimator.method.is_linear or not _fixed(*design, *parts.values()):
        return None
    moments = _Moments(process := process.needed_for(*problem.inputs, *parts.values()), seed)
    try:
        moments.of(problem.response, _weights(process, estimator, parts, seed))
    except _NotLinear:
        return None
    variance, tolerance = moments.normal_variance + moments.other_variance, ROUNDING * moments.size
    if not math.isfinite(moments.mean) or variance <= (1e3 * tolerance) ** 2 + 1e-25:
        return None
    mean = Theory(moments.mean if abs(moments.mean) > tolerance else 0.0, "exact")
    if not math.isfinite(variance):
        return Prediction(mean, tolerance=tolerance)
    if moments.other_variance > 1e-20 * variance:
        return Prediction(mean, variance=Theory(variance, "exact"), tolerance=tolerance)
    shape = distributions.normal().placed(mean.value or 0.0, math.sqrt(variance))
    return Prediction(mean, mean, Theory(variance, "exact"), shape, tolerance)
