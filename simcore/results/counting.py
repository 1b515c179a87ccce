"""How the statistics of a watched number count the samples in which a term is screened out, or is infinite."""

from dataclasses import replace

from simcore.model.expressions import Call, Expr, FromFit, Number, call, substituted, walk
from simcore.model.functions import is_test
from simcore.program.bound import BoundModel, Watched

HUGE = 1e40  # stands for infinity, and its sixth power is still a number


def _asks(expr: Expr, what: str, fits: set[str]) -> bool:
    return isinstance(expr, FromFit) and expr.what == what and expr.fit in fits


def _is_verdict(expr: Expr, fits: set[str]) -> bool:
    """Whether it compares p-values of these fits with thresholds, and joins such tests by “and”, “or” and “not”."""
    if not (isinstance(expr, Call) and is_test(expr)):
        return False
    if expr.name in ("&", "|", "not"):
        return any(_is_verdict(part, fits) for part in expr.args)
    return any(_asks(side, "p", fits) for side in expr.args)


def verdict_of_all_samples(model: BoundModel, watched: Watched) -> Expr | None:
    """For a watch such as p(fit, x) < 0.05 after a screen or step: the same, with a p of 1 for a dropped term."""
    fits = {fit.name for fit in model.estimators if fit.method.dropped_by}

    def not_significant(part: Expr) -> Expr | None:
        if not (isinstance(part, FromFit) and _asks(part, "p", fits)):
            return None
        if not model.estimator(part.fit).method.passes_over_dropped:
            return call("or_else", part, Number(1))
        return call(
            "or_else", part, call("+", Number(1), replace(part, what="coef"))
        )  # that is 0, unless the fit failed

    return substituted(watched.value, not_significant) if _is_verdict(watched.value, fits) else None


def infinite_coefficient(model: BoundModel, watched: Watched) -> FromFit | None:
    """The coefficient that this number is a function of, if that is infinite where a fit's outcomes separate."""
    fits = {fit.name for fit in model.estimators if fit.method.family}
    asked = {part for part in walk(watched.value) if isinstance(part, FromFit)}
    if len(asked) != 1 or is_test(watched.value):
        return None
    (only,) = asked
    return only if _asks(only, "coef", fits) else None


def value_at_infinity(watched: Watched, coefficient: FromFit) -> Expr:
    """The watched number where that coefficient is infinite, with HUGE in place of infinity."""
    side = FromFit("infinite", coefficient.fit, coefficient.term)
    value = substituted(watched.value, lambda part: call("*", side, Number(HUGE)) if part == coefficient else None)
    return call("max", call("min", value, Number(HUGE)), Number(-HUGE))
