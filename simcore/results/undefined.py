"""Why a watched number is undefined in some replications, found by looking at those samples again."""

from functools import lru_cache

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.draws import Column
from simcore.engine.sample import Sample
from simcore.engine.store import CHUNK
from simcore.estimators.accessors import ACCESSORS
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitted import Fitted
from simcore.estimators.kernels.glm import GeneralisedFit
from simcore.estimators.kernels.verdict import Verdict
from simcore.model.expressions import Call, Expr, FromFit, Listed, Name, children
from simcore.model.functions import FUNCTIONS, shown_name, summarised_by
from simcore.program.bound import BoundModel
from simcore.results.replication import Replication

_MOST_SAMPLES, _MOST_NUMBERS = 8, 4_000_000  # that are looked at again
SEPARATED = "the outcomes separate"


def _of_test(test: Estimator, fit: Fitted) -> str:
    if not test.problem.parts:
        return "a group has too few rows, or nothing varies" if test.problem.groups else "too few values differ"
    if isinstance(fit.solution, Verdict) and np.isnan(fit.solution.df1).all():
        return "the larger fit adds no term"
    return "too few rows or clusters are left for that test"


def _of_fit(asked: FromFit, estimator: Estimator, fit: Fitted) -> str:
    if estimator.method.is_test:
        return _of_test(estimator, fit)
    solution = fit.solution
    term = estimator.term_names[asked.term] if ACCESSORS[asked.what].of_term else ""
    has_estimate = np.isfinite(solution.coefficient(asked.term)).all()
    if np.all(fit.rows.count < len(estimator.terms)) or (has_estimate and term and np.isnan(fit.df).all()):
        return "too few rows are left"
    if isinstance(solution, GeneralisedFit) and solution.is_separated.all():
        return SEPARATED
    if term and solution.is_dropped(asked.term).all():
        return f"{estimator.method.dropped_by} drops {term}"
    if has_estimate and term:
        return "the fit leaves no residuals to measure that by"
    if term or asked.what == "predict":
        return f"{term or 'a regressor'} is constant or collinear"
    return f"the fit has no {asked.what}"


def _cause_in(expr: Expr, sample: Replication, model: BoundModel) -> str:
    """For one number that is undefined in this sample: its innermost part that is, in words."""
    if isinstance(expr, FromFit):
        estimator = model.estimator(expr.fit)
        return _of_fit(expr, estimator, sample.fitted(estimator))
    if isinstance(expr, Call) and FUNCTIONS[expr.name].over == "sample":
        rows = np.isfinite(sum(map(sample.values, summarised_by(expr)))).sum()
        return f"its {expr.name} is undefined" if rows > 1 or expr.name == "last" else "too few rows are left"
    if isinstance(expr, Name):
        return f"{shown_name(expr.name)} is undefined"
    for part in children(expr):
        if not (isinstance(part, Listed) or np.isfinite(sample.values(part)).all()):
            return "it is set to NA" if part == Call("NA") else _cause_in(part, sample, model)
    assert isinstance(expr, Call)
    return {"/": "it divides by 0", "^": "a power is undefined"}.get(expr.name, f"its {expr.name} is undefined")


@lru_cache(maxsize=_MOST_SAMPLES)
def _drawn_again(cell: Cell[BoundModel], row: int) -> Sample:
    """Kept, since each watched number asks for the same ones, and a sample with steps has fits to redo."""
    return cell.sample(row)


@lru_cache(maxsize=1024)
def _cause_at(cell: Cell[BoundModel], expr: Expr, row: int) -> str:
    with np.errstate(all="ignore"):
        return _cause_in(expr, Replication(cell.model, _drawn_again(cell, row)), cell.model)


def why_undefined(values: Column, expr: Expr) -> str:
    """A clause such as “the outcomes separate”, from the first replications in which this column is undefined."""
    cell = values.cell
    most = min(max(int(_MOST_NUMBERS / cell.model.effort), 1), _MOST_SAMPLES)
    rows = np.flatnonzero(~np.isfinite(values.values(0, CHUNK)))[:most]
    return " or ".join(dict.fromkeys(_cause_at(cell, expr, int(row)) for row in rows)) or "it is undefined"
