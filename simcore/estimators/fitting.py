"""Solves the fits of one batch of samples, and gives what a model asks of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simcore.engine.arrays import Floats
from simcore.engine.sample import Sample
from simcore.estimators.accessors import ACCESSORS
from simcore.estimators.batch import Batch
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitted import Fitted
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Errors, Problem
from simcore.estimators.rows import Rows
from simcore.model.expressions import Expr, FromFit


class Finished(NamedTuple):
    """A problem that no later number needs."""

    problem: Problem
    inputs: Sequence[Expr]  # those that no other problem still needs


class Fits:
    """Each is solved when it is first asked about. Use it where numpy's warnings are off."""

    def __init__(self, sample: Sample, estimators: Sequence[Estimator]) -> None:
        self._estimators = {estimator.name: estimator for estimator in estimators}
        self._batch = Batch(sample)
        self._fitted: dict[int, Fitted] = {}  # by identity, since a problem is slow to hash

    def fitted(self, problem: Problem) -> Fitted:
        if id(problem) not in self._fitted:
            kernel = METHODS[problem.method].kernel
            if parts := list(map(self.fitted, problem.parts)):
                self._fitted[id(problem)] = Fitted(Rows(problem, self._batch), lambda rows: kernel(rows, *parts))
            else:
                self._fitted[id(problem)] = Fitted(Rows(problem, self._batch), kernel)
        return self._fitted[id(problem)]

    def release(self, finished: Sequence[Finished]) -> None:
        """The next fit then reuses their memory, which is still in the processor's cache."""
        for problem, inputs in finished:
            self._fitted.pop(id(problem), None)
            self._batch.release(inputs, problem.skipped)

    def value(self, asked: FromFit) -> Floats:
        estimator = self._estimators[asked.fit]
        answer = ACCESSORS[asked.what].value
        assert answer is not None
        return answer(self.fitted(estimator.problem), estimator.errors or Errors(), asked)


@dataclass(frozen=True)
class Solver:
    """What a process needs for those of its variables that follow from a fit."""

    estimators: tuple[Estimator, ...]

    def __call__(self, sample: Sample) -> Callable[[FromFit], Floats]:
        return Fits(sample, self.estimators).value
