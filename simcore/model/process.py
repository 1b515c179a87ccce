"""The part of a model that makes data, with its settings filled in. It is what a cell draws from."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, Floats, frozen
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams
from simcore.lazy import lazy
from simcore.model.datasets import Values
from simcore.model.evaluation import Scope, recursion
from simcore.model.expressions import Expr, Listed, Name, Varies, call, names_in, walk

_TYPICAL_NUMBERS = 100_000
_FEW_TIMES = 128


class Variable(NamedTuple):
    name: str
    expr: Expr
    varies: Varies
    start: Expr | None = None  # only if `expr` uses its Past


@dataclass(frozen=True)
class Process:
    n: int
    variables: tuple[Variable, ...]
    groups: int = 1
    observed: tuple[str, ...] = ()
    spare: frozenset[str] = frozenset()  # variables that one later line uses once, and nothing else does
    repeats: bool = field(default=True, compare=False)  # it is drawn again and again, so fixed variables are kept

    @property
    def cost(self) -> int:
        """Blocks depend on it, and must not move when a line is added."""
        return self.n

    @property
    def is_stepwise(self) -> bool:
        """Whether a variable is worked out time by time, with so few rows at each that samples should share steps."""
        return self.n > _FEW_TIMES * self.groups and any(variable.start for variable in self.variables)

    @lazy
    def _fixed(self) -> "Process":
        return Process(self.n, tuple(v for v in self.variables if Varies.SAMPLE not in v.varies), self.groups)

    def resized(self, n: int) -> "Process":
        """For a sample that is drawn once."""
        return Process(n, self.variables, self.groups, self.observed, self.spare, repeats=False)

    def fixed_columns(self, seed: int) -> Columns:
        return _fixed_columns(self._fixed, seed) if self._fixed.variables else {}

    def draw(self, streams: BlockStreams, whole: bool = True) -> Sample:
        known = self.fixed_columns(streams.seed) if self.repeats else {}
        columns = self.evaluate(streams, known, frozenset() if whole else self.spare)
        return Sample(columns, self.n, self.observed, self.groups, streams)

    def evaluate(self, streams: BlockStreams, known: Columns, spare: frozenset[str] = frozenset()) -> Columns:
        """The `spare` variables are left out, and the line that uses one writes over it, which saves a pass."""
        columns = dict(known)
        scope = Scope(columns, self.n, self.groups, streams)
        with np.errstate(all="ignore"):
            for name, expr, _, start in self.variables:
                if name in known:
                    continue
                values = recursion(expr, start, scope) if start else scope.value(expr)
                if name in spare and values.ndim:
                    scope.spare[name] = values
                else:
                    columns[name] = frozen(values if values.ndim else np.reshape(values, (1, 1)))
        return columns

    def measured_by(self, *exprs: Expr) -> "Process":
        """Knowing which variables are spare, given all that is worked out from a sample."""
        lines = [part for variable in self.variables for part in (variable.expr, variable.start) if part]
        uses = Counter(part.name for line in lines for part in walk(line) if isinstance(part, Name))
        once = {name for name, count in uses.items() if count == 1}
        return replace(self, spare=frozenset(once.difference(names_in(*exprs))))

    def needed_for(self, *exprs: Expr) -> "Process":
        """Without the variables that these do not depend on."""
        wanted = set(names_in(*exprs))
        for name, expr, _, start in reversed(self.variables):
            if name in wanted:
                wanted.update(names_in(expr, start or expr))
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
