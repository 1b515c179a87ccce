"""A formula applied to a table: the rows that it uses, with an account of the others, and its columns."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.estimators.data.binding import ColumnNames, TableFormula
from simcore.estimators.data.formulas import Formulas, expressions, refusal, summands, typeable, typed_text
from simcore.estimators.groups import Groups
from simcore.model.datasets import LARGEST, Dataset
from simcore.model.expressions import Call, Expr, Name, Number, call, children, names_in, summed, walk
from simcore.model.functions import FUNCTIONS
from simcore.model.names import Place
from simcore.numbers import listed

Mask = NDArray[np.bool_]
_NEEDS = {"log": "> 0", "log10": "> 0", "log2": "> 0", "sqrt": ">= 0"}


@contextmanager
def _in_the(key: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        raise refusal(key, error) from None


def _looks_back(expr: Expr) -> bool:
    return any(isinstance(part, Call) and FUNCTIONS[part.name].over == "time" for part in walk(expr))


class Regressors(Mapping[str, Floats]):
    """Each is worked out when it is asked for, since a large model has no room for two copies."""

    def __init__(self, frame: "Frame", kept: Mask | slice = slice(None)) -> None:
        """`kept` are some of the rows that are used."""
        self._frame, self._kept = frame, kept

    def __getitem__(self, name: str) -> Floats:
        return self._frame.values(self._frame.columns[name])[self._kept]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frame.columns)

    def __len__(self) -> int:
        return len(self._frame.columns)


class Frame:
    """Without a formula, the first column is explained by the others, under their own names. Raises InputError."""

    def __init__(self, data: Dataset, formulas: Formulas, intercept: bool = True) -> None:
        self.data, self.formulas, self.names = data, formulas, ColumnNames(data)
        count = len(data.columns[0])
        self._scope = self.names.scope
        self._row_numbers = (data.rows.array if data.rows else np.arange(1, count + 1)).astype(int)
        self.used = np.ones(count, bool)
        self._missing = np.zeros(count, bool)
        self.has_lags = False
        self.conditions: list[Expr] = []  # that a row must meet to be used
        given = expressions(formulas, data.names)
        whole = given.get("formula") or self._plain_formula()
        response, right = children(whole)
        self.response_name = response.name if isinstance(response, Name) else typed_text(response)
        with _in_the("where"):
            self.filtered = self._filter(given["where"]) if "where" in given else 0
        self.passes_filter = self.used
        with _in_the("weights"):
            weights = self._weights(given["weights"]) if "weights" in given else None
        groups = {key: self._groups(key, given[key]) for key in ("absorb", "cluster") if key in given}
        with _in_the("formula"):
            self.response = self.names.resolve(response, Place())
            formula = TableFormula(right, self.names, response)
            self._take_complete({response: self.response} | {one: formula.value_of(one) for one in formula.variables})
            self.intercept = intercept and formula.intercept and "absorb" not in given
            formula.intercept = self.intercept or "absorb" in given
            self.columns = self._columns(formula)
        if self.has_lags and groups:
            raise InputError(
                "A lag takes the row above, whatever its group. Add the lagged column to the file.", "formula"
            )
        self.factors, self.y, self.regressors = formula.factors, self.values(self.response), Regressors(self)
        self.bound_weights = weights
        self.weights = None if weights is None else self.values(weights)
        self.absorbed = [self._numbered(*one) for one in groups.get("absorb", [])]
        self.clusters = self._numbered(*groups["cluster"][0]) if "cluster" in groups else None

    def _plain_formula(self) -> Expr:
        response, *regressors = map(Name, map(typeable, self.data.names))
        if not regressors:
            raise InputError("A data set needs y and at least one regressor.", "data")
        return call("~", response, summed(regressors))

    def in_all_rows(self, expr: Expr) -> Floats:
        with np.errstate(all="ignore"):
            return self._scope.rows(self._scope.value(expr))[0]

    def values(self, expr: Expr) -> Floats:
        """In the rows that are used."""
        return self.in_all_rows(expr)[self.used]

    @property
    def rows(self) -> NDArray[np.int64]:
        """The numbers in the file of those that are used."""
        return self._row_numbers[self.used]

    def place_of(self, row: int) -> int | None:
        """Among those that are used, of the row with this number in the file."""
        return next(iter(np.flatnonzero(self.rows == row).tolist()), None)

    @property
    def dropped(self) -> list[int]:
        """The numbers of those that lack a value."""
        return self._row_numbers[self._missing].tolist()

    def _cause(self, expr: Expr, among: Mask) -> tuple[Call, Mask] | None:
        """The innermost part that is undefined although all that it takes is known."""
        for part in list(walk(expr))[::-1]:
            if isinstance(part, Call) and part.args and FUNCTIONS[part.name].over == "row" and part.name != "ifelse":
                known = np.all([np.isfinite(self.in_all_rows(arg)) for arg in part.args], axis=0)
                if (rows := among & known & ~np.isfinite(self.in_all_rows(part))).any():
                    return part, rows
        return None

    def _take_complete(self, variables: Mapping[Expr, Expr]) -> None:
        """They are given as typed and as bound. A row that lacks a value is dropped, but none for being undefined."""
        gaps = {
            typed: self.used & ~(np.abs(self.in_all_rows(bound)) <= LARGEST**2) for typed, bound in variables.items()
        }
        inputs = {
            typed: [np.isnan(self.in_all_rows(Name(name))) for name in names_in(bound) if name in self.names.codings]
            for typed, bound in variables.items()
        }
        lacking = np.any([self.used & False, *(gaps[typed] & gap for typed in gaps for gap in inputs[typed])], axis=0)
        for typed, bound in variables.items():
            self.has_lags |= (lags := _looks_back(bound))
            rows = gaps[typed] & ~lacking
            if rows.any() and (cause := self._cause(bound, self.used | lags if lags else rows)):
                raise self._undefined(typed, *cause)
            if (rows & np.isfinite(self.in_all_rows(bound))).any():
                raise InputError(f"{typed_text(typed)} is too large in {listed(self._row_numbers[rows].tolist())}.")
        self.conditions += [call("not", call("is.na", variables[typed])) for typed in gaps if gaps[typed].any()]
        self._missing |= (missing := np.any(list(gaps.values()), axis=0))
        self._keep(~missing)

    def _undefined(self, typed: Expr, part: Call, rows: Mask) -> InputError:
        said = f"{typed_text(typed)} is undefined in {listed(self._row_numbers[rows].tolist())}"
        if part.name not in _NEEDS or _looks_back(part):
            return InputError(f"{said}. Leave those rows out with a filter.")
        inside = typed_text(part.args[0])
        there = "negative" if part.name == "sqrt" else "0 or less"
        return InputError(
            f"{said}, where {inside} is {there}. To leave those rows out, add the filter {inside} {_NEEDS[part.name]}."
        )

    def _keep(self, rows: Mask) -> int:
        """Returns how many it leaves out."""
        gone = int((self.used & ~rows).sum())
        self.used = self.used & rows
        if not self.used.any():
            cause = ", since each lacks a value" * bool(self._missing.all())
            raise InputError(f"No row of {self.data.title or 'the data'} is left{cause}.")
        return gone

    def _filter(self, typed: Expr) -> int:
        self._take_complete({typed: (test := self.names.resolve(typed, Place()))})
        if not np.isin(self.values(test), (0, 1)).all():
            raise InputError("It must be true or false in each row, as year == 2007 is.")
        self.conditions.append(test)
        return self._keep(self.in_all_rows(test) == 1)

    def _weights(self, typed: Expr) -> Expr:
        self._take_complete({typed: (weights := self.names.resolve(typed, Place()))})
        if (negative := self.used & (self.in_all_rows(weights) < 0)).any():
            raise InputError(f"A weight is negative in {listed(self._row_numbers[negative].tolist())}.")
        self.conditions.append(call(">", weights, Number(0)))
        self.filtered += self._keep(self.in_all_rows(weights) > 0)
        return weights

    def _groups(self, key: str, typed: Expr) -> list[tuple[str, list[Expr]]]:
        """a:b has a group for each pair."""

        def crossed(expr: Expr) -> list[Expr]:
            return [*crossed(expr.args[0]), expr.args[1]] if isinstance(expr, Call) and expr.name == ":" else [expr]

        with _in_the(key):
            found = {typed_text(one): crossed(one) for one in summands(typed)}
            if key == "cluster" and len(found) > 1:
                raise InputError("Give one column. For a cluster for each pair of values, write a:b.")
            self._take_complete({part: self.names.categories(part) for parts in found.values() for part in parts})
            return [(name, list(map(self.names.categories, parts))) for name, parts in found.items()]

    def _numbered(self, name: str, parts: list[Expr]) -> Groups:
        codes = np.zeros(len(self.y), np.intp)
        for part in parts:
            values, own = np.unique(self.values(part), return_inverse=True)
            codes = np.unique(codes * len(values) + own, return_inverse=True)[1] if len(parts) > 1 else own
        return Groups(codes, int(codes.max()) + 1, name)

    def _check_cells(self, formula: TableFormula) -> None:
        """A product of factors has a coefficient for each combination of their levels, which needs a row."""
        for factors in formula.crossed_factors():
            levels = [formula.factors[name][1] for name in factors]
            present = set(zip(*(self.values(formula.factors[name][0]).tolist() for name in factors), strict=True))
            for cell in product(*levels):
                if tuple(value for value, _ in cell) not in present:
                    both = " together with ".join(
                        f"{name} {quoted(label)}" for name, (_, label) in zip(factors, cell, strict=True)
                    )
                    raise InputError(
                        f"No row has {both}, so their interaction cannot be fitted. "
                        "Join them with + only, or leave one of those levels out with a filter."
                    )

    def _columns(self, formula: TableFormula) -> dict[str, Expr]:
        columns = formula.columns(self.values)
        self._check_cells(formula)
        names = [
            column.name if self.formulas.formula else re.sub("^`([^`]*)`", r"\1", column.name) for column in columns
        ]
        if not columns:
            raise InputError("It has no regressor.")
        if len(set(names)) < len(names):
            raise InputError(
                f"Two coefficients would be called {quoted(max(names, key=names.count))}. Rename a column."
            )
        return {name: column.value for name, column in zip(names, columns, strict=True)}

    def notes(self) -> list[str]:
        dropped, notes = self.dropped, list(filter(None, [self.data.note]))
        if dropped:
            notes.append(f"{len(dropped):,} dropped for a missing value: {listed(dropped)}.")
        if self.filtered:
            causes = [
                text
                for text, given in (("the filter", self.formulas.where), ("a weight of 0", self.formulas.weights))
                if given
            ]
            notes.append(f"{self.filtered:,} left out by {' or '.join(causes)}.")
        return [*notes, "A lag takes the rows in the order of the file."] if self.has_lags else notes
