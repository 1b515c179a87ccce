"""Text and factors: comparing them, choosing between them, and ordering their levels."""

from collections.abc import Callable, Sequence

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import quoted
from simcore.model.arguments import arguments, given_arguments
from simcore.model.datasets import Levels, Values
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Expr, Labelled, Listed, Name, Number, call, has_draws, key_of
from simcore.model.functions import MISSING
from simcore.model.levels import alphabetical, code_of, codes_of, in_order, labels_of, numbered, under
from simcore.model.mistakes import ModelError, refuse_above
from simcore.model.names import Names, Place, as_text
from simcore.model.text import text_of
from simcore.model.vocabulary.lists import Lists

FACTORS = ("factor", "as.factor")
_MOST_LEVELS = 10_000


def level_name(value: float) -> str:
    return f"{value + 0:.15g}"


def _is_quoted(typed: Expr) -> bool:
    return isinstance(typed, Name) and typed.quoted


def _only_text(value: Expr) -> str | None:
    """That of a value which is the same text in every row."""
    if not isinstance(value, Labelled) or (code := constant(value.codes)) is None:
        return None
    return dict(value.levels).get(code)


def _shared_levels(first: Labelled, second: Labelled) -> Levels:
    """Those of the one that has them all, or else all by the alphabet."""
    labels = {*labels_of(first.levels), *labels_of(second.levels)}
    return next((one.levels for one in (first, second) if len(one.levels) == len(labels)), alphabetical(labels))


