"""Results as a table: simulated value ± Monte Carlo error beside theory."""

import math
from collections.abc import Sequence

from simcore.figure.report import Result, Table
from simcore.numbers import digits_for, readable, with_error

# With fewer replications the Monte Carlo error is itself too uncertain to judge a gap by.
_ENOUGH_TO_JUDGE = 100


def is_called_out(result: Result) -> bool:
    return result.theory.kind == "exact" and result.count >= _ENOUGH_TO_JUDGE and abs(result.gap) > 3


def result_table(title: str, results: Sequence[Result]) -> Table:
    rows = [(r.label, with_error(r.value, r.mc_se), _theory(r), _gap(r)) for r in results]
    alerts = frozenset(row for row, result in enumerate(results) if is_called_out(result))
    return Table((title, "Simulated", "Theory", "Gap"), rows, alerts)


def _theory(result: Result) -> str:
    theory = result.theory
    if theory.value is None:
        return "does not exist" if theory.why else "no formula"
    return f"{readable(theory.value, max(4, digits_for(theory.value, result.mc_se)))} {theory.kind}"


def _gap(result: Result) -> str:
    if result.count < _ENOUGH_TO_JUDGE or math.isnan(result.gap):
        return ""
    size = f"{result.gap:+z.{1 if abs(result.gap) < 10 else 0}f}".replace("-", "−")
    return f"{size} SE" + (" !" if is_called_out(result) else "")
