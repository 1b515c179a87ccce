"""Checks what a model asks of a fit or a test, such as coef(fit, x), resid(fit) or min(p(fit, junk))."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import inf

from simcore.errors import quoted
from simcore.estimators.accessors import ACCESSORS, WRITTEN_OUT
from simcore.estimators.bind_fit import title_of
from simcore.estimators.bind_predictions import columns_at, folds_of, given_values
from simcore.estimators.estimator import Estimator
from simcore.estimators.formulas import INTERCEPT, term_parts
from simcore.model.arguments import arguments, given_arguments, without
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Number,
    Varies,
    call,
    names_in,
    replaced,
    substituted,
    summed,
    walk,
)
from simcore.model.functions import MISSING, varies
from simcore.model.mistakes import ModelError, suggestion
from simcore.model.names import Copies, Place
from simcore.model.parser import parse_expression
from simcore.model.r.results import LINK
from simcore.model.text import text_of
from simcore.model.variables import Variables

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
    """f(fit) is one, and f(2, 10) a law."""
    if not (isinstance(expr, Call) and expr.name in ACCESSORS and ACCESSORS[expr.name].meaning):
        return False
    return expr.name != "f" or len(expr.args) == 1


class Accessors:
    words = (*(name for name, row in ACCESSORS.items() if row.meaning), *_OVER_COPIES, "[")

    def __init__(self, variables: Variables, estimators: Mapping[str, Estimator]) -> None:
        """`estimators` are those so far, and are added to."""
        self._variables = variables
        self._names = variables.names
        self._estimators = estimators

    def bind(self, typed: Call, place: Place) -> Expr | None:
        """None if it asks nothing of a fit."""
        match typed:
            case Call("[", (Call("confint") as interval, end)):
                value = self._end_of_interval(interval, end, place)
            case Call("confint"):
                self._estimator(typed, place)
                raise ModelError(
                    "An interval is two numbers. Add [1] for its low end, or [2] for its high end.", typed.at
                )
            case Call(name, (each,)) if name in _OVER_COPIES:
                return self._over_copies(typed, each, place)
            case Call() if _is_accessor(typed):
                value = self._of_fit(typed, self._estimator(typed, place))
            case _:
                return None
        return value if isinstance(value, Name) else self._names.settled(text_of(typed), value, place)

    def _copies_of(self, name: str) -> list[str]:
        return [own for own, estimator in self._estimators.items() if estimator.copy_of == name]

    def fit_called(self, typed: Expr, place: Place | None = None) -> Estimator:
        match typed:
            case Call("[", (Name(name), index)) if copies := self._copies_of(name):
                return self._estimators[copies[self._names.whole(index, "A copy", 1, len(copies)) - 1]]
            case Name(name) if name in self._estimators:
                return self._estimators[name]
            case Name(name) if copies := self._copies_of(name):
                if place and place.copy and place.copy[1] == len(copies):
                    return self._estimators[copies[place.copy[0]]]
                advice = f"Name one, as {name}[1], or take them all, as in min(p({name}, x))."
                raise ModelError(f"{quoted(name)} is {len(copies)} fits. {advice}", typed.at)
            case Name(name):
                advice = suggestion(name, (one.copy_of or one.name for one in self._estimators.values()))
                raise ModelError(f"No fit above is called {quoted(name)}.{advice}", typed.at)
        raise ModelError("This takes the name of a fit.", typed.at)

    def _estimator(self, asked: Call, place: Place | None = None) -> Estimator:
        if not asked.args:
            raise ModelError(f"{asked.name} takes the name of a fit first.", asked.at)
        estimator = self.fit_called(asked.args[0], place)
        if asked.name not in estimator.method.accessors:
            kind = "test" if estimator.method.is_test else "fit"
            others = ", ".join(estimator.method.accessors)
            title = title_of(estimator.problem.method)
            raise ModelError(f"A {kind} by {title} has no {asked.name}. It has {others}.", asked.at)
        return estimator

    def _term(self, estimator: Estimator, term: Expr) -> int:
        """By its name, or as in R by its place, which is 1 for the intercept."""
        if isinstance(term, Number) or (isinstance(term, Call) and term.name == "place"):
            named = [place for place, name in enumerate(estimator.term_names) if name]
            typed = term.args[0] if isinstance(term, Call) and term.args else term
            return named[self._names.whole(typed, "The place of a coefficient", 1, len(named)) - 1]
        if (place := estimator.place_of(term)) is None:
            raise no_such_term(term, [estimator])
        return place

    def _asked(
        self, estimator: Estimator, what: str, term: int = 0, args: Sequence[Expr] = (), title: str = ""
    ) -> FromFit:
        is_random = estimator.resamples or any(Varies.SAMPLE in varies(one) for one in estimator.inputs)
        level = Varies.SAMPLE if is_random else Varies.NEVER
        return FromFit(
            what=what,
            fit=estimator.name,
            term=term,
            args=tuple(args),
            varies=level | self._variables.sizes.row if ACCESSORS[what].in_rows else level,
            uses=tuple(names_in(*estimator.inputs)),
            title=title or f"{what}({estimator.name})",
        )

    def _in_rows(self, estimator: Estimator, what: str) -> Expr:
        """The step that holds it."""
        title = f"{what}({estimator.name})"
        if what == "fitted":
            return self._names.step(title, call("-", estimator.problem.response, self._in_rows(estimator, "resid")))
        args = (
            [self._names.step(f"formula for {title}", self._written_out(estimator, what))]
            if what in WRITTEN_OUT
            else []
        )
        return self._names.step(title, self._asked(estimator, what, args=args))

    def _written_out(self, estimator: Estimator, what: str) -> Expr:
        """One of the measures of a row's influence, from the residuals and the leverages."""
        problem, family = estimator.problem, estimator.method.family
        parts = {"e": self._in_rows(estimator, "resid"), "h": self._in_rows(estimator, "hatvalues")}
        parts["w"] = problem.weights or Number(1)
        if family:
            parts["mu"] = self._in_rows(estimator, "fitted")
            variance = "mu*(1 - mu)" if family.law == "bernoulli" else "mu"
        else:
            parts["s"], variance = self._asked(estimator, "sigma"), "s^2"
        slack = "ifelse(h < 1 - 1e-10, 1 - h, NA)"  # a row that fits itself has no such measure
        standard = f"e/sqrt({variance}*{slack}/w)"
        texts = {
            "rstandard": standard,
            "rstudent": f"({standard})*sqrt((sum(1 - h) - 1)/(sum(1 - h) - ({standard})^2))",
            "cooks.distance": f"({standard})^2*h/({slack}*sum(h))",
        }
        return replaced(
            parse_expression(texts[what]), {Name(key): value for key, value in {**parts, "NA": MISSING}.items()}
        )

    def _on_the_link_scale(self, asked: Call, estimator: Estimator) -> Expr:
        if not estimator.method.family:
            return self._prediction(asked, estimator)
        if without(asked, "folds")[1]:
            raise ModelError('With folds, predict is on the scale of y. Add type = "response".', asked.at)
        columns = columns_at(estimator, given_values(estimator, asked, self._variables), asked, self._variables)
        line = summed([call("*", self._asked(estimator, "coef", term), column) for term, column in enumerate(columns)])
        return self._names.step(f"link of {text_of(asked)}", line) if varies(line) & Varies.ROW else line

    def _prediction(self, asked: Call, estimator: Estimator) -> Expr:
        if asked.args[-1] == Call(LINK):
            return self._on_the_link_scale(replace(asked, args=asked.args[:-1]), estimator)
        problem, title = estimator.problem, text_of(asked)
        asked, typed_folds = (asked, None) if "folds" in names_in(*problem.regressors) else without(asked, "folds")
        given = given_values(estimator, asked, self._variables)
        is_own = not (given or typed_folds or problem.groups) and any(
            varies(x) & Varies.ROW for x in problem.regressors
        )
        if is_own and not (problem.where or problem.weights or any(map(self._variables.has_gaps, problem.inputs))):
            return self._in_rows(estimator, "fitted")
        columns = columns_at(estimator, given, asked, self._variables)
        if typed_folds:
            folds, count = folds_of(estimator, typed_folds, self._variables)
            return self._names.step(title, self._asked(estimator, "from_other_folds", count, (folds, *columns), title))
        value: Expr = self._asked(estimator, "predict", args=columns, title=title)
        if is_own:  # a fitted value is known even where a coefficient is not
            value = call("or_else", self._in_rows(estimator, "fitted"), value)
        return self._names.step(title, value) if varies(value) & Varies.ROW else value

    def _of_fit(self, asked: Call, estimator: Estimator) -> Expr:
        if asked.name == "predict":
            return self._prediction(asked, estimator)
        of_term = ACCESSORS[asked.name].of_term or (asked.name == "df" and (estimator.has_df_by_term or asked.args[1:]))
        if of_term and not estimator.method.is_test:
            _, term = arguments(asked, ["fit", "term"], {})
            place = self._term(estimator, term)
            return self._asked(
                estimator, asked.name, place, title=f"{asked.name}({estimator.name}, {estimator.term_names[place]})"
            )
        arguments(asked, ["fit"], {})
        return (
            self._in_rows(estimator, asked.name)
            if ACCESSORS[asked.name].in_rows
            else self._asked(estimator, asked.name)
        )

    def _end_of_interval(self, asked: Call, end: Expr, place: Place) -> Expr:
        names, estimator = self._names, self._estimator(asked, place)
        if estimator.error_kind and estimator.error_kind.inference == "test":
            raise ModelError(f"The {estimator.error_kind.title} gives a p, and no interval.", asked.at)
        parameters = ["fit", "level"] if estimator.method.is_test else ["fit", "term", "level"]
        given = given_arguments(asked, parameters, required=len(parameters) - 1)
        level = given.get("level") or (Name("level") if isinstance(names.known.get("level"), Number) else Number(0.95))
        if not 0 < names.number(level, "The level") < 1:
            raise ModelError("The level must lie between 0 and 1.", level.at)
        side = names.whole(end, "The end of an interval", 1, 2)
        share = call("/", call("-+"[side - 1], Number(1), names.resolve(level, Place())), Number(2))
        if not estimator.method.is_test:
            title = f"{text_of(asked)}[{side}]"
            return self._asked(estimator, "confint", self._term(estimator, given["term"]), (share,), title)
        if estimator.problem.number("alternative"):
            raise ModelError("Only a two-sided test has an interval here.", asked.at)
        statistic, error, df = (self._asked(estimator, what) for what in ("statistic", "se", "df"))
        distance = call("*", call("+", statistic, call("qt", share, df)), error)
        return call("+", Number(estimator.problem.number("mu")), distance)

    def _each_copy(self, asked: Sequence[Call]) -> list[dict[Expr, Expr]]:
        """For each copy that these run over, what then stands for the fits or the term that are copies."""
        fits = {fit: self._copies_of(fit.name) for one in asked for fit in one.args[:1] if isinstance(fit, Name)}
        fits = {fit: copies for fit, copies in fits.items() if copies}
        if len({len(copies) for copies in fits.values()}) > 1:
            raise ModelError("These fits have different numbers of copies.", asked[0].at)
        by_fit: list[dict[Expr, Expr]] = [
            dict(zip(fits, map(Name, own), strict=True)) for own in zip(*fits.values(), strict=True)
        ]
        terms = (term for one in asked if one.name != "predict" for term in one.args[1:2] if isinstance(term, Name))
        family = next((term for term in terms if isinstance(self._names.known.get(term.name), Copies)), None)
        copies = family and self._names.known[family.name]
        by_term: list[dict[Expr, Expr]] = (
            [{family: Name(name)} for name in copies.names] if family and isinstance(copies, Copies) else []
        )
        if not (by_fit or by_term):
            return []
        return [{**first, **second} for first, second in product(by_fit or [{}], by_term or [{}])]

    def _over_copies(self, whole: Call, each: Expr, place: Place) -> Expr | None:
        """Written out, if it is like min(p(fit, junk)), and junk is several variables or fit several fits."""
        asked = [part for part in walk(each) if isinstance(part, Call) and _is_accessor(part)]
        if not (copies := self._each_copy(asked)):
            return None
        inner = replace(place, asks_fits=True)
        values = [self._names.resolve(substituted(each, own.get), inner) for own in copies]
        count: Expr = Number(len(values))
        fits = [[self.fit_called(own.get(one.args[0], one.args[0])) for one in asked] for own in copies]
        if all(fit.method.passes_over_dropped for fit in fits[0]):
            # A term that is dropped has no p. Where the whole fit has failed, the result stays undefined.
            failures = [call("*", Number(0), self._asked(own[0], "sigma")) for own in fits]
            count = summed([call("not", call("is.na", value)) for value in values])
            otherwise = [call("+", Number(_OVER_COPIES[whole.name]), failed) for failed in failures]
            values = [call("or_else", value, other) for value, other in zip(values, otherwise, strict=True)]
        return self._names.settled(text_of(whole), _combined(whole, values, count), place)


def _combined(whole: Call, values: Sequence[Expr], count: Expr) -> Expr:
    match whole.name:
        case "min" | "max":
            return replace(whole, args=tuple(values)) if values[1:] else values[0]
        case "any":
            return call(">", summed([call("abs", value) for value in values]), Number(0))
        case "all":
            return call("==", summed([call("not", value) for value in values]), Number(0))
    return summed(values) if whole.name == "sum" else call("/", summed(values), count)
