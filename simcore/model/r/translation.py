"""Rewrites the statements of a model, so that binding meets only the language's own words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from simcore.errors import quoted
from simcore.model.arguments import arguments, without
from simcore.model.expressions import (
    BLANK,
    Call,
    Expr,
    Name,
    Number,
    call,
    children,
    key_of,
    named,
    names_in,
    replaced,
    summed,
    walk,
    with_children,
)
from simcore.model.functions import FUNCTIONS, is_test
from simcore.model.laws import LAWS
from simcore.model.mistakes import ModelError, Position
from simcore.model.parser import as_fit, no_statement, parse
from simcore.model.r import fits, functions, results
from simcore.model.r.results import KnownFit, Part, Results, Vector
from simcore.model.statements import Assignment, Command, Data, Definition, Fit, Keep, Model, Show, Statement, Watch
from simcore.model.table import ALL_OTHERS
from simcore.model.text import text_of
from simcore.model.vocabulary.rows import ONE_NUMBER

Columns = Mapping[str, Expr]
WORDS = (*functions.WORDS, *results.WORDS, "lm", "glm", "data.frame", "nrow", "with", "unique", "weighted.mean")
NEW_DATA = "`new data"  # in predict: a value for every regressor, and perhaps for other variables too
_PASSED_OVER = {
    "set.seed": "set.seed is passed over: the seed is a setting of the run.",
    **{name: f"{name} is passed over: a model needs no packages." for name in ("library", "require")},
}
_FLAGS = {"T": "TRUE", "F": "FALSE"}
_MOST_PARTS = 200  # of what a name for a part of a result stands for


@dataclass(frozen=True, kw_only=True)
class Frame(Part):
    """A data frame. That of a `data` line has every column of its table, by their own names."""

    columns: Columns
    is_table: bool = False

    @property
    def advice(self) -> str:
        return "A data frame is no number. Name one of its variables, as in d$x."


@dataclass(frozen=True, kw_only=True)
class Subset(Part):
    """Such as y[d == 1]."""

    values: Expr
    test: Expr

    @property
    def advice(self) -> str:
        return "Some of the rows go only with the same rows of another variable. Or write mean(y, where = x > 0)."


class Translated(NamedTuple):
    model: Model
    notes: tuple[str, ...]  # on what was passed over


def _whole(expr: Expr) -> Expr:
    """Raises ModelError if it is or holds more than one of our expressions can."""
    for part in walk(expr):
        if isinstance(part, Part):
            raise ModelError(part.advice, part.at)
    return expr


def _is_small(part: Expr) -> bool:
    inside = [value for value in vars(part).values() if isinstance(value, Expr)]
    return all(len(list(islice(walk(value), _MOST_PARTS))) < _MOST_PARTS for value in inside)


def _goes_by_row(name: str) -> bool:
    return name in FUNCTIONS and FUNCTIONS[name].over == "row" and name not in ("min", "max")


def _shared_test(args: Sequence[Expr]) -> Expr | None:
    """That which picks the rows of each of these that is some of the rows."""
    tests = {arg.test if isinstance(arg, Subset) else None for arg in args if isinstance(arg, Part)}
    return tests.pop() if len(tests) == 1 else None


def _end_of(pair: Expr, end: int) -> Expr | None:
    """Of arithmetic on a list of two, such as an interval. None for anything else."""
    match pair:
        case Call("c", (_, _)) if not any(map(key_of, pair.args)):
            return pair.args[end]
        case Call(name, args) if _goes_by_row(name):
            ends = [_end_of(arg, end) for arg in args]
            inner = (own or Call(ONE_NUMBER, (arg,), at=arg.at) for own, arg in zip(ends, args, strict=True))
            return replace(pair, args=tuple(inner)) if any(ends) else None
    return None


def _only_picked_from(model: Model) -> set[str]:
    """The names that are used only as in ci[1] and ci[2]."""
    parts = [part for one in model.statements for expr in one.expressions for part in walk(expr)]
    uses = Counter(part.name for part in parts if isinstance(part, Name))
    picks = Counter[str]()
    for part in parts:
        match part:
            case Call("[", (Name(name), Number(1 | 2))):
                picks[name] += 1
    return {name for name, count in picks.items() if count == uses[name]}


class _Translation:
    def __init__(self, model: Model) -> None:
        self._pairs = _only_picked_from(model)
        self.statements: list[Statement] = []
        self.notes: list[str] = []
        self._taken = set(model.lines)  # the names that any line defines
        self._results = Results()
        self._parts: dict[str, Part] = {}  # the names for data frames, and for parts of results
        self._table, self._table_frame = "", Frame(columns={}, is_table=True)  # the name for the table, and that
        self._stored: dict[Expr, Name] = {}  # the watch for each b[i]
        self._tests: set[str] = set()  # the variables that are TRUE or FALSE
        self._inner_fits: dict[Expr, Name] = {}  # since the last keep
        self._calls: dict[str, Call] = {}  # of each fit, as it was typed
        calls = (part for one in model.statements for expr in one.expressions for part in walk(expr))
        self._draws_as_r = any(isinstance(part, Call) and part.name in functions.DRAWS for part in calls)

    def _free_name(self, wanted: str, otherwise: str) -> str:
        later = (f"{otherwise}{number}" for number in count(2))
        name = next(name for names in ([wanted, otherwise], later) for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def _is_logical(self, expr: Expr) -> bool:
        is_call = is_test(expr) or (isinstance(expr, Call) and expr.name in ("%in%", "is.na", "duplicated"))
        return is_call or (isinstance(expr, Name) and expr.name in self._tests)

    def _name(self, typed: Name, columns: Columns) -> Expr:
        if typed.quoted:
            return typed
        if found := columns.get(typed.name) or self._parts.get(typed.name):
            return replace(found, at=typed.at)
        return replace(typed, name=_FLAGS[typed.name]) if typed.name in _FLAGS.keys() - self._taken else typed

    def value(self, typed: Expr, columns: Columns) -> Expr:
        """In our words, or else a Part. The `columns` of a data frame hide variables of the same name."""
        match typed:
            case Name():
                return self._name(typed, columns)
            case Call("[") if typed in self._stored:
                return replace(self._stored[typed], at=typed.at)
            case Call("=", (key, value)):
                return replace(typed, args=(key, self.value(value, columns)))
            case Call("$", (whole, part)):
                return self._call(replace(typed, args=(self._or_table(whole, columns), part)))
            case Call("nrow", (frame,)):
                self._frame_of(frame)
                return Call("length", (call("dummy", Number(1)),), at=typed.at)
            case Call("with", (frame, inner)):
                return self.value(inner, {**columns, **self._frame_of(frame).columns})
            case Call("data.frame" | "tibble"):
                return self._new_frame(typed, columns, "d")
            case Call("predict"):
                return self._prediction(typed, columns)
            case Call() if fits.is_fit(typed):
                return self._inner_fit(typed)
        translated = with_children(typed, lambda child: self.value(child, columns))
        return self._call(translated) if isinstance(translated, Call) else translated

    def _call(self, typed: Call) -> Expr:
        """Its arguments have been translated."""
        match typed:
            case Call("$" | "[", (Frame() as frame, Name() as column)) if typed.name == "$" or column.quoted:
                if not (frame.is_table or column.name in frame.columns):
                    raise ModelError(f"That data frame has no variable {quoted(column.name)}.", column.at)
                return replace(frame.columns.get(column.name, Name(column.name)), at=column.at)
            case Call("[", (Frame(), *_)):
                advice = 'Write keep x > 0, give a fit subset = x > 0, or draw rows with data "wages.csv" resampled.'
                raise ModelError(f"The rows of a data frame cannot be picked. {advice}", typed.at)
            case Call("[", (values, test)) if self._is_logical(test) and not isinstance(values, Part):
                return Subset(values=values, test=test, at=typed.at)
            case Call("unique", (values,)) if not isinstance(values, Part):
                return Subset(values=values, test=call("not", call("duplicated", values)), at=typed.at)
            case Call("weighted.mean", _):
                x, w = arguments(without(typed, "na.rm")[0], ["x", "w"], {})
                counted = self._call(call("+", w, self._call(call("*", Number(0), x))))
                total, weight = (self._call(call("sum", one)) for one in (self._call(call("*", w, x)), counted))
                return Call("/", (total, weight), at=typed.at)
            case Call(name, args) if _goes_by_row(name) and (shared := _shared_test(args)):
                inner = (arg.values if isinstance(arg, Subset) else Call(ONE_NUMBER, (arg,), at=arg.at) for arg in args)
                return Subset(values=self._call(replace(typed, args=tuple(inner))), test=shared, at=typed.at)
            case Call("length", (Subset(test=test),)):
                return Call("sum", (test,), at=typed.at)
            case Call(name, (Subset() as subset, *others)) if name in functions.SUMMARIES:
                if name not in ("min", "max") or all(map(key_of, others)):
                    typed = replace(typed, args=(_only_where(subset), *others))
            case Call("as.integer", (x,)):
                if not self._is_logical(x):
                    raise ModelError("as.integer takes TRUE or FALSE here. To round down, write floor(x).", typed.at)
                return x
            case Call("gamma", (only,)) if self._draws_as_r and not key_of(only):
                raise ModelError(
                    "In R this is the gamma function, which a model lacks. To draw, write rgamma.", typed.at
                )
        plain = functions.function(typed)
        return self._results.of(plain) if isinstance(plain, Call) else plain

    def _or_table(self, typed: Expr, columns: Columns) -> Expr:
        """Where a data frame may stand, the name of the model's table is one. Elsewhere it may be a column's too."""
        if isinstance(typed, Name) and typed.name == self._table and typed.name not in self._taken:
            return self._table_frame
        return self.value(typed, columns)

    def _frame_of(self, typed: Expr) -> Frame:
        if not isinstance(frame := self._or_table(typed, {}), Frame):
            raise ModelError(
                "This takes a data frame, as in d = data.frame(x, y), or the table of a data line.", typed.at
            )
        return frame

    def _column(self, frame: str, name: str, value: Expr, at: Position, comment: str = "") -> Expr:
        """The variable for a column. It has the column's own name, unless another variable does."""
        if isinstance(value, Name) and (value.name == name or value.name.endswith(f"${name}")):
            return value
        own = self._free_name(name, f"{frame}${name}")
        self._define(Definition(own, value, comment=comment, at=at))
        return Name(own)

    def _new_frame(self, typed: Call, outer: Columns, name: str) -> Frame:
        columns: dict[str, Expr] = {}
        for arg in without(typed, "stringsAsFactors")[0].args:
            key = key_of(arg) or (arg.name if isinstance(arg, Name) else "")
            if not key or key in columns:
                raise ModelError("Each variable of a data frame has a name of its own, as in x = rnorm(n).", arg.at)
            visible = {**outer, **columns} if typed.name == "tibble" else outer
            value = self.value(children(arg)[1] if key_of(arg) else arg, visible)
            columns[key] = self._column(name, key, _whole(value), arg.at)
        return Frame(columns=columns, at=typed.at)

    def _prediction(self, typed: Call, columns: Columns) -> Expr:
        """New data become a value for each regressor."""
        typed, new = without(typed, "newdata")
        if not typed.args:
            return typed
        fit, *others = typed.args
        if not new and others and not key_of(others[0]):
            new = others.pop(0)
        if refused := [arg for arg in others if key_of(arg) in ("interval", "se.fit")]:
            raise ModelError(
                "predict gives only the fitted mean here. Work an interval out from sigma(fit).", refused[0].at
            )
        fit, args = self.value(fit, columns), [self.value(arg, columns) for arg in others]
        if isinstance(new, Call) and new.name in ("data.frame", "list") and all(map(key_of, new.args)):
            given = {key_of(arg): self.value(children(arg)[1], columns) for arg in new.args}
        elif isinstance(new, Call) and new.name == "transform" and new.args and all(map(key_of, new.args[1:])):
            own = self._frame_of(new.args[0]).columns
            given = {**own, **{key_of(arg): self.value(children(arg)[1], {**columns, **own}) for arg in new.args[1:]}}
        elif new and not isinstance(self._or_table(new, columns), Frame):
            raise ModelError("Name the regressors that differ from the sample’s, as in predict(fit, d = 1).", new.at)
        else:
            given = dict(self._frame_of(new).columns) if new else {}
        if given:
            known = self._results.fits.get(fit.name) if isinstance(fit, Name) else None
            variables = {key: getattr(known and known.columns.get(key), "name", key) for key in given}
            values = (named(variables[key], replace(value, at=typed.at)) for key, value in given.items())
            args.append(Call(NEW_DATA, tuple(values), at=typed.at))
        return self._call(replace(typed, args=(fit, *args)))

    def _inner_fit(self, typed: Call) -> Name:
        """A fit inside a call gets a line of its own, once."""
        if typed not in self._inner_fits:
            stem = "test" if typed.name in fits.TESTS else "fit"
            name = self._free_name(stem, stem)
            self._add_fit(Definition(name, typed, at=typed.at), typed)
            self._inner_fits[typed] = Name(name)
        return replace(self._inner_fits[typed], at=typed.at)

    def _stepped(self, typed: Call) -> Call:
        """step(lm(y ~ x)) and step(fit) are step(y ~ x)."""
        start, *others = without(typed, "trace")[0].args or [BLANK]
        if isinstance(start, Name) and start.name in self._calls:
            start = self._calls[start.name]
        if not (isinstance(start, Call) and start.name in ("lm", "ols")):
            return typed
        own, data = fits.own_call(start)
        others = [arg for arg in others if arg != named("direction", Name("backward"))]
        return replace(typed, args=(*own.args, *([named("data", data)] if data else []), *others))

    def _add_fit(self, statement: Definition | Fit, typed: Call) -> None:
        self._calls[statement.name] = typed
        own, data = fits.own_call(self._stepped(typed) if typed.name == "step" else typed)
        own, level = without(own, "conf.level")
        own = without(own, "test")[0] if own.name == "anova" else own
        frame = self._frame_of(data) if data else None
        columns = frame.columns if frame else {}
        args = [self._argument(arg, frame, own) for arg in own.args]
        own = replace(own, args=tuple(map(_whole, args)))
        self._results.fits[statement.name] = KnownFit(
            method=own.name,
            typed_as=typed.name,
            columns=columns,
            level=level and _whole(self.value(level, {})),
            compared=sum(not key_of(arg) for arg in own.args),
        )
        if fit := as_fit(statement.name, own):
            if isinstance(statement, Definition) and statement != Definition(
                statement.name, typed, comment=statement.comment
            ):
                raise ModelError("Nothing follows a fit or a test on its line.", statement.at)
            self.statements.append(replace(fit, comment=statement.comment, at=statement.at))
        elif isinstance(statement, Definition) and not any(map(fits.is_formula, own.args[:1])):
            self.statements.append(replace(statement, expr=own))
        else:
            wrong = next((arg for arg in own.args[1:] if not key_of(arg)), own.args[-1])
            raise ModelError("After the formula, each argument has a name of its own, as in se = HC1.", wrong.at)

    def _argument(self, typed: Expr, frame: Frame | None, fit: Call) -> Expr:
        if frame and not frame.is_table and fits.is_formula(typed):
            response, terms = children(typed)
            others = summed([Name(name) for name in frame.columns if name not in names_in(response)] or [Number(1)])
            typed = Call("~", (response, replaced(terms, {Name(ALL_OTHERS): others})), at=typed.at)
        value = self.value(typed, frame.columns if frame else {})
        is_unpaired = fit.name == "t.test" and not any(key_of(arg) == "paired" for arg in fit.args)
        return _only_where(value) if isinstance(value, Subset) and is_unpaired else value

    def _define(self, definition: Definition) -> None:
        """Its expression has been translated."""
        if self._is_logical(definition.expr):
            self._tests.add(definition.name)
        self.statements.append(definition)

    @staticmethod
    def _draws(expr: Expr) -> bool:
        return any(isinstance(part, Call) and part.name in (*LAWS, "sample") for part in walk(expr))

    def _add_definition(self, statement: Definition) -> None:
        name, typed = statement.name, statement.expr
        if name in self._parts:
            raise ModelError(f"{quoted(name)} already has a meaning. Choose another name.", statement.at)
        if isinstance(typed, Call) and fits.is_fit(typed):
            self._add_fit(statement, typed)
            return
        is_frame = isinstance(typed, Call) and typed.name in ("data.frame", "tibble")
        value = self._new_frame(typed, {}, name) if is_frame and isinstance(typed, Call) else self.value(typed, {})
        if name in self._pairs and names_in(value) and (low := _end_of(value, 0)) and not self._draws(value):
            value = Vector(numbers=(_whole(low), _end_of(value, 1)), usage=f"{name}[1]", at=value.at)
        if (
            isinstance(value, Part)
            and statement == Definition(name, typed, comment=statement.comment)
            and _is_small(value)
        ):
            if any(getattr(one, "name", "") == name for one in self.statements):
                raise ModelError(f"{quoted(name)} already has a meaning. Choose another name.", statement.at)
            self._parts[name] = value
        else:
            others = statement.with_expressions(lambda expr: expr if expr is typed else _whole(self.value(expr, {})))
            self._define(replace(others, expr=_whole(value)))

    def _watch_for(self, target: Expr) -> str:
        """The name of the watch that b[i], out$b[i] or out[i, "b"] stands for, or nothing."""
        match target:
            case Call("[", (whole, Name(index), *more)) if index not in self._defined() and len(more) < 2:
                parts = [*(children(whole) if isinstance(whole, Call) and whole.name == "$" else [whole]), *more]
                if all(isinstance(part, Name | Number) for part in parts) and all(
                    isinstance(part, Number) or getattr(part, "quoted", False) for part in more
                ):
                    return ".".join(part.name if isinstance(part, Name) else text_of(part) for part in parts)
        return ""

    def _defined(self) -> set[str]:
        return {getattr(one, "name", "") for one in self.statements} | {"time", "group", "n"}

    def _assign(self, statement: Assignment) -> None:
        match statement.target:
            case Call("$", (Name(name) as whole, Name(column))) if isinstance(
                frame := self._or_table(whole, {}), Frame
            ):
                value = _whole(self.value(statement.expr, {}))
                variable = self._column(name, column, value, statement.at, statement.comment)
                longer = replace(frame, columns={**frame.columns, column: variable})
                if name in self._parts:
                    self._parts[name] = longer
                else:
                    self._table_frame = longer
                self._inner_fits.clear()
            case target if name := self._watch_for(target):
                value = _whole(self.value(statement.expr, {}))
                self.statements.append(Watch(name, value, comment=statement.comment, at=statement.at))
                self._stored[target] = Name(name)
                self._taken.add(name)
            case Call("[", (_, _, Call(""))):
                raise ModelError("Store one number a line, as in b0[i] <- coef(fit)[1].", statement.at)
            case Call("$", (whole, _)):
                raise ModelError(f"No data frame above is called {quoted(text_of(whole))}.", statement.at)
            case _:
                advice = "Give the new values a name of their own, as in seen = ifelse(x > 0, y, NA)."
                raise ModelError(f"A part of a variable cannot be replaced. {advice}", statement.at)

    def _pass_over(self, command: Command) -> None:
        name = command.expr.name if isinstance(command.expr, Call) else ""
        if name in _PASSED_OVER:
            self.notes.append(_PASSED_OVER[name])
        elif name in functions.ADVICE:
            raise ModelError(f"A model has no {name}(). {functions.ADVICE[name]}", command.at)
        elif fits.is_fit(command.expr):
            raise ModelError(f"Name the fit, as in line = {name}(y ~ x).", command.at)
        else:
            raise no_statement(name, command.at)

    def add(self, statement: Statement) -> None:
        def whole(expr: Expr) -> Expr:
            return _whole(self.value(expr, {}))

        match statement:
            case Command():
                self._pass_over(statement)
            case Assignment():
                self._assign(statement)
            case Fit():
                self._add_fit(statement, statement.call)
            case Definition():
                self._add_definition(statement)
            case Data(source, _, options):
                self._table = PurePosixPath(source).stem
                self.statements.append(replace(statement, options=tuple((k, whole(v)) for k, v in options)))
            case Show():
                self.statements.append(statement)
            case _:
                self.statements.append(statement.with_expressions(whole))
        if isinstance(statement, Keep):
            self._inner_fits.clear()  # the same words now mean another fit


def _only_where(subset: Subset) -> Expr:
    return Call("ifelse", (subset.test, subset.values, Name("NA")), at=subset.at)


def in_own_words(model: Model) -> Translated:
    """A model that has none of R's spellings comes back as it is. Raises ModelError."""
    translation = _Translation(model)
    for statement in model.statements:
        translation.add(statement)
    return Translated(Model(model.question, tuple(translation.statements)), tuple(dict.fromkeys(translation.notes)))


@lru_cache(maxsize=64)
def own_model(text: str) -> Model:
    """What this text says, in our own words. It is kept, since every frame asks. Raises ModelError."""
    return in_own_words(parse(text)).model
