"""Theory for a number of the whole run, from that of the watches which it sums up."""

import math
from collections.abc import Mapping
from dataclasses import replace

from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Expr, Name, Number, Varies, call, substituted
from simcore.program.bound import BoundModel, Reported
from simcore.program.reports import summaries_in
from simcore.theory.predictions import Theory
from simcore.theory.rules.theorist import Theorist


def _with(parts: list[Theory], value: float | None) -> Theory:
    """A value that is worked out from these, and is no more exact than any of them."""
    if value is None or not math.isfinite(value):
        return Theory()
    weakest = min(parts, key=lambda part: (part.kind == "exact", part.digits or math.inf))
    return replace(weakest, value=value, formula="")


def covariance(theorist: Theorist, x: Expr, y: Expr, is_scaled: bool = False) -> Theory:
    """From the variances of both, and of their sum. If it `is_scaled`, it is their correlation."""
    first, second = theorist.of(x).variance, theorist.of(y).variance
    if not (first.value and second.value and theorist.is_always_defined(call("+", x, y))):
        return Theory()
    factor = math.sqrt(first.value / second.value)
    both = theorist.of(call("+", x, call("*", Number(factor), y))).variance
    if both.value is None or len({first.kind, second.kind, both.kind}) > 1:
        return Theory()
    correlation = round(both.value / first.value / 2 - 1, 11 if both.kind == "exact" else 2) + 0.0
    return _with([first, second, both], correlation * (1 if is_scaled else first.value / factor))


def _of_summary(theorist: Theorist, summary: Call, watches: Mapping[Expr, Expr]) -> Theory:
    x, *others = (substituted(arg, watches.get) for arg in summary.args)
    if summary.name in ("cov", "cor"):
        return covariance(theorist, x, others[0], is_scaled=summary.name == "cor")
    found = theorist.of(x)
    match summary.name:
        case "mean" | "median":
            return found.mean if summary.name == "mean" else found.median
        case "var":
            return found.variance
        case "sd":
            return _with([found.variance], found.variance.value and math.sqrt(found.variance.value))
        case "skewness":
            return found.higher_moments()[0]
    share = constant(others[0]) or 0
    return Theory(found.shape.at(share), found.shape.kind) if found.shape and 1e-6 < share < 1 - 1e-6 else Theory()


def of_report(theorist: Theorist, model: BoundModel, report: Reported) -> Theory:
    watches: dict[Expr, Expr] = {Name(one.name, Varies.TIME): one.value for one in model.watched if not one.fit}
    parts: dict[Expr, Theory] = {one: _of_summary(theorist, one, watches) for one in summaries_in(report.value)}
    if report.value in parts:
        return parts[report.value]
    if any(part.value is None for part in parts.values()):
        return Theory()
    value = substituted(report.value, lambda part: Number(parts[part].value or 0.0) if part in parts else None)
    sizes = sum(abs(part.value or 0) for part in parts.values())
    found = _with(list(parts.values()), constant(value))
    is_cancelled = found.kind == "asymptotic" and len(parts) > 1 and abs(found.value or 0) < 0.3 * sizes
    return Theory() if is_cancelled else found  # what large-sample values leave out may then be all that there is