class Texts:
    words = ("==", "!=", "%in%", "ifelse", "is.na", *FACTORS, "relevel", "as.numeric")

    def __init__(self, names: Names, lists: Lists, typical: Callable[[Expr], Floats]) -> None:
        """`typical` gives values that a bound expression takes."""
        self._names = names
        self._lists = lists
        self._typical = typical

    def bind(self, typed: Call, place: Place) -> Expr | None:
        match typed:
            case Call("==" | "!=", (_, _)) if not any(map(key_of, typed.args)):
                return self._compared(typed, place)
            case Call("%in%", (x, values)):
                return self._among(x, values, place)
            case Call("ifelse"):
                return self._chosen(typed, place)
            case Call("is.na"):
                return Call("is.na", (codes_of(self._first(typed, place)),), at=typed.at)
            case Call("as.numeric"):
                value = self._first(typed, place)
                return value.codes if isinstance(value, Labelled) and value.is_number else in_order(value)
            case Call("relevel"):
                return self._relevelled(typed, place)
            case Call(name) if name in FACTORS:
                return self._factor(typed, place)
        return None

    def _first(self, typed: Call, place: Place) -> Expr:
        return self._names.resolve_any(arguments(typed, ["x"], {})[0], place)

    def _side_by_side(self, pair: Sequence[Expr], place: Place) -> list[Expr]:
        """Both, bound. Beside text, a name in quotes is text even if a variable has that name."""
        names = self._names
        values = [None if _is_quoted(one) else names.resolve_any(one, place) for one in pair]
        literals = [one.name for one in pair if isinstance(one, Name) and one.quoted]
        if any(isinstance(value, Labelled) for value in values) or not all(map(names.has_value, literals)):
            names.texts.update(literals)
            return [value or as_text(literals.pop(0)) for value in values]
        return [value or names.resolve_any(one, place) for value, one in zip(values, pair, strict=True)]

    def _compared(self, typed: Call, place: Place) -> Expr:
        sides = self._side_by_side(typed.args, place)
        first, second = sides
        if isinstance(first, Labelled) and isinstance(second, Labelled) and all(map(_is_quoted, typed.args)):
            raise ModelError("This compares two texts. The name of a variable goes in backquotes.", typed.at)
        for own, other in ((0, 1), (1, 0)):
            column, number = sides[own], constant(sides[other]) if not isinstance(sides[other], Labelled) else None
            if isinstance(column, Labelled) and _only_text(column) is None:
                text = _only_text(sides[other]) or (
                    level_name(number) if number is not None and not column.is_number else ""
                )
                if text:
                    code = code_of(column.levels, text, text_of(typed.args[own]), typed.args[other].at)
                    return Call(typed.name, (column.codes, Number(code)), at=typed.at)
        if isinstance(first, Labelled) and isinstance(second, Labelled):
            levels = _shared_levels(first, second)
            return Call(typed.name, (under(first, levels), under(second, levels)), at=typed.at)
        return Call(typed.name, tuple(map(self._as_number, typed.args, sides)), at=typed.at)

    def _as_number(self, typed: Expr, value: Expr) -> Expr:
        """Of what stands beside a number."""
        if isinstance(value, Labelled) and not value.is_number:
            raise ModelError(f"{quoted(text_of(typed))} is text, and what stands beside it is a number.", typed.at)
        return codes_of(value)

    def _among(self, x: Expr, typed: Expr, place: Place) -> Expr:
        value, listed = self._names.resolve_any(x, place), self._lists.listed(typed, "Each value")
        codes = listed.values.tolist()
        if isinstance(value, Labelled) and (listed.levels or not value.is_number):
            labels = listed.labels if listed.levels else map(level_name, codes)
            codes = [code_of(value.levels, label, text_of(x), typed.at) for label in dict.fromkeys(labels)]
        elif listed.levels:
            raise ModelError(f"{quoted(text_of(x))} holds numbers, and this is text.", typed.at)
        is_outside = call("outside", codes_of(value), listed._replace(values=np.array(codes)).bound(typed.at))
        return call("==", call("or_else", is_outside, Number(1)), Number(0))  # as in R, never undefined

    def _chosen(self, typed: Call, place: Place) -> Expr:
        test, *branches = arguments(typed, ["test", "yes", "no"], {})
        bound_test, values = self._names.resolve(test, place), self._side_by_side(branches, place)
        texts = [value for value in values if isinstance(value, Labelled)]
        if not texts or not all(isinstance(value, Labelled) or value == MISSING for value in values):
            return Call("ifelse", (bound_test, *map(self._as_number, branches, values)), at=typed.at)
        levels = _shared_levels(texts[0], texts[-1])
        codes = (under(value, levels) if isinstance(value, Labelled) else value for value in values)
        return Labelled(Call("ifelse", (bound_test, *codes), at=typed.at), levels)

    def _only_among(self, x: Expr, codes: Expr, levels: Levels) -> Labelled:
        """Undefined wherever it has another code."""
        codes = self._names.step(text_of(x), codes) if has_draws(codes) else codes
        is_outside = call("outside", codes, Listed(Values([code for code, _ in levels])))
        return Labelled(call("ifelse", is_outside, MISSING, codes), levels)

    def _as_factor(self, x: Expr, place: Place) -> Labelled:
        """The levels of numbers are the values that they take in a pilot."""
        value = self._names.resolve_any(x, place)
        if isinstance(value, Labelled):
            return Labelled(value.codes, value.levels)
        value = value if isinstance(value, Name) else self._names.step(text_of(x), value)
        typical = self._typical(value)
        codes = np.unique(typical[np.isfinite(typical)])
        refuse_above(_MOST_LEVELS, len(codes), "different values in a factor", x.at)
        if not len(codes):
            raise ModelError(f"{quoted(text_of(x))} is undefined in every row.", x.at)
        levels = tuple((code, level_name(code)) for code in codes.tolist())
        return self._only_among(x, value, levels) if len(typical) > 1 else Labelled(value, levels)

    def _factor(self, typed: Call, place: Place) -> Labelled:
        given = given_arguments(typed, ["x", "levels", "labels"], required=1)
        x = given["x"]
        if "levels" not in given:
            factor = self._as_factor(x, place)
        else:
            value, wanted = self._names.resolve_any(x, place), self._lists.listed(given["levels"])
            if isinstance(value, Labelled) != bool(wanted.levels) or len(set(wanted.values)) < len(wanted.values):
                raise ModelError(f"The levels are values of {quoted(text_of(x))}, each named once.", typed.at)
            codes = wanted.values.tolist()
            if isinstance(value, Labelled):
                codes = [code_of(value.levels, label, text_of(x), given["levels"].at) for label in wanted.labels]
            levels = tuple(zip(codes, wanted.labels if wanted.levels else map(level_name, codes), strict=True))
            is_whole = isinstance(value, Labelled) and len(levels) == len(value.levels)
            factor = Labelled(codes_of(value), levels) if is_whole else self._only_among(x, codes_of(value), levels)
        if "labels" not in given:
            return factor
        listed = self._lists.listed(given["labels"])
        labels = listed.labels if listed.levels else list(map(level_name, listed.values.tolist()))
        if not len(labels) == len(set(labels)) == len(factor.levels):
            raise ModelError(f"This needs {len(factor.levels):,} different labels, one for each level.", typed.at)
        return Labelled(in_order(factor), numbered(labels))

    def _relevelled(self, typed: Call, place: Place) -> Labelled:
        x, ref = arguments(typed, ["x", "ref"], {})
        factor, listed = self._as_factor(x, place), self._lists.listed(ref, "The ref of relevel")
        if listed.levels:
            base = code_of(factor.levels, listed.labels[0], text_of(x), ref.at)
        else:  # as in R, a number is the place of a level
            base = factor.levels[self._names.whole(ref, "The place of a level", 1, len(factor.levels)) - 1][0]
        return Labelled(factor.codes, tuple(sorted(factor.levels, key=lambda level: level[0] != base)))
