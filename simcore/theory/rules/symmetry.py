"""A model without its shuffle, where the order of the rows changes the law of nothing that is watched.

If all else is alike from row to row, treating a random half is no different from treating the first half.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Solver
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Number, Varies, children, substituted, walk
from simcore.model.functions import FUNCTIONS, GROUP, SHUFFLES, TIME, varies
from simcore.model.process import Variable
from simcore.program.bound import BoundModel
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.reading import Reading, is_fixed

_IN_ORDER = ("cumsum", "last", "duplicated", "distinct_rows")  # these care for the order of the rows
_IN_TIME = ("newey_west", "prewhitened")


def _exprs(model: BoundModel) -> list[Expr]:
    """All that is random in it, and all that its fits and watches take."""
    random = (variable for variable in model.process.variables if Varies.SAMPLE in variable.varies)
    exprs = [expr for variable in random for expr in (variable.expr, variable.start) if expr]
    exprs += [expr for estimator in model.estimators for expr in estimator.inputs if expr != GROUP]
    return exprs + [expr for one in model.watched for expr in (one.value, one.truth, one.se, one.df) if expr]


def _fixed_parts(expr: Expr, shuffle: Expr) -> Iterator[Expr]:
    if expr == shuffle:
        return
    if is_fixed(expr) or (isinstance(expr, Draw) and Varies.SAMPLE not in expr.level):
        yield expr
    else:
        for child in children(expr):
            yield from _fixed_parts(child, shuffle)


def _is_alike_within_blocks(reading: Reading, values: np.ndarray, block: Expr, moves_groups: bool) -> bool:
    units = reading.process.groups if moves_groups else reading.n
    table, blocks = (np.broadcast_to(own, reading.n).reshape(units, -1) for own in (values, reading.fixed(block)))
    _, firsts, places = np.unique(blocks[:, 0], return_index=True, return_inverse=True)
    return np.array_equal(table, table[firsts[places]], equal_nan=True)


def _changes_nothing(reading: Reading, shuffle: Call, exprs: list[Expr]) -> bool:
    block, unit = shuffle.args[2:] if shuffle.name == "shuffled_within" else (Number(1), TIME)
    moves_groups, parts = unit == GROUP, [part for expr in exprs for part in walk(expr)]
    if not is_fixed(shuffle.args[0], block) or (reading.process.groups > 1 and not moves_groups):
        return False
    if not np.isfinite(reading.fixed(shuffle.args[0]) + reading.fixed(block)).all():
        return False
    calls = {part.name for part in parts if isinstance(part, Call)}
    in_time = any(FUNCTIONS[name].over == "time" for name in calls) or any(v.start for v in reading.process.variables)
    in_time = in_time or any(one.errors and one.errors.kind in _IN_TIME for one in reading.model.estimators)
    has_folds = any(isinstance(part, FromFit) and part.what == "from_other_folds" for part in parts)
    if not calls.isdisjoint(_IN_ORDER) or has_folds or (in_time and not moves_groups):
        return False
    fixed = {part for expr in exprs for part in _fixed_parts(expr, shuffle) if varies(part) & Varies.ROW}
    return all(
        is_fixed(part) and _is_alike_within_blocks(reading, reading.fixed(part), block, moves_groups) for part in fixed
    )


def without_shuffle(reading: Reading) -> tuple[BoundModel, Callable[[Expr], Expr]]:
    """Also what its expressions then become. Raises NoRule unless it has just one, and that changes nothing."""
    model, exprs = reading.model, _exprs(reading.model)
    shuffles = {part for expr in exprs for part in walk(expr) if isinstance(part, Call) and part.name in SHUFFLES}
    if len(shuffles) != 1 or not (shuffle := shuffles.pop()).name.startswith("shuffled"):
        raise NoRule
    in_lines = any(shuffle in walk(variable.expr) for variable in model.process.variables)
    if not in_lines or not _changes_nothing(reading, shuffle, exprs):
        raise NoRule
    variables: dict[str, Variable] = {}

    def in_place(expr: Expr) -> Expr:
        def part_of(part: Expr) -> Expr | None:
            if isinstance(part, Name) and part.name in variables:
                return replace(part, varies=variables[part.name].varies)
            return shuffle.args[0] if part == shuffle else None

        return substituted(expr, part_of)

    for variable in model.process.variables:
        expr, start = in_place(variable.expr), variable.start and in_place(variable.start)
        variables[variable.name] = Variable(variable.name, expr, varies(expr) | varies(start or expr), start)
    estimators: list[Estimator] = [estimator.with_inputs(in_place, in_place) for estimator in model.estimators]
    watched = [
        one._replace(value=in_place(one.value), truth=one.truth and in_place(one.truth), se=one.se and in_place(one.se))
        for one in model.watched
    ]
    solver = model.process.solver and Solver(tuple(estimators))
    process = replace(model.process, variables=tuple(variables.values()), solver=solver, spare=frozenset())
    return model._replace(process=process, estimators=tuple(estimators), watched=tuple(watched)), in_place
