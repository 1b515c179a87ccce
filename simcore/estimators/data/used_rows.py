"""A model of observed data with only the rows, columns and names that its fit uses, for handing on."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from simcore.errors import InputError
from simcore.estimators.data.formulas import expressions, literal_text, needed, parsed, typeable, typed_text
from simcore.estimators.data.frame import Frame, Mask
from simcore.estimators.data.specification import Specification
from simcore.model.datasets import Coding, Dataset, Values, codings_or_none, plain, tidy
from simcore.model.expressions import Call, Expr, Number, call, children, names_in, walk


def _only_groups(given: Mapping[str, Expr]) -> set[str]:
    """The columns that are absorbed or clustered by their plain names, and have no other use."""
    groups, others = set[str](), set[str]()
    for key, expr in given.items():
        calls = {part.name for part in walk(expr) if isinstance(part, Call)}
        is_grouping = key in ("absorb", "cluster") and calls <= {"+", ":", "factor"}
        (groups if is_grouping else others).update(names_in(expr))
    return groups - others


def _without(terms: Expr, unused: Collection[str]) -> Expr | None:
    """The right side of a formula without the terms that name these columns. None if nothing is left."""
    if not (isinstance(terms, Call) and terms.name in ("+", "-", "*")):
        return None if set(names_in(terms)) & set(unused) else terms
    left, right = (_without(side, unused) for side in terms.args)
    if terms.name == "-":
        left = left or Number(1)
    return call(terms.name, left, right) if left and right else left or right


def _spelt_out(model: Specification) -> str:
    """Its formula without the columns that it names only to take them out, as y ~ . - id does."""
    frame = model.frame
    response, terms = children(expressions(model.formulas, model.data.names)["formula"])
    used = names_in(frame.response, *frame.columns.values())
    unused = [name for name in names_in(terms) if name in frame.names.codings and name not in used]
    if not unused and "." not in names_in(parsed(model.formulas.formula, is_formula=True)):
        return model.formulas.formula
    return typed_text(call("~", response, _without(terms, unused) or terms))


def _only(model: Specification, rows: Mask) -> Specification:
    """Those rows, without the filter. Groups that are only absorbed or clustered get numbers for their names."""
    data, formulas = model.data, model.formulas._replace(where="")
    if formulas.formula:
        formulas = formulas._replace(formula=_spelt_out(model))
        data = data.only(needed(formulas, data.names))
    given = expressions(formulas, data.names)
    parts = [part for expr in given.values() for part in walk(expr)]
    mentioned = {plain(literal_text(part) or "") for part in parts}
    groups = _only_groups(given) if formulas.formula else set()
    columns, codings = [], []
    for name, column in zip(data.names, data.columns, strict=True):
        values, coding = column.array[rows], data.coding(name)
        if typeable(name) in groups:
            values, coding = np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1] + 1), Coding()
        elif coding.kind != "logical":
            present = set(values.tolist())
            levels = tuple(level for level in coding.levels if level[0] in present or plain(level[1]) in mentioned)
            # Codes from 0 tell as.numeric to add 1, and the level that says so may be gone.
            shift = int(coding.kind == "text" and coding.levels[0][0] == 0 and levels[:1] != coding.levels[:1])
            values, coding = (
                values + shift,
                coding._replace(levels=tuple((code + shift, name) for code, name in levels)),
            )
        columns.append(Values(values, gaps=True))
        codings.append(coding)
    # The filter may name a person, and so may the note.
    title = tidy(f"{data.title} (filtered)") if model.formulas.where else data.title
    smaller = Dataset(title, data.names, tuple(columns), codings=codings_or_none(codings))
    return replace(model, data=smaller, formulas=formulas)


def _are_alike(one: Frame, other: Frame) -> bool:
    """Whether the two give the same fit."""
    if list(one.columns) != list(other.columns) or not np.array_equal(one.y, other.y):
        return False
    if one.weights is not None and other.weights is not None and not np.array_equal(one.weights, other.weights):
        return False
    return all(np.array_equal(one.regressors[name], other.regressors[name]) for name in one.columns)


def used_rows_only(model: Specification) -> Specification:
    """It gives the same fit. Raises InputError if that takes rows which the filter leaves out."""
    # A lag, or a mean of a column, may need rows that the fit itself drops.
    for rows in (model.frame.used, model.frame.passes_filter):
        with suppress(InputError):
            smaller = _only(model, rows)
            if _are_alike(smaller.frame, model.frame):
                return smaller
    raise InputError(
        "Its formula works on whole columns, as poly, scale and lag do, so it needs rows that the filter leaves out. "
        "Delete those rows from the file, or add the worked-out column to it."
    )
