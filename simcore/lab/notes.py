"""What a run of a typed model leaves out, and why."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.errors import quoted
from simcore.estimators.estimator import Estimator
from simcore.estimators.measurement import BoundModel
from simcore.lab.expectations import Expected, expectations
from simcore.lab.settings import column_of
from simcore.model.evaluation import constant
from simcore.model.expressions import Draw, walk
from simcore.model.functions import first_missing, is_hidden
from simcore.model.laws import LAWS
from simcore.numbers import readable
from simcore.study.experiment import Progress, about_undefined


@lru_cache(maxsize=32)
def _why_dropped(cell: Cell[BoundModel], estimator: Estimator) -> str:
    """The first variable that is undefined in a pilot."""
    pilot, process = replace(cell, stream="pilot"), cell.process.process
    block = pilot.block_of(20)
    sample = pilot.draw(block, pilot.parts_of(block)[0])
    for name, expr, _, _ in process.needed_for(*estimator.problem.inputs).variables:
        if not (is_hidden(name) or first_missing(expr) or np.isfinite(sample[name]).all()):
            rules = [
                f" The {parameter.name} of {part.law} must be {parameter.legal}."
                for part in walk(expr)
                if isinstance(part, Draw)
                for parameter, arg in zip(LAWS[part.law].parameters, part.args, strict=True)
                if parameter.legal and constant(arg) is None
            ]
            return f"{quoted(name)} is undefined there.{''.join(rules[:1])}"
    return "a lag is undefined at the first times." if estimator.problem.missing else "a value is undefined there."


def about_rows_and_moments(draws: Draws, expected: Sequence[Expected]) -> list[str]:
    notes = []
    for estimator in draws.cell.process.estimators:
        if (column := f"{estimator.name}.dropped") in draws.names and (rows := draws[column].moments.mean().value):
            share = f"{readable(rows, 3)} of {draws.cell.source.cost:,} rows"
            notes.append(
                f"{quoted(estimator.name)} drops {share} on average, since {_why_dropped(draws.cell, estimator)}"
            )
    for order, moment in ((1, "mean"), (2, "variance")):
        doubtful = [one for one in expected if order - 1 < max(one.law.tails.index, 0.5) <= order]
        theories = {one.title: one.prediction.mean if order == 1 else one.prediction.variance for one in doubtful}
        if titles := [quoted(title) for title, theory in theories.items() if theory.value is None and not theory.why]:
            notes.append(f"A {moment} may not exist for {', '.join(titles)}, so the median leads.")
    return notes


def about_replications(progress: Progress) -> list[str]:
    draws = progress.draws["model"]
    notes, fit_failed = [], False
    for one in expectations(draws.cell):
        estimate, error = (column_of(one.watched, what) for what in ("estimate", "se"))
        known = draws[estimate].moments.count
        notes += about_undefined(one.title, draws.count - known, draws.count)
        fit_failed = fit_failed or bool(one.watched.fit and known < draws.count)
        if error in draws.names:
            notes += about_undefined(one.title, known - draws[error].moments.count, draws.count, "standard error")
    if fit_failed:
        notes.append(
            "A coefficient has no estimate if its regressor is collinear with others or with absorbed effects, if "
            "too few rows are left, or if a logit’s outcomes are separated."
        )
    return notes
