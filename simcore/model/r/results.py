"""What R picks out of a fit or a test, such as summary(fit)$coefficients[2, 4], as our own numbers of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from simcore.errors import quoted
from simcore.model.arguments import given_arguments, without
from simcore.model.expressions import BLANK, Call, Expr, Name, Number, call, named
from simcore.model.mistakes import ModelError, Position, suggestion
from simcore.model.r.fits import TESTS


class KnownFit(NamedTuple):
    method: str  # in our words
    typed_as: str  # lm, glm, or again that method
    columns: Mapping[str, Expr]  # the variables of its data frame, by their names there
    level: Expr | None = None  # the conf.level of a test
    compared: int = 0  # how many fits an anova has


@dataclass(frozen=True, kw_only=True)
class Part(Expr):
    """Something of R's that is more than one number, and that no bound expression can hold."""

    @property
    def advice(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Summary(Part):
    fit: Name

    @property
    def advice(self) -> str:
        return f"Pick one number of the summary, as in summary({self.fit.name})$coefficients[2, 4] or $r.squared."


@dataclass(frozen=True, kw_only=True)
class Table(Part):
    """A row for each term of a fit, and a column for each of some numbers."""

    fit: Name
    columns: tuple[str, ...]
    term: Expr | None = None  # once its row is chosen
    level: Expr | None = None  # of its intervals
    functions: tuple[str, ...] = ()  # that have been applied to all of it

    @property
    def advice(self) -> str:
        if self.columns == _ENDS and self.term:
            return "An interval is two numbers. Add [1] for its low end, or [2] for its high end."
        if self.columns == ("covariance",):
            return f"Pick a variance, as in vcov({self.fit.name})[2, 2]."
        example = "[2]" if self.term or len(self.columns) == 1 else "[2, 1]"
        return f"This is several numbers. Pick one, as with {example}, or name the term: coef({self.fit.name}, x)."


@dataclass(frozen=True, kw_only=True)
class Vector(Part):
    """A few numbers, of which we lack those that are None."""

    numbers: tuple[Expr | None, ...]
    usage: str

    @property
    def advice(self) -> str:
        return f"Pick one number here, as in {self.usage}."


_ENDS = ("low", "high")
_OF_A_SUMMARY = ("coef", "se", "t", "p")
_HEADINGS = {
    **{"Estimate": "coef", "Std. Error": "se", "t value": "t", "z value": "t", "Pr(>|t|)": "p", "Pr(>|z|)": "p"},
    **{"2.5 %": "low", "97.5 %": "high", "5 %": "low", "95 %": "high", "0.5 %": "low", "99.5 %": "high"},
}
_OF_SUMMARIES = {"r.squared": "r2", "adj.r.squared": "adj_r2", "sigma": "sigma"}
_OF_TESTS = {"p.value": "p", "statistic": "statistic", "parameter": "df", "stderr": "se"}
_OF_ANOVAS = {"F": "statistic", "Deviance": "statistic", "Pr(>F)": "p", "Pr(>Chi)": "p", "Df": "df1"}
_OF_FITS = ("coefficients", "residuals", "fitted.values", "df.residual", "deviance", "linear.predictors")
LINK = "`link"  # the last argument of a predict that gives the line itself, and not the mean
_ON_TABLES = ("exp", "sqrt", "abs", "log", "I", "as.numeric")
WORDS = ("summary", "coefficients", "residuals", "fitted.values", "df.residual", "vcov", "confint.default", "nobs")


def _meant(part: Name, known: tuple[str, ...], owner: str) -> str:
    """As in R, a name may be cut short."""
    alike = [part.name] if part.name in known else [name for name in known if name.startswith(part.name)]
    if len(alike) != 1:
        advice = suggestion(part.name, known) or f" It has {', '.join(known)}."
        raise ModelError(f"{owner} has no {quoted(part.name)} here.{advice}", part.at)
    return alike[0]


def _number_of(table: Table, term: Expr, column: str) -> Expr:
    def asked(what: str, *more: Expr) -> Expr:
        return Call(what, (table.fit, term, *more), at=table.at)

    if column in _ENDS:
        interval = asked("confint", *([table.level] if table.level else []))
        value: Expr = Call("[", (interval, Number(_ENDS.index(column) + 1)), at=table.at)
    elif column == "t":
        value = call("/", asked("coef"), asked("se"))
    else:
        value = call("^", asked("se"), Number(2)) if column == "variance" else asked(column)
    for function in table.functions:
        value = Call(function, (value,), at=table.at)
    return value


class Results:
    """Each method takes a call whose arguments have been translated, and returns it as it is if it is none of R's."""

    def __init__(self) -> None:
        self.fits: dict[str, KnownFit] = {}

    def _term(self, table: Table, index: Expr) -> Expr:
        """A name in quotes is that of a term, and anything else is its place."""
        if isinstance(index, Name) and index.quoted:
            return self.fits[table.fit.name].columns.get(index.name, index)
        return index if isinstance(index, Number) else Call("place", (index,), at=index.at)

    @staticmethod
    def _column(table: Table, index: Expr) -> str:
        if isinstance(index, Number) and index.value in range(1, len(table.columns) + 1):
            return table.columns[int(index.value) - 1]
        if isinstance(index, Name) and index.quoted and _HEADINGS.get(index.name) in table.columns:
            return _HEADINGS[index.name]
        raise ModelError(f"Pick a column by a number from 1 to {len(table.columns)}, or by its heading.", index.at)

    def _of_table(self, table: Table, indices: tuple[Expr, ...], at: Position) -> Expr:
        if table.columns == ("covariance",):
            if len(indices) != 2 or indices[0] != indices[1] or BLANK in indices:
                advice = "For a covariance across samples, watch both and write report c = cov(b0, b1)."
                raise ModelError(f"{table.advice} {advice}", at)
            table, indices = replace(table, columns=("variance",)), indices[:1]
        match indices:
            case (column,) if table.term:
                row = BLANK
            case (row,) if len(table.columns) == 1:
                column = BLANK
            case (row, column) if len(table.columns) > 1 and (not table.term or row in (BLANK, Number(1))):
                pass
            case _:
                raise ModelError(table.advice, at)
        term = table.term or (None if row == BLANK else self._term(table, row))
        columns = table.columns if column == BLANK else (self._column(table, column),)
        if term and len(columns) == 1:
            return _number_of(table, term, columns[0])
        return replace(table, term=term, columns=columns)

    def _of_anova(self, test: Name, column: Name) -> Expr:
        if self.fits[test.name].compared != 2:
            raise ModelError(f"Here anova(fit) is one test, of all slopes. Write p({test.name}) for its p.", column.at)
        what = _OF_ANOVAS[_meant(column, tuple(_OF_ANOVAS), "An anova")]
        return Vector(numbers=(None, Call(what, (test,), at=column.at)), usage="test$F[2]", at=column.at)

    def _indexed(self, typed: Call) -> Expr:
        whole, *indices = typed.args
        match whole, indices:
            case Table(), _:
                return self._of_table(whole, tuple(indices), typed.at)
            case Vector(numbers=numbers), [Number(place)] if place in range(1, len(numbers) + 1):
                if number := numbers[int(place) - 1]:
                    return number
            case Name(name), [row, Name() as column] if name in self.fits and self.fits[name].method == "anova":
                return self._indexed(replace(typed, args=(self._of_anova(whole, column), row)))
            case ((Name(name) | Summary(fit=Name(name))), [Name(quoted=True) as part]) if name in self.fits:
                return self._part(whole, part) or typed
        if isinstance(whole, Part):
            raise ModelError(whole.advice, typed.at)
        return typed

    def _of_test(self, test: Name, part: Name) -> Expr:
        known = self.fits[test.name]
        if known.method == "anova":
            return self._of_anova(test, part)
        what = _meant(part, (*_OF_TESTS, "conf.int"), "A test")
        if what == "conf.int":
            interval = Call("confint", (test, named("level", known.level or Number(0.95))), at=part.at)
            ends = tuple(Call("[", (interval, Number(end)), at=part.at) for end in (1, 2))
            return Vector(numbers=ends, usage="test$conf.int[1]", at=part.at)
        if what == "parameter" and known.method == "oneway.test":
            return Vector(numbers=(call("df1", test), call("df", test)), usage="test$parameter[2]", at=part.at)
        return Call(_OF_TESTS[what], (test,), at=part.at)

    def _part(self, whole: Expr, part: Name) -> Expr | None:
        match whole:
            case Summary(fit=fit):
                what = _meant(part, ("coefficients", *_OF_SUMMARIES, "fstatistic"), "A summary")
                if what == "coefficients":
                    return Table(fit=fit, columns=_OF_A_SUMMARY, at=part.at)
                if what == "fstatistic":
                    numbers = (Call("f", (fit,), at=part.at), None, call("df", fit))
                    return Vector(numbers=numbers, usage="summary(fit)$fstatistic[1]", at=part.at)
                return Call(_OF_SUMMARIES[what], (fit,), at=part.at)
            case Name(name) if name in self.fits and self.fits[name].method in TESTS:
                return self._of_test(whole, part)
            case Name(name) if name in self.fits:
                what = _meant(part, _OF_FITS, "A fit")
                if what == "linear.predictors":
                    link = Call("predict", (whole, Call(LINK, at=part.at)), at=part.at)
                    return call("+", link, call("*", Number(0), Call("fitted", (whole,), at=part.at)))
                return self.of(Call(what, (whole,), at=part.at))
        return None

    def _on_the_scale_of_y(self, typed: Call, fit: Name) -> Call:
        typed, kind = without(typed, "type")
        is_generalised = self.fits[fit.name].typed_as == "glm" and self.fits[fit.name].method != "ols"
        if typed.name == "predict" and (kind == Name("link") or (is_generalised and not kind)):
            return replace(typed, args=(*typed.args, Call(LINK, at=typed.at)))
        if kind not in (None, Name("response")) or (is_generalised and not kind):
            example = f'{typed.name}({fit.name}, type = "response")'
            raise ModelError(f"Here {typed.name} is on the scale of y. Write {example}.", typed.at)
        return typed

    def _intervals(self, typed: Call, fit: Name) -> Expr:
        known = self.fits[fit.name]
        if known.method in TESTS:
            return typed
        if typed.name == "confint" and known.typed_as == "glm":
            raise ModelError("R’s confint profiles a glm. For Wald’s interval, write confint.default.", typed.at)
        if typed.name == "confint.default" and known.method == "ols":
            raise ModelError("For least squares, write confint, which uses t.", typed.at)
        typed, parm = without(typed, "parm")
        given = given_arguments(typed, ["fit", "term", "level"])
        level = given.get("level") or (Number(0.95) if known.typed_as in ("lm", "glm") else None)
        table = Table(fit=fit, columns=_ENDS, level=level, at=typed.at)
        term = parm or given.get("term")
        return replace(table, term=self._term(table, term) if isinstance(term, Name) and term.quoted else term)

    def _of_fit(self, typed: Call, fit: Name) -> Expr:
        match typed.name, typed.args[1:]:
            case "summary", ():
                return Summary(fit=fit, at=typed.at)
            case "coef" | "coefficients", ():
                return Table(fit=fit, columns=("coef",), at=typed.at)
            case "vcov", ():
                return Table(fit=fit, columns=("covariance",), at=typed.at)
            case "confint" | "confint.default", _:
                return self._intervals(typed, fit)
            case "residuals" | "resid", _:
                return replace(self._on_the_scale_of_y(typed, fit), name="resid")
            case "predict", _:
                return self._on_the_scale_of_y(typed, fit)
            case "fitted.values" | "df.residual", ():
                return replace(typed, name=typed.name.partition(".")[0])
            case "deviance", () if self.fits[fit.name].method == "ols":
                return replace(typed, name="rss")
            case "nobs", ():
                return call("sum", call("not", call("is.na", replace(typed, name="resid"))))
        return typed

    def of(self, typed: Call) -> Expr:
        match typed:
            case Call("["):
                return self._indexed(typed)
            case Call("$", (whole, Name() as part)):
                return self._part(whole, part) or typed
            case Call("coef" | "coefficients", (Summary(fit=fit),)):
                return Table(fit=fit, columns=_OF_A_SUMMARY, at=typed.at)
            case Call("diag", (Table(columns=("covariance",), functions=()) as table,)):
                return replace(table, columns=("variance",))
            case Call(function, (Table() as table,)) if function in _ON_TABLES:
                return replace(table, functions=(*table.functions, function))
            case Call("length", (Call("resid" | "fitted", (fit,)),)):
                return self.of(Call("nobs", (fit,), at=typed.at))
            case Call(_, (Name(name) as fit, *_)) if name in self.fits:
                return self._of_fit(typed, fit)
            case Call(name, (first, *_)) if name in WORDS:
                raise ModelError(f"{name} takes the name of a fit above.", first.at)
        return typed
