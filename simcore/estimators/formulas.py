"""R's formulas: from the right side of one to the columns of a design, with R's order and names."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import quoted
from simcore.estimators.problem import FormulaTerm
from simcore.model.arguments import arguments
from simcore.model.datasets import Levels, Values
from simcore.model.expressions import Call, Expr, Labelled, Listed, Name, Number, Varies, call, names_in
from simcore.model.functions import MISSING, varies
from simcore.model.levels import codes_of
from simcore.model.mistakes import MAX_COEFFICIENTS, ModelError, Position, refuse_above
from simcore.model.names import Copies, Names, Place
from simcore.model.table import ALL_OTHERS
from simcore.model.text import text_of
from simcore.model.vocabulary.texts import FACTORS, level_name

INTERCEPT = "intercept"
_MOST_DEGREE = 20
Term = frozenset[Expr]  # the variables that it multiplies


class Column(NamedTuple):
    parts: tuple[str, ...]  # of its name; none if it cannot be named
    value: Expr
    term: int = 0  # the place of the term that it belongs to

    @property
    def name(self) -> str:
        return ":".join(self.parts)


def _variable(expr: Expr) -> Expr:
    """x^2 is I(x^2)."""
    return Call("I", (expr,), at=expr.at) if isinstance(expr, Call) and expr.name == "^" else expr


def term_parts(expr: Expr) -> list[str]:
    """Of a term as it is typed after watch."""
    match expr:
        case Call(":", (left, right)):
            return term_parts(left) + term_parts(right)
        case Name("(Intercept)" | "Intercept"):
            return [INTERCEPT]
        case Name(name) if expr.quoted:  # as R names it
            return name.split(":")
    return [text_of(_variable(expr))]


def spelling(parts: Sequence[str]) -> frozenset[str]:
    """The same in any order and any quotes, and for factor(g)-1 however that was parsed."""
    return frozenset(re.sub(r"[ `\"']", "", part) for part in parts)


class Formula:
    def __init__(self, right: Expr, names: Names, response: Expr | None = None) -> None:
        self._names, self.intercept = names, True
        self._order: dict[Expr, None] = {}  # the variables, as they first appear
        self._blocks: dict[int, tuple[tuple[Expr, ...], ...]] = {}  # of each term, once its columns are made
        self._factors: set[Expr] = set()  # among the variables, once their columns are made
        self._response_names = names_in(response) if response else []
        terms = self._terms(right, adding=True)
        if response and Term([_variable(response)]) in terms:
            raise ModelError(f"{quoted(text_of(response))} stands on both sides of the formula.", right.at)
        self.terms = sorted(terms, key=len)

    def _terms(self, expr: Expr, adding: bool) -> list[Term]:
        match expr:
            case Number(0 | 1 as value):
                self.intercept = adding == bool(value)
                return []
            case Call("+", (left, right)):
                return self._limited(self._terms(left, adding) + self._terms(right, adding), expr)
            case Call("-", (left, right)):
                kept, removed = self._terms(left, adding), self._terms(right, not adding)
                return [term for term in kept if term not in removed]
            case Call("negative", (Number() as number,)):
                return self._terms(number, not adding)
            case Call(":" | "*" as sign, (left, right)) if not (isinstance(left, Number) or isinstance(right, Number)):
                first, second = self._terms(left, adding), self._terms(right, adding)
                refuse_above(4 * MAX_COEFFICIENTS, len(first) * len(second), "products in a formula", expr.at)
                products = [a | b for a in first for b in second]
                return self._limited(first + second + products if sign == "*" else products, expr)
            case Call("^", (Call("+" | "-" | "*" | ":"), _)):
                advice = f"Write I({text_of(expr)}) for the power, or a*b for two variables and their product."
                raise ModelError(f"In a formula this is ambiguous. {advice}", expr.at)
            case Call("|"):
                advice = (
                    "Write absorb = group for fixed effects, random = group for a random intercept, "
                    "instruments = z in iv(), or I(a | b) for “or”."
                )
                raise ModelError(f"A bar has no meaning in a formula. {advice}", expr.at)
            case Number() | Call(":" | "*" | "/" | "negative"):
                raise ModelError(f"In a formula, arithmetic goes inside I(), as in I({text_of(expr)}).", expr.at)
            case Name(name) if name == ALL_OTHERS:
                if not self._names.columns:
                    raise ModelError(
                        "A dot stands for all other columns, so it needs a data line or data = d.", expr.at
                    )
                others = (name for name in self._names.columns if name not in self._response_names)
                return self._limited(
                    [term for one in others for term in self._terms(replace(expr, name=one), adding)], expr
                )
            case Name(name) if isinstance(copies := self._names.known.get(name), Copies):
                return [term for one in copies.names for term in self._terms(replace(expr, name=one), adding)]
        self._order.setdefault(_variable(expr))
        return [Term([_variable(expr)])]

    def _limited(self, terms: list[Term], expr: Expr) -> list[Term]:
        distinct = list(dict.fromkeys(terms))
        refuse_above(MAX_COEFFICIENTS, len(distinct), "coefficients in a fit", expr.at)
        return distinct

    def columns(self, typical: Callable[[Expr], Floats]) -> list[Column]:
        """Without the intercept. `typical` gives values that a factor takes in the rows of the fit."""
        blocks = {variable: self._block(variable, typical) for variable in self.variables}
        columns: list[Column] = []
        spanned = self.intercept  # whether a constant is in the model yet
        for index, term in enumerate(self.terms):
            parts = []
            for variable in (variable for variable in self._order if variable in term):
                margin, is_factor = term - {variable}, self._is_factor(variable)
                # A factor loses its first level if the rest of the term is there to stand for that.
                contrasted = is_factor and spanned and (not margin or any(margin <= t for t in self.terms[:index]))
                spanned = spanned or is_factor
                parts.append(blocks[variable][1:] if contrasted else blocks[variable])
            self._blocks[index] = tuple(tuple(column.value for column in part) for part in parts)
            at = next(iter(term)).at
            refuse_above(MAX_COEFFICIENTS, len(columns) + math.prod(map(len, parts)), "coefficients in a fit", at)
            for column in _products(parts):
                self._names.repeat(column.value, at)
                columns.append(column._replace(term=index))
        return columns

    def hierarchy(self, columns: Sequence[Column]) -> tuple[FormulaTerm, ...]:
        """For each term, which of these columns are its own, and which terms contain it."""
        return tuple(
            FormulaTerm(
                columns=tuple(place for place, column in enumerate(columns) if column.term == index),
                within=tuple(place for place, other in enumerate(self.terms) if term < other),
                blocks=self._blocks[index],
            )
            for index, term in enumerate(self.terms)
        )

    @property
    def has_factors(self) -> bool:
        return any(map(self._is_factor, self.variables))

    @property
    def variables(self) -> list[Expr]:
        """Those that are left in some term, as they first appear."""
        return [variable for variable in self._order if any(variable in term for term in self.terms)]

    def _is_factor(self, variable: Expr) -> bool:
        return variable in self._factors

    def _polynomial(self, variable: Call) -> list[Expr]:
        names = self._names
        given, order, raw = arguments(variable, ["x", "degree", "raw"], {"degree": 1, "raw": 0})
        x, degree = names.resolve(given, Place(observed=True)), names.whole(order, "A degree", 1, _MOST_DEGREE)
        powers = [Number(power) for power in range(1, degree + 1)]
        if names.number(raw, "raw"):
            return [call("^", x, power) for power in powers]
        return [call("polynomial", names.seen(x), power, x) for power in powers]

    def _block(self, variable: Expr, typical: Callable[[Expr], Floats]) -> list[Column]:
        names = self._names
        if isinstance(variable, Call) and variable.name == "poly":
            values, name = self._polynomial(variable), text_of(names.as_read(variable))
            return [Column((f"{name}{i + 1}" if values[1:] else name,), value) for i, value in enumerate(values)]
        is_plain_factor = isinstance(variable, Call) and variable.name in FACTORS and len(variable.args) == 1
        inside = arguments(variable, ["x"], {})[0] if is_plain_factor and isinstance(variable, Call) else variable
        value = names.resolve_any(inside, Place(observed=True))
        if isinstance(value, Labelled) and isinstance(inside, Name) and not names.has_value(inside.name):
            names.resolve(inside, Place())  # which says that nothing has this name
        name = text_of(names.as_read(variable))
        if is_plain_factor or isinstance(value, Labelled):
            self._factors.add(variable)
            return _indicators(name, value, typical(codes_of(value)), variable.at)
        if name == INTERCEPT or not varies(value) & Varies.ROW:
            cause = "is the name of the constant" if name == INTERCEPT else "is the same in every row"
            raise ModelError(f"{quoted(name)} {cause}, so it cannot be a regressor.", variable.at)
        return [Column((name,), value)]


def _indicators(name: str, value: Expr, typical: Floats, at: Position) -> list[Column]:
    """One for each level that is among the `typical` values, the base first."""
    x, present = codes_of(value), np.unique(typical[np.isfinite(typical)])
    refuse_above(MAX_COEFFICIENTS, len(present), "different values in a factor", at)
    if len(present) < 2:
        raise ModelError(f"{quoted(name)} has fewer than two values.", at)
    levels: Levels = tuple((code, level_name(code)) for code in present.tolist())
    if isinstance(value, Labelled):
        levels = tuple(level for level in value.levels if level[0] in present)
    columns = [Column((name + label,), call("==", x, Number(code))) for code, label in levels]
    has_all = isinstance(value, Labelled) and len(levels) == len(value.levels)
    if Varies.SAMPLE in varies(x) and not has_all:  # a value too rare to have been met must not pass for the first
        columns.append(Column((), call("outside", x, Listed(Values(present)))))
    return columns


def _products(blocks: Sequence[Sequence[Column]]) -> Iterator[Column]:
    """The first block varies fastest."""
    for backwards in product(*blocks[::-1]):
        chosen = backwards[::-1]
        parts = sum((column.parts for column in chosen), ()) if all(column.parts for column in chosen) else ()
        yield Column(parts, reduce(lambda a, b: call("*", a, b), (column.value for column in chosen)))


def only_where(where: Expr | None, value: Expr) -> Expr:
    return call("ifelse", where, value, MISSING) if where else value
