"""Lists of values, such as c(1, 2, 5), 1:10, seq() and rep(). As a variable, one has a value for each row."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.errors import InputError
from simcore.model.arguments import arguments, given_arguments
from simcore.model.datasets import Levels, Values
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Call, Expr, Labelled, Listed, Name, Number, Varies, call, key_of
from simcore.model.functions import FUNCTIONS, TIME, first_missing, varies
from simcore.model.levels import alphabetical, codes_of, in_order, labels_of
from simcore.model.mistakes import MAX_LISTED, MAX_N, ModelError, Position, refuse_above
from simcore.model.names import BUILT_IN, Names, Place
from simcore.model.sizes import Sizes
from simcore.model.vocabulary.calculations import Calculations

_MOST_NAMED = 6  # levels, up to which an equation lists them
_MAKERS = ("c", ":", "seq", "rep")
_SUMMARIES = ("mean", "sum", "var", "sd", "median", "quantile", "min", "max")
_PER_GROUP = (
    "For one value in each group, write groups = 10 and size = 30 in place of n, and end the line with per group."
)
_IN_A_ROW = "To put variables one after another, write ifelse(time <= 10, a, b). Give two numbers a name each."


class ValueList(NamedTuple):
    values: Floats
    levels: Levels = ()  # if the values are the codes of text
    is_even: bool = False  # they rise or fall by equal steps

    @property
    def labels(self) -> list[str]:
        return list(map(dict(self.levels).__getitem__, self.values.tolist()))

    def bound(self, at: Position) -> Listed:
        try:
            labels = labels_of(self.levels)
            return Listed(Values(self.values), ", ".join(labels) if len(labels) <= _MOST_NAMED else "")
        except InputError as error:
            raise ModelError(str(error).replace("column", "list"), at) from None

    def labelled(self, codes: Expr) -> Expr:
        """Some of its values, as text if it holds text."""
        return Labelled(codes, self.levels) if self.levels else codes


def _of_labels(labels: Sequence[str], levels: Levels) -> ValueList:
    codes = {label: code for code, label in levels}
    return ValueList(np.array([codes[label] for label in labels]), levels)


class Lists:
    words = (*_MAKERS, *_SUMMARIES, "recycle", "length", "[")

    def __init__(self, names: Names, sizes: Sizes) -> None:
        self._names = names
        self._sizes = sizes
        self.named: dict[str, ValueList] = {}
        self._counted = 0

    def _is_one_number(self, typed: Expr) -> bool:
        match typed:
            case Name(name):
                return isinstance(self._names.known.get(name, BUILT_IN.get(name)), Number)
            case Call("length" | "[", (whole, *rest)):
                return self.is_list(whole) and all(map(self._is_one_number, rest))
            case Call(name, (whole,)) if name in _SUMMARIES:
                return self.is_list(whole)
            case Call(name, args):
                return self._goes_by_row(name) and all(map(self._is_one_number, args))
        return True

    @staticmethod
    def _goes_by_row(name: str) -> bool:
        return name in FUNCTIONS and FUNCTIONS[name].typed and FUNCTIONS[name].over == "row"

    def is_list(self, typed: Expr) -> bool:
        """Whether it is a list, or is worked out from lists of numbers and from settings alone."""
        match typed:
            case Name(name):
                return name in self.named and not (typed.quoted and name in self._names.texts)
            case Call(name) if name in _MAKERS:
                return True
            case Call(name, args) if self._goes_by_row(name) and (name not in ("min", "max") or args[1:]):
                are_lists = [self.is_list(arg) and not self._holds_text(arg) for arg in args]
                others = (arg for arg, is_list in zip(args, are_lists, strict=True) if not is_list)
                return any(are_lists) and all(map(self._is_one_number, others))
        return False

    def _holds_text(self, typed: Expr) -> bool:
        match typed:
            case Name(name):
                return bool(self.named[name].levels) if name in self.named else typed.quoted
            case Call("c" | "rep" | "=", args):
                return any(map(self._holds_text, args))
        return False

    def _count(self, length: float, at: Position) -> None:
        """Before a list is made."""
        refuse_above(MAX_N, length, "values in a list", at)
        self._counted += int(length)
        refuse_above(MAX_LISTED, self._counted, "values in all lists", at)
        if length < 1:
            raise ModelError("This list has no values.", at)

    def listed(self, typed: Expr, what: str = "") -> ValueList:
        """Raises ModelError unless it is a list. If it says `what` it is, one number or text will do as well."""
        match typed:
            case Listed(values):
                return ValueList(values.array)
            case Name(name) if name in self.named:
                return self.named[name]
            case Call("c"):
                return self._joined(typed)
            case Call(":", (_, _) as ends):
                first, last = (self._names.number(end, "Each end of a:b") for end in ends)
                return self._steps(first, last, typed.at)
            case Call("seq"):
                return self._sequence(typed)
            case Call("rep"):
                return self._repeated(typed)
            case Call() if self.is_list(typed):
                return ValueList(self._worked_out(typed))
        if not what:
            raise ModelError("This takes a list of values, as in c(1, 2, 5).", typed.at)
        if isinstance(typed, Name) and typed.quoted:
            self._names.texts.add(typed.name)
            return _of_labels([typed.name], alphabetical([typed.name]))
        text = self._names.known.get(typed.name) if isinstance(typed, Name) else None
        if isinstance(text, Labelled) and (code := constant(text.codes)) is not None:
            return ValueList(np.array([code]), text.levels)
        return ValueList(np.array([self._names.number(typed, what)]))

    def numbers(self, typed: Expr, what: str) -> Floats:
        """Of a list that cannot be text, or of one number."""
        if (listed := self.listed(typed, what)).levels:
            raise ModelError(f"{what} must be a number, and not text.", typed.at)
        return listed.values

    def _joined(self, typed: Call) -> ValueList:
        if any(map(key_of, typed.args)):
            raise ModelError("The values of a list have no names. Write it as in c(1, 2, 5).", typed.at)
        args = typed.args
        if all(self._is_one_number(arg) for arg in args if isinstance(arg, Name) and arg.quoted):
            args = tuple(Name(arg.name, at=arg.at) if isinstance(arg, Name) else arg for arg in args)
        parts = []
        for arg in args:
            if isinstance(arg, Name) and arg.quoted:
                self._names.texts.add(arg.name)
                parts.append(_of_labels([arg.name], alphabetical([arg.name])))
            else:
                parts.append(self._part(arg, _IN_A_ROW))
        self._count(sum(len(part.values) for part in parts), typed.at)
        if len({bool(part.levels) for part in parts}) > 1:
            raise ModelError("A list holds numbers or text, and not both.", typed.at)
        if not parts[0].levels:
            return ValueList(np.concatenate([part.values for part in parts]))
        labels = [label for part in parts for label in part.labels]
        return _of_labels(labels, alphabetical(labels))

    def _part(self, typed: Expr, advice: str) -> ValueList:
        """A list or one value, with `advice` for anything that varies."""
        if not (self.is_list(typed) or self._is_one_number(typed) or self._holds_text(typed)):
            trial = Place("`trial", self._sizes.row | Varies.SAMPLE)
            if constant(codes_of(self._names.resolve_any(typed, trial))) is None:
                problem = "Each value must be a number or a setting, not something that varies."
                raise ModelError(f"{problem} {advice}", typed.at)
        return self.listed(typed, "Each value")

    def _steps(self, first: float, last: float, at: Position, step: float | None = None) -> ValueList:
        step = math.copysign(1, last - first) if step is None else step
        if not step or (last - first) / step < 0:
            raise ModelError("These steps never reach the end.", at)
        self._count(count := np.floor((last - first) / step + 1e-10) + 1, at)
        return ValueList(first + step * np.arange(count), is_even=step == round(step))

    def _sequence(self, typed: Call) -> ValueList:
        given = given_arguments(typed, ["from", "to", "by", "length.out"])
        count = given.pop("length.out", None)
        numbers = {key: self._names.number(value, f"The {key} of seq") for key, value in given.items()}
        if not count:
            if "to" not in numbers and numbers.keys() != {"from"}:
                raise ModelError("Write seq(from, to, by = 2), or seq(from, to, length.out = n).", typed.at)
            first, last = (numbers.get("from", 1), numbers["to"]) if "to" in numbers else (1, numbers["from"])
            return self._steps(first, last, typed.at, numbers.get("by"))
        if len(numbers) == 3:
            raise ModelError("seq takes by or length.out, and not both.", typed.at)
        self._count(length := self._names.whole(count, "length.out", 1, MAX_N), typed.at)
        span = (length - 1) * numbers.get("by", 1)
        first = numbers.get("from", numbers["to"] - span if "to" in numbers else 1)
        return ValueList(np.linspace(first, numbers.get("to", first + span), length), is_even=True)

    def _counts(self, typed: Expr, what: str) -> Floats:
        if not self.is_list(typed):
            return np.array([self._names.whole(typed, what, 0, MAX_N)], float)
        counts = self.numbers(typed, what)
        if np.any((counts < 0) | (counts % 1 != 0)):
            raise ModelError(f"{what} must be whole numbers, of 0 or more.", typed.at)
        return counts

    def _repeated(self, typed: Call) -> ValueList:
        given = given_arguments(typed, ["x", "times", "length.out", "each"], required=1)
        if given["x"] == Name("NA"):
            raise ModelError("Betahat keeps the results itself, so leave this line out.", typed.at)
        listed = self._part(given["x"], _PER_GROUP)
        each = self._names.whole(given["each"], "each", 1, MAX_N) if "each" in given else 1
        self._count(len(listed.values) * each, typed.at)
        values = np.repeat(listed.values, each)
        if "length.out" in given:
            self._count(length := self._names.whole(given["length.out"], "length.out", 1, MAX_N), typed.at)
            values = np.resize(values, length)
        elif "times" in given:
            times = self._counts(given["times"], "times")
            if len(times) not in (1, len(values)):
                raise ModelError(f"times is one number, or one for each of the {len(values):,} values.", typed.at)
            self._count(np.broadcast_to(times, len(values)).sum(), typed.at)
            values = np.tile(values, int(times[0])) if len(times) == 1 else np.repeat(values, times.astype(int))
        return ValueList(values, listed.levels)

    def _worked_out(self, typed: Call) -> Floats:
        """A function of lists and numbers, as if those lists were the variables of a sample."""
        columns, args = dict[str, Floats](), list[Expr]()
        for arg in typed.args:
            if self.is_list(arg):
                columns[name := f"`{len(columns)}"] = frozen(self.numbers(arg, "Each value")[None])
                args.append(Name(name))
            else:
                args.append(Number(self._names.number(arg, "Each value")))
        if len(lengths := {column.size for column in columns.values()}) > 1:
            raise ModelError(f"These lists have {min(lengths):,} and {max(lengths):,} values.", typed.at)
        self._count(length := lengths.pop(), typed.at)
        names = Names({}, {})
        names.learn(Calculations(names))
        names.known |= {name: Name(name, Varies.TIME) for name in columns}
        with np.errstate(all="ignore"):
            values = Scope(columns, length).value(names.resolve(Call(typed.name, tuple(args), at=typed.at), Place()))
        if not np.isfinite(values).all():
            raise ModelError("This is undefined with these settings.", typed.at)
        return values[0]

    def _as_variable(self, typed: Call, place: Place) -> Expr:
        listed, unit = self.listed(typed), self._sizes.unit(place.level)
        values = listed.values
        self.claim(listed, typed.at, place.level)
        if listed.is_even and values[0] == 1 and values[-1] == len(values):
            return unit
        if unit != self._sizes.row_number:
            return listed.labelled(call("element", listed.bound(typed.at), unit))
        if listed.is_even:
            return call("grid", Number(float(values[0])), Number(float(values[-1])))
        return listed.labelled(call("listed", listed.bound(typed.at)))

    def claim(self, listed: ValueList, at: Position, level: Varies | None = None) -> None:
        """It stands for a variable, so it sets the number of rows or must agree with it."""
        advice = "To repeat a list write recycle(…), and to draw from it resample(…)."
        self._sizes.claim(len(listed.values), advice, at, level)

    def _is_stretch(self, index: Expr) -> bool:
        """Whether it is like -1 or 2:n, which pick some rows of a variable."""
        return isinstance(index, Call) and index.name in ("negative", ":")

    def _picked(self, whole: Expr, index: Expr, place: Place) -> Expr:
        names, listed = self._names, self.listed(whole)
        value = in_order(names.resolve_any(index, place))
        if constant(value) is None:
            return listed.labelled(call("element", listed.bound(whole.at), value))
        return listed.labelled(Number(float(listed.values[names.whole(index, "A place", 1, len(listed.values)) - 1])))

    def _length(self, typed: Call, place: Place) -> Expr:
        (x,) = arguments(typed, ["x"], {})
        names = self._names
        if self.is_list(x) and not self._is_thinned(x):
            return Number(len(self.listed(x).values))
        value = codes_of(names.resolve_any(x, place))
        if not varies(value) & Varies.ROW:
            return Number(1)
        if lacking := first_missing(value):  # as a diff does, which in R is shorter
            return (
                call("sum", names.seen(call(">", TIME, Number(lacking)))) if names.kept else self._less(lacking, typed)
            )
        return call("sum", names.seen(Number(1))) if names.kept else Number(self._sizes.n(typed.at), "n")

    def _less(self, lacking: int, typed: Call) -> Expr:
        """The rows, without so many of each group."""
        return call("-", Number(self._sizes.n(typed.at), "n"), Number(lacking * self._sizes.groups))

    def _is_thinned(self, typed: Expr) -> bool:
        """Whether this list is a variable, of which `keep` hides some rows."""
        return bool(self._names.kept) and len(self.listed(typed).values) == self._sizes.known

    def bind(self, typed: Call, place: Place) -> Expr | None:
        match typed:
            case Call("recycle"):
                listed = self.listed(arguments(typed, ["values"], {})[0])
                return listed.labelled(Call("recycle", (listed.bound(typed.at),), at=typed.at))
            case Call("length"):
                return self._length(typed, place)
            case Call("[", (whole, index)) if self.is_list(whole) and not self._is_stretch(index):
                return self._picked(whole, index, place)
            case Call(name) if name in _MAKERS:
                return self._as_variable(typed, place)
            case Call(name, (first, *others)) if name in _SUMMARIES and self.is_list(first):
                is_of_list = not (self._is_thinned(first) or (name in ("min", "max") and others))
                if is_of_list and all(self._is_one_number(arg) for arg in others):
                    return Number(float(self._worked_out(typed)[0]))
        return None
