"""The result that changed since a run was pinned: two values, and then their ratio."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simcore.figure.headline import about_theory, big_number, rounded
from simcore.figure.report import BigNumber, Report, Table
from simcore.figure.results import Result, ResultKey, counterpart
from simcore.figure.tables import theory_cell
from simcore.figure.theme import Role
from simcore.numbers import UNDEFINED, readable, with_error
from simcore.theory.predictions import HIDDEN, Theory


def _difference(now: Result, old: Result) -> int:
    """2 if it shows beside the error, and 1 if only in theory. Theory decides where it can, since it holds still."""
    if now.theory.value is not None and old.theory.value is not None:
        gap = abs(now.theory.value - old.theory.value)
        return 0 if math.isclose(now.theory.value, old.theory.value) else 1 if gap < 3 * old.mc_se else 2
    errors = math.hypot(now.mc_se, old.mc_se)
    return 2 if abs(now.value - old.value) > (3 * errors if errors > 0 else 0) else 0


def changed_result(headline: Sequence[Result], report: Report, pinned: Report) -> ResultKey | None:
    """Of the headline if any has changed, or else another of the same quantity, or else any in a table."""
    listed = {result.key for table in report.tables for result in table.results}
    about = {result.key[:2] for result in headline}
    others = [r for r in report.results if r.key in listed or (r.key[:2] in about and r.caption)]
    candidates = [*headline, *sorted(others, key=lambda result: result.key[:2] not in about)]
    pairs = [(now, old) for now in candidates if (old := counterpart(now.key, pinned.results))]
    changes = {now.key: _difference(now, old) for now, old in pairs if now.subject == old.subject}
    return max(changes, key=changes.__getitem__) if any(changes.values()) else None


def _change(now: Result, old: Result) -> tuple[str, float, Theory]:
    """A sign, and what it takes from one to the other. A ratio means nothing near zero or across it."""
    predicted = now.theory.value is not None and old.theory.value is not None
    base = old.theory.value if predicted and old.theory.value is not None else old.value
    is_ratio = abs(base) > (3 * old.mc_se if old.mc_se > 0 else 0) and not base * (now.theory.value or now.value) < 0

    def between(new: float, before: float) -> float:
        return (new / before if before else math.nan) if is_ratio else new - before

    theory = HIDDEN if now.theory is old.theory is HIDDEN else Theory()
    if now.theory.value is not None and old.theory.value is not None:
        less_sure = old.theory if now.theory.kind == "exact" else now.theory
        theory = replace(less_sure, value=between(now.theory.value, old.theory.value))
    return "×" if is_ratio else "+", between(now.value, old.value), theory


def _signed(sign: str, value: float | None, text: str) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return f"{sign} {text}" if sign == "×" or value >= 0 else f"− {text.removeprefix('−')}"


def compared_numbers(now: Result, label: str, old: Result, old_label: str, role: Role) -> list[BigNumber]:
    sign, change, theory = _change(now, old)
    foot = about_theory(theory, _signed(sign, theory.value, readable(theory.value, 3)))
    value = _signed(sign, change, rounded(change, abs(change) / 20))
    return [
        big_number(replace(old, caption=f"{now.caption}, {old_label}", role=role)),
        big_number(replace(now, caption=label)),
        BigNumber("ratio" if sign == "×" else "difference", value, "", foot, Role.TRUTH),
    ]


def compared_table(now: Result, label: str, pinned: Sequence[tuple[str, Result]]) -> Table:
    runs = [*pinned, (label, now)]
    rows = [(name, with_error(result.value, result.mc_se), theory_cell(result)) for name, result in runs]
    exact = [(name, result.value, result.theory.value) for name, result in runs]
    for name, old in pinned:
        sign, change, theory = _change(now, old)
        what = ("ratio" if sign == "×" else "difference") + (f" to {name}" if len(pinned) > 1 else "")
        predicted = f"{_signed(sign, theory.value, readable(theory.value, 4))} {theory.kind or ''}".strip()
        rows.append((what, _signed(sign, change, readable(change, 4)), "?" if theory is HIDDEN else predicted))
        exact.append((what, change, theory.value))
    header = (now.caption, "Value", "Theory")
    return Table(header, rows, exact=[header, *exact])
