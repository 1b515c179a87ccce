"""Some rows of a variable, picked by square brackets: x[1], x[which.max(y)], x[-1] and x[2:n].

A stretch of rows is moved to the end of the sample, and is undefined before that. So x[-1] and x[-n] stand side by
side, as they do in R. Places count from the first row that has a value.
"""

from simcore.errors import quoted
from simcore.model.arguments import arguments
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Expr, Number, Varies, call, has_draws, uses_past
from simcore.model.functions import MISSING, TIME, first_missing, varies
from simcore.model.levels import codes_of, labelled_like
from simcore.model.mistakes import ModelError
from simcore.model.names import Names, Place
from simcore.model.sizes import Sizes
from simcore.model.text import text_of

ONE_NUMBER = "`one number"  # a call that gives its argument, and refuses one that differs between rows


class PickedRows:
    words = ("[", "which.max", "which.min", ONE_NUMBER)

    def __init__(self, names: Names, sizes: Sizes) -> None:
        self._names = names
        self._sizes = sizes

    def _variable(self, typed: Expr, place: Place) -> Expr:
        """Bound so that it can be used twice."""
        bound = self._names.resolve_any(typed, place)
        value = codes_of(bound)
        if not varies(value) & Varies.ROW or uses_past(value):
            raise ModelError(f"{quoted(text_of(typed))} is one number, so it takes no index.", typed.at)
        self._names.repeat(value, typed.at)
        return labelled_like(bound, self._names.step(text_of(typed), value)) if has_draws(value) else bound

    def _ends(self, index: Call, length: int) -> tuple[int, int]:
        """The first and the last place of a stretch."""
        if index.name == ":":
            first = self._names.whole(index.args[0], "The first row", 1, length)
            return first, self._names.whole(index.args[1], "The last row", first, length)
        left_out = self._names.whole(index.args[0], "A row to leave out", 1, length)
        if left_out not in (1, length):
            problem = "Only the first or the last row can be left out. For another, write mean(y, where = time != 5)."
            raise ModelError(problem, index.at)
        return (2, length) if left_out == 1 else (1, length - 1)

    def _stretch(self, value: Expr, index: Call) -> Expr:
        n = self._sizes.n(index.at)
        length = n - first_missing(value)
        first, last = self._ends(index, length)
        moved = call("lag", value, Number(length - last), MISSING) if last < length else value
        before = n - (last - first + 1)
        return call("ifelse", call("lag", TIME, Number(before), MISSING), moved, MISSING) if first > 1 else moved

    def _one_row(self, value: Expr, index: Expr, place: Place) -> Expr | None:
        row, skipped = self._names.resolve(index, place), first_missing(value) if self._sizes.groups == 1 else 0
        if varies(row) & Varies.ROW:
            return None
        if constant(row) is not None:
            self._names.whole(index, "A row", 1, self._sizes.n(index.at) - skipped)
        row = call("+", row, Number(skipped)) if skipped else row
        return call("mean", call("ifelse", call("==", self._sizes.row_number, row), value, MISSING))

    def _place_of_extreme(self, typed: Call, place: Place) -> Expr:
        value = codes_of(self._variable(arguments(typed, ["x"], {})[0], place))
        is_extreme = call("==", value, call("maximum" if typed.name == "which.max" else "minimum", value))
        row = call("minimum", call("ifelse", is_extreme, self._sizes.row_number, MISSING))
        return call("-", row, Number(first_missing(value))) if first_missing(value) else row

    def bind(self, typed: Call, place: Place) -> Expr | None:
        if typed.name == ONE_NUMBER:
            if varies(value := self._names.resolve(typed.args[0], place)) & Varies.ROW:
                problem = (
                    f"{quoted(text_of(typed.args[0]))} has a value in every row, and what stands beside it does not."
                )
                raise ModelError(f"{problem} For some of the rows, write mean(y, where = x > 0).", typed.at)
            return value
        if self._names.kept:
            raise ModelError("Below keep, rows have no places. Write mean(y, where = time == 1).", typed.at)
        match typed:
            case Call("[", (whole, Call("negative" | ":") as index)):
                if self._sizes.groups > 1:
                    raise ModelError("With groups, write lag(y) for the row before, or where = time > 1.", typed.at)
                bound = self._variable(whole, place)
                return labelled_like(bound, self._stretch(codes_of(bound), index))
            case Call("[", (whole, index)):
                bound = self._variable(whole, place)
                picked = self._one_row(codes_of(bound), index, place)
                return picked and labelled_like(bound, picked)
            case Call("which.max" | "which.min"):
                return self._place_of_extreme(typed, place)
        return None
