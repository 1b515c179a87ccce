"""A whole model with its settings filled in: a process to draw from, and what to measure in each sample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.sample import Sample
from simcore.errors import quoted
from simcore.estimators.estimator import Estimator, Problem, bind_fit
from simcore.estimators.fitting import Fits, Leftovers
from simcore.estimators.formulas import INTERCEPT, term_parts
from simcore.lazy import lazy
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Call, Expr, FromFit, Name, Number, Varies, names_in, substituted, walk
from simcore.model.functions import FUNCTIONS, is_hidden, varies
from simcore.model.mistakes import (
    MAX_FITS,
    MAX_WATCHED,
    MeaninglessModel,
    ModelError,
    Position,
    refuse_above,
    suggestion,
)
from simcore.model.names import Place, arguments
from simcore.model.process import Process
from simcore.model.statements import Definition, Fit, Keep, Model, Setting, Watch
from simcore.model.variables import Variables

_WITH_ERRORS, _LINEAR = ("ols", "iv", "logit", "huber"), ("ols", "iv", "ridge", "lasso", "huber")
# What can be asked of a fit → the methods that have it, if not all do
_METHODS = {"se": _WITH_ERRORS, "p": _WITH_ERRORS, "r2": _LINEAR, "rss": _LINEAR, "f": ("ols",), "vif": ("ols",)}
_METHODS |= dict.fromkeys(("adj_r2", "sigma", "df"), ("ols", "iv"))
_LARGEST_TRUTH = 1e150  # so that a squared error is finite


class Watched(NamedTuple):
    fit: str  # empty for a watch that has a name of its own
    name: str  # that name, or the term's
    value: Expr
    truth: Expr | None


@dataclass(frozen=True)
class Measurement:
    """It takes a block of samples to a column for each number that is kept."""

    estimators: tuple[Estimator, ...]
    columns: tuple[tuple[str, Expr], ...]

    @lazy
    def _finished(self) -> list[list[Leftovers]]:
        """After each column, what no later one needs."""
        problems, found = {one.name: one.problem for one in self.estimators}, []
        wanted: set[Problem | Expr] = set()
        for _, expr in self.columns[::-1]:
            found.append(last := list[Leftovers]())
            for fit in (part.fit for part in walk(expr) if isinstance(part, FromFit)):
                if problems[fit] not in wanted:
                    last.append(Leftovers(fit, [one for one in problems[fit].inputs if one not in wanted]))
                    wanted |= {problems[fit], *problems[fit].inputs}
        return [*found[:0:-1], []]

    def __call__(self, sample: Sample) -> Columns:
        fits, found = Fits(sample, self.estimators), {}
        scope = Scope(sample.columns, sample.n, sample.groups, from_fit=fits.value)
        for (name, expr), finished in zip(self.columns, self._finished, strict=False):
            found[name] = np.asarray(
                fits.value(expr) if isinstance(expr, FromFit) else scope.value(expr), float
            ).ravel()
            for leftovers in finished:
                fits.release(leftovers)
        return found


class BoundModel(NamedTuple):
    process: Process
    estimators: tuple[Estimator, ...]
    watched: tuple[Watched, ...]
    counts: frozenset[str]  # the settings that must be whole numbers
    objections: tuple[MeaninglessModel, ...] = ()  # to running it

    @property
    def width(self) -> int:
        """About how many arrays as large as a variable are alive at once."""
        sizes = [len(one.terms) + len(one.problem.instruments) for one in self.estimators]
        return len(self.process.variables) + sum(4 * k + 4 + 3 * k * k // self.process.n for k in sizes)


class _Binder:
    def __init__(self, model: Model, values: Mapping[str, float], given: Mapping[str, Expr], seed: int) -> None:
        self._variables, self._seed = Variables(model, values, given), seed
        self._names = self._variables.names
        self._estimators: dict[str, Estimator] = {}
        self._problems: dict[Problem, Problem] = {}
        self._watches: list[Watch] = []  # with what can be checked so far resolved
        self._named: dict[str, Expr] = {}
        self._idle_keep: Keep | None = None

    def add(self, statement: object) -> None:
        match statement:
            case Setting() | Definition() | Keep():
                self._variables.add(statement)
                self._idle_keep = statement if isinstance(statement, Keep) else self._idle_keep
            case Fit(name):
                refuse_above(MAX_FITS, len(self._estimators) + 1, "fits", statement.at)
                if name == "watch":
                    raise ModelError("A fit cannot be called watch.", statement.at)
                estimator = bind_fit(statement, self._variables, self._seed)
                shared = self._problems.setdefault(estimator.problem, estimator.problem)
                self._estimators[name], self._idle_keep = replace(estimator, problem=shared), None
                self._names.define(name, f"{quoted(name)} is a fit. A watch can use coef({name}, …).", statement.at)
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
        value = self._names.resolve(expr, Place(observed=True, from_fit=self._from_fit, watched=self._named))
        if varies(value) & Varies.ROW:
            raise ModelError("This has a value in every row. For one number, take its mean(…) or the like.", expr.at)
        if (number := constant(value)) is not None and not np.isfinite(number):
            raise ModelError("This is undefined with these settings.", expr.at)
        return value

    def _estimator(self, asked: Call) -> Estimator:
        match asked.args[:1]:
            case (Name(name),) if name in self._estimators:
                estimator = self._estimators[name]
            case (Name(name) as unknown,):
                advice = suggestion(name, self._estimators)
                raise ModelError(f"No fit above is called {quoted(name)}.{advice}", unknown.at)
            case _:
                raise ModelError(f"{asked.name} takes the name of a fit first.", asked.at)
        if (method := estimator.problem.method) not in _METHODS.get(asked.name, (method,)):
            raise ModelError(f"A fit by {method} has no {asked.name}.", asked.at)
        return estimator

    def _from_fit(self, asked: Call) -> Expr:
        estimator = self._estimator(asked)
        if asked.name == "predict":
            return FromFit("predict", estimator.name, args=self._point(estimator, asked))
        if asked.name not in ("coef", "se", "p", "vif"):
            arguments(asked, ["fit"], {})
            return FromFit(asked.name, estimator.name)
        _, term = arguments(asked, ["fit", "term"], {})
        if (place := estimator.place_of(term)) is None:
            raise _no_such_term(term, [estimator])
        return FromFit(asked.name, estimator.name, place)

    def _point(self, estimator: Estimator, asked: Call) -> tuple[Expr, ...]:
        """The columns at the given values. A mean or a polynomial stays that of the sample."""
        given, problem = dict[str, Expr](), estimator.problem
        for arg in asked.args[1:]:
            if not (isinstance(arg, Call) and arg.name == "=" and isinstance(key := arg.args[0], Name)):
                raise ModelError("predict takes a value for each regressor, as in predict(fit, x = 0.9).", arg.at)
            variable, value = self._names.resolve(key, Place()), self._number(arg.args[1])
            if not isinstance(variable, Name) or variable.name not in names_in(*problem.regressors):
                raise ModelError(f"{quoted(key.name)} is no regressor of {quoted(estimator.name)}.", arg.at)
            if any(isinstance(part, FromFit) for part in walk(value)):
                raise ModelError("A value to predict at cannot come from a fit.", arg.at)
            given[variable.name] = value

        def at_point(part: Expr) -> Expr | None:
            match part:
                case Name(name) if name in given:
                    return given[name]
                case Name(name) if part.varies & Varies.ROW:
                    raise ModelError(f"predict needs a value for {quoted(name.lstrip('`'))} too.", asked.at)
                case Call("polynomial", (x, degree, at)):
                    return Call("polynomial", (x, degree, substituted(at, at_point)))
                case Call(name) if FUNCTIONS[name].over in ("time", "design"):
                    raise ModelError(f"predict cannot set {name}(…). Give that a line of its own.", asked.at)
            return part if isinstance(part, Call) and FUNCTIONS[part.name].over == "sample" else None

        if problem.absorb or problem.screen:
            raise ModelError(
                f"A fit that {'screens' if problem.screen else 'absorbs effects'} cannot predict.", asked.at
            )
        columns = tuple(substituted(regressor, at_point) for regressor in problem.regressors)
        for column in columns:
            self._names.repeat(column, asked.at)
        return (Number(1), *columns) if problem.intercept else columns

    def _watched(self) -> list[Watched]:
        found, estimators = list[Watched](), list(self._estimators.values())
        for watch in self._watches:
            if watch.name:
                found.append(Watched("", watch.name, watch.expr, watch.truth))
            else:
                places = [(one, place) for one in estimators if (place := one.place_of(watch.expr)) is not None]
                if not places:
                    raise _no_such_term(watch.expr, estimators)
                found += [_coefficient(one, place, watch.truth) for one, place in places]
            if len({one[:2] for one in found}) < len(found):
                raise ModelError("This is watched already.", watch.at)
            refuse_above(MAX_WATCHED, len(found), "watched numbers", watch.at)
        if found:
            return found
        if not estimators:
            raise ModelError("There is nothing to watch. Add a fit, such as line = ols(y ~ x).", Position())
        return [_coefficient(estimators[0], min(estimators[0].problem.intercept, len(estimators[0].terms) - 1), None)]

    def _name_clashes(self) -> Iterator[MeaninglessModel]:
        """Results are called FIT.TERM or watch.NAME, and each of those names may hold a dot itself."""
        named = [(fit.name, term, fit.at) for fit in self._estimators.values() for term in fit.term_names if term]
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
        inputs = [expr for estimator in self._estimators.values() for expr in estimator.problem.inputs]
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


def _no_such_term(term: Expr, estimators: list[Estimator]) -> ModelError:
    name, known = ":".join(term_parts(term)), [name for one in estimators for name in one.term_names if name]
    where = f"{quoted(estimators[0].name)} has no" if len(estimators) == 1 else "No fit has a"
    if isinstance(term, Name) and f"{name}1" in known:
        advice = (
            f"Name one, such as {name}1, or take them all, as in watch least = min(p({estimators[0].name}, {name}))."
        )
        return ModelError(f"{quoted(name)} is several terms. {advice}", term.at)
    listed = f" There are {', '.join(list(dict.fromkeys(known))[:8])}." if known else ""
    other = "" if isinstance(term, Name) or name == INTERCEPT else " To watch any other number, write watch name = …"
    return ModelError(f"{where} term {quoted(name)}.{suggestion(name, known) or listed}{other}", term.at)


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
