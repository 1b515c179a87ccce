"""Arithmetic, summaries of a sample, and the functions over time."""

from dataclasses import replace

from simcore.model.arguments import arguments, without
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Draw,
    Expr,
    Name,
    Number,
    Past,
    Varies,
    asked_of_fits,
    call,
    has_draws,
    key_of,
    uses_past,
    walk,
)
from simcore.model.functions import FUNCTIONS, MISSING, filters_around, summarised_by, varies
from simcore.model.mistakes import MAX_N, MeaninglessModel, ModelError, Position
from simcore.model.names import NO_GROUPS, Names, Place
from simcore.model.text import text_of

_OVER_THE_SAMPLE = {"min": "minimum", "max": "maximum"}  # if they are given one variable


def _with_where(typed: Call) -> Call:
    """mean(y, where = x > 0) passes over the other rows."""
    rest, where = without(typed, "where")
    if not (where and rest.args):
        return typed
    first, *others = rest.args
    return replace(rest, args=(Call("ifelse", (where, first, Name("NA")), at=where.at), *others))


class Calculations:
    words = (*(name for name, function in FUNCTIONS.items() if function.typed), "I", "scale")

    def __init__(self, names: Names) -> None:
        self._names = names

    def bind(self, typed: Call, place: Place) -> Expr:
        names = self._names
        match typed:
            case Call("I"):
                return names.resolve_any(arguments(typed, ["x"], {})[0], place)
            case Call("scale"):
                return self._scaled(typed, place)
            case Call("log", (_, _)):
                x, base = arguments(typed, ["x", "base"], {})
                return names.resolve(call("/", call("log", x), call("log", base)), place)
            case Call("mean") if len(without(typed, "where")[0].args) > 1:
                return self._trimmed_mean(typed, place)
            case Call("min" | "max" as name) if len(without(typed, "where")[0].args) == 1:
                value = self._whole_column(typed, arguments(_with_where(typed), ["x"], {})[0], place)
                return self._summary(typed, Call(_OVER_THE_SAMPLE[name], (value,), at=typed.at), place)
            case Call("min" | "max", args) if not args or any(map(key_of, args)):
                raise ModelError(f"Write {typed.name}(x) over a sample, or {typed.name}(a, b) row by row.", typed.at)
        return self._function(typed, place)

    def _whole_column(self, typed: Call, arg: Expr, place: Place) -> Expr:
        """An argument of which more than one row is needed at once."""
        value = self._names.resolve(arg, place)
        if uses_past(value):
            raise ModelError(f"{typed.name} cannot take the variable that is being defined.", arg.at)
        return value

    def _function(self, typed: Call, place: Place) -> Expr:
        names, name, function = self._names, typed.name, FUNCTIONS[typed.name]
        parameters = function.parameters.split()
        if name == "group_mean" and "group" not in names.known:
            raise ModelError(NO_GROUPS, typed.at)
        if parameters == ["..."]:
            parameters = [f"x{i + 1}" for i in range(len(typed.args))]
        given = arguments(_with_where(typed) if function.over == "sample" else typed, parameters, function.defaults)
        if name in ("lag", "diff"):
            return self._lag(typed, given[0], given[1], place)
        args = []
        for parameter, arg in zip(parameters, given, strict=True):
            if parameter in function.constants.split():
                names.number(arg, f"The {parameter} of {name}")
            args.append(names.resolve(arg, place) if function.over == "row" else self._whole_column(typed, arg, place))
        if function.over == "sample":
            return self._summary(typed, Call(name, tuple(args), at=typed.at), place)
        if name == "ar1":
            return self._ar1(args[0], args[1], typed.at)
        if name == "cumsum" and names.kept:
            args = [call("ifelse", names.kept, args[0], Number(0))]
        elif function.over == "rows" or (name == "group_mean" and names.kept):
            args = list(map(names.seen, args))
        return Call(name, tuple(args), at=typed.at)

    def _scaled(self, typed: Call, place: Place) -> Expr:
        (x,) = arguments(typed, ["x"], {})
        value = self._whole_column(typed, x, place)
        if not varies(value) & Varies.ROW:
            raise ModelError("scale takes a variable that differs between rows.", x.at)
        if has_draws(value):
            value = self._names.step(text_of(x), value)
        for _ in range(2):
            self._names.repeat(value, typed.at)
        seen = self._names.seen(value)
        return call("/", call("-", value, call("mean", seen)), call("sd", seen))

    def _trimmed_mean(self, typed: Call, place: Place) -> Expr:
        x, trim = arguments(_with_where(typed), ["x", "trim"], {})
        if not 0 <= (share := self._names.number(trim, "The trim of mean")) <= 0.5:
            raise ModelError("The trim of mean must be from 0 to 0.5.", trim.at)
        value = self._whole_column(typed, x, place)
        bound = call("trimmed_mean", value, self._names.resolve(trim, place)) if share < 0.5 else call("median", value)
        return self._summary(typed, bound, place)

    def _ar1(self, shocks: Expr, rho: Expr, at: Position) -> Expr:
        """A stationary series varies about its long-run mean from the start."""
        mean = self._names.mean_of_shocks(shocks) if 0 < abs(constant(rho) or 0) < 1 else Number(0)
        if constant(mean) == 0:
            return Call("ar1", (shocks, rho), at=at)
        self._names.repeat(mean, at)
        level = call("/", mean, call("-", Number(1), rho))
        return Call("+", (level, call("ar1", call("-", shocks, mean), rho)), at=at)

    def _check_has_rows(self, typed: Call, summary: Call) -> None:
        """var(coef(fit, x)) reads like a variance across samples, and is none. The mean of one number is harmless."""
        for _, arg in map(filters_around, summarised_by(summary)):
            counts_rows = summary.name == "sum" and not asked_of_fits(arg)
            if not (varies(arg) & Varies.ROW or counts_rows or summary.name in ("mean", "last")):
                problem = (
                    f"{typed.name} runs over the rows of one sample, and this is one number in each sample. "
                    "Watch that number itself: its mean, median and variance across samples are among the results."
                )
                self._names.objections.append(MeaninglessModel(problem, typed.at))

    def _summary(self, typed: Call, summary: Call, place: Place) -> Expr:
        """Over the rows that are kept."""
        if place.level is not None and not place.level & Varies.ROW and has_draws(summary):
            problem = f"Here a draw is made once, so its {typed.name} means nothing. Give it a line of its own."
            raise ModelError(problem, typed.at)
        self._check_has_rows(typed, summary)
        columns = summarised_by(summary)
        shares = summary.args[len(columns) :]
        if any(varies(p) & Varies.ROW or not 0 <= (constant(p) or 0) <= 1 for p in shares):
            raise ModelError("The p of quantile must be one number from 0 to 1.", typed.at)
        return replace(summary, args=(*map(self._names.seen, columns), *shares))

    def _lag(self, typed: Call, series: Expr, by: Expr, place: Place) -> Expr:
        names = self._names
        steps = names.whole(by, f"The k of {typed.name}", 1, MAX_N)
        if typed.name == "lag" and isinstance(series, Name) and series.name in place.own:
            return Past(steps, at=typed.at)
        value = names.resolve(series, place)
        if any(isinstance(part, Past) or (typed.name == "diff" and isinstance(part, Draw)) for part in walk(value)):
            advice = "Give it a line of its own, or for two steps back write lag(y, 2)."
            raise ModelError(f"{typed.name} cannot take this. {advice}", series.at)
        names.repeat(value, typed.at)
        before = names.starts.get(value.name, MISSING) if isinstance(value, Name) else MISSING
        earlier = Call("lag", (names.seen(value) if place.observed and names.kept else value, Number(steps), before))
        return replace(earlier if typed.name == "lag" else call("-", value, earlier), at=typed.at)
