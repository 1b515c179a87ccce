"""sample(): a variable shuffled or drawn again, or a draw from a list, with R's arguments."""

from collections.abc import Callable

import numpy as np

from simcore.model.arguments import given_arguments, without
from simcore.model.expressions import (
    Call,
    Draw,
    Expr,
    Name,
    Number,
    Varies,
    call,
    has_draws,
    substituted,
    uses_past,
)
from simcore.model.functions import GROUP, MISSING, varies
from simcore.model.levels import codes_of, labelled_like
from simcore.model.mistakes import MAX_N, ModelError
from simcore.model.names import Names, Place
from simcore.model.sizes import Sizes
from simcore.model.text import text_of
from simcore.model.vocabulary.draws import Draws
from simcore.model.vocabulary.lists import Lists, ValueList

_FEWER_ROWS = 'To take some rows of a table, write data "wages.csv" sampled, and of a variable keep sample(dummy(0.2)).'


def random_key(stream: str, level: Varies) -> Draw:
    return Draw("uniform", (Number(0), Number(1)), stream, level)


def _counted_by(position: Expr, part: Expr) -> Expr | None:
    """A design that follows this position in place of the row's number."""
    if isinstance(part, Call) and part.name in ("dummy", "recycle"):
        return call(f"{part.name}_at", *part.args, position)
    return None


class Shuffles:
    words = ("sample",)

    def __init__(
        self, names: Names, sizes: Sizes, lists: Lists, draws: Draws, has_gaps: Callable[[Expr], bool]
    ) -> None:
        """`has_gaps` tells whether a bound expression may be undefined in some row."""
        self._names = names
        self._sizes = sizes
        self._lists = lists
        self._draws = draws
        self._has_gaps = has_gaps

    def bind(self, typed: Call, place: Place) -> Expr:
        typed, chosen = without(typed, "stream")
        given = given_arguments(typed, ["x", "size", "replace", "prob", "by"], required=1)
        x, size = given["x"], given.get("size")
        is_replaced = "replace" in given and bool(self._names.number(given["replace"], "replace"))
        if isinstance(x, Number) or (isinstance(x, Name) and isinstance(self._names.known.get(x.name), Number)):
            x = Call(":", (Number(1), x), at=x.at)  # as in R
        listed = self._lists.listed(x) if self._lists.is_list(x) and "by" not in given else None
        count = self._names.whole(size, "The size of a sample", 1, MAX_N) if size else None
        if listed and (count not in (None, len(listed.values)) or (is_replaced and (size or "prob" in given))):
            level = self._draws.level(typed, place, size or Number(len(listed.values), at=x.at))
            stream = self._draws.stream(chosen, place, typed.at)
            if is_replaced or count == 1:
                return self._draws.from_list(listed, given.get("prob"), stream, level, typed.at)
            if "prob" not in given:
                return self._some_of(listed, random_key(stream, level), typed)
        if "prob" in given:
            raise ModelError(
                "prob needs a list and replace = TRUE. Or write resample(c(1, 2), prob = c(0.3, 0.7)).", typed.at
            )
        level = self._draws.level(typed, place)
        key = random_key(self._draws.stream(chosen, place, typed.at), level)
        value = self._names.resolve_any(x, place)
        if not varies(codes_of(value)) & Varies.ROW or not level & Varies.ROW or uses_past(codes_of(value)):
            raise ModelError(
                "sample moves the rows of a variable about, so it needs one that differs between rows.", x.at
            )
        if size and count:
            self._sizes.claim(count, _FEWER_ROWS, size.at, level)
        blocks = self._blocks(given["by"], place) if "by" in given else None
        return labelled_like(value, self.shuffled(codes_of(value), key, blocks, is_replaced))

    def _some_of(self, listed: ValueList, key: Draw, typed: Call) -> Expr:
        """Without replacement."""
        if self._sizes.unit(key.level) != self._sizes.row_number or self._sizes.n(typed.at) > len(listed.values):
            raise ModelError(f"The list has {len(listed.values):,} values, so this needs replace = TRUE.", typed.at)
        places = call("distinct_rows", key, Number(len(listed.values)))
        is_counting = np.array_equal(listed.values, np.arange(1, len(listed.values) + 1))
        return listed.labelled(places if is_counting else call("element", listed.bound(typed.at), places))

    def _blocks(self, typed: Expr, place: Place) -> Expr:
        blocks = codes_of(self._names.resolve_any(typed, place))
        if varies(blocks) & self._sizes.row & ~(place.level or Varies.NEVER) or uses_past(blocks):
            raise ModelError("Whole groups or times are shuffled here, so each must lie inside one block.", typed.at)
        return self._names.step(text_of(typed), blocks) if has_draws(blocks) else blocks

    def shuffled(self, value: Expr, key: Draw, blocks: Expr | None = None, is_replaced: bool = False) -> Expr:
        """Among the rows that are kept. Rows in which the value is undefined stay out of it too."""
        names, unit = self._names, self._sizes.unit(key.level)
        is_by_row = unit == self._sizes.row_number
        if names.kept and (is_by_row or unit == GROUP):
            is_seen = names.kept if is_by_row else call("group_mean", names.kept)
            blocks = call("ifelse", is_seen, blocks or Number(1), MISSING)
        if blocks or not is_by_row:
            position = names.step("place in its block", call("position", blocks, unit)) if blocks else unit
            value = substituted(value, lambda part: _counted_by(position, part))
        if is_by_row and not blocks and self._has_gaps(value):
            value = value if isinstance(value, Name) else names.step("values to shuffle", value)
            blocks = call("*", Number(0), value)
        name = "redrawn" if is_replaced else "shuffled"
        if is_by_row and not blocks:
            return Call(name, (value, key), at=key.at)
        return call(f"{name}_within", value, key, blocks or Number(1), unit)
