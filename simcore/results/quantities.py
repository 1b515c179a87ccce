"""One watched number in a run, and its statistics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from simcore.engine.draws import Column, Draws
from simcore.estimators.estimator import Estimator
from simcore.figure.headline import share_of_samples
from simcore.figure.results import Result, ResultKey
from simcore.figure.theme import Role
from simcore.lazy import lazy
from simcore.model.evaluation import constant
from simcore.model.expressions import Expr, FromFit, Number, call
from simcore.model.functions import MISSING, is_test
from simcore.program.bound import Watched
from simcore.results import statistics
from simcore.results.counting import HUGE
from simcore.results.expectations import Expectations, Expected
from simcore.results.undefined import SEPARATED, why_undefined
from simcore.results.view import View
from simcore.theory.predictions import Prediction, Theory, complement

ZERO = Number(0)
_ROUNDING = 1e-12  # so that a p of just 0.1 rejects at the level 0.9
_LABELS = {"mse": "mean squared error", "coverage": "covers the truth", "rejection": "rejects 0"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Quantity:
    draws: Draws
    view: View
    expectations: Expectations
    expected: Expected
    source: str  # with the name, what the names of its results begin with
    name: str
    label: str  # what the screen calls its fit, its test or its watch
    noun: str  # what it is a value of, for an axis
    title: str  # the label, with its term where there are several
    heading: str  # the label, with its term if it has one
    role: Role
    null: Expr = ZERO  # the value that its test is of
    target: str = "the truth"  # what its interval should hold, in words
    known: Mapping[str, Theory] = field(default_factory=dict)  # by statistic, where a tab knows more than the rules

    def but(self, **changes: Any) -> "Quantity":
        """A copy with these fields changed. They may also be fields of what is expected of it."""
        of_expected = {key: changes.pop(key) for key in list(changes) if key in vars(self.expected)}
        return replace(self, **changes, expected=replace(self.expected, **of_expected))

    @property
    def watched(self) -> Watched:
        return self.expected.watched

    @property
    def prediction(self) -> Prediction:
        return self.expected.prediction

    @property
    def estimator(self) -> Estimator | None:
        return self.draws.cell.model.estimator(self.watched.fit) if self.watched.fit else None

    @property
    def is_share(self) -> bool:
        return is_test(self.watched.value)

    def column(self, part: str = "estimate") -> Column:
        return statistics.derived(self.draws, self.expected.parts[part])

    @lazy
    def values(self) -> Column:
        """As its statistics count them."""
        return self.column("counted" if "counted" in self.expected.parts else "estimate")

    @lazy
    def with_infinite(self) -> Column:
        """Its values, with a huge number for each that is infinite, so that a median counts those too."""
        parts = self.expected.parts
        if "infinite" not in parts:
            return self.values
        side, limit = parts["infinite"], parts.get("limit") or call("*", parts["infinite"], Number(HUGE))
        text = "ifelse(side == 0, estimate, limit)"
        return statistics.column(self.draws, text, estimate=parts["estimate"], side=side, limit=limit)

    @property
    def truth(self) -> Expr | None:
        """In the columns of the draws."""
        return self.expected.parts.get("truth") or self.watched.truth

    @lazy
    def half_width(self) -> Expr | None:
        """Of an interval that is the estimate plus and minus so many standard errors."""
        parts = self.expected.parts
        if "se" not in parts or "low" in parts or "p" in parts:
            return None
        # A perfect fit tests nothing, but a share of 0 does have Wald's interval from 0 to 0, which misses.
        error = call("ifelse", call(">", parts["se"], ZERO), parts["se"], MISSING) if self.watched.fit else parts["se"]
        return call(
            "*", statistics.critical(self.view.level, None if self.view.uses_normal else parts.get("df")), error
        )

    @lazy
    def interval(self) -> tuple[Expr, Expr] | None:
        """Its low and its high end, if it has errors that give one."""
        parts, half = self.expected.parts, self.half_width
        if half:
            return call("-", parts["estimate"], half), call("+", parts["estimate"], half)
        return (parts["low"], parts["high"]) if "low" in parts else None

    def _holds(self, value: Expr) -> Expr:
        """Whether its interval does. It is undefined where the interval is."""
        assert self.interval is not None
        if self.half_width:
            estimate = self.expected.parts["estimate"]
            return call("<=", call("abs", estimate if value == ZERO else call("-", estimate, value)), self.half_width)
        return call("*", call("<=", self.interval[0], value), call("<=", value, self.interval[1]))

    def _rejects(self) -> Expr:
        parts, fit = self.expected.parts, self.estimator
        if self.interval:
            rejects = call("not", self._holds(self.null))
        else:
            size = call("-", Number(1), Number(self.view.level, "level"))
            rejects = call("<=", parts["p"], call("+", size, Number(_ROUNDING)))
        if not (fit and fit.method.dropped_by):
            return rejects
        # A term that is dropped is not significant. Where such a term is 0, an undefined one means that the fit failed.
        return call("or_else", rejects, call("*", ZERO, parts["estimate"]) if fit.method.passes_over_dropped else ZERO)

    def averaged(self, statistic: str) -> Column:
        """The values whose mean is its mean, bias, mse, coverage or rejection."""
        estimate, truth = statistics.expression_of(self.values), self.truth
        if statistic in ("mean", "rejection"):
            return self.values if statistic == "mean" else statistics.derived(self.draws, self._rejects())
        assert estimate and truth
        error = call("-", estimate, truth)
        exprs = {"bias": error, "mse": call("^", error, Number(2))}
        return statistics.derived(self.draws, exprs.get(statistic) or self._holds(truth))

    @lazy
    def statistics(self) -> list[str]:
        """Those that it has, with the one to lead with first."""
        centres = ["mean", "median"] if self.expected.tails.has(2) else ["median", "mean"]
        tests = ["rejection"] if self.interval or "p" in self.expected.parts else []
        tests += ["coverage"] if self.interval and self.truth else []
        return [*centres, "variance", "sd", *(["bias", "mse"] if self.truth else []), *tests]

    def rejection_of(self, null: float) -> Theory:
        """How often its test rejects this value."""
        return self.expectations.rejection(self.watched, null, self.view.level, self.view.uses_normal)

    def theory(self, statistic: str) -> Theory:
        prediction, truth = self.prediction, self.expected.truth
        if statistic in self.known:
            return self.known[statistic]
        match statistic:
            case "mean" | "median" | "variance":
                return getattr(prediction, statistic)
            case "bias" | "mse":
                return getattr(self.expected.of_error if truth is None else prediction, statistic)(truth or 0)
            case "coverage":
                return Theory() if truth is None else complement(self.rejection_of(truth))
        return self.rejection_of(constant(self.null) or 0)

    def _cause(self, part: str) -> str:
        """Why its estimate or its se is undefined."""
        watched, values = self.watched, self.column(part)
        if part == "estimate":
            return why_undefined(values, watched.value)
        if watched.fit and isinstance(watched.value, FromFit):
            return why_undefined(values, replace(watched.value, what="se"))
        return why_undefined(values, watched.se) if watched.se else "its resamples give no error"

    def _about_dropped(self, part: str) -> str:
        """The basis of a share that counts as not significant the samples in which that part is undefined."""
        if not (dropped := self.draws.count - self.column(part).moments.count):
            return ""
        return f"of all, with {share_of_samples(dropped, self.draws.count)} in which {self._cause(part)}"

    def _median(self) -> Result:
        values = self.with_infinite
        median = statistics.quantile(values, ("", ""), "median", 0.5, self.theory("median"))
        if not (infinite := values.moments.count - self.values.moments.count):
            return median
        is_finite = abs(median.value) < HUGE**0.5
        return replace(
            median,
            value=median.value if is_finite else math.copysign(math.inf, median.value),
            mc_se=median.mc_se if is_finite and median.mc_se < HUGE**0.5 else math.nan,
            basis=f"counting as infinite {share_of_samples(infinite, self.draws.count)} in which {SEPARATED}",
        )

    def _unnamed(self, statistic: str) -> Result:
        expected, fit = self.expected, self.estimator
        if statistic in ("variance", "sd"):
            prediction = replace(self.prediction, variance=self.theory("variance"))
            variance = statistics.variance(self.values, "", prediction, expected.tails)
            return variance if statistic == "variance" else statistics.root_of(variance, "sd")
        if statistic == "median":
            return self._median()
        values, label, theory = self.averaged(statistic), _LABELS.get(statistic, statistic), self.theory(statistic)
        if statistic == "mean" and self.is_share:
            share = statistics.rate(values, ("", ""), "share", theory)
            return replace(share, basis=self._about_dropped("estimate")) if "counted" in expected.parts else share
        if statistic in ("coverage", "rejection"):
            rate = statistics.rate(values, ("", ""), "rejects" if self.watched.is_test else label, theory)
            has_dropped = statistic == "rejection" and fit and fit.method.dropped_by
            return replace(rate, basis=self._about_dropped("se")) if has_dropped else rate
        tail = expected.tails.index if statistic == "mean" else min(expected.tails.index, expected.truth_tail)
        return statistics.average(values, ("", ""), label, theory, tail / 2 if statistic == "mse" else tail)

    def _with_cause(self, result: Result) -> Result:
        """A result that some replications lack says why, if it is for want of the watched number or of its error."""
        for part in ("estimate", "se") if result.left_out else ():
            if part in self.expected.parts and result.left_out <= self.draws.count - self.column(part).moments.count:
                return replace(result, cause=self._cause(part))
        return result

    def key(self, statistic: str) -> ResultKey:
        return ResultKey(self.source, "" if self.watched.is_test and statistic == "rejection" else self.name, statistic)

    @lazy
    def _results(self) -> dict[str, Result]:
        return {}

    def result(self, statistic: str, label: str = "", caption: str = "") -> Result:
        """A `label` for its table and a `caption` for a room take the place of the usual ones."""
        if statistic not in self._results:
            found = self._with_cause(self._unnamed(statistic))
            self._results[statistic] = replace(
                found,
                key=self.key(statistic),
                caption=self.title
                if self.is_share and statistic == "mean" and " " in self.title
                else f"{self.title}: {found.label}",
                role=self.role,
                truth=self.expected.truth if statistic in ("mean", "median") else None,
            )
        found = self._results[statistic]
        return (
            replace(found, label=label or found.label, caption=caption or found.caption) if label or caption else found
        )

    @property
    def results(self) -> list[Result]:
        return list(map(self.result, self.statistics))


def side_by_side(quantities: Sequence[Quantity], statistic: str, words: str) -> list[Result]:
    """That statistic of each that has it, for a table in which the rows are rivals. `words` say what it is."""
    having = (one for one in quantities if statistic in one.statistics)
    return [one.result(statistic, one.label, f"{one.label}: {words}") for one in having]
