"""The table that a `data` line names: the columns that a model uses, and the rows that it can."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.errors import quoted
from simcore.model.datasets import EXAMPLES, Coding, Dataset, Values, example, plain
from simcore.model.evaluation import Scope
from simcore.model.expressions import Call, Expr, Labelled, Name, Number, Varies, children, names_in
from simcore.model.mistakes import ModelError
from simcore.model.names import BUILT_IN, TAKING_TEXT, Names, Place
from simcore.model.sizes import Sizes
from simcore.model.statements import Data, Fit, Model, Statement
from simcore.model.vocabulary.calculations import Calculations
from simcore.model.vocabulary.lists import Lists
from simcore.model.vocabulary.texts import Texts
from simcore.numbers import listed

ALL_OTHERS = "."  # in a formula
# What a data line can say of how its file is to be read
READING_OPTIONS = (
    *("sheet", "header_row", "separator", "decimal", "encoding", "missing", "totals", "stacked", "row_names"),
    *("signs", "percent", "flags", "dates", "case"),
)
_MAKING_GROUPS = ("factor", "as.factor", "relevel", "cluster", "CR2", "absorb", "random", "by")


def table_of(data: Data, given: Dataset | None) -> Dataset:
    """An example, or else the table that came with the model. Nothing here reads a file."""
    if data.source in EXAMPLES:
        return example(data.source)
    if given is None or plain(given.title) != plain(data.source):
        advice = (
            "Keep it beside the model’s file, or open it under “Your data”. "
            f"The tables that come with Betahat are {', '.join(EXAMPLES)}."
        )
        raise ModelError(f"There is no table {quoted(data.source)}. {advice}", data.at)
    return given


def _uses(typed: Expr, may_be_text: bool = False, makes_groups: bool = False) -> Iterator[tuple[str, bool]]:
    """Each name that could be a column's, and whether it makes groups there."""
    match typed:
        case Name(name) if not (typed.quoted and may_be_text):
            yield name, makes_groups
        case Call("=", (Name(key), value)):
            yield from _uses(value, may_be_text, key in _MAKING_GROUPS)
        case Call(name):
            for child in children(typed):
                yield from _uses(child, name in TAKING_TEXT, name in _MAKING_GROUPS or (makes_groups and name in "+:"))


def _expressions(statement: Statement) -> list[Expr]:
    if isinstance(statement, Data):
        return [value for key, value in statement.options if key == "where"]
    return [statement.call] if isinstance(statement, Fit) else statement.expressions


def column_uses(model: Model, labels: Sequence[str]) -> Iterator[tuple[str, str, bool]]:
    """For each use of a column: the name in the model, the column's label, and whether it makes groups there.

    A name matches in any letter case, unless the model has another meaning for it.
    """
    exact, lines = {label.replace("`", "'"): label for label in labels}, model.lines
    by_case: dict[str, list[str]] = {}
    for label in labels:
        by_case.setdefault(plain(label), []).append(label)
    defined = set[str]()
    for statement in model.statements:
        for name, makes_groups in (use for expr in _expressions(statement) for use in _uses(expr)):
            alike = [] if name in (*BUILT_IN, "n") or name in lines else by_case.get(plain(name), [])
            if name == ALL_OTHERS:
                yield from ((key, label, False) for key, label in exact.items() if key not in lines)
            elif name not in defined and (name in exact or len(alike) == 1):
                yield name, exact.get(name) or alike[0], makes_groups
        defined.add(getattr(statement, "name", ""))


def used_columns(model: Model, labels: Sequence[str]) -> dict[str, str]:
    """By the name that the model uses, the label of each column."""
    return {name: label for name, label, _ in column_uses(model, labels)}


def labelled(codes: Expr, coding: Coding) -> Expr:
    """A column as a formula and a comparison take it."""
    return Labelled(codes, coding.levels, is_number=coding.kind != "text") if coding.levels else codes


def passing(table: Dataset, used: Mapping[str, str], where: Expr, settings: Mapping[str, float]) -> NDArray[np.bool_]:
    """The rows in which this filter, as it is typed, holds. `used` has the label of the column for each name."""
    columns = {name: table.columns[table.names.index(label)].array[None] for name, label in used.items()}
    scope, names = Scope(columns, len(table.y)), Names({}, {})
    lists = Lists(names, sizes := Sizes(names, ()))
    sizes.give(scope.n)
    names.learn(Calculations(names), lists, Texts(names, lists, lambda value: scope.rows(scope.value(value))))
    names.known |= {name: Number(value) for name, value in settings.items()}
    names.known |= {name: labelled(Name(name, Varies.TIME), table.coding(label)) for name, label in used.items()}
    with np.errstate(all="ignore"):
        return np.nan_to_num(scope.rows(scope.value(names.resolve(where, Place())))[0]) != 0


class Usable(NamedTuple):
    table: Dataset  # the columns that a model uses, in the rows that pass its filter and miss no value
    used: dict[str, str]  # the label of the column that each name stands for
    note: str  # on the rows that miss a value
    labels: tuple[str, ...]  # of all columns


def usable_rows(model: Model, given: Dataset | None, values: Mapping[str, float]) -> Usable:
    """For a model in our own words that has a data line. `values` replace those of its settings."""
    assert model.data is not None
    table = table_of(model.data, given)
    in_filter = names_in(*_expressions(model.data))
    settings = tuple((one.name, values.get(one.name, one.value)) for one in model.settings if one.name in in_filter)
    return _usable(table, model.data, tuple(used_columns(model, table.names).items()), settings)


@lru_cache(maxsize=4)
def _usable(
    table: Dataset, data: Data, used: tuple[tuple[str, str], ...], settings: tuple[tuple[str, float], ...]
) -> Usable:
    labels, all_labels = dict(used), table.names
    table = replace(table, example="").only(labels.values() or table.names[:1])
    where = dict(data.options).get("where")
    is_wanted = passing(table, labels, where, dict(settings)) if where else np.ones(len(table.y), bool)
    is_whole = np.all([np.isfinite(column.array) | (not labels) for column in table.columns], axis=0)
    if not (is_usable := is_wanted & is_whole).any():
        cause = "misses a value" if is_wanted.all() else "fails the filter, or misses a value"
        raise ModelError(f"No row of {quoted(data.source)} is left, since each {cause}.", data.at)
    numbers = table.rows.array if table.rows else np.arange(1, len(is_usable) + 1)
    lacking = numbers[is_wanted & ~is_whole].astype(int).tolist()
    note = f"{len(lacking):,} dropped for a missing value in {table.title}: {listed(lacking)}." if lacking else ""
    usable = replace(table, columns=tuple(Values(one.array[is_usable], gaps=True) for one in table.columns), rows=None)
    return Usable(usable, labels, " ".join(filter(None, [table.note, note])), all_labels)
