"""The bootstrap of any watched number: its steps again, on rows or groups that are drawn with replacement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simcore.engine.arrays import Columns, Floats, frozen, joined
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.sample import Sample
from simcore.estimators.estimator import Estimator
from simcore.model.evaluation import Scope
from simcore.model.expressions import (
    Call,
    Expr,
    FromFit,
    Name,
    Varies,
    asked_of_fits,
    has_draws,
    names_in,
    substituted,
    walk,
)
from simcore.model.functions import FUNCTIONS, GROUP, KEPT, varies
from simcore.model.ordering import Places
from simcore.model.process import Process, Variable
from simcore.program.measurement import Measurement

VALUE = "value"  # the one column of a resample
_AT_ONCE = 2**17  # numbers in a column of the resamples that are worked out together


@dataclass(frozen=True)
class Bootstrap:
    count: int  # of resamples
    carried: tuple[tuple[str, Expr], ...]  # the columns of a resample, each with what it is in the sample itself
    redone: Measurement  # what is worked out from those
    by_group: bool = False
    among: Expr | None = None  # the rows to draw from, if the others play no part

    def _rows(self, sample: Sample, index: int, among: Floats | None) -> Iterator[Places]:
        """The rows that the resamples of one sample take, in the shape (some resamples, n)."""
        assert sample.streams is not None
        generator = sample.streams.of_replication(index, "resamples")
        size = sample.n // sample.groups if self.by_group else 1
        is_wanted = np.ones(1, bool) if among is None else np.nan_to_num(among).reshape(-1, size).any(axis=1)
        units = np.arange(sample.n // size)
        wanted = units if is_wanted.all() else units[is_wanted]
        most = max(_AT_ONCE // (sample.n * self.redone.width), 1)
        for start in range(0, self.count, most):
            raise_if_cancelled()
            drawn = generator.integers(max(len(wanted), 1), size=(min(most, self.count - start), len(wanted)))
            if wanted is not units:  # the others stay where they are
                drawn, chosen = np.tile(units, (len(drawn), 1)), wanted[drawn]
                drawn[:, wanted] = chosen
            yield drawn if size == 1 else (size * drawn[..., None] + np.arange(size)).reshape(len(drawn), -1)

    def _resamples(self, sample: Sample, scope: Scope) -> Iterator[tuple[Columns, int]]:
        """The carried columns of some resamples at a time, and how many those are."""
        shape = (sample.count, sample.n)
        columns = {name: np.broadcast_to(scope.value(expr), shape) for name, expr in self.carried}
        widths = {name: sample.n if varies(expr) & Varies.ROW else 1 for name, expr in self.carried}
        among = np.broadcast_to(scope.value(self.among), shape) if self.among else None
        for index in range(sample.count):
            own = {name: np.ascontiguousarray(values[index]) for name, values in columns.items()}
            for rows in self._rows(sample, index, None if among is None else among[index]):
                yield {name: values.take(rows[:, : widths[name]]) for name, values in own.items()}, len(rows)

    def __call__(self, sample: Sample, scope: Scope) -> Floats:
        """The watched number in the shape (replications, resamples)."""
        values = np.empty(sample.count * self.count)
        waiting, done, ready = list[Columns](), 0, 0
        for columns, count in self._resamples(sample, scope):
            waiting.append(columns)
            ready += count
            if 2 * (ready - done) * sample.n * self.redone.width >= _AT_ONCE or ready == len(values):
                together = {name: frozen(column) for name, column in joined(waiting).items()}
                resamples = Sample(together, sample.n, (), sample.groups if self.by_group else 1)
                values[done:ready] = self.redone.of_batch(resamples)[VALUE]
                waiting, done = [], ready
        return values.reshape(sample.count, self.count)


def _takes_all_rows(part: Expr) -> bool:
    """Whether it is a fit, a summary or the like, and so differs in a resample."""
    is_call = isinstance(part, Call) and (FUNCTIONS[part.name].over == "sample" or part.name in ("rank", "polynomial"))
    return is_call or isinstance(part, FromFit)


class _Redoing:
    """Sorts the variables of a process into the data, which a resample takes, and those that it works out again."""

    def __init__(self, process: Process, estimators: Sequence[Estimator], by_group: bool) -> None:
        self._estimators = {estimator.name: estimator for estimator in estimators}
        self._by_group = by_group
        self._definitions: dict[str, Variable] = {}  # of those that follow from all rows, and draw nothing
        for variable in process.variables:
            follows = any(map(_takes_all_rows, walk(variable.expr))) or self._definitions.keys() & variable.uses
            if follows and not (variable.start or has_draws(variable.expr)):
                self._definitions[variable.name] = variable
        self.carried: dict[Expr, Name] = {}
        self._wanted: set[str] = set()  # the variables and the fits that are redone

    def _in_a_resample(self, part: Expr) -> Expr | None:
        if isinstance(part, FromFit):
            self._wanted.add(part.fit)
        if isinstance(part, Name) and part.name in self._definitions:
            self._wanted.add(part.name)
            return replace(part, missing=0)
        needs_order = isinstance(part, Call) and FUNCTIONS[part.name].over in ("time", "design", "rows")
        if isinstance(part, Name) or (needs_order and not _takes_all_rows(part)):
            title = part.name.lstrip("`=") if isinstance(part, Name | Call) else ""
            return self.carried.setdefault(part, Name(f"`{title} resampled {len(self.carried) + 1}", varies(part)))
        return None

    def changed(self, expr: Expr) -> Expr:
        return substituted(expr, self._in_a_resample)

    def _regrouped(self, expr: Expr) -> Expr:
        """A group that is drawn twice counts as two."""
        return expr if self._by_group and expr == GROUP else self.changed(expr)

    def measurement(self, value: Expr) -> Measurement:
        columns = ((VALUE, self.changed(value)),)
        steps, fits = dict[str, Variable](), dict[str, Estimator]()
        while waiting := self._wanted - steps.keys() - fits.keys():
            for name in sorted(waiting):
                if variable := self._definitions.get(name):
                    steps[name] = variable._replace(expr=self.changed(variable.expr))
                else:
                    fits[name] = self._estimators[name].with_inputs(self.changed, self._regrouped)
        return Measurement(
            tuple(fits.values()), columns, tuple(steps[name] for name in self._definitions if name in steps)
        )


def _rows_that_count(carried: dict[Expr, Name], redone: Measurement) -> Expr | None:
    """The variable of the last `keep`, if that hides its other rows from every summary and fit."""
    keeps = [expr for expr in carried if isinstance(expr, Name) and expr.name.startswith(KEPT)]
    if not keeps:
        return None
    last = max(keeps, key=lambda keep: int(keep.name.removeprefix(KEPT)))
    exprs = [*(step.expr for step in redone.steps), *(expr for _, expr in redone.columns)]
    summaries = ([part] for expr in exprs for part in walk(expr) if _takes_all_rows(part) and not asked_of_fits(part))
    inputs = [*summaries, *(estimator.inputs for estimator in redone.estimators)]
    return last if all(carried[last].name in names_in(*own) for own in inputs) else None


def bootstrap_of(
    value: Expr, count: int, by_group: bool, process: Process, estimators: Sequence[Estimator]
) -> Bootstrap:
    redoing = _Redoing(process, estimators, by_group)
    redone = redoing.measurement(value)
    return Bootstrap(
        count=count,
        carried=tuple((name.name, expr) for expr, name in redoing.carried.items()),
        redone=redone,
        by_group=by_group,
        among=_rows_that_count(redoing.carried, redone),
    )
