"""A whole model with its settings filled in: a process to draw from, and what to measure in each sample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, joined, with_rows
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.sample import Sample
from simcore.errors import quoted
from simcore.estimators.accessors import ACCESSORS
from simcore.estimators.bind_accessors import Accessors, no_such_term
from simcore.estimators.bind_fit import bind_fit
from simcore.estimators.bind_test import bind_test
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Finished, Fits
from simcore.estimators.methods import METHODS, TYPED_METHODS
from simcore.estimators.problem import Problem
from simcore.lazy import lazy
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Call, Expr, FromFit, Name, Varies, names_in, walk
from simcore.model.functions import is_hidden, varies
from simcore.model.laws import LAWS
from simcore.model.mistakes import (
    MAX_FITS,
    MAX_WATCHED,
    MeaninglessModel,
    ModelError,
    Position,
    refuse_above,
)
from simcore.model.names import Place
from simcore.model.process import Process
from simcore.model.statements import Definition, Fit, Keep, Model, Setting, Watch
from simcore.model.variables import Variables

_BATCH_NUMBERS = 2**19  # of the columns of one fit, so that they stay in the processor's cache
_FEWEST_IN_A_BATCH = 40  # replications, as long as their columns are fewer than _MOST_IN_A_BATCH numbers
_MOST_IN_A_BATCH = 2**22
_NARROW = 5  # columns, up to which a block is fitted whole
_LARGEST_TRUTH = 1e150  # so that a squared error is finite
STATISTIC = "statistic"  # what the watched number of a test is called
_MISPLACED = {
    **{
        name: f"A fit or a test takes a line of its own, as in line = {name}({METHODS[name].usage})."
        for name in TYPED_METHODS
    },
    **{
        name: f"{name}() belongs in a watch, as in watch name = {name}(…)."
        for name, row in ACCESSORS.items()
        if row.meaning
    },
}


class Watched(NamedTuple):
    fit: str  # or the test; empty for a watch that has a name of its own
    name: str  # that name, the term's, or STATISTIC
    value: Expr
    truth: Expr | None

    @property
    def is_test(self) -> bool:
        return bool(self.fit) and isinstance(self.value, FromFit) and self.value.what == STATISTIC


@dataclass(frozen=True)
class Measurement:
    """It takes a block of samples to a column for each number that is kept."""

    estimators: tuple[Estimator, ...]
    columns: tuple[tuple[str, Expr], ...]

    @lazy
    def _finished(self) -> list[list[Finished]]:
        """For each column, the problems that no later one needs."""
        problems = {one.name: one.problem for one in self.estimators}
        needed_later: set[Problem | Expr] = set()
        backwards = []
        for _, expr in reversed(self.columns):
            asked = [problems[part.fit] for part in walk(expr) if isinstance(part, FromFit)]
            finished = []
            for problem in [*asked, *(part for whole in asked for part in whole.parts)]:
                if problem not in needed_later:
                    finished.append(Finished(problem, [one for one in problem.inputs if one not in needed_later]))
                    needed_later |= {problem, *problem.inputs}
            backwards.append(finished)
        return backwards[::-1]

    @lazy
    def _width(self) -> int:
        return max((estimator.width for estimator in self.estimators), default=1)

    def _of_batch(self, sample: Sample) -> Columns:
        fits = Fits(sample, self.estimators)
        scope = Scope(sample.columns, sample.n, sample.groups, from_fit=fits.value)
        columns = {}
        for (name, expr), finished in zip(self.columns, self._finished, strict=True):
            values = fits.value(expr) if isinstance(expr, FromFit) else scope.value(expr)
            columns[name] = np.asarray(values, float).ravel()
            for problem in finished:
                fits.release(problem)
        return columns

    def __call__(self, sample: Sample) -> Columns:
        further = max((estimator.further_numbers for estimator in self.estimators), default=0)
        numbers = sample.n * self._width + further
        size = max(_BATCH_NUMBERS // numbers, min(_FEWEST_IN_A_BATCH, _MOST_IN_A_BATCH // numbers), 1)
        if (self._width <= _NARROW and not further) or sample.count <= size:
            return self._of_batch(sample)
        edges = np.linspace(0, sample.count, round(sample.count / size) + 1).astype(int).tolist()
        batches = (sample.part(start, stop) for start, stop in pairwise(edges))
        return joined([with_rows(self._of_batch(batch), batch.count) for batch in batches])


class BoundModel(NamedTuple):
    process: Process
    estimators: tuple[Estimator, ...]  # its fits and its tests
    watched: tuple[Watched, ...]
    counts: frozenset[str]  # the settings that must be whole numbers
    objections: tuple[MeaninglessModel, ...] = ()  # to running it

    @property
    def fits(self) -> list[Estimator]:
        return [estimator for estimator in self.estimators if not estimator.method.is_test]

    def estimator(self, name: str) -> Estimator:
        return next(estimator for estimator in self.estimators if estimator.name == name)

    @property
    def effort(self) -> float:
        """About how many numbers one replication passes over."""
        passes = 3 * len(self.process.variables) + sum(one.effort for one in self.estimators)
        return self.process.n * passes + 10 * sum(one.further_numbers for one in self.estimators)


class _Binder:
    def __init__(self, model: Model, values: Mapping[str, float], given: Mapping[str, Expr], seed: int) -> None:
        self._variables, self._seed = Variables(model, values, given), seed
        self._names = self._variables.names
        self._names.misplaced |= _MISPLACED
        self._estimators: dict[str, Estimator] = {}
        self._problems: dict[Problem, Problem] = {}
        self._watches: list[Watch] = []  # with what can be checked so far resolved
        self._named: dict[str, Expr] = {}
        self._idle_keep: Keep | None = None

    @property
    def _accessors(self) -> Accessors:
        return Accessors(self._names, self._estimators, self._number)

    def _shared(self, problem: Problem) -> Problem:
        """The one object for all that are equal."""
        return self._problems.setdefault(problem, replace(problem, parts=tuple(map(self._shared, problem.parts))))

    def _add_estimator(self, statement: Fit | Definition) -> None:
        name, at = statement.name, statement.at
        refuse_above(MAX_FITS, len(self._estimators) + 1, "fits", at)
        if name == "watch":
            raise ModelError("A fit cannot be called watch.", at)
        typed = statement.call if isinstance(statement, Fit) else statement.expr
        assert isinstance(typed, Call)
        if typed.name in TYPED_METHODS and METHODS[typed.name].is_test:
            if isinstance(statement, Definition) and (
                statement.per or statement.fixed or statement.copies or statement.start
            ):
                raise ModelError("Nothing follows a test on its line.", at)
            estimator = bind_test(name, typed, self._accessors.fit_called, self._variables, self._seed)
            advice = f"{quoted(name)} is a test. Write watch {name}, or use p({name}) in a watch."
        elif isinstance(statement, Fit):
            estimator = bind_fit(statement, self._variables, self._seed)
            advice = f"{quoted(name)} is a fit. A watch can use coef({name}, …)."
        else:
            raise ModelError(f"A fit starts with a formula, as in {typed.name}(y ~ x).", typed.at)
        self._names.define(name, advice, at)
        self._estimators[name] = replace(estimator, problem=self._shared(estimator.problem))
        self._idle_keep = None

    def add(self, statement: object) -> None:
        match statement:
            case Definition(expr=Call(function)) if function in TYPED_METHODS and function not in LAWS:
                self._add_estimator(statement)
            case Fit():
                self._add_estimator(statement)
            case Setting() | Definition() | Keep():
                self._variables.add(statement)
                self._idle_keep = statement if isinstance(statement, Keep) else self._idle_keep
            case Watch(name, expr, truth):
                value = self._number(expr) if name else expr
                truth = truth and self._number(truth)
                if truth and abs(constant(truth) or 0) > _LARGEST_TRUTH:
                    raise ModelError(f"A truth can be at most {_LARGEST_TRUTH:g} in size.", statement.at)
                self._watches.append(replace(statement, expr=value, truth=truth))
                if name:
                    self._names.define(
                        name, f"{quoted(name)} is watched, so only a later watch can use it.", statement.at
                    )
                    self._named[name], self._idle_keep = value, None

    def _number(self, expr: Expr) -> Expr:
        value = self._names.resolve(expr, Place(observed=True, from_fit=self._accessors, watched=self._named))
        if varies(value) & Varies.ROW:
            raise ModelError("This has a value in every row. For one number, take its mean(…) or the like.", expr.at)
        if (number := constant(value)) is not None and not np.isfinite(number):
            raise ModelError("This is undefined with these settings.", expr.at)
        return value

    def _watched_by(self, watch: Watch) -> list[Watched]:
        if watch.name:
            return [Watched("", watch.name, watch.expr, watch.truth)]
        named = self._estimators.get(watch.expr.name) if isinstance(watch.expr, Name) else None
        if named and named.method.is_test:
            return [_first_number(named, watch.truth)]
        fits = [one for one in self._estimators.values() if not one.method.is_test]
        places = [(fit, place) for fit in fits if (place := fit.place_of(watch.expr)) is not None]
        if not places:
            raise no_such_term(watch.expr, fits)
        return [_coefficient(fit, place, watch.truth) for fit, place in places]

    def _watched(self) -> list[Watched]:
        watched: list[Watched] = []
        for watch in self._watches:
            watched += self._watched_by(watch)
            if len({one[:2] for one in watched}) < len(watched):
                raise ModelError("This is watched already.", watch.at)
            refuse_above(MAX_WATCHED, len(watched), "watched numbers", watch.at)
        if watched:
            return watched
        if not self._estimators:
            raise ModelError("There is nothing to watch. Add a fit, such as line = ols(y ~ x).", Position())
        tests = [estimator for estimator in self._estimators.values() if estimator.method.is_test]
        return [_first_number(estimator, truth=None) for estimator in tests or list(self._estimators.values())[:1]]

    def _name_clashes(self) -> Iterator[MeaninglessModel]:
        """Results are called FIT.TERM or watch.NAME, and each of those names may hold a dot itself."""
        named = [(fit.name, term, fit.at) for fit in self._estimators.values() for term in fit.term_names if term]
        named += [(test.name, STATISTIC, test.at) for test in self._estimators.values() if test.method.is_test]
        named += [("watch", watch.name, watch.at) for watch in self._watches if watch.name]
        first: dict[str, str] = {}
        for source, name, at in named:
            if (other := first.setdefault(f"{source}.{name}", source)) != source:
                problem = f"{quoted(other)} and {quoted(source)} would both have results called {source}.{name}."
                yield MeaninglessModel(f"{problem} Give one a name without a dot.", at)

    def finish(self) -> BoundModel:
        watched, process = self._watched(), self._variables.process(Position())
        if self._idle_keep:
            raise ModelError("keep holds for the lines below it, and there is no fit there.", self._idle_keep.at)
        inputs = [expr for estimator in self._estimators.values() for expr in estimator.inputs]
        defined = [variable.name for variable in process.variables if not is_hidden(variable.name)]
        observed = [name for name in names_in(*inputs) if name in defined] or defined
        if not observed:
            raise ModelError("Nothing is drawn. Add a variable, such as x = normal(0, 1).", Position())
        numbers = [expr for one in watched for expr in (one.value, one.truth) if expr]
        bound = replace(process, observed=tuple(observed)).measured_by(*inputs, *numbers)
        return BoundModel(
            process=bound,
            estimators=tuple(self._estimators.values()),
            watched=tuple(watched),
            counts=frozenset(self._names.counts),
            objections=(*self._names.objections, *self._name_clashes()),
        )


def _coefficient(estimator: Estimator, place: int, truth: Expr | None) -> Watched:
    return Watched(estimator.name, estimator.term_names[place], FromFit("coef", estimator.name, place), truth)


def _first_number(estimator: Estimator, truth: Expr | None) -> Watched:
    """The statistic of a test, or the first slope of a fit."""
    if estimator.method.is_test:
        return Watched(estimator.name, STATISTIC, FromFit(STATISTIC, estimator.name), truth)
    return _coefficient(estimator, min(int(estimator.problem.intercept), len(estimator.terms) - 1), truth)


def bind(
    model: Model, values: Mapping[str, float] | None = None, given: Mapping[str, Expr] | None = None, seed: int = 1
) -> BoundModel:
    """Checks all that can be checked without a run. Raises ModelError.

    `values` replace those of the model's settings, and `given` are further names with what they stand for.
    """
    binder = _Binder(model, values or {}, given or {}, seed)
    for statement in model.statements:
        raise_if_cancelled()
        binder.add(statement)
    return binder.finish()
