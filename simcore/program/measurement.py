"""Takes a block of samples through the steps that need a fit, to a column for each number that is kept."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from simcore.engine.arrays import Columns, Floats, joined, with_rows
from simcore.engine.sample import Sample
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Finished, Fits
from simcore.estimators.problem import Problem
from simcore.lazy import lazy
from simcore.model.evaluation import Scope
from simcore.model.expressions import RESAMPLES, Expr, FromFit, FromResamples, asked_of_fits
from simcore.model.process import Variable, as_column

_BATCH_NUMBERS = 2**19  # of the columns of one fit, so that they stay in the processor's cache
_FEWEST_IN_A_BATCH = 40  # replications, as long as their columns are fewer than _MOST_IN_A_BATCH numbers
_MOST_IN_A_BATCH = 2**22
_NARROW = 5  # columns, up to which a block is fitted whole

# Takes some samples and their scope, and gives a watched number in the shape (replications, resamples)
Resampler = Callable[[Sample, Scope], Floats]


@dataclass(frozen=True)
class Measurement:
    estimators: tuple[Estimator, ...]
    columns: tuple[tuple[str, Expr], ...]
    steps: tuple[Variable, ...] = ()  # the variables that a sample still lacks, in their order
    bootstraps: tuple[tuple[str, Resampler], ...] = ()  # by the name of the watch

    @lazy
    def _finished(self) -> list[list[Finished]]:
        """For each step and then each column, the problems that no later one needs."""
        problems = {one.name: one.problem for one in self.estimators}
        needed_later: set[Problem | Expr] = set()
        backwards = []
        for expr in reversed([*(step.expr for step in self.steps), *(expr for _, expr in self.columns)]):
            asked = [problems[part.fit] for part in asked_of_fits(expr)]
            finished = []
            for problem in [*asked, *(part for whole in asked for part in whole.parts)]:
                if problem not in needed_later:
                    finished.append(Finished(problem, [one for one in problem.inputs if one not in needed_later]))
                    needed_later |= {problem, *problem.inputs}
            backwards.append(finished)
        return backwards[::-1]

    @lazy
    def width(self) -> int:
        """How many columns its widest fit works on."""
        return max((estimator.width for estimator in self.estimators), default=1)

    def of_batch(self, sample: Sample) -> Columns:
        """For samples that are few enough to be fitted together."""
        sample = replace(sample, columns=dict(sample.columns)) if self.steps else sample
        fits, finished = Fits(sample, self.estimators), iter(self._finished)
        scope = Scope(sample.columns, sample.n, sample.groups, sample.streams, fits.value)
        for step in self.steps:
            if step.name not in sample.columns:
                sample.columns[step.name] = as_column(step.values(scope))
            fits.release(next(finished))
        resamples = {watch: resampler(sample, scope) for watch, resampler in self.bootstraps}
        columns = {}
        for name, expr in self.columns:
            if isinstance(expr, FromResamples):
                values = Scope({RESAMPLES.name: resamples[expr.watch]}).value(expr.summary)
            else:
                values = fits.value(expr) if isinstance(expr, FromFit) else scope.value(expr)
            columns[name] = np.asarray(values, float).ravel()
            fits.release(next(finished))
        return columns

    def __call__(self, sample: Sample) -> Columns:
        further = max((estimator.further_numbers for estimator in self.estimators), default=0)
        numbers = sample.n * self.width + further
        size = max(_BATCH_NUMBERS // numbers, min(_FEWEST_IN_A_BATCH, _MOST_IN_A_BATCH // numbers), 1)
        if (self.width <= _NARROW and not further) or sample.count <= size:
            return self.of_batch(sample)
        edges = np.linspace(0, sample.count, round(sample.count / size) + 1).astype(int).tolist()
        batches = (sample.part(start, stop) for start, stop in pairwise(edges))
        return joined([with_rows(self.of_batch(batch), batch.count) for batch in batches])
