"""Generalised linear models by Newton's method. At its end each is a weighted fit, whose errors are the model's."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.estimators.kernels.least_squares import MultipleFit
from simcore.estimators.kernels.stacked import StackedDesign, stacked
from simcore.estimators.matrices import combined
from simcore.estimators.rows import Rows
from simcore.lazy import lazy
from simcore.model.arithmetic import logistic
from simcore.model.mistakes import ModelError

_ROUNDS = 30  # where the outcomes are separated the steps never shrink, and after more rounds they are rounding
_TOLERANCE = 1e-5  # of the last step, which leaves an error of about its square
_SETTLED_BY = 12  # rounds. A coefficient that grows by a tenth after that is on its way to infinity.
_LARGEST_INDEX = 600  # whose exp is still a number
_TINY = 1e-300

Working = tuple[Floats, Floats]  # the root of each row's weight in a step, and its score over that


@dataclass(frozen=True, kw_only=True)
class Family:
    """Its functions take the index, which is the linear part of the model, and the response."""

    mean: Callable[[Floats], Floats]
    working: Callable[[Floats, Floats], Working]  # with the expected information, on which the errors rest
    newton: Callable[[Floats, Floats], Working] | None = None  # with the observed one, where that differs
    deviances: Callable[[Floats, Floats], Floats]  # of each row
    start: Callable[[Floats], Floats] = np.zeros_like  # an index to begin from, given the response
    is_legal: Callable[[Floats], NDArray[np.bool_]]
    legal: str  # the same in words
    mean_function: str  # the language's name for `mean`
    law: str  # the language's law that draws the response from that mean
    scale: str  # what the index is, in words


def _is_binary(y: Floats) -> NDArray[np.bool_]:
    return (y == 0) | (y == 1)


def _logit_working(index: Floats, y: Floats) -> Working:
    """In a form that stays exact where a probability rounds to 0 or 1."""
    signs = 2 * y - 1
    odds_against = np.exp(np.clip(index, -_LARGEST_INDEX, _LARGEST_INDEX) * (-0.5 * signs))  # the root of them
    return odds_against / (1 + odds_against**2), signs * odds_against


def _mills(z: Floats) -> Floats:
    """φ(z)/Φ(z), without overflow in either tail."""
    return math.sqrt(2 / math.pi) / scipy.special.erfcx(z * -math.sqrt(0.5))


def _probit_newton(index: Floats, y: Floats) -> Working:
    signs = 2 * y - 1
    mills = _mills(signs * index)
    root = np.sqrt(np.maximum(mills * (mills + signs * index), _TINY))
    return root, signs * mills / root


def _probit_working(index: Floats, y: Floats) -> Working:
    for_yes, for_no = _mills(index), _mills(-index)
    root = np.sqrt(np.maximum(for_yes * for_no, _TINY))
    return root, np.where(y == 1, for_yes, -for_no) / root


def _poisson_working(index: Floats, y: Floats) -> Working:
    root = np.exp(np.clip(index, -_LARGEST_INDEX, _LARGEST_INDEX) / 2)
    return root, y / root - root


LOGIT = Family(
    mean=logistic,
    working=_logit_working,
    deviances=lambda index, y: 2 * np.logaddexp(0, (1 - 2 * y) * index),
    is_legal=_is_binary,
    legal="0 or 1",
    mean_function="logistic",
    scale="the log of the odds",
    law="bernoulli",
)
PROBIT = Family(
    mean=lambda index: scipy.special.ndtr(index),
    working=_probit_working,
    newton=_probit_newton,
    deviances=lambda index, y: -2 * scipy.special.log_ndtr((2 * y - 1) * index),
    is_legal=_is_binary,
    legal="0 or 1",
    mean_function="pnorm",
    scale="the normal quantile of the probability",
    law="bernoulli",
)
POISSON = Family(
    mean=np.exp,
    working=_poisson_working,
    deviances=lambda index, y: (
        2 * (scipy.special.xlogy(y, y) - y * index - y + np.exp(np.minimum(index, _LARGEST_INDEX)))
    ),
    start=lambda y: np.log(y + 0.1),
    is_legal=lambda y: y >= 0,
    legal="0 or more",
    mean_function="exp",
    scale="the log of the mean",
    law="poisson",
)


def _some(values: Floats, chosen: NDArray[np.bool_]) -> Floats:
    return values[chosen] if len(values) > 1 else values


class GeneralisedFit(MultipleFit):
    """A sample whose outcomes are separated has no estimate. Its residuals are Pearson's."""

    dispersion = 1.0

    def __init__(self, family: Family, stack: Floats, y: Floats, root: Floats, intercept: bool) -> None:
        """The `stack` has the columns unscaled, the intercept's first. `root` is that of the weights."""
        self._family, self._y, self._root, self._intercept = family, y, root, intercept
        count = max(map(len, (stack, y, root)))
        self._estimates = np.zeros((count, stack.shape[1]))
        self._early = self._estimates  # those after _SETTLED_BY rounds
        self.is_separated = np.ones(count, bool)
        self._iterate(stack, y, root)

        self.index = combined(stack, self._estimates)
        self.working_root, scores = family.working(self.index, y)
        super().__init__(self._design(stack, self.working_root * root), scores * root)
        self._scores = scores * root
        self.is_separated |= self.rank != self.first_rank
        self.coefficients = list(np.where(self.is_separated, np.nan, self._estimates.T))

    def _design(self, stack: Floats, scale: Floats) -> StackedDesign:
        return StackedDesign(stack * scale[:, None], self._intercept, is_scaled=True)

    def _iterate(self, stack: Floats, y: Floats, root: Floats) -> None:
        """Each round takes only the samples that still move."""
        family, active = self._family, np.arange(len(self._estimates))
        index = np.broadcast_to(family.start(y), (len(active), y.shape[1]))
        for done in range(_ROUNDS):
            if done == _SETTLED_BY:
                self._early = self._estimates.copy()
            scale, scores = (family.newton or family.working)(index, y)
            design = self._design(stack, scale * root)
            if not done:  # no coefficients give the start, so this round fits the index itself
                self.first_rank = design.rank
                scores = scores + scale * index
            self._estimates[active] += design.coefficients(design.rough_loads(scores * root)).T
            before, index = index, combined(stack, self._estimates[active])
            change = index - before
            is_moving = ~(dot(change, change) <= _TOLERANCE**2 * (1 + dot(index, index) / y.shape[1]))
            self.is_separated[active[~is_moving]] = False
            if not is_moving.any():
                return
            if not is_moving.all():
                active, index = active[is_moving], index[is_moving]
                stack, y, root = (_some(values, is_moving) for values in (stack, y, root))

    def infinite(self, term: int) -> Floats:
        estimates = self._estimates[:, term]
        return np.sign(estimates) * (self.is_separated & (np.abs(estimates) > 1.1 * np.abs(self._early[:, term])))

    def raw_residuals(self) -> Floats:
        return self._scores

    def plain_residuals(self, ones: Floats) -> Floats:
        """Where the outcomes separate, they are those at the limit."""
        return self._y - self._family.mean(self.index)

    def size(self) -> Floats:
        return np.zeros(())

    @lazy
    def deviance(self) -> Floats:
        """Where the outcomes separate, it is the limit that the likelihood tends to."""
        deviances = np.where(self._root > 0, self._family.deviances(self.index, self._y), 0)
        return np.where(self._root.any(axis=1), dot(deviances, self._root**2), np.nan)

    def at(self, columns: list[Floats]) -> Floats:
        """The mean of the response."""
        return self._family.mean(super().at(columns))


def generalised(family: Family, rows: Rows) -> GeneralisedFit:
    problem = rows.problem
    y = np.ascontiguousarray(rows.values(problem.response))
    is_legal = family.is_legal(y)
    if not is_legal.all():
        if np.any(~is_legal & (rows.ones > 0)):
            raise ModelError(f"{problem.method} needs a response that is {family.legal}.", problem.response.at)
        y = np.where(is_legal, y, 0)
    stack = stacked(list(map(rows.values, problem.regressors)), np.ones((1, rows.n)) if problem.intercept else None)
    return GeneralisedFit(family, stack, y, np.ascontiguousarray(rows.ones), problem.intercept)
