"""Checks what a watch asks of a fit or a test, such as coef(fit, x) or min(p(fit, junk))."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf

from simcore.errors import quoted
from simcore.estimators.accessors import ACCESSORS
from simcore.estimators.bind_fit import title_of
from simcore.estimators.estimator import Estimator
from simcore.estimators.formulas import INTERCEPT, term_parts
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Number,
    Varies,
    call,
    names_in,
    substituted,
    summed,
    walk,
)
from simcore.model.functions import FUNCTIONS
from simcore.model.mistakes import ModelError, suggestion
from simcore.model.names import Copies, Names, Place, arguments

# Each function that can run over copies, and what a copy counts as if it is passed over
_OVER_COPIES = {"min": inf, "max": -inf, "sum": 0, "mean": 0, "any": 0, "all": 1}


def no_such_term(term: Expr, estimators: Sequence[Estimator]) -> ModelError:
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


def _is_accessor(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.name in ACCESSORS and bool(ACCESSORS[expr.name].meaning)


class Accessors:
    def __init__(self, names: Names, estimators: Mapping[str, Estimator], number: Callable[[Expr], Expr]) -> None:
        """`estimators` are those so far, and `number` binds any expression that is one number in each sample."""
        self._names = names
        self._estimators = estimators
        self._number = number

    def __call__(self, asked: Call, place: Place) -> Expr | None:
        """Its bound form, or None if it asks nothing of a fit."""
        match asked:
            case Call("[", (Call("confint") as interval, end)):
                return self._end_of_interval(interval, end)
            case Call("confint"):
                raise ModelError(
                    "An interval is two numbers. Add [1] for its low end, or [2] for its high end.", asked.at
                )
            case Call(name, (each,)) if name in _OVER_COPIES:
                return self._over_copies(asked, each, place)
        return self._of_fit(asked) if _is_accessor(asked) else None

    def fit_called(self, name: Expr) -> Estimator:
        if not isinstance(name, Name):
            raise ModelError("This takes the name of a fit. Give the fit a line of its own.", name.at)
        if name.name not in self._estimators:
            advice = suggestion(name.name, self._estimators)
            raise ModelError(f"No fit above is called {quoted(name.name)}.{advice}", name.at)
        return self._estimators[name.name]

    def _estimator(self, asked: Call) -> Estimator:
        if not (asked.args and isinstance(asked.args[0], Name)):
            raise ModelError(f"{asked.name} takes the name of a fit first.", asked.at)
        estimator = self.fit_called(asked.args[0])
        if asked.name not in estimator.method.accessors:
            kind = "test" if estimator.method.is_test else "fit"
            others = ", ".join(estimator.method.accessors)
            title = title_of(estimator.problem.method)
            raise ModelError(f"A {kind} by {title} has no {asked.name}. It has {others}.", asked.at)
        return estimator

    def _term(self, estimator: Estimator, term: Expr) -> int:
        if (place := estimator.place_of(term)) is None:
            raise no_such_term(term, [estimator])
        return place

    def _of_fit(self, asked: Call) -> Expr:
        estimator = self._estimator(asked)
        if asked.name == "predict":
            return FromFit("predict", estimator.name, args=self._point(estimator, asked))
        of_term = ACCESSORS[asked.name].of_term or (asked.name == "df" and (estimator.has_df_by_term or asked.args[1:]))
        if not of_term or estimator.method.is_test:
            arguments(asked, ["fit"], {})
            return FromFit(asked.name, estimator.name)
        _, term = arguments(asked, ["fit", "term"], {})
        return FromFit(asked.name, estimator.name, self._term(estimator, term))

    def _end_of_interval(self, asked: Call, end: Expr) -> Expr:
        estimator = self._estimator(asked)
        if estimator.error_kind and estimator.error_kind.inference == "test":
            raise ModelError(f"The {estimator.error_kind.title} gives a p, and no interval.", asked.at)
        _, term, given = arguments(asked, ["fit", "term", "level"], {"level": 0.95})
        if len(asked.args) < 3 and isinstance(self._names.known.get("level"), Number):
            given = Name("level")
        if not 0 < self._names.number(given, "The level") < 1:
            raise ModelError("The level must lie between 0 and 1.", given.at)
        sign = "-" if self._names.whole(end, "The end of an interval", 1, 2) == 1 else "+"
        share = call("/", call(sign, Number(1), self._number(given)), Number(2))
        return FromFit("confint", estimator.name, self._term(estimator, term), (share,))

    def _over_copies(self, whole: Call, each: Expr, place: Place) -> Expr | None:
        """Written out, if it is like min(p(fit, junk)) and junk is several variables."""
        asked = [
            part for part in walk(each) if isinstance(part, Call) and _is_accessor(part) and part.name != "predict"
        ]
        terms = (term for part in asked for term in part.args[1:2] if isinstance(term, Name))
        family = next((term for term in terms if isinstance(self._names.known.get(term.name), Copies)), None)
        copies = family and self._names.known[family.name]
        if not (isinstance(copies, Copies) and copies.names):
            return None
        written = (substituted(each, {family: Name(name)}.get) for name in copies.names)  # type: ignore[arg-type]
        values = [self._names.resolve(value, place) for value in written]
        count: Expr = Number(len(values))
        fits = [self._estimator(part) for part in asked]
        if all(fit.method.passes_over_dropped for fit in fits):
            # A term that is dropped has no p. Where the whole fit has failed, the result stays undefined.
            failed = call("*", Number(0), FromFit("sigma", fits[0].name))
            count = summed([call("not", call("is.na", value)) for value in values])
            values = [call("or_else", value, call("+", Number(_OVER_COPIES[whole.name]), failed)) for value in values]
        match whole.name:
            case "min" | "max":
                return replace(whole, args=tuple(values)) if values[1:] else values[0]
            case "any":
                return call(">", summed([call("abs", value) for value in values]), Number(0))
            case "all":
                return call("==", summed([call("not", value) for value in values]), Number(0))
        return summed(values) if whole.name == "sum" else call("/", summed(values), count)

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

        if problem.absorb:
            raise ModelError("A fit that absorbs effects cannot predict.", asked.at)
        columns = tuple(substituted(regressor, at_point) for regressor in problem.regressors)
        for column in columns:
            self._names.repeat(column, asked.at)
        return (Number(1), *columns) if problem.intercept else columns
