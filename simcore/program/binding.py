"""Binds the statements of a model in their order, so that each can use any above it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.streams import BlockStreams
from simcore.errors import quoted
from simcore.estimators.bind_accessors import Accessors
from simcore.estimators.bind_fit import bind_fit
from simcore.estimators.bind_test import bind_test
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Solver
from simcore.estimators.methods import METHODS, TYPED_METHODS
from simcore.estimators.problem import Problem
from simcore.model.datasets import Dataset
from simcore.model.expressions import (
    Call,
    Expr,
    Name,
    Number,
    Varies,
    asked_of_fits,
    children,
    key_of,
    names_in,
    substituted,
)
from simcore.model.functions import is_hidden
from simcore.model.laws import LAWS
from simcore.model.mistakes import (
    MAX_FITS,
    MAX_PICTURES,
    MAX_REPORTS,
    MAX_VARIED,
    MeaninglessModel,
    ModelError,
    Position,
    refuse_above,
    suggestion,
)
from simcore.model.names import Copies
from simcore.model.parser import as_fit
from simcore.model.r.fits import is_formula
from simcore.model.r.translation import WORDS, in_own_words
from simcore.model.statements import Data, Definition, Fit, Keep, Model, Report, Setting, Show, Statement, Vary, Watch
from simcore.model.table import READING_OPTIONS, Usable, usable_rows
from simcore.model.variables import Variables
from simcore.program.bound import STATISTIC, STATISTICS, BoundModel, Reported, Varied, Watched
from simcore.program.measurement import Measurement
from simcore.program.pictures import Pictures
from simcore.program.reports import bind_report
from simcore.program.watches import POPULATION, Watches

_MISPLACED = {
    **{name: f"{name} takes other arguments here. Put the cursor on it for a hint." for name in WORDS},
    **{
        name: f"A fit or a test starts with a formula, as in line = {name}({METHODS[name].usage})."
        for name in TYPED_METHODS
    },
    "bootstrap": "A bootstrap gives errors, as in watch middle = median(x) se bootstrap(499), or ols(y ~ x, se = …).",
}


class _Binder:
    def __init__(
        self, model: Model, values: Mapping[str, float], given: Mapping[str, Expr], seed: int, table: Usable | None
    ) -> None:
        self._model = model
        self._seed = seed
        self._table = table
        self._variables = Variables(model, values, given, seed)
        self._names = self._variables.names
        self._estimators: dict[str, Estimator] = {}
        self._accessors = Accessors(self._variables, self._estimators)
        self._names.learn(self._accessors)
        self._names.misplaced |= _MISPLACED
        self._watches = Watches(self._variables, self._estimators, has_table=model.data is not None)
        self._problems: dict[Problem, Problem] = {}
        self._reports: list[Reported] = []
        self._shows: list[Show] = []
        self._idle_keep: Keep | None = None
        self._notes: list[str] = []

    def _shared(self, problem: Problem) -> Problem:
        """The one object for all that are equal."""
        return self._problems.setdefault(problem, replace(problem, parts=tuple(map(self._shared, problem.parts))))

    def _for_each_copy(self, name: str, typed: Call) -> dict[str, Call]:
        """By its name, the call for each copy of the response, or else the one call."""
        first = typed.args[0] if typed.args else typed
        responses = children(first)[:1] if is_formula(first) else [arg for arg in typed.args if not key_of(arg)]
        known = {Name(one): self._names.known.get(one) for one in names_in(*responses)}
        copies = {family: meaning.names for family, meaning in known.items() if isinstance(meaning, Copies)}
        if len({len(names) for names in copies.values()}) != 1 or not all(copies.values()):
            return {name: typed}
        calls = {}
        for index, names in enumerate(zip(*copies.values(), strict=True), start=1):
            own: dict[Expr, Expr] = {family: Name(one, at=typed.at) for family, one in zip(copies, names, strict=True)}
            calls[f"{name}[{index}]"] = replace(typed, args=tuple(substituted(arg, own.get) for arg in typed.args))
        return calls

    def _estimator(self, name: str, typed: Call, at: Position) -> Estimator:
        if typed.name in TYPED_METHODS and METHODS[typed.name].is_test:
            return bind_test(name, typed, self._accessors.fit_called, self._variables, self._seed)
        if not (fit := as_fit(name, typed)):
            raise ModelError(f"A fit starts with a formula, as in {typed.name}(y ~ x).", typed.at)
        return bind_fit(replace(fit, at=at), self._variables, self._seed)

    def _add_estimator(self, statement: Fit | Definition, typed: Call) -> None:
        name, at = statement.name, statement.at
        refuse_above(MAX_FITS, len({one.copy_of or one.name for one in self._estimators.values()}) + 1, "fits", at)
        if name == "watch":
            raise ModelError("A fit cannot be called watch.", at)
        if isinstance(statement, Definition) and (
            statement.per or statement.fixed or statement.copies or statement.start
        ):
            raise ModelError("Nothing follows a test on its line.", at)
        for own_name, own in self._for_each_copy(name, typed).items():
            raise_if_cancelled()
            estimator = self._estimator(own_name, own, at)
            if own_name in self._estimators:
                raise ModelError(f"{quoted(own_name)} already has a meaning. Choose another name.", at)
            copy_of = name if own_name != name else ""
            self._estimators[own_name] = replace(estimator, problem=self._shared(estimator.problem), copy_of=copy_of)
        if estimator.method.is_test:
            self._names.define(name, f"{quoted(name)} is a test. Write watch {name}, or use p({name}).", at)
        else:
            self._names.define(name, f"{quoted(name)} is a fit. Use coef({name}, …), resid({name}) or the like.", at)
        self._variables.solver = Solver(tuple(self._estimators.values()))
        self._idle_keep = None

    def _add_table(self, data: Data) -> None:
        if data is not self._model.data:
            raise ModelError("A model has one data line at most.", data.at)
        for key, value in data.options:
            if key not in ("where", *READING_OPTIONS):
                advice = (
                    suggestion(key, ["where", *READING_OPTIONS]) or f" It takes where, {', '.join(READING_OPTIONS)}."
                )
                raise ModelError(f"A data line has no {quoted(key)}.{advice}", value.at)
        assert self._table is not None
        table, used, note, self._names.unused_columns = self._table
        self._variables.add_table(data, table, used)
        self._notes += filter(None, [note])

    def add(self, statement: Statement) -> None:
        match statement:
            case Definition(expr=Call(function) as typed) if function in TYPED_METHODS and function not in LAWS:
                self._add_estimator(statement, typed)
            case Fit():
                self._add_estimator(statement, statement.call)
            case Setting() | Definition() | Keep():
                self._variables.add(statement)
                self._idle_keep = statement if isinstance(statement, Keep) else self._idle_keep
            case Data():
                self._add_table(statement)
            case Watch(name):
                self._watches.add(statement)
                self._idle_keep = None if name else self._idle_keep
            case Report(name):
                if any(one.name == name for one in self._reports):
                    raise ModelError(f"There is a report {quoted(name)} already.", statement.at)
                refuse_above(MAX_REPORTS, len(self._reports) + 1, "reports", statement.at)
                self._reports.append(bind_report(statement, self._names, self._watches.names, self._reports))
            case Show():
                refuse_above(MAX_PICTURES, len(self._shows) + 1, "pictures", statement.at)
                self._shows.append(statement)
            case Vary() if statement is not self._model.vary:
                raise ModelError("A model varies one setting at most. For a grid of two, use a sweep.", statement.at)

    def _varied(self) -> Varied | None:
        if not (vary := self._model.vary):
            return None
        name, settings = vary.setting.name, [one.name for one in self._model.settings]
        if name not in settings:
            advice = (
                suggestion(name, settings) or f" A setting is a plain number on a line of its own, as in {name} = 30."
            )
            raise ModelError(f"This model has no setting {quoted(name)} to vary.{advice}", vary.setting.at)
        values = self._variables.lists.numbers(vary.values, "Each value")
        refuse_above(MAX_VARIED, len(values), "varied values", vary.values.at)
        # So that seq(0, 1, by = 0.1) names its results 0.3, and not 0.30000000000000004
        size = 10.0 ** np.ceil(np.log10(np.abs(values).max() or 1))
        tidied = (
            float(f"{value:.12g}") if abs(value) > 1e-15 * size or size < 1e-290 else 0.0 for value in values.tolist()
        )
        return Varied(name, tuple(sorted(set(tidied))))

    def _name_clashes(self, watched: Sequence[Watched]) -> Iterator[MeaninglessModel]:
        """Results are called FIT.TERM or watch.NAME, and each of those names may hold a dot itself."""
        named = [(fit.name, term, fit.at) for fit in self._estimators.values() for term in fit.term_names if term]
        named += [(test.name, STATISTIC, test.at) for test in self._estimators.values() if test.method.is_test]
        named += [("watch", name, Position(self._model.lines[name], 1)) for name in self._watches.names]
        first: dict[str, str] = {}
        for source, name, at in named:
            if (other := first.setdefault(f"{source}.{name}", source)) != source:
                problem = f"{quoted(other)} and {quoted(source)} would both have results called {source}.{name}."
                yield MeaninglessModel(f"{problem} Give one a name without a dot.", at)
        results = {f"{one.key}.{statistic}" for one in watched for statistic in STATISTICS}
        verdicts = [f"{one.fit}.rejection" for one in watched if one.is_test]
        for name in (*verdicts, *(f"report.{one.name}" for one in self._reports)):
            if name in results:
                yield MeaninglessModel(f"Two results would be called {name}. Choose another name for one.", Position())
            results.add(name)

    def finish(self) -> BoundModel:
        watched, process = self._watches.finish(), self._variables.process(Position())
        if self._idle_keep:
            raise ModelError("keep holds for the lines below it, and there is no fit there.", self._idle_keep.at)
        inputs = [expr for estimator in self._estimators.values() for expr in estimator.inputs]
        defined = [variable.name for variable in process.variables if not is_hidden(variable.name)]
        observed = [name for name in names_in(*inputs) if name in defined] or defined
        if not observed:
            raise ModelError("Nothing is drawn. Add a variable, such as x = normal(0, 1).", Position())
        numbers = [expr for one in watched for expr in (one.value, one.truth, one.se, one.df) if expr]
        carried = [expr for one in watched if one.bootstrap for _, expr in one.bootstrap.carried]
        model = BoundModel(
            process=replace(process, observed=tuple(observed)).measured_by(*inputs, *numbers, *carried),
            estimators=tuple(self._estimators.values()),
            watched=tuple(watched),
            counts=frozenset(self._names.counts),
            objections=(*self._names.objections, *self._name_clashes(watched)),
            reports=tuple(self._reports),
            varied=self._varied(),
            sized=frozenset(self._variables.sized),
            notes=tuple(self._notes),
        )
        pictures = Pictures(model, self._names, self._accessors.fit_called)
        shown = (pictures.bind(show.picture)._replace(title=show.comment) for show in self._shows)
        return model._replace(pictures=tuple(shown))


def _bound(
    model: Model, values: Mapping[str, float], given: Mapping[str, Expr], seed: int, table: Usable | None
) -> BoundModel:
    binder = _Binder(model, values, given, seed, table)
    for statement in model.statements:
        raise_if_cancelled()
        binder.add(statement)
    return binder.finish()


def _of_whole_table(model: Model) -> Model:
    """The same model with every row of its table, once each, and without what only the run needs."""
    assert model.data is not None
    statements: list[Statement] = [replace(model.data, drawn="")]
    for one in model.statements:
        if isinstance(one, Setting | Definition | Fit | Keep | Watch) and getattr(one, "name", "") != "n":
            statements.append(
                replace(one, truth=None, se=None, df=None, against=None) if isinstance(one, Watch) else one
            )
    return Model("", tuple(statements))


def _in_population(whole: BoundModel, watched: Watched, seed: int) -> Number:
    """The number in the model of the whole table."""
    assert watched.truth is not None
    value = next(one.value for one in whole.watched if one.key == watched.key)
    inputs = [expr for asked in asked_of_fits(value) for expr in whole.estimator(asked.fit).inputs]
    process = whole.process.needed_for(value, *inputs)
    if any(Varies.SAMPLE in variable.varies for variable in process.variables):
        problem = (
            "This number depends on new draws too, so the table alone does not give it. Give its truth as a number."
        )
        raise ModelError(problem, watched.truth.at)
    with np.errstate(all="ignore"):
        measurement = Measurement(whole.estimators, (("truth", value),))
        (truth,) = measurement(process.draw(BlockStreams(seed, "pilot", 0, 1)))["truth"].tolist()
    if not abs(truth) < 1e150:
        raise ModelError("In the whole table this number is undefined.", watched.truth.at)
    return Number(truth)


def bind(
    model: Model,
    values: Mapping[str, float] | None = None,
    given: Mapping[str, Expr] | None = None,
    seed: int = 1,
    table: Dataset | None = None,
) -> BoundModel:
    """Checks all that can be checked without a run. Raises ModelError.

    `values` replace those of the model's settings, and `given` are further names with what they stand for. The `table`
    is the one that its data line names, unless that is an example.
    """
    model, notes = in_own_words(model)
    usable = usable_rows(model, table, values or {}) if model.data else None
    bound = _bound(model, values or {}, given or {}, seed, usable)
    if any(one.truth == POPULATION for one in bound.watched):
        whole = _bound(_of_whole_table(model), values or {}, {}, seed, usable)
        truths = [_in_population(whole, one, seed) if one.truth == POPULATION else one.truth for one in bound.watched]
        bound = bound._replace(
            watched=tuple(one._replace(truth=truth) for one, truth in zip(bound.watched, truths, strict=True))
        )
    return bound._replace(notes=(*notes, *bound.notes))
