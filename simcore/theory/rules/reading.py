"""What all the rules need to know of one model: its fixed values, its gaps and its tails."""

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitted import Fitted
from simcore.estimators.fitting import Fits
from simcore.estimators.problem import Problem
from simcore.lazy import lazy
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Number,
    Past,
    Varies,
    asked_of_fits,
    substituted,
    uses_past,
    walk,
)
from simcore.model.functions import FUNCTIONS, varies
from simcore.model.gaps import GapFinder, Gaps
from simcore.model.process import Variable
from simcore.program.bound import BoundModel
from simcore.theory.rules.polynomials import Atom, all_atoms, of_atom
from simcore.theory.tails import TailIndex


def is_fixed(*exprs: Expr) -> bool:
    return not any(Varies.SAMPLE in varies(expr) or uses_past(expr) for expr in exprs)


def design_of(problem: Problem) -> list[Expr]:
    """All that it takes but its response."""
    optional = filter(None, (problem.weights, problem.where, problem.groups))
    return [*problem.regressors, *problem.instruments, *problem.absorb, *optional]


class Reading:
    """Use it where numpy's warnings are off."""

    def __init__(self, model: BoundModel, seed: int) -> None:
        self.model, self.process, self.seed = model, model.process, seed
        self.n = self.process.n
        self.row = Varies.ROW if self.process.groups > 1 else Varies.TIME
        self.variables = {variable.name: variable for variable in self.process.variables}
        self.tails = TailIndex(model, seed)
        self._problems: dict[Problem, Problem] = {}
        self.gaps = GapFinder(self.process, self.tails.bounds, self._inputs_of)

    def _inputs_of(self, asked: FromFit) -> list[Expr] | None:
        """Those of a fit whose estimates are defined in every sample if they are in any."""
        estimator = self.model.estimator(asked.fit)
        is_sure = estimator.method.is_linear and is_fixed(*design_of(estimator.problem))
        return estimator.inputs if is_sure and asked.what in ("coef", "predict", "resid", "hatvalues") else None

    @lazy
    def _fixed_scope(self) -> Scope:
        columns, streams = self.process.fixed_columns(self.seed), BlockStreams(self.seed, "", 0, 1)
        fits = Fits(Sample(columns, self.n, (), self.process.groups, streams), self.model.estimators)
        return Scope(columns, self.n, self.process.groups, streams, fits.value)

    def fixed(self, expr: Expr) -> Floats:
        """Its value in each row, or one for all."""
        if (value := constant(expr)) is not None:
            return np.asarray(value)
        values = np.asarray(self._fixed_scope.value(expr), float)
        return values.reshape(()) if values.size == 1 else values[0]

    def as_number(self, expr: Expr) -> Number:
        """For a fixed value that is the same in every row."""
        return Number(float(np.ravel(self.fixed(expr))[0]))

    def inputs_behind(self, *exprs: Expr) -> list[Expr]:
        """All that the fits take on which these depend, themselves or through a variable."""
        lines = (variable.expr for variable in self.process.needed_for(*exprs).variables)
        fits = dict.fromkeys(asked.fit for asked in asked_of_fits(*exprs, *lines))
        inputs = [expr for fit in fits for expr in self.model.estimator(fit).inputs]
        return list(dict.fromkeys([*inputs, *self.inputs_behind(*inputs)])) if inputs else []

    @lazy
    def _sample(self) -> Sample:
        return self.process.draw(BlockStreams(self.seed, "pilot", 0, 1))

    @lazy
    def _fits(self) -> Fits:
        return Fits(self._sample, self.model.estimators)

    def example(self, expr: Expr) -> Floats:
        """Its value in each row of a sample that no run uses. Rules take from it only what all samples share."""
        sample = self._sample
        scope = Scope(sample.columns, sample.n, sample.groups, sample.streams, self._fits.value)
        return scope.rows(np.asarray(scope.value(expr), float))[0]

    def fitted(self, problem: Problem) -> Fitted:
        """To that same sample."""
        return self._fits.fitted(self._problems.setdefault(problem, problem))

    def in_all_rows(self, problem: Problem, values: Floats) -> Floats:
        """From the last axis of a fit's own arrays, which may lack the first times."""
        table = values.reshape(*values.shape[:-1], self.process.groups, -1)
        padded = np.pad(table, [(0, 0)] * (table.ndim - 1) + [(problem.skipped, 0)])
        return padded.reshape(*values.shape[:-1], self.n)

    def weights(self, problem: Problem, term: int) -> Floats:
        """The w for which a coefficient is Σwᵢyᵢ in that sample. They are NaN if it is not determined."""
        fit = self.fitted(problem)
        weights = fit.solution.weights(term) * fit.rows.ones + 0 * fit.solution.coefficient(term)[:, None]
        return self.in_all_rows(problem, weights[0])

    def has_steady_rows(self, problem: Problem) -> bool:
        """Whether no value that it takes is undefined in some samples and not in others."""
        return max(map(self.gaps, problem.inputs)) != Gaps.RANDOM

    def has_fixed_design(self, estimator: Estimator) -> bool:
        problem = estimator.problem
        return estimator.method.is_linear and is_fixed(*design_of(problem)) and self.has_steady_rows(problem)

    def is_always_defined(self, expr: Expr) -> bool:
        """For one number of a sample: whether no run could tell the share of samples that lack it from 0."""
        for asked in asked_of_fits(expr):
            estimator = self.model.estimator(asked.fit)
            problem = estimator.problem
            is_continuous = all(is_fixed(x) or not self.tails.is_discrete(x) for x in problem.regressors)
            is_sure = is_continuous and is_fixed(*filter(None, [problem.where])) and problem.method in ("ols", "ridge")
            if not (is_sure and self.has_steady_rows(problem)):
                return False
        return not self.gaps_but_for_fits(expr).is_random

    def gaps_but_for_fits(self, expr: Expr) -> Gaps:
        """As if the numbers that it takes from a fit were always defined."""
        return self.gaps(substituted(expr, lambda part: Name("`fit") if isinstance(part, FromFit) else None))

    def has_memory(self, *exprs: Expr) -> bool:
        """Whether any of them looks at earlier times."""
        variables = self.process.needed_for(*exprs).variables
        parts = (part for expr in (*exprs, *(variable.expr for variable in variables)) for part in walk(expr))
        return any(isinstance(p, Past) or (isinstance(p, Call) and FUNCTIONS[p.name].over == "time") for p in parts)

    def steps_back(self, variable: Variable) -> list[int]:
        return sorted({part.steps for part in walk(variable.expr) if isinstance(part, Past)})

    @staticmethod
    def looks_back(atom: Atom) -> bool:
        """Whether it holds the past of the variable that is being defined."""
        return any(inner.key.startswith("past") for inner in all_atoms(of_atom(atom)))
