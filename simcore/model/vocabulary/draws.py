"""Draws from a law. Each has a stream of random numbers that is named after its variable."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.errors import quoted
from simcore.model.arguments import arguments, given_arguments, without
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, Name, Number, Varies, call
from simcore.model.functions import MISSING, varies
from simcore.model.laws import LAWS, TYPED_LAWS, WEIGHTED
from simcore.model.mistakes import MAX_N, ModelError, Position
from simcore.model.names import Names, Place
from simcore.model.sizes import Sizes
from simcore.model.vocabulary.lists import Lists, ValueList
from simcore.numbers import readable

ROWS = "`rows"  # the argument under which one of R's draws says how many values it has
_OTHER_COUNT = (
    "Every variable has a value in each row. For two groups, write g = rep(c(0, 1), times = c(10, 15)) and let the "
    "draw depend on g. If n means something else, give that another name."
)


def _check_arguments(law: str, args: Sequence[Expr], given: Sequence[Expr], at: Position) -> None:
    values = list(map(constant, args))
    for parameter, value, arg in zip(LAWS[law].parameters, values, given, strict=True):
        if value is None:
            continue
        is_legal = parameter.low <= value <= parameter.high and math.isfinite(value)
        if not is_legal or (parameter.name == "size" and value % 1):
            shown = readable(value) if math.isfinite(value) else "undefined"
            problem = f"The {parameter.name} of {law} must be {parameter.legal or 'a number'}, and is {shown}."
            raise ModelError(problem, arg.at)
    if law == "uniform" and values[0] is not None and values[1] is not None and values[0] > values[1]:
        raise ModelError("The low of uniform must not be above its high.", at)


class Draws:
    words = TYPED_LAWS

    def __init__(self, names: Names, sizes: Sizes, lists: Lists) -> None:
        self._names = names
        self._sizes = sizes
        self._lists = lists
        self._streams: set[str] = set()

    def level(self, typed: Call, place: Place, count: Expr | None = None) -> Varies:
        """Of a draw in this place. R gives the `count` of its values, which is 1 or that of the rows."""
        if place.level is None:
            raise ModelError(f"A draw cannot stand here. Give it a line of its own: u = {typed.name}(…).", typed.at)
        if not count:
            return place.level
        if self._names.number(count, "The number of values") < 1:
            problem = "R’s draws take the number of values first, as in rnorm(n, 0, 1)."
            raise ModelError(f"{problem} Without it, write normal(0, 1).", count.at)
        values = self._names.whole(count, "The number of values", 1, MAX_N)
        if values == 1 and self._sizes.known != 1:
            self._sizes.fallback = self._sizes.fallback or 1
            return place.level & Varies.SAMPLE
        self._sizes.claim(values, _OTHER_COUNT, count.at, place.level)
        return place.level

    def stream(self, chosen: Expr | None, place: Place, at: Position) -> str:
        number = next(place.draws)
        stream = place.name if number == 1 else f"{place.name}`{number}"
        if chosen:
            if not isinstance(chosen, Name):
                raise ModelError("A stream is a name.", chosen.at)
            stream = chosen.name
        if stream in self._streams:
            raise ModelError(f"Two draws cannot share the stream {quoted(stream)}.", at)
        self._streams.add(stream)
        return stream

    def from_list(self, listed: ValueList, prob: Expr | None, stream: str, level: Varies, at: Position) -> Expr:
        """With replacement."""
        if not prob:
            return listed.labelled(Draw("resample", (listed.bound(at),), stream, level, at=at))
        weights = self._lists.numbers(prob, "Each probability")
        if len(weights) != len(listed.values) or np.any(weights < 0) or not weights.any():
            raise ModelError(
                f"prob needs a number of 0 or more for each of the {len(listed.values):,} values.", prob.at
            )
        shares = ValueList(weights / weights.sum()).bound(prob.at)
        return listed.labelled(Draw(WEIGHTED, (listed.bound(at), shares), stream, level, at=at))

    def bind(self, typed: Call, place: Place) -> Expr:
        typed, count = without(typed, ROWS)
        typed, chosen = without(typed, "stream")
        level = self.level(typed, place, count)
        stream = self.stream(chosen, place, typed.at)
        if typed.name == "resample":
            named = given_arguments(typed, ["values", "prob"], required=1)
            if not self._lists.is_list(values := named["values"]) and isinstance(values, Name | Call):
                advice = "To draw from the rows of a variable, write sample(x, replace = TRUE)."
                raise ModelError(f"This takes a list of values, as in c(1, 2, 5). {advice}", values.at)
            return self.from_list(self._lists.listed(values), named.get("prob"), stream, level, typed.at)
        parameters = LAWS[typed.name].parameters
        given = arguments(typed, [one.name for one in parameters], {one.name: one.default for one in parameters})
        args = tuple(self._names.resolve(arg, place) for arg in given)
        _check_arguments(typed.name, args, given, typed.at)
        if level != place.level and any(varies(arg) & Varies.ROW for arg in args):
            raise ModelError(
                "This is one draw, and its arguments differ between rows. For one in each, write n.", typed.at
            )
        draw = Draw(typed.name, args, stream, level, at=typed.at)
        if typed.name == "gamma" and isinstance(args[1], Name):  # which spares inverting the law in every row
            rate = call("ifelse", call(">", args[1], Number(0)), args[1], MISSING)
            return call("/", replace(draw, args=(args[0], Number(1))), rate)
        return draw
