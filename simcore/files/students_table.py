"""The table of a model, as students get it: with no value that its results do not need."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.engine.cells import compute_block
from simcore.errors import InputError
from simcore.experiments.lab.settings import TABLE, numbers_of
from simcore.experiments.setup import Setup
from simcore.model.datasets import Dataset, Values, plain
from simcore.model.expressions import Expr, Name, Number, call, names_in, substituted, walk
from simcore.model.r.translation import own_model
from simcore.model.statements import Definition, Fit, Keep, Model
from simcore.model.table import Usable, passing, usable_rows

_MOST_TRIED = 5000  # made-up rows


def _filter(model: Model, usable: Usable, numbers: dict[str, float]) -> Expr:
    """What a row must pass to reach a fit, as far as the table's own columns decide that."""
    definitions = {one.name: one.expr for one in model.statements if isinstance(one, Definition)}

    def by_columns(test: Expr | None) -> Expr | None:
        written = test and substituted(
            test, lambda part: definitions.get(part.name) if isinstance(part, Name) else None
        )
        with suppress(InputError):
            return written if written and passing(usable.table, usable.used, written, numbers).size else None
        return None

    kept: Expr = Number(1)
    reaching = []
    for statement in model.statements:
        if isinstance(statement, Keep):
            kept = call("&", kept, by_columns(statement.condition) or Number(1))
        elif isinstance(statement, Fit):
            options = dict(statement.options)
            own = [by_columns(options.get(key)) or Number(1) for key in ("where", "weights")]
            reaching.append(call("&", kept, call("&", *own)))
    return call("max", Number(0), *reaching) if reaching else kept


def _with_rows(table: Dataset, columns: list[Floats], model: Model) -> Dataset:
    """It keeps the levels that these rows have, and those that the model names anyway."""
    exprs = (expr for statement in model.statements for expr in statement.expressions)
    named, codings = {plain(name) for name in names_in(*exprs)}, []
    for coding, values in zip(table.codings, columns, strict=False):
        codings.append(
            coding.occurring(np.append(values, [code for code, text in coding.levels if plain(text) in named]))
        )
    return replace(
        table, columns=tuple(Values(values, gaps=True) for values in columns), codings=tuple(codings), note=""
    )


def _stand_in(usable: Usable, test: Expr, is_seen: NDArray[np.bool_], numbers: dict[str, float]) -> Floats:
    """A made-up row that fails the test too. Raises InputError."""
    table = usable.table
    deciding = {usable.used[name] for name in names_in(test) if name in usable.used}
    bounds = [*(part.value for part in walk(test) if isinstance(part, Number)), *numbers.values()]
    named = {part.name for part in walk(test) if isinstance(part, Name)}
    choices = []
    for label, column in zip(table.names, table.columns, strict=True):
        seen, coding = column.array[is_seen], table.coding(label)
        tried = [0, *(bound + step for bound in bounds for step in (0, -1, 1)), seen.min() - 1, seen.max() + 1]
        if coding.levels:
            tried = [code for code, _ in sorted(coding.levels, key=lambda level: level[1] not in named)]
        choices.append(list(dict.fromkeys(tried)) if label in deciding else [seen[0]])
    rows = np.array(list(islice(product(*choices), _MOST_TRIED)), float)
    fails = ~passing(replace(table, columns=tuple(Values(values) for values in rows.T)), usable.used, test, numbers)
    if not fails.any():
        raise InputError("Its table has rows that no fit uses. Leave them out on its data line, with where = …")
    return rows[fails.argmax()]


def _gives_the_same(setup: Setup, table: Dataset) -> bool:
    try:
        pairs = zip(setup.cells, setup.changed({TABLE.key: table}).cells, strict=True)
        blocks = [[compute_block(cell, range(2)) for cell in pair] for pair in pairs]
    except InputError:
        return False
    return all(
        ours.keys() == theirs.keys() and np.allclose(ours[name], theirs[name], rtol=1e-9, atol=0, equal_nan=True)
        for ours, theirs in blocks
        for name in ours
    )


def students_table(setup: Setup) -> Dataset:
    """For a model whose table has only the rows that it can draw: the columns that it uses. Raises InputError.

    A row that `keep` or `where` hides from every fit must keep its place, or the draws would move. It is made up.
    """
    model, numbers = own_model(setup["model"]), numbers_of(setup)
    if model.data and "where" in dict(model.data.options):  # it is varied, so that each value takes other rows
        return replace(setup.trimmed()[TABLE.key], note="", rows=None)
    usable = usable_rows(model, setup[TABLE.key], numbers)
    columns, test = [column.array for column in usable.table.columns], _filter(model, usable, numbers)
    is_seen = passing(usable.table, usable.used, test, numbers)
    if is_seen.any() and not is_seen.all():
        stand_in = _stand_in(usable, test, is_seen, numbers)
        made_up = _with_rows(
            usable.table, [np.where(is_seen, *pair) for pair in zip(columns, stand_in, strict=True)], model
        )
        if _gives_the_same(setup, made_up):
            return made_up
    return _with_rows(usable.table, columns, model)
