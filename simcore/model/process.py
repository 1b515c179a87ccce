"""The variables of a model in their order, with its settings filled in. It is what a cell draws from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Columns, Floats, frozen
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams
from simcore.lazy import lazy
from simcore.model.datasets import Levels, Values
from simcore.model.evaluation import Scope, recursion
from simcore.model.expressions import Expr, FromFit, Listed, Name, Varies, asked_of_fits, call, names_in, walk

_TYPICAL_NUMBERS = 100_000
_FEW_TIMES = 128


# Takes a sample whose columns are still being added to, and gives what answers questions about its fits
Solver = Callable[[Sample], Callable[[FromFit], Floats]]


class Variable(NamedTuple):
    name: str
    expr: Expr
    varies: Varies
    start: Expr | None = None  # only if `expr` uses its Past

    @property
    def uses(self) -> list[str]:
        """The names of the variables that it takes, itself or through a fit."""
        exprs = (self.expr, self.start or self.expr)
        return [*names_in(*exprs), *(name for asked in asked_of_fits(*exprs) for name in asked.uses)]

    def values(self, scope: Scope) -> Floats:
        return recursion(self.expr, self.start, scope) if self.start else scope.value(self.expr)


def as_column(values: Floats) -> Floats:
    return frozen(values if values.ndim else np.reshape(values, (1, 1)))


@dataclass(frozen=True)
class Process:
    n: int
    variables: tuple[Variable, ...]
    groups: int = 1
    observed: tuple[str, ...] = ()
    spare: frozenset[str] = frozenset()  # variables that one later line uses once, and nothing else does
    repeats: bool = field(default=True, compare=False)  # it is drawn again and again, so fixed variables are kept
    solver: Solver | None = None  # of the fits that some variables follow from
    levels: tuple[tuple[str, Levels], ...] = ()  # of each variable that holds text

    @property
    def cost(self) -> int:
        """Blocks depend on it, and must not move when a line is added."""
        return self.n

    @property
    def is_stepwise(self) -> bool:
        """Whether a variable is worked out time by time, with so few rows at each that samples should share steps."""
        return self.n > _FEW_TIMES * self.groups and any(variable.start for variable in self.variables)

    @lazy
    def after_fits(self) -> tuple[Variable, ...]:
        """The variables that must wait for a fit of each sample. They are worked out as it is measured."""
        waiting: dict[str, Variable] = {}
        for variable in self.variables if self.solver else ():
            is_late = asked_of_fits(variable.expr) or not waiting.keys().isdisjoint(variable.uses)
            if is_late and Varies.SAMPLE in variable.varies:
                waiting[variable.name] = variable
        return tuple(waiting.values())

    @lazy
    def _fixed(self) -> "Process":
        fixed = tuple(variable for variable in self.variables if Varies.SAMPLE not in variable.varies)
        needs_fits = self.solver and asked_of_fits(*(variable.expr for variable in fixed))
        return Process(self.n, fixed, self.groups, solver=self.solver if needs_fits else None)

    def as_written(self, name: str, values: Floats) -> NDArray[Any]:
        """The values of a variable for a file: its text, if it holds text."""
        if not (labels := dict(dict(self.levels).get(name, ()))):
            return values
        return np.array([labels.get(code) for code in values.tolist()], object)

    def resized(self, n: int) -> "Process":
        """For a sample that is drawn once."""
        return replace(self, n=n, repeats=False)

    def fixed_columns(self, seed: int) -> Columns:
        return _fixed_columns(self._fixed, seed) if self._fixed.variables else {}

    def draw(self, streams: BlockStreams, whole: bool = True) -> Sample:
        known = self.fixed_columns(streams.seed) if self.repeats else {}
        return Sample(self.evaluate(streams, known, whole), self.n, self.observed, self.groups, streams)

    def evaluate(self, streams: BlockStreams, known: Columns, whole: bool = True) -> Columns:
        """All columns, of which some are `known`. Unless they must be `whole`, two kinds are left out.

        One waits for a fit. The other is spare: the line that uses it writes over it, which saves a pass.
        """
        columns = dict(known)
        from_fit = self.solver(Sample(columns, self.n, (), self.groups, streams)) if self.solver else None
        scope = Scope(columns, self.n, self.groups, streams, from_fit)
        waiting = set() if whole else {variable.name for variable in self.after_fits}
        with np.errstate(all="ignore"):
            for variable in self.variables:
                if variable.name in known or variable.name in waiting:
                    continue
                values = variable.values(scope)
                if not whole and variable.name in self.spare and values.ndim:
                    scope.spare[variable.name] = values
                else:
                    columns[variable.name] = as_column(values)
        return columns

    def measured_by(self, *exprs: Expr) -> "Process":
        """Knowing which variables are spare, given all that is worked out from a sample."""
        lines = [part for variable in self.variables for part in (variable.expr, variable.start) if part]
        uses = Counter(part.name for line in lines for part in walk(line) if isinstance(part, Name))
        once = {name for name, count in uses.items() if count == 1}
        asking = [one for one in self.variables if asked_of_fits(one.expr)] if self.solver else []
        late = (name for variable in (*asking, *self.after_fits) for name in variable.uses)
        return replace(self, spare=frozenset(once.difference(names_in(*exprs), late)))

    def needed_for(self, *exprs: Expr) -> "Process":
        """Without the variables that these do not depend on."""
        wanted = set(names_in(*exprs))
        for variable in reversed(self.variables):
            if variable.name in wanted:
                wanted.update(variable.uses)
        return replace(self, variables=tuple(v for v in self.variables if v.name in wanted))

    def typical(self, expr: Expr, seed: int) -> Floats:
        """Shape (samples, n): its fixed values, or else some that it takes, from a stream that no run uses."""
        needed = self.needed_for(expr)
        count = min(_TYPICAL_NUMBERS // self.n, 2000, 40 * _TYPICAL_NUMBERS // (self.n * len(needed.variables) + 1))
        streams = BlockStreams(0, "typical designs", 0, max(count, 4 if len(needed.variables) < 4 else 1))
        scope = Scope(needed.evaluate(streams, needed.fixed_columns(seed)), self.n, self.groups)
        with np.errstate(all="ignore"):
            return scope.rows(scope.value(expr))


@lru_cache(maxsize=4)
def _fixed_columns(process: Process, seed: int) -> Columns:
    return process.evaluate(BlockStreams(seed, "", 0, 1), {})


def observed_process(x: Floats, y: Floats) -> Process:
    """It always gives these points."""
    variables = (
        Variable(name, call("recycle", Listed(Values(values), f"{name} values")), Varies.ROW)
        for name, values in (("x", x), ("y", y))
    )
    return Process(len(x), tuple(variables), observed=("x", "y"))
