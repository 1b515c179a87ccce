"""A whole model with its settings filled in: a process to draw from, its fits, and what is wanted of them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from simcore.estimators.estimator import Estimator
from simcore.model.expressions import Draw, Expr, FromFit, asked_of_fits
from simcore.model.mistakes import MeaninglessModel
from simcore.model.process import Process
from simcore.program.bootstrap import Bootstrap
from simcore.program.measurement import Measurement

STATISTIC = "statistic"  # what the watched number of a test is called
STATISTICS = ("mean", "median", "variance", "sd", "bias", "mse", "coverage", "rejection")  # of a watched number


class Watched(NamedTuple):
    fit: str  # or the test; empty for a watch that has a name of its own
    name: str  # that name, the term's, or STATISTIC
    value: Expr
    truth: Expr | None
    se: Expr | None = None  # for a watch that has a name, with the df of its t if it has any
    df: Expr | None = None
    bootstrap: Bootstrap | None = None  # in place of those
    claim: Draw | None = None  # a law that it is said to follow

    @property
    def is_test(self) -> bool:
        return bool(self.fit) and isinstance(self.value, FromFit) and self.value.what == STATISTIC

    @property
    def key(self) -> str:
        """What the names of its results begin with."""
        return f"{self.fit or 'watch'}.{self.name}"


class Reported(NamedTuple):
    """One number of the whole run."""

    name: str
    value: Expr  # arithmetic on summaries, in which a name is that of a watch


class Picture(NamedTuple):
    """What a `show` line asks for."""

    kind: str
    subjects: tuple[str, ...] = ()  # the keys of watched numbers and reports, or else a fit and perhaps its term
    statistic: str = ""
    variables: tuple[Expr, ...] = ()  # for a sample: y, x and any that gives the colour
    title: str = ""

    @property
    def watched(self) -> tuple[str, ...]:
        """For a picture of numbers, its subjects that are no reports."""
        return tuple(key for key in self.subjects if not key.startswith("report."))


class Varied(NamedTuple):
    setting: str
    values: tuple[float, ...]


class BoundModel(NamedTuple):
    process: Process
    estimators: tuple[Estimator, ...]  # its fits and its tests
    watched: tuple[Watched, ...]
    counts: frozenset[str]  # the settings that must be whole numbers
    objections: tuple[MeaninglessModel, ...] = ()  # to running it
    reports: tuple[Reported, ...] = ()
    pictures: tuple[Picture, ...] = ()
    varied: Varied | None = None
    sized: frozenset[str] = frozenset()  # the constants that are its size, or are worked out from that
    notes: tuple[str, ...] = ()  # on lines that were passed over, and rows of a table that were dropped

    @property
    def fits(self) -> list[Estimator]:
        return [estimator for estimator in self.estimators if not estimator.method.is_test]

    @property
    def one_of_each(self) -> list[Estimator]:
        """The estimator of each line. For a response that is copies, that is the fit of the first."""
        return [estimator for estimator in self.estimators if estimator.is_first]

    def estimator(self, name: str) -> Estimator:
        return next(estimator for estimator in self.estimators if estimator.name == name)

    def inference_of(self, watched: Watched) -> Literal["", "error", "percentiles", "test"]:
        """What its test rests on, if it has one. The last kind gives no interval."""
        if watched.is_test:
            return "test"
        if watched.fit:
            kind = self.estimator(watched.fit).error_kind
            return kind.inference if kind else ""
        return "percentiles" if watched.bootstrap else "error" if watched.se else ""

    def measurement(self, columns: Sequence[tuple[str, Expr]]) -> Measurement:
        bootstraps = tuple((one.name, one.bootstrap) for one in self.watched if one.bootstrap)
        return Measurement(self.estimators, tuple(columns), self.process.after_fits, bootstraps)

    @property
    def resamples(self) -> int:
        """The most that any of its bootstraps takes."""
        of_watches = (one.bootstrap.count for one in self.watched if one.bootstrap)
        return max([0, *of_watches, *(estimator.resamples for estimator in self.estimators)])

    @property
    def effort(self) -> float:
        """About how many numbers one replication passes over."""
        passes = _passes([variable.expr for variable in self.process.variables], self.estimators)
        for bootstrap in (one.bootstrap for one in self.watched if one.bootstrap):
            steps = [*(step.expr for step in bootstrap.redone.steps), *(expr for _, expr in bootstrap.carried)]
            passes += bootstrap.count * _passes(steps, bootstrap.redone.estimators)
        return self.process.n * passes + 10 * sum(one.further_numbers for one in self.estimators)


def _passes(steps: Sequence[Expr], estimators: Sequence[Estimator]) -> float:
    """Over a column, to work out these variables and fits once."""
    by_name = {estimator.name: estimator for estimator in estimators}
    passes = 3 * len(steps) + sum(estimator.effort for estimator in estimators)
    for asked in (asked for asked in asked_of_fits(*steps) if asked.what == "from_other_folds"):
        fit = by_name[asked.fit]
        is_updated = fit.problem.method == "ols" and not (fit.problem.where or fit.problem.weights)
        passes += fit.effort * (1 if is_updated else asked.term)
    return passes
