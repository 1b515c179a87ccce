"""What a run of a typed model leaves out, and why."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.errors import quoted
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Call, Draw, Expr, Name, Number, uses_past, walk
from simcore.model.functions import FUNCTIONS, MISSING, STEP, first_missing, is_hidden, shown_name
from simcore.model.laws import LAWS
from simcore.numbers import readable
from simcore.program.bound import BoundModel
from simcore.results.columns import column_of
from simcore.results.lost_rows import summarised
from simcore.results.plottable import looks_back, name_of
from simcore.results.simulation import Simulation
from simcore.results.undefined import why_undefined

_PARTIAL = ("log", "log10", "log2", "sqrt", "/", "^", "qnorm", "qt")


@lru_cache(maxsize=32)
def _why_dropped(cell: Cell[BoundModel], inputs: tuple[Expr, ...]) -> str:
    """The first variable behind these that is undefined in a pilot, or else the first function in them that is."""
    pilot, process = cell.pilot, cell.model.process
    sample = pilot.draw(pilot.block_of(20))
    for name, expr, _, _ in process.needed_for(*inputs).variables:
        if not (
            (is_hidden(name) and not name.startswith(STEP)) or first_missing(expr) or np.isfinite(sample[name]).all()
        ):
            rules = [
                f" The {parameter.name} of {part.law} must be {parameter.legal}."
                for part in walk(expr)
                if isinstance(part, Draw)
                for parameter, arg in zip(LAWS[part.law].parameters, part.args, strict=True)
                if parameter.legal and constant(arg) is None
            ]
            if _carries_a_gap(expr) and np.isnan(sample[name]).all():
                rules = [" Its own past carries that on from time 1. Give each variable that it lags a start."]
            return f"{quoted(shown_name(name))} is undefined there.{''.join(rules[:1])}"
    scope = Scope(sample.columns, sample.n, sample.groups)
    for part in (part for expr in inputs for part in list(walk(expr))[::-1] if _may_be_undefined(part)):
        with np.errstate(all="ignore"):
            if not np.isfinite(scope.value(part)).all():
                return f"{quoted(name_of(part))} is undefined there."
    has_lag = any(map(first_missing, inputs)) or any(map(looks_back, inputs))
    return "a lag is undefined at the first times." if has_lag else "a value is undefined there."


def _carries_a_gap(expr: Expr) -> bool:
    """Whether it builds on its own past, and on a lag that is undefined at time 1."""
    calls = [part for part in walk(expr) if isinstance(part, Call)]
    has_memory = uses_past(expr) or any(one.name in ("recursion", "ar1") for one in calls)
    return has_memory and any(one.name == "lag" and one.args[2] == MISSING for one in calls)


def _may_be_undefined(part: Expr) -> bool:
    """Whether it is a logarithm or the like, of plain arithmetic in one row."""
    inside = list(walk(part))
    is_plain = all(
        isinstance(one, Name | Number) or (isinstance(one, Call) and FUNCTIONS[one.name].over == "row")
        for one in inside
    )
    return (
        isinstance(part, Call)
        and part.name in _PARTIAL
        and is_plain
        and MISSING not in inside
        and not first_missing(part)
    )


def _about_dropped(draws: Draws, name: str, column: str, inputs: Sequence[Expr]) -> list[str]:
    if column not in draws.names or not (rows := draws[column].moments.mean().value):
        return []
    share = f"{readable(rows, 3)} of {draws.cell.source.cost:,} rows"
    return [f"{quoted(name)} drops {share} on average, since {_why_dropped(draws.cell, tuple(inputs))}"]


def about_rows_and_moments(simulation: Simulation) -> list[str]:
    draws, model = simulation.draws, simulation.model
    notes = list(model.notes)
    for fit in model.estimators:
        notes += _about_dropped(draws, fit.name, f"{fit.name}.dropped", fit.problem.inputs)
    for watched in (one for one in model.watched if not one.fit and column_of(one, "dropped") in draws.names):
        notes += _about_dropped(
            draws, watched.name, column_of(watched, "dropped"), summarised(watched.value, model.process)
        )
    for order, moment in ((1, "mean"), (2, "variance")):
        doubtful = [one for one in simulation.quantities if order - 1 < max(one.expected.tails.index, 0.5) <= order]
        theories = {one.heading: one.theory(moment) for one in doubtful}
        if titles := [quoted(title) for title, theory in theories.items() if theory.value is None and not theory.why]:
            notes.append(f"A {moment} may not exist for {', '.join(titles)}, so the median leads.")
    return notes


def about_undefined(name: str, undefined: int, count: int, what: str = "estimate", cause: str = "") -> list[str]:
    share = f"{undefined:,} of {count:,} replications ({undefined / max(count, 1):.1%})"
    said = f"In “{name}”, {share} have an undefined {what}{', since ' if cause else ''}{cause}."
    return [f"{said} None is redrawn."] if undefined else []


def about_replications(simulation: Simulation) -> list[str]:
    """Those in which a watched number or its error is undefined, also at each value of a setting that is varied."""
    notes, count = [], simulation.draws.count
    for one in simulation.quantities:
        known, fit = one.values.moments.count, one.estimator
        if known < count:
            cause = why_undefined(one.values, one.watched.value)
            notes += about_undefined(one.heading, count - known, count, cause=cause)
        if "se" in one.expected.parts and not (fit and fit.method.dropped_by):
            notes += about_undefined(one.heading, known - one.column("se").moments.count, count, "standard error")
    for rung in simulation.ladder.rungs if simulation.ladder else ():
        notes += [f"With {rung.cell.name.replace('=', ' = ')}: {note}" for note in about_replications(rung)]
    return notes
