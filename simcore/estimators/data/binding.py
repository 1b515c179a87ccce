"""What the names in a formula stand for, when they are the columns of a table."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.estimators.data.formulas import CATEGORICAL, COMPARISONS, literal_text, typeable, typed_text
from simcore.estimators.formulas import Column, Formula
from simcore.model.arguments import arguments
from simcore.model.datasets import LOGICAL, Coding, Dataset, days_of
from simcore.model.evaluation import Scope
from simcore.model.expressions import Call, Expr, Name, Number, Varies, call, names_in, summed
from simcore.model.levels import code_of, recoded
from simcore.model.mistakes import MAX_COEFFICIENTS
from simcore.model.names import Names, Place
from simcore.model.vocabulary.calculations import Calculations

Levels = list[tuple[float, str]]


class ColumnNames(Names):
    def __init__(self, data: Dataset) -> None:
        super().__init__({}, {})
        self.learn(Calculations(self))
        self.codings = {typeable(name): data.coding(name) for name in data.names}
        columns = {typeable(name): column.array[None] for name, column in zip(data.names, data.columns, strict=True)}
        self.scope = Scope(columns, len(data.y))
        self.known |= {name: Name(name, Varies.TIME) for name in self.codings}

    def coding(self, expr: Expr) -> Coding:
        match expr:
            case Name(name):
                return self.codings.get(name, Coding())
            case Call("I", (inside,)):
                return self.coding(inside)
            case Call(name) if name in (*COMPARISONS, "&", "|", "not", "is.na", "%in%"):
                return LOGICAL
        return Coding()

    def value_called(self, column: Expr, text: str) -> float:
        """A level in any letter case, or a date."""
        coding = self.coding(column)
        if coding.levels:
            return code_of(coding.levels, text, typed_text(column), column.at)
        try:
            return days_of(datetime.fromisoformat(text)) if coding.kind == "date" else float(text)
        except ValueError:
            holds = 'dates, so write one as "2020-01-31"' if coding.kind == "date" else "numbers"
            raise InputError(f"{quoted(typed_text(column))} holds {holds}, and not {quoted(text)}.") from None

    def _compared(self, sign: str, column: Expr, other: Expr, place: Place) -> Expr | None:
        text, kind = literal_text(other), self.coding(column).kind
        if kind == "date" and isinstance(other, Call | Number) and not any(map(self.known.get, names_in(other))):
            raise InputError(f'{quoted(typed_text(column))} holds dates, so write one in quotes, as "2020-01-31".')
        if kind == "text" and isinstance(other, Number):
            text = typed_text(other)
        if text is None:
            return None
        if kind == "text" and sign not in COMPARISONS[:2]:
            raise InputError(f"{quoted(typed_text(column))} holds text, which only == and != can compare.")
        value = Name(column.name, Varies.TIME) if isinstance(column, Name) else self.resolve(column, place)
        return call(sign, value, Number(self.value_called(column, text)))

    def resolve_any(self, expr: Expr, place: Place) -> Expr:
        match expr:
            case Call(sign, (left, right)) if sign in COMPARISONS:
                mirrored = sign.translate(str.maketrans("<>", "><"))
                if found := self._compared(sign, left, right, place) or self._compared(mirrored, right, left, place):
                    return found
            case Call("is.na", (x,)):
                return call("is.na", self.categories(x))
            case Call("as.numeric", (x,)):
                return self._as_numeric(x)
            case Call("%in%", (x, Call("c", (first, *others)))):
                tests = (call("==", x, value) for value in (first, *others))
                return call(">", self.resolve(summed(list(tests)), place), Number(0))
            case Name(name) if self.coding(expr).kind == "text":
                level = self.coding(expr).levels[-1][1]
                example = f'{typed_text(expr)} == "{level}"'
                raise InputError(f"{quoted(name)} holds text, which is no number. For a 0 or 1, write I({example}).")
        return super().resolve_any(expr, place)

    def _as_numeric(self, expr: Expr) -> Expr:
        """As in R: the place of each level of a factor, counted from 1, or the number that a text spells."""
        x, coding = self.categories(expr), self.coding(expr)
        if isinstance(expr, Call) and expr.name in CATEGORICAL:
            with np.errstate(all="ignore"):
                values = np.unique(self.scope.value(x))
            levels = values[np.isfinite(values)].tolist()
            if expr.name == "relevel":
                base = self.value_called(
                    x, literal_text(ref := arguments(expr, ["x", "ref"], {})[1]) or typed_text(ref)
                )
                levels.sort(key=lambda level: level != base)
            return recoded(x, {level: place for place, level in enumerate(levels, start=1)})
        if coding.kind != "text" or coding.levels[0][0] != 0:  # only an R factor has codes from 1
            return x
        with suppress(ValueError):
            return recoded(x, {code: float(name) for code, name in coding.levels})
        return call("+", x, Number(1))

    def categories(self, expr: Expr) -> Expr:
        """The values that tell its categories apart, which those of a text column do too."""
        while isinstance(expr, Call) and expr.name in CATEGORICAL:
            expr = arguments(expr, ["x", "ref"] if expr.name == "relevel" else ["x"], {})[0]
        return (
            Name(expr.name, Varies.TIME)
            if isinstance(expr, Name) and expr.name in self.codings
            else self.resolve(expr, Place())
        )


def _factor_name(variable: Expr) -> str:
    return typed_text(variable.args[0] if isinstance(variable, Call) and variable.name == "relevel" else variable)


class TableFormula(Formula):
    """Text, logical and labelled columns are factors by themselves."""

    def __init__(self, right: Expr, names: ColumnNames, response: Expr) -> None:
        super().__init__(right, names, response)
        self._columns = names
        self.factors: dict[str, tuple[Expr, Levels]] = {}  # by name, once the columns are made

    def _is_factor(self, variable: Expr) -> bool:
        return bool(self._columns.coding(variable).levels) or (
            isinstance(variable, Call) and variable.name in CATEGORICAL
        )

    def value_of(self, variable: Expr) -> Expr:
        """What must be known in a row for it to be used."""
        if isinstance(variable, Call) and variable.name == "poly":
            variable = arguments(variable, ["x", "degree", "raw"], {"degree": 1, "raw": 0})[0]
        elif self._is_factor(variable):
            return self._columns.categories(variable)
        return self._columns.resolve(variable, Place())

    def crossed_factors(self) -> list[list[str]]:
        """For each term that multiplies several factors, their names."""
        crossed = (
            [_factor_name(one) for one in self.variables if one in term and self._is_factor(one)] for term in self.terms
        )
        return [names for names in crossed if len(names) > 1]

    def _levels(self, variable: Expr, x: Expr, values: Floats) -> Levels:
        """Those that occur, the base first."""
        coding, found = self._columns.coding(x), np.unique(values).tolist()
        if len(found) > MAX_COEFFICIENTS:
            advice = "To hold it fixed without a coefficient for each, absorb it."
            raise InputError(
                f"{quoted(typed_text(x))} has {len(found):,} different values, "
                f"and a fit at most {MAX_COEFFICIENTS} coefficients. {advice}"
            )
        levels = [level for level in coding.levels if level[0] in found] or [(v, coding.text_of(v)) for v in found]
        if len(levels) < 2:
            raise InputError(
                f"{quoted(typed_text(x))} is {quoted(levels[0][1])} in every row that is used, so it has no effect."
            )
        if isinstance(variable, Call) and variable.name == "relevel":
            ref = arguments(variable, ["x", "ref"], {})[1]
            text = literal_text(ref) or typed_text(ref)
            named = [value for value, name in levels if name == text]
            if (base := named[0] if named else self._columns.value_called(x, text)) not in found:
                raise InputError(f"No row that is used has the base level {quoted(text)}.")
            levels.sort(key=lambda level: level[0] != base)
        return levels

    def _block(self, variable: Expr, typical: Callable[[Expr], Floats]) -> list[Column]:
        if not self._is_factor(variable):
            block = super()._block(variable, typical)
            return [Column((typed_text(variable),), block[0].value)] if len(block) == 1 else block
        x = self._columns.categories(variable)
        name = _factor_name(variable)
        self.factors[name] = (x, levels := self._levels(variable, x, typical(x)))
        return [Column((name + label,), call("==", x, Number(value))) for value, label in levels]
