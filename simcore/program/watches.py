"""Binds the `watch` lines of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simcore.errors import quoted
from simcore.estimators.bind_accessors import no_such_term
from simcore.estimators.estimator import Estimator
from simcore.model.arguments import given_arguments
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Varies, asked_of_fits, has_draws, substituted
from simcore.model.functions import GROUP, SHUFFLES, is_test, varies
from simcore.model.laws import LAWS
from simcore.model.mistakes import (
    FEWEST_RESAMPLES,
    MAX_RESAMPLED,
    MAX_RESAMPLES,
    MAX_WATCHED,
    ModelError,
    Position,
    refuse_above,
)
from simcore.model.names import NO_GROUPS, Place
from simcore.model.statements import Watch
from simcore.model.variables import Variables
from simcore.program.bootstrap import Bootstrap, bootstrap_of
from simcore.program.bound import STATISTIC, Watched

POPULATION = Name("`population")  # a truth that is yet to be worked out on all rows of the table
_LARGEST_TRUTH = 1e150  # so that a squared error is finite


class _Line(NamedTuple):
    """With what can be checked at its place. A term is looked for in all fits, also in those below."""

    statement: Watch
    watched: Watched


def _without_prefix(term: Expr, prefix: str) -> Expr | None:
    """Of fit.x, fit.lag(y) or fit.x:z, the term itself."""
    match term:
        case Call(":" | "column" | "^", (first, second)):
            inner = _without_prefix(first, prefix)
            return inner and replace(term, args=(inner, second))
        case Name(name) | Call(name) if name.startswith(prefix) and name != prefix:
            return replace(term, name=name.removeprefix(prefix))
    return None


def places_of(term: Expr, fits: Sequence[Estimator]) -> list[tuple[Estimator, int]]:
    """Each fit that has this term with its place there, or else the one that fit.term names. Raises ModelError."""
    if places := [(fit, place) for fit in fits if (place := fit.place_of(term)) is not None]:
        return places
    named = [(fit, own) for fit in fits if (own := _without_prefix(term, f"{fit.name}."))]
    if places := [(fit, place) for fit, own in named if (place := fit.place_of(own)) is not None]:
        return places[:1]
    raise no_such_term(named[0][1], [named[0][0]]) if named else no_such_term(term, fits)


def _coefficient(estimator: Estimator, place: int) -> Watched:
    return Watched(estimator.name, estimator.term_names[place], FromFit("coef", estimator.name, place), None)


def _first_number(estimator: Estimator) -> Watched:
    """The statistic of a test, or the first slope of a fit."""
    if estimator.method.is_test:
        return Watched(estimator.name, STATISTIC, FromFit(STATISTIC, estimator.name), None)
    return _coefficient(estimator, min(int(estimator.problem.intercept), len(estimator.terms) - 1))


class Watches:
    def __init__(self, variables: Variables, estimators: Mapping[str, Estimator], has_table: bool) -> None:
        """`estimators` are those so far, and are added to."""
        self._variables = variables
        self._names = variables.names
        self._estimators = estimators
        self._has_table = has_table
        self._lines: list[_Line] = []

    @property
    def names(self) -> list[str]:
        return [line.statement.name for line in self._lines if line.statement.name]

    def _number(self, typed: Expr, name: str = "") -> Expr:
        """One number of each sample. If it has a `name`, it may draw."""
        level = self._variables.sizes.row | Varies.SAMPLE if name else None
        value = self._names.resolve(typed, Place(name, level, observed=True, asks_fits=True))
        if varies(value) & Varies.ROW:
            raise ModelError("This has a value in every row. For one number, take its mean(…) or the like.", typed.at)
        if (number := constant(value)) is not None and not np.isfinite(number):
            raise ModelError("This is undefined with these settings.", typed.at)

        def as_variable(part: Expr) -> Expr | None:
            is_drawn = isinstance(part, Draw) or (isinstance(part, Call) and part.name in (*SHUFFLES, "distinct_rows"))
            return self._variables.add_unnamed(f"draws for {name}", part) if is_drawn else None

        return substituted(value, as_variable) if name else value

    def _value(self, statement: Watch) -> Expr:
        """A variable that only names a test is taken as that test, so that it is shown as a share."""
        value = self._number(statement.expr, statement.name)
        inside = self._variables.definition_of(value.name) if isinstance(value, Name) else None
        return inside if inside and is_test(inside) and not has_draws(inside) else value

    def _truth(self, typed: Expr) -> Expr:
        if typed == Name("population") and not self._names.has_value("population"):
            if not self._has_table:
                raise ModelError("The population is the table of a data line, and there is none above.", typed.at)
            return replace(POPULATION, at=typed.at)
        truth = self._number(typed)
        if abs(constant(truth) or 0) > _LARGEST_TRUTH:
            raise ModelError(f"A truth can be at most {_LARGEST_TRUTH:g} in size.", typed.at)
        return truth

    def _claim(self, typed: Expr) -> Draw:
        is_law = isinstance(typed, Call) and typed.name in LAWS and LAWS[typed.name].below
        law = self._names.resolve(typed, Place(f"`claim {len(self._lines)}", Varies.NEVER)) if is_law else None
        if not isinstance(law, Draw) or None in map(constant, law.args):
            raise ModelError("After against comes a law with fixed arguments, such as t(n - 2) or chisq(2).", typed.at)
        return law

    def _bootstrap(self, typed: Call, value: Expr) -> Bootstrap:
        given = given_arguments(typed, ["resamples", "group"], required=1)
        count = self._names.whole(given["resamples"], "The number of resamples", FEWEST_RESAMPLES, MAX_RESAMPLES)
        if "group" in given and self._names.resolve_any(given["group"], Place()) != GROUP:
            advice = "" if self._variables.sizes.grouped else f" {NO_GROUPS}"
            raise ModelError(
                f"A watch resamples rows, or with bootstrap(499, group) the groups.{advice}", given["group"].at
            )
        process = self._variables.process(typed.at)
        bootstrap = bootstrap_of(value, count, "group" in given, process, list(self._estimators.values()))
        redone = bootstrap.redone
        if not any(varies(expr) & Varies.ROW for _, expr in bootstrap.carried):
            raise ModelError("This number does not depend on the rows, so there is nothing to resample.", typed.at)
        exprs = [*(step.expr for step in redone.steps), *(expr for _, expr in redone.columns)]
        if any(
            asked.what in ("se", "p", "confint") and self._estimators[asked.fit].resamples
            for asked in asked_of_fits(*exprs)
        ):
            raise ModelError("One bootstrap cannot hold another. Give that fit other errors.", typed.at)
        refits = sum(asked.term for asked in asked_of_fits(*exprs) if asked.what == "from_other_folds")
        numbers = count * process.n * max(sum(len(fit.terms) for fit in redone.estimators), 1) * max(refits, 1)
        refuse_above(MAX_RESAMPLED, numbers, "for resamples times rows times coefficients", typed.at)
        return bootstrap

    def _with_errors(self, watched: Watched, statement: Watch) -> Watched:
        se, df = statement.se, statement.df
        if (given := se or df) and not statement.name:
            advice = "Give the fit its errors, as in ols(y ~ x, se = HC1), or write watch b = coef(fit, x) se …"
            raise ModelError(f"A term has the errors of its fit. {advice}", given.at)
        if isinstance(se, Name) and se.name == "bootstrap" and not self._names.has_value(se.name):
            raise ModelError("Say how many resamples it takes, as in se bootstrap(499).", se.at)
        if isinstance(se, Call) and se.name == "bootstrap":
            if df:
                raise ModelError("A bootstrap’s interval comes from its percentiles, so it takes no df.", df.at)
            return watched._replace(bootstrap=self._bootstrap(se, watched.value))
        if df and not se:
            raise ModelError("df needs an error before it, as in se sd(x)/sqrt(n) df n - 1.", df.at)
        bound = {what: typed and self._number(typed) for what, typed in (("se", se), ("df", df))}
        for what, value in bound.items():
            if value and (number := constant(value)) is not None and number <= 0:
                raise ModelError(f"The {what} of a watch must be above 0.", getattr(statement, what).at)
        return watched._replace(se=bound["se"], df=bound["df"])

    def add(self, statement: Watch) -> None:
        name = statement.name
        watched = Watched(
            fit="",
            name=name,
            value=self._value(statement) if name else statement.expr,
            truth=statement.truth and self._truth(statement.truth),
            claim=self._claim(statement.against) if statement.against else None,
        )
        if name:  # which its own error may use, as in se sqrt(p*(1 - p)/n)
            self._variables.add_number(name, watched.value, statement.at)
        self._lines.append(_Line(statement, self._with_errors(watched, statement)))

    def _of_line(self, line: _Line) -> list[Watched]:
        if line.statement.name:
            return [line.watched]
        term, estimators = line.statement.expr, list(self._estimators.values())
        tests = [one for one in estimators if one.method.is_test and Name(one.copy_of or one.name) == term]
        if tests:
            found = list(map(_first_number, tests))
        elif (
            isinstance(term, Name)
            and term.name in self._names.numbers
            and not any(one.place_of(term) is not None for one in estimators)
        ):
            raise ModelError(f"Give the watch a name of its own, as in: watch value = {term.name}.", term.at)
        else:
            found = [
                _coefficient(*place) for place in places_of(term, [one for one in estimators if not one.method.is_test])
            ]
        if len(found) > MAX_WATCHED and (copies := self._estimators[found[-1].fit].copy_of):
            advice = f"Take them all, as in watch least = min(p({copies}, x)), or one: watch b = coef({copies}[1], x)."
            raise ModelError(f"{quoted(copies)} is too many fits to watch each. {advice}", term.at)
        return [one._replace(truth=line.watched.truth, claim=line.watched.claim) for one in found]

    def finish(self) -> list[Watched]:
        """With no `watch`, they are the tests, or else the first slope of the first fit."""
        watched: list[Watched] = []
        for line in self._lines:
            watched += self._of_line(line)
            if len({one[:2] for one in watched}) < len(watched):
                raise ModelError("This is watched already.", line.statement.at)
            refuse_above(MAX_WATCHED, len(watched), "watched numbers", line.statement.at)
        if watched:
            return watched
        if not self._estimators:
            advice = "Add a fit, such as line = ols(y ~ x), or a number, such as watch average = mean(x)."
            raise ModelError(f"There is nothing to watch. {advice}", Position())
        estimators = [one for one in self._estimators.values() if one.is_first]
        return list(map(_first_number, [one for one in estimators if one.method.is_test] or estimators[:1]))
